"""Holds Lexloom's parsers against Lark's, down to the last attribute."""

import os
import random
import re

import lark
import lexloom
import lexloom.lark
import regex
from lark.exceptions import UnexpectedCharacters, UnexpectedEOF, UnexpectedInput, UnexpectedToken
from lark.parsers.earley_forest import SymbolNode, TokenNode

SCALE = int(os.environ.get("LEXLOOM_TEST_SCALE", "1"))


def both(grammar, **options):
    return [kind(grammar, parser="lalr", **options) for kind in (lark.Lark, lexloom.lark.Lark)]


def dump(value):
    """Everything about a result, as a flat list."""
    lines, pending = [], [value]
    while pending:
        value = pending.pop()
        if isinstance(value, lark.Tree):
            meta = value._meta and sorted(vars(value._meta).items())
            lines.append((type(value), repr(value.data), len(value.children), meta))
            pending.extend(reversed(value.children))
        elif isinstance(value, lark.Token):
            lines.append((str(value), *(getattr(value, name) for name in lark.Token.__slots__)))
        elif isinstance(value, SymbolNode):
            lines.extend(dump_forest(value))
        elif isinstance(value, list | tuple):
            lines.append((type(value), len(value)))
            pending.extend(reversed(value))
        else:
            lines.append(value)
    return lines


def dump_forest(root):
    """Each node once, with its families in the order in which they were added."""
    nodes, numbers = [root], {id(root): 0}

    def child(node):
        if isinstance(node, TokenNode):
            return dump(node.token), node.term and node.term.name, node.priority
        if node is not None and id(node) not in numbers:
            numbers[id(node)] = len(nodes)
            nodes.append(node)
        return node and numbers[id(node)]

    for node in nodes:
        yield type(node), node.s, node.start, node.end, node.priority
        for family in node:
            yield family.s, family.rule, family.start, child(family.left), child(family.right)


def dump_earley_error(error):
    items = getattr(error, "considered_rules", None)
    facts = [error.state, items, getattr(error, "considered_tokens", None)]
    if isinstance(error, UnexpectedEOF):
        facts += error.expected, dump(error.token)
    return facts


def dump_error(error):
    facts = [type(error)]
    if isinstance(error, UnexpectedInput):
        history = getattr(error, "token_history", None)
        facts += error.line, error.column, error.pos_in_stream, dump(history)
        if isinstance(error.state, set | frozenset):
            facts += dump_earley_error(error)
    if isinstance(error, UnexpectedCharacters):
        facts += error.char, error.allowed
    if isinstance(error, UnexpectedToken):
        facts += dump(error.token), error.expected, error.accepts
    if isinstance(error, UnexpectedInput):
        facts.append(sorted(str(error).splitlines()))
    if session := getattr(error, "interactive_parser", None):
        state = session.lexer_thread.state
        counter = [getattr(state.line_ctr, name) for name in state.line_ctr.__slots__]
        facts += counter, dump(state.last_token), dump(error.state.value_stack)
        facts.append(set(session.choices()))
    return facts


def outcome(call, *arguments, **options):
    try:
        return "result", dump(call(*arguments, **options))
    except (lark.LarkError, IndexError, AssertionError, TypeError, RuntimeError) as error:
        return "error", dump_error(error)


def agree(parsers, text, **options):
    """Asserts that both do the same with `text`, and says whether they accept it."""
    theirs, ours = (outcome(parser.parse, text, **options) for parser in parsers)
    if ours != theirs:
        pairs = zip(ours[1], theirs[1], strict=False)
        difference = next((pair for pair in pairs if pair[0] != pair[1]), None)
        raise AssertionError(f"on {text[:2000]!r}: {ours[0]}, {theirs[0]}, {difference}")
    return ours[0] == "result"


def shape(root):
    """What Lark's trees and native ones have in common."""
    lines, pending = [], [root]
    while pending:
        match node := pending.pop():
            case None:
                lines.append(None)
            case lark.Token():
                lines.append((node.type, str(node), node.start_pos))
            case lexloom.Node(is_token=True):
                lines.append((node.name, node.text, node.start))
            case _:
                name = node.name if isinstance(node, lexloom.Node) else str(node.data)
                lines.append((name, len(node.children)))
                pending.extend(reversed(node.children))
    return lines


