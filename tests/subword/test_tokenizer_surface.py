"""Every public name of `tokenizers` does what it does there, or is refused."""

import asyncio
import copy
import inspect
import json
import pickle
import random
from pathlib import Path

import lexloom
import pytest
import tokenizers
from hypothesis import given, reject
from hypothesis import strategies as st
from oracles import BERT, GPT2, PHRASES, T5, assert_same, both, download, fields, texts
from test_pipelines import chain, flags, make_model, paddings, pick, processors, small, truncations
from tokenizers import decoders, models, normalizers, pre_tokenizers
from tokenizers.processors import TemplateProcessing

CLASSES = [
    (lexloom.Tokenizer, tokenizers.Tokenizer),
    (lexloom.Encoding, tokenizers.Encoding),
    (lexloom.DecodeStream, decoders.DecodeStream),
]
COMPONENTS = ["normalizer", "pre_tokenizer", "model", "post_processor", "decoder"]
REFUSED = {"train", "train_from_iterator"}
TEXT = "Héllo wörld, [MASK] 12 times"
WORDS = ["Héllo", "wörld"]


def public(kind):
    return [name for name in dir(kind) if not name.startswith("_")]


def load(model=BERT):
    return both(Path(download(model)).read_text("utf-8"))


def plain(value):
    """What can be compared of a result."""
    if isinstance(value, lexloom.Encoding | tokenizers.Encoding):
        return fields(value)
    if isinstance(value, lexloom.Tokenizer | tokenizers.Tokenizer):
        return plain([value.encode_batch(PHRASES), value.truncation, value.padding])
    if isinstance(value, lexloom.AddedToken | tokenizers.AddedToken):
        return [getattr(value, name) for name in lexloom.AddedToken._fields]
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return [*map(plain, value)] if isinstance(value, list) else value


def awaited(call, *arguments):
    async def run():
        return await call(*arguments)

    return asyncio.run(run())


def saved(tokenizer, folder):
    tokenizer.save(path := str(folder / "tokenizer.json"), False)
    return json.loads(Path(path).read_bytes())


# A use of each name, with its arguments by position and away from their defaults.
TOKENIZER = {
    "add_special_tokens": lambda tk: tk.add_special_tokens(["wait", "[MASK]"]),
    "add_tokens": lambda tk: tk.add_tokens(["CAF", tokenizers.AddedToken("wha", lstrip=True)]),
    "async_decode_batch": lambda tk: awaited(tk.async_decode_batch, [[101, 7592]], False),
    # There, this one call counts offsets in bytes.
    "async_encode": lambda tk: awaited(tk.async_encode, ["a"], ["b c"], True, False),
    "async_encode_batch": lambda tk: awaited(tk.async_encode_batch, [WORDS * 2], True, False),
    "async_encode_batch_fast": lambda tk: (
        awaited(tk.async_encode_batch_fast, [WORDS * 2], True, False)[0].ids
    ),
    "decode": lambda tk: tk.decode([101, 7592], False),
    "decode_batch": lambda tk: tk.decode_batch([[101, 7592]], False),
    "enable_padding": lambda tk: tk.enable_padding(
        direction="left", pad_id=3, pad_type_id=2, pad_token="_", length=9, pad_to_multiple_of=4
    ),
    "enable_truncation": lambda tk: tk.enable_truncation(
        6, stride=1, strategy="only_first", direction="left"
    ),
    "encode": lambda tk: [tk.encode("a", None, False), tk.encode(WORDS, WORDS, True, False)],
    "encode_batch": lambda tk: tk.encode_batch([WORDS], True, False),
    "encode_batch_fast": lambda tk: tk.encode_batch_fast([WORDS], True, False)[0].ids,
    "encode_special_tokens": lambda tk: setattr(
        tk, "encode_special_tokens", not tk.encode_special_tokens
    ),
    "from_buffer": lambda tk: tk.from_buffer(Path(download(T5)).read_bytes()),
    "from_file": lambda tk: tk.from_file(download(T5)),
    "from_pretrained": lambda tk: tk.from_pretrained(T5, "main", None),
    "from_str": lambda tk: tk.from_str(tk.to_str()),
    "get_added_tokens_decoder": lambda tk: tk.get_added_tokens_decoder(),
    "get_vocab": lambda tk: [tk.add_tokens(["new1"]), tk.get_vocab(False)],
    "get_vocab_size": lambda tk: [tk.add_tokens(["new1"]), tk.get_vocab_size(False)],
    "id_to_token": lambda tk: [tk.id_to_token(7592), tk.id_to_token(10**6)],
    "no_padding": lambda tk: [tk.enable_padding(), tk.no_padding()],
    "no_truncation": lambda tk: [tk.enable_truncation(4), tk.no_truncation()],
    "num_special_tokens_to_add": lambda tk: tk.num_special_tokens_to_add(True),
    "padding": lambda tk: [tk.enable_padding(), tk.padding],
    "post_process": lambda tk: tk.post_process(tk.encode(TEXT), tk.encode("a"), False),
    "to_str": lambda tk: json.loads(tk.to_str(True))["normalizer"],
    "token_to_id": lambda tk: [tk.token_to_id("hello"), tk.token_to_id("no such")],
    "truncation": lambda tk: [tk.enable_truncation(4), tk.truncation],
    **{name: lambda tk, name=name: repr(getattr(tk, name)) for name in COMPONENTS},
}
ENCODING = {
    "char_to_token": (3, 1),
    "char_to_word": (3, 1),
    "set_sequence_id": (1,),
    "token_to_chars": (2,),
    "token_to_sequence": (9,),
    "token_to_word": (2,),
    "word_to_chars": (1, 1),
    "word_to_tokens": (1, 1),
}


