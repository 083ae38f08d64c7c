//! One block of text, as the list of positions at which the table saw a token end.

use super::classify::{classify, pair_up};
use super::compress::{KeptTokens, SPARE, list_events, unpack_half_codes};
use super::relabel::emit_relabelled;
use super::walk::{Shape, Starts, walk, walk_exactly};
use super::{GROUP, StableInput, Tags, TokenBatch, TokenSink};
use crate::automaton::{Alphabet, CompiledRules, ModeId, Row, Table, Unmatched, code};
use fearless_simd::dispatch;
use lexloom_core::memory::PrefetchRange;
use std::ops::Range;

/// The length of each of a block's buffers.
pub const CAPACITY: usize = Shape::Large.len() + SPARE;

/// A shorter block is too small a sample either to train a predictor or to show that one is needed.
const MIN_SAMPLE_LEN: usize = 1500;

/// A value that starts on a cache line.
#[repr(align(64))]
pub struct Aligned<T>(pub T);

/// The events of one block of text, and the buffers to find them in.
///
/// Event 0 is the start of the block. Each later one is the end of a token, or an unverified
/// position. One more [`code::UNVERIFIED`] follows the last event, as a sentinel.
pub struct Block {
    /// The buffer that the passes work in: first the symbols, and after the walk the codes.
    symbols: Aligned<[u8; CAPACITY]>,
    /// The code of each event.
    codes: [u8; CAPACITY],
    /// The position of each event, relative to `base`.
    offsets: [u16; CAPACITY],
    kept: KeptTokens,
    /// Where in the text the block starts.
    base: usize,
    event_count: usize,
    /// The scan has passed all events before this one.
    next_event: usize,
    /// The number of tokens emitted, which estimates how many the next block will have.
    tokens_emitted: usize,
    /// The number of units in the block.
    len: usize,
    /// How many of those units were emitted or skipped in bulk.
    units_covered: usize,
    /// The number of blocks so far that left more than an eighth to the exact matcher.
    poor_blocks: usize,
    /// Whether the next block that starts at a true boundary should train the table's predictor.
    should_train: bool,
}

impl Block {
    pub fn new() -> Box<Self> {
        Box::new(Self {
            symbols: Aligned([0; _]),
            codes: [0; _],
            offsets: [0; _],
            kept: KeptTokens::new(),
            base: 0,
            event_count: 0,
            next_event: 0,
            tokens_emitted: 0,
            len: 0,
            units_covered: 0,
            poor_blocks: 0,
            should_train: false,
        })
    }

    /// Forgets the events.
    pub fn clear(&mut self) {
        self.event_count = 0;
    }

    /// Whether the block, which the scan has passed, saved less time than its walk took. A block
    /// that has been cleared does not count.
    pub fn was_wasted(&self) -> bool {
        self.event_count > 0 && self.units_covered < self.len / 16
    }

    /// Moves on to the first event at or after `at`, and returns whether another event follows that
    /// one. Successive calls must not go backward.
    #[inline]
    pub fn advance_to(&mut self, at: usize) -> bool {
        while self.next_event < self.event_count && self.position(self.next_event) < at {
            self.next_event += 1;
        }
        self.next_event + 1 < self.event_count
    }

    /// The position of the first event after `at`, for which [`Self::advance_to`] has returned true.
    #[inline]
    pub fn event_after(&self, at: usize) -> usize {
        self.position(self.next_event + usize::from(self.position(self.next_event) == at))
    }

    /// Where in the text the block ends.
    pub fn end(&self) -> usize {
        self.base + self.len
    }

    /// Where in the text an event is.
    #[inline]
    fn position(&self, event: usize) -> usize {
        self.base + usize::from(self.offsets[event])
    }

