//! One block of text, as the list of places where a sequential machine acts.

use super::block::{Aligned, CAPACITY};
use super::classify::{classify, pair_up};
use super::compress::list_events;
use super::walk::{Shape, walk_exactly};
use crate::Take;
use crate::automaton::{Alphabet, Automaton, Table};
use fearless_simd::dispatch;
use lexloom_core::Text;

/// The code of each action, and its place.
pub type Events<'a> = (&'a [u8], &'a [u16]);

pub struct MachineBlock {
    marks: Aligned<[u8; CAPACITY]>,
    /// What `marks` held before the walk.
    symbols: Aligned<[u8; CAPACITY]>,
    codes: [u8; CAPACITY],
    places: [u16; CAPACITY],
    events: usize,
}

impl MachineBlock {
    pub fn new() -> Box<Self> {
        Box::new(Self {
            marks: Aligned([0; _]),
            symbols: Aligned([0; _]),
            codes: [0; _],
            places: [0; _],
            events: 0,
        })
    }

    /// Walks the first part of `rest` from `state`, and moves that on. Gives the part's length too.
    /// `table` must have a column for each class of the automaton's alphabet.
    pub fn walk(
        &mut self,
        automaton: &Automaton,
        table: &Table,
        state: &mut u32,
        rest: Text,
        sink: &mut dyn Take,
    ) -> (usize, Events<'_>) {
        assert_eq!(table.width(), automaton.alphabet.row_len());
        let Self { marks: Aligned(marks), symbols: Aligned(symbols), codes, places, events } = self;
        let (shape, level) = (Shape::fitting(rest.len()), automaton.tuning.level);
        let len = rest.floor_boundary(rest.len().min(shape.len()));
        dispatch!(level, simd => {
            classify(simd, &automaton.alphabet, rest.slice(0..len), marks, places);
            marks[len..shape.len()].fill(Alphabet::STAY as u8);
            if table.takes_pairs() {
                pair_up(simd, &mut marks[..shape.len()], table.width() as u16);
            }
        });
        let ([a, b, c], row) = (sink.upcoming(*events / 2), table.offset(*state));
        let upcoming = &mut [rest.slice(len..rest.len().min(2 * len)).upcoming(), a, b, c];
        // SAFETY: the symbols come from an alphabet as wide as the table, cover the shape, and are
        // paired just if the table wants that.
        let row = unsafe { walk_exactly(table, row, (shape, len), [marks, symbols], upcoming) };
        *state = table.row(row);
        *events = dispatch!(level, simd => list_events(simd, marks, len, codes, places));
        (len, (&codes[..*events], &places[..*events]))
    }
}
