"""What a program can read from, pass to or change on a `lark.Lark` has the same effect on ours."""

import copy
import inspect
import pickle

import lark
import pytest
from lark import Token, Transformer
from lark.indenter import PythonIndenter
from lark.lexer import BasicLexer, PatternRE
from lexloom.lark import Lark
from oracle import agree, both, dump, outcome
from test_lark_options import GOOD, GRAMMAR, TEXTS, Doubling, rename

KINDS = lark.Lark, Lark


def lexed(parser, text, *arguments):
    return outcome(lambda: list(parser.lex(text, *arguments)))


def test_the_same_public_names_and_arguments():
    for options in [{"parser": "lalr"}, {"parser": None, "lexer": "basic"}]:
        theirs, ours = (kind(GRAMMAR, **options) for kind in KINDS)
        names = {name for name in dir(theirs) if not name.startswith("_")}
        assert {name for name in dir(ours) if not name.startswith("_")} == names
        for name in names:
            if inspect.ismethod(getattr(theirs, name)):
                methods = (inspect.signature(getattr(item, name)) for item in (theirs, ours))
                taken = [
                    [(p.name, p.kind, p.default) for p in m.parameters.values()] for m in methods
                ]
                assert taken[0] == taken[1]
        assert ours.options.options == theirs.options.options
        assert repr(ours) == repr(theirs)
        for name in ["source_path", "source_grammar", "ignore_tokens", "rules"]:
            assert getattr(ours, name) == getattr(theirs, name)
        assert [terminal.name for terminal in ours.terminals] == [
            terminal.name for terminal in theirs.terminals
        ]
        assert ours.get_terminal("NAME").pattern == theirs.get_terminal("NAME").pattern


def test_positional_arguments(tmp_path):
    (tmp_path / "g.lark").write_text(GRAMMAR)
    seen = []
    for kind in KINDS:
        parser = kind.open(
            "g.lark", str(tmp_path / "main.py"), parser="lalr", start=["list", "start"]
        )
        packaged = kind.open_from_package("lark", "lark.lark", ["grammars"], parser="lalr")
        results = [parser.parse("[a $]", "list", lambda _: True), list(parser.lex(GOOD, True))]
        results += parser.parse_interactive("[1]", "list").resume_parse(), packaged.parse(GRAMMAR)
        seen.append((dump(results), parser.source_path, packaged.source_path))
    assert seen[0] == seen[1]


def shout(token):
    return token.update(value=token.upper())


@pytest.mark.parametrize(
    "grammar",
    [
        GRAMMAR,
        GRAMMAR + 'UNUSED: "$"',
        'A: /[a-z]+/\nB: "if"\nC: /./s',
        'start: a | b\na: "a"\nb: "a"',
    ],
    ids=["whole", "unused", "no rules", "conflict"],
)
@pytest.mark.parametrize(
    "options",
    [{}, {"postlex": Doubling()}, {"lexer_callbacks": {"NAME": shout}}]
    + [{"edit_terminals": rename, "priority": "invert"}, {"lexer": "contextual"}],
)
def test_a_lexer_alone(grammar, options):
    theirs, ours = (kind(grammar, parser=None, **{"lexer": "basic"} | options) for kind in KINDS)
    for parser in [ours, pickle.loads(pickle.dumps(ours))]:
        for text in TEXTS:
            assert lexed(parser, text) == lexed(theirs, text)
            assert lexed(parser, text, True) == lexed(theirs, text, True)
        assert type(parser.lexer).__name__ == "NativeLexer"
        with pytest.raises(AttributeError, match="parser"):
            parser.parse("a")


class Shouting:
    """Wraps a lexer, as programs do that count or rewrite tokens."""

    def __init__(self, inner):
        self.inner = inner

    def lex(self, *states):
        return map(shout, self.inner.lex(*states))


class Reversing:
    def __init__(self, inner):
        self.inner = inner

    def parse(self, *arguments, **options):
        return self.inner.parse(*arguments, **options).children[::-1]


