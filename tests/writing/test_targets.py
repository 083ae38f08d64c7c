"""No input is overwritten, and an output is reached as `open()` would reach it."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from lexloom import Lexicon, Tokenizer

NOBODY = 65534
needs_root = pytest.mark.skipif(not hasattr(os, "getuid") or os.getuid(), reason="changes owners")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "v.txt").write_text("[UNK]\nriver\notter\n")
    for name in ("in", "in.vocab.txt", "in.bounds.npy", "in.idx", "in.vocab.idf.npy"):
        (tmp_path / name).write_text("river\notter\n")
    (tmp_path / "link").symlink_to("in")
    (tmp_path / "rules.hex").write_text("word  /[a-z]+/\n")
    (tmp_path / "kinds.tsv").write_text("otter\t100\n")
    (tmp_path / "a.lark").write_text("start: B\n%import .b.B\n")
    (tmp_path / "b.lark").write_text('B: "b"\n')
    return tmp_path


@pytest.mark.parametrize(
    "job",
    [
        "encode v.txt -o in < in",
        "encode v.txt - -o link < in",
        "encode v.txt link -o in",
        "encode v.txt in -o v.txt",
        "encode v.txt in >> in",
        "encode v.txt in.bounds.npy -f text -o in.npy",
        "encode v.txt in.idx -f text --megatron -o in.bin",
        "decode v.txt in >> in",
        "sort in >> in",
        "sort < in >> in",
        "lex words in >> in",
        "parse a.lark in >> in",
        "dict find v.txt in >> in",
        "dict list in >> in",
        "count -o in < in",
        "count in.vocab.txt -o in.npz",
        "count in.vocab.idf.npy -f text -o in.npz",
        "count in --stop-words in.vocab.txt -o in.npz",
        "count in --write-vocabulary link -o in.npz",
        "count v.txt --vocabulary in -o link",
        "dict build -o in < in",
        "dict build in -o link",
        "emit verilog rules.hex -o rules.v",
        "emit dot words --keywords kinds.tsv -o kinds.tsv",
        "emit dot a.lark -o b.lark",
        "emit rust a.lark -o b.lark",
    ],
)
def test_no_input_is_overwritten(folder, job):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    line = f"'{sys.executable}' -m lexloom {job}"
    done = subprocess.run(line, shell=True, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 1
    assert "would be overwritten" in done.stderr or "one of the inputs" in done.stderr
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.fixture(params=["Lexicon", "Tokenizer", "dict build", "encode v.txt", "count"])
def save(request, command, folder):
    if request.param == "Lexicon":
        return Lexicon({"otter": 1}).save
    if request.param == "Tokenizer":
        return Tokenizer.from_vocab(folder / "v.txt").save
    return lambda path: command(*request.param.split(), "in", "-o", path, cwd=folder)


def test_a_link_leads_to_a_file_that_is_not_there_yet(save, folder):
    (folder / "far").mkdir()
    (folder / "far/second").symlink_to("../far/target")
    (folder / "first").symlink_to("far/second")
    save(folder / "first")
    save(folder / "plain")
    assert (folder / "first").is_symlink()
    assert (folder / "far/second").is_symlink()
    assert (folder / "far/target").stat().st_size == (folder / "plain").stat().st_size > 0


@needs_root
def test_an_old_file_keeps_its_owner_and_attributes(save, folder):
    (path := folder / "out").write_text("old")
    os.chown(path, NOBODY, NOBODY - 1)
    path.chmod(0o640)
    os.setxattr(path, "user.origin", b"river")
    save(path)
    found = path.stat()
    assert (found.st_uid, found.st_gid, found.st_mode & 0o777) == (NOBODY, NOBODY - 1, 0o640)
    assert os.getxattr(path, "user.origin") == b"river"
    assert path.read_bytes() != b"old"


@needs_root
@pytest.mark.parametrize("folder_mode", [0o777, 0o1777, 0o755])
@pytest.mark.parametrize("old", [b"short", b"long" * 100_000], ids=["short", "long"])
def test_another_user_writes_what_open_would_let_them(python, folder_mode, old):
    program = f"""if True:
        import lexloom, os, sys
        words = lexloom.Lexicon({{"otter": 1}})
        os.setgid({NOBODY}); os.setuid({NOBODY})
        words.save(sys.argv[1])
        try:
            words.save(sys.argv[2])
        except PermissionError:
            print("refused")
    """
    with tempfile.TemporaryDirectory() as name:
        shared, private = Path(name, "shared"), Path(name, "private")
        for path, mode in ((shared, 0o666), (private, 0o644)):
            path.write_bytes(old)
            path.chmod(mode)
        os.chmod(name, folder_mode)
        assert python(program, shared, private) == "refused"
        assert (dict(Lexicon.open(shared)), shared.stat().st_uid) == ({"otter": 1}, 0)
        assert private.read_bytes() == old
        assert sorted(os.listdir(name)) == ["private", "shared"]


def test_outputs_that_cannot_be(command, folder):
    (folder / "loop").symlink_to("loop")
    (folder / "o.vocab.txt").symlink_to("o.npz")
    for job, message in (
        ("encode v.txt in -o loop", "symbolic links"),
        ("encode v.txt in -o none/o.bin", "none/o.bin: No such file"),
        ("encode v.txt in -o new/", "not a plain file"),
        ("encode v.txt in -o o.PT", "not .pt"),
        ("count in -o o.csv", "not .csv"),
        ("count in -o o.npz", "two outputs"),
        ("count in -o -", "needs a file"),
    ):
        assert message in command(*job.split(), cwd=folder, status=1)
