"""The releases of Lark that are tested, and a sample on which any other must agree with ours."""

import contextlib
from collections.abc import Callable
from typing import Any

import lark
import lark.tree
from lark import Lark as BaseLark

from lexloom._versions import Adapter, Tested, release

TESTED = Tested("lark", "1.3.0", "1.3.1")

GRAMMAR = r"""
start: (_NL | _item)*
_item: pair | block
block: "if" value ":" _NL _INDENT _item+ _DEDENT
pair: NAME "=" value [flag] _NL
!flag: "!" | "on"i
?value: NAME | NUMBER -> number | "(" value ")" | "[" list{value}? "]" | value "+" value
list{item}: item ("," item)~0..3
NAME: /[^\W\d]\w*/
NUMBER.2: INT ("." INT)?
_NL: /(\n[\t ]*)+/
%import common (INT, SH_COMMENT)
%declare _INDENT _DEDENT
%ignore " " | SH_COMMENT
"""
TEXTS = [
    "a = 1.5 ON # note\nif iffy + é + 2:\n  b = [(c),\n 3]!\n  d = []\n",
    "a = = 1\n",
    "a = [1 $ 2]\n",
    "a =",
]
AMBIGUOUS_GRAMMAR = r"""
start: sum _rest?
?sum: sum "+" sum | NAME | pair
pair.1: NAME [NAME]
_rest: "+" NAME | _rest
NAME: /[a-z]+/
%ignore /\s/
"""
AMBIGUOUS_TEXTS = ["a + bc +\nd", "a + + b", "a ?", "a +"]


def refuse_old_release() -> None:
    version = TESTED.installed()
    if () < release(version) < release(TESTED.oldest):
        raise ImportError(
            f"lexloom.lark needs Lark {TESTED.oldest} or later, and {version} is installed: "
            "pip install --upgrade lark"
        )


def has_known_trees() -> bool:
    """Whether `_stores.py` does everything that the constructors of `Tree` and `Meta` do."""
    tree, meta = lark.tree.Tree, lark.tree.Meta
    for kind in (tree, meta):
        is_larks = getattr(vars(kind).get("__init__"), "__globals__", None) is vars(lark.tree)
        if not is_larks or kind.__new__ is not object.__new__:
            return False
    stored: dict[str, Any] = {"data": "", "children": [], "_meta": None}
    return vars(tree("", [])) == stored and vars(meta()) == {"empty": True}


def _describe(value: Any) -> Any:
    """Converts a result to plain data, so that a comparison covers every attribute."""
    if isinstance(value, list):
        return [_describe(item) for item in value]
    if not isinstance(value, lark.Tree | lark.Token | lark.tree.Meta):
        return type(value), value
    # Reading `__dict__` turns our packed `Meta` into a plain one.
    names = [*getattr(value, "__dict__", ())]
    slots = [name for kind in type(value).__mro__ for name in vars(kind).get("__slots__", ())]
    attributes = {name: _describe(getattr(value, name, ...)) for name in names + slots}
    if isinstance(value, lark.Tree):
        # In Lark this token has its position in the grammar, and ours has none.
        attributes["data"] = repr(value.data)
    return type(value), str(value) if isinstance(value, str) else None, attributes


def _behaviour(kind: type[lark.Lark]) -> list[Any]:
    """The results and errors that the class `kind` gives for the sample."""
    from lark.indenter import PythonIndenter

    class Blocks(PythonIndenter):
        NL_type = "_NL"

    class Numbers(lark.Transformer[Any, Any]):
        NUMBER = float
        number = lark.v_args(inline=True)(lambda _, value: -value)

    seen: list[Any] = []
    variants: list[dict[str, Any]] = [
        {"propagate_positions": True},
        {"lexer": "basic", "keep_all_tokens": True, "maybe_placeholders": False},
        {"transformer": Numbers()},
    ]
    for options in variants:
        parser = kind(GRAMMAR, parser="lalr", postlex=Blocks(), **options)
        seen.append(sorted(repr(terminal) for terminal in parser.terminals))
        seen.append(_describe(list(parser.lex(TEXTS[0]))))
        for text in TEXTS:
            try:
                seen.append(_describe(parser.parse(text)))
            except lark.UnexpectedInput as error:
                seen.append((type(error), sorted(vars(error)), sorted(str(error).splitlines())))
            # The indenter starts afresh on recovery, and then asserts at a closing bracket.
            with contextlib.suppress(lark.UnexpectedInput, AssertionError):
                seen.append(_describe(parser.parse(text, on_error=lambda _: True)))
    earley_variants: list[dict[str, Any]] = [
        {"propagate_positions": True},
        {"lexer": "dynamic_complete", "ambiguity": "explicit"},
        {"lexer": "basic", "ambiguity": "explicit", "priority": "invert"},
    ]
    for options in earley_variants:
        parser = kind(AMBIGUOUS_GRAMMAR, **options)
        for text in AMBIGUOUS_TEXTS:
            try:
                seen.append(_describe(parser.parse(text)))
            except lark.UnexpectedInput as error:
                seen.append((type(error), sorted(vars(error)), sorted(str(error).splitlines())))
    return seen


def _walked(kind: type, method: Callable[..., Any]) -> list[Any]:
    """The calls that `method` of one of Lark's visitors makes on a sample, and its result."""
    calls: list[Any] = []

    def note(_: Any, *arguments: Any) -> Any:
        calls.append(repr(arguments))
        return len(calls)

    methods = {"pair": note, "NAME": note, "sum": lark.v_args(inline=True)(note)}
    tree = BaseLark(AMBIGUOUS_GRAMMAR).parse("a + b + c d")
    result = method(type("Sample", (kind,), methods)(), tree)
    return [calls, _describe(result), repr(tree)]


def _agrees() -> bool:
    from lexloom.lark import _walks
    from lexloom.lark._lark import Lark

    for kind in _walks.VISITOR_CLASSES:
        for name, ours in _walks.replacements(kind).items():
            if _walked(kind, ours) != _walked(kind, getattr(kind, name)):
                return False
    return has_known_trees() and _behaviour(Lark) == _behaviour(BaseLark)


LARK = Adapter(TESTED, agrees=_agrees)
