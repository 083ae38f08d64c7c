//! Counted rows as the arrays of a SciPy matrix.

use crate::convert::arrays::array;
use crate::runtime::calls::abandonable;
use lexloom::vectorize::{Number, Rows};
use numpy::Element;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

/// A tuple of `data`, `indices`, `indptr` and the number of columns.
pub type CsrArrays<'py> = Bound<'py, PyTuple>;

/// Converts `rows` to NumPy arrays.
///
/// `dtype` is NumPy's character for the values: `d` and `f` give floats, and any other gives
/// `int64`. The indices have 32 bits if at most `max_narrow` entries are stored.
pub fn csr_arrays(py: Python, rows: Rows, dtype: char, max_narrow: usize) -> PyResult<CsrArrays> {
    if rows.stored() <= max_narrow {
        with_index_type::<i32>(py, rows, dtype)
    } else {
        with_index_type::<i64>(py, rows, dtype)
    }
}

fn with_index_type<I>(py: Python, rows: Rows, dtype: char) -> PyResult<CsrArrays>
where
    I: Number + Element + 'static,
{
    match dtype {
        'd' => with_types::<I, f64>(py, rows),
        'f' => with_types::<I, f32>(py, rows),
        _ => with_types::<I, i64>(py, rows),
    }
}

fn with_types<I, V>(py: Python, rows: Rows) -> PyResult<CsrArrays>
where
    I: Number + Element + 'static,
    V: Number + Element + 'static,
{
    // Copying an entry is far less work than the character that `abandonable` counts in.
    let matrix = abandonable(py, rows.stored() / 32, || rows.into_matrix::<I, V>())?;
    let data = array(py, matrix.data)?;
    let indices = array(py, matrix.indices)?;
    let indptr = array(py, matrix.indptr)?;
    (data, indices, indptr, matrix.columns).into_pyobject(py)
}
