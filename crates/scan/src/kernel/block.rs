//! One block of text, as the list of places where the table saw a token end.

use super::GROUP;
use super::batch::{Run, Tags, overlaid};
use super::classify::{classify, pair_up};
use super::compress::{Kept, SPARE, list_events, part_codes};
use super::walk::{Shape, Starts, walk, walk_exactly};
use crate::automaton::{Alphabet, Automaton, Table, code};
use crate::search::View;
use crate::{Take, Unmatched};
use fearless_simd::dispatch;
use lexloom_core::memory::Upcoming;
use std::ops::Range;

pub const CAPACITY: usize = Shape::Large.len() + SPARE;

/// The fewest symbols that hints are learnt from, or that count as a poor block.
const LESSON: usize = 1500;

#[repr(align(64))]
pub struct Aligned<T>(pub T);

/// Event 0 is the start of the block. Each later one is a token's end, or trouble.
pub struct Block {
    symbols: Aligned<[u8; CAPACITY]>,
    codes: [u8; CAPACITY],
    places: [u16; CAPACITY],
    kept: Kept,
    /// Where in the text the block starts.
    base: usize,
    events: usize,
    /// No event before this one is wanted any more.
    next: usize,
    /// The tokens emitted from it, which the next block will likely match.
    yielded: usize,
    /// The units in the block, and those that it has emitted or skipped.
    len: usize,
    served: usize,
    /// Blocks so far that left much to be matched exactly. Hints are sought each time that doubles,
    /// and now and then after that.
    poor_blocks: usize,
    wants_hints: bool,
}

impl Block {
    pub fn new() -> Box<Self> {
        let (symbols, kept) = (Aligned([0; _]), Kept::new());
        Box::new(Self {
            symbols,
            codes: [0; _],
            places: [0; _],
            kept,
            base: 0,
            events: 0,
            next: 0,
            yielded: 0,
            len: 0,
            served: 0,
            poor_blocks: 0,
            wants_hints: false,
        })
    }

    pub fn clear(&mut self) {
        self.events = 0;
    }

    /// Whether the block, now used up, saved less time than it took. Says so only once.
    pub fn was_wasted(&mut self) -> bool {
        std::mem::take(&mut self.events) > 0 && self.served < self.len / 16
    }

    /// Whether the block knows of anything after `at`. Places must be asked about in rising order.
    #[inline]
    pub fn reaches_past(&mut self, at: usize) -> bool {
        while self.next < self.events && self.place(self.next) < at {
            self.next += 1;
        }
        self.next + 1 < self.events
    }

    /// The first event after `at`, once [`Self::reaches_past`] has said that there is one.
    #[inline]
    pub fn place_after(&self, at: usize) -> usize {
        self.place(self.next + usize::from(self.place(self.next) == at))
    }

    /// Where in the text it ends.
    pub fn end(&self) -> usize {
        self.base + self.len
    }

    #[inline]
    fn place(&self, event: usize) -> usize {
        self.base + usize::from(self.places[event])
    }

    /// Walks the first part of `range`, as if a token started there. With `is_sure`, one does.
    pub fn fill(
        &mut self,
        automaton: &Automaton,
        mode: u32,
        view: &View,
        range: Range<usize>,
        is_sure: bool,
        sink: &mut dyn Take,
    ) {
        if self.len >= LESSON && self.served < self.len - self.len / 8 {
            self.poor_blocks += 1;
            self.wants_hints |=
                self.poor_blocks.is_power_of_two() || self.poor_blocks.is_multiple_of(512);
        }
        let (alphabet, table) = (&automaton.alphabet, automaton.table(mode));
        let shape = Shape::fitting(range.len() + 1);
        let end = view.text.floor_boundary(range.end.min(range.start + shape.len() - 1));
        let text = view.text.slice(range.start..end);
        let closes = view.is_complete && end == view.text.len();
        let (level, len) = (automaton.tuning.level, text.len());
        let symbols = &mut self.symbols.0;

        let start = table.start(view.class_before(alphabet, range.start));
        let starts = dispatch!(level, simd => {
            classify(simd, alphabet, text, symbols, &mut self.places);
            symbols[len..shape.len()].fill(Alphabet::STAY as u8);
            if closes {
                symbols[len] = Alphabet::EDGE as u8;
                if let Some(class) = view.final_newline {
                    symbols[len - 1] = class as u8;
                }
            }
            if is_sure && len >= LESSON && std::mem::take(&mut self.wants_hints) {
                table.learn(start, &symbols[..len]);
            }
            // From a start that may be wrong, a later stream's guess is the better one.
            let starts = (!is_sure || !shape.is_short()).then(|| starts(table, start, shape, symbols));
            if table.takes_pairs() {
                pair_up(simd, &mut symbols[..shape.len()], table.width() as u16);
            }
            starts
        });
        let mut upcoming = [Upcoming::default(); 4];
        let upcoming = if end < view.text.len() {
            let [a, b, c] = sink.upcoming(self.yielded);
            upcoming = [view.text.slice(end..view.text.len().min(end + len)).upcoming(), a, b, c];
            &mut upcoming[..]
        } else {
            &mut upcoming[..0]
        };
        // SAFETY: the symbols above all come from the alphabet that the table was built for, they
        // cover the shape, and they are paired just if the table wants that.
        unsafe {
            match starts {
                Some(starts) => walk(table, starts, shape, symbols, upcoming),
                None => {
                    let buffers = [&mut symbols[..], &mut self.codes];
                    walk_exactly(table, table.offset(start), (shape, len + 1), buffers, upcoming);
                }
            }
        }

        if table.backs_up {
            symbols[shape.len()] = code::NONE;
            dispatch!(level, simd => part_codes(simd, &mut symbols[..=(len + 1).next_multiple_of(GROUP)]));
        }

        let (codes, places) = (&mut self.codes[1..], &mut self.places[1..]);
        self.events =
            1 + dispatch!(level, simd => list_events(simd, symbols, len + 1, codes, places));
        (self.yielded, self.len, self.served) = (0, len, 0);
        (self.base, self.next, self.codes[0], self.places[0]) = (range.start, 0, code::NONE, 0);
        self.codes[self.events] = code::TROUBLE;
        if automaton.unmatched == Unmatched::Token {
            self.join_gaps();
        }
    }

