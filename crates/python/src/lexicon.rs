//! The native half of `lexloom.Lexicon`.

use crate::arrays::array;
use crate::arrow::Column;
use crate::calls::{Counted, give_way, interruptible, pause};
use crate::errors::{raised, value_error};
use crate::keys::{self, Keys};
use crate::listing::Listing;
use crate::lists::{list, try_list};
use lexloom::{Fuzzy, Key, KeyType, Keywords};
use lexloom_core::files::write_atomically;
use lexloom_core::{Interrupt, Text};
use numpy::{PyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyList, PyTuple};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{RwLockReadGuard, RwLockWriteGuard, TryLockError, TryLockResult};

/// Keys taken from Python between two looks for Ctrl-C.
const BATCH: usize = 1024;

#[pyclass(module = "lexloom._native", frozen, subclass, mapping)]
#[derive(Default)]
pub struct Lexicon {
    pub shared: Keywords,
    /// Tells an iterator that what it has read ahead may be stale.
    pub writes: AtomicU64,
    /// Long queries let these go first, or one reader in a loop would keep them out for ever.
    waiting_writers: AtomicUsize,
}

/// Takes a lock without ever blocking on it: its holder may need the interpreter to finish.
#[inline]
fn patiently<G>(py: Python, lock: impl Fn() -> TryLockResult<G>) -> PyResult<G> {
    loop {
        match lock() {
            Ok(guard) => return Ok(guard),
            Err(TryLockError::Poisoned(poisoned)) => return Ok(poisoned.into_inner()),
            Err(TryLockError::WouldBlock) => pause(py)?,
        }
    }
}

impl Lexicon {
    #[inline]
    pub fn read(&self, py: Python) -> PyResult<RwLockReadGuard<'_, lexloom::Lexicon>> {
        patiently(py, || self.shared.lock().try_read())
    }

    #[inline]
    fn write(&self, py: Python) -> PyResult<RwLockWriteGuard<'_, lexloom::Lexicon>> {
        let _waiting = Counted::new(&self.waiting_writers);
        let guard = patiently(py, || self.shared.lock().try_write());
        self.writes.fetch_add(1, Relaxed);
        guard
    }

    /// Runs a query about a key of the lexicon's own type.
    #[inline]
    fn ask<T>(
        &self,
        key: &Bound<PyAny>,
        query: impl FnOnce(&lexloom::Lexicon, &[u8]) -> lexloom::Result<T>,
    ) -> PyResult<T> {
        let mut buffer = Vec::new();
        let (Key { bytes, key_type }, lexicon) =
            (keys::key(key, &mut buffer)?, self.read(key.py())?);
        lexicon.expect(key_type).and_then(|()| query(&lexicon, bytes)).map_err(raised)
    }

    /// Runs a query that may take long.
    fn ask_long<T: Send>(
        &self,
        py: Python,
        size: usize,
        query: impl FnOnce(&lexloom::Lexicon, Interrupt) -> lexloom::Result<T> + Send,
    ) -> PyResult<T> {
        give_way(py, Some(&self.waiting_writers))?;
        let guard = self.read(py)?;
        let lexicon = &*guard;
        interruptible(py, size, |stop| query(lexicon, stop))?.map_err(raised)
    }

    /// As for `dict`, an object that could be no key is merely absent.
    #[inline]
    fn value(&self, key: &Bound<PyAny>) -> PyResult<Option<i64>> {
        if keys::key_type(key).is_none() {
            Ok(None)
        } else {
            self.ask(key, |lexicon, key| lexicon.get(key))
        }
    }

    fn look_up(
        &self,
        py: Python,
        keys: &mut Keys,
        default: i64,
        values: &mut Vec<i64>,
    ) -> PyResult<()> {
        let Keys { batch, key_type } = keys;
        self.look_up_each(py, *key_type, (batch.len(), |at| batch.get(at)), default, values)?;
        batch.clear();
        Ok(())
    }

    fn look_up_each<'a>(
        &self,
        py: Python,
        key_type: Option<KeyType>,
        (len, key): (usize, impl Fn(usize) -> &'a [u8]),
        default: i64,
        values: &mut Vec<i64>,
    ) -> PyResult<()> {
        let (lexicon, from) = (self.read(py)?, values.len());
        key_type.into_iter().try_for_each(|key_type| lexicon.expect(key_type)).map_err(raised)?;
        values.resize(from + len, default);
        lexicon.get_each(len, key, |at, value| values[from + at] = value).map_err(raised)?;
        drop(lexicon);
        py.check_signals()
    }

    /// Looks up the rows of a NumPy string array, whose trailing zeros are padding.
    fn get_rows<'py, T: numpy::Element + Copy + Into<u32>>(
        &self,
        rows: PyReadonlyArray2<'py, T>,
        (key_type, text): (KeyType, fn(&[T]) -> Text),
        default: i64,
    ) -> PyResult<Vec<i64>> {
        let (mut keys, mut values) =
            (Keys { key_type: Some(key_type), ..Keys::default() }, Vec::new());
        let width = rows.shape()[1].max(1);
        for some in rows.as_slice()?.chunks(BATCH * width) {
            for row in some.chunks(width) {
                keys.batch.push_text(text(
                    &row[..row
                        .iter()
                        .rposition(|&unit| unit.into() != 0)
                        .map_or(0, |last| last + 1)],
                ));
            }
            self.look_up(rows.py(), &mut keys, default, &mut values)?;
        }
        Ok(values)
    }
}

