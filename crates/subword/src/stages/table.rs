//! Runs character steps from a table of what they make of each character by itself.
//!
//! ASCII is mapped a vector at a time. The table for other characters is filled a page at a time,
//! when a text first needs it. The few runs in which neighbours may interact go through the steps
//! themselves.

use super::charwise::{CharStep, Chars, Context};
use crate::pieces::Buffer;
use fearless_simd::{dispatch, prelude::*, u8x64};
use lexloom_core::Result;
use lexloom_core::cancel;
use lexloom_core::lazy_table::{LazyTable, PAGE};
use lexloom_core::memory;
use lexloom_core::simd::{AsciiTable, best_level};
use lexloom_core::text::{Units, Utf8, first_char};
use lexloom_tables::word_table::Span;
use std::convert::Infallible;
use std::ops::Range;

/// How many bytes are mapped between two checks for cancellation.
const BYTES_PER_CHECK: usize = 1 << 20;
/// How many bytes are mapped together if they are ASCII.
const VECTOR: usize = 64;
/// How many bytes are gathered on the stack before they are appended to the output.
const STACK_BUFFER: usize = 512;

/// What one character becomes, as UTF-8. The size of `bytes` makes an entry 16 bytes long.
#[derive(Clone, Copy, Default)]
struct Entry {
    bytes: [u8; 13],
    len: u8,
    context: Context,
}

pub struct CharTable {
    /// At most one of these has context.
    steps: Vec<CharStep>,
    /// The one byte that each ASCII character becomes, whatever is before it. It is 0x80 if there
    /// is no such byte.
    ascii: AsciiTable,
    pages: LazyTable<[Entry; PAGE as usize]>,
}

impl CharTable {
    pub fn new(steps: Vec<CharStep>) -> Self {
        let scratch = &mut Default::default();
        let ascii = AsciiTable::new(std::array::from_fn(|byte| {
            match compute_entry(&steps, (byte as u8).into(), scratch) {
                Entry { bytes, len: 1, context: Context { attaches: 0, .. } } => bytes[0],
                _ => 0x80,
            }
        }));
        Self { steps, ascii, pages: LazyTable::new() }
    }

    pub fn steps(&self) -> &[CharStep] {
        &self.steps
    }

    /// Whether a quick search shows that `text` stays as it is.
    pub fn leaves_unchanged(&self, text: &[u8]) -> bool {
        matches!(self.steps[..], [CharStep::Replace(c, _)] if c.is_ascii() && memchr::memchr(c as u8, text).is_none())
    }

    #[cold]
    fn build_page(&self, first: u32) -> Box<[Entry; PAGE as usize]> {
        let scratch = &mut Default::default();
        Box::new(std::array::from_fn(|at| {
            compute_entry(
                &self.steps,
                char::from_u32(first + at as u32).unwrap_or_default(),
                scratch,
            )
        }))
    }

    /// The entry of a character. The character's width is passed through, for the callers' ease.
    #[inline(always)]
    fn entry(&self, (c, width): (u32, usize)) -> (&Entry, usize) {
        let Ok(page) = self.pages.get::<Infallible>(c, |first| Ok(self.build_page(first)));
        (&page[(c % PAGE) as usize], width)
    }

    /// Appends what the steps make of one piece.
    pub fn map(&self, text: &Buffer, span: Span, out: &mut Buffer) -> Result<()> {
        let (bytes, mut at) = (text.get(span), 0);
        let origins = if text.tracks_origins { &text.origins[span.0 as usize..] } else { &[] };
        let mut next_check = BYTES_PER_CHECK;
        while at < bytes.len() {
            let limit = bytes.len().min(next_check);
            at = dispatch!(best_level(), simd => if text.tracks_origins {
                self.map_independent::<_, true>(simd, bytes, origins, at..limit, out)
            } else {
                self.map_independent::<_, false>(simd, bytes, origins, at..limit, out)
            });
            if at < limit {
                let (start, end) = self.dependent_run(Utf8(bytes), at, out);
                self.map_with_context(text, (span.0 + start as u32, span.0 + end as u32), out);
                at = end;
            }
            if at >= next_check {
                next_check = at + BYTES_PER_CHECK;
                out.check_size()?;
                cancel::check()?;
            }
        }
        Ok(())
    }

