//! Queries that follow the order of the keys.

use crate::storage::Walk;
use crate::{KeyType, Lexicon};
use lexloom_core::cancel::Throttle;
use lexloom_core::memory;
use lexloom_core::{Error, ErrorKind, Place, Result, Text};
use lexloom_scan::{Fit, WholeMatcher};
use lexloom_tables::hash::shared_len;

/// A key, as bytes, and its value.
type Entry<'a> = (&'a [u8], i64);

/// Entries in the order of their keys.
pub struct Entries<'a> {
    walk: Option<Walk<'a>>,
    /// The first key not wanted.
    bound: Option<Vec<u8>>,
    /// The slot of the walk's leaf where the wanted entries end.
    stop: usize,
    error: Option<Error>,
}

impl<'a> Entries<'a> {
    fn new(walk: Result<Walk<'a>>, bound: Option<Vec<u8>>) -> Self {
        let (error, walk) = (walk.as_ref().err().cloned(), walk.ok());
        let mut entries = Self { walk, bound, stop: 0, error };
        entries.find_stop();
        entries
    }

    fn find_stop(&mut self) {
        let Some(Walk { leaf, .. }) = self.walk else { return };
        let is_inside = |bound: &&Vec<u8>| leaf.len() > 0 && *leaf.key(leaf.len() - 1) >= ***bound;
        self.stop = self
            .bound
            .as_ref()
            .filter(is_inside)
            .map_or(leaf.len(), |bound| leaf.lower_bound(bound));
    }

    /// Says whether there is another leaf to read.
    #[inline(never)]
    fn next_leaf(&mut self) -> Result<bool> {
        let Some(walk) = &mut self.walk else { return self.error.take().map_or(Ok(false), Err) };
        let goes_on = match self.stop < walk.leaf.len() {
            true => Ok(false),
            false => walk.settle().map(|()| walk.slot < walk.leaf.len()),
        };
        if let Ok(true) = goes_on {
            walk.prefetch();
            self.find_stop();
        } else {
            self.walk = None;
        }
        goes_on
    }
}

impl<'a> Iterator for Entries<'a> {
    type Item = Result<Entry<'a>>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(walk) = self.walk.as_mut().filter(|walk| walk.slot < self.stop) {
                walk.slot += 1;
                return Some(Ok(walk.leaf.entry(walk.slot - 1)));
            }
            match self.next_leaf() {
                Ok(true) => {}
                end => return end.err().map(Err),
            }
        }
    }

    #[inline]
    fn fold<B, F: FnMut(B, Self::Item) -> B>(mut self, mut total: B, mut add: F) -> B {
        loop {
            if let Some(Walk { leaf, slot, .. }) = &mut self.walk {
                total = leaf.entries(*slot..self.stop.max(*slot)).map(Ok).fold(total, &mut add);
                *slot = self.stop;
            }
            match self.next_leaf() {
                Ok(true) => {}
                Ok(false) => return total,
                Err(error) => return add(total, Err(error)),
            }
        }
    }
}

/// A prefix of some keys, which grows and shrinks a character at a time.
#[derive(Clone, Debug)]
pub struct Cursor<'a> {
    lexicon: &'a Lexicon,
    prefix: Vec<u8>,
    /// The prefix's length before each step.
    steps: Vec<usize>,
}

impl<'a> Cursor<'a> {
    /// Appends `more` if some key goes on that way, and says whether one does.
    pub fn step(&mut self, more: impl AsRef<[u8]>) -> Result<bool> {
        let longer = [&self.prefix, more.as_ref()].concat();
        let goes_on = self.lexicon.has_prefix(&longer)?;
        if goes_on {
            self.steps.push(std::mem::replace(&mut self.prefix, longer).len());
        }
        Ok(goes_on)
    }

    /// Undoes the last step, and says whether there was one.
    pub fn back(&mut self) -> bool {
        self.steps.pop().map(|len| self.prefix.truncate(len)).is_some()
    }

    /// All that was stepped over.
    pub fn prefix(&self) -> &[u8] {
        &self.prefix
    }

    /// The value of the prefix, if it is a key.
    pub fn value(&self) -> Result<Option<i64>> {
        self.lexicon.get(&self.prefix)
    }

    /// The characters that [`Self::step`] would take, in order.
    pub fn next_chars(&self) -> Result<Vec<&'a [u8]>> {
        self.lexicon.next_chars(&self.prefix)
    }
}

