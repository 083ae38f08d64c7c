"""Files, Arrow columns and a cluster, each beside the plainer way to do the same."""

import base64
import filecmp
import json
import logging
import resource
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import lexloom
import pyarrow as pa
import zstandard
from huggingface_hub import hf_hub_download
from pyarrow import csv, parquet
from subword_run import DOCUMENT, cut, load_tiktoken
from timing import COMMAND, race, rate, row

PATTERN = r"(?u)\b\w\w+\b"
GIGABYTE = 10**9


def documents(corpora: Path, names: list[str]) -> list[str]:
    texts = ((corpora / f"{name}.txt").read_text() for name in names)
    return [document for text in texts for document in cut(text, DOCUMENT)]


def size(texts: list[str]) -> int:
    return sum(len(text.encode()) for text in texts)


def write_json(texts: list[str], path: Path) -> None:
    with path.open("w") as file:
        file.writelines(json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in texts)


def files(texts: list[str], jobs: dict[str, list[Any]], model: str, folder: Path) -> None:
    write_json(texts, folder / "in.jsonl")
    parquet.write_table(
        table := pa.table({"text": texts}), folder / "in.parquet", compression="none"
    )
    csv.write_csv(table, folder / "in.csv")
    in_memory: dict[str, Callable[[], object]] = {
        "encode": lambda: lexloom.Tokenizer.from_file(model).encode_arrays(texts),
        "count": lambda: lexloom.CountVectorizer().fit_transform(texts),
    }
    for verb, job in jobs.items():
        out = folder / ("out.npy" if verb == "encode" else "out.npz")
        for name, target in (("jsonl", 0.8), ("parquet", 0.8), ("csv", None)):
            line = [COMMAND, *job, folder / f"in.{name}", "-o", out]
            run = partial(subprocess.run, line, check=True)
            times = race({"": run, "in memory": in_memory[verb]})
            row(f"`{verb}` from {name}, MB/s", times, target, rate(size(texts)))


def pretraining(texts: list[str], model: str, folder: Path) -> None:
    """From compressed JSON Lines to raw ids with a token after each document."""
    write_json(texts, plain := folder / "in.jsonl")
    (source := folder / "in.jsonl.zst").write_bytes(zstandard.compress(plain.read_bytes()))
    encoding = load_tiktoken(model)
    ranks = encoding._mergeable_ranks.items()
    lines = (b"%s %d\n" % (base64.b64encode(token), rank) for token, rank in ranks if rank < 50256)
    (folder / "ranks").write_bytes(b"".join(lines))
    script = [sys.executable, Path(__file__).with_name("tiktoken_script.py"), folder / "ranks"]
    commands = {
        "": [COMMAND, "encode", model, source, "--end", "<|endoftext|>", "-o", folder / "ours.bin"],
        "tiktoken": [*script, encoding._pat_str, source, folder / "theirs.bin"],
    }
    runs = {name: partial(subprocess.run, line, check=True) for name, line in commands.items()}
    times = race(dict(runs), 3)
    assert filecmp.cmp(folder / "ours.bin", folder / "theirs.bin", shallow=False)
    row("`encode` from zstd jsonl to `.bin`, MB/s", times, 15, rate(size(texts)))


def columns(texts: list[str], title: str) -> None:
    def vectorize(given: Any) -> Any:
        return lexloom.CountVectorizer().fit_transform(given)

    column = pa.chunked_array([texts], pa.large_string())
    assert (vectorize(column) != vectorize(texts)).nnz == 0
    times = race({"": partial(vectorize, column), "list": partial(vectorize, texts)})
    row(f"count an Arrow column, {title}, MB/s", times, 1, rate(size(texts)))


def cluster(texts: list[str], folder: Path) -> None:
    import dask.bag
    from dask_ml.feature_extraction.text import CountVectorizer as Peer
    from distributed import Client, LocalCluster
    from lexloom.dask import CountVectorizer

    for part in range(8):
        (folder / f"{part}.json").write_text(json.dumps(texts[part::8]))
    options: Any = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.ERROR}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as workers,
        Client(workers) as client,
    ):
        client.run(lambda: lexloom.set_threads(1))
        paths = dask.bag.from_sequence(sorted(folder.glob("?.json")), npartitions=8)
        bag = paths.map(lambda path: json.loads(path.read_text())).flatten().persist()
        stored: set[int] = set()

        def vectorize(kind: Any) -> None:
            # dask-ml's vocabulary stays on the cluster only while its array is held.
            array = kind().fit_transform(bag)
            blocks = array.to_delayed().ravel()
            stored.add(sum(client.gather(client.compute([block.nnz for block in blocks]))))

        # The workers import both libraries before any clock starts.
        for kind in (CountVectorizer, Peer):
            kind().fit_transform(dask.bag.from_sequence(texts[:16], npartitions=8)).compute()
        times = race(
            {"": partial(vectorize, CountVectorizer), "dask-ml": partial(vectorize, Peer)}, 1
        )
    assert len(stored) == 1
    row("`fit_transform` on two workers, MB/s", times, 10, rate(size(texts)))


def growth(texts: list[str], jobs: dict[str, list[Any]], folder: Path) -> None:
    """The same file many times over, so the vocabulary stays as it is."""

    def limit() -> None:
        resource.setrlimit(resource.RLIMIT_AS, (GIGABYTE, GIGABYTE))

    def run(job: list[Any], copies: int) -> tuple[float, float]:
        with TemporaryDirectory(dir=folder) as out:
            line = [
                COMMAND,
                *job,
                *[folder / "in.jsonl"] * copies,
                "--shard-size",
                "100M",
                "-o",
                out,
            ]
            done = subprocess.run(
                ["/usr/bin/time", "-f", "%e %M", *line],
                preexec_fn=limit,
                capture_output=True,
                check=True,
            )
        seconds, kilobytes = map(float, done.stderr.split())
        return seconds, kilobytes / 1e3

    few = -(-GIGABYTE // 2 // size(texts))
    for verb, job in jobs.items():
        (short, small), (long, large) = run(job, few), run(job, 10 * few)
        work = (
            f"`{verb}` in shards under 1 GB, {10 * few * size(texts) / GIGABYTE:.1f} GB and a tenth"
        )
        goal = "11x at most" + " **missed**" * (long > 11 * short)
        print(f"| {work}, s | {long:.1f} | {short:.1f} | {long / short:.1f}x | {goal} |")
        print(
            f"| the same, peak MB | {large:.0f} | {small:.0f} | {large / small:.1f}x | |",
            flush=True,
        )


def main(corpora: Path, folder: Path) -> None:
    model = hf_hub_download("openai-community/gpt2", "tokenizer.json")
    jobs: dict[str, list[Any]] = {
        "encode": ["encode", model],
        "count": ["count", "--pattern", PATTERN],
    }
    texts = documents(corpora, ["english", "multi", "c"])
    files(texts, jobs, model, folder)
    pretraining(texts, model, folder)
    for name in ("english", "multi"):
        columns(documents(corpora, [name]), name)
    columns([line for text in documents(corpora, ["multi"]) for line in cut(text, 100)], "short")
    cluster(documents(corpora, ["multi"]), folder)
    growth(texts, jobs, folder)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch))
