//! Character steps, run from a table of what they make of each character alone. The few stretches
//! where neighbours may matter go through the steps themselves.

use super::charwise::{Chars, Step, Ties};
use crate::pieces::Buffer;
use fearless_simd::{dispatch, prelude::*, u8x64};
use lexloom_core::Result;
use lexloom_core::cancel;
use lexloom_core::memory;
use lexloom_core::pages::{PAGE, Pages};
use lexloom_core::text::{Units, Utf8, first_char};
use lexloom_core::vectors::{AsciiTable, best_level};
use lexloom_tables::words::Span;
use std::convert::Infallible;
use std::ops::Range;

/// The bytes that are mapped between two checks for cancellation.
const STRETCH: usize = 1 << 20;
/// The bytes of ASCII that are tried together.
const RUN: usize = 64;
/// The bytes that are gathered on the stack before they are appended.
const ROOM: usize = 512;

#[derive(Clone, Copy, Default)]
struct Entry {
    bytes: [u8; 13],
    len: u8,
    ties: Ties,
}

pub struct CharTable {
    /// At most one has context.
    steps: Vec<Step>,
    /// The byte that each ASCII character becomes whatever is before it, or else 0x80.
    ascii: AsciiTable,
    pages: Pages<[Entry; PAGE as usize]>,
}

impl CharTable {
    pub fn new(steps: Vec<Step>) -> Self {
        let scratch = &mut Default::default();
        let ascii = AsciiTable::new(std::array::from_fn(|byte| {
            match learn(&steps, (byte as u8).into(), scratch) {
                Entry { bytes, len: 1, ties: Ties { attaches: 0, .. } } => bytes[0],
                _ => 0x80,
            }
        }));
        Self { steps, ascii, pages: Pages::new() }
    }

    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// Whether it is quick to see that `text` stays as it is.
    pub fn spares(&self, text: &[u8]) -> bool {
        matches!(self.steps[..], [Step::Swap(c, _)] if c.is_ascii() && memchr::memchr(c as u8, text).is_none())
    }

    #[cold]
    fn learn_page(&self, first: u32) -> Box<[Entry; PAGE as usize]> {
        let scratch = &mut Default::default();
        Box::new(std::array::from_fn(|at| {
            learn(&self.steps, char::from_u32(first + at as u32).unwrap_or_default(), scratch)
        }))
    }

    #[inline(always)]
    fn entry(&self, (c, width): (u32, usize)) -> (&Entry, usize) {
        let Ok(page) = self.pages.get::<Infallible>(c, |first| Ok(self.learn_page(first)));
        (&page[(c % PAGE) as usize], width)
    }

    pub fn map(&self, text: &Buffer, span: Span, out: &mut Buffer) -> Result<()> {
        let (bytes, mut at) = (text.get(span), 0);
        let origins = if text.tracks { &text.origins[span.0 as usize..] } else { &[] };
        let mut next_look = STRETCH;
        while at < bytes.len() {
            let limit = bytes.len().min(next_look);
            at = dispatch!(best_level(), simd => match text.tracks {
                true => self.map_alone::<_, true>(simd, bytes, origins, at..limit, out),
                false => self.map_alone::<_, false>(simd, bytes, origins, at..limit, out),
            });
            if at < limit {
                let (start, end) = self.tangle(Utf8(bytes), at, out);
                self.map_together(text, (span.0 + start as u32, span.0 + end as u32), out);
                at = end;
            }
            if at >= next_look {
                next_look = at + STRETCH;
                out.check()?;
                cancel::check()?;
            }
        }
        Ok(())
    }

