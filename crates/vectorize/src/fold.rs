//! Lower-casing and accent stripping by table.
//!
//! Both operations map each character on its own, so a slow reference function is run once on each
//! page of 256 characters that a text uses, and its answers are kept. The one exception is `Σ`,
//! which becomes `ς` at the end of a word and `σ` elsewhere.

use crate::analysis::{Accents, Folding};
use lexloom_core::cancel::Throttle;
use lexloom_core::lazy_table::{LazyTable, PAGE};
use lexloom_core::memory;
use lexloom_core::text::{Units, Utf8, push_char};
use lexloom_core::{Error, Result, Text, with_units};
use lexloom_tables::word_table::set_bits;
use unicode_normalization::{UnicodeNormalization, char::canonical_combining_class};

/// A reference function that folds a whole string. It may be slow, and may be called on any thread.
/// If it fails, its error is that of the call which needed it, and nothing is cached.
pub type FoldFn = fn(&str, Folding) -> Result<String>;

/// The reference function that uses Rust's Unicode data.
pub(crate) fn fold_built_in(text: &str, folding: Folding) -> Result<String> {
    let text = if folding.lowercase { text.to_lowercase() } else { text.into() };
    Ok(match folding.accents {
        Accents::Keep => text,
        Accents::Unicode => text.nfkd().filter(|&c| canonical_combining_class(c) == 0).collect(),
        Accents::Ascii => text.nfkd().filter(char::is_ascii).collect(),
    })
}

const CAPITAL_SIGMA: u32 = 'Σ' as u32;
/// In place of a length in [`Page::short`], this sends the character to the slow path.
const SLOW: u8 = u8::MAX;

/// The folded form of each character of a page.
struct Page {
    /// Up to three bytes of UTF-8, followed by their number or by [`SLOW`].
    short: [[u8; 4]; PAGE as usize],
    /// The whole UTF-8, whatever its length.
    full: Vec<Box<[u8]>>,
}

/// A character's part in Unicode's `Final_Sigma` rule. A `Σ` is final if, skipping the ignorable
/// characters, a cased one comes before it and none comes after it.
#[derive(Clone, Copy, PartialEq)]
enum Casing {
    Cased,
    Ignorable,
    Uncased,
}

/// The cached answers of one reference function.
pub(crate) struct FoldTables {
    reference: FoldFn,
    /// A table for each of the six values of [`Folding`].
    tables: [LazyTable<Page>; 6],
    casings: LazyTable<[Casing]>,
}

impl FoldTables {
    pub const fn new(reference: FoldFn) -> Self {
        Self { reference, tables: [const { LazyTable::new() }; 6], casings: LazyTable::new() }
    }

    /// Appends the folded `text` to `out` as UTF-8. Returns whether it contains a lone surrogate.
    #[inline]
    pub fn fold(&self, text: Text, folding: Folding, out: &mut Vec<u8>) -> Result<bool> {
        let start = out.len();
        if let Text::Utf8(bytes) | Text::Latin1(bytes) = text {
            let is_ascii = bytes.iter().fold(0, |all, byte| all | byte) < 128;
            if is_ascii || matches!(text, Text::Utf8(_)) {
                let case_bit = case_bit(folding);
                memory::extend(out, bytes.iter().map(|&byte| fold_ascii(byte, case_bit)));
                if is_ascii || self.patch_non_ascii(bytes, folding, &mut out[start..])? {
                    return Ok(false);
                }
                out.truncate(start);
            }
        }
        with_units!(text, units => self.fold_units(units, text, folding, out))
    }

