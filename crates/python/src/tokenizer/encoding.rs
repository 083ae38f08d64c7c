//! `lexloom.Encoding`. It starts with ids alone, and encodes its text again if more is wanted.

use super::inputs::strs_of;
use crate::arrays::array;
use crate::calls::{LONG, abandonable, interruptible};
use crate::errors::{raised, value_error};
use crate::ids::{Span, int, list};
use crate::keys::string;
use crate::lists::{self, try_list};
use lexloom::{Details, Encoded, Input, NO_WORD};
use numpy::{PyArray1, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};
use std::sync::{Arc, OnceLock};

/// What some encodings were made from.
pub struct Source {
    /// A `str`, or a tuple of them.
    pub strings: Py<PyAny>,
    /// They matter only if they are split into words.
    pub inputs: Vec<Input>,
    pub is_pretokenized: bool,
    pub details: OnceLock<Details>,
}

pub enum Origin {
    Own(Source),
    /// Whoever wants the offsets of one input of a batch mostly wants those of all.
    Shared(Arc<Source>),
}

impl Source {
    pub fn new(
        py: Python,
        strings: &[Bound<PyAny>],
        inputs: Vec<Input>,
        is_pretokenized: bool,
    ) -> PyResult<Self> {
        let strings = PyTuple::new(py, strings)?.into_any().unbind();
        Ok(Self { strings, inputs, is_pretokenized, details: OnceLock::new() })
    }

    fn details(&self, py: Python, encoded: &Encoded) -> PyResult<&Details> {
        if let Some(details) = self.details.get() {
            return Ok(details);
        }
        let strings = self.strings.bind(py);
        let strings =
            strings.cast::<PyTuple>().map_or(std::slice::from_ref(strings), |all| all.as_slice());
        let (texts, size) = strs_of(strings)?;
        let details = interruptible(py, size, |interrupt| {
            encoded.details(&texts, &self.inputs, self.is_pretokenized, interrupt)
        })?
        .map_err(raised)?;
        Ok(self.details.get_or_init(|| details))
    }
}

/// The tokens of a text or a pair.
#[pyclass(module = "lexloom", frozen)]
pub struct Encoding {
    lazy: Option<(Encoded, Origin)>,
    full: OnceLock<Box<lexloom::Encoding>>,
}

/// The fields as they are pickled: ids, type ids, the two masks, word ids, offsets, tokens, values,
/// each sequence's number and range, and the encodings that overflow.
type Fields<E> = (
    Vec<u32>,
    Vec<u32>,
    Vec<u32>,
    Vec<u32>,
    Vec<u32>,
    Vec<[u32; 2]>,
    Vec<String>,
    Vec<f64>,
    Vec<[usize; 3]>,
    Vec<E>,
);

impl From<lexloom::Encoding> for Encoding {
    fn from(encoding: lexloom::Encoding) -> Self {
        Self { lazy: None, full: Box::new(encoding).into() }
    }
}

impl Encoding {
    #[inline]
    pub fn new(encoded: Encoded, origin: Origin) -> Self {
        Self { lazy: Some((encoded, origin)), full: OnceLock::new() }
    }

    /// What `gather` makes of its details. Nothing, if it was made with all fields.
    fn gathered<T: Send + 'static>(
        &self,
        py: Python,
        gather: fn(&Encoded, &Details) -> T,
    ) -> PyResult<Option<T>> {
        let Some((encoded, origin)) = &self.lazy else { return Ok(None) };
        let source = match origin {
            Origin::Own(source) => source,
            Origin::Shared(source) => source,
        };
        let (details, size) = (source.details(py, encoded)?, encoded.len_with_overflow());
        if size < LONG {
            return Ok(Some(gather(encoded, details)));
        }
        let (encoded, details) = (encoded.clone(), details.clone());
        abandonable(py, size, move |_| Some(gather(&encoded, &details)))
    }

    /// All fields. Unless it was made with them, that leaves out the encodings that overflow.
    fn full(&self, py: Python) -> PyResult<&lexloom::Encoding> {
        if let Some(full) = self.full.get() {
            return Ok(full);
        }
        let full = self.gathered(py, |encoded, details| encoded.to_encoding(details, false))?;
        let full = full.expect("it has one form or the other").map_err(raised)?;
        Ok(self.full.get_or_init(|| full.into()))
    }

    /// A field that needs no more than ids.
    #[inline]
    fn cheap(
        &self,
        py: Python,
        of_lazy: fn(&Encoded) -> Vec<u32>,
        of_full: fn(&lexloom::Encoding) -> &Vec<u32>,
    ) -> PyResult<Vec<u32>> {
        self.lazy.as_ref().map_or_else(
            || Ok(of_full(self.full(py)?).clone()),
            |(encoded, _)| Ok(of_lazy(encoded)),
        )
    }

    fn id_field(&self, py: Python) -> PyResult<Vec<u32>> {
        self.cheap(py, Encoded::ids, |full| &full.ids)
    }

    fn type_field(&self, py: Python) -> PyResult<Vec<u32>> {
        self.cheap(py, Encoded::type_ids, |full| &full.type_ids)
    }

    fn attention_field(&self, py: Python) -> PyResult<Vec<u32>> {
        self.cheap(py, Encoded::attention_mask, |full| &full.attention_mask)
    }
}

