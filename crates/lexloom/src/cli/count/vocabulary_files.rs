//! The files that say what a matrix's columns are, so that other documents can be counted into them.

use super::analysis::AnalysisOptions;
use crate::cli::destination::Sources;
use crate::cli::escape;
use crate::{Batch, Error, ErrorKind, Result, Target, Vocabulary};
use lexloom_core::files::{follow_links, is_at};
use lexloom_core::words::WordTable;
use lexloom_corpus::Input;
use lexloom_corpus::write::{BulkWriter, Written, npy};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// What `count` learns from documents.
pub struct Columns {
    pub vocabulary: Arc<Vocabulary>,
    /// With `--tfidf`, the weight of each term.
    pub idf: Option<Vec<f64>>,
}

impl Columns {
    pub fn target(&self) -> Target {
        Target::Fixed(Arc::clone(&self.vocabulary))
    }
}

pub struct VocabularyFiles {
    /// A line for each term.
    pub terms: PathBuf,
    /// Only with `--tfidf`.
    idf: PathBuf,
    /// The options that shape terms, if any were given. Without them a test set's counts would be wrong.
    options: PathBuf,
}

impl VocabularyFiles {
    /// The files that go with the list of terms at `terms`.
    pub fn at(terms: &Path) -> Self {
        let sibling = |ending| swap_ending(terms, "txt", ending);
        Self { terms: terms.into(), idf: sibling("idf.npy"), options: sibling("options.json") }
    }

    /// The files that a matrix has by default.
    pub fn beside(matrix: &Path) -> Self {
        Self::at(&swap_ending(matrix, "npz", "vocab.txt"))
    }

    pub fn all(&self) -> [&Path; 3] {
        [&self.terms, &self.idf, &self.options]
    }

    pub fn is_same(&self, other: &Self) -> bool {
        follow_links(&self.terms).ok() == follow_links(&other.terms).ok()
    }

    /// The files to remove when the matrix beside them gets other columns, unless they are inputs.
    pub fn obsolete(&self, sources: &Sources) -> Vec<PathBuf> {
        if self.all().iter().any(|path| sources.include(path)) {
            return Vec::new();
        }
        self.all().map(PathBuf::from).into()
    }

    /// The files that [`Self::write`] does not write, and that an earlier run may have left.
    pub fn unused(&self, columns: &Columns, analysis: &AnalysisOptions) -> Vec<PathBuf> {
        let mut unused = Vec::new();
        if columns.idf.is_none() {
            unused.push(self.idf.clone());
        }
        if analysis.given().is_empty() {
            unused.push(self.options.clone());
        }
        unused
    }

    pub fn write(&self, columns: &Columns, analysis: &AnalysisOptions) -> Result<Vec<Written>> {
        let terms = columns.vocabulary.terms();
        let mut written = vec![BulkWriter::with(&self.terms, |out| write_terms(terms, out))?];
        if let Some(idf) = &columns.idf {
            written.push(npy::write(&self.idf, idf)?);
        }
        let given = analysis.given();
        if !given.is_empty() {
            written.push(BulkWriter::with(&self.options, |out| {
                Ok(writeln!(out, "{:#}", serde_json::json!(given))?)
            })?);
        }
        Ok(written)
    }

    /// Reads the terms, and their weights if it `wants_idf`.
    pub fn read(&self, analysis: &AnalysisOptions, wants_idf: bool) -> Result<Columns> {
        if !self.terms.exists() {
            let error = invalid("there is no such vocabulary", &self.terms);
            return Err(
                error.with_help("--vocabulary reads one, and --write-vocabulary writes one")
            );
        }
        let opened = self.terms.is_file().then(|| File::open(&self.terms).ok()).flatten();
        let terms = read_terms(&self.terms)?;
        self.check_options(analysis)?;
        let idf = wants_idf.then(|| self.read_idf(terms.len())).transpose()?;
        // A commit takes the terms away before it touches the other two.
        if opened.is_some_and(|file| !is_at(&file, &self.terms)) {
            return Err(invalid("this file was replaced while it was read", &self.terms));
        }
        Ok(Columns { vocabulary: Vocabulary::new(terms).into(), idf })
    }

