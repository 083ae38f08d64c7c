"""Converts Lark's terminals and rules to and from the dictionaries of the native grammar."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from lark.grammar import NonTerminal, Rule, RuleOptions, Symbol, Terminal
from lark.lexer import PatternRE, PatternStr, TerminalDef, Token

Fields = dict[str, Any]


def label(name: str, is_token: bool) -> str:
    """The name of a node. Where it is a rule's name as written, Lark keeps it as a `Token`."""
    return Token("RULE", name) if is_token else name


def to_terminal(fields: Fields) -> TerminalDef:
    kind = PatternRE if fields["is_regex"] else PatternStr
    pattern = kind(fields["text"], fields["flags"], fields["literal"])
    return TerminalDef(fields["name"], pattern, fields["priority"])


def from_terminal(terminal: TerminalDef) -> Fields:
    pattern = terminal.pattern
    return {
        "name": terminal.name,
        "is_regex": pattern.type == "re",
        # Rust's strings cannot hold a lone surrogate, so it is passed as an escape.
        "text": pattern.value.encode(errors="backslashreplace").decode(),
        "flags": "".join(sorted(pattern.flags)),
        "literal": pattern.raw,
        "priority": terminal.priority,
    }


def normalized(terminal: Fields) -> Fields:
    """A terminal of the native grammar, as `from_terminal` would return it."""
    return terminal | {"flags": "".join(sorted(set(terminal["flags"])))}


def to_rules(productions: Iterable[Fields]) -> list[Rule]:
    """Lark's `Rule` is one production. Its `order` counts the productions of its nonterminal."""
    rules = []
    orders = Counter[str]()
    for fields in productions:
        rules.append(_to_rule(fields, orders[fields["name"]]))
        orders[fields["name"]] += 1
    return rules


def _to_rule(fields: Fields, order: int) -> Rule:
    symbols: list[Symbol] = []
    # This has a `True` for each placeholder and a `False` for each symbol.
    empty_indices: list[bool] = []
    for part in fields["parts"]:
        if part["is_terminal"]:
            symbols.append(Terminal(part["name"], part["is_dropped"]))
        else:
            symbols.append(NonTerminal(part["name"]))
        empty_indices += [True] * part["placeholders_before"] + [False]
    empty_indices += [True] * fields["placeholders_after"]

    template, is_token = fields["template"], fields["is_named_in_text"]
    options = RuleOptions(
        keep_all_tokens=fields["keeps_tokens"],
        expand1=fields["collapses"],
        priority=fields["priority"],
        template_source=template and label(template, is_token),
        empty_indices=tuple(empty_indices) if any(empty_indices) else (),
    )
    origin = NonTerminal(label(fields["name"], is_token and not template))
    return Rule(origin, symbols, order, fields["alias"], options)


def from_rule(rule: Rule) -> Fields:
    options = rule.options
    # The number of placeholders before each symbol, and then the number after the last.
    holes = [0]
    for is_placeholder in options.empty_indices or [False] * len(rule.expansion):
        if is_placeholder:
            holes[-1] += 1
        else:
            holes.append(0)
    parts = [
        {
            "name": symbol.name,
            "is_terminal": symbol.is_term,
            "is_dropped": getattr(symbol, "filter_out", False) and not options.keep_all_tokens,
            "placeholders_before": placeholders_before,
        }
        for symbol, placeholders_before in zip(rule.expansion, holes, strict=False)
    ]
    return {
        "name": rule.origin.name,
        "is_named_in_text": isinstance(options.template_source or rule.origin.name, Token),
        "template": options.template_source,
        "collapses": options.expand1,
        "keeps_tokens": options.keep_all_tokens,
        "parts": parts,
        "placeholders_after": holes[-1],
        "alias": rule.alias,
        "priority": options.priority,
    }
