"""The names of `lark.tree`, which are Lark's own."""

import lark.tree as _larks
from lark.tree import *  # noqa: F403


def __getattr__(name: str) -> object:
    return getattr(_larks, name)
