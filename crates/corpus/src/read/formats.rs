//! Choosing the format of a file, and passing the file to the reader of that format.

use super::contents::Contents;
use super::files::named_format;
use super::options::{Format, Options};
use super::parts::RecordLayout;
use super::sink::RecordSink;
use super::{arrow, cells, json, lines, parquet};
use crate::input::{Container, Stream, decode, decompress};
use crate::table::{DELIMITERS, Separator, is_line_break};
use crate::{columns, invalid};
use lexloom_core::Result;
use std::path::Path;

/// The number of bytes that are examined to recognize a format.
pub const HEAD_LEN: usize = 1 << 12;

/// Reads one member of an archive.
pub fn read_member(
    stream: Stream,
    name: &Path,
    options: &Options,
    sink: &mut RecordSink,
) -> Result<()> {
    let mut contents = Contents { stream: decompress(stream, name)?, file: None };
    match Container::of(contents.stream.peek(HEAD_LEN)?, name) {
        Some(Container::Tar | Container::Zip) => {
            Err(invalid("this is an archive inside an archive").with_help("unpack the outer one"))
        }
        container => read_contents(contents, container, name, options, sink),
    }
}

/// Reads a file that is not an archive. `container` is what its first bytes show it to be.
pub fn read_contents(
    contents: Contents,
    container: Option<Container>,
    name: &Path,
    options: &Options,
    sink: &mut RecordSink,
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
            sink.set_layout(RecordLayout::Rows);
            parquet::read(contents.into_file()?, options.column(), sink)
        }
        Some(Format::Arrow) => {
            sink.set_layout(RecordLayout::Rows);
            arrow::read(contents, options.column(), sink)
        }
        _ => read_text(decode(contents.stream, options.encoding)?, format, options, sink),
    }
}

fn read_text(
    mut stream: Stream,
    format: Option<Format>,
    options: &Options,
    sink: &mut RecordSink,
) -> Result<()> {
    let head = stream.peek(HEAD_LEN)?;
    let format = match format {
        Some(format) => format,
        None => detect_format(head, options)?,
    };
    match format {
        Format::Jsonl if json::has_line_records(head) => {
            sink.set_layout(RecordLayout::JsonLines);
            lines::read_blocks(stream, sink)
        }
        Format::Jsonl => {
            sink.set_layout(RecordLayout::JsonValues);
            json::split_values(stream, sink)
        }
        Format::Csv | Format::Tsv => {
            sink.set_layout(RecordLayout::Cells);
            let separator = if format == Format::Tsv { Separator::Tab } else { Separator::Any };
            cells::read(stream, separator, options, sink)
        }
        _ if options.expects_columns() && !head.is_empty() => {
            Err(invalid("plain text has no columns").with_help("say what this is with --format"))
        }
        _ if options.whole => {
            sink.set_layout(RecordLayout::Whole);
            lines::read_whole(stream, sink)
        }
        _ => {
            sink.set_layout(RecordLayout::Lines);
            lines::read_blocks(stream, sink)
        }
    }
}

/// The format of a text whose name does not give one. Records could also be meant as plain text,
/// so they are read as records only if the user has asked for a column.
fn detect_format(head: &[u8], options: &Options) -> Result<Format> {
    if options.table.delimiter.is_some() {
        return Ok(Format::Csv);
    }
    let (format, name, option) = if crate::json::starts_with_object(head) {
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

/// Whether the first line has `column` among several cells. A cell that starts with a space rules
/// that out, since the line is then more likely prose with commas.
fn starts_with_header(head: &[u8], delimiters: &[u8], column: &str) -> bool {
    let line = head.split(|&byte| is_line_break(byte)).next().unwrap_or_default();
    let line = String::from_utf8_lossy(line);
    let cells = line.split(|c: char| c.is_ascii() && delimiters.contains(&(c as u8)));
    let names: Vec<_> = cells.map(|cell| cell.trim_matches('"').to_owned()).collect();
    names.len() > 1
        && !names.iter().any(|name| name.starts_with(' '))
        && !columns::matching(&names, column).is_empty()
}
