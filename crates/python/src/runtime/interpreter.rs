//! The running Python's own facts about characters, whatever its Unicode version.

use lexloom::parser::Syntax;
use lexloom::unstable::scan::{Flags, Interpreter, PythonChars};
use lexloom::vectorize::{Accents, Folding, Unicode};
use pyo3::call::PyCallArgs;
use pyo3::prelude::*;

pub static CHARS: PythonChars = PythonChars::new(Some(&Running));
static REGEX_CHARS: PythonChars = PythonChars::of_regex_module(Some(&Running));

/// What a grammar's patterns mean to this Python's `re`, or to its `regex` module.
pub fn syntax(is_regex_module: bool) -> Syntax {
    Syntax { re: &CHARS, regex: is_regex_module.then_some(&REGEX_CHARS) }
}

pub struct Running;

/// The flags of `re` that have these letters.
pub fn flags(letters: &str) -> Flags {
    let mut flags = Flags { ascii: letters.contains('a'), ..Flags::default() };
    letters.chars().for_each(|letter| _ = flags.set(letter, true));
    flags
}

/// Calls a function of `lexloom._chars`. What it raises is left pending for the pattern's caller.
fn ask<T: for<'a, 'py> FromPyObject<'a, 'py, Error: Into<PyErr>>>(
    function: &str,
    arguments: impl for<'py> PyCallArgs<'py>,
) -> Option<T> {
    // There is no answer once the interpreter is exiting.
    Python::try_attach(|py| {
        if PyErr::occurred(py) {
            return None;
        }
        let answer =
            py.import("lexloom._chars").and_then(|module| module.call_method1(function, arguments));
        answer
            .and_then(|answer| answer.extract().map_err(Into::into))
            .map_err(|error| error.restore(py))
            .ok()
    })?
}

impl Interpreter for Running {
    fn category(&self, letter: char) -> Option<Vec<(u32, u32)>> {
        ask("category", (letter,))
    }

    fn with_case(&self, letters: &str) -> Option<String> {
        ask("with_case", (letters.to_owned(),))
    }

    fn named(&self, name: &str) -> Option<u32> {
        ask("named", (name.to_owned(),))?
    }

    fn module_class(&self, class: &str) -> Option<Vec<(u32, u32)>> {
        ask("module_class", (class.to_owned(),))?
    }
}

impl Unicode for Running {
    fn fold(&self, text: &str, Folding { lowercase, accents }: Folding) -> Option<String> {
        ask(
            "fold",
            (text.to_owned(), lowercase, accents != Accents::Keep, accents == Accents::Ascii),
        )
    }
}
