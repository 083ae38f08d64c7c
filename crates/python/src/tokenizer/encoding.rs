//! `lexloom.Encoding`. It starts with its ids alone, and encodes its text again if more is wanted.

use super::kept::TextsOwner;
use super::pickles::{self, BYTES_PER_TOKEN, ENCODING_FIELDS, Fields};
use super::settings::direction_named;
use super::shared::locked;
use crate::convert::arrays::array;
use crate::convert::errors::{raised, value_error};
use crate::convert::ids::{Offsets, int, int_list};
use crate::convert::lists::{self, try_list};
use crate::convert::strings::new_str;
use crate::runtime::calls::{LONG, abandonable};
use crate::runtime::memory::{allocating, require_items};
use lexloom::unstable::core::memory;
use lexloom::unstable::subword::{Details, LazyEncoding};
use lexloom::{NO_WORD, Padding};
use numpy::{PyArray1, PyArrayMethods};
use pyo3::exceptions::PyDeprecationWarning;
use pyo3::prelude::*;
use pyo3::types::PyList;
use std::sync::{Arc, Mutex, OnceLock};

/// The tokens of a text or a pair, as `Tokenizer.encode` gives them.
///
/// Ids, type ids and masks are ready at once. The first use of any other field encodes the text
/// again. Offsets count characters.
///
/// >>> from lexloom import Tokenizer
/// >>> encoding = Tokenizer.from_vocab(["[UNK]", "snow", "##board"]).encode("snowboard")
/// >>> encoding.ids, encoding.tokens, encoding.offsets
/// ([1, 2], ['snow', '##board'], [(0, 4), (4, 9)])
#[pyclass(module = "lexloom", frozen)]
pub struct Encoding {
    /// An encoding that a tokenizer made has this. One that was unpickled or merged has not.
    lazy: Option<(LazyEncoding, TextsOwner)>,
    /// Most encodings never get these. They are boxed, because a batch is faster if each is small.
    built: OnceLock<Box<Built>>,
}

/// The forms of an encoding in which all fields are built.
#[derive(Default)]
struct Built {
    /// The fields that were read off `lazy`, without the encodings that overflow.
    cached: OnceLock<Arc<lexloom::Encoding>>,
    /// All fields, if the encoding was made with them or has been changed. `lazy` and `cached` are
    /// then ignored.
    editable: OnceLock<Mutex<Arc<lexloom::Encoding>>>,
}

impl From<lexloom::Encoding> for Encoding {
    fn from(encoding: lexloom::Encoding) -> Self {
        let built = Built { editable: Mutex::new(Arc::new(encoding)).into(), ..Built::default() };
        Self { lazy: None, built: Box::new(built).into() }
    }
}

impl Encoding {
    #[inline]
    pub fn new(lazy: LazyEncoding, texts: TextsOwner) -> Self {
        Self { lazy: Some((lazy, texts)), built: OnceLock::new() }
    }

    fn built(&self) -> &Built {
        self.built.get_or_init(Box::default)
    }

    /// The lazy form, unless the editable one has replaced it.
    #[inline]
    fn lazy(&self) -> Option<&(LazyEncoding, TextsOwner)> {
        let is_editable = self.built.get().is_some_and(|built| built.editable.get().is_some());
        self.lazy.as_ref().filter(|_| !is_editable)
    }

