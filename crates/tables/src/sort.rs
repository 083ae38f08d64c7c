//! Most-significant-digit radix sorts for strings and ranges, which take time linear in the input.

use crate::hash::{HEAD_LEN, head};
use lexloom_core::cancel::{self, Throttle};
use lexloom_core::memory::{self, catch_out_of_memory, prefetch};
use lexloom_core::{Error, ErrorKind, Result};
use std::hint::select_unpredictable;
use std::mem;
use std::ops::Range;

/// Sorts strings by their bytes, which for UTF-8 is the order of their code points.
///
/// ```
/// let mut words = ["é", "b", "a"];
/// lexloom_tables::sort::sort(&mut words);
/// assert_eq!(words, ["a", "b", "é"]);
/// ```
pub fn sort<T: AsRef<[u8]> + Default>(strings: &mut [T]) {
    let order = sorted_order_uncancellable(strings.len(), |index| strings[index].as_ref());
    let order = memory::collect(order);
    let mut sorted = memory::collect(order.into_iter().map(|index| mem::take(&mut strings[index])));
    strings.swap_with_slice(&mut sorted);
}

/// A string while it is being sorted.
#[derive(Clone, Copy, Default)]
struct Item {
    /// The [`head`] of the string at the current depth, which is the key of the current round.
    head: u64,
    index: usize,
    /// The head for the round after that. Carrying it along is cheaper than the cache miss of
    /// visiting the string again.
    next_head: u64,
}

/// The indices below `len`, in the order of the strings that `string` gives for them.
///
/// This fails only if the call is cancelled.
pub fn sorted_order<'a, F: Fn(usize) -> &'a [u8]>(
    len: usize,
    string: F,
) -> Result<impl ExactSizeIterator<Item = usize> + use<F>> {
    const PREFETCH_DISTANCE: usize = 12;
    let item_at = |index: usize, depth: usize| {
        let rest = &string(index)[depth..];
        Item { head: head(rest), index, next_head: head(rest.get(HEAD_LEN..).unwrap_or_default()) }
    };
    let mut items = memory::collect((0..len).map(|index| item_at(index, 0)));
    let mut scratch = memory::collect(std::iter::repeat_n(Item::default(), len));
    let mut throttle = Throttle::default();

    // A group is a run of items whose strings agree on their first `depth` bytes. Each round sorts
    // every group by its heads, and the runs that are still tied become the next round's groups.
    let mut groups = Vec::from_iter(std::iter::once(0..len));
    let mut depth = 0;
    while !groups.is_empty() {
        let mut tied = Vec::new();
        for group in groups {
            let mut start = group.start;
            let group = &mut items[group];
            let scratch = &mut scratch[..group.len()];
            radix_sort(group, scratch, Output::InPlace, |item| item.head, &mut throttle)?;
            for run in group.chunk_by(|a, b| a.head == b.head) {
                let strings_go_on = usize::from(run[0].head as u8) > HEAD_LEN;
                if run.len() > 1 && strings_go_on {
                    memory::push(&mut tied, start..start + run.len());
                }
                start += run.len();
            }
        }
        depth += HEAD_LEN;

        let positions = || tied.iter().flat_map(Range::clone);
        let has_next_heads = depth / HEAD_LEN % 2 == 1;
        if has_next_heads {
            for position in positions() {
                items[position].head = items[position].next_head;
            }
        } else {
            // All groups are reloaded in one pass, so that the cache misses overlap.
            let mut upcoming = positions().skip(PREFETCH_DISTANCE);
            for position in positions() {
                if let Some(upcoming) = upcoming.next() {
                    prefetch(string(items[upcoming].index)[depth..].as_ptr());
                }
                items[position] = item_at(items[position].index, depth);
                throttle.step()?;
            }
        }
        groups = tied;
    }
    Ok(items.into_iter().map(|item| item.index))
}

/// Does as [`sorted_order`], for a caller that has no way to report a cancellation.
pub fn sorted_order_uncancellable<'a>(
    len: usize,
    string: impl Fn(usize) -> &'a [u8],
) -> impl ExactSizeIterator<Item = usize> {
    cancel::ignore(|| sorted_order(len, string)).expect("only cancellation fails it")
}

