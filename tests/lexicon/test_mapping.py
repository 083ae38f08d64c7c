"""`Lexicon` as a mapping, and its queries."""

import copy
import os
import pickle
import random
import re
from collections.abc import MutableMapping
from concurrent.futures import ThreadPoolExecutor

import lexloom
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lexloom import Lexicon, RuleError

KEYS = st.text(st.sampled_from("ab\0é東\ud800\uffff😀"), max_size=5)


@given(st.dictionaries(KEYS, st.integers(-(2**63), 2**63 - 1)), KEYS, KEYS)
def test_equals_a_sorted_dict(entries, low, high):
    lexicon, items = Lexicon(entries), sorted(entries.items())
    assert list(lexicon.items()) == list(zip(lexicon, lexicon.values(), strict=True)) == items
    assert lexicon == entries == pickle.loads(pickle.dumps(lexicon))
    assert lexicon.range(low, high) == [item for item in items if low <= item[0] < high]
    assert lexicon.items(prefix=low) == [item for item in items if item[0].startswith(low)]
    prefixes = [item for item in items if (low + high).startswith(item[0])]
    assert lexicon.prefixes(low + high) == prefixes
    assert lexicon.longest_prefix(low + high) == (prefixes[-1] if prefixes else None)
    assert (lexicon.get(low), low in lexicon) == (entries.get(low), low in entries)


def test_keys_alone_are_numbered_as_they_first_appear():
    assert list(Lexicon(["b", "a", "b", "c"]).items()) == [("a", 1), ("b", 0), ("c", 2)]


def test_awkward_keys_are_stored_listed_and_removed():
    keys = [b"", b"\0", b"\0\0", b"a", b"a\xff", b"x" * 100_000, b"\xff"]
    lexicon = Lexicon(dict.fromkeys(reversed(keys), 0))
    assert isinstance(lexicon, MutableMapping)
    assert list(lexicon) == keys
    assert [lexicon.pop(key) for key in keys] == [0] * len(keys)
    lexicon["any type again"] = 1


@pytest.mark.parametrize(
    "use",
    [
        lambda d: d.update({b"a": 1}),
        lambda d: d[b"a"],
        lambda d: d.get_many([b"a"]),
        lambda d: d.get_many(np.array([b"a"])),
        lambda d: d.items(prefix=b"a"),
        lambda d: d.fuzzy(b"a", 1),
        lambda d: d.find_all(b"a"),
    ],
)
def test_mixing_str_and_bytes_is_named(use):
    with pytest.raises(TypeError, match="holds str keys, not bytes"):
        use(Lexicon(["a"]))


def test_other_mistakes():
    lexicon = Lexicon(["a"])
    assert 5 not in lexicon
    for error, mistake in [
        (KeyError, lambda: lexicon["b"]),
        (KeyError, lambda: lexicon.__delitem__("b")),
        (TypeError, lambda: lexicon.__setitem__(5, 1)),
        (TypeError, lambda: lexicon.__setitem__("b", 1.5)),
        (OverflowError, lambda: lexicon.__setitem__("b", 2**63)),
        (ValueError, lambda: lexicon.__setitem__("b" * (2**24 + 1), 1)),
        (TypeError, lambda: Lexicon("words.dict")),
        (RuleError, lambda: lexicon.search("(")),
    ]:
        with pytest.raises(error):
            mistake()
    assert lexicon == {"a": 0}


def test_iteration_sees_new_values_and_refuses_new_keys():
    lexicon = Lexicon("abcdef"[n] for n in range(6))
    values = iter(lexicon.values())
    next(values)
    lexicon["b"] = 2**40
    assert next(values) == 2**40
    del lexicon["f"]
    lexicon["g"] = 1
    with pytest.raises(RuntimeError, match="changed during iteration"):
        next(values)


def test_copies_are_independent():
    lexicon = Lexicon(["a"])
    for other in [lexicon.copy(), copy.copy(lexicon), copy.deepcopy(lexicon)]:
        other["b"] = 1
        assert (len(other), len(lexicon)) == (2, 1)


