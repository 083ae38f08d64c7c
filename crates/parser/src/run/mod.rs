//! Stepping through the tables. Nothing here knows a tree.

mod machine;
mod pages;
mod program;
mod recovery;
mod shortcuts;

pub use machine::{Fed, Frame, Machine};
pub use program::Program;
pub use recovery::Mistake;

use crate::ProductionId;
use crate::{Stop, Token};

/// Hears of each step of a parse.
pub trait Events {
    /// What the stack keeps beside each state.
    type Mark: Copy;
    /// Why a parse may fail.
    type Error: From<Stop>;
    /// Whether reductions that leave a tree as it is may go unreported.
    const SKIPS_UNITS: bool = false;

    /// The mark of a symbol that starts with, or is empty and stands before, the token `next`.
    fn mark(&self, next: Token) -> Self::Mark;
    /// A token is taken. If `may_stay` is false, no tree keeps it here.
    fn shift(&mut self, token: Token, may_stay: bool) -> Result<(), Self::Error>;
    /// The symbols of `parts` become one, which has the mark `first`.
    fn reduce(
        &mut self,
        production: ProductionId,
        first: Self::Mark,
        parts: &[Frame<Self::Mark>],
    ) -> Result<(), Self::Error>;
    /// The last symbol, which has this mark, is dropped so that `error` can be shifted. The span of
    /// that token may be widened over it.
    fn discard(&mut self, _mark: Self::Mark, _error: &mut Token) {}
    /// Called now and then during a long run of reductions.
    fn pause(&mut self) -> Result<(), Self::Error> {
        Ok(())
    }
}

/// One step of a parse.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// A token is taken.
    Shift(Token),
    /// The last symbols become one, by this production.
    Reduce(ProductionId),
    /// The last symbol is dropped, so that yacc's `error` can be shifted.
    Discard,
}

impl<F: FnMut(Event)> Events for F {
    type Mark = ();
    type Error = Stop;

    fn mark(&self, _: Token) {}

    #[inline]
    fn shift(&mut self, token: Token, _: bool) -> Result<(), Stop> {
        self(Event::Shift(token));
        Ok(())
    }

    #[inline]
    fn reduce(&mut self, production: ProductionId, (): (), _: &[Frame<()>]) -> Result<(), Stop> {
        self(Event::Reduce(production));
        Ok(())
    }

    fn discard(&mut self, (): (), _: &mut Token) {
        self(Event::Discard);
    }
}