/// The fewest half-open ranges that cover what `ranges` cover, in order.
///
/// Ranges that overlap or touch are merged, and empty ones are dropped. This fails if a range ends
/// before it starts.
///
/// ```
/// use lexloom_tables::sort::merge_ranges;
///
/// assert_eq!(merge_ranges(&[[5, 7], [1, 3], [3, 4]])?, [[1, 4], [5, 7]]);
/// # Ok::<(), lexloom_tables::Error>(())
/// ```
pub fn merge_ranges(ranges: &[[i64; 2]]) -> Result<Vec<[i64; 2]>> {
    if let Some(row) = ranges.iter().position(|[start, end]| start > end) {
        let message = format!("range {row}, {:?}, ends before it starts", ranges[row]);
        return Err(Error::new(ErrorKind::Invalid, message));
    }
    let mut sorted = catch_out_of_memory(|| sorted_by_start(ranges))??;
    merge_sorted(&mut sorted);
    Ok(sorted)
}

fn sorted_by_start(ranges: &[[i64; 2]]) -> Result<Vec<[i64; 2]>> {
    // Flipping the sign bit orders signed numbers as unsigned ones.
    let key = |range: &[i64; 2]| range[0] as u64 ^ 1 << 63;
    let mut sorted = memory::collect(ranges.iter().copied());
    // The first pass reads from the input, so the scratch space need only hold one bin. It then
    // stays in the cache.
    let bin_ends = distribute(ranges, &mut sorted, key).unwrap_or_default();
    let mut scratch = Vec::new();
    let mut throttle = Throttle::default();
    for bin in bins(&bin_ends) {
        if scratch.len() < bin.len() {
            memory::resize(&mut scratch, bin.len(), [0; 2]);
        }
        let scratch = &mut scratch[..bin.len()];
        radix_sort(&mut sorted[bin], scratch, Output::InPlace, key, &mut throttle)?;
    }
    Ok(sorted)
}

fn merge_sorted(ranges: &mut Vec<[i64; 2]>) {
    let Some(&[mut open_start, mut open_end]) = ranges.first() else { return };
    let mut len = 0;
    for index in 1..ranges.len() {
        let [start, end] = ranges[index];
        // Whether a range starts after a gap cannot be predicted. So the open range is always
        // written, and is kept by counting it.
        let is_after_gap = start > open_end;
        ranges[len] = [open_start, open_end];
        len += usize::from(is_after_gap & (open_start < open_end));
        open_start = select_unpredictable(is_after_gap, start, open_start);
        open_end = open_end.max(end);
    }
    ranges[len] = [open_start, open_end];
    ranges.truncate(len + usize::from(open_start < open_end));
    ranges.shrink_to_fit();
}

/// Up to this many items are sorted by comparison, which takes a bounded time for each.
const MAX_FOR_COMPARISON: usize = 48;
/// If no bin has more items than this, one insertion sort finishes all bins.
const MAX_BIN_FOR_INSERTION: usize = 16;

/// Which of its two buffers [`radix_sort`] leaves the result in. Each level of the recursion moves
/// the items to the other buffer, and tracking this saves copying them back.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Output {
    InPlace,
    InScratch,
}

/// Sorts `items` by `key`. `scratch` must have the same length.
fn radix_sort<T: Copy>(
    items: &mut [T],
    scratch: &mut [T],
    output: Output,
    key: impl Fn(&T) -> u64 + Copy,
    throttle: &mut Throttle,
) -> Result<()> {
    throttle.step()?;
    let bin_ends =
        if items.len() > MAX_FOR_COMPARISON { distribute(items, scratch, key) } else { None };
    let Some(bin_ends) = bin_ends else {
        items.sort_unstable_by_key(key);
        if output == Output::InScratch {
            scratch.copy_from_slice(items);
        }
        return Ok(());
    };

    let fullest = bins(&bin_ends).map(|bin| bin.len()).max().unwrap_or(0);
    if fullest <= MAX_BIN_FOR_INSERTION {
        // Each item is already near its place, so one pass is cheaper than a call for each bin.
        insertion_sort(scratch, key);
        if output == Output::InPlace {
            items.copy_from_slice(scratch);
        }
        return Ok(());
    }

    // The items are now in `scratch`, so the two buffers trade roles.
    let output = match output {
        Output::InPlace => Output::InScratch,
        Output::InScratch => Output::InPlace,
    };
    for bin in bins(&bin_ends) {
        if !bin.is_empty() {
            radix_sort(&mut scratch[bin.clone()], &mut items[bin], output, key, throttle)?;
        }
    }
    Ok(())
}

