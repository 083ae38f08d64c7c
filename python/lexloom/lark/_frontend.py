"""Lark's own parser objects over the native tables, for errors and interactive parsing.

Rules, rows of the table and callbacks become Python objects only when something looks at them.
"""

from collections.abc import Callable, Iterator, Mapping
from copy import copy
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from lark import Token
from lark.common import LexerConf, ParserConf
from lark.exceptions import UnexpectedInput, UnexpectedToken
from lark.parser_frontends import ParsingFrontend, PostLexConnector, _wrap_lexer
from lark.parsers.lalr_analysis import IntParseTable, Reduce, Shift
from lark.parsers.lalr_interactive_parser import InteractiveParser
from lark.parsers.lalr_parser import LALR_Parser, _Parser
from lark.parsers.lalr_parser_state import ParserState

from lexloom.lark._cached import cached_property
from lexloom.lark._lexer import NativeLexer, update_state

if TYPE_CHECKING:
    from lexloom.lark._lark import Lark

# Resuming natively copies the stacks, so a deep parse that stops often would take quadratic time.
# Beyond this depth, Lark's own loop takes over.
MAX_RESUMED_DEPTH = 200
_indenter_settings = attrgetter(
    *("NL_type", "INDENT_type", "DEDENT_type", "OPEN_PAREN_types", "CLOSE_PAREN_types", "tab_len"),
    *("process", "handle_NL"),
)


class Rows(Mapping[int, dict[str, Any]]):
    """For each state, the action on each symbol."""

    def __init__(self, lark: "Lark") -> None:
        self._lark = lark
        self._rows: dict[int, dict[str, Any]] = {}

    def __getitem__(self, state: int) -> dict[str, Any]:
        if state not in self._rows:
            if state not in range(len(self)):
                raise KeyError(state)
            self._rows[state] = {
                name: (Reduce, self._lark.rules[index]) if reduces else (Shift, index)
                for name, reduces, index in self._lark._native.actions(state)
            }
        return self._rows[state]

    def __len__(self) -> int:
        return self._lark._state_count

    def __iter__(self) -> Iterator[int]:
        return iter(range(len(self)))


class LazyMapping(Mapping[Any, Any]):
    """A mapping that is made when it is first read."""

    def __init__(self, make: Callable[[], Mapping[Any, Any]]) -> None:
        self._make = make

    @cached_property
    def _made(self) -> Mapping[Any, Any]:
        return self._make()

    def __getitem__(self, key: Any) -> Any:
        return self._made[key]

    def __contains__(self, key: Any) -> bool:
        return key in self._made

    def __len__(self) -> int:
        return len(self._made)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._made)


class NativeLoop(_Parser):
    """Runs the native parsing loop where it can, and otherwise Lark's loop over our tables."""

    def __init__(self, lark: "Lark", lexer: Any, native_lexer: NativeLexer | None) -> None:
        starts = list(dict.fromkeys(lark.options.start))
        start_states = {start: state for state, start in enumerate(starts)}
        end_states = dict(zip(starts, lark._accepting_states, strict=True))
        table = IntParseTable(Rows(lark), start_states, end_states)
        callbacks: Any = LazyMapping(lark._base_callbacks)
        super().__init__(table, callbacks, lark.options.debug)
        self._lexer, self._native_lexer = lexer, native_lexer
        self._postlex: Any = lark.options.postlex
        # The settings that the native indenter was built from, if it is in use.
        self._indenter = None
        if self._postlex and not lark._engine.needs_postlex:
            self._indenter = tuple(map(copy, _indenter_settings(self._postlex)))

    def is_current(self) -> bool:
        """Whether the lexer and the post-lexer are still those that the engine was built from."""
        if not self._postlex:
            return True
        if (
            self._lexer.postlexer is not self._postlex
            or self._lexer.lexer is not self._native_lexer
        ):
            return False
        return self._indenter is None or self._indenter == _indenter_settings(self._postlex)

    def dump_stack(self, state_stack: list[int]) -> None:
        """Prints what Lark does under `debug=True`, when a callback raises."""
        if self.debug:
            lines = [f"{depth}) {state}" for depth, state in enumerate(state_stack)]
            print("", "STATE STACK DUMP", "-" * 16, *lines, "", sep="\n")

    def parse_from_state(self, state: ParserState[Any], last_token: Token | None = None) -> Any:
        lexer, lexer_state = self._native_lexer, state.lexer.state
        is_unedited = (
            state.lexer.lexer is self._lexer
            and state.parse_conf.callbacks is self.callbacks
            and self.is_current()
        )
        is_deep = len(state.state_stack) > MAX_RESUMED_DEPTH
        if lexer is None or lexer_state is None or not is_unedited or is_deep:
            return super().parse_from_state(state, last_token)
        tokens = lexer.open(lexer_state, state.position)
        processed = None
        if lexer.engine.needs_postlex:
            processed = iter(self._postlex.process(lexer.checked(tokens, lexer_state, state)))
        stacks = state.state_stack, state.value_stack
        stopped = lexer.engine.resume(*stacks, last_token, tokens, processed)
        if not tokens.is_stuck:
            update_state(lexer_state, tokens.place())
        return self.finish(state, stopped)

    def finish(self, state: ParserState[Any], stopped: dict[str, Any]) -> Any:
        """Copies the native stacks into `state`, and returns the result or raises as Lark does."""
        state.state_stack[:] = stopped["states"]
        state.value_stack[:] = stopped["values"]
        if stopped["is_complete"]:
            return state.value_stack[-1]
        token, error = stopped["token"], stopped["error"]
        try:
            if error is not None:
                raise error
            if token is None:
                assert self._native_lexer
                assert state.lexer.state
                self._native_lexer.raise_no_match(state.lexer.state, state, state.position)
            expected = {name for name in self.parse_table.states[state.position] if name.isupper()}
            raise UnexpectedToken(token, expected, state=state)
        except UnexpectedInput as unexpected:
            unexpected.interactive_parser = InteractiveParser(self, state, state.lexer)
            raise
        except Exception:
            self.dump_stack(state.state_stack)
            raise


