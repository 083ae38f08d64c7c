"""Sets the attributes of the trees that native code makes.

This is done in Python because the interpreter's specialized bytecode stores an attribute five times
as fast as its C interface does.
"""

from typing import Any


def fill(tree: Any, data: Any, children: Any) -> None:
    tree.data = data
    tree.children = children
    tree._meta = None


def fill_positioned(
    tree: Any,
    data: Any,
    children: Any,
    meta: Any,
    line: Any,
    column: Any,
    start: Any,
    end_line: Any,
    end_column: Any,
    end: Any,
) -> None:
    tree.data = data
    tree.children = children
    tree._meta = meta
    meta.empty = False
    meta.line = line
    meta.column = column
    meta.start_pos = start
    meta.container_line = line
    meta.container_column = column
    meta.container_start_pos = start
    meta.end_line = end_line
    meta.end_column = end_column
    meta.end_pos = end
    meta.container_end_line = end_line
    meta.container_end_column = end_column
    meta.container_end_pos = end
