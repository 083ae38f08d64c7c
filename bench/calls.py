"""The public calls of each interface, on a tiny text and on a large one in each width of `str`."""

import io
import json
import pickle
import signal
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import lexloom
import numpy as np
from huggingface_hub import hf_hub_download
from lexloom.lark import Lark
from subword_run import cut
from timing import COMMAND, race

Calls = Iterator[tuple[str, Callable[[], object]]]

TINY, LARGE = 100, 10_000_000
# The widest character of a string sets the width of all.
WIDTHS = {1: "é", 2: "€", 4: "😀"}
HERE = Path(__file__).parent
GRAMMAR = (HERE / "grammars/json.lark").read_text()
COMMANDS = [
    "lex words TEXT",
    "lex words --count TEXT",
    "sort TEXT",
    "dict build TEXT --layout list -o dict",
    "dict list dict",
    "dict find dict TEXT",
    "count --lines TEXT -o counts.npz",
    "encode MODEL TEXT",
    "encode MODEL TEXT -o ids.npy",
    "decode MODEL ids.npy",
    "parse GRAMMAR JSON",
]


def model() -> str:
    return hf_hub_download("FacebookAI/roberta-base", "tokenizer.json")


def as_json(text: str) -> str:
    rows = [{"words": line.split(), "size": len(line)} for line in text.split("\n") if line]
    return json.dumps(rows, ensure_ascii=False)


def drain(items: Any) -> None:
    deque(items, 0)


def lexer_calls(text: str, _: Path) -> Calls:
    lexer = lexloom.Lexer.preset("words")
    tokens = lexer.scan(text)
    yield "Lexer.scan", lambda: lexer.scan(text)
    yield "Lexer.count", lambda: lexer.count(text)
    yield "Lexer.__call__", lambda: lexer(text)
    yield "Lexer.stream", lambda: drain(lexer.stream(io.StringIO(text)))
    yield "Lexer.stream_batches", lambda: drain(lexer.stream_batches(io.StringIO(text)))
    yield "Tokens.texts", tokens.texts
    yield "Tokens.__iter__", lambda: drain(tokens)
    yield "Tokens, sliced", lambda: tokens[:]
    yield "Tokens, pickled", lambda: pickle.loads(pickle.dumps(tokens))
    yield "Token.line", lambda: [token.line for token in tokens]
    machine = lexloom.Machine([[(0, 0), (1, 1)], [(0, 3), (1, 0)]], {r"\w": 1})
    yield "Machine.scan", lambda: machine.scan(text)
    yield "Machine.trace", lambda: machine.trace(text)


def lexicon_calls(text: str, folder: Path) -> Calls:
    words = text.split()
    lexicon, path = lexloom.Lexicon(words), folder / "words"
    some = words[::100]
    yield "Lexicon", lambda: lexloom.Lexicon(words)
    yield "Lexicon.__getitem__", lambda: drain(lexicon[word] for word in words)
    yield "Lexicon.update", lambda: lexicon.update(zip(words, range(len(words)), strict=True))
    yield "Lexicon.get_many", lambda: lexicon.get_many(words)
    yield "Lexicon.items", lambda: list(lexicon.items())
    yield "Lexicon.range", lexicon.range
    yield "Lexicon.copy", lexicon.copy
    yield "Lexicon.__eq__", lambda: lexicon == lexicon
    yield "Lexicon.has_prefix", lambda: drain(lexicon.has_prefix(word) for word in words)
    yield "Lexicon.prefixes", lambda: drain(lexicon.prefixes(word) for word in words)
    yield "Lexicon.longest_prefix", lambda: drain(lexicon.longest_prefix(word) for word in words)
    yield "Lexicon.children", lambda: lexicon.children("")
    yield "Lexicon.fuzzy, each 100th word", lambda: drain(lexicon.fuzzy(word) for word in some)
    yield "Lexicon.search", lambda: lexicon.search(".*ing")
    yield "Lexicon.find_all", lambda: lexicon.find_all(text)
    yield "Lexicon.find_all, inside words", lambda: lexicon.find_all(text, whole_words=False)
    yield "Lexicon.save", lambda: lexicon.save(path)
    yield "Lexicon, pickled", lambda: pickle.loads(pickle.dumps(lexicon))
    yield "Cursor.step", lambda: [all(map(lexicon.cursor().step, word)) for word in words]
    yield "sort", lambda: lexloom.sort(words)
    starts = np.random.default_rng(1).integers(1 << 32, size=len(words))
    ranges = np.column_stack([starts, starts + 800])
    yield "merge_ranges", lambda: lexloom.merge_ranges(ranges)


def parser_calls(text: str, _: Path) -> Calls:
    source = as_json(text)
    parser, lark = lexloom.Parser(GRAMMAR), Lark(GRAMMAR, parser="lalr")
    placed, root = Lark(GRAMMAR, parser="lalr", propagate_positions=True), parser.parse(source)
    yield "Parser.parse", lambda: parser.parse(source)
    yield "Node.find_all", root.find_all
    yield "Node.children", lambda: root.children
    yield "Node.line", lambda: [node.line for node in root if node]
    yield "Node, pickled", lambda: pickle.loads(pickle.dumps(root))
    yield "Lark.parse", lambda: lark.parse(source)
    yield "Lark.parse, positions", lambda: placed.parse(source)
    yield "Lark.lex", lambda: drain(lark.lex(source))


