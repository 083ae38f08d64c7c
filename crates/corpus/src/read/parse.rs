//! The work on a part that any thread can do: records → documents in valid UTF-8.

use super::parts::{Job, Layout, Part, Record};
use super::{Position, json, lines};
use crate::input::check_utf8;
use crate::invalid;
use lexloom_core::{ErrorKind, Place, Result};
use std::ops::Range;

impl Part {
    /// Does nothing if the part has been parsed.
    pub fn parse(&mut self, job: &Job) {
        if self.outcome.is_none() {
            let outcome = self.parse_records(job);
            self.outcome = Some(outcome.map_err(|error| error.in_file(&self.source.name)));
        }
    }

    fn parse_records(&mut self, job: &Job) -> Result<()> {
        let layout = self.source.layout;
        if matches!(layout, Layout::Lines | Layout::JsonLines) {
            lines::split(self)?;
        }
        let Self { source, bytes, records, rejected, .. } = self;
        records.retain(|record| {
            let is_blank = layout == Layout::JsonLines && is_blank(&bytes[record.span.clone()]);
            !is_blank && Position { line: record.line, ..source.position } > job.after
        });
        // One check of the whole part is much quicker than one of each short record.
        let is_utf8 = layout == Layout::Cells
            || (simdutf8::basic::from_utf8(bytes).is_ok()
                && records.iter().all(|record| starts_character(bytes, record.span.start)));
        let is_json = matches!(layout, Layout::JsonLines | Layout::JsonValues);
        if is_utf8 && !is_json {
            return Ok(());
        }
        let mut picker = json::Picker::new(job.options.column());
        let mut text_of = |record: &Record| -> Result<Range<usize>> {
            let origin = Place { line: record.line, ..Place::START };
            let raw = &mut bytes[record.span.clone()];
            if !is_utf8 && layout == Layout::Rows {
                simdutf8::basic::from_utf8(raw).map_err(|_| invalid("this is not UTF-8"))?;
            } else if !is_utf8 {
                check_utf8(raw, origin)?;
            }
            let text = if is_json { picker.pick(raw, origin)? } else { 0..raw.len() };
            Ok(record.span.start + text.start..record.span.start + text.end)
        };
        let mut kept = 0;
        for index in 0..records.len() {
            let line = records[index].line;
            let span = match text_of(&records[index]) {
                Ok(span) => span,
                Err(error) if error.kind() != ErrorKind::Invalid => {
                    return Err(source.blame(error, line));
                }
                Err(error) => {
                    if !rejected.add(source.blame(error, line), job.options.bad_records)? {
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
