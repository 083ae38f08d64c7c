"""Pickles of lexicons, cursors and documents, in this version and in version 1."""

import copy
import pickle
from pathlib import Path

import pytest
from lexloom import Lexicon, read_documents

DATA = Path(__file__).parent / "data"


def version_1(name):
    return pickle.loads((DATA / f"version1-{name}.pickle").read_bytes())


@pytest.mark.parametrize(
    ("keys", "field"),
    [([], "entries"), ([b"\xff"], "entries"), (["version", "file"], "entries"), (None, "file")],
)
def test_a_lexicon_is_pickled_as_named_fields(keys, field):
    lexicon = Lexicon(map(str, range(50_000)) if keys is None else keys)
    assert set(lexicon.__reduce__()[2]) == {"version", field}
    assert pickle.loads(pickle.dumps(lexicon)) == lexicon


def test_entries_of_version_1_are_not_taken_for_fields():
    assert version_1("entries") == {"version": 2, "entries": 3, "bé": 4}


def test_a_later_version_is_refused():
    with pytest.raises(ValueError, match="has version 99"):
        Lexicon().__setstate__({"version": 99, "entries": {}})


@pytest.mark.parametrize("again", [copy.copy, lambda cursor: pickle.loads(pickle.dumps(cursor))])
def test_a_cursor_keeps_its_steps(again):
    original = version_1("cursor")
    for cursor in [again(original), original]:
        assert (cursor.prefix, cursor.value) == ("béd", 1)
        assert (cursor.back(), cursor.prefix) == (True, "b")
        assert (cursor.step("ée"), cursor.value) == (True, 2)


def test_documents_keep_their_options(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("texts.csv").write_text("id;body\n1;one\n2;two\n")
    documents = read_documents("texts.csv", "body", delimiter=";", header=True)
    assert set(documents.__getstate__()) == {"version", "paths", "options"}
    assert list(pickle.loads(pickle.dumps(documents))) == ["one", "two"]
    assert list(version_1("documents")) == ["one", "two"]
