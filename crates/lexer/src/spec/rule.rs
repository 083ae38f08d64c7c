//! One rule, as a user gives it.

use crate::{Action, Kind};
use std::ops::Range;

pub(crate) const MAIN_MODE: &str = "main";

/// A named pattern, and what its matches do. A pair of a name and a pattern converts into one.
#[derive(Clone, Debug)]
pub struct Rule {
    pub(crate) name: String,
    pub(crate) pattern: String,
    pub(crate) kind: Option<Kind>,
    /// Empty means the main mode.
    pub(crate) modes: Vec<String>,
    pub(crate) switches: Vec<ModeSwitch>,
    pub(crate) is_skipped: bool,
    pub(crate) action: Option<Action>,
    /// Where a rule file has the rule.
    pub(crate) site: Range<usize>,
}

#[derive(Clone, Debug)]
pub(crate) enum ModeSwitch {
    Push(String),
    Pop,
    Goto(String),
}

impl Rule {
    /// A rule of the main mode, whose kind is its index.
    pub fn new(name: impl Into<String>, pattern: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            pattern: pattern.into(),
            kind: None,
            modes: Vec::new(),
            switches: Vec::new(),
            is_skipped: false,
            action: None,
            site: 0..0,
        }
    }

    /// Gives its tokens this kind, which must not be negative.
    pub fn kind(mut self, kind: Kind) -> Self {
        self.kind = Some(kind);
        self
    }

    /// Puts the rule in this mode and not the main one. Call it again for more modes.
    pub fn mode(mut self, mode: impl Into<String>) -> Self {
        self.modes.push(mode.into());
        self
    }

    /// After a match, remembers the current mode and enters `mode`.
    pub fn push(mut self, mode: impl Into<String>) -> Self {
        self.switches.push(ModeSwitch::Push(mode.into()));
        self
    }

    /// After a match, returns to the mode last remembered.
    pub fn pop(mut self) -> Self {
        self.switches.push(ModeSwitch::Pop);
        self
    }

    /// After a match, enters `mode` in place of the current one.
    pub fn goto(mut self, mode: impl Into<String>) -> Self {
        self.switches.push(ModeSwitch::Goto(mode.into()));
        self
    }

    /// Leaves its matches out of the tokens.
    pub fn skip(mut self) -> Self {
        self.is_skipped = true;
        self
    }

    /// Gives its tokens a value.
    pub fn action(mut self, action: Action) -> Self {
        self.action = Some(action);
        self
    }
}

impl<N: Into<String>, P: Into<String>> From<(N, P)> for Rule {
    fn from((name, pattern): (N, P)) -> Self {
        Self::new(name, pattern)
    }
}