    /// Maps the characters of `range`, up to one that is tied to its neighbour. Gives where it stops.
    #[inline(always)]
    fn map_alone<S: Simd, const TRACKS: bool>(
        &self,
        simd: S,
        bytes: &[u8],
        origins: &[u32],
        range: Range<usize>,
        out: &mut Buffer,
    ) -> usize {
        let (mut at, mut mapped) = (range.start, [0; ROOM + RUN]);
        while at < range.end {
            let mut len = 0;
            while at < range.end && len < ROOM - RUN {
                let (rest, mut padded) = (&bytes[at..], [0x80; RUN]);
                let run = u8x64::from_slice(
                    simd,
                    rest.first_chunk().unwrap_or_else(|| {
                        padded[..rest.len()].copy_from_slice(rest);
                        &padded
                    }),
                );
                let found = self.ascii.look_up(simd, run);
                found.store_slice(&mut mapped[len..len + RUN]);
                let mut others = (found | run).simd_ge(0x80).to_bitmask();
                let plain = (others.trailing_zeros() as usize).min(range.end - at);
                if TRACKS {
                    memory::extend_from_slice(&mut out.origins, &origins[at..at + plain]);
                }
                // Go on one by one up to the next eight plain characters in a row.
                others |= others >> 1;
                others |= others >> 2;
                others |= others >> 4;
                let stop = range
                    .end
                    .min(at + plain + others.unbounded_shr(plain as u32).trailing_ones() as usize);
                (at, len) = (at + plain, len + plain);
                while at < stop && len < ROOM {
                    let (entry, width) = self.entry(first_char(&bytes[at..]));
                    if entry.ties.attaches & !Ties::CARRIES != 0
                        && self.is_tied(bytes, at, entry.ties)
                    {
                        memory::extend_from_slice(&mut out.bytes, &mapped[..len]);
                        return at;
                    }
                    mapped[len..][..entry.bytes.len()].copy_from_slice(&entry.bytes);
                    (at, len) = (at + width, len + usize::from(entry.len));
                    if TRACKS {
                        memory::extend(
                            &mut out.origins,
                            std::iter::repeat_n(origins[at - width], entry.len.into()),
                        );
                    }
                }
            }
            memory::extend_from_slice(&mut out.bytes, &mapped[..len]);
        }
        at
    }

    #[inline(never)]
    fn is_tied(&self, bytes: &[u8], at: usize, ties: Ties) -> bool {
        let opens = if at > 0 { self.entry(Utf8(bytes).char_before(at)).0.ties.opens } else { 0 };
        (opens | Ties::ALWAYS) & ties.attaches != 0
    }

    /// The stretch around `at` that nothing outside bears on. Takes back what was made of its start.
    fn tangle(&self, units: Utf8, at: usize, out: &mut Buffer) -> (usize, usize) {
        let is_tied = |at: usize| {
            (1..units.end()).contains(&at)
                && self.entry(units.char_at(at)).0.ties.attaches
                    | (self.entry(units.char_before(at)).0.ties.attaches & Ties::ALWAYS)
                    != 0
        };
        let (mut start, mut end) = (at, at + units.char_at(at).1);
        while is_tied(start) {
            let (entry, width) = self.entry(units.char_before(start));
            out.truncate(out.bytes.len() - usize::from(entry.len));
            start -= width;
        }
        // Dropping a text's first character shifts every origin after it, in `tokenizers`.
        let is_whole = at == 0 && out.tracks;
        while is_tied(end) || (is_whole && end < units.end()) {
            end += units.char_at(end).1;
        }
        (start, end)
    }

    fn map_together(&self, text: &Buffer, span: Span, out: &mut Buffer) {
        let mut chars: Chars = text
            .str(span)
            .char_indices()
            .map(|(at, c)| (c, text.origin(span.0 + at as u32)))
            .collect();
        let mut next = Vec::with_capacity(chars.len());
        for step in &self.steps {
            step.apply(&chars, &mut next);
            std::mem::swap(&mut chars, &mut next);
            next.clear();
        }
        chars
            .into_iter()
            .for_each(|(c, origin)| out.push(c.encode_utf8(&mut [0; 4]).as_bytes(), origin));
    }
}

fn learn(steps: &[Step], c: char, (chars, next): &mut (Chars, Chars)) -> Entry {
    let mut entry = Entry::default();
    chars.clear();
    memory::push(chars, (c, 0));
    for step in steps {
        next.clear();
        step.apply(chars, next);
        if step.has_context() {
            entry.ties = step.ties(chars, next);
        }
        std::mem::swap(chars, next);
    }
    for (c, _) in chars {
        match entry.bytes.get_mut(entry.len.into()..usize::from(entry.len) + c.len_utf8()) {
            Some(room) => entry.len += c.encode_utf8(room).len() as u8,
            None => entry.ties = Ties::TANGLED,
        }
    }
    entry
}
