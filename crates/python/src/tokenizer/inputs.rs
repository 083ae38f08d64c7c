//! Reads the texts out of what a tokenizer is given.

use crate::convert::arrow::Column;
use crate::convert::keys;
use crate::convert::strings::text_of;
use lexloom::Text;
use lexloom::unstable::core::memory;
use lexloom::unstable::subword::InputShape;
use numpy::PyUntypedArray;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyString, PyTuple};

pub fn type_error(expected: &str, found: &Bound<PyAny>) -> PyErr {
    match found.get_type().name() {
        Ok(name) => PyTypeError::new_err(format!("expected {expected}, not {name}")),
        Err(error) => error,
    }
}

#[inline]
pub fn str_of<'a>(object: &'a Bound<PyAny>) -> PyResult<Text<'a>> {
    if object.is_instance_of::<PyString>() {
        text_of(object)
    } else {
        Err(type_error("a str", object))
    }
}

/// The items of an iterable as a tuple, which keeps them alive while the GIL is released.
pub fn items<'py>(many: &Bound<'py, PyAny>, expected: &str) -> PyResult<Bound<'py, PyTuple>> {
    // Iterating over a data frame would give the names of its columns, and over a string its
    // characters.
    let is_table = !many.is_instance_of::<PyList>() && many.get_type().hasattr("columns")?;
    if is_table || keys::key_type(many).is_some() {
        return Err(type_error(expected, many));
    }
    if let Some(column) = Column::of(many)? {
        return crate::convert::lists::tuple(many.py(), column.rows(many.py(), 0, usize::MAX)?);
    }
    Ok(many.py().get_type::<PyTuple>().call1((many,))?.cast_into()?)
}

pub fn with_note(py: Python, error: PyErr, note: String) -> PyErr {
    error.add_note(py, note).err().unwrap_or(error)
}

pub fn strs_of<'a>(objects: &'a [Bound<PyAny>]) -> PyResult<Vec<Text<'a>>> {
    let mut texts = memory::with_capacity(objects.len());
    for (index, object) in objects.iter().enumerate() {
        match str_of(object) {
            Ok(text) => texts.push(text),
            Err(error) => return Err(with_note(object.py(), error, format!("in text {index}"))),
        }
    }
    Ok(texts)
}

/// How much work it is to encode `texts`, which decides whether the GIL is released for it.
pub fn total_work(texts: &[Text]) -> usize {
    texts.iter().map(|text| text.len() + 8).sum()
}

/// Appends the strings of one input, and says how many each of its sequences has.
pub fn push_input<'py>(
    first: Bound<'py, PyAny>,
    second: Option<Bound<'py, PyAny>>,
    is_pretokenized: bool,
    strings: &mut Vec<Bound<'py, PyAny>>,
) -> PyResult<InputShape> {
    let mut push = |sequence: Bound<'py, PyAny>| {
        let before = strings.len();
        if is_pretokenized {
            memory::extend(strings, items(&sequence, "a list of words")?)
        } else {
            memory::push(strings, sequence)
        }
        PyResult::Ok(strings.len() - before)
    };
    Ok(InputShape { first: push(first)?, second: second.map(push).transpose()? })
}

/// The one or two sequences of an item of a batch. A list of two is a pair if its first member is a
/// text, or with `is_pretokenized` if it is not.
pub fn sequences_of(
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
