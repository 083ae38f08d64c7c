//! The native halves of `lexloom.Lexer` and `lexloom.Machine`, and their tokens.

mod fields;
pub mod machine;
mod spec;
pub mod stream;
pub mod token;
pub mod tokens;

use crate::convert::errors::{from_exception, raised};
use crate::convert::strings::PyText;
use crate::runtime::calls::{abandonable, attached, interruptible};
use crate::runtime::once::{OnceBox, intern};
use fields::field;
use lexloom::unstable::core::memory;
use lexloom::unstable::lexer::{Labels, StreamState, Tag, labels, state_names_lexer};
use lexloom::unstable::scan::{ActionRunner, Counts};
use lexloom::{Columns, Place};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString, PyTuple};
use pyo3::{PyTraverseError, PyVisit};
use spec::Callables;
use std::ops::Range;
use std::sync::Arc;
use tokens::Tokens;

#[pyclass(module = "lexloom._native", frozen, subclass)]
pub struct Lexer {
    pub inner: Arc<lexloom::Lexer>,
    callables: Callables,
    /// Each of [`Labels::names`] as a `str`, which all tokens with that name share.
    names: Vec<Py<PyString>>,
}

/// The outcome of a scan that Ctrl-C did not end.
pub struct Scanned {
    /// The tokens before any error.
    pub tokens: Tokens,
    /// A mistake in the text, or what an action raised.
    pub error: Option<PyErr>,
}

#[pymethods]
impl Lexer {
    #[new]
    fn new(source: &Bound<PyAny>, settings: &Bound<PyDict>) -> PyResult<Self> {
        let (inner, callables) = spec::compile(source, settings)?;
        Ok(Self::wrap(source.py(), Arc::new(inner), callables))
    }

    /// Finds the tokens of `text`, which is a `str`, `bytes` or another buffer.
    ///
    /// Offsets count characters in a `str`, and bytes otherwise. Text that no rule matches raises
    /// `LexError`, unless the lexer's `on_error` says otherwise.
    fn scan(this: &Bound<Self>, text: &Bound<PyAny>) -> PyResult<Tokens> {
        let Scanned { tokens, error } = Self::scan_text(this, text)?;
        match error {
            Some(error) => Err(error),
            None => Ok(tokens),
        }
    }

    /// Counts the tokens of `text` by name, without storing them. Returns a `collections.Counter`.
    fn count<'py>(&self, text: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyDict>> {
        let py = text.py();
        let text = PyText::new(text)?;
        let units = text.text(py)?;
        let mut counts = Counts::default();
        let count = |runner: &mut dyn ActionRunner| {
            StreamState::for_whole_text().count_with(&self.inner, units, &mut counts, runner)
        };
        if let Some(error) = self.run_with_actions(py, &text, Place::START, |_, _| {}, count)? {
            return Err(error);
        }
        let counter = empty_counter(py)?;
        for (name, count) in self.labels().counts_by_name(&counts) {
            counter.set_item(name, count)?;
        }
        Ok(counter)
    }

    /// Draws its automaton and its keywords in Graphviz's language, with at most `max_nodes` nodes.
    #[pyo3(signature = (max_nodes=200))]
    fn to_dot(&self, py: Python, max_nodes: usize) -> PyResult<String> {
        let lexer = Arc::clone(&self.inner);
        abandonable(py, usize::MAX, move || lexer.to_dot(max_nodes))?.map_err(raised)
    }

    /// A `dict` from each kind to the name of the first rule that has it.
    #[getter]
    fn names<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let names = PyDict::new(py);
        for tag in (0..self.labels().rule_count()).map(Tag::of_rule) {
            names.call_method1("setdefault", (self.labels().kind(tag), self.name(tag)))?;
        }
        Ok(names)
    }

    /// The text of the core, and its image.
    fn _verilog(&self, py: Python) -> PyResult<(String, String)> {
        let lexer = Arc::clone(&self.inner);
        let verilog = abandonable(py, usize::MAX, move || lexer.to_verilog())?.map_err(raised)?;
        Ok((verilog.core, verilog.image))
    }

    /// Its description as named fields, without the keywords.
    fn _spec<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        spec::describe(py, self.inner.spec(), &self.callables)
    }

    // The only instances of this very class are those that name a machine's states. All others
    // belong to the Python subclass, which overrides this method.
    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let state = PyDict::new(py);
        state.set_item("states", self.labels().rule_count())?;
        fields::reduce(&py.get_type::<Self>(), "_unpickle_state_names", &state)
    }

    #[staticmethod]
    fn _unpickle_state_names(state: &Bound<PyAny>) -> PyResult<Self> {
        Self::_of_states(state.py(), field(&fields::unpack(state)?, "states")?)
    }

    /// Pickles of version 1 name this method.
    #[staticmethod]
    fn _of_states(py: Python, states: usize) -> PyResult<Self> {
        let inner = state_names_lexer(states).map_err(raised)?;
        Ok(Self::wrap(py, Arc::new(inner), Callables::new()))
    }

    fn __traverse__(&self, visit: PyVisit) -> Result<(), PyTraverseError> {
        for callable in &self.callables {
            visit.call(callable)?;
        }
        Ok(())
    }
}