fn copied(lexicon: &lexloom::Lexicon, entries: Vec<(&[u8], i64)>) -> (Keys, Vec<i64>) {
    (
        Keys::found(lexicon, entries.iter().map(|entry| entry.0)),
        entries.iter().map(|entry| entry.1).collect(),
    )
}

fn pairs<'py>(py: Python<'py>, (keys, values): (Keys, Vec<i64>)) -> PyResult<Bound<'py, PyList>> {
    try_list(py, keys.objects(py).zip(values).map(|(key, value)| Ok((key?, value))))
}

fn missing(key: &Bound<PyAny>) -> PyErr {
    PyKeyError::new_err((key.clone().unbind(),))
}

#[pymethods]
impl Lexicon {
    #[new]
    #[pyo3(signature = (*_args, **_kwargs))]
    fn new(_args: &Bound<PyTuple>, _kwargs: Option<&Bound<PyDict>>) -> Self {
        Self::default()
    }

    fn __len__(&self, py: Python) -> PyResult<usize> {
        Ok(self.read(py)?.len())
    }

    /// Its trie, in Graphviz's language.
    #[pyo3(signature = (max_nodes=200))]
    fn to_dot(&self, py: Python, max_nodes: usize) -> PyResult<String> {
        self.ask_long(py, max_nodes, |lexicon, stop| lexicon.to_dot_until(max_nodes, stop))
    }

    fn __getitem__(&self, key: &Bound<PyAny>) -> PyResult<i64> {
        self.value(key)?.ok_or_else(|| missing(key))
    }

    fn __contains__(&self, key: &Bound<PyAny>) -> PyResult<bool> {
        Ok(self.value(key)?.is_some())
    }

    /// The value of `key`, or else `default`.
    #[pyo3(signature = (key, default=None))]
    fn get(&self, key: &Bound<PyAny>, default: Option<Py<PyAny>>) -> PyResult<Option<Py<PyAny>>> {
        self.value(key)?.map_or(Ok(default), |value| value.into_py_any(key.py()).map(Some))
    }

    fn __setitem__(&self, key: &Bound<PyAny>, value: i64) -> PyResult<()> {
        let mut buffer = Vec::new();
        self.write(key.py())?.insert(keys::key(key, &mut buffer)?, value).map(drop).map_err(raised)
    }

    fn __delitem__(&self, key: &Bound<PyAny>) -> PyResult<()> {
        keys::key_type(key).ok_or_else(|| missing(key))?;
        let mut buffer = Vec::new();
        let (Key { bytes, key_type }, mut lexicon) =
            (keys::key(key, &mut buffer)?, self.write(key.py())?);
        lexicon
            .expect(key_type)
            .and_then(|()| lexicon.remove(bytes))
            .map_err(raised)?
            .map(drop)
            .ok_or_else(|| missing(key))
    }

    /// Removes every key.
    fn clear(&self, py: Python) -> PyResult<()> {
        self.write(py).map(|mut lexicon| lexicon.clear())
    }

