//! Passes a block's tokens through an [`Overlay`].

use super::{Overlay, StableInput, Tags, TokenBatch};
use crate::automaton::code;
use crate::syntax::UNMATCHED;

/// The number of tokens that the overlay sees at a time.
const PIECE: usize = 512;
/// The tag that a skipped token has while the overlay sees it, since a keyword may replace it too.
/// The value is free because the overlay is shown no unmatched text.
const SKIPPED: u32 = UNMATCHED;

/// Has `overlay` relabel the tokens of `batch`, and sends those that are not skipped to `emit`.
/// Token `i` lies between `bounds[i]` and `bounds[i + 1]`.
///
/// Returns the number of tokens dealt with. The one after them must go to the exact matcher.
pub fn emit_relabelled(
    batch: &TokenBatch,
    bounds: &[u16],
    overlay: &dyn Overlay,
    input: &StableInput,
    mut emit: impl FnMut(&TokenBatch),
) -> usize {
    let Tags::Coded(codes, tags_by_code) = batch.tags else { return 0 };
    // A keyword may start in the middle of unmatched text, so a gap needs the exact matcher.
    let codes = &codes[..memchr::memchr(code::GAP, codes).unwrap_or(codes.len())];
    let base = batch.base - input.offset;
    let (mut tags, mut starts, mut ends) = ([0; PIECE], [0; PIECE], [0; PIECE]);
    let mut done = 0;
    for codes in codes.chunks(PIECE) {
        let bounds = &bounds[done..=done + codes.len()];
        let cells = tags.iter_mut().zip(codes);
        Tags::Coded(codes, tags_by_code).for_each_with(cells, |tag, (cell, &code)| {
            *cell = if code == code::SKIP { SKIPPED } else { tag }
        });
        let decided =
            overlay.relabel(input.text, input.is_complete, base, bounds, &mut tags[..codes.len()]);

        // To avoid a branch, every token is written, and the next overwrites one that is skipped.
        let mut kept = 0;
        for (token, span) in bounds.windows(2).enumerate().take(decided) {
            let tag = tags[token];
            // The remainder changes nothing, but lets the compiler drop the bounds checks.
            let slot = kept % PIECE;
            tags[slot] = tag;
            starts[slot] = span[0];
            ends[slot] = span[1];
            kept += usize::from(tag != SKIPPED);
        }
        emit(&TokenBatch {
            tags: Tags::Plain(&tags[..kept]),
            starts: &starts[..kept],
            ends: &ends[..kept],
            ..*batch
        });
        done += decided;
        if decided < codes.len() {
            break;
        }
    }
    done
}