    /// Finds the events in as much of `range` as fits in a block, as if a token started at its start.
    /// `is_true_start` says that a token is known to start there.
    pub fn fill(
        &mut self,
        rules: &CompiledRules,
        mode: ModeId,
        input: &StableInput,
        range: Range<usize>,
        is_true_start: bool,
        sink: &mut dyn TokenSink,
    ) {
        self.judge_last_block();
        let (alphabet, table, level) = (&rules.alphabet, rules.table(mode), rules.tuning.level);
        // One symbol is kept free for the edge of the text, which ends the last token.
        let shape = Shape::fitting(range.len() + 1);
        let end = input.text.floor_boundary(range.end.min(range.start + shape.len() - 1));
        let text = input.text.slice(range.start..end);
        let len = text.len();
        let ends_text = input.is_complete && end == input.text.len();
        let start_row = table.start(input.class_before(alphabet, range.start));
        let symbols = &mut self.symbols.0;

        // The first pass: text → symbols.
        let starts = dispatch!(level, simd => {
            classify(simd, alphabet, text, symbols, &mut self.offsets);
            symbols[len..shape.len()].fill(Alphabet::FILLER as u8);
            if ends_text {
                symbols[len] = Alphabet::EDGE as u8;
                if let Some(class) = input.final_newline {
                    symbols[len - 1] = class as u8;
                }
            }
            if is_true_start && len >= MIN_SAMPLE_LEN && self.should_train {
                self.should_train = false;
                table.train_predictor(start_row, &symbols[..len]);
            }
            // A short block from a true start is walked exactly, and needs no guesses. If the start is
            // itself a guess, each segment guesses its row, so that one wrong start does not spoil all.
            let is_exact = is_true_start && shape.is_short();
            let starts = (!is_exact).then(|| guess_starts(table, start_row, shape, symbols));
            if table.takes_pairs() {
                pair_up(simd, &mut symbols[..shape.len()], table.width() as u16);
            }
            starts
        });

        // The second pass: symbols → codes. If a block follows, its text and output are prefetched.
        let mut prefetches = [PrefetchRange::default(); 4];
        let prefetches = if end < input.text.len() {
            let next_text = input.text.slice(end..input.text.len().min(end + len));
            let [tags, starts, ends] = sink.before_block(self.tokens_emitted);
            prefetches = [PrefetchRange::of_text(next_text), tags, starts, ends];
            &mut prefetches[..]
        } else {
            &mut prefetches[..0]
        };
        // SAFETY: the symbols above all come from the alphabet that the table was built for, they
        // cover the shape, and they are paired just if the table takes pairs. The rows come from
        // `Table::offset`.
        unsafe {
            match starts {
                Some(starts) => walk(table, starts, shape, symbols, prefetches),
                None => {
                    let start = table.offset(start_row);
                    walk_exactly(
                        table,
                        start,
                        shape,
                        len + 1,
                        symbols,
                        &mut self.codes,
                        prefetches,
                    );
                }
            }
        }
        let all_codes = symbols;
        if table.backs_up {
            all_codes[shape.len()] = code::NONE;
            let groups_end = (len + 1).next_multiple_of(GROUP);
            dispatch!(level, simd => unpack_half_codes(simd, &mut all_codes[..=groups_end]));
        }

        // The third pass: codes → events.
        let (codes, offsets) = (&mut self.codes[1..], &mut self.offsets[1..]);
        let found = dispatch!(level, simd => list_events(simd, all_codes, len + 1, codes, offsets));
        self.event_count = 1 + found;
        self.codes[0] = code::NONE;
        self.offsets[0] = 0;
        self.codes[self.event_count] = code::UNVERIFIED;
        if rules.unmatched == Unmatched::Token {
            self.merge_gaps();
        }

        self.base = range.start;
        self.len = len;
        self.next_event = 0;
        self.tokens_emitted = 0;
        self.units_covered = 0;
    }

    /// Asks for the predictor to be trained if blocks keep leaving much to the exact matcher.
    /// Training may not help, so it is tried only each time their number doubles, and at every 512th.
    #[inline]
    fn judge_last_block(&mut self) {
        if self.len >= MIN_SAMPLE_LEN && self.units_covered < self.len - self.len / 8 {
            self.poor_blocks += 1;
            self.should_train |=
                self.poor_blocks.is_power_of_two() || self.poor_blocks.is_multiple_of(512);
        }
    }

    /// Merges adjacent pieces of unmatched text into one error token. A piece that an unverified
    /// position follows is left to the exact matcher, since the error token may continue there.
    fn merge_gaps(&mut self) {
        let codes = &self.codes[..self.event_count];
        let Some(first_gap) = memchr::memchr(code::GAP, codes) else { return };
        // To avoid a branch, every event is written, and the next overwrites one that is dropped.
        let mut kept = first_gap;
        for event in first_gap..self.event_count {
            let is_gap = self.codes[event] == code::GAP;
            let following = self.codes[event + 1];
            let may_continue = is_gap && following == code::UNVERIFIED;
            self.codes[kept] = if may_continue { code::UNVERIFIED } else { self.codes[event] };
            self.offsets[kept] = self.offsets[event];
            kept += usize::from(!is_gap || following != code::GAP);
        }
        self.event_count = kept;
        self.codes[kept] = code::UNVERIFIED;
    }

    /// The last position at which the table saw a token end.
    pub fn last_boundary(&self) -> Option<usize> {
        (1..self.event_count)
            .rfind(|&event| self.codes[event] != code::UNVERIFIED)
            .map(|event| self.position(event))
    }

