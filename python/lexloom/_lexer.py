"""The lexer's constructors, streams and pickles. Scanning is inherited from the native class.

Each constructor describes the lexer in dictionaries of named fields, from which the native class
fills the engine's `Spec`. A pickle stores the same fields.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import IO, Any, Literal, NamedTuple, Self, SupportsIndex

from lexloom import _native
from lexloom._errors import RuleError
from lexloom._lexicon import Lexicon
from lexloom._native import Token, Tokens
from lexloom._pickles import pack, unpack

Action = Literal["integer", "float", "lower", "unquote"] | Callable[[Any], Any]
Policy = Literal["longest", "first"]
OnError = Literal["raise", "token", "skip"]
Keywords = Mapping[str, int] | Mapping[bytes, int]
Path = str | os.PathLike[str]
# The fields that hold a lexer's patterns, or else a rule file's name and contents.
_Source = dict[str, Any] | tuple[str, bytes]

FLAG_LETTERS = {re.I: "i", re.M: "m", re.S: "s", re.X: "x", re.A: "a", re.U: ""}
# No modes stands for the mode "main".
_DEFAULT_RULE_FIELDS: dict[str, Any] = {
    "flags": "",
    "kind": None,
    "modes": (),
    "push": None,
    "pop": False,
    "goto": None,
    "skip": False,
    "action": None,
}


class Rule(NamedTuple):
    r"""A named pattern, and what its matches do.

    Args:
        name: The name of its tokens. Rules may share one.
        pattern: A regular expression that does not match the empty string.
        kind: The number of its tokens, from 0 to 2**31 - 1. The default is the rule's index.
        mode: The mode in which the rule applies, or a list of modes. Scans start in `"main"`.
        push: A mode to enter after a match, while the current one is saved on a stack.
        pop: Whether to return, after a match, to the mode on top of that stack.
        goto: A mode to enter after a match, in place of the current one.
        action: What gives its tokens their value: `"integer"`, `"float"`, `"lower"`, `"unquote"`,
            or a callable that takes the token's text.

    >>> from lexloom import Lexer, Rule
    >>> lexer = Lexer([Rule("number", r"\d+", kind=7, action="integer")])
    >>> [(token.kind, token.value) for token in lexer.scan("42")]
    [(7, 42)]
    """

    name: str
    pattern: str
    kind: int | None = None
    mode: str | Sequence[str] = "main"
    push: str | None = None
    pop: bool = False
    goto: str | None = None
    action: Action | None = None


Rule.__module__ = "lexloom"


class Verilog(NamedTuple):
    """A lexer in hardware.

    Args:
        core: The text of the Verilog module `lexloom_core`.
        image: The contents of its tables, for `$readmemh`.

    >>> from lexloom import Lexer
    >>> "module lexloom_core" in Lexer.preset("json").to_verilog().core
    True
    """

    core: str
    image: str


def flag_letters(flags: int) -> str:
    """Spells flags of `re` as the letters that a pattern would use for them."""
    remaining = int(flags)
    if not remaining:
        return ""
    letters = ""
    for flag, letter in FLAG_LETTERS.items():
        if remaining & flag.value:
            letters += letter
            remaining &= ~flag.value
    if remaining:
        raise RuleError(f"{re.RegexFlag(remaining)!r} is not supported")
    return letters


def _as_list(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _rule_fields(given: Rule | tuple[str, str]) -> dict[str, Any]:
    """Checks the types in a rule, and returns its fields."""
    is_pair = isinstance(given, (tuple, list)) and len(given) == 2
    if not is_pair and not isinstance(given, Rule):
        raise TypeError(f"a rule is a Rule or a pair of a name and a pattern, not {given!r}")
    name, pattern = given[0], given[1]
    if not isinstance(name, str) or not isinstance(pattern, str):
        raise TypeError(f"a rule's name and pattern must be str, not {name!r} and {pattern!r}")
    fields = _DEFAULT_RULE_FIELDS | {"name": name, "pattern": pattern}
    if isinstance(given, Rule):
        fields |= _option_fields(given)
    return fields


def _option_fields(rule: Rule) -> dict[str, Any]:
    """Checks and returns the fields that a `Rule` has beyond its name and its pattern."""
    name, _, kind, mode, push, pop, goto, action = rule
    modes = _as_list(mode)
    if not modes or not all(isinstance(mode, str) for mode in (*modes, push or "", goto or "")):
        raise RuleError(f'rule "{name}": mode, push and goto must name modes')
    if kind is not None and not (isinstance(kind, SupportsIndex) and 0 <= int(kind) < 2**31):
        raise RuleError(f'rule "{name}": a kind is an integer, not negative and below 2**31')
    return {
        "kind": kind,
        "modes": modes,
        "push": push,
        "pop": bool(pop),
        "goto": goto,
        "action": action,
    }


def _rules_source(rules: Iterable[Rule | tuple[str, str]]) -> _Source:
    return {"rules": [_rule_fields(rule) for rule in rules], "definitions": [], "alternation": None}


def _alternation_source(pattern: str, letters: str) -> _Source:
    return {"rules": [], "definitions": [], "alternation": {"pattern": pattern, "flags": letters}}


class Lexer(_native.Lexer):
    r"""Turns text into tokens. Any number of threads may use one lexer at the same time.

    Args:
        rules: `Rule`s or pairs of a name and a pattern, or a mapping from names to patterns.
        policy: Which match wins: the `"longest"`, or that of the `"first"` rule that matches.
        skip: The names of the rules whose matches yield no token.
        on_error: What becomes of text that no rule matches. `"raise"` raises `LexError`,
            `"token"` makes each run of it a token of kind -1, and `"skip"` drops it.
        keywords: A mapping from keywords to their kinds. A keyword wins over a rule's match that
            is no longer than it. A `Lexicon` is shared, and any other mapping is copied.
        whole_words: Whether a keyword must not end in the middle of a word.

    A mistake in a rule raises `RuleError`.

    >>> from lexloom import Lexer
    >>> lexer = Lexer([("space", r"\s+"), ("if", "if"), ("name", r"\w+")], skip=["space"])
    >>> [(token.name, token.text) for token in lexer.scan("if iffy")]
    [('if', 'if'), ('name', 'iffy')]
    """

    __module__ = "lexloom"
    _keywords: Lexicon

    def __new__(
        cls,
        rules: Iterable[Rule | tuple[str, str]] | Mapping[str, str],
        policy: Policy = "longest",
        skip: Iterable[str] = (),
        on_error: OnError = "raise",
        keywords: Keywords | None = None,
        whole_words: bool = True,
    ) -> Self:
        return cls._compile(
            _rules_source(rules.items() if isinstance(rules, Mapping) else rules),
            policy=policy,
            skip=skip,
            on_error=on_error,
            keywords=keywords,
            whole_words=whole_words,
        )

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
        r"""Compiles one `pattern` in the syntax of `re`, whose groups are the tokens.

        A token's kind is `lastindex - 1`. Its name is its group's, or else its kind in digits.
        `flags` are those of `re`, and `actions` maps names to actions. `skip`, `on_error`,
        `keywords` and `whole_words` are as for `Lexer`.

        >>> from lexloom import Lexer
        >>> [token.name for token in Lexer.from_alternation(r"(?P<word>[a-z]+)|(\d)").scan("a1")]
        ['word', '1']
        """
        if isinstance(pattern, re.Pattern):
            flags |= pattern.flags
            pattern = pattern.pattern
        if not isinstance(pattern, str):
            raise TypeError("the pattern must be str, even to scan bytes")
        return cls._compile(
            _alternation_source(pattern, flag_letters(flags)),
            skip=skip,
            on_error=on_error,
            actions=actions,
            keywords=keywords,
            whole_words=whole_words,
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
        """Compiles the rule file at `path`.

        `policy`, `skip`, `on_error`, `keywords` and `whole_words` are as for `Lexer`, and `actions`
        maps rules' names to actions. Those that are given override the file, and `skip` replaces
        its whole set of skipped rules.
        """
        with open(path, "rb") as file:
            contents = file.read()
        return cls._compile(
            (os.fsdecode(path), contents),
            policy=policy,
            skip=skip,
            on_error=on_error,
            actions=actions,
            keywords=keywords,
            whole_words=whole_words,
        )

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
        """Compiles the built-in lexer with this `name`: `"words"`, `"json"`, `"c"` or `"xml"`.

        `skip`, `on_error`, `actions`, `keywords` and `whole_words` are as for `from_file`. Each
        preset skips its rule `space`, unless `skip` is given.

        >>> from lexloom import Lexer
        >>> Lexer.preset("words", skip=[])("it's 5")
        ["it's", ' ', '5']
        """
        return cls._compile(
            (name, _native.preset(name)),
            skip=skip,
            on_error=on_error,
            actions=actions,
            keywords=keywords,
            whole_words=whole_words,
        )

    @classmethod
    def _compile(
        cls,
        source: _Source,
        *,
        policy: Policy | None = None,
        skip: Iterable[str] | None = None,
        on_error: OnError | None,
        actions: Mapping[str, Action] | None = None,
        keywords: Keywords | None,
        whole_words: bool,
        allow_ambiguous_patterns: bool = False,
    ) -> Self:
        """Compiles `source`, and overrides it with each setting that is not `None`."""
        if keywords is not None and not isinstance(keywords, Mapping):
            raise TypeError("keywords must be a mapping from each to its kind")
        lexicon = keywords if isinstance(keywords, Lexicon) else Lexicon(keywords or ())
        # The rule of an unnamed group may be given by its number, so names are converted to str.
        settings = {
            "policy": policy,
            "skip": None if skip is None else [str(name) for name in _as_list(skip)],
            "on_error": on_error,
            "actions": [(str(name), action) for name, action in dict(actions or {}).items()],
            "keywords": lexicon,
            "whole_words": whole_words,
            "allow_ambiguous_patterns": allow_ambiguous_patterns,
        }
        self = super().__new__(cls, source, settings)
        self._keywords = lexicon
        return self

    @property
    def keywords(self) -> Lexicon:
        """The live keywords, which may change at any time. A key's value is its token's kind."""
        return self._keywords

    def __call__(self, text: str) -> list[str]:
        """Returns the texts of the tokens of `text`, so that a lexer can serve as a tokenizer."""
        return self.scan(text).texts()

    def stream(self, file: IO[str] | IO[bytes] | Path) -> Iterator[Token]:
        """Yields the tokens that `scan(file.read())` would give, in bounded memory.

        `file` is open for text or bytes, or is a path, which is read as UTF-8 text. The tokens
        before an error are yielded before it is raised.
        """
        return chain.from_iterable(batch._detached() for batch in self.stream_batches(file))

    def stream_batches(self, file: IO[str] | IO[bytes] | Path) -> Iterator[Tokens]:
        """Yields the tokens of `stream(file)` as `Tokens`, many at a time."""
        if isinstance(file, str | os.PathLike):
            with open(file, encoding="utf-8-sig", errors="surrogateescape", newline="") as opened:
                yield from self.stream_batches(opened)
            return
        if not hasattr(file, "read"):
            raise TypeError(f"expected an open file or a path, not {type(file).__name__}")
        stream = _native.Stream(self, file)
        while (batch := stream.next_batch()) is not None:
            if len(batch) > 0:
                yield batch

    def to_verilog(self) -> Verilog:
        """Writes a synthesizable core that gives this lexer's tokens, with its present keywords.

        A rule that needs backtracking raises `RuleError`.
        """
        return Verilog(*self._verilog())

    def __repr__(self) -> str:
        return f"<Lexer: {', '.join(dict.fromkeys(self.names.values()))}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return self._unpickle, (pack(**self._spec(), keywords=self._keywords),)

    @classmethod
    def _unpickle(cls, state: Mapping[str, Any]) -> Self:
        settings = unpack(state)
        source = {name: settings.pop(name) for name in ("rules", "definitions", "alternation")}
        # A stored lexer must load even if this release would refuse its patterns as ambiguous.
        return cls._compile(source, **settings, allow_ambiguous_patterns=True)

    @classmethod
    def _build(cls, form: str, given: Any, *values: Any) -> Self:
        """Loads a pickle of version 1, which names this method."""
        source: _Source
        if form == "rules":
            source = _rules_source(Rule(*fields) for fields in given)
        elif form == "alternation":
            source = _alternation_source(*given)
        else:
            source = given
        names = "policy", "skip", "on_error", "actions", "keywords", "whole_words"
        settings = dict(zip(names, values, strict=True))
        return cls._compile(source, **settings, allow_ambiguous_patterns=True)
