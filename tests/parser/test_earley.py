"""What the random grammars do not reach: options, size, limits, and the native interfaces."""

import copy
import json
import pickle
import re

import lark
import lexloom
import pytest
from lark.indenter import PythonIndenter
from lark.utils import TextSlice
from lexloom.lark import Lark
from oracle import agree, dump, native_agrees, outcome

SUMS = 'start: sum\nsum: sum "+" sum | NUMBER\nNUMBER: /[0-9]+/\n%ignore /\\s+/'
BLOCKS = r"""
start: (NAME _NEWLINE [_INDENT start _DEDENT])+
NAME: /[a-z]+/
_NEWLINE: /\n */
%declare _INDENT _DEDENT
"""
AMBIGUITIES = ["resolve", "explicit", "forest"]


def both(grammar, **options):
    return [kind(grammar, **options) for kind in (lark.Lark, Lark)]


def test_the_defaults_are_larks():
    theirs, ours = both(SUMS)
    assert ours.options.options == theirs.options.options
    assert (ours.options.parser, ours.options.lexer) == ("earley", "dynamic")
    assert Lark(BLOCKS, postlex=PythonIndenter()).options.lexer == "basic"


@pytest.mark.parametrize(
    ("grammar", "options"),
    [
        (SUMS, {"lexer": "contextual"}),
        (SUMS, {"ambiguity": "all"}),
        (SUMS, {"cache": True}),
        (SUMS, {"transformer": lark.Transformer()}),
        (SUMS, {"lexer": "dynamic", "postlex": PythonIndenter()}),
        (SUMS, {"lexer_callbacks": {"NUMBER": str}}),
        (SUMS, {"parser": "lalr", "lexer": "dynamic"}),
        (SUMS, {"start": "missing"}),
        ("start: /a*/", {}),
        ("start: /a*/", {"lexer": "basic"}),
    ],
)
def test_what_lark_refuses(grammar, options):
    with pytest.raises(lark.LarkError) as theirs:
        lark.Lark(grammar, **options)
    with pytest.raises(theirs.type):
        Lark(grammar, **options)


def test_calls_that_need_lalr(tmp_path):
    for parser in both(SUMS):
        with pytest.raises(NotImplementedError):
            parser.parse("1", on_error=bool)
        with pytest.raises(lark.exceptions.ConfigurationError):
            parser.parse_interactive("1")
        with (tmp_path / "saved").open("wb") as file, pytest.raises(NotImplementedError):
            parser.save(file)
        with pytest.raises(TypeError):
            parser.parse(TextSlice("1+2", 0, 1))
        with pytest.raises(lark.exceptions.ConfigurationError):
            parser.parse("1", start="sum")


def test_a_rule_may_not_be_named_as_larks_own_nodes():
    with pytest.raises(lark.GrammarError, match="_ambig is the name"):
        Lark('start: _ambig\n_ambig: "a"')


class Subtree(lark.Tree):
    pass


class Upper(lark.lark.PostLex):
    def process(self, stream):
        return (token.update(value=token.upper()) for token in stream)


