"""Spellings that Rust's syntax and Python's both accept, and read differently."""

import pickle
from pathlib import Path

import pytest
from lexloom import Lexer, Lexicon, RuleError

AMBIGUOUS = r"\<= \>= \<\w+\> [+--] [+--/] [--/] [^--/] []-a] [|&&] [&&|] [a-z&&0-9] [!~~] [!~~=]"


@pytest.mark.parametrize("pattern", [*AMBIGUOUS.split(), r"(?x)[ \t]+", r"(?x)[^, ]"])
def test_they_are_refused(pattern, tmp_path):
    with pytest.raises(RuleError, match="Rust and Python read .* differently"):
        Lexer([("rule", pattern)])
    for rules in ["rule /{}/", "%define part /{}/\nrule /{{part}}/"]:
        (tmp_path / "rules").write_text(rules.format(pattern.replace("/", r"\/")))
        with pytest.raises(RuleError, match=r"(?s)differently.*rules:1:"):
            Lexer.from_file(tmp_path / "rules")


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        (r"<=|\\<", ["<=", "\\<"]),
        (r"\b{start}\w\b{end}", ["a", "b"]),
        (r"[+-\-]", [",", "-"]),
        (r"[\w--_]+", ["a", "b", "c", "d"]),
        (r"[\pL&&[^a-c]]", ["d"]),
        (r"[--]", ["-"]),
        (r"(?x)[ a b ]", ["a", "b"]),
        (r"[ ,]", [",", " "]),
    ],
)
def test_plain_spellings_stay(pattern, expected):
    assert Lexer([("rule", pattern)], on_error="skip")("a<=b,c_d -\\<") == expected


def test_a_search_of_keys_refuses_them_too():
    with pytest.raises(ValueError, match="differently"):
        list(Lexicon(["<="]).search(r"\<="))


def test_a_stored_lexer_keeps_its_meaning():
    lexer = pickle.loads((Path(__file__).parent / "data/word_edges.pickle").read_bytes())
    assert pickle.loads(pickle.dumps(lexer))("ab c1 <d>") == ["ab", "d"]