def test_get_many_takes_lists_and_arrays():
    words = [f"w{n}é東"[: 2 + n % 6] for n in range(5000)] + [""]
    known = {word: n for n, word in enumerate(words[::2])}
    lexicon, expected = Lexicon(known), [known.get(word, -7) for word in words]
    swapped = np.array(words, np.dtype("U9").newbyteorder())
    for keys in [words, iter(words), np.array(words), swapped, np.array(words, object)]:
        assert lexicon.get_many(keys, default=-7).tolist() == expected
    grid = np.array([[b"a", b"b\0c"], [b"", b"x"]]).T
    assert Lexicon([b"a", b"b\0c", b""]).get_many(grid).tolist() == [[0, 2], [1, -1]]


def test_children():
    lexicon = Lexicon(["usr/lib", "usr/lib.old", "usr/lib/a/x", "usr/lib/b", "usr/bin/", "/etc/x"])
    assert lexicon.children("usr") == ["bin", "lib", "lib.old"]
    assert lexicon.children("usr/lib", sep="/") == lexicon.children("usr/lib/") == ["a", "b"]
    assert (lexicon.children(""), lexicon.children("/")) == (["usr"], ["etc"])


def test_cursor():
    cursor = Lexicon({"bachelor": 1, "badge": 2, "baby": 3, "bé": 4}).cursor()
    assert (cursor.step("b"), cursor.next_chars(), cursor.value) == (True, ["a", "é"], None)
    assert (cursor.step("x"), cursor.step("é"), cursor.value) == (False, True, 4)
    assert cursor.back()
    assert all(map(cursor.step, "adge"))
    assert (cursor.prefix, cursor.value) == ("badge", 2)


def test_a_cursor_follows_changes_to_its_lexicon():
    lexicon = Lexicon()
    cursor = lexicon.cursor()
    assert (cursor.prefix, cursor.step("a"), cursor.back()) == ("", False, False)
    lexicon[b"\xffa"] = 1
    assert (cursor.step(0xFF), cursor.prefix, cursor.next_chars()) == (True, b"\xff", [b"a"])
    with pytest.raises(TypeError):
        cursor.step("a")
    lexicon.clear()
    lexicon["a"] = 2
    with pytest.raises(TypeError):
        cursor.step("a")
    assert (cursor.back(), cursor.step("a"), cursor.value) == (True, True, 2)


def test_edits_count_characters():
    lexicon = Lexicon(["قمر", "東京都"])
    assert (lexicon.fuzzy("قمح", 1), lexicon.fuzzy("東京", 1)) == (
        [("قمر", 0, 1)],
        [("東京都", 1, 1)],
    )
    assert Lexicon(["é".encode()]).fuzzy(b"e", 2) == [("é".encode(), 0, 2)]


def test_a_long_query_at_distance_3():
    key = "abcdefghij" * 6
    assert Lexicon([key, key[::-1]]).fuzzy("X" + key[1:30] + key[31:] + "Y", 3) == [(key, 0, 3)]


@given(
    st.lists(st.text(st.sampled_from("abé\n\ud800"), max_size=5), max_size=200),
    st.sampled_from(
        ["a*", ".*b", "[^a]b?é.*", "(a|ab)+?", r"(.)\1.*", "(?!ab).{2,3}", r"a\b.*", ""]
    ),
)
def test_search_equals_fullmatch(keys, pattern):
    lexicon = Lexicon(keys)
    assert lexicon.search(pattern) == [
        item for item in lexicon.items() if re.fullmatch(pattern, item[0])
    ]


PHRASES = st.lists(st.sampled_from([*"aab é東😀.", "a" * 30]), max_size=4).map("".join)


@given(st.lists(PHRASES, min_size=1, max_size=12), st.sampled_from(["", "\udcff"]), st.booleans())
def test_long_searches_inside_words_follow_changes(keys, odd, as_bytes):
    text = "".join(random.Random(1).choices([*keys, *"ab東\udcff"], k=600))
    keys = [*keys, odd]
    if as_bytes:
        text, *keys = (part.encode(errors="surrogateescape") for part in [text, *keys])
    lexicon = Lexicon(keys)
    for key in (text[:2], keys[0], text[:2]):
        lexicon[key] = lexicon.get(key, 0) + 100
        choices = map(re.escape, sorted(filter(None, lexicon), key=len, reverse=True))
        matches = re.finditer((b"|" if as_bytes else "|").join(choices), text)
        assert lexicon.find_all(text, False) == [(*m.span(), lexicon[m[0]]) for m in matches]


