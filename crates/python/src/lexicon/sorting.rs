//! `lexloom.sort` and `lexloom.merge_ranges`.

use crate::convert::arrays::array;
use crate::convert::arrow::Column;
use crate::convert::errors::raised;
use crate::convert::keys::{self, Keys};
use crate::convert::lists::{list, try_list};
use crate::runtime::calls::{attached, interruptible};
use crate::runtime::memory::allocating;
use lexloom::unstable::core::memory;
use lexloom::unstable::tables::sort::sorted_order;
use numpy::{PyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyList;

/// The number of strings that are read between two checks for Ctrl-C.
const SIGNAL_PERIOD: usize = 1 << 16;

/// The list that `sorted(strings)` gives, in time linear in the input.
///
/// `strings` is an iterable or an Arrow column, of only `str` or only `bytes`.
///
/// >>> from lexloom import sort
/// >>> sort(["b", "é", "a"])
/// ['a', 'b', 'é']
#[pyfunction]
pub fn sort<'py>(strings: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyList>> {
    allocating(|| sorted(strings))
}

fn sorted<'py>(strings: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyList>> {
    if keys::key_type(strings).is_some() {
        return Err(PyTypeError::new_err("expected many strings, not one"));
    }
    let py = strings.py();
    if let Some(column) = Column::of(strings)? {
        let rows = column.values(0..usize::MAX)?;
        let order = order(py, rows.len(), |index| rows[index])?;
        return try_list(
            py,
            order.map(|index| keys::object(py, rows[index], Some(column.key_type))),
        );
    }
    let mut keys = Keys::default();
    let mut objects = Vec::new();
    for object in strings.try_iter()? {
        let object = object?;
        keys.push(&object)?;
        memory::push(&mut objects, object);
        if objects.len() % SIGNAL_PERIOD == 0 {
            py.check_signals()?;
        }
    }
    let order = order(py, objects.len(), |index| keys.batch.get(index))?;
    list(py, order.map(|index| &objects[index]))
}

/// The indices below `len` in the order of their strings. A long sort releases the GIL.
fn order<'a>(
    py: Python,
    len: usize,
    string: impl Fn(usize) -> &'a [u8] + Send,
) -> PyResult<impl ExactSizeIterator<Item = usize>> {
    interruptible(py, 8 * len, || sorted_order(len, string))?.map_err(raised)
}

/// The merged ranges, flattened: the start and the end of each in turn.
#[pyfunction]
pub fn merge_ranges<'py>(
    ranges: PyReadonlyArray2<'py, i64>,
) -> PyResult<Bound<'py, PyArray1<i64>>> {
    // Other threads could change the array, so this keeps the GIL.
    let py = ranges.py();
    let ranges = ranges.as_slice()?.as_chunks().0;
    let merged = attached(|| lexloom::merge_ranges(ranges))?.map_err(raised)?;
    array(py, merged.into_flattened())
}
