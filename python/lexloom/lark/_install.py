"""Switches every use of Lark in the process to Lexloom.

Lark's classes are patched in place, so it does not matter who has imported or subclassed them.
"""

import functools
from collections.abc import Callable
from typing import Any

from lark import Lark as BaseLark
from lark.load_grammar import Grammar

from lexloom.lark import _walks
from lexloom.lark._fallback import Installed, explain, larks_init
from lexloom.lark._lark import Lark, larks_load, overrides_build_steps
from lexloom.lark._versions import LARK

# What Lark's constructor sets, as far as its own methods or its users read it, but for `grammar`.
ATTRIBUTES = [
    *("options", "source_path", "source_grammar", "parser", "lexer", "__serialize_fields__"),
    *("terminals", "_terminals_dict", "rules", "ignore_tokens", "lexer_conf"),
]
# Each patch that is in place: a class, a name, Lark's method and ours.
_patches: list[tuple[type, str, Any, Any]] = []


def install() -> None:
    """Makes every later use of `lark` in this process run on Lexloom.

    That covers `Lark` and its subclasses, transformers, visitors and interpreters. What Lexloom
    cannot do exactly runs on Lark's own code, and the logger `lexloom.lark` says why.

    >>> import lark, lexloom.lark
    >>> lexloom.lark.install()
    >>> isinstance(lark.Lark('start: "a"'), lexloom.lark.Lark)
    True
    >>> lexloom.lark.uninstall()
    """
    if _patches or not LARK.is_usable():
        return
    methods = {kind: _walks.replacements(kind) for kind in _walks.CLASSES}
    methods[BaseLark] = {"__init__": _init, "_load": _load}
    for kind, named in methods.items():
        for name, ours in named.items():
            larks = vars(kind)[name]
            if not _walks.is_larks(larks):
                explain(f"the program has patched {kind.__name__}.{name}")
                continue
            _patches.append((kind, name, larks, ours))
            setattr(kind, name, ours)


def uninstall() -> None:
    """Undoes `install`. The parsers that were built meanwhile go on running on Lexloom."""
    while _patches:
        kind, name, larks, ours = _patches.pop()
        if vars(kind)[name] is ours:
            setattr(kind, name, larks)


@functools.wraps(larks_init)
def _init(self: BaseLark, grammar: Any, **options: Any) -> None:
    if not _take_over(self, lambda ours: Installed.__init__(ours, grammar, **options)):
        larks_init(self, grammar, **options)


def _load(self: BaseLark, f: Any, **kwargs: Any) -> Any:
    if not _take_over(self, lambda ours: Installed._load(ours, f, **kwargs)):
        larks_load(self, f, **kwargs)
    return self


def _take_over(parser: Any, build: Callable[[Installed], Any]) -> bool:
    """Builds a new parser natively, and returns false if Lark must build it."""
    # One of our own parsers comes here only to run Lark's code.
    if isinstance(parser, Lark):
        return False
    if type(parser) is BaseLark:
        parser.__class__ = Installed
        build(parser)  # type: ignore[arg-type]
        return True
    if overrides_build_steps(type(parser)):
        explain(f"the subclass {type(parser).__name__} overrides a step of Lark's constructor")
        return False
    # The program may rely on its own class, and on its names. So an instance of a subclass only
    # gets the attributes of a native parser, through which Lark's methods then work.
    build(native := Installed.__new__(Installed))
    for name in ATTRIBUTES:
        if hasattr(native, name):
            setattr(parser, name, getattr(native, name))
    if "grammar" in vars(native):
        parser.grammar = native.grammar
    elif "source_grammar" in vars(native):
        parser.grammar = LazyGrammar(native)
    return True


class LazyGrammar(Grammar):
    """The `grammar` of a parser. Lark takes long to load it, and few programs look at it."""

    def __init__(self, parser: Lark) -> None:
        self._parser = parser

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._parser.grammar, name)
