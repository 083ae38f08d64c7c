"""The `parser` attribute of a `Lark`, as far as it is the same for both algorithms."""

from copy import copy
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from lark.common import LexerConf, ParserConf
from lark.parser_frontends import ParsingFrontend, PostLexConnector, _wrap_lexer

from lexloom.lark._cached import cached_property
from lexloom.lark._lexer import NativeLexer
from lexloom.lark._options import is_dynamic

if TYPE_CHECKING:
    from lexloom.lark._lark import Lark

_indenter_settings = attrgetter(
    *("NL_type", "INDENT_type", "DEDENT_type", "OPEN_PAREN_types", "CLOSE_PAREN_types", "tab_len"),
    *("process", "handle_NL"),
)


class Frontend(ParsingFrontend):
    """Joins a lexer and a parser, and notices when the user replaces or edits one of them."""

    def __init__(self, lark: "Lark") -> None:
        self._lark = lark
        self.options = options = lark.options
        self.skip_lexer = is_dynamic(options)
        self.postlex: Any = options.postlex
        self.native_lexer: NativeLexer | None = None
        self.built_lexer: Any = None
        if isinstance(options.lexer, type):
            self.built_lexer = _wrap_lexer(options.lexer)(lark.lexer_conf)
        elif not self.skip_lexer:
            self.native_lexer = lark._lexer(lark._engine, options.lexer == "contextual")
            self.built_lexer = self.native_lexer
        if self.postlex:
            self.built_lexer = PostLexConnector(self.built_lexer, self.postlex)
        if not self.skip_lexer:
            self.lexer: Any = self.built_lexer
        # The settings that the native indenter was built from, if it is in use.
        self._indenter = None
        if self.postlex and not lark._engine.needs_postlex:
            self._indenter = tuple(map(copy, _indenter_settings(self.postlex)))
        self.start_indices = {name: at for at, name in enumerate(dict.fromkeys(options.start))}
        self._is_used = False

    def allow_direct_starts(self) -> None:
        """Ends the construction. Any later assignment counts as the user's."""
        # Maps each `start` that the engine can parse from without these objects to its index.
        self.direct_starts: dict[str | None, int] = {}
        if not isinstance(self.options.lexer, type) and not self._lark._engine.needs_postlex:
            self.direct_starts.update(self.start_indices.items())
            if len(self.options.start) == 1:
                self.direct_starts[None] = 0

    def __setattr__(self, name: str, value: Any) -> None:
        # Whoever replaces a part, such as `lexer`, expects each parse to go through it.
        if not name.startswith("_") and "direct_starts" in vars(self):
            self.direct_starts.clear()
        super().__setattr__(name, value)

    def is_current(self) -> bool:
        """Whether the lexer and the post-lexer are still those that the engine was built from."""
        if not self.postlex:
            return True
        connector = self.built_lexer
        if connector.postlexer is not self.postlex or connector.lexer is not self.native_lexer:
            return False
        return self._indenter is None or self._indenter == _indenter_settings(self.postlex)

    def prepare(self) -> None:
        """Switches to Lark's own lexer if the terminals or callbacks were edited.

        Lark reads those at its first parse, so edits count until then.
        """
        if self._is_used:
            return
        self._is_used = True
        if self.skip_lexer:
            return
        holder: Any = self.lexer if isinstance(self.lexer, PostLexConnector) else self
        if isinstance(holder.lexer, NativeLexer) and (edited := self._lark._edited_lexer()):
            holder.lexer = edited

    def direct_start(self, start: str | None) -> int | None:
        """The index of the start rule, if the engine alone may parse a whole text."""
        if not self._is_used:
            self.prepare()
        if self.postlex and not self.is_current():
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
        conf = ParserConf(self._lark.rules, self._callbacks(), self.options.start)
        conf.parser_type = self.options.parser
        return conf

    def _callbacks(self) -> Any:
        """The function that makes the value of each rule."""
        return self._lark._base_callbacks()

    def _verify_start(self, start: str | None = None) -> Any:
        starts = self.options.start
        if start in starts or (start is None and len(starts) == 1):
            return start or starts[0]
        return super()._verify_start(start)
