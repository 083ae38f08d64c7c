//! Why a parse stops early, and the exception that Lark raises in each case.

use crate::convert::errors::raised;
use lexloom::ErrorKind;
use lexloom::unstable::parser::Stop;
use pyo3::exceptions::{PyAssertionError, PyIndexError};
use pyo3::prelude::*;

pyo3::import_exception!(lark.exceptions, GrammarError);
pyo3::import_exception!(lark.exceptions, LexError);
pyo3::import_exception!(lark.indenter, DedentError);

pub enum Failure {
    /// The parser or its lexer stopped.
    Stop(Stop),
    /// Python code made this token, whose type is no terminal.
    UnknownToken(Py<PyAny>),
    /// Python code raised this.
    Exception(PyErr),
}

impl From<Stop> for Failure {
    fn from(stop: Stop) -> Self {
        Self::Stop(stop)
    }
}

impl From<PyErr> for Failure {
    fn from(exception: PyErr) -> Self {
        Self::Exception(exception)
    }
}

impl Failure {
    /// An exception of the class that Lark would raise. The failure must not be a syntax error.
    pub fn into_exception(self) -> PyErr {
        match self {
            Self::Exception(exception) => exception,
            Self::Stop(Stop::Dedent { found, expected, .. }) => DedentError::new_err(format!(
                "Unexpected dedent to column {found}. Expected dedent to {expected}"
            )),
            // Lark's indenter has no errors of its own for these two, and just fails.
            Self::Stop(Stop::NoLineBreak(token)) => PyIndexError::new_err(format!(
                "the newline token at {} holds no line break",
                token.start
            )),
            Self::Stop(Stop::UnmatchedBracket(token)) => {
                PyAssertionError::new_err(format!("the bracket at {} closes nothing", token.start))
            }
            Self::Stop(Stop::Failed(error)) => match error.kind() {
                ErrorKind::Lex => LexError::new_err(error.to_string()),
                ErrorKind::Rule => GrammarError::new_err(error.to_string()),
                _ => raised(error),
            },
            Self::UnknownToken(_) | Self::Stop(Stop::NoMatch(_) | Stop::Unexpected(_)) => {
                unreachable!("Python code raises the syntax errors")
            }
        }
    }
}
