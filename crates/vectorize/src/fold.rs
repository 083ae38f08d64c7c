//! Lower-casing and accent stripping, by a table that is learnt from the real thing.
//!
//! Both work on one character at a time, except that `Σ` becomes `ς` at the end of a word.

use lexloom_core::cancel::Throttle;
use lexloom_core::memory;
use lexloom_core::pages::{PAGE, Pages};
use lexloom_core::text::Utf8;
use lexloom_core::text::{Units, push_char};
use lexloom_core::{Error, Result, Text, with_units};
use lexloom_tables::words::ones;
use unicode_normalization::{UnicodeNormalization, char::canonical_combining_class};

/// What is dropped after each character is taken apart (NFKD).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Accents {
    /// Nothing, and characters stay whole.
    Keep,
    /// Combining marks.
    Unicode,
    /// All but ASCII.
    Ascii,
}

/// What is done to a text before it is split.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Folding {
    /// Whether it is put in lower case first.
    pub lowercase: bool,
    /// What becomes of its accents.
    pub accents: Accents,
}

/// Folds whole strings, slowly. It gives nothing if it was interrupted.
pub trait Unicode: Sync {
    /// `text`, folded.
    fn fold(&self, text: &str, folding: Folding) -> Option<String>;
}

pub struct BuiltIn;

impl Unicode for BuiltIn {
    fn fold(&self, text: &str, Folding { lowercase, accents }: Folding) -> Option<String> {
        let text = if lowercase { text.to_lowercase() } else { text.into() };
        Some(match accents {
            Accents::Keep => text,
            Accents::Unicode => {
                text.nfkd().filter(|&c| canonical_combining_class(c) == 0).collect()
            }
            Accents::Ascii => text.nfkd().filter(char::is_ascii).collect(),
        })
    }
}

const SIGMA: u32 = 'Σ' as u32;
/// As a length: the character needs more than its entry.
const RARE: u8 = u8::MAX;

struct Page {
    /// Up to three bytes of UTF-8, and their number.
    short: [[u8; 4]; PAGE as usize],
    long: Vec<Box<[u8]>>,
}

/// How a character bears on whether a `Σ` near it ends a word.
#[derive(Clone, Copy, PartialEq)]
enum Casing {
    Cased,
    Ignored,
    Other,
}

pub struct Folds {
    unicode: &'static dyn Unicode,
    tables: [Pages<Page>; 6],
    casings: Pages<[Casing]>,
}

impl Folds {
    pub const fn new(unicode: &'static dyn Unicode) -> Self {
        Self { unicode, tables: [const { Pages::new() }; 6], casings: Pages::new() }
    }

    /// What becomes of each character of a page, put between `before` and `after`.
    fn ask(
        &self,
        first: u32,
        (before, after): (&str, &str),
        folding: Folding,
    ) -> Result<Vec<String>> {
        // NUL parts the characters, so it and the surrogates are stood in for.
        let chars = (first..first + PAGE)
            .map(|c| char::from_u32(c).filter(|&c| c != '\0').unwrap_or('\u{E000}'));
        let text: String = chars.map(|c| format!("{before}{c}{after}\0")).collect();
        let folded = self.unicode.fold(&text, folding).ok_or_else(Error::interrupted)?;
        Ok(folded.split_terminator('\0').map(String::from).collect())
    }

    #[cold]
    fn make_page(&self, first: u32, folding: Folding) -> Result<Box<Page>> {
        let mut page = Box::new(Page { short: [[RARE; 4]; _], long: Vec::new() });
        for ((c, folded), short) in
            (first..).zip(self.ask(first, ("", ""), folding)?).zip(&mut page.short)
        {
            let mut bytes = folded.into_bytes();
            let is_surrogate = char::from_u32(c).is_none();
            if c == 0 || (is_surrogate && !bytes.is_empty()) {
                bytes.clear();
                push_char(c, &mut bytes);
            }
            if bytes.len() <= 3 && !is_surrogate && c != SIGMA {
                short[..bytes.len()].copy_from_slice(&bytes);
                short[3] = bytes.len() as u8;
            }
            page.long.push(bytes.into());
        }
        Ok(page)
    }

    fn casing(&self, c: u32) -> Result<Casing> {
        let make = |first| {
            let lower = Folding { lowercase: true, accents: Accents::Keep };
            let (alone, after_letter) =
                (self.ask(first, ("", "Σ"), lower)?, self.ask(first, ("a", "Σ"), lower)?);
            let casing = |(alone, after_letter): (String, String)| match (
                alone.ends_with('ς'),
                after_letter.ends_with('ς'),
            ) {
                (true, _) => Casing::Cased,
                (_, true) => Casing::Ignored,
                _ => Casing::Other,
            };
            Ok(alone.into_iter().zip(after_letter).map(casing).collect())
        };
        Ok(self.casings.get::<Error>(c, make)?[(c % PAGE) as usize])
    }

    /// Whether the first of `chars` that is not ignored has case.
    fn is_cased(&self, chars: impl Iterator<Item = u32>) -> Result<bool> {
        let mut casings = chars.map(|c| self.casing(c));
        casings
            .find(|casing| !matches!(casing, Ok(Casing::Ignored)))
            .transpose()
            .map(|casing| casing == Some(Casing::Cased))
    }

