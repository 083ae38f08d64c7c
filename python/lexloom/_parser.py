"""The parser with native trees."""

import functools
import os
from collections.abc import Iterable, Sequence
from importlib.util import find_spec
from typing import Any, Literal, NamedTuple, Self

from lexloom import _native
from lexloom._lexer import Lexer

StrPath = str | os.PathLike[str]


class Indentation(NamedTuple):
    """The terminals that indentation is read from and turned into, as in Python."""

    newline: str = "_NEWLINE"
    indent: str = "_INDENT"
    dedent: str = "_DEDENT"
    opening: Sequence[str] = ("LPAR", "LSQB", "LBRACE")
    closing: Sequence[str] = ("RPAR", "RSQB", "RBRACE")
    tab_width: int = 8


class Parser(_native.Parser):
    """An LALR(1) parser for a grammar of Lark, yacc or yecc.

    The last two spell no tokens, so they take a `Lexer` as `lexer`, or serve `parse_tokens` alone.
    """

    _recipe: tuple[Any, str | None, Lexer | None]

    def __new__(
        cls,
        grammar: str,
        start: str | Iterable[str] | None = None,
        *,
        language: Literal["lark", "yacc", "yecc"] | None = None,
        lexer: Literal["contextual", "basic"] | Lexer = "contextual",
        indentation: Indentation | None = None,
        import_paths: Iterable[StrPath] = (),
        keep_all_tokens: bool = False,
        maybe_placeholders: bool = True,
        regex: bool = False,
        source_path: str = "",
    ) -> Self:
        own = lexer if isinstance(lexer, Lexer) else None
        if own is None and lexer not in ("contextual", "basic"):
            raise ValueError(f"lexer must be 'contextual', 'basic' or a Lexer, not {lexer!r}")
        if isinstance(import_paths, str):
            raise TypeError("import_paths is a list of folders")
        starts = [start] if isinstance(start, str) else None if start is None else list(start)
        flags = lexer == "contextual", keep_all_tokens, maybe_placeholders, regex
        options = starts, *map(bool, flags), indentation
        return cls._of([(source_path, grammar)], options, list(import_paths), language, own)

    @classmethod
    def from_file(
        cls, path: StrPath, start: str | Iterable[str] | None = None, **options: Any
    ) -> Self:
        """The parser of a `.lark`, `.y` or `.yrl` file. Relative imports start beside it."""
        name, grammar = cls._read(path, options.get("language"))
        return cls(grammar, start, source_path=name, **options)

    @classmethod
    def _of(
        cls,
        sources: list[tuple[str, str]],
        options: Any,
        paths: list[StrPath],
        language: str | None = None,
        lexer: Lexer | None = None,
    ) -> Self:
        parser = super().__new__(cls, sources, paths, _larks_grammars(), options, language, lexer)
        parser._recipe = options, language, lexer
        return parser

    def __reduce__(self) -> tuple[Any, ...]:
        options, language, lexer = self._recipe
        return self._of, (self._sources(), options, [], language, lexer)


@functools.cache
def _larks_grammars() -> str | None:
    """The folder of Lark's own grammars, if Lark is installed. It is not imported."""
    spec = find_spec("lark")
    return os.path.join(os.path.dirname(spec.origin), "grammars") if spec and spec.origin else None
