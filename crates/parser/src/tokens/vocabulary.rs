//! Maps names, and the tokens of a [`Lexer`], to a grammar's terminals.

use super::Token;
use crate::{Grammar, TerminalId};
use hashbrown::HashMap;
use lexloom_core::{Result, Text, cancel, memory};
use lexloom_lexer::unstable::{ColumnsExt, Labels, Tag, labels};
use lexloom_lexer::{Columns, Lexer};

/// The number of tokens between two checks for cancellation.
const CANCEL_PERIOD: usize = 1 << 16;

/// Finds a grammar's terminals by their names and their literal texts.
pub struct Vocabulary {
    names: HashMap<Box<[u8]>, TerminalId>,
    literals: HashMap<Box<[u8]>, TerminalId>,
    /// The terminal that stands for any token which the grammar lacks.
    undefined: TerminalId,
    ignored: Vec<TerminalId>,
}

impl Vocabulary {
    pub fn new(grammar: &Grammar, undefined: TerminalId) -> Self {
        let mut names = HashMap::new();
        let mut literals = HashMap::new();
        for (id, terminal) in grammar.terminal_ids().zip(&grammar.terminals) {
            // Only the parser itself makes these two.
            if id == Grammar::END || Some(id) == grammar.conventions.error {
                continue;
            }
            names.insert(terminal.name.as_bytes().into(), id);
            if let Some(text) = terminal.fixed_text() {
                // The first terminal with a text gets it, but yacc's `'+'` beats an alias `"+"`.
                let holder = literals.entry(text.as_bytes().into()).or_insert(id);
                if terminal.name.starts_with('\'') {
                    *holder = id;
                }
            }
        }
        let ignored = grammar.terminal_ids().filter(|&id| grammar.terminals[id].is_ignored);
        Self { names, literals, undefined, ignored: ignored.collect() }
    }

    /// The terminal with this name, or else with this literal text.
    pub fn named(&self, name: &[u8]) -> Option<TerminalId> {
        self.names.get(name).or_else(|| self.literals.get(name)).copied()
    }

    /// The terminal of a lexer's token: by its rule's name, or else by its text.
    pub fn of_token(&self, lexer: &Lexer, tag: Tag, text: &[u8]) -> TerminalId {
        self.by_rule(labels(lexer), tag).unwrap_or_else(|| self.by_text(tag, text))
    }

    /// Returns `None` if the token's text must decide.
    fn by_rule(&self, labels: &Labels, tag: Tag) -> Option<TerminalId> {
        match labels.name_index(tag).checked_sub(labels.rule_count()) {
            None => self.named(labels.name(tag).as_bytes()),
            // The token is a keyword whose kind no rule has.
            Some(0) => None,
            // The token is text that no rule matches.
            Some(_) => Some(self.undefined),
        }
    }

    fn by_text(&self, tag: Tag, text: &[u8]) -> TerminalId {
        if let Some(&terminal) = self.literals.get(text) {
            return terminal;
        }
        let is_keyword = tag.rule().is_none();
        if !is_keyword {
            return self.undefined;
        }
        let by_name = self.named(text).or_else(|| self.named(&text.to_ascii_uppercase()));
        by_name.unwrap_or(self.undefined)
    }

    /// Converts the tokens that `lexer` found in `text`, and leaves out those that the grammar ignores.
    pub fn translate(&self, lexer: &Lexer, text: Text, columns: &Columns) -> Result<Vec<Token>> {
        let labels = labels(lexer);
        let spans = ColumnsExt::spans(columns);
        // This cache is filled lazily, since a lexer may have far more rules than a text has tokens.
        let mut by_rule = vec![None; labels.rule_count() + 2];
        let mut buffer = Vec::new();
        let mut tokens = Vec::new();
        memory::reserve(&mut tokens, spans.tags().len());
        for ((&tag, &start), &end) in spans.tags().iter().zip(spans.starts()).zip(spans.ends()) {
            let tag = Tag(tag);
            let cached = &mut by_rule[labels.name_index(tag)];
            let terminal = match *cached.get_or_insert_with(|| self.by_rule(labels, tag)) {
                Some(terminal) => terminal,
                None => self.by_text(tag, text.slice(start..end).to_utf8(&mut buffer)),
            };
            if self.ignored.contains(&terminal) {
                continue;
            }
            tokens.push(Token { terminal, start, end });
            if tokens.len() % CANCEL_PERIOD == 0 {
                cancel::check()?;
            }
        }
        Ok(tokens)
    }
}
