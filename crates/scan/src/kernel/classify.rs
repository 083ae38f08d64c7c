//! The first pass: text → one symbol for each unit.
//!
//! Vector shuffles classify ASCII, 64 units at a time. They also list the offsets of all other
//! characters, which a scalar loop then looks up one by one.

use super::GROUP;
use super::compress::push_offsets;
use crate::automaton::Alphabet;
use fearless_simd::{prelude::*, u8x64, u16x32, u32x16};
use lexloom_core::Text;
use lexloom_core::simd::AsciiTable;
use lexloom_core::text::{Units, Utf8};

/// Writes each character's symbol at its first unit, and [`Alphabet::FILLER`] at its others.
/// `offsets` is scratch space. Both buffers need [`SPARE`](super::compress::SPARE) items beyond the
/// length of the text.
#[inline(always)]
pub fn classify<S: Simd>(
    simd: S,
    alphabet: &Alphabet,
    text: Text,
    symbols: &mut [u8],
    offsets: &mut [u16],
) {
    let ascii = AsciiClasses { simd, table: &AsciiTable::new(alphabet.ascii) };
    match text {
        Text::Utf8(bytes) => {
            if let Some(leads) = ascii.classify(bytes, 0xC0, symbols, offsets) {
                patch_utf8(alphabet, bytes, leads, symbols);
            }
        }
        Text::Latin1(units) => classify_fixed_width(&ascii, alphabet, units, symbols, offsets),
        Text::Ucs2(units) => classify_fixed_width(&ascii, alphabet, units, symbols, offsets),
        Text::Ucs4(units) => classify_fixed_width(&ascii, alphabet, units, symbols, offsets),
    }
}

/// Replaces each two symbols with the 16-bit number `first * width + second`.
#[inline(always)]
pub fn pair_up<S: Simd>(simd: S, symbols: &mut [u8], width: u16) {
    for group in symbols.chunks_exact_mut(S::u8s::LEN) {
        let pairs: S::u16s = S::u8s::from_slice(simd, group).bitcast();
        let (low, high) = (pairs & 0xFF, pairs >> 8);
        let (first, second) =
            if cfg!(target_endian = "little") { (low, high) } else { (high, low) };
        (first * width + second).bitcast::<S::u8s>().store_slice(group);
    }
}

/// Classifies a text in which each unit is one character.
#[inline(always)]
fn classify_fixed_width<S: Simd, U: Unit>(
    ascii: &AsciiClasses<S>,
    alphabet: &Alphabet,
    units: &[U],
    symbols: &mut [u8],
    offsets: &mut [u16],
) {
    let Some(offsets) = ascii.classify(units, 0x80, symbols, offsets) else { return };
    let plane = alphabet.basic_plane();
    for at in offsets.iter().map(|&at| usize::from(at)) {
        let c = units[at].into();
        symbols[at] = plane.get(c as usize).copied().unwrap_or_else(|| alphabet.symbol(c));
    }
}

/// Writes the symbols of the characters beyond ASCII, whose lead bytes are at the offsets `leads`.
#[inline(always)]
fn patch_utf8(alphabet: &Alphabet, bytes: &[u8], leads: &[u16], symbols: &mut [u8]) {
    let plane = alphabet.basic_plane();
    if simdutf8::basic::from_utf8(bytes).is_err() {
        return patch_invalid_utf8(alphabet, bytes, symbols);
    }
    for at in leads.iter().map(|&at| usize::from(at)) {
        symbols[at] = match bytes.get(at..at + 3) {
            // Sequences of two and of three bytes are both decoded, to save a branch between them.
            Some(&[lead, second, third]) if lead < 0xF0 => {
                let two = u16::from(lead & 0x1F) << 6 | u16::from(second & 0x3F);
                let three = two << 6 | u16::from(third & 0x3F);
                plane[usize::from(std::hint::select_unpredictable(lead < 0xE0, two, three))]
            }
            _ => alphabet.symbol(Utf8(bytes).char_at(at).0),
        };
    }
}

