"""What a program can read from, pass to or change on a vectorizer has the same effect on ours."""

import gc
import inspect
import weakref

import lexloom
import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_extraction import text
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from test_against_sklearn import NAMES, assert_same, outcome

DOCUMENTS = ["One otter swims", "an otter dives, an otter swims", "the café is closed", "the end"]
LATER = ["An OTTER at the cafe café", "swims"]
OURS_ALONE = {"from_sklearn", "to_sklearn", "onnx_converter", "onnx_shape_calculator"}
# For each parameter, a value that is not its default.
OTHER_VALUES = {
    "input": "file",
    "encoding": "latin-1",
    "decode_error": "ignore",
    "strip_accents": "ascii",
    "lowercase": False,
    "preprocessor": str.swapcase,
    "tokenizer": str.split,
    "stop_words": ["otter"],
    "token_pattern": r"\w{3}",
    "ngram_range": (1, 2),
    "analyzer": "char_wb",
    "max_df": 1,
    "min_df": 2,
    "max_features": 2,
    "vocabulary": ["otter", "the"],
    "binary": True,
    "dtype": np.float32,
    "norm": "l1",
    "use_idf": False,
    "smooth_idf": False,
    "sublinear_tf": True,
    "n_features": 5,
    "alternate_sign": False,
}


def agree(pair, step):
    (ours, our_warnings), (theirs, their_warnings) = (outcome(lambda v=v: step(v)) for v in pair)
    assert our_warnings == their_warnings
    if sparse.issparse(theirs):
        assert_same(ours, theirs)
    elif not isinstance(theirs, text.BaseEstimator):
        np.testing.assert_equal(ours, theirs)


def read_everything(pair):
    agree(pair, lambda v: v.transform([*LATER, "café".encode(), b"\xff otter"][:3]))
    agree(pair, lambda v: v.transform([b"\xff otter"]))
    agree(pair, lambda v: v.get_feature_names_out(None).tolist())
    agree(pair, lambda v: [sorted(row) for row in v.inverse_transform(v.transform(LATER))])
    agree(pair, lambda v: v.build_analyzer()(LATER[0]))
    agree(pair, lambda v: (v.get_stop_words(), v.get_params(True), repr(v)))
    for name in ["vocabulary_", "fixed_vocabulary_"]:
        agree(pair, lambda v, name=name: getattr(v, name))
    agree(pair, lambda v: np.round(v.idf_, 5))


def fitted(name):
    return [getattr(module, name)().fit(DOCUMENTS, None) for module in (lexloom, text)]


@pytest.mark.parametrize("name", NAMES)
def test_the_same_public_names_and_arguments(name):
    ours, theirs = fitted(name)
    public = [{name for name in dir(item) if not name.startswith("_")} for item in (ours, theirs)]
    assert public[0] - OURS_ALONE == public[1]
    for method in ["__init__", *public[1]]:
        if inspect.ismethod(getattr(theirs, method, None)):
            signatures = (inspect.signature(getattr(item, method)) for item in (ours, theirs))
            taken = [
                [(p.name, p.kind, p.default) for p in s.parameters.values()] for s in signatures
            ]
            assert taken[0] == taken[1]
    assert str(ours.get_metadata_routing()) == str(theirs.get_metadata_routing())
    assert ours.__sklearn_tags__() == theirs.__sklearn_tags__()


@pytest.mark.parametrize("name", NAMES)
def test_each_parameter_set_after_fitting(name):
    for parameter in getattr(text, name)().get_params():
        pair = fitted(name)
        for vectorizer in pair:
            vectorizer.transform(LATER)
            vectorizer.set_params(**{parameter: OTHER_VALUES[parameter]})
        read_everything(pair)
        agree(pair, lambda v: v.fit(DOCUMENTS))
        read_everything(pair)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("method", ["fit", "fit_transform"])
@pytest.mark.parametrize(
    ("documents", "change"),
    [([""], {}), (["aa", None], {}), ("aa", {}), (LATER, {"ngram_range": (2, 1)})]
    + [(LATER, {"binary": "no"}), (LATER, {"min_df": 9}), (LATER, {"min_df": 2, "max_df": 2})],
)
def test_after_a_refit_that_raised(name, method, documents, change):
    pair = fitted(name)
    for vectorizer in pair:
        vars(vectorizer).update(change)
    agree(pair, lambda v: getattr(v, method)(documents))
    read_everything(pair)


def test_weights_can_be_set_and_edited():
    pair = fitted("TfidfVectorizer")
    for vectorizer in pair:
        vectorizer.idf_ = np.arange(len(vectorizer.vocabulary_))
    read_everything(pair)
    pair = fitted("TfidfVectorizer")
    for vectorizer in pair:
        vectorizer.idf_[:3] = 9
    read_everything(pair)


def test_a_list_of_stop_words_can_be_edited():
    pair = [module.HashingVectorizer(stop_words=["the"]) for module in (lexloom, text)]
    agree(pair, lambda v: v.transform(LATER))
    agree(pair, lambda v: v.stop_words.append("otter") or v.transform(LATER))


def test_a_discarded_vectorizer_frees_its_stop_words_and_its_pattern():
    class Word(str):
        pass

    word = Word("otter")
    watched = weakref.ref(word)
    for name in NAMES:
        getattr(lexloom, name)(stop_words=[word]).fit_transform(DOCUMENTS)
    del word
    gc.collect()
    assert watched() is None

    from lexloom._analyzer_cache import _compile_shared, _owned, _slot

    before = _compile_shared.cache_info().misses, _slot.cache_info().misses
    lexloom.CountVectorizer(token_pattern="|".join(["otter", *map(str, range(500))])).fit(DOCUMENTS)
    assert (_compile_shared.cache_info().misses, _slot.cache_info().misses) == before
    assert not _owned


@pytest.mark.parametrize("name", NAMES[:2])
@pytest.mark.parametrize("key", [None, type, id, lambda vectorizer: vectorizer._sklearn_class])
def test_onnx(name, key):
    from onnxruntime import InferenceSession

    # It lags behind scikit-learn: 1.20 cannot be imported beside 1.10.
    to_onnx = pytest.importorskip("skl2onnx", exc_type=ImportError).to_onnx
    from skl2onnx.common.data_types import StringTensorType

    results = []
    for module, key_of in [(lexloom, key), (text, key and type)]:
        vectorizer = getattr(module, name)(ngram_range=(1, 2))
        pipeline = make_pipeline(vectorizer, LogisticRegression()).fit(DOCUMENTS, [0, 0, 1, 1])
        options = {LogisticRegression: {"zipmap": False}}
        if key_of:
            options[key_of(vectorizer)] = {"separators": ["t"]}
        model = to_onnx(
            pipeline, initial_types=[("text", StringTensorType([None, 1]))], options=options
        )
        for node in model.graph.node:
            # The default locale need not be installed.
            if node.op_type == "StringNormalizer":
                node.attribute.add(name="locale", s=b"C", type=3)
        session = InferenceSession(model.SerializeToString())
        results.append(session.run(None, {"text": np.array([["an otter swims"], ["the end"]])})[1])
    np.testing.assert_allclose(*results, rtol=1e-5)
