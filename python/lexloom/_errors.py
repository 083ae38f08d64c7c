"""Lexloom's exceptions."""


class LexError(ValueError):
    """A text cannot be scanned, or a token has no value."""

    __module__ = "lexloom"

    def __init__(self, message: str, position: int, line: int, column: int) -> None:
        super().__init__(message, position, line, column)
        self.position = position
        self.line = line
        self.column = column

    def __str__(self) -> str:
        return str(self.args[0])


class RuleError(ValueError):
    """A pattern, a rule or a rule file is wrong. The place, if any, is in the pattern or file."""

    __module__ = "lexloom"

    def __init__(self, message: str, line: int | None = None, column: int | None = None) -> None:
        super().__init__(message)
        self.line = line
        self.column = column
