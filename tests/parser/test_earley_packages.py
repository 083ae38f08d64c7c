"""Packages on Lark's Earley parser pass their own tests, and get Lark's trees and errors."""

import earley_packages
import lark
import lexloom.lark
import published
import pytest
from oracle import SCALE, Sentences, agree


@pytest.mark.parametrize("name", earley_packages.PACKAGES)
def test_own_tests_and_their_texts(name):
    recorded = earley_packages.run_tests(name)
    assert len(recorded.texts) > 20
    for ambiguity in ["resolve", "explicit"]:
        options = {"ambiguity": ambiguity, "propagate_positions": True}
        parsers = [recorded.build(kind, **options) for kind in (lark.Lark, lexloom.lark.Lark)]
        damage = Sentences(parsers[0], 1).damage
        texts = [(text, start) for text, start in recorded.texts if len(text) < 400 * SCALE]
        accepted = 0
        for text, start in texts[:: 1 + len(texts) // (25 * SCALE)]:
            accepted += agree(parsers, text, start=start)
            agree(parsers, damage(text), start=start)
        assert accepted > 0


@pytest.mark.parametrize("ambiguity", ["resolve", "explicit", "forest"])
def test_pythons_grammar(ambiguity):
    case = published.python()
    options = case.options | {"ambiguity": ambiguity, "propagate_positions": True}
    parsers = [kind.open(case.grammar, **options) for kind in (lark.Lark, lexloom.lark.Lark)]
    texts = sorted(case.texts, key=len)[: 6 * SCALE]
    assert sum(agree(parsers, text) for text in texts) > len(texts) / 2
    damage = Sentences(parsers[0], 1).damage
    assert not all([agree(parsers, damage(text[:600])) for text in texts])
