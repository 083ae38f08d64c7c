"""Lark's lexer interface over the native scanner."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NoReturn

from lark import Token
from lark.exceptions import UnexpectedCharacters, UnexpectedToken
from lark.lexer import Lexer, LexerState, TerminalDef
from lark.utils import TextSlice

from lexloom import _native

DESCRIPTIONS = {"terminals", "terminals_by_name", "ignore_types", "root_lexer", "lexers"}
SETTINGS = {"callback", "user_callbacks", "newline_types", "g_regex_flags", "use_bytes"}


class NativeLexer(Lexer):
    def __init__(
        self,
        engine: _native.LarkEngine,
        is_contextual: bool,
        terminals_by_name: Callable[[], dict[str, TerminalDef]],
        larks_own: Callable[[], Lexer],
    ) -> None:
        self.engine = engine
        self._is_contextual = is_contextual
        self._terminals_by_name = terminals_by_name
        self._make_larks_own = larks_own

    @cached_property
    def _larks_own(self) -> Lexer:
        return self._make_larks_own()

    def __getattr__(self, name: str) -> Any:
        """What only describes a lexer comes from Lark's, which is made for the purpose."""
        if name not in DESCRIPTIONS:
            raise AttributeError(f"Lexloom's lexer has no attribute {name!r}")
        return getattr(self._larks_own, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in DESCRIPTIONS or name in SETTINGS:
            raise AttributeError(f"Lexloom's lexer is compiled, so its {name} cannot be changed")
        super().__setattr__(name, value)

    def lex(self, lexer_state: LexerState, parser_state: Any) -> Iterator[Token]:
        """Reads both states anew for each token, since the caller may change them in between."""
        while True:
            position = parser_state.position if self._is_contextual else None
            token, is_stuck = self._next(lexer_state, position)
            if is_stuck:
                self.refuse(lexer_state, parser_state, position)
            if token is None:
                return
            yield token

    def open(self, state: LexerState, position: int | None, few: bool) -> _native.LarkTokens:
        if not isinstance(state.text, TextSlice):
            raise TypeError(f"expected str, bytes or a TextSlice, not {type(state.text).__name__}")
        counter = state.line_ctr
        place = counter.char_pos, counter.line, counter.line_start_pos, state.last_token
        text, end = state.text.text, state.text.end
        return _native.LarkTokens(self.engine, text, end, place, position, few)

    def checked(
        self, tokens: _native.LarkTokens, state: LexerState, parser_state: Any
    ) -> Iterator[Token]:
        """The tokens, and then an error if they end early."""
        # Unlike `yield from`, a loop lets other threads have their turn.
        for token in tokens:  # noqa: UP028
            yield token
        move(state, tokens.place())
        if tokens.is_stuck:
            self.refuse(state, parser_state, tokens.state)

    def refuse(self, state: LexerState, parser_state: Any, position: int | None) -> NoReturn:
        """Raises Lark's error for a place where none of the allowed terminals matches."""
        counter, last, names = state.line_ctr, state.last_token, self._terminals_by_name()
        allowed = set(self.engine.tried(position)) or {"<END-OF-FILE>"}
        place = state.text.text, counter.char_pos, counter.line, counter.column
        details = {"state": parser_state, "terminals_by_name": names}
        if self._is_contextual and (token := self._next(state, None)[0]) is not None:
            raise UnexpectedToken(token, allowed, token_history=[last], **details)
        raise UnexpectedCharacters(*place, allowed, token_history=last and [last], **details)

    def _next(self, state: LexerState, position: int | None) -> tuple[Token | None, bool]:
        tokens = self.open(state, position, True)
        try:
            return next(tokens, None), tokens.is_stuck
        finally:
            move(state, tokens.place())


def move(state: LexerState, place: tuple[int, int, int, Token | None]) -> None:
    counter = state.line_ctr
    counter.char_pos, counter.line, counter.line_start_pos, state.last_token = place
    counter.column = counter.char_pos - counter.line_start_pos + 1
