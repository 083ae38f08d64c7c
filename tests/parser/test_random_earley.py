"""Small random grammars, most of them ambiguous, give what Lark's Earley parser gives."""

import collections
import contextlib
import random

import lark
import lexloom
import lexloom.lark
import pytest
from oracle import SCALE, Sentences, agree, native_agrees
from test_random_grammars import random_grammar

TERMINALS = [*r'"a" "a" "b" "b" "ab" "aa" /a+/ /[ab]/ /ab?/ /b|ba/ /a\n?/ /[ab]+?b/'.split(), '" "']
IGNORED = ["", "", "", '%ignore " "', r"%ignore /\s+/", '%ignore "b"', '%ignore " "\n%ignore / b?/']
# Lark would take too long over an explicit tree of more derivations than this.
MAX_DERIVATIONS = 300


def ambiguous_grammar(rng):
    """Few symbols, which overlap. Empty rules and cycles are common."""
    rules = ["start", *rng.sample(["x", "y", "_z", "_w"], rng.randint(0, 3))]
    atoms = [*rng.sample(TERMINALS, 2), "A", "B", "_C"][: rng.randint(3, 5)] + rules
    suffixes = [""] * rng.choice([8, 30]) + [*"?*+"]
    lines = []
    for name in rules:
        ways = [rng.choice(atoms[:3])]
        for _ in range(rng.randint(1, 3)):
            count = rng.choice([0, 1, 1, 2, 2, 2, 2, 3, 3])
            items = [rng.choice(atoms + rules) + rng.choice(suffixes) for _ in range(count)]
            ways.append(" ".join(f"[{item}]" if rng.random() < 0.04 else item for item in items))
        ways = list(dict.fromkeys(ways))
        rng.shuffle(ways)
        if name[0] != "_":
            ways = [way + rng.choice(["", "", f" -> m{at}"]) for at, way in enumerate(ways)]
        modifier = rng.choice(["", "", "!"] + ["?", "?!"] * (name[0] != "_"))
        priority = rng.choice([""] * 6 + [".1", ".2", ".-1"])
        lines.append(f"{modifier}{name}{priority}: {' | '.join(ways)}")
    for name in ["A", "B", "_C"]:
        lines.append(f"{name}{rng.choice([''] * 6 + ['.1', '.-2'])}: {rng.choice(TERMINALS)}")
    return "\n".join([*lines, rng.choice(IGNORED)])


class Letters(lark.lexer.Lexer):
    """Gives each character as the first terminal that the parser hints at and that matches it."""

    __future_interface__ = 2

    def __init__(self, conf):
        self.terminals = conf.terminals

    def lex(self, state, hints):
        for at, char in enumerate(state.text.text):
            names = [it.name for it in self.terminals if char in it.pattern.value]
            hinted = [name for name in names if lark.grammar.Terminal(name) in hints]
            yield lark.Token([*hinted, *names, "UNKNOWN"][0], char, at, 1, at + 1)


def build(kind, grammar, options):
    try:
        return kind(grammar, **options)
    except (lark.GrammarError, lark.LexError) as error:
        return type(error)


def is_small(counter, text):
    """Whether `text` has few derivations. The forest of `counter` tells, without a tree."""
    try:
        root = counter.parse(text)
    except (lark.LarkError, RuntimeError):
        return True
    counts = {}

    def count(node):
        if not isinstance(node, lark.parsers.earley_forest.SymbolNode):
            return 1
        if node not in counts:
            counts[node] = 1
            counts[node] = sum(count(family.left) * count(family.right) for family in node)
        return counts[node]

    return count(root) <= MAX_DERIVATIONS


def use_deterministic_parser(parser):
    """It is built once a parser has been given enough input, whether that is valid or not."""
    # The basic lexer must get through the text, so that is made of an ignored terminal.
    with contextlib.suppress(lark.LarkError, lexloom.ParseError, RuntimeError):
        parser.parse("\0" * 9999)


def compare_one_grammar(seed, seen):
    rng = random.Random(seed)
    is_plain = rng.random() < 0.9
    grammar = ambiguous_grammar(rng) if is_plain else random_grammar(rng)
    # Lark fails to compile two groups of the same name.
    if grammar.count("?P<q>") > 1:
        return
    grammar += "\n%ignore /\\x00+/"
    shared = {
        "lexer": rng.choice(["dynamic"] * 3 + ["dynamic_complete", "basic", "basic", Letters]),
        "maybe_placeholders": rng.random() < 0.7,
        "keep_all_tokens": rng.random() < 0.15,
    }
    options = shared | {
        "ambiguity": rng.choice(["resolve", "resolve", "explicit", "explicit", "forest"]),
        "priority": rng.choice(["auto"] * 6 + ["invert", None]),
        "propagate_positions": rng.random() < 0.5,
    }
    parsers = [build(kind, grammar, options) for kind in (lark.Lark, lexloom.lark.Lark)]
    if any(isinstance(parser, type) for parser in parsers):
        assert parsers[1] == parsers[0], (seed, grammar)
        return
    counter = lexloom.lark.Lark(grammar, **options | {"ambiguity": "forest"})
    native = None
    has_defaults = (options["ambiguity"], options["priority"]) == ("resolve", "auto")
    if has_defaults and shared["lexer"] is not Letters:
        native = lexloom.Parser(grammar, algorithm="earley", **shared)
    sentences = Sentences(parsers[0], seed, words="a b aa ab ba aab a\n".split(" ") + [" "])
    texts = [sentences.make(rng.choice(["", "", " "]), rng.randint(2, 8))[:9] for _ in range(4)]
    texts += ["".join(rng.choices("aaabb \n", k=rng.randint(0, 5))) for _ in range(2)]
    if shared["lexer"] is not Letters and rng.random() < 0.5 and is_plain:
        for parser in filter(None, [parsers[1], native]):
            use_deterministic_parser(parser)
    seen["grammars"] += 1
    for text in texts:
        if options["ambiguity"] == "explicit" and not is_small(counter, text):
            continue
        try:
            seen["accepted"] += agree(parsers, text)
            if native:
                native_agrees(parsers[0], native, text)
        except AttributeError as error:
            # Lark fails where a tree without positions is widened over itself.
            if (error.name, type(error.obj)) != ("end_line", lark.tree.Meta):
                raise
        except AssertionError as error:
            error.add_note(f"seed {seed}, {options}\n{grammar}")
            raise
        seen["texts"] += 1


@pytest.mark.parametrize("block", range(4))
def test_random_grammars(block):
    seen = collections.Counter()
    for seed in range(block * 400 * SCALE, (block + 1) * 400 * SCALE):
        compare_one_grammar(seed, seen)
    assert seen["grammars"] > 250
    assert seen["accepted"] > seen["texts"] / 3
