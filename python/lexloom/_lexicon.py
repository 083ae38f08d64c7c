"""The lexicon as a Python mapping. Lookups and searches are inherited from the native class."""

from __future__ import annotations

import os
from collections.abc import (
    ItemsView,
    Iterable,
    Iterator,
    KeysView,
    Mapping,
    MutableMapping,
    ValuesView,
)
from itertools import islice, pairwise
from typing import TYPE_CHECKING, Any, Self, overload

from lexloom import _native
from lexloom._pickles import pack, unpack

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

Key = str | bytes

# A lexicon with fewer keys is pickled as its entries, and a larger one as its file.
_MIN_KEYS_FOR_FILE = 50_000
_MAX_KEYS_IN_REPR = 6


class _Items(ItemsView[Any, int]):
    """Iterates natively, where `ItemsView` would look up each key again."""

    _mapping: Lexicon

    def __iter__(self) -> Iterator[tuple[Any, int]]:
        return self._mapping._iter_range("items")


class _Values(ValuesView[int]):
    """Iterates natively, where `ValuesView` would look up each key again."""

    _mapping: Lexicon

    def __iter__(self) -> Iterator[int]:
        return self._mapping._iter_range("values")


class Lexicon(_native.Lexicon, MutableMapping[Any, int]):
    """An ordered mapping from `str` keys, or else from `bytes` keys, to 64-bit integers.

    It looks keys up by hash, and also answers prefix, range, fuzzy and regular-expression queries.
    The first key decides between `str` and `bytes`, and using the other raises `TypeError`.

    Args:
        entries: A mapping, `(key, value)` pairs, or keys alone, which are numbered from 0 as they
            first appear.

    >>> from lexloom import Lexicon
    >>> animals = Lexicon({"cat": 3, "camel": 6})
    >>> animals["dog"] = 9
    >>> animals.items(prefix="ca")
    [('camel', 6), ('cat', 3)]
    >>> Lexicon(["to", "be", "to"])
    Lexicon({'be': 1, 'to': 0})
    """

    __module__ = "lexloom"

    def __init__(self, entries: Mapping[Any, int] | Iterable[Key | tuple[Key, int]] = ()) -> None:
        if isinstance(entries, Key):
            raise TypeError("expected many keys, not one; Lexicon.open reads a file")
        self._extend(entries.items() if hasattr(entries, "items") else entries)

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> Self:
        """Opens the lexicon that `save` wrote to `path`.

        Only the header is read now. Each block is read and checked when it is first needed, so a
        damaged file may raise `ValueError` at a later query.
        """
        self = cls()
        self._open(path)
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        # The entries are smaller than the file. They are also the same in every process, which
        # caches that hash pickles rely on. But the file loads much faster.
        if len(self) < _MIN_KEYS_FOR_FILE:
            return type(self), (), pack(entries=dict(self.items()))
        return type(self), (), pack(file=self._to_bytes())

    def __setstate__(self, state: bytes | dict[Any, Any]) -> None:
        fields = _lexicon_fields(state)
        if "file" in fields:
            self._from_bytes(fields["file"])
        else:
            self._extend(fields["entries"].items())

    def copy(self) -> Self:
        """An independent lexicon with the same entries."""
        other = type(self)()
        other._from_bytes(self._to_bytes())
        return other

    def __repr__(self) -> str:
        shown = [f"{key!r}: {value}" for key, value in islice(self.items(), _MAX_KEYS_IN_REPR)]
        if len(self) > len(shown):
            shown.append(f"… {len(self) - len(shown)} more")
        return "Lexicon({" + ", ".join(shown) + "})"

    @overload
    def keys(self) -> KeysView[Any]: ...
    @overload
    def keys(self, prefix: Key) -> list[Any]: ...
    def keys(self, prefix: Key | None = None) -> Any:
        """A view of all keys in order, or a list of those that start with `prefix`."""
        return KeysView(self) if prefix is None else list(self._iter_prefix("keys", prefix))

    @overload
    def values(self) -> ValuesView[int]: ...
    @overload
    def values(self, prefix: Key) -> list[int]: ...
    def values(self, prefix: Key | None = None) -> Any:
        """A view of all values, or a list of those whose keys start with `prefix`."""
        return _Values(self) if prefix is None else list(self._iter_prefix("values", prefix))

    @overload
    def items(self) -> ItemsView[Any, int]: ...
    @overload
    def items(self, prefix: Key) -> list[tuple[Any, int]]: ...
    def items(self, prefix: Key | None = None) -> Any:
        """A view of all `(key, value)` pairs, or a list of those whose keys start with `prefix`."""
        return _Items(self) if prefix is None else list(self._iter_prefix("items", prefix))

    def range(self, lo: Key | None = None, hi: Key | None = None) -> list[tuple[Any, int]]:
        """A `(key, value)` for each key from `lo` to before `hi`. `None` is no bound."""
        return list(self._iter_range("items", lo, hi))

    def get_many(self, keys: Iterable[Key], default: int = -1) -> NDArray[np.int64]:
        """The value of each key as an `int64` array, much faster than one lookup at a time.

        Args:
            keys: Any iterable, an Arrow column, or a NumPy array, whose shape the result keeps.
            default: The value for a key that is absent.

        >>> from lexloom import Lexicon
        >>> Lexicon({"cat": 3}).get_many(["cat", "cow"]).tolist()
        [3, -1]
        """
        if type(keys) is list:
            return self._get_many(keys, default)
        if isinstance(keys, Key):
            raise TypeError("expected many keys, not one")
        _native.load_numpy()
        import numpy as np

        if not isinstance(keys, np.ndarray):
            return self._get_many(_native.Column.of(keys) or list(keys), default)
        if keys.dtype.kind not in "SU" or not keys.nbytes:
            return self._get_many(keys.ravel().tolist(), default).reshape(keys.shape)
        # A string array is passed as rows of code units, so that no Python string is made.
        flat = np.require(keys.ravel(), keys.dtype.newbyteorder("="), ["C", "A"])
        rows = flat.view(np.uint8 if keys.dtype.kind == "S" else np.uint32).reshape(keys.size, -1)
        return self._get_many(rows, default).reshape(keys.shape)

    def cursor(self) -> Cursor:
        """A `Cursor` at the empty prefix, for stepping through the keys as through a trie."""
        return Cursor(self)


