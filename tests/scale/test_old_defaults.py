"""A run that version 0.1.0 began ends with the shards that 0.1.0 would have written, or not at all.

Each folder in `data/defaults-0.1.0` is a complete run of that version, with two shards.
"""

import json
import shutil
from pathlib import Path

import pytest

RELEASED = Path(__file__).parent / "data/defaults-0.1.0"
JOBS = {
    "vocab": "cased/vocab.txt in.txt",
    "ranks": "gpt2.tiktoken in.txt",
    "special": "gpt2.tiktoken in.txt --special <x>=300",
    "rows": "gpt2.tiktoken rows.csv",
    "ending": "gpt2.tiktoken in.jl",
    "underscore": "gpt2.tiktoken parts",
}


def arrays(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.npy")}


def restamp(root, name):
    """The inputs have been copied, so they need their new paths and times."""
    run = json.loads((root / name / "run.json").read_text())
    for file in run["files"]:
        path = (root / file[0].removeprefix("/data/")).resolve()
        stat = path.stat()
        file[0] = str(path)
        file[1]["time"] = [*divmod(stat.st_mtime_ns, 10**9), *divmod(stat.st_ctime_ns, 10**9)]
    (root / name / "run.json").write_text(json.dumps(run))


def interrupt(folder):
    first = json.loads((folder / "manifest.json").read_text())["shards"][0]
    (folder / "progress.jsonl").write_text(json.dumps(first) + "\n")
    for path in [folder / "manifest.json", *folder.glob("000001.*")]:
        path.unlink()


@pytest.fixture
def resume(command, tmp_path):
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)
    for name in JOBS:
        restamp(tmp_path, name)

    def run(name, options="", job=None, status=0):
        arguments = f"{job or JOBS[name]} {options} --shard-size 5 -o {name}".split()
        return command("encode", *arguments, cwd=tmp_path, status=status)

    return run


@pytest.mark.parametrize("is_damaged", [False, True])
@pytest.mark.parametrize(
    ("name", "needed", "refused"),
    [
        ("vocab", "--allow-special --lowercase", ["--allow-special", "--lowercase", "--keep-case"]),
        ("rows", "--bad-records skip", ["--bad-records empty"]),
        ("ending", "--format text", ["--format jsonl"]),
        ("ranks", "", ["--allow-special"]),
    ],
)
def test_the_options_that_are_named_go_on(resume, tmp_path, name, needed, refused, is_damaged):
    if is_damaged:
        (tmp_path / name / "000001.npy").unlink()
    else:
        interrupt(tmp_path / name)
    if needed:
        assert f"pass {needed}" in resume(name, status=1)
    for options in refused:
        resume(name, options, status=1)
        assert not (tmp_path / name / "000001.npy").exists()
    resume(name, needed)
    assert arrays(tmp_path / name) == arrays(RELEASED / name)


def test_a_file_that_was_left_out_is_named(resume, tmp_path):
    interrupt(tmp_path / "underscore")
    assert "_b.jsonl" in resume("underscore", status=1)
    resume("underscore", job="gpt2.tiktoken parts/a.jsonl")
    assert arrays(tmp_path / "underscore") == arrays(RELEASED / "underscore")


def test_an_encoding_with_more_special_tokens_does_not_go_on(resume, tmp_path):
    resume("special")
    assert arrays(tmp_path / "special") == arrays(RELEASED / "special")
    interrupt(tmp_path / "special")
    for options in ("", "--allow-special"):
        assert "no special tokens but those of --special" in resume("special", options, status=1)
