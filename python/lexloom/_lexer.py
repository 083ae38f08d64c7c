"""The lexer's constructors and streams. Scanning is inherited from the native class."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import IO, Any, Literal, NamedTuple, Self, SupportsIndex

from lexloom import _native
from lexloom._errors import RuleError
from lexloom._lexicon import Lexicon
from lexloom._native import Token, Tokens

Action = Literal["integer", "float", "lower", "unquote"] | Callable[[Any], Any]
Policy = Literal["longest", "first"]
OnError = Literal["raise", "token", "skip"]
Keywords = Mapping[str, int] | Mapping[bytes, int]
Path = str | os.PathLike[str]

FLAG_LETTERS = {re.I: "i", re.M: "m", re.S: "s", re.X: "x", re.A: "a", re.U: ""}
_BATCH = 1 << 18


class Rule(NamedTuple):
    """A named pattern, and what its matches do. The kind is the rule's index unless given."""

    name: str
    pattern: str
    kind: int | None = None
    mode: str | Sequence[str] = "main"
    push: str | None = None
    pop: bool = False
    goto: str | None = None
    action: Action | None = None


class Verilog(NamedTuple):
    """A lexer in hardware: the text of the core, and the image of its tables for `$readmemh`."""

    core: str
    image: str


Rule.__module__ = "lexloom"


def flag_letters(flags: int) -> str:
    """The letters of some flags of `re`."""
    letters, flags = "", int(flags)
    for flag, letter in FLAG_LETTERS.items() if flags else ():
        letters += letter if flags & flag else ""
        flags &= ~flag.value
    if flags:
        raise RuleError(f"{re.RegexFlag(flags)!r} is not supported")
    return letters