@given(st.lists(PHRASES, max_size=12), st.lists(PHRASES, max_size=30), st.booleans(), st.booleans())
def test_find_all_equals_a_regex(keys, pieces, whole_words, is_large):
    # In a large lexicon, a short text is matched without the filter of prefixes.
    lexicon = Lexicon(keys + [f"z{n}" for n in range(2000 * is_large)])
    text = "".join(pieces + keys)
    for _ in range(2):
        edge = r"(?!(?<=\w)\w)" * whole_words
        choices = "|".join(map(re.escape, sorted(filter(None, keys), key=len, reverse=True)))
        matches = list(re.finditer(f"{edge}(?:{choices or '(?!)'}){edge}", text))
        assert lexicon.find_all(text, whole_words) == [(*m.span(), lexicon[m[0]]) for m in matches]
        as_bytes = Lexicon((key.encode(), value) for key, value in lexicon.items())
        found = as_bytes.find_all(text.encode(), whole_words)
        assert [text.encode()[start:end].decode() for start, end, _ in found] == [
            m[0] for m in matches
        ]
        keys = [*keys[1:], text[:5]]
        lexicon.setdefault(text[:5], -1)
        for key in set(lexicon.keys(prefix="")) - set(keys):
            if not key.startswith("z"):
                del lexicon[key]


def test_find_all_across_windows():
    text = "new york, " * 20_000 + "x" * 100_000 + " new"
    found = Lexicon(["new", "new york", "york"]).find_all(text)
    assert found == [(n, n + 8, 1) for n in range(0, 200_000, 10)] + [(300_001, 300_004, 0)]


def test_threads_share_one_lexicon():
    lexicon = Lexicon(["stay"])

    def work(thread):
        for n in range(300):
            lexicon[f"{thread} {n}"] = n
            assert len(lexicon.find_all("stay " * 5000)) == 5000

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))
    assert len(lexicon) == 2401


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_busy_reader_keeps_out_neither_writers_nor_forked_children(python):
    program = """
import os, signal, threading, lexloom
lexicon = lexloom.Lexicon(map(str, range(100_000)))
def read():
    while True:
        lexicon.search(".*x")
threading.Thread(target=read, daemon=True).start()
for n in range(5):
    signal.alarm(60)
    lexicon["parent"] = n
    if os.fork() == 0:
        signal.alarm(60)
        lexicon["child"] = n
        os._exit(len(lexicon.search("child")) != 1)
    assert os.wait()[1] == 0
print("done", flush=True)
os._exit(0)
"""
    assert python(program) == "done"


def test_matching_while_the_filter_is_half_built():
    lexicon = Lexicon(f"k{n} x" for n in range(20_000))
    for n in range(6000):
        lexicon[f"a{n} y"] = -n
        del lexicon[f"k{n} x"]
        found = lexicon.find_all(f"a{n} y, k{n} x, k{n + 1} x, a{n // 2} y")
        assert [value for _, _, value in found] == [-n, n + 1, -(n // 2)]


@given(st.lists(KEYS, max_size=300))
def test_sort_equals_sorted(strings):
    assert lexloom.sort(iter(strings)) == sorted(strings)


def test_merge_ranges():
    ranges = np.array([[5, 7], [-3, 0], [9, 9], [0, 2], [6, 8]], np.int8)
    assert lexloom.merge_ranges(ranges).tolist() == [[-3, 2], [5, 8]]
    assert lexloom.merge_ranges([]).shape == (0, 2)
    with pytest.raises(ValueError, match=r"range 1, \[4, 3\], ends before"):
        lexloom.merge_ranges([(1, 2), (4, 3)])
    with pytest.raises(TypeError, match="integers"):
        lexloom.merge_ranges([(1.5, 2)])
