"""Reading grammars: faults, limits, imports, and what `lexloom check` says."""

import json
import subprocess

import lark
import lexloom
import published
import pytest
from lexloom.lark import Lark
from oracle import agree, both, compiled

FAULTS = [
    ("start: a", "a is not defined", 1, 8),
    ('start: "a"\nstart: "b"', "start is defined twice", 2, 1),
    ('start: ("a"\n', "never closed", 1, 8),
    ('start: "a")', "closes no bracket", 1, 11),
    ('start "a"', "expected a colon", 1, 7),
    ('Start: "a"', "all in lower case", 1, 2),
    ("start: 'a'", "double quotes", 1, 8),
    ('start: "a"??', "nothing here can be repeated", 1, 12),
    ('start: "a" -> B', "lower case", 1, 15),
    ('start: "\\xZZ"', "incomplete escape", 1, 8),
    ("start: A\nA: /a*/", "can match the empty string", 2, 1),
    ("start: /(/", "never closed", 1, 8),
    ('start: A\nA: "a" A', "cannot hold itself", 2, 8),
    ("start: A\nA: start", "is a rule", 2, 4),
    ('start: t{"a"}\nt{x, y}: x y', "takes 2 arguments", 1, 8),
    ('start: [A] [A]\nA: "a"', "Rules defined twice", 1, 8),
    ('%extend start: "a"', "not defined before", 1, 9),
]


@pytest.mark.parametrize(("grammar", "cause", "line", "column"), FAULTS)
def test_a_fault_is_named_with_its_place(grammar, cause, line, column):
    with pytest.raises(lexloom.RuleError, match=cause) as caught:
        lexloom.Parser(grammar)
    assert (caught.value.line, caught.value.column) == (line, column)
    with pytest.raises(lark.LarkError) as larks:
        lark.Lark(grammar, parser="lalr")
    with pytest.raises(
        lark.LexError if larks.type is lark.LexError else lark.GrammarError, match=cause
    ):
        Lark(grammar, parser="lalr")


def test_every_fault_that_lark_explains_is_refused():
    for _, examples in lark.load_grammar.GRAMMAR_ERRORS:
        for grammar in examples:
            with pytest.raises(lark.GrammarError, match="-->"):
                Lark(grammar, parser="lalr")


def doubling(first, step):
    return f"start: N40\nN0: {first}\n" + "".join(step.format(n + 1, n) + "\n" for n in range(40))


def exponential_states(count):
    """Ukkonen's grammar, whose automaton has a state for each subset."""
    rules = [
        f'a{i}: "y{i}" | "z" | ' + " | ".join(f'"x{j}" a{i}' for j in range(count) if j != i)
        for i in range(count)
    ]
    return "\n".join(["start: " + " | ".join(f"a{i}" for i in range(count)), *rules])


TOO_LARGE = {
    "brackets": ("start: " + "(" * 100_000 + '"a"' + ")" * 100_000, "nest 100 deep"),
    "optionals": ("start: " + " ".join(f'"a{n}"?' for n in range(60)), "written out"),
    "counts": ('start: (((("a"~49)~49)~49)~49)~49', "written out"),
    "templates": ('start: t{"a"}\nt{x}: x | t{t{x}}', "ever longer|written out"),
    "terminals": (doubling('"a"', "N{0}: N{1} N{1}"), "too long"),
    "chain": (
        "start: N0\n" + "".join(f"N{n}: N{n + 1}\n" for n in range(9999)) + 'N9999: "a"',
        "too deep",
    ),
    "states": (exponential_states(30), "tables need"),
    "keywords": ("start: " + "|".join(f'"a{n}"|/a+{n}/' for n in range(400)), "start alike"),
    "bytes": ("#" * 20_000_000, "bytes at most"),
}


@pytest.mark.parametrize("name", TOO_LARGE)
def test_limits(name):
    grammar, cause = TOO_LARGE[name]
    with pytest.raises(lexloom.RuleError, match=cause):
        lexloom.Parser(grammar)


