//! The native half of `lexloom.lark`: the parser's events as Lark's own objects.

mod builder;
mod drive;
mod grammar;
mod objects;
mod positions;
mod tokens;

pub use grammar::LarkGrammar;
pub use tokens::LarkTokens;

use crate::convert::errors::{raised, unless_pending};
use crate::convert::strings::Held;
use crate::parser::IndentationFields;
use crate::runtime::calls::{allocating, attached};
use crate::runtime::interpreter::{flags, syntax};
use builder::Plan;
use drive::{Drive, Outcome};
use lexloom::parser::{Grammar, Indenter, Program, ScanOptions, Scanner, Stop, Tables};
use lexloom::parser::{StateId, TerminalId};
use objects::Classes;
use pyo3::exceptions::{PyAssertionError, PyIndexError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyIterator, PyString};
use pyo3::{PyTraverseError, PyVisit};
use std::sync::Arc;
use tokens::{LexError, Lexing, Place, Subject};

pyo3::import_exception!(lark.exceptions, GrammarError);
pyo3::import_exception!(lark.indenter, DedentError);

/// Why a parse cannot go on.
pub enum Halt {
    Stop(Stop),
    /// A token whose type is no terminal.
    Unknown(Py<PyAny>),
    Raised(PyErr),
}

impl From<Stop> for Halt {
    fn from(stop: Stop) -> Self {
        Self::Stop(stop)
    }
}

impl From<PyErr> for Halt {
    fn from(error: PyErr) -> Self {
        Self::Raised(error)
    }
}

impl Halt {
    /// The exception of the same class as Lark's, for all but syntax errors.
    fn raised(self, py: Python) -> PyErr {
        PyErr::take(py).unwrap_or_else(|| match self {
            Self::Raised(error) => error,
            Self::Stop(Stop::Dedent { found, expected, .. }) => DedentError::new_err(format!(
                "Unexpected dedent to column {found}. Expected dedent to {expected}"
            )),
            Self::Stop(Stop::NoLineBreak(token)) => PyIndexError::new_err(format!(
                "the newline token at {} holds no line break",
                token.start
            )),
            Self::Stop(Stop::NothingOpen(token)) => {
                PyAssertionError::new_err(format!("the bracket at {} closes nothing", token.start))
            }
            Self::Stop(Stop::Failed(error)) => match error.kind() {
                lexloom::ErrorKind::Lex => LexError::new_err(error.to_string()),
                lexloom::ErrorKind::Rule => GrammarError::new_err(error.to_string()),
                _ => raised(error),
            },
            Self::Unknown(_) | Self::Stop(_) => unreachable!("Python raises syntax errors"),
        })
    }
}

/// What becomes of one terminal's tokens.
#[derive(FromPyObject)]
struct TerminalUse {
    name: Py<PyString>,
    is_ignored: bool,
    /// Whether Lark looks for line breaks in it.
    counts_lines: bool,
    on_lex: Option<Py<PyAny>>,
    on_shift: Option<Py<PyAny>>,
}

/// What becomes of the nodes of one name.
#[derive(FromPyObject)]
struct Label {
    data: Py<PyAny>,
    /// Makes the value, if that is not a plain `Tree`.
    handler: Option<Py<PyAny>>,
    /// Whether it takes the children one by one.
    spreads: bool,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Settings {
    flags: String,
    is_regex_module: bool,
    is_basic: bool,
    uses_bytes: bool,
    always_accept: Vec<String>,
    indentation: Option<IndentationFields>,
    has_postlex: bool,
    has_placeholders: bool,
    has_positions: bool,
    position_filter: Option<Py<PyAny>>,
}

#[pyclass(module = "lexloom._native", frozen)]
pub struct LarkEngine {
    tables: Arc<Tables>,
    scanner: Scanner,
    indenter: Option<Indenter>,
    program: Program,
    plans: Vec<Plan>,
    terminals: Vec<TerminalUse>,
    /// The index of each terminal by its name.
    indices: Py<PyDict>,
    labels: Vec<Label>,
    classes: Classes,
    uses_bytes: bool,
    has_positions: bool,
    position_filter: Option<Py<PyAny>>,
    /// Whether no transformer runs, which could leave garbage behind.
    keeps_all_values: bool,
    /// Whether tokens must go through a `postlex` in Python.
    #[pyo3(get)]
    needs_postlex: bool,
}

#[pymethods]
impl LarkEngine {
    #[new]
    fn new(
        py: Python,
        source: &LarkGrammar,
        mut terminals: Vec<TerminalUse>,
        labels: Vec<Label>,
        settings: Settings,
    ) -> PyResult<Self> {
        let (grammar, tables) = (&*source.grammar, Arc::clone(source.tables()?));
        let options = ScanOptions {
            syntax: syntax(settings.is_regex_module),
            flags: flags(&settings.flags),
            is_basic: settings.is_basic,
            always_accept: settings
                .always_accept
                .iter()
                .filter_map(|name| grammar.terminal_named(name))
                .collect(),
        };
        let is_reported = |terminal: TerminalId, takes_line_breaks: bool| {
            let own = &terminals[terminal];
            !own.is_ignored || own.on_lex.is_some() || (takes_line_breaks && !own.counts_lines)
        };
        let scanner = unless_pending(
            py,
            attached(|| Scanner::new(grammar, &tables, &options, is_reported))?,
        )?;
        let indices = PyDict::new(py);
        for (index, own) in
            grammar.terminal_ids().zip(&mut terminals).filter(|(index, _)| *index != Grammar::END)
        {
            own.counts_lines &= scanner.takes_line_breaks(index);
            indices.set_item(&own.name, index.0)?;
        }
        let indenter =
            settings.indentation.and_then(|names| Indenter::new(grammar, &names.into()).ok());
        let indenter = indenter.map(Indenter::needing_line_breaks);
        let plans = grammar.productions.iter().zip(source.labelled().1);
        let needs_postlex = settings.has_postlex && indenter.is_none();
        let has_callbacks = terminals.iter().any(|own| own.on_shift.is_some());
        Ok(Self {
            plans: plans
                .map(|(own, label)| Plan::new(grammar, own, label, settings.has_placeholders))
                .collect(),
            program: allocating(|| Ok(Program::new(grammar, &tables, false)))?,
            keeps_all_values: !has_callbacks && labels.iter().all(|label| label.handler.is_none()),
            indices: indices.unbind(),
            classes: Classes::new(py)?,
            uses_bytes: settings.uses_bytes,
            has_positions: settings.has_positions,
            position_filter: settings.position_filter,
            needs_postlex,
            tables,
            scanner,
            indenter,
            terminals,
            labels,
        })
    }

