"""Arrow columns give what lists give."""

import gc
import tracemalloc

import lexloom
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import tokenizers


def chunked(texts):
    return pa.chunked_array([texts[:5], [], texts[5:]], pa.large_string())


COLUMNS = {
    "string": pa.array,
    "sliced": lambda texts: pa.array([None, *texts, "no"])[1:-1],
    "chunked": chunked,
    "view": lambda texts: pa.array(texts, pa.string_view()),
    "dictionary": lambda texts: pa.array(texts).dictionary_encode(),
    "polars": pl.Series,
    "categorical": lambda texts: pl.Series(texts, dtype=pl.Categorical),
    "pandas": lambda texts: pd.Series(texts, dtype="string[pyarrow]"),
    "pandas arrow": lambda texts: pd.Series(texts, dtype=pd.ArrowDtype(pa.string())),
}
VECTORIZERS = [lexloom.CountVectorizer, lexloom.TfidfVectorizer, lexloom.HashingVectorizer]


@pytest.mark.parametrize("make", COLUMNS.values(), ids=COLUMNS)
def test_every_batch_call(make, texts, tokenizer):
    column = make(texts)
    for kind in VECTORIZERS:
        for options in ({}, {"tokenizer": str.split, "token_pattern": None}):
            assert (
                kind(**options).fit_transform(column) != kind(**options).fit_transform(texts)
            ).nnz == 0
    fixed = lexloom.CountVectorizer(vocabulary=["cat", "naïve"])
    assert (fixed.transform(column) != fixed.transform(texts)).nnz == 0
    for ours, expected in zip(
        *(tokenizer.encode_arrays(it, offsets=True) for it in (column, texts)), strict=True
    ):
        assert np.array_equal(ours, expected)
    assert tokenizer.encode_batch(column)[9].tokens == tokenizer.encode(texts[9]).tokens
    lexicon = lexloom.Lexicon(texts[::2])
    assert np.array_equal(lexicon.get_many(column), lexicon.get_many(texts))
    assert lexloom.sort(column) == sorted(texts)


@pytest.mark.parametrize("make", COLUMNS.values(), ids=COLUMNS)
def test_encodings_of_a_column_count_characters(make, texts, model):
    oracle = tokenizers.Tokenizer.from_file(str(model))
    expected = [(it.ids, it.offsets, it.word_ids) for it in oracle.encode_batch(texts[:500])]
    tokenizer = lexloom.Tokenizer.from_file(model)
    # After a call whose offsets were read, the next works them out with its ids.
    assert tokenizer.encode("é").offsets == [(0, 1), (0, 1)]
    for _ in range(2):
        encodings = tokenizer.encode_batch(make(texts[:500]))
        assert [(it.ids, it.offsets, it.word_ids) for it in encodings] == expected
    tokenizer.enable_padding()
    for name, matrix in tokenizer.encode_padded(texts[:500]).items():
        assert np.array_equal(tokenizer.encode_padded(make(texts[:500]))[name], matrix)


def test_a_column_is_encoded_without_python_strings(tokenizer):
    column = pa.array(["otter " * 2000] * 200)
    tracemalloc.start()
    try:
        encodings = tokenizer.encode_batch(column)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert len(encodings) == 200
    assert peak < column.nbytes / 10


@pytest.mark.parametrize("make", COLUMNS.values(), ids=COLUMNS)
def test_a_null_is_named(make, tokenizer):
    column = make(["cat"] * 70_000 + [None, "dog"])
    calls = [kind().fit_transform for kind in VECTORIZERS]
    calls += [tokenizer.encode_arrays, tokenizer.encode_batch]
    for call in [*calls, lexloom.Lexicon(["a"]).get_many, lexloom.sort]:
        with pytest.raises(ValueError, match="row 70000 is null"):
            call(column)


def test_bytes_and_other_types(tokenizer):
    keys = pa.array([b"\xff", b"a"])
    assert lexloom.sort(keys) == [b"a", b"\xff"]
    assert lexloom.Lexicon({b"a": 5}).get_many(keys).tolist() == [-1, 5]
    assert lexloom.CountVectorizer().fit(pa.array([b"cat"])).vocabulary_ == {"cat": 0}
    words = pl.Series([["a", "b"], ["a"]])
    assert lexloom.CountVectorizer(analyzer=list).fit_transform(words).sum() == 3
    for wrong in (keys, pa.array([1]), pa.table({"text": ["a"]}), pd.DataFrame({"text": ["a"]})):
        with pytest.raises(TypeError):
            tokenizer.encode_arrays(wrong)
    assert tokenizer.encode_arrays(pl.Series([]))[1].tolist() == [0]


def test_ids_as_a_column(texts, tokenizer):
    expected = [encoding.ids for encoding in tokenizer.encode_batch(texts)]
    ids = tokenizer.encode_arrow(pl.Series(texts))
    array, series = pa.array(ids), pl.Series(ids)
    assert len(ids) == len(texts)
    del ids
    assert array.type == pa.large_list(pa.uint32())
    assert array.to_pylist() == series.to_list() == expected


def test_ids_have_the_type_that_is_asked_for():
    tokenizer = lexloom.Tokenizer.from_vocab(["[UNK]", *map(str, range(1, 301))])
    ids = tokenizer.encode_arrow(["1 300", "", "2"])
    for item in (pa.int16(), pa.uint16(), pa.int32(), pa.uint32(), pa.int64(), pa.uint64()):
        for kind in (pa.list_(item), pa.large_list(pa.field("element", item, nullable=False))):
            column = pa.table({"ids": ids}, schema=pa.schema({"ids": kind}))["ids"]
            assert (column.type, column.to_pylist()) == (kind, [[1, 300], [], [2]])
    with pytest.raises(ValueError, match="the id 300 does not fit in u8"):
        pa.array(ids, pa.list_(pa.uint8()))
    with pytest.raises(ValueError, match="list of integers, not Utf8"):
        pa.array(ids, pa.string())


def test_columns_are_let_go(texts, tokenizer):
    gc.collect()
    before = pa.total_allocated_bytes()
    for make in (pa.array, chunked):
        tokenizer.encode_arrays(make(texts))
    assert pa.total_allocated_bytes() == before


@pytest.mark.parametrize("accents", [None, "unicode"])
def test_every_character_folds_as_in_a_str(accents):
    chars = [chr(c) for c in range(0x80, 0x1_2000) if not 0xD800 <= c < 0xE000]
    texts = [f"{'x' * (n % 67)}Ж{c}A" for n, c in enumerate(chars)]
    kind = lexloom.HashingVectorizer(token_pattern="(?s).+", strip_accents=accents)
    assert (kind.transform(pa.array(texts)) != kind.transform(texts)).nnz == 0
