"""`lexloom encode` and `lexloom decode`."""

import numpy as np
import pytest
import sentencepiece
import tokenizers
from oracles import BERT, GPT2, T5, download, long_text


@pytest.fixture
def lines(tmp_path):
    rows = long_text(4 << 20).split("\n")
    (tmp_path / "in.txt").write_bytes(
        b"\xef\xbb\xbf" + "".join(f"{row}\r\n" for row in rows).encode()
    )
    assert (tmp_path / "in.txt").stat().st_size > 4 << 20
    return rows


def test_arrays_go_there_and_back(command, lines, tmp_path):
    command("encode", download(GPT2), "in.txt", "-o", "ids.npy", cwd=tmp_path)
    ids, bounds = np.load(tmp_path / "ids.npy"), np.load(tmp_path / "ids.bounds.npy")
    expected = tokenizers.Tokenizer.from_file(download(GPT2)).encode_batch_fast(lines[::50])
    assert [some.tolist() for some in np.split(ids, bounds[1:-1])[::50]] == [
        e.ids for e in expected
    ]
    decoded = command("decode", download(GPT2), "ids.npy", "--special-tokens", cwd=tmp_path)
    assert decoded.split("\n") == [*lines, ""]


def test_text_and_each_kind_of_model(command):
    vocab, spiece = download(BERT, "vocab.txt"), download(T5, "spiece.model")
    assert command("encode", vocab, stdin=b"Hello world\n\n") == "101 7592 2088 102\n101 102\n"
    assert (
        command("encode", vocab, "--whole", "--no-special-tokens", stdin=b"hello\nworld")
        == "7592 2088\n"
    )
    assert (
        command("decode", download(BERT), stdin=b"[101, 7592, 2088]\r\n\r\n") == "hello world\n\n"
    )
    expected = sentencepiece.SentencePieceProcessor(spiece).encode("Hello  wörld")
    assert command("encode", spiece, stdin="Hello  wörld".encode()).split() == [*map(str, expected)]


def test_a_files_truncation_loses_nothing(command, tmp_path):
    tokenizer = tokenizers.Tokenizer.from_file(download(BERT))
    tokenizer.enable_truncation(3)
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    assert command("encode", tmp_path, stdin=b"hello world") == "101 7592 2088 102\n"


def test_bad_input_is_named_and_leaves_no_file(command, tmp_path):
    model = download(BERT)
    assert "<stdin>:2:2" in command(
        "encode", model, "-o", tmp_path / "ids.npy", stdin=b"a\nb\xff", status=1
    )
    assert [*tmp_path.iterdir()] == []
    assert "from 0 to 30521\n --> <stdin>:2:3" in command(
        "decode", model, stdin=b"1\n2 30522", status=1
    )
    assert "not a plain file" in command("encode", model, "-o", "/dev/stdout", status=1)
    np.save(tmp_path / "ids.npy", np.array([7592, 2088], np.uint16))
    for bounds, message in (
        ([0, 3], "past the end"),
        ([0, 2, 1], "must rise"),
        ([0, 1], "must rise"),
    ):
        np.save(tmp_path / "ids.bounds.npy", bounds)
        assert message in command("decode", model, tmp_path / "ids.npy", status=1)
