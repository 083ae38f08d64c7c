//! Keywords: fixed strings that a regex terminal also matches, as a name matches `"if"`.
//!
//! Where both are allowed, the regex decides how long the token is, and the token becomes the
//! keyword if its whole text is that string. So `iffy` stays a name.

use super::patterns::{TerminalPattern, compile, pattern_of};
use crate::Grammar;
use lexloom_core::Result;
use lexloom_grammar::unstable::grammar_error;
use lexloom_scan::{Effect, Matcher};

/// The most pairs of a regex and a string that are tested.
const MAX_CANDIDATES: usize = 100_000;

/// A keyword of some regex terminal.
#[derive(Clone, Copy)]
pub struct Keyword {
    /// The string's index among the ranked patterns.
    pub rank: usize,
    /// Whether the regex matches wherever the string does, so that the string need not be tried
    /// itself. It may not if the string has a flag, such as `i`, that the regex lacks.
    pub is_covered: bool,
}

/// A string that may be a keyword of a regex.
struct Candidate {
    /// The mode of the test automaton that holds the regex alone.
    mode: u32,
    regex_rank: usize,
    string_rank: usize,
}

/// For each of the ranked `terminals`, its keywords.
pub fn find_keywords(
    grammar: &Grammar,
    terminals: &[TerminalPattern],
) -> Result<Vec<Vec<Keyword>>> {
    // Comparing first characters rules out most pairs, and often spares building an automaton.
    let mut candidates = Vec::new();
    let mut patterns = Vec::new();
    for (regex_rank, regex) in terminals.iter().enumerate() {
        if !regex.spelling.is_regex {
            continue;
        }
        let may_start_with = regex.pattern.may_start_with();
        let mode = patterns.len() as u32;
        let earlier_candidates = candidates.len();
        for (string_rank, string) in terminals.iter().enumerate() {
            if !string.spelling.is_regex
                && string.priority == regex.priority
                && string.spelling.text.starts_with(&may_start_with)
            {
                candidates.push(Candidate { mode, regex_rank, string_rank });
            }
        }
        if candidates.len() > MAX_CANDIDATES {
            return Err(grammar_error(format!(
                "over {MAX_CANDIDATES} pairs of a pattern and a string start alike"
            )));
        }
        if candidates.len() > earlier_candidates {
            patterns.push(regex.pattern.clone().with_tag(mode));
        }
    }

    let mut keywords = vec![Vec::new(); terminals.len()];
    if candidates.is_empty() {
        return Ok(keywords);
    }
    let modes = (0..patterns.len()).map(|index| vec![index]).collect();
    let effects = vec![Effect::default(); patterns.len()];
    let automaton = compile(patterns, modes, effects)?;
    let mut matcher = Matcher::default();
    for Candidate { mode, regex_rank, string_rank } in candidates {
        let regex = &terminals[regex_rank];
        let string = terminals[string_rank].spelling;
        matcher.reset();
        let found = matcher.match_at(&automaton, string.text.as_str().into(), mode, 0).map_err(
            |fault| fault.into_error(|_| pattern_of(&grammar.terminals[regex.terminal].name)),
        )?;
        if found.is_some_and(|(_, end)| end == string.text.len()) {
            let is_covered = string.flags.chars().all(|flag| regex.spelling.flags.contains(flag));
            keywords[regex_rank].push(Keyword { rank: string_rank, is_covered });
        }
    }
    Ok(keywords)
}