@pytest.mark.parametrize(("ours", "theirs"), CLASSES)
def test_names_and_arguments(ours, theirs):
    for name in public(theirs):
        method, original = getattr(ours, name), getattr(theirs, name)
        if callable(original):
            # Ours may take further arguments, and may leave a required one to a second name.
            found, expected = (
                [p for p in inspect.signature(call).parameters.values() if p.name != "self"]
                for call in (method, original)
            )
            assert [p.name for p in found[: len(expected)]] == [p.name for p in expected], name
            for a, b in zip(found, expected, strict=False):
                assert a.kind == b.kind, name
                assert b.default in (a.default, b.empty), name


@pytest.mark.parametrize("name", public(tokenizers.Tokenizer))
def test_each_name_of_a_tokenizer(name, tmp_path):
    ours, theirs = load()
    if name in REFUSED:
        with pytest.raises(NotImplementedError, match="train with `tokenizers`"):
            getattr(ours, name)(["text"])
    elif name == "save":
        assert saved(ours, tmp_path)["added_tokens"] == saved(theirs, tmp_path)["added_tokens"]
    else:
        assert plain(TOKENIZER[name](ours)) == plain(TOKENIZER[name](theirs))
    assert plain(ours) == plain(theirs)


@pytest.mark.filterwarnings("ignore:.*words:DeprecationWarning")
@pytest.mark.parametrize("name", public(tokenizers.Encoding))
def test_each_name_of_an_encoding(name):
    def use(encoding):
        found = getattr(encoding, name)
        if name == "merge":
            return found([encoding, encoding], False)
        if name == "pad":
            return found(30, direction="left", pad_id=3, pad_type_id=2, pad_token="_")
        if name == "truncate":
            return found(5, 2, "left")
        return found(*ENCODING[name]) if callable(found) else found

    ours, theirs = (tokenizer.encode(TEXT, TEXT) for tokenizer in load())
    assert plain([use(ours), ours]) == plain([use(theirs), theirs])


def test_what_cannot_be_set_there_cannot_be_set_here():
    tokenizer = lexloom.Tokenizer.from_vocab(["[UNK]"])
    for ours, kind in (
        (tokenizer, tokenizers.Tokenizer),
        (tokenizer.encode("a"), tokenizers.Encoding),
    ):
        for name in {*public(kind)} - {*COMPONENTS, "encode_special_tokens"}:
            if not callable(getattr(kind, name)):
                with pytest.raises(AttributeError):
                    setattr(ours, name, None)


def test_constructors():
    assert fields(lexloom.Encoding()) == fields(tokenizers.Encoding())
    model = models.WordPiece({"?": 0, "a": 1, "+b": 2}, unk_token="?")
    ours, theirs = lexloom.Tokenizer(model), tokenizers.Tokenizer(model)
    model.continuing_subword_prefix = "+"
    assert ours.encode("ab").ids == theirs.encode("ab").ids == [1, 2]
    with pytest.raises(TypeError, match="a model must come from tokenizers.models"):
        lexloom.Tokenizer("tokenizer.json")


