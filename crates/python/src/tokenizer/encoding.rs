//! `lexloom.Encoding`. It starts with ids alone, and encodes its text again if more is wanted.

use super::shared::locked;
use super::source::Origin;
use crate::convert::arrays::array;
use crate::convert::errors::{raised, value_error};
use crate::convert::ids::{Span, int, list};
use crate::convert::keys::string;
use crate::convert::lists::{self, try_list};
use crate::runtime::calls::allocating;
use crate::runtime::calls::{LONG, abandonable, require_items};
use lexloom::unstable::core::memory;
use lexloom::{Details, Direction, Encoded, NO_WORD, Padding};
use numpy::{PyArray1, PyArrayMethods};
use pyo3::exceptions::PyDeprecationWarning;
use pyo3::prelude::*;
use pyo3::types::PyList;
use std::sync::{Arc, Mutex, OnceLock};

/// The tokens of a text or a pair.
#[pyclass(module = "lexloom", frozen)]
pub struct Encoding {
    lazy: Option<(Encoded, Origin)>,
    /// Most encodings never get these, and the size of each shows in the speed of a batch.
    filled: OnceLock<Box<Filled>>,
}

#[derive(Default)]
struct Filled {
    /// The fields that were read off `lazy`, less the encodings that overflow.
    gathered: OnceLock<Arc<lexloom::Encoding>>,
    /// All fields, if it was made with them or has been changed. `lazy` then no longer counts.
    own: OnceLock<Mutex<Arc<lexloom::Encoding>>>,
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

/// About the bytes that a token takes in those fields, in Rust and in Python together.
const PICKLED_TOKEN: usize = 400;

impl From<lexloom::Encoding> for Encoding {
    fn from(encoding: lexloom::Encoding) -> Self {
        let filled = Filled { own: Mutex::new(Arc::new(encoding)).into(), ..Filled::default() };
        Self { lazy: None, filled: Box::new(filled).into() }
    }
}

impl Encoding {
    #[inline]
    pub fn new(encoded: Encoded, origin: Origin) -> Self {
        Self { lazy: Some((encoded, origin)), filled: OnceLock::new() }
    }

    fn filled(&self) -> &Filled {
        self.filled.get_or_init(Box::default)
    }

    #[inline]
    fn lazy(&self) -> Option<&(Encoded, Origin)> {
        let has_own = self.filled.get().is_some_and(|filled| filled.own.get().is_some());
        self.lazy.as_ref().filter(|_| !has_own)
    }

    /// What `gather` makes of its details. Nothing, if it has fields of its own.
    fn gathered<T: Send + 'static>(
        &self,
        py: Python,
        gather: fn(&Encoded, &Details) -> T,
    ) -> PyResult<Option<T>> {
        allocating(|| {
            let Some((encoded, origin)) = self.lazy() else { return Ok(None) };
            let (details, size) = (origin.details(py, encoded)?, encoded.len_with_overflow());
            if size < LONG {
                return Ok(Some(gather(encoded, details)));
            }
            let (encoded, details) = (encoded.clone(), details.clone());
            abandonable(py, size, move || Some(gather(&encoded, &details)))
        })
    }

    /// All fields. Unless they are its own, that leaves out the encodings that overflow.
    fn full(&self, py: Python) -> PyResult<Arc<lexloom::Encoding>> {
        if self.filled().gathered.get().is_none()
            && let Some(full) =
                self.gathered(py, |encoded, details| encoded.to_encoding(details, false))?
        {
            let full = Arc::new(full.map_err(raised)?);
            self.filled().gathered.get_or_init(|| full);
        }
        Ok(match self.filled().own.get() {
            Some(own) => Arc::clone(&locked(own)),
            None => Arc::clone(self.filled().gathered.get().expect("it has one form or the other")),
        })
    }

