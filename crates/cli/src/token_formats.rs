//! Tokens and counts as rows of text.

use crate::escape;
use anstyle::{AnsiColor, Style};
use clap::ValueEnum;
use lexloom::{ERROR_KIND, Kind, Lexer, Tokens};
use std::io::Write;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// Kind, start, size and content, aligned
    View,
    /// Tab-separated kind, name, start, end and text, under a header
    Tsv,
    /// One JSON object a line, with the same fields
    Jsonl,
}

/// The view aligns this many rows at a time; its columns never narrow again.
const ALIGNED_ROWS: usize = 4096;

/// Turns tokens into rows, which pile up in `out`.
pub struct Rows {
    pub out: Vec<u8>,
    format: Format,
    has_colour: bool,
    file: Option<String>,
    /// What each rule's rows start with.
    heads: Vec<Vec<u8>>,
    /// Kind, start and size of the rows that wait to be aligned, and where their contents end.
    waiting: Vec<(Kind, usize, usize, usize)>,
    contents: Vec<u8>,
    widths: [usize; 3],
}

impl Rows {
    pub fn new(format: Format, has_colour: bool) -> Self {
        let (out, file, heads, waiting, contents, widths) = Default::default();
        Self { out, format, has_colour, file, heads, waiting, contents, widths }
    }

    pub fn header(&mut self, names_files: bool) {
        if self.format == Format::Tsv {
            let file = if names_files { "file\t" } else { "" };
            _ = writeln!(self.out, "{file}kind\tname\tstart\tend\ttext");
        }
    }

    /// Starts the rows of an input, with its name if there are several.
    pub fn start_input(&mut self, lexer: &Lexer, file: Option<&str>) {
        self.widths = [0; 3];
        self.file = file.map(String::from);
        if let (Format::View, Some(file)) = (self.format, file) {
            escape::plain(file.as_bytes(), &mut self.out);
            self.out.extend_from_slice(b":\n");
        }
        let head = |rule: u32| {
            let mut head = Vec::new();
            write_head(self.format, file, lexer.kind(rule), lexer.name(rule), &mut head);
            head
        };
        self.heads = (0..lexer.rule_count() as u32).map(head).collect();
    }

    /// Adds the rows of the tokens with these indices.
    pub fn add(&mut self, tokens: &Tokens<[u8]>, indices: std::ops::Range<usize>) {
        let mut digits = itoa::Buffer::new();
        for token in indices.filter_map(|index| tokens.get(index)) {
            let (start, end, text) = (token.start(), token.end(), token.text());
            if self.format == Format::View {
                escape::plain(text, &mut self.contents);
                self.waiting.push((token.kind(), start, end - start, self.contents.len()));
                if self.waiting.len() == ALIGNED_ROWS || self.contents.len() > 1 << 20 {
                    self.align();
                }
                continue;
            }
            let out = &mut self.out;
            match self.heads.get(token.tag() as usize) {
                Some(head) => out.extend_from_slice(head),
                None => {
                    write_head(self.format, self.file.as_deref(), token.kind(), token.name(), out)
                }
            }
            out.extend_from_slice(digits.format(start).as_bytes());
            if self.format == Format::Tsv {
                out.push(b'\t');
                out.extend_from_slice(digits.format(end).as_bytes());
                out.push(b'\t');
                escape::cell(text, out);
                out.push(b'\n');
            } else {
                out.extend_from_slice(br#","end":"#);
                out.extend_from_slice(digits.format(end).as_bytes());
                out.extend_from_slice(br#","text":"#);
                escape::json(text, out);
                out.extend_from_slice(b"}\n");
            }
        }
    }

    /// Writes the view's waiting rows.
    pub fn align(&mut self) {
        let mut digits = itoa::Buffer::new();
        let numbers = |&(kind, start, size, _): &(Kind, usize, usize, usize)| {
            [kind.into(), start as i64, size as i64]
        };
        for row in self.waiting.iter().map(numbers) {
            for (width, number) in self.widths.iter_mut().zip(row) {
                *width = digits.format(number).len().max(*width);
            }
        }
        let mut from = 0;
        for row @ (kind, _, _, to) in self.waiting.drain(..) {
            for (width, number) in self.widths.into_iter().zip(numbers(&row)) {
                let number = digits.format(number);
                self.out.resize(self.out.len() + width - number.len(), b' ');
                self.out.extend_from_slice(number.as_bytes());
                self.out.push(b' ');
            }
            let style = self.has_colour.then(|| style(kind));
            self.out.push(b'[');
            style.inspect(|style| _ = write!(self.out, "{style}"));
            self.out.extend_from_slice(&self.contents[from..to]);
            style.inspect(|style| _ = write!(self.out, "{style:#}"));
            self.out.extend_from_slice(b"]\n");
            from = to;
        }
        self.contents.clear();
    }

    pub fn add_counts(&mut self, counts: &[(&str, u64)]) {
        let width = counts.iter().map(|(_, count)| count.to_string().len()).max().unwrap_or(0);
        let out = &mut self.out;
        if self.format == Format::Tsv {
            out.extend_from_slice(b"name\tcount\n");
        }
        for (name, count) in counts.iter().map(|(name, count)| (name.as_bytes(), count)) {
            match self.format {
                Format::View => {
                    _ = write!(out, "{count:width$} ");
                    escape::plain(name, out);
                }
                Format::Tsv => {
                    escape::cell(name, out);
                    _ = write!(out, "\t{count}");
                }
                Format::Jsonl => {
                    out.extend_from_slice(br#"{"name":"#);
                    escape::json(name, out);
                    _ = write!(out, r#","count":{count}}}"#);
                }
            }
            out.push(b'\n');
        }
    }
}

/// Writes the fields before a token's start.
fn write_head(format: Format, file: Option<&str>, kind: Kind, name: &str, out: &mut Vec<u8>) {
    if format == Format::Jsonl {
        out.push(b'{');
        if let Some(file) = file {
            out.extend_from_slice(br#""file":"#);
            escape::json(file.as_bytes(), out);
            out.push(b',');
        }
        _ = write!(out, r#""kind":{kind},"name":"#);
        escape::json(name.as_bytes(), out);
        out.extend_from_slice(br#","start":"#);
    } else {
        if let Some(file) = file {
            escape::cell(file.as_bytes(), out);
            out.push(b'\t');
        }
        _ = write!(out, "{kind}\t");
        escape::cell(name.as_bytes(), out);
        out.push(b'\t');
    }
}

fn style(kind: Kind) -> Style {
    use AnsiColor::*;
    const COLOURS: [AnsiColor; 8] =
        [Green, Cyan, Yellow, Magenta, BrightBlue, BrightGreen, BrightMagenta, BrightCyan];
    match kind {
        ERROR_KIND => Red.on_default().bold().underline(),
        _ => COLOURS[kind as usize % COLOURS.len()].on_default(),
    }
}
