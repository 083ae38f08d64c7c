//! The native half of `lexloom.Tokenizer`.

mod arrays;
mod batch;
mod decode;
mod decode_stream;
mod encoding;
mod inputs;
mod settings;
mod shared;
mod source;

pub use decode_stream::DecodeStream;
pub use encoding::{Encoding, stack};

use crate::convert::arrays::array;
use crate::convert::arrow::IdColumn;
use crate::convert::errors::raised;
use crate::convert::ids::push_ids;
use crate::convert::keys::string;
use crate::convert::lists::{extract_all, sized_list, try_dict};
use crate::runtime::calls::{abandonable, allocating, interruptible, reading, require_items};
use arrays::arrays_of;
use decode::{decode_all, decode_lists};
use inputs::{push_input, str_of, strs_of};
use lexloom::Text;
use lexloom::unstable::core::memory;
use lexloom::{AddedState, Component, EncodeOptions, Error, Input};
use numpy::{PyArrayMethods, PyReadonlyArray1};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyList, PyTuple};
use settings::{Added, Filling, History, Settings, Truncating, added_fields, added_token};
use shared::{Shared, component, current, locked};
use source::{Origin, Source};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

/// The bytes of a tokenizer's file that count as one unit of work.
const BYTES_A_UNIT: usize = 8;
/// Writing a tokenizer as JSON takes up to this many times the size of its source.
const COPIES_OF_JSON: usize = 8;

/// The tokens that are added between two looks for Ctrl-C.
const ADDED_AT_ONCE: usize = 1 << 10;

#[pyclass(module = "lexloom._native", subclass, frozen)]
pub struct Tokenizer(Mutex<Shared>);

impl Tokenizer {
    fn lock(&self) -> MutexGuard<'_, Shared> {
        locked(&self.0)
    }
}

/// Fails unless memory is left for a few copies of added tokens with these texts.
fn require_for_added<'a>(texts: impl Iterator<Item = &'a str>) -> PyResult<()> {
    require_items(texts.map(|text| text.len() + size_of::<AddedState>()).sum(), 8)
}

#[pymethods]
impl Tokenizer {
    /// `source` is the contents of a file, or else its path.
    #[new]
    fn new(source: &Bound<PyAny>, settings: Settings) -> PyResult<Self> {
        let py = source.py();
        let (format, options) = settings::format_and_options(settings)?;
        let (path, contents) = match source.cast::<PyBytes>() {
            Ok(bytes) => (None, allocating(|| Ok(memory::to_vec(bytes.as_bytes())))?),
            Err(_) => {
                let path: PathBuf = source.extract()?;
                let read = |path: &Path| {
                    fs::read(path).map_err(|error| Error::from(error).in_file(path.display()))
                };
                (Some(path.clone()), reading(py, path, read)?)
            }
        };
        let loaded = abandonable(py, contents.len() / BYTES_A_UNIT, || match path {
            Some(path) => lexloom::Tokenizer::from_file_contents(&path, contents, format, options),
            None => lexloom::Tokenizer::new(contents, format, options),
        })?;
        let tokenizer = loaded.map_err(raised)?;
        Ok(Self(Mutex::new(Shared { tokenizer, stamps: Default::default() })))
    }