    /// Overwrites each multi-byte character in `copy`, a copy of `bytes`, with its folded form.
    /// Returns false, and leaves `copy` half done, if that would change a character's length or if
    /// `bytes` is not valid UTF-8.
    ///
    /// This is quicker than [`Self::fold_units`] because a bit mask gives the positions of all
    /// characters in a block, so that no lookup depends on the one before.
    fn patch_non_ascii(&self, bytes: &[u8], folding: Folding, copy: &mut [u8]) -> Result<bool> {
        // The non-ASCII bytes seen, less those of the patched characters. A character may reach into
        // the next block, so this can wrap below zero for a while.
        let mut unpatched = 0usize;
        let mut throttle = Throttle::default();
        for (block_start, block) in (0..).step_by(64).zip(bytes.chunks(64)) {
            let block = block.try_into().unwrap_or_else(|_| {
                let mut padded = [0; 64];
                padded[..block.len()].copy_from_slice(block);
                padded
            });
            if block.is_ascii() {
                continue;
            }
            throttle.step()?;
            let non_ascii = bit_of_each_byte(&block, 7);
            let lead_bytes = non_ascii & bit_of_each_byte(&block, 6);
            unpatched = unpatched.wrapping_add(non_ascii.count_ones() as usize);
            for at in set_bits(lead_bytes).map(|bit| block_start + bit) {
                let (c, width) = Utf8(bytes).char_at(at);
                let page = self.page(c, folding)?;
                let index = (c % PAGE) as usize;
                match (width, page.short[index]) {
                    (2, [a, b, _, 2]) => copy[at..at + 2].copy_from_slice(&[a, b]),
                    (3, [a, b, c, 3]) => copy[at..at + 3].copy_from_slice(&[a, b, c]),
                    (4, [.., SLOW]) if *page.full[index] == bytes[at..at + 4] => {}
                    _ => return Ok(false),
                }
                unpatched = unpatched.wrapping_sub(width);
            }
        }
        Ok(unpatched == 0)
    }

    /// The general case of [`Self::fold`]. `units` are those of `text`.
    fn fold_units(
        &self,
        units: impl Units,
        text: Text,
        folding: Folding,
        out: &mut Vec<u8>,
    ) -> Result<bool> {
        /// The number of code units that are folded between two appends to `out`.
        const RUN: usize = 16;
        let case_bit = case_bit(folding);
        let mut throttle = Throttle::default();
        let mut has_surrogate = false;
        let mut at = 0;
        while at < units.end() {
            if let Some(bytes) = units.ascii::<RUN>(at) {
                memory::extend_from_slice(out, &bytes.map(|byte| fold_ascii(byte, case_bit)));
                at += RUN;
                continue;
            }
            throttle.step()?;

            // Copies of a fixed size need no branch, so each entry and then the whole run is copied
            // in full, and the surplus is overwritten or cut off.
            let end = units.end().min(at + RUN);
            let mut run = [0; 4 * RUN];
            let mut len = 0;
            let mut slow = None;
            while at < end {
                let (c, width) = units.char_at(at);
                let entry = self.page(c, folding)?.short[(c % PAGE) as usize];
                at += width;
                if entry[3] == SLOW {
                    slow = Some((c, at - width));
                    break;
                }
                run[len..len + 4].copy_from_slice(&entry);
                len += usize::from(entry[3]);
            }
            memory::extend_from_slice(out, &run);
            out.truncate(out.len() - run.len() + len);

            if let Some((mut c, start)) = slow {
                if c == CAPITAL_SIGMA
                    && folding.lowercase
                    && self.starts_cased(chars_before(&units, start))?
                    && !self.starts_cased(text.slice(at..text.len()).chars())?
                {
                    c = 'ς'.into();
                }
                has_surrogate |= char::from_u32(c).is_none();
                memory::extend_from_slice(out, &self.page(c, folding)?.full[(c % PAGE) as usize]);
            }
        }
        Ok(has_surrogate)
    }

    #[inline(always)]
    fn page(&self, c: u32, folding: Folding) -> Result<&Page> {
        let pages = &self.tables[folding.accents as usize * 2 + usize::from(folding.lowercase)];
        pages.get(c, |first| self.build_page(first, folding))
    }

