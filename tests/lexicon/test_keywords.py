"""Lexers whose keywords change."""

import io
import pickle
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lexloom import Lexer, LexError, Lexicon, Rule

WORDS = [Rule("word", r"\w+", kind=10), ("space", r"\s+")]


def test_keywords_change_with_nothing_rebuilt():
    lexer = Lexer(WORDS, skip=["space"], keywords={"dog": 9, "cat": 3, "camel": 6})
    assert lexer.scan("dog dogs camel").kinds.tolist() == [9, 10, 6]
    lexer.keywords["dogs"] = 4
    del lexer.keywords["dog"]
    assert lexer.scan("dog dogs camel").kinds.tolist() == [10, 4, 6]
    assert pickle.loads(pickle.dumps(lexer)).scan(b"dogs").kinds.tolist() == [4]


def test_a_lexicon_is_shared_and_a_keyword_is_named_by_its_kind():
    shared = Lexicon()
    lexer = Lexer.preset("words", keywords=shared)
    shared.update({"New York": 100, "dozen": 0})
    assert [token.name for token in lexer.scan("a dozen New York")] == ["word", "number", "keyword"]
    assert lexer.count("a dozen New York") == {"word": 1, "number": 1, "keyword": 1}


def test_scripts_without_spaces():
    lexer = Lexer([("char", ".")], keywords={"東京": 5, "東京都": 6}, whole_words=False)
    assert lexer.scan("東京都と東京").texts() == ["東京都", "と", "東京"]


def test_an_action_adds_keywords_from_the_next_token():
    def declare(text):
        lexer.keywords[text.split()[-1]] = 99

    lexer = Lexer([Rule("typedef", r"typedef \w+", action=declare), *WORDS], skip=["space"])
    text = "".join(f"t{n} typedef t{n} t{n} t{n + 1} " for n in range(20_000))
    assert lexer.scan(text).kinds.tolist() == [10, 0, 99, 10] * 20_000
    lexer.keywords.clear()
    assert [token.kind for token in lexer.stream(io.StringIO(text))] == [10, 0, 99, 10] * 20_000


def test_a_value_that_is_no_kind():
    lexer = Lexer(WORDS, keywords={"b": -5})
    with pytest.raises(LexError, match="value, -5, is no kind") as caught:
        lexer.scan("a " * 50_000 + "b a")
    assert caught.value.position == 100_000


def test_keywords_keep_overruns_linear():
    lexer = Lexer([("all", "[xy]*z"), ("x", "x")], keywords={"xy": 7}, whole_words=False)
    assert lexer.count("xy" * 1_000_000) == {"keyword": 1_000_000}


def plain_scan(patterns, keywords, whole_words, text):
    tokens, at = [], 0
    while at < len(text):
        matches = [(m.end(), -kind) for kind, p in enumerate(patterns) if (m := p.match(text, at))]
        end, kind = max(matches, default=(at + 1, 1))
        kind = -kind
        for key in sorted(filter(None, keywords), key=len):
            is_inside = re.compile(r"(?<=\w)\w").match(text, at + len(key))
            if (
                text.startswith(key, at)
                and at + len(key) >= end
                and not (whole_words and is_inside)
            ):
                end, kind = at + len(key), keywords[key]
        if kind == -1 and tokens and tokens[-1][0] == -1 and tokens[-1][2] == at:
            at = tokens.pop()[1]
        tokens.append((kind, at, end))
        at = end
    return [token for token in tokens if token[0] != 0]


class Trickle(io.StringIO):
    def read(self, size):
        return super().read(min(size, 5))


PHRASES = st.lists(st.sampled_from([*"aab1  é東.+", "a" * 30]), max_size=4).map("".join)


@given(
    st.lists(st.sampled_from([r"\w+", "[a-z]+", r"\d", r"\+\+?", r"\w", r"\S"]), max_size=3),
    st.lists(PHRASES, max_size=8),
    st.lists(PHRASES, max_size=12),
    st.booleans(),
)
def test_equals_a_plain_scan(patterns, keys, pieces, whole_words):
    patterns, keywords = [" +", *patterns], {key: 20 + n for n, key in enumerate(keys)}
    rules = [(str(kind), pattern) for kind, pattern in enumerate(patterns)]
    lexer = Lexer(rules, skip="0", on_error="token", keywords=keywords, whole_words=whole_words)
    triples = lambda tokens: [(t.kind, t.start, t.end) for t in tokens]  # noqa: E731
    text = "".join(pieces + keys) + " .\n "
    expected = plain_scan(list(map(re.compile, patterns)), keywords, whole_words, text)
    assert triples(lexer.scan(text)) == expected
    assert triples(lexer.stream(Trickle(text))) == expected
    # Enough for tables and for threads.
    copies = 200_000 // len(text)
    thrice = plain_scan(list(map(re.compile, patterns)), keywords, whole_words, text * 3)
    period = [kind for kind, start, _ in thrice if len(text) <= start < 2 * len(text)]
    for source in [text * copies, (text * copies).encode()]:
        kinds = lexer.scan(source).kinds.tolist()
        first = sum(start < len(text) for _, start, _ in thrice)
        assert kinds[first : first + len(period) * (copies - 2)] == period * (copies - 2)
