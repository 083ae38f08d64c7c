//! What `\w`, `\d`, `\s` and ignoring case mean in Python's dialects.
//!
//! That depends on the Unicode version of the Python whose results must be reproduced, so the
//! tables can come from a callback.

use super::CharSet;
use super::unicode::ASCII_WORD;
use hashbrown::HashMap;
use lexloom_core::Result;
use std::sync::OnceLock;

/// A question about characters, whose answer is a set of them.
#[derive(Clone, Copy, Debug)]
pub enum CharQuery<'a> {
    /// The characters that `\w` or `\d`, given by its letter, matches in `re`.
    Category(char),
    /// Those of these characters that change when they are put in lower or upper case.
    Cased(&'a str),
    /// The one character that has this Unicode name.
    Named(&'a str),
    /// The characters that this class matches in the `regex` module.
    ModuleClass(&'a str),
}

/// Answers a [`CharQuery`], with `None` for an unknown name or class. If it fails, so does the
/// call that is reading a pattern, with the same error.
pub type CharLookup = fn(CharQuery) -> Result<Option<CharSet>>;

/// The character tables for Python's dialects. Each is filled when a pattern first needs it.
#[derive(Debug)]
pub struct PythonChars {
    lookup: Option<CharLookup>,
    pub(super) is_regex_module: bool,
    word: OnceLock<CharSet>,
    digit: OnceLock<CharSet>,
    /// Every pair of letters that match each other when case is ignored, in both orders, sorted.
    case_pairs: OnceLock<Vec<(u32, u32)>>,
}

impl PythonChars {
    /// The tables of `re` as `lookup` gives them. Without one, Python's definitions are applied to
    /// the Unicode data that is built in.
    pub const fn new(lookup: Option<CharLookup>) -> Self {
        Self {
            lookup,
            is_regex_module: false,
            word: OnceLock::new(),
            digit: OnceLock::new(),
            case_pairs: OnceLock::new(),
        }
    }

    /// Like [`Self::new`], for the syntax and the tables of the `regex` module in place of `re`.
    pub const fn of_regex_module(lookup: Option<CharLookup>) -> Self {
        let mut chars = Self::new(lookup);
        chars.is_regex_module = true;
        chars
    }

    /// The characters of a class in the syntax of the `regex` module, if it is a valid one.
    pub(super) fn module_class(&self, class: &str) -> Result<Option<CharSet>> {
        match self.lookup {
            Some(lookup) => lookup(CharQuery::ModuleClass(class)),
            // The tables that are built in have POSIX classes for ASCII alone.
            None if class.contains("[:") => Ok(None),
            None => Ok(CharSet::parse(class)),
        }
    }

    /// The characters of `\w`, `\d` or `\s`, given by its letter.
    pub(super) fn category(&self, letter: char, ascii: bool) -> Result<CharSet> {
        let (cache, built_in) = match (letter, ascii) {
            ('w', false) => (&self.word, r"[\pL\pN_]"),
            ('d', false) => (&self.digit, r"\d"),
            ('w', true) => return Ok(ASCII_WORD.clone()),
            ('d', true) => return Ok(CharSet::from_iter([(0x30, 0x39)])),
            (_, true) => return Ok(CharSet::from_iter([(0x09, 0x0D), (0x20, 0x20)])),
            (_, false) if self.is_regex_module => return Ok(CharSet::known(r"\s")),
            (_, false) => return Ok(CharSet::known(r"[\s\x1C-\x1F]")),
        };
        let load = || {
            let set = match self.lookup {
                _ if self.is_regex_module => self.module_class(&format!(r"\{letter}"))?,
                Some(lookup) => lookup(CharQuery::Category(letter))?,
                None => Some(CharSet::known(built_in)),
            };
            Ok(set.unwrap_or_default())
        };
        get_or_load(cache, load).cloned()
    }

    /// The character with this Unicode name. No names are built in.
    pub(super) fn named(&self, name: &str) -> Result<Option<u32>> {
        let Some(lookup) = self.lookup else { return Ok(None) };
        Ok(lookup(CharQuery::Named(name))?.and_then(|set| set.chars().next()))
    }

    /// Adds to `set` all that its members match when case is ignored.
    pub(super) fn in_any_case(&self, set: CharSet, ascii: bool) -> Result<CharSet> {
        if ascii {
            let letters = (b'A'..=b'Z').chain(b'a'..=b'z').map(u32::from);
            let other_cases = letters.filter(|letter| set.contains(letter ^ 0x20));
            return Ok(set.union(&CharSet::of(other_cases)));
        }
        let pairs = get_or_load(&self.case_pairs, || self.find_case_pairs())?;
        let other_cases = set.ranges().iter().flat_map(|&(low, high)| {
            let first = pairs.partition_point(|pair| pair.0 < low);
            pairs[first..].iter().take_while(move |pair| pair.0 <= high).map(|pair| pair.1)
        });
        Ok(set.union(&CharSet::of(other_cases)))
    }

    /// Python matches two letters when their lower cases have the same upper case.
    fn find_case_pairs(&self) -> Result<Vec<(u32, u32)>> {
        let has_case = |&c: &char| c.to_lowercase().ne([c]) || c.to_uppercase().ne([c]);
        // No letter beyond the first two planes has case.
        let mut letters: String = ('\0'..'\u{20000}').filter(has_case).collect();
        // An older Python does not know all of the letters that Rust does.
        if let Some(lookup) = self.lookup
            && !self.is_regex_module
        {
            let cased = lookup(CharQuery::Cased(&letters))?.unwrap_or_default();
            letters.retain(|c| cased.contains(c.into()));
        }
        let mut by_upper_case: HashMap<String, Vec<u32>> = HashMap::new();
        for c in letters.chars() {
            let upper = c.to_lowercase().take(1).flat_map(char::to_uppercase).collect();
            by_upper_case.entry(upper).or_default().push(c.into());
        }
        let mut pairs = Vec::new();
        for equivalent in by_upper_case.values() {
            for &letter in equivalent {
                pairs.extend(equivalent.iter().map(|&other| (letter, other)));
            }
        }
        if self.is_regex_module {
            // That module pairs the dotted `İ` with `i` alone, and the dotless `ı` with `I` alone.
            for (turkish, latin) in [(0x130, 0x69), (0x131, 0x49)] {
                pairs.retain(|&(a, b)| a != turkish && b != turkish);
                pairs.extend([(turkish, latin), (latin, turkish)]);
            }
        }
        pairs.sort_unstable();
        Ok(pairs)
    }
}

/// Fills `cache` without locking it while `load` runs. A lookup that calls Python can let another
/// thread in, which would deadlock if it waited here while it held the GIL.
fn get_or_load<T>(cache: &OnceLock<T>, load: impl FnOnce() -> Result<T>) -> Result<&T> {
    if let Some(value) = cache.get() {
        return Ok(value);
    }
    let value = load()?;
    Ok(cache.get_or_init(|| value))
}