EDITS = [
    "parser.parser = Reversing(parser.parser)",
    "parser.parser.parser = Reversing(parser.parser.parser)",
    "parser.parser.parse = lambda text, start, on_error: text",
    "parser.parser.lexer = Shouting(parser.parser.lexer)",
    "parser.lexer = Shouting(BasicLexer(parser.lexer_conf))",
    "parser.get_terminal('NAME').pattern = PatternRE('[a-z$]+')",
    "parser.get_terminal('NAME').pattern.value = '[a-c]+'",
    "parser.get_terminal('NAME').priority = 3",
    "parser.ignore_tokens.append('SEMICOLON')",
    "parser.lexer_conf.ignore = ['WS']",
    "parser.lexer_conf.callbacks['NAME'] = shout",
    "parser.options.lexer_callbacks['NAME'] = shout",
    "parser.options.postlex = Doubling()",
    "parser.options.propagate_positions = True",
    "parser.options.lexer_callbacks = {}",
]


@pytest.mark.parametrize("lexer", ["basic", "contextual"])
@pytest.mark.parametrize("edit", EDITS)
def test_edits_after_building(edit, lexer):
    parsers = [
        kind(GRAMMAR, parser="lalr", lexer=lexer, lexer_callbacks={"NUMBER": copy.copy})
        for kind in KINDS
    ]
    for parser in parsers:
        exec(edit, globals() | {"BasicLexer": BasicLexer, "PatternRE": PatternRE, "parser": parser})
    for text in [GOOD, "a = b$;"]:
        results = [outcome(parser.parse, text) for parser in parsers]
        assert results[0] == results[1]
        assert lexed(parsers[0], text) == lexed(parsers[1], text)


def test_an_edit_to_a_lexer_alone():
    theirs, ours = (kind(GRAMMAR, parser=None, lexer="basic") for kind in KINDS)
    for parser in (theirs, ours):
        parser.get_terminal("NAME").pattern = PatternRE("[a-z$]+")
    assert lexed(ours, "a$ b") == lexed(theirs, "a$ b")
    assert lexed(ours, "a$ b")[0] == "result"


@pytest.mark.parametrize(
    "edit",
    [
        "parser.options.postlex.tab_len = 1",
        "parser.options.postlex.OPEN_PAREN_types = parser.options.postlex.CLOSE_PAREN_types = []",
        "parser.options.postlex.process = iter",
        "parser.parser.lexer.postlexer = Doubling()",
    ],
)
def test_edits_to_an_indenter(edit):
    grammar = r"""
    start: line*
    line: (NAME | "(" NAME* ")") _NEWLINE [_INDENT line+ _DEDENT]
    _NEWLINE: /\n[\t ]*/
    NAME: /\w+/
    %declare _INDENT _DEDENT
    """
    parsers = [kind(grammar, parser="lalr", postlex=PythonIndenter()) for kind in KINDS]
    text = "a\n\tb\n        (c\n)\n"
    assert agree(parsers, text)
    before = parsers[1].parse(text)
    for parser in parsers:
        exec(edit, globals() | {"parser": parser})
    assert not agree(parsers, text) or parsers[1].parse(text) != before


def test_the_compiled_lexer_refuses_edits():
    with pytest.raises(AttributeError, match="ignore_types cannot be changed"):
        Lark(GRAMMAR, parser="lalr", lexer="basic").parser.lexer.ignore_types = frozenset()


def test_edit_terminals_may_rename():
    def swap(terminal):
        terminal.name = {"NAME": "NUMBER", "NUMBER": "NAME"}.get(terminal.name, terminal.name)

    parsers = both(GRAMMAR, edit_terminals=swap)
    assert [agree(parsers, text) for text in ["1 = a;", "a = 1;"]] == [True, False]


def test_a_subclass_may_override_the_steps_of_building():
    def parse(kind):
        class Custom(kind):
            def _prepare_callbacks(self):
                super()._prepare_callbacks()
                self._callbacks["NAME"] = lambda token: Token("OWN", token)

        return dump(Custom(GRAMMAR, parser="lalr").parse(GOOD))

    assert parse(Lark) == parse(lark.Lark)


def test_debug_prints_the_stack_when_a_callback_raises(capsys):
    class Failing(Transformer):
        def flag(self, children):
            raise KeyError

    printed = []
    for parser in both(GRAMMAR, transformer=Failing(), debug=True):
        with pytest.raises(KeyError):
            parser.parse(GOOD)
        # The states have other numbers.
        printed.append([line.split(")")[0] for line in capsys.readouterr().out.splitlines()][:6])
    assert printed[0] == printed[1]
