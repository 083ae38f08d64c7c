import collections
from collections.abc import Callable, Iterable, Iterator
from mmap import mmap
from os import PathLike
from typing import Any, AnyStr, Self, SupportsIndex, TypeAlias, final, overload

import numpy as np
from numpy.typing import DTypeLike, NDArray
from typing_extensions import disjoint_base

from lexloom._errors import ParseError

__all__ = [
    "Analyzer",
    "Column",
    "Corpus",
    "CorpusReader",
    "Counter",
    "CursorState",
    "DecodeStream",
    "Encoding",
    "IdColumn",
    "LarkEngine",
    "LarkGrammar",
    "LarkTokens",
    "Lexer",
    "Lexicon",
    "Machine",
    "Node",
    "PackedField",
    "Parser",
    "Stream",
    "Token",
    "Tokenizer",
    "Tokens",
    "TreeWalker",
    "Vocabulary",
    "__version__",
    "after_fork_in_child",
    "after_fork_in_parent",
    "basic_tokenize",
    "before_fork",
    "document_frequencies",
    "get_threads",
    "load_numpy",
    "merge_ranges",
    "merge_terms",
    "preset",
    "run_command",
    "set_threads",
    "sort",
    "stack",
    "take_batch",
    "token_equality",
    "weigh",
    "write_file",
]

_Text = str | bytes | bytearray | memoryview | mmap

__version__: str

def set_threads(n: int) -> None:
    """Lets any one call use at most `n` threads. Zero lifts the cap."""

def load_numpy() -> None:
    """Imports NumPy, in a way that a fork on another thread can wait for."""

def before_fork() -> None:
    """Waits for the native work of other threads to end. It runs no signal handler meanwhile, because
    Python would discard the exception and fork all the same.
    """

def after_fork_in_parent() -> None:
    """Lets the work that waits for the fork start."""

def after_fork_in_child() -> None:
    """Forgets the work and the forks of the parent's other threads, which the child does not have."""

def get_threads() -> int:
    """The number of threads that a large call uses."""

def preset(name: str) -> bytes:
    """The rule file of a preset."""

def sort(strings: Iterable[AnyStr]) -> list[AnyStr]:
    """The list that `sorted(strings)` gives, in time linear in the input.

    `strings` is an iterable or an Arrow column, of only `str` or only `bytes`.

    >>> from lexloom import sort
    >>> sort(["b", "é", "a"])
    ['a', 'b', 'é']
    """

def merge_ranges(ranges: NDArray[np.int64]) -> NDArray[np.int64]:
    """The merged ranges, flattened: the start and the end of each in turn."""

def run_command(arguments: list[str]) -> int: ...

@final
class Token:
    r"""One token. Two tokens are equal if their kind, name, offsets and text are.

    >>> from lexloom import Lexer
    >>> token = Lexer.preset("json").scan("[\n 42]")[1]
    >>> token
    Token(kind=1, name='integer', start=3, end=5, text='42')
    >>> token.value, token.line, token.column
    (42, 2, 2)
    """
    @property
    def kind(self) -> int:
        """Its rule's kind, a keyword's value, or -1 for an error token."""
    @property
    def name(self) -> str:
        """Its rule's name, or `"error"` for an error token. A keyword has the name of the first rule
        of its kind, or else `"keyword"`.
        """
    @property
    def start(self) -> int:
        """The offset of its first character, or of its first byte if bytes were scanned."""
    @property
    def end(self) -> int:
        """The offset after its last character or byte."""
    @property
    def text(self) -> str | Any:
        """Its text: a `str` if one was scanned, and otherwise `bytes`."""
    @property
    def value(self) -> Any:
        """What its rule's action makes of its text. Without an action, this is the text.

        It raises `LexError` if a built-in action cannot convert the text.
        """
    @property
    def line(self) -> int:
        """The line that it starts on, from 1."""
    @property
    def column(self) -> int:
        """The column that it starts in, in characters from 1."""
    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...

@final
class Tokens:
    """The tokens of a text, held as columns. Indexing and iterating make `Token` objects on demand.

    >>> from lexloom import Lexer
    >>> tokens = Lexer.preset("words").scan("one, two")
    >>> tokens.texts(), tokens.starts.tolist()
    (['one', ',', 'two'], [0, 3, 5])
    >>> len(tokens), tokens[-1].name
    (3, 'word')
    """
    def _repr_html_(self) -> str: ...
    @property
    def kinds(self) -> NDArray[np.int32]:
        """Each token's kind, as a read-only array of `int32`."""
    @property
    def starts(self) -> NDArray[np.int64]:
        """The offset at which each token starts, as a read-only array of `int64`."""
    @property
    def ends(self) -> NDArray[np.int64]:
        """The offset after each token, as a read-only array of `int64`."""
    def texts(self) -> list[str | Any]:
        """Returns a list of each token's text."""
    def _detached(self) -> Iterator[Token]: ...
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Token]: ...
    @overload
    def __getitem__(self, index: SupportsIndex, /) -> Token: ...
    @overload
    def __getitem__(self, index: slice, /) -> list[Token]: ...

