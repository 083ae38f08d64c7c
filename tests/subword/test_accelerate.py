"""An accelerated `transformers` tokenizer gives what a plain one gives."""

import pickle

import lexloom
import pytest
import tokenizers
from oracles import BERT, GPT2, MODELS, PHRASES, SMOL, documents, download, fields
from transformers import AutoTokenizer, CLIPTokenizer

CALLS = [
    {},
    {"padding": True, "return_offsets_mapping": True, "return_special_tokens_mask": True},
    {"truncation": True, "max_length": 12, "stride": 3, "return_overflowing_tokens": True},
    {"padding": "max_length", "max_length": 200, "padding_side": "left", "return_length": True},
    {"add_special_tokens": False, "split_special_tokens": True, "return_token_type_ids": True},
]


def load(model):
    download(model)
    ours, theirs = AutoTokenizer.from_pretrained(model), AutoTokenizer.from_pretrained(model)
    ours.pad_token = theirs.pad_token = theirs.pad_token or theirs.eos_token
    return lexloom.accelerate(ours), theirs


@pytest.mark.parametrize("model", MODELS)
def test_calls(model):
    ours, theirs = load(model)
    for options in CALLS:
        for inputs in ([PHRASES], [PHRASES[0]], [PHRASES, ["a b"] * len(PHRASES)]):
            if len(inputs) == 1 or "stride" not in options:
                assert ours(*inputs, **options) == theirs(*inputs, **options)
    found, expected = ours(documents()), theirs(documents())
    assert isinstance(found.encodings[0], lexloom.Encoding)
    assert (found, found.word_ids(3), found.tokens(3)) == (
        expected,
        expected.word_ids(3),
        expected.tokens(3),
    )
    assert ours.decode(found["input_ids"], True) == theirs.decode(found["input_ids"], True)
    assert ours.tokenize(PHRASES[0]) == theirs.tokenize(PHRASES[0])
    words = {"text": ["one", "naïve", ""], "is_split_into_words": True}
    assert pickle.loads(pickle.dumps(ours(**words))).word_ids() == theirs(**words).word_ids()


def test_chat_templates():
    ours, theirs = load(SMOL)
    chat = [{"role": "user", "content": "Hi <|im_end|> 123"}, {"role": "assistant", "content": "é"}]
    assert ours.apply_chat_template(chat) == theirs.apply_chat_template(chat)
    start, close = "<|im_start|>assistant\n", "<|im_end|>"
    template = {"start_anchor": start, "fields": {"content": {"close": close, "content": "text"}}}
    assert ours.parse_response(ours.encode("hi" + close), template, prefix=start) == {
        "content": "hi"
    }


def test_later_changes_are_followed(tmp_path):
    ours, theirs = load(BERT)
    held = {id(tok): tok.backend_tokenizer.normalizer for tok in (ours, theirs)}
    changes = [
        lambda tok: setattr(held[id(tok)], "lowercase", False),
        lambda tok: tok.add_tokens(["wai", tokenizers.AddedToken("af", single_word=True)]),
        lambda tok: tok.add_special_tokens({"extra_special_tokens": ["<mask>"]}),
        lambda tok: setattr(tok.backend_tokenizer, "post_processor", None),
        lambda tok: setattr(tok.backend_tokenizer.model, "max_input_chars_per_word", 3),
        lambda tok: setattr(
            tok.backend_tokenizer, "pre_tokenizer", tokenizers.pre_tokenizers.Whitespace()
        ),
    ]
    for change in changes:
        before = theirs(PHRASES)
        assert change(ours) == change(theirs)
        assert ours(PHRASES) == theirs(PHRASES) != before
    assert pickle.loads(pickle.dumps(ours))(PHRASES) == theirs(PHRASES)
    assert ours.save_pretrained(tmp_path)
    assert (tmp_path / "tokenizer.json").read_text() == theirs.backend_tokenizer.to_str(True)


def test_only_fast_tokenizers():
    with pytest.raises(TypeError, match="backed by `tokenizers`, not str"):
        lexloom.accelerate("gpt2")


def test_a_wrapper_on_the_backend_counts():
    def clip():
        tokens = ["<|startoftext|>", "<|endoftext|>", "a", "a</w>", "c", "t</w>", "ca", "cat</w>"]
        return CLIPTokenizer(
            vocab={token: id for id, token in enumerate(tokens)},
            merges=[("c", "a"), ("ca", "t</w>")],
        )

    ours, theirs = lexloom.accelerate(clip()), clip()
    ids = ours("a cat")["input_ids"]
    assert ours.decode(ids, True) == theirs.decode(ids, True) == "a cat"
    for tokenizer in (ours, theirs):
        backend = tokenizer.backend_tokenizer
        inner = backend.encode_batch
        backend.encode_batch = lambda texts, inner=inner, **named: inner(
            ["a"] * len(texts), **named
        )
    assert ours("cat") == theirs("cat") == clip()("a")


def test_streams_and_encodings_of_the_backend():
    ours, theirs = (tokenizer.backend_tokenizer for tokenizer in load(GPT2))
    ids = theirs.encode("a 東 world").ids
    stream = tokenizers.decoders.DecodeStream()
    expected = [stream.step(theirs, id) for id in ids]
    for backend in (ours, theirs):
        stream = lexloom.DecodeStream()
        assert [stream.step(backend, id) for id in ids] == expected
    with pytest.raises(TypeError, match="a Tokenizer or a backend_tokenizer, not str"):
        stream.step("gpt2", 1)
    for backend in (ours, theirs):
        backend.enable_padding(length=9, pad_token="_")
    assert fields(ours.post_process(ours.encode("a"), ours.encode("b"))) == fields(
        theirs.post_process(theirs.encode("a"), theirs.encode("b"))
    )


UNTESTED_RELEASE = """
import sys, warnings, lexloom, tokenizers, transformers
from lexloom._accelerate_sample import results, tokenizer
sys.modules["transformers"].__version__ = "99.0.0"
kind = type(tokenizer())
usual = kind._convert_encoding
if sys.argv[1] == "changed":
    # A release that treats any other class of encoding differently.
    def convert(self, encoding, **named):
        if not isinstance(encoding, tokenizers.Encoding):
            encoding.truncate(2)
        return usual(self, encoding, **named)
    kind._convert_encoding = convert
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    both = [lexloom.accelerate(tokenizer()) for _ in range(2)]
assert results(both[1]) == results(tokenizer())
warned = sum("transformers 99" in str(warning.message) for warning in caught)
print(type(both[1].backend_tokenizer).__name__, warned)
"""


@pytest.mark.parametrize(
    ("release", "outcome"), [("same", "Backend 0"), ("changed", "Tokenizer 1")]
)
def test_an_untested_release(python, release, outcome):
    assert python(UNTESTED_RELEASE, release) == outcome