    /// A copy of all fields, with the encodings that overflow.
    pub fn whole(&self, py: Python) -> PyResult<lexloom::Encoding> {
        allocating(|| {
            match self.gathered(py, |encoded, details| encoded.to_encoding(details, true))? {
                Some(whole) => whole.map_err(raised),
                None => Ok(Arc::unwrap_or_clone(self.full(py)?)),
            }
        })
    }

    fn change(
        &self,
        py: Python,
        change: impl FnOnce(&mut lexloom::Encoding) -> lexloom::Result<()>,
    ) -> PyResult<()> {
        let own = match self.filled().own.get() {
            Some(own) => own,
            None => {
                let whole = Mutex::new(Arc::new(self.whole(py)?));
                self.filled().own.get_or_init(|| whole)
            }
        };
        // A change that runs out of memory halfway must not leave fields of different lengths.
        let mut own = locked(own);
        let mut changed = allocating(|| Ok(lexloom::Encoding::clone(&own)))?;
        allocating(|| change(&mut changed).map_err(raised))?;
        *own = Arc::new(changed);
        Ok(())
    }

    /// A field that needs no more than ids.
    #[inline]
    fn cheap(
        &self,
        py: Python,
        of_lazy: fn(&Encoded) -> Vec<u32>,
        of_full: fn(&lexloom::Encoding) -> &Vec<u32>,
    ) -> PyResult<Vec<u32>> {
        allocating(|| {
            self.lazy().map_or_else(
                || Ok(memory::to_vec(of_full(&*self.full(py)?))),
                |(encoded, _)| Ok(of_lazy(encoded)),
            )
        })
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

fn side(direction: &str) -> PyResult<Direction> {
    match direction {
        "left" => Ok(Direction::Left),
        "right" => Ok(Direction::Right),
        _ => Err(value_error(format!("direction is {direction:?}; it must be one of right, left"))),
    }
}

#[pymethods]
impl Encoding {
    /// An empty encoding, or a pickled one.
    #[new]
    #[pyo3(signature = (fields=None))]
    fn restored(py: Python, fields: Option<Bound<PyAny>>) -> PyResult<Self> {
        let mut full = lexloom::Encoding::default();
        let Some(fields) = fields else { return Ok(full.into()) };
        require_items(fields.get_item(0)?.len()?, PICKLED_TOKEN)?;
        let fields: Fields<Bound<Self>> = fields.extract()?;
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
        let fields =
            [&full.type_ids, &full.attention_mask, &full.special_tokens_mask, &full.word_ids];
        let mut lengths =
            fields.map(Vec::len).into_iter().chain([full.offsets.len(), tokens.len()]);
        if lengths.any(|len| len != full.ids.len()) {
            return Err(value_error("the fields of an encoding must be equally long"));
        }
        allocating(|| {
            tokens.iter().for_each(|token| full.push_token(token));
            Ok(())
        })?;
        full.sequences = sequences.into_iter().map(|[id, start, end]| (id, start..end)).collect();
        full.overflowing =
            overflowing.iter().map(|more| more.get().whole(py)).collect::<PyResult<_>>()?;
        Ok(full.into())
    }

    fn __getnewargs__(&self, py: Python) -> PyResult<(Fields<Self>,)> {
        require_items(self.__len__(py)?, PICKLED_TOKEN)?;
        let full = allocating(|| Ok(Arc::unwrap_or_clone(self.full(py)?)))?;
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
        self.lazy().map_or_else(|| Ok(self.full(py)?.ids.len()), |(encoded, _)| Ok(encoded.len()))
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
            None => try_list(py, self.full(py)?.tokens().map(|token| string(py, token.as_bytes()))),
        }
    }

    /// Where each token starts and ends in its text.
    #[getter]
    fn offsets<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        let offsets = match self.gathered(py, Encoded::offsets)? {
            Some(offsets) => offsets,
            None => allocating(|| Ok(memory::to_vec(&self.full(py)?.offsets)))?,
        };
        lists::list(py, offsets.into_iter().map(Span))
    }

