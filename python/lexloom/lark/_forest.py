"""Makes Lark's own forest nodes. Native code calls these methods, and knows rules by index."""

from collections.abc import Mapping, Sequence
from typing import Any

from lark import Token
from lark.grammar import Rule
from lark.lexer import TerminalDef
from lark.parsers.earley_forest import StableSymbolNode, SymbolNode, TokenNode


class ForestMakers:
    def __init__(
        self,
        rules: Sequence[Rule],
        terminals: Mapping[str, TerminalDef],
        is_dynamic: bool,
        is_ordered: bool,
    ) -> None:
        self._rules = rules
        self._terminals = terminals
        # A lexer that runs before the parser has used up the priorities of the terminals.
        self._token_priority = None if is_dynamic else 0
        self._node_class = StableSymbolNode if is_ordered else SymbolNode

    def symbol_node(self, rule_index: int, dot: int, start: int, end: int) -> SymbolNode:
        rule = self._rules[rule_index]
        symbol = rule.origin if dot == len(rule.expansion) else (rule, dot)
        return self._node_class(symbol, start, end)

    def token_node(self, token: Any) -> TokenNode:
        terminal = self._terminals.get(token.type) if isinstance(token, Token) else None
        return TokenNode(token, terminal, self._token_priority)

    def add_family(
        self, node: SymbolNode, rule_index: int, start: int, left: Any, right: Any
    ) -> None:
        node.add_family(node.s, self._rules[rule_index], start, left, right)
