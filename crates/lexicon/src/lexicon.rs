//! The [`Lexicon`] type: its state, exact lookups, changes, and its saved form as bytes.

use crate::cache::{LazyKeyTrie, PrefixFilters};
use crate::key::{Key, KeyType};
use crate::storage::{Container, Entries, GROUP, IfPresent, Store};
use lexloom_core::cancel::Throttle;
use lexloom_core::memory::{self, catch_out_of_memory, prefetch};
use lexloom_core::{Error, ErrorKind, Result};
use std::fmt;
use std::io::Write;
use std::sync::{Arc, OnceLock};

/// An ordered map from text or bytes to 64-bit integers, as fast to look up as a hash table.
///
/// A lexicon that was opened from a file reads each block when it is first needed. That can fail,
/// so every query returns a `Result`. One that was built in memory fails only on bad arguments, on
/// a lack of memory, or when the call is cancelled.
///
/// ```
/// use lexloom_lexicon::Lexicon;
///
/// let mut counts: Lexicon = [("to", 2), ("be", 2)].into_iter().collect();
/// counts.extend([("or", 1), ("not", 1)]);
/// assert_eq!(counts.remove("not")?, Some(1));
///
/// let mut keys = Vec::new();
/// for entry in &counts {
///     let (key, _count) = entry?;
///     keys.push(key);
/// }
/// assert_eq!(keys, [b"be", b"or", b"to"]);
/// # Ok::<(), lexloom_lexicon::Error>(())
/// ```
#[derive(Default)]
pub struct Lexicon {
    /// This is filled on first use. A change that fails halfway may have left the store
    /// inconsistent, so its error replaces the store, and every later call returns that error.
    store: OnceLock<Result<Store>>,
    /// The saved lexicon that blocks are still being loaded from.
    container: Option<Arc<Container>>,
    len: usize,
    key_type: Option<KeyType>,
    /// Counts the additions and removals of keys.
    pub(crate) key_changes: u64,
    has_removed_keys: bool,
    pub(crate) prefix_filters: PrefixFilters,
    pub(crate) key_trie: LazyKeyTrie,
}

impl Lexicon {
    /// The greatest length of a key, in bytes.
    pub const MAX_KEY: usize = 16 << 20;

    /// Creates an empty lexicon.
    pub fn new() -> Self {
        Self::default()
    }

    /// The number of keys.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no keys.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The type of the keys, or `None` if there are none.
    pub fn key_type(&self) -> Option<KeyType> {
        self.key_type
    }

    /// The value of `key`.
    #[inline]
    pub fn get(&self, key: impl AsRef<[u8]>) -> Result<Option<i64>> {
        let store = self.store()?;
        let key = key.as_ref();
        store.get(key, store.hasher.hash(key))
    }

    /// The value of each key, or `default` for a key that is absent. This is faster than calling
    /// [`Self::get`] for each, because the cache misses of the lookups overlap.
    pub fn get_many(&self, keys: &[impl AsRef<[u8]>], default: i64) -> Result<Vec<i64>> {
        let mut values = catch_out_of_memory(|| memory::filled(default, keys.len()))?;
        let key = |index: usize| keys[index].as_ref();
        self.get_each(keys.len(), key, |index, value| values[index] = value)?;
        Ok(values)
    }

