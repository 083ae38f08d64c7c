"""Lark's interface over Lexloom's parser: `from lexloom.lark import Lark`, or `install()`.

`Lark`, the transformers and the visitors are subclasses of Lark's. Every other name is Lark's own,
and is here so that one import can serve.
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
    from lexloom.lark._install import install as install
    from lexloom.lark._install import uninstall as uninstall
    from lexloom.lark._lark import Lark as Lark
    from lexloom.lark.visitors import Transformer as Transformer
    from lexloom.lark.visitors import Transformer_NonRecursive as Transformer_NonRecursive
    from lexloom.lark.visitors import Visitor as Visitor
except (ImportError, AttributeError) as error:
    # The classes then remain Lark's own, from the import of `*` above.
    _versions.LARK.disable(f"it lacks a part that Lexloom builds on ({error})")

    def install() -> None:
        """Does nothing, since Lexloom cannot stand in for this release of Lark."""

    uninstall = install


def __getattr__(name: str) -> _Any:
    return getattr(_base_package, name)
