//! Options that several commands have for reading files.
//!
//! A folder of shards records them. Those that were not given are left out, as in older folders.

use lexloom::corpus::{Delimiter, Encoding, Header, TableOptions, Totals};
use serde::Serialize;

#[derive(clap::Args, Clone, Copy, Default, Serialize)]
pub struct EncodingOption {
    /// The encoding of text without a byte-order mark, such as cp1252 or utf-16le [default: utf-8]
    #[arg(long, value_name = "NAME")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub encoding: Option<Encoding>,
}

#[derive(clap::Args, Default, Serialize)]
pub struct TableArguments {
    /// In CSV and TSV, what separates cells: a character, or tab [default: found in the file]
    #[arg(long, value_name = "CHAR")]
    #[serde(skip_serializing_if = "Option::is_none")]
    delimiter: Option<Delimiter>,
    /// Whether a table has a header: yes, no, or the number of its line. Without one, columns are
    /// called 1, 2, …
    #[arg(long, value_name = "WHERE")]
    #[serde(skip_serializing_if = "Option::is_none")]
    header: Option<Header>,
    /// In a table, take quotation marks as text
    #[arg(long)]
    no_quotes: bool,
    /// In a table, take quotation marks as quoting, even if the file would also read without
    #[arg(long, conflicts_with = "no_quotes")]
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    quotes: bool,
    /// What becomes of a table's last row if it is labelled as a total: skip or keep
    #[arg(long, value_name = "HOW")]
    #[serde(skip_serializing_if = "Option::is_none")]
    totals: Option<Totals>,
}

impl TableArguments {
    pub fn options(&self) -> TableOptions {
        TableOptions {
            delimiter: self.delimiter,
            header: self.header.unwrap_or_default(),
            quotes: (self.quotes || self.no_quotes).then_some(self.quotes),
            totals: self.totals,
        }
    }
}
