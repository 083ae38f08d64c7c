//! One derivation, as the steps that an LR parser would take for it.

use super::Earley;
use crate::run::{Frame, Listener};
use crate::tokens::Stop;
use crate::{Grammar, ProductionId, Token};
use lexloom_core::cancel::Throttle;
use lexloom_core::memory;

/// A step of a [`Derivation`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DerivationStep {
    /// Takes the next token.
    Shift,
    /// Replaces the last symbols with the rule of this production.
    Reduce(ProductionId),
}

/// The tree of an input, in postfix order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Derivation {
    /// The tokens, in the order of the text.
    pub tokens: Vec<Token>,
    /// The productions, and [`Self::SHIFT`] for each token.
    pub(super) steps: Vec<ProductionId>,
}

impl Derivation {
    const SHIFT: ProductionId = ProductionId(u32::MAX);

    /// The steps.
    #[inline]
    pub fn steps(&self) -> impl ExactSizeIterator<Item = DerivationStep> {
        self.steps.iter().map(|&step| match step {
            Self::SHIFT => DerivationStep::Shift,
            production => DerivationStep::Reduce(production),
        })
    }

    #[inline(always)]
    pub(super) fn push_token(&mut self, token: Token) {
        memory::push(&mut self.tokens, token);
        memory::push(&mut self.steps, Self::SHIFT);
    }

    #[inline(always)]
    pub(super) fn push_production(&mut self, production: ProductionId) {
        memory::push(&mut self.steps, production);
    }
}

/// Records the steps of an LR parser.
impl Listener for Derivation {
    type Mark = ();
    type Error = Stop;
    const SKIPS_UNITS: bool = true;

    fn mark(&self, _: Token) {}

    #[inline(always)]
    fn shift(&mut self, token: Token, _: bool) -> Result<(), Stop> {
        self.push_token(token);
        Ok(())
    }

    #[inline(always)]
    fn reduce(&mut self, production: ProductionId, (): (), _: &[Frame<()>]) -> Result<(), Stop> {
        self.push_production(production);
        Ok(())
    }
}

impl Earley {
    /// Tells `listener` of each step of `derivation`, whose input ends at the offset `end`.
    #[inline]
    pub(crate) fn replay<L: Listener<Error = Stop>>(
        &self,
        derivation: &Derivation,
        end: usize,
        listener: &mut L,
    ) -> Result<(), Stop> {
        let end = Token { terminal: Grammar::END, start: end, end };
        let mut tokens = derivation.tokens.iter().copied();
        let mut next = tokens.next().unwrap_or(end);
        let mut stack = Vec::with_capacity(32);
        let mut throttle = Throttle::default();
        for step in derivation.steps() {
            let DerivationStep::Reduce(production) = step else {
                memory::push(&mut stack, Frame::without_state(listener.mark(next)));
                listener.shift(next, self.may_keep[next.terminal])?;
                next = tokens.next().unwrap_or(end);
                throttle.step().map_err(Stop::Failed)?;
                continue;
            };
            let base = stack.len() - self.grammar.productions[production].parts.len();
            match stack.get(base) {
                Some(first) => {
                    listener.reduce(production, first.mark, &stack[base..])?;
                    stack.truncate(base + 1);
                }
                None => {
                    let mark = listener.mark(next);
                    listener.reduce(production, mark, &[])?;
                    memory::push(&mut stack, Frame::without_state(mark));
                }
            }
        }
        Ok(())
    }
}
