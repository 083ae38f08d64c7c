//! `lexloom.sort` and `lexloom.merge_ranges`.

use crate::convert::arrays::array;
use crate::convert::arrow::Column;
use crate::convert::errors::{raised, unless_pending};
use crate::convert::keys::{self, Keys};
use crate::convert::lists::{list, try_list};
use crate::runtime::calls::{allocating, attached, interruptible};
use lexloom::unstable::core::memory;
use lexloom::unstable::tables::sort::sorted_order;
use numpy::{PyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyList;

/// A list of the strings, all `str` or all `bytes`, in the order that `sorted` gives.
#[pyfunction]
pub fn sort<'py>(strings: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyList>> {
    allocating(|| sorted(strings))
}

fn sorted<'py>(strings: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyList>> {
    if keys::key_type(strings).is_some() {
        return Err(PyTypeError::new_err("expected many strings, not one"));
    }
    let (py, mut keys) = (strings.py(), Keys::default());
    if let Some(column) = Column::of(strings)? {
        let rows = column.values(0..usize::MAX)?;
        let order = order(py, rows.len(), |at| rows[at])?;
        return try_list(py, order.map(|at| keys::object(py, rows[at], Some(column.key_type))));
    }
    let mut objects = Vec::new();
    for object in strings.try_iter()? {
        let object = object?;
        keys.push(&object)?;
        memory::push(&mut objects, object);
        if objects.len() % 65_536 == 0 {
            py.check_signals()?;
        }
    }
    list(py, order(py, objects.len(), |at| keys.batch.get(at))?.map(|at| &objects[at]))
}

fn order<'a>(
    py: Python,
    len: usize,
    string: impl Fn(usize) -> &'a [u8] + Send,
) -> PyResult<impl ExactSizeIterator<Item = usize>> {
    interruptible(py, 8 * len, || sorted_order(len, string))?.map_err(raised)
}

/// The merged ranges' starts and ends, in turn.
#[pyfunction]
pub fn merge_ranges<'py>(
    ranges: PyReadonlyArray2<'py, i64>,
) -> PyResult<Bound<'py, PyArray1<i64>>> {
    // Other threads could change the array, so this keeps the GIL.
    let py = ranges.py();
    let ranges = ranges.as_slice()?.as_chunks().0;
    let merged = attached(|| lexloom::merge_ranges(ranges))?;
    array(py, unless_pending(py, merged)?.into_flattened())
}
