//! The named, versioned data that encodings and streams are pickled as.

use crate::convert::errors::value_error;
use crate::runtime::memory::require_items;
use lexloom::Encoding;
use lexloom::unstable::core::memory;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

/// Adds the version to an object's `fields`.
pub fn pack<'py>(fields: &Bound<'py, PyDict>) -> PyResult<Bound<'py, PyAny>> {
    fields.py().import("lexloom._pickles")?.call_method("pack", (), Some(fields))
}

/// The fields of a pickled object.
pub struct Fields<'py>(Bound<'py, PyAny>);

impl<'py> Fields<'py> {
    /// Reads what [`pack`] gave, or a tuple of version 1 whose items have these `names`.
    pub fn unpack(state: &Bound<'py, PyAny>, names: &[&str]) -> PyResult<Self> {
        let py = state.py();
        let Ok(tuple) = state.cast::<PyTuple>() else {
            return Ok(Self(py.import("lexloom._pickles")?.call_method1("unpack", (state,))?));
        };
        let fields = PyDict::new(py);
        for (name, value) in names.iter().zip(tuple) {
            fields.set_item(name, value)?;
        }
        Ok(Self(fields.into_any()))
    }

    pub fn get(&self, name: &str) -> PyResult<Bound<'py, PyAny>> {
        self.0.get_item(name)
    }
}

/// The fields of a pickled encoding, in the order of the tuple that version 1 had.
pub const ENCODING_FIELDS: [&str; 10] = [
    "ids",
    "type_ids",
    "attention_mask",
    "special_tokens_mask",
    "word_ids",
    "offsets",
    "tokens",
    "values",
    "sequences",
    "overflowing",
];

/// About how many bytes a token takes in those fields, in Rust and in Python together.
pub const BYTES_PER_TOKEN: usize = 400;

/// All fields of `encoding` but `overflowing`, which holds Python objects.
pub fn fields_of<'py>(py: Python<'py>, encoding: &Encoding) -> PyResult<Bound<'py, PyDict>> {
    let sequences = encoding.sequences.iter().map(|(&id, tokens)| [id, tokens.start, tokens.end]);
    let fields = PyDict::new(py);
    fields.set_item("ids", &encoding.ids)?;
    fields.set_item("type_ids", &encoding.type_ids)?;
    fields.set_item("attention_mask", &encoding.attention_mask)?;
    fields.set_item("special_tokens_mask", &encoding.special_tokens_mask)?;
    fields.set_item("word_ids", &encoding.word_ids)?;
    fields.set_item("offsets", &encoding.offsets)?;
    fields.set_item("tokens", memory::collect(encoding.tokens()))?;
    fields.set_item("values", &encoding.values)?;
    fields.set_item("sequences", Vec::from_iter(sequences))?;
    Ok(fields)
}

/// The encoding that [`fields_of`] was given, with nothing overflowing.
pub fn encoding_of(fields: &Fields) -> PyResult<Encoding> {
    require_items(fields.get("ids")?.len()?, BYTES_PER_TOKEN)?;
    let mut encoding = Encoding::default();
    encoding.ids = fields.get("ids")?.extract()?;
    encoding.type_ids = fields.get("type_ids")?.extract()?;
    encoding.attention_mask = fields.get("attention_mask")?.extract()?;
    encoding.special_tokens_mask = fields.get("special_tokens_mask")?.extract()?;
    encoding.word_ids = fields.get("word_ids")?.extract()?;
    encoding.offsets = fields.get("offsets")?.extract()?;
    encoding.values = fields.get("values")?.extract()?;
    for token in fields.get("tokens")?.extract::<Vec<String>>()? {
        encoding.push_token(&token);
    }
    for [id, start, end] in fields.get("sequences")?.extract::<Vec<[usize; 3]>>()? {
        encoding.sequences.insert(id, start..end);
    }
    let lengths = [
        encoding.type_ids.len(),
        encoding.attention_mask.len(),
        encoding.special_tokens_mask.len(),
        encoding.word_ids.len(),
        encoding.offsets.len(),
        encoding.tokens().len(),
    ];
    if lengths.iter().any(|&len| len != encoding.len()) {
        return Err(value_error("the fields of an encoding must be equally long"));
    }
    Ok(encoding)
}