@disjoint_base
class Lexer:
    def __new__(
        cls, source: dict[str, Any] | tuple[str, bytes], settings: dict[str, Any]
    ) -> Self: ...
    def scan(self, text: _Text) -> Tokens:
        """Finds the tokens of `text`, which is a `str`, `bytes` or another buffer.

        Offsets count characters in a `str`, and bytes otherwise. Text that no rule matches raises
        `LexError`, unless the lexer's `on_error` says otherwise.
        """
    def count(self, text: _Text) -> collections.Counter[str]:
        """Counts the tokens of `text` by name, without storing them. Returns a `collections.Counter`."""
    @property
    def names(self) -> dict[int, str]:
        """A `dict` from each kind to the name of the first rule that has it."""
    def to_dot(self, max_nodes: int = 200) -> str:
        """Draws its automaton and its keywords in Graphviz's language, with at most `max_nodes` nodes."""
    def _spec(self) -> dict[str, Any]: ...
    def _verilog(self) -> tuple[str, str]: ...

@disjoint_base
class Machine:
    def __new__(
        cls,
        table: list[list[tuple[int, int]]],
        classes: list[int] | dict[Any, int],
        end_class: int | None,
    ) -> Self: ...
    def scan(self, text: _Text) -> Tokens:
        """Finds the words of `text`, a `str` or `bytes`. A word's kind is the state that emitted it.

        An emit with no open word raises `LexError`.
        """
    def trace(self, text: _Text) -> NDArray[np.int64]:
        """Returns an array with a row for each step that a scan of `text` takes.

        A row holds the position, the start of the open word or -1, the state, the column, the next
        state and the action.
        """
    def to_dot(self, max_nodes: int = 200) -> str:
        """Draws its states in Graphviz's language, with at most `max_nodes` nodes."""

@final
class Stream:
    """The tokens of an open file, a batch at a time."""
    def __new__(cls, lexer: Lexer, file: Any) -> Self: ...
    def next_batch(self) -> Tokens | None:
        """The next batch of tokens, which may be empty, or `None` at the end. Once this has raised an
        exception, it must not be called again.
        """

_Path = str | PathLike[str]

@disjoint_base
class Lexicon:
    """The base class of `lexloom.Lexicon`."""
    def to_dot(self, max_nodes: int = 200) -> str:
        """A trie of the keys in Graphviz's DOT language, with at most `max_nodes` nodes."""
    def __new__(cls, *_args: Any, **_kwargs: Any) -> Self: ...
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Any]: ...
    def __contains__(self, key: object, /) -> bool: ...
    def __getitem__(self, key: str | bytes, /) -> int: ...
    def __setitem__(self, key: str | bytes, value: int, /) -> None: ...
    def __delitem__(self, key: str | bytes, /) -> None: ...
    def get(self, key: str | bytes, default: Any = None) -> Any:
        """The value of `key`, or `default` if it is absent."""
    def clear(self) -> None:
        """Removes every key."""
    def has_prefix(self, prefix: str | bytes) -> bool:
        """Whether any key starts with `prefix`."""
    def children(self, path: AnyStr, sep: AnyStr | None = None) -> list[AnyStr]:
        """Reads the keys as paths, and lists the distinct names directly under `path`, in order.

        `sep` is what separates the names in a key, by default a slash.

        >>> from lexloom import Lexicon
        >>> Lexicon(["usr/lib/a", "usr/lib/b/c", "usr/bin"]).children("usr/lib")
        ['a', 'b']
        """
    def prefixes(self, text: AnyStr) -> list[tuple[AnyStr, int]]:
        """A `(key, value)` for each key that `text` starts with, the shortest first.

        >>> from lexloom import Lexicon
        >>> Lexicon({"camel": 6, "camels": 7}).prefixes("camelshair")
        [('camel', 6), ('camels', 7)]
        """
    def longest_prefix(self, text: AnyStr) -> tuple[AnyStr, int] | None:
        """The `(key, value)` of the longest key that `text` starts with, or `None` if there is none."""
    def fuzzy(
        self, query: AnyStr, distance: int = 1, transpositions: bool = False
    ) -> list[tuple[AnyStr, int, int]]:
        """A `(key, value, distance)` for each key that is near `query`, the nearest first.

        Args:
            query: A string of the same type as the keys.
            distance: The most edits. An edit inserts, deletes or replaces one character.
            transpositions: Whether swapping two adjacent characters is one edit too.

        >>> from lexloom import Lexicon
        >>> Lexicon({"camel": 6, "cat": 3}).fuzzy("camle", transpositions=True)
        [('camel', 6, 1)]
        """
    def search(self, regex: str) -> list[tuple[Any, int]]:
        """A `(key, value)` for each key that `regex` matches from end to end, in order.

        The pattern has the syntax of a `Lexer`'s rules.

        >>> from lexloom import Lexicon
        >>> Lexicon({"cat": 3, "cattle": 4, "rat": 5}).search(".at")
        [('cat', 3), ('rat', 5)]
        """
    def find_all(self, text: str | bytes, whole_words: bool = True) -> list[tuple[int, int, int]]:
        """A `(start, end, value)` for each occurrence of a key in `text`.

        The search goes from the left, takes the longest key at each place, and goes on after it.
        With `whole_words`, no match starts or ends inside a word.

        >>> from lexloom import Lexicon
        >>> Lexicon({"cat": 3}).find_all("cattle, cat")
        [(8, 11, 3)]
        """
    def save(self, path: _Path) -> None:
        """Writes the lexicon to `path`, whole or not at all. That may be the path it was opened from."""
    def _extend(self, entries: Iterable[Any]) -> None: ...
    def _get_many(self, keys: Any, default: int) -> NDArray[np.int64]: ...
    def _iter_range(
        self, view: str, low: str | bytes | None = None, high: str | bytes | None = None
    ) -> Iterator[Any]: ...
    def _iter_prefix(self, view: str, prefix: str | bytes) -> Iterator[Any]: ...
    def _next_chars(self, prefix: AnyStr) -> list[AnyStr]: ...
    def _open(self, path: _Path) -> None: ...
    def _to_bytes(self) -> bytes: ...
    def _from_bytes(self, bytes: bytes) -> None: ...

