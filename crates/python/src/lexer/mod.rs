//! The native half of `lexloom.Lexer`.

pub mod machine;
pub mod token;
pub mod tokens;

use crate::convert::errors::{RuleError, from_exception, raised, value_error};
use crate::convert::strings::Held;
use crate::lexer::tokens::Tokens;
use crate::lexicon::Lexicon;
use crate::runtime::calls::{abandonable, attached, interruptible};
use crate::runtime::interpreter::{CHARS, flags};
use crate::runtime::once::{OnceBox, intern};
use lexloom::lexer::{on_error_named, policy_named};
use lexloom::unstable::core::memory;
use lexloom::unstable::scan::{Caller, Counts};
use lexloom::{Action, Classes, Columns, Kind, LexerBuilder, Machine, Place, Rule};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyDict, PyString};
use pyo3::{PyTraverseError, PyVisit};
use std::ops::Range;
use std::sync::Arc;

/// The fields of `lexloom.Rule`, with its modes as a list.
#[derive(FromPyObject)]
struct RuleFields<'py>(
    String,
    String,
    Option<i64>,
    Vec<String>,
    Option<String>,
    bool,
    Option<String>,
    Option<Bound<'py, PyAny>>,
);

#[pyclass(module = "lexloom._native", frozen, subclass)]
pub struct Lexer {
    pub inner: Arc<lexloom::Lexer>,
    /// For each rule, its action if that is Python's. Empty if none is.
    callables: Vec<Option<Py<PyAny>>>,
    /// Each rule's name, then those of keywords and error tokens.
    names: Vec<Py<PyString>>,
}

/// An action is the name of a built-in one, or else a callable.
fn action_of(rule: &str, action: &Bound<PyAny>) -> PyResult<Action> {
    match action.cast::<PyString>() {
        Ok(name) => name.to_str()?.parse().map_err(|why| rule_error(rule, why)),
        // This marks the rule; `Lexer::run` calls the real thing.
        Err(_) if action.is_callable() => Ok(Action::new(|_| Err("its action is Python's".into()))),
        Err(_) => {
            Err(PyTypeError::new_err(format!("rule {rule:?}: an action is a name or a callable")))
        }
    }
}

fn rule_error(rule: &str, why: impl std::fmt::Display) -> PyErr {
    RuleError::new_err(format!("rule {rule:?}: {why}"))
}

impl RuleFields<'_> {
    fn into_rule(self, callables: &mut Vec<Option<Py<PyAny>>>) -> PyResult<Rule> {
        let Self(name, pattern, kind, modes, push, pop, goto, action) = self;
        let kind = kind
            .map(Kind::try_from)
            .transpose()
            .map_err(|_| rule_error(&name, "a kind must be below 2³¹"))?;
        let native = action.as_ref().map(|action| action_of(&name, action)).transpose()?;
        callables.push(action.filter(|action| action.is_callable()).map(Bound::unbind));
        let rule = modes.into_iter().fold(Rule::new(name, pattern), Rule::mode);
        let rule = kind.into_iter().fold(rule, Rule::kind);
        let rule = push.into_iter().fold(rule, Rule::push);
        let rule = goto.into_iter().fold(rule, Rule::goto);
        Ok(native.into_iter().fold(if pop { rule.pop() } else { rule }, Rule::action))
    }
}

fn start(
    form: &str,
    source: &Bound<PyAny>,
    callables: &mut Vec<Option<Py<PyAny>>>,
) -> PyResult<LexerBuilder> {
    let builder = match form {
        "rules" => {
            let rules = source
                .extract::<Vec<RuleFields>>()?
                .into_iter()
                .map(|rule| rule.into_rule(callables));
            LexerBuilder::new(rules.collect::<PyResult<Vec<_>>>()?)
        }
        "alternation" => {
            let (pattern, letters): (String, String) = source.extract()?;
            let builder = LexerBuilder::from_python(&pattern, flags(&letters), &CHARS);
            PyErr::take(source.py()).map_or(Ok(builder), Err)?
        }
        _ => {
            let (name, text): (Bound<PyString>, PyBackedBytes) = source.extract()?;
            LexerBuilder::from_rule_text(&name.to_string_lossy(), &text)
        }
    };
    builder.map_err(raised)
}

