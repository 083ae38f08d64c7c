"""`read_documents`, and through it the reader that the commands share."""

import bz2
import csv
import gzip
import io
import json
import lzma
import pickle
import random
import sys
import tarfile
import zipfile

import lexloom
import numpy as np
import pyarrow as pa
import pytest
from lexloom import read_documents
from pyarrow import feather, parquet

TEXTS = ["one otter", 'a "café", open', "two\nlines"]
JSONL = "".join(json.dumps({"id": 1, "text": text}) + "\n" for text in TEXTS).encode()
CSV = 'id,text\n1,one otter\n2,"a ""café"", open"\n3,"two\nlines"\n'
TABLE = pa.table({"id": [1, 2, 3], "text": TEXTS})


def saved(write, table=TABLE, **options):
    write(table, out := io.BytesIO(), **options)
    return out.getvalue()


def write_stream(table, out):
    with pa.ipc.new_stream(out, table.schema) as writer:
        writer.write_table(table, max_chunksize=2)


def as_tar(members, mode="w"):
    with tarfile.open(fileobj=(out := io.BytesIO()), mode=mode) as archive:
        for name, content in members.items():
            (member := tarfile.TarInfo(name)).size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return out.getvalue()


def as_zip(members):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


def ids(value):
    return value if isinstance(value, str) and len(value) < 30 else ""


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_documents(tmp_path / name, **options))

    return read


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jl", JSONL),
        ("a.jsonl.xz", lzma.compress(JSONL[:9]) + lzma.compress(JSONL[9:])),
        ("a.jsonl.bz2", bz2.compress(JSONL[:9]) + bz2.compress(JSONL[9:])),
        (
            "padded.jsonl.gz",
            gzip.compress(JSONL[:9]) + bytes(9) + gzip.compress(JSONL[9:]) + bytes(70_000),
        ),
        ("unnamed_gzip.jsonl", gzip.compress(JSONL)),
        ("nan.jsonl", JSONL.replace(b": 1,", b': [NaN, -Infinity], "b": "\\ud800",')),
        ("deep.jsonl", JSONL.replace(b": 1,", b": " + b"[" * 5000 + b"]" * 5000 + b",")),
        ("array.json", json.dumps(TABLE.to_pylist())),
        ("indented.json", json.dumps(TABLE.to_pylist(), indent=2)),
        ("jq.json", "\n".join(json.dumps(row, indent=2) for row in TABLE.to_pylist())),
        ("utf16.jsonl", JSONL.decode().encode("utf-16")),
        ("utf16.csv", ("\ufeff" + CSV).replace("\n", "\r\n").encode("utf-16-be")),
        ("case.csv", CSV.replace("text", "Text")),
        ("commas.tsv", CSV),
        ("ended.csv", 'id,text\n1,one otter,\n2,"a ""café"", open",\n3,"two\nlines",\n'),
        ("ended_header.csv", CSV.replace("text", "text,")),
        ("spaced.csv", 'id, text\n1, one otter\n2, "a ""café"", open"\n3, "two\nlines"'),
        ("empty_end.csv", CSV + ",\n\n,\n"),
        ("brotli.parquet", saved(parquet.write_table, compression="brotli")),
        ("part-0000", saved(parquet.write_table)),
        ("lz4.feather", saved(feather.write_feather, compression="lz4")),
        ("zstd.arrow", saved(feather.write_feather, compression="zstd", chunksize=1)),
        ("stream.arrow", saved(write_stream)),
        ("view.arrow", saved(write_stream, pa.table({"text": pa.array(TEXTS, pa.string_view())}))),
        (
            "codes.arrow",
            saved(write_stream, pa.table({"Text": pa.array(TEXTS).dictionary_encode()})),
        ),
        ("a.tar.gz", as_tar({"README": b"hi", "d/._a.jsonl": b"\0", "d/a.jsonl": JSONL}, "w:gz")),
        ("a.tgz", as_tar({"a.parquet": saved(parquet.write_table), "LICENSE": b"no"}, "w:gz")),
        ("unnamed_tar", as_tar({"a.jsonl.gz": gzip.compress(JSONL)})),
        ("a.csv.zip", as_zip({"a.csv": CSV, "__MACOSX/a.csv": "junk"})),
    ],
    ids=ids,
)
def test_ordinary_files_give_the_clean_result(read, name, content):
    assert read(name, content) == TEXTS


