"""What the tokenizers do beyond their oracles: worked examples, arrays, errors, threads."""

import copy
import json
import math
import pickle
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import lexloom
import numpy as np
import pytest
import tokenizers
from lexloom import AddedToken, Tokenizer
from oracles import BERT, GPT2, MODELS, PHRASES, T5, both, documents, download, fields

SNOW = ["[UNK]", "snow", "##board", "##ing"]
WORDS = {"type": "WordLevel", "vocab": {"?": 0, "a": 1}, "unk_token": "?"}
DATA = Path(__file__).parent / "data"


def test_the_basic_tokenizer():
    words = lexloom.basic_tokenize("\tHowever, J-syntax\x01 is¿ here.\r\n")
    assert words == ["However", ",", "J", "-", "syntax\x01", "is", "¿", "here", "."]
    assert lexloom.basic_tokenize("") == []


def test_snowboarding_and_slowboarding():
    plain = Tokenizer.from_vocab(SNOW)
    assert plain.encode("snowboarding slowboarding").tokens == [*SNOW[1:], "[UNK]"]
    each = Tokenizer.from_vocab(SNOW, unknown_characters=True)
    assert each.encode("slowboarding").tokens == ["[UNK]"] * 4 + SNOW[2:]
    encoding = each.encode("snowboa東ringßing sn")
    assert encoding.tokens == ["snow", *["[UNK]"] * 5, "##ing", "[UNK]", "##ing", "[UNK]", "[UNK]"]
    assert [end - start for start, end in encoding.offsets] == [4, 1, 1, 1, 1, 1, 3, 1, 3, 1, 1]


def test_numbers_come_back():
    tokenizer = Tokenizer.from_file(download(GPT2), numbers="[NUM]")
    text = "Pay 3.14 or 42 for 12345678901234567890, not [NUM]."
    encoding = tokenizer.encode(text)
    assert encoding.tokens[:5] == ["Pay", "Ġ", "[NUM]", "Ġor", "Ġ"]
    assert [value for value in encoding.values if not math.isnan(value)] == [3.14, 42]
    assert tokenizer.decode(encoding.ids, values=encoding.values) == text
    assert tokenizer.decode(encoding.ids).startswith("Pay [NUM] or [NUM] for 1234")
    ids, bounds, values = tokenizer.encode_arrays(["", text, "7.50"], values=True)
    assert ids[: bounds[2]].tolist() == encoding.ids
    np.testing.assert_array_equal(values, [*encoding.values, 7.5])
    assert fields(pickle.loads(pickle.dumps(tokenizer)).encode(text)) == fields(encoding)


def test_numbers_never_change_their_meaning():
    tokenizer = Tokenizer.from_file(download(GPT2), numbers="<|endoftext|>")
    tokenizer.add_tokens(["covid19"])
    encoding = tokenizer.encode(text := "1,000 at 10:05 in 1.0.5, 0.25 or 0 of covid19")
    assert encoding.values[~np.isnan(encoding.values)].tolist() == [1, 10, 0.25, 0]
    assert tokenizer.decode(encoding.ids, values=encoding.values) == text


@pytest.mark.parametrize("model", MODELS)
def test_numbers_keep_the_words_around_them_apart(model):
    tokenizer, text = Tokenizer.from_file(download(model), numbers="[NUM]"), "add 2 to 10.5 cups"
    encoding = tokenizer.encode(text)
    assert encoding.tokens.count("[NUM]") == 2
    assert tokenizer.decode(encoding.ids, values=encoding.values) == text


