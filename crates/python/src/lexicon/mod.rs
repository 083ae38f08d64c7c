//! The native half of `lexloom.Lexicon`.

mod listing;
mod lock;
mod lookups;
pub mod sorting;

use crate::convert::arrays::array;
use crate::convert::errors::{raised, value_error};
use crate::convert::ids::number;
use crate::convert::keys::{self, Keys};
use crate::convert::lists::{sized_list, try_list, tuple};
use crate::lexicon::listing::Listing;
use crate::lexicon::lock::SharedLexicon;
use crate::lexicon::lookups::look_up_all;
use crate::runtime::calls::{allocating, interruptible, reading};
use lexloom::unstable::core::files::write_atomically;
use lexloom::unstable::core::memory;
use lexloom::{Fuzzy, Key, KeyType};
use numpy::PyArray1;
use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyTuple};
use std::path::PathBuf;

#[pyclass(module = "lexloom._native", frozen, subclass, mapping)]
#[derive(Default)]
pub struct Lexicon {
    pub shared: SharedLexicon,
}

impl Lexicon {
    /// Runs a query about a key of the lexicon's own type.
    #[inline]
    fn ask<T>(
        &self,
        key: &Bound<PyAny>,
        query: impl FnOnce(&lexloom::Lexicon, &[u8]) -> lexloom::Result<T>,
    ) -> PyResult<T> {
        allocating(|| {
            let mut buffer = Vec::new();
            let Key { bytes, key_type } = keys::key(key, &mut buffer)?;
            let lexicon = self.shared.read(key.py());
            lexicon.expect(key_type).and_then(|()| query(&lexicon, bytes)).map_err(raised)
        })
    }

    /// Runs a query that may take long.
    fn ask_long<T: Send>(
        &self,
        py: Python,
        size: usize,
        query: impl FnOnce(&lexloom::Lexicon) -> lexloom::Result<T> + Send,
    ) -> PyResult<T> {
        let lexicon = self.shared.snapshot(py);
        // The snapshot is dropped without waiting for the GIL, since a writer may be waiting for it.
        interruptible(py, size, move || query(&lexicon))?.map_err(raised)
    }

    /// Makes a change that concerns one key.
    #[inline]
    fn change<T>(
        &self,
        key: &Bound<PyAny>,
        change: impl FnOnce(&mut lexloom::Lexicon, Key) -> lexloom::Result<T>,
    ) -> PyResult<T> {
        let (key_type, text) = keys::typed_text(key)?;
        self.shared.change(key.py(), |lexicon| {
            change(lexicon, Key { bytes: text.to_utf8(&mut Vec::new()), key_type })
        })
    }

