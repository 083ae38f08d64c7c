"""Lark's own objects for a native grammar. Each is made when it is first asked for."""

import re
from importlib import import_module
from typing import Any

from lark import Lark as BaseLark
from lark.common import LexerConf
from lark.grammar import Rule
from lark.lark import LarkOptions
from lark.lexer import BasicLexer, ContextualLexer, Lexer, TerminalDef
from lark.load_grammar import Grammar, load_grammar

from lexloom import _native
from lexloom.lark import _parts
from lexloom.lark._cached import cached_property
from lexloom.lark._frontend import Frontend
from lexloom.lark._lalr import LalrFrontend


class LazyAttributes(BaseLark):
    """The attributes that Lark's constructor would set, and the detection of edits to them."""

    _native: _native.LarkGrammar
    # It is `None` if Lark's own code runs, or if there is only a lexer.
    _frontend: Frontend | None = None
    # The options as they were when the engine was built, or `None` if Lark's own code runs.
    _built_options: LarkOptions | None = None
    _built_callbacks: dict[str, Any]

    def _base_callbacks(self) -> Any:
        # Lark would have made these when it was built, from the options of that time.
        assert self._built_options
        helper = BaseLark.__new__(BaseLark)
        helper.options, helper.rules, helper.terminals = (
            self._built_options,
            self.rules,
            self.terminals,
        )
        helper._prepare_callbacks()
        return helper._callbacks

    def _ignored(self) -> list[str]:
        return [name for name, _, is_ignored in self._native.regexes() if is_ignored]

    @cached_property
    def terminals(self) -> list[TerminalDef]:  # type: ignore[override]
        return [_parts.to_terminal(fields) for fields in self._native.terminals()]

    @cached_property
    def _terminals_dict(self) -> dict[str, TerminalDef]:  # type: ignore[override]
        return {terminal.name: terminal for terminal in self.terminals}

    @cached_property
    def rules(self) -> list[Rule]:  # type: ignore[override]
        return _parts.to_rules(self._native.productions())

    @cached_property
    def ignore_tokens(self) -> list[str]:  # type: ignore[override]
        return self._ignored()

    @cached_property
    def grammar(self) -> Grammar:  # type: ignore[override]
        options = self.options.import_paths, self.options.keep_all_tokens
        grammar: Grammar = load_grammar(self.source_grammar, self.source_path, *options)[0]
        return grammar

    @cached_property
    def lexer_conf(self) -> LexerConf:  # type: ignore[override]
        return self._new_lexer_conf(self.terminals, self.ignore_tokens)

    def _new_lexer_conf(self, terminals: Any, ignored: list[str]) -> LexerConf:
        options = self._built_options
        assert options
        conf = LexerConf(
            terminals,
            import_module("regex") if options.regex else re,
            ignored,
            options.postlex,
            options.lexer_callbacks,
            options.g_regex_flags,
            use_bytes=options.use_bytes,
            strict=options.strict,
        )
        conf.lexer_type = options.lexer
        return conf

    def _base_lexer(self, conf: LexerConf | None = None) -> Lexer:
        conf = conf or self.lexer_conf
        if not isinstance(self._frontend, LalrFrontend) or conf.lexer_type != "contextual":
            return BasicLexer(conf)
        rows: Any = self._frontend.loop.parse_table.states
        return ContextualLexer(conf, rows, [*conf.postlex.always_accept] if conf.postlex else ())

    def _edited_lexer(self) -> Lexer | None:
        """Lark's own lexer, if patterns or callbacks were edited after the engine was built."""
        if not self._has_edits():
            return None
        # Lark sorts its terminals when it is built, but compiles their patterns at the first
        # parse. So the lexer is built from the unedited terminals, which then get the edits.
        ranked = {fields["name"]: _parts.to_terminal(fields) for fields in self._native.terminals()}
        conf = self._new_lexer_conf(list(ranked.values()), self._ignored())
        conf.callbacks = self.lexer_conf.callbacks
        lexer = self._base_lexer(conf)
        for terminal in self.terminals:
            if terminal.name in ranked:
                ranked[terminal.name].pattern = terminal.pattern
                ranked[terminal.name].priority = terminal.priority
        return lexer

    def _has_edits(self) -> bool:
        """Whether the user has edited an attribute that the native lexer was built from."""
        assert self._built_options
        # A cached property is in here only if it has been read.
        handed_out = vars(self)
        if (self._built_options.lexer_callbacks or {}) != self._built_callbacks:
            return True
        if "ignore_tokens" in handed_out and set(self.ignore_tokens) != set(self._ignored()):
            return True
        if "terminals" in handed_out:
            fields = [*map(_parts.from_terminal, self.terminals)]
            if fields != [*map(_parts.normalized, self._native.terminals())]:
                return True
        if "lexer_conf" not in handed_out:
            return False
        unedited = self._new_lexer_conf(self.terminals, self.ignore_tokens)
        names = "terminals", "ignore", "callbacks", "g_regex_flags", "re_module", "use_bytes"
        return any(getattr(self.lexer_conf, name) != getattr(unedited, name) for name in names)