    #[cold]
    fn build_page(&self, first: u32, folding: Folding) -> Result<Box<Page>> {
        let mut page = Box::new(Page { short: [[SLOW; 4]; _], full: Vec::new() });
        let folded = self.probe(first, "", "", folding)?;
        for ((c, folded), short) in (first..).zip(folded).zip(&mut page.short) {
            let mut bytes = folded.into_bytes();
            // NUL and the surrogates were probed by a substitute. NUL always stays, and a surrogate
            // stays if the substitute did.
            let is_surrogate = char::from_u32(c).is_none();
            if c == 0 || (is_surrogate && !bytes.is_empty()) {
                bytes.clear();
                push_char(c, &mut bytes);
            }
            if bytes.len() <= 3 && !is_surrogate && c != CAPITAL_SIGMA {
                short[..bytes.len()].copy_from_slice(&bytes);
                short[3] = bytes.len() as u8;
            }
            page.full.push(bytes.into());
        }
        Ok(page)
    }

    /// Whether the first of `chars` that is not ignorable is cased.
    fn starts_cased(&self, chars: impl Iterator<Item = u32>) -> Result<bool> {
        for c in chars {
            let page = self.casings.get::<Error>(c, |first| self.build_casings(first))?;
            match page[(c % PAGE) as usize] {
                Casing::Ignorable => {}
                casing => return Ok(casing == Casing::Cased),
            }
        }
        Ok(false)
    }

    /// Infers each character's casing from what the reference makes of a `Σ` after it.
    fn build_casings(&self, first: u32) -> Result<Box<[Casing]>> {
        let lowercase = Folding { lowercase: true, accents: Accents::Keep };
        let alone = self.probe(first, "", "Σ", lowercase)?;
        let after_letter = self.probe(first, "a", "Σ", lowercase)?;
        let casings = alone.iter().zip(&after_letter).map(|(alone, after_letter)| {
            if alone.ends_with('ς') {
                Casing::Cased
            } else if after_letter.ends_with('ς') {
                Casing::Ignorable
            } else {
                Casing::Uncased
            }
        });
        Ok(casings.collect())
    }

    /// Folds each character of the page that starts at `first`, between `prefix` and `suffix`, with
    /// a single call of the reference.
    fn probe(
        &self,
        first: u32,
        prefix: &str,
        suffix: &str,
        folding: Folding,
    ) -> Result<Vec<String>> {
        // NUL separates the probes, and a `str` cannot hold a surrogate. This private-use character,
        // which has no case and no decomposition, is the substitute for both.
        const SUBSTITUTE: char = '\u{E000}';
        let chars = (first..first + PAGE)
            .map(|c| char::from_u32(c).filter(|&c| c != '\0').unwrap_or(SUBSTITUTE));
        let probes: String = chars.map(|c| format!("{prefix}{c}{suffix}\0")).collect();
        let folded = (self.reference)(&probes, folding)?;
        Ok(folded.split_terminator('\0').map(String::from).collect())
    }
}

/// The characters before position `at`, the nearest first.
fn chars_before(units: &impl Units, mut at: usize) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        if at == 0 {
            return None;
        }
        at -= units.char_before(at).1;
        Some(units.char_at(at).0)
    })
}

/// A mask whose bit `i` is bit number `bit` of `block[i]`.
#[inline(always)]
fn bit_of_each_byte(block: &[u8; 64], bit: u32) -> u64 {
    block.as_chunks().0.iter().rfold(0, |mask, &eight| {
        let top_bits = u64::from_le_bytes(eight) << (7 - bit) & 0x8080_8080_8080_8080;
        // The multiplication gathers the eight top bits in the highest byte.
        mask << 8 | top_bits.wrapping_mul(0x0002_0408_1020_4081) >> 56
    })
}

/// The bit to set in an ASCII capital: the one that makes it lower case, or none.
#[inline(always)]
fn case_bit(folding: Folding) -> u8 {
    0x20 * u8::from(folding.lowercase)
}

#[inline(always)]
fn fold_ascii(byte: u8, case_bit: u8) -> u8 {
    if byte.is_ascii_uppercase() { byte | case_bit } else { byte }
}