    /// Calls `read` with the lazy form and its details. It gives nothing if there is no such form.
    fn read_details<T: Send + 'static>(
        &self,
        py: Python,
        read: fn(&LazyEncoding, &Details) -> T,
    ) -> PyResult<Option<T>> {
        allocating(|| {
            let Some((lazy, texts)) = self.lazy() else { return Ok(None) };
            let details = texts.details(py, lazy)?;
            let size = lazy.len_with_overflow();
            if size < LONG {
                return Ok(Some(read(lazy, details)));
            }
            let (lazy, details) = (lazy.clone(), details.clone());
            abandonable(py, size, move || Some(read(&lazy, &details)))
        })
    }

    /// All fields, shared. The encodings that overflow may be missing.
    fn full(&self, py: Python) -> PyResult<Arc<lexloom::Encoding>> {
        let built = self.built();
        if built.cached.get().is_none()
            && let Some(full) =
                self.read_details(py, |lazy, details| lazy.to_encoding(details, false))?
        {
            let full = Arc::new(full.map_err(raised)?);
            built.cached.get_or_init(|| full);
        }
        Ok(match built.editable.get() {
            Some(editable) => Arc::clone(&locked(editable)),
            None => Arc::clone(built.cached.get().expect("it has one form or the other")),
        })
    }

    /// A copy of all fields, with the encodings that overflow.
    pub fn to_full_copy(&self, py: Python) -> PyResult<lexloom::Encoding> {
        allocating(|| {
            match self.read_details(py, |lazy, details| lazy.to_encoding(details, true))? {
                Some(encoding) => encoding.map_err(raised),
                None => Ok(Arc::unwrap_or_clone(self.full(py)?)),
            }
        })
    }

    fn change(
        &self,
        py: Python,
        change: impl FnOnce(&mut lexloom::Encoding) -> lexloom::Result<()>,
    ) -> PyResult<()> {
        let editable = match self.built().editable.get() {
            Some(editable) => editable,
            None => {
                let editable = Mutex::new(Arc::new(self.to_full_copy(py)?));
                self.built().editable.get_or_init(|| editable)
            }
        };
        // The change is made to a copy. If memory ran out halfway, it would otherwise leave fields
        // of different lengths.
        let mut current = locked(editable);
        let mut changed = allocating(|| Ok(lexloom::Encoding::clone(&current)))?;
        allocating(|| change(&mut changed).map_err(raised))?;
        *current = Arc::new(changed);
        Ok(())
    }

    /// A field that needs no details.
    #[inline]
    fn plain_field(
        &self,
        py: Python,
        of_lazy: fn(&LazyEncoding) -> Vec<u32>,
        of_full: fn(&lexloom::Encoding) -> &Vec<u32>,
    ) -> PyResult<Vec<u32>> {
        allocating(|| match self.lazy() {
            Some((lazy, _)) => Ok(of_lazy(lazy)),
            None => Ok(memory::to_vec(of_full(&*self.full(py)?))),
        })
    }

    fn id_field(&self, py: Python) -> PyResult<Vec<u32>> {
        self.plain_field(py, LazyEncoding::ids, |full| &full.ids)
    }

    fn type_field(&self, py: Python) -> PyResult<Vec<u32>> {
        self.plain_field(py, LazyEncoding::type_ids, |full| &full.type_ids)
    }

    fn attention_field(&self, py: Python) -> PyResult<Vec<u32>> {
        self.plain_field(py, LazyEncoding::attention_mask, |full| &full.attention_mask)
    }
}

fn pair([start, end]: [u32; 2]) -> (u32, u32) {
    (start, end)
}

#[pymethods]
impl Encoding {
    // Users call this without arguments, for an empty encoding. Only a pickle gives `state`.
    #[new]
    #[pyo3(signature = (state=None, /), text_signature = "()")]
    fn from_state(py: Python, state: Option<Bound<PyAny>>) -> PyResult<Self> {
        let Some(state) = state else { return Ok(lexloom::Encoding::default().into()) };
        let fields = Fields::unpack(&state, &ENCODING_FIELDS)?;
        let mut encoding = allocating(|| pickles::encoding_of(&fields))?;
        for overflowing in fields.get("overflowing")?.extract::<Vec<Bound<Self>>>()? {
            encoding.overflowing.push(overflowing.get().to_full_copy(py)?);
        }
        Ok(encoding.into())
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>,)> {
        require_items(self.__len__(py)?, BYTES_PER_TOKEN)?;
        let fields = allocating(|| pickles::fields_of(py, &*self.full(py)?))?;
        fields.set_item("overflowing", self.overflowing(py)?)?;
        Ok((pickles::pack(&fields)?,))
    }