def test_components_are_replaced():
    ours, theirs = load(GPT2)
    end = [("<|endoftext|>", 50256)]
    changes = [
        ("post_processor", TemplateProcessing(single="$A <|endoftext|>", special_tokens=end)),
        ("normalizer", normalizers.Sequence([normalizers.NFKD(), normalizers.Lowercase()])),
        ("decoder", decoders.Replace("Ġ", "_")),
        ("pre_tokenizer", pre_tokenizers.ByteLevel(add_prefix_space=True)),
        ("model", tokenizers.Tokenizer.from_file(download(T5)).model),
        *((name, None) for name in COMPONENTS if name != "model"),
    ]
    ours.add_tokens(["WAIT"]), theirs.add_tokens(["WAIT"])
    for name, component in changes:
        setattr(ours, name, component), setattr(theirs, name, component)
        assert repr(getattr(ours, name)) == repr(getattr(theirs, name))
        assert_same(ours, theirs, PHRASES)
        assert_same(copy.deepcopy(ours), theirs, PHRASES)
        assert json.loads(ours.to_str())[name] == json.loads(theirs.to_str())[name]


def set_first(sequence, member):
    sequence[0] = member


@pytest.mark.parametrize(
    ("model", "change"),
    [
        (BERT, lambda tk: setattr(tk.normalizer, "lowercase", False)),
        (BERT, lambda tk: setattr(tk.model, "max_input_chars_per_word", 3)),
        (BERT, lambda tk: setattr(tk.decoder, "prefix", "#")),
        (BERT, lambda tk: setattr(tk.post_processor, "single", "$A [CLS]")),
        (GPT2, lambda tk: setattr(tk.pre_tokenizer, "add_prefix_space", True)),
        (GPT2, lambda tk: setattr(tk.post_processor, "trim_offsets", True)),
        (T5, lambda tk: setattr(tk.pre_tokenizer[1], "prepend_scheme", "never")),
        (T5, lambda tk: set_first(tk.pre_tokenizer, pre_tokenizers.Digits())),
    ],
)
def test_components_are_changed_in_place(model, change):
    ours, theirs = load(model)
    before = theirs.to_str()
    for tokenizer in (ours, theirs):
        tokenizer.add_tokens(["WAIT"])
        change(tokenizer)
        tokenizer.add_tokens(["WHAT"])
    assert before != theirs.to_str()
    assert_same(pickle.loads(pickle.dumps(ours)), theirs, PHRASES)
    assert_same(ours, theirs, PHRASES)


def test_a_given_component_stays_shared():
    ours, theirs = load(T5)
    strip = normalizers.Strip(False, False)
    ours.normalizer = theirs.normalizer = sequence = normalizers.Sequence(
        [theirs.normalizer, strip]
    )
    strip.left = True
    assert_same(ours, theirs, [" \t a", *PHRASES])
    sequence[0] = normalizers.Lowercase()
    assert_same(ours, theirs, PHRASES)


def test_every_setting_of_a_model_is_watched():
    for kind, settings in lexloom._components._MODEL_SETTINGS.items():
        names = {
            name
            for name, member in vars(getattr(models, kind)).items()
            if inspect.isgetsetdescriptor(member)
        }
        # `nbest_size` counts only with `alpha`.
        assert {*settings} == names - {"nbest_size", "__dict__"}


def test_components_that_cannot_be_followed_are_refused():
    ours = load(GPT2)[0]
    with pytest.raises(ValueError, match="normalizer that is written in Python"):
        ours.normalizer = normalizers.Normalizer.custom(object())
    with pytest.raises(TypeError, match="must come from tokenizers.decoders"):
        ours.decoder = pre_tokenizers.ByteLevel()
    ours.model.dropout = 0.5
    with pytest.raises(ValueError, match="dropout"):
        ours.encode("a")
    ours.model.dropout = None
    assert (ours.encode("a").ids, ours.normalizer) == ([64], None)


def test_a_sentencepiece_model_takes_only_a_post_processor():
    ours = lexloom.Tokenizer.from_sentencepiece(download(T5, "spiece.model"))
    assert ours.post_processor is None
    ours.post_processor = TemplateProcessing(single="$A </s>", special_tokens=[("</s>", 1)])
    assert copy.copy(ours).encode("a cat").ids == load(T5)[1].encode("a cat").ids
    with pytest.raises(ValueError, match="has no normalizer of its own"):
        ours.normalizer = normalizers.Lowercase()
    with pytest.raises(AttributeError, match="has no decoder of its own"):
        _ = ours.decoder


