"""Lark's main class, built and run natively."""

import logging
from collections.abc import Callable, Collection, Iterator
from typing import Any, Self

from lark import Lark as BaseLark
from lark import Token, logger
from lark.exceptions import ConfigurationError, GrammarError, LexError, UnexpectedInput
from lark.grammar import NonTerminal, Rule
from lark.lark import LarkOptions
from lark.lexer import LexerState, TerminalDef, has_interegular
from lark.load_grammar import Grammar
from lark.utils import TextSlice

from lexloom import RuleError, _native, _pickles
from lexloom.lark import _engine, _options, _parts
from lexloom.lark._cached import cached_property
from lexloom.lark._earley import EarleyFrontend
from lexloom.lark._imports import Importer, display_name
from lexloom.lark._lalr import LalrFrontend
from lexloom.lark._lexer import NativeLexer, update_state
from lexloom.lark._versions import LARK
from lexloom.lark._views import LazyAttributes

# The attributes that are rebuilt when a pickle is loaded. All others, such as those of a subclass,
# are stored in it.
REBUILT = {
    *("options", "parser", "terminals", "rules", "ignore_tokens", "lexer_conf", "_terminals_dict"),
    *(
        "_native",
        "_state_count",
        "_accepting_states",
        "_engine",
        "_engine_with_ignored",
        "_engine_with_lexer",
        "_larks_own",
        "_frontend",
        "_built_options",
    ),
    *("_callbacks", "_parse_tree_builder", "lexer", "_initial_lexer", "_built_callbacks"),
}
# Our constructor skips these steps of Lark's. If a subclass overrides one, Lark's constructor runs.
BUILD_STEPS = "_build_lexer", "_build_parser", "_prepare_callbacks"
# `install` replaces this method of Lark's.
larks_load: Any = BaseLark._load


def overrides_build_steps(kind: type) -> bool:
    return any(
        getattr(kind, name, None) is not getattr(BaseLark, name, None) for name in BUILD_STEPS
    )


class Compiled(Grammar):
    """Hands terminals and rules that are compiled already to Lark's constructor."""

    def __init__(self, parts: Any) -> None:
        self._parts = parts

    def compile(self, start: Any, terminals_to_keep: Any) -> Any:
        return self._parts


