//! CSV and TSV with a header, as programs and spreadsheets save them.

use super::lines::drop_carriage_returns;
use super::parts::{Feed, PART};
use super::{MAX_RECORD, invalid, no_such_column, too_long};
use crate::input::Input;
use csv::{ByteRecord, ReaderBuilder};
use lexloom_core::{Error, Place, Result, Text};
use memchr::{memchr_iter, memchr2, memmem};
use std::io::{self, Read};

/// The bytes in which the header must end.
const HEAD: u64 = 1 << 20;
/// A table of one column has no delimiter, and this is no byte of UTF-8.
const NO_DELIMITER: u8 = 0xFF;

/// The wanted column, the delimiters that the table may have, and whether cells may be quoted.
type Dialect<'a> = (&'a str, &'a [u8], bool);

struct Header {
    delimiter: u8,
    /// Where its row starts.
    offset: usize,
    names: Vec<String>,
}

pub fn read(mut file: impl Read, input: &Input, dialect: Dialect, feed: &mut Feed) -> Result<()> {
    let ((column, _, has_quotes), mut head) = (dialect, Vec::new());
    file.by_ref().take(HEAD).read_to_end(&mut head)?;
    let Some(Header { delimiter, offset, names }) = header(&head, dialect)? else { return Ok(()) };
    let wanted = names.iter().position(|name| name == column).expect("it was found by this");
    let line_end =
        memchr2(b'\r', b'\n', &head[offset..]).map_or(&[][..], |at| &head[offset + at..]);
    let is_windows = line_end.starts_with(b"\r\n");
    let breaker = if line_end.starts_with(b"\r") && !is_windows { b'\r' } else { b'\n' };
    let line = 1 + memchr_iter(breaker, &head[..offset]).count();
    let source = (&head[offset..]).chain(file);
    let mut rows = builder(delimiter, has_quotes).from_reader(Watched {
        source,
        breaker,
        unread: Vec::new(),
        done: 0,
        offset: 0,
        line,
    });
    let (mut row, mut text, mut is_header) = (ByteRecord::new(), Vec::new(), true);
    loop {
        let outcome = rows.read_byte_record(&mut row);
        let end = rows.position().byte();
        let (line, raw) = rows.get_mut().take_row(end);
        let blame = |error: Error| input.blame_line(error, line);
        if !outcome.map_err(|error| blame(invalid(error.to_string())))? {
            return Ok(());
        } else if has_quotes && !is_well_quoted(raw, delimiter) {
            let help = match memmem::find(raw, br#"\""#) {
                Some(_) => "double the marks inside it; Spark does so with the option escape='\"'",
                None => "double the marks inside it, or pass --no-quotes if no cell is quoted",
            };
            return Err(blame(invalid(
                "a cell of this row opens a quote, and does not end with it",
            ))
            .with_help(help));
        } else if std::mem::take(&mut is_header)
            || raw.iter().all(|&byte| byte == delimiter || b"\r\n".contains(&byte))
            || (names.len() > 1 && raw.trim_ascii().is_empty())
        {
            continue;
        } else if row.len() != names.len() {
            let message =
                format!("this row has {} cells, and the header {}", row.len(), names.len());
            return Err(blame(invalid(message)));
        }
        if is_windows && row[wanted].contains(&b'\r') {
            row[wanted].clone_into(&mut text);
            drop_carriage_returns(&mut text);
            feed.add(&text, line)?;
        } else {
            feed.add(&row[wanted], line)?;
        }
    }
}

fn builder(delimiter: u8, has_quotes: bool) -> ReaderBuilder {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(delimiter).quoting(has_quotes).has_headers(false).flexible(true);
    builder.buffer_capacity(PART);
    builder
}

fn is_blank(row: &ByteRecord) -> bool {
    row.as_slice().trim_ascii().is_empty()
}

