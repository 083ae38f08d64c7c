//! Splitting JSON into records, and extracting the text from each.

use super::sink::RecordSink;
use super::unescape::{self, unescape};
use crate::input::{Stream, grow};
use crate::json::{kind, parser, point, syntax_error, value_len};
use crate::{columns, invalid};
use jiter::{Jiter, JiterError, Peek};
use lexloom_core::{Place, Result};
use std::ops::Range;

const MISSING_KEY_HELP: &str = "choose one with --column, or pass --bad-records skip or empty";
const PANDAS_HELP: &str = r#"if pandas wrote this file, write it with orient="records""#;

/// Whether each line is a record. If not, the file is an array, or its objects are indented.
pub fn has_line_records(head: &[u8]) -> bool {
    match head.trim_ascii_start() {
        [b'[', ..] => false,
        [b'{', rest @ ..] => {
            !matches!(rest.iter().find(|&&byte| byte != b' '), Some(b'\r' | b'\n'))
        }
        _ => true,
    }
}

/// Makes a record of each value of a file, and of each item where that value is an array.
pub fn split_values(mut stream: Stream, sink: &mut RecordSink) -> Result<()> {
    let mut row = 1;
    split(&mut stream, &mut row, sink).map_err(|error| sink.blame(error, row))
}

fn split(stream: &mut Stream, row: &mut usize, sink: &mut RecordSink) -> Result<()> {
    while let Some(first) = next_byte(stream)? {
        if first != b'[' {
            add_value(stream, row, sink)?;
            continue;
        }
        stream.consume(1);
        let mut is_first = true;
        loop {
            match next_byte(stream)? {
                Some(b']') => break,
                None => return Err(invalid("the file ends inside its array")),
                Some(_) if is_first => is_first = false,
                Some(b',') => stream.consume(1),
                Some(_) => return Err(invalid("this is not valid JSON: expected `,` or `]`")),
            }
            add_value(stream, row, sink)?;
        }
        stream.consume(1);
    }
    Ok(())
}

/// Skips white space, and returns the byte after it without consuming that.
fn next_byte(stream: &mut Stream) -> Result<Option<u8>> {
    loop {
        let bytes = stream.buffered();
        stream.consume(bytes.len() - bytes.trim_ascii_start().len());
        if !stream.buffered().is_empty() || !stream.peek_further()? {
            return Ok(stream.buffered().first().copied());
        }
    }
}

fn add_value(stream: &mut Stream, row: &mut usize, sink: &mut RecordSink) -> Result<()> {
    /// If the end of the buffer cuts a token short, the parser reports an error at the start of the
    /// token. So an outcome within this many bytes of the end is not final.
    const LONGEST_TOKEN: usize = 16;
    let len = loop {
        let outcome = value_len(stream.buffered());
        let stop = outcome.as_ref().map_or_else(|error| error.index, |len| *len);
        if stop + LONGEST_TOKEN < stream.buffered().len() || !stream.peek_further()? {
            break outcome.map_err(|error| syntax_error(&error))?;
        }
    };
    sink.add(*row, &stream.buffered()[..len])?;
    stream.consume(len);
    *row += 1;
    Ok(())
}

/// Finds the text in each record.
pub struct TextExtractor<'a> {
    column: &'a str,
    /// The text of the current record, without its escapes.
    text: Vec<u8>,
    found: Option<TextValue>,
}

/// The wanted value of a record.
struct TextValue {
    start: usize,
    /// The length of its text, or `None` if it is no valid string.
    len: Option<usize>,
    has_escapes: bool,
    /// How deeply the value is nested. The shallowest wins, so a key `"a.b"` beats `b` inside `a`.
    depth: usize,
}

/// An offset in a record. A new parser is made for each step, because strings are read by
/// [`unescape`], and the parser cannot be moved past them.
struct RecordCursor<'a> {
    record: &'a [u8],
    at: usize,
}

impl<'a> RecordCursor<'a> {
    fn step<T>(
        &mut self,
        read: impl FnOnce(&mut Jiter<'a>) -> Result<T, JiterError>,
    ) -> Result<T, JiterError> {
        let mut jiter = parser(&self.record[self.at..]);
        let value = read(&mut jiter).map_err(|error| self.locate(error))?;
        self.at += jiter.current_index();
        Ok(value)
    }

    fn skip_value(&mut self) -> Result<(), JiterError> {
        self.at += value_len(&self.record[self.at..]).map_err(|error| self.locate(error))?;
        Ok(())
    }

    fn locate(&self, error: JiterError) -> JiterError {
        JiterError { index: self.at + error.index, ..error }
    }
}

impl<'a> TextExtractor<'a> {
    pub fn new(column: &'a str) -> Self {
        Self { column, text: Vec::new(), found: None }
    }

