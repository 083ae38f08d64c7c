//! The native half of `lexloom.Lexicon`.

pub mod cursor;
mod listing;
mod lock;
mod lookups;
pub mod sorting;

use crate::convert::arrays::array;
use crate::convert::errors::{raised, value_error};
use crate::convert::ids::number;
use crate::convert::keys::{self, Keys};
use crate::convert::lists::{sized_list, try_list, tuple};
use crate::convert::strings::{PyText, new_bytes};
use crate::lexicon::listing::{Listing, View};
use crate::lexicon::lock::SharedLexicon;
use crate::lexicon::lookups::look_up_all;
use crate::runtime::calls::{interruptible, reading};
use crate::runtime::memory::allocating;
use lexloom::lexicon::Entry;
use lexloom::unstable::core::memory;
use lexloom::unstable::lexicon::{
    FindOptions, check_key_type, find_keys, key_len_bound, prefix_end,
};
use lexloom::{Fuzzy, Key};
use numpy::PyArray1;
use pyo3::exceptions::{PyKeyError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyTuple};
use std::path::PathBuf;

/// The base class of `lexloom.Lexicon`.
#[pyclass(module = "lexloom._native", frozen, subclass, mapping)]
#[derive(Default)]
pub struct Lexicon {
    pub shared: SharedLexicon,
}

impl Lexicon {
    /// Runs a short query under the lock. `key` must have the lexicon's type, and is passed to
    /// `query` as bytes.
    #[inline]
    fn query<T>(
        &self,
        key: &Bound<PyAny>,
        query: impl FnOnce(&lexloom::Lexicon, &[u8]) -> lexloom::Result<T>,
    ) -> PyResult<T> {
        allocating(|| {
            let mut buffer = Vec::new();
            let Key { bytes, key_type } = keys::key(key, &mut buffer)?;
            let lexicon = self.shared.read(key.py());
            check_key_type(&lexicon, key_type).map_err(raised)?;
            query(&lexicon, bytes).map_err(raised)
        })
    }

    /// Runs a query that may take long on a snapshot. `size` is a measure of its work, which
    /// decides whether the GIL is released.
    fn long_query<T: Send>(
        &self,
        py: Python,
        size: usize,
        query: impl FnOnce(&lexloom::Lexicon) -> lexloom::Result<T> + Send,
    ) -> PyResult<T> {
        let lexicon = self.shared.snapshot(py);
        // The closure owns the snapshot, and so drops it before the GIL is taken back. A change may
        // be waiting for that.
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

    /// The value of `key`. As in a `dict`, an object that is neither `str` nor `bytes` is merely
    /// absent.
    #[inline]
    fn value(&self, key: &Bound<PyAny>) -> PyResult<Option<i64>> {
        if keys::key_type(key).is_none() {
            return Ok(None);
        }
        self.query(key, |lexicon, key| lexicon.get(key))
    }

    /// The bytes of an optional argument, which must have the lexicon's type.
    fn optional_bytes(&self, key: Option<&Bound<PyAny>>) -> PyResult<Option<Vec<u8>>> {
        key.map(|key| self.query(key, |_, bytes| Ok(bytes.to_vec()))).transpose()
    }

    /// As much of `text` as any key could cover, so that a long text is not converted whole.
    fn truncate_to_key_len<'py>(&self, text: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let py = text.py();
        let (_, units) = keys::typed_text(text)?;
        let bound = key_len_bound(&self.shared.read(py)).map_err(raised)?;
        PyText::new(text)?.slice(py, 0..units.len().min(bound))
    }
}

/// Entries that were copied out of a lexicon, since no Python object may be made while it is locked.
struct CopiedEntries {
    keys: Keys,
    values: Vec<i64>,
}

impl CopiedEntries {
    fn new(lexicon: &lexloom::Lexicon, entries: &[Entry]) -> Self {
        Self {
            keys: Keys::found(lexicon, entries.iter().map(|&(key, _)| key)),
            values: memory::collect(entries.iter().map(|&(_, value)| value)),
        }
    }

    fn into_list(self, py: Python) -> PyResult<Bound<PyList>> {
        let entries = self.keys.objects(py).zip(self.values);
        try_list(py, entries.map(|(key, value)| tuple(py, [key?, number(py, value)?])))
    }
}

