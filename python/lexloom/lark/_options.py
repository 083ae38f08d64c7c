"""Checks Lark's options, and resolves those that are left to `"auto"`."""

from importlib import import_module
from typing import Any

from lark.exceptions import ConfigurationError, GrammarError, assert_config
from lark.lark import LarkOptions
from lark.lexer import Lexer

AMBIGUITIES = "resolve", "explicit", "forest"
DYNAMIC_LEXERS = "dynamic", "dynamic_complete"
LEXERS = {"lalr": ("basic", "contextual"), "earley": ("basic", *DYNAMIC_LEXERS)}


def is_dynamic(options: LarkOptions) -> bool:
    """Whether the parser matches the terminals itself."""
    return options.lexer in DYNAMIC_LEXERS


def checked(given: dict[str, Any]) -> LarkOptions:
    """Raises `ConfigurationError` where Lark would, and for what Lexloom lacks."""
    options = LarkOptions(given)
    if options.parser == "cyk":
        raise ConfigurationError(
            "Lexloom has no parser='cyk'. Pass parser='earley', or else use lark.Lark."
        )
    _check_lexer(options)
    if options.priority == "auto":
        options.priority = "normal"
    assert_config(options.priority, ("normal", "invert", None), "priority is %r, not one of %s")
    if options.parser == "earley":
        if options.ambiguity == "auto":
            options.ambiguity = "resolve"
        assert_config(options.ambiguity, AMBIGUITIES, "ambiguity is %r, and not one of %s")
        if options.cache:
            raise ConfigurationError("cache works only with parser='lalr'")
    elif options.ambiguity != "auto":
        raise ConfigurationError("only parser='earley' finds ambiguity; leave that option out")
    if options.cache and not isinstance(options.cache, (bool, str)):
        raise ConfigurationError(f"cache is a bool or a str, not {type(options.cache).__name__}")
    if options._plugins:
        raise ConfigurationError("_plugins replace the parts of Lark that Lexloom replaces")
    if options.regex:
        import_module("regex")
    return options


def _check_lexer(options: LarkOptions) -> None:
    if options.lexer == "auto":
        if options.parser is None:
            raise ConfigurationError("with parser=None, pass lexer='basic'")
        if options.parser == "lalr":
            options.lexer = "contextual"
        else:
            options.lexer = "dynamic" if options.postlex is None else "basic"
    is_class = isinstance(options.lexer, type) and issubclass(options.lexer, Lexer)
    if options.parser is None or is_class:
        return
    assert_config(options.lexer, LEXERS[options.parser], "lexer is %r, and not one of %s")
    if is_dynamic(options) and options.postlex is not None:
        raise ConfigurationError("postlex needs lexer='basic', and not a dynamic lexer")
    if is_dynamic(options) and options.lexer_callbacks:
        raise GrammarError("lexer_callbacks need lexer='basic', and not a dynamic lexer")
