"""Ctrl-C ends calls that would otherwise take minutes or for ever, and harms nothing."""

import os

import pytest

PROGRAM = """
import os, signal, sys
import lexloom
from lexloom import HashingVectorizer, Tokenizer
{setup}
signal.signal(signal.SIGALRM, signal.default_int_handler)
signal.setitimer(signal.ITIMER_REAL, 0.01)
try:
    {call}
except KeyboardInterrupt:
    print({after}, flush=True)
os._exit(0)
"""


def test_a_tokenizer_that_never_arrives(python, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    after = "Tokenizer.from_vocab(['[UNK]', 'a']).encode('a').ids"
    program = PROGRAM.format(setup="", call="Tokenizer.from_file(sys.argv[1])", after=after)
    assert python(program, pipe) == "[1]"


def test_the_first_long_list(python):
    setup, call = "text = 'a ' * 5_000_000", "while True: lexloom.basic_tokenize(text)"
    assert python(PROGRAM.format(setup=setup, call=call, after="1")) == "1"


@pytest.mark.parametrize("threads", ["1", "2"])
def test_one_document(python, threads):
    # Each of 30 million features has up to 300 KB to hash. A second thread has nothing to do.
    setup = "v = HashingVectorizer(analyzer='char', ngram_range=(299_900, 300_000), norm=None)"
    call = "v.transform(['a' * 50_000, 'ab' * 300_000])"
    program = PROGRAM.format(setup=setup, call=call, after="v.transform(['a' * 299_900]).nnz")
    assert python(program, LEXLOOM_THREADS=threads) == "1"


@pytest.mark.parametrize(
    "call",
    [
        "Lexer.preset('words').scan('a').kinds",
        "Lexicon(['a']).get_many(['a'])",
        "Tokenizer.from_vocab(['[UNK]']).encode_arrays(['a'])",
        "Tokenizer.from_vocab(['[UNK]']).decode((0,))",
    ],
)
def test_while_numpy_is_imported(python, call):
    program = f"""
import sys
from lexloom import *
class Finder:
    def find_spec(name, *_):
        sys.meta_path.remove(Finder)
        raise KeyboardInterrupt
sys.meta_path.insert(0, Finder)
try:
    {call}
except KeyboardInterrupt:
    {call}
    print("numpy" in sys.modules)
"""
    assert python(program) == "True"


@pytest.mark.parametrize(
    ("setup", "call"),
    [
        # The first keeps the GIL, the second releases it, and the third runs on its own thread.
        ("ranges = numpy.arange(4_000_000).reshape(-1, 2)[::-1].copy()", "merge_ranges(ranges)"),
        ("names, text = Lexicon(['camel']), 'a cat ' * 40_000_000", "names.find_all(text)"),
        ("words = ['[UNK]', *map(str, range(1_900_000))]", "Tokenizer.from_vocab(words)"),
    ],
    ids=["attached", "interruptible", "abandonable"],
)
def test_the_exception_of_a_handler_reaches_the_caller(python, setup, call):
    program = f"""
import numpy, os, signal
from lexloom import *
{setup}
def handler(*_):
    raise TimeoutError("too slow")
signal.signal(signal.SIGVTALRM, handler)
try:
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.01)
    while True: {call}
except TimeoutError as error:
    print(error, flush=True)
os._exit(0)
"""
    assert python(program) == "too slow"