def native_agrees(theirs, native, text):
    """Asserts that both parsers give the same result, and returns whether it is a tree."""
    try:
        expected = shape(theirs.parse(text))
    except UnexpectedInput as error:
        is_end = isinstance(error, UnexpectedToken) and error.token.type in ("$END", "_DEDENT")
        # Lark's Earley parser may report an error late, inside text that it could ignore.
        is_loose = is_end or theirs.options.postlex or theirs.options.parser == "earley"
        expected = "error", None if is_loose else error.pos_in_stream
    except (lark.LarkError, AssertionError):
        expected = "error", None
    except (IndexError, RuntimeError):
        # Lark's indenter fails on a last comment, and its Earley parser on a start rule that can
        # end both before and after ignored text. The native parser takes those texts.
        return False
    try:
        tree = native.parse(text)
    except lexloom.ParseError as error:
        position = None if expected == ("error", None) else error.position
        assert ("error", position) == expected, text
        return False
    assert shape(tree) == expected, text
    return True


def compiled(parser):
    """The terminals and the rules, and the table without the numbers of its states."""
    terminals = [
        (
            str(terminal.name),
            terminal.pattern.type,
            terminal.pattern.flags,
            terminal.priority,
            terminal.pattern.raw,
        )
        + (sorted(terminal.pattern.value),)  # Lark nests flags in the order of a set.
        for terminal in parser.terminals
    ]
    rules = [
        (repr(rule.origin), [part.fullrepr for part in rule.expansion], rule.alias)
        + (repr(rule.options), tuple(rule.options.empty_indices))
        for rule in parser.rules
    ]
    table = parser.parser.parser._parse_table
    order = [table.start_states[start] for start in parser.options.start]
    numbers, rows = {state: rank for rank, state in enumerate(order)}, []
    for state in order:
        row = sorted(table.states[state].items(), key=lambda entry: str(entry[0]))
        for _, (action, target) in row:
            if action.name == "Shift" and target not in numbers:
                numbers[target] = len(order)
                order.append(target)
        rows.append([(str(on), numbers.get(target, target)) for on, (_, target) in row])
    return terminals, rules, rows


WORDS = (
    "a b x_1 é9 list 0 7 42 1.5 2e3 1u 0x1F 0b1 0o7 3j 'a' 'a.b' \"b\" \"\" b'c' r\"d\" f( a[0] "
    "'''e''' \"\"\"f\"\"\" r'''g''' '${a}' /h/ + ? == >=1 or in extra true null #c //c $${a} %%{a}"
).split() + ["\n", "\n  ", " ", "=", ":", "#c\n", "//c\n", "<<E\nx\nE\n", "<<-E\n x\n E\n"]


class Sentences:
    """Random derivations from a parser's rules."""

    def __init__(self, parser, seed, words=WORDS):
        self.random, self.start = random.Random(seed), parser.options.start[0]
        module = regex if parser.options.regex else re
        self.words = {
            terminal.name: [terminal.pattern.value]
            if terminal.pattern.type == "str"
            else [word for word in words if module.fullmatch(terminal.pattern.to_regexp(), word)]
            for terminal in parser.terminals
        }
        self.rules, self.heights = {}, {}
        for rule in parser.rules:
            self.rules.setdefault(rule.origin.name, []).append(rule.expansion)
        while new := self.rules.keys() - self.heights.keys():
            heights = {name: min(map(self.height, self.rules[name])) for name in new}
            if min(heights.values()) == float("inf"):
                break
            self.heights |= {
                name: height for name, height in heights.items() if height < float("inf")
            }

    def height(self, symbols):
        rules = [symbol.name for symbol in symbols if not symbol.is_term]
        return 1 + max((self.heights.get(name, float("inf")) for name in rules), default=0)

    def make(self, gap=" ", choices=60):
        text, depth, pending = "", 0, [lark.grammar.NonTerminal(self.start)]
        while pending and self.start in self.heights:
            symbol = pending.pop()
            if symbol.name in ("_INDENT", "_DEDENT"):
                depth += 1 if symbol.name == "_INDENT" else -1
                text = text.rstrip(" ") + "  " * depth
            elif symbol.name in ("_NEWLINE", "_NL"):
                text += "\n" + "  " * depth
            elif symbol.is_term:
                text += self.random.choice(self.words.get(symbol.name) or ["?"]) + gap
            else:
                ways = [way for way in self.rules[symbol.name] if self.height(way) < float("inf")]
                choices -= 1
                way = self.random.choice(ways) if choices > 0 else min(ways, key=self.height)
                pending.extend(reversed(way))
        return text

    def damage(self, text):
        at = self.random.randint(0, len(text))
        end = self.random.choice([at, at + 1, at + 3, len(text)])
        return text[:at] + self.random.choice(["", "", "\0", ")", *WORDS[::5]]) + text[end:]
