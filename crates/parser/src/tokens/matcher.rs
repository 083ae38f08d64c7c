//! Compiles a grammar's terminals into one automaton, with a mode for each set of terminals that a
//! parser will ask for.
//!
//! The parser chooses the sets. An LR parser gives one for each state, and a basic lexer has just one.

use super::keywords::{Keyword, find_keywords};
use super::patterns::{TerminalPattern, compile, ranked_patterns};
use super::{MatchState, TerminalSet};
use crate::{Grammar, Syntax, TerminalId};
use hashbrown::HashMap;
use indexmap::IndexSet;
use lexloom_core::Result;
use lexloom_core::pool::Pool;
use lexloom_scan::{Automaton, Effect, Flags, Pattern};

lexloom_grammar::define_id! {
    /// One of the sets of terminals that a [`TerminalMatcher`] was built for. It is also the number
    /// of the automaton's mode for that set.
    SetId
}

/// How terminals are matched.
#[derive(Clone, Copy, Default)]
pub struct MatchOptions<'a> {
    /// What patterns mean.
    pub syntax: Syntax,
    /// The flags that all patterns start with.
    pub flags: Flags,
    /// Chooses ignored terminals whose tokens the matcher returns instead of skipping them. It is
    /// also told whether the terminal can match a line break.
    pub reports_ignored: Option<&'a dyn Fn(TerminalId, bool) -> bool>,
}

/// What a tag of the automaton stands for.
#[derive(Clone, Copy)]
pub(super) struct TagInfo {
    /// The terminal whose pattern matched.
    pub matched: TerminalId,
    /// The token's terminal: either `matched`, or one of its keywords.
    pub terminal: TerminalId,
    pub is_skipped: bool,
    /// Whether the token must still be compared with the keywords of `matched`.
    pub needs_keyword_check: bool,
}

/// Compares whole tokens with the keywords that the main automaton cannot tell apart by itself.
pub(super) struct KeywordChecker {
    /// Its tags are terminals.
    pub automaton: Automaton,
    /// For a set and a tag of the main automaton, the mode that holds the keywords to try.
    pub modes: HashMap<(SetId, u32), u32>,
}

/// Finds the next token among a given set of terminals. Any number of threads may share one.
pub struct TerminalMatcher {
    pub(super) automaton: Automaton,
    pub(super) tags: Vec<TagInfo>,
    /// Whether a set allows a tag, in a row for each set.
    is_allowed: Vec<bool>,
    all_terminals: SetId,
    /// The mode that has every tag. There is none if a pattern backtracks, because trying such a
    /// pattern where the parser does not allow it could take long or fail.
    pub(super) speculation_mode: Option<u32>,
    pub(super) keyword_checker: Option<KeywordChecker>,
    /// The name of each terminal, for errors.
    pub(super) names: Vec<String>,
    can_match_line_break: Vec<bool>,
    pub(super) pool: Pool<MatchState>,
}

impl TerminalMatcher {
    /// Compiles the terminals of `grammar`, and returns the id of each of `sets` with the matcher.
    /// Ignored terminals are added to every set, and equal sets get the same id.
    pub fn new(
        grammar: &Grammar,
        sets: impl IntoIterator<Item = TerminalSet>,
        options: &MatchOptions,
    ) -> Result<(Self, Vec<SetId>)> {
        let terminals = ranked_patterns(grammar, options.syntax, options.flags)?;
        let keywords = find_keywords(grammar, &terminals)?;
        let mut can_match_line_break = vec![false; grammar.terminals.len()];
        for entry in &terminals {
            can_match_line_break[entry.terminal] = entry.pattern.may_contain('\n');
        }
        let is_skipped = |terminal: TerminalId| {
            let reports = options.reports_ignored.unwrap_or(&|_, _| false);
            grammar.terminals[terminal].is_ignored
                && !reports(terminal, can_match_line_break[terminal])
        };
        let (patterns, tags) = tag_patterns(&terminals, &keywords, is_skipped);

        let (mut sets, ids) = distinct_sets(grammar, sets);
        let (all_terminals, _) =
            sets.insert_full(TerminalSet::new(grammar, grammar.terminal_ids()));
        let mut is_allowed = vec![false; sets.len() * tags.len()];
        let mut modes = Vec::new();
        for (row, set) in sets.iter().enumerate() {
            let allowed = allowed_tags(set, &terminals, &keywords, &tags);
            for &tag in &allowed {
                is_allowed[row * tags.len() + tag] = true;
            }
            modes.push(allowed);
        }
        let mode_of_all_tags = modes.len() as u32;
        modes.push((0..patterns.len()).collect());

        let effects = tags.iter().map(|tag| Effect { skip: tag.is_skipped, ..Effect::default() });
        let automaton = compile(patterns, modes, effects.collect())?;
        let matcher = Self {
            keyword_checker: KeywordChecker::new(&terminals, &keywords, &tags, &sets)?,
            speculation_mode: (!automaton.backtracks()).then_some(mode_of_all_tags),
            automaton,
            tags,
            is_allowed,
            all_terminals: SetId::from_index(all_terminals),
            names: grammar.terminals.iter().map(|terminal| terminal.name.clone()).collect(),
            can_match_line_break,
            pool: Pool::default(),
        };
        Ok((matcher, ids))
    }

