//! Hands each file to the reader of its format.

use super::files::named_format;
use super::parts::{Feed, Layout};
use super::{Format, Options, archives, arrow, cells, json, lines, parquet};
use crate::input::{Compression, Container, Input, Stream, decode, decompress};
use crate::table::{DELIMITERS, Separator, is_line_break};
use crate::{columns, invalid};
use lexloom_core::Result;
use std::fs::File;
use std::io::{self, Seek};
use std::path::Path;

/// The bytes that are looked at to recognize a format.
const HEAD: usize = 1 << 12;

/// A file or a member of an archive, decompressed.
pub struct Contents<'a> {
    pub stream: Stream<'a>,
    /// The path that gave these very bytes, if there is one. It may be a pipe.
    file: Option<&'a Path>,
}

impl Contents<'_> {
    /// For the formats that are read from their end. A stream is copied to a temporary file.
    pub fn into_file(mut self) -> Result<File> {
        if let Some(path) = self.file
            && path.is_file()
        {
            return Ok(File::open(path)?);
        }
        let mut copy = tempfile::tempfile()?;
        io::copy(&mut self.stream, &mut copy)?;
        copy.rewind()?;
        Ok(copy)
    }
}

/// Reads one of the files that the user named.
pub fn read_file(input: Input, options: &Options, feed: &mut Feed) -> Result<()> {
    let mut stream = Stream::new(feed.metered(input.open_until(feed.cancel_flag())?));
    let is_compressed = Compression::of(&mut stream)?.is_some();
    let name = input.path().unwrap_or(Path::new(""));
    let file = input.path().filter(|_| !is_compressed);
    let mut contents = Contents { stream: decompress(stream, name)?, file };
    match Container::of(contents.stream.peek(HEAD)?, name) {
        Some(Container::Tar) => archives::read_tar(contents.stream, &input.name(), options, feed),
        Some(Container::Zip) => {
            archives::read_zip(contents.into_file()?, &input.name(), options, feed)
        }
        container => read(contents, container, name, options, feed),
    }
}

/// Reads one member of an archive.
pub fn read_member(stream: Stream, name: &Path, options: &Options, feed: &mut Feed) -> Result<()> {
    let mut contents = Contents { stream: decompress(stream, name)?, file: None };
    match Container::of(contents.stream.peek(HEAD)?, name) {
        Some(Container::Tar | Container::Zip) => {
            Err(invalid("this is an archive inside an archive").with_help("unpack the outer one"))
        }
        container => read(contents, container, name, options, feed),
    }
}

fn read(
    contents: Contents,
    container: Option<Container>,
    name: &Path,
    options: &Options,
    feed: &mut Feed,
) -> Result<()> {
    let format = match (container, options.format) {
        (Some(Container::Parquet), None) => Some(Format::Parquet),
        (Some(Container::Arrow), None) => Some(Format::Arrow),
        (Some(Container::Parquet | Container::Arrow), Some(format))
            if !matches!(format, Format::Parquet | Format::Arrow) =>
        {
            let error =
                invalid("this is a Parquet or Arrow file, and each of its rows is a document");
            return Err(error.with_help("leave out --lines, --whole and --format"));
        }
        _ => named_format(name, options),
    };
    match format {
        Some(Format::Parquet) => {
            feed.set_layout(Layout::Rows);
            parquet::read(contents.into_file()?, options.column(), feed)
        }
        Some(Format::Arrow) => {
            feed.set_layout(Layout::Rows);
            arrow::read(contents, options.column(), feed)
        }
        _ => read_text(decode(contents.stream, options.encoding)?, format, options, feed),
    }
}

fn read_text(
    mut stream: Stream,
    format: Option<Format>,
    options: &Options,
    feed: &mut Feed,
) -> Result<()> {
    let head = stream.peek(HEAD)?;
    match format.map_or_else(|| unnamed_format(head, options), Ok)? {
        Format::Jsonl if json::has_line_records(head) => {
            feed.set_layout(Layout::JsonLines);
            lines::read_blocks(stream, feed)
        }
        Format::Jsonl => {
            feed.set_layout(Layout::JsonValues);
            json::split_values(stream, feed)
        }
        format @ (Format::Csv | Format::Tsv) => {
            feed.set_layout(Layout::Cells);
            let separator = if format == Format::Tsv { Separator::Tab } else { Separator::Any };
            cells::read(stream, separator, options, feed)
        }
        _ if options.expects_columns() && !head.is_empty() => {
            Err(invalid("plain text has no columns").with_help("say what this is with --format"))
        }
        _ if options.whole => {
            feed.set_layout(Layout::Whole);
            lines::read_whole(stream, feed)
        }
        _ => {
            feed.set_layout(Layout::Lines);
            lines::read_blocks(stream, feed)
        }
    }
}

/// The format of a text whose name does not give one. Records could also be meant as plain text,
/// so they are read as records only if the user has asked for a column.
fn unnamed_format(head: &[u8], options: &Options) -> Result<Format> {
    let (format, name, option) = if options.table.delimiter.is_some() {
        return Ok(Format::Csv);
    } else if crate::json::starts_with_object(head) {
        (Format::Jsonl, "JSON", "jsonl")
    } else if starts_with_header(head, b"\t", options.column()) {
        (Format::Tsv, "a table", "tsv")
    } else if starts_with_header(head, &DELIMITERS, options.column()) {
        (Format::Csv, "a table", "csv")
    } else {
        return Ok(Format::Text);
    };
    if options.expects_columns() {
        return Ok(format);
    }
    Err(invalid(format!("this looks like {name}, but its name does not say so"))
        .with_help(format!("pass --format {option}, or --format text to read it as it is")))
}

/// Whether the first line has `column` among several cells. Prose has a space after its commas.
fn starts_with_header(head: &[u8], delimiters: &[u8], column: &str) -> bool {
    let line = head.split(|&byte| is_line_break(byte)).next().unwrap_or_default();
    let line = String::from_utf8_lossy(line);
    let cells = line.split(|c: char| c.is_ascii() && delimiters.contains(&(c as u8)));
    let names: Vec<_> = cells.map(|cell| cell.trim_matches('"').to_owned()).collect();
    names.len() > 1
        && !names.iter().any(|name| name.starts_with(' '))
        && !columns::matching(&names, column).is_empty()
}
