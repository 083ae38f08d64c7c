//! Finds a table's delimiter and header in its first rows.

use super::rows::{Dialect, RowStart, Rows, is_line_break};
use super::{Header, IsHeader, Separator, TableOptions};
use crate::input::Stream;
use lexloom_core::Result;
use memchr::{memchr, memchr_iter, memchr2};

/// The rows that are looked at.
const SAMPLE: usize = 20;
/// Where several fit equally, the first wins: a comma is the likeliest to be part of a cell.
pub const DELIMITERS: [u8; 4] = *b"\t;|,";
/// A table of one column has no delimiter, and this is no byte of UTF-8.
const NO_DELIMITER: u8 = 0xFF;

/// How a table is written, and its first row.
pub struct Beginning {
    pub dialect: Dialect,
    pub has_crlf: bool,
    pub start: RowStart,
    pub is_header: bool,
    /// The cells of the header. Without one, those of the first row that is not a title.
    pub names: Vec<String>,
    /// A row that would do as the header, if it did not come below other rows.
    pub later_header: Option<usize>,
}

struct SampleRow {
    start: RowStart,
    cells: Vec<String>,
    is_padded: bool,
}

impl SampleRow {
    fn is_title(&self) -> bool {
        self.cells.iter().filter(|cell| !cell.is_empty()).count() < 2
    }
}

/// Returns `None` for a blank file.
pub fn find(
    head: &[u8],
    separator: Separator,
    options: &TableOptions,
    is_header: IsHeader,
) -> Result<Option<Beginning>> {
    let first_break = memchr2(b'\r', b'\n', head).unwrap_or(head.len());
    let breaks = head[first_break..].iter().take_while(|&&byte| is_line_break(byte)).count();
    let breaks = &head[first_break..][..breaks];
    let line_end = if breaks.is_empty() || breaks.contains(&b'\n') { b'\n' } else { b'\r' };
    // Excel names its delimiter on a line of its own.
    let declared = match head[..first_break] {
        [b's', b'e', b'p', b'=', delimiter] => Some(delimiter),
        _ => None,
    };
    let line = match options.header {
        Header::Line(line) => line.max(1),
        _ => 1,
    };
    let line = line.max(1 + usize::from(declared.is_some()));
    let mut line_starts = [0].into_iter().chain(memchr_iter(line_end, head).map(|end| end + 1));
    let Some(offset) = line_starts.nth(line - 1) else {
        return match options.header {
            Header::Line(_) => Err(crate::invalid(format!("the first lines have no line {line}"))),
            _ => Ok(None),
        };
    };

    let given = options.delimiter.map(|delimiter| delimiter.0).or(declared);
    let mut best = None;
    for delimiter in given.map_or(DELIMITERS.to_vec(), |delimiter| vec![delimiter]) {
        let has_quotes = options.quotes != Some(false);
        let dialect = Dialect { delimiter, has_quotes, is_padded: false, line_end };
        let rows = sample(head, dialect, RowStart { offset, line })?;
        if rows.is_empty() {
            continue;
        }
        let recognized = recognized_header(&rows, options.header, is_header);
        let fit = match recognized {
            Some(header) => header.cells.len(),
            // Only its header can show that a file which is called TSV is none.
            None if separator == Separator::Tab && given.is_none() && delimiter != b'\t' => {
                continue;
            }
            None => rows.iter().filter(|row| row.cells.len() > 1).count(),
        };
        let score = Some((recognized.is_some(), fit));
        if best.as_ref().map(|(score, _)| *score) >= score {
            continue;
        }
        let first = recognized.unwrap_or(&rows[0]);
        let named = match (recognized, options.header) {
            (None, Header::Detect) => rows.iter().find(|row| !row.is_title()).unwrap_or(first),
            _ => first,
        };
        let has_header = recognized.is_some() || matches!(options.header, Header::Line(_));
        let is_one_column = recognized.is_some() && fit == 1 && options.delimiter.is_none();
        let beginning = Beginning {
            dialect: Dialect {
                delimiter: if is_one_column { NO_DELIMITER } else { delimiter },
                is_padded: first.is_padded && has_header,
                ..dialect
            },
            has_crlf: breaks.starts_with(b"\r") && line_end == b'\n',
            start: first.start,
            is_header: has_header,
            names: named.cells.clone(),
            later_header: rows.iter().find(|row| is_header(&row.cells)).map(|row| row.start.line),
        };
        best = score.map(|score| (score, beginning));
    }
    Ok(best.map(|(_, beginning)| beginning))
}

/// The first row that `is_header` accepts, if only titles come before it.
fn recognized_header<'a>(
    rows: &'a [SampleRow],
    header: Header,
    is_header: IsHeader,
) -> Option<&'a SampleRow> {
    if header == Header::None {
        return None;
    }
    for (rank, row) in rows.iter().enumerate() {
        // Among the rows of one column, a title cannot be told from data.
        if is_header(&row.cells) && (rank == 0 || row.cells.len() > 1) {
            return Some(row);
        }
        if header != Header::Detect || !row.is_title() {
            break;
        }
    }
    None
}

/// The first rows that are not blank, with their cells trimmed.
fn sample(head: &[u8], dialect: Dialect, start: RowStart) -> Result<Vec<SampleRow>> {
    let mut rows = Rows::new(Stream::new(&head[start.offset..]), dialect, start);
    let mut sample = Vec::new();
    while sample.len() < SAMPLE && rows.advance()? {
        if rows.is_blank() {
            continue;
        }
        let is_padded = memchr(dialect.delimiter, rows.raw()).is_some()
            && rows.cells().skip(1).all(|cell| cell.starts_with(b" "));
        let name = |cell: &[u8]| {
            let cell = String::from_utf8_lossy(cell);
            // After a space the parser has taken a quote for text.
            let cell = if is_padded { cell.trim().trim_matches('"') } else { cell.trim() };
            cell.to_owned()
        };
        sample.push(SampleRow {
            start: rows.start,
            cells: rows.cells().map(name).collect(),
            is_padded,
        });
    }
    Ok(sample)
}
