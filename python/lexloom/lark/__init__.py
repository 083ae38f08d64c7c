"""Lark's interface over Lexloom's parser: `from lexloom.lark import Lark`.

Every other name is Lark's own, and is here so that one import can serve.
"""

from typing import Any as _Any

try:
    import lark as _base_package
    from lark import *  # noqa: F403
except ModuleNotFoundError as error:
    error.add_note("lexloom.lark needs Lark: pip install 'lexloom[lark]'")
    raise

from lexloom.lark import _versions

_versions.refuse_old_release()

try:
    from lexloom.lark._lark import Lark as Lark
except ImportError as error:
    # `Lark` then remains Lark's own class, from the import of `*` above.
    _versions.LARK.disable(f"it lacks a part that Lexloom builds on ({error})")


def __getattr__(name: str) -> _Any:
    return getattr(_base_package, name)
