//! A position in source text, for the readers of patterns, rule files and grammars.

/// Reads a string from left to right. Positions are offsets in bytes.
///
/// ```
/// use lexloom_scan::SourceCursor;
///
/// let mut cursor = SourceCursor::new("%define digit /[0-9]/");
/// assert!(cursor.eat("%"));
/// assert_eq!(cursor.take_while(char::is_alphabetic), "define");
/// assert_eq!(cursor.take_until("/"), Some(" digit "));
/// assert_eq!(cursor.take_until("%"), None);
/// assert_eq!((cursor.position(), cursor.rest()), (15, "[0-9]/"));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct SourceCursor<'a> {
    text: &'a str,
    position: usize,
}

impl<'a> SourceCursor<'a> {
    /// A cursor at the start of `text`.
    #[inline]
    pub fn new(text: &'a str) -> Self {
        Self { text, position: 0 }
    }

    /// The whole text.
    #[inline]
    pub fn text(&self) -> &'a str {
        self.text
    }

    /// The offset of the next character.
    #[inline]
    pub fn position(&self) -> usize {
        self.position
    }

    /// Moves to `position`, which must be the start of a character or the end of the text.
    #[inline]
    pub fn seek(&mut self, position: usize) {
        self.position = position;
    }

    /// The text that has not been read.
    #[inline]
    pub fn rest(&self) -> &'a str {
        &self.text[self.position..]
    }

    /// The text from `start` up to the cursor.
    #[inline]
    pub fn since(&self, start: usize) -> &'a str {
        &self.text[start..self.position]
    }

    /// Whether all of the text has been read.
    #[inline]
    pub fn is_at_end(&self) -> bool {
        self.position == self.text.len()
    }

    /// The next character, without moving past it.
    #[inline]
    pub fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    /// Reads one character.
    #[inline]
    pub fn next_char(&mut self) -> Option<char> {
        let c = self.peek()?;
        self.position += c.len_utf8();
        Some(c)
    }

    /// Moves past `expected` if that comes next, and returns whether it did.
    #[inline]
    pub fn eat(&mut self, expected: &str) -> bool {
        let is_next = self.rest().starts_with(expected);
        if is_next {
            self.position += expected.len();
        }
        is_next
    }

    /// Reads characters for as long as they pass `test`.
    #[inline]
    pub fn take_while(&mut self, test: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let len = rest.find(|c| !test(c)).unwrap_or(rest.len());
        self.position += len;
        &rest[..len]
    }

    /// Like [`Self::take_while`], but reads no more than `count` characters.
    #[inline]
    pub fn take_at_most(&mut self, count: usize, test: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let len = rest.chars().take(count).take_while(|&c| test(c)).map(char::len_utf8).sum();
        self.position += len;
        &rest[..len]
    }

    /// Moves past the next `closer`, and returns the text before it. If there is no `closer`, the
    /// cursor stays where it is.
    #[inline]
    pub fn take_until(&mut self, closer: &str) -> Option<&'a str> {
        let rest = self.rest();
        let len = rest.find(closer)?;
        self.position += len + closer.len();
        Some(&rest[..len])
    }
}