def test_imports(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/deep.lark").write_text('word: _letters\n_letters: L+ | "_"\nL: "a".."z"')
    (tmp_path / "parts/mid.lark").write_text(
        '%import .deep.word\nlist{x}: x ("," x)*\npair: word ":" TWO -> both\nTWO: N N\nN: "1"'
    )
    (tmp_path / "top.lark").write_text(
        '%import .parts.mid (pair, N)\n%import .parts.mid.list -> some\n%extend N: "2"\n'
        'start: some{pair} N?\n%override pair: "p" | TWO\n%import .parts.mid.TWO'
    )
    (tmp_path / "loop.lark").write_text("%import .loop.start")
    theirs, ours = (kind.open(tmp_path / "top.lark", parser="lalr") for kind in (lark.Lark, Lark))
    assert compiled(ours) == compiled(theirs)
    assert agree([theirs, ours], "p,21")
    assert agree(both("%import mid.pair\nstart: pair", import_paths=[tmp_path / "parts"]), "ab:11")
    assert len(lexloom.Parser.from_file(tmp_path / "top.lark").parse("p,21")[0]) == 2
    with pytest.raises(lexloom.RuleError, match="import each other"):
        lexloom.Parser.from_file(tmp_path / "loop.lark")
    with pytest.raises(FileNotFoundError, match="nowhere.lark"):
        lexloom.Parser("%import nowhere.start")


def test_the_built_in_common_terminals_are_larks():
    source = published.HOME.parent.parent / "crates/parser/src/lark"
    library = lark.load_grammar.load_grammar(
        (published.LARKS_OWN / "common.lark").read_text(), "", [], False
    )[0]
    samples = r'a Z_9 _ 7 -3 +1. .5 .5e-3 1e9 1.e e5 "a\"b" "a\\"b" /**/ /*a*/*/ //a #a --a'.split()
    for name in [name for name, _ in library.term_defs if "_INNER" not in name]:
        grammar = f"%import common.{name}\nstart: {name}"
        parsers = [lark.Lark(grammar, parser="lalr", import_paths=item) for item in ([], [source])]
        theirs, ours = (parser.get_terminal(name).pattern for parser in parsers)
        assert (len(ours.value), ours.max_width) == (len(theirs.value), theirs.max_width), name
        assert sum(agree(parsers, text) for text in [*samples, " \t", "\r\n\n", "\r", "\n", "F"]), (
            name
        )


def test_a_file_as_windows_saves_it(tmp_path, command):
    grammar = 'start: A \\\n  A\n\n// note\n  | "b"\nA: /a\n  c/x\n'
    (tmp_path / "a.lark").write_bytes(b"\xef\xbb\xbf" + grammar.replace("\n", "\r\n").encode())
    assert command("parse", tmp_path / "a.lark", stdin=b"\xef\xbb\xbfacac").count('A "ac"') == 2
    assert Lark.open(tmp_path / "a.lark", parser="lalr").parse("acac").children == ["ac", "ac"]
    assert len(lexloom.Parser(grammar.replace("\n", "\r\n")).parse("acac")) == 2


def test_a_conflict_inside_a_repeat_is_told_in_the_users_words(tmp_path, command):
    grammar = """start: "[" left "]" | "[" right "]"

        left: item* "."
        right: (item | "y")* "!"
        item: "x"
    """
    with pytest.raises(lark.GrammarError) as caught:
        Lark(grammar, parser="lalr")
    message = str(caught.value)
    assert 'example: "[" "x" • "x"' in message
    assert "from line 3: item*" in message
    assert 'from line 4: (item | "y")*' in message
    assert "__" not in message
    (tmp_path / "a.lark").write_text(grammar)
    assert "reductions collide" in command("check", tmp_path / "a.lark", status=1)


def test_a_rule_that_derives_itself_does_not_hang():
    with pytest.raises(lexloom.RuleError, match="without end"):
        lexloom.Parser('start: a\na.2: a | "x"').parse("x")


@pytest.mark.parametrize("name", ["python", "hcl", "vyper", "bicep", "lark"])
def test_check_counts_as_bison_does(name, tmp_path, command, program):
    bison = program("bison")
    case = published.GRAMMARS[name]()
    parser, names = case.open(Lark), {}

    def spelt(symbol):
        return names.setdefault(symbol, f"{'T' if symbol.is_term else 'r'}{len(names)}")

    rules = [
        f"{spelt(rule.origin)}: {' '.join(map(spelt, rule.expansion))};" for rule in parser.rules
    ]
    start = spelt(lark.grammar.NonTerminal(parser.options.start[0]))
    tokens = " ".join(value for value in names.values() if value[0] == "T")
    (tmp_path / "a.y").write_text("\n".join([f"%token {tokens}", f"%start {start}", "%%", *rules]))
    done = subprocess.run([bison, "a.y"], cwd=tmp_path, capture_output=True, text=True, check=True)
    lines = map(str.split, (tmp_path / "a.tab.c").read_text().splitlines())
    defined = {words[1]: words[2] for words in lines if len(words) == 3 and words[0] == "#define"}
    arguments = ["--start", parser.options.start[0], "--json", *["--regex"] * parser.options.regex]
    counts = json.loads(command("check", case.grammar, *arguments))
    assert counts["rules"] == int(defined["YYNRULES"]) - 1
    assert counts["states"] == int(defined["YYNSTATES"]) - 1
    conflicts = counts["shift_reduce"]
    assert f" {conflicts} shift/reduce" in done.stderr if conflicts else "shift/" not in done.stderr
