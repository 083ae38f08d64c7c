//! Text → one symbol for each unit.

use super::GROUP;
use super::compress::push_places;
use crate::automaton::Alphabet;
use fearless_simd::{prelude::*, u8x16, u8x64, u16x32, u32x16};
use lexloom_core::Text;
use lexloom_core::text::{Units, Utf8};

/// Writes each character's class at its first unit and [`Alphabet::STAY`] at its others. `places`
/// is scratch space. Both buffers must be a [`GROUP`] longer than the text.
#[inline(always)]
pub fn classify<S: Simd>(
    simd: S,
    alphabet: &Alphabet,
    text: Text,
    symbols: &mut [u8],
    places: &mut [u16],
) {
    let ascii = AsciiClasses::new(simd, &alphabet.ascii);
    match text {
        Text::Utf8(bytes) => {
            if let Some(leads) = ascii.apply(bytes, 0xC0, symbols, places) {
                patch_utf8(alphabet, bytes, leads, symbols);
            }
        }
        Text::Latin1(units) => fixed(&ascii, alphabet, units, symbols, places),
        Text::Ucs2(units) => fixed(&ascii, alphabet, units, symbols, places),
        Text::Ucs4(units) => fixed(&ascii, alphabet, units, symbols, places),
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

#[inline(always)]
fn fixed<S: Simd, U: Unit>(
    ascii: &AsciiClasses<S>,
    alphabet: &Alphabet,
    units: &[U],
    symbols: &mut [u8],
    places: &mut [u16],
) {
    let Some(places) = ascii.apply(units, 0x80, symbols, places) else { return };
    let plane = alphabet.basic_plane();
    for at in places.iter().map(|&at| usize::from(at)) {
        let c = units[at].into();
        symbols[at] = plane.get(c as usize).copied().unwrap_or_else(|| alphabet.symbol(c));
    }
}

#[inline(always)]
fn patch_utf8(alphabet: &Alphabet, bytes: &[u8], leads: &[u16], symbols: &mut [u8]) {
    let plane = alphabet.basic_plane();
    if simdutf8::basic::from_utf8(bytes).is_err() {
        return patch_broken_utf8(alphabet, bytes, symbols);
    }
    for at in leads.iter().map(|&at| usize::from(at)) {
        symbols[at] = match bytes.get(at..at + 3) {
            Some(&[lead, second, third]) if lead < 0xF0 => {
                let two = u16::from(lead & 0x1F) << 6 | u16::from(second & 0x3F);
                let three = two << 6 | u16::from(third & 0x3F);
                plane[usize::from(std::hint::select_unpredictable(lead < 0xE0, two, three))]
            }
            _ => alphabet.symbol(Utf8(bytes).char_at(at).0),
        };
    }
}

#[cold]
fn patch_broken_utf8(alphabet: &Alphabet, bytes: &[u8], symbols: &mut [u8]) {
    let mut at = 0;
    while let Some(ascii) = bytes[at..].iter().position(|byte| !byte.is_ascii()) {
        let (c, width) = Utf8(bytes).char_at(at + ascii);
        symbols[at + ascii] = alphabet.symbol(c);
        at += ascii + width;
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
    table: &'a [u8; 128],
}

impl<'a, S: Simd> AsciiClasses<'a, S> {
    #[inline(always)]
    fn new(simd: S, table: &'a [u8; 128]) -> Self {
        Self { simd, table }
    }

    /// Classifies ASCII, and writes zero for all else. If there is anything else, gives the places
    /// of the units that are `first_lead` or more.
    #[inline(always)]
    fn apply<'p, U: Unit>(
        &self,
        units: &[U],
        first_lead: u8,
        symbols: &mut [u8],
        places: &'p mut [u16],
    ) -> Option<&'p [u16]> {
        let mut padded = [U::default(); GROUP];
        let (mut found, mut is_ascii) = (0, true);
        let mut next = 0;
        while next < units.len() {
            // The last group overlaps the one before it, which is cheaper than padding it.
            let at = next.min(units.len().saturating_sub(GROUP));
            let group = units[at..].first_chunk().unwrap_or_else(|| {
                padded[..units.len()].copy_from_slice(units);
                &padded
            });
            let bytes = U::load(self.simd, group);
            let mut classes = self.look_up(bytes);
            let beyond = bytes.simd_ge(0x80);
            if beyond.any_true() {
                is_ascii = false;
                classes = beyond.select(u8x64::splat(self.simd, Alphabet::STAY as u8), classes);
                let leads = bytes.simd_ge(first_lead).to_bitmask() & !0 << (next - at);
                found += push_places(self.simd, leads, at, &mut places[found..]);
            }
            classes.store_slice(&mut symbols[at..at + GROUP]);
            next += GROUP;
        }
        (!is_ascii).then_some(&places[..found])
    }

    /// Lanes beyond ASCII get any value.
    #[inline(always)]
    fn look_up(&self, bytes: u8x64<S>) -> u8x64<S> {
        let simd = self.simd;
        // AVX-512 and NEON shuffle across 64 bytes; older x86 only within 16.
        if S::u8s::LEN == GROUP || cfg!(target_arch = "aarch64") {
            let (low, high) = self.table.split_at(GROUP);
            return u8x64::from_slice(simd, low)
                .concat_swizzle_dyn(u8x64::from_slice(simd, high), bytes);
        }
        let mut classes = u8x64::splat(simd, 0);
        let (columns, signed) = (bytes & 0x0F, bytes.bitcast::<fearless_simd::i8x64<S>>());
        for (row, cells) in (0..).zip(self.table.chunks_exact(16)) {
            let found = u8x64::block_splat(u8x16::from_slice(simd, cells))
                .swizzle_dyn_within_blocks(columns);
            classes = signed.simd_gt(row * 16 - 1).select(found, classes);
        }
        classes
    }
}
