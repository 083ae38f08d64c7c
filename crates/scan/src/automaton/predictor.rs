//! Predicts the state in the middle of a text, from a sample of the same text.
//!
//! The kernel starts most segments of a block from a guessed state. A wrong guess usually corrects
//! itself, at the next error if not before. But rules that match anything have no errors: a segment
//! that starts inside a string then takes every string for the gap between two, for ever.
//!
//! Such a segment does soon take a transition that the true scan never takes. A predictor is a copy
//! of the table in which those transitions lead to the state that most often follows their symbol.
//! A guess never changes a result. It only changes how much text the exact matcher must read.

use std::sync::Arc;

/// The number of symbols that a guess is made from.
const CONTEXT: usize = 64;
/// The number of symbols over which a wrong guess is followed, to measure its cost.
const HORIZON: usize = 512;

/// A state of a [`Table`](super::Table), as the index of its row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub struct Row(pub u32);

impl Row {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

pub struct Predictor {
    /// The next row, by row and symbol.
    next: Vec<Row>,
    width: usize,
}

/// Some text, with the states that a scan from a true token boundary passes through.
struct Sample<'a> {
    /// The table's own transitions.
    table: &'a Predictor,
    symbols: &'a [u8],
    /// The row before each symbol, and after the last.
    rows: Vec<Row>,
    /// The symbols before this index are for training. The others are held out for evaluation.
    training_len: usize,
}

impl Predictor {
    /// The predictor that follows these transitions, which have `width` columns, unchanged.
    pub(super) fn new(next: Vec<Row>, width: usize) -> Self {
        Self { next, width }
    }

    /// Trains a variant of this unchanged predictor on `symbols`, before which a token truly starts
    /// in the row `start`. Returns whichever does clearly best: the new one, the `old` one, or none.
    pub(super) fn train(
        &self,
        start: Row,
        symbols: &[u8],
        old: Option<Arc<Self>>,
    ) -> Option<Arc<Self>> {
        let mut rows = vec![start];
        for &symbol in symbols {
            rows.push(self.step(rows[rows.len() - 1], symbol));
        }
        let sample = Sample { table: self, symbols, rows, training_len: symbols.len() * 2 / 3 };
        let new = sample.fit();

        // The sample is small, so only a difference of a factor of two changes the choice.
        let cost_without = sample.cost_of(self);
        let (best, best_cost) = match old.as_deref().map(|old| sample.cost_of(old)) {
            Some(old_cost) if old_cost <= 2 * cost_without => (old, old_cost),
            _ => (None, cost_without),
        };
        if 2 * sample.cost_of(&new) < best_cost { Some(Arc::new(new)) } else { best }
    }

    /// The likely row at each of `positions`, which must have [`CONTEXT`] symbols before them.
    pub fn guess<const N: usize>(
        &self,
        start: Row,
        symbols: &[u8],
        positions: [usize; N],
    ) -> [Row; N] {
        let mut rows = [start; N];
        for distance in (1..=CONTEXT).rev() {
            for (row, position) in rows.iter_mut().zip(positions) {
                *row = self.step(*row, symbols[position - distance]);
            }
        }
        rows
    }

    #[inline]
    fn step(&self, row: Row, symbol: u8) -> Row {
        self.next[row.index() * self.width + usize::from(symbol)]
    }
}

impl Sample<'_> {
    /// Redirects each transition that the training text never takes.
    fn fit(&self) -> Predictor {
        let Predictor { next, width } = self.table;
        let mut was_taken = vec![false; next.len()];
        // How often each row was reached on each symbol.
        let mut arrivals = vec![0u32; next.len()];
        // For each symbol, the highest such count and its row.
        let mut commonest: Vec<Option<(u32, Row)>> = vec![None; *width];
        for (step, &symbol) in self.rows.windows(2).zip(&self.symbols[..self.training_len]) {
            let (from, to, symbol) = (step[0], step[1], usize::from(symbol));
            was_taken[from.index() * width + symbol] = true;
            let count = &mut arrivals[to.index() * width + symbol];
            *count += 1;
            commonest[symbol] = commonest[symbol].max(Some((*count, to)));
        }
        // Symbol 0 is the filler, which must go on leaving every row as it is.
        commonest[0] = None;

        let mut next = next.clone();
        let cells = next.iter_mut().zip(was_taken).zip(commonest.iter().cycle());
        for ((next, was_taken), commonest) in cells {
            if !was_taken && let Some((_, row)) = commonest {
                *next = *row;
            }
        }
        Predictor { next, width: *width }
    }

    /// The total cost of the guesses of `predictor` at regular positions in the held-out text.
    ///
    /// Mistaking a comment for code costs little, and mistaking code for a comment costs much. So a
    /// guess costs the changes of row that the true scan makes before the guessed walk joins it.
    fn cost_of(&self, predictor: &Predictor) -> usize {
        let Self { table, symbols, rows, training_len } = self;
        let mut cost = 0;
        for position in (training_len + CONTEXT..symbols.len()).step_by(CONTEXT) {
            let [mut row] = predictor.guess(rows[0], symbols, [position]);
            for at in position..symbols.len().min(position + HORIZON) {
                if row == rows[at] {
                    break;
                }
                cost += usize::from(rows[at] != rows[at + 1]);
                row = table.step(row, symbols[at]);
            }
        }
        cost
    }
}
