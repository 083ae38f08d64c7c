"""Sharded output is the unsharded one in pieces, however often the run is interrupted."""

import json
import os
import subprocess
import sys
import time

import numpy as np
import pytest
from scipy import sparse


@pytest.fixture
def folder(texts, tmp_path):
    (tmp_path / "in").mkdir()
    for part in range(3):
        lines = (json.dumps({"text": text}) + "\n" for text in texts[part::3])
        (tmp_path / f"in/{part}.jsonl").write_text("".join(lines))
    return tmp_path


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def shards(folder):
    manifest = json.loads((folder / "manifest.json").read_text())
    assert manifest["complete"]
    assert len(manifest["shards"]) > 5
    return [folder / shard["name"] for shard in manifest["shards"]]


def test_shards_of_ids(command, model, folder):
    command("encode", model, "in", "-o", "all.npy", cwd=folder)
    command("encode", model, "in", "-o", "out", "--shard-size", "50K", cwd=folder)
    paths = shards(folder / "out")
    assert np.array_equal(np.concatenate([*map(np.load, paths)]), np.load(folder / "all.npy"))
    lengths = [np.diff(np.load(path.with_suffix(".bounds.npy"))) for path in paths]
    assert np.array_equal(np.concatenate(lengths), np.diff(np.load(folder / "all.bounds.npy")))
    decoded = command("decode", model, *sorted(folder.glob("out/*.npy")))
    assert decoded == command("decode", model, folder / "all.npy")


@pytest.mark.parametrize("options", ["", "--tfidf --ngrams 1-2 --min-df 2 --max-df 500"])
def test_shards_of_counts(command, folder, options):
    command("count", "in", *options.split(), "-o", "all.npz", cwd=folder)
    command("count", "in", *options.split(), "-o", "out", "--shard-size", "50K", cwd=folder)
    joined = sparse.vstack([*map(sparse.load_npz, shards(folder / "out"))])
    assert (joined != sparse.load_npz(folder / "all.npz")).nnz == 0
    assert (folder / "out/vocab.txt").read_bytes() == (folder / "all.vocab.txt").read_bytes()
    assert not [*folder.glob("out/*.counts")]


@pytest.mark.parametrize(
    ("verb", "stops"), [("encode", ["20.npy", "60.npy"]), ("count", ["20.counts", "20.npz"])]
)
def test_a_killed_run_resumes(command, model, folder, verb, stops):
    job = [verb, *[str(model)] * (verb == "encode"), "in", "--shard-size", "2K", "-o"]
    command(*job, "whole", "--threads", 1, cwd=folder)
    for stop in stops:
        run = subprocess.Popen([sys.executable, "-m", "lexloom", *job, "out"], cwd=folder)
        while not (folder / f"out/0000{stop}").exists() and run.poll() is None:
            time.sleep(0.001)
        run.kill()
        run.wait()
    if (journal := folder / "out/progress.jsonl").exists():
        journal.write_bytes(journal.read_bytes() + b'{"cut')
    first = folder / "out" / ("000000.npy" if verb == "encode" else "000000.npz")
    written = first.stat().st_ino
    for _ in range(2):
        command(*job, "out", cwd=folder)
        assert contents(folder / "out") == contents(folder / "whole")
    assert first.stat().st_ino == written


def test_what_is_not_resumed(command, model, folder):
    def refusal(*job, **options):
        return command(*job, "--shard-size", "50K", "-o", "out", cwd=folder, status=1, **options)

    assert "no column" in refusal("count", "in", "--column", "mistyped")
    command("count", "in", "--shard-size", "50K", "-o", "out", cwd=folder)
    command("count", "./in", "--shard-size", "50K", "-o", "out", cwd=folder)
    before = contents(folder / "out")
    assert "its keep-case was false" in refusal("count", "in", "--keep-case")
    assert "cannot go on" in refusal("encode", model, "in")
    assert "it read other files" in refusal("count", "in/0.jsonl")
    assert "is a stream" in refusal("count", stdin=b"a")
    old = (path := folder / "in/1.jsonl").stat()
    path.write_text(path.read_text().replace("cat", "dog"))
    os.utime(path, ns=(old.st_atime_ns, old.st_mtime_ns))
    assert "1.jsonl has changed" in refusal("count", "in")
    assert contents(folder / "out") == before
    job = "count", "in/0.jsonl", "--shard-size", "9K", "-o"
    assert "holds other files" in command(*job, "in", cwd=folder, status=1)
    assert "inside this input" in command("count", "in", *job[2:], "in/out", cwd=folder, status=1)
    command(*job, "new", cwd=folder)
    (folder / "new/000001.npz").unlink()
    assert "this shard is gone" in command(*job, "new", cwd=folder, status=1)