    fn __len__(&self, py: Python) -> PyResult<usize> {
        match self.lazy() {
            Some((lazy, _)) => Ok(lazy.len()),
            None => Ok(self.full(py)?.len()),
        }
    }

    fn __repr__(&self, py: Python) -> PyResult<String> {
        Ok(format!("<Encoding of {} tokens>", self.__len__(py)?))
    }

    /// The id of each token.
    #[getter]
    fn ids<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        int_list(py, &self.id_field(py)?)
    }

    /// The type id of each token.
    #[getter]
    fn type_ids<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        int_list(py, &self.type_field(py)?)
    }

    /// 0 for padding, and 1 for every other token.
    #[getter]
    fn attention_mask<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        int_list(py, &self.attention_field(py)?)
    }

    /// 1 for padding and for the tokens that the post-processor added, and 0 for the others.
    #[getter]
    fn special_tokens_mask<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        int_list(
            py,
            &self.plain_field(py, LazyEncoding::special_tokens_mask, |full| {
                &full.special_tokens_mask
            })?,
        )
    }

    /// The text of each token.
    #[getter]
    fn tokens<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        match self.read_details(py, LazyEncoding::tokens)? {
            // Keeping all fields of every encoding would cost more than making them again.
            Some(tokens) => try_list(py, tokens.iter().map(|token| new_str(py, token))),
            None => {
                try_list(py, self.full(py)?.tokens().map(|token| new_str(py, token.as_bytes())))
            }
        }
    }

    /// Where each token starts and ends in its text, in characters.
    #[getter]
    fn offsets<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        let offsets = match self.read_details(py, LazyEncoding::offsets)? {
            Some(offsets) => offsets,
            None => allocating(|| Ok(memory::to_vec(&self.full(py)?.offsets)))?,
        };
        lists::list(py, offsets.into_iter().map(Offsets))
    }

    /// The number of each token's word in its text, or `None` for a special token.
    #[getter]
    fn word_ids<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        let words = match self.read_details(py, LazyEncoding::word_ids)? {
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

    /// The sequence of each token: 0 or 1, or `None` for a special token.
    #[getter]
    fn sequence_ids<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        lists::list(py, allocating(|| Ok(self.full(py)?.sequence_ids()))?)
    }

    /// The number that each token stands for, or NaN. It needs a tokenizer loaded with `numbers`.
    #[getter]
    fn values<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let full = self.full(py)?;
        if full.values.len() != full.ids.len() {
            return Err(value_error("values need a tokenizer with a token for numbers"));
        }
        allocating(|| array(py, memory::to_vec(&full.values)))
    }

    /// The encodings of the tokens that truncation cut off.
    #[getter]
    fn overflowing(&self, py: Python) -> PyResult<Vec<Self>> {
        if self.lazy().is_some_and(|(lazy, _)| !lazy.is_truncated()) {
            return Ok(Vec::new());
        }
        allocating(|| {
            Ok(memory::collect(self.to_full_copy(py)?.overflowing.into_iter().map(Self::from)))
        })
    }

    /// 2 for a pair, and otherwise 1.
    #[getter]
    fn n_sequences(&self, py: Python) -> PyResult<usize> {
        match self.lazy() {
            Some((lazy, _)) => Ok(lazy.n_sequences()),
            None => Ok(self.full(py)?.n_sequences()),
        }
    }

    /// Pads this encoding, and each that overflows from it, to `length` tokens.
    ///
    /// `direction` is the end that is padded, "right" or "left". The padding has the id `pad_id`,
    /// the type id `pad_type_id` and the text `pad_token`.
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
            direction: direction_named(direction)?,
            pad_to_multiple_of: None,
            pad_id,
            pad_type_id,
            pad_token: pad_token.into(),
        };
        self.change(py, |encoding| encoding.pad(&padding))
    }

    /// Keeps `max_length` tokens, and cuts off the rest at the end that `direction` names.
    ///
    /// The rest overflows into further encodings, each of which repeats `stride` tokens.
    #[pyo3(signature = (max_length, stride=0, direction="right"))]
    fn truncate(
        &self,
        py: Python,
        max_length: usize,
        stride: usize,
        direction: &str,
    ) -> PyResult<()> {
        let direction = direction_named(direction)?;
        self.change(py, |encoding| encoding.truncate(max_length, stride, direction))
    }

    /// Assigns all tokens to the sequence `sequence_id`.
    fn set_sequence_id(&self, py: Python, sequence_id: usize) -> PyResult<()> {
        self.change(py, |encoding| {
            encoding.set_sequence_id(sequence_id);
            Ok(())
        })
    }

    /// Joins `encodings` end to end, into a new one.
    ///
    /// With `growing_offsets`, the offsets of each continue from the end of the one before it.
    #[staticmethod]
    #[pyo3(signature = (encodings, growing_offsets=true))]
    fn merge(py: Python, encodings: Vec<Bound<Self>>, growing_offsets: bool) -> PyResult<Self> {
        allocating(|| {
            let all = encodings.iter().map(|encoding| encoding.get().to_full_copy(py));
            let merged = lexloom::Encoding::merge(all.collect::<PyResult<_>>()?, growing_offsets);
            merged.map(Self::from).map_err(raised)
        })
    }

    /// The sequence that the token at `token_index` belongs to, or `None`.
    fn token_to_sequence(&self, py: Python, token_index: usize) -> PyResult<Option<usize>> {
        Ok(self.full(py)?.token_to_sequence(token_index))
    }

    /// The offsets of the token at `token_index`, or `None`.
    fn token_to_chars(&self, py: Python, token_index: usize) -> PyResult<Option<(u32, u32)>> {
        Ok(self.full(py)?.token_to_chars(token_index).map(pair))
    }

    /// The word of the token at `token_index`, or `None`.
    fn token_to_word(&self, py: Python, token_index: usize) -> PyResult<Option<u32>> {
        Ok(self.full(py)?.token_to_word(token_index))
    }

    /// Where the tokens of word `word_index` of sequence `sequence_index` start and end, or `None`.
    #[pyo3(signature = (word_index, sequence_index=0))]
    fn word_to_tokens(
        &self,
        py: Python,
        word_index: u32,
        sequence_index: usize,
    ) -> PyResult<Option<(usize, usize)>> {
        let tokens = self.full(py)?.word_to_tokens(word_index, sequence_index);
        Ok(tokens.map(|tokens| (tokens.start, tokens.end)))
    }

    /// The offsets of word `word_index` of sequence `sequence_index`, or `None`.
    #[pyo3(signature = (word_index, sequence_index=0))]
    fn word_to_chars(
        &self,
        py: Python,
        word_index: u32,
        sequence_index: usize,
    ) -> PyResult<Option<(u32, u32)>> {
        Ok(self.full(py)?.word_to_chars(word_index, sequence_index).map(pair))
    }

    /// The first token that covers character `char_pos` of sequence `sequence_index`, or `None`.
    #[pyo3(signature = (char_pos, sequence_index=0))]
    fn char_to_token(
        &self,
        py: Python,
        char_pos: u32,
        sequence_index: usize,
    ) -> PyResult<Option<usize>> {
        Ok(self.full(py)?.char_to_token(char_pos, sequence_index))
    }

    /// The word that covers character `char_pos` of sequence `sequence_index`, or `None`.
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

/// The ids, type ids and attention masks of `encodings`, which are equally long, each as a matrix.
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
    let matrix = |field: fn(&Encoding, Python) -> PyResult<Vec<u32>>| -> PyResult<_> {
        let mut cells = Vec::new();
        cells.try_reserve(width * encodings.len()).map_err(std::io::Error::from)?;
        for encoding in &encodings {
            py.check_signals()?;
            cells.extend(field(encoding.get(), py)?.into_iter().map(i64::from));
        }
        Ok(array(py, cells)?.reshape([encodings.len(), width])?.into_any())
    };
    Ok(vec![
        matrix(Encoding::id_field)?,
        matrix(Encoding::type_field)?,
        matrix(Encoding::attention_field)?,
    ])
}
