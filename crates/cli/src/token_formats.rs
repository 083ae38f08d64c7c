//! The output of `lexloom lex`: tokens, or their counts, as rows of text.

use crate::{escape, output};
use anstyle::{AnsiColor, Style};
use clap::ValueEnum;
use lexloom::{ERROR_KIND, Kind, Lexer, Result, Tokens};
use std::io::Write;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum TokenFormat {
    /// Kind, start, size and content, aligned
    View,
    /// Tab-separated kind, name, start, end and text, under a header
    Tsv,
    /// One JSON object a line, with the same fields
    Jsonl,
}

/// The view holds rows back until it has this many, or this much text, and then aligns them.
const MAX_PENDING_ROWS: usize = 4096;
const MAX_PENDING_TEXT: usize = 1 << 20;

/// Formats tokens into a buffer, which [`Self::flush`] writes to standard output.
pub struct TokenPrinter {
    out: Vec<u8>,
    format: TokenFormat,
    has_colour: bool,
    /// The name of the current input, if rows show it.
    file: Option<String>,
    /// For each rule, the fields that come before a token's start. They are formatted at first use.
    row_prefixes: Vec<Vec<u8>>,
    pending_rows: Vec<PendingRow>,
    /// The escaped text of the pending rows' tokens.
    pending_text: Vec<u8>,
    /// The widths of the view's three columns of numbers. Within one input they only grow.
    widths: [usize; 3],
}

/// A row of the view that waits to be aligned.
struct PendingRow {
    kind: Kind,
    start: usize,
    size: usize,
    /// Where the token's text ends in [`TokenPrinter::pending_text`].
    text_end: usize,
}

impl PendingRow {
    fn numbers(&self) -> [i64; 3] {
        [self.kind.into(), self.start as i64, self.size as i64]
    }
}

impl TokenPrinter {
    pub fn new(format: TokenFormat, has_colour: bool) -> Self {
        Self {
            out: Vec::new(),
            format,
            has_colour,
            file: None,
            row_prefixes: Vec::new(),
            pending_rows: Vec::new(),
            pending_text: Vec::new(),
            widths: [0; 3],
        }
    }

    /// Writes all rows but the pending ones.
    pub fn flush(&mut self) -> Result<()> {
        output::flush(&mut self.out)
    }

    pub fn add_header(&mut self, shows_file_names: bool) {
        if self.format == TokenFormat::Tsv {
            let file = if shows_file_names { "file\t" } else { "" };
            _ = writeln!(self.out, "{file}kind\tname\tstart\tend\ttext");
        }
    }

    /// Starts the rows of an input, whose name they show if `file` is given.
    pub fn start_input(&mut self, lexer: &Lexer, file: Option<&str>) {
        self.widths = [0; 3];
        self.file = file.map(String::from);
        if let (TokenFormat::View, Some(file)) = (self.format, file) {
            escape::plain(file.as_bytes(), &mut self.out);
            self.out.extend_from_slice(b":\n");
        }
        self.row_prefixes = vec![Vec::new(); lexer.spec().rules.len()];
    }

    /// Adds the rows of the tokens with these indices.
    pub fn add_tokens(&mut self, tokens: &Tokens<[u8]>, indices: std::ops::Range<usize>) {
        let mut digits = itoa::Buffer::new();
        for token in indices.filter_map(|index| tokens.get(index)) {
            let (start, end, text) = (token.start(), token.end(), token.text());
            if self.format == TokenFormat::View {
                escape::plain(text, &mut self.pending_text);
                let text_end = self.pending_text.len();
                let row = PendingRow { kind: token.kind(), start, size: end - start, text_end };
                self.pending_rows.push(row);
                if self.pending_rows.len() == MAX_PENDING_ROWS || text_end > MAX_PENDING_TEXT {
                    self.align_pending_rows();
                }
                continue;
            }
            let out = &mut self.out;
            let file = self.file.as_deref();
            if let Some(rule) = token.rule() {
                let prefix = &mut self.row_prefixes[rule];
                if prefix.is_empty() {
                    write_prefix(self.format, file, token.kind(), token.name(), prefix);
                }
                out.extend_from_slice(prefix);
            } else {
                // A keyword or an error token belongs to no rule.
                write_prefix(self.format, file, token.kind(), token.name(), out);
            }
            out.extend_from_slice(digits.format(start).as_bytes());
            if self.format == TokenFormat::Tsv {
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

    /// Aligns the view's pending rows, and adds them to the output.
    pub fn align_pending_rows(&mut self) {
        let mut digits = itoa::Buffer::new();
        for row in &self.pending_rows {
            for (width, number) in self.widths.iter_mut().zip(row.numbers()) {
                *width = digits.format(number).len().max(*width);
            }
        }
        let out = &mut self.out;
        let mut text_start = 0;
        for row in self.pending_rows.drain(..) {
            for (width, number) in self.widths.into_iter().zip(row.numbers()) {
                let number = digits.format(number);
                out.resize(out.len() + width - number.len(), b' ');
                out.extend_from_slice(number.as_bytes());
                out.push(b' ');
            }
            let text = &self.pending_text[text_start..row.text_end];
            text_start = row.text_end;
            out.push(b'[');
            if self.has_colour {
                let style = style(row.kind);
                _ = write!(out, "{style}");
                out.extend_from_slice(text);
                _ = write!(out, "{style:#}");
            } else {
                out.extend_from_slice(text);
            }
            out.extend_from_slice(b"]\n");
        }
        self.pending_text.clear();
    }

    /// Adds a row for each name, with the number of tokens that have it.
    pub fn add_counts(&mut self, counts: &[(&str, u64)]) {
        let width = counts.iter().map(|(_, count)| count.to_string().len()).max().unwrap_or(0);
        let out = &mut self.out;
        if self.format == TokenFormat::Tsv {
            out.extend_from_slice(b"name\tcount\n");
        }
        for (name, count) in counts.iter().map(|(name, count)| (name.as_bytes(), count)) {
            match self.format {
                TokenFormat::View => {
                    _ = write!(out, "{count:width$} ");
                    escape::plain(name, out);
                }
                TokenFormat::Tsv => {
                    escape::cell(name, out);
                    _ = write!(out, "\t{count}");
                }
                TokenFormat::Jsonl => {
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
fn write_prefix(
    format: TokenFormat,
    file: Option<&str>,
    kind: Kind,
    name: &str,
    out: &mut Vec<u8>,
) {
    if format == TokenFormat::Jsonl {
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
