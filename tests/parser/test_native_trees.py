"""`lexloom.Parser`, `lexloom parse`, and inputs that are hard for any parser."""

import io
import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import lark
import lexloom
import pytest
from lexloom.lark import Lark
from oracle import agree, both, dump, shape

DATA = Path(__file__).parent / "data"
LISTS = r"""
?start: value
?value: WORD | "[" [value ("," value)*] "]" -> list
WORD: /[^\s,\[\]]+/
%ignore /\s+/
"""


def test_nodes():
    root = lexloom.Parser(LISTS).parse(" [é,\n [], 東]")
    assert (root.name, root.start, root.end, len(root), root.is_token) == ("list", 1, 12, 3, False)
    assert (root[-1].text, root[-1].line, root[-1].column) == ("東", 2, 6)
    assert root[1].children == [None]
    assert list(root) == root[:] == root.children
    assert [node.text for node in root.find_all("WORD")] == ["é", "東"]
    assert len({*root.find_all(), root[0]}) == 4
    assert lexloom.Parser(LISTS).parse("[é, a]".encode())[1].start == 5
    with pytest.raises(IndexError):
        root[3]


def test_a_syntax_error():
    with pytest.raises(
        lexloom.ParseError, match=r'unexpected WORD(?s:.*)\^\^ expected "," or "]"'
    ) as caught:
        lexloom.Parser(LISTS).parse("[a,\n b cd]")
    for error in [caught.value, pickle.loads(pickle.dumps(caught.value))]:
        assert (error.position, error.line, error.column) == (7, 2, 4)
        assert (error.end, error.found, error.expected) == (9, "WORD", ("COMMA", "RSQB"))


@pytest.mark.parametrize(
    ("text", "found", "span"),
    [
        ("é\n東京=", "EQUAL", (4, 5)),
        ("é\n東京=".encode(), "EQUAL", (9, 10)),
        ("é 😀", None, (2, 3)),
        ("é 😀".encode(), None, (3, 7)),
        ("é", "$END", (1, 1)),
        ("a\n    b\n  c\n", None, (8, 10)),
    ],
)
def test_a_syntax_error_has_the_token_that_was_found(text, found, span):
    grammar = r"""
        start: ("=" | NAME _NEWLINE [_INDENT start _DEDENT])+
        NAME: /\w+/
        _NEWLINE: /\n */
        %declare _INDENT _DEDENT
        %ignore " "
    """
    with pytest.raises(lexloom.ParseError) as caught:
        lexloom.Parser(grammar, indentation=lexloom.Indentation()).parse(text)
    assert (caught.value.found, (caught.value.position, caught.value.end)) == (found, span)


def test_so_has_an_error_that_was_recovered_from():
    parser = lexloom.Parser("%token N\n%%\ns: %empty | s N ';' | s error ';';", language="yacc")
    tree = parser.parse_tokens(["N", ("N", 123), ";", "N", ";", "odd", ";"])
    found = [(error.found, tree.text[error.position : error.end]) for error in tree.errors]
    assert found == [("N", "123"), (None, "odd")]


def test_pickles_need_no_files(tmp_path):
    (tmp_path / "lists.lark").write_text(LISTS)
    parser = lexloom.Parser("%import lists.value\nstart: value", import_paths=[tmp_path])
    (tmp_path / "lists.lark").unlink()
    node = parser.parse("[a,[b]]")[0][1]
    assert shape(pickle.loads(pickle.dumps(node))) == shape(node)
    assert shape(pickle.loads(pickle.dumps(parser)).parse("a")) == shape(parser.parse("a"))


def test_a_keyword_that_is_also_a_name_and_a_priority_on_one_letter():
    grammar = (
        'start: ("if" NAME | "do" "in" | X | NAME "!")+\nNAME: /[a-z]+/\nX.2: "x"\n%ignore " "'
    )
    for lexer, accepted in [("contextual", 5), ("basic", 3)]:
        texts = ["if if", "iffy!", "doin!", "do inx", "xy!", "if!"]
        parsers = both(grammar, lexer=lexer)
        assert (
            sum(agree(parsers, text) and agree(parsers, f"{text} " * 50) for text in texts)
            == accepted
        )


def test_100_000_nested_brackets(tmp_path, command):
    text = "[" * 100_000 + "a" + "]" * 100_000
    assert len(lexloom.Parser(LISTS).parse(text).find_all("list")) == 100_000
    assert len(dump(Lark(LISTS, parser="lalr", propagate_positions=True).parse(text))) == 100_001
    (tmp_path / "a.lark").write_text(LISTS)
    assert command("parse", tmp_path / "a.lark", stdin=text.encode()).endswith(
        '[100000] WORD "a"\n'
    )
    assert (
        command("parse", tmp_path / "a.lark", "--json", stdin=text.encode()).count("]}") == 100_000
    )


@pytest.mark.parametrize("rules", ["A*", "_rest\n_rest: A _rest |", "_rest\n_rest: [B] A _rest |"])
def test_a_list_of_a_million_items(rules):
    grammar, count = f'start: {rules}\nA: "a"\nB: "b"', 2_000_000 if "B" in rules else 1_000_000
    root = lexloom.Parser(grammar).parse("a" * 1_000_000)
    assert (len(root), root[-1].start) == (count, 999_999)
    children = Lark(grammar, parser="lalr").parse("a" * 1_000_000).children
    assert (len(children), children[-1].start_pos) == (count, 999_999)


