//! The native half of the vectorizers.

mod vocabulary;
mod weights;

pub use vocabulary::{Vocabulary, unite};
pub use weights::{document_frequencies, weigh};

use crate::convert::arrays::array;
use crate::convert::arrow::Column;
use crate::convert::errors::{raised, unless_pending, value_error};
use crate::convert::keys;
use crate::convert::strings::text_of;
use crate::lexer::Lexer;
use crate::runtime::calls::allocating;
use crate::runtime::calls::{abandonable, interruptible};
use crate::runtime::interpreter::{self, CHARS};
use lexloom::Batch;
use lexloom::Text;
use lexloom::unstable::core::memory;
use lexloom::vectorize::{
    self as native, Accents, Analysis, Characters, Folding, Number, Rows, Target, Unit,
};
use numpy::Element;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyIterator, PyString, PyTuple, PyType};
use std::sync::Arc;

static CHARACTERS: Characters = Characters::new(&CHARS, &interpreter::Running);

/// The characters, or the features, that are taken from Python before they are counted.
const BATCH: usize = 4 << 20;
/// Starts the stand-in for a feature that is no `str`. It is no byte of UTF-8.
const OTHER: u8 = 0xFF;

/// Whether it is a `str` that has not changed what lower case means.
fn is_plain_text(document: &Bound<PyAny>) -> bool {
    let lower = |class: Bound<PyType>| {
        class
            .getattr(crate::runtime::once::intern!(document.py(), "lower"))
            .ok()
            .map(|method| method.as_ptr())
    };
    document.is_exact_instance_of::<PyString>()
        || (document.is_instance_of::<PyString>()
            && lower(document.get_type()) == lower(document.py().get_type::<PyString>()))
}

fn batch_of(strings: &Bound<PyAny>) -> PyResult<Batch> {
    allocating(|| {
        let mut batch = Batch::default();
        for string in strings.try_iter()? {
            batch.push_text(text_of(string?.cast::<PyString>()?)?);
        }
        Ok(batch)
    })
}

/// The next documents, up to a few million characters. Anything but text ends the batch, since it
/// may change or close when the next is taken.
#[pyfunction]
pub fn take_batch<'py>(documents: &Bound<'py, PyIterator>) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let (mut batch, mut size) = (Vec::new(), 0);
    for document in documents {
        let document = document?;
        size += keys::key_type(&document)
            .map_or(Ok(BATCH), |_| text_of(&document).map(|text| 32 + text.len()))?;
        batch.push(document);
        if size >= BATCH {
            break;
        }
    }
    Ok(batch)
}

#[pyclass(module = "lexloom._native", frozen)]
pub struct Analyzer(native::Analyzer);

#[pymethods]
impl Analyzer {
    /// `unit` is a lexer, `"char"`, `"char_wb"`, or a pattern with its flags.
    #[new]
    fn new(
        lowercase: bool,
        accents: Option<&str>,
        unit: &Bound<PyAny>,
        ngrams: (usize, usize),
        stop_words: &Bound<PyAny>,
    ) -> PyResult<Self> {
        let accents = accents.map_or(Accents::Keep, |name| {
            if name == "ascii" { Accents::Ascii } else { Accents::Unicode }
        });
        let unit = match (unit.cast::<Lexer>(), unit.extract::<&str>()) {
            (Ok(lexer), _) if lexer.get().has_callables() => {
                return Err(value_error("the lexer has Python actions"));
            }
            (Ok(lexer), _) => Unit::Tokens(Arc::clone(&lexer.get().inner)),
            (_, Ok("char")) => Unit::Chars,
            (_, Ok(_)) => Unit::CharsInWords,
            _ => unit.extract().map(|(pattern, letters): (String, String)| {
                Unit::Matches(pattern, interpreter::flags(&letters))
            })?,
        };
        let (py, folding) = (stop_words.py(), Folding { lowercase, accents });
        let analysis = Analysis {
            folding,
            unit,
            ngrams: ngrams.0..=ngrams.1,
            stop_words: batch_of(stop_words)?,
        };
        let analyzer = allocating(|| Ok(native::Analyzer::with_characters(analysis, &CHARACTERS)))?;
        unless_pending(py, analyzer).map(Self)
    }
}

