//! The native half of `lexloom.Tokenizer`.

mod arrays;
mod decode;
mod decode_stream;
mod encoding;
mod inputs;

pub use decode_stream::DecodeStream;
pub use encoding::{Encoding, stack};

use crate::arrays::array;
use crate::arrow::IdColumn;
use crate::calls::{abandonable, interruptible};
use crate::errors::{raised, value_error};
use crate::ids::push_ids;
use crate::keys::string;
use crate::lists::{list, try_dict};
use arrays::arrays_of;
use decode::{decode_all, decode_lists};
use encoding::{Origin, Source};
use inputs::{halves, items, noted, push_input, str_of, strs_of};
use lexloom::{
    AddedToken, Direction, EncodeOptions, Format, Input, LoadOptions, Padding, Strategy, Truncation,
};
use lexloom_core::Text;
use numpy::{PyArrayMethods, PyReadonlyArray1};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyList, PyTuple};
use std::sync::Arc;

/// An added token's text, and then `single_word`, `lstrip`, `rstrip`, `normalized` and `special`.
type Added = (String, bool, bool, bool, bool, bool);
/// `max_length`, `stride`, the strategy's number, and whether the direction is left.
type Truncating = (usize, usize, usize, bool);
/// `length`, `pad_to_multiple_of`, `pad_id`, `pad_token`, `pad_type_id`, and the same.
type Filling = (Option<usize>, Option<usize>, u32, String, u32, bool);
/// A format's name, and what goes with it; then the token for numbers, and `unknown_characters`.
type Settings = (String, bool, String, Vec<(String, u32)>, Option<String>, bool);

/// The bytes of a tokenizer's file that count as one unit of work.
const BYTES_A_UNIT: usize = 8;

const STRATEGIES: [Strategy; 3] =
    [Strategy::LongestFirst, Strategy::OnlyFirst, Strategy::OnlySecond];

/// Long calls work on a clone, so that other threads may change this meanwhile.
#[pyclass(module = "lexloom._native", subclass)]
pub struct Tokenizer(lexloom::Tokenizer);

fn direction(is_left: bool) -> Direction {
    if is_left { Direction::Left } else { Direction::Right }
}

fn inner(tokenizer: &Bound<Tokenizer>) -> lexloom::Tokenizer {
    tokenizer.borrow().0.clone()
}

#[pymethods]
impl Tokenizer {
    /// `source` is the contents of a file, or else its path.
    #[new]
    fn new(source: &Bound<PyAny>, settings: Settings) -> PyResult<Self> {
        let (name, lowercase, pattern, special_tokens, numbers, unknown_characters) = settings;
        let format = match &*name {
            "json" => Format::Json,
            "exact json" => Format::ExactJson,
            "vocab" => Format::Vocab { lowercase },
            "sentencepiece" => Format::SentencePiece,
            "tiktoken" => Format::Tiktoken { pattern, special_tokens },
            _ => return Err(value_error(format!("no format is named {name}"))),
        };
        let (py, options) = (source.py(), LoadOptions { numbers, unknown_characters });
        let loaded = match source.cast::<PyBytes>().map(|bytes| bytes.as_bytes().to_vec()) {
            Ok(source) => abandonable(py, source.len() / BYTES_A_UNIT, |_| {
                lexloom::Tokenizer::new(source, format, options)
            })?,
            Err(_) => {
                let path: std::path::PathBuf = source.extract()?;
                // A pipe may keep us waiting.
                let file = path.metadata().ok().filter(|file| file.is_file());
                let size = file.map_or(usize::MAX, |file| file.len() as usize) / BYTES_A_UNIT;
                abandonable(py, size, |_| lexloom::Tokenizer::open(path, format, options))?
            }
        };
        loaded.map(Self).map_err(raised)
    }

