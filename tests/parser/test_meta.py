"""A packed `Meta` behaves as the one that Lark makes."""

import copy
import pickle

import lark
import pytest
from lark.tree import Meta
from oracle import both

GRAMMAR = '?start: "(" start ")" | pair\npair: /a/ /b/\n%ignore /\\s/'
NAMES = [
    *("empty", "line", "column", "start_pos", "end_line", "end_column", "end_pos"),
    *("container_line", "container_column", "container_start_pos"),
    *("container_end_line", "container_end_column", "container_end_pos"),
]


def set_one(meta):
    meta.line = 7
    meta.note = "mine"


def delete_one(meta):
    del meta.container_line


def mark_empty(meta):
    meta.empty = True


def replace_all(meta):
    meta.__dict__ = {"line": 3}


@pytest.mark.parametrize(
    "use",
    [
        *(vars, dir, set_one, delete_one, mark_empty, replace_all),
        lambda meta: vars(copy.copy(meta)),
        lambda meta: vars(copy.deepcopy(meta)),
        lambda meta: b"lexloom" in pickle.dumps(meta) or vars(pickle.loads(pickle.dumps(meta))),
        lambda meta: repr(meta).split()[0],
        lambda meta: (isinstance(meta, Meta), hasattr(meta, "orig_expansion")),
    ],
)
@pytest.mark.parametrize("text", ["a\n b", "( a\n b\n)"])
def test_any_use(use, text):
    seen = []
    for parser in both(GRAMMAR, propagate_positions=True):
        meta = parser.parse(text).meta
        before = [getattr(meta, name) for name in NAMES]
        result = use(meta)
        seen.append(
            (before, result, [getattr(meta, name, None) for name in NAMES], vars(meta), type(meta))
        )
    assert seen[0] == seen[1]


def test_trees_pickle_without_lexloom():
    tree = both(GRAMMAR, propagate_positions=True)[1].parse("(a b)")
    data = pickle.dumps(tree)
    assert b"lexloom" not in data
    loaded = pickle.loads(data)
    assert (type(loaded), loaded, loaded.meta.end_pos) == (lark.Tree, tree, 4)
