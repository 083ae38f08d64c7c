"""The names of `lark.lexer`, which are Lark's own."""

import lark.lexer as _larks
from lark.lexer import *  # noqa: F403


def __getattr__(name: str) -> object:
    return getattr(_larks, name)
