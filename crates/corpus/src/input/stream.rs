//! A reader that can look ahead by any amount.

use std::io::{self, ErrorKind, Read};

/// The most bytes of one record, after decompression.
pub const MAX_RECORD: usize = 1 << 30;
/// The fewest bytes that are requested from the source at a time.
const MIN_READ: usize = 1 << 12;

pub fn too_long() -> io::Error {
    io::Error::new(ErrorKind::InvalidData, "a record may have 1 GiB at most")
}

/// A buffered reader whose buffer grows on demand. If memory runs out, it returns an error.
pub struct Stream<'a> {
    source: Box<dyn Read + 'a>,
    buffer: Vec<u8>,
    /// The bytes of `buffer` that have been consumed.
    start: usize,
    /// The end is remembered, because a terminal that is read again after its end waits for more.
    has_ended: bool,
}

impl<'a> Stream<'a> {
    pub fn new(source: impl Read + 'a) -> Self {
        Self { source: Box::new(source), buffer: Vec::new(), start: 0, has_ended: false }
    }

    /// The bytes that have been peeked at and not yet consumed.
    pub fn buffered(&self) -> &[u8] {
        &self.buffer[self.start..]
    }

    pub fn consume(&mut self, len: usize) {
        self.start += len;
    }

    /// Buffers at least `len` bytes, unless the stream ends sooner, and returns all that are buffered.
    pub fn peek(&mut self, len: usize) -> io::Result<&[u8]> {
        self.fill(len, |_| false)
    }

    /// Like `peek`, but does not wait for more than a line, which may be all that has been typed.
    pub fn peek_line(&mut self, len: usize) -> io::Result<&[u8]> {
        self.fill(len, |bytes| bytes.contains(&b'\n'))
    }

    /// Buffers more of a record whose end has not been seen. Returns false at the end of the stream.
    pub fn peek_further(&mut self) -> io::Result<bool> {
        let old = self.buffered().len();
        if old > MAX_RECORD {
            return Err(too_long());
        }
        // Doubling keeps the time linear for a parser that starts the record again.
        let len = (2 * old).clamp(1 << 16, MAX_RECORD + 1);
        Ok(self.peek(len)?.len() > old)
    }

    fn fill(&mut self, len: usize, is_enough: fn(&[u8]) -> bool) -> io::Result<&[u8]> {
        while self.buffered().len() < len && !self.has_ended && !is_enough(self.buffered()) {
            self.buffer.drain(..self.start);
            self.start = 0;
            let old = self.buffer.len();
            // The buffer grows gradually, since most files of a large folder are tiny.
            let room = (len - old).min(16 * old).clamp(MIN_READ, 1 << 18);
            grow(&mut self.buffer, room)?;
            let read = read_once(&mut self.source, &mut self.buffer[old..]);
            self.buffer.truncate(old + read.as_ref().map_or(0, |len| *len));
            self.has_ended = read? == 0;
        }
        Ok(self.buffered())
    }

    /// Appends the next `len` bytes to `out`, or all that are left, and returns their number.
    pub fn append_to(&mut self, out: &mut Vec<u8>, len: usize) -> io::Result<usize> {
        let len = if self.has_ended { len.min(self.buffered().len()) } else { len };
        let old = out.len();
        grow(out, len)?;
        let mut end = old;
        while end < out.len() {
            match self.read(&mut out[end..])? {
                0 => break,
                read => end += read,
            }
        }
        out.truncate(end);
        Ok(end - old)
    }
}

impl Read for Stream<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.buffered().is_empty() && !self.has_ended && !out.is_empty() {
            let len = read_once(&mut self.source, out)?;
            self.has_ended = len == 0;
            return Ok(len);
        }
        let len = self.buffered().read(out)?;
        self.consume(len);
        Ok(len)
    }

    // This is forwarded because a file knows its size, and so can fill `out` in one step.
    fn read_to_end(&mut self, out: &mut Vec<u8>) -> io::Result<usize> {
        let len = self.buffered().read_to_end(out)?;
        self.consume(len);
        if self.has_ended {
            return Ok(len);
        }
        self.has_ended = true;
        Ok(len + self.source.read_to_end(out)?)
    }
}

/// Appends `len` zeros, or fails if there is no memory for them.
pub fn grow(buffer: &mut Vec<u8>, len: usize) -> io::Result<()> {
    buffer.try_reserve(len)?;
    buffer.resize(buffer.len() + len, 0);
    Ok(())
}

/// Reads once, but retries if a signal interrupts the read.
fn read_once(source: &mut impl Read, out: &mut [u8]) -> io::Result<usize> {
    loop {
        match source.read(out) {
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            outcome => return outcome,
        }
    }
}
