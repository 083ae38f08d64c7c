//! Many short texts in one buffer.

use crate::Text;
use crate::words::Span;

/// Byte strings, end to end.
#[derive(Clone, Debug)]
pub struct Batch {
    bytes: Vec<u8>,
    bounds: Vec<usize>,
}

impl Default for Batch {
    fn default() -> Self {
        Self { bytes: Vec::new(), bounds: vec![0] }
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

    /// Adds the string that `parts` make up.
    #[inline]
    pub fn push<const N: usize>(&mut self, parts: [&[u8]; N]) {
        parts.into_iter().for_each(|part| self.bytes.extend_from_slice(part));
        self.bounds.push(self.bytes.len());
    }

    /// Adds a text, as UTF-8.
    #[inline]
    pub fn push_text(&mut self, text: Text) {
        text.push_utf8(&mut self.bytes);
        self.bounds.push(self.bytes.len());
    }

    /// Hands over the strings a few at a time, as spans of a buffer.
    pub(crate) fn in_pieces(&self, mut take: impl FnMut(&[u8], &[Span])) {
        let (mut spans, mut base) = (Vec::new(), 0);
        for (index, pair) in self.bounds.windows(2).enumerate() {
            spans.push(((pair[0] - base) as u32, (pair[1] - base) as u32));
            if pair[1] - base > 1 << 16 || index + 1 == self.len() {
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
