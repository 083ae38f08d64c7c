"""A text engine that takes its rules at run time."""

from lexloom._errors import LexError, RuleError
from lexloom._lexer import Lexer, Rule
from lexloom._native import Token, Tokens, __version__, get_threads, set_threads

__all__ = [
    "LexError",
    "Lexer",
    "Rule",
    "RuleError",
    "Token",
    "Tokens",
    "__version__",
    "get_threads",
    "set_threads",
]
