"""Pickles of lexers, machines and tokens are named, versioned data, and older ones still load."""

import pickle
from pathlib import Path

import pytest
from lexloom import Lexer, Lexicon, Machine, Rule

TEXT = "IF 12 (ab) ٤"
# The kind, name and value of each token of TEXT, from the release that wrote the stored objects.
STORED_TOKENS = {
    "rules": [(2, "word", "if"), (0, "number", 12.0), (7, "open", "("), (2, "word", "ab")]
    + [(0, "number", 4.0)],
    "alternation": [(0, "word", "IF"), (1, "1", 12), (-1, "error", "("), (0, "word", "AB")]
    + [(-1, "error", ")"), (-1, "error", "٤")],
    "file": [(9, "if", "IF"), (0, "number", 12), (2, "open", "("), (4, "word", 2)]
    + [(5, "close", ")"), (-1, "error", "٤")],
    "preset": [(1, "word", "IF"), (4, "space", " "), (0, "number", "12"), (4, "space", " ")]
    + [(2, "punctuation", "("), (1, "word", "ab"), (2, "punctuation", ")"), (4, "space", " ")]
    + [(0, "number", "٤")],
    "characters": [(1, "1", "IF"), (1, "1", "12"), (1, "1", "ab"), (1, "1", "٤")],
    "bytes": [(1, "1", "12")],
}


def copied(value):
    return pickle.loads(pickle.dumps(value))


@pytest.mark.parametrize("name", STORED_TOKENS)
def test_version_1_loads_and_is_saved_again(name):
    stored = pickle.loads((Path(__file__).parent / "data/version1.pickle").read_bytes())[name]
    for scanner in (stored, copied(stored)):
        assert [(t.kind, t.name, t.value) for t in scanner.scan(TEXT)] == STORED_TOKENS[name]


def test_a_lexer_is_stored_as_its_description(tmp_path):
    path = tmp_path / "rules.lex"
    path.write_text("%policy first\n%define d /[a-f]/i\nhex /{d}+/s kind=4 goto=main action=lower")
    _, (state,) = Lexer.from_file(path, keywords={"if": 1}).__reduce__()
    assert dict(state.pop("keywords")) == {"if": 1}
    assert state == {
        "version": 2,
        "rules": [
            {"name": "hex", "pattern": "{d}+", "flags": "s", "kind": 4, "modes": []}
            | {"push": None, "goto": "main", "pop": False, "skip": False, "action": "lower"}
        ],
        "definitions": [{"name": "d", "pattern": "[a-f]", "flags": "i"}],
        "alternation": None,
        "policy": "first",
        "on_error": "raise",
        "whole_words": True,
    }


def test_settings_and_shared_keywords_survive():
    keywords = Lexicon({"b": 5})
    rules = [("a", "a"), ("aa", "aa"), ("letter", "[bc]")]
    pair = [Lexer(rules, "first", keywords=keywords, whole_words=whole) for whole in (True, False)]
    whole, partial = copied(pair)
    assert whole.keywords is partial.keywords
    assert whole.scan("aabc").kinds.tolist() == [0, 0, 2, 2]
    assert partial.scan("aabc").kinds.tolist() == [0, 0, 5, 2]


def ignore(_text):
    return None


def test_a_value_of_none_survives():
    tokens = Lexer([Rule("a", "a", action=ignore), ("b", "b")]).scan("ab")
    for loaded in (copied(tokens), copied(list(tokens))):
        assert [token.value for token in loaded] == [None, "b"]


def test_a_later_version_is_refused():
    lexer, machine = Lexer([("a", "a")]), Machine([[(0, 1)]], {})
    for value in (lexer, machine, lexer.scan("a"), lexer.scan("a")[0]):
        load, (state,) = value.__reduce__()
        with pytest.raises(ValueError, match="this pickle has version 99"):
            load(state | {"version": 99})