/// One pass of a counting sort: copies `items` into bins of `out` by the top bits of their keys'
/// range. Returns the end of each bin, or `None`, without copying, if all keys are equal.
fn distribute<T: Copy>(
    items: &[T],
    out: &mut [T],
    key: impl Fn(&T) -> u64 + Copy,
) -> Option<Vec<usize>> {
    let mut least = u64::MAX;
    let mut greatest = 0;
    for item in items {
        least = least.min(key(item));
        greatest = greatest.max(key(item));
    }
    if greatest <= least {
        return None;
    }
    // There is about one bin for each item. But once the items outgrow the cache, writing to more
    // than 2¹¹ bins would miss it every time.
    let max_bin_bits = if items.len() < 1 << 14 { 13 } else { 11 };
    let bin_bits = (items.len().ilog2() + 1).min(max_bin_bits);
    let range_bits = (greatest - least).ilog2() + 1;
    let shift = range_bits.saturating_sub(bin_bits);
    let bin_of = |item: &T| ((key(item) - least) >> shift) as usize;

    // Each cell holds first its bin's count, then its start, and in the end its end.
    let mut cells = vec![0; ((greatest - least) >> shift) as usize + 1];
    for item in items {
        cells[bin_of(item)] += 1;
    }
    let mut start = 0;
    for cell in &mut cells {
        let count = *cell;
        *cell = start;
        start += count;
    }
    for item in items {
        let next = &mut cells[bin_of(item)];
        out[*next] = *item;
        prefetch(out.as_ptr().wrapping_add(*next + 8));
        *next += 1;
    }
    Some(cells)
}

/// The range of each bin, given their ends.
fn bins(ends: &[usize]) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    ends.iter().map(move |&end| {
        let bin = start..end;
        start = end;
        bin
    })
}

fn insertion_sort<T: Copy>(items: &mut [T], key: impl Fn(&T) -> u64) {
    for from in 1..items.len() {
        let item = items[from];
        let mut to = from;
        while to > 0 && key(&items[to - 1]) > key(&item) {
            items[to] = items[to - 1];
            to -= 1;
        }
        items[to] = item;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

    #[test]
    fn long_sorts_can_be_interrupted() {
        let starts = (0..400_000i64).map(|n| n * 7919 % 400_009 * 1000);
        let strings = Vec::from_iter(starts.clone().map(i64::to_be_bytes));
        let cancelled = lexloom_core::Control::new().cancel_when(&|| true);
        assert!(cancelled.run(|| sorted_order(strings.len(), |at| &strings[at])).is_err());
        let ranges = Vec::from_iter(starts.map(|start| [start, start + 1]));
        assert!(cancelled.run(|| merge_ranges(&ranges)).is_err());
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(3), ..ProptestConfig::default() })]

        #[test]
        fn strings_sort_as_in_std(pieces in vec(vec(select(vec![&b"\0"[..], b"a", b"\xFF", b"aaaaaaa"]), 0..6), 0..2000)) {
            let mut strings: Vec<Vec<u8>> = pieces.iter().map(|pieces| pieces.concat()).collect();
            let mut expected = strings.clone();
            expected.sort();
            sort(&mut strings);
            prop_assert_eq!(strings, expected);
        }

        #[test]
        fn merged_ranges_cover_the_same_points(
            small in vec((-3000..3000i64, 0..6i64), 0..2000),
            scale in select(&[1, i64::MAX / 3010][..]),
        ) {
            let is_covered = |point: &i64| small.iter().any(|&(start, len)| (start..start + len).contains(point));
            let points: Vec<i64> = (-3000..3010).filter(is_covered).collect();
            let runs = points.chunk_by(|a, b| a + 1 == *b).map(|run| [run[0] * scale, (run[run.len() - 1] + 1) * scale]);
            let ranges: Vec<_> = small.iter().map(|(start, len)| [start * scale, (start + len) * scale]).collect();
            prop_assert_eq!(merge_ranges(&ranges).unwrap(), runs.collect::<Vec<_>>());
        }
    }
}
