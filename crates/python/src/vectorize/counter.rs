//! Counts documents that arrive as Python objects, Arrow columns or lists of features.

use super::analyzer::Analyzer;
use super::documents::{BATCH_SIZE, is_plain_str, take_batch};
use super::matrix::{CsrArrays, csr_arrays};
use super::vocabulary::Vocabulary;
use crate::convert::arrow::Column;
use crate::convert::errors::{raised, value_error};
use crate::convert::strings::{new_str, text_of};
use crate::runtime::calls::{abandonable, interruptible};
use crate::runtime::memory::allocating;
use lexloom::unstable::core::memory;
use lexloom::unstable::vectorize::{assign_columns, learning_cost};
use lexloom::vectorize::{self as native, NO_COLUMN, Target};
use lexloom::{Batch, Text};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyIterator, PyString};

/// A feature that is not a `str` is counted as this byte, which UTF-8 never has, followed by the
/// feature's number in [`Counter::objects`].
const OBJECT_MARK: u8 = 0xFF;

/// Counts documents into the columns of `vocabulary`, or with `None` into their own terms.
///
/// One call of `finish`, `learn` or `assign_columns` ends it. Each of those takes `dtype`, NumPy's
/// character for the values, and `max_narrow`, the most entries that get indices of 32 bits.
#[pyclass(module = "lexloom._native")]
pub struct Counter {
    /// This is `None` once the counter has ended.
    inner: Option<native::Counter>,
    is_hashing: bool,
    /// The features that are not `str`, each with its number. A user's analyzer may give any
    /// hashable object.
    #[pyo3(get)]
    objects: Py<PyDict>,
}

#[pymethods]
impl Counter {
    #[new]
    fn new(py: Python, vocabulary: Option<PyRef<Vocabulary>>) -> PyResult<Self> {
        let target = match vocabulary {
            Some(vocabulary) => Target::Fixed(vocabulary.with_table(py)?),
            None => Target::Learnt,
        };
        Ok(Self::with_target(py, target))
    }

    /// Creates a counter that hashes terms into so many `columns`. If `signed`, half count as −1.
    #[staticmethod]
    fn hashing(py: Python, columns: u32, signed: bool) -> Self {
        Self::with_target(py, Target::Hashed { columns, signed })
    }

    /// The number of rows so far.
    #[getter]
    fn documents(&mut self) -> PyResult<usize> {
        Ok(self.counter()?.documents())
    }

    /// Adds a row for each of `documents`, as `analyzer` sees it.
    ///
    /// At the first batch that is not all `str`, it stops and returns that batch uncounted. An empty
    /// list means that the iterator is exhausted.
    fn add_texts<'py>(
        &mut self,
        analyzer: &Analyzer,
        documents: &Bound<'py, PyIterator>,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        loop {
            let batch = take_batch(documents)?;
            if batch.is_empty() {
                return Ok(batch);
            }
            let mut texts = Vec::with_capacity(batch.len());
            for document in batch.iter().take_while(|document| is_plain_str(document)) {
                texts.push(text_of(document)?);
            }
            if texts.len() < batch.len() {
                return Ok(batch);
            }
            self.count_texts(documents.py(), analyzer, &texts)?;
        }
    }

    /// Adds a row for each text of an Arrow `column`, as `analyzer` sees it.
    fn add_column(&mut self, py: Python, analyzer: &Analyzer, column: &Column) -> PyResult<()> {
        const ROWS: usize = 1 << 16;
        for first in (0..column.__len__()).step_by(ROWS) {
            let texts = column.texts(first..first + ROWS)?;
            // A fork waits for a whole batch, so its size is bounded too.
            let mut start = 0;
            let mut size = 0;
            for (index, text) in texts.iter().enumerate() {
                size += text.len();
                if size >= 4 * BATCH_SIZE || index + 1 == texts.len() {
                    self.count_texts(py, analyzer, &texts[start..=index])?;
                    start = index + 1;
                    size = 0;
                }
            }
        }
        Ok(())
    }

    /// Adds each of `rows`, which is an iterable of features.
    fn add_features(&mut self, rows: &Bound<PyAny>) -> PyResult<()> {
        allocating(|| {
            let mut features = Batch::default();
            let mut bounds = vec![0];
            for row in rows.try_iter()? {
                for feature in row?.try_iter()? {
                    self.push_feature(&feature?, &mut features)?;
                }
                bounds.push(features.len());
                if features.size() >= BATCH_SIZE {
                    self.count_features(rows.py(), &features, &bounds)?;
                    features.clear();
                    bounds.truncate(1);
                }
            }
            self.count_features(rows.py(), &features, &bounds)
        })
    }

    /// Returns the matrix of a counter with fixed or hashed columns.
    fn finish<'py>(
        &mut self,
        py: Python<'py>,
        dtype: char,
        max_narrow: usize,
    ) -> PyResult<CsrArrays<'py>> {
        csr_arrays(py, self.take_counter()?.into_rows(), dtype, max_narrow)
    }

    /// Returns the terms that are in `least` to `most` documents, the matrix over those, and the
    /// number of terms before pruning.
    fn learn<'py>(
        &mut self,
        py: Python<'py>,
        least: u64,
        most: u64,
        dtype: char,
        max_narrow: usize,
    ) -> PyResult<(Vocabulary, CsrArrays<'py>, usize)> {
        let counter = self.take_counter()?;
        let (vocabulary, rows, found) =
            abandonable(py, learning_cost(&counter), move || counter.learn(least..=most))?;
        Ok((vocabulary.into(), csr_arrays(py, rows, dtype, max_narrow)?, found))
    }

    /// Returns the matrix over the columns that the dictionary `vocabulary` gives the terms. With
    /// `adds_terms`, every term is first added to it.
    fn assign_columns<'py>(
        &mut self,
        vocabulary: &Bound<'py, PyDict>,
        adds_terms: bool,
        dtype: char,
        max_narrow: usize,
    ) -> PyResult<CsrArrays<'py>> {
        allocating(|| {
            let py = vocabulary.py();
            let objects = self.objects.bind(py).keys();
            let column_of_term = |term: &[u8]| {
                py.check_signals()?;
                let term = match term {
                    [OBJECT_MARK, number @ ..] => {
                        objects.get_item(usize::from_le_bytes(number.try_into()?))?
                    }
                    _ => new_str(py, term)?,
                };
                if adds_terms {
                    vocabulary.set_item(&term, vocabulary.len())?;
                }
                column_in(vocabulary, &term)
            };
            let rows = assign_columns(self.take_counter()?, |terms| -> PyResult<_> {
                Ok((memory::try_collect(terms.map(column_of_term))?, vocabulary.len()))
            })?;
            csr_arrays(py, rows, dtype, max_narrow)
        })
    }
}