@final
class CursorState:
    """The steps that a cursor has taken. The Python class holds the lexicon, and passes it in."""
    def __new__(cls, lexicon: Lexicon, steps: Iterable[str | bytes]) -> Self: ...
    def step(self, lexicon: Lexicon, more: str | bytes) -> bool: ...
    def back(self) -> bool: ...
    def prefix(self) -> Any: ...
    def steps(self) -> list[Any]: ...

_Arrays = tuple[NDArray[Any], NDArray[Any], NDArray[Any], int]
_Structure = tuple[NDArray[Any], NDArray[Any]]

def take_batch(documents: Iterator[Any]) -> list[Any]:
    """Takes the next documents, up to a few million characters.

    A document that is neither `str` nor `bytes` ends the batch, because the iterator may change or
    close it when the next one is taken.
    """

def document_frequencies(indices: NDArray[Any], columns: int) -> NDArray[np.int64]:
    """Counts the entries in each of so many `columns`, given the `indices` of a matrix."""

def weigh(
    structure: _Structure,
    data: NDArray[Any],
    sublinear: bool,
    idf: NDArray[Any] | None,
    norm: str | None,
) -> bool:
    """Replaces the counts in `data` with weights, and returns whether every row's norm was finite.

    `structure` is a pair of the matrix's `indptr` and `indices`. `sublinear` and `norm` are
    scikit-learn's `sublinear_tf` and `norm`. `idf` is `None`, or has the type of `data` and a factor
    for each column.
    """

@final
class Analyzer:
    """The steps from a document to its features, compiled.

    `lowercase` and `accents` are scikit-learn's `lowercase` and `strip_accents`. `unit` is a lexer,
    `"char"`, `"char_wb"`, or a pair of a pattern and the letters of its flags. `ngrams` is the
    range of n-gram lengths, and `stop_words` are the words to drop.
    """
    def __new__(
        cls,
        lowercase: bool,
        accents: str | None,
        unit: Lexer | str | tuple[str, str],
        ngrams: tuple[int, int],
        stop_words: Iterable[str],
    ) -> Self: ...

@final
class Vocabulary:
    """Distinct `terms`, in the order of their columns."""
    def __new__(cls, terms: Iterable[str]) -> Self: ...
    def __getnewargs_ex__(self) -> tuple[tuple[()], dict[str, Any]]: ...
    def __len__(self) -> int: ...
    def keep(self, columns: list[int]) -> None:
        """Keeps only the terms of these `columns`."""
    def terms(self) -> list[str]:
        """Returns the term of each column."""
    def columns(self) -> dict[str, int]:
        """Returns the column of each term."""

def merge_terms(
    shards: list[tuple[Vocabulary, NDArray[np.uint64]]], least: int, most: int
) -> tuple[Vocabulary, NDArray[np.uint64], list[NDArray[np.uint32]], int]:
    """Merges the terms of `shards`, and keeps those that are in `least` to `most` documents.

    Each shard is a pair of a vocabulary and a `uint64` array of its document frequencies.
    """

