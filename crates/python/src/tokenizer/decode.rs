//! Decodes batches of ids into lists of strings.

use super::Tokenizer;
use super::shared::current;
use crate::convert::errors::raised;
use crate::convert::ids::push_ids;
use crate::convert::strings::new_str;
use crate::runtime::calls::abandonable;
use pyo3::prelude::*;
use pyo3::types::PyList;

/// How many ids are gathered for each thread before they are decoded. That is few enough for the
/// ids and their text to stay in the processor's cache.
const IDS_PER_THREAD: usize = 1 << 17;

/// Decodes the ids between each two `bounds`, and appends the strings to `texts`.
pub fn decode_all(
    tokenizer: &Bound<Tokenizer>,
    ids: Vec<u32>,
    bounds: Vec<usize>,
    skip_special_tokens: bool,
    texts: &Bound<PyList>,
) -> PyResult<()> {
    let py = tokenizer.py();
    let tokenizer = current(tokenizer)?;
    let size = ids.len();
    let work = move || tokenizer.decode_arrays(&ids, &bounds, skip_special_tokens);
    for batch in abandonable(py, size, work)?.map_err(raised)? {
        for text in batch.iter() {
            texts.append(new_str(py, text)?)?;
        }
        py.check_signals()?;
    }
    Ok(())
}

/// The text of each sequence of ids.
pub fn decode_lists<'py>(
    tokenizer: &Bound<'py, Tokenizer>,
    sequences: &Bound<PyAny>,
    skip_special_tokens: bool,
) -> PyResult<Bound<'py, PyList>> {
    let texts = PyList::empty(tokenizer.py());
    let (mut ids, mut bounds) = (Vec::new(), vec![0]);
    let part = IDS_PER_THREAD * lexloom::threads();
    for sequence in sequences.try_iter()? {
        push_ids(&sequence?, &mut ids)?;
        bounds.push(ids.len());
        if ids.len() + bounds.len() >= part {
            decode_all(tokenizer, ids, bounds, skip_special_tokens, &texts)?;
            ids = Vec::with_capacity(part + part / 8);
            bounds = vec![0];
        }
    }
    decode_all(tokenizer, ids, bounds, skip_special_tokens, &texts)?;
    Ok(texts)
}
