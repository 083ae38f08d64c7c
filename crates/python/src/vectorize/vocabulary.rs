//! A vectorizer's terms, held natively so that fitting makes no Python strings.

use super::documents::collect_strings;
use crate::convert::arrays::{array, load_numpy};
use crate::convert::lists::{try_dict, try_list};
use crate::convert::strings::{new_bytes, new_str};
use crate::runtime::calls::abandonable;
use crate::runtime::memory::allocating;
use lexloom::Batch;
use lexloom::unstable::core::memory;
use lexloom::unstable::vectorize::{build_table, has_table};
use lexloom::vectorize::{self as native, Census};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyBytes, PyDict, PyList, PyTuple};
use std::sync::Arc;

/// In a pickle the terms are one `bytes`, with this before each. UTF-8 never has this byte.
const TERM_MARK: u8 = 0xFF;

/// Distinct `terms`, in the order of their columns.
#[pyclass(module = "lexloom._native")]
pub struct Vocabulary(Arc<native::Vocabulary>);

impl From<native::Vocabulary> for Vocabulary {
    fn from(vocabulary: native::Vocabulary) -> Self {
        Self(Arc::new(vocabulary))
    }
}

impl Vocabulary {
    /// The native vocabulary, with its lookup table built in a way that Ctrl-C can abandon.
    pub(super) fn with_table(&self, py: Python) -> PyResult<Arc<native::Vocabulary>> {
        if !has_table(&self.0) {
            let vocabulary = Arc::clone(&self.0);
            abandonable(py, self.0.len(), move || build_table(&vocabulary))?;
        }
        Ok(Arc::clone(&self.0))
    }
}

#[pymethods]
impl Vocabulary {
    // A pickle passes its `terms` as `bytes`, with its `version`. Those of version 1 pass no version.
    #[new]
    #[pyo3(signature = (terms, *, version = None), text_signature = "(terms)")]
    fn new(terms: &Bound<PyAny>, version: Option<&Bound<PyAny>>) -> PyResult<Self> {
        if let Some(version) = version {
            let state = [("version", version)].into_py_dict(terms.py())?;
            terms.py().import("lexloom._pickles")?.call_method1("unpack", (state,))?;
        }
        let Ok(pickled) = terms.cast::<PyBytes>() else {
            return Ok(native::Vocabulary::new(collect_strings(terms)?).into());
        };
        let terms = pickled.as_bytes().split(|&byte| byte == TERM_MARK).skip(1);
        allocating(|| Ok(native::Vocabulary::from_iter(terms).into()))
    }

    fn __getnewargs_ex__<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Bound<'py, PyTuple>, Bound<'py, PyAny>)> {
        let terms = allocating(|| {
            let mut bytes = memory::with_capacity(self.0.terms().size() + self.0.len());
            for term in self.0.terms().iter() {
                bytes.push(TERM_MARK);
                bytes.extend_from_slice(term);
            }
            new_bytes(py, &bytes)
        })?;
        let fields = [("terms", terms)].into_py_dict(py)?;
        let state = py.import("lexloom._pickles")?.call_method("pack", (), Some(&fields))?;
        Ok((PyTuple::empty(py), state))
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    /// Keeps only the terms of these `columns`.
    fn keep(&mut self, columns: &Bound<PyAny>) -> PyResult<()> {
        allocating(|| {
            let mut terms = Batch::default();
            for column in columns.try_iter()? {
                terms.push([self.0.terms().get(column?.extract()?)]);
            }
            *self = native::Vocabulary::new(terms).into();
            Ok(())
        })
    }

    /// Returns the term of each column.
    fn terms<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        try_list(py, self.0.terms().iter().map(|term| new_str(py, term)))
    }

    /// Returns the column of each term.
    fn columns<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let terms = self.0.terms().iter().zip(0..);
        try_dict(py, terms.map(|(term, column)| Ok((new_str(py, term)?, column))))
    }
}

/// The result of [`merge_terms`], which Python gets as a tuple.
#[derive(IntoPyObject)]
pub struct MergedTerms<'py>(
    /// The terms that were kept, sorted.
    Vocabulary,
    /// Their document frequencies.
    Bound<'py, PyArray1<u64>>,
    /// For each shard, the new column of each of its terms, or 2³² − 1 if the term was dropped.
    Vec<Bound<'py, PyArray1<u32>>>,
    /// The number of terms before pruning.
    usize,
);

/// Merges the terms of `shards`, and keeps those that are in `least` to `most` documents.
///
/// Each shard is a pair of a vocabulary and a `uint64` array of its document frequencies.
#[pyfunction]
pub fn merge_terms<'py>(
    shards: &Bound<'py, PyList>,
    least: u64,
    most: u64,
) -> PyResult<MergedTerms<'py>> {
    let py = shards.py();
    load_numpy(py)?;
    let mut owned = Vec::new();
    for shard in shards {
        let (terms, documents): (PyRef<Vocabulary>, PyReadonlyArray1<u64>) = shard.extract()?;
        let documents = allocating(|| Ok(memory::to_vec(documents.as_slice()?)))?;
        owned.push((Arc::clone(&terms.0), documents));
    }

    let size = owned.iter().map(|(vocabulary, _)| vocabulary.len()).sum();
    let (selection, shard_columns) = abandonable(py, size, move || {
        let mut census = Census::new();
        let mut numberings = Vec::new();
        for (vocabulary, documents) in owned {
            numberings.push(census.add(vocabulary.terms(), &documents, None));
        }
        let selection = census.select(least..=most, None);
        for number in numberings.iter_mut().flatten() {
            *number = selection.columns[*number as usize];
        }
        (selection, numberings)
    })?;

    let shard_columns = shard_columns.into_iter().map(|columns| array(py, columns));
    Ok(MergedTerms(
        selection.vocabulary.into(),
        array(py, selection.documents)?,
        shard_columns.collect::<PyResult<_>>()?,
        selection.columns.len(),
    ))
}