class NativeParser(LALR_Parser):
    """Lark's `LALR_Parser`, without the analysis of the grammar in its constructor."""

    def __init__(self, loop: NativeLoop) -> None:
        self.parser = loop
        self._parse_table: Any = loop.parse_table


class Frontend(ParsingFrontend):
    """The `parser` attribute of a `Lark`, which joins a lexer and a parser."""

    skip_lexer = False

    def __init__(self, lark: "Lark") -> None:
        self._lark = lark
        self.options = options = lark.options
        native_lexer = None
        self.lexer: Any
        if isinstance(options.lexer, type):
            self.lexer = _wrap_lexer(options.lexer)(lark.lexer_conf)
        else:
            self.lexer = native_lexer = lark._lexer(lark._engine, options.lexer == "contextual")
        if options.postlex:
            self.lexer = PostLexConnector(self.lexer, options.postlex)
        self.loop = NativeLoop(lark, self.lexer, native_lexer)
        self.parser = NativeParser(self.loop)
        self._is_used = False
        self._has_postlex = bool(options.postlex)
        # Maps each `start` that the engine can parse from without these objects to its state.
        self.direct_starts: dict[str | None, int] = {}
        if native_lexer and not native_lexer.engine.needs_postlex:
            self.direct_starts.update(self.loop.parse_table.start_states.items())
            if len(options.start) == 1:
                self.direct_starts[None] = 0

    def __setattr__(self, name: str, value: Any) -> None:
        # Whoever replaces a part, such as `lexer`, expects each parse to go through it.
        if not name.startswith("_") and "direct_starts" in vars(self):
            self.direct_starts.clear()
        super().__setattr__(name, value)

    def prepare(self) -> None:
        """Switches to Lark's own lexer if the terminals or callbacks were edited.

        Lark reads those at its first parse, so edits count until then.
        """
        if self._is_used:
            return
        holder: Any = self.lexer if isinstance(self.lexer, PostLexConnector) else self
        if isinstance(holder.lexer, NativeLexer) and (edited := self._lark._edited_lexer()):
            holder.lexer = edited
        self._is_used = True

    def direct_start(self, start: str | None) -> int | None:
        """The start state, if the engine alone may parse a whole text."""
        if not self._is_used:
            self.prepare()
        if self._has_postlex and not self.loop.is_current():
            return None
        return self.direct_starts.get(start)

    def _make_lexer_thread(self, text: Any) -> Any:
        self.prepare()
        return super()._make_lexer_thread(text)

    @property
    def lexer_conf(self) -> LexerConf:  # type: ignore[override]
        return self._lark.lexer_conf

    @cached_property
    def parser_conf(self) -> ParserConf:  # type: ignore[override]
        conf = ParserConf(self._lark.rules, self.loop.callbacks, self.options.start)
        conf.parser_type = "lalr"
        return conf

    def _verify_start(self, start: str | None = None) -> Any:
        starts = self.options.start
        if start in starts or (start is None and len(starts) == 1):
            return start or starts[0]
        return super()._verify_start(start)

    def parse(self, text: Any, start: str | None = None, on_error: Any = None) -> Any:
        start = self._verify_start(start)
        return self.parser.parse(self._make_lexer_thread(text), start, on_error)