    /// Unescapes the text where it lies in `record`, which is UTF-8, and returns its span.
    pub fn extract(&mut self, record: &mut [u8], origin: Place) -> Result<Range<usize>> {
        let missing_room = (record.len() + unescape::SLACK).saturating_sub(self.text.len());
        grow(&mut self.text, missing_room)?;
        self.found = None;
        let mut cursor = RecordCursor { record, at: 0 };
        let malformed =
            |error: JiterError| point(syntax_error(&error), record, origin, error.index);
        if cursor.step(Jiter::peek).map_err(malformed)? != Peek::Object {
            cursor.skip_value().map_err(malformed)?;
            let mut error = invalid("this record is not a JSON object");
            if origin.line == 1 && record.trim_ascii_start().starts_with(b"[") {
                error = error.with_help(PANDAS_HELP);
            }
            return Err(point(error, record, origin, 0));
        }
        self.search(&mut cursor, self.column, 0).map_err(malformed)?;
        cursor.step(Jiter::finish).map_err(malformed)?;

        let Some(found) = &self.found else {
            let keys = keys(record);
            let help = if is_whole_frame(&keys) { PANDAS_HELP } else { MISSING_KEY_HELP };
            let error = columns::missing(&keys, self.column).with_help(help);
            return Err(point(error, record, origin, 0));
        };
        let Some(len) = found.len else {
            cursor.at = found.start;
            let value = cursor.step(Jiter::peek).map_err(malformed)?;
            if value == Peek::String {
                cursor.step(|jiter| jiter.known_skip(value)).map_err(malformed)?;
            }
            let mut error = invalid(format!("the text is {}, and not a string", kind(value)));
            // In the first record, this more likely means a wrong layout than one bad record.
            if origin.line == 1 && value == Peek::Object {
                let nested = format!("for a nested text, pass --column {}.NAME", self.column);
                error = error.with_help(format!("{PANDAS_HELP}; {nested}"));
            }
            return Err(point(error, record, origin, found.start));
        };
        let span = found.start + 1..found.start + 1 + len;
        if found.has_escapes {
            record[span.clone()].copy_from_slice(&self.text[..len]);
        }
        Ok(span)
    }

    /// Reads the object at `cursor`, and looks in it for `path`. If a key repeats, the last wins.
    fn search(
        &mut self,
        cursor: &mut RecordCursor,
        path: &str,
        depth: usize,
    ) -> Result<(), JiterError> {
        let rest_of_path = |key: &str| path.strip_prefix(key);
        let mut next = cursor.step(|jiter| Ok(jiter.known_object()?.map(rest_of_path)))?;
        while let Some(rest) = next {
            let value = cursor.step(Jiter::peek)?;
            if rest == Some("") && self.found.as_ref().is_none_or(|found| depth <= found.depth) {
                self.take(cursor, value, depth)?;
            } else if let Some(inner) = rest.and_then(|rest| rest.strip_prefix('.'))
                && value == Peek::Object
            {
                self.search(cursor, inner, depth + 1)?;
            } else {
                cursor.skip_value()?;
            }
            next = cursor.step(|jiter| Ok(jiter.next_key()?.map(rest_of_path)))?;
        }
        Ok(())
    }

    /// Reads the value at `cursor`, and records it as the text.
    fn take(
        &mut self,
        cursor: &mut RecordCursor,
        value: Peek,
        depth: usize,
    ) -> Result<(), JiterError> {
        let mut found = TextValue { start: cursor.at, len: None, has_escapes: false, depth };
        if value == Peek::String
            && let Some(string) = unescape(&cursor.record[cursor.at + 1..], &mut self.text)
        {
            found.len = Some(string.written);
            found.has_escapes = string.written != string.read;
            cursor.at += string.read + 2;
        } else {
            cursor.skip_value()?;
        }
        self.found = Some(found);
        Ok(())
    }
}

/// Whether a record with these keys is a data frame in pandas' layout `split`, `table` or `index`.
fn is_whole_frame(keys: &[String]) -> bool {
    let has = |wanted: &str| keys.iter().any(|key| key == wanted);
    let are_row_numbers = !keys.is_empty() && keys.iter().all(|key| key.parse::<u64>().is_ok());
    are_row_numbers || (has("data") && (has("columns") || has("schema")))
}

/// The first keys of a record, for a message.
fn keys(record: &[u8]) -> Vec<String> {
    let mut jiter = parser(record);
    let mut keys = Vec::new();
    let mut next = jiter.next_object().map(|key| key.map(str::to_owned));
    while let Ok(Some(key)) = next {
        keys.push(key);
        if keys.len() == columns::MAX_LISTED || jiter.next_skip().is_err() {
            break;
        }
        next = jiter.next_key().map(|key| key.map(str::to_owned));
    }
    keys
}
