//! Tokens that the kernel found together.

use crate::Overlay;
use crate::automaton::code;
use crate::search::View;
use fearless_simd::Level;
use std::sync::Arc;

/// Tokens that the kernel found together.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub(crate) level: Level,
    /// What the starts and ends count from.
    pub(crate) base: usize,
    pub(crate) tags: Tags<'a>,
    pub(crate) starts: &'a [u16],
    pub(crate) ends: &'a [u16],
}

#[derive(Clone, Copy)]
pub enum Tags<'a> {
    /// The table's codes, and their tags if it renumbered them.
    Coded(&'a [u8], Option<&'a Arc<[u32; 256]>>),
    Spelt(&'a [u32]),
}

impl Tags<'_> {
    #[inline(always)]
    pub fn len(self) -> usize {
        match self {
            Self::Coded(codes, _) => codes.len(),
            Self::Spelt(tags) => tags.len(),
        }
    }

    /// Calls `take` with each tag and the item beside it, in a loop that can be vectorized.
    #[inline(always)]
    pub fn zip<T>(self, items: impl Iterator<Item = T>, mut take: impl FnMut(u32, T)) {
        match self {
            // A gap wraps to `UNMATCHED`.
            Self::Coded(codes, None) => {
                for (&code, item) in codes.iter().zip(items) {
                    take(u32::from(code).wrapping_sub(code::FIRST_TAG.into()), item);
                }
            }
            Self::Coded(codes, Some(tags)) => {
                for (&code, item) in codes.iter().zip(items) {
                    take(tags[usize::from(code)], item);
                }
            }
            Self::Spelt(tags) => {
                for (&tag, item) in tags.iter().zip(items) {
                    take(tag, item);
                }
            }
        }
    }
}

/// Passes on the tokens of `run`, which lie between `bounds`, as the overlay relabels them and
/// without those still skipped. Gives the number before the first that must be matched exactly.
pub fn overlaid(
    run: &Run,
    bounds: &[u16],
    (overlay, view): (&dyn Overlay, &View),
    mut take: impl FnMut(&Run),
) -> usize {
    const PIECE: usize = 512;
    let Tags::Coded(codes, table) = run.tags else { return 0 };
    // A keyword may start inside a gap.
    let codes = &codes[..memchr::memchr(code::GAP, codes).unwrap_or(codes.len())];
    let (mut tags, mut starts, mut ends) = ([0; PIECE], [0; PIECE], [0; PIECE]);
    let mut done = 0;
    for codes in codes.chunks(PIECE) {
        const SKIPPED: u32 = crate::UNMATCHED;
        let bounds = &bounds[done..=done + codes.len()];
        let cells = tags.iter_mut().zip(codes);
        Tags::Coded(codes, table).zip(cells, |tag, (cell, &code)| {
            *cell = if code == code::SKIP { SKIPPED } else { tag }
        });
        let base = run.base - view.offset;
        let settled =
            overlay.relabel(view.text, view.is_complete, base, bounds, &mut tags[..codes.len()]);
        let mut kept = 0;
        for (token, pair) in bounds.windows(2).enumerate().take(settled) {
            let (tag, to) = (tags[token], kept % PIECE);
            (tags[to], starts[to], ends[to]) = (tag, pair[0], pair[1]);
            kept += usize::from(tag != SKIPPED);
        }
        take(&Run {
            tags: Tags::Spelt(&tags[..kept]),
            starts: &starts[..kept],
            ends: &ends[..kept],
            ..*run
        });
        done += settled;
        if settled < codes.len() {
            break;
        }
    }
    done
}
