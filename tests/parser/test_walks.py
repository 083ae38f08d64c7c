"""Transformers, visitors and interpreters make the calls that Lark's do, with the same results."""

import copy
import functools
import random
import sys
from unittest import mock

import lark
import lexloom.lark
import pytest
from lark import Token, Tree, v_args
from lark import visitors as larks
from lexloom.lark import visitors as ours
from oracle import SCALE, dump

NAMES = ["a", "b", "c", "d", "e"]
WALKS = [
    ("Transformer", "transform"),
    ("Transformer_InPlace", "transform"),
    ("Transformer_InPlaceRecursive", "transform"),
    ("Transformer_NonRecursive", "transform"),
    ("Visitor", "visit"),
    ("Visitor", "visit_topdown"),
    ("Visitor_Recursive", "visit"),
    ("Visitor_Recursive", "visit_topdown"),
    ("Interpreter", "visit"),
    ("Interpreter", "visit_children"),
]
HOOKS = [
    *("_call_userfunc", "_call_userfunc_token", "_transform_tree", "_transform_children"),
    *("__default__", "__default_token__", "_visit_tree", "visit", "visit_children", "__getattr__"),
]


class Subtree(Tree):
    pass


def random_tree(rng, depth, made):
    children = []
    for _ in range(rng.randint(0, 3)):
        kind = rng.random()
        if depth and kind < 0.55:
            children.append(random_tree(rng, depth - 1, made))
        elif made and kind < 0.6:
            children.append(rng.choice(made))
        else:
            children.append(rng.choice([Token("A", "x"), Token("B", "y"), None, "text", 1]))
    name = rng.choice(NAMES)
    kind = Subtree if rng.random() < 0.05 else Tree
    made.append(kind(rng.choice([name, Token("RULE", name)]), children))
    return made[-1]


def shown(value):
    if isinstance(value, list | tuple):
        return type(value), [*map(shown, value)]
    # A `Meta` or the visitor itself would show its address.
    return "object" if " at 0x" in repr(value) else repr(value)


def random_method(rng, name, calls):
    """A callback that notes its arguments, and may discard, fail, or change things."""
    effect = rng.choice(["value"] * 12 + ["discard", "fail", "refuse", "grow", "rebind", "down"])

    def method(self, *arguments):
        calls.append((name, shown(arguments)))
        tree = next((it for it in arguments if isinstance(it, Tree)), None)
        if effect in ("fail", "refuse"):
            raise (KeyError if effect == "fail" else lark.GrammarError)(name)
        if effect == "grow" and tree and len(calls) < 20:
            tree.children.append(Tree("a", []))
        if effect == "rebind" and self is not None:
            self.b = lambda *arguments: calls.append(("rebound", shown(arguments)))
        if effect == "down" and tree and isinstance(self, larks.Interpreter):
            return self.visit_children(tree)
        return lark.Discard if effect == "discard" else f"{name}{len(calls)}"

    def wrapper(function, data, children, meta):
        return function(data, *children)

    form = rng.choice([lambda it: it] * 8 + [staticmethod, lambda it: functools.partial(it, None)])
    if form is staticmethod:
        method = functools.partial(method, None)
    styles = [{"inline": True}, {"meta": True}, {"meta": True, "inline": True}, {"tree": True}]
    style = rng.choice([None] * 4 + styles + [{"wrapper": wrapper}, {}])
    return form(method) if style is None else v_args(**style)(form(method))


def overriding(base, name, calls):
    def hook(self, *arguments):
        calls.append((name, shown(arguments)))
        if name == "__getattr__" and not hasattr(base, name):
            raise AttributeError(name)
        return getattr(base, name)(self, *arguments)

    return hook


def run(module, kind, walk, seed):
    rng, calls = random.Random(seed), []
    base = getattr(module, kind)
    tree = random_tree(rng, 4, [])
    names = rng.sample([*NAMES, "A", "B"], rng.randint(0, 7))
    members = {name: random_method(rng, name, calls) for name in names}
    hook = rng.choice(HOOKS)
    if rng.random() < 0.4 and (hasattr(base, hook) or hook == "__getattr__"):
        members[hook] = overriding(base, hook, calls)
    walker = type("Child", (type("Parent", (base,), members),), {})()
    if rng.random() < 0.1:
        walker.__visit_tokens__ = False
    if rng.random() < 0.1:
        walker.c = len
    try:
        result = shown(getattr(walker, walk)(tree))
    except lark.exceptions.VisitError as error:
        causes = repr(error.orig_exc), error.__context__ is error.orig_exc
        result = str(error), repr(error.obj), error.rule, causes
    except (KeyError, TypeError, ValueError, AttributeError, lark.GrammarError) as error:
        result = type(error)
    # Lark's own `__getattr__` hook is also asked for `__dict__` and the like, and ours is not.
    return (
        [call for call in calls if call[0] != "__getattr__" or "__" not in str(call[1])],
        result,
        repr(tree),
    )