@final
class Column:
    """A column of strings or of bytes, in any of Arrow's layouts."""
    @staticmethod
    def of(object: Any) -> Column | None:
        """The column that `object` exports, or `None` if it exports no column of strings or bytes."""
    @property
    def is_text(self) -> bool: ...
    def __len__(self) -> int: ...
    def rows(self, start: int, end: int) -> list[Any]:
        """The rows from `start` up to `end`, as `str` or `bytes`."""

@final
class Corpus:
    """The files that `read_documents` was given, and its options."""
    def __new__(cls, paths: list[str], arguments: dict[str, Any]) -> Self: ...
    def read(self) -> CorpusReader: ...

@final
class CorpusReader:
    """Yields a column for each few megabytes of documents."""
    @property
    def bad_records(self) -> int: ...
    def __iter__(self) -> Self: ...
    def __next__(self) -> Column: ...

@final
class IdColumn:
    """The ids of each text, as an Arrow column of the type `large_list<uint32>`.

    `Tokenizer.encode_arrow` returns it. Any library that reads Arrow's PyCapsule interface, such as
    PyArrow or Polars, takes it with no copy.

    >>> import lexloom, pyarrow
    >>> tokenizer = lexloom.Tokenizer.from_vocab(["[UNK]", "snow", "##board"])
    >>> pyarrow.array(tokenizer.encode_arrow(["snow", "snowboard"])).to_pylist()
    [[1], [1, 2]]
    """
    def __len__(self) -> int: ...
    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]: ...

@final
class Counter:
    """Counts documents into the columns of `vocabulary`, or with `None` into their own terms.

    One call of `finish`, `learn` or `assign_columns` ends it. Each of those takes `dtype`, NumPy's
    character for the values, and `max_narrow`, the most entries that get indices of 32 bits.
    """
    def __new__(cls, vocabulary: Vocabulary | None) -> Self: ...
    @staticmethod
    def hashing(columns: int, signed: bool) -> Counter:
        """Creates a counter that hashes terms into so many `columns`. If `signed`, half count as −1."""
    @property
    def documents(self) -> int:
        """The number of rows so far."""
    @property
    def objects(self) -> dict[Any, int]:
        """The features that are not `str`, each with its number. A user's analyzer may give any
        hashable object.
        """
    def add_texts(self, analyzer: Analyzer, documents: Iterator[Any]) -> list[Any]:
        """Adds a row for each of `documents`, as `analyzer` sees it.

        At the first batch that is not all `str`, it stops and returns that batch uncounted. An empty
        list means that the iterator is exhausted.
        """
    def add_column(self, analyzer: Analyzer, column: Column) -> None:
        """Adds a row for each text of an Arrow `column`, as `analyzer` sees it."""
    def add_features(self, rows: Iterable[Iterable[Any]]) -> None:
        """Adds each of `rows`, which is an iterable of features."""
    def finish(self, dtype: str, max_narrow: int) -> _Arrays:
        """Returns the matrix of a counter with fixed or hashed columns."""
    def learn(
        self, least: int, most: int, dtype: str, max_narrow: int
    ) -> tuple[Vocabulary, _Arrays, int]:
        """Returns the terms that are in `least` to `most` documents, the matrix over those, and the
        number of terms before pruning.
        """
    def assign_columns(
        self, vocabulary: dict[Any, int], adds_terms: bool, dtype: str, max_narrow: int
    ) -> _Arrays:
        """Returns the matrix over the columns that the dictionary `vocabulary` gives the terms. With
        `adds_terms`, every term is first added to it.
        """

_Added: TypeAlias = tuple[str, bool, bool, bool, bool, bool]
_History: TypeAlias = tuple[int, _Added, str, bool]

