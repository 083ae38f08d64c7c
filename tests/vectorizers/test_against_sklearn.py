"""The installed scikit-learn is the oracle."""

import argparse
import inspect
import io
import pickle
import sys
import warnings
import weakref
from collections import defaultdict

import lexloom
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lexloom import CountVectorizer, HashingVectorizer, Lexer, TfidfVectorizer
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction import text

NAMES = ["CountVectorizer", "TfidfVectorizer", "HashingVectorizer"]
HARD = ["किताब पढ़ो", "İSTANBUL", "ΟΔΟΣ ΣΑΣ Α.Σ' Σ", "x² ½ a_b", "ab\ud800cd \udcff", ""]
# Enough for several chunks on each thread.
REAL = inspect.getsource(argparse).replace("ment", "Ménţ東").split("\n\n") * 4


def assert_same(ours, theirs):
    assert (type(ours), ours.dtype, ours.shape) == (type(theirs), theirs.dtype, theirs.shape)
    ours.check_format(full_check=True)
    ours, theirs = ours.sorted_indices(), theirs.sorted_indices()
    assert np.array_equal(ours.indptr, theirs.indptr)
    assert np.array_equal(ours.indices, theirs.indices)
    np.testing.assert_allclose(
        ours.data, theirs.data, rtol=1e-6 if ours.dtype == np.float32 else 1e-12
    )


def outcome(call):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = call()
        except Exception as error:
            # A lone surrogate cannot be hashed; only we know that it is not the codec's fault.
            result = (ValueError, "") if "surrogate" in str(error) else (type(error), str(error))
    return result, sorted({str(warning.message) for warning in caught})


def compare(name, options, documents, later=None):
    pair = [getattr(module, name)(**options) for module in (lexloom, text)]
    steps = [lambda v: v.fit_transform(documents), lambda v: v.transform(later or documents)]
    for step in [*steps, lambda v: getattr(v, "vocabulary_", None), steps[1]]:
        (ours, our_warnings), (theirs, their_warnings) = (
            outcome(lambda v=v, s=step: s(v)) for v in pair
        )
        assert our_warnings == their_warnings
        if sparse.issparse(theirs) and sparse.issparse(ours):
            assert_same(ours, theirs)
            assert ours.has_sorted_indices or step is steps[0]
        else:
            assert ours == theirs
    return pair


PATTERNS = [
    r"\w+",
    r"\S+",
    r"(?u)\b(\w\w?)\b",
    r"^\w+|\w+$",
    r"(?m)^.|.\Z",
    r"\w+ \w+|a",
    r"#(\w+)",
]
PATTERNS += [r"\w*", r"(?i)[a-z]+?\B", r"(?<!a.)[^ ](?!b )", r"(?s).{2}", r"(a)(b)", "("]
SHARED = {
    "analyzer": st.sampled_from(["word", "word", "char", "char_wb", str.split]),
    "ngram_range": st.sampled_from([(1, 2), (2, 2), (1, 3), (3, 5), (2, 1), (0, 1)]),
    "token_pattern": st.sampled_from(PATTERNS),
    "lowercase": st.booleans(),
    "strip_accents": st.sampled_from(["ascii", "unicode", str.swapcase]),
    "stop_words": st.sampled_from(["english", ["aa", "é", "A b"]]),
    "binary": st.booleans(),
    "dtype": st.sampled_from([np.float64, np.float32, np.int64, np.int8, bool, np.float16]),
    "preprocessor": st.sampled_from([None, None, str.upper]),
    "tokenizer": st.sampled_from([None, None, None, str.split]),
}
COUNTING = SHARED | {
    "min_df": st.sampled_from([2, 0.3]),
    "max_df": st.sampled_from([3, 0.7]),
    "max_features": st.integers(1, 20),
    "vocabulary": st.sampled_from([None, None, ["aa", "a", "b b", "É"], {"ab": 1, " a ": 0}]),
}
NORMS = {"norm": st.sampled_from(["l1", "l2", None])}
OPTIONS = {
    "CountVectorizer": COUNTING,
    "TfidfVectorizer": COUNTING
    | NORMS
    | dict.fromkeys(["use_idf", "smooth_idf", "sublinear_tf"], st.booleans()),
    "HashingVectorizer": SHARED
    | NORMS
    | {"n_features": st.sampled_from([1, 7, 64, 2**31 - 2]), "alternate_sign": st.booleans()},
}
PIECES = [*"aab  AÉΣΣİ.'#\n\t\x1c\0\1\u0301\u00ad\ud800東😀ﬁ½", "aa ", "the ", "b" * 19]
DOCUMENTS = st.lists(
    st.lists(st.sampled_from(PIECES), max_size=20).map("".join) | st.text(), max_size=8
)


