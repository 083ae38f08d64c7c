//! Lexloom's errors as Python's exceptions.

use lexloom::{Error, ErrorKind};
use pyo3::exceptions::{PyKeyboardInterrupt, PyTypeError, PyValueError};
use pyo3::prelude::*;

pyo3::import_exception!(lexloom._errors, LexError);
pyo3::import_exception!(lexloom._errors, ParseError);
pyo3::import_exception!(lexloom._errors, RuleError);

/// Imports the classes now. At first use, a failed import would panic, and a fork could find it
/// half done.
pub fn import_classes(py: Python) -> PyResult<()> {
    py.import("lexloom._errors")?;
    py.get_type::<LexError>();
    py.get_type::<ParseError>();
    py.get_type::<RuleError>();
    Ok(())
}

pub fn value_error(message: impl Into<String>) -> PyErr {
    PyValueError::new_err(message.into())
}

pub fn raised(error: Error) -> PyErr {
    let place = error.place();
    let (position, line, column) =
        (place.map(|at| at.offset), place.map(|at| at.line), place.map(|at| at.column));
    let arguments = (error.to_string(), position, line, column);
    match error.kind() {
        ErrorKind::Lex => LexError::new_err(arguments),
        ErrorKind::Syntax => ParseError::new_err(arguments),
        ErrorKind::Rule => RuleError::new_err((arguments.0, line, column)),
        ErrorKind::Invalid => value_error(arguments.0),
        ErrorKind::Mixed => PyTypeError::new_err(arguments.0),
        ErrorKind::Io(kind) => std::io::Error::new(kind, arguments.0).into(),
        ErrorKind::Interrupted => PyKeyboardInterrupt::new_err(()),
    }
}

/// The result of work that kept the interpreter, unless Python raised something meanwhile.
pub fn unless_pending<T>(py: Python, result: lexloom::Result<T>) -> PyResult<T> {
    PyErr::take(py).map_or_else(|| result.map_err(raised), Err)
}
