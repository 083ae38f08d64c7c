"""What the tokenizer tests share: real models, real text, and comparing field by field."""

import contextlib
import functools
import gettext
import json
import os
import pydoc_data.topics
import sysconfig
from pathlib import Path

import lexloom
import pytest
import tokenizers
from huggingface_hub import hf_hub_download
from hypothesis import strategies as st

MODELS = [
    "google-bert/bert-base-uncased",
    "google-bert/bert-base-multilingual-cased",
    "openai-community/gpt2",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "FacebookAI/xlm-roberta-base",
    "google-t5/t5-small",
    "FacebookAI/roberta-base",
]
BERT, _, GPT2, SMOL, XLMR, T5, ROBERTA = MODELS
FIELDS = (
    "ids tokens offsets word_ids sequence_ids type_ids attention_mask special_tokens_mask"
    " n_sequences"
).split()

PHRASES = [
    "café [MASK] naïve",
    "wait…  what",
    "con\x00trol\x01char\x7facters\u200bin\xadside\r\n",
    "\u30d8\u309a\u30f3  \u30da\u30f3   ｶﾞｷﾞ",
    "<mask>a <mask> b<mask> <|endoftext|> </s><extra_id_7> x",
    "किताब पढ़ो। كَتَبَ الدرس. Привет, мир! ΟΔΟΣ İSTANBUL ǅ ﬁn",
    "東京都に住んでいます。한국어 문장입니다 ภาษาไทยที่นี่ 👩‍👩‍👧 🇫🇷",
    "\ufeffIt's 3.14, they'll say 1234567 don't\t\tgo\n\n\n  x  ",
    "",
    " ",
]
# Characters that some stage treats in its own way.
ALPHABET = (
    "aabbcdeesstAB  \n\r\t\x00\x01.,'-_#!1209▁Ġé́̈ΣİßﬁÅ²½…\xa0\xad\u200b\u200d\ufeff\ufffd"
    "\u0600\u0323\u0627\u064e\u0654\u093c\u094d\u0915\u1100\u1161\u11a8한ヘ\u309aｶﾞー東😀"
)
texts = st.text(st.sampled_from(ALPHABET) | st.sampled_from(ALPHABET[:26]), max_size=24)


@functools.cache
def download(model, name="tokenizer.json"):
    try:
        return hf_hub_download(model, name)
    except OSError as error:
        if "CI" in os.environ:
            raise
        pytest.skip(f"needs the model hub: {error}")


@functools.cache
def documents():
    """English and code from Python itself, and the system's messages in other languages."""
    english = [text[:3000] for text in pydoc_data.topics.topics.values()]
    sources = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))[::4]
    code = [path.read_text("utf-8")[2000:5000] for path in sources]
    catalogs = sorted(Path("/usr/share/locale").glob("*/LC_MESSAGES/*.mo"))
    others = []
    for path in catalogs[:: len(catalogs) // 60 + 1]:
        with path.open("rb") as file, contextlib.suppress(ValueError):
            others.append("\n".join(gettext.GNUTranslations(file)._catalog.values())[-2000:])
    return english + code + others + PHRASES


def long_text(least):
    """The documents over and over, to `least` characters. How many there are varies by system."""
    once = "\n".join(documents()).replace("\r", "")
    return "\n".join([once] * (least // len(once) + 1))


def both(spec):
    """Ours and the oracle, from a `tokenizer.json` or its text."""
    text = spec if isinstance(spec, str) else json.dumps(spec)
    return lexloom.Tokenizer.from_str(text), tokenizers.Tokenizer.from_str(text)


def fields(encoding):
    values = {name: getattr(encoding, name) for name in FIELDS}
    return values | {"overflowing": [fields(more) for more in encoding.overflowing]}


def assert_same(ours, theirs, inputs, **options):
    """The two encode a batch alike, and decode it alike."""
    expected = theirs.encode_batch(inputs, **options)
    for text, a, b in zip(inputs, ours.encode_batch(inputs, **options), expected, strict=True):
        assert fields(a) == fields(b), text
    ids = [encoding.ids for encoding in expected]
    if all(isinstance(text, str) for text in inputs):
        flat, bounds, offsets = ours.encode_arrays(inputs, offsets=True, **options)
        assert flat.tolist() == [id for some in ids for id in some]
        assert (bounds[1:] - bounds[:-1]).tolist() == [*map(len, ids)]
        assert offsets.tolist() == [[*pair] for encoding in expected for pair in encoding.offsets]
    for skips in (True, False):
        assert ours.decode_batch(ids, skips) == theirs.decode_batch(ids, skips)
