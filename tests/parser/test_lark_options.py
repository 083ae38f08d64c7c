"""Each of Lark's options and methods does what it does in Lark."""

import gc
import io
import pickle
import re
import weakref
from concurrent.futures import ThreadPoolExecutor

import lark
import lexloom.lark
import pytest
import regex
from lark import Token, Transformer, Tree, v_args
from lark.indenter import PythonIndenter
from lexloom.lark import Lark
from oracle import agree, both, dump, dump_error, outcome

GRAMMAR = r"""
start: _item*
_item: pair | list
pair: NAME "=" value [flag] ";"
!flag: "!" | "if"
?value: NAME | NUMBER -> number | list | "(" value ")"
list: "[" (value ("," value)*)? "]"
NAME: /[a-z]+/
COMMENT: /#[^\n]*/
%import common (NUMBER, WS)
%ignore WS
%ignore COMMENT
"""
GOOD = "a = 1;\n# note\nif = ([b, (2), []]) if;\n[ x,\n (y) ] z = w!;"
TEXTS = [GOOD, GOOD * 8, "", "a = ;", "a = [1, 2", "a = 1 $;", "a = 1;\n]", "[a,, b] c = @ d; ["]


class Sums(Transformer):
    @v_args(inline=True)
    def number(self, token):
        return float(token)

    @v_args(tree=True)
    def flag(self, tree):
        return Tree("own", tree.children)

    def NAME(self, token):
        return token.update(value=token.upper())

    def _item(self, children):
        return Tree("ignored", children * 2)

    pair = tuple


class Defaults(Transformer):
    def __default__(self, data, children, meta):
        return Tree(data + "!", children)


class InPlace(lark.visitors.Transformer_InPlace):
    def list(self, tree):
        return len(tree.children)


class Branch(Tree):
    pass


class Doubling:
    always_accept = ("COMMENT",)

    def process(self, tokens):
        for token in tokens:
            yield from [token, Token("COMMA", ","), token] if token == "2" else [token]


def rename(terminal):
    if terminal.name == "NAME":
        terminal.pattern.value = "[a-y]+"


OPTIONS = [
    {},
    {"lexer": "basic"},
    {"keep_all_tokens": True},
    {"maybe_placeholders": False},
    {"tree_class": Branch},
    {"transformer": Sums()},
    {"transformer": Sums(), "tree_class": Branch, "maybe_placeholders": False},
    {"transformer": Defaults()},
    {"transformer": InPlace()},
    {"postlex": Doubling()},
    {"postlex": Doubling(), "lexer": "basic"},
    {
        "lexer_callbacks": {
            "NAME": lambda token: token.update(type="NUMBER") if token == "y" else token
        }
    },
    {
        "lexer_callbacks": {
            "NAME": lambda token: token.update(type="ODD") if token == "y" else token
        }
    },
    {"lexer_callbacks": {"NAME": str}},
    {"g_regex_flags": re.I | re.S},
    {"edit_terminals": rename},
    {"regex": True},
    {"priority": None, "ordered_sets": False},
]


@pytest.mark.parametrize("positions", [False, True, lambda child: child != "("])
@pytest.mark.parametrize("options", OPTIONS, ids=lambda options: ",".join(options))
def test_options(options, positions):
    parsers = both(GRAMMAR, propagate_positions=positions, **options)
    for text in TEXTS + [GOOD.upper()]:
        agree(parsers, text)
        agree(parsers, lark.TextSlice(f"x\n{text}y", 2, -1))
        agree(parsers, text, on_error=lambda error: True)
        for everything in (False, True):
            theirs, ours = (outcome(list, parser.lex(text, everything)) for parser in parsers)
            assert ours == theirs


def test_bytes():
    parsers = both(GRAMMAR.replace("[a-z]+", r"[^\W\d]+"), use_bytes=True, propagate_positions=True)
    assert [agree(parsers, text.encode()) for text in [*TEXTS, "é = 1;"]].count(True) == 3
    assert not agree(parsers, GOOD)
    assert not agree(both(GRAMMAR), GOOD.encode())


def test_strings_of_every_width():
    parsers = both(r"start: (/\w+/ | /[\ud800-\udfff]/ | /\W/)*")
    for wide in ["é", "東", "😀", "\ud800"]:
        assert agree(parsers, f"a{wide} b\n{wide}" * 40)


