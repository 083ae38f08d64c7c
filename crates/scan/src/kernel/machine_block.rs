//! One block of text, as the list of positions at which a sequential machine has an action.

use super::TokenSink;
use super::block::{Aligned, CAPACITY};
use super::classify::{classify, pair_up};
use super::compress::list_events;
use super::walk::{Shape, walk_exactly};
use crate::automaton::{Alphabet, CompiledRules, Row, Table};
use fearless_simd::dispatch;
use lexloom_core::Text;
use lexloom_core::memory::PrefetchRange;

/// The steps of one block that have an action.
#[derive(Clone, Copy)]
pub struct Events<'a> {
    pub codes: &'a [u8],
    /// The position of each, relative to the start of the block.
    pub offsets: &'a [u16],
}

/// The buffers for one block.
pub struct MachineBlock {
    /// The buffer that the passes work in: first the symbols, and after the walk the codes.
    symbols: Aligned<[u8; CAPACITY]>,
    scratch: Aligned<[u8; CAPACITY]>,
    codes: [u8; CAPACITY],
    offsets: [u16; CAPACITY],
    event_count: usize,
}

impl MachineBlock {
    pub fn new() -> Box<Self> {
        Box::new(Self {
            symbols: Aligned([0; _]),
            scratch: Aligned([0; _]),
            codes: [0; _],
            offsets: [0; _],
            event_count: 0,
        })
    }

    /// Walks as much of `rest` as fits in a block, starting in `state`, which it updates. Returns the
    /// number of units walked, and the events. `table` must be for the alphabet of `rules`.
    pub fn walk(
        &mut self,
        rules: &CompiledRules,
        table: &Table,
        state: &mut Row,
        rest: Text,
        sink: &mut dyn TokenSink,
    ) -> (usize, Events<'_>) {
        assert_eq!(table.width(), rules.alphabet.row_len());
        let Self { symbols: Aligned(symbols), scratch: Aligned(scratch), codes, offsets, .. } =
            self;
        let level = rules.tuning.level;
        let shape = Shape::fitting(rest.len());
        let len = rest.floor_boundary(rest.len().min(shape.len()));
        dispatch!(level, simd => {
            classify(simd, &rules.alphabet, rest.slice(0..len), symbols, offsets);
            symbols[len..shape.len()].fill(Alphabet::FILLER as u8);
            if table.takes_pairs() {
                pair_up(simd, &mut symbols[..shape.len()], table.width() as u16);
            }
        });

        // A word usually has two events, and this block will be much like the last.
        let [tags, starts, ends] = sink.before_block(self.event_count / 2);
        let next_text = rest.slice(len..rest.len().min(2 * len));
        let prefetches = &mut [PrefetchRange::of_text(next_text), tags, starts, ends];
        let start = table.offset(*state);
        // SAFETY: the symbols come from an alphabet as wide as the table, they cover the shape, and
        // they are paired just if the table takes pairs. The row comes from `Table::offset`.
        let end = unsafe { walk_exactly(table, start, shape, len, symbols, scratch, prefetches) };
        *state = table.row_at(end);

        let count = dispatch!(level, simd => list_events(simd, symbols, len, codes, offsets));
        self.event_count = count;
        (len, Events { codes: &codes[..count], offsets: &offsets[..count] })
    }
}