#[pymethods]
impl Lexer {
    #[new]
    fn new(
        form: &str,
        source: &Bound<PyAny>,
        policy: Option<&str>,
        skip: Option<Vec<String>>,
        on_error: Option<&str>,
        actions: Vec<(String, Bound<PyAny>)>,
        keywords: (PyRef<Lexicon>, bool),
    ) -> PyResult<Self> {
        let mut callables = Vec::new();
        let mut builder = match form.strip_prefix("pickled ") {
            Some(form) => start(form, source, &mut callables)?.allow_ambiguous_patterns(),
            None => start(form, source, &mut callables)?,
        };
        if let Some(policy) = policy {
            builder = builder.policy(policy_named(policy).map_err(value_error)?);
        }
        if let Some(on_error) = on_error {
            builder = builder.on_error(on_error_named(on_error).map_err(value_error)?);
        }
        if let Some(names) = skip {
            builder = builder.skip(names).map_err(raised)?;
        }
        for (name, action) in &actions {
            builder = builder.action(name, action_of(name, action)?).map_err(raised)?;
        }
        let inner = builder
            .keywords(keywords.0.shared.keywords.clone())
            .whole_words(keywords.1)
            .build()
            .map_err(raised)?;

        let rules = 0..inner.rule_count() as u32;
        callables.resize_with(rules.len(), || None);
        for (name, action) in actions.iter().filter(|(_, action)| action.is_callable()) {
            let named = rules.clone().filter(|&rule| inner.name(rule) == name);
            named.for_each(|rule| callables[rule as usize] = Some(action.clone().unbind()));
        }
        if callables.iter().all(Option::is_none) {
            callables.clear();
        }
        Ok(Self::of(source.py(), inner.into(), callables))
    }

    /// The tokens of `text`. Offsets count characters in `str` and bytes in `bytes`.
    fn scan(this: &Bound<Self>, text: &Bound<PyAny>) -> PyResult<Tokens> {
        let (tokens, outcome) = Self::scan_window(this, text, &mut Default::default(), true)?;
        outcome.map(|()| tokens)
    }

    /// How many tokens of `text` have each name. No token is kept.
    fn count<'py>(&self, text: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        static COUNTER: OnceBox<Py<PyAny>> = OnceBox::new();
        let (py, held, mut counts) = (text.py(), Held::new(text)?, Counts::default());
        let (text, mut progress) = (held.text(py)?, lexloom::lexer::Progress::default());
        self.run(
            py,
            &held,
            Place::START,
            |_, _| {},
            |caller| progress.count(&self.inner, text, true, &mut counts, caller),
        )??;
        // `Counter.__init__` is Python, and takes longer than a short scan.
        let import =
            || py.import("collections")?.getattr("Counter").map(|class| class.unbind().into());
        let class = COUNTER.get_or_try_init(import)?.bind(py);
        let counter =
            class.call_method1(intern!(py, "__new__"), (class,))?.cast_into::<PyDict>()?;
        for (name, count) in self.inner.counts_by_name(&counts) {
            counter.set_item(name, count)?;
        }
        Ok(counter.into_any())
    }

    /// Its automaton and its keywords, in Graphviz's language.
    #[pyo3(signature = (max_nodes=200))]
    fn to_dot(&self, py: Python, max_nodes: usize) -> PyResult<String> {
        let lexer = Arc::clone(&self.inner);
        abandonable(py, usize::MAX, move || lexer.to_dot(max_nodes))?.map_err(raised)
    }

    /// The lexer that names the tokens of a machine with so many states.
    #[staticmethod]
    fn _of_states(py: Python, states: usize) -> PyResult<Self> {
        let machine = Machine::new(&vec![vec![(0, 0)]; states], &Classes::Chars(Vec::new()), None);
        Ok(Self::of(py, Arc::clone(machine.map_err(raised)?.names()), Vec::new()))
    }

    // All others are of the subclass, which has its own way.
    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<impl IntoPyObject<'py>> {
        Ok((py.get_type::<Self>().getattr("_of_states")?, (self.inner.rule_count(),)))
    }

    fn _verilog(&self, py: Python) -> PyResult<(String, String)> {
        let lexer = Arc::clone(&self.inner);
        abandonable(py, usize::MAX, move || lexer.to_verilog())?
            .map(|verilog| (verilog.core, verilog.image))
            .map_err(raised)
    }

    /// The name of each kind.
    #[getter]
    fn names<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let names = PyDict::new(py);
        for rule in 0..self.inner.rule_count() as u32 {
            names.call_method1("setdefault", (self.inner.kind(rule), self.name(rule)))?;
        }
        Ok(names)
    }

    fn __traverse__(&self, visit: PyVisit) -> Result<(), PyTraverseError> {
        self.callables.iter().try_for_each(|callable| visit.call(callable))
    }
}

