"""Lexers for words, XML and J as single alternations, through the command line's view."""

import pytest

WORDS = r"(\s+)|([a-z]+)|(.+)"
VERBOSE_WORDS = r"""(?x)
    ( \s+ )    |  # blanks
    ( [a-z]+ ) |  # a word
    ( .+ )        # anything else
"""
XML = r"""(?x)
    ( <[a-z][^>]*> )                   |  # opens an element
    ( </[a-z][^>]*> )                  |  # closes one
    ( <\?(?:[^?]|\?[^>])*\?> )         |  # an instruction
    ( <!--(?:[^-]|-[^-]|--[^-]|)*--> ) |  # a comment
    ( [^<>]+ )                         |  # text
    ( .+ )                                # anything else
"""
J = r"""(?x)
    ( [0-9_][0-9a-z_\t .]*[.:]* ) |  # numbers
    ( NB\..* )                    |  # a comment
    ( [a-z][0-9a-z_]*[.:]* )      |  # a name
    ( '(''|[^'])*' )              |  # a string; its inner group takes up kind 4
    ( \r?\n|\r )                  |  # a line break
    ( [ \t]+ )                    |  # blanks
    ( .[.:]* )                    |  # a symbol
    ( .+ )                           # anything else
"""
THREE_WORDS = "1  0 3 [one]/0  3 1 [ ]/1  4 3 [two]/0  7 3 [   ]/1 10 5 [three]".split("/")
BROKEN_WORDS = ["1 0 3 [one]", "0 3 1 [ ]", "1 4 3 [two]", "2 7 7 [1 three]"]
ELEMENT = ["4  0 1 [ ]", "2  1 8 [<? zz ?>]", "0  9 3 [<a>]", "4 12 2 [qq]", "1 14 4 [</b>]"]


@pytest.mark.parametrize(
    ("pattern", "text", "rows"),
    [
        (WORDS, "one two   three", THREE_WORDS),
        (WORDS, "one two1 three", BROKEN_WORDS),
        (VERBOSE_WORDS, "one two   three", THREE_WORDS),
        (VERBOSE_WORDS, "one two1 three", BROKEN_WORDS),
        (XML, "<a>qq</b>", ["0 0 3 [<a>]", "4 3 2 [qq]", "1 5 4 [</b>]"]),
        (XML, " <? zz ?><a>qq</b>", ELEMENT),
        (
            XML,
            "<a> <!-- cc --> </b>",
            ["0  0  3 [<a>]", "4  3  1 [ ]", "3  4 11 [<!-- cc -->]"]
            + ["4 15  1 [ ]", "1 16  4 [</b>]"],
        ),
        (XML, " <? zz ?><a>qq</b><error", [*ELEMENT, "5 18 6 [<error]"]),
        (XML, " <? zz ?><a>qq</b>< error>", [*ELEMENT, "5 18 8 [< error>]"]),
        (
            J,
            "ab ; 'cd''ef' ,\": 2 3 4",
            ["2  0 2 [ab]", "6  2 1 [ ]", "7  3 1 [;]", "6  4 1 [ ]", "3  5 8 ['cd''ef']"]
            + ["6 13 1 [ ]", "7 14 1 [,]", '7 15 2 [":]', "6 17 1 [ ]", "0 18 5 [2 3 4]"],
        ),
    ],
)
def test_view(command, pattern, text, rows):
    assert command("lex", "-e", pattern, stdin=text.encode()).splitlines() == rows


def test_a_long_line_of_j(command):
    text = ("abcolumb+boustrophedonic-chthonic*" * 3000)[:100_000]
    assert len(command("lex", "-e", J, stdin=text.encode()).splitlines()) == 17647
