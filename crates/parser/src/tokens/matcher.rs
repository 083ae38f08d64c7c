//! One automaton for all terminals, with a mode for each set of them that some state allows.

use super::Reading;
use super::keywords::{Keyword, keywords};
use crate::lalr::bits;
use crate::{Grammar, Spelling, Syntax, Tables};
use crate::{StateId, TerminalId};
use hashbrown::HashMap;
use indexmap::IndexSet;
use lexloom_core::{Error, Result};
use lexloom_grammar::grammar_error;
use lexloom_scan::{Automaton, Effect, Flags, Pattern, Policy, Rules, Unmatched};
use std::cmp::Reverse;
use std::sync::Mutex;

/// How terminals are matched.
#[derive(Clone, Default)]
pub struct ScanOptions {
    /// What patterns mean.
    pub syntax: Syntax,
    /// The flags that all patterns start with.
    pub flags: Flags,
    /// Whether every terminal is tried everywhere, and not only those that the state can take.
    pub is_basic: bool,
    /// Terminals that are tried everywhere.
    pub always_accept: Vec<TerminalId>,
}

pub(super) struct Compiled<'a> {
    pub terminal: TerminalId,
    pub priority: i64,
    pub spelling: &'a Spelling,
    pub pattern: Pattern,
}

/// What a tag of the automaton stands for.
#[derive(Clone, Copy)]
pub(super) struct Meaning {
    /// The terminal whose pattern matched.
    pub matched: TerminalId,
    /// That terminal, or the keyword that the match spells.
    pub terminal: TerminalId,
    pub is_skipped: bool,
    /// Whether the keywords must be tried on the match afterwards.
    pub is_checked: bool,
}

/// Matches keywords against whole tokens. It has a mode for each mode and tag that is checked.
type Checker = (Automaton, HashMap<(u32, u32), u32>);

/// Finds a grammar's terminals. Any number of threads may read with one at a time.
pub struct Scanner {
    pub(super) automaton: Automaton,
    pub(super) meanings: Vec<Meaning>,
    /// The mode of each state, and last that of [`Self::anywhere`].
    pub(super) modes: Vec<u32>,
    /// For each mode and tag, whether the tag is one of the mode's.
    pub(super) tags: Vec<bool>,
    /// Whether the automaton's last mode, which has all tags, is fit to guess tokens in bulk.
    pub(super) bulk_mode: Option<u32>,
    pub(super) checker: Option<Checker>,
    pub(super) names: Vec<String>,
    takes_line_breaks: Vec<bool>,
    #[allow(clippy::vec_box, reason = "taking one out must not copy it")]
    pub(super) idle: Mutex<Vec<Box<Reading>>>,
}

impl Scanner {
    /// Compiles the terminals. `is_reported` is asked about each that is ignored, and told whether
    /// it can hold a line break; if it says yes, [`Self::next`] yields its tokens too.
    pub fn new(
        grammar: &Grammar,
        tables: &Tables,
        options: &ScanOptions,
        is_reported: impl Fn(TerminalId, bool) -> bool,
    ) -> Result<Self> {
        let terminals = in_order(grammar, options)?;
        let keywords = keywords(grammar, &terminals)?;
        let mut takes_line_breaks = vec![false; grammar.terminals.len()];
        terminals
            .iter()
            .for_each(|own| takes_line_breaks[own.terminal] = own.pattern.may_take('\n'));
        let is_skipped = |terminal: TerminalId| {
            grammar.terminals[terminal].is_ignored
                && !is_reported(terminal, takes_line_breaks[terminal])
        };
        let (patterns, meanings) = tagged(&terminals, &keywords, is_skipped);
        let (contexts, modes) = contexts(grammar, tables, options);

        let mut tags = vec![false; contexts.len() * meanings.len()];
        let mut members = Vec::new();
        for (mode, context) in contexts.iter().enumerate() {
            let mut tried = context.clone();
            for (own, keywords) in terminals.iter().zip(&keywords) {
                let covered = keywords
                    .iter()
                    .filter(|keyword| keyword.is_covered && bits::contains(context, own.terminal));
                covered.for_each(|keyword| {
                    bits::remove(&mut tried, terminals[keyword.string].terminal)
                });
            }
            let is_tried = |&tag: &usize| {
                bits::contains(&tried, meanings[tag].matched)
                    && bits::contains(context, meanings[tag].terminal)
            };
            let own: Vec<usize> = (0..meanings.len()).filter(is_tried).collect();
            own.iter().for_each(|&tag| tags[mode * meanings.len() + tag] = true);
            members.push(own);
        }
        let bulk_mode = members.len() as u32;
        members.push((0..patterns.len()).collect());
        let effect = |meaning: &Meaning| Effect { skip: meaning.is_skipped, ..Effect::default() };
        let automaton = compile(patterns, members, meanings.iter().map(effect).collect())?;
        Ok(Self {
            checker: checker(&terminals, &keywords, &meanings, &contexts)?,
            bulk_mode: Some(bulk_mode).filter(|_| !automaton.backtracks()),
            automaton,
            names: grammar.terminals.iter().map(|terminal| terminal.name.clone()).collect(),
            idle: Mutex::default(),
            meanings,
            modes,
            tags,
            takes_line_breaks,
        })
    }

    /// Stands for a state that allows every terminal.
    pub fn anywhere(&self) -> StateId {
        StateId::from_index(self.modes.len() - 1)
    }

