"""Lark's terminals and rules, to and from the plain values of the native grammar."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from lark.grammar import NonTerminal, Rule, RuleOptions, Symbol, Terminal
from lark.lexer import PatternRE, PatternStr, TerminalDef, Token


def label(name: str, is_spelt: bool) -> str:
    """Lark keeps a rule's name as the token that it was read as."""
    return Token("RULE", name) if is_spelt else name


def terminals(fields: Iterable[Any]) -> list[TerminalDef]:
    return [
        TerminalDef(name, (PatternRE if is_regex else PatternStr)(text, flags, raw), priority)
        for name, is_regex, text, flags, raw, priority in fields
    ]


def terminal_fields(terminal: TerminalDef) -> tuple[Any, ...]:
    pattern, flags = terminal.pattern, "".join(sorted(terminal.pattern.flags))
    # A lone surrogate can only be handed over as an escape.
    text = pattern.value.encode(errors="backslashreplace").decode()
    return terminal.name, pattern.type == "re", text, flags, pattern.raw, terminal.priority


def with_sorted_flags(fields: Iterable[Any]) -> list[tuple[Any, ...]]:
    """The native grammar's terminals, as `terminal_fields` would give them."""
    return [
        (name, is_regex, text, "".join(sorted(set(flags))), raw, priority)
        for name, is_regex, text, flags, raw, priority in fields
    ]


def rules(fields: Iterable[Any]) -> list[Rule]:
    made = []
    orders = Counter[str]()
    for rule, parts, holes_after, alias, priority in fields:
        name, is_spelt, template, collapses, keeps_tokens = rule
        symbols: list[Symbol] = []
        holes: list[bool] = []
        for symbol, is_terminal, is_dropped, holes_before in parts:
            symbols.append(Terminal(symbol, is_dropped) if is_terminal else NonTerminal(symbol))
            holes += [True] * holes_before + [False]
        holes += [True] * holes_after
        source = template and label(template, is_spelt)
        options = RuleOptions(keeps_tokens, collapses, priority, source, tuple(holes * any(holes)))
        origin = NonTerminal(label(name, is_spelt and not template))
        made.append(Rule(origin, symbols, orders[name], alias, options))
        orders[name] += 1
    return made


def rule_fields(rule: Rule) -> tuple[Any, ...]:
    options, name = rule.options, rule.origin.name
    holes = [0]
    for is_hole in options.empty_indices or [False] * len(rule.expansion):
        holes[-1:] = [holes[-1] + 1] if is_hole else [holes[-1], 0]
    parts = [
        (part.name, part.is_term, getattr(part, "filter_out", False) and not keeps, before)
        for keeps in [options.keep_all_tokens]
        for part, before in zip(rule.expansion, holes, strict=False)
    ]
    is_spelt = isinstance(options.template_source or name, Token)
    own = name, is_spelt, options.template_source, options.expand1, options.keep_all_tokens
    return own, parts, holes[-1], rule.alias, options.priority
