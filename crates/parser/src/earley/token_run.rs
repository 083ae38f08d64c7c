//! Parses tokens that a lexer has found, one at a time.

use super::chart::Arrival;
use super::forest::{Forest, Link};
use super::items::{Dot, Next};
use super::lookahead::Lookahead;
use super::{Earley, Goal, Halt, Rejection, Scratch};
use crate::tokens::Stop;
use crate::{Grammar, TerminalId, Token};
use lexloom_core::memory;
use lexloom_core::pool::Pooled;

/// A parse that is under way. After an error it must not be used again.
pub struct TokenRun<'a> {
    earley: &'a Earley,
    scratch: Pooled<'a, Scratch>,
    /// The items that took the last token. Their column is filled once the next token is known.
    arrivals: Vec<Arrival>,
}

impl Earley {
    /// Starts a parse to which the caller feeds the tokens.
    pub fn begin(&self, goal: Goal) -> TokenRun<'_> {
        TokenRun { earley: self, scratch: self.scratch_for(goal), arrivals: Vec::new() }
    }

    /// All derivations of `tokens`, which end at the offset `end`.
    pub fn parse_tokens(&self, tokens: &[Token], end: usize, goal: Goal) -> Result<Forest, Halt> {
        let mut run = self.begin(goal);
        for &token in tokens {
            run.feed(token)?;
        }
        run.finish(end)
    }
}

impl TokenRun<'_> {
    /// Takes the next token, which must not be the end of the input.
    #[inline]
    pub fn feed(&mut self, token: Token) -> Result<(), Halt> {
        self.add_column(token.terminal)?;
        let chart = &mut self.scratch.chart;
        // Only the items that can take the token are viable.
        if chart.to_scan.is_empty() {
            return Err(self.reject(token));
        }
        let link = Link::token(chart.forest.tokens.len());
        memory::push(&mut chart.forest.tokens, token);
        self.arrivals.clear();
        let arrivals = chart.to_scan.iter().map(|&item| Arrival { item, token: link });
        memory::extend(&mut self.arrivals, arrivals);
        Ok(())
    }

    /// Ends the input at the offset `end`.
    pub fn finish(mut self, end: usize) -> Result<Forest, Halt> {
        self.add_column(Grammar::END)?;
        match self.scratch.chart.root() {
            Some(root) => Ok(self.scratch.chart.finish(root)?),
            None => Err(self.reject(Token { terminal: Grammar::END, start: end, end })),
        }
    }

    /// The terminals that Lark passes to a user's lexer. After the first token they are only those
    /// that directly follow the last one in some production.
    pub fn hints(&mut self) -> Vec<TerminalId> {
        let items = &self.earley.items;
        let mut dots: Vec<_> =
            self.arrivals.iter().map(|arrival| arrival.item.dot.advanced()).collect();
        if self.scratch.chart.columns.is_empty() {
            let start = self.scratch.chart.start;
            let predictions = &mut self.scratch.chart.predictions;
            let root = predictions.root(items, Lookahead::ANY);
            let range = predictions.predict(items, root.state, start).to_scan;
            dots.extend(&predictions.dots[range.start as usize..range.end as usize]);
        }
        let terminal_after = |dot: Dot| match items.next[dot] {
            Next::Terminal(terminal) => Some(terminal),
            _ => None,
        };
        dots.into_iter().filter_map(terminal_after).collect()
    }

    #[inline]
    fn add_column(&mut self, next: TerminalId) -> lexloom_core::Result<()> {
        let lookahead = self.scratch.chart.predictions.lookaheads.of_terminal(next);
        let position = self.scratch.chart.forest.tokens.len();
        self.scratch.chart.add_column(
            &self.earley.items,
            position,
            &self.arrivals,
            lookahead,
            false,
        )
    }

    /// Fills the last column again without lookahead, to learn what it could have taken.
    #[cold]
    fn reject(&mut self, token: Token) -> Halt {
        let items = &self.earley.items;
        let position = self.scratch.chart.forest.tokens.len();
        self.scratch.chart.remove_column();
        match self.scratch.chart.add_column(items, position, &self.arrivals, Lookahead::ANY, false)
        {
            Ok(()) => {
                Halt::Rejected(Rejection::new(Stop::Unexpected(token), &self.scratch.chart, items))
            }
            Err(error) => Halt::Failed(error),
        }
    }
}

impl Drop for TokenRun<'_> {
    fn drop(&mut self) {
        self.scratch.chart.release();
    }
}