    fn _origin(&self) -> (&[u8], Settings) {
        let (source, format, LoadOptions { numbers, unknown_characters }) = self.0.origin();
        let (name, lowercase, pattern, special_tokens) = match format.clone() {
            Format::Json => ("json", false, String::new(), Vec::new()),
            Format::ExactJson => ("exact json", false, String::new(), Vec::new()),
            Format::Vocab { lowercase } => ("vocab", lowercase, String::new(), Vec::new()),
            Format::SentencePiece => ("sentencepiece", false, String::new(), Vec::new()),
            Format::Tiktoken { pattern, special_tokens } => {
                ("tiktoken", false, pattern, special_tokens)
            }
        };
        (
            source,
            (name.into(), lowercase, pattern, special_tokens, numbers.clone(), *unknown_characters),
        )
    }

    /// The encoding of a text or a pair, or with `is_pretokenized` of lists of words.
    #[pyo3(signature = (text=None, pair=None, add_special_tokens=true, *, is_pretokenized=false, sequence=None))]
    fn encode<'py>(
        slf: &Bound<'py, Self>,
        text: Option<Bound<'py, PyAny>>,
        pair: Option<Bound<'py, PyAny>>,
        add_special_tokens: bool,
        is_pretokenized: bool,
        sequence: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Encoding> {
        let text = text.xor(sequence).ok_or_else(|| PyTypeError::new_err("expected one text"))?;
        let (py, tokenizer) = (slf.py(), inner(slf));
        let options = EncodeOptions { add_special_tokens, is_pretokenized, ..Default::default() };
        let encode = |texts: &[Text], input, size| {
            interruptible(py, size, |interrupt| {
                tokenizer.encode_one(texts, input, options, interrupt)
            })?
            .map_err(raised)
        };
        if pair.is_none() && !is_pretokenized {
            let units = str_of(&text)?;
            let encoded = encode(&[units], Input::TEXT, units.len())?;
            let (strings, (inputs, details)) = (text.unbind(), Default::default());
            let source = Source { strings, inputs, is_pretokenized, details };
            return Ok(Encoding::new(encoded, Origin::Own(source)));
        }
        let mut strings = Vec::new();
        let input = push_input(text, pair, is_pretokenized, &mut strings)?;
        let (texts, size) = strs_of(&strings)?;
        let source = Source::new(py, &strings, vec![input], is_pretokenized)?;
        Ok(Encoding::new(encode(&texts, input, size)?, Origin::Own(source)))
    }

