//! A vectorizer's terms, held natively.

use super::{OTHER, batch_of};
use crate::convert::arrays::array;
use crate::convert::keys;
use crate::convert::lists::{try_dict, try_list};
use crate::runtime::calls::abandonable;
use crate::runtime::calls::allocating;
use lexloom::Batch;
use lexloom::unstable::core::memory;
use lexloom::vectorize as native;
use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyList};
use std::sync::Arc;

/// Terms in the order of their columns.
#[pyclass(module = "lexloom._native")]
pub struct Vocabulary(pub(super) Arc<native::Vocabulary>);

impl Vocabulary {
    /// The terms, with the table that counting needs.
    pub(super) fn ready(&self, py: Python) -> PyResult<Arc<native::Vocabulary>> {
        if !self.0.is_ready() {
            let vocabulary = Arc::clone(&self.0);
            abandonable(py, self.__len__(), move || vocabulary.make_ready())?;
        }
        Ok(Arc::clone(&self.0))
    }
}

#[pymethods]
impl Vocabulary {
    /// `terms` are strings, or the bytes of a pickle.
    #[new]
    fn new(terms: &Bound<PyAny>) -> PyResult<Self> {
        allocating(|| {
            let Ok(bytes) = terms.cast::<PyBytes>().map(|bytes| bytes.as_bytes()) else {
                return Ok(Self(native::Vocabulary::new(batch_of(terms)?).into()));
            };
            let mut batch = Batch::default();
            bytes.split(|&byte| byte == OTHER).skip(1).for_each(|term| batch.push([term]));
            Ok(Self(native::Vocabulary::new(batch).into()))
        })
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>,)> {
        allocating(|| {
            let mut bytes = memory::with_capacity(self.0.terms().size() + self.__len__());
            for term in self.0.terms().iter() {
                bytes.push(OTHER);
                bytes.extend_from_slice(term);
            }
            Ok((keys::bytes(py, &bytes)?,))
        })
    }

    fn __len__(&self) -> usize {
        self.0.terms().len()
    }

    /// Drops all other columns.
    fn keep(&mut self, columns: &Bound<PyAny>) -> PyResult<()> {
        allocating(|| {
            let mut terms = Batch::default();
            for column in columns.try_iter()? {
                terms.push([self.0.terms().get(column?.extract()?)]);
            }
            self.0 = native::Vocabulary::new(terms).into();
            Ok(())
        })
    }

    fn terms<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        try_list(py, self.0.terms().iter().map(|term| keys::string(py, term)))
    }

    /// The column of each term.
    fn columns<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let terms = self.0.terms().iter().map(|term| keys::string(py, term));
        try_dict(py, terms.zip(0..).map(|(term, column)| Ok((term?, column))))
    }
}

/// All terms of `parts` in order, and for each part the new column of each of its own.
#[pyfunction]
pub fn unite<'py>(
    py: Python<'py>,
    parts: Vec<PyRef<Vocabulary>>,
) -> PyResult<(Vocabulary, Vec<Bound<'py, PyArray1<u32>>>)> {
    let parts: Vec<_> = parts.iter().map(|part| Arc::clone(&part.0)).collect();
    let size = parts.iter().map(|part| part.terms().len()).sum();
    let (all, mut numbers, columns) = abandonable(py, size, move || {
        let mut census = native::Census::default();
        let numbers: Vec<_> = parts.iter().map(|part| census.add(part.terms(), [])).collect();
        let (all, columns) = census.learn(0..=u64::MAX);
        (all, numbers, columns)
    })?;
    numbers.iter_mut().flatten().for_each(|number| *number = columns[*number as usize]);
    Ok((
        Vocabulary(all.into()),
        numbers.into_iter().map(|own| array(py, own)).collect::<PyResult<_>>()?,
    ))
}
