//! What the reading thread fills and hands over. The buffers go round, since fresh memory is dear.

use super::{Position, Progress};
use crate::ahead::Handover;
use lexloom_core::text::utf8;
use lexloom_core::{Error, Place, Result, Text, threads::threads};
use std::ops::Range;
use std::sync::Arc;

/// The bytes that one thread takes at a time.
pub const PART: usize = 1 << 18;
/// What a record costs beside its text.
const OVERHEAD: usize = 32;

/// Some of one file.
#[derive(Default)]
pub struct Part {
    pub file: usize,
    pub bytes: Vec<u8>,
    /// Each document's bytes and its line.
    pub records: Vec<(Range<usize>, usize)>,
    /// For a block of lines that is not yet split, the number of the first.
    pub first_line: usize,
    pub spare: Vec<u8>,
}

impl Part {
    /// Finds the first record that is not UTF-8.
    pub fn check(&self) -> Result<(), (Error, usize)> {
        self.records.iter().try_for_each(|(span, line)| {
            utf8(&self.bytes[span.clone()], Place::START).map(drop).map_err(|error| (error, *line))
        })
    }
}

/// One batch.
#[derive(Default)]
pub struct Parts {
    all: Vec<Part>,
    used: usize,
}

impl Parts {
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Part> {
        self.all[..self.used].iter_mut()
    }

    pub fn documents(&self) -> impl Iterator<Item = (Text<'_>, Position)> {
        self.all[..self.used].iter().flat_map(|Part { file, bytes, records, .. }| {
            records.iter().map(|(span, line)| {
                (Text::Utf8(&bytes[span.clone()]), Position { file: *file, line: *line })
            })
        })
    }
}

/// Takes what the readers of the formats find.
pub struct Feed<'a> {
    handover: &'a mut Handover<Parts>,
    pub progress: Option<Arc<dyn Progress>>,
    after: Position,
    file: usize,
    /// The size of the batch, and whether its last part takes more records.
    size: usize,
    is_open: bool,
}

impl<'a> Feed<'a> {
    pub fn new(
        handover: &'a mut Handover<Parts>,
        after: Position,
        progress: Option<Arc<dyn Progress>>,
    ) -> Self {
        Self { handover, progress, after, file: 0, size: 0, is_open: false }
    }

    pub fn begin(&mut self, file: usize) {
        (self.file, self.is_open) = (file, false);
    }

    /// Whether no line of this file up to `line` is wanted.
    pub fn is_done(&self, line: usize) -> bool {
        Position { file: self.file, line } <= self.after
    }

    /// An empty part, to be filled and then [kept](Self::keep).
    pub fn next_part(&mut self) -> Result<&mut Part> {
        let batch_parts = 16.max(4 * threads());
        if self.size >= batch_parts * PART {
            self.handover.pass()?;
            let Parts { all, used } = &mut self.handover.item;
            all.truncate(2 * batch_parts);
            all.retain(|part| part.bytes.capacity().max(part.spare.capacity()) <= 16 * PART);
            (*used, self.size) = (0, 0);
        }
        let Parts { all, used } = &mut self.handover.item;
        all.resize_with(all.len().max(*used + 1), Part::default);
        let part = &mut all[*used];
        part.file = self.file;
        part.bytes.clear();
        part.records.clear();
        Ok(part)
    }

    pub fn keep(&mut self, records: usize) {
        let Parts { all, used } = &mut self.handover.item;
        self.size += all[*used].bytes.len() + OVERHEAD * records + size_of::<Part>();
        *used += 1;
    }

    pub fn add(&mut self, document: &[u8], line: usize) -> Result<()> {
        if self.is_done(line) {
            return Ok(());
        }
        if !self.is_open {
            self.next_part()?;
            self.keep(0);
        }
        let Parts { all, used } = &mut self.handover.item;
        let Part { bytes, records, .. } = &mut all[*used - 1];
        records.push((bytes.len()..bytes.len() + document.len(), line));
        bytes.extend_from_slice(document);
        self.size += document.len() + OVERHEAD;
        self.is_open = bytes.len() + OVERHEAD * records.len() < PART;
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        self.handover.pass()
    }
}
