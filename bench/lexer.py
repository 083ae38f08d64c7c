"""The lexer through Python and the command line."""

import re
import subprocess
import sys
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
from lexloom import Lexer
from timing import COMMAND, micros, race, rate, row

WORDS = r"(\s+)|([^\W\d]+)|(\d+)|(.)"
JSON = r'("[^"\\]*(?:\\.[^"\\]*)*")|(\s+)|(-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?)|([a-z]+)|(.)'
TWENTY_RULES = [
    *[r"[ \t\r\n]+", r"/\*[^*]*\*+(?:[^/*][^*]*\*+)*/", r"//[^\n]*", r"#[a-z]+"],
    *[f"{word}(?![A-Za-z0-9_])" for word in ["if", "else", "for", "while", "return", "struct"]],
    *[r"[A-Za-z_][A-Za-z0-9_]*", r"0[xX][0-9a-fA-F]+", r"[0-9]+\.[0-9]*", r"[0-9]+"],
    *[r'"(?:[^"\\\n]|\\.)*"', r"'(?:[^'\\\n]|\\.)+'", r"[-+*/%<>=!&|^]=?", r"[(){}\[\]]"],
    *[r"[;,]", r"."],
]
C = "|".join(f"({rule})" for rule in TWENTY_RULES)


def by_re(pattern: re.Pattern[str], text: str) -> list[tuple[Any, int, int]]:
    return [(match.lastindex, match.start(), match.end()) for match in pattern.finditer(text)]


def by_lexloom(lexer: Lexer, text: str) -> tuple[Any, Any, Any]:
    tokens = lexer.scan(text)
    return tokens.kinds, tokens.starts, tokens.ends


def assert_agree(lexer: Lexer, pattern: re.Pattern[str], text: str) -> None:
    assert np.array_equal(
        np.column_stack(by_lexloom(lexer, text)) + [1, 0, 0], by_re(pattern, text)
    )


def scan(name: str, source: str, text: str) -> None:
    lexer, pattern = Lexer.from_alternation(source), re.compile(source)
    assert_agree(lexer, pattern, text)
    times = race({"": lambda: by_lexloom(lexer, text), "re": lambda: by_re(pattern, text)})
    row(f"{name}, Python `scan`, million characters/s", times, 50, rate(len(text)))


def short_lived(text: str) -> None:
    def compile_anew() -> None:
        re.purge()
        re.compile(C)

    lexer, pattern, line = Lexer.from_alternation(C), re.compile(C), text[:100]
    assert_agree(lexer, pattern, text)
    pairs = [(str(kind), rule) for kind, rule in enumerate(TWENTY_RULES)]
    builds = {
        "alternatives": lambda: Lexer.from_alternation(C).scan(text),
        "rules": lambda: Lexer(pairs).scan(text),
    }
    for form, ours in builds.items():
        times = race({"": ours, "re.compile": compile_anew}, rounds=9, calls=100)
        row(f"build from 20 {form}, scan 1 KB, drop, µs", times, 2, micros)
    times = race({"": lambda: lexer.scan(line), "re": lambda: by_re(pattern, line)}, 9, 10_000)
    row("100 characters, Python `scan`, µs", times, None, micros)


def stream(text: bytes, *options: str) -> None:
    line = ["/usr/bin/time", "-f", "%M", str(COMMAND), "lex", "c", "--on-error", "token", *options]
    copies, start = 2_000_000_000 // len(text) + 1, perf_counter()
    pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
    with subprocess.Popen(line, stdin=pipe, stdout=nowhere, stderr=pipe) as process:
        assert process.stdin
        process.stdin.writelines([text] * copies)
        resident = int(process.communicate()[1]) / 1000
    speed = rate(copies * len(text))(perf_counter() - start)
    goal = "under 64 MB" + " **missed**" * (resident >= 64)
    work = f"2 GB piped to `lex c {' '.join(options)}`"
    print(f"| {work} | {resident:.0f} MB, {speed} MB/s | | | {goal} |")


def main(corpora: Path) -> None:
    for name, source in [("c", C), ("json", JSON), ("english", WORDS), ("multi", WORDS)]:
        scan(name, source, (corpora / f"{name}.txt").read_text("utf-8")[:20_000_000])
    source_code = (corpora / "c.txt").read_bytes()
    middle = source_code.index(b"\nstatic ", len(source_code) // 2)
    short_lived(source_code[middle:][:1024].decode())
    stream(source_code, "--count")
    stream(source_code, "--format", "tsv")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
