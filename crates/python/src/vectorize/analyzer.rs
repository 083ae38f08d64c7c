//! An analyzer that follows the Unicode version of the running Python.

use super::documents::collect_strings;
use crate::convert::errors::{raised, value_error};
use crate::lexer::Lexer;
use crate::runtime::interpreter::{self, CHARS, call_chars};
use crate::runtime::memory::allocating;
use lexloom::unstable::vectorize::{CharTables, analyzer_with_tables};
use lexloom::vectorize::{self as native, Accents, Analysis, Folding, Unit};
use pyo3::prelude::*;
use std::sync::Arc;

static TABLES: CharTables = CharTables::new(&CHARS, fold_in_python);

fn fold_in_python(text: &str, folding: Folding) -> lexloom::Result<String> {
    let decomposes = folding.accents != Accents::Keep;
    let keeps_only_ascii = folding.accents == Accents::Ascii;
    call_chars("fold", (text.to_owned(), folding.lowercase, decomposes, keeps_only_ascii))
}

/// The steps from a document to its features, compiled.
///
/// `lowercase` and `accents` are scikit-learn's `lowercase` and `strip_accents`. `unit` is a lexer,
/// `"char"`, `"char_wb"`, or a pair of a pattern and the letters of its flags. `ngrams` is the
/// range of n-gram lengths, and `stop_words` are the words to drop.
#[pyclass(module = "lexloom._native", frozen)]
pub struct Analyzer(pub(super) native::Analyzer);

#[pymethods]
impl Analyzer {
    #[new]
    fn new(
        lowercase: bool,
        accents: Option<&str>,
        unit: &Bound<PyAny>,
        ngrams: (usize, usize),
        stop_words: &Bound<PyAny>,
    ) -> PyResult<Self> {
        let accents = match accents {
            None => Accents::Keep,
            Some("ascii") => Accents::Ascii,
            Some(_) => Accents::Unicode,
        };
        let analysis = Analysis {
            folding: Folding { lowercase, accents },
            unit: extract_unit(unit)?,
            ngrams: ngrams.0..=ngrams.1,
            stop_words: collect_strings(stop_words)?,
        };
        allocating(|| analyzer_with_tables(analysis, &TABLES).map_err(raised)).map(Self)
    }
}

fn extract_unit(unit: &Bound<PyAny>) -> PyResult<Unit> {
    if let Ok(lexer) = unit.cast::<Lexer>() {
        if lexer.get().has_callables() {
            return Err(value_error("the lexer has Python actions"));
        }
        return Ok(Unit::Tokens(Arc::clone(&lexer.get().inner)));
    }
    if let Ok(name) = unit.extract::<&str>() {
        return Ok(if name == "char" { Unit::Chars } else { Unit::CharsInWords });
    }
    let (pattern, flag_letters): (String, String) = unit.extract()?;
    Ok(Unit::Matches(pattern, interpreter::flags(&flag_letters)))
}
