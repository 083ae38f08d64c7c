//! Writes sets of characters as short labels.

use lexloom_core::text::escaped_byte;
use lexloom_emit::dot::shown;
use lexloom_scan::CharSet;
use std::collections::BTreeMap;

/// A set with more ranges than this is abbreviated.
const MAX_RANGES: usize = 12;
/// An abbreviated set still lists up to this many ranges of ASCII.
const MAX_ASCII_RANGES: usize = 36;
const RANGES_PER_LINE: usize = 6;
/// Python's `surrogateescape` adds this to a byte that is not UTF-8.
const ESCAPED_BYTE_BASE: u32 = 0xDC00;

/// Unites the sets that have the same key.
pub fn union_by_key<'a, K: Ord>(
    sets: impl IntoIterator<Item = (K, &'a CharSet)>,
) -> BTreeMap<K, CharSet> {
    let mut ranges_by_key = BTreeMap::<K, Vec<(u32, u32)>>::new();
    for (key, set) in sets {
        ranges_by_key.entry(key).or_default().extend(set.ranges());
    }
    ranges_by_key.into_iter().map(|(key, ranges)| (key, CharSet::from_iter(ranges))).collect()
}

/// Converts a set of bytes to the characters that its label should show.
///
/// A set with every byte beyond ASCII takes every character beyond ASCII. In any other set, such
/// bytes are shown as bytes.
pub fn bytes_as_chars(bytes: &CharSet) -> CharSet {
    if (0x80..0x100).all(|byte| bytes.contains(byte)) {
        return bytes.union(&CharSet::of(0..0x100).negated());
    }
    let members = (0..0x100).filter(|&byte| bytes.contains(byte));
    CharSet::of(members.map(|byte| if byte < 0x80 { byte } else { ESCAPED_BYTE_BASE + byte }))
}

pub fn set_label(set: &CharSet) -> String {
    let Some(&(last_start, last_end)) = set.ranges().last() else {
        // This is the only class that has no characters.
        return "the text's edge".into();
    };
    let complement = set.negated();
    if complement.ranges().is_empty() {
        return "any".into();
    }
    // A set that takes in the whole last plane was almost surely written as a negation.
    if last_start < 0x10_0000 && last_end >= u32::from(char::MAX) {
        return format!("not {}", ranges_label(complement.ranges()));
    }
    ranges_label(set.ranges())
}

fn ranges_label(ranges: &[(u32, u32)]) -> String {
    let is_abbreviated = ranges.len() > MAX_RANGES;
    let mut listed = ranges.len();
    if is_abbreviated {
        // A large class of Unicode can be recognized by its part in ASCII and one more range.
        let in_ascii = ranges.partition_point(|&(first, _)| first < 0x80);
        listed = listed.min(in_ascii.min(MAX_ASCII_RANGES) + 1);
    }
    let mut lines = Vec::new();
    for line in ranges[..listed].chunks(RANGES_PER_LINE) {
        let labels: Vec<_> = line.iter().map(|&range| range_label(range, is_abbreviated)).collect();
        lines.push(labels.join(" "));
    }
    if listed < ranges.len() {
        lines.push(format!("and {} more ranges", ranges.len() - listed));
    }
    lines.join("\n")
}

fn range_label((first, last): (u32, u32), is_abbreviated: bool) -> String {
    let label = |c| char_label(c, is_abbreviated);
    match last - first {
        0 => label(first),
        1 => format!("{} {}", label(first), label(last)),
        _ => format!("{}–{}", label(first), label(last)),
    }
}

/// The ranges of a large class often end at obscure marks and symbols. So an abbreviated set shows
/// only ASCII, letters and digits as themselves.
fn char_label(code_point: u32, is_abbreviated: bool) -> String {
    if let Some(c) = char::from_u32(code_point) {
        let is_right_to_left = matches!(c, '\u{590}'..'\u{900}' | '\u{FB1D}'..'\u{FF00}');
        if is_right_to_left && c.is_alphanumeric() {
            // A left-to-right mark keeps the two ends of a range from being shown in reverse.
            return format!("{c}\u{200E}");
        }
        if c.is_ascii() || c.is_alphanumeric() || !is_abbreviated {
            return shown(c);
        }
    }
    match escaped_byte(code_point) {
        Some(byte) => format!(r"\x{byte:02X}"),
        None => format!(r"\u{{{code_point:x}}}"),
    }
}
