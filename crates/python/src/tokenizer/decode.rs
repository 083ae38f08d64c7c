//! Batches of ids → lists of `str`.

use super::Tokenizer;
use super::shared::current;
use crate::convert::errors::raised;
use crate::convert::ids::push_ids;
use crate::convert::keys::string;
use crate::runtime::calls::abandonable;
use pyo3::prelude::*;
use pyo3::types::PyList;
use std::mem::replace;

/// The ids of a batch that each thread gets at a time, so that they and their text stay in the cache.
const SHARE: usize = 1 << 17;

/// Appends the text between each two `bounds` of `ids` to `texts`.
pub fn decode_all(
    tokenizer: &Bound<Tokenizer>,
    (ids, bounds): (Vec<u32>, Vec<usize>),
    skips_specials: bool,
    texts: &Bound<PyList>,
) -> PyResult<()> {
    let (py, tokenizer, size) = (tokenizer.py(), current(tokenizer)?, ids.len());
    let decoded =
        abandonable(py, size, move || tokenizer.decode_arrays(&ids, &bounds, skips_specials))?;
    decoded.map_err(raised)?.iter().try_for_each(|batch| {
        batch.iter().try_for_each(|text| texts.append(string(py, text)?))?;
        py.check_signals()
    })
}

/// The text of each sequence of ids.
pub fn decode_lists<'py>(
    tokenizer: &Bound<'py, Tokenizer>,
    sequences: &Bound<PyAny>,
    skips_specials: bool,
) -> PyResult<Bound<'py, PyList>> {
    let (texts, mut ids, mut bounds) = (PyList::empty(tokenizer.py()), Vec::new(), vec![0]);
    let part = SHARE * lexloom::threads();
    for sequence in sequences.try_iter()? {
        push_ids(&sequence?, &mut ids)?;
        bounds.push(ids.len());
        if ids.len() + bounds.len() >= part {
            let room = Vec::with_capacity(part + part / 8);
            let full = (replace(&mut ids, room), replace(&mut bounds, vec![0]));
            decode_all(tokenizer, full, skips_specials, &texts)?;
        }
    }
    decode_all(tokenizer, (ids, bounds), skips_specials, &texts).map(|()| texts)
}
