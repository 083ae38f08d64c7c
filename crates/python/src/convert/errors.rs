//! Lexloom's errors as Python's exceptions.

use lexloom::{Error, ErrorKind};
use pyo3::exceptions::{PyKeyboardInterrupt, PyOSError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use std::io;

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

/// Wraps an exception that a callback raised, so that [`raised`] gives it back unchanged.
pub fn from_exception(exception: PyErr) -> Error {
    Error::interrupted().with_source(exception)
}

pub fn raised(error: Error) -> PyErr {
    let source = std::error::Error::source(&error);
    if let Some(exception) = source.and_then(|source| source.downcast_ref::<PyErr>())
        && let Some(exception) = Python::try_attach(|py| exception.clone_ref(py))
    {
        return exception;
    }
    let place = error.place();
    let (position, line, column) =
        (place.map(|at| at.offset), place.map(|at| at.line), place.map(|at| at.column));
    let arguments = (error.to_string(), position, line, column);
    match error.kind() {
        ErrorKind::Lex => LexError::new_err(arguments),
        ErrorKind::Syntax => ParseError::new_err(arguments),
        ErrorKind::Rule => RuleError::new_err((arguments.0, line, column)),
        ErrorKind::Mixed => PyTypeError::new_err(arguments.0),
        ErrorKind::Io(kind) => os_error(&error, kind),
        // A signal handler may have left its own exception pending.
        ErrorKind::Interrupted => Python::try_attach(PyErr::take)
            .flatten()
            .unwrap_or_else(|| PyKeyboardInterrupt::new_err(())),
        _ => value_error(arguments.0),
    }
}

/// The subclass of `OSError` for `kind`, with `errno` and `filename` as `open()` would set them.
fn os_error(error: &Error, kind: io::ErrorKind) -> PyErr {
    let source =
        std::error::Error::source(error).and_then(|source| source.downcast_ref::<io::Error>());
    match (source.and_then(io::Error::raw_os_error), error.file()) {
        // On Windows the number is not an `errno`.
        (Some(errno), Some(file)) if cfg!(unix) && error.help().is_empty() => {
            let message = error.message().trim_end_matches(&format!(" (os error {errno})"));
            PyOSError::new_err((errno, message.to_owned(), file.to_owned()))
        }
        _ => io::Error::new(kind, error.to_string()).into(),
    }
}

/// The result of work that kept the interpreter, unless Python raised something meanwhile.
pub fn unless_pending<T>(py: Python, result: lexloom::Result<T>) -> PyResult<T> {
    PyErr::take(py).map_or_else(|| result.map_err(raised), Err)
}