@pytest.mark.parametrize(
    ("name", "content", "message", "options", "expected"),
    [
        ("a.tsv", 'n\ttext\n1\t"a\n2\tb"\n', "--no-quotes", {"quotes": False}, ['"a', 'b"']),
        ("a.tsv", 'n\ttext\n1\t"a\n2\tb"\n', "--quotes", {"quotes": True}, ["a\n2\tb"]),
        ("a.tsv", 'text\n"a\nb"\n', "--no-quotes", {"quotes": False}, ['"a', 'b"']),
        (
            "a.tsv",
            'n\ttext\n1\t"a"\n2\t5" disk\n',
            "--no-quotes",
            {"quotes": False},
            ['"a"', '5" disk'],
        ),
        (
            "a.csv",
            "text,note\none,a\n,\ntwo,b\n",
            "a.csv:3: this row is empty",
            {"bad_records": "empty"},
            ["one", "", "two"],
        ),
        (
            "a.csv",
            "text\r\none\r\n\r\ntwo\r\n\r\n",
            "a.csv:3: this row is empty",
            {"bad_records": "skip"},
            ["one", "two"],
        ),
        (
            "a.csv",
            "n,text\n1,a\nn,text\n2,b\n",
            "repeats the header",
            {"bad_records": "skip"},
            ["a", "b"],
        ),
        ("a.csv", "n,text,x\n1,a,\n2,b, c,\n", "4 cells", {"bad_records": "skip"}, ["a"]),
        ("a.csv", "n,text,x\n1,a,5\nTotal,,5\n", "--totals", {"totals": "skip"}, ["a"]),
        ("a.csv", "By,me\nOn,Monday\nn,text\n1,a\n", "--header 3", {"header": 3}, ["a"]),
        ("a.csv", "1,a\n2,b\n", "--header no", {"header": False, "column": "2"}, ["a", "b"]),
        ("a.csv", "n:text\n1:a, b\n", "no column", {"delimiter": ":"}, ["a, b"]),
        ("a.csv", b"text\ncaf\xe9 \x80\n", "--encoding", {"encoding": "cp1252"}, ["café €"]),
        ("a.txt", "東京\n".encode("sjis"), "--encoding", {"encoding": "shift_jis"}, ["東京"]),
        ("a.txt", "one\n".encode("utf-16-le"), "--encoding", {"encoding": "utf-16le"}, ["one"]),
        ("dump.gz", gzip.compress(JSONL), "--format jsonl", {"format": "jsonl"}, TEXTS),
        ("dump", '{"body": "a"}', "--format jsonl", {"column": "body"}, ["a"]),
        ("dump", '{"a": 1}', "--format text", {"format": "text"}, ['{"a": 1}']),
        ("a.txt", CSV, "--format csv", {"format": "csv"}, TEXTS),
    ],
    ids=ids,
)
def test_a_message_names_the_option_that_settles_it(
    read, name, content, message, options, expected
):
    with pytest.raises(ValueError, match=message):
        read(name, content)
    assert read(name, content, **options) == expected


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", '[{"text": "a"}, {"text": "b"}', "row 3: the file ends inside"),
        ("a.json", '[{"text": "a"} {"text": "b"}]', "row 2: .*expected `,`"),
        ("a.json", '[{"text": "a"}, 7]', "row 2: .*not a JSON object"),
        ("a.jsonl.gz", b"", "not compressed"),
        ("a.jsonl.gz", gzip.compress(JSONL) + b"junk" * 9, "invalid gzip header"),
        ("a.jsonl.xz", lzma.compress(JSONL)[:-9], "a.jsonl.xz"),
        ("a.jsonl.bz2", bz2.compress(JSONL)[:-9], "a.jsonl.bz2"),
        ("a.txt", "a\n\ud800b".encode("utf-16", "surrogatepass"), "line 2 is not valid UTF-16LE"),
        ("a.txt", "one".encode("utf-32"), "UTF-32"),
        ("a.tar", as_tar({"a.txt": b"a\n" * 900})[:1000], "a.tar"),
        ("a.tar", as_tar({"a.jsonl": JSONL, "b.txt": b"b"}), "has columns"),
        ("a.tar", as_tar({"d/a.jsonl": JSONL + b"{}"}), "a.tar/d/a.jsonl:4"),
        ("a.xlsx", as_zip({"[Content_Types].xml": "<a/>"}), "save it as CSV"),
        ("a.arrow", saved(write_stream)[:-40], "Arrow file is damaged"),
        ("a.arrow", saved(write_stream, pa.table({"text": [1]})), "one string a row"),
    ],
    ids=ids,
)
def test_bad_files(read, name, content, message):
    with pytest.raises((ValueError, OSError), match=message):
        read(name, content)


