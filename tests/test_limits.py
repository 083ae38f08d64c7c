"""A call past a limit fails with an error that names it, within 1 GB and 10 seconds of work."""

import pytest

CAPPED_PROGRAM = """import resource
resource.setrlimit(resource.RLIMIT_DATA, (10**9, 10**9))
resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
from lexloom import *
try:
    {}
except ValueError as error:
    print(error)
"""
# Each call, and a part of the message that it must fail with.
CASES = {
    'Lexer([("a", "(" * 10**6 + "a" + ")" * 10**6)])': "200",
    'Lexer([("a", "a{100001}")])': "100000",
    'Lexer([("a", "((a{1000}){1000}){1000}")])': "1000000",
    'Lexer([Rule("a", "a", push="main")]).scan("a" * 2_000_000)': "1000000",
    'Lexicon(["a" * (17 << 20)])': "16 MiB",
    'Lexicon(["a"]).fuzzy("b" * 5000, 1001)': "1000",
    'Parser("start: " + "(" * 10**6 + "a" + ")" * 10**6)': "100",
    'Parser("start: /a/ " + " " * (17 << 20))': "at most",
    'Parser("start: " + " ".join(f"/a{n}/?" for n in range(99)))': "5000000",
    'Parser("start: t{/a/}\\nt{x}: t{u{x}}\\nu{x}: x x")': "ever longer",
    'Parser("%%\\ns: " + "|".join(f"\\"{n}\\"" for n in range(40000)), language="yacc")': "30000",
    "Machine([[(0, 0)] * 300], {})": "250",
}


@pytest.mark.parametrize("call", CASES, ids=lambda call: call[:40])
def test_refusals(call, python):
    message = python(CAPPED_PROGRAM.format(call), OPENBLAS_NUM_THREADS="1")
    assert CASES[call] in message.replace(",", "")


def test_offsets_past_4_gb(python):
    # The zeros are never written, so they take no memory.
    program = r"""
import ctypes, lexloom
far = 2**32 + 5
text = bytes(far + 7)
ctypes.memmove(ctypes.cast(text, ctypes.c_void_p).value + far, b"one\ntwo", 7)
lexer = lexloom.Lexer([("gap", r"[\x00\n]+"), ("word", "[a-z]+")], skip=["gap"])
machine = lexloom.Machine([[(0, 0), (1, 1)], [(0, 3), (1, 0)]], {"[a-z]": 1})
for tokens in (lexer.scan(text), machine.scan(text)):
    assert (tokens.ends - far).tolist() == [3, 7] and tokens.texts() == [b"one", b"two"]
try:
    lexloom.Parser("start: /./*").parse(text)
except ValueError as error:
    print(error)
"""
    assert "4294967295" in python(program)
