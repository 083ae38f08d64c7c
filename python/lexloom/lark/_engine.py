"""Builds the native engine from Lark's options."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from lark import Transformer, Tree
from lark.exceptions import ConfigurationError, GrammarError, LexError
from lark.indenter import Indenter
from lark.lark import LarkOptions
from lark.lexer import _regexp_has_newline
from lark.parse_tree_builder import apply_visit_wrapper, inplace_transformer
from lark.visitors import Transformer_InPlace, _vargs_inline, _VArgsWrapper

# The native engine needs these modules. A fork must not find their first import half done.
import lexloom.lark._meta
import lexloom.lark._stores  # noqa: F401
from lexloom import Indentation, RuleError, _native
from lexloom._lexer import FLAG_LETTERS
from lexloom.lark import _parts, _versions
from lexloom.lark._options import is_dynamic


class TerminalConfig(NamedTuple):
    """What to do with the tokens of one terminal. `engine.rs` describes the fields."""

    name: str
    is_ignored: bool
    counts_lines: bool
    on_lex: Callable[..., Any] | None
    on_shift: Callable[..., Any] | None


class Label(NamedTuple):
    """How to make the nodes of one name. `engine.rs` describes the fields."""

    data: str
    handler: Callable[..., Any] | None
    spreads_children: bool = False


def build(
    grammar: _native.LarkGrammar, options: LarkOptions, ignores: bool = True
) -> _native.LarkEngine:
    """With `ignores` false, the engine's lexer also returns the tokens of `%ignore`."""
    positions, postlex = options.propagate_positions, options.postlex
    if not callable(positions) and not isinstance(positions, bool):
        raise ConfigurationError(f"propagate_positions is a bool or a function, not {positions!r}")
    callbacks, transformer = options.lexer_callbacks or {}, options.transformer
    terminals = [
        TerminalConfig(
            name,
            is_ignored and ignores,
            _regexp_has_newline(regex or ""),
            callbacks.get(name),
            getattr(transformer, name, None) if regex else None,
        )
        for name, regex, is_ignored in grammar.regexes()
    ]
    make_node = _default_node_maker(options)
    labels = [_label(_parts.label(*name), transformer, make_node) for name in grammar.labels()]
    ambiguity_label = _label("_ambig", None, make_node)
    if options.ambiguity in ("resolve", "explicit"):
        for label in labels:
            if str(label.data) in ("_ambig", "_iambig"):
                raise GrammarError(f"{label.data} is the name of Lark's nodes for ambiguity")
    # The native indenter sees neither what callbacks make of tokens, nor bytes as Lark does.
    can_indent_natively = not callbacks and not options.use_bytes
    settings = {
        "flags": _flag_letters(options),
        "is_regex_module": options.regex,
        "is_contextual": options.lexer == "contextual" or is_dynamic(options),
        "tries_shorter_matches": options.lexer == "dynamic_complete",
        "has_own_lexer": isinstance(options.lexer, type),
        "uses_bytes": bool(options.use_bytes),
        "always_accept": list(postlex.always_accept) if postlex else [],
        "indentation": _indentation(postlex) if can_indent_natively else None,
        "has_postlex": bool(postlex),
        "has_placeholders": options.maybe_placeholders,
        "has_positions": bool(positions),
        "position_filter": positions if callable(positions) else None,
        "ambiguity_label": ambiguity_label if options.ambiguity == "explicit" else None,
    }
    try:
        return _native.LarkEngine(grammar, terminals, labels, settings)
    except RuleError as error:
        raise (GrammarError if is_dynamic(options) else LexError)(str(error)) from None


def _flag_letters(options: LarkOptions) -> str:
    """The letters of `g_regex_flags`."""
    flags = {letter: int(flag) for flag, letter in FLAG_LETTERS.items()}
    if options.regex:
        import regex

        flags["a"] = regex.A
    if unknown := int(options.g_regex_flags) & ~sum(flags.values()):
        raise ConfigurationError(f"g_regex_flags may hold A, I, M, S, U and X, not {unknown:#x}")
    letters = [letter for letter, flag in flags.items() if options.g_regex_flags & flag]
    if options.use_bytes:
        letters.append("a")
    return "".join(letters)


def _default_node_maker(options: LarkOptions) -> Callable[..., Any] | None:
    """The function that makes a node for which the transformer has no method.

    It is `None` if the engine can make a plain `Tree` by itself, which is much faster.
    """
    method = getattr(options.transformer, "__default__", None)
    if method and getattr(method, "__func__", None) is not Transformer.__default__:
        return lambda data, children: method(data, children, None)
    # The inherited `__default__` makes a `Tree`, whatever `tree_class` is.
    tree_class = Tree if method else options.tree_class or Tree
    # A filter of positions is shown every node, even those that are inlined.
    is_plain = tree_class is Tree and not callable(options.propagate_positions)
    return None if is_plain and _versions.has_known_trees() else tree_class


def _label(data: str, transformer: Any, make_node: Callable[..., Any] | None) -> Label:
    """Chooses the handler of the nodes called `data`, as Lark's `ParseTreeBuilder` does."""
    if not hasattr(transformer, data):
        return Label(data, make_node and partial(make_node, data))
    method = getattr(transformer, data)
    wrapper = getattr(method, "visit_wrapper", None)
    if wrapper is _vargs_inline:
        # The engine spreads the children itself, which saves the calls of two wrappers.
        function = method.base_func if type(method) is _VArgsWrapper else method
        return Label(data, function, spreads_children=True)
    if wrapper is not None:
        method = apply_visit_wrapper(method, data, wrapper)
    elif isinstance(transformer, Transformer_InPlace):
        method = inplace_transformer(method)
    # The engine would take `None` for no method at all, where Lark calls it and fails.
    return Label(data, method if callable(method) else lambda children: method(children))


def _indentation(postlex: Any) -> Indentation | None:
    """The settings of `postlex`, if it is an `Indenter` that overrides no method."""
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