def test_a_token_of_50_megabytes_closed_or_not():
    parser = lexloom.Parser("start: ESCAPED_STRING*\n%import common.ESCAPED_STRING")
    text = '"a"' * 50 + '"' + "b" * 50_000_000
    assert parser.parse(text + '"')[-1].start == 150
    with pytest.raises(lexloom.ParseError) as caught:
        parser.parse(text)
    assert caught.value.position == 150


def test_backing_up_takes_linear_time():
    parser = lexloom.Parser('!start: ("x" "y" | /[xy]*z/)*')
    assert len(parser.parse("xy" * 500_000)) == 1_000_000


def test_threads_and_fork(python):
    parser, text = lexloom.Parser(LISTS), "[" + "a, " * 100_000 + "b]"
    with ThreadPoolExecutor(4) as pool:
        assert {len(root) for root in pool.map(parser.parse, [text] * 16)} == {100_001}
    program = """if True:
        import os, sys, lexloom, lexloom.lark
        parsers = lexloom.Parser(sys.argv[1]), lexloom.lark.Lark(sys.argv[1], parser="lalr")
        sizes = lambda: [len(own.parse("[" + "a, " * 50_000 + "b]").children) for own in parsers]
        before = sizes()
        if os.fork() == 0:
            os._exit(sizes() != before)
        print(os.wait()[1])"""
    assert python(program, LISTS) == "0"


@pytest.mark.parametrize("make", ["lexloom.Parser(grammar)", "Lark(grammar, parser='lalr')"])
@pytest.mark.parametrize("terminal", ['"a"', "/a(?=aa?)|a/"])
def test_ctrl_c(make, terminal, python):
    program = f"""if True:
        import lexloom, signal
        from lexloom.lark import Lark
        grammar = 'start: _A* "b"\\n_A: {terminal}'
        parser, text = {make}, "a" * 500_000_000
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.05)
        try:
            parser.parse(text)
        except KeyboardInterrupt as stop:
            print("stopped", stop.__context__)"""
    assert python(program) == "stopped None"


def test_import_needs_no_lark(python):
    program = "import sys, lexloom; lexloom.Parser('start: \"a\"'); print('lark' in sys.modules)"
    assert python(program) == "False"


def test_the_command_keeps_text_as_text(tmp_path, command):
    (tmp_path / "a.lark").write_text(LISTS)
    text = b'["\x1b\\, []]'
    tree = json.loads(command("parse", tmp_path / "a.lark", "--format", "json", stdin=text))
    assert tree["children"] == [
        {"name": "WORD", "start": 1, "end": 4, "text": '"\x1b\\'},
        {"name": "list", "start": 6, "end": 8, "children": [None]},
    ]
    assert "\x1b" not in command("parse", tmp_path / "a.lark", stdin=text)
    assert "<stdin>:1:2" in command("parse", tmp_path / "a.lark", stdin=b"[\xff]", status=1)
    assert "missing.lark" in command("parse", tmp_path / "missing.lark", status=1)


def test_nodes_that_are_pickled_together_share_their_tree():
    root = lexloom.Parser("start: /a/+").parse("aaa")
    copied, children = pickle.loads(pickle.dumps((root, root.children)))
    assert copied.children == children
    assert [child.start for child in children] == [0, 1, 2]


def test_stored_pickles_open():
    stored = (DATA / "version1.pickle").read_bytes()
    parser, node, machine = pickle.loads(stored)
    assert (len(parser.parse("a b c")), node.text, machine.scan("a b").texts()) == (
        3,
        "é",
        ["a", "b"],
    )


def test_stored_pickles_keep_their_options():
    stored = pickle.loads((DATA / "version1-options.pickle").read_bytes())
    for objects in [stored, pickle.loads(pickle.dumps(stored))]:
        # This needs the indentation, and would have a `None` if placeholders were on.
        assert [child.name for child in objects["blocks"].parse("x\n y\n")[1]] == ["W"]
        assert objects["blocks"].parse("x", "b").name == "b"
        assert (objects["second_start"].name, objects["second_start"].text) == ("W", "x")
        assert objects["yacc"].parse("1+23")[2].text == "23"
        assert (objects["supplied"].text, objects["supplied"].start) == ("2", 4)
        error = objects["error"]
        assert (error.position, error.expected, error.found) == (1, ("_NEWLINE",), None)


def test_stored_lark_parsers_open():
    pickled = pickle.loads((DATA / "version1-options.pickle").read_bytes())["lark"]
    assert pickled.extra == 1
    saved = Lark.load(io.BytesIO((DATA / "version1.lark-save").read_bytes()))
    for parser in [pickled, saved]:
        tree = parser.parse("é [a] 7")
        assert tree == lark.Tree("start", ["é", lark.Tree("start", ["a", None]), "7"])
        assert tree.meta.end_pos == 7


@pytest.mark.parametrize(
    "make",
    [
        lexloom.Parser,
        lambda grammar: lexloom.Parser(grammar).parse("a"),
        partial(Lark, parser="lalr"),
    ],
)
def test_a_pickle_of_a_later_version_is_refused(make, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("lexloom._pickles.VERSION", 99)
        stored = pickle.dumps(make(LISTS))
    with pytest.raises(ValueError, match="version 99"):
        pickle.loads(stored)