impl Counter {
    fn with_target(py: Python, target: Target) -> Self {
        Self {
            is_hashing: matches!(target, Target::Hashed { .. }),
            inner: Some(native::Counter::new(target)),
            objects: PyDict::new(py).unbind(),
        }
    }

    fn counter(&mut self) -> PyResult<&mut native::Counter> {
        self.inner.as_mut().ok_or_else(|| value_error("the counter is finished"))
    }

    fn take_counter(&mut self) -> PyResult<native::Counter> {
        self.inner.take().ok_or_else(|| value_error("the counter is finished"))
    }

    fn count_texts(&mut self, py: Python, analyzer: &Analyzer, texts: &[Text]) -> PyResult<()> {
        let counter = self.counter()?;
        // Helper threads may call Python to fold a new page of characters, and would wait for ever
        // if this thread kept the GIL. It keeps it only for a batch so small that it needs no helper.
        let size = texts.iter().map(|text| text.len() + 1).sum();
        interruptible(py, size, || counter.add_texts(&analyzer.0, texts))?.map_err(raised)?;
        py.check_signals()
    }

    fn count_features(&mut self, py: Python, features: &Batch, bounds: &[usize]) -> PyResult<()> {
        let counter = self.counter()?;
        interruptible(py, features.size(), || counter.add_features(features, bounds))?
            .map_err(raised)
    }

    fn push_feature(&self, feature: &Bound<PyAny>, features: &mut Batch) -> PyResult<()> {
        if features.len().is_multiple_of(1 << 16) {
            feature.py().check_signals()?;
        }
        if self.is_hashing {
            features.push([bytes_to_hash(feature)?]);
        } else if feature.is_instance_of::<PyString>() {
            features.push_text(text_of(feature)?);
        } else {
            let objects = self.objects.bind(feature.py());
            let number: usize =
                objects.call_method1("setdefault", (feature, objects.len()))?.extract()?;
            features.push([&[OBJECT_MARK], &number.to_le_bytes()]);
        }
        Ok(())
    }
}

/// scikit-learn hashes the UTF-8 of a `str`, or `bytes` as they are.
fn bytes_to_hash<'a>(feature: &'a Bound<PyAny>) -> PyResult<&'a [u8]> {
    if let Ok(text) = feature.cast::<PyString>() {
        return Ok(text.to_str()?.as_bytes());
    }
    match feature.cast::<PyBytes>() {
        Ok(bytes) => Ok(bytes.as_bytes()),
        Err(_) => Err(PyTypeError::new_err("feature names must be strings")),
    }
}

/// Looks `term` up in a dictionary that the user may have edited.
fn column_in(vocabulary: &Bound<PyDict>, term: &Bound<PyAny>) -> PyResult<u32> {
    let Some(column) = vocabulary.get_item(term)? else { return Ok(NO_COLUMN) };
    let len = vocabulary.len();
    match column.extract::<u32>() {
        Ok(column) if (column as usize) < len => Ok(column),
        _ => Err(value_error(format!(
            "the vocabulary has {len} terms, but gives {term:?} the column {column:?}"
        ))),
    }
}
