"""Random pipelines give what `tokenizers` gives."""

import functools
import json
import pickle
import random
from pathlib import Path

import lexloom
import pytest
import tokenizers
from hypothesis import assume, given, reject, settings
from hypothesis import strategies as st
from oracles import ALPHABET, XLMR, assert_same, both, download, fields, texts

flags = st.booleans()
pick = lambda *choices: st.sampled_from(choices)  # noqa: E731
small = st.integers(0, 3)


def part(kind, **settings):
    return st.fixed_dictionaries({"type": st.just(kind), **settings})


def chain(parts, key):
    return st.none() | parts | part("Sequence", **{key: st.lists(parts, max_size=4)})


REGEXES = [
    *r"\s+ \w+ [a-c]{1,2} \d \p{L}+|\p{N}{1,3} ^a a$ \n^. \bb a\B e(?=s) (?<!a)b+ .\Z".split(),
    *r"(?i:'s|'t|a)|\s+(?!\S) a{2}+ ba{1}? a{,2}b (a|b)\1 [a\-_]++ [a-]# [\W&&[^.]]".split(),
    *r"[^\s.]+ a{ (?m:a.)".split(),
    " {2,}",
    # These can match the empty string, or depend on where the last match ended.
    *r"^ $ \b a* a*? |a (?=(\d{2})+(?!\d)) (?<!\n)^ (?<=ab)|c \G\w{2} \Ga|b (?:\G|\s)e?".split(),
    *r"(?=\G.)\w|(?=s) \G(?=..b)|c+ \d{1,2}(?=(?:\d{2})*\b)".split(),
    "",
]
needles = st.builds(dict, String=pick("", " ", "a", "ab", "▁", ".", "\x01", "é")) | st.builds(
    dict, Regex=pick(*REGEXES)
)
contents = pick("", " ", "▁", "xy", "É")
behaviors = pick("Removed", "Isolated", "MergedWithPrevious", "MergedWithNext", "Contiguous")
metaspace = part(
    "Metaspace",
    replacement=pick("▁", "_"),
    prepend_scheme=pick("always", "first", "never"),
    split=flags,
)
byte_level = part("ByteLevel", add_prefix_space=flags, trim_offsets=flags, use_regex=flags)


@functools.cache
def charsmap():
    return json.loads(Path(download(XLMR)).read_bytes())["normalizer"]["precompiled_charsmap"]


normalizers = st.one_of(
    *map(part, "NFC NFD NFKC NFKD Lowercase Nmt StripAccents ByteLevel Precompiled".split()),
    part(
        "BertNormalizer",
        clean_text=flags,
        handle_chinese_chars=flags,
        strip_accents=pick(None, True, False),
        lowercase=flags,
    ),
    part("Strip", strip_left=flags, strip_right=flags),
    part("Prepend", prepend=pick("▁", " ", "ab")),
    part("Replace", pattern=needles, content=contents),
)
splitters = st.one_of(
    *map(part, "BertPreTokenizer Whitespace WhitespaceSplit UnicodeScripts".split()),
    metaspace,
    byte_level,
    part("CharDelimiterSplit", delimiter=pick(" ", "a", "\x01")),
    part("Digits", individual_digits=flags),
    part("FixedLength", length=st.integers(1, 4)),
    part("Punctuation", behavior=behaviors),
    part("Split", pattern=needles, behavior=behaviors, invert=flags),
)
decoders = st.one_of(
    *map(part, ["ByteFallback", "Fuse"]),
    metaspace,
    byte_level,
    part("BPEDecoder", suffix=pick("</w>", "a")),
    part("CTC", pad_token=pick("a", "<pad>"), word_delimiter_token=pick("_", "b"), cleanup=flags),
    part("Replace", pattern=needles, content=contents),
    part("Strip", content=pick(" ", "a"), start=small, stop=pick(0, 0, 1)),
    part("WordPiece", prefix=pick("##", "a"), cleanup=flags),
)


def template(names):
    piece = lambda name: st.builds(  # noqa: E731
        lambda type_id: {
            "Sequence" if name in "AB" else "SpecialToken": {"id": name, "type_id": type_id}
        },
        small,
    )
    return st.lists(pick("s", "two"), max_size=3).flatmap(
        lambda specials: st.permutations([*names, *specials]).flatmap(
            lambda order: st.tuples(*map(piece, order))
        )
    )


SPECIALS = {
    "s": {"id": "s", "ids": [0], "tokens": ["<s>"]},
    "two": {"id": "two", "ids": [1, 2], "tokens": [" x", "y"]},
}
ends = {"cls": st.just(["<c>", 1]), "sep": st.just(["<e>", 2])}
processors = st.one_of(
    byte_level,
    part("BertProcessing", **ends),
    part("RobertaProcessing", trim_offsets=flags, add_prefix_space=flags, **ends),
    part(
        "TemplateProcessing",
        single=template("A"),
        pair=template("AB"),
        special_tokens=st.just(SPECIALS),
    ),
)
added_tokens = st.builds(
    dict,
    id=st.just(0),
    content=pick("a", "ab", "B", " ", "s ", " e", "é", "▁", "\n", "1.", "\x01"),
    **dict.fromkeys("single_word lstrip rstrip normalized special".split(), flags),
)
sides = pick("Left", "Right")
truncations = st.builds(
    dict,
    max_length=st.integers(0, 14),
    stride=pick(0, 0, 1, 2),
    strategy=pick("LongestFirst", "LongestFirst", "OnlyFirst", "OnlySecond"),
    direction=sides,
)
paddings = st.builds(
    dict,
    strategy=pick("BatchLongest", {"Fixed": 9}),
    direction=sides,
    pad_to_multiple_of=pick(None, 0, 4),
    pad_id=small,
    pad_type_id=small,
    pad_token=st.just("<pad>"),
)