impl Lexicon {
    pub(super) fn walk(&self, from: &[u8]) -> Result<Walk<'_>> {
        Walk::at(self.storage()?, from)
    }

    /// All entries.
    pub fn iter(&self) -> Entries<'_> {
        self.range("", None::<&str>)
    }

    /// The entries whose keys are at least `from`, and below `to`.
    pub fn range(&self, from: impl AsRef<[u8]>, to: Option<impl AsRef<[u8]>>) -> Entries<'_> {
        Entries::new(self.walk(from.as_ref()), to.map(|to| to.as_ref().to_vec()))
    }

    /// The entries whose keys start with `prefix`.
    pub fn with_prefix(&self, prefix: impl AsRef<[u8]>) -> Entries<'_> {
        let (prefix, walk) = (prefix.as_ref(), self.walk(prefix.as_ref()));
        // Most prefixes end in the leaf where they start, and then need no bound.
        if let Ok(here) = &walk {
            let is_present = here.entry().is_some_and(|entry| entry.0.starts_with(prefix));
            let stop = if is_present {
                here.leaf.end_of_prefix(here.slot, prefix.len())
            } else {
                here.slot
            };
            if stop < here.leaf.len() {
                return Entries { walk: walk.ok(), bound: None, stop, error: None };
            }
        }
        Entries::new(walk, Walk::after_prefix(prefix))
    }

    /// The `to` of the [`Self::range`] that holds the keys with this prefix.
    pub fn after_prefix(prefix: &[u8]) -> Option<Vec<u8>> {
        Walk::after_prefix(prefix)
    }

    /// Whether any key starts with `prefix`.
    pub fn has_prefix(&self, prefix: impl AsRef<[u8]>) -> Result<bool> {
        Ok(self
            .walk(prefix.as_ref())?
            .entry()
            .is_some_and(|entry| entry.0.starts_with(prefix.as_ref())))
    }

    /// A cursor at the empty prefix.
    pub fn cursor(&self) -> Cursor<'_> {
        Cursor { lexicon: self, prefix: Vec::new(), steps: Vec::new() }
    }

    /// The characters that follow `prefix` in any key, in order.
    pub fn next_chars(&self, prefix: impl AsRef<[u8]>) -> Result<Vec<&[u8]>> {
        self.continuations(prefix.as_ref(), |rest| (self.first_char(rest).1, Some(0)))
    }

    /// The distinct names directly under `path`, in order, where `separator` parts the names in a key.
    pub fn children(
        &self,
        path: impl AsRef<[u8]>,
        separator: impl AsRef<[u8]>,
    ) -> Result<Vec<&[u8]>> {
        let (path, separator) = (path.as_ref(), separator.as_ref());
        if separator.is_empty() {
            return Err(Error::new(ErrorKind::Invalid, "the separator is empty"));
        }
        let prefix =
            [path, if path.is_empty() || path.ends_with(separator) { b"" } else { separator }]
                .concat();
        let name = |rest: &[u8]| {
            memchr::memmem::find(rest, separator)
                .map_or((rest.len(), None), |len| (len, Some(separator.len())))
        };
        let mut names = memory::catch_out_of_memory(|| self.continuations(&prefix, name))??;
        // `a.txt` lies between the file `a` and the folder `a/`.
        names.retain(|name| !name.is_empty());
        names.sort_unstable();
        names.dedup();
        Ok(names)
    }

    /// What follows `prefix` in the keys. `cut` says how much of that to take, and, if further keys
    /// can be passed over, how many more bytes they must share.
    fn continuations(
        &self,
        prefix: &[u8],
        cut: impl Fn(&[u8]) -> (usize, Option<usize>),
    ) -> Result<Vec<&[u8]>> {
        let (mut walk, mut found) = (self.walk(prefix)?, Vec::new());
        while let Some(rest) = walk.entry().and_then(|entry| entry.0.strip_prefix(prefix)) {
            let (len, more) = if rest.is_empty() { (0, None) } else { cut(rest) };
            memory::extend(&mut found, (!rest.is_empty()).then_some(&rest[..len]));
            match more {
                Some(more) => walk.skip_prefix(prefix.len() + len + more)?,
                None => walk.advance()?,
            }
        }
        Ok(found)
    }

    /// The entry of the longest key that `text` starts with.
    pub fn longest_prefix(&self, text: impl AsRef<[u8]>) -> Result<Option<Entry<'_>>> {
        let mut text = text.as_ref();
        // A key that `text` starts with is not above it, and starts every key between the two.
        while let Some(entry) = Walk::floor(self.storage()?, text)? {
            match shared_len(entry.0, text) {
                len if len == entry.0.len() => return Ok(Some(entry)),
                len if len < text.len() => text = &text[..len],
                _ => break,
            }
        }
        Ok(None)
    }

    /// The entries of all keys that `text` starts with, the shortest first.
    pub fn prefixes(&self, text: impl AsRef<[u8]>) -> Result<Vec<Entry<'_>>> {
        let (mut found, mut text) = (Vec::new(), Some(text.as_ref()));
        while let Some(entry) = text.map(|text| self.longest_prefix(text)).transpose()?.flatten() {
            text = entry.0.split_last().map(|(_, shorter)| shorter);
            memory::push(&mut found, entry);
        }
        found.reverse();
        Ok(found)
    }

    /// The entries whose whole key matches `pattern`, which has the syntax of a lexer's rules.
    pub fn search(&self, pattern: &str) -> Result<Vec<Entry<'_>>> {
        memory::catch_out_of_memory(|| self.find_matching(pattern))?
    }

    fn find_matching(&self, pattern: &str) -> Result<Vec<Entry<'_>>> {
        let mut matcher = WholeMatcher::new(pattern).map_err(|error| {
            Error::new(ErrorKind::Rule, error.message).at(pattern.into(), Place::START, error.span)
        })?;
        let (mut walk, mut found) = (self.walk(b"")?, Vec::new());
        let mut throttle = Throttle::default();
        while let Some(entry @ (key, _)) = walk.entry() {
            let is_valid = key.is_ascii() || str::from_utf8(key).is_ok();
            let fit = if !is_valid && self.key_type() == Some(KeyType::Text) {
                matcher.fit(Text::Ucs4(&self.chars(key).map(|(c, _)| c).collect::<Vec<_>>()))?
            } else {
                matcher.fit(Text::Utf8(key))?
            };
            memory::extend(&mut found, (fit == Fit::Whole).then_some(entry));
            match fit {
                Fit::NoneWithPrefix(len) if is_valid => walk.skip_prefix(len)?,
                _ => walk.advance()?,
            }
            throttle.step()?;
        }
        Ok(found)
    }
}
