"""A text engine that takes its rules at run time."""

from lexloom._errors import LexError, RuleError
from lexloom._lexer import Lexer, Rule
from lexloom._lexicon import Cursor, Lexicon, merge_ranges
from lexloom._native import Token, Tokens, __version__, get_threads, set_threads, sort

__all__ = [
    "Cursor",
    "LexError",
    "Lexer",
    "Lexicon",
    "Rule",
    "RuleError",
    "Token",
    "Tokens",
    "__version__",
    "get_threads",
    "merge_ranges",
    "set_threads",
    "sort",
]
