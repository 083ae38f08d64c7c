//! Encodes texts into flat arrays.

use super::Tokenizer;
use super::inputs::{items, strs_of, total_work};
use super::shared::current;
use crate::convert::arrays::{array, load_numpy};
use crate::convert::arrow::Column;
use crate::convert::errors::{raised, value_error};
use crate::runtime::calls::interruptible;
use crate::runtime::memory::allocating;
use lexloom::Text;
use lexloom::unstable::core::memory;
use lexloom::{Arrays, EncodeOptions, KeyType};
use pyo3::prelude::*;
use pyo3::types::PyString;

pub fn arrays_of(
    tokenizer: &Bound<Tokenizer>,
    texts: &Bound<PyAny>,
    options: EncodeOptions,
) -> PyResult<Arrays> {
    allocating(|| {
        let (py, tokenizer) = (texts.py(), current(tokenizer)?);
        let strings;
        let column = Column::of(texts)?.filter(|column| column.key_type == KeyType::Text);
        let texts = match &column {
            Some(column) => column.texts(0..usize::MAX)?,
            None => {
                strings = items(texts, "a list of texts")?;
                strs_of(strings.as_slice())?
            }
        };
        interruptible(py, total_work(&texts), || {
            let mut arrays = tokenizer.encode_arrays(&texts, options)?;
            if options.offsets {
                count_characters(&texts, &mut arrays);
            }
            Ok(arrays)
        })?
        .map_err(raised)
    })
}

/// The id of `end`, which is one of the tokenizer's tokens or ids.
pub fn end_id(tokenizer: &Bound<Tokenizer>, end: &Bound<PyAny>) -> PyResult<u32> {
    let tokenizer = current(tokenizer)?;
    let id = if let Ok(token) = end.cast::<PyString>() {
        tokenizer.token_to_id(token.to_str()?)
    } else {
        let id = u32::try_from(end.extract::<i64>()?).ok();
        id.filter(|&id| tokenizer.id_to_token(id).is_some())
    };
    id.ok_or_else(|| value_error(format!("end is {end:?}, which is not in the vocabulary")))
}

/// A NumPy integer type that can hold every id of a tokenizer.
pub struct IdType<'py> {
    dtype: Bound<'py, PyAny>,
    largest: u64,
}

impl<'py> IdType<'py> {
    pub fn new(tokenizer: &Bound<Tokenizer>, dtype: &Bound<'py, PyAny>) -> PyResult<Self> {
        load_numpy(dtype.py())?;
        let numpy = dtype.py().import("numpy")?;
        let dtype = numpy.call_method1("dtype", (dtype,))?;
        let largest = numpy.call_method1("iinfo", (&dtype,))?.getattr("max")?.extract()?;
        let id_type = Self { dtype, largest };
        id_type.check(current(tokenizer)?.largest_id())?;
        Ok(id_type)
    }

    fn check(&self, id: u32) -> PyResult<()> {
        if u64::from(id) > self.largest {
            return Err(value_error(format!("the id {id} does not fit in {}", self.dtype)));
        }
        Ok(())
    }

    pub fn array(&self, ids: Vec<u32>) -> PyResult<Bound<'py, PyAny>> {
        // Padding and post-processors may use ids that are not in the vocabulary.
        self.check(ids.iter().copied().max().unwrap_or(0))?;
        let py = self.dtype.py();
        py.import("numpy")?.call_method1("asarray", (array(py, ids)?, &self.dtype))
    }
}

/// Makes the offsets of texts in UTF-8 count characters, as they would in a `str`.
fn count_characters(texts: &[Text], arrays: &mut Arrays) {
    // For each byte offset, the number of characters before it.
    let mut chars_before = Vec::new();
    for (text, tokens) in texts.iter().zip(arrays.bounds.windows(2)) {
        let &Text::Utf8(bytes) = text else { continue };
        let mut chars = 0;
        let count = |byte: &u8| {
            chars += u32::from(byte & 0xC0 != 0x80);
            chars
        };
        chars_before.clear();
        memory::push(&mut chars_before, 0);
        memory::extend(&mut chars_before, bytes.iter().map(count));
        for offset in arrays.offsets[tokens[0]..tokens[1]].as_flattened_mut() {
            *offset = chars_before[*offset as usize];
        }
    }
}
