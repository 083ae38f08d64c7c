"""Terminals under `regex=True` match what the `regex` module matches."""

import random

import lark
import pytest
import regex
from lexloom.lark import Lark
from oracle import SCALE, agree, both

PATTERNS = [
    r"(?P<n>\((?:[^()]|(?&n))*\))",
    r"(?P<n>\((?>[^()]+|(?P>n))*+\))",
    r"(?&x)\.(?(DEFINE)(?P<x>(?&y)+)(?P<y>[ab]))",
    r"(a|b\.)(?-1)(?+1)(\(|é)",
    r"(?P<p>(?P<c>[ab])(?:(?&p)|[ab]?)(?P=c))",
    r"(?P<c>[ab])(?&c)\g<c>",
    r"(?<=^|[\s(])\.[a-z]+",
    r"(?<=\(.*)[ab]",
    r"(?<!a+|\.\.|é)b",
    r"(?<=(?P<q>[ab]+)\.)(?P=q)",
    r"(?<=b(?>a*|b))\.",
    r"(?(?<=^|a)b|\.)",
    r"\m\w+\M",
    r"\R\R?",
    r"a(?i)b|É",
    r"(?P<n>a)\.|(?P<n>b)",
    r"\b?a",
]
PIECES = [*"aaabbB()().. \né\r", "aba", "(a)", "ab.ab"]


@pytest.fixture(autouse=True)
def _without_interegular(monkeypatch):
    """Lark's optional search for collisions fails on a lookbehind of varying length."""
    monkeypatch.setattr("lark.lexer.has_interegular", False)


def texts(seed, count):
    rng = random.Random(seed)
    return ["".join(rng.choices(PIECES, k=rng.randint(1, 14))) for _ in range(count * SCALE)]


@pytest.mark.parametrize("pattern", PATTERNS)
def test_patterns(pattern):
    parsers = both(f"start: (A | B)*\nA.2: /{pattern}/\nB: /./s", regex=True)
    for text in texts(0, 150):
        assert agree(parsers, text)
    assert any(parser.type == "A" for text in texts(0, 150) for parser in parsers[1].lex(text))


def test_a_varying_lookbehind_does_not_lengthen_its_terminal():
    parsers = both("start: (A | B | C)*\nA: /(?<=x+)a/\nB: /ab?/\nC: /[xb]/", regex=True)
    assert agree(parsers, "xxab")


def test_endless_recursion_is_an_error():
    with pytest.raises(lark.LexError, match="backtrack"):
        Lark("start: A\nA: /(?P<n>(?&n)a)/", parser="lalr", regex=True).parse("aa")


def random_pattern(rng, depth, calls):
    def inner(calls=calls):
        return random_pattern(rng, depth - 1, calls)

    if depth == 0:
        return rng.choice(["a", "b", "[ab]", ".", r"\.", "é", r"\(", *["a(?&n)", "b(?&m)"] * calls])
    match rng.randrange(8):
        case 0:
            return f"(?:{inner()}|{inner()})"
        case 1:
            return f"(?:{inner()}){rng.choice(['*', '+', '?', '*?', '{1,2}'])}"
        case 2:
            return f"(?<{rng.choice('=!')}{rng.choice(['', '^', '^|'])}{inner(False)}){inner()}"
        case 3:
            return f"(?>{inner()}|{inner()})"
        case 4:
            return f"(?{rng.choice('=!')}{inner(False)}){inner()}"
        case _:
            return inner() + inner()


@pytest.mark.parametrize("seed", range(4))
def test_random_patterns(seed):
    rng, samples = random.Random(seed), texts(seed, 25)[:25]
    for _ in range(60 * SCALE):
        first, second = (random_pattern(rng, rng.randint(1, 3), True) for _ in "nm")
        pattern = f"(?P<n>{first}).(?P<m>{second})?"
        parser = Lark(f"start: (A | B)*\nA.2: /{pattern}/\nB: /./s", parser="lalr", regex=True)
        for text in samples:
            found = [item.value for item in parser.lex(text) if item.type == "A"]
            assert found == [item[0] for item in regex.finditer(pattern, text)], (pattern, text)
