//! The files that say what a matrix's columns are, so that other documents can be counted into them.

use super::analysis::AnalysisOptions;
use super::fitted::Fitted;
use crate::destination::InputFiles;
use crate::escape;
use lexloom::corpus::Input;
use lexloom::corpus::write::Written;
use lexloom::unstable::core::files::{follow_links, is_same_file};
use lexloom::unstable::corpus::shards::VOCABULARY;
use lexloom::unstable::corpus::{BulkWriter, npy};
use lexloom::unstable::tables::hash::Hasher;
use lexloom::unstable::tables::word_table::WordTable;
use lexloom::{Batch, Error, ErrorKind, Result, Vocabulary};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

/// How a vocabulary was learnt. A list of terms that was written by hand has no such record.
#[derive(Default, serde::Serialize, serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct FitRecord {
    /// The options that shape terms, where they were not at their defaults.
    options: BTreeMap<String, String>,
    /// With `--tfidf`, a hash of the terms in the order of their weights.
    #[serde(skip_serializing_if = "Option::is_none")]
    terms_hash: Option<String>,
}

/// The paths of the three files of a vocabulary.
pub struct VocabularyFiles {
    /// A text file with a line for each term.
    pub terms: PathBuf,
    /// The weights, which exist only with `--tfidf`.
    idf: PathBuf,
    /// The [`FitRecord`]. It keeps a test set from being counted with other options.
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

    /// The files to remove when the matrix beside them gets other fitted, unless they are inputs.
    pub fn obsolete(&self, inputs: &InputFiles) -> Vec<PathBuf> {
        if self.all().iter().any(|path| inputs.contains(path)) {
            return Vec::new();
        }
        self.all().map(PathBuf::from).into()
    }

    /// The files that [`Self::write`] does not write, and that an earlier run may have left.
    pub fn unused(&self, fitted: &Fitted, analysis: &AnalysisOptions) -> Vec<PathBuf> {
        let mut unused = Vec::new();
        if fitted.idf.is_none() {
            unused.push(self.idf.clone());
        }
        if !self.needs_record(fitted, analysis) {
            unused.push(self.options.clone());
        }
        unused
    }

    /// Whether the [`FitRecord`] is written. A folder of shards leaves out an empty one, because its
    /// manifest already shows that the vocabulary was not written by hand.
    fn needs_record(&self, fitted: &Fitted, analysis: &AnalysisOptions) -> bool {
        let is_in_shards =
            self.terms.ends_with(VOCABULARY) && self.terms.with_file_name("run.json").exists();
        !is_in_shards || fitted.idf.is_some() || !analysis.non_defaults().is_empty()
    }

    pub fn write(&self, fitted: &Fitted, analysis: &AnalysisOptions) -> Result<Vec<Written>> {
        let terms = fitted.vocabulary.terms();
        let mut written = vec![BulkWriter::with(&self.terms, |out| write_terms(terms, out))?];
        if let Some(idf) = &fitted.idf {
            written.push(npy::write(&self.idf, idf)?);
        }
        if self.needs_record(fitted, analysis) {
            let terms_hash = fitted.idf.is_some().then(|| hash_of(terms));
            let record = FitRecord { options: analysis.non_defaults(), terms_hash };
            written.push(BulkWriter::with(&self.options, |out| {
                Ok(writeln!(out, "{:#}", serde_json::json!(record))?)
            })?);
        }
        Ok(written)
    }

    /// Reads the terms, and their weights if it `wants_idf`.
    pub fn read(&self, analysis: &AnalysisOptions, wants_idf: bool) -> Result<Fitted> {
        if !self.terms.exists() {
            let error = invalid("there is no such vocabulary", &self.terms);
            return Err(
                error.with_help("--vocabulary reads one, and --write-vocabulary writes one")
            );
        }
        // This stays open to detect a replacement below. A pipe cannot be opened twice.
        let opened = if self.terms.is_file() { File::open(&self.terms).ok() } else { None };
        let terms = read_terms(&self.terms)?;
        let record = self.read_record()?;
        if let Some(record) = &record {
            self.check_options(record, analysis)?;
        }
        let idf = if wants_idf { Some(self.read_idf(terms.len())?) } else { None };
        if wants_idf
            && let Some(learnt) = record.and_then(|record| record.terms_hash)
            && learnt != hash_of(&terms)
        {
            let error = invalid(
                "these terms were edited or reordered, and no longer fit their weights",
                &self.terms,
            );
            return Err(error.with_help("restore the file, or leave out --tfidf"));
        }
        // A writer moves the terms away before it touches the other two files. So if the terms are
        // still in place, all three came from one fit.
        if opened.is_some_and(|file| !is_same_file(&file, &self.terms)) {
            return Err(invalid("this file was replaced while it was read", &self.terms));
        }
        Ok(Fitted { vocabulary: Vocabulary::new(terms).into(), idf })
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

    fn read_record(&self) -> Result<Option<FitRecord>> {
        if self.options.exists() {
            return read_json(&self.options).map(Some);
        }
        // The manifests of version 0.1.0 list no vocabulary, and that version kept no options.
        let manifest = read_json::<serde_json::Value>(&self.terms.with_file_name("manifest.json"));
        let is_listed = manifest.is_ok_and(|manifest| manifest["files"][0]["name"] == VOCABULARY);
        Ok((is_listed && self.terms.ends_with(VOCABULARY)).then(FitRecord::default))
    }

    fn check_options(&self, record: &FitRecord, analysis: &AnalysisOptions) -> Result<()> {
        let given = analysis.non_defaults();
        for (option, value) in &record.options {
            if given.get(option) != Some(value) {
                let message = format!("this vocabulary was learnt with {option} {value}");
                return Err(
                    invalid(message.trim_end(), &self.terms).with_help("pass the same option here")
                );
            }
        }
        if let Some(option) = given.keys().find(|option| !record.options.contains_key(*option)) {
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

/// Replaces the extension `old` with `new`. Any other extension is kept, and `new` is added to it.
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
    let error_on_line = |message: &str, index: usize| {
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
            return Err(error_on_line("this line has no term", index));
        }
        if line.contains(['\t', '\r']) {
            return Err(error_on_line(
                "a line must hold one term, and no tab or carriage return",
                index,
            ));
        }
        if terms.push_with(|out| escape::parse_plain(line, out)).is_none() {
            return Err(error_on_line(
                r"this backslash starts no escape; write a backslash as \\",
                index,
            ));
        }
    }
    // Terms are numbered as they first appear, so one whose number is not its index is a repeat.
    let numbers = WordTable::default().number_all(&terms);
    if let Some(index) = (0..terms.len()).find(|&index| numbers[index] as usize != index) {
        return Err(error_on_line(
            &format!("this term is also on line {}", numbers[index] + 1),
            index,
        ));
    }
    Ok(terms)
}
