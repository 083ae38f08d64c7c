"""A cluster gives one machine's results."""

import os
import signal

import dask
import dask.bag
import dask.dataframe
import lexloom.dask
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from sklearn.feature_extraction import text

CASES = [
    ("CountVectorizer", {}),
    ("CountVectorizer", {"ngram_range": (1, 2), "min_df": 2, "max_df": 0.3, "max_features": 900}),
    ("CountVectorizer", {"binary": True, "max_features": 500, "dtype": np.int8}),
    ("CountVectorizer", {"vocabulary": ["cat", "w7", "absent"]}),
    ("CountVectorizer", {"analyzer": lambda text: text.split(" ")}),
    ("TfidfVectorizer", {"max_features": 700, "sublinear_tf": True}),
    ("TfidfVectorizer", {"vocabulary": {"cat": 1, "w7": 0}, "dtype": np.float32}),
    ("TfidfVectorizer", {"use_idf": False, "min_df": 0.01}),
    ("HashingVectorizer", {"n_features": 1000}),
]


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as it,
    ):
        yield it


def column(texts, partitions):
    return dask.dataframe.from_pandas(pd.DataFrame({"text": texts}), npartitions=partitions).text


def assert_same(ours, expected):
    assert (ours.shape, ours.dtype) == (expected.shape, expected.dtype)
    assert abs(ours - expected).max() < 1e-6


@pytest.mark.usefixtures("client")
@pytest.mark.parametrize(("name", "options"), CASES)
def test_vectorizers(name, options, texts):
    theirs = getattr(text, name)(**options)
    expected = theirs.fit_transform(texts)
    parts = [dask.delayed(part, traverse=False) for part in ([], texts[:9], [], texts[9:])]
    for collection in (dask.bag.from_delayed(parts), column(texts, 11)):
        ours = getattr(lexloom.dask, name)(**options)
        assert_same(ours.fit_transform(collection).compute(), expected)
        assert getattr(ours, "vocabulary_", None) == getattr(theirs, "vocabulary_", None)
        if getattr(theirs, "use_idf", False):
            assert ours.idf_.tobytes() == theirs.idf_.tobytes()
        assert_same(ours.to_sklearn().transform(texts[:9]), expected[:9])
    assert_same(ours.fit_transform(texts), expected)


@pytest.mark.parametrize(
    "options",
    [
        {"token_pattern": "zz"},
        {"min_df": 5, "max_df": 2},
        {"min_df": 3, "max_df": 3},
        {"min_df": -1},
    ],
)
def test_errors_are_scikit_learns(options):
    messages, texts = [], ["aa bb", "cc", "dd"]
    bag = dask.bag.from_sequence(texts, 1)
    for module, documents in ((text, texts), (lexloom.dask, bag)):
        with dask.config.set(scheduler="sync"), pytest.raises(ValueError, match=".") as caught:
            module.CountVectorizer(**options).fit(documents)
        messages.append(str(caught.value))
    assert messages[0] == messages[1]


@pytest.mark.usefixtures("client")
def test_tokenizing(texts, tokenizer, tmp_path):
    expected = [encoding.ids for encoding in tokenizer.encode_batch(texts)]
    assert lexloom.dask.encode(tokenizer, column(texts, 5)).compute().tolist() == expected
    lexloom.dask.encode(tokenizer, column(texts, 12)).to_frame().to_parquet(tmp_path)
    saved = dask.dataframe.read_parquet(tmp_path, dtype_backend="pyarrow")
    assert saved.text.compute().tolist() == expected
    arrays = lexloom.dask.encode(tokenizer, dask.bag.from_sequence(texts, npartitions=3)).compute()
    assert [ids.tolist() for ids in arrays] == expected


def test_workers_die_in_mid_run(client, texts, tmp_path):
    def deadly(part, mark):
        if texts[2000] in part and not mark.exists():
            mark.write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        return part

    bag = dask.bag.from_sequence(texts, npartitions=12)
    ours = lexloom.dask.TfidfVectorizer(min_df=2).fit(bag.map_partitions(deadly, tmp_path / "fit"))
    matrix = ours.transform(bag.map_partitions(deadly, tmp_path / "transform")).compute()
    assert_same(matrix, text.TfidfVectorizer(min_df=2).fit_transform(texts))
    killed = {int(mark.read_text()) for mark in tmp_path.iterdir()}
    assert len(killed - {*client.run(os.getpid).values()}) == 2


def test_a_subclass_that_prunes_in_its_own_way_is_refused():
    class Choosy(lexloom.dask.CountVectorizer):
        def _limit_features(self, X, *_):
            return X

    with pytest.raises(TypeError, match="Choosy cannot"):
        Choosy().fit(dask.bag.from_sequence(["aa bb"]))