def test_several_starts():
    parsers = both(GRAMMAR, start=["value", "list", "start"])
    assert agree(parsers, "(a)", start="value")
    assert agree(parsers, "[1]", start="list")
    assert not any(agree(parsers, "1", start=start) for start in [None, "pair", "list"])


def test_on_error_sees_and_changes_the_same_state():
    def parse(parser):
        def mend(error):
            seen.append(dump_error(error))
            if "COMMA" in error.interactive_parser.accepts() and error.column % 2:
                error.interactive_parser.feed_token(Token("COMMA", ","))
            return True

        seen = []
        return outcome(parser.parse, "[a b c, @ 1 2 ; (3) ] x = y;", on_error=mend), seen

    theirs, ours = map(parse, both(GRAMMAR, propagate_positions=True))
    assert ours == theirs
    assert len(ours[1]) > 3


def test_a_resumed_parse_is_accepted_only_after_a_reduction():
    parsers = both('start: "x" | "(" start ")"')
    assert not agree(parsers, "x)", on_error=lambda error: True)


def test_interactive_parsing():
    def steps(parser):
        session, seen = parser.parse_interactive(GOOD), []
        for token in session.iter_parse():
            seen.append((dump(token), session.accepts(), set(session.choices())))
            if token == "]":
                session.feed_token(token)
                break
        return seen, dump(session.resume_parse())

    theirs, ours = map(steps, both(GRAMMAR, propagate_positions=True))
    assert ours == theirs


def test_indentation():
    grammar = r"""
    start: (_NEWLINE | line)*
    line: (NAME | "(" NAME* ")" | ")") _NEWLINE [_INDENT line+ _DEDENT]
    _NEWLINE: (/\r?\n[\t ]*/ | /#[^\n]*/)+
    NAME: /\w+/
    %ignore " "
    %declare _INDENT _DEDENT
    """
    for keeps in (False, True):
        options = {"propagate_positions": True, "keep_all_tokens": keeps}
        parsers = both(grammar, postlex=PythonIndenter(), **options)
        assert agree(parsers, "a\r\n\tb\n         (c\n d)\n        e # f\n         g\n         ")
        for text in ["a\n  b\n c\n", "a\n b", "a\n (b\n", "a # b", ")\n", "\n a\n"]:
            assert not agree(parsers, text)


def test_cyk_is_refused():
    with pytest.raises(lark.exceptions.ConfigurationError, match="no parser='cyk'"):
        Lark(GRAMMAR, parser="cyk")


def test_a_cache_is_accepted_and_no_file_is_touched(tmp_path):
    assert Lark(GRAMMAR, parser="lalr", cache=str(tmp_path / "cache")).parse("[]")
    assert not any(tmp_path.iterdir())


def test_saving_pickling_and_grammar_objects():
    theirs, ours = both(GRAMMAR, propagate_positions=True)
    copies = [pickle.loads(pickle.dumps(ours))]
    copies.append(Lark(theirs.grammar, parser="lalr", propagate_positions=True))
    for writer, reader in [(ours, Lark), (ours, lark.Lark), (theirs, Lark)]:
        writer.save(file := io.BytesIO())
        copies.append(reader.load(io.BytesIO(file.getvalue())))
    for copy in copies[:2]:
        assert dump(copy.parse(GOOD)) == dump(theirs.parse(GOOD))
    # Saving turns the names of rules from tokens into plain strings.
    assert dump(copies[2].parse(GOOD)) == dump(copies[3].parse(GOOD)) == dump(copies[4].parse(GOOD))
    assert copies[2].parse(GOOD) == theirs.parse(GOOD)


def test_threads_share_a_parser_and_leave_the_collector_on():
    parser, text = Lark(GRAMMAR, parser="lalr"), GOOD * 2000
    with ThreadPoolExecutor(4) as pool:
        trees = list(pool.map(parser.parse, [text] * 4))
    assert trees == [parser.parse(text)] * 4
    assert gc.isenabled()


def test_a_parser_in_a_cycle_with_its_transformer_is_freed():
    transformer = Sums()
    transformer.parser = Lark(GRAMMAR, parser="lalr", transformer=transformer)
    watched = weakref.ref(transformer)
    del transformer
    gc.collect()
    assert watched() is None


CLASSES = r"\w \W \d \s \p{Lu} \PL \p{Greek} [[:alpha:]_] [\w-a] [^\p{N}a] (?i:[a-zà-ÿα-ωǆ]) (?i:I)"