/// The first row that names the column, under the delimiter that gives it the most cells. Only
/// titles may come before it. A blank file has none.
fn header(head: &[u8], (column, delimiters, has_quotes): Dialect) -> Result<Option<Header>> {
    let mut candidates = Vec::new();
    for &delimiter in delimiters {
        let rows = builder(delimiter, has_quotes).from_reader(head).into_byte_records();
        for (rank, row) in rows.flatten().filter(|row| !is_blank(row)).take(20).enumerate() {
            let names = row.iter().map(|name| String::from_utf8_lossy(name).trim().to_owned());
            let names: Vec<_> = names.collect();
            let has_column = names.iter().any(|name| name == column);
            let is_title = names.iter().filter(|name| !name.is_empty()).count() < 2;
            let start = row.position().map_or(0, |position| position.byte() as usize);
            let offset = start + leading_breaks(&head[start..]);
            let delimiter = if names.len() > 1 { delimiter } else { NO_DELIMITER };
            // Among the rows of one column, a title cannot be told from a document.
            let may_be_header = rank == 0 || names.len() > 1 || head.starts_with(b"sep=");
            candidates.push((has_column && may_be_header, Header { delimiter, offset, names }));
            if has_column || !is_title {
                break;
            }
        }
    }
    let rank = |(is_found, header): &(bool, Header)| (*is_found, header.names.len());
    let Some((is_found, best)) = candidates.into_iter().rev().max_by_key(rank) else {
        return Ok(None);
    };
    let error = match best.names.iter().filter(|name| *name == column).count() {
        1 if is_found => return Ok(Some(best)),
        2.. => invalid(format!("several columns are called {column:?}")),
        _ => {
            let row = memchr2(b'\r', b'\n', head).unwrap_or(0);
            lexloom_core::text::utf8(&head[..row], Place::START)?;
            no_such_column(column, &best.names)
        }
    };
    Err(error.at(Text::Utf8(head), Place::START, best.offset..best.offset))
}

fn leading_breaks(bytes: &[u8]) -> usize {
    bytes.iter().take_while(|byte| b"\r\n".contains(byte)).count()
}

/// Keeps the bytes of the row in hand. The library takes any quoting, and would join rows in silence.
struct Watched<R> {
    source: R,
    /// What ends a line.
    breaker: u8,
    unread: Vec<u8>,
    /// The bytes of `unread` that belong to earlier rows; and the offset and the line after them.
    done: usize,
    offset: u64,
    line: usize,
}

impl<R: Read> Read for Watched<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.unread.drain(..std::mem::take(&mut self.done));
        if self.unread.len() > MAX_RECORD {
            return Err(io::Error::other(too_long()));
        }
        let len = self.source.read(buffer)?;
        self.unread.extend_from_slice(&buffer[..len]);
        Ok(len)
    }
}

impl<R> Watched<R> {
    /// Moves past the row that ends at `end`. Gives its line and its bytes.
    fn take_row(&mut self, end: u64) -> (usize, &[u8]) {
        let len = (end - std::mem::replace(&mut self.offset, end)) as usize;
        let bytes = &self.unread[self.done..][..len];
        let (breaks, row) = bytes.split_at(leading_breaks(bytes));
        let line = self.line + memchr_iter(self.breaker, breaks).count();
        (self.done, self.line) = (self.done + len, line + memchr_iter(self.breaker, row).count());
        (line, row)
    }
}

/// Whether each cell that starts with a quotation mark ends with the one that closes it.
fn is_well_quoted(row: &[u8], delimiter: u8) -> bool {
    let mut is_inside = false;
    let mut marks = memchr_iter(b'"', row);
    while let Some(at) = marks.next() {
        match row.get(at + 1) {
            _ if !is_inside => is_inside = at == 0 || row[at - 1] == delimiter,
            Some(b'"') => _ = marks.next(),
            Some(next) if ![delimiter, b'\r', b'\n'].contains(next) => return false,
            _ => is_inside = false,
        }
    }
    !is_inside
}
