"""`lexloom dict`, `lexloom sort` and `lexloom lex --keywords`."""

import json
import os
import random
import subprocess
import sys

import pytest
from lexloom import Lexicon

ANIMALS = {"cat": 3, "camel, wild": -6, "żubr": 9}


@pytest.fixture
def build(command, tmp_path):
    def build(name, text, *options, status=0):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        said = command("dict", "build", name, "-o", "out", *options, status=status, cwd=tmp_path)
        assert (tmp_path / "out").exists() != bool(status)
        return said if status else Lexicon.open(tmp_path / "out")

    return build


@pytest.mark.parametrize(
    "text", ["b\nc d\na\n", "\ufeffb\r\n\r\nc d \r\nb\r\n \r\na", "b\rc d\ra\r"]
)
@pytest.mark.parametrize("name", ["words.txt", "words.csv"])
def test_word_lists(build, name, text):
    assert build(name, text) == {"b": 0, "c d": 1, "a": 2}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", 'cat,3\n"camel, wild",-6\nżubr,9\n'),
        ("a.CSV", '\ufeffword,id\r\n"cat","3"\r\n,\r\n"camel, wild", -6\r\nżubr,+9\r\ncat,3'),
        ("a.csv", "sep=;\nword;id;\ncat;3;\ncamel, wild;-6;\nżubr;9;\n"),
        ("a.csv", 'sep=|\ncat\u00a0| "3"\ncamel, wild|-6\nżubr|9\n'),
        ("a.tsv", "cat\t3\ncamel, wild\t-6\n\nżubr\t9\n"),
        ("a.txt", 'word\tid\ncat\t3\n"camel, wild"\t-6\nżubr\t9\n'),
        ("a.csv", 'Animals,\n,\nword,count_2020\ncat,3\n"camel, wild",-6\nżubr,9\n'),
        ("a.csv", "id;name\n3;cat\n-6;camel, wild\n9;żubr\n"),
        ("a.tsv", 'word,count\ncat,3\n"camel, wild",-6\nżubr,9\n'),
        ("a.csv", "cat;3\r\ncamel, wild;-6\r\nżubr;9".encode("utf-16")),
        ("a.json", json.dumps(ANIMALS, indent=1)),
        ("a", json.dumps(ANIMALS)),
        ("a.jsonl", "\n".join(json.dumps({"key": k, "value": v}) for k, v in ANIMALS.items())),
    ],
)
def test_tables(build, name, text):
    assert build(name, text) == ANIMALS


@pytest.mark.parametrize(
    ("name", "text", "option", "expected"),
    [
        (
            "a.txt",
            "river 5120\nsea otter 7\n",
            "--layout key-value",
            {"river": 5120, "sea otter": 7},
        ),
        ("a.csv", "river 5120\notter 7\n", "--layout list", {"river 5120": 0, "otter 7": 1}),
        ("a.txt", "   9 \n  12 river\n   7 a b\n", "--layout value-key", {"river": 12, "a b": 7}),
        ("a.txt", "2\notter/MS\nriver\n", "--layout hunspell", {"otter": 0, "river": 1}),
        ("a.tsv", "cat,3\ndog,2\n", "--layout csv", {"cat": 3, "dog": 2}),
        ("a.csv", "cat,x\ndog,2\n", "--header yes", {"dog": 2}),
        ("a.csv", "ID\ncat\n", "--header yes", {"cat": 0}),
        ("a.csv", "word\ncat\n", "--header no", {"word": 0, "cat": 1}),
        ("a.csv", "word,0\na,2\n", "--header yes", {"a": 2}),
        ("a.csv", "index,0\na,2\n", "--header yes", {"a": 2}),
        ("a.csv", ",0\na,2\n", "--header yes", {"a": 2}),
        ("a.csv", "word,2020\na,2\n", "--header no", {"word": 2020, "a": 2}),
        ("a.csv", "3,cat\n2,dog\n", "--key 2 --value 1", {"cat": 3, "dog": 2}),
        ("a.csv", "cat,3\ndog,2\nTotal,5\n", "--totals skip", {"cat": 3, "dog": 2}),
        ("a.csv", "a,1\nb,2\ntotal,3\n", "--totals keep", {"a": 1, "b": 2, "total": 3}),
    ],
)
def test_a_message_names_the_option_that_settles_it(build, name, text, option, expected):
    assert option in build(name, text, status=1)
    assert build(name, text, *option.split()) == expected


