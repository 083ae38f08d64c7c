"""The vectorizers against scikit-learn's, from a Python list to the finished matrix."""

import os
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import lexloom
from sklearn.feature_extraction import text
from timing import micros, race, rate, row

SIZE = 20_000_000
OTHER = {
    "token_pattern": r"[^\W\d_]+(?:['-][^\W\d_]+)*",
    "stop_words": "english",
    "strip_accents": "unicode",
}
BIGRAMS = {"ngram_range": (1, 2), "min_df": 2}
# The row's name, class, options, target, and how much of the text it takes.
ROWS: list[tuple[str, str, dict[str, Any], int, float]] = [
    ("counts", "CountVectorizer", {}, 40, 1),
    ("TF-IDF, bigrams", "TfidfVectorizer", BIGRAMS, 30, 1),
    (
        "TF-IDF, `char_wb`",
        "TfidfVectorizer",
        {"analyzer": "char_wb", "ngram_range": (3, 5)},
        30,
        0.2,
    ),
    ("hashing", "HashingVectorizer", {}, 30, 1),
    ("other pattern, stop words, accents", "CountVectorizer", OTHER, 30, 1),
]


def cut(corpus: str, length: int) -> list[str]:
    return [corpus[start : start + length] for start in range(0, len(corpus), length)]


def versus(
    work: str, ours: Callable[[], Any], theirs: Callable[[], Any], target: int, size: int
) -> None:
    """scikit-learn takes seconds, so it is timed in the one run whose result is compared."""
    expected: list[Any] = []
    times = race({"": ours}) | race({"scikit-learn": lambda: expected.append(theirs())}, 1)
    assert abs(ours() - expected[0]).max() < 1e-12
    row(f"{work}, M characters/s", times, target, rate(size))


def fitting(label: str, all_documents: list[str]) -> None:
    for name, kind, options, target, share in ROWS:
        documents = all_documents[:: round(1 / share)]
        size = sum(map(len, documents))
        ours, theirs = (getattr(module, kind)(**options) for module in (lexloom, text))
        fits = [lambda v=v, d=documents: v.fit_transform(d) for v in (ours, theirs)]
        versus(f"{label}, {name}", fits[0], fits[1], target, size)
        if name == "counts":
            transforms = [lambda v=v, d=documents: v.transform(d) for v in (ours, theirs)]
            versus(f"{label}, `transform`", transforms[0], transforms[1], target, size)
            times = race({"": on_threads(2, fits[0]), "one thread": on_threads(1, fits[0])})
            row(f"{label}, counts, two threads", times, 1.7, rate(size))
        assert getattr(ours, "vocabulary_", None) == getattr(theirs, "vocabulary_", None)


def on_threads(threads: int, work: Callable[[], object]) -> Callable[[], None]:
    def run() -> None:
        lexloom.set_threads(threads)
        work()
        lexloom.set_threads(2)

    return run


def one_document(documents: list[str]) -> None:
    for kind, target in [("CountVectorizer", 5), ("TfidfVectorizer", 20)]:
        ours, theirs = (getattr(module, kind)().fit(documents) for module in (lexloom, text))
        one = [documents[len(documents) // 2][:100]]
        assert abs(ours.transform(one) - theirs.transform(one)).max() < 1e-12
        rivals: dict[str, Any] = {
            "": lambda v=ours, d=one: v.transform(d),
            "scikit-learn": lambda v=theirs, d=one: v.transform(d),
        }
        row(f"one short document, `{kind}`, µs", race(rivals, calls=300), target, micros)


def peak_memory(module: Any, documents: list[str]) -> float:
    """The megabytes that a fit adds, in a forked process, whose peak starts afresh."""

    def megabytes(field: str) -> float:
        return int(Path("/proc/self/status").read_text().split(field)[1].split()[0]) / 1000

    reader, writer = os.pipe()
    if os.fork() == 0:
        before = megabytes("VmRSS:")
        module.TfidfVectorizer(**BIGRAMS).fit_transform(documents)
        os.write(writer, str(megabytes("VmHWM:") - before).encode())
        os._exit(0)
    os.wait()
    return float(os.read(reader, 100))


def main(corpora: Path) -> None:
    lexloom.set_threads(2)
    warnings.simplefilter("ignore")
    texts = {
        name: (corpora / f"{name}.txt").read_text("utf-8")[:SIZE] for name in ["english", "multi"]
    }
    documents = cut(texts["english"], 200)
    peaks = {"": peak_memory(lexloom, documents), "scikit-learn": peak_memory(text, documents)}
    row("english, TF-IDF, bigrams, peak MB", peaks, 2, "{:.0f}".format)
    one_document(documents[:20_000])
    for name, corpus in texts.items():
        for length, size in [("short", 200), ("long", 10_000)]:
            fitting(f"{name}, {length}", cut(corpus, size))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
