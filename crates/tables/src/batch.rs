//! Many short strings in one buffer.

use lexloom_core::Text;
use lexloom_core::memory;
use std::ops::Range;

/// The offsets at which a string starts and ends in a buffer.
pub type Span = (u32, u32);

/// A list of byte strings that are stored end to end, so that none needs an allocation of its own.
///
/// ```
/// use lexloom_tables::Batch;
///
/// let mut batch = Batch::from_iter(["one", "two"]);
/// batch.push([&b"th"[..], b"ree"]);
/// assert_eq!(batch.len(), 3);
/// assert_eq!(batch.get(2), b"three");
/// ```
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Batch {
    bytes: Vec<u8>,
    /// The offset at which each string starts, and then the end of the last.
    bounds: Vec<usize>,
}

impl Default for Batch {
    fn default() -> Self {
        Self { bytes: Vec::new(), bounds: vec![0] }
    }
}

// A derived `clone` would abort if memory ran out.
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

    /// Whether there are no strings.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The total length of the strings, in bytes.
    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    /// The string at `index`. This panics if there is none.
    #[inline]
    pub fn get(&self, index: usize) -> &[u8] {
        &self.bytes[self.bounds[index]..self.bounds[index + 1]]
    }

    /// The strings, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.bounds.windows(2).map(|pair| &self.bytes[pair[0]..pair[1]])
    }

    /// The buffer, and the offsets in it at which each string starts and the last one ends.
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

    /// Adds one string, which is the concatenation of `parts`.
    #[inline]
    pub fn push<const N: usize>(&mut self, parts: [&[u8]; N]) {
        for part in parts {
            memory::extend_from_slice(&mut self.bytes, part);
        }
        self.end_string();
    }

    /// Adds the string that lies at `span` in `buffer`.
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

    /// Passes the strings with these indices to `visit` in chunks of about 64 KB, so that their
    /// offsets fit in a [`Span`]. Each chunk is a buffer and the spans of its strings.
    pub(crate) fn for_each_chunk(
        &self,
        indices: Range<usize>,
        mut visit: impl FnMut(&[u8], &[Span]),
    ) {
        const CHUNK_LEN: usize = 1 << 16;
        let mut spans = Vec::new();
        let mut chunk_start = self.bounds[indices.start];
        for (index, pair) in self.bounds[indices.start..=indices.end].windows(2).enumerate() {
            let (start, end) = (pair[0] - chunk_start, pair[1] - chunk_start);
            memory::push(&mut spans, (start as u32, end as u32));
            if end > CHUNK_LEN || index + 1 == indices.len() {
                visit(&self.bytes[chunk_start..], &spans);
                spans.clear();
                chunk_start = pair[1];
            }
        }
    }

    /// Removes all strings.
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.bounds.truncate(1);
    }
}

impl<S: AsRef<[u8]>> Extend<S> for Batch {
    fn extend<I: IntoIterator<Item = S>>(&mut self, strings: I) {
        for string in strings {
            self.push([string.as_ref()]);
        }
    }
}

impl<S: AsRef<[u8]>> FromIterator<S> for Batch {
    fn from_iter<I: IntoIterator<Item = S>>(strings: I) -> Self {
        let mut batch = Self::default();
        batch.extend(strings);
        batch
    }
}

/// Appends the bytes at a span of `buffer` to `out`.
#[inline(always)]
pub fn append_span(buffer: &[u8], (start, end): Span, out: &mut Vec<u8>) {
    // A copy of a fixed length is inlined, while any other calls `memcpy`. So a short string is
    // copied together with what follows it, and the surplus is cut off again.
    const FIXED_LEN: usize = 24;
    let rest = &buffer[start as usize..];
    let len = (end - start) as usize;
    match rest.first_chunk::<FIXED_LEN>() {
        Some(bytes) if len <= FIXED_LEN => {
            memory::extend_from_slice(out, bytes);
            out.truncate(out.len() - FIXED_LEN + len);
        }
        _ => memory::extend_from_slice(out, &rest[..len]),
    }
}
