//! Encodes many texts or pairs into a list of encodings.

use super::Encoding;
use super::inputs::{items, push_input, sequences_of, str_of, strs_of, total_work, with_note};
use super::kept::{KeptTexts, TextsOwner};
use crate::convert::arrow::Column;
use crate::convert::errors::raised;
use crate::convert::lists::{list, tuple};
use crate::runtime::calls::interruptible;
use lexloom::unstable::core::memory;
use lexloom::unstable::subword::{Group, InputShape, LazyEncoding};
use lexloom::{KeyType, Text, Tokenizer};
use pyo3::prelude::*;
use pyo3::types::PyList;
use std::sync::Arc;

pub fn encode_batch<'py>(
    tokenizer: &Tokenizer,
    many: &Bound<'py, PyAny>,
    is_pretokenized: bool,
    add_special_tokens: bool,
) -> PyResult<Bound<'py, PyList>> {
    let py = many.py();
    let items = match Column::of(many)? {
        Some(column) if column.key_type == KeyType::Text && !is_pretokenized => {
            let texts = column.texts(0..usize::MAX)?;
            let shapes = memory::filled(InputShape::TEXT, texts.len());
            return encode(py, tokenizer, &texts, &shapes, add_special_tokens, |group| {
                KeptTexts::of_rows(&texts[group.texts.clone()])
            });
        }
        // An Arrow stream cannot be exported a second time, so the rows come from this export.
        Some(column) => tuple(py, column.rows(py, 0, usize::MAX)?)?,
        None => items(many, "a list of texts")?,
    };
    let (mut strings, mut shapes) = (Vec::new(), Vec::new());
    for (index, item) in items.into_iter().enumerate() {
        let (first, second) = sequences_of(item, is_pretokenized)?;
        let in_input = |error| with_note(py, error, format!("in input {index}"));
        let start = strings.len();
        let shape = push_input(first, second, is_pretokenized, &mut strings).map_err(in_input)?;
        // Checking here lets the error name the input, and not one of the flattened texts.
        for string in &strings[start..] {
            str_of(string).map_err(in_input)?;
        }
        memory::push(&mut shapes, shape);
        py.check_signals()?;
    }
    encode(py, tokenizer, &strs_of(&strings)?, &shapes, add_special_tokens, |group| {
        let (strings, shapes) = (&strings[group.texts.clone()], &shapes[group.inputs.clone()]);
        KeptTexts::new(py, strings, shapes, is_pretokenized)
    })
}

/// `keep` gives the texts that the encodings of a group keep, to work out their details later.
fn encode<'py>(
    py: Python<'py>,
    tokenizer: &Tokenizer,
    texts: &[Text],
    shapes: &[InputShape],
    add_special_tokens: bool,
    keep: impl Fn(&Group) -> PyResult<KeptTexts>,
) -> PyResult<Bound<'py, PyList>> {
    let work = || LazyEncoding::batch(tokenizer, texts, shapes, add_special_tokens);
    let (batch, groups) = interruptible(py, total_work(texts), work)?.map_err(raised)?;
    let kept = KeptTexts::of_batch(&groups, keep)?;
    let mut group = 0;
    let encodings = batch.into_iter().enumerate().map(|(index, lazy)| {
        if index == groups[group].inputs.end {
            group += 1;
        }
        Encoding::new(lazy, TextsOwner::Shared(Arc::clone(&kept[group])))
    });
    list(py, encodings)
}
