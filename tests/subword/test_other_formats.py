"""vocab.txt, SentencePiece and tiktoken files, each against its own oracle."""

import base64
import functools
import io
import json
import pickle
import shutil
from pathlib import Path

import pytest
import sentencepiece
import tiktoken
import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st
from lexloom import Tokenizer
from oracles import (
    BERT,
    GPT2,
    MODELS,
    PHRASES,
    T5,
    XLMR,
    assert_same,
    both,
    documents,
    download,
    texts,
)
from tiktoken.load import load_tiktoken_bpe
from tiktoken_ext import openai_public
from tokenizers.implementations import BertWordPieceTokenizer
from transformers import BertTokenizer

few = settings(max_examples=settings().max_examples // 6)
RAW = {"normalization_rule_name": "identity", "remove_extra_whitespaces": False}
TRAINED = {
    "llama": {"model_type": "bpe", "byte_fallback": True, "allow_whitespace_only_pieces": True}
    | RAW,
    "bpe": {"model_type": "bpe", "user_defined_symbols": ["ab", "<mask>", "▁▁"]},
    "bpe across words": {
        "model_type": "bpe",
        "split_by_whitespace": False,
        "add_dummy_prefix": False,
    },
    "bpe with suffixes": {"model_type": "bpe", "treat_whitespace_as_suffix": True},
    "unigram": {
        "byte_fallback": True,
        "user_defined_symbols": ["ab", "…"],
        "control_symbols": ["_"],
    },
    "raw unigram": {"treat_whitespace_as_suffix": True, "unk_surface": "?"} | RAW,
}


def train(**options):
    model, lines = io.BytesIO(), "\n".join(documents()[::4]).splitlines()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines),
        model_writer=model,
        vocab_size=1500,
        minloglevel=2,
        character_coverage=0.98,
        hard_vocab_limit=False,
        **options,
    )
    return model.getvalue()


@functools.cache
def pieces(name):
    files = {XLMR: "sentencepiece.bpe.model", T5: "spiece.model"}
    model = (
        Path(download(name, files[name])).read_bytes() if name in files else train(**TRAINED[name])
    )
    return Tokenizer.from_sentencepiece(model), sentencepiece.SentencePieceProcessor(
        model_proto=model
    )


def assert_same_pieces(name, inputs):
    ours, theirs = pieces(name)
    for text, found in zip(inputs, ours.encode_batch(inputs), strict=True):
        assert found.ids == theirs.encode(text), text
        expected = theirs.encode(text, return_type="offset_mapping")
        assert (found.tokens, found.offsets) == (expected["pieces"], expected["offsets"]), text
        for ids in (found.ids, found.ids[::-2]):
            assert ours.decode(ids) == theirs.decode(ids)


@pytest.mark.parametrize("name", [XLMR, T5, *TRAINED])
class TestSentencePiece:
    def test_real_text(self, name):
        # In a long text, the running score is large enough to round, and is then reset.
        assert_same_pieces(name, [*documents()[::2], *PHRASES, " ".join(documents()[::3])])

    @few
    @given(inputs=st.lists(texts | st.text(), max_size=10))
    def test_random_text(self, name, inputs):
        assert_same_pieces(name, inputs)

    def test_pickle(self, name):
        ours, theirs = pieces(name)
        again = pickle.loads(pickle.dumps(ours))
        assert [again.encode(text).ids for text in PHRASES] == theirs.encode(PHRASES)


def test_sentencepiece_refusals():
    with pytest.raises(ValueError, match="not WORD or CHAR"):
        Tokenizer.from_sentencepiece(train(model_type="char"))
    with pytest.raises(ValueError, match="no token has the id 99999"):
        pieces("bpe")[0].decode([99999])
    with pytest.raises(ValueError, match="cannot express"):
        pieces("bpe")[0].to_str()
    for damaged in (b"", b"{}", train(model_type="bpe")[:5000]):
        with pytest.raises(ValueError, match="SentencePiece model"):
            Tokenizer.from_sentencepiece(damaged)