fn key_error(key: &Bound<PyAny>) -> PyErr {
    // Without the outer tuple, a key that is a tuple would be spread over the arguments.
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

    fn __getitem__(&self, key: &Bound<PyAny>) -> PyResult<i64> {
        self.value(key)?.ok_or_else(|| key_error(key))
    }

    fn __contains__(&self, key: &Bound<PyAny>) -> PyResult<bool> {
        Ok(self.value(key)?.is_some())
    }

    fn __setitem__(&self, key: &Bound<PyAny>, value: i64) -> PyResult<()> {
        self.change(key, |lexicon, key| lexicon.insert(key, value))?;
        Ok(())
    }

    fn __delitem__(&self, key: &Bound<PyAny>) -> PyResult<()> {
        if keys::key_type(key).is_none() {
            return Err(key_error(key));
        }
        let removed = self.change(key, |lexicon, key| {
            check_key_type(lexicon, key.key_type)?;
            lexicon.remove(key.bytes)
        })?;
        if removed.is_none() {
            return Err(key_error(key));
        }
        Ok(())
    }

    fn __iter__(this: &Bound<Self>) -> Listing {
        Listing::new(this, View::Keys, Vec::new(), None)
    }

    /// The value of `key`, or `default` if it is absent.
    #[pyo3(signature = (key, default=None))]
    fn get<'py>(
        &self,
        key: &Bound<'py, PyAny>,
        default: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Option<Bound<'py, PyAny>>> {
        match self.value(key)? {
            Some(value) => Ok(Some(number(key.py(), value)?)),
            None => Ok(default),
        }
    }

    /// Removes every key.
    fn clear(&self, py: Python) -> PyResult<()> {
        self.shared.change(py, |lexicon| {
            lexicon.clear();
            Ok(())
        })
    }

    /// Whether any key starts with `prefix`.
    fn has_prefix(&self, prefix: &Bound<PyAny>) -> PyResult<bool> {
        self.query(prefix, |lexicon, prefix| lexicon.has_prefix(prefix))
    }

    /// Reads the keys as paths, and lists the distinct names directly under `path`, in order.
    ///
    /// `sep` is what separates the names in a key, by default a slash.
    ///
    /// >>> from lexloom import Lexicon
    /// >>> Lexicon(["usr/lib/a", "usr/lib/b/c", "usr/bin"]).children("usr/lib")
    /// ['a', 'b']
    #[pyo3(signature = (path, sep=None))]
    fn children<'py>(
        &self,
        path: &Bound<'py, PyAny>,
        sep: Option<&Bound<PyAny>>,
    ) -> PyResult<Bound<'py, PyList>> {
        let separator = self.optional_bytes(sep)?;
        let separator = separator.as_deref().unwrap_or(b"/");
        let names = self.query(path, |lexicon, path| {
            Ok(Keys::found(lexicon, lexicon.children(path, separator)?))
        })?;
        names.list(path.py())
    }

    /// A `(key, value)` for each key that `text` starts with, the shortest first.
    ///
    /// >>> from lexloom import Lexicon
    /// >>> Lexicon({"camel": 6, "camels": 7}).prefixes("camelshair")
    /// [('camel', 6), ('camels', 7)]
    fn prefixes<'py>(&self, text: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyList>> {
        let entries = self.query(&self.truncate_to_key_len(text)?, |lexicon, text| {
            Ok(CopiedEntries::new(lexicon, &lexicon.prefixes(text)?))
        })?;
        entries.into_list(text.py())
    }

    /// The `(key, value)` of the longest key that `text` starts with, or `None` if there is none.
    fn longest_prefix<'py>(
        &self,
        text: &Bound<'py, PyAny>,
    ) -> PyResult<Option<(Bound<'py, PyAny>, i64)>> {
        let found = self.query(&self.truncate_to_key_len(text)?, |lexicon, text| {
            Ok(lexicon.longest_prefix(text)?.map(|(key, value)| (key.to_vec(), value)))
        })?;
        let Some((key, value)) = found else { return Ok(None) };
        Ok(Some((keys::object(text.py(), &key, keys::key_type(text))?, value)))
    }

    /// A `(key, value, distance)` for each key that is near `query`, the nearest first.
    ///
    /// Args:
    ///     query: A string of the same type as the keys.
    ///     distance: The most edits. An edit inserts, deletes or replaces one character.
    ///     transpositions: Whether swapping two adjacent characters is one edit too.
    ///
    /// >>> from lexloom import Lexicon
    /// >>> Lexicon({"camel": 6, "cat": 3}).fuzzy("camle", transpositions=True)
    /// [('camel', 6, 1)]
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
        // Beyond one edit, the work depends on the number of keys more than on the query.
        let size = if distance > 1 { usize::MAX } else { query.len() };
        let found = self.long_query(py, size, |lexicon| {
            check_key_type(lexicon, key_type)?;
            lexicon.fuzzy(query.to_utf8(&mut Vec::new()), Fuzzy { distance, transpositions })
        })?;
        let matches = found.into_iter().map(|(key, value, distance)| {
            let key = keys::object(py, &key, Some(key_type))?;
            tuple(py, [key, number(py, value)?, number(py, distance as i64)?])
        });
        try_list(py, matches)
    }

    /// A `(key, value)` for each key that `regex` matches from end to end, in order.
    ///
    /// The pattern has the syntax of a `Lexer`'s rules.
    ///
    /// >>> from lexloom import Lexicon
    /// >>> Lexicon({"cat": 3, "cattle": 4, "rat": 5}).search(".at")
    /// [('cat', 3), ('rat', 5)]
    fn search<'py>(&self, py: Python<'py>, regex: &str) -> PyResult<Bound<'py, PyList>> {
        let entries = self.long_query(py, usize::MAX, |lexicon| {
            Ok(CopiedEntries::new(lexicon, &lexicon.search(regex)?))
        })?;
        entries.into_list(py)
    }

    /// A `(start, end, value)` for each occurrence of a key in `text`.
    ///
    /// The search goes from the left, takes the longest key at each place, and goes on after it.
    /// With `whole_words`, no match starts or ends inside a word.
    ///
    /// >>> from lexloom import Lexicon
    /// >>> Lexicon({"cat": 3}).find_all("cattle, cat")
    /// [(8, 11, 3)]
    #[pyo3(signature = (text, whole_words=true))]
    fn find_all<'py>(
        &self,
        text: &Bound<'py, PyAny>,
        whole_words: bool,
    ) -> PyResult<Bound<'py, PyList>> {
        let py = text.py();
        let (key_type, text) = keys::typed_text(text)?;
        let mut found = Vec::new();
        self.long_query(py, text.len(), |lexicon| {
            check_key_type(lexicon, key_type)?;
            find_keys(lexicon, text, FindOptions { whole_words, is_complete: true }, &mut found)
        })?;
        let matches = found.into_iter().map(|(start, end, value)| {
            tuple(py, [number(py, start as i64)?, number(py, end as i64)?, number(py, value)?])
        });
        sized_list(py, matches)
    }

    /// A trie of the keys in Graphviz's DOT language, with at most `max_nodes` nodes.
    #[pyo3(signature = (max_nodes=200))]
    fn to_dot(&self, py: Python, max_nodes: usize) -> PyResult<String> {
        self.long_query(py, max_nodes, |lexicon| lexicon.to_dot(max_nodes))
    }

    /// Writes the lexicon to `path`, whole or not at all. That may be the path it was opened from.
    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        self.long_query(py, usize::MAX, |lexicon| lexicon.save(path))
    }

    /// Adds `(key, value)` pairs. A key without a value gets the number of keys before it, unless it
    /// is there already.
    fn _extend(&self, entries: &Bound<PyAny>) -> PyResult<()> {
        for entry in entries.try_iter()? {
            let entry = entry?;
            if keys::key_type(&entry).is_some() {
                self.change(&entry, |lexicon, key| lexicon.insert_new(key, lexicon.len() as i64))?;
            } else if let Ok([key, value]) = entry.extract::<[Bound<PyAny>; 2]>() {
                self.__setitem__(&key, value.extract()?)?;
            } else {
                let message =
                    format!("an entry is a key, or a key and a value, not {}", entry.repr()?);
                return Err(PyTypeError::new_err(message));
            }
            entries.py().check_signals()?;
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

    /// Iterates over the `view` of the entries from `low` to before `high`.
    #[pyo3(signature = (view, low=None, high=None))]
    fn _iter_range(
        this: &Bound<Self>,
        view: &str,
        low: Option<&Bound<PyAny>>,
        high: Option<&Bound<PyAny>>,
    ) -> PyResult<Listing> {
        let low = this.get().optional_bytes(low)?.unwrap_or_default();
        let high = this.get().optional_bytes(high)?;
        Ok(Listing::new(this, View::named(view)?, low, high))
    }

    /// Iterates over the `view` of the entries whose keys start with `prefix`.
    fn _iter_prefix(this: &Bound<Self>, view: &str, prefix: &Bound<PyAny>) -> PyResult<Listing> {
        let low = this.get().query(prefix, |_, bytes| Ok(bytes.to_vec()))?;
        let high = prefix_end(&low);
        Ok(Listing::new(this, View::named(view)?, low, high))
    }

    fn _next_chars<'py>(&self, prefix: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyList>> {
        let chars = self.query(prefix, |lexicon, prefix| {
            Ok(Keys::found(lexicon, lexicon.next_chars(prefix)?))
        })?;
        chars.list(prefix.py())
    }

    fn _open(&self, py: Python, path: PathBuf) -> PyResult<()> {
        self.replace(py, reading(py, path, |path| lexloom::Lexicon::open(path))?)
    }

    fn _to_bytes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let bytes = self.long_query(py, usize::MAX, lexloom::Lexicon::to_bytes)?;
        new_bytes(py, &bytes)
    }

    fn _from_bytes(&self, py: Python, bytes: &[u8]) -> PyResult<()> {
        let read = || lexloom::Lexicon::from_bytes(memory::to_vec(bytes));
        self.replace(py, interruptible(py, bytes.len(), read)?.map_err(raised)?)
    }
}
