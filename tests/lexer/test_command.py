"""`lexloom lex`."""

import json
import os
import subprocess
import sys

import pytest
from lexloom import Lexer

LEX = [sys.executable, "-m", "lexloom", "lex"]


def test_json_lines_equal_the_library(command, tmp_path):
    path, data = tmp_path / "a.c", 'x = "é\\n\x1b"; /* 1\n2 */\n'.encode() * 30_000 + b'"\xff"'
    path.write_bytes(data)
    rows = [json.loads(row) for row in command("lex", "c", path, "-f", "jsonl").split("\n")[:-1]]
    assert [tuple(row.values()) for row in rows] == [
        (t.kind, t.name, t.start, t.end, t.text.decode(errors="surrogateescape"))
        for t in Lexer.preset("c").scan(data)
    ]


def test_tsv_keeps_text_as_text(command):
    text = b'a\tb\\ =SUM(A1) "q -1 += @x \x1b[2J' + b" \xff"
    rows = command("lex", "-e", r"([^ ]+)|( )", "--skip", "1", "-f", "tsv", stdin=text).splitlines()
    assert rows[0] == "kind\tname\tstart\tend\ttext"
    cells = [r"a\tb\\", r"\=SUM(A1)", r"\"q", "-1", "+=", r"\@x", r"\u001b[2J", r"\xff"]
    assert [row.split("\t")[4] for row in rows[1:]] == cells


def test_several_files(command, tmp_path):
    (tmp_path / "a").write_text("one 1")
    (tmp_path / "b").write_bytes("two!".encode("utf-8-sig"))
    run = lambda *options: command("lex", "words", "a", "b", *options, cwd=tmp_path)  # noqa: E731
    assert run() == "a:\n1 0 3 [one]\n0 4 1 [1]\nb:\n1 0 3 [two]\n2 3 1 [!]\n"
    assert run("-f", "tsv").splitlines()[-1] == "b\t2\tpunctuation\t3\t4\t!"
    assert run("--count") == "1 number\n2 word\n1 punctuation\n"
    assert json.loads(run("--count", "-f", "jsonl").splitlines()[1]) == {"name": "word", "count": 2}


def test_errors_name_the_cause(command):
    assert "<stdin>:300001:2" in command(
        "lex", "json", "-c", stdin=b"1\n" * 300_000 + b" ?", status=1
    )
    assert "missing.txt: No such file" in command("lex", "json", "missing.txt", status=1)
    assert "there are words, json" in command("lex", "jsno", status=1)
    assert "--encoding" in command("lex", "words", stdin="ab".encode("utf-16-le"), status=1)
    assert "--on-error" in command("lex", "json", "--on-error", "no", status=2)


def test_a_closed_pipe_ends_quietly(tmp_path):
    (tmp_path / "a").write_text("word " * 1_000_000)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*LEX, "words", tmp_path / "a"], **pipes) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_the_view_shows_a_line_before_the_next_comes():
    with subprocess.Popen(
        [*LEX, "words"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        process.stdin.write(b"word\n")
        process.stdin.flush()
        assert process.stdout.readline() == b"1 0 4 [word]\n"


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_gets_colour():
    ours, theirs = os.openpty()
    subprocess.run([*LEX, "words"], input=b"a", stdout=theirs, env={"TERM": "xterm"}, check=True)
    assert os.read(ours, 100) == b"1 0 1 [\x1b[36ma\x1b[0m]\r\n"
