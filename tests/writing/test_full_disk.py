"""A full disk is a clear error, and leaves old files whole and no others."""

import resource
import signal

import pytest


def fill_disk():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))


@pytest.mark.parametrize(
    "job",
    [
        "count --lines text -o out.npz",
        "encode vocab.txt text -o out.npy",
        "encode vocab.txt text -o out.txt",
        "encode vocab.txt text --megatron -o out.bin",
        "count --lines text --tfidf -o out.npz",
        "dict build text -o out.dict",
        "emit verilog c -o out.v",
    ],
)
def test_commands(command, tmp_path, job):
    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    (tmp_path / "vocab.txt").write_text("[UNK]\n[CLS]\n[SEP]\nword\n")
    (tmp_path / "text").write_text("word\n")
    command(*job.split(), cwd=tmp_path)
    (tmp_path / "text").write_text("".join(f"word{number}\n" for number in range(5000)))
    before = contents()
    assert "too large" in command(*job.split(), cwd=tmp_path, preexec_fn=fill_disk, status=1)
    assert contents() == before


@pytest.mark.parametrize("job", ["count --lines -o out.npz", "encode vocab.txt -o out.npy"])
def test_a_disk_that_fills_in_the_middle_of_a_large_file(command, tmp_path, job):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5_000_001, 5_000_001))

    (tmp_path / "vocab.txt").write_text("[UNK]\n")
    text = b"a b c d e f g h\n" * 700_000
    message = command(*job.split(), stdin=text, cwd=tmp_path, preexec_fn=limit, status=1)
    assert message == f"error: {job.split()[-1]}: File too large (os error 27)\n"
    assert [path.name for path in tmp_path.iterdir()] == ["vocab.txt"]
