//! An LR parser for the inputs that provably have just one derivation.
//!
//! An LALR(1) parser that tried every action of each conflict, and every token that could come
//! next, would find all derivations. So a parse that never has a choice has found the only one, and
//! Earley's algorithm would give the same tree. This parser gives up at the first choice, and also
//! at a syntax error. Earley's algorithm then starts afresh.

use super::terminals::{DynamicTerminals, Scanner};
use super::{Derivation, Earley, Goal};
use crate::lalr::bits::{self, BitRows};
use crate::run::{Hints, Listener, Machine, Program};
use crate::tokens::{Stop, Supplied, TokenSource};
use crate::{Grammar, Language, StateId, Symbol, Tables, Token};
use lexloom_core::cancel::Throttle;
use lexloom_core::{ErrorKind, Result, Text};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Building the tables takes about as long as parsing this many units for each dot of the grammar.
const UNITS_PER_DOT: usize = 4;

struct Deterministic {
    /// Each conflict is an error in it.
    program: Program,
    /// For each state, the terminals for which it has an action or a conflict.
    acceptable: BitRows,
}

/// A [`Deterministic`] parser that is built once enough input has been seen to pay for it.
#[derive(Default)]
pub struct LazyDeterministic {
    /// It holds `None` if the grammar has no such parser.
    built: OnceLock<Option<Deterministic>>,
    units_seen: AtomicUsize,
}

impl Deterministic {
    fn new(earley: &Earley) -> Result<Option<Self>> {
        let grammar = &*earley.grammar;
        // The tables of other languages have default reductions, which would hide the conflicts.
        if grammar.conventions.language != Language::Lark {
            return Ok(None);
        }
        let mut tables = match Tables::unresolved(grammar) {
            Ok(tables) => tables,
            // The tables would be too large.
            Err(error) if error.kind() == ErrorKind::Rule => return Ok(None),
            Err(error) => return Err(error),
        };
        let mut acceptable = BitRows::new(tables.states() as usize, grammar.terminals.len());
        let mut may_keep_token = vec![false; tables.states() as usize];
        for state in tables.state_ids() {
            tables.add_terminals(state, acceptable.row_mut(state.index()));
            for (symbol, next) in tables.transitions(state) {
                may_keep_token[next] =
                    matches!(symbol, Symbol::Terminal(id) if earley.may_keep[id]);
            }
        }
        for &state in tables.accepting() {
            let row = acceptable.row_mut(state.index());
            // Accepting would silently win over a reduction at the end of the input.
            if bits::contains(row, Grammar::END) {
                return Ok(None);
            }
            bits::insert(row, Grammar::END);
        }
        tables.remove_conflicts(grammar);
        let hints = Hints { is_unit: earley.is_identity.clone(), may_keep_token };
        Ok(Some(Self { program: Program::new(grammar, &tables, &hints), acceptable }))
    }

    /// Returns whether the parse reached the end.
    #[inline(always)]
    fn run<L: Listener<Mark: Default, Error = Stop>>(
        &self,
        tokens: impl TokenSource<StateId, Error = Stop>,
        goal: Goal,
        listener: &mut L,
    ) -> Result<bool> {
        let start = StateId::from_index(goal.start);
        let mut machine = Machine::new(&self.program, &[start]).expect("each start has a state");
        match machine.run(tokens, listener) {
            Ok(()) => Ok(true),
            Err(Stop::Failed(error)) if error.kind() == ErrorKind::Interrupted => Err(error),
            Err(_) => Ok(false),
        }
    }
}

impl Earley {
    /// The deterministic parser, if it is worth having for an input of this many units.
    fn deterministic(&self, units: usize) -> Result<Option<&Deterministic>> {
        let LazyDeterministic { built, units_seen } = &self.deterministic;
        if built.get().is_none() {
            let seen = units_seen.fetch_add(units, Relaxed).saturating_add(units);
            if seen < UNITS_PER_DOT * self.items.len() {
                return Ok(None);
            }
            // It is built outside the cell, since a check for cancellation may run another parse.
            _ = built.set(Deterministic::new(self)?);
        }
        Ok(built.get().and_then(Option::as_ref))
    }