    /// Maps the characters of `range` from the table, and gives where it stopped. It stops early at
    /// a character that may interact with the one before it.
    #[inline(always)]
    fn map_independent<S: Simd, const TRACKS: bool>(
        &self,
        simd: S,
        bytes: &[u8],
        origins: &[u32],
        range: Range<usize>,
        out: &mut Buffer,
    ) -> usize {
        let (mut at, mut mapped) = (range.start, [0; STACK_BUFFER + VECTOR]);
        while at < range.end {
            let mut len = 0;
            while at < range.end && len < STACK_BUFFER - VECTOR {
                let (rest, mut padded) = (&bytes[at..], [0x80; VECTOR]);
                let run = u8x64::from_slice(
                    simd,
                    rest.first_chunk().unwrap_or_else(|| {
                        padded[..rest.len()].copy_from_slice(rest);
                        &padded
                    }),
                );
                let found = self.ascii.look_up(simd, run);
                found.store_slice(&mut mapped[len..len + VECTOR]);
                // A bit is set for each byte that the ASCII table cannot map.
                let mut others = (found | run).simd_ge(0x80).to_bitmask();
                let plain = (others.trailing_zeros() as usize).min(range.end - at);
                if TRACKS {
                    memory::extend_from_slice(&mut out.origins, &origins[at..at + plain]);
                }
                // Go on a character at a time until eight plain bytes come in a row. Returning to
                // the vector sooner would cost more than it saves.
                others |= others >> 1;
                others |= others >> 2;
                others |= others >> 4;
                let stop = range
                    .end
                    .min(at + plain + others.unbounded_shr(plain as u32).trailing_ones() as usize);
                at += plain;
                len += plain;
                while at < stop && len < STACK_BUFFER {
                    let (entry, width) = self.entry(first_char(&bytes[at..]));
                    if entry.context.attaches & !Context::CARRIES != 0
                        && self.interacts(bytes, at, entry.context)
                    {
                        memory::extend_from_slice(&mut out.bytes, &mapped[..len]);
                        return at;
                    }
                    mapped[len..][..entry.bytes.len()].copy_from_slice(&entry.bytes);
                    at += width;
                    len += usize::from(entry.len);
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

    /// Whether the character at `at`, which has this `context`, may interact with the one before
    /// it.
    #[inline(never)]
    fn interacts(&self, bytes: &[u8], at: usize, context: Context) -> bool {
        let opens =
            if at > 0 { self.entry(Utf8(bytes).char_before(at)).0.context.opens } else { 0 };
        (opens | Context::ALWAYS) & context.attaches != 0
    }

    /// Finds the run around `at` that no character outside it can affect. The part before `at` has
    /// already been mapped, so this removes that from `out`.
    fn dependent_run(&self, units: Utf8, at: usize, out: &mut Buffer) -> (usize, usize) {
        // Whether the run must include the characters on both sides of `at`.
        let is_inside = |at: usize| {
            if at == 0 || at >= units.end() {
                return false;
            }
            let before = self.entry(units.char_before(at)).0.context;
            let after = self.entry(units.char_at(at)).0.context;
            after.attaches != 0 || before.attaches & Context::ALWAYS != 0
        };
        let (mut start, mut end) = (at, at + units.char_at(at).1);
        while is_inside(start) {
            let (entry, width) = self.entry(units.char_before(start));
            out.truncate(out.bytes.len() - usize::from(entry.len));
            start -= width;
        }
        // In `tokenizers`, dropping a text's first character shifts every origin after it. So the
        // run must then reach to the end.
        let is_whole = at == 0 && out.tracks_origins;
        while is_inside(end) || (is_whole && end < units.end()) {
            end += units.char_at(end).1;
        }
        (start, end)
    }

    /// Takes a run through the steps themselves.
    fn map_with_context(&self, text: &Buffer, span: Span, out: &mut Buffer) {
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
        for (c, origin) in chars {
            out.push(c.encode_utf8(&mut [0; 4]).as_bytes(), origin);
        }
    }
}

/// Takes `c` through the steps by itself. The two lists are scratch space.
fn compute_entry(steps: &[CharStep], c: char, (chars, next): &mut (Chars, Chars)) -> Entry {
    let mut entry = Entry::default();
    chars.clear();
    memory::push(chars, (c, 0));
    for step in steps {
        next.clear();
        step.apply(chars, next);
        if step.has_context() {
            entry.context = step.context(chars, next);
        }
        std::mem::swap(chars, next);
    }
    for (c, _) in chars {
        match entry.bytes.get_mut(entry.len.into()..usize::from(entry.len) + c.len_utf8()) {
            Some(room) => entry.len += c.encode_utf8(room).len() as u8,
            // The result is too long for an entry.
            None => entry.context = Context::NEEDS_CONTEXT,
        }
    }
    entry
}