@pytest.mark.parametrize(
    "missing", ["N/A", "n/a", "#N/A", "n.d.", "#VALUE!", "no value", "not a number"]
)
def test_a_missing_value_makes_no_header(build, missing):
    assert "is not a 64-bit integer" in build("a.csv", f"cat,{missing}\ndog,2\n", status=1)
    assert "is not a 64-bit integer" in build(
        "a.tsv", f"word\t{missing}\ndog\t2\n", "--header", "no", status=1
    )
    assert "a.tsv:1" in build("a.tsv", f"cat\t{missing}\ndog\t2\n", status=1)
    assert "a.csv:1" in build("a.csv", f"cat,\ndog,\nhen,{missing}\nfox,2\n", status=1)


@pytest.mark.parametrize(
    "header", ["animal,count", "animal,N", "Animal,Total count", "w,n_docs", ",count", "term,freq."]
)
def test_usual_headers(build, header):
    assert build("a.csv", f"{header}\ncat,3\ndog,2\n") == {"cat": 3, "dog": 2}


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("cat,N\ndog,N\n", ["cat", "dog"]),
        ("cat,N\nrun,V\n", ["cat", "run"]),
        ("cat,name\ndog,name\n", ["cat", "dog"]),
        ("Paris,code name\nRome,city\n", ["Paris", "Rome"]),
        ("word,kind\ncat,noun\n", ["cat"]),
        ("animal,count\ncat,3\n", ["cat"]),
    ],
)
def test_keys_alone_keep_a_first_row_that_is_data(build, text, keys):
    assert list(build("a.csv", text, "--key", "1")) == keys


@pytest.mark.parametrize(
    "text",
    ["word,pos\ncat,N", "animal,legs\ncat,4", "animal,kind\ncat,N", "token_text,tag_name\ncat,N"],
)
def test_keys_alone_take_no_header_for_a_key(build, text):
    assert "--header yes or --header no" in build("a.csv", text, "--key", "1", status=1)
    assert build("a.csv", text, "--key", "1", "--header", "yes") == {"cat": 0}


def test_no_member_of_a_record_is_ignored(build):
    assert "--value" in build("a.jsonl", '{"key":"a","n":3,"rank":1}', status=1)
    assert "have none" in build("a.jsonl", '{"key":"a","value":3}\n{"key":"b"}', status=1)
    assert build("a.jsonl", '{"key":"a","count":3}\n{"count":7,"key":"b"}') == {"a": 3, "b": 7}
    assert build("a.jsonl", '{"key":"a"}\n{"key":"b"}') == {"a": 0, "b": 1}


def test_other_commands_send_an_ambiguous_list_to_build(command, tmp_path):
    (tmp_path / "sw.csv").write_text("word\nthe\n")
    count = "count", "-o", "a.npz", "--stop-words"
    said = command(*count, "sw.csv", stdin=b"the word", status=1, cwd=tmp_path)
    assert "`lexloom dict build`, pass --header yes" in said
    command("dict", "build", "sw.csv", "--header", "yes", "-o", "sw.dict", cwd=tmp_path)
    command(*count, "sw.dict", stdin=b"the word", cwd=tmp_path)
    assert (tmp_path / "a.vocab.txt").read_text() == "word\n"


def test_columns_can_be_named(build):
    table = "tag,Animal,legs\nnoun,cat,4\nnoun,hen,2\n"
    assert build("a.csv", table, "--key", "animal", "--value", "legs") == {"cat": 4, "hen": 2}
    assert build("a.csv", table, "--key", "animal") == {"cat": 0, "hen": 1}
    assert build("a.json", '[{"w": " a", "n": 7}]', "--key", "w", "--value", "n") == {" a": 7}


def test_lists_that_only_resemble_tables(build):
    assert build("a.txt", "Area 51\nRome\nNew York, NY\n") == {
        "Area 51": 0,
        "Rome": 1,
        "New York, NY": 2,
    }
    assert build("a.csv", "the,90\nof,50\ntotal,3\n")["total"] == 3


def test_hunspell(build):
    text = "4\n\ta comment\notter/MS\nand\\/or\na lot po:adv\nsea/S\tpo:noun\n"
    assert build("en.dic", text) == {"otter": 0, "and/or": 1, "a lot": 2, "sea": 3}


def test_find_decodes_or_refuses(command, tmp_path):
    Lexicon({"café": 1}).save(path := tmp_path / "d")
    assert command("dict", "find", path, stdin="a café".encode("utf-16")) == "café\t1\t2\t7\n"
    latin = ("a\n" * 600_000 + "a café!").encode("latin-1")
    assert "<stdin>:600001:6" in command("dict", "find", path, stdin=latin, status=1)
    assert command("dict", "find", path, "--encoding", "latin1", stdin=latin).startswith("café")