@pytest.mark.parametrize(
    "table",
    [
        'id\ttext\n1\t"one\t\n2\tmid\t\n3\ttwo"\t\n',
        'id\ttext\tn\n1\t"one\tx\n2\tb\n3\ttwo"\ty\n4\tsay "hi"\tz\n',
        'id\ttext\tn\n1\t"one\tx\n2\tb\tc\td\n3\ttwo"\ty\n',
        'id\ttext\tn\n1\t"one\n3\ttwo"\ty\n',
        'id\ttext\tn\n1\t"one\tx\n3\ttwo"\n4\tb\tz\n',
        'id\ttext\t\n1\t"one\n3\ttwo"\n',
        'id\ttext\n0\t"a"\t\n1\t"one\t\n3\ttwo"\t\n',
        'id\ttext\n1\t"one\n2\t""\n3\ttwo"\n',
    ],
)
def test_ragged_rows_without_quoting_are_not_merged(read, table):
    with pytest.raises(ValueError, match="--quotes or --no-quotes"):
        read("a.tsv", table, bad_records="skip")


@pytest.mark.parametrize(
    "texts", [["a\nb"], ["a\tb"], ["if a:\n\tb", "c\nd"], ["if a:\n\tb", 'say "hi"']]
)
@pytest.mark.parametrize("step", [1, -1])
def test_a_tsv_that_shows_its_quoting_needs_no_option(read, texts, step):
    rows = [row[::step] for row in [("n", "text"), *enumerate(texts)]]
    csv.writer(out := io.StringIO(), delimiter="\t").writerows(rows)
    assert read("a.tsv", out.getvalue()) == texts


def test_the_odd_row_is_the_bad_one(read):
    assert read("a.csv", "id,text\n1,a,\n2,b\n3,d\n4,e", bad_records="skip") == ["b", "d", "e"]
    assert read("a.csv", "id,text\n1,a,\n2,b\n", bad_records="empty") == ["", "b"]
    assert read("a.csv", "id,text,\n1,a,x\n2,b\n3,d\n", bad_records="skip") == ["b", "d"]
    assert read("a.csv", "id,text\n1,a,\n2,b,\n3,d\n") == ["a", "b", "d"]
    options = {"header": False, "column": "2", "bad_records": "skip"}
    assert read("a.csv", "1,a,x\n2,b\n3,d\n", **options) == ["b", "d"]


def test_a_column_by_number(read):
    for table in ("id,text\n1,a\n2,b\n", "2,b\n3,c\n"):
        with pytest.raises(ValueError, match="--header yes or --header no"):
            read("a.csv", table, column="2")
    assert read("a.csv", "id,text\n1,a\n2,b\n", column="2", header=True) == ["a", "b"]
    assert read("a.csv", ",0,1\n0,a,b\n", column="1") == ["b"]
    assert read("a.csv", "id,2020\n0,a\n", column="2020") == ["a"]


