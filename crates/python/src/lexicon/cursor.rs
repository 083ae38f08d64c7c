//! The state of a `lexloom.Cursor`.

use crate::convert::keys;
use crate::convert::lists::try_list;
use crate::lexicon::Lexicon;
use crate::runtime::memory::allocating;
use lexloom::unstable::lexicon as unstable;
use lexloom::{Error, ErrorKind, KeyType};
use pyo3::prelude::*;
use pyo3::types::PyList;

/// The steps that a cursor has taken. The Python class holds the lexicon, and passes it in.
#[pyclass(module = "lexloom._native")]
pub struct CursorState {
    state: unstable::CursorState,
    /// Whether the prefix is shown as `str` or as `bytes`.
    key_type: Option<KeyType>,
}

#[pymethods]
impl CursorState {
    /// A cursor over `lexicon` that has taken `steps`, whether or not its keys still allow them.
    #[new]
    fn new(lexicon: &Bound<Lexicon>, steps: &Bound<PyAny>) -> PyResult<Self> {
        let mut key_type = lexicon.get().shared.read(lexicon.py()).key_type();
        let mut state = unstable::CursorState::default();
        for step in steps.try_iter()? {
            let step = step?;
            allocating(|| {
                let mut buffer = Vec::new();
                let step = keys::key(&step, &mut buffer)?;
                key_type = Some(step.key_type);
                state.push(step.bytes);
                Ok(())
            })?;
        }
        Ok(Self { state, key_type })
    }

    fn step(&mut self, lexicon: &Bound<Lexicon>, more: &Bound<PyAny>) -> PyResult<bool> {
        let key_type = keys::key_type(more);
        let has_moved = lexicon.get().query(more, |lexicon, more| {
            // The lexicon may have been cleared and refilled with the other type since the last step.
            if key_type != self.key_type && !self.state.prefix().is_empty() {
                return Err(Error::new(ErrorKind::Mixed, "str and bytes cannot be mixed"));
            }
            self.state.step(lexicon, more)
        })?;
        if has_moved {
            self.key_type = key_type;
        }
        Ok(has_moved)
    }

    fn back(&mut self) -> bool {
        self.state.back()
    }

    fn prefix<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        keys::object(py, self.state.prefix(), self.key_type)
    }

    fn steps<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        try_list(py, self.state.steps().map(|step| keys::object(py, step, self.key_type)))
    }
}
