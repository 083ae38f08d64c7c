"""`install()` switches a whole process, and leaves to Lark what Lexloom refuses."""

import copy
import io
import logging
import pickle
import re
import subprocess
import sys
from unittest import mock

import lark
import lexloom.lark
import pytest
from lark import Lark as ImportedEarlier
from lexloom.lark import _fallback
from oracle import dump

GRAMMAR = 'start: WORD+\nWORD: /[a-z]+/\n%ignore " "'


class Delegating(lark.Lark):
    def __init__(self, **options):
        self.label = "mine"
        super().__init__(GRAMMAR, **options)

    def parse(self, text):
        return len(super().parse(text).children)


class Explicit(lark.Lark):
    def __init__(self, **options):
        lark.Lark.__init__(self, GRAMMAR, **options)

    def parse(self, text):
        return len(lark.Lark.parse(self, text).children)


@pytest.fixture
def installed():
    _fallback.explain.cache_clear()
    lexloom.lark.install()
    yield
    lexloom.lark.uninstall()


def is_native(parser):
    return type(parser.parser).__module__.startswith("lexloom")


def messages(caplog):
    return [record.getMessage() for record in caplog.records if record.name == "lexloom.lark"]


@pytest.mark.usefixtures("installed")
@pytest.mark.parametrize("algorithm", ["lalr", "earley"])
def test_every_way_to_make_a_parser(algorithm, tmp_path, caplog):
    (path := tmp_path / "words.lark").write_text(GRAMMAR)
    parsers = [
        ImportedEarlier(GRAMMAR, parser=algorithm),
        lark.Lark.open(path, parser=algorithm),
        lark.Lark.open_from_package("lark", "lark.lark", ["grammars"], parser=algorithm),
    ]
    assert all(map(is_native, parsers))
    assert parsers[1].source_path == str(path)
    for kind in (Delegating, Explicit):
        parser = kind(parser=algorithm)
        assert is_native(parser)
        assert (type(parser), parser.parse("a b")) == (kind, 2)
    assert messages(caplog) == []


def test_saved_parsers_and_uninstalling():
    before = {kind: dict(vars(kind)) for kind in (lark.Lark, lark.Tree, lark.Transformer)}
    lark.Lark(GRAMMAR, parser="lalr").save(saved := io.BytesIO())
    for _ in range(2):
        lexloom.lark.install()
    loaded, subclass = lark.Lark.load(io.BytesIO(saved.getvalue())), Delegating()
    lexloom.lark.uninstall()
    assert {kind: dict(vars(kind)) for kind in before} == before
    assert is_native(loaded)
    assert (len(loaded.parse("a b").children), subclass.parse("a b c")) == (2, 3)
    assert not is_native(lark.Lark(GRAMMAR))
    assert not is_native(Delegating())


@pytest.mark.parametrize(
    ("grammar", "options", "reason"),
    [
        (GRAMMAR, {"parser": "cyk"}, "cyk"),
        (
            GRAMMAR,
            {"parser": "lalr", "_plugins": {"BasicLexer": lark.lexer.BasicLexer}},
            "_plugins",
        ),
        (GRAMMAR, {"g_regex_flags": re.L, "use_bytes": True}, "g_regex_flags"),
        (
            GRAMMAR.replace("[a-z]+", r"[a-z]\X?"),
            {"regex": True, "parser": "lalr"},
            "cannot use WORD",
        ),
    ],
)
def test_what_is_refused_runs_on_lark(grammar, options, reason, caplog, request):
    text = b"ab cd" if options.get("use_bytes") else "ab cd"
    expected = dump(lark.Lark(grammar, **options).parse(text))
    request.getfixturevalue("installed")
    for _ in range(2):
        assert dump(lark.Lark(io.StringIO(grammar), **options).parse(text)) == expected
    [message] = messages(caplog)
    assert re.search(reason, message)
    assert "\n" not in message
    assert caplog.records[-1].levelno == logging.WARNING


def test_a_text_that_is_refused_runs_on_lark(caplog, request):
    # The backtracker's limit of open choices is below this length, and Python's `re` has none.
    grammar = "start: /(?:(?=bb|bc|ab)[ab]|bbb)*c/"
    text = "a" + "b" * 12_000_000 + "c"
    with pytest.raises(lark.LexError, match="backtracks too much"):
        lexloom.lark.Lark(grammar, parser="lalr").parse(text)
    request.getfixturevalue("installed")
    assert lark.Lark(grammar, parser="lalr").parse(text).children == [text]
    subclass = type("Subclass", (lark.Lark,), {})
    assert subclass(grammar, parser="lalr").parse(text).children == [text]
    assert len(messages(caplog)) == 1


