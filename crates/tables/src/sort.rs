//! Sorting strings and ranges by their bits, in time linear in the input.

use crate::hash::head;
use lexloom_core::cancel;
use lexloom_core::cancel::Throttle;
use lexloom_core::memory::{self, catch_out_of_memory, prefetch};
use lexloom_core::{Error, ErrorKind, Result};

/// Up to this many items are compared instead, which takes a bounded time for each.
const FEW: usize = 48;
/// More bins than this miss the cache on every write.
const MOST_BIN_BITS: u32 = 11;

/// Sorts `items` by `key`, into themselves, or else into `other`, which must be as long.
fn sort_by_bits<T: Copy>(
    items: &mut [T],
    other: &mut [T],
    into_other: bool,
    key: impl Fn(&T) -> u64 + Copy,
    stop: &mut impl FnMut() -> Result<()>,
) -> Result<()> {
    stop()?;
    let Some(ends) = (items.len() > FEW).then(|| scatter(items, other, key)).flatten() else {
        items.sort_unstable_by_key(key);
        if into_other {
            other.copy_from_slice(items);
        }
        return Ok(());
    };
    let fullest = bins(&ends).map(|bin| bin.len()).max().unwrap_or(0);
    if fullest <= 16 {
        // Each item is now near its place, and one pass is cheaper than a call for each bin.
        insertion_sort(other, key);
        if !into_other {
            items.copy_from_slice(other);
        }
        return Ok(());
    }
    bins(&ends).filter(|bin| !bin.is_empty()).try_for_each(|bin| {
        sort_by_bits(&mut other[bin.clone()], &mut items[bin], !into_other, key, stop)
    })
}

/// Copies `items` into bins by the top bits in which their keys differ, and gives the bins' ends.
/// Gives nothing if all keys are equal.
fn scatter<T: Copy>(
    items: &[T],
    out: &mut [T],
    key: impl Fn(&T) -> u64 + Copy,
) -> Option<Vec<usize>> {
    let (least, most) = items
        .iter()
        .map(key)
        .fold((u64::MAX, 0), |(least, most), key| (least.min(key), most.max(key)));
    let spread = most.checked_sub(least)?.checked_ilog2()? + 1;
    let bin_bits =
        (items.len().ilog2() + 1).min(MOST_BIN_BITS + u32::from(items.len() < 1 << 14) * 2);
    let shift = spread.saturating_sub(bin_bits);
    let bin = |item: &T| ((key(item) - least) >> shift) as usize;
    let mut ends = vec![0; ((most - least) >> shift) as usize + 1];
    items.iter().for_each(|item| ends[bin(item)] += 1);
    let mut start = 0;
    ends.iter_mut().for_each(|end| start += std::mem::replace(end, start));
    for item in items {
        let place = &mut ends[bin(item)];
        out[*place] = *item;
        prefetch(out.as_ptr().wrapping_add(*place + 8));
        *place += 1;
    }
    Some(ends)
}

fn bins(ends: &[usize]) -> impl Iterator<Item = std::ops::Range<usize>> {
    ends.iter().scan(0, |start, &end| Some(std::mem::replace(start, end)..end))
}

fn insertion_sort<T: Copy>(items: &mut [T], key: impl Fn(&T) -> u64) {
    for from in 1..items.len() {
        let (item, mut to) = (items[from], from);
        while to > 0 && key(&items[to - 1]) > key(&item) {
            items[to] = items[to - 1];
            to -= 1;
        }
        items[to] = item;
    }
}

