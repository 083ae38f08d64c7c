//! Tokens from a reader, in bounded memory.

use crate::{Columns, Lexer, Progress, Tokens};
use lexloom_core::memory;
use lexloom_core::{Error, Result, Text};
use lexloom_scan::Counts;
use std::borrow::Cow;
use std::io::{ErrorKind, Read};

/// A batch's columns can be twenty times its text.
const BATCH: usize = 1 << 19;
/// Counts take no room, so threads can be given more to share.
const COUNT_BATCH: usize = 1 << 22;

/// The tokens of a reader: exactly those of a scan of all its bytes. See [`Lexer::stream`].
pub struct Stream<'a, R> {
    lexer: &'a Lexer,
    reader: R,
    /// The window is the first `len` bytes.
    buffer: Vec<u8>,
    len: usize,
    progress: Progress,
    columns: Columns,
    is_over: bool,
    /// Held back until the tokens before it are handed out.
    error: Option<Error>,
}

impl<'a, R: Read> Stream<'a, R> {
    pub(crate) fn new(lexer: &'a Lexer, reader: R) -> Self {
        let (buffer, progress, columns) = Default::default();
        Self { lexer, reader, buffer, len: 0, progress, columns, is_over: false, error: None }
    }

    /// The next tokens, which may be none, or `None` at the end. Offsets, lines and columns count
    /// from the start of the stream.
    pub fn next_batch(&mut self) -> Result<Option<Tokens<'_, [u8]>>> {
        if self.is_over {
            return self.error.take().map_or(Ok(None), Err);
        }
        self.refill(BATCH)?;
        let window = &self.buffer[..self.len];
        let text = Text::Utf8(window);
        self.error =
            self.columns.fill_acting(self.lexer, &mut self.progress, text, self.is_over).err();
        self.is_over |= self.error.is_some();
        Ok(Some(Tokens::new(self.lexer, window, Cow::Borrowed(&self.columns))))
    }

    /// How many of the remaining tokens have each name, as [`Lexer::count`] gives them.
    pub fn count(mut self) -> Result<Vec<(&'a str, u64)>> {
        let (mut total, mut part) = (Counts::default(), Counts::default());
        while !self.is_over {
            self.refill(COUNT_BATCH)?;
            let window = Text::Utf8(&self.buffer[..self.len]);
            self.progress.count(
                self.lexer,
                window,
                self.is_over,
                &mut part,
                &mut self.lexer.actor(window, |_, _| {}),
            )?;
            total.add(&part);
        }
        self.error.map_or(Ok(self.lexer.counts_by_name(&total)), Err)
    }

    /// Slides the window and reads up to `batch` bytes, but waits for no more than it must.
    fn refill(&mut self, batch: usize) -> Result<()> {
        let dropped = self.progress.slide(self.lexer, Text::Utf8(&self.buffer[..self.len]));
        self.buffer.copy_within(dropped..self.len, 0);
        self.len -= dropped;
        let enough = self.len + self.progress.wanted(self.len);
        // Grow with the stream, so that a small file does not pay for a large buffer.
        let batch = batch.min(4 * self.progress.origin().offset).max(1 << 14);
        let end = enough.max(self.len + batch);
        if self.buffer.len() < end {
            memory::catch_out_of_memory(|| memory::resize(&mut self.buffer, end, 0))?;
        }
        while self.len < enough && !self.is_over {
            match self.reader.read(&mut self.buffer[self.len..end]) {
                Ok(read) => (self.len, self.is_over) = (self.len + read, read == 0),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }
}
