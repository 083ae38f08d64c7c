"""Rule files, and the presets that are written as such."""

import json
from xml.parsers import expat

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lexloom import Lexer, LexError, RuleError

RULES = r"""# settings come first by habit
%on_error token
%define digit /[0-9]/

select  "select"i   kind=10     # a literal
number  /{digit}+   # whole part
         (?:\.{digit}+)?/x  action=float
slash   /\//
open    '('  push=inner
[main, inner]
space   /\s+/  skip
[inner]
close   ")"  pop
"""


@pytest.fixture
def read(tmp_path):
    def read(text):
        path = tmp_path / "rules.lex"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return Lexer.from_file(path)

    return read


@pytest.mark.parametrize(
    "text",
    [RULES, "\ufeff" + RULES, RULES.replace("\n", "\r\n"), RULES.replace("  ", "\t").rstrip()],
    ids=["clean", "byte-order mark", "CRLF", "tabs"],
)
def test_a_file_as_people_save_it(read, text):
    tokens = read(text).scan("SeLeCt 1.5/( ) )")
    expected = [(10, "SeLeCt"), (1, 1.5), (2, "/"), (3, "("), (5, ")"), (-1, ")")]
    assert [(t.kind, t.value) for t in tokens] == expected


@pytest.mark.parametrize(
    ("text", "message", "line", "column"),
    [
        ("a /a/\nb  /x(y/", 'rule "b": this group is never closed', 2, 6),
        ("a /a\nb /b/", "not closed on its line", 1, 3),
        ("a /a", "never closed", 1, 3),
        ("a [a-z]+", "expected a pattern", 1, 3),
        ("a /a/b/", "unknown flag", 1, 6),
        ('a ""', 'rule "a": it can match the empty string', 1, 3),
        ("a /a/ skipp", "unknown option", 1, 7),
        ("a /a/ action=int", "no action is named", 1, 14),
        ("\nb /a/ push=x", 'mode "x", which has no rules', 2, 1),
        ("a /x{d}/", "nothing above defines {d}", 1, 5),
        ("%define d /a/\n%define d /b/", "defined twice", 2, 9),
        ("%policy best", "longest", 1, 9),
        ("[a b]", "expected , or ]", 1, 4),
        ("a /é/".encode("latin-1"), "not UTF-8", 1, 4),
    ],
)
def test_errors_point_into_the_file(read, text, message, line, column):
    with pytest.raises(RuleError) as caught:
        read(text)
    assert message in str(caught.value)
    assert f"rules.lex:{line}:{column}\n" in str(caught.value)
    assert (caught.value.line, caught.value.column) == (line, column)


def test_definitions_cannot_explode(read):
    doubling = "".join(f"%define d{n + 1} /{{d{n}}}{{d{n}}}/\n" for n in range(60))
    with pytest.raises(RuleError, match="definitions expand"):
        read("%define d0 /a/\n" + doubling)


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("किताब पढ़ो", "word:किताब word:पढ़ो"),
        ("كَتَبَ الدرس", "word:كَتَبَ word:الدرس"),
        ("می\u200cخواهم", "word:می\u200cخواهم"),
        ("don't 'go'", "word:don't punctuation:' word:go punctuation:'"),
        ("2nd 3.14, 1,000.", "word:2nd number:3.14 punctuation:, number:1,000 punctuation:."),
        ("\ufeff€5 👩🏽‍💻🇫🇷🇩🇪", "symbol:€ number:5 symbol:👩🏽‍💻 symbol:🇫🇷 symbol:🇩🇪"),
    ],
)
def test_words(text, tokens):
    assert " ".join(f"{t.name}:{t.text}" for t in Lexer.preset("words").scan(text)) == tokens


def test_words_takes_every_character():
    text = "".join(chr(c) for c in range(0x110000) if not 0xD800 <= c < 0xE000)
    assert Lexer.preset("words", skip=[]).scan(text).ends[-1] == len(text)


SCALARS = st.none() | st.booleans() | st.integers() | st.text() | st.floats(-1e300, 1e300)


@given(st.lists(SCALARS), st.booleans())
def test_json_values_equal_pythons(values, ensure_ascii):
    tokens = Lexer.preset("json").scan(json.dumps(values, ensure_ascii=ensure_ascii, indent=1))
    words = {"null": None, "true": True, "false": False}
    found = [words.get(t.name, t.value) for t in tokens[1:-1:2]]
    assert list(map(repr, found)) == list(map(repr, values))


@pytest.mark.parametrize("text", ['"\\x41"', '"a\nb"', "'a'", "+1", ".5", "nul"])
def test_json_refuses(text):
    with pytest.raises(LexError):
        Lexer.preset("json").scan(text)


def test_c():
    source = "#define A(x) x##1 \\\r\n/**/ int *p=u8\"a\\\"\"+'\\''>>=0x1p-3f/2...// b\\\nc\r\nintx"
    assert [f"{t.name[0]}:{t.text}" for t in Lexer.preset("c").scan(source)] == [
        *"o:# i:define i:A o:( i:x o:) i:x o:## n:1 c:/**/ k:int o:* i:p o:=".split(),
        *['s:u8"a\\""', "o:+", "c:'\\''", "o:>>=", "n:0x1p-3f", "o:/", "n:2...", "c:// b\\\nc"],
        "i:intx",
    ]


def test_xml_tags_equal_expats():
    source = """<?xml version="1.0"?><!DOCTYPE a [<!ENTITY e "]>"><!-- it's ] -->]>
<a x:y='1>2' z = "&e;"><!-- <no> --><b/>t &amp; <![CDATA[<no>]]><é-1 ></é-1 ></a>"""
    expected, parser = [], expat.ParserCreate()
    parser.StartElementHandler = lambda name, attributes: expected.extend([f"<{name}", *attributes])
    parser.Parse(source, True)
    tokens = Lexer.preset("xml").scan("\ufeff" + source)
    assert [t.text for t in tokens if t.name in ("start_tag", "attribute")] == expected
    assert [t.name for t in tokens[:3]] == ["instruction", "doctype", "text"]