@pytest.mark.parametrize("ambiguity", AMBIGUITIES)
@pytest.mark.parametrize(
    "options",
    [
        {"tree_class": Subtree, "propagate_positions": True},
        {"propagate_positions": lambda node: node != "+"},
        {"start": ["start", "sum"]},
        {"regex": True, "g_regex_flags": re.I},
        {"debug": True},
        {"lexer": "basic", "lexer_callbacks": {"NUMBER": lambda token: token.update(value="0")}},
        {"postlex": Upper()},
        {"edit_terminals": lambda terminal: setattr(terminal, "priority", 2)},
    ],
)
def test_options(options, ambiguity, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    parsers = both(SUMS, ambiguity=ambiguity, **options)
    start = "sum" if "start" in options else None
    assert agree(parsers, "1 +\n22 + 3+4\n", start=start)
    for text in ["1 +\n+", "1 + ? 2", "1 +", "1 2 ?", ""]:
        assert not agree(parsers, text, start=start)


@pytest.mark.parametrize("lexer", ["dynamic", "dynamic_complete", "basic"])
def test_bytes_and_wide_characters(lexer):
    options = {"lexer": lexer, "propagate_positions": True}
    parsers = both(SUMS, use_bytes=True, **options)
    assert agree(parsers, b"1 +\n22 + 3")
    assert not agree(parsers, b"1 +\n\xff")
    parsers = both("start: WORD+\nWORD: /\\S+/\n%ignore /\\s/", **options)
    for word in ["é", "東", "😀"]:
        assert agree(parsers, f"a{word}\n{word}b " * 3)
        assert outcome(list, parsers[0].lex(word)) == outcome(list, parsers[1].lex(word))


def test_a_slice_for_the_basic_lexer():
    assert agree(both(SUMS, lexer="basic"), TextSlice("?\n1+2+3?", 2, 7))


def test_a_callback_sees_no_token_after_a_syntax_error():
    for kind in (lark.Lark, Lark):
        seen = []
        callbacks = {"NUMBER": lambda token, seen=seen: seen.append(token) or token}
        with pytest.raises(lark.UnexpectedToken):
            kind(SUMS, lexer="basic", lexer_callbacks=callbacks).parse("1 2 3")
        assert seen == ["1", "2"]


@pytest.mark.parametrize("ambiguity", AMBIGUITIES)
def test_indentation(ambiguity):
    parsers = both(BLOCKS, postlex=PythonIndenter(), ambiguity=ambiguity, propagate_positions=True)
    native = lexloom.Parser(BLOCKS, algorithm="earley", indentation=lexloom.Indentation())
    for text in ["a\n  b\n   c\nd\n", "a\n  b\n c\n", "a\n\n", "a\n ?", "a"]:
        assert agree(parsers, text) == text.endswith("d\n")
        if ambiguity == "resolve":
            native_agrees(parsers[0], native, text)


def test_edits_to_larks_own_parser_count():
    for parser in both(SUMS):
        parser.parser.parser.resolve_ambiguity = False
        assert parser.parse("1+2+3").children[0].data == "_ambig"


def test_priorities_that_are_edited_before_the_first_parse():
    for parser in both("start: A | B\nA.1: /x/\nB.2: /x+/"):
        parser.get_terminal("A").priority = 5
        assert parser.parse("x").children[0].type == "A"
    for parser in both('start: a | b\na.2: "x"\nb.1: "x"'):
        parser.rules[-1].options.priority = 5
        assert parser.parse("x").children[0].data == "b"


def test_larks_visitors_take_our_forest():
    transformer = lark.parsers.earley_forest.TreeForestTransformer(resolve_ambiguity=False)
    forests = [parser.parse("1+2+3+4") for parser in both(SUMS, ambiguity="forest")]
    assert dump(transformer.transform(forests[0])) == dump(transformer.transform(forests[1]))


@pytest.mark.parametrize("lexer", ["dynamic_complete", "basic"])
def test_pickles_and_copies(lexer):
    parser = Lark(SUMS, lexer=lexer, ambiguity="explicit", priority="invert")
    native = lexloom.Parser(SUMS, algorithm="earley", lexer=lexer)
    for clone in [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))]:
        assert dump(clone(parser).parse("1+2+3")) == dump(parser.parse("1+2+3"))
        assert clone(native).parse("1+2+3")[0][0].text == "1+2"
        assert clone(native.parse("1+2+3"))[0][0].text == "1+2"


@pytest.mark.parametrize("ambiguity", AMBIGUITIES)
@pytest.mark.parametrize(
    "grammar",
    [
        'start: list "a"\n!list: "a" list | "a"',
        'start: list "a"\n!list: "a" list | "a" | "b" list | "a" "b" list',
        'start: x "a"?\n!x: /[ab]/ y |\n?y: x',
    ],
)
def test_long_right_recursion(grammar, ambiguity):
    """These texts are long enough for Leo's shortcut to be used."""
    parsers = both(grammar, ambiguity=ambiguity)
    assert agree(parsers, "a" * 200)
    agree(parsers, "a" * 150 + "b" + "a" * 50)


