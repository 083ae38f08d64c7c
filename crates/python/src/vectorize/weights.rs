//! TF-IDF on the arrays of a SciPy matrix.

use crate::convert::arrays::array;
use crate::runtime::calls::detached;
use lexloom::vectorize::{self as native, Norm, Number, Weighting};
use numpy::{Element, PyArray1, PyReadonlyArray1, PyReadwriteArray1};
use pyo3::prelude::*;

#[derive(FromPyObject)]
pub enum Indices<'py> {
    Narrow(PyReadonlyArray1<'py, i32>, PyReadonlyArray1<'py, i32>),
    Wide(PyReadonlyArray1<'py, i64>, PyReadonlyArray1<'py, i64>),
}

#[derive(FromPyObject)]
pub enum Columns<'py> {
    Narrow(PyReadonlyArray1<'py, i32>),
    Wide(PyReadonlyArray1<'py, i64>),
}

/// How many entries each column has.
#[pyfunction]
pub fn document_frequencies<'py>(
    py: Python<'py>,
    indices: Columns,
    columns: usize,
) -> PyResult<Bound<'py, PyArray1<i64>>> {
    fn count(py: Python, indices: &[impl Number], columns: usize) -> PyResult<Vec<i64>> {
        detached(py, indices.len(), || native::document_frequencies(indices, columns))
    }
    let counts = match indices {
        Columns::Narrow(indices) => count(py, indices.as_slice()?, columns),
        Columns::Wide(indices) => count(py, indices.as_slice()?, columns),
    };
    array(py, counts?)
}

/// Turns the counts in `data` into weights. `idf` has the same type, and a factor for each column.
/// Says whether each row's norm was finite.
#[pyfunction]
pub fn weigh(
    places: Indices,
    data: &Bound<PyAny>,
    sublinear: bool,
    idf: &Bound<PyAny>,
    norm: Option<&str>,
) -> PyResult<bool> {
    fn typed<V: Number + Element>(
        places: Indices,
        mut data: PyReadwriteArray1<V>,
        sublinear: bool,
        idf: &Bound<PyAny>,
        norm: Option<Norm>,
    ) -> PyResult<bool> {
        let (py, data, idf) =
            (idf.py(), data.as_slice_mut()?, idf.extract::<Option<PyReadonlyArray1<V>>>()?);
        let weighting =
            Weighting { sublinear, idf: idf.as_ref().map(|idf| idf.as_slice()).transpose()?, norm };
        fn apply<I: Number, V: Number>(
            py: Python,
            weighting: Weighting<V>,
            indptr: &[I],
            indices: &[I],
            data: &mut [V],
        ) -> PyResult<bool> {
            detached(py, data.len(), || weighting.apply(indptr, indices, data))
        }
        match places {
            Indices::Narrow(indptr, indices) => {
                apply(py, weighting, indptr.as_slice()?, indices.as_slice()?, data)
            }
            Indices::Wide(indptr, indices) => {
                apply(py, weighting, indptr.as_slice()?, indices.as_slice()?, data)
            }
        }
    }
    let norm = norm.map(|name| if name == "l1" { Norm::L1 } else { Norm::L2 });
    match data.extract() {
        Ok(data) => typed::<f64>(places, data, sublinear, idf, norm),
        Err(_) => typed::<f32>(places, data.extract()?, sublinear, idf, norm),
    }
}
