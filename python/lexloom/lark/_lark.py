"""Lark's main class, built and run natively."""

import logging
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, Self

from lark import Lark as LarksOwn
from lark import Token, logger
from lark.exceptions import ConfigurationError, GrammarError, LexError, UnexpectedInput
from lark.grammar import NonTerminal, Rule
from lark.lark import LarkOptions
from lark.lexer import LexerState, TerminalDef, has_interegular
from lark.load_grammar import Grammar
from lark.utils import TextSlice

from lexloom import RuleError, _native
from lexloom.lark import _engine, _options, _parts
from lexloom.lark._frontend import Frontend
from lexloom.lark._imports import Importer, shown
from lexloom.lark._lexer import NativeLexer, move
from lexloom.lark._versions import LARK
from lexloom.lark._views import Views

# The attributes that a copy makes anew. Any others, such as those of a subclass, go with it.
REBUILT = {
    *("options", "parser", "terminals", "rules", "ignore_tokens", "lexer_conf", "_terminals_dict"),
    *("_native", "_states", "_accepting", "_engine", "_engine_of_all", "_frontend", "_built"),
    *("_callbacks", "_parse_tree_builder", "lexer", "_unused_lexer", "_built_callbacks"),
}
# The steps of Lark's constructor that ours does without. A subclass that has its own needs them.
STEPS = "_build_lexer", "_build_parser", "_prepare_callbacks"


class Compiled(Grammar):
    """Hands terminals and rules that are compiled already to Lark's constructor."""

    def __init__(self, parts: Any) -> None:
        self._parts = parts

    def compile(self, start: Any, terminals_to_keep: Any) -> Any:
        return self._parts


