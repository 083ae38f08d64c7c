//! What a grammar's own tool does with it, beyond its productions.

use crate::{Grammar, Rule, Span, Terminal};
use crate::{RuleId, TerminalId};
use lexloom_core::Result;
use std::path::Path;

/// The language that a grammar is written in. Each settles conflicts in its own way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Language {
    /// Lark's.
    #[default]
    Lark,
    /// That of yacc and Bison.
    Yacc,
    /// That of Erlang's yecc.
    Yecc,
}

impl Language {
    /// The language that a file's ending stands for, and Lark's for any other.
    pub fn of_file(path: impl AsRef<Path>) -> Self {
        let ending = path.as_ref().extension().unwrap_or_default().to_ascii_lowercase();
        match ending.to_str() {
            Some("y" | "yy" | "ypp" | "yxx" | "y++" | "yacc" | "bison") => Self::Yacc,
            Some("yrl") => Self::Yecc,
            _ => Self::Lark,
        }
    }
}

impl std::str::FromStr for Language {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name {
            "lark" => Ok(Self::Lark),
            "yacc" | "bison" => Ok(Self::Yacc),
            "yecc" => Ok(Self::Yecc),
            _ => Err(format!("the language is lark, yacc or yecc, not {name:?}")),
        }
    }
}

/// The states that reduce on a token for which they have no action.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Defaults {
    /// None does.
    #[default]
    Never,
    /// Those that can do nothing but one reduction.
    Consistent,
    /// All that can reduce, unless they can shift `error`.
    Most,
}

/// How a grammar's tables are made and run.
#[derive(Clone, Debug, Default)]
pub struct Conventions {
    /// Whose rules settle conflicts.
    pub language: Language,
    /// The default reductions.
    pub defaults: Defaults,
    /// The terminal that a parser shifts in order to go on after an error.
    pub error: Option<TerminalId>,
    /// The number of shift/reduce conflicts that the grammar must have, and where it says so.
    pub expected_conflicts: Option<(usize, Span)>,
    /// Whether states count although precedence has cut every way to them.
    pub keeps_unreachable_states: bool,
    /// Where it asks for Bison's lookahead correction, which changes how errors are recovered from.
    pub lookahead_correction: Option<Span>,
}

impl Grammar {
    /// The name of the terminal that stands for any token which the grammar lacks.
    pub const UNDEFINED: &str = "$undefined";

    /// The index of [`Self::UNDEFINED`], which is added if need be.
    pub fn undefined(&mut self) -> TerminalId {
        self.terminal_named(Self::UNDEFINED).unwrap_or_else(|| {
            self.add_terminal(Terminal { name: Self::UNDEFINED.into(), ..Terminal::default() });
            TerminalId::from_index(self.terminals.len() - 1)
        })
    }

    /// Starts from the rules with these names, unless there are none.
    pub fn start_from(&mut self, names: &[String]) -> Result<()> {
        let index = |name: &String| {
            let found = self.rules.iter().position(|rule| rule.name == *name);
            let missing = || self.error(None, format!("the start rule {name} is not defined"));
            found.map(RuleId::from_index).ok_or_else(missing)
        };
        if !names.is_empty() {
            self.starts = names.iter().map(index).collect::<Result<_>>()?;
        }
        Ok(())
    }

    /// Drops the productions that the parse of no input uses.
    pub fn drop_useless(&mut self) -> Result<()> {
        let mut is_useful = self.useful_productions().into_iter();
        self.productions.retain(|_| is_useful.next() == Some(true));
        let is_barren = |&&start: &&RuleId| self.productions.iter().all(|own| own.rule != start);
        self.starts.iter().find(is_barren).map_or(Ok(()), |&start| {
            let Rule { name, written, .. } = &self.rules[start];
            Err(self.error(*written, format!("no input of finite length is a {name}")))
        })
    }

    /// Fails if Bison's parser would recover from errors in a way that ours does not.
    pub fn refuse_correction(&self) -> Result<()> {
        let span =
            self.conventions.lookahead_correction.filter(|_| self.conventions.error.is_some());
        span.map_or(Ok(()), |span| {
            let message = "%define parse.lac is not supported in a grammar with error rules";
            Err(self.error(Some(span), message).with_help("it changes how they recover"))
        })
    }
}
