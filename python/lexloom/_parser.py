"""The parser with native trees."""

import functools
import os
from collections.abc import Iterable, Sequence
from importlib.util import find_spec
from typing import Any, Literal, NamedTuple, Self

from lexloom import _native, _pickles
from lexloom._lexer import Lexer

StrPath = str | os.PathLike[str]
# The options of a pickle that names no algorithm.
LALR_OPTIONS: dict[str, Any] = {"algorithm": "lalr", "tries_shorter_matches": False}


class Indentation(NamedTuple):
    r"""Makes a parser turn indentation into tokens, as Python does.

    Attributes:
        newline: The terminal that matches a line end and the indentation after it.
        indent: The terminal to insert where the indentation grows. The grammar declares it.
        dedent: The terminal to insert for each level that ends.
        opening: The terminals of opening brackets. Inside brackets, line ends are dropped.
        closing: The terminals of closing brackets.
        tab_width: The number of spaces that a tab counts for.

    >>> import lexloom
    >>> grammar = r'''
    ... start: NAME _NEWLINE [_INDENT start+ _DEDENT]
    ... NAME: /[a-z]+/
    ... _NEWLINE: /\n */
    ... %declare _INDENT _DEDENT
    ... '''
    >>> parser = lexloom.Parser(grammar, indentation=lexloom.Indentation())
    >>> [child[0].text for child in parser.parse("fruit\n  fig\n  plum\n").children[1:]]
    ['fig', 'plum']
    """

    newline: str = "_NEWLINE"
    indent: str = "_INDENT"
    dedent: str = "_DEDENT"
    opening: Sequence[str] = ("LPAR", "LSQB", "LBRACE")
    closing: Sequence[str] = ("RPAR", "RSQB", "RBRACE")
    tab_width: int = 8


