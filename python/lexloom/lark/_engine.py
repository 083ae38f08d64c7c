"""Lark's options → the native engine."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from lark import Transformer, Tree
from lark.exceptions import ConfigurationError, LexError
from lark.indenter import Indenter
from lark.lark import LarkOptions
from lark.lexer import _regexp_has_newline
from lark.parse_tree_builder import apply_visit_wrapper, inplace_transformer
from lark.visitors import Transformer_InPlace, _vargs_inline, _VArgsWrapper

from lexloom import Indentation, RuleError, _native
from lexloom._lexer import FLAG_LETTERS
from lexloom.lark import _parts, _versions


class TerminalUse(NamedTuple):
    name: str
    is_ignored: bool
    counts_lines: bool
    on_lex: Callable[..., Any] | None
    on_shift: Callable[..., Any] | None


class Label(NamedTuple):
    data: str
    handler: Callable[..., Any] | None
    spreads: bool = False


def engine(
    grammar: _native.LarkGrammar, options: LarkOptions, ignores: bool = True
) -> _native.LarkEngine:
    positions, postlex = options.propagate_positions, options.postlex
    if not callable(positions) and not isinstance(positions, bool):
        raise ConfigurationError(f"propagate_positions is a bool or a function, not {positions!r}")
    callbacks, transformer = options.lexer_callbacks or {}, options.transformer
    terminals = [
        TerminalUse(
            name,
            is_ignored and ignores,
            _regexp_has_newline(regex or ""),
            callbacks.get(name),
            getattr(transformer, name, None) if regex else None,
        )
        for name, regex, is_ignored in grammar.regexes()
    ]
    make_node = _default(options)
    labels = [_label(_parts.label(*name), transformer, make_node) for name in grammar.labels()]
    is_plain = not callbacks and not options.use_bytes
    settings = {
        "flags": _letters(options),
        "is_regex_module": options.regex,
        "is_basic": options.lexer != "contextual",
        "uses_bytes": bool(options.use_bytes),
        "always_accept": list(postlex.always_accept) if postlex else [],
        "indentation": _indentation(postlex) if is_plain else None,
        "has_postlex": bool(postlex),
        "has_placeholders": options.maybe_placeholders,
        "has_positions": bool(positions),
        "position_filter": positions if callable(positions) else None,
    }
    try:
        return _native.LarkEngine(grammar, terminals, labels, settings)
    except RuleError as error:
        raise LexError(str(error)) from None


def _letters(options: LarkOptions) -> str:
    flags = {letter: int(flag) for flag, letter in FLAG_LETTERS.items()}
    if options.regex:
        import regex

        flags["a"] = regex.A
    if unknown := int(options.g_regex_flags) & ~sum(flags.values()):
        raise ConfigurationError(f"g_regex_flags may hold A, I, M, S, U and X, not {unknown:#x}")
    letters = [letter for letter, flag in flags.items() if options.g_regex_flags & flag]
    return "".join(letters) + "a" * bool(options.use_bytes)


def _default(options: LarkOptions) -> Callable[..., Any] | None:
    """What makes a node that the transformer has no method for, unless a plain `Tree` will do."""
    method = getattr(options.transformer, "__default__", None)
    if method and getattr(method, "__func__", None) is not Transformer.__default__:
        return lambda data, children: method(data, children, None)
    tree_class = Tree if method else options.tree_class or Tree
    # A filter of positions is shown every node, even those that are inlined.
    is_plain = tree_class is Tree and not callable(options.propagate_positions)
    return None if is_plain and _versions.has_known_trees() else tree_class


def _label(data: str, transformer: Any, make_node: Callable[..., Any] | None) -> Label:
    if not hasattr(transformer, data):
        return Label(data, make_node and partial(make_node, data))
    method = getattr(transformer, data)
    wrapper = getattr(method, "visit_wrapper", None)
    if wrapper is _vargs_inline:
        return Label(data, method.base_func if type(method) is _VArgsWrapper else method, True)
    if wrapper is not None:
        method = apply_visit_wrapper(method, data, wrapper)
    elif isinstance(transformer, Transformer_InPlace):
        method = inplace_transformer(method)
    # The engine would take `None` for no method at all, where Lark calls it and fails.
    return Label(data, method if callable(method) else lambda children: method(children))


def _indentation(postlex: Any) -> Indentation | None:
    """The settings of an `Indenter` that has no behaviour of its own."""
    if not isinstance(postlex, Indenter) or not isinstance(postlex.tab_len, int):
        return None
    for name in ("process", "_process", "handle_NL"):
        if getattr(getattr(postlex, name), "__func__", None) is not getattr(Indenter, name):
            return None
    brackets = postlex.OPEN_PAREN_types, postlex.CLOSE_PAREN_types
    if any(isinstance(names, str) or postlex.NL_type in names for names in brackets):
        return None
    types = postlex.NL_type, postlex.INDENT_type, postlex.DEDENT_type
    return Indentation(*types, list(brackets[0]), list(brackets[1]), postlex.tab_len)
