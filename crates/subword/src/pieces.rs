//! The text of some documents on its way through the stages.

use crate::invalid;
use lexloom_core::memory;
use lexloom_core::text::{Units, Utf8};
use lexloom_core::{Place, Result, Text};
use lexloom_tables::words::Span;

/// Follows each piece, so that all can be scanned at once. Pieces that hold it are scanned alone.
pub const SEPARATOR: u8 = 0x01;
/// The most bytes of one text, at any stage. Positions have 32 bits.
pub const MAX_TEXT: usize = 1 << 30;

/// Marks an origin as the empty place before that character, and not the character itself.
pub const NO_WIDTH: u32 = 1 << 31;

/// What stands between two pieces.
#[derive(Clone)]
pub enum Event {
    /// An added token, with the origins of its first and last bytes and of the next, and its text.
    Token {
        id: u32,
        origins: [u32; 3],
        spelling: Option<Box<str>>,
    },
    DocumentEnd,
}

#[derive(Clone)]
pub struct Mark {
    /// The index of the piece that it comes before.
    pub before: usize,
    pub event: Event,
}

/// UTF-8, and if they are tracked, for each byte the offset in its document of the character that
/// it came from.
#[derive(Default)]
pub struct Buffer {
    pub bytes: Vec<u8>,
    pub origins: Vec<u32>,
    pub tracks: bool,
}

impl Buffer {
    pub fn reset(&mut self, tracks: bool) {
        self.bytes.clear();
        self.origins.clear();
        self.tracks = tracks;
    }

    #[inline]
    pub fn get(&self, (start, end): Span) -> &[u8] {
        &self.bytes[start as usize..end as usize]
    }

    pub fn str(&self, span: Span) -> &str {
        simdutf8::basic::from_utf8(self.get(span)).expect("stages keep characters whole")
    }

    /// Zero where origins are not tracked.
    #[inline]
    pub fn origin(&self, at: u32) -> u32 {
        if self.tracks { self.origins[at as usize] } else { 0 }
    }

    #[inline]
    pub fn push(&mut self, bytes: &[u8], origin: u32) {
        memory::extend_from_slice(&mut self.bytes, bytes);
        self.attribute(origin);
    }

    /// Gives an origin to the bytes that have none yet.
    #[inline]
    pub fn attribute(&mut self, origin: u32) {
        if self.tracks {
            memory::resize(&mut self.origins, self.bytes.len(), origin);
        }
    }

