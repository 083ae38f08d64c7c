//! Looking up many keys in a lexicon.

use crate::convert::arrow::Column;
use crate::convert::errors::raised;
use crate::convert::keys::Keys;
use lexloom::Text;
use lexloom::unstable::core::memory;
use lexloom::unstable::lexicon::{check_key_type, get_each};
use lexloom::{KeyType, Lexicon};
use numpy::{Element, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyList;

/// The number of keys that are looked up between two checks for Ctrl-C.
const BATCH: usize = 1024;

/// The value of each key, or else `default`. `keys` is a list, an Arrow column, or a NumPy string
/// array that is viewed as rows of `u8` or `u32`.
pub fn look_up_all(lexicon: &Lexicon, keys: &Bound<PyAny>, default: i64) -> PyResult<Vec<i64>> {
    let mut lookups = Lookups { py: keys.py(), lexicon, default, values: Vec::new() };
    if let Ok(list) = keys.cast::<PyList>() {
        lookups.add_list(list)?;
    } else if let Ok(column) = keys.cast::<Column>() {
        lookups.add_column(column.get())?;
    } else if let Ok(rows) = keys.extract() {
        lookups.add_rows(rows, KeyType::Bytes, |row| Text::Utf8(row))?;
    } else {
        lookups.add_rows(keys.extract()?, KeyType::Text, |row| Text::Ucs4(row))?;
    }
    Ok(lookups.values)
}

/// Collects the values for one call of `get_many`.
struct Lookups<'a, 'py> {
    py: Python<'py>,
    lexicon: &'a Lexicon,
    default: i64,
    values: Vec<i64>,
}

impl Lookups<'_, '_> {
    fn add_list(&mut self, list: &Bound<PyList>) -> PyResult<()> {
        memory::reserve(&mut self.values, list.len());
        let mut keys = Keys::default();
        // Unlike PyO3's iterator, indexing takes no lock on a free-threaded Python.
        for index in 0..list.len() {
            keys.push(&list.get_item(index)?)?;
            if keys.batch.len() == BATCH {
                self.flush(&mut keys)?;
            }
        }
        self.flush(&mut keys)
    }

    fn add_column(&mut self, column: &Column) -> PyResult<()> {
        for first in (0..column.__len__()).step_by(BATCH) {
            let rows = column.values(first..first + BATCH)?;
            self.add(Some(column.key_type), rows.len(), |index| rows[index])?;
        }
        Ok(())
    }

    /// Adds the rows of a NumPy string array, whose trailing zeros are padding.
    fn add_rows<T: Element + Copy + Into<u32>>(
        &mut self,
        rows: PyReadonlyArray2<T>,
        key_type: KeyType,
        text: fn(&[T]) -> Text,
    ) -> PyResult<()> {
        let mut keys = Keys { key_type: Some(key_type), ..Keys::default() };
        let width = rows.shape()[1].max(1);
        for chunk in rows.as_slice()?.chunks(BATCH * width) {
            for row in chunk.chunks(width) {
                let len = row.iter().rposition(|&unit| unit.into() != 0).map_or(0, |last| last + 1);
                keys.batch.push_text(text(&row[..len]));
            }
            self.flush(&mut keys)?;
        }
        Ok(())
    }

    /// Looks up the keys that have been collected, and empties `keys`.
    fn flush(&mut self, keys: &mut Keys) -> PyResult<()> {
        self.add(keys.key_type, keys.batch.len(), |index| keys.batch.get(index))?;
        keys.batch.clear();
        Ok(())
    }

    fn add<'k>(
        &mut self,
        key_type: Option<KeyType>,
        len: usize,
        key: impl Fn(usize) -> &'k [u8],
    ) -> PyResult<()> {
        if let Some(key_type) = key_type {
            check_key_type(self.lexicon, key_type).map_err(raised)?;
        }
        let first = self.values.len();
        memory::resize(&mut self.values, first + len, self.default);
        let values = &mut self.values[first..];
        get_each(self.lexicon, len, key, |index, value| values[index] = value).map_err(raised)?;
        self.py.check_signals()
    }
}