    /// The word of each token, or `None`.
    #[getter]
    fn word_ids<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        let words = match self.gathered(py, Encoded::word_ids)? {
            Some(words) => words,
            None => allocating(|| Ok(memory::to_vec(&self.full(py)?.word_ids)))?,
        };
        let words = words.into_iter().map(|word| (word != NO_WORD).then(|| int(py, word)));
        lists::sized_list(py, words.map(Option::transpose))
    }

    /// The old name of `word_ids`.
    #[getter]
    fn words<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        let category = py.get_type::<PyDeprecationWarning>();
        PyErr::warn(py, &category, c"Encoding.words is deprecated: use word_ids", 1)?;
        self.word_ids(py)
    }

    /// The sequence of each token, or `None`.
    #[getter]
    fn sequence_ids<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        lists::list(py, allocating(|| Ok(self.full(py)?.sequence_ids()))?)
    }

    /// The number that each token stands for, or NaN.
    #[getter]
    fn values<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let full = self.full(py)?;
        if full.values.len() != full.ids.len() {
            return Err(value_error("values need a tokenizer with a token for numbers"));
        }
        allocating(|| array(py, memory::to_vec(&full.values)))
    }

    /// What truncation cut off.
    #[getter]
    fn overflowing(&self, py: Python) -> PyResult<Vec<Self>> {
        if self.lazy().is_some_and(|(encoded, _)| !encoded.is_truncated()) {
            return Ok(Vec::new());
        }
        allocating(|| Ok(memory::collect(self.whole(py)?.overflowing.into_iter().map(Self::from))))
    }

    /// 2 for a pair, and otherwise 1.
    #[getter]
    fn n_sequences(&self, py: Python) -> PyResult<usize> {
        match self.lazy().map(|(encoded, _)| encoded.n_sequences()) {
            Some(sequences) => Ok(sequences),
            None => Ok(self.full(py)?.n_sequences()),
        }
    }

    /// Fills it, and each encoding that overflows from it, up to `length` tokens.
    #[pyo3(signature = (length, direction="right", pad_id=0, pad_type_id=0, pad_token="[PAD]"))]
    fn pad(
        &self,
        py: Python,
        length: usize,
        direction: &str,
        pad_id: u32,
        pad_type_id: u32,
        pad_token: &str,
    ) -> PyResult<()> {
        let padding = Padding {
            length: Some(length),
            direction: side(direction)?,
            pad_to_multiple_of: None,
            pad_id,
            pad_type_id,
            pad_token: pad_token.into(),
        };
        self.change(py, |encoding| encoding.pad(&padding))
    }

    /// Keeps `max_length` tokens. The rest overflows, with `stride` tokens repeated.
    #[pyo3(signature = (max_length, stride=0, direction="right"))]
    fn truncate(
        &self,
        py: Python,
        max_length: usize,
        stride: usize,
        direction: &str,
    ) -> PyResult<()> {
        let direction = side(direction)?;
        self.change(py, |encoding| encoding.truncate(max_length, stride, direction))
    }

    /// Makes all of its tokens that sequence's.
    fn set_sequence_id(&self, py: Python, sequence_id: usize) -> PyResult<()> {
        self.change(py, |encoding| {
            encoding.set_sequence_id(sequence_id);
            Ok(())
        })
    }

    /// The encodings end to end. With `growing_offsets`, the offsets of each go on from those before.
    #[staticmethod]
    #[pyo3(signature = (encodings, growing_offsets=true))]
    fn merge(py: Python, encodings: Vec<Bound<Self>>, growing_offsets: bool) -> PyResult<Self> {
        allocating(|| {
            let all = encodings.iter().map(|encoding| encoding.get().whole(py));
            let merged = lexloom::Encoding::merge(all.collect::<PyResult<_>>()?, growing_offsets);
            merged.map(Self::from).map_err(raised)
        })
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
