//! TF-IDF weights, computed in place on the arrays of a SciPy matrix.

use crate::convert::arrays::array;
use crate::runtime::calls::interruptible;
use lexloom::unstable::vectorize as unstable;
use lexloom::vectorize::{Norm, Number, Weighting};
use numpy::{Element, PyArray1, PyReadonlyArray1, PyReadwriteArray1};
use pyo3::prelude::*;

/// A matrix's `indices`, in either of SciPy's widths.
#[derive(FromPyObject)]
pub enum Indices<'py> {
    Narrow(PyReadonlyArray1<'py, i32>),
    Wide(PyReadonlyArray1<'py, i64>),
}

/// A pair of a matrix's `indptr` and `indices`, in either of SciPy's widths.
#[derive(FromPyObject)]
pub enum Structure<'py> {
    Narrow(PyReadonlyArray1<'py, i32>, PyReadonlyArray1<'py, i32>),
    Wide(PyReadonlyArray1<'py, i64>, PyReadonlyArray1<'py, i64>),
}

/// Counts the entries in each of so many `columns`, given the `indices` of a matrix.
#[pyfunction]
pub fn document_frequencies<'py>(
    py: Python<'py>,
    indices: Indices,
    columns: usize,
) -> PyResult<Bound<'py, PyArray1<i64>>> {
    fn count(py: Python, indices: &[impl Number], columns: usize) -> PyResult<Vec<i64>> {
        interruptible(py, indices.len(), || unstable::document_frequencies(indices, columns))
    }
    let frequencies = match indices {
        Indices::Narrow(indices) => count(py, indices.as_slice()?, columns)?,
        Indices::Wide(indices) => count(py, indices.as_slice()?, columns)?,
    };
    array(py, frequencies)
}

/// Replaces the counts in `data` with weights, and returns whether every row's norm was finite.
///
/// `structure` is a pair of the matrix's `indptr` and `indices`. `sublinear` and `norm` are
/// scikit-learn's `sublinear_tf` and `norm`. `idf` is `None`, or has the type of `data` and a factor
/// for each column.
#[pyfunction]
pub fn weigh(
    structure: Structure,
    data: &Bound<PyAny>,
    sublinear: bool,
    idf: &Bound<PyAny>,
    norm: Option<&str>,
) -> PyResult<bool> {
    let norm = norm.map(|name| if name == "l1" { Norm::L1 } else { Norm::L2 });
    match data.extract() {
        Ok(data) => weigh_as::<f64>(structure, data, sublinear, idf, norm),
        Err(_) => weigh_as::<f32>(structure, data.extract()?, sublinear, idf, norm),
    }
}

fn weigh_as<V: Number + Element>(
    structure: Structure,
    mut data: PyReadwriteArray1<V>,
    sublinear: bool,
    idf: &Bound<PyAny>,
    norm: Option<Norm>,
) -> PyResult<bool> {
    let py = idf.py();
    let data = data.as_slice_mut()?;
    let idf: Option<PyReadonlyArray1<V>> = idf.extract()?;
    let idf = idf.as_ref().map(|idf| idf.as_slice()).transpose()?;
    let weighting = Weighting { sublinear, idf, norm };
    match structure {
        Structure::Narrow(indptr, indices) => {
            let (indptr, indices) = (indptr.as_slice()?, indices.as_slice()?);
            interruptible(py, data.len(), || weighting.apply(indptr, indices, data))
        }
        Structure::Wide(indptr, indices) => {
            let (indptr, indices) = (indptr.as_slice()?, indices.as_slice()?);
            interruptible(py, data.len(), || weighting.apply(indptr, indices, data))
        }
    }
}