def _names(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _fields(given: Rule | tuple[str, str]) -> tuple[Any, ...]:
    if not isinstance(given, tuple | list) or not (isinstance(given, Rule) or len(given) == 2):
        raise TypeError(f"a rule is a Rule or a pair of a name and a pattern, not {given!r}")
    name, pattern, kind, mode, push, pop, goto, action = Rule(*given)
    if not isinstance(name, str) or not isinstance(pattern, str):
        raise TypeError(f"a rule's name and pattern must be str, not {name!r} and {pattern!r}")
    modes = _names(mode)
    if not modes or not all(isinstance(mode, str) for mode in (*modes, push or "", goto or "")):
        raise RuleError(f'rule "{name}": mode, push and goto must name modes')
    if kind is not None and not (isinstance(kind, SupportsIndex) and 0 <= int(kind) < 2**31):
        raise RuleError(f'rule "{name}": a kind is an integer, not negative and below 2**31')
    return name, pattern, kind, modes, push, bool(pop), goto, action


class Lexer(_native.Lexer):
    """Turns text into tokens, by rules given as `Rule`s or as pairs of a name and a pattern.

    `policy` says which match wins, `skip` names the rules whose matches are left out, and
    `on_error` says what becomes of text that no rule matches. A `Lexicon` given as `keywords` is
    shared, and any other mapping is copied.
    """

    __module__ = "lexloom"
    _recipe: tuple[Any, ...]

    def __new__(
        cls,
        rules: Iterable[Rule | tuple[str, str]] | Mapping[str, str],
        policy: Policy = "longest",
        skip: Iterable[str] = (),
        on_error: OnError = "raise",
        keywords: Keywords | None = None,
        whole_words: bool = True,
    ) -> Self:
        pairs = rules.items() if isinstance(rules, Mapping) else rules
        source = [_fields(rule) for rule in pairs]
        return cls._make("rules", source, policy, skip, on_error, None, keywords, whole_words)

    @classmethod
    def from_alternation(
        cls,
        pattern: str | re.Pattern[str],
        flags: int = 0,
        *,
        skip: Iterable[str] = (),
        on_error: OnError = "raise",
        actions: Mapping[str, Action] | None = None,
        keywords: Keywords | None = None,
        whole_words: bool = True,
    ) -> Self:
        """A lexer from one pattern in Python's syntax; a token's kind is `lastindex - 1`."""
        if isinstance(pattern, re.Pattern):
            flags, pattern = flags | pattern.flags, pattern.pattern
        if not isinstance(pattern, str):
            raise TypeError("the pattern must be str, even to scan bytes")
        letters = flag_letters(flags)
        return cls._make(
            "alternation", (pattern, letters), None, skip, on_error, actions, keywords, whole_words
        )

    @classmethod
    def from_file(
        cls,
        path: Path,
        *,
        policy: Policy | None = None,
        skip: Iterable[str] | None = None,
        on_error: OnError | None = None,
        actions: Mapping[str, Action] | None = None,
        keywords: Keywords | None = None,
        whole_words: bool = True,
    ) -> Self:
        """A lexer from a rule file. The other arguments override what the file says."""
        with open(path, "rb") as file:
            source = os.fsdecode(path), file.read()
        return cls._make("file", source, policy, skip, on_error, actions, keywords, whole_words)

    @classmethod
    def preset(
        cls,
        name: str,
        *,
        skip: Iterable[str] | None = None,
        on_error: OnError | None = None,
        actions: Mapping[str, Action] | None = None,
        keywords: Keywords | None = None,
        whole_words: bool = True,
    ) -> Self:
        """One of the lexers that come built in: `words`, `json`, `c` or `xml`."""
        return cls._make(
            "file",
            (name, _native.preset(name)),
            None,
            skip,
            on_error,
            actions,
            keywords,
            whole_words,
        )

    # Pickles name this method and hold its arguments, so both must stay as they are.
    @classmethod
    def _build(cls, form: str, *recipe: Any) -> Self:
        # A stored lexer must load even if its patterns are now refused as ambiguous.
        return cls._make(f"pickled {form}", *recipe)

    @classmethod
    def _make(
        cls,
        form: str,
        source: Any,
        policy: Policy | None,
        skip: Iterable[str] | None,
        on_error: OnError | None,
        actions: Mapping[str, Action] | None,
        keywords: Keywords | None,
        whole_words: bool,
    ) -> Self:
        skip = None if skip is None else [str(name) for name in _names(skip)]
        actions = dict(actions or {})
        if keywords is not None and not isinstance(keywords, Mapping):
            raise TypeError("keywords must be a mapping from each to its kind")
        live = keywords if isinstance(keywords, Lexicon) else Lexicon(keywords or ())
        named = [(str(name), action) for name, action in actions.items()]
        self = super().__new__(
            cls, form, source, policy, skip, on_error, named, (live, whole_words)
        )
        form = form.removeprefix("pickled ")
        self._recipe = form, source, policy, skip, on_error, actions, live, whole_words
        return self

    @property
    def keywords(self) -> Lexicon:
        """The live keywords. A key's value is its token's kind."""
        keywords: Lexicon = self._recipe[6]
        return keywords

    def __call__(self, text: str) -> list[str]:
        """The texts of the tokens, so that a lexer serves wherever a tokenizer function does."""
        return self.scan(text).texts()

    def to_verilog(self) -> Verilog:
        """A synthesizable core that gives this lexer's tokens, with its present keywords."""
        return Verilog(*self._verilog())

    def __reduce__(self) -> tuple[Any, ...]:
        return self._build, self._recipe

    def __repr__(self) -> str:
        return f"<Lexer: {', '.join(dict.fromkeys(self.names.values()))}>"

    def stream(self, file: IO[str] | IO[bytes] | Path) -> Iterator[Token]:
        """The tokens that `scan(file.read())` gives, in bounded memory. A path is read as UTF-8."""
        return chain.from_iterable(batch._apart() for batch in self.stream_batches(file))

    def stream_batches(self, file: IO[str] | IO[bytes] | Path) -> Iterator[Tokens]:
        """The tokens of `stream`, as columns, many at a time."""
        if isinstance(file, str | os.PathLike):
            with open(file, encoding="utf-8-sig", errors="surrogateescape", newline="") as opened:
                yield from self.stream_batches(opened)
            return
        if not hasattr(file, "read"):
            raise TypeError(f"expected an open file or a path, not {type(file).__name__}")
        progress = _native.Progress()
        window: Any = file.read(0)
        wanted, is_last = 1, False
        while not is_last:
            pieces = [window]
            while wanted > 0 and not is_last:
                pieces.append(file.read(max(wanted, _BATCH)))
                wanted, is_last = wanted - len(pieces[-1]), not pieces[-1]
            window = window[:0].join(pieces)
            tokens, error, dropped, wanted = progress.scan(self, window, is_last)
            if tokens:
                yield tokens
            if error:
                raise error
            window = window[dropped:]