@pytest.mark.parametrize("pattern", [*CLASSES.split(), "(?i:i)", "(?i:İ)", "(?i:ı)"])
def test_classes_are_those_of_the_regex_module(pattern):
    text = "".join(map(chr, [*range(0x3200), *range(0xA640, 0xA800), *range(0x1D400, 0x1D800)]))
    parser = Lark(f"start: (A | B)*\nA.2: /{pattern}/\nB: /./s", parser="lalr", regex=True)
    assert [item.value for item in parser.lex(text) if item.type == "A"] == regex.findall(
        pattern, text
    )


def test_recursion_means_all_terminals_that_are_allowed():
    parsers = both(r"start: (A | B)+" "\n" r"A: /\((?:[^()b]|(?R))*\)/" "\nB: /b+/", regex=True)
    results = [agree(parsers, text) for text in ["(a(b)(()))b()", "((a)", "(bb(a)b)", "(a))"]]
    assert results == [True, False, True, False]


@pytest.mark.parametrize(
    "pattern",
    [
        r"a{e<=1}",
        r"\Ka",
        r"(a)(?1)",
        r"(a)\1",
        r"a(?&b)",
        r"(?P<n>a)(?<=(?P=n)+)",
        r"(?P<n>a)(?P<n>b)(?P=n)",
    ],
)
def test_patterns_that_cannot_be_followed_are_refused(pattern):
    with pytest.raises(lark.LexError, match="cannot use A"):
        Lark(f"start: A\nA: /{pattern}/", parser="lalr", regex=True)


def test_a_callback_that_stops_iteration_is_an_error():
    class PassThrough:
        always_accept = ()

        def process(self, stream):
            yield from stream
            stream.close()

    def on_name(token):
        return next(iter(())) if token == "z" else token

    parser = Lark(GRAMMAR, parser="lalr", lexer_callbacks={"NAME": on_name}, postlex=PassThrough())
    assert len(parser.parse("a = 1; b = 2;").children) == 2
    for call in (parser.parse, lambda text: list(parser.lex(text))):
        with pytest.raises(RuntimeError, match="StopIteration"):
            call("a = 1; z = 2;")


def test_recovery_deep_in_a_list():
    grammar, text = 'start: "a" start | "b"', "a$" * 300 + "b"
    trees = [
        kind(grammar, parser="lalr").parse(text, on_error=lambda _: True)
        for kind in (lark.Lark, Lark)
    ]
    assert len([*trees[0].iter_subtrees()]) == len([*trees[1].iter_subtrees()]) == 301


def test_a_session_stays_where_a_transformer_fails():
    class Failing(Transformer):
        def flag(self, children):
            raise ValueError

    seen = []
    for kind in (lark.Lark, Lark):
        session = kind(GRAMMAR, parser="lalr", transformer=Failing()).parse_interactive(GOOD)
        with pytest.raises(ValueError, match=r"^$"):
            session.resume_parse()
        seen.append((session.lexer_thread.state.line_ctr.line, session.parser_state.value_stack))
    assert seen[0] == seen[1]


def test_what_surrounds_the_class_is_larks(monkeypatch, tmp_path):
    assert lexloom.lark.exceptions is lark.exceptions
    assert lexloom.lark.__version__ == lark.__version__
    theirs, ours = (
        kind(GRAMMAR, parser="lalr", cache=str(tmp_path / "cache"), cache_grammar=True)
        for kind in (lark.Lark, Lark)
    )
    names = [
        [terminal.name for terminal in one.parser.lexer.root_lexer.terminals]
        for one in (theirs, ours)
    ]
    assert names[0] == names[1]
    ours.extra = 1
    assert pickle.loads(pickle.dumps(ours)).extra == 1
    ours.save(saved := io.BytesIO())
    assert len(Lark.load(io.BytesIO(saved.getvalue())).grammar.rule_defs) == 6
    monkeypatch.setattr(Tree, "__init__", lambda self, data, children: vars(self).update(seen=data))
    assert Lark('start: "a"', parser="lalr").parse("a").seen == "start"


def test_a_misspelt_import_is_blamed():
    with pytest.raises(lark.GrammarError, match=r"NUMBR is not defined in common.lark\n --> 2:"):
        Lark("start: X\n%import common.NUMBR -> X", parser="lalr")


def test_extensions_keep_larks_order():
    parsers = both('start: A+\nA: "a"\n%extend A: /[bd]/\n%extend A: /[bc]/\n%extend A: /[be]/')
    assert parsers[0].terminals[0].pattern == parsers[1].terminals[0].pattern