@disjoint_base
class Tokenizer:
    encode_special_tokens: bool
    """Whether text that spells a special token is encoded like any other text."""
    def __new__(
        cls,
        source: str | PathLike[str] | bytes,
        format: str,
        *,
        lowercase: bool | None = None,
        pattern: str = "",
        special_tokens: list[tuple[str, int]] | None = None,
        numbers: str | None = None,
        unknown_characters: bool = False,
    ) -> Self: ...
    def encode(
        self,
        sequence: str | Iterable[str] | None = None,
        pair: str | Iterable[str] | None = None,
        is_pretokenized: bool = False,
        add_special_tokens: bool = True,
        *,
        text: str | Iterable[str] | None = None,
    ) -> Encoding:
        """Encodes the text `sequence`, or with `pair` two texts, and gives an `Encoding`.

        With `is_pretokenized`, each of them is a list of words. Without `add_special_tokens`,
        the post-processor adds no tokens. `text` is another name for `sequence`.
        """
    def post_process(
        self, encoding: Encoding, pair: Encoding | None = None, add_special_tokens: bool = True
    ) -> Encoding:
        """Truncates `encoding` and its `pair`, joins them and pads, as `encode` does last.

        Without `add_special_tokens`, the post-processor adds no tokens.
        """
    def encode_batch(
        self, input: Iterable[Any], is_pretokenized: bool = False, add_special_tokens: bool = True
    ) -> list[Encoding]:
        """Encodes each text or pair of `input` on all threads, and pads them as one batch.

        `is_pretokenized` and `add_special_tokens` are as for `encode`.
        """
    def encode_arrow(self, texts: Iterable[str], add_special_tokens: bool = True) -> IdColumn:
        """The ids of each of `texts`, as an Arrow column of lists.

        `add_special_tokens` is as for `encode`.
        """
    def encode_arrays(
        self,
        texts: Iterable[str],
        add_special_tokens: bool = True,
        *,
        offsets: bool = False,
        values: bool = False,
        dtype: DTypeLike | None = None,
        end: str | int | None = None,
    ) -> tuple[NDArray[Any], ...]:
        """Encodes `texts` on all threads, and gives the flat NumPy arrays `ids` and `bounds`.

        Text `i` has `ids[bounds[i]:bounds[i + 1]]`. With `offsets` and `values`, an array of each
        follows. The ids are of `dtype`, or else `uint32`. `end` is a token or an id to put after
        each text. `add_special_tokens` is as for `encode`.
        """
    def decode(
        self,
        ids: Iterable[int],
        skip_special_tokens: bool = True,
        *,
        values: Iterable[float | None] | None = None,
    ) -> str:
        """The text of `ids`, which are a list or an array.

        With `skip_special_tokens`, special tokens give no text. `values` has a number or NaN for
        each id, and the token for numbers is then decoded as that number.
        """
    def decode_batch(
        self, sequences: Iterable[Iterable[int]], skip_special_tokens: bool = True
    ) -> list[str]:
        """The text of each of the `sequences` of ids, decoded on all threads.

        With `skip_special_tokens`, special tokens give no text.
        """
    def token_to_id(self, token: str) -> int | None:
        """The id of `token`, or `None` if there is no such token."""
    def id_to_token(self, id: int) -> str | None:
        """The token that has `id`, or `None` if there is none."""
    def get_vocab(self, with_added_tokens: bool = True) -> dict[str, int]:
        """The id of each of the model's tokens, and unless `with_added_tokens` is false of the others."""
    def get_vocab_size(self, with_added_tokens: bool = True) -> int:
        """The number of the model's tokens, and unless `with_added_tokens` is false of the others."""
    def num_special_tokens_to_add(self, is_pair: bool) -> int:
        """The number of tokens that the post-processor adds to a text, or with `is_pair` to a pair."""
    def _decode_arrays(
        self, ids: Iterable[int], bounds: NDArray[np.int64], skip_special_tokens: bool
    ) -> list[str]: ...
    def _add(self, tokens: list[_Added]) -> int: ...
    def enable_truncation(
        self,
        max_length: int,
        stride: int = 0,
        strategy: str = "longest_first",
        direction: str = "right",
    ) -> None:
        """Cuts each encoding to `max_length` tokens, special ones included.

        The rest overflows into further encodings, each of which repeats `stride` tokens.
        `strategy` says which text of a pair is cut: "longest_first", "only_first" or
        "only_second". `direction` is the end that is cut off, "right" or "left".
        """
    def no_truncation(self) -> None:
        """Turns truncation off."""
    @property
    def truncation(self) -> dict[str, Any] | None:
        """The arguments of `enable_truncation`, or `None` if truncation is off."""
    def enable_padding(
        self,
        direction: str = "right",
        pad_id: int = 0,
        pad_type_id: int = 0,
        pad_token: str = "[PAD]",
        length: int | None = None,
        pad_to_multiple_of: int | None = None,
    ) -> None:
        """Pads each encoding to `length` tokens, or else to the longest of its batch.

        That length is rounded up to a multiple of `pad_to_multiple_of`. `direction` is the end
        that is padded, "right" or "left". The padding has the id `pad_id`, the type id
        `pad_type_id` and the text `pad_token`.
        """
    def no_padding(self) -> None:
        """Turns padding off."""
    @property
    def padding(self) -> dict[str, Any] | None:
        """The arguments of `enable_padding`, or `None` if padding is off."""
    def _added_tokens(self) -> list[tuple[int, _Added]]: ...
    def _snapshot(self) -> bytes: ...
    def _set_added_states(self, states: Iterable[_History]) -> None: ...
    def _renormalize_added(self) -> None: ...
    def _component(self, name: str) -> str: ...
    def _set_component(self, name: str, json: bytes, fingerprint: bytes | None) -> None: ...
    def _init_fingerprint(self, name: str, fingerprint: bytes) -> None: ...
    def _has_fingerprint(self, name: str, fingerprint: bytes) -> bool: ...
    def _json(self) -> str: ...

