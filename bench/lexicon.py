"""The lexicon through Python and the command line."""

import os
import random
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import lexloom
import marisa_trie
from timing import COMMAND, micros, race, row

QUERIES = 300_000


def millis(seconds: float) -> str:
    return f"{seconds * 1e3:.0f}"


def each(seconds: float) -> str:
    return f"{seconds * 1e9 / QUERIES:.0f}"


def lookups(name: str, keys: list[str], absent: list[str], folder: Path) -> None:
    trie = marisa_trie.Trie(keys)
    plain = {key: trie[key] for key in keys}
    ours = lexloom.Lexicon(plain)

    # New strings, as a program that reads them has; a dict hashes a string only once.
    def fresh(choices: list[str]) -> list[str]:
        return "\n".join(random.choices(choices, k=QUERIES)).split("\n")

    def getter(mapping: Any) -> Any:
        return lambda: [mapping[key] for key in hits]

    hits, mixed = fresh(keys), fresh(random.choices(keys, k=len(absent)) + absent)
    assert getter(ours)() == getter(trie)()
    row(
        f"{name}, Python `d[key]`, ns",
        race({"": getter(ours), "marisa-trie": getter(trie)}),
        2,
        each,
    )
    rivals: dict[str, Any] = {
        "": lambda: ours.get_many(mixed),
        "dict": lambda: [plain.get(key, -1) for key in mixed],
    }
    assert rivals[""]().tolist() == rivals["dict"]()
    row(f"{name}, Python `get_many`, ns", race(rivals), 2, each)

    ours.save(folder / "ours")
    trie.save(str(folder / "theirs"))
    rivals = {
        "": lambda: lexloom.Lexicon.open(folder / "ours"),
        "marisa-trie": lambda: marisa_trie.Trie().mmap(str(folder / "theirs")),
    }
    row(f"{name}, Python `open`, µs", race(rivals, calls=20), None, micros)


def sorting(words: list[str], path: Path) -> None:
    path.write_text("\n".join(words), "utf-8")
    fresh = path.read_text("utf-8").split("\n")
    assert lexloom.sort(fresh) == sorted(fresh)
    row(
        "sort 4M strings, Python, ms",
        race({"": lambda: lexloom.sort(fresh), "sorted": lambda: sorted(fresh)}, 2),
        None,
        millis,
    )

    def run(*command: str | Path) -> bytes:
        return subprocess.check_output([*command, "sort", path], env=os.environ | {"LC_ALL": "C"})

    assert run(COMMAND) == run()
    row(
        "`lexloom sort`, 4M lines, ms",
        race({"": lambda: run(COMMAND), "GNU sort": run}, 2),
        None,
        millis,
    )


def main(corpora: Path) -> None:
    random.seed(1)
    words = (corpora / "words.txt").read_text("utf-8").split()
    random.shuffle(words)
    with TemporaryDirectory() as folder:
        lookups("words 10k", words[:10_000], words[-10_000:], Path(folder))
        lookups("words 4M", words[:4_000_000], words[4_000_000:], Path(folder))
        sorting(words[:4_000_000], Path(folder, "lines"))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
