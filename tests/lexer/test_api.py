"""The Python interface: rules, tokens, modes, actions and streams."""

import errno
import gc
import io
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor

import lexloom
import numpy as np
import pytest
from lexloom import Lexer, LexError, Rule, RuleError

WORDS = [("space", r"\s+"), ("word", r"\w+")]


def test_offsets_count_characters_in_str_and_bytes_in_bytes():
    lexer, text = Lexer(WORDS, skip=["space"]), "é 東京\r\n 𝒳x"
    for source, starts in [(text, [0, 2, 7]), (text.encode(), [0, 3, 12])]:
        tokens = lexer.scan(source)
        assert tokens.starts.tolist() == starts
        assert (
            [source[t.start : t.end] for t in tokens] == [t.text for t in tokens] == tokens.texts()
        )
        assert [(t.line, t.column) for t in tokens] == [(1, 1), (1, 3), (2, 2)]


def test_columns_are_read_only_and_outlive_their_tokens():
    tokens = Lexer(WORDS).scan("ab cd")
    columns = tokens.kinds, tokens.starts, tokens.ends
    del tokens
    gc.collect()
    assert [column.tolist() for column in columns] == [[1, 0, 1], [0, 2, 3], [2, 3, 5]]
    assert [column.dtype for column in columns] == [np.int32, np.int64, np.int64]
    with pytest.raises(ValueError, match="WRITEABLE"):
        columns[1].flags.writeable = True


def test_indexing():
    tokens = Lexer(WORDS).scan(bytearray(b"ab cd"))
    assert tokens[-1] == tokens[np.int64(2)] != tokens[0]
    assert tokens[::-2] == [tokens[2], tokens[0]]
    assert repr(tokens[0]) == "Token(kind=1, name='word', start=0, end=2, text=b'ab')"
    with pytest.raises(IndexError):
        tokens[3]


def test_empty_text():
    lexer = Lexer(WORDS)
    assert (list(lexer.scan("")), lexer.scan(b"").ends.size, lexer.count("")) == ([], 0, {})


def test_policies():
    rules = [("if", "if"), ("name", "[a-z]+"), ("less", "<|<=")]
    assert Lexer(rules).scan("ifs<=if").texts() == ["ifs", "<=", "if"]
    assert Lexer(rules).scan("if")[0].name == "if"
    assert Lexer(rules, policy="first", on_error="skip").scan("ifs<=").texts() == ["if", "s", "<"]


def test_rules_may_share_a_kind_or_a_name():
    lexer = Lexer([Rule("a", "a", kind=7), Rule("b", "b", kind=7), Rule("a", "(?i)ä")])
    tokens = lexer.scan("abÄ")
    assert (tokens.kinds.tolist(), [t.name for t in tokens]) == ([7, 7, 2], ["a", "b", "a"])
    assert lexer.count("abÄ") == {"a": 2, "b": 1}


def test_a_byte_that_is_not_utf8_is_a_character_of_its_own():
    lexer = Lexer([("string", '"[^"]*"'), *WORDS])
    assert lexer.scan(b'"caf\xe9"').texts() == [b'"caf\xe9"']
    with pytest.raises(LexError, match="the byte 0xE9, which is not UTF-8"):
        lexer.scan(b"caf\xe9")


@pytest.mark.parametrize(
    ("pattern", "takes"),
    [(p, True) for p in [".", r"\W", r"\PL", r"[^\p{Co}]", r"[\s\S]", r"[\x00-\u{10FFFF}]"]]
    + [(p, False) for p in [r"\w", r"[\p{Co}\p{Cn}]", r"[^\W]", r"[\W&&\pS]"]],
)
def test_which_classes_take_what_is_not_unicode(pattern, takes):
    lexer = Lexer([("x", pattern)], on_error="skip")
    assert len(lexer.scan(b"\xff")) == len(lexer.scan("\ud800")) == takes


def test_crlf_mode():
    lexer = Lexer([("line", r"(?mR)^.+$")], on_error="skip")
    assert lexer.scan("a b\r\nc\r\n").texts() == ["a b", "c"]


def test_lex_errors_pickle():
    with pytest.raises(LexError) as caught:
        Lexer(WORDS).scan("a\n é€")
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.position, error.line, error.column, str(error)) == (4, 2, 3, str(caught.value))


COMMENTS = [
    Rule("open", r"/\*", mode=["main", "comment"], push="comment"),
    Rule("close", r"\*/", mode=["main", "comment"], pop=True),
    Rule("inside", r"[^*/]+|.", mode="comment"),
    ("word", r"\w+"),
]