    /// The set of all terminals, which every matcher has.
    pub fn all_terminals(&self) -> SetId {
        self.all_terminals
    }

    /// The terminals whose patterns are tried for `set`. A keyword that a regex covers is not among
    /// them.
    pub fn tried(&self, set: SetId) -> impl Iterator<Item = TerminalId> {
        self.tags.iter().enumerate().filter_map(move |(tag, info)| {
            (self.allows(set, tag) && info.matched == info.terminal).then_some(info.matched)
        })
    }

    /// False if no token of `terminal` can hold a `\n`.
    pub fn can_match_line_break(&self, terminal: TerminalId) -> bool {
        self.can_match_line_break[terminal]
    }

    #[inline(always)]
    pub(super) fn allows(&self, set: SetId, tag: usize) -> bool {
        self.is_allowed[set.index() * self.tags.len() + tag]
    }
}

/// Returns the pattern and the meaning of each tag.
///
/// Where it can, this gives each keyword of a regex a tag of its own, ranked just before the regex.
/// The automaton then recognizes keywords at no extra cost. That works for a regex that is shaped
/// like a name. The tokens of any other regex go through the [`KeywordChecker`].
fn tag_patterns(
    terminals: &[TerminalPattern],
    keywords: &[Vec<Keyword>],
    is_skipped: impl Fn(TerminalId) -> bool,
) -> (Vec<Pattern>, Vec<TagInfo>) {
    let mut patterns = Vec::new();
    let mut tags = Vec::new();
    for (entry, keywords) in terminals.iter().zip(keywords) {
        let keyword_patterns: Option<Vec<_>> = keywords
            .iter()
            .map(|keyword| {
                let keyword = &terminals[keyword.rank];
                Some((entry.pattern.restricted_to_keyword(&keyword.pattern)?, keyword.terminal))
            })
            .collect();
        let needs_keyword_check = keyword_patterns.is_none();
        let matched = entry.terminal;
        let is_skipped = is_skipped(matched);
        let mut variants = keyword_patterns.unwrap_or_default();
        variants.push((entry.pattern.clone(), matched));
        for (pattern, terminal) in variants {
            patterns.push(pattern.with_tag(tags.len() as u32));
            tags.push(TagInfo { matched, terminal, is_skipped, needs_keyword_check });
        }
    }
    (patterns, tags)
}

/// Returns the distinct sets, and the id of each set that was given.
fn distinct_sets(
    grammar: &Grammar,
    sets: impl IntoIterator<Item = TerminalSet>,
) -> (IndexSet<TerminalSet>, Vec<SetId>) {
    // Terminals without a pattern never match. Adding them too merges sets that differ only in those.
    let in_every_set = grammar.terminal_ids().filter(|&terminal| {
        let definition = &grammar.terminals[terminal];
        definition.is_ignored || definition.spelling.is_none()
    });
    let in_every_set = TerminalSet::new(grammar, in_every_set);
    let mut distinct = IndexSet::new();
    let mut ids = Vec::new();
    for mut set in sets {
        set.add_all(&in_every_set);
        ids.push(SetId::from_index(distinct.insert_full(set).0));
    }
    (distinct, ids)
}

/// The tags that the mode for `set` tries.
fn allowed_tags(
    set: &TerminalSet,
    terminals: &[TerminalPattern],
    keywords: &[Vec<Keyword>],
    tags: &[TagInfo],
) -> Vec<usize> {
    // A keyword is found through the regex that covers it, if the set has that regex.
    let mut tried = set.clone();
    for (entry, keywords) in terminals.iter().zip(keywords) {
        for keyword in keywords {
            if keyword.is_covered && set.contains(entry.terminal) {
                tried.remove(terminals[keyword.rank].terminal);
            }
        }
    }
    (0..tags.len())
        .filter(|&tag| tried.contains(tags[tag].matched) && set.contains(tags[tag].terminal))
        .collect()
}

impl KeywordChecker {
    /// Returns `None` if no token ever needs the check.
    fn new(
        terminals: &[TerminalPattern],
        keywords: &[Vec<Keyword>],
        tags: &[TagInfo],
        sets: &IndexSet<TerminalSet>,
    ) -> Result<Option<Self>> {
        let mut keyword_lists = IndexSet::new();
        let mut modes = HashMap::new();
        for (tag, info) in (0..).zip(tags).filter(|(_, info)| info.needs_keyword_check) {
            let regex_rank = terminals.iter().position(|entry| entry.terminal == info.matched);
            let keywords = &keywords[regex_rank.expect("each tag comes from a terminal")];
            for (id, set) in SetId::first(sets.len()).zip(sets) {
                let ranks = keywords.iter().map(|keyword| keyword.rank);
                let allowed: Vec<_> =
                    ranks.filter(|&rank| set.contains(terminals[rank].terminal)).collect();
                if !allowed.is_empty() {
                    modes.insert((id, tag), keyword_lists.insert_full(allowed).0 as u32);
                }
            }
        }
        if keyword_lists.is_empty() {
            return Ok(None);
        }
        // Only strings are in any mode, and for them the order of the tags does not matter.
        let patterns = terminals
            .iter()
            .map(|entry| entry.pattern.clone().up_to_end().with_tag(entry.terminal.0))
            .collect();
        let automaton = compile(patterns, keyword_lists.into_iter().collect(), Vec::new())?;
        Ok(Some(Self { automaton, modes }))
    }
}