def test_arrays_take_a_type_and_an_end_token():
    ours = Tokenizer.from_file(download(GPT2))
    expected = tokenizers.Tokenizer.from_file(download(GPT2)).encode_batch(PHRASES)
    for dtype, end in (("uint16", "<|endoftext|>"), (np.int64, np.int32(50256))):
        ids, bounds, offsets = ours.encode_arrays(PHRASES, dtype=dtype, end=end, offsets=True)
        assert ids.dtype == dtype
        assert [*map(list, np.split(ids, bounds[1:-1]))] == [[*e.ids, 50256] for e in expected]
        assert [*map(tuple, offsets)] == [pair for e in expected for pair in [*e.offsets, (0, 0)]]
    for options, message in (
        ({"dtype": "int16"}, "50256 does not fit in int16"),
        ({"dtype": float}, "integer"),
        ({"end": "</s>"}, "not in the vocabulary"),
        ({"end": 50257}, "not in the vocabulary"),
    ):
        with pytest.raises(ValueError, match=message):
            ours.encode_arrays(["a"], **options)
    ours.enable_padding(length=4, pad_id=70_000)
    with pytest.raises(ValueError, match="70000 does not fit"):
        ours.encode_arrays(["a"], dtype="uint16")
    with pytest.raises(ValueError, match="cannot follow padding"):
        ours.encode_arrays(["a"], end=0)


def test_arrays_follow_truncation_and_padding():
    ours, theirs = (
        Tokenizer.from_file(download(BERT)),
        tokenizers.Tokenizer.from_file(download(BERT)),
    )
    with pytest.raises(ValueError, match="enable_padding"):
        ours.encode_padded(PHRASES)
    for tokenizer in (ours, theirs):
        tokenizer.enable_truncation(12, stride=2, direction="left")
        tokenizer.enable_padding(pad_id=7, pad_to_multiple_of=8)
    assert (ours.truncation, ours.padding) == (theirs.truncation, theirs.padding)
    pairs = [(text, "x") for text in PHRASES]
    padded, expected = ours.encode_padded(pairs), theirs.encode_batch(pairs)
    assert padded["input_ids"].tolist() == [encoding.ids for encoding in expected]
    assert padded["token_type_ids"].tolist() == [encoding.type_ids for encoding in expected]
    assert padded["attention_mask"].tolist() == [encoding.attention_mask for encoding in expected]
    ids, bounds = ours.encode_arrays(iter(PHRASES))
    assert ids.reshape(-1, 16).tolist() == [
        encoding.ids for encoding in theirs.encode_batch(PHRASES)
    ]
    assert ours.decode_arrays(ids, bounds) == theirs.decode_batch(ids.reshape(-1, 16).tolist())
    assert [array.tolist() for array in ours.encode_arrays([])] == [[], [0]]


def test_an_encoding_outlives_changes_to_its_tokenizer():
    tokenizer = Tokenizer.from_vocab(SNOW)
    encoding = tokenizer.encode("snowboarding")
    tokenizer.add_tokens(["board"])
    tokenizer.enable_truncation(1)
    assert encoding.tokens == SNOW[1:]


def changed():
    tokenizer = Tokenizer.from_vocab([*SNOW, "[CLS]", "[SEP]"], numbers="[NUM]")
    tokenizer.add_tokens(["Ski", AddedToken("<x>", lstrip=True, special=True)])
    tokenizer.enable_truncation(7, stride=1)
    tokenizer.enable_padding("left", length=8)
    return tokenizer


def test_pickles():
    """`data/version1.pickle` holds the same tokenizer and encoding, as first released."""
    tokenizer, text = changed(), "SKI <x> 12 snowboarding x"
    expected = fields(tokenizer.encode(text))
    assert expected["tokens"] == "[PAD],[CLS],ski, <x>,[NUM],snow,##board,[SEP]".split(",")
    stored, encoding = pickle.loads((DATA / "version1.pickle").read_bytes())
    assert fields(encoding) == expected
    for again in (pickle.loads(pickle.dumps(tokenizer)), copy.deepcopy(tokenizer), stored):
        assert fields(again.encode(text)) == expected
        assert again.get_added_tokens_decoder() == tokenizer.get_added_tokens_decoder()