    /// The encodings of many texts or pairs, on all threads.
    #[pyo3(signature = (input, is_pretokenized=false, add_special_tokens=true))]
    fn encode_batch<'py>(
        slf: &Bound<'py, Self>,
        input: &Bound<'py, PyAny>,
        is_pretokenized: bool,
        add_special_tokens: bool,
    ) -> PyResult<Bound<'py, PyList>> {
        let (py, tokenizer, mut strings, mut inputs) =
            (slf.py(), inner(slf), Vec::new(), Vec::new());
        let options = EncodeOptions { add_special_tokens, is_pretokenized, ..Default::default() };
        for item in items(input, "a list of texts")? {
            let (first, second) = halves(item, is_pretokenized)?;
            let start = strings.len();
            let input =
                push_input(first, second, is_pretokenized, &mut strings).and_then(|input| {
                    strings[start..]
                        .iter()
                        .try_for_each(|string| str_of(string).map(drop))
                        .map(|()| input)
                });
            inputs.push(
                input.map_err(|error| noted(py, error, format!("in input {}", inputs.len())))?,
            );
            py.check_signals()?;
        }
        let (texts, size) = strs_of(&strings)?;
        let batch = interruptible(py, size, |interrupt| {
            tokenizer.encode_batch(&texts, &inputs, options, interrupt)
        })?
        .map_err(raised)?;
        let source = Arc::new(Source::new(py, &strings, inputs, is_pretokenized)?);
        let encoding = |encoded| Encoding::new(encoded, Origin::Shared(Arc::clone(&source)));
        list(py, batch.into_iter().map(encoding))
    }

    /// `ids` and `bounds` as flat NumPy arrays, and then the offsets and the values if asked for.
    /// The ids are of `dtype`, or else `uint32`. `end` is a token or an id to put after each text.
    #[pyo3(signature = (texts, add_special_tokens=true, *, offsets=false, values=false, dtype=None, end=None))]
    fn encode_arrays<'py>(
        slf: &Bound<'py, Self>,
        texts: &Bound<'py, PyAny>,
        add_special_tokens: bool,
        offsets: bool,
        values: bool,
        dtype: Option<&Bound<'py, PyAny>>,
        end: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyTuple>> {
        let end = end.map(|end| arrays::end_id(slf, end)).transpose()?;
        let dtype = dtype.map(|dtype| arrays::IdType::new(slf, dtype)).transpose()?;
        let options =
            EncodeOptions { add_special_tokens, offsets, values, end, ..Default::default() };
        let (py, arrays) = (slf.py(), arrays_of(slf, texts, options)?);
        let (len, bounds) =
            (arrays.ids.len(), arrays.bounds.into_iter().map(|bound| bound as i64).collect());
        let ids = match dtype {
            Some(dtype) => dtype.array(arrays.ids)?,
            None => array(py, arrays.ids)?.into_any(),
        };
        let mut all = vec![ids, array(py, bounds)?.into_any()];
        if offsets {
            all.push(array(py, arrays.offsets.into_flattened())?.reshape([len, 2])?.into_any());
        }
        if values {
            all.push(array(py, arrays.values)?.into_any());
        }
        PyTuple::new(py, all)
    }

    /// The ids of each text, as an Arrow column of lists.
    #[pyo3(signature = (texts, add_special_tokens=true))]
    fn encode_arrow(
        slf: &Bound<Self>,
        texts: &Bound<PyAny>,
        add_special_tokens: bool,
    ) -> PyResult<IdColumn> {
        arrays_of(slf, texts, EncodeOptions { add_special_tokens, ..Default::default() })
            .map(IdColumn::new)
    }

    /// The text of `ids`. With `values`, each token for a number is decoded as the value beside it.
    #[pyo3(signature = (ids, skip_special_tokens=true, *, values=None))]
    fn decode<'py>(
        slf: &Bound<'py, Self>,
        ids: &Bound<PyAny>,
        skip_special_tokens: bool,
        values: Option<Vec<Option<f64>>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, tokenizer, mut all) = (slf.py(), inner(slf), Vec::new());
        push_ids(ids, &mut all)?;
        let values: Option<Vec<_>> = values
            .map(|values| values.into_iter().map(|value| value.unwrap_or(f64::NAN)).collect());
        let text = abandonable(py, all.len(), move |_| {
            let mut text = Vec::new();
            tokenizer
                .decode_into(&all, values.as_deref(), skip_special_tokens, &mut text)
                .map(|()| text)
        })?;
        string(py, &text.map_err(raised)?)
    }

    /// The text of each sequence of ids, on all threads.
    #[pyo3(signature = (sequences, skip_special_tokens=true))]
    fn decode_batch<'py>(
        slf: &Bound<'py, Self>,
        sequences: &Bound<PyAny>,
        skip_special_tokens: bool,
    ) -> PyResult<Bound<'py, PyList>> {
        decode_lists(slf, sequences, skip_special_tokens)
    }

    fn _decode_arrays<'py>(
        slf: &Bound<'py, Self>,
        ids: &Bound<PyAny>,
        bounds: PyReadonlyArray1<i64>,
        skips_specials: bool,
    ) -> PyResult<Bound<'py, PyList>> {
        let (mut all, bounds) =
            (Vec::new(), Vec::from_iter(bounds.as_array().iter().map(|&bound| bound as usize)));
        push_ids(ids, &mut all)?;
        let texts = PyList::empty(slf.py());
        decode_all(slf, (all, bounds), skips_specials, &texts).map(|()| texts)
    }

    /// The id of a token, or `None`.
    fn token_to_id(&self, token: &str) -> Option<u32> {
        self.0.token_to_id(token)
    }

    /// The token of an id, or `None`.
    fn id_to_token(&self, id: u32) -> Option<&str> {
        self.0.id_to_token(id)
    }

    /// The id of every token.
    #[pyo3(signature = (with_added_tokens=true))]
    fn get_vocab<'py>(
        slf: &Bound<'py, Self>,
        with_added_tokens: bool,
    ) -> PyResult<Bound<'py, PyDict>> {
        let tokenizer = inner(slf);
        let added = tokenizer
            .added_tokens()
            .filter(|_| with_added_tokens)
            .map(|(id, token)| (&*token.content, id));
        try_dict(slf.py(), tokenizer.vocabulary().chain(added).map(Ok))
    }

    /// The number of tokens.
    #[pyo3(signature = (with_added_tokens=true))]
    fn get_vocab_size(&self, with_added_tokens: bool) -> usize {
        self.0.vocab_size(with_added_tokens)
    }

    /// The number of tokens that the post-processor puts in.
    fn num_special_tokens_to_add(&self, is_pair: bool) -> usize {
        self.0.num_special_tokens_to_add(is_pair)
    }

    /// Whether special tokens in a text are encoded as any other text.
    #[getter]
    fn encode_special_tokens(&self) -> bool {
        self.0.encodes_special_tokens()
    }

    #[setter]
    fn set_encode_special_tokens(&mut self, as_text: bool) {
        self.0.set_encodes_special_tokens(as_text);
    }

    fn _add(&mut self, py: Python, tokens: Vec<Added>) -> PyResult<usize> {
        let token = |(content, single_word, lstrip, rstrip, normalized, special)| AddedToken {
            content,
            single_word,
            lstrip,
            rstrip,
            normalized,
            special,
        };
        let add = |fields| {
            py.check_signals()?;
            self.0.add_tokens([token(fields)]).map_err(raised)
        };
        tokens.into_iter().map(add).sum()
    }

    fn _added(&self) -> Vec<(u32, Added)> {
        let fields = |token: &AddedToken| {
            (
                token.content.clone(),
                token.single_word,
                token.lstrip,
                token.rstrip,
                token.normalized,
                token.special,
            )
        };
        self.0.added_tokens().map(|(id, token)| (id, fields(token))).collect()
    }

    fn _truncation(&self) -> Option<Truncating> {
        self.0.truncation().map(|cut| {
            (cut.max_length, cut.stride, cut.strategy as usize, cut.direction == Direction::Left)
        })
    }

    fn _truncate(&mut self, fields: Option<Truncating>) -> PyResult<()> {
        let truncation = |(max_length, stride, strategy, is_left): Truncating| {
            let strategy =
                *STRATEGIES.get(strategy).ok_or_else(|| value_error("no such strategy"))?;
            PyResult::Ok(Truncation { max_length, stride, strategy, direction: direction(is_left) })
        };
        self.0.set_truncation(fields.map(truncation).transpose()?).map_err(raised)
    }

    fn _padding(&self) -> Option<Filling> {
        let fields = |pad: Padding| {
            (
                pad.length,
                pad.pad_to_multiple_of,
                pad.pad_id,
                pad.pad_token,
                pad.pad_type_id,
                pad.direction == Direction::Left,
            )
        };
        self.0.padding().cloned().map(fields)
    }

    fn _pad(&mut self, fields: Option<Filling>) -> PyResult<()> {
        let padding =
            |(length, pad_to_multiple_of, pad_id, pad_token, pad_type_id, is_left)| Padding {
                length,
                pad_to_multiple_of,
                pad_id,
                pad_token,
                pad_type_id,
                direction: direction(is_left),
            };
        self.0.set_padding(fields.map(padding)).map_err(raised)
    }

    fn _set_post_processor(&mut self, json: &[u8]) -> PyResult<()> {
        self.0.set_post_processor(json).map_err(raised)
    }

    fn _json(&self) -> PyResult<String> {
        self.0.to_json().map_err(raised)
    }
}

/// The words of `text`, without its white space, and with each punctuation mark on its own.
#[pyfunction]
pub fn basic_tokenize<'py>(py: Python<'py>, text: &str) -> PyResult<Bound<'py, PyList>> {
    list(py, lexloom::basic_tokenize(text).map_err(raised)?)
}
