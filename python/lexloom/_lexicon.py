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
from itertools import islice
from typing import TYPE_CHECKING, Any, Self, overload

from lexloom import _native

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

Key = str | bytes


class _Items(ItemsView[Any, int]):
    _mapping: Lexicon

    def __iter__(self) -> Iterator[tuple[Any, int]]:
        return self._mapping._listing("items")


class _Values(ValuesView[int]):
    _mapping: Lexicon

    def __iter__(self) -> Iterator[int]:
        return self._mapping._listing("values")


class Lexicon(_native.Lexicon, MutableMapping[Any, int]):
    """An ordered mapping from `str` keys, or else from `bytes` keys, to 64-bit integers.

    `entries` is a mapping, pairs, or keys alone, which are numbered as they first appear.
    """

    __module__ = "lexloom"

    def __init__(self, entries: Mapping[Any, int] | Iterable[Key | tuple[Key, int]] = ()) -> None:
        if isinstance(entries, Key):
            raise TypeError("expected many keys, not one; Lexicon.open reads a file")
        self._extend(entries.items() if hasattr(entries, "items") else entries)

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> Self:
        """A saved lexicon, whose blocks are read and checked as they are needed."""
        self = cls()
        self._open(path)
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        # The entries are smaller than the file, and unlike it the same in every process, as caches
        # that hash pickles need. The file opens sooner.
        is_small = len(self) < 50_000 and (len(self) > 0 or not self._holds_bytes())
        return type(self), (), dict(self.items()) if is_small else self._to_bytes()

    def __setstate__(self, state: bytes | dict[Any, int]) -> None:
        if isinstance(state, dict):
            self._extend(state.items())
        else:
            self._from_bytes(state)

    def copy(self) -> Self:
        """Another lexicon with the same entries."""
        other = type(self)()
        other._from_bytes(self._to_bytes())
        return other

    def __repr__(self) -> str:
        shown = [f"{key!r}: {value}" for key, value in islice(self.items(), 6)]
        rest = [f"… {len(self) - 6} more"] if len(self) > 6 else []
        return f"Lexicon({{{', '.join(shown + rest)}}})"

    @overload
    def keys(self) -> KeysView[Any]: ...
    @overload
    def keys(self, prefix: Key) -> list[Any]: ...
    def keys(self, prefix: Key | None = None) -> Any:
        """A view of all keys, or a list of those with a prefix."""
        return KeysView(self) if prefix is None else self._with_prefix("keys", prefix)

    @overload
    def values(self) -> ValuesView[int]: ...
    @overload
    def values(self, prefix: Key) -> list[int]: ...
    def values(self, prefix: Key | None = None) -> Any:
        """A view of all values, or a list of those whose keys have a prefix."""
        return _Values(self) if prefix is None else self._with_prefix("values", prefix)

    @overload
    def items(self) -> ItemsView[Any, int]: ...
    @overload
    def items(self, prefix: Key) -> list[tuple[Any, int]]: ...
    def items(self, prefix: Key | None = None) -> Any:
        """A view of all keys with their values, or a list of those with a prefix."""
        return _Items(self) if prefix is None else self._with_prefix("items", prefix)

    def _with_prefix(self, part: str, prefix: Key) -> list[Any]:
        return list(self._listing(part, prefix, None, True))

    def range(self, lo: Key | None = None, hi: Key | None = None) -> list[tuple[Any, int]]:
        """The keys from `lo` to before `hi`, with their values. `None` is no bound."""
        return list(self._listing("items", lo, hi))

    def get_many(self, keys: Iterable[Key], default: int = -1) -> NDArray[np.int64]:
        """The value of each key, or else `default`, in the shape of `keys` if that is an array."""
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
        flat = np.require(keys.ravel(), keys.dtype.newbyteorder("="), ["C", "A"])
        rows = flat.view(np.uint8 if keys.dtype.kind == "S" else np.uint32).reshape(keys.size, -1)
        return self._get_many(rows, default).reshape(keys.shape)

    def cursor(self) -> Cursor:
        """A cursor at the empty prefix."""
        return Cursor(self)


class Cursor:
    """A prefix of some of a lexicon's keys, which grows and shrinks a character at a time."""

    __module__ = "lexloom"

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._lengths: list[int] = []
        self.prefix: Any = b"" if lexicon._holds_bytes() else ""

    def step(self, character: Key | int) -> bool:
        """Appends a character if some key goes on that way, and says whether one does."""
        more = bytes([character]) if isinstance(character, int) else character
        longer = self.prefix + more if self.prefix else more
        if not self._lexicon.has_prefix(longer):
            return False
        self._lengths.append(len(self.prefix))
        self.prefix = longer
        return True

    def back(self) -> bool:
        """Undoes the last step, and says whether there was one."""
        if not self._lengths:
            return False
        self.prefix = self.prefix[: self._lengths.pop()]
        return True

    @property
    def value(self) -> int | None:
        """The value of the prefix, if it is a key."""
        value: int | None = self._lexicon.get(self.prefix)
        return value

    def next_chars(self) -> list[Any]:
        """The characters that `step` would take, in order."""
        return self._lexicon._next_chars(self.prefix)


def merge_ranges(ranges: ArrayLike) -> NDArray[np.int64]:
    """The fewest half-open ranges, in order, that cover what the n by 2 `ranges` cover."""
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