class Lark(LazyAttributes):
    """A subclass of `lark.Lark` that builds and parses natively, and gives the same results.

    `grammar` is a string or a text file, and the options are those of `lark.Lark`. The few that
    Lexloom lacks, such as `parser="cyk"`, raise `ConfigurationError`.

    >>> from lexloom.lark import Lark
    >>> parser = Lark('start: WORD "=" INT\\n%import common (WORD, INT)')
    >>> parser.parse("width=80").children
    [Token('WORD', 'width'), Token('INT', '80')]
    """

    def __init__(self, grammar: Any, **options: Any) -> None:
        self._forget_parser()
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
            self._adopt_compiled(*grammar.compile(self.options.start, set(always_accept)))
        else:
            self._read(grammar, always_accept)
        if self.options.edit_terminals:
            self._edit_terminals(self.options.edit_terminals)
        if self.options.priority != "normal":
            self._native.change_priorities(self.options.priority == "invert")
            # Any terminals that were made for `edit_terminals` have the old priorities.
            vars(self).pop("terminals", None)
        self._build()
        self._warn()

    def _may_run_natively(self) -> bool:
        return not overrides_build_steps(type(self)) and LARK.is_usable()

    def _forget_parser(self) -> None:
        """Drops what an earlier call of the constructor has built."""
        for name in [*REBUILT, "grammar"]:
            vars(self).pop(name, None)

    def _edit_terminals(self, edit: Callable[[TerminalDef], Any]) -> None:
        names = [terminal.name for terminal in self.terminals]
        for terminal in self.terminals:
            edit(terminal)
        edited = [terminal.name for terminal in self.terminals]
        if edited == names:
            self._native.edit_terminals([*map(_parts.from_terminal, self.terminals)])
            return
        # Renaming a terminal changes which rules refer to it, so the grammar is put together anew.
        if missing := set(self.ignore_tokens) - set(edited):
            raise LexError(f"edit_terminals renamed terminals that are ignored: {missing}")
        self._adopt_compiled(self.terminals, self.rules, self.ignore_tokens)

    def _read(self, grammar: str, always_accept: list[str]) -> None:
        if not isinstance(grammar, str):
            raise TypeError(f"a grammar is a str or a text file, not {type(grammar).__name__}")
        if self.options.use_bytes and not grammar.isascii():
            raise ConfigurationError("under use_bytes=True, the grammar must be ASCII")
        self.source_grammar = grammar
        source, options = (display_name(self.source_path), grammar), self.options
        importer = Importer(self.source_path, options.import_paths or [])
        try:
            self._native = _native.LarkGrammar(
                source, options.start, options.keep_all_tokens, always_accept, importer
            )
        except RuleError as error:
            raise GrammarError(str(error)) from None

    def _adopt_compiled(self, terminals: Any, rules: Any, ignored: Any) -> None:
        """Makes the native grammar from Lark's own objects."""
        fields = [*map(_parts.from_terminal, terminals)], [*map(_parts.from_rule, rules)]
        self._native = _native.LarkGrammar.from_parts(*fields, list(ignored), self.options.start)

    def _build(self) -> None:
        options = self.options
        try:
            if options.parser == "lalr":
                self._state_count, self._accepting_states = self._native.build(options.strict)
            else:
                self._native.check()
        except RuleError as error:
            raise GrammarError(str(error)) from None
        self._build_engine(options.options)
        frontend = LalrFrontend if options.parser == "lalr" else EarleyFrontend
        self.parser = self._frontend = frontend(self)

    def _build_lexer_alone(self) -> None:
        """Puts a native lexer in the place of the one that Lark's constructor made."""
        terminals = [*map(_parts.from_terminal, self.terminals)]
        # The engine needs some grammar, though only its lexer will run.
        rules = [_parts.from_rule(Rule(NonTerminal("start"), []))]
        self._native = _native.LarkGrammar.from_parts(
            terminals, rules, list(self.ignore_tokens), ["start"]
        )
        self._native.build(is_strict=False)
        self._build_engine(self.options.options | {"lexer": "basic", "transformer": None})
        self.lexer = self._initial_lexer = self._lexer(self._engine, is_contextual=False)

    def _build_engine(self, options: dict[str, Any]) -> None:
        self._built_options = LarkOptions(options)
        self._built_callbacks = dict(self._built_options.lexer_callbacks or {})
        self._engine = _engine.build(self._native, self._built_options)

    def _warn(self) -> None:
        """Logs the conflicts and the overlapping patterns that Lark would."""
        level = logging.WARNING if self.options.debug else logging.DEBUG
        if self.options.parser == "lalr" and logger.isEnabledFor(level):
            for terminal, explanation in self._native.conflicts():
                logger.log(level, "%s is shifted: %s", terminal, explanation)
        # Lark's lexers look for patterns that overlap as they are made, through `interegular`.
        warns = has_interegular and logger.isEnabledFor(logging.WARNING)
        if (self.options.strict or warns) and self.options.lexer in ("basic", "contextual"):
            self._base_lexer()

    def parse(
        self,
        text: Any,
        start: str | None = None,
        on_error: Callable[[UnexpectedInput], bool] | None = None,
    ) -> Any:
        """Parses `text` from the rule `start`, and returns a tree or the transformer's value.

        `on_error` is called with each syntax error, and returns whether to go on.
        """
        frontend = self._frontend
        if frontend is None or frontend is not self.parser:
            return super().parse(text, start, on_error)
        if not isinstance(frontend, LalrFrontend):
            if on_error is not None:
                raise NotImplementedError("on_error needs parser='lalr'")
            return frontend.parse(text, start)
        first_state = frontend.direct_start(start)
        if first_state is None or on_error is not None or not isinstance(text, (str, bytes)):
            return frontend.parse(text, start=start, on_error=on_error)
        value, failure = self._engine.parse(text, first_state)
        if failure is None:
            return value
        # Lark's exceptions refer to its lexer and parser objects, so those are made now.
        stopped, place = failure
        lexer: Any = frontend._make_lexer_thread(text)
        update_state(lexer.state, place)
        session = frontend.parser.parse_interactive(lexer, frontend._verify_start(start))
        return frontend.loop.finish(session.parser_state, stopped)

    def lex(self, text: Any, dont_ignore: bool = False) -> Iterator[Token]:
        """Returns the tokens of `text`, including the ignored ones if `dont_ignore` is true."""
        if self._built_options is None:
            return super().lex(text, dont_ignore)
        lexer: Any
        if dont_ignore or not hasattr(self, "lexer"):
            # Lark makes a new lexer for such a call, so every edit counts.
            engine = self._engine_with_ignored if dont_ignore else self._engine_with_lexer
            lexer = None if self._has_edits() else self._lexer(engine, is_contextual=False)
        else:
            # A lexer alone is compiled at its first use, so edits count until then.
            if self.lexer is vars(self).pop("_initial_lexer", None):
                self.lexer = self._edited_lexer() or self.lexer
            lexer = self.lexer
        if not isinstance(lexer, NativeLexer):
            return super().lex(text, dont_ignore)
        state = LexerState(TextSlice.cast_from(text))
        tokens = lexer.checked(lexer.open(state, None), state, None)
        return self.options.postlex.process(tokens) if self.options.postlex else tokens

    def _lexer(self, engine: _native.LarkEngine, is_contextual: bool) -> NativeLexer:
        return NativeLexer(engine, is_contextual, lambda: self._terminals_dict, self._base_lexer)

    @cached_property
    def _engine_with_ignored(self) -> _native.LarkEngine:
        return _engine.build(self._native, self._options_with_lexer(), ignores=False)

    @cached_property
    def _engine_with_lexer(self) -> _native.LarkEngine:
        options = self._options_with_lexer()
        is_built = options is self._built_options
        return self._engine if is_built else _engine.build(self._native, options)

    def _options_with_lexer(self) -> LarkOptions:
        """The options of an engine for `lex`, which the dynamic lexer cannot serve."""
        assert self._built_options
        if not _options.is_dynamic(self._built_options):
            return self._built_options
        return LarkOptions(self._built_options.options | {"lexer": "basic"})

    def _load(self, f: Any, **kwargs: Any) -> Self:
        if not self._may_run_natively():
            return larks_load(self, f, **kwargs)  # type: ignore[no-any-return]
        saved = larks_load(BaseLark.__new__(BaseLark), f, **kwargs)
        kept = {name: vars(saved)[name] for name in {"source_path", "grammar"} & {*vars(saved)}}
        ignored = saved.lexer_conf.ignore
        self._restore(saved.options.options, saved.terminals, saved.rules, ignored, kept)
        return self

    def __copy__(self) -> Self:
        """As in Lark, a shallow copy shares the parser, and any edits to it."""
        duplicate = object.__new__(type(self))
        vars(duplicate).update(vars(self))
        return duplicate

    def __getstate__(self) -> dict[str, Any]:
        return _pickles.pack(
            # The terminals are edited already, and the function that did so may not pickle.
            options=self.options.options | {"edit_terminals": None},
            terminals=self.terminals,
            rules=self.rules,
            ignored=list(self.lexer_conf.ignore),
            attributes={name: value for name, value in vars(self).items() if name not in REBUILT},
        )

    def __setstate__(self, state: dict[str, Any] | tuple[Any, ...]) -> None:
        if isinstance(state, tuple):
            # This is a pickle of version 1.
            options, (terminals, rules, ignored), attributes = state
            self._restore(options, terminals, rules, ignored, attributes)
        else:
            self._restore(**_pickles.unpack(state))

    def _restore(
        self,
        options: dict[str, Any],
        terminals: Collection[TerminalDef],
        rules: list[Rule],
        ignored: Collection[str],
        attributes: dict[str, Any],
    ) -> None:
        is_native = self._may_run_natively()
        if is_native and options["parser"] is not None:
            vars(self).update(attributes, options=_options.checked(options))
            self._adopt_compiled(terminals, rules, ignored)
            self._build()
            return
        # Lark's constructor must not apply the priorities and the edits a second time.
        already_applied = {
            "priority": "normal",
            "edit_terminals": None,
            "cache": False,
            "cache_grammar": False,
        }
        super().__init__(Compiled((terminals, rules, ignored)), **options | already_applied)
        del self.grammar
        vars(self).update(attributes, options=_options.checked(options))
        if is_native:
            self._build_lexer_alone()