fn pair([start, end]: [u32; 2]) -> (u32, u32) {
    (start, end)
}

#[pymethods]
impl Encoding {
    #[new]
    fn restored(py: Python, fields: Fields<Bound<Self>>) -> PyResult<Self> {
        let mut full = lexloom::Encoding::default();
        let (tokens, sequences, overflowing);
        (
            full.ids,
            full.type_ids,
            full.attention_mask,
            full.special_tokens_mask,
            full.word_ids,
            full.offsets,
            tokens,
            full.values,
            sequences,
            overflowing,
        ) = fields;
        tokens.iter().for_each(|token| full.push_token(token));
        full.sequences = sequences.into_iter().map(|[id, start, end]| (id, start..end)).collect();
        full.overflowing =
            overflowing.iter().map(|more| more.get().full(py).cloned()).collect::<PyResult<_>>()?;
        Ok(full.into())
    }

    fn __getnewargs__(&self, py: Python) -> PyResult<(Fields<Self>,)> {
        let full = self.full(py)?.clone();
        let (tokens, overflowing) =
            (full.tokens().map(String::from).collect(), self.overflowing(py)?);
        let sequences =
            full.sequences.into_iter().map(|(id, tokens)| [id, tokens.start, tokens.end]).collect();
        Ok(((
            full.ids,
            full.type_ids,
            full.attention_mask,
            full.special_tokens_mask,
            full.word_ids,
            full.offsets,
            tokens,
            full.values,
            sequences,
            overflowing,
        ),))
    }

    fn __len__(&self, py: Python) -> PyResult<usize> {
        self.lazy
            .as_ref()
            .map_or_else(|| Ok(self.full(py)?.ids.len()), |(encoded, _)| Ok(encoded.len()))
    }

    fn __repr__(&self, py: Python) -> PyResult<String> {
        Ok(format!("<Encoding of {} tokens>", self.__len__(py)?))
    }

