"""A text engine that takes its rules at run time."""

import os
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from lexloom import _native
from lexloom._accelerate import accelerate
from lexloom._errors import LexError, ParseError, RuleError
from lexloom._lexer import Lexer, Rule
from lexloom._lexicon import Cursor, Lexicon, merge_ranges
from lexloom._machine import Machine
from lexloom._native import (
    DecodeStream,
    Encoding,
    IdColumn,
    Node,
    Token,
    Tokens,
    __version__,
    basic_tokenize,
    get_threads,
    set_threads,
    sort,
)
from lexloom._parser import Indentation, Parser
from lexloom._reading import Documents, read_documents
from lexloom._tokenizer import AddedToken, Tokenizer

if TYPE_CHECKING:
    from lexloom._vectorizers import CountVectorizer as CountVectorizer
    from lexloom._vectorizers import HashingVectorizer as HashingVectorizer
    from lexloom._vectorizers import TfidfVectorizer as TfidfVectorizer

# These need scikit-learn, so they are imported on first use, and `import *` leaves them out.
_VECTORIZERS = ("CountVectorizer", "HashingVectorizer", "TfidfVectorizer")

__all__ = [
    "AddedToken",
    "Cursor",
    "DecodeStream",
    "Documents",
    "Encoding",
    "IdColumn",
    "Indentation",
    "LexError",
    "Lexer",
    "Lexicon",
    "Machine",
    "Node",
    "ParseError",
    "Parser",
    "Rule",
    "RuleError",
    "Token",
    "Tokenizer",
    "Tokens",
    "__version__",
    "accelerate",
    "basic_tokenize",
    "get_threads",
    "merge_ranges",
    "read_documents",
    "set_threads",
    "sort",
]

if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_native.before_fork,
        after_in_parent=_native.after_fork_in_parent,
        after_in_child=_native.after_fork_in_child,
    )


def __dir__() -> list[str]:
    # `help` gets every name that is listed here, which would fail without scikit-learn.
    return [*globals(), *(_VECTORIZERS if find_spec("sklearn") else ())]


def __getattr__(name: str) -> Any:
    if name not in _VECTORIZERS:
        raise AttributeError(f"module 'lexloom' has no attribute {name!r}")
    try:
        from lexloom import _vectorizers
    except ModuleNotFoundError as error:
        error.add_note(f"{name} needs scikit-learn: pip install 'lexloom[sklearn]'")
        raise
    return getattr(_vectorizers, name)
