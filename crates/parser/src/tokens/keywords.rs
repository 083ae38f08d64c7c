//! Strings that a pattern also matches, as `"if"` is matched by a name.
//!
//! Where both are allowed, the pattern decides how long the token is, and the token is the keyword's
//! if it spells it. So `iffy` stays a name.

use super::matcher::{Compiled, compile};
use crate::Grammar;
use lexloom_core::Result;
use lexloom_grammar::grammar_error;
use lexloom_scan::{Effect, Matcher};

const MOST_PAIRS: usize = 100_000;

#[derive(Clone, Copy)]
pub struct Keyword {
    /// An index among the compiled terminals.
    pub string: usize,
    /// Whether the pattern is sure to find it, so that it need not be tried itself.
    pub is_covered: bool,
}

/// The keywords of each terminal.
pub fn keywords(grammar: &Grammar, terminals: &[Compiled]) -> Result<Vec<Vec<Keyword>>> {
    let mut candidates = Vec::new();
    let (mut patterns, mut modes) = (Vec::new(), Vec::new());
    for (owner, regex) in terminals.iter().enumerate().filter(|(_, own)| own.spelling.is_regex) {
        let (may_start_with, before) = (regex.pattern.may_start_with(), candidates.len());
        let is_candidate = |(_, string): &(usize, &Compiled)| {
            !string.spelling.is_regex
                && string.priority == regex.priority
                && string.spelling.text.starts_with(&may_start_with)
        };
        let strings = terminals.iter().enumerate().filter(is_candidate);
        candidates.extend(strings.map(|(string, _)| (modes.len() as u32, owner, string)));
        if candidates.len() > MOST_PAIRS {
            let message = format!("over {MOST_PAIRS} pairs of a pattern and a string start alike");
            return Err(grammar_error(message));
        } else if candidates.len() > before {
            modes.push(vec![patterns.len()]);
            patterns.push(regex.pattern.clone().tagged(patterns.len() as u32));
        }
    }
    let mut keywords = vec![Vec::new(); terminals.len()];
    if candidates.is_empty() {
        return Ok(keywords);
    }
    let effects = vec![Effect::default(); patterns.len()];
    let (automaton, mut matcher) = (compile(patterns, modes, effects)?, Matcher::default());
    for (mode, owner, string) in candidates {
        let (regex, keyword) = (&terminals[owner], terminals[string].spelling);
        matcher.reset();
        let found = matcher.find(&automaton, keyword.text.as_str().into(), (mode, 0));
        let found = found.map_err(|fault| {
            super::matching::failure(&grammar.terminals[regex.terminal].name, fault)
        })?;
        if found.is_some_and(|(_, end)| end == keyword.text.len()) {
            let is_covered = keyword.flags.chars().all(|flag| regex.spelling.flags.contains(flag));
            keywords[owner].push(Keyword { string, is_covered });
        }
    }
    Ok(keywords)
}