@functools.cache
def ranked(name):
    """GPT-2's tokens as ranks, with the pattern that tiktoken has for an encoding."""
    printable = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
    others = [byte for byte in range(256) if byte not in printable]
    byte = {chr(b): b for b in printable} | {chr(256 + n): b for n, b in enumerate(others)}
    vocab = json.loads(Path(download(GPT2)).read_bytes())["model"]["vocab"]
    ranks = {
        bytes(map(byte.get, token)): rank for token, rank in vocab.items() if rank % 7 or rank < 256
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(openai_public, "load_tiktoken_bpe", lambda *_, **__: ranks)
        spec = getattr(openai_public, name)() | {"explicit_n_vocab": None}
    spec["special_tokens"] = {"<|endoftext|>": 60000, "<é>": 60002}
    file = b"".join(b"%s %d\r\n" % (base64.b64encode(token), rank) for token, rank in ranks.items())
    ours = [
        Tokenizer.from_tiktoken(file, p, spec["special_tokens"]) for p in (name, spec["pat_str"])
    ]
    for tokenizer in ours:
        tokenizer.encode_special_tokens = False
    return ours, tiktoken.Encoding(**spec)


def assert_same_ranks(name, inputs):
    ours, theirs = ranked(name)
    expected = theirs.encode_batch(inputs, allowed_special="all")
    for tokenizer in ours:
        assert [encoding.ids for encoding in tokenizer.encode_batch(inputs)] == expected
    for ids in (*expected, *(ids[::-2] for ids in expected)):
        assert ours[0].decode(ids, False) == theirs.decode(ids)


@pytest.mark.parametrize("name", ["r50k_base", "cl100k_base", "o200k_base"])
class TestTiktoken:
    def test_real_text(self, name):
        assert_same_ranks(name, [*documents(), "x<é>y"])

    @few
    @given(inputs=st.lists(texts | st.text(), max_size=10))
    def test_random_text(self, name, inputs):
        assert_same_ranks(name, inputs)

    def test_the_same_pattern_in_a_tokenizer_json(self, name):
        spec = json.loads(Path(download(GPT2)).read_bytes())
        split = {"type": "Split", "behavior": "Isolated", "invert": False}
        steps = [
            split | {"pattern": {"Regex": ranked(name)[1]._pat_str}},
            spec["pre_tokenizer"] | {"use_regex": False},
        ]
        spec["pre_tokenizer"] = {"type": "Sequence", "pretokenizers": steps}
        spec["model"]["ignore_merges"], spec["normalizer"] = True, {"type": "NFC"}
        assert_same(*both(spec), documents()[::3] + PHRASES)


BYTES = b"".join(b"%s %d\n" % (base64.b64encode(bytes([byte])), byte) for byte in range(256))


def test_special_tokens_may_share_an_id_but_not_a_rank():
    tokenizer = Tokenizer.from_tiktoken(BYTES, "gpt2", {"<a>": 300, "<b>": 300})
    tokenizer.encode_special_tokens = False
    assert pickle.loads(pickle.dumps(tokenizer)).encode("<a><b>").ids == [300] * 2
    with pytest.raises(ValueError, match="which is a rank"):
        Tokenizer.from_tiktoken(BYTES, "gpt2", {"<a>": 5})


@pytest.mark.parametrize("name", openai_public.ENCODING_CONSTRUCTORS)
def test_a_named_encoding_brings_its_special_tokens(name, monkeypatch):
    for loader in ("load_tiktoken_bpe", "data_gym_to_mergeable_bpe_ranks"):
        monkeypatch.setattr(
            openai_public, loader, lambda *_, **__: {bytes([b]): b for b in range(256)}
        )
    spec = openai_public.ENCODING_CONSTRUCTORS[name]() | {"explicit_n_vocab": None}
    ours, theirs = Tokenizer.from_tiktoken(BYTES, name), tiktoken.Encoding(**spec)
    assert {token: ours.token_to_id(token) for token in spec["special_tokens"]} == spec[
        "special_tokens"
    ]
    assert ours.get_vocab_size() == 256 + len({*spec["special_tokens"].values()})
    text = " ".join(spec["special_tokens"])
    assert ours.encode(text).ids == theirs.encode_ordinary(text)
    ours.encode_special_tokens = False
    assert ours.encode(text).ids == theirs.encode(text, allowed_special="all")


def test_given_special_tokens_and_ranks_come_before_an_encodings_own():
    given = {"<|endoftext|>": 300, "<x>": 100258}
    tokenizer = Tokenizer.from_tiktoken(BYTES + b"YWI= 100259\n", "cl100k_base", given)
    added = {token.content: id for id, token in tokenizer.get_added_tokens_decoder().items()}
    assert added == given | {"<|fim_suffix|>": 100260, "<|endofprompt|>": 100276}


@pytest.mark.parametrize("name", ["gpt-4o", "cl100k-base", "o200k_base ", "gpt-4.1", "openai/gpt2"])
def test_a_wrong_name_is_no_pattern(name):
    with pytest.raises(ValueError, match="(?s)no tiktoken encoding is named.*one of gpt2"):
        Tokenizer.from_tiktoken(BYTES, name)


def test_an_empty_token(tmp_path, monkeypatch):
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", "")
    (path := tmp_path / "whisper.tiktoken").write_bytes(BYTES + b"YWI= 257\n= 256\n")
    ranks = load_tiktoken_bpe(str(path))
    theirs = tiktoken.Encoding(
        "", pat_str=openai_public.r50k_pat_str, mergeable_ranks=ranks, special_tokens={}
    )
    ours = Tokenizer.from_tiktoken(path, "gpt2")
    for text in ("abab b", *PHRASES):
        assert ours.encode(text).ids == theirs.encode_ordinary(text)
    for ids in ([256], [256, 97, 256, 257, 256]):
        assert ours.decode(ids) == theirs.decode(ids)


def test_pickles_of_the_first_release_behave_as_they_did():
    """`data/version1_formats.pickle` holds tokenizers whose defaults have changed since."""
    ranks, cased = pickle.loads(
        (Path(__file__).parent / "data/version1_formats.pickle").read_bytes()
    )
    for again in (ranks, pickle.loads(pickle.dumps(ranks))):
        assert again.encode("a<x><y>").ids == [97, 300, 301]
        assert (again.token_to_id("<|endoftext|>"), again.get_vocab_size()) == (None, 258)
    assert cased.encode("Rome").tokens == ["[CLS]", "[UNK]", "[SEP]"]


def test_tiktoken_refusals():
    with pytest.raises(ValueError, match=r"base64, and its rank\n --> 2:1"):
        Tokenizer.from_tiktoken(b"YQ== 0\nYg==\n", "gpt2")
    with pytest.raises(ValueError, match="the byte 0x00 has no rank"):
        Tokenizer.from_tiktoken(b"YQ== 0\n", "gpt2")
    with pytest.raises(ValueError, match="no token has the id 60001"):
        ranked("r50k_base")[0][0].decode([60001])


def test_a_trained_bpe_with_byte_fallback():
    """The shape of Llama 2's tokenizer.json, in which a whole text is one word."""
    theirs = tokenizers.Tokenizer(
        tokenizers.models.BPE(unk_token="<unk>", fuse_unk=True, byte_fallback=True)
    )
    theirs.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    specials = ["<unk>", *(f"<0x{byte:02X}>" for byte in range(256))]
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=2000, special_tokens=specials, limit_alphabet=120, show_progress=False
    )
    theirs.train_from_iterator(documents(), trainer)
    spec, space = (
        json.loads(theirs.to_str()),
        {"type": "Replace", "pattern": {"String": "▁"}, "content": " "},
    )
    del spec["added_tokens"][1:]
    spec["pre_tokenizer"] |= {"split": False, "prepend_scheme": "first"}
    strip = {"type": "Strip", "content": " ", "start": 1, "stop": 0}
    spec["decoder"] = {
        "type": "Sequence",
        "decoders": [space, {"type": "ByteFallback"}, {"type": "Fuse"}, strip],
    }
    assert_same(*both(spec), [*documents(), "a<unk>b c"])


