//! The options that say how to read a CSV or TSV file.

use lexloom::corpus::{Delimiter, Header, TableOptions, Totals};
use serde::Serialize;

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
        // With neither flag, the reader decides by the file.
        let is_quoting_given = self.quotes || self.no_quotes;
        TableOptions {
            delimiter: self.delimiter,
            header: self.header.unwrap_or_default(),
            quotes: is_quoting_given.then_some(self.quotes),
            totals: self.totals,
        }
    }
}