    /// Adds pairs, and gives each new key without a value the number of keys before it.
    fn _extend(&self, entries: &Bound<PyAny>) -> PyResult<()> {
        let (py, mut buffer) = (entries.py(), Vec::new());
        for entry in entries.try_iter()? {
            let entry = entry?;
            if keys::key_type(&entry).is_some() {
                let mut lexicon = self.write(py)?;
                let number = lexicon.len() as i64;
                lexicon.insert_new(keys::key(&entry, &mut buffer)?, number).map_err(raised)?;
            } else {
                let [key, value]: [Bound<PyAny>; 2] = entry.extract().or_else(|_| {
                    let message =
                        format!("an entry is a key, or a key and a value, not {}", entry.repr()?);
                    Err(pyo3::exceptions::PyTypeError::new_err(message))
                })?;
                self.__setitem__(&key, value.extract()?)?;
            }
            py.check_signals()?;
        }
        Ok(())
    }

    fn _get_many<'py>(
        &self,
        keys: &Bound<'py, PyAny>,
        default: i64,
    ) -> PyResult<Bound<'py, PyArray1<i64>>> {
        let py = keys.py();
        let values = if let Ok(list) = keys.cast::<PyList>() {
            let (mut keys, mut values) = (Keys::default(), Vec::with_capacity(list.len()));
            for key in list {
                keys.push(&key)?;
                if keys.batch.len() == BATCH {
                    self.look_up(py, &mut keys, default, &mut values)?;
                }
            }
            self.look_up(py, &mut keys, default, &mut values)?;
            values
        } else if let Ok(column) = keys.cast::<Column>() {
            let (column, mut values) = (column.get(), Vec::new());
            for first in (0..column.__len__()).step_by(BATCH) {
                let (rows, key_type) =
                    (column.values(first..first + BATCH)?, Some(column.key_type));
                self.look_up_each(py, key_type, (rows.len(), |at| rows[at]), default, &mut values)?;
            }
            values
        } else if let Ok(rows) = keys.extract() {
            self.get_rows(rows, (KeyType::Bytes, |row| Text::Utf8(row)), default)?
        } else {
            self.get_rows(keys.extract()?, (KeyType::Text, |row| Text::Ucs4(row)), default)?
        };
        array(py, values)
    }

    /// Iterates over the keys from `low` to before `high`, or else over those with the prefix `low`.
    #[pyo3(signature = (part, low=None, high=None, is_prefix=false))]
    fn _listing(
        this: &Bound<Self>,
        part: &str,
        low: Option<&Bound<PyAny>>,
        high: Option<&Bound<PyAny>>,
        is_prefix: bool,
    ) -> PyResult<Listing> {
        let bytes = |key: Option<&Bound<PyAny>>| {
            key.map(|key| this.get().ask(key, |_, key| Ok(key.to_vec()))).transpose()
        };
        let (low, high) = (bytes(low)?.unwrap_or_default(), bytes(high)?);
        let high = if is_prefix { lexloom::Lexicon::after_prefix(&low) } else { high };
        Listing::new(this, part, low, high)
    }

    fn __iter__(this: &Bound<Self>) -> PyResult<Listing> {
        Listing::new(this, "keys", Vec::new(), None)
    }

    /// Whether any key starts with `prefix`.
    fn has_prefix(&self, prefix: &Bound<PyAny>) -> PyResult<bool> {
        self.ask(prefix, |lexicon, prefix| lexicon.has_prefix(prefix))
    }

    fn _next_chars<'py>(&self, prefix: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyList>> {
        self.ask(prefix, |lexicon, prefix| Ok(Keys::found(lexicon, lexicon.next_chars(prefix)?)))?
            .list(prefix.py())
    }

    fn _holds_bytes(&self, py: Python) -> PyResult<bool> {
        Ok(self.read(py)?.key_type() == Some(KeyType::Bytes))
    }

    /// The distinct names directly under `path`, in order. `sep` is `/` unless given.
    #[pyo3(signature = (path, sep=None))]
    fn children<'py>(
        &self,
        path: &Bound<'py, PyAny>,
        sep: Option<&Bound<PyAny>>,
    ) -> PyResult<Bound<'py, PyList>> {
        let sep = sep.map_or(Ok(b"/".to_vec()), |sep| self.ask(sep, |_, sep| Ok(sep.to_vec())))?;
        self.ask(path, |lexicon, path| Ok(Keys::found(lexicon, lexicon.children(path, sep)?)))?
            .list(path.py())
    }

    /// The key and value of all keys that `text` starts with, the shortest first.
    fn prefixes<'py>(&self, text: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyList>> {
        let head = self.head_of(text)?;
        pairs(
            text.py(),
            self.ask(&head, |lexicon, text| Ok(copied(lexicon, lexicon.prefixes(text)?)))?,
        )
    }

    /// The key and value of the longest key that `text` starts with, or `None`.
    fn longest_prefix<'py>(
        &self,
        text: &Bound<'py, PyAny>,
    ) -> PyResult<Option<(Bound<'py, PyAny>, i64)>> {
        let head = self.head_of(text)?;
        let found = self.ask(&head, |lexicon, text| {
            Ok(lexicon.longest_prefix(text)?.map(|(key, value)| (key.to_vec(), value)))
        })?;
        let pair = |(key, value): (Vec<u8>, i64)| {
            Ok((keys::object(text.py(), &key, keys::key_type(text))?, value))
        };
        found.map(pair).transpose()
    }

    /// Key, value and distance of each key within `distance` edits of `query`, the nearest first.
    #[pyo3(signature = (query, distance=1, transpositions=false))]
    fn fuzzy<'py>(
        &self,
        query: &Bound<'py, PyAny>,
        distance: i64,
        transpositions: bool,
    ) -> PyResult<Bound<'py, PyList>> {
        let (py, mut buffer) = (query.py(), Vec::new());
        let distance = distance.try_into().map_err(|_| value_error("the distance is negative"))?;
        let Key { bytes, key_type } = keys::key(query, &mut buffer)?;
        let found = self.ask_long(
            py,
            if distance > 1 { usize::MAX } else { bytes.len() },
            |lexicon, stop| {
                lexicon.expect(key_type)?;
                lexicon.fuzzy_until(bytes, Fuzzy { distance, transpositions }, stop)
            },
        )?;
        let near = found.into_iter().map(|(key, value, distance)| {
            Ok((keys::object(py, &key, Some(key_type))?, value, distance))
        });
        try_list(py, near)
    }

    /// The key and value of each key that `regex` matches from end to end, in order.
    fn search<'py>(&self, py: Python<'py>, regex: &str) -> PyResult<Bound<'py, PyList>> {
        pairs(
            py,
            self.ask_long(py, usize::MAX, |lexicon, stop| {
                Ok(copied(lexicon, lexicon.search_until(regex, stop)?))
            })?,
        )
    }

    /// Start, end and value of the keys in `text`: from the left, the longest at each place.
    #[pyo3(signature = (text, whole_words=true))]
    fn find_all<'py>(
        &self,
        text: &Bound<'py, PyAny>,
        whole_words: bool,
    ) -> PyResult<Bound<'py, PyList>> {
        let (py, (key_type, text), mut found) = (text.py(), keys::typed_text(text)?, Vec::new());
        self.ask_long(py, text.len(), |lexicon, stop| {
            lexicon.expect(key_type)?;
            lexicon.find_from(text, true, whole_words, &mut found, stop)
        })?;
        list(py, found)
    }

    /// Writes the lexicon to `path`, whole or not at all. It may be the path that was opened.
    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        self.ask_long(py, usize::MAX, |lexicon, stop| {
            write_atomically(&path, |out| lexicon.write(out, stop))
        })
    }

    fn _open(&self, py: Python, path: PathBuf) -> PyResult<()> {
        *self.write(py)? = lexloom::Lexicon::open(path).map_err(raised)?;
        Ok(())
    }

    fn _to_bytes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        let mut bytes = Vec::new();
        self.ask_long(py, usize::MAX, |lexicon, stop| lexicon.write(&mut bytes, stop))?;
        Ok(PyBytes::new(py, &bytes))
    }

    fn _from_bytes(&self, py: Python, bytes: &[u8]) -> PyResult<()> {
        let read = |stop: Interrupt| lexloom::Lexicon::from_bytes_until(bytes.to_vec(), stop);
        *self.write(py)? = interruptible(py, bytes.len(), read)?.map_err(raised)?;
        Ok(())
    }
}

impl Lexicon {
    /// As much of `text` as any key could cover, so that a long text is not converted whole.
    fn head_of<'py>(&self, text: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let len = keys::typed_text(text)?
            .1
            .len()
            .min(self.read(text.py())?.longest_key().map_err(raised)?);
        crate::strings::Held::new(text)?.slice(text.py(), 0..len)
    }
}
