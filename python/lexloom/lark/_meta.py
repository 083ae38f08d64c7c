"""A `Meta` that keeps its twelve positions in two tuples, which it shares with other nodes.

Storing twelve attributes, and having the garbage collector visit them, would double the time of a
parse. It reads as any `Meta` does. Changing a position, or looking at all attributes at once, turns
it into a plain `Meta`.
"""

from typing import Any

from lark.tree import Meta

from lexloom import _native

# For the start and then the end: the attribute that holds the edge, and the names of its parts.
SIDES = [
    ("_start", ["line", "column", "start_pos"]),
    ("_end", ["end_line", "end_column", "end_pos"]),
]


def unpack(meta: Any) -> dict[str, Any]:
    """Makes `meta` a plain `Meta`, and returns its attributes."""
    attributes: dict[str, Any] = vars(Meta)["__dict__"].__get__(meta)
    packed = attributes.copy()
    # Another thread may have got there first.
    if "_start" not in packed or "_end" not in packed:
        return attributes
    attributes.setdefault("empty", False)
    for side, names in SIDES:
        own = packed[side]
        container = packed.get(f"_container{side}", own)
        attributes.update(zip(names, own, strict=True))
        attributes.update(zip([f"container_{name}" for name in names], container, strict=True))
    meta.__class__ = Meta
    for side, _ in SIDES:
        attributes.pop(side, None)
        attributes.pop(f"_container{side}", None)
    return attributes


class PackedMeta(Meta):
    empty = False
    # The container's edges are stored only where they differ from the node's own.
    _container_start = _container_end = None

    @property
    def __dict__(self) -> dict[str, Any]:
        return unpack(self)

    @__dict__.setter
    def __dict__(self, attributes: dict[str, Any]) -> None:
        unpack(self)
        self.__dict__ = attributes

    def __reduce_ex__(self, protocol: Any) -> Any:
        unpack(self)
        return self.__reduce_ex__(protocol)

    def __dir__(self) -> Any:
        unpack(self)
        return dir(self)

    def __repr__(self) -> str:
        unpack(self)
        return repr(self)


def _add_fields() -> None:
    for side, names in SIDES:
        for index, name in enumerate(names):
            for prefix, override in [("", None), ("container_", f"_container{side}")]:
                field = _native.PackedField(prefix + name, side, override, index, unpack)
                setattr(PackedMeta, prefix + name, field)


_add_fields()
