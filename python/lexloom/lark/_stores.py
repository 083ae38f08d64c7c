"""Sets the attributes of the trees that native code makes.

This is done in Python because the interpreter's specialized bytecode stores an attribute five times
as fast as its C interface does.
"""

from typing import Any


def fill(tree: Any, data: Any, children: Any) -> None:
    tree.data = data
    tree.children = children
    tree._meta = None


def fill_positioned(tree: Any, data: Any, children: Any, meta: Any, start: Any, end: Any) -> None:
    """`meta` is a `PackedMeta`."""
    tree.data = data
    tree.children = children
    tree._meta = meta
    meta._start = start
    meta._end = end
