"""Sequential machines, against a worked example and a plain loop."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lexloom import LexError, Machine, RuleError

MARKS = '!"#$%&()*+,-./:;<=>?@[\\]^_`{|}~'
KEYS = {" \t\n\r": 1, MARKS: 2, "[0-9]": 3}
BYTES = [
    1 if c in " \t\n\r" else 2 if c in MARKS else 3 * (c in "0123456789")
    for c in map(chr, range(256))
]
# By state: the start, a word, space, a mark, a number, the end.
NEXT = [[1, 2, 3, 4, 5]] * 5 + [[5] * 5]
ACTIONS = [[1, 0, 1, 1, 0], [0, 2, 2, 2, 2], [1] * 5, [2] * 5, [2, 2, 2, 0, 2], [6] * 5]
BASIC = np.stack([NEXT, ACTIONS], axis=-1)


@pytest.mark.parametrize("classes", [BYTES, KEYS])
def test_the_basic_tokenizer(classes):
    machine = pickle.loads(pickle.dumps(Machine(BASIC, classes, end_class=4)))
    text = "However, if I put in some text with J-syntax characters. Then: you get the following:"
    expected = "However , if I put in some text with J - syntax characters . Then :"
    expected += " you get the following :"
    assert machine.scan(text).texts() == expected.split()
    tokens = machine.scan("\tnaïve 東京\n 42x")
    assert [(t.kind, t.name, t.text, t.line) for t in tokens] == [
        (1, "1", "naïve", 1),
        (1, "1", "東京", 1),
        (4, "4", "42", 2),
        (1, "1", "x", 2),
    ]
    assert machine.scan("é!".encode()).texts() == ["é".encode(), b"!"]
    assert machine.trace("a,").tolist() == [
        [0, -1, 0, 0, 1, 1],
        [1, 0, 1, 2, 3, 2],
        [2, 1, 3, 4, 5, 2],
    ]


def reference(table, columns, end_class):
    """Gives the words, and the steps; or `None` for the words after an emit with no word."""
    words, steps, state, start, may_join = [], [], 0, -1, False
    for at, column in enumerate([*columns, end_class]):
        if column is None:
            action = 5 if start >= 0 else 0
            following = state
        else:
            following, action = table[state][column]
            steps.append([at, start, state, column, following, action])
        if action == 6:
            break
        if action >= 2 and start < 0:
            return None, steps
        if action >= 4 and may_join and words[-1][0] == state:
            words[-1][2] = at
        elif action >= 2:
            words.append([state, start, at])
            may_join = action >= 4
        start, state = (start, at, at, -1, at, -1)[action], following
    return words, steps


@given(st.randoms(use_true_random=True), st.sampled_from([0, 9, 200, 3000, 45_000]), st.booleans())
def test_random_tables(draw, length, by_bytes):
    states, width = draw.choice([1, 2, 3, 5, 40]), draw.choice([2, 4, 40])
    actions = draw.choice([[0, 0, 1, 2], [0, 0, 0, 1, 2, 4], [0, 1, 1, 1, 2, 3, 4, 5], [*range(7)]])
    table = [
        [(draw.randrange(states), draw.choice(actions)) for _ in range(width)]
        for _ in range(states)
    ]
    if draw.random() < 0.3:
        # In this table a wrong guess of the state never resynchronizes, as inside quotes.
        table = [
            [((state + column % 2) % states, cell[1]) for column, cell in enumerate(row)]
            for state, row in enumerate(table)
        ]
    table[0][1], end_class = (table[0][1][0], 1), draw.choice([None, 0])
    letters = {c: draw.randrange(width) for c in "bcdefghijklé" + draw.choice(["", "東", "😀"])} | {
        "a": 1
    }
    text = "a"[:length] + "".join(draw.choices([*letters, "?"], k=length))
    if by_bytes:
        classes = [1 if byte == ord("a") else draw.randrange(width) for byte in range(256)]
        text = text.encode()
        columns = [classes[byte] for byte in text]
    else:
        classes, columns = letters, [letters.get(c, 0) for c in text]
    machine, (words, steps) = (
        Machine(table, classes, end_class),
        reference(table, columns, end_class),
    )
    assert machine.trace(text).tolist() == steps
    if words is None:
        with pytest.raises(LexError, match="no word has been started"):
            machine.scan(text)
        return
    tokens = machine.scan(text)
    assert np.stack([tokens.kinds, tokens.starts, tokens.ends], axis=1).tolist() == words
    if not by_bytes:
        assert machine.scan(text.encode()).texts() == [word.encode() for word in tokens.texts()]


def test_joins_and_open_words():
    # Numbers that follow each other are one word, as in J itself.
    table = [[(0, 0), (1, 1), (2, 1)], [(0, 5), (1, 0), (2, 4)], [(0, 3), (2, 0), (2, 0)]]
    machine = Machine(table, {r"\w": 2, r"[\d]": 1, "0123456789": 1})
    assert machine.scan("1 22  3 x 4 5").texts() == ["1 22  3", "x", "4 5"]


@pytest.mark.parametrize(
    ("table", "classes", "end", "message"),
    [
        ([[(0, 0), (0, 0)], [(0, 0)]], {}, None, "state 1 has 1 columns, and state 0 has 2"),
        ([[(0, 0), (1, 0)]], {}, None, r"the state of table\[0\]\[1\] is 1"),
        ([[(-1, 0)]], {}, None, "is -1"),
        ([[(0, 7)]], {}, None, r"the action of table\[0\]\[0\] is 7"),
        ([[0]], {}, None, "must be a pair"),
        ([1], {}, None, "must be a row"),
        ([[(0, 0)]], [], None, "256 bytes, not 0"),
        ([], {}, None, "from 1 to 250 columns"),
        ([[(0, 0)]], {"a": 1}, None, "column 1, and the last is 0"),
        ([[(0, 0)]], {}, 1, "column 1"),
        ([[(0, 0)]], [0] * 255, None, "256 bytes, not 255"),
        ([[(0, 0)]], {"[a-z": 0}, None, "not one class"),
    ],
)
def test_bad_tables(table, classes, end, message):
    with pytest.raises(RuleError, match=message):
        Machine(table, classes, end)


def test_bad_scans_name_their_place():
    with pytest.raises(LexError, match="state 0 emits here") as caught:
        Machine([[(0, 0), (0, 3)]], {"!": 1}).scan("é\nab!")
    assert (caught.value.position, caught.value.line, caught.value.column) == (4, 2, 3)
    for text, position in (("éé x", 2), ("éé x".encode(), 4)):
        with pytest.raises(LexError, match="state 0 emits here") as caught:
            Machine([[(0, 3), (0, 0)]], [int(byte > 32) for byte in range(256)]).scan(text)
        assert caught.value.position == position
    with pytest.raises(LexError, match="inside this character"):
        Machine([[(1, 1)], [(1, 2)]], [0] * 256).scan("aé")
