//! Lexloom's errors as Python's exceptions.

use lexloom::{Error, ErrorKind};
use pyo3::exceptions::{PyKeyboardInterrupt, PyOSError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use std::io;

pyo3::import_exception!(lexloom._errors, LexError);
pyo3::import_exception!(lexloom._errors, ParseError);
pyo3::import_exception!(lexloom._errors, RuleError);

/// Imports the exception classes. If PyO3 were left to import them at first use, a failed import
/// would panic, and a fork could find the import half done.
pub fn import_classes(py: Python) -> PyResult<()> {
    py.import("lexloom._errors")?;
    py.get_type::<LexError>();
    py.get_type::<ParseError>();
    py.get_type::<RuleError>();
    Ok(())
}

/// Creates a `ValueError`.
pub fn value_error(message: impl Into<String>) -> PyErr {
    PyValueError::new_err(message.into())
}

/// Wraps an exception that a callback raised, so that [`raised`] gives it back unchanged.
pub fn from_exception(exception: PyErr) -> Error {
    Error::interrupted().with_source(exception)
}

/// Converts an error to the exception that Python should raise for it.
pub fn raised(error: Error) -> PyErr {
    let source = std::error::Error::source(&error);
    if let Some(exception) = source.and_then(|source| source.downcast_ref::<PyErr>())
        && let Some(exception) = Python::try_attach(|py| exception.clone_ref(py))
    {
        return exception;
    }
    let message = error.to_string();
    let position = error.place().map(|place| place.offset);
    let line = error.place().map(|place| place.line);
    let column = error.place().map(|place| place.column);
    match error.kind() {
        ErrorKind::Lex => LexError::new_err((message, position, line, column)),
        ErrorKind::Syntax => ParseError::new_err((message, position, line, column)),
        ErrorKind::Rule => RuleError::new_err((message, line, column)),
        ErrorKind::Mixed => PyTypeError::new_err(message),
        ErrorKind::Io(kind) => os_error(&error, kind),
        // A signal handler may have left its own exception pending.
        ErrorKind::Interrupted => Python::try_attach(PyErr::take)
            .flatten()
            .unwrap_or_else(|| PyKeyboardInterrupt::new_err(())),
        _ => value_error(message),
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