class Parser(_native.Parser):
    """An LALR(1) or Earley parser for a grammar of Lark, yacc or yecc.

    Args:
        grammar: The grammar's text.
        start: The rule to start from, or several between which `parse` chooses. By default it is
            `start` for Lark, and the grammar's own start rule otherwise.
        algorithm: "lalr" is the fastest. "earley" takes any grammar without precedence or error
            rules, and of several trees gives the one that Lark does.
        language: The grammar's language. By default the extension of `source_path` decides, and
            without one it is Lark's.
        lexer: "contextual" matches only the terminals that the parser can take next, and "basic"
            matches all. Grammars of yacc and yecc define no patterns, so they need a `Lexer` here,
            unless only `parse_tokens` is used. For Earley's algorithm "contextual" is Lark's
            "dynamic", and both names work; "dynamic_complete" also tries shorter matches.
        indentation: An `Indentation`, for a language whose blocks are indented.
        import_paths: The folders in which `%import` looks first.
        keep_all_tokens: Whether trees keep punctuation too.
        maybe_placeholders: Whether an absent `[item]` leaves `None` among the children.
        regex: Whether patterns have the syntax of the `regex` module, and not that of `re`.
        source_path: The grammar's file, for messages and for relative imports.

    Raises:
        RuleError: The grammar is malformed, or has a conflict that its own tool refuses.

    >>> import lexloom
    >>> parser = lexloom.Parser('start: NUMBER ("+" NUMBER)*\\n%import common.NUMBER')
    >>> [number.text for number in parser.parse("1+20")]
    ['1', '20']
    """

    _options: dict[str, Any]

    def __new__(
        cls,
        grammar: str,
        start: str | Iterable[str] | None = None,
        *,
        algorithm: Literal["lalr", "earley"] = "lalr",
        language: Literal["lark", "yacc", "yecc"] | None = None,
        lexer: Literal["contextual", "basic", "dynamic", "dynamic_complete"] | Lexer = "contextual",
        indentation: Indentation | None = None,
        import_paths: Iterable[StrPath] = (),
        keep_all_tokens: bool = False,
        maybe_placeholders: bool = True,
        regex: bool = False,
        source_path: str = "",
    ) -> Self:
        names = ["contextual", "basic"]
        if algorithm == "earley" and indentation is None:
            names += ["dynamic", "dynamic_complete"]
        if not isinstance(lexer, Lexer) and lexer not in names:
            choices = ", ".join(map(repr, names))
            raise ValueError(f"lexer must be {choices} or a Lexer, not {lexer!r}")
        if indentation is not None and not isinstance(indentation, tuple):
            raise TypeError(f"indentation must be an Indentation, not {indentation!r}")
        if isinstance(import_paths, str):
            raise TypeError("import_paths is a list of folders")
        if isinstance(start, str):
            start = [start]
        options = {
            "starts": None if start is None else list(start),
            "language": language,
            "lexer": lexer if isinstance(lexer, Lexer) else None,
            "algorithm": algorithm,
            "is_contextual": isinstance(lexer, str) and lexer != "basic",
            "tries_shorter_matches": lexer == "dynamic_complete",
            "indentation": indentation,
            "keep_all_tokens": bool(keep_all_tokens),
            "maybe_placeholders": bool(maybe_placeholders),
            "regex": bool(regex),
        }
        return cls._build([(source_path, grammar)], list(import_paths), options)

    @classmethod
    def from_file(
        cls, path: StrPath, start: str | Iterable[str] | None = None, **options: Any
    ) -> Self:
        """Builds the parser of the `.lark`, `.y` or `.yrl` file at `path`.

        Relative imports are looked up beside that file. `start` and the `options` are those of
        `Parser`.
        """
        name, grammar = cls._read(path, options.get("language"))
        return cls(grammar, start, source_path=name, **options)

    @classmethod
    def _build(
        cls, sources: list[tuple[str, str]], import_paths: list[StrPath], options: dict[str, Any]
    ) -> Self:
        parser = super().__new__(cls, sources, import_paths, _larks_grammars(), options)
        parser._options = options
        return parser

    def __reduce__(self) -> tuple[Any, ...]:
        # The sources include every import, so loading the pickle reads no file.
        return self._restore, (_pickles.pack(sources=self._sources(), **self._options),)

    @classmethod
    def _restore(cls, state: dict[str, Any]) -> Self:
        options = LALR_OPTIONS | _pickles.unpack(state)
        sources = options.pop("sources")
        return cls._build(sources, [], options)

    @classmethod
    def _of(
        cls,
        sources: list[tuple[str, str]],
        options: tuple[Any, ...],
        paths: list[StrPath],
        language: str | None = None,
        lexer: Lexer | None = None,
    ) -> Self:
        """Loads a pickle of version 1."""
        names = "starts is_contextual keep_all_tokens maybe_placeholders regex indentation"
        named = dict(zip(names.split(), options, strict=True), language=language, lexer=lexer)
        return cls._build(sources, paths, LALR_OPTIONS | named)


# The native `Node`, and the tree that nodes share, call these functions to be pickled.


def _reduce_tree(parser: Parser, text: str | bytes, start: int, tokens: Any) -> tuple[Any, ...]:
    return _restore_tree, (_pickles.pack(parser=parser, text=text, start=start, tokens=tokens),)


def _restore_tree(state: dict[str, Any]) -> Any:
    """Returns the root node, which stands for the tree."""
    fields = _pickles.unpack(state)
    return fields["parser"]._node(fields["text"], fields["start"], None, fields["tokens"])


def _reduce_node(tree: object, index: int) -> tuple[Any, ...]:
    return _restore_node, (_pickles.pack(tree=tree, index=index),)


def _restore_node(state: dict[str, Any]) -> Any:
    fields = _pickles.unpack(state)
    return fields["tree"]._at(fields["index"])


@functools.cache
def _larks_grammars() -> str | None:
    """The folder of Lark's own grammars, if Lark is installed. It is not imported."""
    spec = find_spec("lark")
    return os.path.join(os.path.dirname(spec.origin), "grammars") if spec and spec.origin else None
