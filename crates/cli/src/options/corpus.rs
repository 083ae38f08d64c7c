//! The options of the commands that read documents.

pub use lexloom::corpus::{Corpus, Documents, Position, Reading};

use crate::options::table::{EncodingOption, TableArguments};
use anstyle::AnsiColor;
use indicatif::{ProgressBar, ProgressStyle};
use lexloom::Result;
use lexloom::corpus::{BadRecords, Format, Options, Progress, Rejected};
use serde::Serialize;
use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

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

/// What a document of plain text is, and whether the user has said so.
#[derive(Clone, Copy)]
pub struct TextUnit {
    pub is_line: bool,
    pub is_chosen: bool,
}

impl CorpusOptions {
    pub fn of(files: &[PathBuf]) -> Self {
        Self { files: files.to_vec(), ..Self::default() }
    }

    pub fn find(&self, unit: TextUnit) -> Result<Arc<Corpus>> {
        let mut options = Options {
            column: self.column.clone(),
            format: self.format,
            whole: !unit.is_line,
            encoding: self.encoding.encoding,
            table: self.table.options(),
            bad_records: self.bad_records.unwrap_or_default(),
        };
        if unit.is_chosen && !options.expects_columns() {
            options.format.get_or_insert(Format::Text);
        }
        let standard_input = [PathBuf::from("-")];
        let paths = if self.files.is_empty() { &standard_input[..] } else { &self.files };
        Ok(Arc::new(Corpus::open(paths, options)?.with_progress(Bar::default())))
    }
}

/// A progress bar on standard error, which appears once the reading starts.
#[derive(Default)]
struct Bar(OnceLock<ProgressBar>);

impl Progress for Bar {
    fn wants_bytes(&self) -> bool {
        std::io::stderr().is_terminal()
    }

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

    fn rejected(&self, rejected: &Rejected) {
        let Some(first) = &rejected.first else { return };
        let style = AnsiColor::Yellow.on_default().bold();
        let verb = if rejected.emptied > 0 { "emptied" } else { "skipped" };
        let records = match rejected.count {
            1 => "1 bad record".into(),
            count => format!("{count} bad records, of which this is the first"),
        };
        _ = writeln!(anstream::stderr(), "{style}warning{style:#}: {verb} {records}: {first}");
    }
}
