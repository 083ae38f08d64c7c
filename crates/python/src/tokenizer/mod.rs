//! The native base class of `lexloom.Tokenizer`.

mod arrays;
mod batch;
mod decode;
mod decode_stream;
mod encoding;
mod inputs;
mod kept;
mod load;
mod pickles;
mod settings;
mod shared;

pub use decode_stream::DecodeStream;
pub use encoding::{Encoding, stack};

use crate::convert::arrays::array;
use crate::convert::arrow::IdColumn;
use crate::convert::errors::raised;
use crate::convert::ids::push_ids;
use crate::convert::lists::{extract_all, sized_list, try_dict};
use crate::convert::strings::{new_bytes, new_str};
use crate::runtime::calls::{abandonable, interruptible};
use crate::runtime::memory::{allocating, require_items};
use arrays::arrays_of;
use decode::{decode_all, decode_lists};
use inputs::{push_input, str_of, strs_of, total_work};
use kept::{KeptTexts, TextsOwner};
use lexloom::unstable::core::memory;
use lexloom::unstable::subword::{
    self as engine, AddedState, Component, InputShape, LazyEncoding, Replacement,
};
use lexloom::{EncodeOptions, LoadOptions, Padding, Text, Truncation};
use load::{BYTES_PER_UNIT, Reader};
use numpy::{PyArrayMethods, PyReadonlyArray1};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyTuple};
use settings::{AddedStateTuple, AddedTokenTuple, direction_named, strategy_named};
use shared::{Shared, component_named, current, locked};
use std::sync::{Mutex, MutexGuard};

/// How many tokens are added between two checks for Ctrl-C.
const ADDED_AT_ONCE: usize = 1 << 10;

#[pyclass(module = "lexloom._native", subclass, frozen)]
pub struct Tokenizer(Mutex<Shared>);

impl Tokenizer {
    fn lock(&self) -> MutexGuard<'_, Shared> {
        locked(&self.0)
    }
}

/// Fails unless there is enough memory for a few copies of added tokens with these texts.
fn require_for_added<'a>(texts: impl Iterator<Item = &'a str>) -> PyResult<()> {
    require_items(texts.map(|text| text.len() + size_of::<AddedState>()).sum(), 8)
}

/// Runs `write`, which turns a whole tokenizer into text, so that Ctrl-C can leave it.
fn write_out(
    tokenizer: &Bound<Tokenizer>,
    write: fn(&lexloom::Tokenizer) -> lexloom::Result<String>,
) -> PyResult<String> {
    let py = tokenizer.py();
    let tokenizer = current(tokenizer)?;
    require_for_added(tokenizer.added_tokens().map(|(_, token)| &*token.content))?;
    let size = engine::size_of_model(&tokenizer) / BYTES_PER_UNIT;
    abandonable(py, size, move || write(&tokenizer))?.map_err(raised)
}

#[pymethods]
impl Tokenizer {
    #[new]
    #[pyo3(signature = (source, format, *, lowercase=None, pattern="", special_tokens=None, numbers=None, unknown_characters=false))]
    fn new(
        source: &Bound<PyAny>,
        format: &str,
        lowercase: Option<bool>,
        pattern: &str,
        special_tokens: Option<Vec<(String, u32)>>,
        numbers: Option<String>,
        unknown_characters: bool,
    ) -> PyResult<Self> {
        let special_tokens = special_tokens.unwrap_or_default();
        let reader = Reader::named(format, lowercase, pattern.into(), special_tokens)?;
        let mut options = LoadOptions::default();
        options.numbers = numbers;
        options.unknown_characters = unknown_characters;
        let tokenizer = load::load(source, reader, options)?;
        Ok(Self(Mutex::new(Shared { tokenizer, fingerprints: Default::default() })))
    }