def split(pattern):
    step = {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Removed", "invert": False}
    return {"pre_tokenizer": step}


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"normalizer": {"type": "Shout"}}, "unknown variant `Shout`"),
        ({"pre_tokenizer": {"type": "Sequence", "pretokenizers": [{"type": "Chop"}]}}, "`Chop`"),
        ({"post_processor": {"type": "Wrap"}}, "`Wrap`"),
        ({"decoder": {"type": "Guess"}}, "`Guess`"),
        ({"model": {"type": "Bigram", "vocab": {}}}, "`Bigram`"),
        ({"model": {"type": "BPE", "vocab": {}, "merges": [], "dropout": 0.1}}, "dropout"),
        ({"model": {"type": "BPE", "vocab": {"a": 0}, "merges": ["a a"]}}, 'merge 1 needs.*"aa"'),
        ({"model": WORDS | {"vocab": {"a": 4_000_000_000}}}, "id 4000000000 is too large"),
        ({"model": {"type": "Unigram", "vocab": [["a", None]]}}, "score of token 0"),
        ({"normalizer": {"type": "Precompiled", "precompiled_charsmap": "AAAB"}}, "damaged"),
        ({"version": "3.0"}, '"3.0"'),
        (split(r"a\Kb"), r"Oniguruma's \\K"),
        (split(r"[[:alpha:]]"), r"Oniguruma's \[\[:"),
        (split(r"(?i:st)"), r"\(\?i\) is not supported"),
        (split(r"(?i)s(?:\x73)"), r"\(\?i\) is not supported"),
        *((split(p), r"\\G must start") for p in (r"a\G", r"(?<=\Ga)", r"(?:\Ga)+", r"a(b|\G)")),
    ],
)
def test_what_is_unknown_is_refused_by_name(spec, message):
    with pytest.raises(ValueError, match=message):
        Tokenizer.from_str(json.dumps({"model": WORDS} | spec))


def test_errors_name_their_place(tmp_path):
    (path := tmp_path / "tokenizer.json").write_text('\ufeff{"model":\r\n  {"vocab": 3}}')
    with pytest.raises(ValueError, match=r"expected a vocabulary\n --> .*tokenizer.json:2:13"):
        Tokenizer.from_file(path)
    with pytest.raises(FileNotFoundError, match="absent.json"):
        Tokenizer.from_file(tmp_path / "absent.json")
    tokenizer = Tokenizer.from_vocab(SNOW)
    with pytest.raises(ValueError, match="lone surrogate.*\n --> text 1:1:3"):
        tokenizer.encode_batch(["ok", "no\ud800"])
    with pytest.raises(TypeError, match="expected a str, not NoneType\nin text 1"):
        tokenizer.encode_arrays(["ok", None])
    with pytest.raises(TypeError, match="not int\nin input 1"):
        tokenizer.encode_batch([("a", "b"), ("c", 5)])
    with pytest.raises(TypeError, match="expected a list of texts, not str"):
        tokenizer.encode_arrays("snow")
    for ids in ([-100], np.array([-100])):
        with pytest.raises(OverflowError):
            tokenizer.decode(ids)
    with pytest.raises(ValueError, match="bounds must rise"):
        tokenizer.decode_arrays([1, 2], [0, 3])


def test_a_cut_character_is_streamed_once():
    tokenizer, stream = Tokenizer.from_file(download(GPT2)), lexloom.DecodeStream()
    assert [stream.step(tokenizer, id) for id in tokenizer.encode("東").ids] == [None, "東"]


def test_lists_of_ids_may_hold_any_integers():
    tokenizer = Tokenizer.from_vocab(SNOW)
    assert tokenizer.decode([1, np.int64(2), 3, True]) == "snowboarding snow"
    for bad in (-1, 2**32, 2**70):
        with pytest.raises(OverflowError, match=str(bad)):
            tokenizer.decode([1, bad])


def test_long_sequences_decode_as_short_ones():
    tokenizer, long = Tokenizer.from_vocab(SNOW), [1, 2] * 1_100_000
    text = " ".join(["snowboard"] * 1_100_000)
    assert tokenizer.decode(long) == text
    assert tokenizer.decode_batch([[1], long, [], [1, 3]]) == ["snow", text, "", "snowing"]
    assert tokenizer.decode_batch([[1, 2], [1]] * 100_000) == ["snowboard", "snow"] * 100_000
    encoding = tokenizer.encode(text, add_special_tokens=False)
    assert (encoding.tokens[-1], encoding.token_to_word(len(long) - 1)) == ("##board", 1_099_999)