impl Lexer {
    pub fn of(py: Python, inner: Arc<lexloom::Lexer>, callables: Vec<Option<Py<PyAny>>>) -> Self {
        let names = (0..inner.rule_count() as u32 + 2)
            .map(|rule| PyString::new(py, inner.name(rule)).unbind())
            .collect();
        Self { inner, callables, names }
    }

    pub fn has_callables(&self) -> bool {
        !self.callables.is_empty()
    }

    pub fn name(&self, tag: u32) -> &Py<PyString> {
        &self.names[self.inner.namesake(tag)]
    }

    /// The tokens up to any error in the text, and that error.
    #[inline]
    pub fn scan_window(
        this: &Bound<Self>,
        window: &Bound<PyAny>,
        progress: &mut lexloom::lexer::Progress,
        is_last: bool,
    ) -> PyResult<(Tokens, PyResult<()>)> {
        let (py, lexer) = (this.py(), &this.get().inner);
        let (held, mut columns, mut values) = (Held::new(window)?, Columns::default(), Vec::new());
        let (text, origin, keep) = (held.text(py)?, progress.origin(), |start, value| {
            memory::push(&mut values, (start, value))
        });
        let outcome = this.get().run(py, &held, origin, keep, |caller| {
            columns.fill(lexer, progress, text, is_last, caller)
        })?;
        Ok((
            Tokens { lexer: this.clone().unbind(), text: held, columns: columns.into(), values },
            outcome,
        ))
    }

    /// Runs a scan of `held` with Python's actions, whose values go to `keep`. The outer error is
    /// a signal's, and the inner one comes after some tokens.
    #[inline]
    fn run(
        &self,
        py: Python,
        held: &Held,
        origin: Place,
        mut keep: impl FnMut(usize, Py<PyAny>),
        scan: impl FnOnce(&mut dyn Caller) -> lexloom::Result<()> + Send,
    ) -> PyResult<PyResult<()>> {
        let text = held.text(py)?;
        if self.callables.is_empty() {
            return Ok(interruptible(py, text.len(), || scan(&mut ()))?.map_err(raised));
        }
        let mut act = |tag: u32, span: Range<usize>| {
            let Some(action) = &self.callables[tag as usize] else { return Ok(()) };
            let value = held.slice(py, span.clone()).and_then(|token| action.call1(py, (token,)));
            value.map(|value| keep(span.start, value)).map_err(|error| {
                let (Place { line, column, .. }, rule) =
                    (origin.after(text.slice(0..span.start)), self.inner.name(tag));
                _ = error.add_note(
                    py,
                    format!("in the action of rule {rule:?}, at line {line}, column {column}"),
                );
                from_exception(error)
            })
        };
        let outcome = attached(|| scan(&mut act))?;
        Ok(outcome.map_err(raised))
    }
}

/// How far a stream has come.
#[pyclass(module = "lexloom._native")]
#[derive(Default)]
pub struct Progress(lexloom::lexer::Progress);

#[pymethods]
impl Progress {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    /// The window's new tokens, any error after them, the units to drop, and the units to add.
    fn scan(
        &mut self,
        lexer: &Bound<Lexer>,
        window: &Bound<PyAny>,
        is_last: bool,
    ) -> PyResult<(Tokens, Option<PyErr>, usize, usize)> {
        let (tokens, outcome) = Lexer::scan_window(lexer, window, &mut self.0, is_last)?;
        if outcome.is_err() {
            return Ok((tokens, outcome.err(), 0, 0));
        }
        let text = crate::convert::strings::text_of(window)?;
        let dropped = self.0.slide(&lexer.get().inner, text);
        Ok((tokens, None, dropped, self.0.wanted(text.len() - dropped)))
    }
}