    #[inline]
    pub fn copy(&mut self, from: &Self, span: Span) {
        lexloom_tables::append_span(&from.bytes, span, &mut self.bytes);
        if self.tracks {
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
    pub fn check(&self) -> Result<()> {
        // The rest of a block is far smaller than the room that is left.
        if self.bytes.len() > 2 * MAX_TEXT { Err(too_long()) } else { Ok(()) }
    }
}

pub fn too_long() -> lexloom_core::Error {
    invalid("a text may have 1 GiB of UTF-8, and twice that once normalized")
}

/// Spans of a text, none of them empty.
#[derive(Default)]
pub struct Pieces {
    pub text: Buffer,
    pub spans: Vec<Span>,
    pub marks: Vec<Mark>,
    /// Whether the text is just the pieces, each followed by a [`SEPARATOR`], and more of those.
    is_joined: bool,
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

    pub fn push_document(&mut self, document: Text) -> Result<()> {
        let Buffer { bytes, origins, tracks } = &mut self.text;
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
        match document {
            _ if !*tracks => {}
            Text::Utf8(_) if !utf8.is_ascii() => memory::extend(
                origins,
                (0..utf8.len()).map(|at| Utf8(utf8).floor_boundary(at) as u32),
            ),
            _ if utf8.len() == document.len() => memory::extend(origins, 0..utf8.len() as u32),
            _ => {
                let mut chars = u32::MAX;
                memory::extend(
                    origins,
                    utf8.iter().map(|&byte| {
                        chars = chars.wrapping_add(u32::from(byte & 0xC0 != 0x80));
                        chars
                    }),
                );
            }
        }
        self.close(start, document.len() as u32);
        memory::push(&mut self.marks, Mark { before: self.spans.len(), event: Event::DocumentEnd });
        Ok(())
    }

    /// Adds a word whose bytes are their own origins.
    pub fn push_word(&mut self, buffer: &[u8], span: Span) {
        let (start, len) = (self.text.bytes.len(), span.1 - span.0);
        lexloom_tables::append_span(buffer, span, &mut self.text.bytes);
        if self.text.tracks {
            memory::extend(&mut self.text.origins, 0..len);
        }
        self.close(start, len);
    }

    #[inline]
    fn close(&mut self, start: usize, origin_after: u32) {
        if self.text.bytes.len() > start {
            memory::push(&mut self.spans, (start as u32, self.text.bytes.len() as u32));
            memory::push(&mut self.text.bytes, SEPARATOR);
            self.text.attribute(origin_after);
        }
    }

    /// Replaces each piece with what `write` appends for it, which gives the origin of what follows.
    #[inline]
    pub fn rewrite(
        &mut self,
        mut write: impl FnMut(&Buffer, Span, &mut Buffer) -> Result<u32>,
    ) -> Result<()> {
        std::mem::swap(&mut self.text, &mut self.spare_text);
        std::mem::swap(&mut self.spans, &mut self.spare_spans);
        self.text.reset(self.spare_text.tracks);
        self.spans.clear();
        let mut mark = 0;
        for index in 0..=self.spare_spans.len() {
            while let Some(Mark { before, .. }) =
                self.marks.get_mut(mark).filter(|mark| mark.before == index)
            {
                (*before, mark) = (self.spans.len(), mark + 1);
            }
            let Some(&span) = self.spare_spans.get(index) else { break };
            let start = self.text.bytes.len();
            let origin_after = write(&self.spare_text, span, &mut self.text)?;
            self.text.check()?;
            self.close(start, origin_after);
        }
        self.is_joined = true;
        Ok(())
    }

    /// Lays the pieces out with a [`SEPARATOR`] after each, and says whether none holds one.
    pub fn join(&mut self) -> Result<bool> {
        if !self.is_joined {
            self.rewrite(|text, span, out| {
                out.copy(text, span);
                Ok(text.origin(span.1))
            })?;
        }
        Ok(memchr::memchr_iter(SEPARATOR, &self.text.bytes).count() == self.spans.len())
    }

    /// Replaces the pieces with the parts of them that `cut` lists, in order.
    pub fn split(
        &mut self,
        cut: impl FnOnce(&Buffer, &[Span], &mut Vec<Span>) -> Result<()>,
    ) -> Result<()> {
        std::mem::swap(&mut self.spans, &mut self.spare_spans);
        self.spans.clear();
        cut(&self.text, &self.spare_spans, &mut self.spans)?;
        let (mut done, mut position) = (0, 0);
        for Mark { before, .. } in &mut self.marks {
            done = match self.spare_spans.get(*before) {
                None => self.spans.len(),
                Some(&(next, _)) => {
                    // A piece has at least one byte, which bounds the search.
                    let most = (next - std::mem::replace(&mut position, next)) as usize;
                    let rest = &self.spans[done..self.spans.len().min(done + most)];
                    done + rest.partition_point(|span| span.0 < next)
                }
            };
            *before = done;
        }
        self.is_joined = false;
        Ok(())
    }

    /// Takes out the tokens that `find` lists for each piece, as their ids and spans.
    pub fn extract(
        &mut self,
        mut find: impl FnMut(&Buffer, Span, &mut Vec<(u32, Span)>) -> Result<()>,
    ) -> Result<()> {
        let (mut found, mut ends) = (Vec::new(), Vec::new());
        for (index, &span) in self.spans.iter().enumerate() {
            find(&self.text, span, &mut found)?;
            memory::resize(&mut ends, found.len(), index);
        }
        if found.is_empty() {
            return Ok(());
        }
        std::mem::swap(&mut self.spans, &mut self.spare_spans);
        self.spans.clear();
        let mut marks = std::mem::take(&mut self.marks).into_iter().peekable();
        let mut tokens = ends.into_iter().zip(found).peekable();
        for index in 0..=self.spare_spans.len() {
            while let Some(mark) = marks.next_if(|mark| mark.before == index) {
                memory::push(&mut self.marks, Mark { before: self.spans.len(), ..mark });
            }
            let Some(&(mut at, end)) = self.spare_spans.get(index) else { break };
            while let Some((_, (id, span))) = tokens.next_if(|(piece, _)| *piece == index) {
                memory::extend(&mut self.spans, (at < span.0).then_some((at, span.0)));
                at = span.1;
                let spelling = self.text.tracks.then(|| self.text.str(span).into());
                let origins = [span.0, span.1 - 1, span.1].map(|at| self.text.origin(at));
                memory::push(
                    &mut self.marks,
                    Mark {
                        before: self.spans.len(),
                        event: Event::Token { id, origins, spelling },
                    },
                );
            }
            memory::extend(&mut self.spans, (at < end).then_some((at, end)));
        }
        self.is_joined = false;
        Ok(())
    }

    /// Where each piece starts that has nothing before it in its document.
    pub fn openings(&self) -> Vec<u32> {
        let lasts = self.marks.chunk_by(|a, b| a.before == b.before).filter_map(<[Mark]>::last);
        let later =
            lasts.filter(|mark| matches!(mark.event, Event::DocumentEnd)).map(|mark| mark.before);
        let first = self.marks.first().is_none_or(|mark| mark.before > 0).then_some(0);
        first.into_iter().chain(later).filter_map(|index| Some(self.spans.get(index)?.0)).collect()
    }

    /// Where each piece started in its document before it was normalized, if origins are tracked.
    pub fn original_starts(&self) -> Vec<u32> {
        let mut starts = vec![0; if self.text.tracks { self.spans.len() } else { 0 }];
        for mark in &self.marks {
            if let Some(start) = starts.get_mut(mark.before) {
                *start = match mark.event {
                    Event::Token { origins: [_, _, next], .. } => next,
                    Event::DocumentEnd => 0,
                };
            }
        }
        starts
    }

    /// The bytes of text that it has room for.
    pub fn capacity(&self) -> usize {
        self.text.bytes.capacity().max(self.spare_text.bytes.capacity())
    }
}

#[cold]
fn not_unicode(document: Text) -> lexloom_core::Error {
    if let Text::Utf8(bytes) = document
        && let Err(error) = lexloom_core::text::utf8(bytes, Place::START)
    {
        return error;
    }
    let at = document.chars().take_while(|&c| char::from_u32(c).is_some()).count();
    invalid("a lone surrogate is no character").at(document, Place::START, at..at + 1)
}
