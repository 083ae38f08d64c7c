"""The containers that documents come in: lists, iterables, arrays, series and Arrow columns."""

import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any

from lexloom._native import Column

# How many rows of a column are turned into Python objects at a time.
_SLICE_ROWS = 1024


class Columns:
    """Documents that arrive as one native column after another, and are never all in memory."""

    def _lexloom_columns(self) -> Iterator[Column]:
        """Starts a pass over the documents. `Column.of` calls this too, and joins the columns."""
        raise NotImplementedError

    def __iter__(self) -> Iterator[str]:
        for batch in self._lexloom_columns():
            yield from _by_slices(len(batch), batch.rows)


class _StartedPass(Columns):
    """A pass that has begun. Starting another would lose what was already read from a pipe."""

    def __init__(self, columns: Iterator[Column]) -> None:
        self._columns = columns

    def _lexloom_columns(self) -> Iterator[Column]:
        return self._columns


def column(documents: Any) -> Column | None:
    """The one Arrow column that holds `documents`, if there is one."""
    if isinstance(documents, Columns):
        return None
    return documents if type(documents) is Column else Column.of(documents)


def rows(documents: Any) -> Iterable[Any]:
    """`documents` as an iterable of Python objects.

    Arrays, series and columns are converted a slice at a time, which is far quicker than iterating.
    """
    if type(documents) is list:
        return documents
    # Importing NumPy would slow every `import lexloom`, and no array exists until it is loaded.
    array_type = getattr(sys.modules.get("numpy"), "ndarray", None)
    if type(documents) is array_type and len(documents.shape) == 1:
        return _by_slices(len(documents), lambda start, end: documents[start:end].tolist())
    is_series = len(getattr(documents, "shape", ())) == 1 and hasattr(documents, "to_list")
    if is_series:
        # pandas needs `iloc` to slice by position, and Polars has no such attribute.
        by_position = getattr(documents, "iloc", documents)
        return _by_slices(len(documents), lambda start, end: by_position[start:end].to_list())
    if (arrow := column(documents)) is not None:
        return _by_slices(len(arrow), arrow.rows)
    return documents


def _by_slices(length: int, get_slice: Callable[[int, int], list[Any]]) -> Iterable[Any]:
    starts = range(0, length, _SLICE_ROWS)
    return chain.from_iterable(get_slice(start, start + _SLICE_ROWS) for start in starts)


def peek(documents: Any, take: Callable[[Iterator[Any]], list[Any]]) -> tuple[list[Any], Any]:
    """Lets `take` read the first few of `documents`, which may be readable only once.

    It returns what `take` returned, and an object to use in place of `documents` that has them all.
    """
    if isinstance(documents, Columns):
        columns = documents._lexloom_columns()
        first = list(islice(columns, 1))
        return take(iter(_StartedPass(iter(first)))), _StartedPass(chain(first, columns))
    if type(documents) is not list and (arrow := column(documents)) is not None:
        # A stream can be exported only once, so its column takes its place. A series stays, because
        # only it can show its nulls to the user's functions.
        if not hasattr(documents, "to_list"):
            documents = arrow
        return take(iter(rows(documents))), documents
    remaining = iter(rows(documents))
    head = take(remaining)
    return head, chain(head, remaining)
