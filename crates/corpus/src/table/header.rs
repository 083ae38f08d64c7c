//! Finds a table's delimiter and header in its first rows.

use super::options::{Header, TableOptions};
use super::rows::{Dialect, RowStart, Rows, is_line_break};
use crate::input::Stream;
use lexloom_core::Result;
use memchr::{memchr, memchr_iter, memchr2};

/// The number of rows that are examined.
const SAMPLE_ROWS: usize = 20;
/// The delimiters that are tried. If several fit equally well, the first wins. The comma comes last
/// because it is the likeliest to be part of a cell.
pub const DELIMITERS: [u8; 4] = *b"\t;|,";
/// The delimiter for a table of one column. This byte never occurs in UTF-8.
const NO_DELIMITER: u8 = 0xFF;

/// What the name of a file says about its delimiter.
#[derive(Clone, Copy, PartialEq)]
pub enum Separator {
    Any,
    Tab,
}

/// Decides whether a row's trimmed cells are the column names that the caller expects. The second
/// argument is a sample of the rows below it.
pub type IsHeader<'a> = &'a dyn Fn(&[String], &[SampleRow]) -> bool;

/// What the first rows of a table show about it.
pub struct Detected {
    pub dialect: Dialect,
    pub has_crlf: bool,
    /// Where the header starts, or else the first row.
    pub start: RowStart,
    pub is_header: bool,
    /// The cells of the header. Without one, those of an early row that is like the others.
    pub names: Vec<String>,
    /// The line of a row that looks like the header, even if other rows come before it.
    pub later_header: Option<usize>,
    /// The first rows that are not blank, from below the header if there is one.
    pub sample: Vec<SampleRow>,
}

/// One of a table's first rows.
pub struct SampleRow {
    start: RowStart,
    /// The cells, without white space around them.
    pub cells: Vec<String>,
    is_padded: bool,
}

impl SampleRow {
    /// Whether the row could be a title above the table, which has at most one cell with text.
    fn is_title(&self) -> bool {
        self.cells.iter().filter(|cell| !cell.is_empty()).count() < 2
    }
}

/// The first rows as they read with one delimiter.
struct Candidate {
    dialect: Dialect,
    rows: Vec<SampleRow>,
    /// The index of the row that has the expected names.
    header: Option<usize>,
}

impl Candidate {
    /// A delimiter that reveals the header beats one that does not. If both do, the wider header wins.
    /// If neither does, the delimiter that splits more rows wins.
    fn is_better_than(&self, other: &Self) -> bool {
        match (self.header, other.header) {
            (Some(ours), Some(theirs)) => {
                self.rows[ours].cells.len() > other.rows[theirs].cells.len()
            }
            (Some(_), None) => true,
            (None, Some(_)) => false,
            (None, None) => self.split_rows() > other.split_rows(),
        }
    }

    fn split_rows(&self) -> usize {
        self.rows.iter().filter(|row| row.cells.len() > 1).count()
    }

    fn into_detected(
        self,
        options: &TableOptions,
        is_header: IsHeader,
        has_crlf: bool,
    ) -> Detected {
        let Self { mut dialect, mut rows, header } = self;
        let has_header = header.is_some() || matches!(options.header, Header::Line(_));
        let first_index = header.unwrap_or(0);
        let first = &rows[first_index];
        let named = if has_header {
            first
        } else if options.header == Header::Detect {
            rows.iter().find(|row| !row.is_title()).unwrap_or(first)
        } else {
            let width = most_common(rows.iter().map(|row| row.cells.len()), first.cells.len());
            rows.iter().find(|row| Some(row.cells.len()) == width).unwrap_or(first)
        };
        if header.is_some() && first.cells.len() == 1 && options.delimiter.is_none() {
            dialect.delimiter = NO_DELIMITER;
        }
        dialect.is_padded = first.is_padded && has_header;
        let later_header = (0..rows.len()).find(|&at| is_header(&rows[at].cells, &rows[at + 1..]));
        Detected {
            dialect,
            has_crlf,
            start: first.start,
            is_header: has_header,
            names: named.cells.clone(),
            later_header: later_header.map(|at| rows[at].start.line),
            sample: rows.split_off(first_index + usize::from(has_header)),
        }
    }
}

/// Detects the dialect and the header in `head`, the start of a file. Returns `None` if it is blank.
pub fn find(
    head: &[u8],
    separator: Separator,
    options: &TableOptions,
    is_header: IsHeader,
) -> Result<Option<Detected>> {
    let first_break = memchr2(b'\r', b'\n', head).unwrap_or(head.len());
    let breaks = head[first_break..].iter().take_while(|&&byte| is_line_break(byte)).count();
    let breaks = &head[first_break..][..breaks];
    let line_end = if breaks.is_empty() || breaks.contains(&b'\n') { b'\n' } else { b'\r' };
    let has_crlf = breaks.starts_with(b"\r") && line_end == b'\n';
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
    let mut best: Option<Candidate> = None;
    for delimiter in given.map_or(DELIMITERS.to_vec(), |delimiter| vec![delimiter]) {
        let has_quotes = options.quotes != Some(false);
        let dialect = Dialect { delimiter, has_quotes, is_padded: false, line_end };
        let rows = sample(head, dialect, RowStart { offset, line })?;
        let header = recognized_header(&rows, options.header, is_header);
        // If the name says TSV, another delimiter is accepted only when it reveals the header.
        let contradicts_name = separator == Separator::Tab && given.is_none() && delimiter != b'\t';
        if rows.is_empty() || (contradicts_name && header.is_none()) {
            continue;
        }
        let candidate = Candidate { dialect, rows, header };
        if best.as_ref().is_none_or(|best| candidate.is_better_than(best)) {
            best = Some(candidate);
        }
    }
    Ok(best.map(|best| best.into_detected(options, is_header, has_crlf)))
}

/// The index of the first row that `is_header` accepts, if only titles come before it.
fn recognized_header(rows: &[SampleRow], header: Header, is_header: IsHeader) -> Option<usize> {
    if header == Header::None {
        return None;
    }
    for (index, row) in rows.iter().enumerate() {
        // Among the rows of one column, a title cannot be told from data.
        if is_header(&row.cells, &rows[index + 1..]) && (index == 0 || row.cells.len() > 1) {
            return Some(index);
        }
        if header != Header::Detect || !row.is_title() {
            break;
        }
    }
    None
}

/// The most frequent of `widths`. A tie goes to `preferred`.
pub fn most_common(widths: impl Iterator<Item = usize>, preferred: usize) -> Option<usize> {
    let widths: Vec<usize> = widths.collect();
    let count = |width: usize| widths.iter().filter(|&&other| other == width).count();
    let most_frequent = widths.iter().copied().max_by_key(|&width| count(width))?;
    Some(if count(preferred) == count(most_frequent) { preferred } else { most_frequent })
}

/// The first rows that are not blank, with their cells trimmed.
fn sample(head: &[u8], dialect: Dialect, start: RowStart) -> Result<Vec<SampleRow>> {
    let mut rows = Rows::new(Stream::new(&head[start.offset..]), dialect, start);
    let mut sample = Vec::new();
    while sample.len() < SAMPLE_ROWS && rows.advance()? {
        if rows.is_blank() {
            continue;
        }
        let is_padded = memchr(dialect.delimiter, rows.raw()).is_some()
            && rows.cells().skip(1).all(|cell| cell.starts_with(b" "));
        let name = |cell: &[u8]| {
            let cell = String::from_utf8_lossy(cell);
            // The parser does not take a quotation mark after a space as the start of a quote.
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