/// The slow path for invalid UTF-8, in which a stray continuation byte is a character too.
#[cold]
fn patch_invalid_utf8(alphabet: &Alphabet, bytes: &[u8], symbols: &mut [u8]) {
    let mut at = 0;
    while let Some(ascii_len) = bytes[at..].iter().position(|byte| !byte.is_ascii()) {
        at += ascii_len;
        let (c, width) = Utf8(bytes).char_at(at);
        symbols[at] = alphabet.symbol(c);
        at += width;
    }
}

/// A unit of text that can be loaded as bytes, with anything above 255 becoming 255.
trait Unit: Copy + Default + Into<u32> {
    fn load<S: Simd>(simd: S, units: &[Self; GROUP]) -> u8x64<S>;
}

impl Unit for u8 {
    #[inline(always)]
    fn load<S: Simd>(simd: S, units: &[u8; GROUP]) -> u8x64<S> {
        u8x64::from_slice(simd, units)
    }
}

impl Unit for u16 {
    #[inline(always)]
    fn load<S: Simd>(simd: S, units: &[u16; GROUP]) -> u8x64<S> {
        u16x32::from_slice(simd, &units[..32])
            .saturating_narrow(u16x32::from_slice(simd, &units[32..]))
    }
}

impl Unit for u32 {
    #[inline(always)]
    fn load<S: Simd>(simd: S, units: &[u32; GROUP]) -> u8x64<S> {
        let (a, b) =
            (u32x16::from_slice(simd, &units[..16]), u32x16::from_slice(simd, &units[16..32]));
        let (c, d) =
            (u32x16::from_slice(simd, &units[32..48]), u32x16::from_slice(simd, &units[48..]));
        a.saturating_narrow(b).saturating_narrow(c.saturating_narrow(d))
    }
}

/// The classes of ASCII, looked up by byte shuffles.
struct AsciiClasses<'a, S: Simd> {
    simd: S,
    table: &'a AsciiTable,
}

impl<S: Simd> AsciiClasses<'_, S> {
    /// Writes the symbols of the ASCII units, and a filler for each other unit. If there are others,
    /// returns the offsets of those that start a character: the units from `first_lead` up.
    #[inline(always)]
    fn classify<'p, U: Unit>(
        &self,
        units: &[U],
        first_lead: u8,
        symbols: &mut [u8],
        offsets: &'p mut [u16],
    ) -> Option<&'p [u16]> {
        let mut found = None;
        let (groups, tail) = units.as_chunks();
        for (index, (group, out)) in groups.iter().zip(symbols.as_chunks_mut().0).enumerate() {
            *out = self.classify_group(group, index * GROUP, first_lead, offsets, &mut found);
        }
        if !tail.is_empty() {
            // Overlapping the last whole group is cheaper than padding. An offset may then be listed
            // twice, which does no harm.
            let mut padded = [U::default(); GROUP];
            let group = units.last_chunk().unwrap_or_else(|| {
                padded[..units.len()].copy_from_slice(units);
                &padded
            });
            let at = units.len().saturating_sub(GROUP);
            symbols[at..at + GROUP]
                .copy_from_slice(&self.classify_group(group, at, first_lead, offsets, &mut found));
        }
        found.map(|found| &offsets[..found])
    }

    /// Classifies the group at the offset `at`. `found` counts the entries of `offsets`, and stays
    /// `None` for as long as all units are ASCII.
    #[inline(always)]
    fn classify_group<U: Unit>(
        &self,
        units: &[U; GROUP],
        at: usize,
        first_lead: u8,
        offsets: &mut [u16],
        found: &mut Option<usize>,
    ) -> [u8; GROUP] {
        let bytes = U::load(self.simd, units);
        let mut classes = self.table.look_up(self.simd, bytes);
        let non_ascii = bytes.simd_ge(0x80);
        if non_ascii.any_true() {
            classes = non_ascii.select(u8x64::splat(self.simd, Alphabet::FILLER as u8), classes);
            let found = found.get_or_insert(0);
            let leads = bytes.simd_ge(first_lead).to_bitmask();
            *found += push_offsets(self.simd, leads, at, &mut offsets[*found..]);
        }
        *classes.as_array()
    }
}
