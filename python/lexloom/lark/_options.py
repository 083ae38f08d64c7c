"""Checks Lark's options, and resolves those that are left to `"auto"`."""

from importlib import import_module
from typing import Any

from lark.exceptions import ConfigurationError, assert_config
from lark.lark import LarkOptions
from lark.lexer import Lexer


def checked(given: dict[str, Any]) -> LarkOptions:
    """Raises `ConfigurationError` where Lark would, and for what Lexloom lacks."""
    if (parser := given.get("parser", "earley")) not in ("lalr", None):
        asked = f"{parser!r}" if "parser" in given else "Lark's default, 'earley'"
        raise ConfigurationError(
            f"Lexloom has only parser='lalr', and not {asked}. "
            "Pass parser='lalr' if the grammar is LALR(1), or else use lark.Lark."
        )
    options = LarkOptions(given)
    if options.lexer == "auto":
        if parser is None:
            raise ConfigurationError("with parser=None, pass lexer='basic'")
        options.lexer = "contextual"
    if options.priority == "auto":
        options.priority = "normal"
    is_class = isinstance(options.lexer, type) and issubclass(options.lexer, Lexer)
    if parser is not None and not is_class:
        assert_config(options.lexer, ("basic", "contextual"), "lexer is %r, and not one of %s")
    assert_config(options.priority, ("normal", "invert", None), "priority is %r, not one of %s")
    if options.ambiguity != "auto":
        raise ConfigurationError("an LALR(1) parser finds no ambiguity; leave that option out")
    if options.cache and not isinstance(options.cache, (bool, str)):
        raise ConfigurationError(f"cache is a bool or a str, not {type(options.cache).__name__}")
    if options._plugins:
        raise ConfigurationError("_plugins replace the parts of Lark that Lexloom replaces")
    if options.regex:
        import_module("regex")
    return options