    fn replace(&self, py: Python, new: lexloom::Lexicon) -> PyResult<()> {
        self.shared.change(py, |lexicon| {
            *lexicon = new;
            Ok(())
        })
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
}

fn copied(lexicon: &lexloom::Lexicon, entries: Vec<(&[u8], i64)>) -> (Keys, Vec<i64>) {
    (
        Keys::found(lexicon, entries.iter().map(|entry| entry.0)),
        memory::collect(entries.iter().map(|entry| entry.1)),
    )
}

fn pairs<'py>(py: Python<'py>, (keys, values): (Keys, Vec<i64>)) -> PyResult<Bound<'py, PyList>> {
    try_list(
        py,
        keys.objects(py).zip(values).map(|(key, value)| tuple(py, [key?, number(py, value)?])),
    )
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

    fn __len__(&self, py: Python) -> usize {
        self.shared.read(py).len()
    }

    /// Its trie, in Graphviz's language.
    #[pyo3(signature = (max_nodes=200))]
    fn to_dot(&self, py: Python, max_nodes: usize) -> PyResult<String> {
        self.ask_long(py, max_nodes, |lexicon| lexicon.to_dot(max_nodes))
    }

    fn __getitem__(&self, key: &Bound<PyAny>) -> PyResult<i64> {
        self.value(key)?.ok_or_else(|| missing(key))
    }

    fn __contains__(&self, key: &Bound<PyAny>) -> PyResult<bool> {
        Ok(self.value(key)?.is_some())
    }

    /// The value of `key`, or else `default`.
    #[pyo3(signature = (key, default=None))]
    fn get<'py>(
        &self,
        key: &Bound<'py, PyAny>,
        default: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Option<Bound<'py, PyAny>>> {
        self.value(key)?.map_or(Ok(default), |value| number(key.py(), value).map(Some))
    }

    fn __setitem__(&self, key: &Bound<PyAny>, value: i64) -> PyResult<()> {
        self.change(key, |lexicon, key| lexicon.insert(key, value)).map(drop)
    }

    fn __delitem__(&self, key: &Bound<PyAny>) -> PyResult<()> {
        keys::key_type(key).ok_or_else(|| missing(key))?;
        let removed = self.change(key, |lexicon, key| {
            lexicon.expect(key.key_type)?;
            lexicon.remove(key.bytes)
        })?;
        removed.map(drop).ok_or_else(|| missing(key))
    }

    /// Removes every key.
    fn clear(&self, py: Python) -> PyResult<()> {
        self.shared.change(py, |lexicon| {
            lexicon.clear();
            Ok(())
        })
    }

    /// Adds pairs, and gives each new key without a value the number of keys before it.
    fn _extend(&self, entries: &Bound<PyAny>) -> PyResult<()> {
        let py = entries.py();
        for entry in entries.try_iter()? {
            let entry = entry?;
            if keys::key_type(&entry).is_some() {
                self.change(&entry, |lexicon, key| lexicon.insert_new(key, lexicon.len() as i64))?;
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
        let lexicon = self.shared.snapshot(keys.py());
        array(keys.py(), allocating(|| look_up_all(&lexicon, keys, default))?)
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
        Ok(self.shared.read(py).key_type() == Some(KeyType::Bytes))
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
        let py = query.py();
        let distance = distance.try_into().map_err(|_| value_error("the distance is negative"))?;
        let (key_type, query) = keys::typed_text(query)?;
        let found =
            self.ask_long(py, if distance > 1 { usize::MAX } else { query.len() }, |lexicon| {
                lexicon.expect(key_type)?;
                lexicon.fuzzy(query.to_utf8(&mut Vec::new()), Fuzzy { distance, transpositions })
            })?;
        let near = found.into_iter().map(|(key, value, distance)| {
            let key = keys::object(py, &key, Some(key_type))?;
            tuple(py, [key, number(py, value)?, number(py, distance as i64)?])
        });
        try_list(py, near)
    }

    /// The key and value of each key that `regex` matches from end to end, in order.
    fn search<'py>(&self, py: Python<'py>, regex: &str) -> PyResult<Bound<'py, PyList>> {
        pairs(
            py,
            self.ask_long(py, usize::MAX, |lexicon| Ok(copied(lexicon, lexicon.search(regex)?)))?,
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
        self.ask_long(py, text.len(), |lexicon| {
            lexicon.expect(key_type)?;
            lexicon.find_from(text, true, whole_words, &mut found)
        })?;
        let matches = found.into_iter().map(|(start, end, value)| {
            tuple(py, [number(py, start as i64)?, number(py, end as i64)?, number(py, value)?])
        });
        sized_list(py, matches)
    }

    /// Writes the lexicon to `path`, whole or not at all. It may be the path that was opened.
    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        self.ask_long(py, usize::MAX, |lexicon| write_atomically(&path, |out| lexicon.write(out)))
    }

    fn _open(&self, py: Python, path: PathBuf) -> PyResult<()> {
        self.replace(py, reading(py, path, |path| lexloom::Lexicon::open(path))?)
    }

    fn _to_bytes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let bytes = self.ask_long(py, usize::MAX, lexloom::Lexicon::to_bytes)?;
        keys::bytes(py, &bytes)
    }

    fn _from_bytes(&self, py: Python, bytes: &[u8]) -> PyResult<()> {
        let read = || lexloom::Lexicon::from_bytes(memory::to_vec(bytes));
        self.replace(py, interruptible(py, bytes.len(), read)?.map_err(raised)?)
    }
}

impl Lexicon {
    /// As much of `text` as any key could cover, so that a long text is not converted whole.
    fn head_of<'py>(&self, text: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let len = keys::typed_text(text)?
            .1
            .len()
            .min(self.shared.read(text.py()).longest_key().map_err(raised)?);
        crate::convert::strings::Held::new(text)?.slice(text.py(), 0..len)
    }
}