@pytest.mark.parametrize("name", NAMES)
@given(st.data(), DOCUMENTS, DOCUMENTS)
def test_random_options_and_texts(name, data, documents, later):
    chosen = data.draw(st.lists(st.sampled_from(sorted(OPTIONS[name])), max_size=5, unique=True))
    compare(name, {option: data.draw(OPTIONS[name][option]) for option in chosen}, documents, later)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"ngram_range": (1, 3), "stop_words": "english"},
        {"analyzer": "char_wb", "ngram_range": (3, 5)},
    ]
    + [
        {"analyzer": "char", "strip_accents": "unicode"},
        {"token_pattern": r"\w+$"},
        {"analyzer": str.split},
    ],
)
def test_real_text(name, options):
    compare(name, options, REAL, REAL[::-1] + HARD[:4])
    compare(name, options, HARD)


@pytest.mark.parametrize("name", NAMES[:2])
@pytest.mark.parametrize(
    "options",
    [{"max_features": 300}, {"min_df": 5, "max_df": 0.1, "max_features": 99, "binary": True}],
)
def test_pruning_cuts_through_ties(name, options):
    ours, theirs = compare(name, options, REAL)
    assert ours.get_feature_names_out().tolist() == theirs.get_feature_names_out().tolist()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("smooth_idf", [True, False])
def test_idf_is_equal_bit_for_bit(dtype, smooth_idf):
    ours, theirs = (
        module.TfidfVectorizer(dtype=dtype, smooth_idf=smooth_idf).fit(REAL)
        for module in (lexloom, text)
    )
    assert ours.idf_.tobytes() == theirs.idf_.tobytes()


def test_an_exception_while_folding_reaches_the_caller(python):
    # The text is long enough for helper threads, and each chunk needs a new page of characters.
    program = """import lexloom, lexloom._chars
documents = [chr(0x4E00 + 256 * page) * 50_000 for page in range(20)]
fold, lexloom._chars.fold = lexloom._chars.fold, lambda *_: 1 / 0
try:
    lexloom.CountVectorizer().fit(documents)
except ZeroDivisionError:
    lexloom._chars.fold = fold
    print(len(lexloom.CountVectorizer().fit(documents).vocabulary_))"""
    assert python(program) == "20"


@pytest.mark.parametrize("accents", [None, "ascii", "unicode"])
@pytest.mark.parametrize("options", [{}, {"analyzer": "char_wb", "ngram_range": (9, 9)}])
def test_every_code_point(accents, options):
    # Each is seen alone, in a word, and on both sides of a sigma. Later planes hold little.
    points = [
        *range(0x20000),
        *range(0x20000, sys.maxunicode + 1, 1 if not accents and not options else 97),
    ]
    documents = [
        " ".join(f"a{c}Σ aΣ{c}b" for c in map(chr, points[at : at + 256]))
        for at in range(0, len(points), 256)
    ]
    ours, theirs = (
        module.CountVectorizer(strip_accents=accents, **options) for module in (lexloom, text)
    )
    assert_same(ours.fit_transform(documents), theirs.fit_transform(documents))
    assert ours.vocabulary_ == theirs.vocabulary_


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    "documents",
    [["the", "of"], ["aa", np.nan], ["aa", None], "aa bb", [], [b"\xff"], [b"aa", "bb"]],
)
def test_odd_documents(name, documents):
    compare(name, {"stop_words": "english"}, documents)