/// The indices below `len` in the order of the bytes that `string` gives for them.
pub fn sorted_order<'a, F: Fn(usize) -> &'a [u8]>(
    len: usize,
    string: F,
) -> Result<impl ExactSizeIterator<Item = usize> + use<F>> {
    let mut throttle = Throttle::default();
    let stop = &mut || throttle.step();
    // Two heads are read at a time, since reaching a string costs more than carrying a word.
    let item = |index: usize, depth: usize| {
        let rest = &string(index)[depth..];
        (head(rest), index, head(rest.get(7..).unwrap_or_default()))
    };
    let mut items = memory::collect((0..len).map(|index| item(index, 0)));
    let mut scratch = memory::collect(std::iter::repeat_n((0, 0, 0), len));
    // Each round sorts, by their next seven bytes, the groups that have been equal so far.
    let (mut groups, mut depth) = (vec![(0, len)], 0);
    while !groups.is_empty() {
        let mut tied = Vec::new();
        for (mut start, end) in groups {
            sort_by_bits(
                &mut items[start..end],
                &mut scratch[..end - start],
                false,
                |item| item.0,
                stop,
            )?;
            for equal in items[start..end].chunk_by(|a, b| a.0 == b.0) {
                if equal.len() > 1 && equal[0].0 as u8 == 8 {
                    memory::push(&mut tied, (start, start + equal.len()));
                }
                start += equal.len();
            }
        }
        depth += 7;
        // One pass over all groups, so that the cache misses overlap.
        let places = || tied.iter().flat_map(|&(start, end)| start..end);
        if depth % 14 == 7 {
            places().for_each(|at| items[at].0 = items[at].2);
        } else {
            let mut ahead = places().skip(12);
            for at in places() {
                if let Some(ahead) = ahead.next() {
                    prefetch(string(items[ahead].1)[depth..].as_ptr());
                }
                items[at] = item(items[at].1, depth);
                stop()?;
            }
        }
        groups = tied;
    }
    Ok(items.into_iter().map(|item| item.1))
}

/// As [`sorted_order`], for a caller that cannot fail, and so cannot be cancelled.
pub fn whole_order<'a>(
    len: usize,
    string: impl Fn(usize) -> &'a [u8],
) -> impl ExactSizeIterator<Item = usize> {
    cancel::ignore(|| sorted_order(len, string)).expect("only cancellation fails it")
}

/// Sorts strings by their bytes, which for UTF-8 is by code point.
pub fn sort<T: AsRef<[u8]> + Default>(strings: &mut [T]) {
    let order = memory::collect(whole_order(strings.len(), |index| strings[index].as_ref()));
    let mut sorted =
        memory::collect(order.into_iter().map(|index| std::mem::take(&mut strings[index])));
    strings.swap_with_slice(&mut sorted);
}

/// The fewest half-open ranges that cover what `ranges` cover, in order. Ranges that touch merge.
pub fn merge_ranges(ranges: &[[i64; 2]]) -> Result<Vec<[i64; 2]>> {
    catch_out_of_memory(|| sort_and_merge(ranges))?
}

fn sort_and_merge(ranges: &[[i64; 2]]) -> Result<Vec<[i64; 2]>> {
    let mut throttle = Throttle::default();
    let stop = &mut || throttle.step();
    if let Some(row) = ranges.iter().position(|[start, end]| start > end) {
        let message = format!("range {row}, {:?}, ends before it starts", ranges[row]);
        return Err(Error::new(ErrorKind::Invalid, message));
    }
    let key = |range: &[i64; 2]| range[0] as u64 ^ 1 << 63;
    let (mut sorted, mut scratch) = (memory::collect(ranges.iter().copied()), Vec::new());
    let ends = scatter(ranges, &mut sorted, key).unwrap_or_default();
    for bin in bins(&ends) {
        // One small scratch space stays in the cache.
        if scratch.len() < bin.len() {
            memory::resize(&mut scratch, bin.len(), [0; 2]);
        }
        sort_by_bits(&mut sorted[bin.clone()], &mut scratch[..bin.len()], false, key, stop)?;
    }
    let Some(mut open) = sorted.first().copied() else { return Ok(sorted) };
    let mut len = 0;
    for at in 1..sorted.len() {
        let [start, end] = sorted[at];
        let is_apart = start > open[1];
        sorted[len] = open;
        len += usize::from(is_apart & (open[0] < open[1]));
        open = [std::hint::select_unpredictable(is_apart, start, open[0]), open[1].max(end)];
    }
    sorted[len] = open;
    sorted.truncate(len + usize::from(open[0] < open[1]));
    sorted.shrink_to_fit();
    Ok(sorted)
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
