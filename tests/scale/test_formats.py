"""`encode` and `count` find the same documents in every format."""

import csv
import gzip
import io
import json
import random

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet
from scipy import sparse


def as_table(texts, **dialect):
    rows = csv.writer(out := io.StringIO(), **dialect)
    rows.writerows([("id", "body", "more"), *((n, text, "x") for n, text in enumerate(texts))])
    return out.getvalue().encode()


def as_json(texts, **options):
    records = ({"meta": {"body": [1]}, "body": text} for text in texts)
    return "".join(json.dumps(record, **options) + "\n" for record in records).encode()


def as_parquet(texts, **options):
    parquet.write_table(
        pa.table({"id": range(len(texts)), "body": texts}), out := io.BytesIO(), **options
    )
    return out.getvalue()


def zstd(data):
    return pa.compress(data, "zstd", asbytes=True)


def in_two_members(pack, data):
    return pack(data[:1000]) + pack(data[1000:])


BOM = b"\xef\xbb\xbf"
FILES = {
    "plain.jsonl": as_json,
    "utf8.ndjson": lambda texts: as_json(texts, ensure_ascii=False),
    "windows.jsonl": lambda texts: BOM + as_json(texts).replace(b"\n", b"\r\n\r\n"),
    "c4.json.gz": lambda texts: in_two_members(gzip.compress, as_json(texts)),
    "pile.jsonl.zst": lambda texts: in_two_members(zstd, as_json(texts)),
    "plain.csv": as_table,
    "quoted.CSV.gz": lambda texts: gzip.compress(as_table(texts, quoting=csv.QUOTE_ALL)),
    "windows.csv": lambda texts: BOM + as_table(texts, lineterminator="\n").replace(b"\n", b"\r\n"),
    "excel.csv": lambda texts: (
        b"sep=;\r\nTitle;;\r\n;;\r\n" + as_table(texts, delimiter=";") + b";;\r\n"
    ),
    "plain.tsv": lambda texts: as_table(texts, delimiter="\t"),
    "snappy.parquet": lambda texts: as_parquet(texts, row_group_size=700),
    "pages.parquet.gzip": lambda texts: as_parquet(texts, compression="gzip", use_dictionary=False),
    "packed.parquet.zst": lambda texts: zstd(
        as_parquet(texts, compression="zstd", data_page_version="2.0")
    ),
}


@pytest.fixture
def encoded(command, model, tmp_path):
    def run(*arguments, **options):
        command("encode", model, *arguments, "-o", "out.npy", cwd=tmp_path, **options)
        return [np.load(tmp_path / name).tolist() for name in ("out.npy", "out.bounds.npy")]

    return run


def ids_of(tokenizer, texts):
    return [array.tolist() for array in tokenizer.encode_arrays(texts)]


@pytest.mark.parametrize("name", FILES)
def test_each_format(name, texts, tokenizer, encoded, tmp_path):
    (tmp_path / name).write_bytes(FILES[name](texts))
    assert encoded(name, "--column", "body") == ids_of(tokenizer, texts)


def test_many_batches_and_one_thread(texts, tokenizer, encoded, tmp_path):
    texts = [*texts * 8, "long " * 200_000, *texts]
    names = "plain.jsonl", "plain.csv"
    for name in names:
        (tmp_path / name).write_bytes(FILES[name](texts))
    assert encoded(*names, "-c", "body", "--threads", 1) == ids_of(tokenizer, texts * 2)