def make_model(kind, seed):
    """A small model with every setting drawn at random, which lacks some characters."""
    draw = random.Random(seed)
    toss = lambda: draw.random() < 0.5  # noqa: E731
    letters = sorted({c for c in ALPHABET + "xyĊÃ©" if draw.random() < 0.85})
    common = [c for c in letters if c in "abcdest ▁Ġ_1"]
    bytes_ = [f"<0x{byte:02X}>" for byte in range(256) if seed % 2 or byte < 0xE0]
    words = {"".join(draw.choices(common, k=draw.randint(2, 4))) for _ in range(150)}
    words = sorted(words) + letters
    number = lambda tokens: {token: id for id, token in enumerate(dict.fromkeys(tokens))}  # noqa: E731
    if kind == "WordLevel":
        return {"type": kind, "vocab": number(["?", *words]), "unk_token": "?"}
    if kind == "WordPiece":
        prefix = draw.choice(["##", "", "a"])
        tokens = [start + word for word in words for start in ("", prefix) if draw.random() < 0.9]
        limits = {
            "continuing_subword_prefix": prefix,
            "max_input_chars_per_word": draw.choice([6, 100]),
        }
        return {"type": kind, "vocab": number(["?", *tokens]), "unk_token": "?"} | limits
    if kind == "Unigram":
        scores = [-1.0, -2.0, -3.0, -0.1, -0.2, -1.7000000476837158, -3.4567890167236328, -14.5]
        vocab = [[token, draw.choice(scores)] for token in ["__", *bytes_, *words]]
        return {
            "type": kind,
            "vocab": vocab,
            "unk_id": draw.choice([0, 0, 0, None]),
            "byte_fallback": toss(),
        }
    prefix, suffix = draw.choice([("", ""), ("", ""), ("##", ""), ("", "</w>"), ("##", "</w>")])
    forms = [start + c + end for c in letters for start in ("", prefix) for end in ("", suffix)]
    lefts = [start + c for c in common for start in ("", prefix)]
    rights, merges = [prefix + c + end for c in common for end in ("", suffix)], []
    for _ in range(draw.choice([20, 200])):
        left, right = draw.choice(lefts), draw.choice(rights)
        whole = left + right[len(prefix) :]
        if len(whole) < 14 and (seed % 3 or "▁" not in whole.lstrip("▁")):
            merges.append([left, right])
            forms.append(whole)
            lefts += [whole] * (not (suffix and whole.endswith(suffix)))
            rights += [whole] * whole.startswith(prefix)
    if toss():
        draw.shuffle(merges)
    return {
        "type": kind,
        "vocab": number(["?", *bytes_, *forms, *words[:20] * toss()]),
        "merges": merges,
        "unk_token": draw.choice(["?", "?", None]),
        "continuing_subword_prefix": prefix or None,
        "end_of_word_suffix": suffix or None,
        "fuse_unk": toss(),
        "byte_fallback": toss() and not prefix + suffix,
        "ignore_merges": draw.random() < 0.25,
    }


models = st.builds(
    make_model, pick("BPE", "BPE", "WordPiece", "Unigram", "WordLevel"), st.integers(0, 999)
)
many = settings(max_examples=settings().max_examples * 2)


# For each error of the oracle, what ours says about the same cause.
SAME_ERRORS = {
    "`unk_id` is missing": "the model has no unknown token",
    "Sequence to truncate too short": "too short to make the pair fit",
    "Second sequence not provided": "only the second text may be truncated",
}


def reject_if_panic(error):
    """Where the oracle panics, there is nothing to equal."""
    if type(error).__name__ == "PanicException":
        reject()


def our_message(error):
    for theirs, ours in SAME_ERRORS.items():
        if theirs in str(error):
            return ours
    raise AssertionError("the oracle failed in a way that this test does not know") from error


def errors_of_each(theirs, inputs, options):
    errors = []
    for one in inputs:
        try:
            theirs.encode_batch([one], **options)
        except BaseException as error:
            reject_if_panic(error)
            errors.append(error)
    return errors


def assert_saved_alike(ours, theirs):
    """The oracle reads what we write as the tokenizer that it was itself given."""
    saved = tokenizers.Tokenizer.from_str(ours.to_str())
    assert json.loads(saved.to_str()) == json.loads(theirs.to_str())


