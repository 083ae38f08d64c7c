//! The core's table of actions, which says what each match does.

use super::automaton::{Automaton, Match, OnError, Switch};

/// The kind of an error token. The core sends it as all ones.
const ERROR_KIND: i32 = -1;

// The fields of an action's word, as `core.v` reads them. The kind takes the low 32 bits.
const STATUS_SHIFT: u32 = 32;
const SKIPS_SHIFT: u32 = 35;
const IS_GAP_SHIFT: u32 = 36;
const IS_STRICT_SHIFT: u32 = 37;
const SWITCH_SHIFT: u32 = 38;
const MODE_ROW_SHIFT: u32 = 40;

/// The values of `out_status` that come from the table. The core itself detects the other two, an
/// overrun and a fault of the stack.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Status {
    Token = 0,
    End = 1,
    NoMatch = 2,
    NotUtf8 = 3,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Action {
    status: Status,
    kind: i32,
    skip: bool,
    switch: Option<Switch>,
}

/// The row of cells at which a token starts in `mode`. These rows follow row 0.
pub fn mode_row(mode: usize) -> usize {
    1 + mode
}

impl Action {
    /// The action that sends a token of this kind, and does nothing else.
    pub fn token(kind: i32) -> Self {
        Self { status: Status::Token, kind, skip: false, switch: None }
    }

    /// The action that reports the end of the text or a fault.
    pub fn report(status: Status) -> Self {
        Self { status, ..Self::token(0) }
    }

    pub fn of_match(automaton: &Automaton, found: Match) -> Self {
        match found {
            Match::Rule(index) => {
                let rule = &automaton.rules[index];
                Self { skip: rule.skip, switch: rule.switch, ..Self::token(rule.kind) }
            }
            Match::Unmatched => match automaton.on_error {
                OnError::Raise => Self::report(Status::NoMatch),
                OnError::Token => Self::token(ERROR_KIND),
                OnError::Skip => Self { skip: true, ..Self::token(0) },
            },
        }
    }

    /// Whether the scan goes on in the same mode after this action.
    pub fn stays_in_mode(self) -> bool {
        self.status == Status::Token && self.switch.is_none()
    }

    pub fn encode(self, on_error: OnError) -> u64 {
        let (switch, row) = match self.switch {
            None => (0, 0),
            Some(Switch::Push(mode)) => (1, mode_row(mode)),
            Some(Switch::Goto(mode)) => (2, mode_row(mode)),
            Some(Switch::Pop) => (3, 0),
        };
        u64::from(self.kind as u32)
            | (self.status as u64) << STATUS_SHIFT
            | u64::from(self.skip) << SKIPS_SHIFT
            | u64::from(self.kind == ERROR_KIND) << IS_GAP_SHIFT
            | u64::from(on_error == OnError::Raise) << IS_STRICT_SHIFT
            | switch << SWITCH_SHIFT
            | (row as u64) << MODE_ROW_SHIFT
    }
}