def test_nested_comments():
    lexer = Lexer(COMMENTS, skip=["open", "close", "inside"])
    assert lexer.scan("a/* b /* c */ d */e").texts() == ["a", "e"]
    with pytest.raises(LexError, match='ends before what rule "open" opened is closed'):
        lexer.scan("a/* b /* c */ d")
    with pytest.raises(LexError, match="none was pushed"):
        lexer.scan("a*/")


def test_a_visible_push_may_stay_open():
    assert Lexer(COMMENTS).scan("a/* b").texts() == ["a", "/*", " b"]


def test_goto():
    lexer = Lexer(
        [Rule("key", r"\w+=", goto="value"), Rule("value", ".*\n", mode="value", goto="main")]
    )
    assert lexer.scan("a=b=c\nd=\n").texts() == ["a=", "b=c\n", "d=", "\n"]


@pytest.mark.parametrize(
    ("action", "text", "value"),
    [
        ("integer", "-0x1F", -31),
        ("integer", "007", 7),
        ("integer", "1_000", 1000),
        ("integer", "٤٢", 42),
        ("integer", "-" + "9" * 30, -(10**30) + 1),
        ("float", "1.5e-3", 0.0015),
        ("lower", "ΟΔΟΣ", "οδος"),
        ("lower", b"\xc3\x89A", b"\xc3\xa9a"),
        ("unquote", r'"a\n\"\u00e9\ud83d\ude00\x41\101"', 'a\n"é😀AA'),
        ("unquote", "'it''s'", "it's"),
        ("unquote", "''''", "'"),
        ("unquote", "''''''", "''"),
        ("unquote", "'''a'''", "'a'"),
        ("unquote", '"""a"b"""', 'a"b'),
        ("unquote", '""', ""),
        (len, "abc", 3),
        (None, "abc", "abc"),
    ],
)
def test_actions(action, text, value):
    assert Lexer([Rule("all", ".+", action=action)]).scan(text)[0].value == value


@pytest.mark.parametrize(
    ("action", "text"),
    [
        ("integer", "0x"),
        ("integer", "1" * 5000),
        ("integer", "--1"),
        ("float", "1,5"),
        ("unquote", '"'),
        ("unquote", r'"\q"'),
    ],
)
def test_a_token_without_a_value_says_where_it_is(action, text):
    tokens = Lexer([Rule("all", ".+", action=action), ("break", "\n")]).scan("\n" + text)
    with pytest.raises(LexError, match='rule "all" has no value') as caught:
        _ = tokens[1].value
    assert caught.value.line == 2


def test_callables_run_once_and_in_order():
    seen = []
    tokens = Lexer.preset("words", actions={"word": seen.append, "number": int}).scan("a 1 b")
    assert [t.value for t in tokens] == [t.value for t in tokens] == [None, 1, None]
    assert seen == ["a", "b"]


def test_a_failing_callable_is_given_its_place():
    with pytest.raises(ValueError, match='in the action of rule "word", at line 1, column 3'):
        Lexer.preset("words", actions={"word": int}).scan("1 a")


def test_cycles_through_actions_are_collected():
    class Owner:
        def action(self, text):
            return self

    owner = Owner()
    owner.token = Lexer([Rule("a", "a", action=owner.action)]).scan("a")[0]
    watched = weakref.ref(owner)
    del owner
    gc.collect()
    assert watched() is None


@pytest.mark.parametrize(
    ("build", "error", "message"),
    [
        (lambda: Lexer([]), RuleError, "no rule"),
        (lambda: Lexer(["ab"]), TypeError, "a pair"),
        (lambda: Lexer(WORDS, skip=["blank"]), RuleError, 'no rule is named "blank"'),
        (lambda: Lexer(WORDS, policy="best"), ValueError, "longest"),
        (lambda: Lexer(WORDS, on_error="ignore"), ValueError, "raise"),
        (lambda: Lexer([Rule("a", "a", push="b")]), RuleError, 'mode "b", which has no rules'),
        (lambda: Lexer([Rule("a", "a", pop=True, goto="main")]), RuleError, "only one of"),
        (lambda: Lexer([Rule("a", "a", kind=-1)]), RuleError, "negative"),
        (lambda: Lexer([Rule("a", "a", kind=2**31)]), RuleError, "below"),
        (lambda: Lexer([Rule("a", "a", action="int")]), RuleError, "there are integer"),
        (lambda: Lexer.preset("go"), RuleError, "there are words"),
        (lambda: Lexer.from_file("missing.lex"), FileNotFoundError, "missing.lex"),
        (lambda: Lexer(WORDS).scan(None), TypeError, "str or bytes"),
    ],
)
def test_mistakes_are_named(build, error, message):
    with pytest.raises(error, match=message):
        build()