class Lark(Views):
    """Takes the arguments of `lark.Lark`, with `parser="lalr"`, or `None` for a lexer alone."""

    def __init__(self, grammar: Any, **options: Any) -> None:
        self.options = _options.checked(options)
        if not self._may_run_natively():
            super().__init__(grammar, **options)
            return
        if self.options.parser is None:
            # Lark's loader keeps the terminals that no rule uses, and needs no start rule.
            super().__init__(grammar, **options)
            self._build_lexer_alone()
            return
        if self.options.cache_grammar:
            self.__serialize_fields__ = [*self.__serialize_fields__, "grammar"]
        path = self.options.source_path
        self.source_path = getattr(grammar, "name", "<string>") if path is None else path
        if hasattr(grammar, "read"):
            grammar = grammar.read()
        postlex = self.options.postlex
        always_accept = [] if postlex is None else list(postlex.always_accept)
        if isinstance(grammar, Grammar):
            self.grammar = grammar
            self._take_parts(*grammar.compile(self.options.start, set(always_accept)))
        else:
            self._read(grammar, always_accept)
        if self.options.edit_terminals:
            self._edit_terminals(self.options.edit_terminals)
        if self.options.priority != "normal":
            self._native.change_priorities(self.options.priority == "invert")
            vars(self).pop("terminals", None)
        self._build()
        self._warn()

    def _may_run_natively(self) -> bool:
        has_own_steps = any(
            getattr(type(self), name, None) is not getattr(LarksOwn, name, None) for name in STEPS
        )
        return not has_own_steps and LARK.is_usable()

    def _edit_terminals(self, edit: Callable[[TerminalDef], Any]) -> None:
        names = [terminal.name for terminal in self.terminals]
        for terminal in self.terminals:
            edit(terminal)
        edited = [terminal.name for terminal in self.terminals]
        if edited == names:
            self._native.edit_terminals([*map(_parts.terminal_fields, self.terminals)])
            return
        if missing := set(self.ignore_tokens) - set(edited):
            raise LexError(f"edit_terminals renamed terminals that are ignored: {missing}")
        self._take_parts(self.terminals, self.rules, self.ignore_tokens)

    def _read(self, grammar: str, always_accept: list[str]) -> None:
        if not isinstance(grammar, str):
            raise TypeError(f"a grammar is a str or a text file, not {type(grammar).__name__}")
        if self.options.use_bytes and not grammar.isascii():
            raise ConfigurationError("under use_bytes=True, the grammar must be ASCII")
        self.source_grammar = grammar
        source, options = (shown(self.source_path), grammar), self.options
        importer = Importer(self.source_path, options.import_paths or [])
        try:
            self._native = _native.LarkGrammar(
                source, options.start, options.keep_all_tokens, always_accept, importer
            )
        except RuleError as error:
            raise GrammarError(str(error)) from None

    def _take_parts(self, terminals: Any, rules: Any, ignored: Any) -> None:
        fields = [*map(_parts.terminal_fields, terminals)], [*map(_parts.rule_fields, rules)]
        self._native = _native.LarkGrammar.from_parts(*fields, list(ignored), self.options.start)

    def _build(self) -> None:
        options = self.options
        try:
            self._states, self._accepting = self._native.build(options.strict)
        except RuleError as error:
            raise GrammarError(str(error)) from None
        self._build_engine(options.options)
        self.parser = self._frontend = Frontend(self)

    def _build_lexer_alone(self) -> None:
        """Puts a native lexer in the place of the one that Lark's constructor made."""
        terminals = [*map(_parts.terminal_fields, self.terminals)]
        rules = [_parts.rule_fields(Rule(NonTerminal("start"), []))]
        self._native = _native.LarkGrammar.from_parts(
            terminals, rules, list(self.ignore_tokens), ["start"]
        )
        self._native.build(False)
        self._build_engine(self.options.options | {"lexer": "basic", "transformer": None})
        self.lexer = self._unused_lexer = self._lexer(self._engine, False)

    def _build_engine(self, options: dict[str, Any]) -> None:
        self._built = LarkOptions(options)
        self._built_callbacks = dict(self._built.lexer_callbacks or {})
        self._engine = _engine.engine(self._native, self._built)

    def _warn(self) -> None:
        level = logging.WARNING if self.options.debug else logging.DEBUG
        if logger.isEnabledFor(level):
            for terminal, explanation in self._native.conflicts():
                logger.log(level, "%s is shifted: %s", terminal, explanation)
        # Lark's lexers look for patterns that overlap as they are made, through `interegular`.
        warns = has_interegular and logger.isEnabledFor(logging.WARNING)
        if (self.options.strict or warns) and isinstance(self.options.lexer, str):
            self._larks_lexer()

    def parse(
        self,
        text: Any,
        start: str | None = None,
        on_error: Callable[[UnexpectedInput], bool] | None = None,
    ) -> Any:
        """As `lark.Lark.parse`."""
        frontend = self._frontend
        if frontend is None or frontend is not self.parser:
            return super().parse(text, start, on_error)
        first_state = frontend.shortcut(start)
        if first_state is None or on_error is not None or not isinstance(text, (str, bytes)):
            return frontend.parse(text, start=start, on_error=on_error)
        value, stop = self._engine.parse(text, first_state)
        if stop is None:
            return value
        lexer: Any = frontend._make_lexer_thread(text)
        move(lexer.state, stop[1])
        session = frontend.parser.parse_interactive(lexer, frontend._verify_start(start))
        return frontend.runner.conclude(session.parser_state, stop[0])

    def lex(self, text: Any, dont_ignore: bool = False) -> Iterator[Token]:
        """As `lark.Lark.lex`."""
        if self._built is None:
            return super().lex(text, dont_ignore)
        lexer: Any
        if dont_ignore or not hasattr(self, "lexer"):
            # Lark makes a new lexer for such a call, so every edit counts.
            engine = self._engine_of_all if dont_ignore else self._engine
            lexer = None if self._has_edits() else self._lexer(engine, False)
        else:
            if self.lexer is vars(self).pop("_unused_lexer", None):
                self.lexer = self._edited_lexer() or self.lexer
            lexer = self.lexer
        if not isinstance(lexer, NativeLexer):
            return super().lex(text, dont_ignore)
        state = LexerState(TextSlice.cast_from(text))
        tokens = lexer.checked(lexer.open(state, None, False), state, None)
        return self.options.postlex.process(tokens) if self.options.postlex else tokens

    def _lexer(self, engine: _native.LarkEngine, is_contextual: bool) -> NativeLexer:
        return NativeLexer(engine, is_contextual, lambda: self._terminals_dict, self._larks_lexer)

    @cached_property
    def _engine_of_all(self) -> _native.LarkEngine:
        assert self._built
        return _engine.engine(self._native, self._built, ignores=False)

    def _load(self, f: Any, **kwargs: Any) -> Self:
        if not self._may_run_natively():
            return super()._load(f, **kwargs)
        saved = LarksOwn.__new__(LarksOwn)._load(f, **kwargs)
        parts = saved.terminals, saved.rules, saved.lexer_conf.ignore
        kept = {name: vars(saved)[name] for name in {"source_path", "grammar"} & {*vars(saved)}}
        self.__setstate__((saved.options.options, parts, kept))
        return self

    def __getstate__(self) -> tuple[Any, ...]:
        kept = {name: value for name, value in vars(self).items() if name not in REBUILT}
        # The terminals are edited already, and the function that did so may not pickle.
        options = self.options.options | {"edit_terminals": None}
        return options, (self.terminals, self.rules, list(self.lexer_conf.ignore)), kept

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        options, parts, kept = state
        is_native = self._may_run_natively()
        if is_native and options["parser"] is not None:
            vars(self).update(kept, options=_options.checked(options))
            self._take_parts(*parts)
            self._build()
            return
        # The parts have their priorities and edits already.
        done = {
            "priority": "normal",
            "edit_terminals": None,
            "cache": False,
            "cache_grammar": False,
        }
        super().__init__(Compiled(parts), **options | done)
        del self.grammar
        vars(self).update(kept, options=_options.checked(options))
        if is_native:
            self._build_lexer_alone()
