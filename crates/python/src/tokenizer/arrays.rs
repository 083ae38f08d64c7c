//! Texts → flat arrays of ids.

use super::inputs::{items, strs_of};
use super::{Tokenizer, inner};
use crate::arrow::Column;
use crate::calls::interruptible;
use crate::errors::raised;
use lexloom::{Arrays, EncodeOptions, KeyType};
use lexloom_core::Text;
use pyo3::prelude::*;

pub fn arrays_of(
    tokenizer: &Bound<Tokenizer>,
    texts: &Bound<PyAny>,
    options: EncodeOptions,
) -> PyResult<Arrays> {
    let (py, tokenizer) = (texts.py(), inner(tokenizer));
    let strings;
    let column = Column::of(texts)?.filter(|column| column.key_type == KeyType::Text);
    let texts = match &column {
        Some(column) => column.texts(0..usize::MAX)?,
        None => {
            strings = items(texts, "a list of texts")?;
            strs_of(strings.as_slice())?.0
        }
    };
    let size = texts.iter().map(|text| text.len() + 8).sum();
    interruptible(py, size, |interrupt| {
        let mut arrays = tokenizer.encode_arrays(&texts, options, interrupt)?;
        if options.offsets {
            count_characters(&texts, &mut arrays);
        }
        Ok(arrays)
    })?
    .map_err(raised)
}

/// Makes the offsets in UTF-8 count characters, as they would in a `str`.
fn count_characters(texts: &[Text], Arrays { offsets, bounds, .. }: &mut Arrays) {
    let mut before = Vec::new();
    for (text, tokens) in texts.iter().zip(bounds.windows(2)) {
        let &Text::Utf8(bytes) = text else { continue };
        before.clear();
        before.push(0);
        before.extend(bytes.iter().scan(0, |chars, byte| {
            *chars += u32::from(byte & 0xC0 != 0x80);
            Some(*chars)
        }));
        offsets[tokens[0]..tokens[1]]
            .as_flattened_mut()
            .iter_mut()
            .for_each(|at| *at = before[*at as usize]);
    }
}
