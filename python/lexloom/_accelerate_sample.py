"""The small input on which `accelerate` is compared with an untested release of `transformers`."""

import json
from importlib import import_module
from typing import Any

_SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]
_VOCABULARY = [*_SPECIAL, "snow", "##board", "##ing", "is", "fun", "cafe", "!", "[", "]"]
_FILE = {
    "version": "1.0",
    "normalizer": {
        "type": "BertNormalizer",
        "clean_text": True,
        "handle_chinese_chars": True,
        "strip_accents": None,
        "lowercase": True,
    },
    "pre_tokenizer": {"type": "BertPreTokenizer"},
    "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 2], "sep": ["[SEP]", 3]},
    "decoder": {"type": "WordPiece", "prefix": "##", "cleanup": True},
    "model": {
        "type": "WordPiece",
        "unk_token": "[UNK]",
        "continuing_subword_prefix": "##",
        "max_input_chars_per_word": 100,
        "vocab": {token: id for id, token in enumerate(_VOCABULARY)},
    },
}
_TEXTS = ["Snowboarding is fun!", "Café [SEP] SKI 東", ""]
_CALLS: list[dict[str, Any]] = [
    {},
    {"text_pair": _TEXTS[::-1], "return_token_type_ids": True, "padding": True},
    {"return_offsets_mapping": True, "return_special_tokens_mask": True, "return_length": True},
    {"truncation": True, "max_length": 5, "stride": 1, "return_overflowing_tokens": True},
    {"padding": "max_length", "max_length": 12, "padding_side": "left"},
    {"add_special_tokens": False, "split_special_tokens": True},
]


def tokenizer() -> Any:
    """A new `transformers` tokenizer with a tiny WordPiece model."""
    backend = import_module("tokenizers").Tokenizer.from_str(json.dumps(_FILE))
    names = dict(zip(("pad_token", "unk_token", "cls_token", "sep_token"), _SPECIAL, strict=True))
    return import_module("transformers").PreTrainedTokenizerFast(tokenizer_object=backend, **names)


def results(tokenizer: Any) -> list[Any]:
    """The results of each kind of call that `accelerate` affects."""
    found = [tokenizer.add_tokens(["Ski"])]
    for options in _CALLS:
        batch = tokenizer(_TEXTS, **options)
        found += [dict(batch), batch.tokens(1), batch.word_ids(1), batch.char_to_token(0, 5)]
        for skips in (True, False):
            found.append(tokenizer.batch_decode(batch["input_ids"], skip_special_tokens=skips))
    found.append(dict(tokenizer(["snow", "is fun"], is_split_into_words=True)))
    found += [tokenizer.encode(_TEXTS[1]), tokenizer.tokenize(_TEXTS[1])]
    return found
