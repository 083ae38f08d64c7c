"""Switches every use of Lark in the process to Lexloom.

Lark's classes are patched in place, so it does not matter who has imported or subclassed them.
"""

import functools

import logging
import pickle
import types
from collections.abc import Callable
from typing import Any, Self

from lark import Lark as BaseLark
from lark.exceptions import GrammarError, LexError, UnexpectedInput

from lexloom import _pickles
from lexloom.lark import _walks
from lexloom.lark._cached import cached_property
from lexloom.lark._lark import Lark, larks_load
from lexloom.lark._versions import LARK

_larks_init = BaseLark.__init__
_larks_parse = BaseLark.parse
# Each patch that is in place: a class, a name, Lark's method and ours.
_patches: list[tuple[type, str, Any, Any]] = []


def install() -> None:
    """Makes every later use of `lark` in this process run on Lexloom.

    That covers `Lark` and its subclasses, transformers, visitors and interpreters. What Lexloom
    cannot do exactly runs on Lark's own code, and the logger `lexloom.lark` says why.

    >>> import lark, lexloom.lark
    >>> lexloom.lark.install()
    >>> isinstance(lark.Lark('start: "a"'), lexloom.lark.Lark)
    True
    >>> lexloom.lark.uninstall()
    """
    if _patches or not LARK.is_usable():
        return
    methods = {kind: _walks.replacements(kind) for kind in _walks.CLASSES}
    methods[BaseLark] = {"__init__": _init, "_load": _load}
    for kind, named in methods.items():
        for name, ours in named.items():
            larks = vars(kind)[name]
            if not _walks.is_larks(larks):
                _explain(f"the program has patched {kind.__name__}.{name}")
                continue
            _patches.append((kind, name, larks, ours))
            setattr(kind, name, ours)


def uninstall() -> None:
    """Undoes `install`. The parsers that were built meanwhile go on running on Lexloom."""
    while _patches:
        kind, name, larks, ours = _patches.pop()
        if vars(kind)[name] is ours:
            setattr(kind, name, larks)


@functools.lru_cache(maxsize=100)
def _explain(reason: str) -> None:
    """Logs each reason once, since a program may build the same parser for every text."""
    logging.getLogger("lexloom.lark").warning("Lexloom leaves this to Lark's own code: %s", reason)


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0].removeprefix("error: ")


class Installed(Lark):
    """What an instance of Lark's class becomes. It hands to Lark whatever Lexloom refuses."""

    _is_left_to_lark = False

    def __init__(self, grammar: Any, **options: Any) -> None:
        open_grammar = _rereadable(grammar)
        self._build_or_leave(
            lambda: Lark.__init__(self, open_grammar(), **options),
            lambda: _larks_init(self, open_grammar(), **options),
        )

    def _load(self, f: Any, **kwargs: Any) -> Self:
        if self._is_left_to_lark:
            return larks_load(self, f, **kwargs)  # type: ignore[no-any-return]
        saved = f if isinstance(f, dict) else pickle.load(f)
        self._build_or_leave(
            lambda: Lark._load(self, saved, **kwargs), lambda: larks_load(self, saved, **kwargs)
        )
        return self

    def _may_run_natively(self) -> bool:
        return not self._is_left_to_lark and super()._may_run_natively()

    def _build_or_leave(self, ours: Callable[[], Any], larks: Callable[[], Any]) -> None:
        earlier = dict(vars(self))
        reason = "a subclass overrides a step of Lark's constructor"
        if self._may_run_natively():
            try:
                ours()
                return
            except Exception as error:
                reason = _first_line(error)
        vars(self).clear()
        vars(self).update(earlier, _is_left_to_lark=True)
        # If the fault is the user's, Lark now raises its own error.
        larks()
        _explain(reason)

    def parse(self, text: Any, start: str | None = None, on_error: Any = None) -> Any:
        # Someone has patched the method since, and expects the patch to be called.
        if BaseLark.parse is not _larks_parse:
            return BaseLark.parse(self, text, start, on_error)
        try:
            return Lark.parse(self, text, start, on_error)
        except Exception as error:
            if not self._is_refusal(error):
                raise
            reason = _first_line(error)
        result = self._larks_own.parse(text, start, on_error)
        _explain(reason)
        return result

    def _is_refusal(self, error: Exception) -> bool:
        """Whether Lexloom has refused a text that Lark may take, such as one past a limit."""
        refusals: tuple[type, ...] = LexError, GrammarError, OverflowError
        # A transformer's built-in callbacks, such as `float`, leave no frame of their own.
        if self.options.transformer is None:
            refusals += ValueError, TypeError
        if isinstance(error, UnexpectedInput) or not isinstance(error, refusals):
            return False
        innermost = error.__traceback__
        while innermost and innermost.tb_next:
            innermost = innermost.tb_next
        return bool(innermost and innermost.tb_frame.f_globals.get("__package__") == __package__)

    @cached_property
    def _larks_own(self) -> Lark:
        state = _pickles.unpack(Lark.__getstate__(self))
        parser = Installed.__new__(Installed)
        parser._is_left_to_lark = True
        parser._restore(**state | {"attributes": {"source_path": self.source_path}})
        return parser


def _rereadable(grammar: Any) -> Callable[[], Any]:
    """Returns a function that gives the grammar. A file is read once, since Lark may need it too."""
    if not hasattr(grammar, "read"):
        return lambda: grammar
    text = grammar.read()
    attributes = {"name": grammar.name} if hasattr(grammar, "name") else {}
    return lambda: types.SimpleNamespace(read=lambda: text, **attributes)


def _switch(parser: BaseLark) -> Installed | None:
    """Changes the class of a new parser. For a subclass, ours goes between that one and Lark's."""
    kind = type(parser)
    try:
        parser.__class__ = Installed if kind is BaseLark else _with_installed(kind)
    except TypeError as error:
        _explain(f"the subclass {kind.__name__} cannot be extended ({error})")
    return parser if isinstance(parser, Installed) else None


@functools.lru_cache(maxsize=100)
def _with_installed(kind: type) -> type:
    names = {name: getattr(kind, name) for name in ("__module__", "__qualname__", "__doc__")}
    return type(kind)(kind.__name__, (kind, Installed), names)  # type: ignore[no-any-return, misc]


@functools.wraps(_larks_init)
def _init(self: BaseLark, grammar: Any, **options: Any) -> None:
    # One of our own parsers comes here only to run Lark's constructor.
    switched = None if isinstance(self, Lark) else _switch(self)
    if switched is None:
        _larks_init(self, grammar, **options)
    else:
        Installed.__init__(switched, grammar, **options)


def _load(self: BaseLark, f: Any, **kwargs: Any) -> Any:
    switched = None if isinstance(self, Lark) else _switch(self)
    if switched is None:
        return larks_load(self, f, **kwargs)
    return Installed._load(switched, f, **kwargs)
