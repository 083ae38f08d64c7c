//! The dictionary itself: changing it, exact lookup, and its file.

use crate::query::{Inside, Prefixes};
use crate::storage::container::Source;
use crate::storage::{GROUP, Storage};
use lexloom_core::cancel::Throttle;
use lexloom_core::files::write_atomically;
use lexloom_core::memory::{self, catch_out_of_memory, prefetch};
use lexloom_core::{Error, ErrorKind, Result};
use std::path::Path;
use std::sync::{Arc, OnceLock};

/// What a lexicon's keys are. The first key decides, until the lexicon is empty again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyType {
    /// Text, held as UTF-8.
    Text,
    /// Any bytes, each of which counts as one character in a distance.
    Bytes,
}

/// A key to store: a `str` or bytes.
#[derive(Clone, Copy, Debug)]
pub struct Key<'a> {
    /// For text, UTF-8, in which lone surrogates may stand as three bytes each.
    pub bytes: &'a [u8],
    /// Which it is.
    pub key_type: KeyType,
}

macro_rules! key_from {
    ($key_type:ident: $([$($generics:tt)*] $source:ty),*) => {$(
        impl<'a, $($generics)*> From<&'a $source> for Key<'a> {
            fn from(key: &'a $source) -> Self {
                Self { bytes: key.as_ref(), key_type: KeyType::$key_type }
            }
        }
    )*};
}

key_from!(Text: [] str, [] String);
key_from!(Bytes: [] [u8], [] Vec<u8>, [const N: usize] [u8; N]);

/// An ordered map from text or bytes to 64-bit integers, as fast to look up as a hash table.
///
/// A lexicon that was opened from a file reads each block when it is first needed. That can fail,
/// so every query returns a `Result`; one that was built in memory fails only on bad arguments.
#[derive(Default)]
pub struct Lexicon {
    /// Filled on first use. After a change that failed half-way, it holds that error for good.
    storage: OnceLock<Result<Storage>>,
    source: Option<Arc<Source>>,
    len: usize,
    key_type: Option<KeyType>,
    key_changes: u64,
    has_removed: bool,
    pub(crate) prefixes: Prefixes,
    pub(crate) inside: Inside,
}

impl Lexicon {
    /// The longest key, in bytes.
    pub const MAX_KEY: usize = 16 << 20;

    /// An empty lexicon.
    pub fn new() -> Self {
        Self::default()
    }