@pytest.mark.parametrize("orient", ["columns", "index", "split", "table", "values"])
def test_pandas_is_told_to_write_records(read, orient):
    frame = TABLE.to_pandas()
    with pytest.raises(ValueError, match='orient="records"'):
        read("a.json", frame.to_json(orient=orient))
    assert read("a.json", frame.to_json(orient="records")) == TEXTS


@pytest.mark.parametrize("write", [parquet.write_table, feather.write_feather])
def test_columns_are_not_read_as_text(write, command):
    said = command("count", "--lines", "-o", "unwritten.npz", stdin=saved(write), status=1)
    assert "leave out --lines" in said


@pytest.mark.parametrize(
    "encoding", ["utf-8-sig", "utf_16_le", "utf-16-be", "cp932", "cp936", "cp949", "mac_roman"]
)
def test_pythons_names_of_encodings(read, encoding):
    assert read("a.txt", "20°".encode(encoding), encoding=encoding) == ["20°"]


@pytest.fixture
def read_folder(tmp_path):
    def read(files, **options):
        for name, content in files.items():
            (tmp_path / name).write_bytes(content)
        return list(read_documents(tmp_path, **options))

    return read


@pytest.mark.parametrize(
    "name",
    [
        "notice_001.txt",
        "notice-2021.txt",
        "NOTICE.1.txt",
        "notice.txt",
        "copying_tips.txt",
        "citation_1",
        "license_plates.txt",
        "_b.txt",
    ],
)
@pytest.mark.parametrize(
    ("format", "other", "start", "end"),
    [
        (None, "z.tar.gz", b"", b""),
        ("jsonl", "z", b'{"text":"', b'"}'),
        ("csv", "z", b"text\n", b""),
    ],
)
def test_data_whose_name_starts_like_a_note(read_folder, name, format, other, start, end):
    last = start + b"z" + end if format else as_tar({"z.txt": b"z"}, "w:gz")
    assert read_folder({name: start + b"a" + end, other: last}, format=format) == ["a", "z"]


@pytest.mark.parametrize("options", [{}, {"column": "text"}, {"format": "parquet"}])
def test_notes_and_sidecars_beside_parquet(read_folder, options):
    names = "_manifest.json _stats.txt _run.json _log.txt _stats.csv README.zh.md LICENSE-MIT"
    names += " NOTICE.txt CITATION.cff changelog.md license.txt"
    files = dict.fromkeys(names.split(), b"{}") | {"a.parquet": saved(parquet.write_table)}
    assert read_folder(files, **options) == TEXTS


def test_plain_text(read):
    assert read("a.txt", "Images, text, and more\n{a}\n") == ["Images, text, and more", "{a}"]
    with pytest.raises(ValueError, match="plain text has no columns"):
        read("a.txt", "title\none\n", header=True)
    archive = as_tar({"README": b"0", "b": b"1\r\n2", "a": b"3"}, "w:xz")
    assert read("a.tar.xz", archive, whole=True) == ["0", "1\n2", "3"]


def test_nested_columns(read):
    rows = [{"meta": {"n": 1, "title": "a"}}, {"meta": None}, {"meta": {"n": 3, "title": "c"}}]
    table = pa.Table.from_pylist(rows)
    files = {
        "a.jsonl": "\n".join(map(json.dumps, rows)),
        "a.parquet": saved(parquet.write_table, table),
        "a.arrow": saved(write_stream, table),
    }
    for name, content in files.items():
        assert read(name, content, column="meta.title", bad_records="empty") == ["a", "", "c"]
    assert read("a.jsonl", '{"a.b": "flat", "a": {"b": "nested"}}', column="a.b") == ["flat"]


def test_large_arrays_and_tables_equal_pythons(texts, read):
    texts = [*texts * 3, "long\n" * 100_000, *texts]
    assert read("a.json", json.dumps([{"text": text, "n": 1e-9} for text in texts])) == texts
    for delimiter in ",\t|":
        csv.writer(out := io.StringIO(), delimiter=delimiter).writerows(
            [("n", "text"), *enumerate(texts)]
        )
        assert read("a.csv", out.getvalue().encode("utf-16")) == texts


