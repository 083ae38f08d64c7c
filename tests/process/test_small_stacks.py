"""Input nested as deep as the limits allow is handled on a thread with a stack of 256 KB."""

import pytest

PROGRAM = r"""
import sys, threading
from lexloom import *
from lexloom.lark import Lark

def nest(opening, inside, closing, depth):
    return opening * depth + inside + closing * depth

def lex(pattern, text="a"):
    lexer = Lexer([("a", pattern)], on_error="skip")
    lexer.scan(text * 50_000), lexer.to_dot()
    Lexer.from_alternation(pattern).scan("")

def parse(grammar, text="a"):
    Parser(grammar).parse(text).find_all()
    Lark(grammar, parser="lalr").parse(text)

def chain(count):
    terminals = "".join(f"T{n}: T{n + 1} | /b/\n" for n in range(count))
    return f"start: T0\n{terminals}T{count}: /a/"

def run():
    exec(sys.argv[1])
    print("done")

threading.stack_size(256 << 10)
thread = threading.Thread(target=run)
thread.start()
thread.join()
"""
CASES = [
    'lex(nest("(", "a", ")", 200))',
    'lex(nest("(b|c", "a", ")+", 200))',
    'lex(nest("(b|c", "a", "d?)+?", 200))',
    'Lexer([("a", nest("(?=a", "a", ")a", 200))]).scan("")',
    'Lexer([("a", nest("(?>a|b", "a", ")+", 200))]).scan("a")',
    'Lexer([("a", nest("((?:a|b", "a", ")++c)*+", 100) + "a")]).scan("")',
    'Lexer.from_alternation("((a|b)" + nest("(?:a|b", r"\\2", ")+", 199) + ")").scan("")',
    'Parser("start: /a(?<=" + nest("(a|b", "a", ")+", 198) + ")/", regex=True)',
    'Parser(r"start: /(?P<n>a(?>(?&n)|b))/", regex=True).parse("a" * 90 + "b")',
    'Lexer([("a", nest("[", "a", "]", 200))]).scan("a")',
    'Lexicon(["a" * 100_000]).search(nest("(b|", "a", ")+", 200))',
    'Lexicon(["a" * n for n in range(3000)]).fuzzy("a" * 2000, 2)',
    'sort(["a" * n for n in range(3000)] * 20)',
    'parse("start: " + nest("(", "/a/", ")", 100))',
    'parse("start: " + nest("(/a/ | /b/ ", "/c/", ")", 100))',
    'parse("start: /a/ " + nest("[/b/ ", "/c/", "]", 100))',
    'parse("start: " + nest("(/a/ | /b/ ", "/c/", " /d/)+", 100))',
    'parse("start: A\\nA: " + nest("(/a/ | /b/ ", "/c/", ")", 100))',
    'parse("start: /" + nest("(a|b", "a", ")+", 199) + "/")',
    'parse("t{x}: x\\nstart: " + nest("t{", "/a/", "}", 100))',
    "parse(chain(120))",
    'Parser("start: /a/ start?").parse("a" * 100_000)._repr_html_()',
    'Parser("%%\\nr0: r1;" + "".join(f"r{n}: r{n + 1} \'a\';" for n in range(1, 3000))'
    ' + "r3000: \'a\';", language="yacc").to_rust()',
    'from lexloom import CountVectorizer as V; V(token_pattern=nest("(?:a|b", "a", ")+", 199))'
    '.fit(["a"])',
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[:50])
def test_deep_input(python, case):
    assert python(PROGRAM, case) == "done"
