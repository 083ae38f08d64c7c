"""Compiles native analyzers, and keeps them from one call to the next.

A vectorizer's parameters and methods may change at any time, so no analyzer is stored on it.
Instead there are two caches, each of which saves more than the time that a short text takes:

- `analyzer_for` goes by a `Recipe`, and saves compiling the pattern and the stop words.
- `slot_for` goes by a few parameters, and saves asking scikit-learn for the steps at all.
"""

import re
import weakref
from functools import lru_cache
from operator import attrgetter, length_hint
from typing import Any, NamedTuple

from sklearn.feature_extraction import text

from lexloom._analysis import Recipe
from lexloom._lexer import Lexer, flag_letters
from lexloom._native import Analyzer

# An analyzer with a longer pattern is too large to keep once its vectorizer is gone.
_LONGEST_SHARED_PATTERN = 1000


def _compile(recipe: Recipe) -> Analyzer | None:
    lowercase, accents, unit, ngrams, stop_words = recipe
    try:
        source = (unit.pattern, flag_letters(unit.flags)) if isinstance(unit, re.Pattern) else unit
        return Analyzer(lowercase, accents, source, ngrams, stop_words)
    except (ValueError, TypeError, OverflowError):
        # The engine refuses what it cannot do exactly, such as a pattern that can match nothing.
        return None


_compile_shared = lru_cache(32)(_compile)


class _Owned(NamedTuple):
    """A large analyzer. The weak reference removes it from the cache when its vectorizer dies."""

    owner: weakref.ref[Any]
    recipe: Recipe
    analyzer: Analyzer | None


# The key is the vectorizer's `id`, because a subclass may be unhashable.
_owned: dict[int, _Owned] = {}


def analyzer_for(vectorizer: Any, recipe: Recipe) -> Analyzer | None:
    """The analyzer for `recipe`, or `None` if the engine cannot run it.

    Small analyzers are shared by all vectorizers. A large one is freed with its `vectorizer`.
    """
    # A cache would keep a lexer and all its keywords alive. It would also take the length 1.0,
    # which scikit-learn refuses, for the equal key 1.
    if isinstance(recipe.unit, Lexer) or not all(hasattr(n, "__index__") for n in recipe.ngrams):
        return _compile(recipe)
    if _is_small(recipe):
        return _compile_shared(recipe)
    # The callback may run at exit, when this module's globals are gone.
    key, cache = id(vectorizer), _owned
    entry = cache.get(key)
    if entry is None or entry.recipe != recipe:
        owner = weakref.ref(vectorizer, lambda _: cache.pop(key, None))
        entry = cache[key] = _Owned(owner, recipe, _compile(recipe))
    return entry.analyzer


def _is_small(recipe: Recipe) -> bool:
    if isinstance(recipe.unit, re.Pattern) and len(recipe.unit.pattern) > _LONGEST_SHARED_PATTERN:
        return False
    return not recipe.stop_words or recipe.stop_words is text.ENGLISH_STOP_WORDS


# The attributes by which a subclass or an instance can change the analysis.
_HOOKS = frozenset(
    name
    for name in dir(text.CountVectorizer)
    if re.match("build_|decode|get_stop|_white|.*_ngrams", name)
)
_get_hooks = attrgetter(*_HOOKS)
_STOCK_HOOKS = _get_hooks(text.CountVectorizer)
_get_parameters = attrgetter(
    "analyzer", "token_pattern", "lowercase", "strip_accents", "ngram_range"
)


@lru_cache(32)
def _slot(_parameters: tuple[Any, ...]) -> list[Analyzer]:
    return []


def slot_for(vectorizer: Any) -> list[Analyzer] | None:
    """The list in which to keep the analyzer of every vectorizer with the same parameters.

    It is empty until a caller fills it. There is no list if the analysis of a `str` could depend on
    more than five parameters, or if it would take much memory.
    """
    depends_only_on_parameters = (
        _get_hooks(type(vectorizer)) == _STOCK_HOOKS
        and vars(vectorizer).keys().isdisjoint(_HOOKS)
        and vectorizer.preprocessor is vectorizer.tokenizer is vectorizer.stop_words is None
        and vectorizer.input == "content"
        and type(vectorizer.ngram_range) is tuple
        and [*map(type, vectorizer.ngram_range)] == [int, int]
        and not callable(vectorizer.analyzer)
        and not callable(vectorizer.strip_accents)
        # Unlike `len`, this also takes `None`.
        and length_hint(vectorizer.token_pattern) <= _LONGEST_SHARED_PATTERN
    )
    return _slot(_get_parameters(vectorizer)) if depends_only_on_parameters else None
