//! The LR driver, which steps through the tables. Nothing here knows a tree.

mod cell;
mod machine;
mod pages;
mod program;
mod recovery;
mod shortcuts;

pub use machine::{Fed, Frame, Machine};
pub use program::{Hints, Program};

use crate::tokens::Stop;
use crate::{ProductionId, Token};

/// Is told of each step of a parse.
pub trait Listener {
    /// What the machine's stack keeps for the listener beside each state.
    type Mark: Copy;
    /// Why a parse may fail.
    type Error: From<Stop>;
    /// Whether the machine may skip the reductions that `Hints::is_unit` names.
    const SKIPS_UNITS: bool = false;

    /// The mark of a symbol that starts with the token `next`, or is empty and stands before it.
    fn mark(&self, next: Token) -> Self::Mark;
    /// The machine shifts `token`. The flag is `Hints::may_keep_token` of the state that it enters.
    fn shift(&mut self, token: Token, may_be_kept: bool) -> Result<(), Self::Error>;
    /// The machine reduces the symbols of `frames` to one symbol, which has the mark `first`.
    fn reduce(
        &mut self,
        production: ProductionId,
        first: Self::Mark,
        frames: &[Frame<Self::Mark>],
    ) -> Result<(), Self::Error>;
    /// The machine pops the symbol with this mark, so that it can shift yacc's `error` token. The
    /// listener may widen the span of that token over the symbol.
    fn discard(&mut self, _mark: Self::Mark, _error: &mut Token) {}
    /// Is called now and then during a long run of reductions, so that the listener can cancel it.
    fn pause(&mut self) -> Result<(), Self::Error> {
        Ok(())
    }
}

/// One step of a parse.
///
/// ```
/// use lexloom_parser::{Event, Parser};
///
/// let parser = Parser::new(r#"start: "a" "b""#)?;
/// let mut events = Vec::new();
/// parser.events("ab", |event| events.push(event))?;
/// assert!(matches!(events[..], [Event::Shift(_), Event::Shift(_), Event::Reduce(_)]));
/// # Ok::<(), lexloom_parser::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// The parser shifts this token.
    Shift(Token),
    /// The parser reduces the last symbols by this production.
    Reduce(ProductionId),
    /// The parser drops the last symbol, so that it can shift yacc's `error` token.
    Discard,
}

impl<F: FnMut(Event)> Listener for F {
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
