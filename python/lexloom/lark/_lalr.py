"""Lark's own LALR parser objects over the native tables, for errors and interactive parsing.

Rules, rows of the table and callbacks become Python objects only when something looks at them.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from lark import Token
from lark.exceptions import UnexpectedInput, UnexpectedToken
from lark.parsers.lalr_analysis import IntParseTable, Reduce, Shift
from lark.parsers.lalr_interactive_parser import InteractiveParser
from lark.parsers.lalr_parser import LALR_Parser, _Parser
from lark.parsers.lalr_parser_state import ParserState

from lexloom.lark._cached import cached_property
from lexloom.lark._frontend import Frontend
from lexloom.lark._lexer import update_state

if TYPE_CHECKING:
    from lexloom.lark._lark import Lark

# Resuming natively copies the stacks, so a deep parse that stops often would take quadratic time.
# Beyond this depth, Lark's own loop takes over.
MAX_RESUMED_DEPTH = 200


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

    def __init__(self, lark: "Lark", frontend: Frontend) -> None:
        # A parse from the nth start rule begins in state n.
        start_states = dict(frontend.start_indices)
        end_states = dict(zip(start_states, lark._accepting_states, strict=True))
        table = IntParseTable(Rows(lark), start_states, end_states)
        callbacks: Any = LazyMapping(lark._base_callbacks)
        super().__init__(table, callbacks, lark.options.debug)
        self._frontend = frontend

    def dump_stack(self, state_stack: list[int]) -> None:
        """Prints what Lark does under `debug=True`, when a callback raises."""
        if self.debug:
            lines = [f"{depth}) {state}" for depth, state in enumerate(state_stack)]
            print("", "STATE STACK DUMP", "-" * 16, *lines, "", sep="\n")

    def parse_from_state(self, state: ParserState[Any], last_token: Token | None = None) -> Any:
        frontend = self._frontend
        lexer, lexer_state = frontend.native_lexer, state.lexer.state
        is_unedited = (
            state.lexer.lexer is frontend.built_lexer
            and state.parse_conf.callbacks is self.callbacks
            and frontend.is_current()
        )
        is_deep = len(state.state_stack) > MAX_RESUMED_DEPTH
        if lexer is None or lexer_state is None or not is_unedited or is_deep:
            return super().parse_from_state(state, last_token)
        tokens = lexer.open(lexer_state, state.position)
        processed = None
        if lexer.engine.needs_postlex:
            processed = iter(frontend.postlex.process(lexer.checked(tokens, lexer_state, state)))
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
                assert self._frontend.native_lexer
                assert state.lexer.state
                self._frontend.native_lexer.raise_no_match(state.lexer.state, state, state.position)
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


class LalrFrontend(Frontend):
    def __init__(self, lark: "Lark") -> None:
        super().__init__(lark)
        self.loop = NativeLoop(lark, self)
        self.parser = NativeParser(self.loop)
        self.allow_direct_starts()

    def _callbacks(self) -> Any:
        return self.loop.callbacks

    def parse(self, text: Any, start: str | None = None, on_error: Any = None) -> Any:
        start = self._verify_start(start)
        return self.parser.parse(self._make_lexer_thread(text), start, on_error)