def test_bad_records_are_counted(tmp_path, command):
    bad = [b'{"text": null}', b"{}", b'{"text": "\\udc00"}', b'{"text": "\xff"}', b'{"text": "a']
    lines = [b'{"text": "word"}'] * 400_000
    for at, line in enumerate(bad):
        lines[at * 90_000 + 1] = line
    (path := tmp_path / "a.jsonl").write_bytes(b"\n".join(lines))
    skipped, emptied = (read_documents(path, bad_records=how) for how in ("skip", "empty"))
    assert list(skipped) == ["word"] * 399_995
    assert [at for at, text in enumerate(emptied) if not text] == list(range(1, 400_000, 90_000))
    assert skipped.bad_records == emptied.bad_records == 5
    with pytest.raises(ValueError, match="every record is bad"):
        list(read_documents(path, "body", bad_records="skip"))


def test_folders(tmp_path):
    import datasets

    files = {
        "_b.jsonl": '{"text": "b"}',
        "_c/c.jsonl": '{"text": "c"}',
        "README.md": "#",
        "_metadata": "?",
    }
    for name, content in files.items():
        (path := tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
    parquet.write_table(TABLE, tmp_path / "in/d.parquet")
    assert list(read_documents(tmp_path / "in")) == ["b", "c", *TEXTS]
    datasets.Dataset(TABLE).save_to_disk(tmp_path / "saved")
    assert list(read_documents([tmp_path / "saved"])) == TEXTS
    with pytest.raises(ValueError, match="no file"):
        read_documents(tmp_path.glob("*.nothing"))
    with pytest.raises(FileNotFoundError, match="absent"):
        read_documents(tmp_path / "absent")


@pytest.fixture(scope="module")
def corpus(texts, tmp_path_factory):
    """Documents that take several batches, and their texts."""
    path, texts = tmp_path_factory.mktemp("corpus") / "a.jsonl", texts * 12
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    return read_documents(path), texts


@pytest.mark.parametrize("kind", ["CountVectorizer", "TfidfVectorizer", "HashingVectorizer"])
def test_vectorizers_take_it(kind, corpus, monkeypatch):
    documents, texts = corpus
    expected = getattr(lexloom, kind)().fit_transform(texts)
    in_python = getattr(lexloom, kind)(preprocessor=str.lower)
    assert abs(in_python.fit_transform(documents) - expected).max() < 1e-12
    monkeypatch.setattr(lexloom.Documents, "__iter__", lambda _: pytest.fail("strings were made"))
    vectorizer = getattr(lexloom, kind)()
    assert abs(vectorizer.fit_transform(documents) - expected).max() < 1e-12
    getattr(vectorizer, "vocabulary_", None)
    assert abs(vectorizer.transform(documents) - expected).max() < 1e-12


def test_tokenizers_take_it(corpus, tokenizer, monkeypatch):
    documents, texts = corpus
    assert list(pickle.loads(pickle.dumps(documents))) == texts
    monkeypatch.setattr(lexloom.Documents, "__iter__", lambda _: pytest.fail("strings were made"))
    assert all(
        map(np.array_equal, tokenizer.encode_arrays(documents), tokenizer.encode_arrays(texts))
    )
    assert len(tokenizer.encode_arrow(documents)) == len(texts)
    assert tokenizer.encode_batch(documents)[-1].ids == tokenizer.encode(texts[-1]).ids


ON_LINUX = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's pipes and limits")


@ON_LINUX
@pytest.mark.parametrize("use", ["list", "lexloom.HashingVectorizer().transform"])
def test_ctrl_c_on_a_fifo_leaves_its_bytes_to_the_next_reader(use, python, tmp_path):
    program = f"""
import lexloom, os, signal, sys, threading
use = {use}
os.mkfifo(fifo := sys.argv[1])
signal.signal(signal.SIGALRM, signal.default_int_handler)
signal.setitimer(signal.ITIMER_REAL, 0.2)
try:
    use(lexloom.read_documents(fifo))
except KeyboardInterrupt:
    threading.Timer(0.2, lambda: print("a\\nb", file=open(fifo, "w"), flush=True)).start()
    print(list(documents := lexloom.read_documents(fifo)))
try:
    list(documents)
except ValueError as error:
    print(error)
"""
    read, again = python(program, tmp_path / "fifo").splitlines()
    assert read == "['a', 'b']"
    assert "only once" in again


@ON_LINUX
def test_a_fork_while_another_thread_waits_for_a_fifo(python, tmp_path):
    program = """
import lexloom, os, sys, threading, time
os.mkfifo(fifo := sys.argv[1])
threading.Thread(target=lambda: print(list(lexloom.read_documents(fifo)))).start()
time.sleep(0.1)
if os.fork() == 0:
    os.write(os.open(fifo, os.O_WRONLY), b"from the child")
    os._exit(0)
"""
    assert python(program, tmp_path / "fifo") == "['from the child']"


@ON_LINUX
def test_both_sides_of_a_fork_finish_an_iteration(python, tmp_path):
    (tmp_path / "a.txt").write_text("".join(f"{number}\n" for number in range(600_000)))
    program = """
import lexloom, os, sys
next(documents := iter(lexloom.read_documents(sys.argv[1])))
if os.fork():
    os.wait()
print(list(map(int, documents)) == list(range(1, 600_000)))
"""
    assert python(program, tmp_path / "a.txt").split() == ["True", "True"]


@ON_LINUX
@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("a.txt.gz", b""),
        ("a.json.gz", b'[{"text": "'),
        ("a.csv.gz", b'text\n"'),
        ("a.parquet", None),
    ],
)
def test_a_record_too_large_for_memory_is_an_error(name, start, python, tmp_path):
    if start is None:
        table = pa.table({"text": [b"a" * 2**27]})
        parquet.write_table(
            table, tmp_path / name, compression="zstd", write_statistics=False, use_dictionary=False
        )
    else:
        (tmp_path / name).write_bytes(
            gzip.compress(start + b"a") + gzip.compress(b"a" * 2**22) * 200
        )
    program = """
import lexloom, resource, sys
size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize() + 100 * 2**20
resource.setrlimit(resource.RLIMIT_AS, (size, size))
try:
    list(lexloom.read_documents(sys.argv[1]))
except MemoryError as error:
    print(error)
"""
    assert "out of memory" in python(program, tmp_path / name, MALLOC_ARENA_MAX="1")


