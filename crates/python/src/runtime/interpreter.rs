//! The character tables of the running Python, which depend on its Unicode version.
//!
//! The engines ask for them through a callback, and `lexloom._chars` computes the answers.

use crate::convert::errors::from_exception;
use lexloom::Error;
use lexloom::parser::Syntax;
use lexloom::unstable::scan::{CharQuery, CharSet, Flags, PythonChars};
use pyo3::call::PyCallArgs;
use pyo3::prelude::*;

/// The tables of `re`.
pub static CHARS: PythonChars = PythonChars::new(Some(look_up));
static REGEX_CHARS: PythonChars = PythonChars::of_regex_module(Some(look_up));

/// What a grammar's patterns mean to this Python's `re`, or to its `regex` module.
pub fn syntax(is_regex_module: bool) -> Syntax {
    Syntax { re: &CHARS, regex: is_regex_module.then_some(&REGEX_CHARS) }
}

/// The flags of `re` that have these letters.
pub fn flags(letters: &str) -> Flags {
    let mut flags = Flags::default();
    flags.ascii = letters.contains('a');
    for letter in letters.chars() {
        flags.set(letter, true);
    }
    flags
}

fn look_up(query: CharQuery) -> lexloom::Result<Option<CharSet>> {
    type Ranges = Vec<(u32, u32)>;
    Ok(match query {
        CharQuery::Category(letter) => {
            let ranges: Ranges = call_chars("category", (letter,))?;
            Some(CharSet::from_iter(ranges))
        }
        CharQuery::Cased(letters) => {
            let cased: String = call_chars("with_case", (letters.to_owned(),))?;
            Some(CharSet::of(cased.chars().map(u32::from)))
        }
        CharQuery::Named(name) => {
            let code_point: Option<u32> = call_chars("named", (name.to_owned(),))?;
            code_point.map(|c| CharSet::of([c]))
        }
        CharQuery::ModuleClass(class) => {
            let ranges: Option<Ranges> = call_chars("module_class", (class.to_owned(),))?;
            ranges.map(CharSet::from_iter)
        }
    })
}

/// Calls a function of `lexloom._chars`. An exception that it raises becomes the error's source.
pub fn call_chars<T: for<'a, 'py> FromPyObject<'a, 'py, Error: Into<PyErr>>>(
    function: &str,
    arguments: impl for<'py> PyCallArgs<'py>,
) -> lexloom::Result<T> {
    let answer = Python::try_attach(|py| {
        // No Python code may run while the exception of a signal handler is pending.
        if PyErr::occurred(py) {
            return Err(Error::interrupted());
        }
        let call = || -> PyResult<T> {
            let answer = py.import("lexloom._chars")?.call_method1(function, arguments)?;
            answer.extract().map_err(Into::into)
        };
        call().map_err(from_exception)
    });
    // There is no answer once the interpreter is exiting.
    answer.unwrap_or_else(|| Err(Error::interrupted()))
}
