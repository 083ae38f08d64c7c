//! The text of a block of documents on its way through the stages.
//!
//! A *piece* is a stretch of text that the next stage treats by itself. At first each document is
//! one piece, and in the end each word is. All pieces of a block lie in one buffer, so that a stage
//! can process them in one pass. Added tokens and the ends of documents are *marks* between pieces.
//!
//! The *origin* of a byte is the offset, in its document, of the character that the byte came from.
//! Stages carry origins along only when offsets are wanted.

use crate::invalid;
use lexloom_core::text::{Units, Utf8};
use lexloom_core::{Error, Place, Result, Text, memory};
use lexloom_tables::word_table::Span;

/// This byte follows each piece, so that one scan can split them all. If a piece holds the byte
/// itself, the pieces are scanned one at a time.
pub const SEPARATOR: u8 = 0x01;
/// The greatest length of one text, in bytes. Positions have 32 bits, and stages may add text.
pub const MAX_TEXT: usize = 1 << 30;

/// An origin with this bit means the empty place before a character, and not the character itself.
pub const NO_WIDTH: u32 = 1 << 31;

/// Something that stands between two pieces.
#[derive(Clone)]
pub struct Mark {
    /// The index of the piece that it comes before.
    pub before: usize,
    pub kind: MarkKind,
}

#[derive(Clone)]
pub enum MarkKind {
    /// An added token. It has its text as `spelling` only if origins are tracked.
    Token {
        id: u32,
        origins: TokenOrigins,
        spelling: Option<Box<str>>,
    },
    DocumentEnd,
}

/// The origins of an added token's first byte, of its last byte, and of the byte after it.
#[derive(Clone, Copy)]
pub struct TokenOrigins {
    pub first: u32,
    pub last: u32,
    pub next: u32,
}

/// Text in UTF-8, with the origin of each byte if origins are tracked.
#[derive(Default)]
pub struct Buffer {
    pub bytes: Vec<u8>,
    pub origins: Vec<u32>,
    pub tracks_origins: bool,
}

impl Buffer {
    pub fn reset(&mut self, tracks_origins: bool) {
        self.bytes.clear();
        self.origins.clear();
        self.tracks_origins = tracks_origins;
    }

    #[inline]
    pub fn get(&self, (start, end): Span) -> &[u8] {
        &self.bytes[start as usize..end as usize]
    }

    pub fn str(&self, span: Span) -> &str {
        simdutf8::basic::from_utf8(self.get(span)).expect("stages keep characters whole")
    }

    /// The origin of a byte, or 0 if origins are not tracked.
    #[inline]
    pub fn origin(&self, at: u32) -> u32 {
        if self.tracks_origins { self.origins[at as usize] } else { 0 }
    }

    #[inline]
    pub fn push(&mut self, bytes: &[u8], origin: u32) {
        memory::extend_from_slice(&mut self.bytes, bytes);
        self.attribute(origin);
    }

    /// Gives an origin to the bytes that have none yet.
    #[inline]
    pub fn attribute(&mut self, origin: u32) {
        if self.tracks_origins {
            memory::resize(&mut self.origins, self.bytes.len(), origin);
        }
    }

    /// Appends a span of another buffer, with its origins.
    #[inline]
    pub fn copy(&mut self, from: &Self, span: Span) {
        lexloom_tables::append_span(&from.bytes, span, &mut self.bytes);
        if self.tracks_origins {
            memory::extend_from_slice(
                &mut self.origins,
                &from.origins[span.0 as usize..span.1 as usize],
            );
        }
    }

    pub fn truncate(&mut self, len: usize) {
        self.bytes.truncate(len);
        self.origins.truncate(len);
    }

    /// Fails if the text has grown too long.
    #[inline]
    pub fn check_size(&self) -> Result<()> {
        // A block's other texts are small, so the limit on the buffer serves as that on one text.
        if self.bytes.len() > 2 * MAX_TEXT { Err(too_long()) } else { Ok(()) }
    }
}

pub fn too_long() -> Error {
    invalid("a text may have 1 GiB of UTF-8, and twice that once normalized")
}

/// The pieces and the marks of a block. No piece is empty.
#[derive(Default)]
pub struct Pieces {
    pub text: Buffer,
    pub spans: Vec<Span>,
    pub marks: Vec<Mark>,
    /// Whether `text` holds nothing but the pieces, each followed by a [`SEPARATOR`].
    is_joined: bool,
    /// A stage reads from these while it writes to `text` and `spans`.
    spare_text: Buffer,
    spare_spans: Vec<Span>,
}