    /// Tells `listener` of the only derivation of `text`, and returns true. If this returns false,
    /// the steps that `listener` was told of mean nothing.
    #[inline]
    pub(crate) fn run_text_if_deterministic<L: Listener<Mark: Default, Error = Stop>>(
        &self,
        text: Text,
        goal: Goal,
        listener: &mut L,
    ) -> Result<bool> {
        let Some(terminals) = self.terminals.as_ref().filter(|terminals| !terminals.tries_prefixes)
        else {
            return Ok(false);
        };
        let Some(parser) = self.deterministic(text.len())? else { return Ok(false) };
        let scanner = &mut self.pool.get().scanner;
        scanner.reset();
        let tokens = OnlyTokens {
            terminals,
            acceptable: &parser.acceptable,
            scanner,
            text,
            position: 0,
            throttle: Throttle::default(),
        };
        parser.run(tokens, goal, listener)
    }

    /// Like [`Self::run_text_if_deterministic`], for tokens that end at the offset `end`.
    #[inline]
    pub(crate) fn run_tokens_if_deterministic<L: Listener<Mark: Default, Error = Stop>>(
        &self,
        tokens: &[Token],
        end: usize,
        goal: Goal,
        listener: &mut L,
    ) -> Result<bool> {
        let Some(parser) = self.deterministic(end.max(tokens.len()))? else { return Ok(false) };
        parser.run(Supplied { tokens, lex_error: None }.source(end), goal, listener)
    }

    /// The derivation of `text`, if an LR parser can show that there is no other.
    pub fn only_derivation_of_text(&self, text: Text, goal: Goal) -> Result<Option<Derivation>> {
        let mut derivation = Derivation::default();
        Ok(self.run_text_if_deterministic(text, goal, &mut derivation)?.then_some(derivation))
    }

    /// Like [`Self::only_derivation_of_text`], for tokens that end at the offset `end`.
    pub fn only_derivation_of_tokens(
        &self,
        tokens: &[Token],
        end: usize,
        goal: Goal,
    ) -> Result<Option<Derivation>> {
        let mut derivation = Derivation::default();
        let is_complete = self.run_tokens_if_deterministic(tokens, end, goal, &mut derivation)?;
        Ok(is_complete.then_some(derivation))
    }
}

/// Gives the next token for as long as only one can come next.
struct OnlyTokens<'a> {
    terminals: &'a DynamicTerminals,
    acceptable: &'a BitRows,
    scanner: &'a mut Scanner,
    text: Text<'a>,
    position: usize,
    throttle: Throttle,
}

impl TokenSource<StateId> for OnlyTokens<'_> {
    type Error = Stop;

    /// Tries the acceptable terminals here, and again after each ignored text that follows.
    #[inline(always)]
    fn next(&mut self, state: StateId) -> Result<Token, Stop> {
        self.throttle.step().map_err(Stop::Failed)?;
        let acceptable = self.acceptable.row(state.index());
        let give_up = Stop::NoMatch(self.position);
        let mut found = None;
        let mut start = self.position;
        loop {
            let class = self.terminals.class_at(self.scanner, self.text, start);
            let mut ignored_end = None;
            for index in 0..self.scanner.candidates(class).all.len() {
                let terminal = self.scanner.candidates(class).all[index];
                let is_acceptable = bits::contains(acceptable, terminal);
                let is_ignored = self.terminals.is_ignored(terminal);
                if !is_acceptable && !is_ignored {
                    continue;
                }
                let end = if terminal == Grammar::END {
                    start
                } else {
                    match self.terminals.match_candidate(self.scanner, self.text, terminal, start) {
                        Ok(Some(end)) => end,
                        Ok(None) => continue,
                        Err(error) => return Err(Stop::Failed(error)),
                    }
                };
                if is_acceptable && found.replace(Token { terminal, start, end }).is_some() {
                    return Err(give_up);
                }
                if is_ignored && ignored_end.replace(end).is_some_and(|other| other != end) {
                    return Err(give_up);
                }
            }
            let Some(end) = ignored_end else { break };
            start = end;
        }
        let token = found.ok_or(give_up)?;
        self.position = token.end;
        Ok(token)
    }
}