    fn _origin<'py>(slf: &Bound<'py, Self>) -> PyResult<(Bound<'py, PyAny>, Settings)> {
        let tokenizer = current(slf)?;
        let (source, format, options) = tokenizer.origin();
        Ok((crate::convert::keys::bytes(slf.py(), source)?, settings::settings(format, options)))
    }

    /// The encoding of a text or a pair, or with `is_pretokenized` of lists of words.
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
            let options =
                EncodeOptions { add_special_tokens, is_pretokenized, ..Default::default() };
            let encode = |texts: &[Text], input, size| {
                interruptible(py, size, || tokenizer.encode_one(texts, input, options))?
                    .map_err(raised)
            };
            if pair.is_none() && !is_pretokenized {
                let units = str_of(&text)?;
                let encoded = encode(&[units], Input::TEXT, units.len())?;
                return Ok(Encoding::new(encoded, Origin::Own(Source::of_text(text))));
            }
            let mut strings = Vec::new();
            let input = push_input(text, pair, is_pretokenized, &mut strings)?;
            let (texts, size) = strs_of(&strings)?;
            let source = Source::new(py, &strings, &[input], is_pretokenized)?;
            Ok(Encoding::new(encode(&texts, input, size)?, Origin::Own(source)))
        })
    }

    /// The encodings of many texts or pairs, on all threads.
    #[pyo3(signature = (input, is_pretokenized=false, add_special_tokens=true))]
    fn encode_batch<'py>(
        slf: &Bound<'py, Self>,
        input: &Bound<'py, PyAny>,
        is_pretokenized: bool,
        add_special_tokens: bool,
    ) -> PyResult<Bound<'py, PyList>> {
        allocating(|| {
            let options =
                EncodeOptions { add_special_tokens, is_pretokenized, ..Default::default() };
            batch::encode_batch(&current(slf)?, input, options)
        })
    }

    /// Truncates one or two encodings, puts in the special tokens and pads, as `encode` does last.
    #[pyo3(signature = (encoding, pair=None, add_special_tokens=true))]
    fn post_process(
        slf: &Bound<Self>,
        encoding: &Encoding,
        pair: Option<&Encoding>,
        add_special_tokens: bool,
    ) -> PyResult<Encoding> {
        allocating(|| {
            let (py, tokenizer) = (slf.py(), current(slf)?);
            let first = encoding.whole(py)?;
            let second = pair.map(|pair| pair.whole(py)).transpose()?;
            let processed = tokenizer.post_process(first, second, add_special_tokens);
            processed.map(Encoding::from).map_err(raised)
        })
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
        values: Option<Bound<PyAny>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, tokenizer, mut all) = (slf.py(), current(slf)?, Vec::new());
        push_ids(ids, &mut all)?;
        let values = values.map(|values| extract_all::<Option<f64>>(&values)).transpose()?;
        let values = allocating(|| {
            Ok(values.map(|values| {
                memory::collect(values.into_iter().map(|value| value.unwrap_or(f64::NAN)))
            }))
        })?;
        let text = abandonable(py, all.len(), move || {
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
        allocating(|| {
            let (mut all, bounds) = (
                Vec::new(),
                memory::collect(bounds.as_array().iter().map(|&bound| bound as usize)),
            );
            push_ids(ids, &mut all)?;
            let texts = PyList::empty(slf.py());
            decode_all(slf, (all, bounds), skips_specials, &texts).map(|()| texts)
        })
    }

    /// The id of a token, or `None`.
    fn token_to_id(&self, token: &str) -> Option<u32> {
        self.lock().tokenizer.token_to_id(token)
    }

    /// The token of an id, or `None`.
    fn id_to_token(&self, id: u32) -> Option<String> {
        self.lock().tokenizer.id_to_token(id).map(String::from)
    }

    /// The id of every token.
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

    /// The number of tokens.
    #[pyo3(signature = (with_added_tokens=true))]
    fn get_vocab_size(&self, with_added_tokens: bool) -> usize {
        self.lock().tokenizer.vocab_size(with_added_tokens)
    }

    /// The number of tokens that the post-processor puts in.
    fn num_special_tokens_to_add(slf: &Bound<Self>, is_pair: bool) -> PyResult<usize> {
        Ok(current(slf)?.num_special_tokens_to_add(is_pair))
    }

    /// Whether special tokens in a text are encoded as any other text.
    #[getter]
    fn encode_special_tokens(&self) -> bool {
        self.lock().tokenizer.encodes_special_tokens()
    }

    #[setter]
    fn set_encode_special_tokens(&self, as_text: bool) {
        self.lock().tokenizer.set_encodes_special_tokens(as_text);
    }

    fn _add(slf: &Bound<Self>, tokens: &Bound<PyAny>) -> PyResult<usize> {
        let tokens = extract_all::<Added>(tokens)?;
        // Running out of memory halfway would leave the tokenizer half changed.
        require_for_added(tokens.iter().map(|token| &*token.0))?;
        // The tokens are normalized as the components now say.
        current(slf)?;
        let mut changed = 0;
        for some in tokens.chunks(ADDED_AT_ONCE) {
            slf.py().check_signals()?;
            let added =
                slf.get().lock().tokenizer.add_tokens(some.iter().cloned().map(added_token));
            changed += added.map_err(raised)?;
        }
        Ok(changed)
    }

    fn _added(&self) -> PyResult<Vec<History>> {
        let tokenizer = self.lock().tokenizer.clone();
        require_for_added(tokenizer.added_tokens().map(|(_, token)| &*token.content))?;
        let history = |state: AddedState| {
            (state.id, added_fields(state.token), state.normal_form, state.was_special)
        };
        Ok(tokenizer.added_states().into_iter().map(history).collect())
    }

    fn _set_added(&self, tokens: &Bound<PyAny>) -> PyResult<()> {
        let tokens = extract_all::<History>(tokens)?;
        require_for_added(tokens.iter().map(|(_, token, ..)| &*token.0))?;
        let state = |(id, fields, normal_form, was_special)| AddedState {
            id,
            token: added_token(fields),
            normal_form,
            was_special,
        };
        self.lock()
            .tokenizer
            .set_added_states(tokens.into_iter().map(state).collect())
            .map_err(raised)
    }

    fn _truncation(&self) -> Option<Truncating> {
        self.lock().tokenizer.truncation().map(settings::truncation_fields)
    }

    fn _truncate(slf: &Bound<Self>, fields: Option<Truncating>) -> PyResult<()> {
        // The stride must leave room for what the post-processor now puts in.
        current(slf)?;
        let truncation = fields.map(settings::truncation).transpose()?;
        slf.get().lock().tokenizer.set_truncation(truncation).map_err(raised)
    }

    fn _padding(&self) -> Option<Filling> {
        self.lock().tokenizer.padding().map(settings::padding_fields)
    }

    fn _pad(&self, fields: Option<Filling>) -> PyResult<()> {
        self.lock().tokenizer.set_padding(fields.map(settings::padding)).map_err(raised)
    }

    /// A component, as JSON.
    fn _component(&self, py: Python, name: &str) -> PyResult<String> {
        let (component, tokenizer) = (component(name)?, self.lock().tokenizer.clone());
        let size = tokenizer.origin().0.len() / BYTES_A_UNIT;
        abandonable(py, size, move || tokenizer.component(component))?.map_err(raised)
    }

    /// Takes the component that `json` describes, and `stamp` as its settings.
    fn _set_component(
        &self,
        py: Python,
        name: &str,
        json: &[u8],
        stamp: Option<Vec<u8>>,
    ) -> PyResult<()> {
        let component = component(name)?;
        if component == Component::PostProcessor {
            let mut shared = self.lock();
            shared.tokenizer.set_post_processor(json).map_err(raised)?;
            shared.stamps[component as usize] = stamp;
            return Ok(());
        }
        // This goes round again if another thread has replaced a component meanwhile.
        loop {
            let (tokenizer, json) = (self.lock().tokenizer.clone(), json.to_vec());
            let size = (tokenizer.origin().0.len() + json.len()) / BYTES_A_UNIT;
            let replacement =
                abandonable(py, size, move || tokenizer.replacement(component, &json))?;
            let replacement = replacement.map_err(raised)?;
            let mut shared = self.lock();
            if shared.tokenizer.replace(replacement) {
                shared.stamps[component as usize] = stamp;
                return Ok(());
            }
        }
    }

    fn _renormalize_added(slf: &Bound<Self>) -> PyResult<()> {
        current(slf)?;
        slf.get().lock().tokenizer.renormalize_added_tokens().map_err(raised)
    }

    /// Notes the settings that a component now has, unless some are noted already.
    fn _stamp(&self, name: &str, stamp: Vec<u8>) -> PyResult<()> {
        let component = component(name)?;
        self.lock().stamps[component as usize].get_or_insert(stamp);
        Ok(())
    }

    fn _has_stamp(&self, name: &str, stamp: &[u8]) -> PyResult<bool> {
        let component = component(name)?;
        Ok(self.lock().stamps[component as usize].as_deref() == Some(stamp))
    }

    fn _json(slf: &Bound<Self>) -> PyResult<String> {
        let tokenizer = current(slf)?;
        require_for_added(tokenizer.added_tokens().map(|(_, token)| &*token.content))?;
        require_items(tokenizer.origin().0.len(), COPIES_OF_JSON)?;
        tokenizer.to_json().map_err(raised)
    }
}

/// The words of `text`, without its white space, and with each punctuation mark on its own.
#[pyfunction]
pub fn basic_tokenize<'py>(py: Python<'py>, text: &str) -> PyResult<Bound<'py, PyList>> {
    let words = allocating(|| lexloom::basic_tokenize(text).map_err(raised))?;
    sized_list(py, words.into_iter().map(|word| string(py, word.as_bytes())))
}