    /// Appends `text`, folded, as UTF-8. Says whether that holds a lone surrogate.
    #[inline]
    pub fn fold(&self, text: Text, folding: Folding, out: &mut Vec<u8>) -> Result<bool> {
        let (start, lower) = (out.len(), 0x20 * u8::from(folding.lowercase));
        if let Text::Utf8(bytes) | Text::Latin1(bytes) = text {
            let is_ascii = bytes.iter().fold(0, |all, byte| all | byte) < 128;
            if is_ascii || matches!(text, Text::Utf8(_)) {
                memory::extend(out, bytes.iter().map(|&byte| lowered(byte, lower)));
                if is_ascii || self.mend(bytes, folding, &mut out[start..])? {
                    return Ok(false);
                }
                out.truncate(start);
            }
        }
        with_units!(text, units => self.fold_units(units, text, folding, out))
    }

    #[inline(always)]
    fn page(&self, c: u32, folding: Folding) -> Result<&Page> {
        let pages = &self.tables[folding.accents as usize * 2 + usize::from(folding.lowercase)];
        pages.get(c, |first| self.make_page(first, folding))
    }

    /// Folds the characters beyond ASCII in a `copy` of UTF-8, unless one would change its length.
    /// Their places are known beforehand, so no step waits for the last.
    fn mend(&self, bytes: &[u8], folding: Folding, copy: &mut [u8]) -> Result<bool> {
        // The bytes beyond ASCII that are in no character which has been folded.
        let mut unread = 0usize;
        let mut throttle = Throttle::default();
        for (first, block) in (0..).step_by(64).zip(bytes.chunks(64)) {
            let mut padded = [0; 64];
            let block = block.try_into().unwrap_or_else(|_| {
                padded[..block.len()].copy_from_slice(block);
                padded
            });
            let mask = |shift: u32| {
                block.as_chunks().0.iter().rfold(0, |mask, &eight| {
                    let tops = u64::from_le_bytes(eight) << shift & 0x8080_8080_8080_8080;
                    mask << 8 | tops.wrapping_mul(0x0002_0408_1020_4081) >> 56
                })
            };
            if block.is_ascii() {
                continue;
            }
            throttle.step()?;
            let (high, second) = (mask(0), mask(1));
            unread = unread.wrapping_add(high.count_ones() as usize);
            for at in ones(high & second).map(|at| first + at) {
                let (c, width) = Utf8(bytes).char_at(at);
                let (page, index) = (self.page(c, folding)?, (c % PAGE) as usize);
                match (width, page.short[index]) {
                    (2, [a, b, _, 2]) => copy[at..at + 2].copy_from_slice(&[a, b]),
                    (3, [a, b, c, 3]) => copy[at..at + 3].copy_from_slice(&[a, b, c]),
                    (4, [.., RARE]) if *page.long[index] == bytes[at..at + 4] => {}
                    _ => return Ok(false),
                }
                unread = unread.wrapping_sub(width);
            }
        }
        Ok(unread == 0)
    }

    fn fold_units(
        &self,
        units: impl Units,
        text: Text,
        folding: Folding,
        out: &mut Vec<u8>,
    ) -> Result<bool> {
        const RUN: usize = 16;
        let page = |c| self.page(c, folding);
        let mut throttle = Throttle::default();
        let (mut at, mut has_surrogate, lower) = (0, false, 0x20 * u8::from(folding.lowercase));
        while at < units.end() {
            if let Some(bytes) = units.ascii::<RUN>(at) {
                memory::extend_from_slice(out, &bytes.map(|byte| lowered(byte, lower)));
                at += RUN;
                continue;
            }
            throttle.step()?;
            let (mut run, mut len, end) = ([0; 4 * RUN], 0, units.end().min(at + RUN));
            let mut rare = None;
            while at < end {
                let (c, width) = units.char_at(at);
                let entry = page(c)?.short[(c % PAGE) as usize];
                at += width;
                if entry[3] == RARE {
                    rare = Some((c, at - width));
                    break;
                }
                run[len..len + 4].copy_from_slice(&entry);
                len += usize::from(entry[3]);
            }
            memory::extend_from_slice(out, &run);
            out.truncate(out.len() - run.len() + len);
            if let Some((mut c, start)) = rare {
                let before = std::iter::successors(Some(start), |&at| {
                    (at > 0).then(|| at - units.char_before(at).1)
                });
                let before = before.skip(1).map(|at| units.char_at(at).0);
                if c == SIGMA
                    && folding.lowercase
                    && self.is_cased(before)?
                    && !self.is_cased(text.slice(at..text.len()).chars())?
                {
                    c = 'ς'.into();
                }
                has_surrogate |= char::from_u32(c).is_none();
                memory::extend_from_slice(out, &page(c)?.long[(c % PAGE) as usize]);
            }
        }
        Ok(has_surrogate)
    }
}

/// `lower` is 0x20, or 0 to keep the case.
#[inline(always)]
fn lowered(byte: u8, lower: u8) -> u8 {
    if byte.is_ascii_uppercase() { byte | lower } else { byte }
}