def tokenizer_calls(text: str, _: Path) -> Calls:
    tokenizer, documents = lexloom.Tokenizer.from_file(model()), cut(text, 500)
    ids, arrays = tokenizer.encode(text).ids, tokenizer.encode_arrays(documents)
    batch = [encoding.ids for encoding in tokenizer.encode_batch(documents)]

    def field_of(name: str) -> object:
        return getattr(tokenizer.encode(text), name)

    for field in ("ids", "tokens", "offsets", "word_ids", "attention_mask"):
        yield f"Tokenizer.encode, {field}", partial(field_of, field)
    yield "Tokenizer.encode_batch", lambda: tokenizer.encode_batch(documents)
    yield "Tokenizer.encode_arrays", lambda: tokenizer.encode_arrays(documents)
    yield "Tokenizer.encode_arrow", lambda: tokenizer.encode_arrow(documents)
    padding = pickle.loads(pickle.dumps(tokenizer))
    padding.enable_padding()
    yield "Tokenizer.encode_padded", lambda: padding.encode_padded(documents)
    yield "Tokenizer.decode", lambda: tokenizer.decode(ids)
    yield "Tokenizer.decode_batch", lambda: tokenizer.decode_batch(batch)
    yield "Tokenizer.decode_arrays", lambda: tokenizer.decode_arrays(arrays[0], arrays[1])

    def stream() -> None:
        step = lexloom.DecodeStream().step
        drain(step(tokenizer, id) for id in ids)

    yield "DecodeStream.step", stream
    yield "basic_tokenize", lambda: lexloom.basic_tokenize(text)


def vectorizer_calls(text: str, _: Path) -> Calls:
    documents = cut(text, 500)
    for kind in (lexloom.CountVectorizer, lexloom.TfidfVectorizer, lexloom.HashingVectorizer):
        fitted: Any = kind().fit(documents)
        yield f"{kind.__name__}.fit_transform", partial(kind().fit_transform, documents)
        yield f"{kind.__name__}.transform", partial(fitted.transform, documents)


def listening(call: Callable[[], object]) -> tuple[float, float]:
    """The seconds that a call takes, and the longest that Ctrl-C would have had to wait."""
    heard = [perf_counter()]
    signal.signal(signal.SIGALRM, lambda *_: heard.append(perf_counter()))
    signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
    result = call()
    heard.append(perf_counter())
    signal.setitimer(signal.ITIMER_REAL, 0)
    del result
    return heard[-1] - heard[0], np.diff(heard).max()


def print_row(name: str, tiny: float, large: list[float], wait: str = "") -> None:
    rates = " | ".join(f"{LARGE / seconds / 1e6:.0f}" for seconds in large)
    print(f"| {name} | {tiny * 1e6:.{int(tiny < 1e-4)}f} | {rates} | {wait} |", flush=True)


def python_rows(tiny: str, large: list[str], folder: Path) -> None:
    for part in (lexer_calls, lexicon_calls, parser_calls, tokenizer_calls, vectorizer_calls):
        runs = [
            [min(map(listening, [call] * 2)) for _, call in part(text, folder)] for text in large
        ]
        for (name, call), *widths in zip(part(tiny, folder), *runs, strict=True):
            seconds, waits = zip(*widths, strict=True)
            wait = f"{max(waits) * 1e3:.0f}"
            print_row(f"`{name}`", race({"": call}, 3, 100)[""], [*seconds], wait)


def command_rows(names: list[str], folder: Path) -> None:
    def times(name: str) -> dict[str, float]:
        files = {"TEXT": name, "JSON": f"{name}.json", "MODEL": model()}
        files["GRAMMAR"] = str(HERE / "grammars/json.lark")
        run = partial(subprocess.run, cwd=folder, stdout=subprocess.DEVNULL, check=True)
        lines = {
            job: [COMMAND, *(files.get(word, word) for word in job.split())] for job in COMMANDS
        }
        return race({job: partial(run, line) for job, line in lines.items()}, 2)

    tiny, *large = map(times, names)
    for job, seconds in tiny.items():
        print_row(f"`lexloom {job}`", seconds, [width[job] for width in large])


def main(corpora: Path, folder: Path) -> None:
    plain = (corpora / "english.txt").read_bytes().decode("ascii", "ignore")
    texts = {"tiny": " ".join(plain[90_000:91_000].split())[:TINY]}
    texts |= {str(width): plain[:LARGE].replace("q", widest) for width, widest in WIDTHS.items()}
    for name, text in texts.items():
        (folder / name).write_text(text)
        (folder / f"{name}.json").write_text(as_json(text))
    print("| call | tiny, µs | 1 byte | 2 bytes | 4 bytes | longest wait, ms |")
    print("|---" * 6 + "|")
    tiny, *large = texts.values()
    python_rows(tiny, large, folder)
    subprocess.run([HERE / "target/release/lexloom-bench", "calls", folder, model()], check=True)
    command_rows([*texts], folder)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch))
