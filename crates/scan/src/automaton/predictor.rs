//! Better guesses for the streams of a walk, learnt from the text.
//!
//! Under rules that match anything, a stream that starts inside a string takes every string for
//! the gap between two, and never meets an error that would put it right. But it soon takes a
//! transition that the true scan never takes. Hints send those to the state that most often
//! follows their symbol. A guess never changes a result, only how much must be matched exactly.

use super::Table;
use std::sync::Arc;

/// The symbols that a guess is made from.
const CONTEXT: usize = 64;
/// The symbols over which a wrong guess is followed.
const HORIZON: usize = 512;

/// The next row by row and symbol, like the table but for unlikely transitions.
pub struct Hints {
    next: Vec<u32>,
    width: usize,
}

impl Hints {
    /// Learns from `symbols`, before which a token truly starts in the row `start`. Gives whichever
    /// does clearly best on symbols held back: no hints, the `old` ones, or new ones.
    pub fn learn(
        table: &Table,
        start: u32,
        symbols: &[u8],
        old: Option<Arc<Self>>,
    ) -> Option<Arc<Self>> {
        let width = table.width();
        let plain = Self { next: table.next_rows(), width };
        let mut rows = vec![start];
        symbols.iter().for_each(|&symbol| rows.push(plain.step(rows[rows.len() - 1], symbol)));

        let taught = symbols.len() * 2 / 3;
        let mut was_taken = vec![false; plain.next.len()];
        let mut arrivals = vec![0u32; plain.next.len()];
        let mut likeliest = vec![(0, 0); width];
        for (pair, symbol) in
            rows.windows(2).zip(symbols[..taught].iter().map(|&symbol| usize::from(symbol)))
        {
            was_taken[pair[0] as usize * width + symbol] = true;
            let count = &mut arrivals[pair[1] as usize * width + symbol];
            *count += 1;
            likeliest[symbol] = likeliest[symbol].max((*count, pair[1]));
        }
        // Symbol 0 stands for no character, and so must go on leaving the row as it is.
        likeliest[0] = (0, 0);
        let cells = plain.next.iter().zip(was_taken).zip(likeliest.iter().cycle());
        let next = cells.map(
            |((&next, was_taken), &(count, likely))| {
                if was_taken || count == 0 { next } else { likely }
            },
        );
        let new = Self { next: next.collect(), width };

        // Taking a comment for code costs little, and code for a comment much. So this counts the
        // changes of row that the exact scanner must make before the walk meets the truth.
        let cost = |hints: &Self| {
            let cost_at = |at: usize| {
                let [mut row] = hints.guess(start, symbols, [at]);
                let wrong = (at..symbols.len().min(at + HORIZON)).take_while(|&at| {
                    let next = plain.step(row, symbols[at]);
                    std::mem::replace(&mut row, next) != rows[at]
                });
                wrong.filter(|&at| rows[at] != rows[at + 1]).count()
            };
            (taught + CONTEXT..symbols.len()).step_by(CONTEXT).map(cost_at).sum::<usize>()
        };
        let (without, with_old) = (cost(&plain), old.as_deref().map(cost));
        let (kept, least) = match with_old {
            Some(with_old) if with_old <= 2 * without => (old, with_old),
            _ => (None, without),
        };
        if 2 * cost(&new) < least { Some(Arc::new(new)) } else { kept }
    }

    /// The likely row at each of `places`, which must have [`CONTEXT`] symbols before them.
    pub fn guess<const N: usize>(
        &self,
        start: u32,
        symbols: &[u8],
        places: [usize; N],
    ) -> [u32; N] {
        let mut rows = [start; N];
        for back in (1..=CONTEXT).rev() {
            for (row, place) in rows.iter_mut().zip(places) {
                *row = self.step(*row, symbols[place - back]);
            }
        }
        rows
    }

    #[inline]
    fn step(&self, row: u32, symbol: u8) -> u32 {
        self.next[row as usize * self.width + usize::from(symbol)]
    }
}