    /// Opens a saved lexicon, reading only its header.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Source::open(path.as_ref()).map(Self::from_source)
    }

    /// The lexicon that [`Self::to_bytes`] wrote.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self> {
        let mut lexicon = Self::from_source(Source::from_bytes(bytes)?);
        lexicon.load()?;
        Ok(lexicon)
    }

    /// Whether a file that starts with `bytes` is meant to be a saved lexicon.
    pub fn is_saved(bytes: &[u8]) -> bool {
        Source::is_lexicon(bytes)
    }

    fn from_source(source: Source) -> Self {
        Self {
            len: source.len,
            key_type: source.key_type,
            source: Some(source.into()),
            ..Self::default()
        }
    }

    /// Reads and checks all that has not been read yet, and closes the file.
    pub fn load(&mut self) -> Result<()> {
        self.storage_mut()?.load_all()?;
        self.source = None;
        Ok(())
    }

    /// Writes the lexicon to `path`, whole or not at all. It may be the path that was opened.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_atomically(path.as_ref(), |out| self.write(out))
    }

    /// What [`Self::save`] writes.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        catch_out_of_memory(|| self.write(&mut memory::Writer(&mut bytes)))??;
        Ok(bytes)
    }

    /// Writes the same to `out`.
    pub fn write(&self, out: &mut dyn std::io::Write) -> Result<()> {
        if let Some(source) = &self.source {
            source.allow_replacing()?;
        }
        if !self.has_removed {
            return self.storage()?.write(self.key_type, self.len, out);
        }
        // Removed keys leave room behind, and their beginnings in the tree. Neither is saved.
        let mut fresh = Storage::default();
        let mut throttle = Throttle::default();
        self.iter().try_for_each(|entry| {
            let (key, value) = entry?;
            fresh.make_room(key)?;
            fresh.insert(key, value, false)?;
            throttle.step()
        })?;
        fresh.write(self.key_type, self.len, out)
    }

    #[inline(always)]
    pub(crate) fn storage(&self) -> Result<&Storage> {
        match self.storage.get() {
            Some(Ok(storage)) => Ok(storage),
            _ => self.first_storage(),
        }
    }

    #[cold]
    fn first_storage(&self) -> Result<&Storage> {
        let read = || self.source.as_ref().map_or_else(|| Ok(Storage::default()), Storage::read);
        catch_out_of_memory(|| self.storage.get_or_init(read))?.as_ref().map_err(Error::clone)
    }

    #[inline]
    fn change<T>(&mut self, change: impl FnOnce(&mut Storage) -> Result<T>) -> Result<T> {
        if let Some(source) = &self.source {
            source.check_memory_before_change()?;
        }
        self.inside.forget();
        change(self.storage_mut()?).inspect_err(|error| self.storage = Err(error.clone()).into())
    }

    #[inline]
    fn storage_mut(&mut self) -> Result<&mut Storage> {
        self.storage()?;
        let Some(Ok(storage)) = self.storage.get_mut() else { unreachable!("it was just read") };
        Ok(storage)
    }

    /// The number of keys.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no keys.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// What the keys are, if there are any.
    pub fn key_type(&self) -> Option<KeyType> {
        self.key_type
    }

    /// Fails if the lexicon holds the other type of key.
    #[inline]
    pub fn expect(&self, key_type: KeyType) -> Result<()> {
        let message = match self.key_type {
            Some(KeyType::Text) if key_type == KeyType::Bytes => {
                "this lexicon holds str keys, not bytes"
            }
            Some(KeyType::Bytes) if key_type == KeyType::Text => {
                "this lexicon holds bytes keys, not str"
            }
            _ => return Ok(()),
        };
        Err(Error::new(ErrorKind::Mixed, message))
    }

    /// A number that changes whenever a key is added or removed.
    pub fn key_changes(&self) -> u64 {
        self.key_changes
    }

    /// The value of `key`.
    #[inline]
    pub fn get(&self, key: impl AsRef<[u8]>) -> Result<Option<i64>> {
        let (storage, key) = (self.storage()?, key.as_ref());
        storage.get(key, storage.hasher.hash(key))
    }

    /// The value of each key, or else `default`. Faster than one at a time.
    pub fn get_many(&self, keys: &[impl AsRef<[u8]>], default: i64) -> Result<Vec<i64>> {
        let mut values = catch_out_of_memory(|| memory::filled(default, keys.len()))?;
        self.get_each(keys.len(), |at| keys[at].as_ref(), |at, value| values[at] = value)?;
        Ok(values)
    }

    /// Looks up `key(0)` to `key(len - 1)`, and tells `found` the index and value of those present.
    #[inline]
    pub fn get_each<'k>(
        &self,
        len: usize,
        key: impl Fn(usize) -> &'k [u8],
        mut found: impl FnMut(usize, i64),
    ) -> Result<()> {
        let storage = self.storage()?;
        for first in (0..len).step_by(GROUP) {
            let fetch_ahead =
                |at: usize, _| prefetch(key((first + at + GROUP).min(len - 1)).as_ptr());
            storage.get_group(
                GROUP.min(len - first),
                |at| key(first + at),
                fetch_ahead,
                |at, value| found(first + at, value),
            )?;
        }
        Ok(())
    }

    /// A length in bytes that no key exceeds.
    pub fn longest_key(&self) -> Result<usize> {
        Ok(self.storage()?.longest)
    }

    /// Gives `key` this value, and returns the one it had.
    #[inline]
    pub fn insert<'k>(&mut self, key: impl Into<Key<'k>>, value: i64) -> Result<Option<i64>> {
        self.put(key.into(), value, true)
    }

    /// Adds `key` with this value, unless it is there already; then returns the value it has.
    #[inline]
    pub fn insert_new<'k>(&mut self, key: impl Into<Key<'k>>, value: i64) -> Result<Option<i64>> {
        self.put(key.into(), value, false)
    }

    fn put(
        &mut self,
        Key { bytes, key_type }: Key,
        value: i64,
        replaces: bool,
    ) -> Result<Option<i64>> {
        self.expect(key_type)?;
        if bytes.len() > Self::MAX_KEY {
            return Err(Error::new(
                ErrorKind::Invalid,
                format!("a key may have {} MiB at most", Self::MAX_KEY >> 20),
            ));
        }
        if self.storage()?.is_full() && self.get(bytes)?.is_none() {
            return Err(Error::new(
                ErrorKind::Invalid,
                "the lexicon is full: it holds about 5 GB of keys",
            ));
        }
        self.storage_mut()?.make_room(bytes)?;
        let old = self.change(|storage| storage.insert(bytes, value, replaces))?;
        if old.is_none() {
            (self.len, self.key_type, self.key_changes) =
                (self.len + 1, Some(key_type), self.key_changes + 1);
            if let Some(Ok(storage)) = self.storage.get() {
                self.prefixes.add(&storage.hasher, bytes);
            }
        }
        Ok(old)
    }

    /// Removes `key`, and returns the value it had.
    #[inline]
    pub fn remove(&mut self, key: impl AsRef<[u8]>) -> Result<Option<i64>> {
        let old = self.change(|storage| storage.remove(key.as_ref()))?;
        match old {
            Some(_) if self.len <= 1 => self.clear(),
            Some(_) => {
                (self.len, self.key_changes, self.has_removed) =
                    (self.len - 1, self.key_changes + 1, true)
            }
            None => {}
        }
        Ok(old)
    }

    /// Removes every key.
    pub fn clear(&mut self) {
        *self = Self { key_changes: self.key_changes + 1, ..Self::default() };
    }
}

impl Clone for Lexicon {
    /// Copies the entries. What searches have built to run faster is built again.
    fn clone(&self) -> Self {
        Self {
            storage: self.storage.clone(),
            source: self.source.clone(),
            prefixes: Prefixes::default(),
            inside: Inside::default(),
            ..*self
        }
    }
}

impl std::fmt::Debug for Lexicon {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Lexicon of {} keys", self.len)
    }
}
