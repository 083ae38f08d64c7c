"""Published tokenizers give what `tokenizers` gives."""

import base64
import functools
import random

import lexloom
import pytest
import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import MODELS, PHRASES, assert_same, documents, download, fields, long_text, texts

pytestmark = pytest.mark.parametrize("model", MODELS)


@functools.cache
def pair(model):
    path = download(model)
    return lexloom.Tokenizer.from_file(path), tokenizers.Tokenizer.from_file(path)


def test_real_text(model):
    assert_same(*pair(model), documents())


def test_one_call_at_a_time(model):
    ours, theirs = pair(model)
    for first, second in zip(PHRASES, PHRASES[::-1], strict=True):
        assert fields(ours.encode(first)) == fields(theirs.encode(first))
        assert fields(ours.encode(first, second)) == fields(theirs.encode(first, second))
        words = {"sequence": first.split(" "), "pair": second.split(), "is_pretokenized": True}
        assert fields(ours.encode(**words)) == fields(theirs.encode(**words))


@settings(max_examples=settings().max_examples // 3)
@given(inputs=st.lists(texts | st.text(), max_size=8))
def test_random_text(model, inputs):
    assert_same(*pair(model), inputs)


def test_long_runs_and_one_large_text(model):
    ours, theirs = pair(model)
    noise = base64.b64encode(random.Random(1).randbytes(30_000)).decode()
    assert_same(ours, theirs, ["_" * 20_000, " " * 20_000 + "x", noise, "e" + "\u0301" * 5000])
    large = long_text(1 << 20)
    assert ours.encode(large).ids == theirs.encode_batch_fast([large])[0].ids


def test_a_million_of_one_character_comes_back(model):
    ours = pair(model)[0]
    for text in ("_" * 1_000_000, "a" + " " * 1_000_000 + "a"):
        decoded = ours.decode(ours.encode(text).ids)
        assert "".join(decoded.split()) == "".join(text.split())


def test_vocabulary(model):
    ours, theirs = pair(model)
    for added in (True, False):
        assert ours.get_vocab(added) == theirs.get_vocab(added)
        assert ours.get_vocab_size(added) == theirs.get_vocab_size(added)
    ids = [*range(theirs.get_vocab_size() + 2)]
    assert [*map(ours.id_to_token, ids)] == [*map(theirs.id_to_token, ids)]
    assert ours.decode(ids) == theirs.decode(ids)
    assert ours.token_to_id("no such token") is None


def test_streams(model):
    ours, theirs = pair(model)
    for text in PHRASES:
        ids = theirs.encode(text).ids
        for prompt, skips in ((0, False), (3, True)):
            a = lexloom.DecodeStream(ids[:prompt], skips)
            b = tokenizers.decoders.DecodeStream(ids[:prompt], skips)
            rest = ids[prompt:]
            assert [a.step(ours, id) for id in rest] == [b.step(theirs, id) for id in rest]


def test_saving_keeps_the_tokenizer(model, tmp_path):
    ours, theirs = pair(model)
    ours.save(tmp_path / "tokenizer.json")
    again = tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    assert again.to_str() == theirs.to_str()
    assert_same(lexloom.Tokenizer.from_pretrained(tmp_path), theirs, PHRASES)
