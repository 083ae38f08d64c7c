"""Small random grammars mean what they mean to Lark."""

import random

import lark
import lexloom
import lexloom.lark
import pytest
from oracle import SCALE, Sentences, agree, compiled, native_agrees, outcome

RULES = ["start", "x", "y", "_z", "_w"]
LITERALS = '"a" "b" "if" "a"i "If"i "ab" "," "+" "++" "(" ")" "0".."9" /[ab]/ /\\n/ "é"'.split()
PATTERNS = (
    r"/[a-z]+/ /\w+/ /[a-z]\w*/i /[ab]{1,2}/ /a|ab/ /[a-z]+(\.[a-z]+)*/ /\d+/ /./ /\W/ /a(?!bb)/ "
    r"/(?<=a)b/ /\bif\b/ /[a-z]+?f/ /[^a,]+/ /a$/ /(?P<q>[ab])(?P=q)/"
).split()


def expression(rng, atoms, depth):
    items = []
    for _ in range(rng.choice([0, 1, 1, 1, 2, 2, 3] if depth else [1, 1, 2])):
        item = rng.choice(atoms)
        if depth and rng.random() < 0.25:
            inner = " | ".join(expression(rng, atoms, depth - 1) for _ in range(rng.randint(1, 2)))
            item = rng.choice(["({})", "[{}]"]).format(inner)
        items.append(item + rng.choice([""] * 14 + [*"?*+*+", "~2", "~1..2"]))
    return " ".join(items)


def random_grammar(rng):
    literals = rng.sample(LITERALS, 5)
    atoms = [*literals, *literals, "A", "B", "_C", *RULES, "t{A}", f"_u{{{literals[0]}, x}}"]
    lines = []
    for name in [*RULES, "t{p}", "_u{p, q}"]:
        usable = atoms if "{" not in name else [*literals, "p", "p"]
        ways = [expression(rng, usable, 2) for _ in range(rng.randint(1, 3))]
        ways[0] = expression(rng, [*literals, "A", "B", "_C"], 1)
        if name[0] != "_":
            ways = [way + rng.choice(["", "", " -> m", " -> n"]) for way in ways]
        modifier = rng.choice(["", "", "!"] + ["?", "?", "?!"] * (name[0] != "_"))
        lines.append(f"{modifier}{name}{rng.choice(['', '', '.1', '.-1'])}: {' | '.join(ways)}")
    for name in ["A", "B", "_C"]:
        ways = [rng.choice(PATTERNS + literals) for _ in range(rng.choice([1, 1, 1, 2]))]
        body = " | ".join(ways) + rng.choice([""] * 6 + ["+", ' ["b"]', "~1..2"])
        lines.append(f"{name}{rng.choice(['', '', '', '.2'])}: {body}")
    lines.append(rng.choice(['%ignore " "', r"%ignore /\s+/", r"%ignore /[ \x01-\x0b]/", ""]))
    return "\n".join(lines)


def build(kind, grammar, options):
    try:
        return kind(grammar, parser="lalr", **options)
    except (lark.GrammarError, lark.LexError) as error:
        return type(error)


def may_never_end(parser):
    """Whether a rule can start with itself after no input. Lark may then reduce for ever."""
    empty, starts = set(), set()
    for _ in range(30):
        empty |= {rule.origin for rule in parser.rules if empty.issuperset(rule.expansion)}
    for rule in parser.rules:
        for at, symbol in enumerate(rule.expansion):
            if empty.issuperset(rule.expansion[:at]):
                is_idle = at > 0 or empty.issuperset(rule.expansion[1:])
                starts |= {(rule.origin, symbol)} if is_idle else set()
    for _ in range(4):
        starts |= {(a, d) for a, b in starts for c, d in starts if b == c}
    return any(a == b for a, b in starts)


@pytest.mark.parametrize("seed", range(6))
def test_random_grammars(seed):
    rng, built, accepted = random.Random(seed), 0, 0
    for _ in range(80 * SCALE):
        grammar = random_grammar(rng)
        shared = {
            "lexer": rng.choice(["contextual", "contextual", "basic"]),
            "maybe_placeholders": rng.random() < 0.7,
            "keep_all_tokens": rng.random() < 0.15,
        }
        priority = rng.choice(["auto"] * 6 + ["invert", None])
        options = shared | {"propagate_positions": rng.random() < 0.7, "priority": priority}
        # Lark fails to compile two terminals that have a group of the same name.
        if grammar.count("?P<q>") > 1:
            continue
        parsers = [build(kind, grammar, options) for kind in (lark.Lark, lexloom.lark.Lark)]
        if any(isinstance(parser, type) for parser in parsers):
            assert parsers[1] == parsers[0], grammar
            continue
        assert compiled(parsers[1]) == compiled(parsers[0]), grammar
        if may_never_end(parsers[0]):
            continue
        native = priority == "auto" and lexloom.Parser(grammar, **shared)
        sentences = Sentences(parsers[0], seed)
        built += 1
        texts = [sentences.make(gap, 20) for gap in ["", " "] * 4]
        for text in texts + [*map(sentences.damage, texts)]:
            accepted += agree(parsers, text)
            theirs, ours = (outcome(list, parser.lex(text)) for parser in parsers)
            assert ours == theirs, (grammar, text)
            if native:
                native_agrees(parsers[0], native, text)
    assert built > 10
    assert accepted > 30


@pytest.mark.parametrize("seed", range(4))
def test_long_texts_whose_tokens_depend_on_the_state(seed):
    """They are scanned in bulk with all terminals, and mended where the state allows fewer."""
    rng, accepted = random.Random(seed), 0
    regular = [pattern for pattern in PATTERNS if "(?!" not in pattern and "?P" not in pattern]
    for _ in range(10 * SCALE):
        ways = [rng.sample(regular + LITERALS, 3) for _ in range(4)]
        items = [
            f'"<{tag}" ({" | ".join(way)})* ">"' for tag, way in zip("ab1:", ways, strict=True)
        ]
        grammar = f"start: item*\n!item: {' | '.join(items)}\n%ignore / +/"
        parsers = [build(kind, grammar, {}) for kind in (lark.Lark, lexloom.lark.Lark)]
        sentences = Sentences(parsers[0], seed)
        pieces = [sentences.make(rng.choice(["", " "]), 8) for _ in range(40)]
        pieces = [piece for piece in pieces if outcome(parsers[0].parse, piece * 2)[0] == "result"]
        text = "".join(rng.choices(pieces or [""], k=rng.choice([100, 100, 4000])))
        accepted += agree(parsers, text)
        native_agrees(parsers[0], lexloom.Parser(grammar), sentences.damage(text))
    assert accepted > 2
