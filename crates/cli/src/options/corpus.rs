//! The options of the commands that read documents.

use crate::options::encoding::EncodingOption;
use crate::options::table::TableArguments;
use crate::progress::Reporter;
use lexloom::Result;
use lexloom::corpus::{BadRecords, Corpus, Format, Options};
use lexloom::unstable::corpus::expects_columns;
use serde::Serialize;
use std::path::PathBuf;
use std::sync::Arc;

#[derive(clap::Args, Default, Serialize)]
pub struct CorpusOptions {
    /// Text, JSON, CSV, TSV, Parquet or Arrow files, perhaps compressed, or folders or archives of
    /// them; - or none at all for standard input
    #[arg(value_name = "FILE")]
    #[serde(skip)]
    pub files: Vec<PathBuf>,
    /// The column or key that holds the text, such as body or meta.title [default: text]
    #[arg(short, long, value_name = "NAME")]
    column: Option<String>,
    /// The format of all files: text, jsonl, csv, tsv, parquet or arrow [default: by each one's name]
    #[arg(short, long)]
    format: Option<Format>,
    /// What becomes of a record that is malformed or has no text: error, skip or empty [default: error]
    #[arg(long, value_name = "HOW")]
    #[serde(skip_serializing_if = "Option::is_none")]
    bad_records: Option<BadRecords>,
    #[command(flatten)]
    #[serde(flatten)]
    encoding: EncodingOption,
    #[command(flatten)]
    #[serde(flatten)]
    table: TableArguments,
}

/// What counts as one document in a file of plain text.
#[derive(Clone, Copy)]
pub struct TextUnit {
    /// Whether each line is a document, as opposed to the whole file.
    pub is_line: bool,
    /// Whether the user asked for this unit, which implies that the files are plain text.
    pub is_explicit: bool,
}

impl CorpusOptions {
    /// The default options for these files.
    pub fn of(files: &[PathBuf]) -> Self {
        Self { files: files.to_vec(), ..Self::default() }
    }

    /// Finds the files, with the contents of folders. Nothing is read yet.
    pub fn open(&self, unit: TextUnit) -> Result<Arc<Corpus>> {
        let mut options = Options {
            column: self.column.clone(),
            format: self.format,
            whole: !unit.is_line,
            encoding: self.encoding.encoding,
            table: self.table.options(),
            bad_records: self.bad_records.unwrap_or_default(),
        };
        if unit.is_explicit && !expects_columns(&options) {
            options.format.get_or_insert(Format::Text);
        }
        let standard_input = [PathBuf::from("-")];
        let paths = if self.files.is_empty() { &standard_input[..] } else { &self.files };
        Ok(Arc::new(Corpus::open(paths, options)?.with_progress(Reporter::default())))
    }
}