    /// Encodes the text `sequence`, or with `pair` two texts, and gives an `Encoding`.
    ///
    /// With `is_pretokenized`, each of them is a list of words. Without `add_special_tokens`,
    /// the post-processor adds no tokens. `text` is another name for `sequence`.
    #[pyo3(signature = (sequence=None, pair=None, is_pretokenized=false, add_special_tokens=true, *, text=None))]
    fn encode<'py>(
        slf: &Bound<'py, Self>,
        sequence: Option<Bound<'py, PyAny>>,
        pair: Option<Bound<'py, PyAny>>,
        is_pretokenized: bool,
        add_special_tokens: bool,
        text: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Encoding> {
        allocating(|| {
            let text =
                text.xor(sequence).ok_or_else(|| PyTypeError::new_err("expected one text"))?;
            let (py, tokenizer) = (slf.py(), current(slf)?);
            let encode = |texts: &[Text], shape, size| {
                let work = || LazyEncoding::new(&tokenizer, texts, shape, add_special_tokens);
                interruptible(py, size, work)?.map_err(raised)
            };
            // A single text is the usual case, and needs no lists.
            if pair.is_none() && !is_pretokenized {
                let units = str_of(&text)?;
                let lazy = encode(&[units], InputShape::TEXT, units.len())?;
                return Ok(Encoding::new(lazy, TextsOwner::Alone(KeptTexts::of_text(text))));
            }
            let mut strings = Vec::new();
            let shape = push_input(text, pair, is_pretokenized, &mut strings)?;
            let texts = strs_of(&strings)?;
            let kept = KeptTexts::new(py, &strings, &[shape], is_pretokenized)?;
            Ok(Encoding::new(encode(&texts, shape, total_work(&texts))?, TextsOwner::Alone(kept)))
        })
    }

