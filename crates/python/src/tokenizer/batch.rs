//! Many texts or pairs → a list of encodings.

use super::Encoding;
use super::inputs::{halves, items, noted, push_input, str_of, strs_of};
use super::source::{Origin, Source};
use crate::convert::arrow::Column;
use crate::convert::errors::raised;
use crate::convert::lists::{list, tuple};
use crate::runtime::calls::interruptible;
use lexloom::Text;
use lexloom::unstable::core::memory;
use lexloom::{EncodeOptions, Group, Input, KeyType, Tokenizer};
use pyo3::prelude::*;
use pyo3::types::PyList;
use std::sync::Arc;

pub fn encode_batch<'py>(
    tokenizer: &Tokenizer,
    many: &Bound<'py, PyAny>,
    options: EncodeOptions,
) -> PyResult<Bound<'py, PyList>> {
    let (py, is_pretokenized) = (many.py(), options.is_pretokenized);
    let items = match Column::of(many)? {
        Some(column) if column.key_type == KeyType::Text && !is_pretokenized => {
            let texts = column.texts(0..usize::MAX)?;
            let inputs = memory::filled(Input::TEXT, texts.len());
            return encode(py, tokenizer, &texts, &inputs, options, |group| {
                Source::of_rows(&texts[group.texts.clone()])
            });
        }
        // A stream cannot be exported a second time.
        Some(column) => tuple(py, column.rows(py, 0, usize::MAX)?)?,
        None => items(many, "a list of texts")?,
    };
    let (mut strings, mut inputs) = (Vec::new(), Vec::new());
    for item in items {
        let (first, second) = halves(item, is_pretokenized)?;
        let start = strings.len();
        let input = push_input(first, second, is_pretokenized, &mut strings).and_then(|input| {
            strings[start..].iter().try_for_each(|string| str_of(string).map(drop)).map(|()| input)
        });
        let input =
            input.map_err(|error| noted(py, error, format!("in input {}", inputs.len())))?;
        memory::push(&mut inputs, input);
        py.check_signals()?;
    }
    encode(py, tokenizer, &strs_of(&strings)?.0, &inputs, options, |group| {
        let (strings, inputs) = (&strings[group.texts.clone()], &inputs[group.inputs.clone()]);
        Source::new(py, strings, inputs, is_pretokenized)
    })
}

/// `keep` gives what the encodings of a group need to work out their offsets later.
fn encode<'py>(
    py: Python<'py>,
    tokenizer: &Tokenizer,
    texts: &[Text],
    inputs: &[Input],
    options: EncodeOptions,
    keep: impl Fn(&Group) -> PyResult<Source>,
) -> PyResult<Bound<'py, PyList>> {
    let size = texts.iter().map(|text| text.len() + 8).sum();
    let batch = interruptible(py, size, || tokenizer.encode_batch(texts, inputs, options))?
        .map_err(raised)?;
    let groups = Group::all_of(texts, inputs);
    let sources = Source::of_batch(&groups, keep)?;
    let mut group = 0;
    let encodings = batch.into_iter().enumerate().map(|(index, encoded)| {
        group += usize::from(index == groups[group].inputs.end);
        Encoding::new(encoded, Origin::Shared(Arc::clone(&sources[group])))
    });
    list(py, encodings)
}
