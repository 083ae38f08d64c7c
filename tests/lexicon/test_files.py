"""Saving and opening."""

import errno
import os
import pickle
import signal
import subprocess
import sys
import zlib
from pathlib import Path

import pytest
from lexloom import Lexicon, read_documents

DATA = Path(__file__).parent / "data"


def sample():
    """What the version 1 files hold. It must never change."""
    entries = {f"słowo {n * 7919 % 1000}": (n - 300) ** 5 for n in range(600)}
    return entries | {"": 0, "long " * 1000: -(2**63)}


def test_a_version_1_file_opens_whole():
    lexicon = Lexicon.open(DATA / "version1.dict")
    assert list(lexicon.items()) == sorted(sample().items())
    assert {key: lexicon[key] for key in sample()} == sample()


def test_version_1_pickles_open():
    lexicon, lexer = pickle.loads((DATA / "version1.pickle").read_bytes())
    assert lexicon == {b"\xff": 1}
    assert [(token.kind, token.value) for token in lexer.scan("12 dog")] == [(0, 12), (9, "dog")]


def test_an_opened_file_is_changed_and_saved_over_itself(tmp_path):
    path, link = tmp_path / "d", tmp_path / "link"
    Lexicon(sample()).save(path)
    path.chmod(0o640)
    link.symlink_to(path)
    first, second = Lexicon.open(path), Lexicon.open(path)
    first["secret"] = first["new"] = 1
    del first["secret"]
    first.save(link)
    assert Lexicon.open(path) == first == sample() | {"new": 1}
    assert second == sample()
    assert b"secret" not in path.read_bytes()
    assert (path.stat().st_mode & 0o777, sorted(os.listdir(tmp_path))) == (0o640, ["d", "link"])


def test_removed_keys_leave_no_trace_in_a_file(tmp_path):
    lexicon = Lexicon(f"secret {n:05}" for n in range(20_000))
    for key in list(lexicon)[100:-1]:
        del lexicon[key]
    lexicon.save(tmp_path / "d")
    data = (tmp_path / "d").read_bytes()
    assert (data.count(b"secret"), len(data) < 5000) == (101, True)


def read_everything(path):
    lexicon = Lexicon.open(path)
    assert list(lexicon.items()) == sorted(sample().items())
    assert lexicon.get_many(list(sample())).tolist() == list(sample().values())
    lexicon.copy()


def test_any_damage_is_an_error_and_never_a_wrong_answer(tmp_path):
    path, whole = tmp_path / "d", (DATA / "version1.dict").read_bytes()
    for at in [*range(200), *range(200, len(whole), 97), *range(len(whole) - 200, len(whole))]:
        for data in [whole[:at], whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :]]:
            path.write_bytes(data)
            with pytest.raises(ValueError, match="damaged|truncated|not a lexicon|has version"):
                read_everything(path)


def test_a_header_cannot_claim_more_keys_than_the_file_has_bytes(tmp_path):
    whole = (DATA / "version1.dict").read_bytes()
    header = whole[:16] + b"\xff" * 8 + whole[24:40]
    (tmp_path / "d").write_bytes(header + zlib.crc32(header).to_bytes(4, "little") + whole[44:])
    with pytest.raises(ValueError, match="damaged in its header"):
        Lexicon.open(tmp_path / "d")


@pytest.mark.parametrize("replacement", [b"", Lexicon(sample())._to_bytes()], ids=["cut", "other"])
def test_a_file_overwritten_while_open(tmp_path, replacement):
    path = tmp_path / "d"
    Lexicon(sample()).save(path)
    lexicon = Lexicon.open(path)
    path.write_bytes(replacement)
    with pytest.raises(ValueError, match="damaged|truncated"):
        lexicon["słowo 0"]


def test_missing_files_and_folders(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        Lexicon.open(tmp_path / "absent")
    with pytest.raises(FileNotFoundError, match="absent"):
        Lexicon().save(tmp_path / "absent" / "d")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has its own error numbers")
@pytest.mark.parametrize("load", [Lexicon.open, read_documents])
def test_a_missing_file_has_its_errno_and_filename(tmp_path, load):
    path = str(tmp_path / "absent")
    with pytest.raises(FileNotFoundError) as caught:
        load(path)
    assert (caught.value.errno, caught.value.filename) == (errno.ENOENT, path)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file sizes")
@pytest.mark.parametrize("is_killed", [True, False], ids=["killed", "disk full"])
def test_a_save_that_stops_midway_leaves_the_old_file_whole(tmp_path, is_killed):
    path = tmp_path / "d"
    Lexicon(sample()).save(path)
    program = f"""
import resource, signal, sys, lexloom
lexicon = lexloom.Lexicon(map(str, range(200_000)))
signal.signal(signal.SIGXFSZ, signal.{"SIG_DFL" if is_killed else "SIG_IGN"})
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))
lexicon.save(sys.argv[1])
"""
    done = subprocess.run([sys.executable, "-c", program, path], capture_output=True)
    assert done.returncode == (-signal.SIGXFSZ if is_killed else 1)
    assert Lexicon.open(path) == sample()
    assert is_killed or os.listdir(tmp_path) == ["d"]
