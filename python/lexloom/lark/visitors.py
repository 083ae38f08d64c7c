"""`lark.visitors`, with classes that walk a tree natively."""

from typing import Any

from lark import visitors as _larks
from lark.visitors import *  # noqa: F403

from lexloom.lark import _walks
from lexloom.lark._versions import LARK as _LARK

_transform = _walks.replacements(_larks.Transformer).get("transform")
_larks_transform = _larks.Transformer.transform


def _counts_as_subclass(kind: type, other: type) -> Any:
    """Lets `isinstance` take each class here as it takes Lark's class of that name."""
    is_ours = kind.__module__ == __name__
    return (is_ours and kind.__bases__[0] in other.__mro__) or NotImplemented


def _with_native_walks(kind: type) -> Any:
    """Gives a class the native methods of its first base, which is Lark's class of that name."""
    base = kind.__bases__[0]
    kind.__doc__ = base.__doc__
    kind.__subclasshook__ = classmethod(_counts_as_subclass)  # type: ignore[method-assign, assignment]
    if _LARK.is_usable():
        for name, method in _walks.replacements(base).items():
            setattr(kind, name, method)
    return kind


class Transformer(_larks.Transformer[Any, Any]):  # type: ignore[no-redef]
    __doc__ = _larks.Transformer.__doc__

    def transform(self, tree: Any) -> Any:
        """Transforms `tree` from its leaves to its root, and returns the root's value."""
        # A subclass may also inherit from another of Lark's transformers, whose walk then counts.
        inherited: Any = super().transform
        is_larks = getattr(inherited, "__func__", None) is _larks_transform
        if _transform and is_larks and _LARK.is_usable():
            return _transform(self, tree)
        return inherited(tree)

    @classmethod
    def __subclasshook__(cls, other: type) -> Any:
        return _counts_as_subclass(cls, other)


@_with_native_walks
class Transformer_InPlace(_larks.Transformer_InPlace[Any, Any], Transformer):  # type: ignore[no-redef, type-arg]
    pass


@_with_native_walks
class Transformer_NonRecursive(_larks.Transformer_NonRecursive[Any, Any], Transformer):  # type: ignore[no-redef, type-arg]
    pass


@_with_native_walks
class Transformer_InPlaceRecursive(_larks.Transformer_InPlaceRecursive[Any, Any], Transformer):  # type: ignore[no-redef, type-arg]
    pass


@_with_native_walks
class Visitor(_larks.Visitor[Any]):  # type: ignore[no-redef]
    pass


@_with_native_walks
class Visitor_Recursive(_larks.Visitor_Recursive[Any]):  # type: ignore[no-redef]
    pass


@_with_native_walks
class Interpreter(_larks.Interpreter[Any, Any]):  # type: ignore[no-redef]
    pass


def __getattr__(name: str) -> Any:
    return getattr(_larks, name)