#[pyclass(module = "lexloom._native")]
pub struct Counter {
    inner: Option<native::Counter>,
    is_hashing: bool,
    /// The number of each feature that is no `str`, in order.
    #[pyo3(get)]
    others: Py<PyDict>,
}

/// `data`, `indices` and `indptr`, and the number of columns.
type Arrays<'py> = Bound<'py, PyTuple>;

fn arrays<'py>(
    py: Python<'py>,
    rows: Rows,
    (dtype, most_narrow): (char, usize),
) -> PyResult<Arrays<'py>> {
    fn typed<I: Number + Element + 'static, V: Number + Element + 'static>(
        py: Python,
        rows: Rows,
    ) -> PyResult<Arrays> {
        let matrix = abandonable(py, rows.stored() / 32, || rows.into_matrix::<I, V>())?;
        let (indices, indptr) = (array(py, matrix.indices)?, array(py, matrix.indptr)?);
        (array(py, matrix.data)?, indices, indptr, matrix.columns).into_pyobject(py)
    }
    match (dtype, rows.stored() <= most_narrow) {
        ('d', true) => typed::<i32, f64>(py, rows),
        ('d', false) => typed::<i64, f64>(py, rows),
        ('f', true) => typed::<i32, f32>(py, rows),
        ('f', false) => typed::<i64, f32>(py, rows),
        (_, true) => typed::<i32, i64>(py, rows),
        (_, false) => typed::<i64, i64>(py, rows),
    }
}

fn count(
    py: Python,
    counter: &mut native::Counter,
    analyzer: &Analyzer,
    texts: &[Text],
) -> PyResult<()> {
    // Only a small batch is sure to stay on this thread, and others may need the interpreter.
    let size = texts.iter().map(|text| text.len() + 1).sum();
    let outcome = interruptible(py, size, || counter.add_texts(&analyzer.0, texts))?;
    unless_pending(py, outcome)?;
    py.check_signals()
}

impl Counter {
    fn counter(&mut self) -> PyResult<&mut native::Counter> {
        self.inner.as_mut().ok_or_else(|| value_error("the counter is finished"))
    }

    fn finished(&mut self) -> PyResult<native::Counter> {
        self.inner.take().ok_or_else(|| value_error("the counter is finished"))
    }

    fn push_feature(&self, feature: &Bound<PyAny>, batch: &mut Batch) -> PyResult<()> {
        if batch.len().is_multiple_of(1 << 16) {
            feature.py().check_signals()?;
        }
        match (feature.cast::<PyString>(), self.is_hashing) {
            (Ok(text), true) => batch.push([text.to_str()?.as_bytes()]),
            (Ok(_), false) => batch.push_text(text_of(feature)?),
            (_, true) => batch.push([feature
                .cast::<PyBytes>()
                .map_err(|_| PyTypeError::new_err("feature names must be strings"))?
                .as_bytes()]),
            (_, false) => {
                let others = self.others.bind(feature.py());
                let number: usize =
                    others.call_method1("setdefault", (feature, others.len()))?.extract()?;
                batch.push([&[OTHER], &number.to_le_bytes()]);
            }
        }
        Ok(())
    }
}

#[pymethods]
impl Counter {
    /// `target` is `None` to learn the columns, a vocabulary, or a number of columns and a sign.
    #[new]
    fn new(target: &Bound<PyAny>) -> PyResult<Self> {
        let others = PyDict::new(target.py()).unbind();
        let target = match target.cast::<Vocabulary>() {
            Ok(vocabulary) => Target::Fixed(vocabulary.borrow().ready(target.py())?),
            Err(_) if target.is_none() => Target::Learnt,
            Err(_) => {
                target.extract().map(|(columns, signed)| Target::Hashed { columns, signed })?
            }
        };
        Ok(Self {
            is_hashing: matches!(target, Target::Hashed { .. }),
            inner: Some(native::Counter::new(target)),
            others,
        })
    }

    #[getter]
    fn documents(&mut self) -> PyResult<usize> {
        Ok(self.counter()?.documents())
    }

