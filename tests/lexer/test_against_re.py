"""Python's `re` is the oracle for `from_alternation`."""

import argparse
import inspect
import io
import itertools
import re
import sys
import warnings

import pytest
from hypothesis import assume, example, given
from hypothesis import strategies as st
from lexloom import Lexer, RuleError

EVERY_CHAR = "".join(map(chr, range(sys.maxunicode + 1)))
REFUSALS = "empty string|without a group"


def triples(tokens):
    return list(
        zip(tokens.kinds.tolist(), tokens.starts.tolist(), tokens.ends.tolist(), strict=True)
    )


def expected(pattern, text):
    """The kind, start and end of each token, as `re` finds them."""
    return [(m.lastindex - 1, m.start(), m.end()) for m in re.finditer(pattern, text)]


def compound_patterns(inner):
    repeat = st.sampled_from(["*", "+", "?", "{2}", "{,2}", "{1,3}", "{2,}"])
    return st.one_of(
        st.lists(inner, min_size=2, max_size=3).map("".join),
        st.lists(inner | st.just(""), min_size=2, max_size=3).map(lambda p: f"(?:{'|'.join(p)})"),
        st.builds("(?:{}){}{}".format, inner, repeat, st.sampled_from(["", "", "?"])),
        st.builds(
            "({}{})".format,
            st.sampled_from(["", "?=", "?!", "?>", "?i:", "?s:", "?m:", "?a:"]),
            inner,
        ),
    )


ATOMS = st.sampled_from(
    r"a a b b A é . \n \w \W \s \d [ab] [^a] [^\W\d] [a-é] 東 😀 ^ $ \A \Z \b \B".split()
    + r"(?<=a) (?<!b) (?<=ab) (?<![ab]\w) (?<=\n|b) (?=\s|$) a*+ b++ a?+".split()
    + r"(?P<G>[ab]\w?)(?P=G) (?P<G>a)?(?(G)b|\w) (?i:(?P<G>.)(?P=G))".split()
    + r"(?P<G>[aé])(?:(?!(?P=G)).)*(?P=G) (?P<G>a{2}|ab|a|)b??(?P=G) (?P<G>[a1])(?i:(?P=G))".split()
)
PIECES = st.recursive(ATOMS, compound_patterns, max_leaves=6)
TEXTS = st.text(st.sampled_from("aaabbA É1é\n東😀\ud800"), max_size=14)


@st.composite
def alternations(draw):
    shapes = st.sampled_from(["({}{}{})"] * 4 + ["{}({}){}", "({})({})(?:{})?"])
    never_empty = st.sampled_from(["a", "b", r"\w", "[^a]"])
    maybe = PIECES | st.just("")
    branch = st.builds(str.format, shapes, maybe, never_empty, maybe)
    pattern = "|".join(draw(st.lists(branch, min_size=1, max_size=3)))
    # Several atoms name their group G, and a pattern may use a name only once.
    parts = pattern.split("(?P<G>")
    named = (f"(?P<g{n}>{part.replace('G', f'g{n}')}" for n, part in enumerate(parts[1:]))
    return parts[0] + "".join(named)


@given(alternations(), st.lists(TEXTS, min_size=8, max_size=8))
@example(r"(a(?:|b)*)", ["abb"])
@example(r"((?:a|ab){2}+)", ["aba aa"])
@example(r"((?:a|)*?b)|(\w$)", ["aab a\n", "a\n\n"])
def test_random_patterns(pattern, texts):
    lexer = Lexer.from_alternation(pattern, on_error="skip")
    for text in texts:
        assert triples(lexer.scan(text)) == expected(pattern, text), text


@pytest.mark.parametrize(
    "look", ["(?!ab)", "(?=ab)", "(?![ab]\\n)", "(?!aab)", "(?=a.b)", "(?!ab|b\\n)", "(?!a+b)"]
)
def test_short_lookaheads_over_text_that_is_then_taken(look):
    texts = ["".join(letters) for letters in itertools.product("ab\n", repeat=5)]
    for rest in [".", r"[^b]*?b", r"(?:a|\b)+[ab]", r"a?(?<!b).{2}", r"(?s:..)$", r"(?:aa|.)*?\n"]:
        for pattern in [f"({look}{rest})", f"(.{look}{rest})", f"((?:{look}{rest})+b)"]:
            lexer = Lexer.from_alternation(pattern, on_error="skip")
            for text in texts:
                assert triples(lexer.scan(text)) == expected(pattern, text), (pattern, text)


