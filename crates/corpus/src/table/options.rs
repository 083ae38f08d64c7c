//! The options for CSV and TSV files.

use crate::invalid;
use lexloom_core::{Error, Result};
use serde::Serialize;
use std::str::FromStr;

/// How to read CSV and TSV.
///
/// A setting that is left at its default is detected from the file. If the file is ambiguous, reading
/// fails with an error that names the setting.
///
/// ```
/// use lexloom_corpus::{Header, Options, TableOptions};
///
/// let delimiter = Some(";".parse()?);
/// let table = TableOptions { delimiter, header: Header::None, ..TableOptions::default() };
/// let options = Options { table, column: Some("2".into()), ..Options::default() };
/// # Ok::<(), lexloom_corpus::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TableOptions {
    /// What separates cells. By default it is a tab or one of `;`, `|` and `,`.
    pub delimiter: Option<Delimiter>,
    /// Where the names of the columns are.
    pub header: Header,
    /// Whether a cell may be quoted. If not, quotation marks are text.
    pub quotes: Option<bool>,
    /// What becomes of a last row that is labelled as a total. By default it is an error.
    pub totals: Option<Totals>,
}

/// The ASCII character between cells. It is parsed from itself, or from `tab` or `\t`.
///
/// ```
/// use lexloom_corpus::Delimiter;
///
/// assert_eq!("tab".parse::<Delimiter>()?, "\t".parse()?);
/// assert!("::".parse::<Delimiter>().is_err());
/// # Ok::<(), lexloom_corpus::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Delimiter(pub(crate) u8);

impl FromStr for Delimiter {
    type Err = Error;

    fn from_str(given: &str) -> Result<Self> {
        match given.as_bytes() {
            b"tab" | br"\t" => Ok(Self(b'\t')),
            &[byte] if !b"\"\r\n".contains(&byte) => Ok(Self(byte)),
            _ => Err(invalid("a delimiter is `tab` or one ASCII character, and no quotation mark")),
        }
    }
}

/// Where a table's header is. It is parsed from `yes`, `no` or the number of a line.
///
/// ```
/// use lexloom_corpus::Header;
///
/// assert_eq!("yes".parse::<Header>()?, Header::Line(1));
/// assert_eq!("3".parse::<Header>()?, Header::Line(3));
/// # Ok::<(), lexloom_corpus::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub enum Header {
    /// In the first row that has the expected names, if only titles come before it.
    #[default]
    Detect,
    /// Nowhere. The columns are called `1`, `2` and so on.
    None,
    /// In the first row at or below this line, counted from 1. The lines above are left out.
    Line(usize),
}

impl FromStr for Header {
    type Err = Error;

    fn from_str(given: &str) -> Result<Self> {
        match (given, given.parse()) {
            ("yes", _) => Ok(Self::Line(1)),
            ("no" | "none", _) => Ok(Self::None),
            (_, Ok(line @ 1..)) => Ok(Self::Line(line)),
            _ => Err(invalid("a header is `yes`, `no`, or the number of its line, from 1")),
        }
    }
}

/// What becomes of a row of totals. It is parsed from `skip` or `keep`.
///
/// ```
/// use lexloom_corpus::Totals;
///
/// assert_eq!("skip".parse::<Totals>()?, Totals::Skip);
/// # Ok::<(), lexloom_corpus::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Totals {
    /// It is left out.
    Skip,
    /// It is a row like any other.
    Keep,
}

impl FromStr for Totals {
    type Err = Error;

    fn from_str(given: &str) -> Result<Self> {
        match given {
            "skip" => Ok(Self::Skip),
            "keep" => Ok(Self::Keep),
            _ => Err(invalid("totals are `skip` or `keep`")),
        }
    }
}