    /// Makes one token of each run of gaps. One that might go on past trouble is trouble too.
    fn join_gaps(&mut self) {
        let Some(first) = memchr::memchr(code::GAP, &self.codes[..self.events]) else { return };
        let mut kept = first;
        for event in first..self.events {
            let (is_gap, following) = (self.codes[event] == code::GAP, self.codes[event + 1]);
            let is_open = is_gap && following == code::TROUBLE;
            self.codes[kept] = if is_open { code::TROUBLE } else { self.codes[event] };
            self.places[kept] = self.places[event];
            kept += usize::from(!is_gap || following != code::GAP);
        }
        self.events = kept;
        self.codes[kept] = code::TROUBLE;
    }

    /// The last place where the table saw a token end.
    pub fn last_boundary(&self) -> Option<usize> {
        (1..self.events)
            .rfind(|&event| self.codes[event] != code::TROUBLE)
            .map(|event| self.place(event))
    }

    /// Given that a token truly starts at `at`, where [`Self::reaches_past`] last looked, emits the
    /// tokens from there up to the next trouble, and returns where they end.
    #[inline]
    pub fn emit(
        &mut self,
        automaton: &Automaton,
        table: &Table,
        at: usize,
        view: &View,
        sink: &mut dyn Take,
    ) -> usize {
        let from = self.next;
        if self.place(from) != at || self.codes[from] == code::TROUBLE {
            return at;
        }
        let (codes, bounds) = (&self.codes[from + 1..], &self.places[from..]);
        let len = memchr::memchr(code::TROUBLE, codes).expect("trouble closes the list");
        let run = Run {
            level: automaton.tuning.level,
            base: view.offset + self.base,
            tags: Tags::Coded(&codes[..len], table.tags.as_ref()),
            starts: &bounds[..len],
            ends: &bounds[1..=len],
        };
        let mut take = |run: &Run| {
            sink.extend(run);
            self.yielded += run.ends.len();
        };
        let len = match view.overlay {
            Some(overlay) => overlaid(&run, bounds, (overlay, view), take),
            None if automaton.skips => {
                for done in (0..len).step_by(Kept::MOST) {
                    let (kept, len) = (&mut self.kept, Kept::MOST.min(len - done));
                    let len = dispatch!(run.level, simd => kept.sift(simd, &codes[done..], &bounds[done..], len));
                    let tags = Tags::Coded(&kept.codes[..len], table.tags.as_ref());
                    take(&Run {
                        tags,
                        starts: &kept.starts[..len],
                        ends: &kept.ends[..len],
                        ..run
                    });
                }
                len
            }
            None => {
                take(&run);
                len
            }
        };
        self.next += len;
        self.served += self.place(self.next) - at;
        self.place(self.next)
    }
}

#[inline]
fn starts(table: &Table, start: u32, shape: Shape, symbols: &[u8]) -> Starts {
    let hints = if let Shape::Tiny = shape { None } else { table.hints() };
    let Some(hints) = hints else { return Starts::First(table.offset(start)) };
    let guesses = hints.guess(start, symbols, shape.seams());
    Starts::All(std::array::from_fn(|stream| {
        table.offset(stream.checked_sub(1).map_or(start, |seam| guesses[seam]))
    }))
}
