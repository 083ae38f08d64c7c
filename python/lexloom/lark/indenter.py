"""The names of `lark.indenter`, which are Lark's own."""

import lark.indenter as _larks
from lark.indenter import *  # noqa: F403


def __getattr__(name: str) -> object:
    return getattr(_larks, name)
