"""The containers that documents come in."""

import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any

from lexloom._native import Column

_SLICE = 1024


class Columns:
    """Documents that arrive as one native column after another, and are never all in memory."""

    def _lexloom_columns(self) -> Iterator[Column]:
        """`Column.of` knows this name too, and joins the columns."""
        raise NotImplementedError

    def __iter__(self) -> Iterator[str]:
        for found in self._lexloom_columns():
            yield from _sliced(len(found), found.rows)


class _Started(Columns):
    """A pass that has begun. Beginning another would lose the start of a pipe."""

    def __init__(self, columns: Iterator[Column]) -> None:
        self._columns = columns

    def _lexloom_columns(self) -> Iterator[Column]:
        return self._columns


def column(documents: Any) -> Column | None:
    """The Arrow column that holds the documents, if one does."""
    if isinstance(documents, Columns):
        return None
    return documents if type(documents) is Column else Column.of(documents)


def rows(documents: Any) -> Iterable[Any]:
    """Columns give up their documents far sooner by the slice than one at a time."""
    if type(documents) is list:
        return documents
    # Importing NumPy would slow every `import lexloom`, and only those who have it have arrays.
    array_type = getattr(sys.modules.get("numpy"), "ndarray", None)
    if type(documents) is array_type and len(documents.shape) == 1:
        return _sliced(len(documents), lambda start, end: documents[start:end].tolist())
    if len(getattr(documents, "shape", ())) == 1 and hasattr(documents, "to_list"):
        places = getattr(documents, "iloc", documents)
        return _sliced(len(documents), lambda start, end: places[start:end].to_list())
    found = column(documents)
    return documents if found is None else _sliced(len(found), found.rows)


def _sliced(length: int, take: Callable[[int, int], list[Any]]) -> Iterable[Any]:
    return chain.from_iterable(take(start, start + _SLICE) for start in range(0, length, _SLICE))


def peek(documents: Any, take: Callable[[Iterator[Any]], list[Any]]) -> tuple[list[Any], Any]:
    """What `take` takes from the start, and then all documents again."""
    if isinstance(documents, Columns):
        first = list(islice(later := documents._lexloom_columns(), 1))
        return take(iter(_Started(iter(first)))), _Started(chain(first, later))
    if type(documents) is not list and (found := column(documents)) is not None:
        # A stream can be exported only once, and only a series can show its nulls to users' code.
        documents = documents if hasattr(documents, "to_list") else found
        return take(iter(rows(documents))), documents
    head = take(rest := iter(rows(documents)))
    return head, chain(head, rest)
