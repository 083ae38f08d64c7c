//! Sets of characters, as a reader would write them.

use lexloom_core::text::escaped_byte;
use lexloom_emit::dot::shown;
use lexloom_scan::CharSet;
use std::collections::BTreeMap;

/// The ranges that a label spells out, and those on one line.
const MOST_RANGES: usize = 12;
const LINE: usize = 6;

/// The union of the sets beside each key.
pub fn sets_by<'a, K: Ord>(sets: impl Iterator<Item = (K, &'a CharSet)>) -> BTreeMap<K, CharSet> {
    let mut ranges = BTreeMap::<K, Vec<_>>::new();
    sets.for_each(|(key, set)| ranges.entry(key).or_default().extend(set.ranges()));
    ranges.into_iter().map(|(key, ranges)| (key, ranges.into_iter().collect())).collect()
}

/// A set of bytes as characters. All bytes beyond ASCII stand for all characters beyond it, and
/// some of them for themselves.
pub fn as_bytes(set: &CharSet, beyond_bytes: &CharSet) -> CharSet {
    if (0x80..0x100).all(|byte| set.contains(byte)) {
        return set.union(beyond_bytes);
    }
    CharSet::of(
        (0..0x100)
            .filter(|&byte| set.contains(byte))
            .map(|byte| if byte < 0x80 { byte } else { 0xDC00 + byte }),
    )
}

pub fn set_label(set: &CharSet) -> String {
    let others = set.negated();
    match (set.ranges(), others.ranges()) {
        // The only class without characters.
        ([], _) => "the text's edge".into(),
        (_, []) => "any".into(),
        ([.., (low, high)], _) if *high >= char::MAX.into() && *low < 0x10_0000 => {
            format!("not {}", ranges_label(others.ranges()))
        }
        (ranges, _) => ranges_label(ranges),
    }
}

fn ranges_label(ranges: &[(u32, u32)]) -> String {
    let one = |c: u32| match (char::from_u32(c), escaped_byte(c)) {
        // The mark keeps a range in a right-to-left script from being turned round.
        (Some(c @ ('\u{590}'..'\u{900}' | '\u{FB1D}'..'\u{FF00}')), _) if c.is_alphanumeric() => {
            format!("{c}\u{200E}")
        }
        (Some(c), _) if c.is_ascii() || c.is_alphanumeric() || ranges.len() <= MOST_RANGES => {
            shown(c)
        }
        (_, Some(byte)) => format!(r"\x{byte:02X}"),
        _ => format!(r"\u{{{c:x}}}"),
    };
    let range = |&(low, high): &(u32, u32)| match high - low {
        0 => one(low),
        1 => format!("{} {}", one(low), one(high)),
        _ => format!("{}–{}", one(low), one(high)),
    };
    // Of a class of Unicode, the part in ASCII and a little more say enough.
    let spelt = if ranges.len() <= MOST_RANGES {
        ranges.len()
    } else {
        ranges.partition_point(|range| range.0 < 0x80).min(3 * MOST_RANGES) + 1
    };
    let (spelt, rest) = ranges.split_at(spelt.min(ranges.len()));
    let lines = spelt.chunks(LINE).map(|line| Vec::from_iter(line.iter().map(range)).join(" "));
    Vec::from_iter(
        lines.chain((!rest.is_empty()).then(|| format!("and {} more ranges", rest.len()))),
    )
    .join("\n")
}
