//! Turning the records of a part into documents in valid UTF-8. Any thread can do this.

use super::parts::{Job, Part, Record, RecordLayout};
use super::position::Position;
use super::{json, lines};
use crate::input::check_utf8;
use crate::invalid;
use lexloom_core::{ErrorKind, Place, Result};
use std::ops::Range;

impl Part {
    /// Narrows each record to its text and drops those that have none, unless that has been done.
    pub fn parse(&mut self, job: &Job) {
        if self.outcome.is_none() {
            let outcome = self.parse_records(job);
            self.outcome = Some(outcome.map_err(|error| error.in_file(&self.origin.name)));
        }
    }

    fn parse_records(&mut self, job: &Job) -> Result<()> {
        let layout = self.origin.layout;
        if matches!(layout, RecordLayout::Lines | RecordLayout::JsonLines) {
            lines::split(self)?;
        }
        let Self { origin, bytes, records, rejected, .. } = self;
        records.retain(|record| {
            let is_blank =
                layout == RecordLayout::JsonLines && is_blank(&bytes[record.span.clone()]);
            !is_blank && Position { line: record.line, ..origin.position } > job.after
        });
        // One check of the whole part is much quicker than one of each short record.
        let is_utf8 = layout == RecordLayout::Cells
            || (simdutf8::basic::from_utf8(bytes).is_ok()
                && records.iter().all(|record| starts_character(bytes, record.span.start)));
        let is_json = matches!(layout, RecordLayout::JsonLines | RecordLayout::JsonValues);
        if is_utf8 && !is_json {
            return Ok(());
        }
        let mut extractor = json::TextExtractor::new(job.options.column());
        let mut text_of = |record: &Record| -> Result<Range<usize>> {
            let place = Place { line: record.line, ..Place::START };
            let raw = &mut bytes[record.span.clone()];
            if !is_utf8 && layout == RecordLayout::Rows {
                simdutf8::basic::from_utf8(raw).map_err(|_| invalid("this is not UTF-8"))?;
            } else if !is_utf8 {
                check_utf8(raw, place)?;
            }
            let text = if is_json { extractor.extract(raw, place)? } else { 0..raw.len() };
            Ok(record.span.start + text.start..record.span.start + text.end)
        };
        let mut kept = 0;
        for index in 0..records.len() {
            let line = records[index].line;
            let span = match text_of(&records[index]) {
                Ok(span) => span,
                Err(error) if error.kind() != ErrorKind::Invalid => {
                    return Err(origin.blame(error, line));
                }
                Err(error) => {
                    let error = origin.blame(error, line);
                    let becomes_empty = rejected.add(error, job.options.bad_records)?;
                    if !becomes_empty {
                        continue;
                    }
                    0..0
                }
            };
            records[kept] = Record { span, line };
            kept += 1;
        }
        records.truncate(kept);
        Ok(())
    }
}

fn is_blank(line: &[u8]) -> bool {
    line.iter().all(u8::is_ascii_whitespace)
}

fn starts_character(bytes: &[u8], at: usize) -> bool {
    bytes.get(at).is_none_or(|byte| byte & 0xC0 != 0x80)
}