    /// Adds a row for each document, up to a batch that is not all `str`, which it gives back.
    fn add_texts<'py>(
        &mut self,
        analyzer: &Analyzer,
        documents: &Bound<'py, PyIterator>,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let (py, counter) = (documents.py(), self.counter()?);
        loop {
            let batch = take_batch(documents)?;
            let mut texts = Vec::with_capacity(batch.len());
            for document in batch.iter().take_while(|document| is_plain_text(document)) {
                texts.push(text_of(document)?);
            }
            if texts.len() < batch.len() || batch.is_empty() {
                return Ok(batch);
            }
            count(py, counter, analyzer, &texts)?;
        }
    }

    /// Adds a row for each text of an Arrow column.
    fn add_column(&mut self, py: Python, analyzer: &Analyzer, column: &Column) -> PyResult<()> {
        const ROWS: usize = 1 << 16;
        for first in (0..column.__len__()).step_by(ROWS) {
            let (texts, mut size) = (column.texts(first..first + ROWS)?, 0);
            let is_full = |text: &Text| {
                size = if size < 4 * BATCH { size } else { 0 } + text.len();
                size >= 4 * BATCH
            };
            for batch in texts.split_inclusive(is_full) {
                count(py, self.counter()?, analyzer, batch)?;
            }
        }
        Ok(())
    }

    /// Adds a row for each iterable of features.
    fn add_features(&mut self, rows: &Bound<PyAny>) -> PyResult<()> {
        allocating(|| {
            let (py, mut batch, mut bounds) = (rows.py(), Batch::default(), vec![0]);
            let mut rows = rows.try_iter()?.peekable();
            while let Some(row) = rows.next() {
                row?.try_iter()?
                    .try_for_each(|feature| self.push_feature(&feature?, &mut batch))?;
                bounds.push(batch.len());
                if batch.size() >= BATCH || rows.peek().is_none() {
                    let counter = self.counter()?;
                    interruptible(py, batch.size(), || counter.add_features(&batch, &bounds))?
                        .map_err(raised)?;
                    batch.clear();
                    bounds.truncate(1);
                }
            }
            Ok(())
        })
    }

    /// The matrix over fixed or hashed columns.
    fn finish<'py>(&mut self, py: Python<'py>, form: (char, usize)) -> PyResult<Arrays<'py>> {
        arrays(py, self.finished()?.into_rows(), form)
    }

    /// The terms in so many documents, their matrix, and how many terms there were in all.
    fn learn<'py>(
        &mut self,
        py: Python<'py>,
        least: u64,
        most: u64,
        form: (char, usize),
    ) -> PyResult<(Vocabulary, Arrays<'py>, usize)> {
        let counter = self.finished()?;
        let (vocabulary, rows, terms) =
            abandonable(py, counter.size(), move || counter.learn(least..=most))?;
        Ok((Vocabulary(vocabulary.into()), arrays(py, rows, form)?, terms))
    }

    /// The matrix over the columns that `vocabulary` gives. If it `grows`, new terms are added to it.
    fn place<'py>(
        &mut self,
        vocabulary: &Bound<'py, PyDict>,
        grows: bool,
        form: (char, usize),
    ) -> PyResult<Arrays<'py>> {
        allocating(|| {
            let (py, others) = (vocabulary.py(), self.others.bind(vocabulary.py()).keys());
            let column = |term: &[u8]| {
                let term = match term {
                    [OTHER, number @ ..] => {
                        others.get_item(usize::from_le_bytes(number.try_into()?))?
                    }
                    _ => keys::string(py, term)?,
                };
                py.check_signals()?;
                if grows {
                    vocabulary.set_item(&term, vocabulary.len())?;
                }
                let Some(column) = vocabulary.get_item(&term)? else { return Ok(u32::MAX) };
                let valid = column
                    .extract()
                    .ok()
                    .filter(|&column: &u32| (column as usize) < vocabulary.len());
                valid.ok_or_else(|| {
                    value_error(format!(
                        "the vocabulary has {} terms, but gives {term:?} the column {column:?}",
                        vocabulary.len()
                    ))
                })
            };
            let rows = self.finished()?.place(|terms| {
                Ok::<_, PyErr>((memory::try_collect(terms.map(column))?, vocabulary.len()))
            })?;
            arrays(py, rows, form)
        })
    }
}