@pytest.mark.parametrize(("kind", "walk"), WALKS)
def test_random_walks(kind, walk):
    seeds = range(1500 * SCALE)
    expected = [run(larks, kind, walk, seed) for seed in seeds]
    assert sum(len(calls) > 3 for calls, _, _ in expected) > 40
    for seed in seeds:
        assert run(ours, kind, walk, seed) == expected[seed], seed
    lexloom.lark.install()
    try:
        for seed in seeds:
            assert run(larks, kind, walk, seed) == expected[seed], seed
    finally:
        lexloom.lark.uninstall()


def test_the_methods_of_trees_and_tokens():
    trees = [random_tree(random.Random(seed), 4, []) for seed in range(300)]
    things = [Token("A", "x"), Token("B", "x"), Token("A", "é"), "x", "é", "", b"x", None, mock.ANY]

    def results():
        return (
            [[*map(id, tree.iter_subtrees())] for tree in trees],
            [[*map(id, tree.scan_values(bool))] for tree in trees],
            [(one == other, one != other) for one in things for other in things],
            {Token("A", "x"): 1}.get("x"),
        )

    expected = results()
    lexloom.lark.install()
    try:
        assert results() == expected
    finally:
        lexloom.lark.uninstall()


def test_a_default_node_shares_the_meta_of_its_source():
    tree = lexloom.lark.Lark('start: a\na: "x"', propagate_positions=True).parse("x")
    result = ours.Transformer().transform(tree)
    assert result is not tree
    assert dump(result) == dump(tree)
    assert result.meta is tree.meta


def nested(depth):
    return functools.reduce(lambda tree, _: Tree("a", [tree]), range(depth), Tree("b", []))


def take_apart(tree):
    while tree.children:
        tree = tree.children.pop()


def test_depth_needs_no_recursion():
    class Depth(ours.Transformer):
        def a(self, children):
            return children[0] + 1

        def b(self, _):
            return 0

    tree = nested(100_000)
    assert Depth().transform(tree) == 100_000
    assert ours.Visitor_Recursive().visit(tree) is tree
    take_apart(tree)


def test_an_interpreter_recurses_as_deep_as_in_lark():
    def deepest(base):
        class Down(base):
            def a(self, tree):
                return self.visit_children(tree)

        for depth in range(sys.getrecursionlimit()):
            try:
                Down().visit(nested(depth))
            except RecursionError:
                return depth

    assert deepest(ours.Interpreter) >= deepest(larks.Interpreter) > 100


def test_a_tree_that_contains_itself():
    tree = Tree("a", [])
    tree.children.append(tree)
    with pytest.raises(RecursionError):
        ours.Transformer().transform(tree)


def test_our_classes_mix_with_larks():
    class Base(lexloom.lark.Transformer):
        def b(self, _):
            return "leaf"

    class Mixed(Base, larks.Transformer_InPlace):
        pass

    tree = nested(1)
    assert Mixed().transform(tree) == tree == Tree("a", ["leaf"])
    assert isinstance(larks.Transformer_InPlace(), lexloom.lark.Transformer)
    assert not isinstance(larks.Transformer(), Base)
    assert (Base() * copy.copy(Base())).transform(nested(1)) == tree


@pytest.mark.parametrize("name", ["exceptions", "indenter", "lexer", "tree", "visitors"])
def test_submodules_have_all_of_larks_names(name):
    theirs = getattr(lark, name, None) or __import__(f"lark.{name}", fromlist=["_"])
    module = __import__(f"lexloom.lark.{name}", fromlist=["_"])
    for key, value in vars(theirs).items():
        found = getattr(module, key)
        assert key.startswith("__") or found is value or issubclass(found, value), key