@pytest.mark.parametrize("lowercase", [True, False])
def test_vocab_txt(lowercase, tmp_path):
    path = download(BERT, "vocab.txt")
    theirs = BertWordPieceTokenizer(path, lowercase=lowercase)._tokenizer
    assert_same(Tokenizer.from_vocab(path, lowercase), theirs, documents()[::2] + PHRASES)
    saved = tmp_path / "vocab.txt"
    saved.write_bytes(b"\xef\xbb\xbf" + Path(path).read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    ours = Tokenizer.from_vocab(saved, lowercase)
    assert ours.get_vocab() == theirs.get_vocab()
    assert_same(ours, tokenizers.Tokenizer.from_str(ours.to_str()), PHRASES)


def test_a_vocabulary_tells_its_own_case(tmp_path):
    assert Tokenizer.from_vocab(["[UNK]", "[CLS]", "[SEP]", "Rome"]).encode("Rome").ids == [1, 3, 2]
    for model in (BERT, MODELS[1]):
        # One name that someone added does not make an uncased vocabulary cased.
        (tmp_path / "vocab.txt").write_bytes(
            Path(download(model, "vocab.txt")).read_bytes() + b"COVID\n"
        )
        theirs = tokenizers.Tokenizer.from_file(download(model))
        assert_same(Tokenizer.from_vocab(tmp_path / "vocab.txt"), theirs, PHRASES)


@pytest.mark.parametrize(
    "config",
    [
        {"do_lower_case": False},
        {"do_lower_case": True, "strip_accents": False},
        {"do_lower_case": False, "strip_accents": True, "tokenize_chinese_chars": False},
    ],
)
def test_the_config_beside_a_vocabulary(config, tmp_path):
    path = shutil.copy(download(BERT, "vocab.txt"), tmp_path / "vocab.txt")
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(config))
    theirs = BertTokenizer.from_pretrained(tmp_path).backend_tokenizer
    assert_same(pickle.loads(pickle.dumps(Tokenizer.from_vocab(path))), theirs, PHRASES)
    assert Tokenizer.from_vocab(path, lowercase=True).encode("Café").tokens[1] == "cafe"
    (tmp_path / "tokenizer_config.json").write_text('{"do_lower_case": "no"}')
    with pytest.raises(ValueError, match="expected a boolean\n --> .*tokenizer_config.json:1"):
        Tokenizer.from_vocab(path)


@pytest.mark.parametrize(
    "pattern", [r"\d{1,3}(?=(?:\d{3})*\b)", r"(?=(\d{3})+(?!\d))", r"\G\d{2}", "^", ""]
)
def test_patterns_that_published_models_split_numbers_with(pattern):
    spec = json.loads(Path(download(GPT2)).read_bytes())
    split = {
        "type": "Split",
        "pattern": {"Regex": pattern},
        "behavior": "Isolated",
        "invert": False,
    }
    spec["pre_tokenizer"] = {"type": "Sequence", "pretokenizers": [split, spec["pre_tokenizer"]]}
    ours, theirs = both(spec)
    assert_same(ours, theirs, [*documents()[::8], *PHRASES])
    digits = "1234567890" * (2500 if pattern.startswith(r"\d") else 200)
    assert ours.encode(digits).ids == theirs.encode(digits).ids