    fn read_idf(&self, terms: usize) -> Result<Vec<f64>> {
        let help = "write the vocabulary and its weights with `lexloom count --tfidf`";
        if !self.idf.exists() {
            return Err(
                invalid("the vocabulary's weights are not there", &self.idf).with_help(help)
            );
        }
        let idf = npy::read_reals(&self.idf)?;
        if idf.len() != terms {
            let message = format!("there are {} weights for {terms} terms", idf.len());
            return Err(invalid(&message, &self.idf).with_help(help));
        }
        Ok(idf)
    }

    fn check_options(&self, analysis: &AnalysisOptions) -> Result<()> {
        if !self.options.exists() {
            return Ok(());
        }
        let saved =
            std::fs::read(&self.options).and_then(|json| Ok(serde_json::from_slice(&json)?));
        let saved: BTreeMap<String, String> =
            saved.map_err(|error| Error::from(error).in_file(self.options.display()))?;
        let given = analysis.given();
        for (option, value) in saved {
            if given.get(option.as_str()) != Some(&value) {
                let message = format!("this vocabulary was learnt with {option} {value}");
                return Err(
                    invalid(message.trim_end(), &self.terms).with_help("pass the same option here")
                );
            }
        }
        Ok(())
    }
}

/// Puts `new` in the place of the ending `old`, or after any other.
fn swap_ending(path: &Path, old: &str, new: &str) -> PathBuf {
    if path.extension().is_some_and(|ending| ending == old) {
        path.with_extension(new)
    } else {
        path.with_added_extension(new)
    }
}

fn invalid(message: &str, path: &Path) -> Error {
    Error::new(ErrorKind::Invalid, message).in_file(path.display())
}

fn write_terms(terms: &Batch, out: &mut BulkWriter) -> Result<()> {
    let mut lines = Vec::new();
    for (column, mut term) in terms.iter().enumerate() {
        // At the start of the file, a reader would take this character for a byte-order mark.
        if column == 0
            && let Some(rest) = term.strip_prefix("\u{feff}".as_bytes())
        {
            lines.extend_from_slice(br"\ufeff");
            term = rest;
        }
        escape::plain(term, &mut lines);
        lines.push(b'\n');
        if lines.len() >= 1 << 16 {
            out.extend(&lines)?;
            lines.clear();
        }
    }
    out.extend(&lines)
}

fn read_terms(path: &Path) -> Result<Batch> {
    let input = Input::new(path);
    let mut bytes = Vec::new();
    input.open()?.read_to_end(&mut bytes).map_err(|error| input.blame(error))?;
    let text = lexloom_core::text::utf8(&bytes, crate::Place::START)
        .map_err(|error| input.blame(error))?;
    if text.is_empty() {
        return Err(invalid("this vocabulary has no terms", path));
    }
    let refuse = |message: &str, index: usize| {
        Error::new(ErrorKind::Invalid, message).in_file(format_args!(
            "{}:{}",
            input.name(),
            index + 1
        ))
    };
    let mut terms = Batch::default();
    for (index, line) in text.trim_end_matches(['\r', '\n']).split('\n').enumerate() {
        let line = line.strip_suffix('\r').unwrap_or(line);
        if line.is_empty() {
            return Err(refuse("this line has no term", index));
        }
        if line.contains(['\t', '\r']) {
            return Err(refuse("a line must hold one term, and no tab or carriage return", index));
        }
        if terms.push_with(|out| escape::parse_plain(line, out)).is_none() {
            return Err(refuse(r"this backslash starts no escape; write a backslash as \\", index));
        }
    }
    let numbers = WordTable::default().number_all(&terms);
    if let Some(index) = (0..terms.len()).find(|&index| numbers[index] as usize != index) {
        return Err(refuse(&format!("this term is also on line {}", numbers[index] + 1), index));
    }
    Ok(terms)
}