@pytest.mark.parametrize(
    "pattern",
    [
        r'"""(?:[^"]|"(?!""))*"""',
        r"<!--(?:(?!-->).)*-->",
        r"(?:(?!\{\{|\{%).)+",
        r"""(['"]).*?\2""",
    ],
)
def test_common_shapes_do_without_the_backtracker(pattern):
    assert "backtrack" not in Lexer.from_alternation(f"({pattern})").to_dot()
    assert "backtrack" in Lexer.from_alternation(f"({pattern}(?=ab))").to_dot()


def test_a_large_rule_with_a_reference():
    lexer = Lexer.from_alternation(r"([a-h])x{100000}y{50000}\1")
    assert len(lexer.scan("a" + "x" * 100_000 + "y" * 50_000 + "a")) == 1


def with_places(tokens):
    return [(token, token.line, token.column) for token in tokens]


class Trickle(io.StringIO):
    """Gives three characters at a time, so that a window ends inside many tokens."""

    def read(self, size):
        return super().read(min(size, 3))


@given(alternations(), TEXTS)
def test_streams_of_random_patterns(pattern, text):
    lexer = Lexer.from_alternation(pattern, on_error="token")
    text = (text + "..") * 20 + "a\n"
    assert with_places(lexer.stream(Trickle(text))) == with_places(lexer.scan(text))


@given(
    st.lists(
        st.sampled_from(
            [*r"ab1 ()[]{},^$|*+?.-#\\", "\n", "(?", "(?:", "(?P<n>", "(?#", "(?x:", "{1,2}", "[^"]
            + r"\x4 \x41 \0 \101 \8 \d \b \] \u0061 \N{SPACE} \q \400 {,} (?i) (?-i: (?<=".split()
        ),
        max_size=7,
    ).map("".join),
    st.sampled_from([0, re.X]),
)
def test_random_syntax_is_read_or_refused_as_in_re(noise, flags):
    pattern = f"(a{noise}\n?)"
    with warnings.catch_warnings(action="ignore"):
        try:
            compiled = re.compile(pattern, flags)
        except re.error:
            with pytest.raises(RuleError):
                Lexer.from_alternation(pattern, flags)
            return
    try:
        lexer = Lexer.from_alternation(compiled, on_error="skip")
    except RuleError as error:
        assume(not re.search(REFUSALS, str(error)))
        raise
    text = f"a{noise} aa ab a1 aA a, a{{}} a- a] a^ a#\na\0 a\b " + noise.replace("\\", "a")
    assert triples(lexer.scan(text)) == expected(compiled, text)


@pytest.mark.parametrize("flags", ["", "(?a)", "(?i)", "(?ia)"])
def test_classes_on_every_code_point(flags):
    pattern = flags + r"(\d+)|(\s+)|([a-zà-þ\u0400-\u042f]+)|(\w+)|([^\w\s]+)"
    assert triples(Lexer.from_alternation(pattern).scan(EVERY_CHAR)) == expected(
        pattern, EVERY_CHAR
    )


def test_every_letter_matches_the_same_others_when_case_is_ignored():
    letters = "".join(c for c in EVERY_CHAR if c.lower() != c or c.upper() != c)
    for letter in letters:
        pattern = f"(?i)({letter})"
        found = Lexer.from_alternation(pattern, on_error="skip").scan(letters).texts()
        assert found == re.findall(pattern, letters), hex(ord(letter))


@pytest.mark.parametrize("tail", ["", "é", "東", "😀"])
@pytest.mark.parametrize("lookahead", ["", r"(\w+(?=\s*\())|"])
def test_real_source_in_each_width(tail, lookahead):
    pattern = lookahead + r'''(?P<comment>\#.*)|(?P<string>"""(?s:.*?)"""|'(?:\\.|[^'\\\n])*')'''
    pattern += r"|(\b\d+(\.\d+)?\b)|(\w+)|(\s+$)|(\s+)|(.)"
    text = (inspect.getsource(argparse).replace("ment", f"ment{tail}")) * 5
    assert triples(Lexer.from_alternation(pattern).scan(text)) == expected(pattern, text)


def test_names_come_from_groups():
    lexer = Lexer.from_alternation(r"(?P<word>[a-z]+)|(\d+)|(?P<space>\s)", skip=["space"])
    assert [(t.kind, t.name) for t in lexer.scan("ab 1")] == [(0, "word"), (1, "1")]


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        (r"(a)|\s+", "without a group"),
        (r"(a)|(?P<blank>\s*)", 'rule "blank": it can match the empty string'),
        (r"(a)|(?P<odd>[b-a])", 'rule "odd": a range'),
        (r"(a)|", "empty string"),
    ],
)
def test_refusals(pattern, message):
    with pytest.raises(RuleError, match=message):
        Lexer.from_alternation(pattern)