def test_errors_are_larks_own_and_are_not_logged(caplog, request):
    with pytest.raises(lark.GrammarError) as expected:
        lark.Lark("start: missing")
    request.getfixturevalue("installed")
    with pytest.raises(lark.GrammarError) as found:
        lark.Lark("start: missing")
    assert (str(found.value), found.value.__context__) == (
        str(expected.value),
        expected.value.__context__,
    )

    calls = []
    callbacks = {"WORD": lambda token: calls.append(token) or int(token)}
    with pytest.raises(ValueError, match="invalid literal"):
        lark.Lark(GRAMMAR, parser="lalr", lexer_callbacks=callbacks).parse("a")
    with pytest.raises(lark.UnexpectedCharacters):
        lark.Lark(GRAMMAR).parse("?")
    assert (calls, messages(caplog)) == (["a"], [])


@pytest.mark.usefixtures("installed")
def test_a_later_patch_of_parse_is_called():
    parser = lark.Lark(GRAMMAR)
    for name in ("parse", "lex"):
        with mock.patch.object(lark.Lark, name, return_value="patched") as patch:
            assert getattr(parser, name)("a") == "patched"
        patch.assert_called_once_with("a")


class Clashing(lark.Lark):
    """It uses names that Lexloom's class has too."""

    grammar = rules = GRAMMAR
    count = 0

    def __init__(self, **options):
        type(self).count += 1
        super(self.__class__, self).__init__(self.grammar, **options)
        self._engine = self._native = "mine"

    def _build(self):
        raise AssertionError

    def __reduce__(self):
        return type(self), ()


@pytest.mark.usefixtures("installed")
@pytest.mark.parametrize("algorithm", ["lalr", "earley"])
def test_a_subclass_keeps_its_class_and_its_names(algorithm):
    count = Clashing.count
    parser = Clashing(parser=algorithm)
    assert (is_native(parser), Clashing.count) == (True, count + 1)
    assert pickle.loads(pickle.dumps(parser)).parse("a b") == parser.parse("a b")
    assert [*parser.lex("a b")] == ["a", "b"]
    with pytest.raises(lark.UnexpectedCharacters):
        parser.parse("?")
    assert lark.Lark(parser.grammar).parse("a").children == ["a"]


@pytest.mark.usefixtures("installed")
@pytest.mark.parametrize("algorithm", ["lalr", "earley", "cyk"])
def test_copies_and_building_again(algorithm):
    parser = lark.Lark(GRAMMAR, parser=algorithm)
    assert copy.copy(parser).parse("a b").children == ["a", "b"]
    assert copy.deepcopy(lark.Lark('start: "a" -> _ambig')).parse("a") is None
    assert parser.rules
    parser.__init__('start: pair\npair: A A\nA: "!"')
    assert ([*parser.lex("!")], len(parser.rules), is_native(parser)) == (["!"], 2, True)


def test_the_launcher(tmp_path):
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder/sibling.py").write_text("")
    (tmp_path / "folder/words.lark").write_text("WORD: /[a-z]+/")
    (tmp_path / "folder/program.py").write_text(
        "import atexit, pickle, sys, lark, sibling\n"
        "class Mine: pass\n"
        "atexit.register(pickle.dumps, Mine())\n"
        "parser = lark.Lark('start: WORD\\n%import .words.WORD')\n"
        "print(__name__, sys.argv[1:], type(parser).__module__.split('.')[0])\n"
        "sys.exit(3)"
    )

    def launch(*arguments, cwd=tmp_path):
        line = [sys.executable, "-m", "lexloom.lark", *arguments]
        done = subprocess.run(line, cwd=cwd, capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    expected = 3, "__main__ ['-m', 'x'] lexloom\n"
    assert launch("folder/program.py", "-m", "x") == expected
    assert launch("-m", "program", "-m", "x", cwd=tmp_path / "folder") == expected
    (tmp_path / "folder/program.py").rename(tmp_path / "folder/__main__.py")
    assert launch("folder", "-m", "x") == expected
    assert "Traceback" not in launch("-m", "missing")[1]
    assert launch("missing.py") == (2, "error: there is no script 'missing.py'\n")
    assert launch()[0] == 2
