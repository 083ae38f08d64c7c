"""A pytest plugin that puts Lexloom's class in the place of Lark's, and records what it parses."""

import json
import os
from typing import Any

import lark
import lexloom.lark

parses: list[tuple[str, dict[str, Any], str, str | None]] = []


class Lark(lexloom.lark.Lark):
    def __init__(self, grammar: Any, **options: Any) -> None:
        super().__init__(grammar, **options)
        self.recorded_options = options

    def parse(self, text: Any, start: str | None = None, on_error: Any = None) -> Any:
        parses.append((self.source_grammar, self.recorded_options, text, start))
        return super().parse(text, start, on_error)


lark.Lark = Lark  # type: ignore[misc]


def pytest_sessionfinish() -> None:
    """Writes the parses of the grammar that was used most."""
    if not parses:
        return
    grammars = [grammar for grammar, *_ in parses]
    grammar = max(dict.fromkeys(grammars), key=grammars.count)
    chosen = [parse for parse in parses if parse[0] == grammar]
    texts = [(text, start) for _, options, text, start in chosen if options == chosen[0][1]]
    with open(os.environ["RECORDED_PARSES"], "w", encoding="utf-8") as file:
        json.dump({"grammar": grammar, "options": chosen[0][1], "texts": texts}, file)
