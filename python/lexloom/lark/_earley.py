"""Runs the native Earley parser in the place of Lark's, and raises Lark's syntax errors."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NoReturn

from lark import logger
from lark.exceptions import UnexpectedCharacters, UnexpectedEOF, UnexpectedToken
from lark.grammar import Terminal
from lark.parser_frontends import create_earley_parser
from lark.parsers.earley_common import Item
from lark.parsers.earley_forest import ForestToParseTree, ForestToPyDotVisitor
from lark.utils import TextSlice

from lexloom.lark._cached import cached_property
from lexloom.lark._forest import ForestMakers
from lexloom.lark._frontend import Frontend

if TYPE_CHECKING:
    from lexloom.lark._lark import Lark


class EarleyFrontend(Frontend):
    def __init__(self, lark: "Lark") -> None:
        super().__init__(lark)
        assert lark._built_options
        self._built_options = options = lark._built_options
        self._engine = lark._engine
        self._makers = self._forest_makers() if options.ambiguity == "forest" else None
        self._uses_larks_parser = False
        self.allow_direct_starts()
        # The engine lexes a whole text at once, and callbacks must not see past a syntax error.
        if options.lexer_callbacks or options.debug:
            self.direct_starts.clear()

    @cached_property
    def _larks_parser(self) -> Any:
        return create_earley_parser(self.lexer_conf, self.parser_conf, self._built_options)

    @property
    def parser(self) -> Any:
        """Lark's own parser. It may be edited in any way, so from now on it does the parsing."""
        self._uses_larks_parser = True
        self.direct_starts.clear()
        return self._larks_parser

    @parser.setter
    def parser(self, parser: Any) -> None:
        self._uses_larks_parser = True
        self._larks_parser = parser

    def prepare(self) -> None:
        """Also switches to Lark's own parser if what that reads has been edited."""
        if not self._is_used and ("parser_conf" in vars(self) or self._has_edited_priorities()):
            self.parser = self._larks_parser
        super().prepare()

    def _has_edited_priorities(self) -> bool:
        lark, handed_out = self._lark, vars(self._lark)
        if "rules" in handed_out:
            built = [fields["priority"] for fields in lark._native.productions()]
            if [rule.options.priority for rule in lark.rules] != built:
                return True
        if "terminals" in handed_out and self.skip_lexer:
            built = [fields["priority"] for fields in lark._native.terminals()]
            return [terminal.priority for terminal in lark.terminals] != built
        return False

    def parse(self, text: Any, start: str | None = None, on_error: Any = None) -> Any:
        index = self.direct_start(start)
        if index is not None and on_error is None and isinstance(text, (str, bytes)):
            value, rejection = self._engine.parse_earley(text, index, self._makers)
            if rejection is not None:
                self._raise(rejection, text)
            # With no value and no rejection, the native lexer has failed. Parsing again below,
            # one token at a time, raises its error in the right order.
            if value is not None:
                return value
        if self._uses_larks_parser or on_error is not None:
            return super().parse(text, start, on_error)
        index = self.start_indices[self._verify_start(start)]
        painter = _forest_painter() if self._built_options.debug else None
        if painter is None:
            return self._parse_indirectly(text, index, self._makers)
        forest = self._parse_indirectly(text, index, self._forest_makers())
        painter.visit(forest, "sppf.png")
        return forest if self._makers else self._larks_tree(forest)

    def _parse_indirectly(self, text: Any, start: int, makers: ForestMakers | None) -> Any:
        if self.skip_lexer:
            if isinstance(text, TextSlice):
                raise TypeError("the dynamic lexer takes a str or bytes, and not a TextSlice")
            value, rejection = self._engine.parse_earley(text, start, makers)
        else:
            expected: set[Terminal] = set()

            def on_hints(names: list[str]) -> None:
                expected.clear()
                expected.update(map(Terminal, names))

            tokens, needs_hints = self._tokens(text, expected)
            value, rejection = self._engine.parse_earley_tokens(
                tokens, start, makers, on_hints, needs_hints
            )
        if rejection is not None:
            self._raise(rejection, text)
        return value

    def _tokens(self, text: Any, expected: set[Terminal]) -> tuple[Iterator[Any], bool]:
        """The tokens of `text`, and whether their lexer may look at what is `expected`."""
        thread = self._make_lexer_thread(text)
        lexer = self.native_lexer
        is_native = self.lexer is self.built_lexer and self.is_current()
        if lexer is None or thread.state is None or not is_native:
            return _lexed_on_demand(thread, expected), True
        tokens = lexer.checked(lexer.open(thread.state, None), thread.state, expected)
        return iter(self.postlex.process(tokens) if self.postlex else tokens), False

    def _forest_makers(self) -> ForestMakers:
        lark, is_ordered = self._lark, self._built_options.ordered_sets
        return ForestMakers(lark.rules, lark._terminals_dict, self.skip_lexer, is_ordered)

    def _larks_tree(self, forest: Any) -> Any:
        parser = self._larks_parser
        prioritizer = parser.forest_sum_visitor and parser.forest_sum_visitor()
        resolves = parser.resolve_ambiguity
        converter = ForestToParseTree(
            parser.Tree, parser.callbacks, prioritizer, resolves, use_cache=not resolves
        )
        return converter.transform(forest)

    def _raise(self, rejection: dict[str, Any], text: Any) -> NoReturn:
        rules = self._lark.rules
        items = [Item(rules[rule], dot, start) for rule, dot, start in rejection["items"]]
        names = [item.rule.expansion[item.ptr].name for item in items]
        state = frozenset(item.s for item in items)
        if rejection["token"] is not None:
            raise UnexpectedToken(rejection["token"], set(names), set(items), state)
        if rejection["place"] is None:
            raise UnexpectedEOF(names, state)
        offset, line, column = rejection["place"]
        by_rule = sorted(items, key=lambda item: item.rule.origin.name)
        raise UnexpectedCharacters(
            text, offset, line, column, set(names), set(items), state, considered_rules=by_rule
        )


def _lexed_on_demand(thread: Any, expected: set[Terminal]) -> Iterator[Any]:
    """Calls the lexer only once `expected` has been filled for the first token."""
    yield from thread.lex(expected)


def _forest_painter() -> Any:
    try:
        return ForestToPyDotVisitor()
    except ImportError:
        logger.warning("debug=True draws the forest in sppf.png only if pydot is installed")
        return None
