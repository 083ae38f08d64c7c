"""Feeds documents to a native counter, running in Python only the steps that are Python's own.

scikit-learn's `build_analyzer` returns its steps as the keywords of a partial function. Each one
that is still scikit-learn's own is run natively, so every parameter and override is honoured.
"""

import re
import weakref
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from itertools import chain
from operator import attrgetter, length_hint
from typing import Any

from sklearn.feature_extraction import text

from lexloom import _native
from lexloom._documents import Columns, column, rows
from lexloom._lexer import Lexer, flag_letters

_COLLECTIONS = frozenset, set, list, tuple, type(None)
# An analyzer with a longer pattern is too large to keep once its vectorizer is gone.
_LONGEST_SHARED_PATTERN = 1000


def _own(holder: Any, name: str) -> Any:
    """scikit-learn's function of this name. If that is gone or patched, an object equal to none."""
    function = getattr(holder, name, None)
    return function if getattr(function, "__globals__", None) is vars(text) else object()


_BASE = text.CountVectorizer
_ANALYZE, _PREPROCESS = _own(text, "_analyze"), _own(text, "_preprocess")
_DECODE = _own(_BASE, "decode")
_WHITE_SPACES = re.compile(r"\s\s+")
_UNITS = {
    _own(_BASE, "_word_ngrams"): "word",
    _own(_BASE, "_char_ngrams"): "char",
    _own(_BASE, "_char_wb_ngrams"): "char_wb",
}
_ACCENTS = [
    (None, None),
    (_own(text, "strip_accents_ascii"), "ascii"),
    (_own(text, "strip_accents_unicode"), "unicode"),
]
_SETTINGS = attrgetter("analyzer", "token_pattern", "lowercase", "strip_accents", "ngram_range")
_HOOKS = frozenset(filter(re.compile("build_|decode|get_stop|_white|.*_ngrams").match, dir(_BASE)))
_get_hooks = attrgetter(*_HOOKS)
_USUAL_HOOKS = _get_hooks(_BASE)


@lru_cache(32)
def _known(_settings: tuple[Any, ...]) -> list[_native.Analyzer]:
    """Where an analyzer is kept, since asking for the steps takes longer than a short text."""
    return []


def _plain_settings(vectorizer: Any) -> tuple[Any, ...] | None:
    """All that the analysis of a `str` depends on, unless that is more than a few values."""
    is_plain = (
        _get_hooks(type(vectorizer)) == _USUAL_HOOKS
        and vars(vectorizer).keys().isdisjoint(_HOOKS)
        and vectorizer.preprocessor is vectorizer.tokenizer is vectorizer.stop_words is None
        and vectorizer.input == "content"
        and type(vectorizer.ngram_range) is tuple
        and [*map(type, vectorizer.ngram_range)] == [int, int]
        and not callable(vectorizer.analyzer)
        and not callable(vectorizer.strip_accents)
        and length_hint(vectorizer.token_pattern) <= _LONGEST_SHARED_PATTERN
    )
    return _SETTINGS(vectorizer) if is_plain else None


def _steps(step: Any, function: Callable[..., Any]) -> dict[str, Any] | None:
    """The keywords of `step`, if it is `function` with nothing but keywords bound."""
    is_known = type(step) is partial and step.func is function and not step.args
    return step.keywords if is_known else None


def _folding(preprocessor: Any) -> tuple[bool, str | None] | None:
    if (settings := _steps(preprocessor, _PREPROCESS)) is not None:
        for function, name in _ACCENTS:
            if settings.get("accent_function") is function:
                return bool(settings.get("lower")), name
    return None


def _unit(steps: dict[str, Any]) -> Lexer | re.Pattern[str] | str | None:
    ngrams, tokenizer = steps.get("ngrams"), steps.get("tokenizer")
    unit = _UNITS.get(getattr(ngrams, "__func__", None))
    if unit is None or "analyzer" in steps:
        return None
    if unit != "word":
        is_plain = tokenizer is None and steps["ngrams"].__self__._white_spaces == _WHITE_SPACES
        return unit if is_plain else None
    if type(tokenizer) is Lexer:
        return tokenizer
    pattern = getattr(tokenizer, "__self__", None)
    return pattern if isinstance(pattern, re.Pattern) and tokenizer == pattern.findall else None


