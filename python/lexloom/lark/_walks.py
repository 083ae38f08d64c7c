"""Native versions of the methods by which Lark walks a tree, and compares its names.

Each gives the work back to Lark's own method if the native walker declines it.
"""

import copyreg
import pkgutil
from collections.abc import Callable, Iterator
from typing import Any

from lark import Token, Tree, visitors
from lark.visitors import (
    Interpreter,
    Transformer,
    Transformer_InPlace,
    Transformer_InPlaceRecursive,
    Transformer_NonRecursive,
    Visitor,
    Visitor_Recursive,
    VisitorBase,
)

from lexloom import _native

Method = Any


def _or_larks(walk: Method, larks: Method, *options: bool) -> Method:
    def method(self: Any, tree: Any) -> Any:
        result = walk(self, tree, *options)
        return larks(self, tree) if result is _WALKER else result

    method.__name__, method.__doc__ = larks.__name__, larks.__doc__
    return method


# These recurse through the user's methods. If they called Lark's own, a deep tree would take more
# frames than it does in Lark, and could pass the limit of recursion.


def _interpret(self: Any, tree: Any) -> Any:
    result = _WALKER.interpret(self, tree, False)
    return self._visit_tree(tree) if result is _WALKER else result


def _interpret_children(self: Any, tree: Any) -> Any:
    result = _WALKER.interpret(self, tree, True)
    if result is not _WALKER:
        return result
    return [self._visit_tree(it) if isinstance(it, Tree) else it for it in tree.children]


def _visit_up(self: Any, tree: Any) -> Any:
    if _WALKER.visit_recursively(self, tree, False) is _WALKER:
        for child in tree.children:
            if isinstance(child, Tree):
                self.visit(child)
        self._call_userfunc(tree)
    return tree


def _visit_down(self: Any, tree: Any) -> Any:
    if _WALKER.visit_recursively(self, tree, True) is _WALKER:
        self._call_userfunc(tree)
        for child in tree.children:
            if isinstance(child, Tree):
                self.visit_topdown(child)
    return tree


def _iter_subtrees(self: Any) -> Iterator[Any]:
    subtrees: list[Any] = _WALKER.subtrees(self)
    subtrees.reverse()
    return iter(subtrees)


def _scan_values(self: Any, pred: Callable[[Any], bool]) -> Iterator[Any]:
    """Lark's version passes each value up through a generator for every tree above it."""
    path = [iter(self.children)]
    while path:
        for child in path[-1]:
            if type(child) is Tree:
                path.append(iter(child.children))
                break
            if isinstance(child, Tree):
                yield from child.scan_values(pred)
            elif pred(child):
                yield child
        else:
            path.pop()


def is_larks(function: Any) -> bool:
    """Whether Lark defines `function`, and no patch of the program's has taken its place."""
    module: str = getattr(function, "__globals__", {}).get("__name__", "")
    return module.startswith("lark.")


def _roles() -> dict[Method, str]:
    """Names the methods whose work the native walker does itself.

    The code in `crates/python/src/lark/walk` asks for them by these names.
    """
    larks: list[tuple[type, str, str]] = [
        (Transformer, "_call_userfunc", "transform node"),
        (Transformer, "_call_userfunc_token", "transform token"),
        (Transformer, "__default_token__", "keep token"),
        (Transformer, "_transform_children", "transform children"),
        (Transformer, "_transform_tree", "recurse"),
        (Transformer_InPlaceRecursive, "_transform_tree", "recurse in place"),
        (Transformer_InPlace, "_transform_tree", "do not recurse"),
        (VisitorBase, "_call_userfunc", "visit node"),
        (VisitorBase, "__default__", "pass"),
        (Interpreter, "_visit_tree", "interpret node"),
        (Interpreter, "__getattr__", "give default"),
        (Interpreter, "__default__", "go down"),
    ]
    roles = {getattr(kind, name, None): role for kind, name, role in larks}
    ours = {
        _visit_up: "recurse up",
        _visit_down: "recurse down",
        _interpret_children: "interpret children",
    }
    return {
        function: role for function, role in roles.items() if function and is_larks(function)
    } | ours


_WALKER: Any = _native.TreeWalker(
    {
        "tree": Tree,
        "token": Token,
        "discard": visitors.Discard,
        "decorated": visitors._VArgsWrapper,
        "wrappers": [
            visitors._vargs_inline,
            visitors._vargs_meta,
            visitors._vargs_meta_inline,
            visitors._vargs_tree,
        ],
        "roles": _roles(),
        "getattr": getattr,
    }
)

# dill pickles an editable package with all its globals.
copyreg.pickle(_native.TreeWalker, lambda _: (pkgutil.resolve_name, (f"{__name__}:_WALKER",)))

_ALL: dict[type, dict[str, Method]] = {
    Transformer: {"transform": _or_larks(_WALKER.transform, Transformer.transform)},
    Transformer_InPlace: {
        "transform": _or_larks(_WALKER.transform_in_place, Transformer_InPlace.transform)
    },
    Transformer_NonRecursive: {
        "transform": _or_larks(_WALKER.transform_postfix, Transformer_NonRecursive.transform)
    },
    Visitor: {
        "visit": _or_larks(_WALKER.visit, Visitor.visit, False),
        "visit_topdown": _or_larks(_WALKER.visit, Visitor.visit_topdown, True),
    },
    Visitor_Recursive: {"visit": _visit_up, "visit_topdown": _visit_down},
    Interpreter: {"visit": _interpret, "visit_children": _interpret_children},
    Tree: {"iter_subtrees": _iter_subtrees, "scan_values": _scan_values},
    Token: {"__eq__": _native.token_equality(Token, Token.__eq__)},
}


def replacements(kind: type) -> dict[str, Method]:
    """The native methods for one of Lark's classes, by name, but for any that are patched."""
    methods = _ALL.get(kind, {})
    return {name: ours for name, ours in methods.items() if is_larks(vars(kind).get(name))}


CLASSES = list(_ALL)
VISITOR_CLASSES = [kind for kind in CLASSES if kind not in (Tree, Token)]
