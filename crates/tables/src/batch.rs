//! Many short texts in one buffer.

use crate::word_table::Span;
use lexloom_core::Text;
use lexloom_core::memory;

/// Byte strings, end to end.
#[derive(Debug)]
pub struct Batch {
    bytes: Vec<u8>,
    bounds: Vec<usize>,
}

impl Default for Batch {
    fn default() -> Self {
        Self { bytes: Vec::new(), bounds: vec![0] }
    }
}

impl Clone for Batch {
    fn clone(&self) -> Self {
        Self { bytes: memory::to_vec(&self.bytes), bounds: memory::to_vec(&self.bounds) }
    }
}

impl Batch {
    /// The number of strings.
    #[inline]
    pub fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The bytes of all strings together.
    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    /// The string at `index`.
    #[inline]
    pub fn get(&self, index: usize) -> &[u8] {
        &self.bytes[self.bounds[index]..self.bounds[index + 1]]
    }

    /// The strings, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.bounds.windows(2).map(|pair| &self.bytes[pair[0]..pair[1]])
    }

    /// All strings end to end, and where each starts and the last ends.
    pub fn parts(&self) -> (&[u8], &[usize]) {
        (&self.bytes, &self.bounds)
    }

    #[inline(always)]
    fn end_string(&mut self) {
        memory::push(&mut self.bounds, self.bytes.len());
    }

    /// Adds the string that `write` appends to the buffer.
    #[inline]
    pub fn push_with<R>(&mut self, write: impl FnOnce(&mut Vec<u8>) -> R) -> R {
        let result = write(&mut self.bytes);
        self.end_string();
        result
    }

    /// Adds the string that `parts` make up.
    #[inline]
    pub fn push<const N: usize>(&mut self, parts: [&[u8]; N]) {
        for part in parts {
            memory::extend_from_slice(&mut self.bytes, part);
        }
        self.end_string();
    }

    /// Adds a span of `buffer`.
    #[inline(always)]
    pub fn push_span(&mut self, buffer: &[u8], span: Span) {
        append_span(buffer, span, &mut self.bytes);
        self.end_string();
    }

    /// Adds all strings of another batch.
    pub fn append(&mut self, other: &Self) {
        let bounds = other.bounds[1..].iter().map(|bound| self.bytes.len() + bound);
        memory::extend(&mut self.bounds, bounds);
        memory::extend_from_slice(&mut self.bytes, &other.bytes);
    }

    /// Adds a text, as UTF-8.
    #[inline]
    pub fn push_text(&mut self, text: Text) {
        text.push_utf8(&mut self.bytes);
        self.end_string();
    }

    /// Hands over the strings a few at a time, as spans of a buffer.
    pub(crate) fn in_pieces(
        &self,
        strings: std::ops::Range<usize>,
        mut take: impl FnMut(&[u8], &[Span]),
    ) {
        let (mut spans, mut base) = (Vec::new(), self.bounds[strings.start]);
        for (index, pair) in self.bounds[strings.start..=strings.end].windows(2).enumerate() {
            memory::push(&mut spans, ((pair[0] - base) as u32, (pair[1] - base) as u32));
            if pair[1] - base > 1 << 16 || index + 1 == strings.len() {
                take(&self.bytes[base..], &spans);
                spans.clear();
                base = pair[1];
            }
        }
    }

    /// Removes all strings.
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.bounds.truncate(1);
    }
}

/// Appends a span of `buffer` to `out`. A short one is copied at a fixed length, which needs no call.
#[inline(always)]
pub fn append_span(buffer: &[u8], (start, end): Span, out: &mut Vec<u8>) {
    let (rest, len) = (&buffer[start as usize..], (end - start) as usize);
    match rest.first_chunk::<24>().filter(|_| len <= 24) {
        Some(bytes) => {
            memory::extend_from_slice(out, bytes);
            out.truncate(out.len() - 24 + len);
        }
        None => memory::extend_from_slice(out, &rest[..len]),
    }
}
