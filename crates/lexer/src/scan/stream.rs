//! Tokens from a reader, in bounded memory.

use super::state::{StreamBuffer, StreamState};
use crate::lexer::Lexer;
use crate::tokens::{Columns, Tokens};
use lexloom_core::memory;
use lexloom_core::{Error, Result, Text};
use lexloom_scan::Counts;
use std::borrow::Cow;
use std::fmt;
use std::io::{ErrorKind, Read};

/// The size of the first reads.
const MIN_READ: usize = 1 << 14;
/// The size that reads grow to. It is modest, because a batch's columns can be twenty times its text.
const MAX_READ: usize = 1 << 19;
/// The same when counting. Counts take no memory, so the threads can be given more text to share.
const MAX_READ_TO_COUNT: usize = 1 << 22;

/// The tokens of a reader, a batch at a time. They are exactly those of a scan of all its bytes.
///
/// ```
/// use lexloom_lexer::Lexer;
///
/// let lexer = Lexer::preset("words")?;
/// let mut stream = lexer.stream("one\ntwo".as_bytes());
/// let mut lines = Vec::new();
/// while let Some(batch) = stream.next_batch()? {
///     lines.extend(batch.iter().map(|token| token.line()));
/// }
/// assert_eq!(lines, [1, 2]);
/// # Ok::<(), lexloom_lexer::Error>(())
/// ```
pub struct Stream<'a, R> {
    lexer: &'a Lexer,
    buffer: ReadBuffer<R>,
    state: StreamState,
    columns: Columns,
    /// A scan's error waits here until the tokens before it have been handed out.
    error: Option<Error>,
}

impl<'a, R: Read> Stream<'a, R> {
    pub(crate) fn new(lexer: &'a Lexer, reader: R) -> Self {
        Self {
            lexer,
            buffer: ReadBuffer {
                reader,
                bytes: Vec::new(),
                len: 0,
                discarded: 0,
                max_read: MAX_READ,
            },
            state: StreamState::for_stream(),
            columns: Columns::default(),
            error: None,
        }
    }

    /// Returns the next batch of tokens, which may be empty, or `None` at the end. Offsets, lines
    /// and columns count from the start of the stream.
    ///
    /// If the text has an error, one call returns the tokens before it and the next call fails.
    pub fn next_batch(&mut self) -> Result<Option<Tokens<'_, [u8]>>> {
        if let Some(error) = self.error.take() {
            return Err(error);
        }
        if self.state.is_finished() {
            return Ok(None);
        }
        self.state.advance(self.lexer, &mut self.buffer)?;
        let window = self.buffer.filled();
        self.error = self.state.scan(self.lexer, Text::Utf8(window), &mut self.columns).err();
        Ok(Some(Tokens::new(&self.lexer.labels, window, Cow::Borrowed(&self.columns))))
    }

    /// Counts the remaining tokens by name, as [`Lexer::count`] does.
    pub fn count(mut self) -> Result<Vec<(&'a str, u64)>> {
        if let Some(error) = self.error {
            return Err(error);
        }
        self.buffer.max_read = MAX_READ_TO_COUNT;
        let mut total = Counts::default();
        let mut batch = Counts::default();
        while !self.state.is_finished() {
            self.state.advance(self.lexer, &mut self.buffer)?;
            self.state.count(self.lexer, Text::Utf8(self.buffer.filled()), &mut batch)?;
            total.add(&batch);
        }
        Ok(self.lexer.labels.counts_by_name(&total))
    }
}

impl<R> fmt::Debug for Stream<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stream")
            .field("lexer", self.lexer)
            .field("origin", &self.state.origin())
            .finish_non_exhaustive()
    }
}

/// A window of bytes over a reader.
struct ReadBuffer<R> {
    reader: R,
    /// The window is the first `len` of these, and the rest is room to read into.
    bytes: Vec<u8>,
    len: usize,
    /// The number of bytes that came before the window.
    discarded: usize,
    max_read: usize,
}

impl<R> ReadBuffer<R> {
    fn filled(&self) -> &[u8] {
        &self.bytes[..self.len]
    }
}

impl<R: Read> StreamBuffer for ReadBuffer<R> {
    type Error = Error;

    fn window(&self) -> Result<Text<'_>> {
        Ok(Text::Utf8(self.filled()))
    }

    fn discard(&mut self, units: usize) -> Result<()> {
        self.bytes.copy_within(units..self.len, 0);
        self.len -= units;
        self.discarded += units;
        Ok(())
    }

    fn read(&mut self, wanted: usize) -> Result<usize> {
        // Reads grow with the stream, so that a small file does not pay for a large buffer.
        let usual_size = self.discarded.saturating_mul(4).clamp(MIN_READ, self.max_read);
        let end = self.len + wanted.max(usual_size);
        if self.bytes.len() < end {
            memory::catch_out_of_memory(|| memory::resize(&mut self.bytes, end, 0))?;
        }
        loop {
            match self.reader.read(&mut self.bytes[self.len..end]) {
                Ok(read) => {
                    self.len += read;
                    return Ok(read);
                }
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error.into()),
            }
        }
    }
}