def test_a_tsv_may_hold_bare_quotes(build):
    assert build("a.tsv", '"\t1\n"a\t2\n') == {'"': 1, '"a': 2}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "a,1\r\n\r\nb,2.0\r\n", '"2.0" is not a 64-bit integer\n --> a.csv:3:1'),
        ("a.csv", "a,1x\nb,2\n", '"1x" is not'),
        ("a.csv", "a,1\nb,2,3\n", "3 cells"),
        ("a.csv", "a,NaN\nb,2\n", '"NaN" is not'),
        ("a.csv", "a;1,234\nb;2,500\n", '"1,234" is not'),
        ("a.csv", "a;3.5\nb;4.0\n", '"3.5" is not'),
        ("a.csv", "word;id;tag\na;3;noun\n", "3 columns"),
        ("a.csv", '"a,3\nb,4\nc",5\n', "several lines"),
        ("a.csv", ",5\n", "no key"),
        ("a.csv", "Animals\na,1\n", "remove a title"),
        ("a.csv", '"a,1\nb,2\n', "close every quote"),
        ("a.csv", "a,1\na,2\n", "the value 1 above, and 2 here"),
        ("a.txt", "a,1\nb,2\n", "--layout"),
        ("a.txt", "é".encode("latin-1"), "--encoding"),
        ("a.json", '{"a": "b"}', 'the value of "a" is not'),
        ("a.zip", b"PK\x03\x04", "an archive"),
    ],
)
def test_bad_files_are_named_and_nothing_is_written(build, name, text, message):
    assert message in build(name, text, status=1)


def test_an_input_is_never_overwritten(command, tmp_path):
    (tmp_path / "a").write_text("word\n")
    for task in [("dict", "build"), ("count",)]:
        assert "would be overwritten" in command(*task, "a", "-o", "./a", status=1, cwd=tmp_path)
    assert "no kinds" in command("lex", "words", "-k", "a", status=1, cwd=tmp_path)


def test_options(build):
    assert build("a.txt", b"1,000\n\xff\n", "--layout", "list", "--bytes") == {
        b"1,000": 0,
        b"\xff": 1,
    }


def test_queries(command, tmp_path):
    path = tmp_path / "d"
    Lexicon(ANIMALS).save(path)
    assert command("dict", "get", path, "żubr", "cat") == "żubr\t9\ncat\t3\n"
    assert command("dict", "get", path, stdin=b"cat\r\n") == "cat\t3\n"
    assert 'no key "dog"' in command("dict", "get", path, "dog", status=1)
    assert command("dict", "list", path, "--prefix", "ca") == "camel, wild\t-6\ncat\t3\n"
    assert command("dict", "list", path, "--regex", "...r?") == "cat\t3\nżubr\t9\n"
    assert json.loads(command("dict", "fuzzy", path, "cta", "-t", "-f", "jsonl")) == {
        "key": "cat",
        "value": 3,
        "distance": 1,
    }
    assert "not a lexicon file" in command("dict", "list", __file__, status=1)


@pytest.mark.parametrize("whole_words", [True, False])
def test_find_streams_like_find_all(command, tmp_path, whole_words):
    lexicon = Lexicon({key.encode(): value for key, value in ANIMALS.items()})
    lexicon.save(tmp_path / "d")
    text = "".join(random.Random(1).choices([*ANIMALS, " ", "é" * 9], k=300_000)).encode()
    rows = command(
        "dict", "find", tmp_path / "d", *["--inside-words"] * (not whole_words), stdin=text
    )
    found = [tuple(map(int, row.split("\t")[1:])) for row in rows.splitlines()]
    assert found == [
        (value, start, end) for start, end, value in lexicon.find_all(text, whole_words)
    ]


def test_lex_takes_keywords(command, tmp_path):
    (tmp_path / "k.csv").write_text("New York,70\n")
    Lexicon({"New York": 70}).save(tmp_path / "k.dict")
    for name in ["k.csv", "k.dict"]:
        rows = command("lex", "words", "-k", tmp_path / name, "-f", "tsv", stdin=b"in New York")
        assert rows.splitlines()[1:] == ["1\tword\t0\t2\tin", "70\tkeyword\t3\t11\tNew York"]


@pytest.mark.parametrize("options", [[], ["-u"]])
def test_sort_gives_the_bytes_of_sort(tmp_path, options):
    pieces = [b"\n", b"\n", b"\r", b"\0", b"\xff", b"a", b"aaaaaaaaa"]
    (tmp_path / "a").write_bytes(
        b"\xef\xbb\xbf" + b"".join(random.Random(1).choices(pieces, k=200_000)) + b"z"
    )
    (tmp_path / "empty").write_bytes(b"")
    arguments, settings = (
        ["sort", *options, "a", "empty", "a"],
        {"cwd": tmp_path, "env": os.environ | {"LC_ALL": "C"}},
    )
    ours = subprocess.check_output([sys.executable, "-m", "lexloom", *arguments], **settings)
    assert ours == subprocess.check_output(arguments, **settings)