@pytest.mark.parametrize("name", ["CountVectorizer", "HashingVectorizer"])
def test_a_document_of_a_million_features(name):
    real = "".join(REAL)
    documents = ["a first", real * (400_000 // len(real) + 1), "", "the last"]
    compare(name, {"analyzer": "char", "ngram_range": (1, 3)}, documents, documents)


def test_features_that_are_not_text():
    compare(
        "CountVectorizer",
        {"analyzer": lambda d: [(c, 1) for c in d], "min_df": 2},
        ["abb", "bc", "ca"],
        ["cz"],
    )
    compare("CountVectorizer", {"analyzer": lambda d: [d, 1]}, ["a"])
    compare("HashingVectorizer", {"analyzer": lambda d: [d, d.encode()]}, ["é"])
    compare("HashingVectorizer", {"analyzer": lambda d: [1]}, ["a"])


@pytest.mark.parametrize(
    "container",
    [iter, tuple, np.array, pd.Series, pl.Series, lambda d: np.array(d, object)]
    + [
        lambda d: np.array([x.encode() for x in d]),
        lambda d: pd.Series(d, index=np.arange(len(d))[::-1]),
    ],
)
def test_containers(container):
    assert_same(
        CountVectorizer().fit_transform(container(REAL)), text.CountVectorizer().fit_transform(REAL)
    )


def test_files(tmp_path):
    (tmp_path / "a").write_bytes(b"caf\xe9 aa \xff")
    compare("CountVectorizer", {"input": "filename", "encoding": "latin-1"}, [tmp_path / "a"])
    compare("CountVectorizer", {"input": "filename", "decode_error": "replace"}, [tmp_path / "a"])
    assert CountVectorizer(input="file").fit([io.StringIO("aa bb")]).vocabulary_ == {
        "aa": 0,
        "bb": 1,
    }


@pytest.mark.parametrize("options", [{}, {"vocabulary": ["cat", "dog"]}])
def test_each_document_is_used_before_the_next_is_taken(options):
    def records():
        record = {}
        for record["text"] in ["cat", "dog"]:
            yield record

    vectorizer = CountVectorizer(preprocessor=lambda record: record["text"], **options)
    assert vectorizer.fit_transform(records()).toarray().tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize("step", ["preprocessor", "tokenizer", "analyzer"])
def test_a_stop_iteration_loses_no_rows(step):
    vectorizer = CountVectorizer(**{step: lambda document: next(iter(document.split()))})
    with (
        pytest.raises(RuntimeError, match="StopIteration"),
        warnings.catch_warnings(action="ignore"),
    ):
        vectorizer.fit(["aa", "", "bb"])


def test_odd_subclasses():
    class Shouting(str):
        def lower(self):
            return self.upper()

    class Unhashable(CountVectorizer):
        __hash__ = None

        def _count_vocab(self, documents, fixed):
            vocabulary, matrix = super()._count_vocab(documents, fixed)
            self.seen = sorted(vocabulary)
            return vocabulary, matrix

    vectorizer = Unhashable().fit([Shouting("aa"), np.str_("BB")])
    assert vectorizer.seen == sorted(vectorizer.vocabulary_) == ["AA", "bb"]


def test_a_generator_is_never_all_held():
    class Document(str):
        pass

    alive, most = weakref.WeakValueDictionary(), 0

    def documents():
        nonlocal most
        for n in range(400):
            alive[n] = document = Document("word " * 20_000)
            most = max(most, len(alive))
            yield document

    assert CountVectorizer().fit_transform(documents()).sum() == 400 * 20_000
    assert most < 150


@pytest.mark.parametrize("documents", [["parser zzz"], REAL + ["zzz"]], ids=["small", "large"])
def test_edits_to_the_vocabulary_are_honoured(documents):
    pair = compare("CountVectorizer", {}, REAL)
    for vectorizer in pair:
        vectorizer.vocabulary_["zzz"] = vectorizer.vocabulary_.pop("parser")
    assert_same(*(vectorizer.transform(documents) for vectorizer in pair))
    for replacement in [{"parser": 0, "zzz": 0}, defaultdict(int, zzz=1)]:
        for vectorizer in pair:
            vectorizer.vocabulary_ = replacement.copy()
        ours, theirs = (vectorizer.transform(documents).toarray() for vectorizer in pair)
        assert np.array_equal(ours, theirs)


@pytest.mark.parametrize("method", ["build_analyzer", "build_tokenizer", "build_preprocessor"])
def test_overrides_are_honoured(method):
    def subclass(base):
        def override(self):
            inner = getattr(base, method)(self)
            return lambda document: inner(document)[::-1][:9]

        return type("Custom", (base,), {method: override})(ngram_range=(1, 2))

    assert_same(
        subclass(TfidfVectorizer).fit_transform(REAL),
        subclass(text.TfidfVectorizer).fit_transform(REAL),
    )


@pytest.mark.parametrize("name", NAMES)
def test_they_are_real_estimators(name):
    ours, theirs = (
        getattr(lexloom, name)(ngram_range=(1, 2)),
        getattr(text, name)(ngram_range=(1, 2)),
    )
    assert isinstance(ours, type(theirs))
    assert clone(ours).get_params() == theirs.get_params()
    expected = theirs.fit(REAL).transform(REAL)
    converted = ours.fit(REAL).to_sklearn()
    assert type(converted) is type(theirs)
    for other in [pickle.loads(pickle.dumps(ours)), converted, type(ours).from_sklearn(theirs)]:
        assert_same(other.transform(REAL), expected)
    columns = ColumnTransformer([("text", ours, "body")], sparse_threshold=1)
    assert abs(columns.fit_transform(pd.DataFrame({"body": REAL})) - expected).max() < 1e-12


def test_a_method_that_is_patched_later_is_honoured(monkeypatch):
    vectorizer = lexloom.CountVectorizer().fit(["one two"])
    assert vectorizer.transform(["one", b"two"]).nnz == 2
    monkeypatch.setattr(lexloom.CountVectorizer, "build_preprocessor", lambda _: str.upper)
    assert vectorizer.transform(["one"]).nnz == 0


def test_floats_are_no_lengths_after_equal_integers():
    lexloom.CountVectorizer(ngram_range=(1, 2)).fit(["aa bb"])
    with pytest.raises(TypeError):
        lexloom.CountVectorizer(ngram_range=(1.0, 2.0)).fit(["aa bb"])


@pytest.mark.filterwarnings("ignore:divide by zero")
def test_an_infinite_weight_is_an_error():
    vectorizer = lexloom.TfidfVectorizer(vocabulary=["aa", "bb"], smooth_idf=False).fit(["aa"])
    assert vectorizer.transform(["aa"]).data.tolist() == [1]
    with pytest.raises(ValueError, match="Input contains"):
        vectorizer.transform(["aa bb"])


def test_a_lexer_as_tokenizer():
    options = {"tokenizer": Lexer.preset("words", on_error="skip"), "token_pattern": None}
    assert list(CountVectorizer(**options).fit(["किताब पढ़ो"]).vocabulary_) == ["किताब", "पढ़ो"]
    compare("TfidfVectorizer", options | {"ngram_range": (1, 2)}, REAL + HARD)
    compare("CountVectorizer", options | {"tokenizer": Lexer.preset("json")}, ["[1]", "?"])


@pytest.mark.parametrize("vectorizer", [CountVectorizer, TfidfVectorizer, HashingVectorizer])
def test_too_many_entries_for_32_bits(vectorizer, monkeypatch):
    narrow = vectorizer().fit_transform(REAL)
    monkeypatch.setattr("lexloom._vectorizers.MAX_NARROW", narrow.nnz - 1)
    wide = vectorizer().fit_transform(REAL)
    assert (
        [m.indices.dtype for m in (narrow, wide)]
        == [m.indptr.dtype for m in (narrow, wide)]
        == [np.int32, np.int64]
    )
    assert_same(wide, narrow)


def test_no_result_depends_on_threads():
    lexloom.set_threads(1)
    try:
        alone = TfidfVectorizer().fit_transform(REAL)
    finally:
        lexloom.set_threads(0)
    shared = TfidfVectorizer().fit_transform(REAL)
    assert (alone.indices.tolist(), alone.data.tolist()) == (
        shared.indices.tolist(),
        shared.data.tolist(),
    )


@pytest.mark.parametrize("lines", [True, False])
def test_the_command(command, tmp_path, lines):
    documents = [" ".join(document.split()) for document in REAL[:60]] + ["", "किताब"]
    files = ["\ufeff" + "\r\n".join(documents)] if lines else documents
    for number, contents in enumerate(files):
        (tmp_path / str(number)).write_bytes(contents.encode())
    options = {"tokenizer": Lexer.preset("words"), "token_pattern": None}
    for arguments, expected in [
        ([], text.CountVectorizer(**options)),
        (
            ["--tfidf", "--ngrams", "1-2", "--min-df", "2"],
            text.TfidfVectorizer(ngram_range=(1, 2), min_df=2, **options),
        ),
        (
            ["--pattern", r"\w+", "--keep-case", "--strip-accents"],
            text.CountVectorizer(token_pattern=r"\w+", lowercase=False, strip_accents="unicode"),
        ),
    ]:
        command(
            "count",
            *range(len(files)),
            "-o",
            "out.npz",
            *["--lines"] * lines,
            *arguments,
            cwd=tmp_path,
        )
        assert_same(sparse.load_npz(tmp_path / "out.npz"), expected.fit_transform(documents))
        terms = (tmp_path / "out.vocab.txt").read_text("utf-8").replace("\\\\", "\\").splitlines()
        assert terms == expected.get_feature_names_out().tolist()


def test_the_command_names_the_place_and_writes_nothing(command, tmp_path):
    def fails(text, *options):
        return command(
            "count", "--lines", "-o", "out.npz", *options, stdin=text, status=1, cwd=tmp_path
        )

    assert "not UTF-8\n --> <stdin>:2:2" in fails(b"a\nb\xff\n")
    assert "<stdin>:3:3" in fails(b"1\n2\n3 ?\n", "--rules", "json")
    assert "to this one file" in fails(b"a", "--write-vocabulary", "./out.npz")
    assert "no terms" in fails(b"\n")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "saved", [b"a b\nb\n", b"a b\r\nb", b"a b\rb\r", b"a b\rb", b"a\rb\nb\n", b"\xef\xbb\xbfa b\nb"]
)
def test_the_command_takes_every_line_ending(command, tmp_path, saved):
    command("count", "--lines", "-o", "out.npz", stdin=saved, cwd=tmp_path)
    assert sparse.load_npz(tmp_path / "out.npz").toarray().tolist() == [[1, 1], [0, 1]]
