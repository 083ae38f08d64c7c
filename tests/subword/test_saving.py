"""What a tokenizer writes: `tokenizer.json` for the real `tokenizers`, and pickles for itself."""

import errno
import inspect
import json
import pickle
import pydoc
import random
from pathlib import Path

import lexloom
import pytest
import tokenizers
from lexloom import DecodeStream, Encoding, Tokenizer
from oracles import BERT, PHRASES, XLMR, assert_same, documents, download, fields
from tokenizers import models
from tokenizers.implementations import BertWordPieceTokenizer

DATA = Path(__file__).parent / "data"
SNOW = ["[UNK]", "snow", "##board"]


def scores(tokenizer):
    return [score for _, score in json.loads(tokenizer.to_str())["model"]["vocab"]]


@pytest.mark.parametrize("lowercase", [True, False])
def test_a_saved_vocab_txt_gives_berts_results(lowercase):
    path = download(BERT, "vocab.txt")
    saved = tokenizers.Tokenizer.from_str(Tokenizer.from_vocab(path, lowercase).to_str())
    original = BertWordPieceTokenizer(path, lowercase=lowercase)._tokenizer
    inputs = [*documents()[::8], *PHRASES, ("a pair", "of texts")]
    assert [*map(fields, saved.encode_batch(inputs))] == [
        *map(fields, original.encode_batch(inputs))
    ]


@pytest.mark.parametrize("pretty", [False, True])
def test_saved_scores_are_read_back_to_the_bit(pretty):
    draw = random.Random(0)
    vocab = [[f"t{id}", -draw.uniform(0, 30)] for id in range(5000)]
    text = json.dumps({"model": {"type": "Unigram", "vocab": vocab, "unk_id": 0}})
    theirs = tokenizers.Tokenizer.from_str(text)
    # The oracle misreads some of them by one bit.
    assert scores(theirs) != [score for _, score in vocab]
    saved = tokenizers.Tokenizer.from_str(Tokenizer.from_str(text).to_str(pretty))
    assert scores(saved) == scores(theirs)


def test_scores_from_memory_survive_better_than_in_their_shortest_spelling():
    draw = random.Random(0)
    model = models.Unigram([(f"t{id}", -draw.uniform(0, 30)) for id in range(5000)], 0)
    theirs = tokenizers.Tokenizer(model)

    def misread(tokenizer):
        again = tokenizers.Tokenizer.from_str(tokenizer.to_str())
        return sum(a != b for a, b in zip(scores(again), scores(theirs), strict=True))

    assert misread(Tokenizer(model)) < misread(theirs) / 10


def test_a_saved_model_from_memory_keeps_its_results():
    theirs = tokenizers.Tokenizer(tokenizers.Tokenizer.from_file(download(XLMR)).model)
    ours = Tokenizer(theirs.model)
    saved = tokenizers.Tokenizer.from_str(ours.to_str())
    assert scores(saved) == scores(theirs)
    assert_same(ours, saved, PHRASES)


def test_pickles_with_tuples_of_settings_still_load():
    """`data/version1_settings.pickle` has a tokenizer of each format, with what it then gave."""
    stored = pickle.loads((DATA / "version1_settings.pickle").read_bytes())
    for old, tokens, offsets, truncation, padding in stored["tokenizers"]:
        for tokenizer in (old, pickle.loads(pickle.dumps(old))):
            encoding = tokenizer.encode(stored["text"])
            assert (encoding.tokens, encoding.offsets) == (tokens, offsets)
            assert (tokenizer.truncation, tokenizer.padding) == (truncation, padding)
    first = stored["tokenizers"][0][0]
    assert fields(stored["encoding"]) == fields(first.encode(stored["text"]))
    for stream in (pickle.loads(pickle.dumps(stored["stream"])), stored["stream"]):
        assert stream.step(first, 4) == "board"
    assert stored["backend"].encode("snow").ids == [1]


def pickled_objects():
    tokenizer = Tokenizer.from_vocab(SNOW)
    backend = lexloom._accelerate.Backend(tokenizers.Tokenizer(models.WordLevel({"?": 0}, "?")))
    return [tokenizer, tokenizer.encode("snow"), DecodeStream([1]), backend]


@pytest.mark.parametrize("index", range(4))
def test_a_pickle_from_a_later_release_is_refused(index, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(lexloom._pickles, "VERSION", 99)
        stored = pickle.dumps(pickled_objects()[index])
    with pytest.raises(ValueError, match="this pickle has version 99"):
        pickle.loads(stored)


class Subclass(Tokenizer):
    pass


def test_a_pickle_keeps_the_class_and_the_options():
    tokenizer = Subclass.from_vocab(SNOW, numbers="#", unknown_characters=True)
    again = pickle.loads(pickle.dumps(tokenizer))
    assert type(again) is Subclass
    assert again.encode("xxboard 7").tokens == ["[UNK]", "[UNK]", "##board", "#"]


def test_help_shows_no_arguments_of_pickles():
    assert [*inspect.signature(Tokenizer).parameters] == ["model"]
    assert [*inspect.signature(Encoding).parameters] == []
    # Python 3.14 shows annotations without their quotes.
    page = pydoc.render_doc(Tokenizer, renderer=pydoc.plaintext).replace("'", "")
    assert "__new__(cls, model: Any)" in page


@pytest.mark.parametrize(
    "load",
    [
        Tokenizer.from_file,
        Tokenizer.from_vocab,
        Tokenizer.from_sentencepiece,
        lambda path: Tokenizer.from_tiktoken(path, "gpt2"),
        lambda path: Tokenizer.from_pretrained(path.parent),
    ],
)
def test_a_missing_file_is_reported_as_open_would(load, tmp_path):
    path = tmp_path / "tokenizer.json"
    with pytest.raises(FileNotFoundError) as caught:
        load(path)
    assert (caught.value.errno, caught.value.filename) == (errno.ENOENT, str(path))
