//! Why a parse ends without a forest.

use super::chart::Chart;
use super::items::{Items, Next};
use crate::tokens::Stop;
use crate::{Grammar, ProductionId, TerminalId};
use lexloom_core::Error;

/// Why there is no forest.
#[derive(Debug)]
pub enum Halt {
    /// The input is not in the language.
    Rejected(Rejection),
    /// The parse was cancelled, or passed a limit.
    Failed(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// A syntax error.
#[derive(Debug)]
pub struct Rejection {
    /// Either [`Stop::NoMatch`] or [`Stop::Unexpected`]. The latter may hold the end of the input.
    pub stop: Stop,
    /// The items that waited for a terminal there, in the order in which they were added.
    pub items: Vec<WaitingItem>,
    /// Whether the input could have ended there.
    pub could_end: bool,
}

/// An item that waits for a terminal.
#[derive(Clone, Copy, Debug)]
pub struct WaitingItem {
    /// Its production.
    pub production: ProductionId,
    /// The number of symbols before its dot.
    pub symbols: u32,
    /// Where its production starts: an offset in a text, or an index in a list of tokens.
    pub start: usize,
    /// The terminal after its dot.
    pub terminal: TerminalId,
}

impl Rejection {
    /// The last column of `chart` must have been filled without lookahead.
    pub(super) fn new(stop: Stop, chart: &Chart, items: &Items) -> Self {
        let waiting = chart.to_scan.iter().map(|item| {
            let Next::Terminal(terminal) = items.next[item.dot] else {
                unreachable!("an item in `to_scan` waits for a terminal");
            };
            WaitingItem {
                production: items.production[item.dot],
                symbols: items.symbols_before(item.dot),
                start: chart.columns[item.origin as usize].position as usize,
                terminal,
            }
        });
        Self { stop, items: waiting.collect(), could_end: chart.root().is_some() }
    }

    /// The terminals that would have been accepted, each once, with the end of the input last.
    pub fn expected(&self) -> Vec<TerminalId> {
        let mut terminals: Vec<_> = self.items.iter().map(|item| item.terminal).collect();
        terminals.sort_unstable();
        terminals.dedup();
        if self.could_end {
            terminals.push(Grammar::END);
        }
        terminals
    }
}
