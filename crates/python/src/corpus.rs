//! The native half of `read_documents`, which reads files into Arrow columns of documents.

use crate::convert::arrow::Column;
use crate::convert::errors::{raised, value_error};
use crate::runtime::calls::{LONG, abandonable, interruptible};
use lexloom::corpus::{self, Options, Position, Reading, TableOptions};
use lexloom::unstable::core::cancel;
use lexloom::{Error, Result};
use pyo3::prelude::*;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// The longest wait for input at a time. Signal handlers and forks get their turn between two waits.
const WAIT: Duration = Duration::from_millis(20);

/// The keyword arguments of `read_documents`, spelled as on the command line.
#[derive(FromPyObject)]
#[pyo3(crate = "crate::runtime::once::fork_safe")]
#[pyo3(from_item_all)]
pub struct Arguments {
    column: Option<String>,
    format: Option<String>,
    whole: bool,
    encoding: Option<String>,
    delimiter: Option<String>,
    header: Option<String>,
    quotes: Option<bool>,
    totals: Option<String>,
    bad_records: Option<String>,
}

impl Arguments {
    fn options(self) -> Result<Options> {
        fn parsed<T: FromStr<Err = Error>>(given: Option<String>) -> Result<Option<T>> {
            given.map(|given| given.parse()).transpose()
        }
        let table = TableOptions {
            delimiter: parsed(self.delimiter)?,
            header: parsed(self.header)?.unwrap_or_default(),
            quotes: self.quotes,
            totals: parsed(self.totals)?,
        };
        Ok(Options {
            column: self.column,
            format: parsed(self.format)?,
            whole: self.whole,
            encoding: parsed(self.encoding)?,
            table,
            bad_records: parsed(self.bad_records)?.unwrap_or_default(),
        })
    }
}

/// Converts an error. If its message names an option of the command line, a note gives the keyword.
fn to_exception(py: Python, error: Error) -> PyErr {
    let names_option = error.to_string().contains(" --");
    let error = raised(error);
    if names_option {
        let note = "read_documents takes such options as keywords: `--bad-records skip` is \
            bad_records=\"skip\", `--no-quotes` is quotes=False, and `--header no` is header=False";
        _ = error.add_note(py, note);
    }
    error
}

/// The files that `read_documents` was given, and its options.
#[pyclass(module = "lexloom._native", frozen)]
pub struct Corpus(Arc<corpus::Corpus>);

#[pymethods]
impl Corpus {
    #[new]
    fn new(py: Python, paths: Vec<PathBuf>, arguments: Arguments) -> PyResult<Self> {
        let options = arguments.options().map_err(raised)?;
        let corpus = abandonable(py, LONG, || corpus::Corpus::open(paths, options))?;
        Ok(Self(Arc::new(corpus.map_err(|error| to_exception(py, error))?)))
    }

    fn read(&self) -> PyResult<CorpusReader> {
        Ok(CorpusReader {
            corpus: Arc::clone(&self.0),
            pass: Some(Pass::start(&self.0, Position::default())?),
            last: Position::default(),
            bad_records: 0,
        })
    }
}

/// A reader, and the process in which its thread runs.
struct Pass {
    /// The mutex only makes the reader `Sync`, as a Python class must be. It is never locked.
    reader: Mutex<corpus::Reader>,
    process: u32,
}

impl Pass {
    fn start(corpus: &corpus::Corpus, after: Position) -> PyResult<Self> {
        let reader = corpus.reader(Reading { after, ..Reading::default() }).map_err(raised)?;
        Ok(Self { reader: Mutex::new(reader), process: std::process::id() })
    }
}

/// Yields a column for each few megabytes of documents.
#[pyclass(module = "lexloom._native")]
pub struct CorpusReader {
    corpus: Arc<corpus::Corpus>,
    pass: Option<Pass>,
    /// The position of the last document that was yielded.
    last: Position,
    #[pyo3(get)]
    bad_records: usize,
}

impl CorpusReader {
    /// A forked child lacks the reading thread, which may have held the locks of its channels. So
    /// the child can neither use nor drop its parent's reader.
    fn forget_inherited_pass(&mut self) {
        std::mem::forget(self.pass.take_if(|pass| pass.process != std::process::id()));
    }

    /// The reader of this process. In a forked child it goes on from where the parent was.
    fn reader(&mut self) -> PyResult<&mut corpus::Reader> {
        self.forget_inherited_pass();
        let pass = match self.pass.take() {
            Some(pass) => pass,
            None if self.corpus.files.iter().all(|path| path != "-" && path.is_file()) => {
                Pass::start(&self.corpus, self.last)?
            }
            None => {
                return Err(value_error("a forked child cannot go on reading its parent's pipe"));
            }
        };
        Ok(self.pass.insert(pass).reader.get_mut().expect("the lock is never taken"))
    }
}

impl Drop for CorpusReader {
    fn drop(&mut self) {
        self.forget_inherited_pass();
    }
}

#[pymethods]
impl CorpusReader {
    fn __iter__(slf: PyRef<Self>) -> PyRef<Self> {
        slf
    }

    fn __next__(&mut self, py: Python) -> PyResult<Option<Column>> {
        loop {
            py.check_signals()?;
            let reader = self.reader()?;
            let rejected_before = reader.rejected().count;
            let mut found = None;
            let read_batch = || {
                if !reader.wait(WAIT) {
                    return Ok(true);
                }
                // Without shards, a batch comes in one call.
                reader.next_batch(&mut |documents| {
                    found = Some((Column::copied(documents.texts)?, documents.last()));
                    Ok(())
                })
            };
            // A batch that was cancelled halfway would be lost, so each is read to its end.
            let has_more = interruptible(py, LONG, || cancel::ignore(read_batch))?;
            let rejected = reader.rejected().count - rejected_before;
            self.bad_records += rejected;
            if !has_more.map_err(|error| to_exception(py, error))? {
                return Ok(None);
            }
            if let Some((column, last)) = found {
                self.last = last;
                return Ok(Some(column));
            }
        }
    }
}
