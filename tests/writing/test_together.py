"""The files of one output change together or not at all, and no draft is left."""

import os
import signal
import subprocess
import sys
import time
from itertools import count
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="preloads a library")

# Each job's old run, its new run, and a command that reads the result.
JOBS = {
    "npy": ("encode v.txt old -o o.npy", "encode v.txt new -o o.npy", "decode v.txt o.npy"),
    "megatron": (
        "encode v.txt old --megatron -o o.bin",
        "encode v.txt new --megatron -o o.bin",
        "decode v.txt o.bin",
    ),
    "raw": (
        "encode v.txt old --megatron -o o.bin",
        "encode v.txt new -o o.bin",
        "decode v.txt o.bin",
    ),
    "count": (
        "count old --tfidf --keep-case -o o.npz",
        "count new --tfidf -o o.npz",
        "count new --tfidf --keep-case --vocabulary o.vocab.txt -o ../test.npz",
    ),
    "verilog": ("emit verilog json -o o.v", "emit verilog words -o o.v", None),
}


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    path = tmp_path_factory.mktemp("faults") / "faults.so"
    source = Path(__file__).with_name("faults.c")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", path, source, "-ldl"], check=True)
    return path


@pytest.fixture
def folder(tmp_path):
    (path := tmp_path / "work").mkdir()
    (path / "v.txt").write_text("[UNK]\nriver\notter\n")
    # Equal numbers of tokens and terms, so that no length gives a mixed output away.
    (path / "old").write_text("river\nriver otter\n")
    (path / "new").write_text("otter otter\nswims\n")
    return path


@pytest.fixture
def start(library, folder):
    def run(job, stdin=subprocess.PIPE, preexec_fn=None, **faults):
        line = [sys.executable, "-m", "lexloom", *job.split()]
        faults = {name.upper(): str(int(value)) for name, value in faults.items()}
        env = os.environ | faults | {"LD_PRELOAD": str(library)}
        return subprocess.Popen(line, cwd=folder, env=env, stdin=stdin, preexec_fn=preexec_fn)

    return run


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def restore(folder, files):
    for path in folder.iterdir():
        path.unlink()
    for name, data in files.items():
        (folder / name).write_bytes(data)


def outcomes(start, folder, name):
    old_job, new_job, _ = JOBS[name]
    assert start(old_job).wait() == 0
    old = contents(folder)
    assert start(new_job).wait() == 0
    return old, contents(folder)


def wait_for_draft(folder, run):
    while not [*folder.glob(".lexloom-*")]:
        assert run.poll() is None
        time.sleep(0.002)


@pytest.mark.parametrize("name", JOBS)
@pytest.mark.parametrize("fault", [0, signal.SIGINT, signal.SIGKILL])
def test_a_fault_at_each_rename(start, folder, name, fault):
    old, new = outcomes(start, folder, name)
    _, job, reader = JOBS[name]
    for rename in count(1):
        restore(folder, old)
        status = start(job, rename=rename, signal=fault, named_drafts=rename % 2).wait()
        found = contents(folder)
        if status == 0:
            assert rename > 2
            break
        assert status == (-fault or 1)
        if fault != signal.SIGKILL:
            assert found == (new if fault else old)
            continue
        shown = {name: data for name, data in found.items() if not name.startswith(".")}
        assert shown.items() <= old.items() or shown.items() <= new.items()
        if shown not in (old, new):
            assert not shown.keys() & {"o.npy", "o.bin", "o.npz", "o.v"}
            if reader and "o.vocab.txt" not in shown:
                assert start(reader).wait() == 1
        assert start(job).wait() == 0
        assert contents(folder) == new


@pytest.mark.parametrize("name", ["npy", "raw", "count"])
def test_a_run_waits_for_the_renames_of_another(start, folder, name):
    _, new = outcomes(start, folder, name)
    first = start(JOBS[name][0], rename=1, signal=signal.SIGSTOP)
    os.waitpid(first.pid, os.WUNTRACED)
    try:
        second = start(JOBS[name][1])
        with pytest.raises(subprocess.TimeoutExpired):
            second.wait(0.4)
    finally:
        first.send_signal(signal.SIGCONT)
    assert (first.wait(), second.wait()) == (0, 0)
    assert contents(folder) == new


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize("out", ["o.npy", "o.txt"])
def test_a_signal_removes_the_drafts(start, folder, stop, out):
    before = contents(folder)
    run = start(f"encode v.txt -o {out}", named_drafts=True)
    wait_for_draft(folder, run)
    # Ctrl-C ends a whole pipeline, and the part of the input that came is no result.
    run.send_signal(stop)
    run.stdin.close()
    assert run.wait() == -stop
    assert contents(folder) == before


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGHUP])
def test_an_ignored_signal_stays_ignored(start, folder, stop):
    def ignore():
        signal.signal(stop, signal.SIG_IGN)

    run = start("encode v.txt -o o.txt", preexec_fn=ignore, named_drafts=True)
    wait_for_draft(folder, run)
    run.send_signal(stop)
    run.communicate(b"otter")
    assert (run.returncode, (folder / "o.txt").read_text()) == (0, "2\n")


def test_the_next_run_clears_dead_drafts_and_no_others(start, folder):
    live = start("encode v.txt -o live.txt", named_drafts=True)
    wait_for_draft(folder, live)
    in_use = [*folder.glob(".lexloom-*")]
    start("encode v.txt old -o o.npy", rename=1, signal=signal.SIGKILL).wait()
    assert len([*folder.glob(".lexloom-*")]) > 2
    assert start("dict build old -o o.dict").wait() == 0
    assert [*folder.glob(".lexloom-*")] == in_use
    live.communicate(b"otter")
    assert (folder / "live.txt").read_text() == "2\n"


def test_saving_in_python_clears_dead_drafts_and_sets_no_handler(library, folder, python):
    (left := folder / ".lexloom-0123456789abcdef.draft").touch()
    program = """if True:
        import lexloom, sys
        def caught(): return [line for line in open("/proc/self/status") if "SigCgt" in line]
        words = lexloom.Lexicon({"otter": 1})
        before = int(caught()[0].split()[1], 16) & 0x7FFFFFFF
        words.save(sys.argv[1])
        print(int(caught()[0].split()[1], 16) & 0x7FFFFFFF == before)
    """
    assert python(program, folder / "d", LD_PRELOAD=str(library), NAMED_DRAFTS="1") == "True"
    assert not left.exists()