WITH_NULLS = pa.table({"n": range(60), "text": ["a", "bb", None, "ccc", "a", "dddd"] * 10})
DAMAGEABLE = {
    "dictionary.parquet": saved(parquet.write_table, WITH_NULLS, compression="none"),
    "plain.parquet": saved(
        parquet.write_table, WITH_NULLS, use_dictionary=False, data_page_version="2.0"
    ),
    **{
        f"{encoding}.parquet": saved(
            parquet.write_table,
            WITH_NULLS,
            compression="none",
            use_dictionary=False,
            column_encoding={"text": encoding},
        )
        for encoding in ("DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY")
    },
    "stream.arrow": saved(write_stream, WITH_NULLS[:6]),
    "file.arrow": saved(feather.write_feather, WITH_NULLS[:6], compression="uncompressed"),
    "lz4.arrow": saved(feather.write_feather, WITH_NULLS[:6]),
}


@pytest.mark.parametrize("name", DAMAGEABLE)
def test_damage_is_an_error_and_never_a_panic(name, read, capfd):
    pick, whole, errors = random.Random(1), DAMAGEABLE[name], 0
    for at in pick.sample(range(len(whole)), 400):
        damaged = bytearray(whole)
        damaged[at] = pick.choice([0, 1, 0x7F, 0xFF, pick.randrange(256)])
        try:
            read(name, damaged, bad_records="skip")
        except (ValueError, OSError, MemoryError):
            errors += 1
    assert errors > 10
    assert capfd.readouterr().err == ""
