"""A parser that leaves to Lark's own code whatever Lexloom refuses, for `install()`."""

import functools
import logging
import pickle
import types
from collections.abc import Callable
from typing import Any, Self

from lark import Lark as BaseLark
from lark.exceptions import GrammarError, LexError, UnexpectedInput
from lark.utils import TextSlice

from lexloom import _pickles
from lexloom.lark._cached import cached_property
from lexloom.lark._lark import Lark, larks_load
from lexloom.lark._views import LazyAttributes

larks_init = BaseLark.__init__
_larks_parse = BaseLark.parse
_larks_lex = BaseLark.lex


@functools.lru_cache(maxsize=100)
def explain(reason: str) -> None:
    """Logs each reason once, since a program may build the same parser for every text."""
    logging.getLogger("lexloom.lark").warning("Lexloom leaves this to Lark's own code: %s", reason)


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0].removeprefix("error: ")


class Installed(Lark):
    """The class that an instance of `lark.Lark` gets under `install()`."""

    _is_left_to_lark = False

    def __init__(self, grammar: Any, **options: Any) -> None:
        open_grammar = _rereadable(grammar)
        self._build_or_leave(
            lambda: Lark.__init__(self, open_grammar(), **options),
            lambda: larks_init(self, open_grammar(), **options),
        )

    def _load(self, f: Any, **kwargs: Any) -> Self:
        # Lark's own constructor calls this to read its cache.
        if self._is_left_to_lark:
            larks_load(self, f, **kwargs)
            return self
        saved = f if isinstance(f, dict) else pickle.load(f)
        self._build_or_leave(
            lambda: Lark._load(self, saved, **kwargs), lambda: larks_load(self, saved, **kwargs)
        )
        return self

    def _may_run_natively(self) -> bool:
        return not self._is_left_to_lark and super()._may_run_natively()

    def _build_or_leave(self, ours: Callable[[], Any], larks: Callable[[], Any]) -> None:
        vars(self).pop("_is_left_to_lark", None)
        try:
            ours()
        except Exception as error:
            reason = _first_line(error)
        else:
            if frontend := self._frontend:
                # `lark.Lark.parse`, which subclasses use, calls the frontend directly, so that
                # needs the fallback too. `setattr` would count as a user's edit.
                vars(frontend)["parse"] = functools.partial(
                    self._parse_or_fall_back, frontend.parse
                )
            return
        self._forget_parser()
        self._is_left_to_lark = True
        # If the fault is the user's, Lark now raises its own error, and nothing is logged.
        larks()
        explain(reason)

    # A program may patch these methods of Lark's at any time, and expects the patch to be called.

    def parse(self, *arguments: Any, **options: Any) -> Any:
        if BaseLark.parse is not _larks_parse:
            return super(LazyAttributes, self).parse(*arguments, **options)
        return self._parse_or_fall_back(super().parse, *arguments, **options)

    def lex(self, *arguments: Any, **options: Any) -> Any:
        if BaseLark.lex is not _larks_lex:
            return super(LazyAttributes, self).lex(*arguments, **options)
        return super().lex(*arguments, **options)

    def _parse_or_fall_back(
        self, parse: Any, text: Any, start: Any = None, on_error: Any = None
    ) -> Any:
        try:
            return parse(text, start, on_error)
        except Exception as error:
            # Any other input may have been used up.
            if not isinstance(text, str | bytes | TextSlice) or not self._is_refusal(error):
                raise
            explain(_first_line(error))
        return _larks_parse(self._larks_own, text, start, on_error)

    def _is_refusal(self, error: Exception) -> bool:
        """Whether Lexloom has refused a text that Lark may take, such as one past a limit."""
        refusals: tuple[type, ...] = LexError, GrammarError, OverflowError
        # A transformer's built-in callbacks, such as `float`, would look like native code below.
        if self.options.transformer is None:
            refusals += ValueError, TypeError
        if isinstance(error, UnexpectedInput) or not isinstance(error, refusals):
            return False
        # Native code has no frame, so its errors end in a frame of ours. A callback's do not.
        innermost = error.__traceback__
        while innermost and innermost.tb_next:
            innermost = innermost.tb_next
        return bool(innermost and innermost.tb_frame.f_globals.get("__package__") == __package__)

    @cached_property
    def _larks_own(self) -> Lark:
        state = _pickles.unpack(Lark.__getstate__(self))
        state["attributes"] = {"source_path": self.source_path}
        parser = Installed.__new__(Installed)
        parser._is_left_to_lark = True
        parser._restore(**state)
        return parser

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) if self._is_left_to_lark else super().__getstate__()

    def __setstate__(self, state: Any) -> None:
        if "_is_left_to_lark" in state:
            vars(self).update(state)
        else:
            super().__setstate__(state)


def _rereadable(grammar: Any) -> Callable[[], Any]:
    """Returns a function that gives the grammar anew. A file can be read only once."""
    if not hasattr(grammar, "read"):
        return lambda: grammar
    text = grammar.read()
    attributes = {"name": grammar.name} if hasattr(grammar, "name") else {}
    return lambda: types.SimpleNamespace(read=lambda: text, **attributes)
