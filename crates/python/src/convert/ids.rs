//! Integers and offsets on their way to Python, and lists and arrays of ids on their way back.

use crate::convert::arrays::load_numpy;
use crate::convert::lists::{plain_list, tuple};
use crate::runtime::memory::allocating;
use lexloom::unstable::core::lazy_table::{LazyTable, PAGE};
use lexloom::unstable::core::memory::{self, reserve};
use numpy::{Element, PyArray1, PyArrayMethods};
use pyo3::exceptions::{PyOverflowError, PyTypeError};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};

/// The `int` of each number below this is made once and shared, which is much faster than making it
/// each time.
const SHARED: u32 = 1 << 18;

/// Makes an `int`. Unlike PyO3's conversion, this gives an error if memory runs out.
#[inline(always)]
pub fn number(py: Python, number: i64) -> PyResult<Bound<PyAny>> {
    // SAFETY: the call gives a new reference or sets an exception.
    unsafe { Bound::from_owned_ptr_or_err(py, ffi::PyLong_FromLongLong(number)) }
}

/// The shared `int` of a number that is likely to come again, such as a token's id.
#[inline(always)]
pub fn int(py: Python, value: u32) -> PyResult<Bound<PyAny>> {
    static INTS: LazyTable<[Py<PyAny>]> = LazyTable::new();
    if value >= SHARED {
        return number(py, value.into());
    }
    let make = |first: u32| {
        (first..first + PAGE).map(|value| number(py, value.into()).map(Bound::unbind)).collect()
    };
    Ok(INTS.get::<PyErr>(value, make)?[(value % PAGE) as usize].bind(py).clone())
}

/// A token's start and end, which become a tuple.
///
/// The tuples of short spans near the start of a text are made once and shared. Making them anew,
/// and having the garbage collector visit them, would double the time that reading offsets takes.
pub struct Offsets(pub [u32; 2]);

impl<'py> IntoPyObject<'py> for Offsets {
    type Target = PyTuple;
    type Output = Bound<'py, PyTuple>;
    type Error = PyErr;

    #[inline(always)]
    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        const STARTS: u32 = 1 << 13;
        const LENGTHS: u32 = 16;
        static TUPLES: LazyTable<[Py<PyTuple>]> = LazyTable::new();
        let new = |start, end| tuple(py, [int(py, start)?, int(py, end)?]);
        let Self([start, end]) = self;
        let len = end.wrapping_sub(start);
        if start >= STARTS || len >= LENGTHS {
            return new(start, end);
        }
        let of_index = |index: u32| {
            let (start, len) = (index / LENGTHS, index % LENGTHS);
            new(start, start + len).map(Bound::unbind)
        };
        let make = |first: u32| (first..first + PAGE).map(of_index).collect();
        let index = start * LENGTHS + len;
        Ok(TUPLES.get(index, make)?[(index % PAGE) as usize].bind(py).clone())
    }
}

/// A list of shared `int`s.
pub fn int_list<'py>(py: Python<'py>, numbers: &[u32]) -> PyResult<Bound<'py, PyList>> {
    plain_list(py, numbers.iter().map(|&number| int(py, number)))
}

#[inline]
fn id_of(object: &Bound<PyAny>) -> PyResult<u32> {
    object.extract().map_err(|error: PyErr| {
        if error.is_instance_of::<PyOverflowError>(object.py()) {
            return PyOverflowError::new_err(format!("{object} is no token's id"));
        }
        error
    })
}

/// Appends the ids of a list, an array or any other iterable.
pub fn push_ids(ids: &Bound<PyAny>, out: &mut Vec<u32>) -> PyResult<()> {
    allocating(|| push_any_ids(ids, out))
}

fn push_any_ids(ids: &Bound<PyAny>, out: &mut Vec<u32>) -> PyResult<()> {
    if let Ok(list) = ids.cast_exact::<PyList>() {
        reserve(out, list.len());
        // Without a GIL, another thread could free an item that is only borrowed.
        let plain = if cfg!(Py_GIL_DISABLED) { 0 } else { push_plain_ids(list, out)? };
        for index in plain..list.len() {
            out.push(id_of(&list.get_item(index)?)?);
        }
        return Ok(());
    }
    if crate::convert::keys::key_type(ids).is_some() {
        return Err(PyTypeError::new_err("expected a list of ids, not a string"));
    }
    load_numpy(ids.py())?;
    let is_array = push_array::<u32>(ids, out)?
        || push_array::<i64>(ids, out)?
        || push_array::<i32>(ids, out)?
        || push_array::<u16>(ids, out)?;
    if !is_array {
        for id in ids.try_iter()? {
            memory::push(out, id_of(&id?)?);
        }
    }
    Ok(())
}

/// Appends the ids that a list starts with, as long as they are `int`s, and gives their number. It
/// borrows each item, since counting a reference would take longer than reading the item. That is
/// safe only in a Python with a GIL.
fn push_plain_ids(list: &Bound<PyList>, out: &mut Vec<u32>) -> PyResult<usize> {
    let mut index = 0;
    while index < list.len() {
        let mut overflow = 0;
        // SAFETY: the index was just seen to lie in the list, which keeps its item alive: this
        // thread holds the GIL, and reading an exact `int` runs no Python code.
        let number = unsafe {
            let item = ffi::PyList_GET_ITEM(list.as_ptr(), index as isize);
            (ffi::PyLong_CheckExact(item) != 0)
                .then(|| ffi::PyLong_AsLongLongAndOverflow(item, &mut overflow))
        };
        // An overflow gives -1.
        let Some(id) = number.and_then(|number| u32::try_from(number).ok()) else { break };
        out.push(id);
        index += 1;
        if index.is_multiple_of(1 << 20) {
            list.py().check_signals()?;
        }
    }
    Ok(index)
}

/// Appends `ids` if it is a contiguous array of `T`, and says whether it was.
fn push_array<T: Element + Copy + Into<i64>>(
    ids: &Bound<PyAny>,
    out: &mut Vec<u32>,
) -> PyResult<bool> {
    let Ok(array) = ids.cast::<PyArray1<T>>() else { return Ok(false) };
    let array = array.try_readonly()?;
    let Ok(ids) = array.as_slice() else { return Ok(false) };
    if ids.iter().fold(0, |all, &id| all | id.into()) >> 32 != 0 {
        return Err(PyOverflowError::new_err("an id is negative, or too large"));
    }
    reserve(out, ids.len());
    out.extend(ids.iter().map(|&id| id.into() as u32));
    Ok(true)
}