def _lexicon_fields(state: bytes | dict[Any, Any]) -> dict[str, Any]:
    """The fields of a pickled lexicon. Version 1 was the file alone, or the entries alone."""
    if isinstance(state, bytes):
        return {"file": state}
    # The entries may have a key called "version", but their values are all integers.
    if all(isinstance(value, int) for value in state.values()):
        return {"entries": state}
    return unpack(state)


class Cursor:
    """A prefix of some keys of `lexicon`, which grows and shrinks one step at a time.

    `Lexicon.cursor` makes one. Each step sees the lexicon as it is then.

    >>> from lexloom import Lexicon
    >>> cursor = Lexicon({"camel": 6, "cat": 3}).cursor()
    >>> cursor.step("c"), cursor.step("a"), cursor.step("x"), cursor.next_chars()
    (True, True, False, ['m', 't'])
    >>> cursor.step("t"), cursor.prefix, cursor.value
    (True, 'cat', 3)
    """

    __module__ = "lexloom"

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._state = _native.CursorState(lexicon, ())

    def step(self, character: Key | int) -> bool:
        """Appends `character` if some key goes on that way, and returns whether one does.

        If the keys are `bytes`, it may be an integer, as iterating over `bytes` gives.
        """
        more = bytes([character]) if isinstance(character, int) else character
        return self._state.step(self._lexicon, more)

    def back(self) -> bool:
        """Undoes the last step, and returns whether there was one."""
        return self._state.back()

    @property
    def prefix(self) -> Any:
        """All steps so far, joined."""
        return self._state.prefix()

    @property
    def value(self) -> int | None:
        """The value of the prefix, or `None` if it is not a key."""
        value: int | None = self._lexicon.get(self._state.prefix())
        return value

    def next_chars(self) -> list[Any]:
        """The characters that `step` would accept, in order."""
        return self._lexicon._next_chars(self._state.prefix())

    def __getstate__(self) -> dict[str, Any]:
        return pack(lexicon=self._lexicon, steps=self._state.steps())

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "version" not in state:
            # Version 1 had the prefix, and its length before each step.
            prefix = state["prefix"]
            bounds = pairwise([*state["_lengths"], len(prefix)])
            state = pack(lexicon=state["_lexicon"], steps=[prefix[i:j] for i, j in bounds])
        fields = unpack(state)
        self._lexicon = fields["lexicon"]
        self._state = _native.CursorState(self._lexicon, fields["steps"])


def merge_ranges(ranges: ArrayLike) -> NDArray[np.int64]:
    """The fewest half-open ranges, in order, that cover what `ranges` cover.

    `ranges` is an n by 2 array of integers, or anything that converts to one. Ranges that overlap
    or touch are merged, and empty ones are dropped.

    >>> from lexloom import merge_ranges
    >>> merge_ranges([(5, 7), (1, 3), (3, 4)]).tolist()
    [[1, 4], [5, 7]]
    """
    _native.load_numpy()
    import numpy as np

    given = np.asarray(ranges)
    if given.shape in [(0,), (0, 2)]:
        return np.empty((0, 2), np.int64)
    if given.ndim != 2 or given.shape[1] != 2:
        raise ValueError(f"expected n by 2 ranges, not the shape {given.shape}")
    if given.dtype.kind not in "iu" or (given.dtype == np.uint64 and given.max() >= 2**63):
        raise TypeError(f"expected integers that fit int64, not these {given.dtype}")
    return _native.merge_ranges(np.require(given, np.int64, ["C", "A"])).reshape(-1, 2)