    /// Emits the tokens from `at` up to the next unverified position, and returns where they end.
    ///
    /// A token must truly start at `at`, and [`Self::advance_to`] must have been called with it. If
    /// the table saw no token end there, the walk was out of step, and nothing is emitted.
    #[inline]
    pub fn emit(
        &mut self,
        rules: &CompiledRules,
        table: &Table,
        at: usize,
        input: &StableInput,
        sink: &mut dyn TokenSink,
    ) -> usize {
        let first = self.next_event;
        if self.position(first) != at || self.codes[first] == code::UNVERIFIED {
            return at;
        }
        // Token `i` has the code `codes[i]`, and lies between `bounds[i]` and `bounds[i + 1]`.
        let (codes, bounds) = (&self.codes[first + 1..], &self.offsets[first..]);
        let count = memchr::memchr(code::UNVERIFIED, codes).expect("a sentinel ends the events");
        let batch = TokenBatch {
            level: rules.tuning.level,
            base: input.offset + self.base,
            tags: Tags::Coded(&codes[..count], table.tags.as_ref()),
            starts: &bounds[..count],
            ends: &bounds[1..=count],
        };
        let mut emit = |batch: &TokenBatch| {
            sink.extend(batch);
            self.tokens_emitted += batch.len();
        };
        let events_passed = match input.overlay {
            Some(overlay) => emit_relabelled(&batch, bounds, overlay, input, emit),
            None if rules.skips_text => {
                for done in (0..count).step_by(KeptTokens::MAX_LEN) {
                    let kept = &mut self.kept;
                    let len = KeptTokens::MAX_LEN.min(count - done);
                    let len = dispatch!(batch.level, simd => {
                        kept.drop_skipped(simd, &codes[done..], &bounds[done..], len)
                    });
                    emit(&TokenBatch {
                        tags: Tags::Coded(&kept.codes[..len], table.tags.as_ref()),
                        starts: &kept.starts[..len],
                        ends: &kept.ends[..len],
                        ..batch
                    });
                }
                count
            }
            None => {
                emit(&batch);
                count
            }
        };
        self.next_event += events_passed;
        let end = self.position(self.next_event);
        self.units_covered += end - at;
        end
    }
}

/// The rows in which the segments of a block should start, if its first starts in `start`.
#[inline]
fn guess_starts(table: &Table, start: Row, shape: Shape, symbols: &[u8]) -> Starts {
    // The segments of a tiny block are shorter than the context that a predictor reads.
    let predictor = if let Shape::Tiny = shape { None } else { table.predictor() };
    let Some(predictor) = predictor else { return Starts::WarmUpFrom(table.offset(start)) };
    let guesses = predictor.guess(start, symbols, shape.later_segment_starts());
    let row_of = |segment: usize| if segment == 0 { start } else { guesses[segment - 1] };
    Starts::Each(std::array::from_fn(|segment| table.offset(row_of(segment))))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::automaton::{Effect, Policy, Rules, Tuning};
    use crate::syntax::Pattern;
    use lexloom_core::Text;

    impl TokenSink for Vec<(u32, usize, usize)> {
        fn push(&mut self, tag: u32, start: usize, end: usize) {
            Vec::push(self, (tag, start, end));
        }

        fn extend(&mut self, batch: &TokenBatch) {
            batch.tags.for_each_with(batch.starts.iter().zip(batch.ends), |tag, (&start, &end)| {
                Vec::push(self, (tag, start.into(), end.into()));
            });
        }
    }

    /// ARCHITECTURE.md shows these values, and must change with them.
    #[test]
    fn the_example_in_the_architecture() {
        let parse =
            |(tag, source)| Pattern::parse(source, Default::default(), &Default::default(), tag);
        let (keep, skip) = (Effect::default(), Effect { skip: true, ..Effect::default() });
        let rules = Rules {
            patterns: (0..)
                .zip([r"\p{L}+", "[0-9]+", " +"])
                .map(|rule| parse(rule).unwrap())
                .collect(),
            modes: vec![vec![0, 1, 2]],
            effects: vec![keep, keep, skip],
            policy: Policy::Longest,
            unmatched: Unmatched::Raise,
        };
        let rules = CompiledRules::new(rules, Tuning::default()).unwrap();
        let table = rules.table(ModeId::INITIAL);
        assert_eq!(['!', ' ', '4', 'é'].map(|c| rules.alphabet.symbol(c.into())), [2, 3, 4, 5]);
        assert!(table.takes_pairs() && !table.backs_up);
        let row_after_one_letter = table.entries()[5 * 36..6 * 36].iter().step_by(6);
        let cells: Vec<_> =
            row_after_one_letter.map(|entry| (entry & 255, (entry >> 16) / 36)).collect();
        assert_eq!(cells, [(0, 5), (2, 0), (255, 0), (2, 3), (2, 4), (0, 8)]);

        let input = StableInput::new(&rules.alphabet, Text::from("café 42x").into());
        let (mut block, mut tokens) = (Block::new(), Vec::new());
        block.fill(&rules, ModeId::INITIAL, &input, 0..9, true, &mut tokens);
        assert_eq!(block.symbols.0[..10], [0, 0, 0, 0, 0, 2, 254, 0, 3, 2]);
        assert_eq!(block.offsets[..block.event_count], [0, 5, 6, 8, 9]);
        assert_eq!(block.codes[..=block.event_count], [0, 2, 254, 3, 2, 255]);
        assert_eq!(block.emit(&rules, table, 0, &input, &mut tokens), 9);
        assert_eq!(tokens, [(0, 0, 5), (1, 6, 8), (0, 8, 9)]);
    }
}