impl Pieces {
    pub fn reset(&mut self, tracks_origins: bool) {
        self.text.reset(tracks_origins);
        self.spans.clear();
        self.marks.clear();
        self.is_joined = true;
    }

    /// Appends a document as one piece, followed by the mark for its end.
    pub fn push_document(&mut self, document: Text) -> Result<()> {
        let Buffer { bytes, origins, tracks_origins } = &mut self.text;
        let start = bytes.len();
        if document.len() <= MAX_TEXT {
            document.push_utf8(bytes);
        }
        if document.len().max(bytes.len() - start) > MAX_TEXT {
            return Err(too_long());
        }
        let utf8 = &bytes[start..];
        if !matches!(document, Text::Latin1(_)) && simdutf8::basic::from_utf8(utf8).is_err() {
            return Err(not_unicode(document));
        }
        if *tracks_origins {
            push_origins(document, utf8, origins);
        }
        self.close(start, document.len() as u32);
        memory::push(
            &mut self.marks,
            Mark { before: self.spans.len(), kind: MarkKind::DocumentEnd },
        );
        Ok(())
    }

    /// Appends a word as one piece. The origin of each byte is its index in the word.
    pub fn push_word(&mut self, buffer: &[u8], span: Span) {
        let (start, len) = (self.text.bytes.len(), span.1 - span.0);
        lexloom_tables::append_span(buffer, span, &mut self.text.bytes);
        if self.text.tracks_origins {
            memory::extend(&mut self.text.origins, 0..len);
        }
        self.close(start, len);
    }

    /// Makes the text from `start` on a piece, unless it is empty.
    #[inline]
    fn close(&mut self, start: usize, origin_after: u32) {
        if self.text.bytes.len() > start {
            memory::push(&mut self.spans, (start as u32, self.text.bytes.len() as u32));
            memory::push(&mut self.text.bytes, SEPARATOR);
            self.text.attribute(origin_after);
        }
    }

    /// Replaces each piece with the text that `write` appends for it. `write` gives the origin of
    /// whatever follows the piece.
    #[inline]
    pub fn rewrite(
        &mut self,
        mut write: impl FnMut(&Buffer, Span, &mut Buffer) -> Result<u32>,
    ) -> Result<()> {
        std::mem::swap(&mut self.text, &mut self.spare_text);
        std::mem::swap(&mut self.spans, &mut self.spare_spans);
        self.text.reset(self.spare_text.tracks_origins);
        self.spans.clear();
        let mut next_mark = 0;
        for index in 0..=self.spare_spans.len() {
            // A piece that becomes empty is dropped, so the marks must be renumbered.
            while let Some(mark) = self.marks.get_mut(next_mark)
                && mark.before == index
            {
                mark.before = self.spans.len();
                next_mark += 1;
            }
            let Some(&span) = self.spare_spans.get(index) else { break };
            let start = self.text.bytes.len();
            let origin_after = write(&self.spare_text, span, &mut self.text)?;
            self.text.check_size()?;
            self.close(start, origin_after);
        }
        self.is_joined = true;
        Ok(())
    }

    /// Lays the pieces out with a [`SEPARATOR`] after each. It says whether the buffer can then be
    /// scanned whole, which it can unless a piece holds that byte.
    pub fn join(&mut self) -> Result<bool> {
        if !self.is_joined {
            self.rewrite(|text, span, out| {
                out.copy(text, span);
                Ok(text.origin(span.1))
            })?;
        }
        Ok(memchr::memchr_iter(SEPARATOR, &self.text.bytes).count() == self.spans.len())
    }

    /// Replaces the pieces with parts of them, which `cut` appends in order.
    pub fn split(
        &mut self,
        cut: impl FnOnce(&Buffer, &[Span], &mut Vec<Span>) -> Result<()>,
    ) -> Result<()> {
        std::mem::swap(&mut self.spans, &mut self.spare_spans);
        self.spans.clear();
        cut(&self.text, &self.spare_spans, &mut self.spans)?;
        // Each mark now comes before the first part of the piece that it came before.
        let (mut index, mut position) = (0, 0);
        for mark in &mut self.marks {
            if let Some(&(piece_start, _)) = self.spare_spans.get(mark.before) {
                // Each part has at least one byte, which bounds how many need to be searched.
                let limit = self.spans.len().min(index + (piece_start - position) as usize);
                index += self.spans[index..limit].partition_point(|span| span.0 < piece_start);
                position = piece_start;
            } else {
                index = self.spans.len();
            }
            mark.before = index;
        }
        self.is_joined = false;
        Ok(())
    }