sides = pick("left", "right")
edits = st.one_of(
    st.tuples(st.just("pad"), st.integers(0, 12), sides, small),
    st.tuples(st.just("truncate"), st.integers(0, 9), small, sides),
    st.tuples(st.just("merge"), flags),
    st.tuples(st.just("post_process"), flags, flags),
)


def edited(tokenizer, first, second, steps):
    encoding, other = tokenizer.encode(first, add_special_tokens=False), tokenizer.encode(second)
    for name, *given_ in steps:
        if name == "pad":
            encoding.pad(given_[0], direction=given_[1], pad_id=given_[2], pad_type_id=1)
        elif name == "truncate":
            encoding.truncate(*given_)
        elif name == "merge":
            encoding = encoding.merge([encoding, other], *given_)
        else:
            encoding = tokenizer.post_process(encoding, other if given_[0] else None, given_[1])
    return fields(pickle.loads(pickle.dumps(encoding))), fields(other)


@given(
    st.fixed_dictionaries(
        {
            "post_processor": chain(processors, "processors"),
            "truncation": st.none() | truncations,
            "padding": st.none() | paddings,
        }
    ),
    texts.map(lambda text: text[:12]),
    texts.map(lambda text: text[:4]),
    st.lists(edits, min_size=1, max_size=3),
)
def test_editing_encodings(spec, first, second, steps):
    ours, theirs = both(spec | {"model": make_model("BPE", 1)})
    try:
        expected = edited(theirs, first, second, steps)
    except BaseException:
        reject()
    assert edited(ours, first, second, steps) == expected


def test_edits_keep_the_values_of_numbers():
    tokenizer = lexloom.Tokenizer.from_vocab(["[UNK]", "a"], numbers="[NUM]")
    encoding = lexloom.Encoding.merge([tokenizer.encode("a 1"), tokenizer.encode("2 a 3")])
    encoding.truncate(3)
    encoding.pad(4, "left")
    assert str(encoding.values.tolist()) == "[nan, nan, 1.0, 2.0]"
    assert str(encoding.overflowing[0].values.tolist()) == "[nan, nan, nan, 3.0]"
    with pytest.raises(ValueError, match="stride"):
        encoding.truncate(2, 2)


@pytest.mark.parametrize("seed", range(40))
def test_changing_the_flags_of_added_tokens(seed):
    """No two of the tokens normalize alike: there `tokenizers` differs from itself."""
    draw = random.Random(seed)
    contents = ["Ab", "abc", "É", "<S>", "c d", "Ds", " x", "1"]
    spec = {
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "Whitespace"},
        "model": make_model("WordPiece", 1),
    }
    (ours, theirs), (_, original) = both(spec), both(spec)
    backend = lexloom._accelerate.Backend(original)
    for _ in range(30):
        names = "single_word lstrip rstrip normalized special".split()
        flagged = {name: draw.random() < 0.5 for name in names if draw.random() < 0.7}
        content, name = draw.choice(contents), draw.choice(["add_tokens", "add_special_tokens"])
        as_text, is_plain = draw.random() < 0.5, draw.random() < 0.2
        counts = []
        for tokenizer in (ours, theirs, backend):
            kind = draw.choice([lexloom, tokenizers]) if tokenizer is ours else tokenizers
            counts.append(
                getattr(tokenizer, name)(
                    [content if is_plain else kind.AddedToken(content, **flagged)]
                )
            )
            tokenizer.encode_special_tokens = as_text
        assert len({*counts}) == 1
        if draw.random() < 0.2:
            ours, backend = copy.deepcopy(ours), lexloom._accelerate.Backend(original)
        pieces = [*contents, *map(str.lower, contents), " ", " ", "e"]
        text = "".join(draw.choices(pieces, k=30))
        expected = theirs.encode(text)
        for tokenizer in (ours, backend):
            assert fields(tokenizer.encode(text)) == fields(expected)
            for skips in (True, False):
                assert tokenizer.decode(expected.ids, skips) == theirs.decode(expected.ids, skips)
        assert plain(ours.get_added_tokens_decoder()) == plain(theirs.get_added_tokens_decoder())


def test_added_tokens_equal_the_originals():
    ours = lexloom.AddedToken("<s>", special=True)
    same, other = tokenizers.AddedToken("<s>", special=True), tokenizers.AddedToken("<s>")
    assert [ours == same, same == ours, ours != same] == [True, True, False]
    assert [ours == other, other == ours, ours != other] == [False, False, True]