def _compile(folding: Any, unit: Any, ngrams: Any, stop_words: Any) -> _native.Analyzer | None:
    try:
        if isinstance(unit, re.Pattern):
            unit = unit.pattern, flag_letters(unit.flags)
        return _native.Analyzer(folding[0], folding[1], unit, ngrams, stop_words)
    except (ValueError, TypeError, OverflowError):
        # What the engine cannot do exactly, such as a pattern that matches the empty string.
        return None


_compile_shared = lru_cache(32, typed=True)(_compile)
# For the `id` of a live vectorizer: a weak reference to it, its last recipe, and that analyzer.
_private: dict[int, tuple[weakref.ref[Any], Any, _native.Analyzer | None]] = {}


def _is_small(unit: Any, stop_words: frozenset[Any]) -> bool:
    is_long = isinstance(unit, re.Pattern) and len(unit.pattern) > _LONGEST_SHARED_PATTERN
    return not is_long and (not stop_words or stop_words is text.ENGLISH_STOP_WORDS)


def _analyzer(
    vectorizer: Any, folding: Any, unit: Any, ngrams: Any, stop_words: frozenset[Any]
) -> _native.Analyzer | None:
    """Small analyzers are shared by all vectorizers. A large one is freed with its vectorizer."""
    recipe = folding, unit, ngrams, stop_words
    # A cache would keep a lexer, and all its keywords, alive; and it would take 1.0 for 1.
    if isinstance(unit, Lexer) or not all(hasattr(n, "__index__") for n in ngrams):
        return _compile(*recipe)
    if _is_small(unit, stop_words):
        return _compile_shared(*recipe)
    key, private = id(vectorizer), _private
    kept = private.get(key)
    if kept is None or kept[1] != recipe:
        owner = weakref.ref(vectorizer, lambda _: private.pop(key, None))
        kept = private[key] = owner, recipe, _compile(*recipe)
    return kept[2]


def _each(step: Callable[[Any], Any], documents: Iterable[Any]) -> Iterator[Any]:
    """Like `map`, which would take a `StopIteration` from `step` for the end of the documents."""
    return (step(document) for document in documents)


def feed(counter: _native.Counter, vectorizer: Any, documents: Iterable[Any]) -> None:
    """Adds a row to `counter` for each document, as `vectorizer` analyzes it."""
    settings = _plain_settings(vectorizer) if type(documents) is list else None
    if settings and (known := _known(settings)):
        if not (batch := counter.add_texts(known[0], remaining := iter(documents))):
            return None
        documents = chain(batch, remaining)
    analyze = vectorizer.build_analyzer()
    steps = _steps(analyze, _ANALYZE) or {}
    unit, folding, stop_words = (
        _unit(steps),
        _folding(steps.get("preprocessor")),
        steps.get("stop_words"),
    )
    analyzer = None
    if unit is not None and isinstance(stop_words, _COLLECTIONS):
        ngrams = tuple(steps["ngrams"].__self__.ngram_range)
        stop_words = frozenset(stop_words or ())
        analyzer = _analyzer(vectorizer, folding or (False, None), unit, ngrams, stop_words)
    if analyzer is None:
        return counter.add_features(_each(analyze, rows(documents)))

    decode, preprocess = steps.get("decoder"), None if folding else steps.get("preprocessor")
    # The usual decoder leaves a `str` as it is, and so is called only for other documents.
    is_usual = (
        getattr(decode, "__func__", None) is _DECODE
        and steps["decoder"].__self__.input == "content"
    )
    if settings and is_usual and not preprocess:
        _known(settings)[:] = [analyzer]
    if type(documents) is not list:
        is_native = (is_usual or not decode) and not preprocess
        if is_native and isinstance(documents, Columns):
            for part in documents._lexloom_columns():
                counter.add_column(analyzer, part)
            return None
        found = column(documents) if is_native else None
        if found is not None and found.is_text:
            return counter.add_column(analyzer, found)
        documents = rows(documents if found is None else found)
    if decode and (preprocess or not is_usual):
        documents, decode = _each(decode, documents), None
    remaining = _each(preprocess, documents) if preprocess else iter(documents)
    while batch := counter.add_texts(analyzer, remaining):
        decoded = _each(decode, batch) if decode else iter(batch)
        while odd := counter.add_texts(analyzer, decoded):
            done = {"decoder": None, "preprocessor": None} if preprocess else {"decoder": None}
            counter.add_features(_each(partial(analyze, **done), odd))