@final
class Encoding:
    """The tokens of a text or a pair, as `Tokenizer.encode` gives them.

    Ids, type ids and masks are ready at once. The first use of any other field encodes the text
    again. Offsets count characters.

    >>> from lexloom import Tokenizer
    >>> encoding = Tokenizer.from_vocab(["[UNK]", "snow", "##board"]).encode("snowboard")
    >>> encoding.ids, encoding.tokens, encoding.offsets
    ([1, 2], ['snow', '##board'], [(0, 4), (4, 9)])
    """
    def __new__(cls) -> Self: ...
    def __getnewargs__(self) -> tuple[dict[str, Any]]: ...
    def __len__(self) -> int: ...
    @property
    def ids(self) -> list[int]:
        """The id of each token."""
    @property
    def type_ids(self) -> list[int]:
        """The type id of each token."""
    @property
    def attention_mask(self) -> list[int]:
        """0 for padding, and 1 for every other token."""
    @property
    def special_tokens_mask(self) -> list[int]:
        """1 for padding and for the tokens that the post-processor added, and 0 for the others."""
    @property
    def tokens(self) -> list[str]:
        """The text of each token."""
    @property
    def offsets(self) -> list[tuple[int, int]]:
        """Where each token starts and ends in its text, in characters."""
    @property
    def word_ids(self) -> list[int | None]:
        """The number of each token's word in its text, or `None` for a special token."""
    @property
    def sequence_ids(self) -> list[int | None]:
        """The sequence of each token: 0 or 1, or `None` for a special token."""
    @property
    def values(self) -> NDArray[np.float64]:
        """The number that each token stands for, or NaN. It needs a tokenizer loaded with `numbers`."""
    @property
    def overflowing(self) -> list[Encoding]:
        """The encodings of the tokens that truncation cut off."""
    @property
    def n_sequences(self) -> int:
        """2 for a pair, and otherwise 1."""
    @property
    def words(self) -> list[int | None]:
        """The old name of `word_ids`."""
    def pad(
        self,
        length: int,
        direction: str = "right",
        pad_id: int = 0,
        pad_type_id: int = 0,
        pad_token: str = "[PAD]",
    ) -> None:
        """Pads this encoding, and each that overflows from it, to `length` tokens.

        `direction` is the end that is padded, "right" or "left". The padding has the id `pad_id`,
        the type id `pad_type_id` and the text `pad_token`.
        """
    def truncate(self, max_length: int, stride: int = 0, direction: str = "right") -> None:
        """Keeps `max_length` tokens, and cuts off the rest at the end that `direction` names.

        The rest overflows into further encodings, each of which repeats `stride` tokens.
        """
    def set_sequence_id(self, sequence_id: int) -> None:
        """Assigns all tokens to the sequence `sequence_id`."""
    @staticmethod
    def merge(encodings: list[Encoding], growing_offsets: bool = True) -> Encoding:
        """Joins `encodings` end to end, into a new one.

        With `growing_offsets`, the offsets of each continue from the end of the one before it.
        """
    def token_to_sequence(self, token_index: int) -> int | None:
        """The sequence that the token at `token_index` belongs to, or `None`."""
    def token_to_chars(self, token_index: int) -> tuple[int, int] | None:
        """The offsets of the token at `token_index`, or `None`."""
    def token_to_word(self, token_index: int) -> int | None:
        """The word of the token at `token_index`, or `None`."""
    def word_to_tokens(self, word_index: int, sequence_index: int = 0) -> tuple[int, int] | None:
        """Where the tokens of word `word_index` of sequence `sequence_index` start and end, or `None`."""
    def word_to_chars(self, word_index: int, sequence_index: int = 0) -> tuple[int, int] | None:
        """The offsets of word `word_index` of sequence `sequence_index`, or `None`."""
    def char_to_token(self, char_pos: int, sequence_index: int = 0) -> int | None:
        """The first token that covers character `char_pos` of sequence `sequence_index`, or `None`."""
    def char_to_word(self, char_pos: int, sequence_index: int = 0) -> int | None:
        """The word that covers character `char_pos` of sequence `sequence_index`, or `None`."""

@final
class DecodeStream:
    """Decodes ids as a model generates them, and gives each piece of text once.

    The stream continues after `ids`, such as those of a prompt, and does not give their text.
    With `skip_special_tokens`, special tokens give no text.

    >>> from lexloom import DecodeStream, Tokenizer
    >>> tokenizer = Tokenizer.from_vocab(["[UNK]", "snow", "##board"])
    >>> stream = DecodeStream()
    >>> [stream.step(tokenizer, id) for id in (1, 2, 1)]
    ['snow', 'board', ' snow']
    """
    def __new__(cls, ids: list[int] | None = None, skip_special_tokens: bool = False) -> Self: ...
    def step(self, tokenizer: Any, id: int | Iterable[int]) -> str | None:
        """Takes the next `id`, or a list of ids, and gives the new text.

        It gives `None` if more ids must come first, as when a character is incomplete.
        `tokenizer` is a `Tokenizer`, or the `backend_tokenizer` of one from `transformers`.
        """
    def __setstate__(self, state: dict[str, Any] | tuple[Any, ...]) -> None: ...