    /// Encodes each text or pair of `input` on all threads, and pads them as one batch.
    ///
    /// `is_pretokenized` and `add_special_tokens` are as for `encode`.
    #[pyo3(signature = (input, is_pretokenized=false, add_special_tokens=true))]
    fn encode_batch<'py>(
        slf: &Bound<'py, Self>,
        input: &Bound<'py, PyAny>,
        is_pretokenized: bool,
        add_special_tokens: bool,
    ) -> PyResult<Bound<'py, PyList>> {
        allocating(|| {
            batch::encode_batch(&current(slf)?, input, is_pretokenized, add_special_tokens)
        })
    }

    /// Truncates `encoding` and its `pair`, joins them and pads, as `encode` does last.
    ///
    /// Without `add_special_tokens`, the post-processor adds no tokens.
    #[pyo3(signature = (encoding, pair=None, add_special_tokens=true))]
    fn post_process(
        slf: &Bound<Self>,
        encoding: &Encoding,
        pair: Option<&Encoding>,
        add_special_tokens: bool,
    ) -> PyResult<Encoding> {
        allocating(|| {
            let (py, tokenizer) = (slf.py(), current(slf)?);
            let first = encoding.to_full_copy(py)?;
            let second = pair.map(|pair| pair.to_full_copy(py)).transpose()?;
            let processed = tokenizer.post_process(first, second, add_special_tokens);
            processed.map(Encoding::from).map_err(raised)
        })
    }

    /// Encodes `texts` on all threads, and gives the flat NumPy arrays `ids` and `bounds`.
    ///
    /// Text `i` has `ids[bounds[i]:bounds[i + 1]]`. With `offsets` and `values`, an array of each
    /// follows. The ids are of `dtype`, or else `uint32`. `end` is a token or an id to put after
    /// each text. `add_special_tokens` is as for `encode`.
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
        let py = slf.py();
        let mut options = EncodeOptions::default();
        options.add_special_tokens = add_special_tokens;
        options.offsets = offsets;
        options.values = values;
        options.end = end.map(|end| arrays::end_id(slf, end)).transpose()?;
        let dtype = dtype.map(|dtype| arrays::IdType::new(slf, dtype)).transpose()?;
        let arrays = arrays_of(slf, texts, options)?;
        let len = arrays.ids.len();
        let bounds = arrays.bounds.into_iter().map(|bound| bound as i64).collect();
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

    /// The ids of each of `texts`, as an Arrow column of lists.
    ///
    /// `add_special_tokens` is as for `encode`.
    #[pyo3(signature = (texts, add_special_tokens=true))]
    fn encode_arrow(
        slf: &Bound<Self>,
        texts: &Bound<PyAny>,
        add_special_tokens: bool,
    ) -> PyResult<IdColumn> {
        let mut options = EncodeOptions::default();
        options.add_special_tokens = add_special_tokens;
        arrays_of(slf, texts, options).map(IdColumn::new)
    }

    /// The text of `ids`, which are a list or an array.
    ///
    /// With `skip_special_tokens`, special tokens give no text. `values` has a number or NaN for
    /// each id, and the token for numbers is then decoded as that number.
    #[pyo3(signature = (ids, skip_special_tokens=true, *, values=None))]
    fn decode<'py>(
        slf: &Bound<'py, Self>,
        ids: &Bound<PyAny>,
        skip_special_tokens: bool,
        values: Option<Bound<PyAny>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, tokenizer) = (slf.py(), current(slf)?);
        let mut all = Vec::new();
        push_ids(ids, &mut all)?;
        let values = match values {
            None => None,
            Some(values) => {
                let values = extract_all::<Option<f64>>(&values)?;
                let values = values.into_iter().map(|value| value.unwrap_or(f64::NAN));
                Some(allocating(|| Ok(memory::collect(values)))?)
            }
        };
        let text = abandonable(py, all.len(), move || {
            let mut text = Vec::new();
            tokenizer.decode_into(&all, values.as_deref(), skip_special_tokens, &mut text)?;
            Ok(text)
        })?;
        new_str(py, &text.map_err(raised)?)
    }

    /// The text of each of the `sequences` of ids, decoded on all threads.
    ///
    /// With `skip_special_tokens`, special tokens give no text.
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
        skip_special_tokens: bool,
    ) -> PyResult<Bound<'py, PyList>> {
        allocating(|| {
            let bounds = memory::collect(bounds.as_array().iter().map(|&bound| bound as usize));
            let mut all = Vec::new();
            push_ids(ids, &mut all)?;
            let texts = PyList::empty(slf.py());
            decode_all(slf, all, bounds, skip_special_tokens, &texts)?;
            Ok(texts)
        })
    }

    /// The id of `token`, or `None` if there is no such token.
    fn token_to_id(&self, token: &str) -> Option<u32> {
        self.lock().tokenizer.token_to_id(token)
    }

    /// The token that has `id`, or `None` if there is none.
    fn id_to_token(&self, id: u32) -> Option<String> {
        self.lock().tokenizer.id_to_token(id).map(String::from)
    }

    /// The id of each of the model's tokens, and unless `with_added_tokens` is false of the others.
    #[pyo3(signature = (with_added_tokens=true))]
    fn get_vocab<'py>(
        slf: &Bound<'py, Self>,
        with_added_tokens: bool,
    ) -> PyResult<Bound<'py, PyDict>> {
        let tokenizer = current(slf)?;
        let added = tokenizer
            .added_tokens()
            .filter(|_| with_added_tokens)
            .map(|(id, token)| (&*token.content, id));
        try_dict(slf.py(), tokenizer.vocabulary().chain(added).map(Ok))
    }

    /// The number of the model's tokens, and unless `with_added_tokens` is false of the others.
    #[pyo3(signature = (with_added_tokens=true))]
    fn get_vocab_size(&self, with_added_tokens: bool) -> usize {
        self.lock().tokenizer.vocab_size(with_added_tokens)
    }

    /// The number of tokens that the post-processor adds to a text, or with `is_pair` to a pair.
    fn num_special_tokens_to_add(slf: &Bound<Self>, is_pair: bool) -> PyResult<usize> {
        Ok(current(slf)?.num_special_tokens_to_add(is_pair))
    }

    /// Whether text that spells a special token is encoded like any other text.
    #[getter]
    fn encode_special_tokens(&self) -> bool {
        self.lock().tokenizer.encodes_special_tokens()
    }

    #[setter]
    fn set_encode_special_tokens(&self, as_text: bool) {
        self.lock().tokenizer.set_encodes_special_tokens(as_text);
    }

    /// Cuts each encoding to `max_length` tokens, special ones included.
    ///
    /// The rest overflows into further encodings, each of which repeats `stride` tokens.
    /// `strategy` says which text of a pair is cut: "longest_first", "only_first" or
    /// "only_second". `direction` is the end that is cut off, "right" or "left".
    #[pyo3(signature = (max_length, stride=0, strategy="longest_first", direction="right"))]
    fn enable_truncation(
        slf: &Bound<Self>,
        max_length: usize,
        stride: usize,
        strategy: &str,
        direction: &str,
    ) -> PyResult<()> {
        let (direction, strategy) = (direction_named(direction)?, strategy_named(strategy)?);
        // The stride is checked against the post-processor, which may have been changed in place.
        current(slf)?;
        let truncation = Truncation { max_length, stride, strategy, direction };
        let outcome = slf.get().lock().tokenizer.set_truncation(Some(truncation));
        outcome.map_err(raised)
    }

    /// Turns truncation off.
    fn no_truncation(&self) -> PyResult<()> {
        let outcome = self.lock().tokenizer.set_truncation(None);
        outcome.map_err(raised)
    }

    /// The arguments of `enable_truncation`, or `None` if truncation is off.
    #[getter]
    fn truncation<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyDict>>> {
        let truncation = self.lock().tokenizer.truncation().copied();
        truncation.map(|truncation| settings::truncation_dict(py, &truncation)).transpose()
    }

    /// Pads each encoding to `length` tokens, or else to the longest of its batch.
    ///
    /// That length is rounded up to a multiple of `pad_to_multiple_of`. `direction` is the end
    /// that is padded, "right" or "left". The padding has the id `pad_id`, the type id
    /// `pad_type_id` and the text `pad_token`.
    #[pyo3(signature = (direction="right", pad_id=0, pad_type_id=0, pad_token="[PAD]", length=None, pad_to_multiple_of=None))]
    fn enable_padding(
        &self,
        direction: &str,
        pad_id: u32,
        pad_type_id: u32,
        pad_token: &str,
        length: Option<usize>,
        pad_to_multiple_of: Option<usize>,
    ) -> PyResult<()> {
        let (direction, pad_token) = (direction_named(direction)?, pad_token.into());
        let padding =
            Padding { length, direction, pad_to_multiple_of, pad_id, pad_type_id, pad_token };
        let outcome = self.lock().tokenizer.set_padding(Some(padding));
        outcome.map_err(raised)
    }

    /// Turns padding off.
    fn no_padding(&self) -> PyResult<()> {
        let outcome = self.lock().tokenizer.set_padding(None);
        outcome.map_err(raised)
    }

    /// The arguments of `enable_padding`, or `None` if padding is off.
    #[getter]
    fn padding<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyDict>>> {
        let padding = self.lock().tokenizer.padding().cloned();
        padding.map(|padding| settings::padding_dict(py, &padding)).transpose()
    }

    fn _add(slf: &Bound<Self>, tokens: &Bound<PyAny>) -> PyResult<usize> {
        let tokens = extract_all::<AddedTokenTuple>(tokens)?;
        // Running out of memory halfway would leave the tokenizer half changed.
        require_for_added(tokens.iter().map(|(content, ..)| content.as_str()))?;
        // The tokens are normalized, and the normalizer may have been changed in place.
        current(slf)?;
        let mut changed = 0;
        for chunk in tokens.chunks(ADDED_AT_ONCE) {
            slf.py().check_signals()?;
            let chunk = chunk.iter().cloned().map(settings::added_token);
            let outcome = slf.get().lock().tokenizer.add_tokens(chunk);
            changed += outcome.map_err(raised)?;
        }
        Ok(changed)
    }

    fn _added_tokens(&self) -> PyResult<Vec<(u32, AddedTokenTuple)>> {
        let tokenizer = self.lock().tokenizer.clone();
        require_for_added(tokenizer.added_tokens().map(|(_, token)| &*token.content))?;
        let tokens = tokenizer.added_tokens();
        Ok(tokens.map(|(id, token)| (id, settings::added_token_tuple(token.clone()))).collect())
    }

    fn _set_added_states(&self, states: &Bound<PyAny>) -> PyResult<()> {
        let states = extract_all::<AddedStateTuple>(states)?;
        require_for_added(states.iter().map(|(_, (content, ..), ..)| content.as_str()))?;
        let states = states.into_iter().map(settings::added_state).collect();
        let outcome = engine::set_added_states(&mut self.lock().tokenizer, states);
        outcome.map_err(raised)
    }

    fn _renormalize_added(slf: &Bound<Self>) -> PyResult<()> {
        current(slf)?;
        let outcome = engine::renormalize_added_tokens(&mut slf.get().lock().tokenizer);
        outcome.map_err(raised)
    }

    /// The component called `name`, as JSON.
    fn _component(&self, py: Python, name: &str) -> PyResult<String> {
        let component = component_named(name)?;
        let tokenizer = self.lock().tokenizer.clone();
        let size =
            if component == Component::Model { engine::size_of_model(&tokenizer) } else { 0 };
        let work = move || component.to_json(&tokenizer);
        abandonable(py, size / BYTES_PER_UNIT, work)?.map_err(raised)
    }

    /// Replaces the component called `name` with the one that `json` describes. `fingerprint` is
    /// that of the Python object for it, if there is one.
    fn _set_component(
        &self,
        py: Python,
        name: &str,
        json: &[u8],
        fingerprint: Option<Vec<u8>>,
    ) -> PyResult<()> {
        let component = component_named(name)?;
        // This starts again if another thread has replaced a component meanwhile.
        loop {
            let (tokenizer, json) = (self.lock().tokenizer.clone(), json.to_vec());
            let mut size = json.len();
            if component != Component::PostProcessor {
                size += engine::size_of_model(&tokenizer);
            }
            let work = move || Replacement::prepare(&tokenizer, component, &json);
            let replacement = abandonable(py, size / BYTES_PER_UNIT, work)?.map_err(raised)?;
            let mut shared = self.lock();
            if replacement.apply(&mut shared.tokenizer).map_err(raised)? {
                shared.fingerprints[component as usize] = fingerprint;
                return Ok(());
            }
        }
    }

    /// Records the `fingerprint` of the component called `name`, unless it has one already.
    fn _init_fingerprint(&self, name: &str, fingerprint: Vec<u8>) -> PyResult<()> {
        let component = component_named(name)?;
        self.lock().fingerprints[component as usize].get_or_insert(fingerprint);
        Ok(())
    }

    fn _has_fingerprint(&self, name: &str, fingerprint: &[u8]) -> PyResult<bool> {
        let component = component_named(name)?;
        Ok(self.lock().fingerprints[component as usize].as_deref() == Some(fingerprint))
    }

    fn _json<'py>(slf: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        new_str(
            slf.py(),
            write_out(slf, lexloom::unstable::subword::to_json_like_tokenizers)?.as_bytes(),
        )
    }

    fn _snapshot<'py>(slf: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        new_bytes(slf.py(), write_out(slf, engine::to_snapshot)?.as_bytes())
    }
}

/// Splits `text` as BERT's basic tokenizer does.
///
/// White space is dropped, and each punctuation mark is a word.
///
/// >>> import lexloom
/// >>> lexloom.basic_tokenize("However, J-syntax.")
/// ['However', ',', 'J', '-', 'syntax', '.']
#[pyfunction]
pub fn basic_tokenize<'py>(py: Python<'py>, text: &str) -> PyResult<Bound<'py, PyList>> {
    let words = allocating(|| lexloom::basic_tokenize(text).map_err(raised))?;
    sized_list(py, words.into_iter().map(|word| new_str(py, word.as_bytes())))
}