    /// Turns added tokens into marks. `find` appends the id and the span of each token in a piece.
    pub fn extract(
        &mut self,
        mut find: impl FnMut(&Buffer, Span, &mut Vec<(u32, Span)>) -> Result<()>,
    ) -> Result<()> {
        let mut found = Vec::new();
        let mut piece_of_token = Vec::new();
        for (index, &span) in self.spans.iter().enumerate() {
            find(&self.text, span, &mut found)?;
            memory::resize(&mut piece_of_token, found.len(), index);
        }
        if found.is_empty() {
            return Ok(());
        }
        std::mem::swap(&mut self.spans, &mut self.spare_spans);
        self.spans.clear();
        let mut marks = std::mem::take(&mut self.marks).into_iter().peekable();
        let mut tokens = piece_of_token.into_iter().zip(found).peekable();
        for index in 0..=self.spare_spans.len() {
            while let Some(mark) = marks.next_if(|mark| mark.before == index) {
                memory::push(&mut self.marks, Mark { before: self.spans.len(), ..mark });
            }
            let Some(&(mut at, end)) = self.spare_spans.get(index) else { break };
            while let Some((_, (id, span))) = tokens.next_if(|(piece, _)| *piece == index) {
                if at < span.0 {
                    memory::push(&mut self.spans, (at, span.0));
                }
                at = span.1;
                let spelling = self.text.tracks_origins.then(|| self.text.str(span).into());
                let origins = TokenOrigins {
                    first: self.text.origin(span.0),
                    last: self.text.origin(span.1 - 1),
                    next: self.text.origin(span.1),
                };
                let kind = MarkKind::Token { id, origins, spelling };
                memory::push(&mut self.marks, Mark { before: self.spans.len(), kind });
            }
            if at < end {
                memory::push(&mut self.spans, (at, end));
            }
        }
        self.is_joined = false;
        Ok(())
    }

    /// Where those pieces start in the buffer that are the first thing in their document.
    pub fn document_starts(&self) -> Vec<u32> {
        let start_of = |piece: usize| self.spans.get(piece).map(|span| span.0);
        let mut starts = Vec::new();
        if self.marks.first().is_none_or(|mark| mark.before > 0) {
            starts.extend(start_of(0));
        }
        // Of the marks before a piece, the last one says whether a document or a token ended there.
        for marks in self.marks.chunk_by(|a, b| a.before == b.before) {
            if let Some(Mark { before, kind: MarkKind::DocumentEnd }) = marks.last() {
                starts.extend(start_of(*before));
            }
        }
        starts
    }

    /// Where each piece started in its document before it was normalized, if origins are tracked.
    pub fn original_starts(&self) -> Vec<u32> {
        let mut starts = vec![0; if self.text.tracks_origins { self.spans.len() } else { 0 }];
        for mark in &self.marks {
            if let Some(start) = starts.get_mut(mark.before) {
                *start = match mark.kind {
                    MarkKind::Token { origins, .. } => origins.next,
                    MarkKind::DocumentEnd => 0,
                };
            }
        }
        starts
    }

    /// How many bytes of text the larger buffer has room for.
    pub fn capacity(&self) -> usize {
        self.text.bytes.capacity().max(self.spare_text.bytes.capacity())
    }
}

/// Appends the origin of each byte of `utf8`, which is `document` as UTF-8.
#[inline]
fn push_origins(document: Text, utf8: &[u8], origins: &mut Vec<u32>) {
    if matches!(document, Text::Utf8(_)) && !utf8.is_ascii() {
        memory::extend(origins, (0..utf8.len()).map(|at| Utf8(utf8).floor_boundary(at) as u32));
    } else if utf8.len() == document.len() {
        memory::extend(origins, 0..utf8.len() as u32);
    } else {
        // The document's units are characters, so count the bytes that start one.
        let mut index = u32::MAX;
        let char_index = |&byte: &u8| {
            index = index.wrapping_add(u32::from(byte & 0xC0 != 0x80));
            index
        };
        memory::extend(origins, utf8.iter().map(char_index));
    }
}

#[cold]
fn not_unicode(document: Text) -> Error {
    if let Text::Utf8(bytes) = document
        && let Err(error) = lexloom_core::text::utf8(bytes, Place::START)
    {
        return error;
    }
    let at = document.chars().take_while(|&c| char::from_u32(c).is_some()).count();
    invalid("a lone surrogate is no character").at(document, Place::START, at..at + 1)
}
