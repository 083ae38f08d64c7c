//! Parses the patterns of a grammar's terminals, and ranks them as Lark does.

use crate::{Grammar, Spelling, Syntax, TerminalId};
use lexloom_core::Result;
use lexloom_grammar::unstable::grammar_error;
use lexloom_scan::{Automaton, Effect, Flags, Pattern, Policy, Rules, Unmatched};
use std::cmp::Reverse;

/// A terminal that has a pattern.
pub struct TerminalPattern<'a> {
    pub terminal: TerminalId,
    pub priority: i64,
    pub spelling: &'a Spelling,
    pub pattern: Pattern,
}

/// The terminals that have patterns, in the order in which they are tried: by priority, then by
/// the greatest length of a match, then by the length of the pattern, and last by name.
pub fn ranked_patterns(
    grammar: &Grammar,
    syntax: Syntax,
    flags: Flags,
) -> Result<Vec<TerminalPattern<'_>>> {
    let mut patterns = Vec::new();
    for (terminal, definition) in grammar.terminal_ids().zip(&grammar.terminals) {
        let Some(spelling) = &definition.spelling else { continue };
        let pattern = parse_pattern(grammar, terminal, syntax, flags, false)?;
        let priority = definition.priority;
        patterns.push(TerminalPattern { terminal, priority, spelling, pattern });
    }
    patterns.sort_by_cached_key(|entry| {
        let (_, max_width) = entry.spelling.width();
        let rank = (entry.priority, max_width, entry.spelling.char_count());
        (Reverse(rank), &grammar.terminals[entry.terminal].name)
    });
    Ok(patterns)
}

/// Parses the pattern of a terminal that has one. If it `is_alone`, it will not share an
/// alternation with the others in Lark, so it may refer to its groups by number.
pub fn parse_pattern(
    grammar: &Grammar,
    terminal: TerminalId,
    syntax: Syntax,
    flags: Flags,
    is_alone: bool,
) -> Result<Pattern> {
    let definition = &grammar.terminals[terminal];
    let regex = definition.spelling.as_ref().expect("the terminal has a pattern").to_regex();
    let chars = syntax.regex.unwrap_or(syntax.re);
    Pattern::for_terminal(&regex, flags, chars, is_alone, |error| {
        let is_anonymous = definition.name.starts_with("__");
        let name = if is_anonymous { "this terminal" } else { &definition.name };
        grammar.error(definition.written, format!("cannot use {name}: {}", error.message))
    })
}

/// Builds an automaton in which the first pattern that matches wins. Each mode lists the indices
/// of its patterns.
pub fn compile(
    patterns: Vec<Pattern>,
    modes: Vec<Vec<usize>>,
    effects: Vec<Effect>,
) -> Result<Automaton> {
    let rules =
        Rules { patterns, modes, effects, policy: Policy::First, unmatched: Unmatched::Token };
    Automaton::new(rules).map_err(|error| grammar_error(error.to_string()))
}

/// What an error calls the pattern of a terminal that fails at run time.
pub fn pattern_of(terminal: &str) -> String {
    format!("the pattern of {terminal}")
}