    #[inline]
    pub(crate) fn get_each<'k>(
        &self,
        len: usize,
        key: impl Fn(usize) -> &'k [u8],
        mut on_found: impl FnMut(usize, i64),
    ) -> Result<()> {
        let store = self.store()?;
        for first in (0..len).step_by(GROUP) {
            let prefetch_next_group = |index: usize, _hash| {
                prefetch(key((first + index + GROUP).min(len - 1)).as_ptr());
            };
            store.get_group(
                GROUP.min(len - first),
                |index| key(first + index),
                prefetch_next_group,
                |index, value| on_found(first + index, value),
            )?;
        }
        Ok(())
    }

    /// Gives `key` this value, and returns the value that it had.
    ///
    /// This fails if the lexicon holds the other [`KeyType`], if the key is longer than
    /// [`Self::MAX_KEY`], or if the lexicon is full.
    #[inline]
    pub fn insert<'k>(&mut self, key: impl Into<Key<'k>>, value: i64) -> Result<Option<i64>> {
        self.insert_entry(key.into(), value, IfPresent::Replace)
    }

    /// Adds `key` with this value if it is new. Otherwise, returns its value and leaves it as it is.
    #[inline]
    pub fn insert_new<'k>(&mut self, key: impl Into<Key<'k>>, value: i64) -> Result<Option<i64>> {
        self.insert_entry(key.into(), value, IfPresent::Keep)
    }

    fn insert_entry(&mut self, key: Key, value: i64, if_present: IfPresent) -> Result<Option<i64>> {
        let Key { bytes, key_type } = key;
        self.check_key_type(key_type)?;
        if bytes.len() > Self::MAX_KEY {
            let message = format!("a key may have {} MiB at most", Self::MAX_KEY >> 20);
            return Err(Error::new(ErrorKind::Invalid, message));
        }
        if self.store()?.is_full() && self.get(bytes)?.is_none() {
            let message = "the lexicon is full: it holds about 5 GB of keys";
            return Err(Error::new(ErrorKind::Invalid, message));
        }
        self.store_mut()?.reserve_for(bytes)?;

        let old_value = self.change(|store| store.insert(bytes, value, if_present))?;
        if old_value.is_none() {
            self.len += 1;
            self.key_type = Some(key_type);
            self.key_changes += 1;
            if let Some(Ok(store)) = self.store.get() {
                self.prefix_filters.add_key(&store.hasher, bytes);
            }
        }
        Ok(old_value)
    }

    /// Removes `key`, and returns the value that it had.
    #[inline]
    pub fn remove(&mut self, key: impl AsRef<[u8]>) -> Result<Option<i64>> {
        let Some(value) = self.change(|store| store.remove(key.as_ref()))? else {
            return Ok(None);
        };
        if self.len <= 1 {
            self.clear();
        } else {
            self.len -= 1;
            self.key_changes += 1;
            self.has_removed_keys = true;
        }
        Ok(Some(value))
    }

    /// Removes every key.
    pub fn clear(&mut self) {
        *self = Self { key_changes: self.key_changes + 1, ..Self::default() };
    }

    #[inline]
    pub(crate) fn check_key_type(&self, key_type: KeyType) -> Result<()> {
        let message = match (self.key_type, key_type) {
            (Some(KeyType::Text), KeyType::Bytes) => "this lexicon holds str keys, not bytes",
            (Some(KeyType::Bytes), KeyType::Text) => "this lexicon holds bytes keys, not str",
            _ => return Ok(()),
        };
        Err(Error::new(ErrorKind::Mixed, message))
    }

    #[inline(always)]
    pub(crate) fn store(&self) -> Result<&Store> {
        match self.store.get() {
            Some(Ok(store)) => Ok(store),
            _ => self.initialize_store(),
        }
    }

    #[cold]
    fn initialize_store(&self) -> Result<&Store> {
        let create = || match &self.container {
            Some(container) => Store::open(container),
            None => Ok(Store::default()),
        };
        catch_out_of_memory(|| self.store.get_or_init(create))?.as_ref().map_err(Error::clone)
    }

    #[inline]
    fn store_mut(&mut self) -> Result<&mut Store> {
        self.store()?;
        let Some(Ok(store)) = self.store.get_mut() else { unreachable!("it was just initialized") };
        Ok(store)
    }

    /// Applies a change to the store. If the change fails, its error replaces the store.
    #[inline]
    fn change<T>(&mut self, change: impl FnOnce(&mut Store) -> Result<T>) -> Result<T> {
        if let Some(container) = &self.container {
            container.check_memory_before_change()?;
        }
        self.key_trie.invalidate();
        let result = change(self.store_mut()?);
        if let Err(error) = &result {
            self.store = OnceLock::from(Err(error.clone()));
        }
        result
    }
}

/// The saved form.
impl Lexicon {
    /// Reads and checks what [`Self::to_bytes`] or [`Self::write`] wrote.
    ///
    /// ```
    /// use lexloom_lexicon::Lexicon;
    ///
    /// let bytes = Lexicon::from_iter([("cat", 3)]).to_bytes()?;
    /// assert_eq!(Lexicon::from_bytes(bytes)?.get("cat")?, Some(3));
    /// # Ok::<(), lexloom_lexicon::Error>(())
    /// ```
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self> {
        let size = bytes.len() as u64;
        let container = Container::new(Box::new(bytes), size, "<bytes>".into())?;
        let mut lexicon = Self::from_container(container);
        lexicon.load()?;
        Ok(lexicon)
    }

    pub(crate) fn from_container(container: Container) -> Self {
        Self {
            len: container.key_count(),
            key_type: container.key_type(),
            container: Some(Arc::new(container)),
            ..Self::default()
        }
    }

    /// Reads and checks the rest of the file that the lexicon was opened from, and closes it.
    pub fn load(&mut self) -> Result<()> {
        self.store_mut()?.load_all()?;
        self.container = None;
        Ok(())
    }

    /// The bytes of the lexicon's file.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        catch_out_of_memory(|| self.write(&mut memory::Writer(&mut bytes)))??;
        Ok(bytes)
    }

    /// Writes the bytes of the lexicon's file to `out`.
    pub fn write(&self, out: &mut dyn Write) -> Result<()> {
        if let Some(container) = &self.container {
            container.allow_replacing()?;
        }
        let store = self.store()?;
        if !self.has_removed_keys {
            return store.write(self.key_type, self.len, out);
        }
        // A removed key leaves a gap in its leaf, and a prefix of it may live on as a separator in
        // a branch. Neither should reach a file, so the entries are copied to a new store.
        let mut compacted = Store::default();
        let mut throttle = Throttle::default();
        for entry in Entries::in_range(store, b"", None) {
            let (key, value) = entry?;
            compacted.reserve_for(key)?;
            compacted.insert(key, value, IfPresent::Keep)?;
            throttle.step()?;
        }
        compacted.write(self.key_type, self.len, out)
    }
}

impl Clone for Lexicon {
    /// Copies the entries. The caches that speed up searches in texts are not copied.
    fn clone(&self) -> Self {
        Self {
            store: self.store.clone(),
            container: self.container.clone(),
            prefix_filters: PrefixFilters::default(),
            key_trie: LazyKeyTrie::default(),
            ..*self
        }
    }
}

impl fmt::Debug for Lexicon {
    /// Shows no entries, since there may be millions, and they may have to be read from a file.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lexicon")
            .field("len", &self.len)
            .field("key_type", &self.key_type)
            .finish_non_exhaustive()
    }
}
