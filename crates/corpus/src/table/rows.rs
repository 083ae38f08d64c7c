//! Splitting bytes into rows of cells, once the dialect is known.

use crate::input::{Stream, grow};
use crate::invalid;
use csv_core::ReadRecordResult;
use lexloom_core::{Error, Place, Result, Text};
use memchr::{memchr, memchr_iter};

/// How a table is written.
#[derive(Clone, Copy)]
pub struct Dialect {
    pub delimiter: u8,
    pub has_quotes: bool,
    /// Whether a space follows each delimiter, and is no part of the next cell.
    pub is_padded: bool,
    /// The byte by which lines are counted.
    pub line_end: u8,
}

/// Where a row starts in its file.
#[derive(Clone, Copy)]
pub struct RowStart {
    pub offset: usize,
    pub line: usize,
}

/// A cursor over rows. It accepts any quoting and any number of cells, and validates nothing.
pub struct Rows<'a> {
    stream: Stream<'a>,
    parser: csv_core::Reader,
    pub dialect: Dialect,
    /// Where the current row is.
    pub start: RowStart,
    /// The number of empty lines just above the current row.
    pub blank_lines: usize,
    /// The current row's length in the file, including the byte that ends it.
    raw_len: usize,
    /// The row's cells without their quotes, and the end of each. Only the first `width` count.
    cells: Vec<u8>,
    ends: Vec<usize>,
    width: usize,
}

pub fn is_line_break(byte: u8) -> bool {
    byte == b'\r' || byte == b'\n'
}

impl<'a> Rows<'a> {
    /// `stream` has been consumed up to `start`.
    pub fn new(stream: Stream<'a>, dialect: Dialect, start: RowStart) -> Self {
        let mut builder = csv_core::ReaderBuilder::new();
        let parser = builder.delimiter(dialect.delimiter).quoting(dialect.has_quotes).build();
        let (cells, ends) = (vec![0; 256], vec![0; 16]);
        Self { stream, parser, dialect, start, blank_lines: 0, raw_len: 0, cells, ends, width: 0 }
    }

    /// Moves to the next row, and returns false if there is none.
    pub fn advance(&mut self) -> Result<bool> {
        let row_lines = memchr_iter(self.dialect.line_end, self.raw()).count();
        let next_line = self.start.line + row_lines + usize::from(self.raw_len > 0);
        let raw_len = std::mem::take(&mut self.raw_len);
        self.skip(raw_len);
        loop {
            let bytes = self.stream.buffered();
            let breaks = bytes.iter().take_while(|&&byte| is_line_break(byte)).count();
            let has_row = breaks < bytes.len();
            self.skip(breaks);
            if has_row {
                break;
            }
            if !self.stream.peek_further()? {
                return Ok(false);
            }
        }
        self.blank_lines = self.start.line.saturating_sub(next_line);
        self.parse()?;
        Ok(true)
    }

    fn skip(&mut self, len: usize) {
        self.start.line +=
            memchr_iter(self.dialect.line_end, &self.stream.buffered()[..len]).count();
        self.start.offset += len;
        self.stream.consume(len);
    }

    fn parse(&mut self) -> Result<()> {
        let mut written = 0;
        let mut starts_cell = false;
        self.width = 0;
        loop {
            if self.raw_len == self.stream.buffered().len() {
                self.stream.peek_further()?;
            }
            // The parser takes empty input for the end of the file.
            let mut input = &self.stream.buffered()[self.raw_len..];
            if self.dialect.is_padded {
                if starts_cell && input.starts_with(b" ") {
                    starts_cell = false;
                    self.raw_len += 1;
                    continue;
                }
                // The parser gets one cell at a time, so that the space after it can be skipped.
                let stop = memchr(self.dialect.delimiter, input);
                input = stop.map_or(input, |at| &input[..=at]);
            }
            let (cells, ends) = (&mut self.cells[written..], &mut self.ends[self.width..]);
            let (outcome, read, bytes, ended) = self.parser.read_record(input, cells, ends);
            self.raw_len += read;
            self.width += ended;
            written += bytes;
            starts_cell = ended > 0;
            match outcome {
                ReadRecordResult::InputEmpty => {}
                ReadRecordResult::OutputFull => grow(&mut self.cells, written)?,
                ReadRecordResult::OutputEndsFull => {
                    self.ends.try_reserve(self.width).map_err(std::io::Error::from)?;
                    self.ends.resize(2 * self.width, 0);
                }
                ReadRecordResult::Record | ReadRecordResult::End => return Ok(()),
            }
        }
    }

    /// The number of cells in the row.
    pub fn width(&self) -> usize {
        self.width
    }

    /// A cell of the row. Those past its end are empty.
    pub fn cell(&self, column: usize) -> &[u8] {
        if column >= self.width {
            return &[];
        }
        let start = if column == 0 { 0 } else { self.ends[column - 1] };
        &self.cells[start..self.ends[column]]
    }

    pub fn cells(&self) -> impl DoubleEndedIterator<Item = &[u8]> + ExactSizeIterator {
        (0..self.width).map(|column| self.cell(column))
    }

    /// Whether the row's cells hold nothing but spaces.
    pub fn is_blank(&self) -> bool {
        self.cells().all(|cell| cell.trim_ascii().is_empty())
    }

    /// The row as it is in the file, without its line end.
    pub fn raw(&self) -> &[u8] {
        match &self.stream.buffered()[..self.raw_len] {
            [row @ .., last] if is_line_break(*last) => row,
            row => row,
        }
    }

    /// Whether only empty rows follow this one.
    pub fn is_last(&mut self) -> Result<bool> {
        let delimiter = self.dialect.delimiter;
        loop {
            let rest = &self.stream.buffered()[self.raw_len..];
            if rest.iter().any(|&byte| byte != delimiter && !byte.is_ascii_whitespace()) {
                return Ok(false);
            }
            if !self.stream.peek_further()? {
                return Ok(true);
            }
        }
    }

    /// An error that points at the row.
    pub fn error(&self, message: impl Into<String>) -> Error {
        self.point(invalid(message))
    }

    /// Points `error` at the row.
    pub fn point(&self, error: Error) -> Error {
        let origin = Place { line: self.start.line, ..Place::START };
        error.at(Text::Utf8(self.raw()), origin, 0..self.raw().len())
    }
}
