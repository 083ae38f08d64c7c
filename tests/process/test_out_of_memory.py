"""Jobs that are far too large for the memory fail cleanly, and lose nothing."""

import resource

import pytest

PROGRAM = """
import resource
from lexloom import *
from lexloom import CountVectorizer
{setup}
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + (300 << 20), -1))
try:
    {call}
except MemoryError:
    resource.setrlimit(resource.RLIMIT_AS, (-1, -1))
    print({check})
"""
# Each case has its setup, the call that runs out of memory, and a check that all still works.
CASES = {
    "n-grams": (
        "v = CountVectorizer(analyzer='char', ngram_range=(1, 300))",
        "v.fit([''.join(map(str, range(40_000)))])",
        "v.fit_transform(['ab']).nnz == 3",
    ),
    "tokens": (
        "lexer, text = Lexer([('any', '.')]), 'a' * 200_000_000",
        "lexer.scan(text)",
        "len(lexer.scan('abc')) == 3",
    ),
    "ids": (
        "tk, text = Tokenizer.from_vocab(['[UNK]', '!']), '!' * 200_000_000",
        "tk.encode(text)",
        "tk.encode('!?').ids == [1, 0]",
    ),
    "entries": (
        "d = Lexicon()",
        "for n in range(10**9): d[f'{n:0200}'] = n",
        "list(d.values()) == list(range(n)) and n > 100_000",
    ),
    "added tokens": (
        "tk, new = Tokenizer.from_vocab(['[UNK]']), [f'{n:0400}' for n in range(400_000)]",
        "tk.add_tokens(new)",
        "tk.get_vocab_size() == 1",
    ),
    "values": (
        "import numpy; tk = Tokenizer.from_vocab(['[UNK]'], numbers='[NUM]')\n"
        "ids = numpy.ones(20_000_000, 'uint32')",
        "tk.decode(ids, values=ids)",
        "tk.decode([1], values=[2.5]) == '2.5'",
    ),
    "a grammar": (
        "grammar = 'start: ' + ' '.join(f'(/a{n}/ /b/)~0..49' for n in range(4000))",
        "Parser(grammar)",
        "Parser('start: /a/').parse('a').text == 'a'",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_python(python, name):
    setup, call, check = CASES[name]
    assert python(PROGRAM.format(setup=setup, call=call, check=check)) == "True"


@pytest.mark.parametrize(
    "arguments",
    [
        ["count", "big.txt", "-o", "out.npz"],
        ["encode", "--whole", "vocab.txt", "big.txt", "-o", "out.npy"],
        ["parse", "any.lark", "big.txt"],
        ["sort", "big.txt"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_commands(command, tmp_path, arguments):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (400 << 20, -1))

    inputs = {
        "big.txt": "aa\n" * 40_000_000,
        "vocab.txt": "[UNK]\na\n##a\n",
        "any.lark": "start: /./s*\n",
    }
    for name, text in inputs.items():
        (tmp_path / name).write_text(text)
    assert "memory" in command(*arguments, status=1, cwd=tmp_path, preexec_fn=limit)
    assert {path.name for path in tmp_path.iterdir()} == set(inputs)
