"""Documents from files, read as the command line reads them."""

import os
from collections.abc import Iterable, Iterator
from typing import Any, Literal

from lexloom._documents import Columns
from lexloom._native import Column, Corpus
from lexloom._pickles import pack, unpack

_Path = str | os.PathLike[str]


class Documents(Columns):
    """The texts in some files, as `read_documents` returns them. Each iteration reads them anew.

    Call `read_documents` to get one: it fills in `paths` and `options`. The attribute
    `bad_records` is the number of records that the latest iteration has skipped or emptied.

    >>> import pathlib, lexloom
    >>> _ = pathlib.Path("notes.jsonl").write_text('{"text": "one"}\\n{"title": "two"}\\n')
    >>> documents = lexloom.read_documents("notes.jsonl", bad_records="skip")
    >>> list(documents), documents.bad_records
    (['one'], 1)
    """

    def __init__(self, paths: list[str], options: dict[str, Any]) -> None:
        self._open(paths, options)

    def _open(self, paths: list[str], options: dict[str, Any]) -> None:
        self._paths = paths
        self._options = options
        self._corpus = Corpus(paths, options)
        self._streams = [path for path in paths if path == "-" or _is_stream(path)]
        self._has_been_read = False
        self.bad_records = 0

    def _lexloom_columns(self) -> Iterator[Column]:
        # A second pass over standard input would be empty, with no error.
        if self._streams and self._has_been_read:
            raise ValueError(f"{self._streams[0]} is a stream, which can be read only once")
        self._has_been_read = True
        self.bad_records = 0
        reader = self._corpus.read()
        try:
            for column in reader:
                self.bad_records = reader.bad_records
                yield column
            self.bad_records = reader.bad_records
        finally:
            # A traceback keeps this frame alive, and must not keep the reading thread alive too.
            del reader

    def __getstate__(self) -> dict[str, Any]:
        return pack(paths=self._paths, options=self._options)

    def __setstate__(self, state: dict[str, Any]) -> None:
        fields = unpack(state)
        self._open(fields["paths"], fields["options"])

    def __repr__(self) -> str:
        return f"<Documents of {self._paths!r}>"


def _is_stream(path: str) -> bool:
    return not os.path.isfile(path) and not os.path.isdir(path)


def read_documents(
    paths: _Path | Iterable[_Path],
    column: str = "text",
    format: Literal["text", "jsonl", "csv", "tsv", "parquet", "arrow"] | None = None,
    *,
    whole: bool = False,
    encoding: str | None = None,
    delimiter: str | None = None,
    header: bool | int | None = None,
    quotes: bool | None = None,
    totals: Literal["skip", "keep"] | None = None,
    bad_records: Literal["error", "skip", "empty"] = "error",
) -> Documents:
    r"""The texts in files, folders or archives, as an iterable of `str`.

    The vectorizers, `encode_arrays` and `encode_arrow` take it without making Python strings.

    Args:
        paths: One path or several. `"-"` is standard input.
        column: The column or key that holds the text. A dot leads into a nested record.
        format: The format of all files. By default it follows from each one's name and first bytes.
        whole: Whether a file of plain text is one document. By default each of its lines is.
        encoding: The encoding of text without a byte-order mark, by default UTF-8.
        delimiter: What separates a table's cells. By default it is found in the file.
        header: Whether a table has a header, or the number of its line, from 1. Without one, the
            columns are called `"1"`, `"2"` and so on.
        quotes: Whether a table's cells may be quoted. If not, quotation marks are text.
        totals: What becomes of a table's last row if it is labelled as a total.
        bad_records: What becomes of a record that is malformed or has no text, such as a null.

    Raises:
        ValueError: While iterating, if a file is malformed or could be read in two ways.
        OSError: If a file is missing or cannot be read.

    >>> from pathlib import Path
    >>> from lexloom import read_documents
    >>> _ = Path("posts.csv").write_text("id,body\n1,first post\n2,second post\n")
    >>> list(read_documents("posts.csv", column="body"))
    ['first post', 'second post']
    """
    if isinstance(paths, str | bytes | os.PathLike):
        paths = [paths]
    if isinstance(header, bool):
        header_line: str | None = "yes" if header else "no"
    else:
        header_line = None if header is None else str(header)
    options = {
        # Naming a column is an error for a file of plain text, so the default is not passed on.
        "column": None if column == "text" else column,
        "format": format,
        "whole": whole,
        "encoding": encoding,
        "delimiter": delimiter,
        "header": header_line,
        "quotes": quotes,
        "totals": totals,
        "bad_records": bad_records,
    }
    return Documents([os.fsdecode(path) for path in paths], options)