@pytest.mark.parametrize("load", [Lexer.from_file, lambda path: next(Lexer(WORDS).stream(path))])
def test_a_missing_file_has_errno_and_filename(load, tmp_path):
    with pytest.raises(FileNotFoundError) as caught:
        load(tmp_path / "missing")
    assert (caught.value.errno, caught.value.filename) == (errno.ENOENT, str(tmp_path / "missing"))


def test_lexers_pickle(tmp_path):
    path = tmp_path / "rules.lex"
    path.write_text("word /\\w+/\nspace ' ' skip")
    lexers = [
        Lexer([Rule("word", r"\w+", action=str.upper)], on_error="skip"),
        Lexer.from_alternation(r"(\w+)|( )", skip="1"),
        Lexer.from_file(path),
        Lexer.preset("words"),
    ]
    pickled = pickle.dumps(lexers)
    path.unlink()
    values = [[t.value for t in lexer.scan("a b")] for lexer in pickle.loads(pickled)]
    assert values == [["A", "B"]] + [["a", "b"]] * 3


LONG_TEXT = "naïve 3.14, 東京 😀 it's\r\n" * 40_000


@pytest.mark.parametrize("form", ["str", "bytes", "path"])
def test_streams_equal_scans(form, tmp_path):
    lexer, path = Lexer.preset("words"), tmp_path / "text"
    path.write_bytes(LONG_TEXT.encode("utf-8-sig"))
    text = LONG_TEXT.encode() if form == "bytes" else LONG_TEXT
    file = {"str": io.StringIO(LONG_TEXT), "bytes": io.BytesIO(LONG_TEXT.encode()), "path": path}[
        form
    ]
    for streamed, scanned in zip(lexer.stream(file), lexer.scan(text), strict=True):
        assert (streamed, streamed.line, streamed.column) == (scanned, scanned.line, scanned.column)


def test_a_stream_gives_the_tokens_before_an_error():
    found = []
    with pytest.raises(LexError) as caught:
        found.extend(Lexer(WORDS, skip="space").stream(io.StringIO("ab\n" * 200_000 + "c €")))
    assert (len(found), caught.value.position, caught.value.line) == (200_001, 600_002, 200_001)


def test_a_stream_gives_the_tokens_before_a_failing_action():
    found, lexer = [], Lexer([Rule("number", r"\w+", action=int)], on_error="skip")
    with pytest.raises(ValueError, match="invalid literal"):
        found.extend(token.value for token in lexer.stream(io.StringIO("1 2 x 4")))
    assert found == [1, 2]


def test_a_stream_passes_on_what_its_file_raises():
    class Failing(io.StringIO):
        def read(self, size):
            if self.tell() > 0:
                raise OSError("the disk is gone")
            return super().read(size)

    tokens = Lexer(WORDS).stream(Failing("a b"))
    assert [next(tokens).text, next(tokens).text] == ["a", " "]
    with pytest.raises(OSError, match="the disk is gone"):
        next(tokens)


def test_a_cycle_through_an_unfinished_stream_is_collected():
    class File(io.StringIO):
        pass

    file = File("a b")
    file.batches = Lexer(WORDS).stream_batches(file)
    next(file.batches)
    watched = weakref.ref(file)
    del file
    gc.collect()
    assert watched() is None


def test_a_streamed_token_keeps_no_other_alive():
    token = next(Lexer(WORDS).stream(io.StringIO("a b")))
    assert not any(isinstance(kept, lexloom.Tokens) for kept in gc.get_referents(token))


def test_no_result_depends_on_threads():
    lexer = Lexer.preset("words")
    lexloom.set_threads(1)
    try:
        assert lexloom.get_threads() == 1
        alone = lexer.scan(LONG_TEXT)
    finally:
        lexloom.set_threads(0)
    with ThreadPoolExecutor(8) as pool:
        for tokens in pool.map(lexer.scan, [LONG_TEXT] * 16):
            for column in ["kinds", "starts", "ends"]:
                assert np.array_equal(getattr(tokens, column), getattr(alone, column))


def test_the_environment_caps_threads(python):
    assert python("import lexloom; print(lexloom.get_threads())", LEXLOOM_THREADS="1") == "1"