@pytest.mark.parametrize("model", [BERT, GPT2, T5])
def test_fields_do_not_depend_on_what_was_asked_before(model):
    tokenizer, texts = Tokenizer.from_file(download(model)), [*PHRASES, ("a pair", "of texts")]
    first = [*map(fields, tokenizer.encode_batch(texts))]
    assert [*map(fields, tokenizer.encode_batch(texts))] == first
    words = tokenizer.encode(["two words", "more"], is_pretokenized=True).word_ids
    assert {*words} - {None} == {0, 1}


def test_a_full_cache_changes_nothing():
    words = [
        f"{n:x}q{n % 97}".translate({48 + d: 103 + d for d in range(10)}) for n in range(800_000)
    ]
    texts = [" ".join(words[at : at + 100]) for at in range(0, len(words), 100)]
    ours, theirs = Tokenizer.from_file(download(T5)), tokenizers.Tokenizer.from_file(download(T5))
    found = ours.encode_batch(texts)
    assert [e.ids for e in found[::20]] == [e.ids for e in theirs.encode_batch(texts[::20])]
    assert [e.ids for e in ours.encode_batch(texts[::-1])] == [e.ids for e in found[::-1]]


def test_many_threads_share_a_tokenizer():
    tokenizer = Tokenizer.from_file(download(GPT2))
    expected = Tokenizer.from_file(download(GPT2)).encode_arrays(documents(), offsets=True)
    with ThreadPoolExecutor(8) as pool:
        for found in pool.map(
            lambda _: tokenizer.encode_arrays(documents(), offsets=True), range(16)
        ):
            assert all(map(np.array_equal, found, expected))


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
def test_forking_while_other_threads_work(python):
    program = """
import os, sys, threading, lexloom
texts = ["".join(map(chr, range(at, at + 900))) for at in range(32, 50_000, 300)]
def work():
    tokenizer = lexloom.Tokenizer.from_file(sys.argv[1])
    counts = lexloom.CountVectorizer().fit_transform(texts)
    return len(tokenizer.encode_arrays(texts)[0]), counts.nnz
expected, done = work(), threading.Event()
thread = threading.Thread(target=lambda: [work() for _ in iter(done.is_set, True)])
thread.start()
for _ in range(10):
    if os.fork() == 0:
        os._exit(work() != expected)
    print(os.wait()[1], end="")
done.set()
"""
    assert python(program, download(BERT)) == "0" * 10


@pytest.mark.skipif(sys.platform == "win32", reason="needs a timer signal")
def test_ctrl_c_stops_a_long_batch(python):
    """Left alone, this would take minutes."""
    program = """
import signal, lexloom
tokenizer = lexloom.Tokenizer.from_vocab(["[UNK]"])
signal.signal(signal.SIGALRM, signal.default_int_handler)
signal.setitimer(signal.ITIMER_REAL, 0.2)
try:
    tokenizer.encode_arrays(["é" * 500_000] * 100_000)
except KeyboardInterrupt:
    print(tokenizer.encode("é").ids)
"""
    assert python(program) == "[0]"


def test_a_kept_encoding_keeps_little_of_its_batch():
    class Text(str):
        pass

    tokenizer = Tokenizer.from_vocab(SNOW)
    texts = [Text("snowboarding " * (n % 100)) for n in range(5000)]
    texts[2001] = Text("snow " * 100_000)
    alive = [*map(weakref.ref, texts)]
    kept = tokenizer.encode_batch(texts)[1::1000]
    del texts
    assert sum(len(text() or "") for text in alive) < 500_000 + 4 * 20_000
    del kept[2]
    assert sum(len(text() or "") for text in alive) < 4 * 20_000
    assert [encoding.offsets for encoding in kept] == [[(0, 4), (4, 9), (9, 12)]] * 4


@pytest.mark.parametrize("is_pretokenized", [False, True])
def test_the_survivors_of_a_batch_find_their_details(is_pretokenized):
    ours, theirs = both(Path(download(T5)).read_text("utf-8"))
    texts = [text.split() if is_pretokenized else text for text in ["", *documents(), "", ""]]
    inputs = [(text, texts[n - 1]) if n % 3 else text for n, text in enumerate(texts)]
    found, expected = (tk.encode_batch(inputs, is_pretokenized)[::-11] for tk in (ours, theirs))
    assert [*map(fields, found)] == [*map(fields, expected)]
