"""Sharded output is the unsharded one in pieces, however often the run is interrupted."""

import json
import os
import shutil
import subprocess
import sys
import time
import zlib
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

RELEASED = Path(__file__).parent / "data/shards-0.1.0"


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
    files = [file for part in [manifest, *manifest["shards"]] for file in part["files"]]
    assert {file["name"]: (file["bytes"], file["crc32"]) for file in files} == {
        name: (len(data), zlib.crc32(data))
        for name, data in contents(folder).items()
        if name not in (".lock", "run.json", "manifest.json")
    }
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
    assert decoded == command("decode", model, folder / "out")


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
    job = "count", model, "--shard-size", "9K", "-o"
    assert "holds other files" in command(*job, "in", cwd=folder, status=1)
    assert "inside this input" in command("count", "in", *job[2:], "in/out", cwd=folder, status=1)
    job = "count", "in", "--shard-size", "50K", "-o", "out", "--vocabulary", "out/vocab.txt"
    assert "inside the folder of shards" in command(*job, cwd=folder, status=1)


@pytest.mark.parametrize(
    ("verb", "name"),
    [
        ("encode", "000002.npy"),
        ("encode", "000000.bounds.npy"),
        ("count", "000003.npz"),
        ("count", "vocab.txt"),
    ],
)
def test_damage_is_repaired(command, model, folder, verb, name):
    job = [verb, *[model] * (verb == "encode"), "in", "--shard-size", "50K", "-o", "out"]
    command(*job, cwd=folder)
    whole, path = contents(folder / "out"), folder / "out" / name
    flipped = whole[name][:-9] + bytes([whole[name][-9] ^ 1]) + whole[name][-8:]
    for damaged in (b"", flipped, whole[name] + b"\0", None):
        path.unlink() if damaged is None else path.write_bytes(damaged)
        assert f"{name}: this file is missing or damaged" in command(
            "decode", model, "out", cwd=folder, status=1
        )
        command(*job, cwd=folder)
        assert contents(folder / "out") == whole


@pytest.mark.parametrize("verb", ["encode", "count"])
@pytest.mark.parametrize("size", ["50K", "1G"])
def test_shards_without_their_manifest_are_never_adopted(command, model, folder, verb, size):
    job = [verb, *[model] * (verb == "encode"), "--shard-size", size, "-o"]
    command(*job, "out", "in/0.jsonl", "in/1.jsonl", cwd=folder)
    whole = contents(folder / "out")
    (folder / "out/manifest.json").unlink()
    assert "not a complete folder" in command("decode", model, "out", cwd=folder, status=1)
    command(*job, "out", "in/0.jsonl", "in/1.jsonl", cwd=folder)
    assert contents(folder / "out") == whole
    (folder / "out/manifest.json").unlink()
    if size == "50K":
        assert "read other files" in command(*job, "out", "in/2.jsonl", cwd=folder, status=1)
    else:
        for out in ("out", "fresh"):
            command(*job, out, "in/2.jsonl", cwd=folder)
        assert contents(folder / "out") == contents(folder / "fresh")
    (folder / "out/extra.npy").touch()
    assert "such as extra.npy" in command(*job, "out", "in/2.jsonl", cwd=folder, status=1)


@pytest.mark.parametrize("is_damaged", [False, True])
@pytest.mark.parametrize("name", sorted(path.parent.name for path in RELEASED.glob("*/run.json")))
def test_folders_of_the_first_release_open(command, tmp_path, name, is_damaged):
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)
    verb = name.split("-")[0]
    job = [
        verb,
        "vocab.txt" if verb == "encode" else "--tfidf",
        "in.jsonl",
        "--shard-size",
        20,
        "-o",
    ]
    command(*job, "fresh", cwd=tmp_path)
    # The inputs have been copied since, so they need their new stamps.
    run = json.loads((tmp_path / name / "run.json").read_text())
    run["files"] = json.loads((tmp_path / "fresh/run.json").read_text())["files"]
    (tmp_path / name / "run.json").write_text(json.dumps(run))
    assert "was not given" in command(
        *job, name, "--end=the" if verb == "encode" else "--max-features=2", cwd=tmp_path, status=1
    )
    first = [*tmp_path.glob(f"{name}/000000.np?")]
    for path in first:
        os.truncate(path, path.stat().st_size - is_damaged)
        os.utime(path, (0, 0))
    writes_ids = verb == "encode" and (is_damaged or name != verb)
    command(*job, name, *["--allow-special", "--lowercase"] * writes_ids, cwd=tmp_path)
    assert all((path.stat().st_mtime > 0) == is_damaged for path in first)
    found, expected = contents(tmp_path / name), contents(RELEASED / verb)
    assert found.keys() - {"vocab.idf.npy", "vocab.options.json"} == expected.keys()
    assert all(found[name] == expected[name] for name in expected if not name.endswith(".json"))
    if verb == "encode":
        assert command("decode", "vocab.txt", name, cwd=tmp_path).startswith("the river otter\n")


def test_a_run_that_a_bad_record_ended_goes_on(command, model, folder):
    with open(folder / "in/2.jsonl", "a") as file:
        file.write('{"text": null}\n{"text": "otter"}\n')

    def run(out, *options, status=0):
        line = ["encode", model, "in", "-o", out, "--shard-size", "50K", *options]
        return command(*line, cwd=folder, status=status)

    assert "--bad-records" in run("out", status=1)
    for out in ("out", "fresh"):
        run(out, "--bad-records", "skip")
    assert contents(folder / "out") == contents(folder / "fresh")


def test_a_count_of_tokens_is_not_appended_to_its_input(model, folder):
    path = folder / "in/0.jsonl"
    before = path.read_bytes()
    with open(path, "ab") as output:
        line = [sys.executable, "-m", "lexloom", "encode", model, path, "--count"]
        status = subprocess.run(line, stdout=output, stderr=subprocess.DEVNULL).returncode
    assert (status, path.read_bytes()) == (1, before)
