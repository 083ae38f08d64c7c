"""Ctrl-C ends calls that would otherwise take minutes or for ever, and harms nothing."""

import os

import pytest

PROGRAM = """
import os, signal, sys
from lexloom import HashingVectorizer, Tokenizer
{setup}
signal.signal(signal.SIGALRM, signal.default_int_handler)
signal.setitimer(signal.ITIMER_REAL, 0.2)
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


@pytest.mark.parametrize("threads", ["1", "2"])
def test_one_document(python, threads):
    # Each of 30 million features has up to 300 KB to hash. A second thread has nothing to do.
    setup = "v = HashingVectorizer(analyzer='char', ngram_range=(299_900, 300_000), norm=None)"
    call = "v.transform(['a' * 50_000, 'ab' * 300_000])"
    program = PROGRAM.format(setup=setup, call=call, after="v.transform(['a' * 299_900]).nnz")
    assert python(program, LEXLOOM_THREADS=threads) == "1"
