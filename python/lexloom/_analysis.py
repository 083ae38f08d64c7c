"""Works out which steps of a vectorizer's analysis can run natively.

scikit-learn's `build_analyzer` returns a partial function whose keywords are the steps. Each step
that is still scikit-learn's own function is replaced by a native one, and any other runs in Python.
Because this looks at the steps and not at the parameters, every override is honoured.
"""

import re
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from sklearn.feature_extraction import text

from lexloom._lexer import Lexer

Step = Callable[[Any], Any]


class Recipe(NamedTuple):
    """The settings of a native analyzer."""

    lowercase: bool
    accents: str | None
    unit: Lexer | re.Pattern[str] | str
    ngrams: tuple[Any, ...]
    stop_words: frozenset[Any]


class Plan(NamedTuple):
    """A division of the analysis: `decode` and `preprocess` run in Python, and then the recipe."""

    decode: Step | None
    # Whether `decode` is known to leave a `str` as it is, so that only other documents need it.
    decode_keeps_str: bool
    preprocess: Step | None
    recipe: Recipe


def _stock_function(holder: Any, name: str) -> Any:
    """scikit-learn's function of this name. If it is gone or patched, a unique placeholder."""
    function = getattr(holder, name, None)
    return function if getattr(function, "__globals__", None) is vars(text) else object()


_ANALYZE = _stock_function(text, "_analyze")
_PREPROCESS = _stock_function(text, "_preprocess")
_DECODE = _stock_function(text.CountVectorizer, "decode")
_NGRAM_METHODS = {
    _stock_function(text.CountVectorizer, "_word_ngrams"): "word",
    _stock_function(text.CountVectorizer, "_char_ngrams"): "char",
    _stock_function(text.CountVectorizer, "_char_wb_ngrams"): "char_wb",
}
# This is not a dictionary, because a user's function need not be hashable.
_ACCENT_FUNCTIONS = [
    (None, None),
    (_stock_function(text, "strip_accents_ascii"), "ascii"),
    (_stock_function(text, "strip_accents_unicode"), "unicode"),
]
_WHITE_SPACES = re.compile(r"\s\s+")
# Another container may answer `in` differently from what it gives when it is iterated.
_STOP_WORD_TYPES = frozenset, set, list, tuple, type(None)


def plan_analysis(analyze: Step) -> Plan | None:
    """Divides what `build_analyzer` returned. The result is `None` if it must all run in Python."""
    steps = _bound_keywords(analyze, _ANALYZE)
    if steps is None:
        return None
    unit, stop_words = _native_unit(steps), steps.get("stop_words")
    if unit is None or not isinstance(stop_words, _STOP_WORD_TYPES):
        return None

    preprocess = steps.get("preprocessor")
    lowercase, accents = False, None
    if (folding := _native_folding(preprocess)) is not None:
        lowercase, accents = folding
        preprocess = None
    ngrams = tuple(steps["ngrams"].__self__.ngram_range)
    recipe = Recipe(lowercase, accents, unit, ngrams, frozenset(stop_words or ()))

    decode: Any = steps.get("decoder")
    is_stock_decoder = getattr(decode, "__func__", None) is _DECODE
    decode_keeps_str = is_stock_decoder and decode.__self__.input == "content"
    return Plan(decode, decode_keeps_str, preprocess, recipe)


def _bound_keywords(step: Any, function: Callable[..., Any]) -> dict[str, Any] | None:
    """The keywords of `step`, if it is `function` with nothing but keywords bound."""
    if type(step) is partial and step.func is function and not step.args:
        return step.keywords
    return None


def _native_folding(preprocessor: Any) -> tuple[bool, str | None] | None:
    """`lowercase` and `strip_accents`, if the preprocessor is scikit-learn's own."""
    if (settings := _bound_keywords(preprocessor, _PREPROCESS)) is not None:
        for function, name in _ACCENT_FUNCTIONS:
            if settings.get("accent_function") is function:
                return bool(settings.get("lower")), name
    return None


def _native_unit(steps: dict[str, Any]) -> Lexer | re.Pattern[str] | str | None:
    """What n-grams are made of, if the engine can split the text into such units."""
    kind = _NGRAM_METHODS.get(getattr(steps.get("ngrams"), "__func__", None))
    if kind is None or "analyzer" in steps:
        return None
    tokenizer = steps.get("tokenizer")
    if kind != "word":
        vectorizer = steps["ngrams"].__self__
        return kind if tokenizer is None and vectorizer._white_spaces == _WHITE_SPACES else None
    if type(tokenizer) is Lexer:
        return tokenizer
    pattern = getattr(tokenizer, "__self__", None)
    return pattern if isinstance(pattern, re.Pattern) and tokenizer == pattern.findall else None
