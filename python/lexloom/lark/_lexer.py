"""Lark's lexer interface over the native scanner."""

from collections.abc import Callable, Iterator
from typing import Any, NoReturn

from lark import Token
from lark.exceptions import UnexpectedCharacters, UnexpectedToken
from lark.lexer import Lexer, LexerState, TerminalDef
from lark.utils import TextSlice

from lexloom import _native
from lexloom.lark._cached import cached_property

# Attributes that describe a lexer. Lark's own lexer answers for them.
READ_ONLY = {"terminals", "terminals_by_name", "ignore_types", "root_lexer", "lexers"}
# Attributes whose values the native engine has fixed.
COMPILED_IN = {"callback", "user_callbacks", "newline_types", "g_regex_flags", "use_bytes"}


class NativeLexer(Lexer):
    """A basic or contextual lexer. As in Lark, a `position` is a state of the parser."""

    def __init__(
        self,
        engine: _native.LarkEngine,
        is_contextual: bool,
        terminals_by_name: Callable[[], dict[str, TerminalDef]],
        make_base_lexer: Callable[[], Lexer],
    ) -> None:
        self.engine = engine
        self._is_contextual = is_contextual
        self._terminals_by_name = terminals_by_name
        self._make_base_lexer = make_base_lexer

    @cached_property
    def _base_lexer(self) -> Lexer:
        return self._make_base_lexer()

    def __getattr__(self, name: str) -> Any:
        """Takes the descriptive attributes from Lark's own lexer, which is built on demand."""
        if name not in READ_ONLY:
            raise AttributeError(f"Lexloom's lexer has no attribute {name!r}")
        return getattr(self._base_lexer, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in READ_ONLY or name in COMPILED_IN:
            raise AttributeError(f"Lexloom's lexer is compiled, so its {name} cannot be changed")
        super().__setattr__(name, value)

    def lex(self, lexer_state: LexerState, parser_state: Any) -> Iterator[Token]:
        """Reads both states anew for each token, since the caller may change them in between."""
        while True:
            position = parser_state.position if self._is_contextual else None
            token, is_stuck = self._next(lexer_state, position)
            if is_stuck:
                self.raise_no_match(lexer_state, parser_state, position)
            if token is None:
                return
            yield token

    def open(
        self, state: LexerState, position: int | None, wants_few: bool = False
    ) -> _native.LarkTokens:
        """Starts to read tokens from where `state` is."""
        if not isinstance(state.text, TextSlice):
            raise TypeError(f"expected str, bytes or a TextSlice, not {type(state.text).__name__}")
        counter = state.line_ctr
        place = counter.char_pos, counter.line, counter.line_start_pos, state.last_token
        text, end = state.text.text, state.text.end
        return _native.LarkTokens(self.engine, text, end, place, position, wants_few)

    def checked(
        self, tokens: _native.LarkTokens, state: LexerState, parser_state: Any
    ) -> Iterator[Token]:
        """Yields `tokens`, updates `state`, and raises Lark's error if they ended early."""
        # Unlike `yield from`, a loop lets other threads have their turn.
        for token in tokens:  # noqa: UP028
            yield token
        update_state(state, tokens.place())
        if tokens.is_stuck:
            self.raise_no_match(state, parser_state, tokens.state)

    def raise_no_match(
        self, state: LexerState, parser_state: Any, position: int | None
    ) -> NoReturn:
        """Raises Lark's error for a place where none of the allowed terminals matches."""
        counter, last, names = state.line_ctr, state.last_token, self._terminals_by_name()
        allowed = set(self.engine.tried(position)) or {"<END-OF-FILE>"}
        place = state.text.text, counter.char_pos, counter.line, counter.column
        details = {"state": parser_state, "terminals_by_name": names}
        # If another terminal matches here, a contextual lexer reports that token instead.
        if self._is_contextual and (token := self._next(state, None)[0]) is not None:
            raise UnexpectedToken(token, allowed, token_history=[last], **details)
        raise UnexpectedCharacters(*place, allowed, token_history=last and [last], **details)

    def _next(self, state: LexerState, position: int | None) -> tuple[Token | None, bool]:
        """Reads one token, and says whether no terminal matched."""
        tokens = self.open(state, position, wants_few=True)
        try:
            return next(tokens, None), tokens.is_stuck
        finally:
            update_state(state, tokens.place())


def update_state(state: LexerState, place: tuple[int, int, int, Token | None]) -> None:
    """Moves Lark's `state` to the place that the native lexer has reached."""
    counter = state.line_ctr
    counter.char_pos, counter.line, counter.line_start_pos, state.last_token = place
    counter.column = counter.char_pos - counter.line_start_pos + 1