def test_folders_streams_and_lone_columns(tokenizer, encoded, command, tmp_path):
    for name, text in {"b.txt": "3\r\n4", "a/z.txt": "2", "a/.hidden": "no", "a/b/c": "1"}.items():
        (path := tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
    assert encoded("in", "--whole") == ids_of(tokenizer, ["1", "2", "3\n4"])
    assert encoded("in") == ids_of(tokenizer, ["1", "2", "3", "4"])
    (tmp_path / "in/d.csv").write_text('text\na, b\n""\n"c"')
    assert "has columns" in command("count", "in", "-o", "out.npz", cwd=tmp_path, status=1)
    assert encoded("in/d.csv") == ids_of(tokenizer, ["a, b", "", "c"])
    assert encoded("in/d.csv", "-f", "text") == ids_of(tokenizer, ["text", "a, b", '""', '"c"'])
    assert encoded("-f", "parquet", "-c", "body", stdin=as_parquet(["p"])) == ids_of(
        tokenizer, ["p"]
    )
    tsv = b'n\ttext\n1\t"Hi," she said\n'
    assert encoded("-f", "tsv", "--no-quotes", stdin=tsv) == ids_of(tokenizer, ['"Hi," she said'])


def test_count_reads_them_too(texts, command, tmp_path):
    from sklearn.feature_extraction.text import CountVectorizer

    (tmp_path / "in.parquet").write_bytes(as_parquet(texts))
    command(
        "count", "in.parquet", "-c", "body", "--pattern", r"\w\w+", "-o", "out.npz", cwd=tmp_path
    )
    assert (
        sparse.load_npz(tmp_path / "out.npz") != CountVectorizer().fit_transform(texts)
    ).nnz == 0


GOOD = b'{"body": "a"}\n' * 30_000


@pytest.mark.parametrize(
    ("name", "content", "cause", "place"),
    [
        ("a.jsonl", GOOD + b'{"body": "a"', "EOF while parsing", ":30001:"),
        ("a.jsonl", b'\n{"body": null}', "null, and not a string", ":2:"),
        ("a.jsonl", b'{"text": "a"}', 'no column "body", only ["text"]', ":1:"),
        ("a.jsonl", b'{"body": "a"} {}', "trailing characters", ":1:15"),
        ("a.jsonl", b'{"body": "a"}\n["a"]', "not a JSON object", ":2:"),
        ("a.jsonl", b'{"body": "\\ud800"}', "lone surrogate", ":1:"),
        ("a.jsonl", GOOD + b'{"body": "\xff"}', "not UTF-8", ":30001:11"),
        ("a.jsonl.gz", gzip.compress(GOOD)[:-20], "", ":"),
        ("a.jsonl.zst", zstd(GOOD)[:-3], "incomplete", ":"),
        ("a.csv", b'id,body\r\n1,"a\r\nb"\r\n\r\n2,a,b\r\n', "3 cells, and the header 2", ":5"),
        ("a.csv", b'id,body\n1,"a\n2,b\n', "opens a quote", ":2"),
        ("a.csv", b'id,body\n1,"a\n2,"b"\n', "opens a quote", ":2"),
        ("a.csv", b"id,body\r1,a\r2,caf\xe9\r", "not UTF-8", ":3"),
        ("a.csv", "id,body\r\n".encode("utf-16-le"), "--encoding", ":"),
        ("a.csv", b"id;text\n1;body\n", 'only ["id", "text"]', ":1"),
        ("a.csv", b"body,body\n", "several columns", ":1"),
        ("a.parquet", as_parquet(["a"] * 200 + [None]), "null", ", row 201"),
        ("a.parquet", as_parquet([["a"]]), 'no column "body"', ""),
        ("a.parquet", as_parquet([1]), "one string a row", ""),
        ("a.parquet", as_parquet(["a"])[:-1], "footer", ""),
        ("a.txt", b"a", "plain text has no columns", ""),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_records(name, content, cause, place, command, model, tmp_path):
    (tmp_path / name).write_bytes(content)
    (tmp_path / "out.npy").write_text("old")
    message = command("encode", model, name, "-c", "body", "-o", "out.npy", cwd=tmp_path, status=1)
    assert cause in message
    assert name + place in message
    assert {path.name for path in tmp_path.iterdir()} == {name, "out.npy"}
    assert (tmp_path / "out.npy").read_text() == "old"


def test_damaged_parquet_never_panics(texts, model, tmp_path, capfd):
    from lexloom._native import run_command

    pick, whole = random.Random(1), as_parquet(texts[:50], compression="none")
    for _ in range(300):
        damaged = bytearray(whole)
        damaged[pick.choice([pick.randrange(60), -pick.randrange(900)])] = pick.randrange(256)
        (path := tmp_path / "a.parquet").write_bytes(damaged)
        assert run_command(["", "encode", str(model), str(path), "-c", "body"]) in (0, 1)
    assert "panicked" not in capfd.readouterr().err


def test_folders_of_dask_and_spark(tokenizer, encoded, command, tmp_path):
    for name in [*(f"part.{number}.json" for number in range(12)), "_tmp/part.0.json", "_started"]:
        (path := tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps({"text": name}))
    assert encoded("in") == ids_of(tokenizer, [f"part.{number}.json" for number in range(12)])
    assert "inside this input" in command("count", "in", "-o", "in/a.npz", cwd=tmp_path, status=1)


def test_empty_texts_keep_their_rows(tokenizer, encoded):
    table = b'label,text\n"",""\n, \nx,\n,\n'
    assert encoded("-f", "csv", stdin=table) == ids_of(tokenizer, ["", " ", ""])
    assert encoded("-f", "csv", stdin=b"id,text\n1,a\n  \n2,b\n") == ids_of(tokenizer, ["a", "b"])


def test_sort_decompresses(command, tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"b\na\n"))
    assert command("sort", tmp_path / "a.gz") == "a\nb\n"


def test_the_options_of_tables(tokenizer, encoded):
    table = "café:1\nthé:2\n".encode("cp1252")
    options = "--delimiter", ":", "--header", "no", "-c", "1", "--encoding", "cp1252"
    assert encoded(*options, stdin=table) == ids_of(tokenizer, ["café", "thé"])


def test_bad_records_are_counted(model, tmp_path, capfd):
    from lexloom._native import run_command

    (path := tmp_path / "a.jsonl").write_text('{"text": "a"}\n{"text": null}\n{}\n')
    assert run_command(["", "encode", str(model), str(path), "--bad-records", "empty"]) == 0
    printed = capfd.readouterr()
    assert [len(line.split()) for line in printed.out.splitlines()] == [1, 0, 0]
    assert "emptied 2 bad records" in printed.err
    assert "a.jsonl:2:10" in printed.err


@pytest.mark.parametrize("task", [["lex", "words"], ["sort"], ["parse", "g.lark"]])
def test_commands_on_text_decode_and_decompress(task, command, tmp_path):
    def run(content, *options):
        return command(*task, *options, stdin=content, cwd=tmp_path)

    (tmp_path / "g.lark").write_text("start: /[^ ]+/")
    expected = run("thé\ncafé\n".encode())
    assert "café" in expected
    assert run(gzip.compress("thé\ncafé\n".encode("utf-16"))) == expected
    assert run("thé\ncafé\n".encode("latin-1"), "--encoding", "latin-1") == expected
