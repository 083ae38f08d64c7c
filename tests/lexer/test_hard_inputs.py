"""Inputs of the kinds that break lexers. Those that could take quadratic time would time out."""

import io
import random
import sys
import threading

import pytest
from lexloom import Lexer, LexError, Rule, RuleError


def lexer_of(*patterns, **options):
    return Lexer([(f"r{n}", pattern) for n, pattern in enumerate(patterns)], **options)


def test_backs_up_to_the_last_accepted_length():
    tokens = lexer_of("up", "upto", "uptodate", on_error="token").scan("uptod")
    assert [(t.kind, t.name, t.text) for t in tokens] == [(1, "r1", "upto"), (-1, "error", "d")]


def test_backs_up_across_two_tokens():
    assert lexer_of("[a-y]+", "[0-9]+", "[a-y0-9]*z[a-y0-9]*").scan("7up").texts() == ["7", "up"]


@pytest.mark.parametrize("policy", ["longest", "first"])
def test_endless_overruns_take_linear_time(policy):
    lexer = lexer_of("[xy]*z", "x", "y", policy=policy)
    assert lexer.scan("xyx").texts() == ["x", "y", "x"]
    assert lexer.count("xy" * 1_500_000) == {"r1": 1_500_000, "r2": 1_500_000}


def test_overruns_far_apart_take_linear_time():
    lexer = lexer_of(r"/\*(?s:.*?)\*/", r"\w+", r"\W", on_error="token")
    assert lexer.count(("/* " + "word " * 20) * 200_000)["r1"] == 4_000_000


def test_a_long_unmatched_run_is_one_token():
    tokens = lexer_of("x+y", on_error="token").scan("x" * 2_000_000)
    assert [(t.kind, t.end) for t in tokens] == [(-1, 2_000_000)]


@pytest.mark.parametrize(("opening", "closing"), [('"', '"'), ("/*", "*/")])
def test_a_token_of_50_megabytes(opening, closing):
    lexer, text = Lexer.preset("c"), "x " + opening + "a b c" * 10_000_000
    assert lexer.scan(text + closing).ends.tolist() == [1, len(text + closing)]
    streamed = lexer.stream(io.StringIO(text + closing))
    assert [token.end for token in streamed] == [1, len(text + closing)]
    with pytest.raises(LexError, match="never finished") as caught:
        lexer.scan(text)
    assert (caught.value.position, caught.value.line, caught.value.column) == (2, 1, 3)


def test_an_exploding_rule_runs_in_bounded_memory(python):
    program = """
import random, resource, lexloom
text = "".join(random.Random(1).choices("ab", k=1_000_000))
lexer = lexloom.Lexer([("x", "(a|b)*a(a|b){30}"), ("rest", "[ab]")])
assert lexer.scan(text)[0].end == text.rindex("a", 0, -30) + 31
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""
    if sys.platform != "linux":
        pytest.skip("reads peak memory from /proc")
    assert int(python(program)) < 150_000


def test_an_exploding_rule_that_never_matches_takes_linear_time():
    text = "".join(random.Random(2).choices("ab", k=200_000))
    assert lexer_of("[ab]*a[ab]{30}c", "[ab]").count(text) == {"r1": 200_000}


@pytest.mark.parametrize("pattern", ["(?:a+)+(?!a*$)", r"(a+)+\1b"])
def test_backtracking_is_not_exponential(pattern):
    assert lexer_of(pattern, ".").count("a" * 40) == {"r1": 40}


def test_a_lazy_repeat_does_not_walk_its_tail_again():
    lexer = Lexer.from_alternation(r"(<(\w+)>.*?(?:\w+ )*</\2>)|(.+)")
    assert len(lexer.scan("<p>" + "word " * 8000 + ".</p>")) == 1


def test_a_later_rule_that_reads_far_is_not_run_for_nothing():
    lexer = Lexer.from_alternation(r"(\d+(?!\.\d))|(,)|(.+)")
    assert lexer.count("12," * 500_000) == {"0": 500_000, "1": 500_000}


def test_a_counted_repeat_that_backs_up():
    assert lexer_of("[a-z]{1,1000}@", ".").count("a" * 100_000) == {"r1": 100_000}


def test_rules_with_thousands_of_different_characters():
    choose = random.Random(3).choices
    letters = [chr(0x4E00 + n) for n in range(3000)]
    words = ["".join(choose(letters, k=2)) for _ in range(3000)]
    text = choose(words, k=100_000)
    assert lexer_of("|".join(words), ".").scan("".join(text)).texts() == text


def test_a_lookahead_that_never_matches_takes_linear_time():
    assert lexer_of("a(?=a*bc)", ".").count("a" * 1_000_000) == {"r1": 1_000_000}


def test_runaway_backtracking_is_refused():
    with pytest.raises(LexError, match='rule "r0" backtracks too much'):
        lexer_of("a(?=a*bc)", ".").scan("a" * 1_000_000 + "bc")


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("a*", "empty string"),
        (r"\b", "empty string"),
        ("(" * 5000 + "a" + ")" * 5000, "nest 200 deep"),
        ("a{100001}", "count to 100000"),
        ("((a{1000}){1000}){1000}", "more than 1000000 parts"),
        ("a(((){1000}){1000}){1000}", "more than 1000000 parts"),
        ("(?<=a+)b", "one length"),
        (r"\p{Klingon}", "property not found"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_patterns_are_refused_by_name(pattern, message):
    with pytest.raises(RuleError, match=f'rule "r1": .*{message}'):
        lexer_of("ok", pattern)


def test_the_deepest_pattern_fits_a_small_stack():
    pattern, found = "(?:b|(?>" * 100 + "a" + ")+?)" * 100, []
    threading.stack_size(512 * 1024)
    thread = threading.Thread(target=lambda: found.extend(lexer_of(pattern).scan("a").texts()))
    thread.start()
    threading.stack_size(0)
    thread.join()
    assert found == ["a"]


def test_modes_have_a_depth_limit():
    lexer = Lexer([Rule("open", r"\(", push="main")])
    assert len(lexer.scan("(" * 1_000_000)) == 1_000_000
    with pytest.raises(LexError, match="nest more than"):
        lexer.scan("(" * 1_000_001)


def test_a_stream_refuses_an_endless_token():
    class Endless:
        def read(self, size):
            return b"a" * size

    with pytest.raises(LexError, match="has not ended after 256 MiB"):
        next(lexer_of("a+").stream(Endless()))


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
def test_threads_work_again_after_fork(python):
    program = """
import os, lexloom
lexer, text = lexloom.Lexer.preset("words"), "one, two " * 500_000
before = lexer.count(text)
if os.fork() == 0:
    os._exit(lexer.count(text) != before or len(lexer.scan(text)) != 1_500_000)
print(os.wait()[1])
"""
    assert python(program) == "0"


@pytest.mark.skipif(sys.platform == "win32", reason="needs a timer signal")
def test_ctrl_c_stops_a_long_scan(python):
    """Left alone, this scan would take hours."""
    program = """
import random, signal, lexloom
lexer = lexloom.Lexer([("x", "[ab]*a[ab]{20000}")])
text = "".join(random.choices("ab", k=1_000_000)) * 50
signal.signal(signal.SIGALRM, signal.default_int_handler)
signal.setitimer(signal.ITIMER_REAL, 0.2)
try:
    lexer.scan(text)
except KeyboardInterrupt:
    print("stopped")
"""
    assert python(program) == "stopped"
