//! Tokens that come from a [`Lexer`] or from the caller, and not from a grammar's own patterns.

use super::{Stop, Token, TokenSource};
use crate::{Grammar, Terminal};
use crate::{StateId, TerminalId};
use hashbrown::HashMap;
use lexloom_core::cancel;
use lexloom_core::{Error, Result, Text};
use lexloom_lexer::{Columns, Lexer};

/// Tokens between two checks for cancellation.
const PERIOD: usize = 1 << 16;

/// Finds a grammar's terminals by their names and their literal texts.
pub struct Vocabulary {
    names: HashMap<Box<[u8]>, TerminalId>,
    literals: HashMap<Box<[u8]>, TerminalId>,
    /// What stands for any other token.
    undefined: TerminalId,
    ignored: Vec<TerminalId>,
}

impl Vocabulary {
    pub fn new(grammar: &Grammar, undefined: TerminalId) -> Self {
        let (mut names, mut literals) = (HashMap::new(), HashMap::new());
        for (index, terminal @ Terminal { name, .. }) in
            grammar.terminal_ids().zip(&grammar.terminals)
        {
            // Only the parser itself makes these.
            if index == Grammar::END || Some(index) == grammar.conventions.error {
                continue;
            }
            names.insert(name.as_bytes().into(), index);
            if let Some(text) = terminal.fixed_text() {
                // Of `'+'` and an alias `"+"`, the character has the better claim.
                let claim = literals.entry(text.as_bytes().into()).or_insert(index);
                *claim = if name.starts_with('\'') { index } else { *claim };
            }
        }
        let ignored =
            grammar.terminal_ids().zip(&grammar.terminals).filter(|(_, own)| own.is_ignored);
        Self { names, literals, undefined, ignored: ignored.map(|(index, _)| index).collect() }
    }

    /// The terminal with this name, or else with this literal text.
    pub fn named(&self, name: &[u8]) -> Option<TerminalId> {
        self.names.get(name).or_else(|| self.literals.get(name)).copied()
    }

    /// The terminal of a lexer's token: by its rule's name, or else by its text.
    pub fn of_token(&self, lexer: &Lexer, tag: u32, text: &[u8]) -> TerminalId {
        self.by_rule(lexer, tag).unwrap_or_else(|| self.by_text(lexer, tag, text))
    }

    fn by_rule(&self, lexer: &Lexer, tag: u32) -> Option<TerminalId> {
        match lexer.namesake(tag).checked_sub(lexer.rule_count()) {
            None => self.named(lexer.name(tag).as_bytes()),
            // A keyword of no rule's kind, or text that no rule matches.
            Some(0) => None,
            Some(_) => Some(self.undefined),
        }
    }

    fn by_text(&self, lexer: &Lexer, tag: u32, text: &[u8]) -> TerminalId {
        let is_keyword = tag as usize >= lexer.rule_count();
        let by_name = || self.named(text).or_else(|| self.named(&text.to_ascii_uppercase()));
        let found = self.literals.get(text).copied().or_else(|| is_keyword.then(by_name)?);
        found.unwrap_or(self.undefined)
    }

    /// The terminal of each token that `lexer` found in `text`.
    pub fn translate(&self, lexer: &Lexer, text: Text, columns: &Columns) -> Result<Vec<Token>> {
        let (rules, spans) = (lexer.rule_count(), columns.spans());
        // A lexer may have far more rules than a short text has tokens.
        let (mut by_rule, mut buffer) = (vec![None; rules + 2], Vec::new());
        let mut tokens = Vec::new();
        lexloom_core::memory::reserve(&mut tokens, spans.tags().len());
        for ((&tag, &start), &end) in spans.tags().iter().zip(spans.starts()).zip(spans.ends()) {
            let named =
                by_rule[lexer.namesake(tag)].get_or_insert_with(|| self.by_rule(lexer, tag));
            let by_text = || self.by_text(lexer, tag, text.slice(start..end).to_utf8(&mut buffer));
            let terminal = named.unwrap_or_else(by_text);
            if self.ignored.contains(&terminal) {
                continue;
            }
            tokens.push(Token { terminal, start, end });
            if tokens.len() % PERIOD == 0 {
                cancel::check()?;
            }
        }
        Ok(tokens)
    }
}

/// Ready tokens for a parse.
#[derive(Clone, Copy)]
pub struct Supplied<'a> {
    /// The tokens, without one for the end.
    pub tokens: &'a [Token],
    /// Why there are no more, if the text did not end there.
    pub fault: Option<&'a Error>,
}

pub struct Supply<'a> {
    pub supplied: Supplied<'a>,
    pub taken: usize,
    /// The length of the text.
    pub end: usize,
}

impl TokenSource for Supply<'_> {
    type Error = Stop;

    #[inline(always)]
    fn next(&mut self, _: StateId) -> Result<Token, Stop> {
        self.taken += 1;
        if self.taken.is_multiple_of(PERIOD) {
            cancel::check().map_err(Stop::Failed)?;
        }
        match (self.supplied.tokens.get(self.taken - 1), self.supplied.fault) {
            (Some(&token), _) => Ok(token),
            (None, Some(fault)) => Err(Stop::Failed(fault.clone())),
            (None, None) => Ok(Token { terminal: Grammar::END, start: self.end, end: self.end }),
        }
    }
}