    /// The terminals whose own patterns are tried in a state.
    pub fn tried(&self, state: StateId) -> impl Iterator<Item = TerminalId> {
        let tags = &self.tags[self.modes[state] as usize * self.meanings.len()..];
        let meanings = self.meanings.iter().zip(tags).filter(|pair| *pair.1).map(|pair| pair.0);
        meanings
            .filter(|meaning| meaning.matched == meaning.terminal)
            .map(|meaning| meaning.matched)
    }

    /// False if no token of this terminal holds a `\n`.
    pub fn takes_line_breaks(&self, terminal: TerminalId) -> bool {
        self.takes_line_breaks[terminal]
    }
}

pub(super) fn compile(
    patterns: Vec<Pattern>,
    modes: Vec<Vec<usize>>,
    effects: Vec<Effect>,
) -> Result<Automaton> {
    let rules =
        Rules { patterns, modes, effects, policy: Policy::First, unmatched: Unmatched::Token };
    Automaton::new(rules).map_err(|error| grammar_error(error.to_string()))
}

/// The terminals that have patterns, in the order in which they are tried.
fn in_order<'a>(
    grammar: &'a Grammar,
    ScanOptions { syntax, flags, .. }: &ScanOptions,
) -> Result<Vec<Compiled<'a>>> {
    let mut terminals = Vec::new();
    for (terminal, own) in grammar.terminal_ids().zip(&grammar.terminals) {
        let Some(spelling) = &own.spelling else { continue };
        let pattern = Pattern::parse_terminal(
            &spelling.to_regex(),
            *flags,
            syntax.regex.unwrap_or(syntax.re),
            0,
        );
        let name = if own.name.starts_with("__") { "this terminal" } else { &own.name };
        let refuse = |why: String| -> Error {
            grammar.error(own.written, format!("cannot use {name}: {why}"))
        };
        let pattern = pattern.map_err(|error| refuse(error.message))?;
        terminals.push(Compiled { terminal, priority: own.priority, spelling, pattern });
    }
    terminals.sort_by_cached_key(|own| {
        let rank = (own.priority, own.spelling.width(*syntax).1, own.spelling.char_count());
        (Reverse(rank), &grammar.terminals[own.terminal].name)
    });
    Ok(terminals)
}

/// The pattern of each tag. The keywords of a pattern that is shaped like a name go before it, so
/// that the automaton tells them apart at no cost.
fn tagged(
    terminals: &[Compiled],
    keywords: &[Vec<Keyword>],
    is_skipped: impl Fn(TerminalId) -> bool,
) -> (Vec<Pattern>, Vec<Meaning>) {
    let (mut patterns, mut meanings) = (Vec::new(), Vec::new());
    for (own, keywords) in terminals.iter().zip(keywords) {
        let spelt = keywords.iter().map(|keyword| {
            let keyword = &terminals[keyword.string];
            Some((own.pattern.where_it_spells(&keyword.pattern)?, keyword.terminal))
        });
        let spelt: Option<Vec<_>> = spelt.collect();
        let (matched, is_checked) = (own.terminal, spelt.is_none());
        for (pattern, terminal) in
            spelt.into_iter().flatten().chain([(own.pattern.clone(), matched)])
        {
            patterns.push(pattern.tagged(meanings.len() as u32));
            meanings.push(Meaning {
                matched,
                terminal,
                is_skipped: is_skipped(matched),
                is_checked,
            });
        }
    }
    (patterns, meanings)
}

/// The different sets of terminals, and the index of each state's.
fn contexts(
    grammar: &Grammar,
    tables: &Tables,
    options: &ScanOptions,
) -> (IndexSet<Vec<u64>>, Vec<u32>) {
    let mut always = vec![0; grammar.terminals.len().div_ceil(64)];
    let mut all = always.clone();
    for (terminal, own) in grammar.terminal_ids().zip(&grammar.terminals) {
        bits::insert(&mut all, terminal);
        if own.is_ignored
            || own.spelling.is_none()
            || options.is_basic
            || options.always_accept.contains(&terminal)
        {
            bits::insert(&mut always, terminal);
        }
    }
    let of_states = tables.state_ids().map(|state| {
        let mut context = always.clone();
        tables.add_terminals(state, &mut context);
        context
    });
    let mut contexts = IndexSet::new();
    let modes =
        of_states.chain([all]).map(|context| contexts.insert_full(context).0 as u32).collect();
    (contexts, modes)
}

fn checker(
    terminals: &[Compiled],
    keywords: &[Vec<Keyword>],
    meanings: &[Meaning],
    contexts: &IndexSet<Vec<u64>>,
) -> Result<Option<Checker>> {
    let (mut lists, mut modes) = (IndexSet::new(), HashMap::new());
    for (tag, meaning) in (0..).zip(meanings).filter(|(_, meaning)| meaning.is_checked) {
        let owner =
            terminals.iter().position(|own| own.terminal == meaning.matched).expect("it has a tag");
        for (mode, context) in (0..).zip(contexts) {
            let strings = keywords[owner].iter().map(|keyword| keyword.string);
            let allowed: Vec<_> =
                strings.filter(|&at| bits::contains(context, terminals[at].terminal)).collect();
            if !allowed.is_empty() {
                modes.insert((mode, tag), lists.insert_full(allowed).0 as u32);
            }
        }
    }
    if lists.is_empty() {
        return Ok(None);
    }
    // Only strings are in any mode, and for them the order of tags does not matter.
    let patterns =
        terminals.iter().map(|own| own.pattern.clone().up_to_end().tagged(own.terminal.0));
    Ok(Some((compile(patterns.collect(), lists.into_iter().collect(), Vec::new())?, modes)))
}
