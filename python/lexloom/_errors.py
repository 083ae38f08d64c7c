"""Lexloom's exceptions."""


class LexError(ValueError):
    """A text cannot be scanned, or a token has no value.

    `message` describes the error. `position` is its offset in the text, and `line` and `column`
    count from 1. These three are `None` if the error has no place, as when a tokenizer's or a
    vectorizer's pattern backtracks too much.

    >>> import lexloom
    >>> try:
    ...     lexloom.Lexer([("word", "[a-z]+")]).scan("abc?")
    ... except lexloom.LexError as error:
    ...     print(error.position, error.line, error.column)
    3 1 4
    """

    __module__ = "lexloom"

    def __init__(
        self, message: str, position: int | None, line: int | None, column: int | None
    ) -> None:
        super().__init__(message, position, line, column)
        self.position = position
        self.line = line
        self.column = column

    def __str__(self) -> str:
        return str(self.args[0])


class ParseError(LexError):
    """A text is not in a grammar's language.

    It has the `message`, `position`, `line` and `column` of a `LexError`, and these attributes:

    - `end`: the offset after the rejected token, whose text is `text[position:end]`.
    - `found`: the name of that token's terminal, which is `"$END"` if the input ends too early.
      It is `None` if the text there is no token of the grammar, or a line is wrongly indented.
    - `expected`: the names of the terminals that the parser would have accepted.

    >>> import lexloom
    >>> parser = lexloom.Parser('start: WORD "=" INT\\n%import common (WORD, INT)')
    >>> try:
    ...     parser.parse("width=wide")
    ... except lexloom.ParseError as error:
    ...     print(error.position, error.end, error.found, error.expected)
    6 10 WORD ('INT',)
    """

    __module__ = "lexloom"
    end: int | None = None
    found: str | None = None
    expected: tuple[str, ...] = ()


class RuleError(ValueError):
    """A pattern, a rule, a rule file or a grammar is wrong.

    `message` describes the error. `line` and `column` count from 1 in the rule file or the grammar,
    and are `None` if the error has no place.

    >>> import lexloom
    >>> try:
    ...     lexloom.Parser("start: missing")
    ... except lexloom.RuleError as error:
    ...     print(error.line, error.column)
    1 8
    """

    __module__ = "lexloom"

    def __init__(self, message: str, line: int | None = None, column: int | None = None) -> None:
        super().__init__(message)
        self.line = line
        self.column = column