    /// The value of a whole text, from the state `start`; or else where the parser and the lexer stop.
    #[expect(clippy::type_complexity, reason = "it is a Python tuple")]
    fn parse<'py>(
        &self,
        text: &Bound<'py, PyAny>,
        start: u32,
    ) -> PyResult<(Option<Bound<'py, PyAny>>, Option<(Outcome<'py>, Place)>)> {
        let source = Held::new(text)?;
        let subject = Subject::new(text.py(), self, &source, None)?;
        let (mut drive, mut lexing) = (
            Drive::new(subject, &[StateId(start)], Vec::new(), None)?,
            Lexing::new(self, (0, 1, 0, None)),
        );
        let result = drive.read(&mut lexing);
        lexing.end(self);
        match result {
            Ok(()) => Ok((Some(drive.result()?), None)),
            Err(halt) => {
                Ok((None, Some((drive.outcome(Some(halt))?, subject.place(&mut lexing)?))))
            }
        }
    }

    /// Goes on from Lark's stacks with the tokens of `lexer`, or with those that are `processed` from them.
    fn resume<'py>(
        &self,
        states: Vec<u32>,
        values: Vec<Bound<'py, PyAny>>,
        last_token: Option<Bound<'py, PyAny>>,
        lexer: &Bound<'py, LarkTokens>,
        processed: Option<Bound<'py, PyIterator>>,
    ) -> PyResult<Outcome<'py>> {
        let (py, own) = (lexer.py(), lexer.try_borrow()?);
        let (source, end) = (Held::new(own.source.object().bind(py))?, own.end);
        drop(own);
        let states: Vec<_> = states.into_iter().map(StateId).collect();
        let mut drive =
            Drive::new(Subject::new(py, self, &source, Some(end))?, &states, values, last_token)?;
        let result = match processed {
            Some(tokens) => drive.take(tokens, lexer),
            None => drive.read(&mut lexer.try_borrow_mut()?.lexing),
        };
        drive.outcome(result.err())
    }

    /// The names of the terminals that are tried in a state, or anywhere, and not ignored.
    fn tried(&self, state: Option<u32>) -> Vec<&Py<PyString>> {
        let tried = self
            .scanner
            .tried(state.map_or(self.scanner.anywhere(), StateId))
            .map(|at| &self.terminals[at]);
        tried.filter(|own| !own.is_ignored).map(|own| &own.name).collect()
    }

    fn __traverse__(&self, visit: PyVisit) -> Result<(), PyTraverseError> {
        let callbacks = self.terminals.iter().flat_map(|own| [&own.on_lex, &own.on_shift]);
        let handlers = self.labels.iter().map(|label| &label.handler);
        callbacks
            .chain(handlers)
            .chain([&self.position_filter])
            .try_for_each(|object| visit.call(object))
    }
}

impl LarkEngine {
    #[inline]
    fn terminal_of(&self, token: &Bound<PyAny>) -> Result<TerminalId, Halt> {
        let py = token.py();
        match self.indices.bind(py).get_item(self.classes.attribute(token, 0)?)? {
            Some(index) => Ok(TerminalId(index.extract()?)),
            None => Err(Halt::Unknown(token.clone().unbind())),
        }
    }
}