def basic_tokenize(text: str) -> list[str]:
    """Splits `text` as BERT's basic tokenizer does.

    White space is dropped, and each punctuation mark is a word.

    >>> import lexloom
    >>> lexloom.basic_tokenize("However, J-syntax.")
    ['However', ',', 'J', '-', 'syntax', '.']
    """

def stack(encodings: list[Encoding]) -> list[NDArray[np.int64]]:
    """The ids, type ids and attention masks of `encodings`, which are equally long, each as a matrix."""

def write_file(path: str | PathLike[str], data: bytes) -> None:
    """Puts `data` at `path`, whole or not at all."""

@disjoint_base
class Parser:
    def __new__(
        cls,
        sources: list[tuple[str, str]],
        search_paths: list[Any],
        library: str | None,
        options: dict[str, Any],
    ) -> Self: ...
    @staticmethod
    def _read(path: Any, language: str | None) -> tuple[str, str]: ...
    def to_dot(self, max_nodes: int = 200) -> str:
        """Draws up to `max_nodes` of the parser's states in Graphviz's language, with conflicts marked."""
    def _sources(self) -> list[tuple[str, str]]: ...
    # The root is `None` only if the start rule collapses into a missing optional part.
    def parse(self, text: str | bytes, start: str | None = None) -> Node | Any:
        """Parses `text`, a `str` or UTF-8 `bytes`, and returns the root `Node` of its tree.

        `start` names one of the parser's start rules, and is by default the first. A text that is not
        in the language raises `ParseError`.
        """
    def parse_tokens(
        self, tokens: Tokens | Iterable[str | tuple[str, object] | Token], start: str | None = None
    ) -> Node | Any:
        """Parses `tokens` that are found already, and returns the root `Node` of their tree.

        `tokens` is the result of `Lexer.scan`, or else any iterable of terminals' names, of pairs of a
        name and a text, or of `Token`s. For an iterable, the tree's text is those texts with spaces
        between them. `start` is as for `parse`.
        """
    def to_rust(self) -> str:
        """Returns the source of the same parser as Rust code that needs no crate."""

@final
class Node:
    r"""A node or a token of a tree that a `Parser` returns. It is also the sequence of its children.

    Offsets count characters in a `str`, and bytes in `bytes`.

    >>> from lexloom import Parser
    >>> root = Parser('start: WORD "=" INT\n%import common (WORD, INT)').parse("width=80")
    >>> root.name, [child.text for child in root]
    ('start', ['width', '80'])
    >>> root[1].name, root[1].start, root[1].end
    ('INT', 6, 8)
    """
    @property
    def name(self) -> str:
        """The name of its rule, alias or terminal."""
    @property
    def is_token(self) -> bool:
        """Whether it is a token."""
    @property
    def start(self) -> int:
        """The offset at which its text starts."""
    @property
    def end(self) -> int:
        """The offset just after its text."""
    @property
    def text(self) -> Any:
        """Its text, including any punctuation that the tree drops."""
    @property
    def line(self) -> int:
        """The line on which it starts, counted from 1."""
    @property
    def column(self) -> int:
        """The column on which it starts, counted from 1."""
    @property
    def children(self) -> list[Node | None]:
        """Its children, with `None` for each optional part that is missing."""
    @property
    def errors(self) -> list[ParseError]:
        """A `ParseError` for each error in the whole tree that the grammar's `error` rules recovered from."""
    @property
    def nbytes(self) -> int:
        """The number of bytes that the whole tree takes, apart from its text."""
    def find_all(self, name: str | None = None) -> list[Node]:
        """Returns the nodes and tokens of its subtree in the order of the text, starting with itself.
        With `name`, it returns only those of that rule, alias or terminal.
        """
    def __copy__(self) -> Self: ...
    def to_dot(self, max_nodes: int = 200) -> str:
        """Draws its subtree in Graphviz's language, cut to the `max_nodes` that are nearest to it."""
    def _repr_html_(self) -> str: ...
    def __len__(self) -> int: ...
    def __bool__(self) -> bool: ...
    @overload
    def __getitem__(self, index: int, /) -> Node | Any: ...
    @overload
    def __getitem__(self, index: slice, /) -> list[Node | None]: ...
    def __iter__(self) -> Iterator[Node | None]: ...
    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...

