"""The names of `lark.exceptions`, which are Lark's own."""

import lark.exceptions as _larks
from lark.exceptions import *  # noqa: F403


def __getattr__(name: str) -> object:
    return getattr(_larks, name)
