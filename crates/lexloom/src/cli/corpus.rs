//! The options of the commands that read documents.

pub use lexloom_corpus::{Corpus, Documents, Position, Reading, TextUnit};

use crate::Result;
use clap::ValueEnum;
use indicatif::{ProgressBar, ProgressStyle};
use lexloom_corpus::{Format, Options, Progress};
use serde::Serialize;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

#[derive(clap::Args, Default, Serialize)]
pub struct CorpusOptions {
    /// Text, JSON Lines, CSV, TSV or Parquet files, perhaps ending in .gz or .zst, or folders of
    /// them; - or none at all for standard input
    #[arg(value_name = "FILE")]
    #[serde(skip)]
    pub files: Vec<PathBuf>,
    /// The column or key that holds the text [default: text]
    #[arg(short, long, value_name = "NAME")]
    column: Option<String>,
    /// The format of all files [default: by the ending of each]
    #[arg(short, long, value_enum)]
    format: Option<Named>,
    /// In CSV and TSV, take quotation marks as text
    #[arg(long)]
    no_quotes: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum, Serialize)]
enum Named {
    Text,
    #[value(alias = "ndjson")]
    Jsonl,
    Csv,
    #[value(alias = "tab")]
    Tsv,
    #[value(alias = "pq")]
    Parquet,
}

impl CorpusOptions {
    pub fn of(files: &[PathBuf]) -> Self {
        Self { files: files.to_vec(), ..Self::default() }
    }

    pub fn find(&self, unit: TextUnit) -> Result<Arc<Corpus>> {
        let format = self.format.map(|named| match named {
            Named::Text => Format::Text,
            Named::Jsonl => Format::Jsonl,
            Named::Csv => Format::Csv,
            Named::Tsv => Format::Tsv,
            Named::Parquet => Format::Parquet,
        });
        let options = Options { column: self.column.clone(), format, no_quotes: self.no_quotes };
        let corpus = options.find(&self.files, unit)?;
        Ok(Arc::new(corpus.with_progress(Bar::default())))
    }
}

/// A progress bar on standard error, which appears once the reading starts.
#[derive(Default)]
struct Bar(OnceLock<ProgressBar>);

impl Progress for Bar {
    fn start(&self, total_bytes: u64) {
        let template = "{wide_bar} {bytes}/{total_bytes} {bytes_per_sec}";
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        self.0.get_or_init(|| ProgressBar::new(total_bytes).with_style(style));
    }

    fn advance(&self, bytes: u64) {
        if let Some(bar) = self.0.get() {
            bar.inc(bytes);
        }
    }

    fn finish(&self) {
        if let Some(bar) = self.0.get() {
            bar.finish_and_clear();
        }
    }
}