@final
class LarkGrammar:
    """A grammar that Python may still edit, and after `build` its tables. Without them, an engine uses
    Earley's algorithm.
    """
    def __new__(
        cls,
        source: tuple[str, str],
        starts: list[str],
        keeps_all_tokens: bool,
        always_accept: list[str],
        load: Callable[[int, bool, str], tuple[str, str]],
    ) -> Self: ...
    @staticmethod
    def from_parts(
        terminals: list[Any], productions: list[Any], ignored: list[str], starts: list[str]
    ) -> LarkGrammar:
        """Makes a grammar from terminals and rules that Lark has compiled already."""
    def terminals(self) -> list[Any]:
        """The terminals that have patterns."""
    def edit_terminals(self, edited: list[Any]) -> None:
        """Replaces the patterns and priorities of the terminals that `terminals` returns."""
    def regexes(self) -> list[tuple[str, str | None, bool]]:
        """For every terminal: its name, its whole pattern if it has one, and whether it is ignored."""
    def productions(self) -> list[Any]: ...
    def labels(self) -> list[tuple[str, bool]]:
        """The names of nodes, each with whether Lark keeps it as a `Token`."""
    def change_priorities(self, inverts: bool) -> None:
        """Applies Lark's option `priority`, which is `"invert"` if `inverts` and otherwise `None`."""
    def check(self) -> None:
        """Fails if a rule is undefined. `build` does this too."""
    def build(self, is_strict: bool) -> tuple[int, list[int]]:
        """Builds the tables. Returns the number of states, and the accepting state of each start rule."""
    def conflicts(self) -> list[tuple[str, str]]:
        """For each conflict, the name of its terminal and an explanation."""
    def actions(self, state: int) -> list[tuple[str, bool, int]]:
        """For each symbol that `state` accepts: its name, whether the action is a reduction, and then
        the production or the next state.
        """

@final
class LarkEngine:
    def __new__(
        cls, source: LarkGrammar, terminals: list[Any], labels: list[Any], settings: dict[str, Any]
    ) -> Self: ...
    @property
    def needs_postlex(self) -> bool:
        """Whether tokens must go through a post-lexer in Python."""
    def parse(self, text: str | bytes, start: int) -> tuple[Any, Any]:
        """Parses a whole text from the state `start`."""
    def resume(
        self,
        states: list[int],
        values: list[Any],
        last_token: Any,
        lexer: LarkTokens,
        processed: Iterator[Any] | None,
    ) -> dict[str, Any]:
        """Goes on from Lark's stacks of `states` and `values`. The tokens are those of `lexer`, or
        those that a post-lexer has `processed` from them.
        """
    def parse_earley(self, text: str | bytes, start: int, makers: Any) -> tuple[Any, Any]:
        """Parses a whole text by Earley's algorithm, from the start rule with the index `start`. With
        `makers`, the value is a forest.
        """
    def parse_earley_tokens(
        self,
        tokens: Iterator[Any],
        start: int,
        makers: Any,
        on_hints: Callable[[list[str]], None],
        hints_always: bool,
    ) -> tuple[Any, Any]:
        """Like `parse_earley`, for tokens that Python code makes. `on_hints` gets the names that Lark
        passes to a lexer: before each token if `hints_always`, and otherwise only after an exception.
        """
    def tried(self, state: int | None) -> list[str]:
        """The names of the terminals that are tried in `state`, or anywhere, and are not ignored."""

def token_equality(token: type, larks: Any) -> Any:
    """Makes a method for the class `token` that does what its method `larks` does."""

@final
class PackedField:
    def __new__(
        cls, name: str, edge: str, preferred_edge: str | None, index: int, unpack: Any
    ) -> Self: ...
    def __get__(self, meta: Any, kind: Any = None, /) -> Any: ...
    def __set__(self, meta: Any, value: Any, /) -> None: ...
    def __delete__(self, meta: Any, /) -> None: ...

@final
class TreeWalker:
    def __new__(cls, known: dict[str, Any]) -> Self: ...
    def transform(self, owner: Any, tree: Any) -> Any: ...
    def transform_in_place(self, owner: Any, tree: Any) -> Any: ...
    def transform_postfix(self, owner: Any, tree: Any) -> Any: ...
    def visit(self, owner: Any, tree: Any, is_top_down: bool) -> Any: ...
    def visit_recursively(self, owner: Any, tree: Any, is_top_down: bool) -> Any: ...
    def interpret(self, owner: Any, tree: Any, only_children: bool) -> Any:
        """Gives the value of `tree`, or with `only_children` the list of its children's values."""
    def subtrees(self, tree: Any) -> list[Any]:
        """Lists `tree` and each distinct tree below it, breadth first and from right to left."""

@final
class LarkTokens:
    """The tokens of a text. Where no terminal matches, they end early and `is_stuck` is set."""
    def __new__(
        cls, engine: LarkEngine, text: Any, end: int, place: Any, state: int | None, wants_few: bool
    ) -> Self: ...
    @property
    def state(self) -> int | None:
        """The parser's state, which decides the terminals to try. Without one, all are tried."""
    @property
    def is_stuck(self) -> bool: ...
    def place(self) -> tuple[int, int, int, Any]: ...
    def __iter__(self) -> Self: ...
    def __next__(self) -> Any: ...