impl Lexer {
    fn wrap(py: Python, inner: Arc<lexloom::Lexer>, callables: Callables) -> Self {
        let names = labels(&inner).names().map(|name| PyString::new(py, name).unbind()).collect();
        Self { inner, callables, names }
    }

    /// Whether any rule's action is a Python callable.
    pub fn has_callables(&self) -> bool {
        !self.callables.is_empty()
    }

    #[inline]
    fn labels(&self) -> &Labels {
        labels(&self.inner)
    }

    fn name(&self, tag: Tag) -> &Py<PyString> {
        &self.names[self.labels().name_index(tag)]
    }

    /// Scans a whole text.
    #[inline]
    pub fn scan_text(this: &Bound<Self>, text: &Bound<PyAny>) -> PyResult<Scanned> {
        Self::scan_next_window(this, PyText::new(text)?, &mut StreamState::for_whole_text())
    }

    #[inline]
    fn scan_next_window(
        this: &Bound<Self>,
        window: PyText,
        state: &mut StreamState,
    ) -> PyResult<Scanned> {
        let py = this.py();
        let lexer = this.get();
        let units = window.text(py)?;
        let origin = state.origin();
        let mut columns = Columns::default();
        let mut values = Vec::new();
        let keep = |start, value| memory::push(&mut values, (start, value));
        let scan = |runner: &mut dyn ActionRunner| {
            state.scan_with(&lexer.inner, units, &mut columns, runner)
        };
        let error = lexer.run_with_actions(py, &window, origin, keep, scan)?;
        let tokens = Tokens {
            lexer: this.clone().unbind(),
            text: window,
            columns: Arc::new(columns),
            values,
        };
        Ok(Scanned { tokens, error })
    }

    /// Runs `scan` over `window`, and gives it a runner that calls the Python actions. `keep` gets
    /// the start and the value of each token that has one. `origin` is the place of the window.
    ///
    /// The scan's own error is returned as a value, since the tokens before it are still good. This
    /// fails only with what a signal handler raised, or for lack of memory.
    #[inline]
    fn run_with_actions(
        &self,
        py: Python,
        window: &PyText,
        origin: Place,
        mut keep: impl FnMut(usize, Py<PyAny>),
        scan: impl FnOnce(&mut dyn ActionRunner) -> lexloom::Result<()> + Send,
    ) -> PyResult<Option<PyErr>> {
        let units = window.text(py)?;
        if !self.has_callables() {
            // No Python code will run, so the scan can release the GIL.
            return Ok(interruptible(py, units.len(), || scan(&mut ()))?.err().map(raised));
        }
        let mut runner = |tag: u32, span: Range<usize>| {
            let Some(callable) = &self.callables[tag as usize] else { return Ok(()) };
            let start = span.start;
            match window.slice(py, span).and_then(|token| callable.call1(py, (token,))) {
                Ok(value) => {
                    keep(start, value);
                    Ok(())
                }
                Err(error) => {
                    let rule = self.labels().name(Tag(tag));
                    let Place { line, column, .. } = origin.after(units.slice(0..start));
                    let note =
                        format!("in the action of rule {rule:?}, at line {line}, column {column}");
                    // If the note cannot be added, the action's exception still matters more.
                    _ = error.add_note(py, note);
                    Err(from_exception(error))
                }
            }
        };
        Ok(attached(|| scan(&mut runner))?.err().map(raised))
    }
}

/// Creates a `collections.Counter` without its `__init__`, which is written in Python and takes
/// longer than a short scan.
fn empty_counter(py: Python<'_>) -> PyResult<Bound<'_, PyDict>> {
    static COUNTER: OnceBox<Py<PyAny>> = OnceBox::new();
    let import =
        || -> PyResult<_> { Ok(Box::new(py.import("collections")?.getattr("Counter")?.unbind())) };
    let class = COUNTER.get_or_try_init(import)?.bind(py);
    Ok(class.call_method1(intern!(py, "__new__"), (class,))?.cast_into()?)
}
