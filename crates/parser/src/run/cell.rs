//! The layout of a state's row in the table, and the encoding of an action in one cell.
//!
//! A row holds the state's id, then its action for each terminal, and then its goto for each rule.
//! The driver refers to a state by the offset of its row, which saves a multiplication at each step.

use crate::{ProductionId, TerminalId};

/// The column of the action on `terminal`.
#[inline(always)]
pub fn action_column(terminal: TerminalId) -> u32 {
    1 + terminal.0
}

/// An action. The two lowest bits say which kind it is:
///
/// | bits | action | the other bits |
/// |---|---|---|
/// | `00` | stop | which of the three constants it is |
/// | `01` | shift | whether the token may be kept, and above that the next row |
/// | `10` | reduce | the production |
/// | `11` | reduce by a unit production | the production |
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct PackedAction(pub u32);

impl PackedAction {
    pub const ERROR: Self = Self(0);
    pub const ACCEPT: Self = Self(0b100);
    /// An error from `%nonassoc`, at which the state's default reduction must not be made.
    pub const FORBIDDEN: Self = Self(0b1000);

    #[inline]
    pub fn shift(row: u32, may_keep_token: bool) -> Self {
        Self(row << 3 | u32::from(may_keep_token) << 2 | 0b01)
    }

    #[inline]
    pub fn reduce(production: ProductionId, is_unit: bool) -> Self {
        Self(production.0 << 2 | 0b10 | u32::from(is_unit))
    }

    #[inline(always)]
    pub fn is_reduce(self) -> bool {
        self.0 & 0b10 != 0
    }

    #[inline(always)]
    pub fn is_unit_reduce(self) -> bool {
        self.0 & 0b11 == 0b11
    }

    #[inline(always)]
    pub fn is_shift(self) -> bool {
        self.0 & 0b11 == 0b01
    }

    /// The production of a reduction.
    #[inline(always)]
    pub fn production(self) -> ProductionId {
        ProductionId(self.0 >> 2)
    }

    /// The row that a shift leads to.
    #[inline(always)]
    pub fn next_row(self) -> u32 {
        self.0 >> 3
    }

    /// Whether a tree may keep the token of a shift.
    #[inline(always)]
    pub fn may_keep_token(self) -> bool {
        self.0 & 0b100 != 0
    }
}

/// What the driver needs in order to reduce by one production.
#[derive(Clone, Copy)]
pub struct Reduction {
    /// The number of symbols to pop.
    pub len: u32,
    /// The column of the goto on the production's rule.
    pub goto_column: u32,
}