def check(spec, inputs, **options):
    text = json.dumps(spec)
    if '"Precompiled"' in text:
        text = text.replace(
            '"Precompiled"', f'"Precompiled", "precompiled_charsmap": "{charsmap()}"'
        )
    theirs = tokenizers.Tokenizer.from_str(text)
    # The oracle hangs on an added token whose normal form is empty, and of two with one normal
    # form it takes either, by chance.
    added = [id for id, token in theirs.get_added_tokens_decoder().items() if token.normalized]
    assume(len({*map(theirs.id_to_token, added)} - {""}) == len(added))
    try:
        theirs.decode_batch(
            [encoding.ids for encoding in theirs.encode_batch(inputs, **options)], False
        )
        theirs.decode_batch([encoding.ids for encoding in theirs.encode_batch(inputs, **options)])
    except BaseException as error:
        reject_if_panic(error)
        ours = lexloom.Tokenizer.from_str(text)
        # Of several inputs that fail, the oracle reports the one that a thread reaches first.
        errors = [error, *errors_of_each(theirs, inputs, options)]
        with pytest.raises(ValueError, match="|".join(map(our_message, errors))):
            ours.encode_batch(inputs, **options)
        return
    ours = lexloom.Tokenizer.from_str(text)
    assert_same(ours, theirs, inputs, **options)
    assert_saved_alike(ours, theirs)


@many
@given(models, chain(normalizers, "normalizers"), st.lists(texts, min_size=5, max_size=10))
def test_normalizers(model, normalizer, inputs):
    check({"model": model, "normalizer": normalizer}, inputs)


@many
@given(models, chain(splitters, "pretokenizers"), st.lists(texts, min_size=3, max_size=8))
def test_pre_tokenizers(model, splitter, inputs):
    # Enough text for the scan's tables, and once without the character that joins pieces.
    check({"model": model, "pre_tokenizer": splitter}, inputs)
    check(
        {"model": model, "pre_tokenizer": splitter},
        [text.replace("\x01", "") * 4 for text in inputs] * 8,
    )


@many
@given(
    st.builds(make_model, st.just("BPE"), small),
    chain(processors, "processors"),
    st.none() | truncations,
    st.none() | paddings,
    st.lists(texts | st.tuples(texts, texts), min_size=1, max_size=3),
    flags,
)
def test_finishing(model, processor, truncation, padding, inputs, adds):
    spec = {
        "model": model,
        "post_processor": processor,
        "truncation": truncation,
        "padding": padding,
    }
    check(spec | {"pre_tokenizer": {"type": "FixedLength"}}, inputs, add_special_tokens=adds)


@many
@given(
    st.builds(
        dict,
        model=models,
        added_tokens=st.lists(added_tokens, max_size=4),
        normalizer=chain(normalizers, "normalizers"),
        pre_tokenizer=chain(splitters, "pretokenizers"),
        post_processor=st.none() | processors,
        decoder=chain(decoders, "decoders"),
    ),
    st.lists(texts, min_size=3, max_size=8),
    flags,
)
def test_everything(spec, inputs, is_split):
    if is_split:
        check(spec, [inputs, (inputs[:1], inputs[1:]), []], is_pretokenized=True)
    else:
        check(spec, inputs)


@given(models, chain(decoders, "decoders"), st.lists(st.integers(0, 520), min_size=1, max_size=12))
def test_decoding_any_ids(model, decoder, ids):
    ours, theirs = both({"model": model, "decoder": decoder})
    try:
        expected = theirs.decode(ids)
    except BaseException as error:
        reject_if_panic(error)
        raise
    assert ours.decode(ids) == expected


@given(st.lists(st.tuples(added_tokens, flags), max_size=6), texts, texts, flags)
def test_adding_tokens_and_finding_places(tokens, first, second, as_text):
    processor = {"type": "BertProcessing", "cls": ["<c>", 1], "sep": ["<e>", 2]}
    spec = {
        "normalizer": {"type": "NFD"},
        "pre_tokenizer": {"type": "Whitespace"},
        "post_processor": processor,
    }
    ours, theirs = both(spec | {"model": make_model("WordPiece", 1)})
    for token, is_special in tokens:
        flagged = {name: value for name, value in token.items() if name != "id"}
        name = "add_special_tokens" if is_special else "add_tokens"
        added = getattr(ours, name)([lexloom.AddedToken(**flagged), token["content"] * 2])
        assert added == getattr(theirs, name)(
            [tokenizers.AddedToken(**flagged), token["content"] * 2]
        )
    ours.encode_special_tokens = theirs.encode_special_tokens = as_text
    assert ours.get_vocab() == theirs.get_vocab()
    try:
        expected = theirs.encode(first, second)
    except BaseException as error:
        reject_if_panic(error)
        raise
    found = pickle.loads(pickle.dumps(ours.encode(first, second)))
    assert fields(found) == fields(expected)
    for at in range(len(expected) + 2):
        for name in ("token_to_sequence", "token_to_chars", "token_to_word"):
            assert getattr(found, name)(at) == getattr(expected, name)(at)
        for name in ("word_to_tokens", "word_to_chars", "char_to_token", "char_to_word"):
            for sequence in range(2):
                assert getattr(found, name)(at, sequence) == getattr(expected, name)(at, sequence)