@pytest.mark.parametrize("ambiguity", ["resolve", "explicit"])
def test_depth_and_length_need_no_recursion_and_no_quadratic_copies(ambiguity):
    # The second way to write a `b` keeps the deterministic parser from taking the text.
    grammar = 'start: item*\nitem: "a" | "(" item ")" | b\nb: "b" | /b/ | b'
    parser = Lark(grammar, ambiguity=ambiguity)
    assert len(parser.parse("b" + "a" * 200_000).children) == 200_001
    tree, depth = parser.parse("(" * 50_000 + "b" + ")" * 50_000), 0
    while tree.children and isinstance(tree.children[0], lark.Tree):
        tree, depth = tree.children.pop(0), depth + 1
    assert depth > 50_000


def test_thousands_of_productions_that_can_be_empty():
    """Advancing every waiting item again for each of them would take many minutes."""
    grammar = f"start: x | {'_y* x? ' * 5} start {'_y* x? ' * 5}\nx:\n_y:"
    assert lexloom.Parser(grammar, algorithm="earley").parse("").name == "start"


def test_too_much_ambiguity_is_refused():
    with pytest.raises(ValueError, match=r"needs over \d+ nodes"):
        lexloom.Parser('start: start start | "a"', algorithm="earley").parse("a" * 5000)
    # The forest is small, but the tree would have a copy of the root for each of 2⁴⁰ combinations.
    grammar = f"start: {'_x ' * 40}\n_x: A | B\nA: /a/\nB: /[ab]/"
    assert len(Lark(grammar).parse("a" * 40).children) == 40
    with pytest.raises(ValueError, match=r"needs over \d+ nodes"):
        Lark(grammar, ambiguity="explicit").parse("a" * 40)


def test_native_errors():
    parser = lexloom.Parser(SUMS, algorithm="earley")
    for text, facts in [
        ("1 + + 2", (4, "PLUS", ("NUMBER",))),
        ("1 ?", (2, None, ("PLUS", "$END"))),
        ("1 + ", (4, "$END", ("NUMBER",))),
    ]:
        with pytest.raises(lexloom.ParseError) as error:
            parser.parse(text)
        assert (error.value.position, error.value.found, error.value.expected) == facts
    with pytest.raises(ValueError, match="lalr or earley"):
        lexloom.Parser(SUMS, algorithm="glr")
    with pytest.raises(ValueError, match="lexer must be"):
        lexloom.Parser(SUMS, lexer="dynamic")
    with pytest.raises(lexloom.RuleError, match="(?i)earley"):
        lexloom.Parser('start: a | b\na: "x"\nb: "x"')


def test_yacc_grammars_and_given_tokens():
    parser = lexloom.Parser("%%\ne: e '+' e | 'n';", language="yacc", algorithm="earley")
    assert [child.text for child in parser.parse_tokens([*"n+n+n"])] == ["n + n", "+", "n"]
    with pytest.raises(lexloom.RuleError, match="precedence"):
        lexloom.Parser("%left '+'\n%%\ne: e '+' e | 'n';", language="yacc", algorithm="earley")


def test_the_command(command, tmp_path):
    (grammar := tmp_path / "sums.lark").write_text(SUMS)
    earley = ["parse", grammar, "--algorithm", "earley"]
    tree = json.loads(command(*earley, "--json", stdin=b"1+2+3"))
    assert [(part["start"], part["end"]) for part in tree["children"][0]["children"]] == [
        (0, 3),
        (4, 5),
    ]
    for lexer in [[], ["--basic-lexer"]]:
        assert command(*earley, *lexer, "-f", "ambiguities", stdin=b"1 + 2") == ""
        assert command(*earley, *lexer, "-f", "ambiguities", stdin=b"\n 1 + 2 + 3 ") == (
            '<stdin>:2:2: "1 + 2 + 3" has 2 readings\n'
            '  sum: sum="1 + 2" "+" sum="3"\n'
            '  sum: sum="1" "+" sum="2 + 3"\n'
        )
    assert "--algorithm earley" in command("parse", grammar, "-f", "ambiguities", status=1)
