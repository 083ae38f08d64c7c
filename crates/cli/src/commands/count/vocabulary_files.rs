//! The files that say what a matrix's columns are, so that other documents can be counted into them.

use super::analysis::AnalysisOptions;
use crate::destination::Sources;
use crate::escape;
use lexloom::corpus::Input;
use lexloom::corpus::write::shards::VOCABULARY;
use lexloom::corpus::write::{BulkWriter, Written, npy};
use lexloom::unstable::core::files::{follow_links, is_at};
use lexloom::unstable::tables::hash::Hasher;
use lexloom::unstable::tables::words::WordTable;
use lexloom::{Batch, Error, ErrorKind, Result, Target, Vocabulary};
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

/// How a vocabulary was learnt. A list of terms that was written by hand has no such record.
#[derive(Default, serde::Serialize, serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Training {
    /// The options that shape terms, where they were not at their defaults.
    options: BTreeMap<String, String>,
    /// With `--tfidf`, a hash of the terms in the order of their weights.
    #[serde(skip_serializing_if = "Option::is_none")]
    terms_hash: Option<String>,
}

pub struct VocabularyFiles {
    /// A line for each term.
    pub terms: PathBuf,
    /// Only with `--tfidf`.
    idf: PathBuf,
    /// The [`Training`]. With other options a test set's counts would be wrong.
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
        if !self.needs_record(columns, analysis) {
            unused.push(self.options.clone());
        }
        unused
    }

    /// In a folder of shards, the manifest is enough to show that the defaults were used.
    fn needs_record(&self, columns: &Columns, analysis: &AnalysisOptions) -> bool {
        let is_in_shards =
            self.terms.ends_with(VOCABULARY) && self.terms.with_file_name("run.json").exists();
        !is_in_shards || columns.idf.is_some() || !analysis.given().is_empty()
    }

    pub fn write(&self, columns: &Columns, analysis: &AnalysisOptions) -> Result<Vec<Written>> {
        let terms = columns.vocabulary.terms();
        let mut written = vec![BulkWriter::with(&self.terms, |out| write_terms(terms, out))?];
        if let Some(idf) = &columns.idf {
            written.push(npy::write(&self.idf, idf)?);
        }
        if self.needs_record(columns, analysis) {
            let terms_hash = columns.idf.is_some().then(|| hash_of(terms));
            let training = Training { options: analysis.given(), terms_hash };
            written.push(BulkWriter::with(&self.options, |out| {
                Ok(writeln!(out, "{:#}", serde_json::json!(training))?)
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
        let training = self.read_training()?;
        if let Some(training) = &training {
            self.check_options(training, analysis)?;
        }
        let idf = wants_idf.then(|| self.read_idf(terms.len())).transpose()?;
        if wants_idf
            && let Some(learnt) = training.and_then(|training| training.terms_hash)
            && learnt != hash_of(&terms)
        {
            let error = invalid(
                "these terms were edited or reordered, and no longer fit their weights",
                &self.terms,
            );
            return Err(error.with_help("restore the file, or leave out --tfidf"));
        }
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

    fn read_training(&self) -> Result<Option<Training>> {
        if self.options.exists() {
            return read_json(&self.options).map(Some);
        }
        // The manifests of version 0.1.0 list no vocabulary, and that version kept no options.
        let manifest = read_json::<serde_json::Value>(&self.terms.with_file_name("manifest.json"));
        let is_listed = manifest.is_ok_and(|manifest| manifest["files"][0]["name"] == VOCABULARY);
        Ok((is_listed && self.terms.ends_with(VOCABULARY)).then(Training::default))
    }

    fn check_options(&self, training: &Training, analysis: &AnalysisOptions) -> Result<()> {
        let given = analysis.given();
        for (option, value) in &training.options {
            if given.get(option) != Some(value) {
                let message = format!("this vocabulary was learnt with {option} {value}");
                return Err(
                    invalid(message.trim_end(), &self.terms).with_help("pass the same option here")
                );
            }
        }
        if let Some(option) = given.keys().find(|option| !training.options.contains_key(*option)) {
            let message = format!("this vocabulary was learnt without {option}");
            return Err(invalid(&message, &self.terms).with_help("leave that option out here"));
        }
        Ok(())
    }
}

fn read_json<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T> {
    let value = std::fs::read(path).and_then(|json| Ok(serde_json::from_slice(&json)?));
    value.map_err(|error| Error::from(error).in_file(path.display()))
}

/// A hash of the terms and their order. The file's line ends and escapes make no difference to it.
fn hash_of(terms: &Batch) -> String {
    let mut hash = 0;
    for term in terms.iter() {
        hash = Hasher { seed: [0x243F_6A88_85A3_08D3, 0x1319_8A2E_0370_7344 ^ hash] }.hash(term);
    }
    format!("{hash:016x}")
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
    let text = lexloom::unstable::core::text::utf8(&bytes, lexloom::Place::START)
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