    /// The id of each token.
    #[getter]
    fn ids<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        list(py, &self.id_field(py)?)
    }

    /// The type id of each token.
    #[getter]
    fn type_ids<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        list(py, &self.type_field(py)?)
    }

    /// 0 for padding, and 1 for each other token.
    #[getter]
    fn attention_mask<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        list(py, &self.attention_field(py)?)
    }

    /// 1 for padding and for each token that the post-processor put in, and 0 for the others.
    #[getter]
    fn special_tokens_mask<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        list(py, &self.cheap(py, Encoded::special_tokens_mask, |full| &full.special_tokens_mask)?)
    }

    /// The text of each token.
    #[getter]
    fn tokens<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        match self.gathered(py, Encoded::tokens)? {
            // Keeping all fields of every encoding would cost more than making them again.
            Some(tokens) => try_list(py, tokens.iter().map(|token| string(py, token))),
            None => try_list(py, self.full(py)?.tokens().map(Ok)),
        }
    }

    /// Where each token starts and ends in its text.
    #[getter]
    fn offsets<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        let offsets = match self.gathered(py, Encoded::offsets)? {
            Some(offsets) => offsets,
            None => self.full(py)?.offsets.clone(),
        };
        lists::list(py, offsets.into_iter().map(Span))
    }

    /// The word of each token, or `None`.
    #[getter]
    fn word_ids<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        let words = match self.gathered(py, Encoded::word_ids)? {
            Some(words) => words,
            None => self.full(py)?.word_ids.clone(),
        };
        let words = words.into_iter().map(|word| (word != NO_WORD).then(|| int(py, word)));
        lists::sized_list(py, words.map(Option::transpose))
    }

    /// The sequence of each token, or `None`.
    #[getter]
    fn sequence_ids<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        lists::list(py, self.full(py)?.sequence_ids())
    }

    /// The number that each token stands for, or NaN.
    #[getter]
    fn values<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let full = self.full(py)?;
        if full.values.len() != full.ids.len() {
            return Err(value_error("values need a tokenizer with a token for numbers"));
        }
        array(py, full.values.clone())
    }

    /// What truncation cut off.
    #[getter]
    fn overflowing(&self, py: Python) -> PyResult<Vec<Self>> {
        if self.lazy.as_ref().is_some_and(|(encoded, _)| !encoded.is_truncated()) {
            return Ok(Vec::new());
        }
        let rest = match self.gathered(py, |encoded, details| encoded.to_encoding(details, true))? {
            Some(whole) => whole.map_err(raised)?.overflowing,
            None => self.full(py)?.overflowing.clone(),
        };
        Ok(rest.into_iter().map(Self::from).collect())
    }

    /// 2 for a pair, and otherwise 1.
    #[getter]
    fn n_sequences(&self, py: Python) -> PyResult<usize> {
        match self.lazy.as_ref().map(|(encoded, _)| encoded.n_sequences()) {
            Some(sequences) => Ok(sequences),
            None => Ok(self.full(py)?.n_sequences()),
        }
    }

    /// The sequence that a token belongs to, or `None`.
    fn token_to_sequence(&self, py: Python, token_index: usize) -> PyResult<Option<usize>> {
        Ok(self.full(py)?.token_to_sequence(token_index))
    }

    /// The offsets of a token, or `None`.
    fn token_to_chars(&self, py: Python, token_index: usize) -> PyResult<Option<(u32, u32)>> {
        Ok(self.full(py)?.token_to_chars(token_index).map(pair))
    }

    /// The word of a token, or `None`.
    fn token_to_word(&self, py: Python, token_index: usize) -> PyResult<Option<u32>> {
        Ok(self.full(py)?.token_to_word(token_index))
    }

    /// Where a word's tokens start and end, or `None`.
    #[pyo3(signature = (word_index, sequence_index=0))]
    fn word_to_tokens(
        &self,
        py: Python,
        word_index: u32,
        sequence_index: usize,
    ) -> PyResult<Option<(usize, usize)>> {
        Ok(self
            .full(py)?
            .word_to_tokens(word_index, sequence_index)
            .map(|tokens| (tokens.start, tokens.end)))
    }

    /// The offsets of a word, or `None`.
    #[pyo3(signature = (word_index, sequence_index=0))]
    fn word_to_chars(
        &self,
        py: Python,
        word_index: u32,
        sequence_index: usize,
    ) -> PyResult<Option<(u32, u32)>> {
        Ok(self.full(py)?.word_to_chars(word_index, sequence_index).map(pair))
    }

    /// The first token that covers a character, or `None`.
    #[pyo3(signature = (char_pos, sequence_index=0))]
    fn char_to_token(
        &self,
        py: Python,
        char_pos: u32,
        sequence_index: usize,
    ) -> PyResult<Option<usize>> {
        Ok(self.full(py)?.char_to_token(char_pos, sequence_index))
    }

    /// The word that covers a character, or `None`.
    #[pyo3(signature = (char_pos, sequence_index=0))]
    fn char_to_word(
        &self,
        py: Python,
        char_pos: u32,
        sequence_index: usize,
    ) -> PyResult<Option<u32>> {
        Ok(self.full(py)?.char_to_word(char_pos, sequence_index))
    }
}

/// The ids, type ids and attention masks of equally long encodings, each as a matrix.
#[pyfunction]
pub fn stack<'py>(
    py: Python<'py>,
    encodings: Vec<Bound<'py, Encoding>>,
) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let lengths = encodings
        .iter()
        .map(|encoding| encoding.get().__len__(py))
        .collect::<PyResult<Vec<_>>>()?;
    let width = lengths.iter().copied().min().unwrap_or(0);
    if let Some(row) = lengths.iter().position(|&len| len > width) {
        return Err(value_error(format!(
            "input {row} has {} tokens, more than the length to pad to; enable truncation",
            lengths[row]
        )));
    }
    let matrix = |field: fn(&Encoding, Python) -> PyResult<Vec<u32>>| {
        let mut cells = Vec::new();
        cells.try_reserve(width * encodings.len()).map_err(std::io::Error::from)?;
        for encoding in &encodings {
            py.check_signals()?;
            cells.extend(field(encoding.get(), py)?.into_iter().map(i64::from));
        }
        Ok(array(py, cells)?.reshape([encodings.len(), width])?.into_any())
    };
    [Encoding::id_field, Encoding::type_field, Encoding::attention_field]
        .into_iter()
        .map(matrix)
        .collect()
}
