//! What a tokenizer is given → texts.

use crate::convert::arrow::Column;
use crate::convert::keys;
use crate::convert::strings::text_of;
use lexloom::Input;
use lexloom::Text;
use lexloom::unstable::core::memory;
use numpy::PyUntypedArray;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyString, PyTuple};

pub fn type_error(expected: &str, found: &Bound<PyAny>) -> PyErr {
    found.get_type().name().map_or_else(
        |error| error,
        |name| PyTypeError::new_err(format!("expected {expected}, not {name}")),
    )
}

#[inline]
pub fn str_of<'a>(object: &'a Bound<PyAny>) -> PyResult<Text<'a>> {
    if object.is_instance_of::<PyString>() {
        text_of(object)
    } else {
        Err(type_error("a str", object))
    }
}

/// The items, which can then neither change nor go away.
pub fn items<'py>(many: &Bound<'py, PyAny>, expected: &str) -> PyResult<Bound<'py, PyTuple>> {
    // A table would give the names of its columns.
    let is_table = !many.is_instance_of::<PyList>() && many.get_type().hasattr("columns")?;
    if is_table || keys::key_type(many).is_some() {
        return Err(type_error(expected, many));
    }
    if let Some(column) = Column::of(many)? {
        return crate::convert::lists::tuple(many.py(), column.rows(many.py(), 0, usize::MAX)?);
    }
    Ok(many.py().get_type::<PyTuple>().call1((many,))?.cast_into()?)
}

pub fn noted(py: Python, error: PyErr, note: String) -> PyErr {
    error.add_note(py, note).err().unwrap_or(error)
}

pub fn strs_of<'a>(objects: &'a [Bound<PyAny>]) -> PyResult<(Vec<Text<'a>>, usize)> {
    let blame = |index: usize, error| noted(objects[index].py(), error, format!("in text {index}"));
    let texts = objects
        .iter()
        .enumerate()
        .map(|(index, object)| str_of(object).map_err(|error| blame(index, error)));
    let texts = memory::try_collect(texts)?;
    let size = texts.iter().map(|text| text.len() + 8).sum();
    Ok((texts, size))
}

/// Appends the strings of one input.
pub fn push_input<'py>(
    first: Bound<'py, PyAny>,
    second: Option<Bound<'py, PyAny>>,
    is_pretokenized: bool,
    strings: &mut Vec<Bound<'py, PyAny>>,
) -> PyResult<Input> {
    let mut push = |sequence: Bound<'py, PyAny>| {
        let before = strings.len();
        if is_pretokenized {
            memory::extend(strings, items(&sequence, "a list of words")?)
        } else {
            memory::push(strings, sequence)
        }
        PyResult::Ok(strings.len() - before)
    };
    Ok(Input { first: push(first)?, second: second.map(push).transpose()? })
}

/// An item of a batch as its one or two sequences.
pub fn halves(
    item: Bound<PyAny>,
    is_pretokenized: bool,
) -> PyResult<(Bound<PyAny>, Option<Bound<PyAny>>)> {
    let is_listed = item.is_instance_of::<PyTuple>()
        || item.is_instance_of::<PyList>()
        || (!item.is_instance_of::<PyString>() && item.is_instance_of::<PyUntypedArray>());
    if is_listed
        && item.len()? == 2
        && item.get_item(0)?.is_instance_of::<PyString>() != is_pretokenized
    {
        return Ok((item.get_item(0)?, Some(item.get_item(1)?)));
    }
    Ok((item, None))
}
