"""Grammars that other projects ship give Lark's rules, tables, trees, positions and errors."""

import lark
import lexloom
import lexloom.lark
import published
import pytest
from oracle import SCALE, Sentences, agree, compiled, native_agrees


@pytest.fixture(scope="module", params=published.GRAMMARS)
def case(request):
    return published.GRAMMARS[request.param]()


@pytest.fixture(scope="module")
def parsers(case):
    return [case.open(kind, propagate_positions=True) for kind in (lark.Lark, lexloom.lark.Lark)]


def some(texts, characters):
    """Texts from all over the list, of about this size together."""
    return texts[:: 1 + sum(map(len, texts)) // (characters * SCALE)]


def test_rules_terminals_and_tables(parsers):
    for ours, theirs in zip(compiled(parsers[1]), compiled(parsers[0]), strict=True):
        assert ours == theirs


def test_real_files(case, parsers):
    accepted = [agree(parsers, text) for text in some(case.texts, 60_000)]
    assert sum(accepted) > len(accepted) / 2


def test_damaged_files(case, parsers):
    sentences = Sentences(parsers[0], 1)
    texts = [sentences.random.choice(case.texts)[:1000] for _ in range(40 * SCALE)]
    assert not all([agree(parsers, sentences.damage(text)) for text in texts])


def test_generated_sentences(parsers):
    sentences = Sentences(parsers[0], 2)
    texts = [sentences.make(gap) for _ in range(60 * SCALE) for gap in (" ", "")]
    assert sum(agree(parsers, text) for text in texts) > len(texts) / 20
    for text in texts:
        agree(parsers, sentences.damage(text))


def test_native_trees(case):
    # Without what only Python code can do.
    options = {name: case.options[name] for name in ("start", "regex") if name in case.options}
    postlex = case.options.get("postlex")
    postlex = postlex if isinstance(postlex, lark.indenter.PythonIndenter) else None
    indentation = postlex and lexloom.Indentation(tab_width=postlex.tab_len)
    theirs = lark.Lark.open(case.grammar, parser="lalr", postlex=postlex, **options)
    native = lexloom.Parser.from_file(case.grammar, indentation=indentation, **options)
    sentences = Sentences(theirs, 3)
    files = some(case.texts, 50_000)
    accepted = sum(native_agrees(theirs, native, text) for text in files)
    # Real files need the grammar's own post-lexer, if it has one.
    if postlex is case.options.get("postlex"):
        assert accepted > len(files) / 2
    generated = [sentences.make() for _ in range(30 * SCALE)]
    assert sum(native_agrees(theirs, native, text) for text in generated) > 0
    damaged = [sentences.damage(text[:1500]) for text in files + generated]
    for text in damaged:
        native_agrees(theirs, native, text)
