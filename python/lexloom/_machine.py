"""Checks the tables of sequential machines. Scanning is inherited from the native class."""

from collections.abc import Iterable, Mapping
from operator import index
from typing import Any, Self, SupportsIndex

from lexloom import _native
from lexloom._errors import RuleError
from lexloom._pickles import pack, unpack

_ACTION_COUNT = 7


def _number(value: Any, place: str, limit: int = 2**31) -> int:
    """Checks that `value` is an integer below `limit`. An error calls it `place`."""
    if not isinstance(value, SupportsIndex) or not 0 <= index(value) < limit:
        raise RuleError(f"{place} is {value!r}, and must be an integer from 0 to {limit - 1}")
    return index(value)


def _cell(cell: Any, place: str, state_count: int) -> tuple[int, int]:
    pair = tuple(cell) if isinstance(cell, Iterable) else ()
    if len(pair) != 2:
        raise RuleError(f"{place} is {cell!r}, and must be a pair of a state and an action")
    state = _number(pair[0], f"the state of {place}", state_count)
    action = _number(pair[1], f"the action of {place}", _ACTION_COUNT)
    return state, action


def _plain_table(table: Iterable[Any]) -> list[list[tuple[int, int]]]:
    rows = list(table)
    for state, row in enumerate(rows):
        if not isinstance(row, Iterable):
            raise RuleError(f"table[{state}] is {row!r}, and must be a row of cells")
    return [
        [_cell(cell, f"table[{state}][{column}]", len(rows)) for column, cell in enumerate(row)]
        for state, row in enumerate(rows)
    ]


def _plain_classes(classes: Iterable[Any] | Mapping[str, Any]) -> list[int] | dict[str, int]:
    if not isinstance(classes, Mapping):
        return [_number(column, f"classes[{byte}]") for byte, column in enumerate(classes)]
    columns = {key: _number(column, f"classes[{key!r}]") for key, column in classes.items()}
    if not all(isinstance(key, str) for key in columns):
        raise TypeError("the keys of classes must be str; for bytes, give 256 numbers")
    return columns


class Machine(_native.Machine):
    """Runs a state table as the dyadic `;:` of the language J does. It starts in state 0.

    Args:
        table: `table[state][column]` holds the next state and an action. Action 0 does nothing,
            1 starts a word, 2 emits the open word and starts another, and 3 only emits it. 4 and 5
            are like 2 and 3, but join successive words from one state. 6 stops the scan.
        classes: The column of each of the 256 bytes. Or a mapping to columns, whose keys list
            characters or are classes such as `[a-z]`; other characters are in column 0.
        end_class: The column of one more step at the end of the text. Without it, a word that is
            open at the end is emitted.

    A mistake in these raises `RuleError`.

    >>> from lexloom import Machine
    >>> between_words, in_word = [(0, 0), (1, 1)], [(0, 3), (1, 0)]
    >>> Machine([between_words, in_word], {"[a-z]": 1}).scan("one, two").texts()
    ['one', 'two']
    """

    __module__ = "lexloom"
    _table: list[list[tuple[int, int]]]
    _classes: list[int] | dict[str, int]
    _end_class: int | None

    def __new__(
        cls,
        table: Iterable[Iterable[Iterable[SupportsIndex]]],
        classes: Iterable[SupportsIndex] | Mapping[str, SupportsIndex],
        end_class: SupportsIndex | None = None,
    ) -> Self:
        cells = _plain_table(table)
        columns = _plain_classes(classes)
        end_column = None if end_class is None else _number(end_class, "end_class")
        self = super().__new__(cls, cells, columns, end_column)
        self._table = cells
        self._classes = columns
        self._end_class = end_column
        return self

    def __repr__(self) -> str:
        return f"<Machine of {len(self._table)} states>"

    def __reduce__(self) -> tuple[Any, ...]:
        state = pack(table=self._table, classes=self._classes, end_class=self._end_class)
        return self._unpickle, (state,)

    @classmethod
    def _unpickle(cls, state: Mapping[str, Any]) -> Self:
        # A pickle of version 1 calls the constructor itself, with the same three arguments.
        fields = unpack(state)
        return cls(fields["table"], fields["classes"], fields["end_class"])
