//! A scan of a text that arrives in pieces, whoever holds the pieces.

use crate::Lexer;
use crate::keywords::KeywordOverlay;
use lexloom_core::memory;
use lexloom_core::{Error, ErrorKind, Place, Result, Text};
use lexloom_scan::{Caller, Counts, Cursor, Input, Overlay, Sink, Spans};

/// Units kept before the next token, for an error to show.
const CONTEXT: usize = 64;

/// How far a scan has come through a window that slides over a text.
///
/// The owner of the window calls [`Columns::fill`](crate::Columns::fill), drops as many units from the window's front as
/// [`Self::slide`] says, appends at least [`Self::wanted`] more, and goes round again.
#[derive(Clone, Debug)]
pub struct Progress {
    cursor: Cursor,
    origin: Place,
}

impl Default for Progress {
    fn default() -> Self {
        Self { cursor: Cursor::default(), origin: Place::START }
    }
}

impl Progress {
    /// The most units that a stream holds while it looks for the end of one token.
    pub const MAX_TOKEN: usize = 256 << 20;

    /// The place of the window's first unit.
    pub fn origin(&self) -> Place {
        self.origin
    }

    /// Fills `sink` with the new tokens in `window` that no further text could change. After an
    /// error, it holds those before the error.
    /// Says whether keywords were in play.
    #[inline]
    pub(crate) fn scan(
        &mut self,
        lexer: &Lexer,
        window: Text,
        is_last: bool,
        sink: &mut Spans,
        caller: &mut dyn Caller,
    ) -> (bool, Result<()>) {
        let overlay = KeywordOverlay::of(lexer, false);
        (overlay.is_some(), self.run(lexer, (window, is_last), overlay, sink, caller))
    }

    /// Replaces `counts` with those of the new tokens in `window`.
    pub fn count(
        &mut self,
        lexer: &Lexer,
        window: Text,
        is_last: bool,
        counts: &mut Counts,
        caller: &mut dyn Caller,
    ) -> Result<()> {
        self.run(lexer, (window, is_last), KeywordOverlay::of(lexer, true), counts, caller)
    }

    #[inline]
    fn run(
        &mut self,
        lexer: &Lexer,
        (window, is_last): (Text, bool),
        overlay: Option<KeywordOverlay>,
        sink: &mut impl Sink,
        caller: &mut dyn Caller,
    ) -> Result<()> {
        let Self { cursor, origin } = self;
        let overlay = overlay.as_ref().map(|overlay| overlay as &dyn Overlay);
        let input = Input { text: window, offset: origin.offset, is_complete: is_last, overlay };
        let scan = || lexer.automaton.scan(input, cursor, sink, caller);
        if let Err(error) = memory::catch_out_of_memory(scan)? {
            return Err(lexer.explain(error, window, *origin, cursor));
        }
        if window.len() - cursor.position > Self::MAX_TOKEN {
            let message = format!("this token has not ended after {} MiB", Self::MAX_TOKEN >> 20);
            let error = Error::new(ErrorKind::Lex, message).with_help("a stream holds no more");
            return Err(error.at(window, *origin, cursor.position..cursor.position));
        }
        if is_last && !cursor.stack.is_empty() {
            return lexer.unclosed(window, *origin, cursor).map_or(Ok(()), Err);
        }
        Ok(())
    }

    /// How many units at the front of `window` are no longer needed, and must now be dropped.
    pub fn slide(&mut self, lexer: &Lexer, window: Text) -> usize {
        let kept = CONTEXT + 4 * lexer.automaton.lookbehind();
        let dropped = window.floor_boundary(self.cursor.position.saturating_sub(kept));
        self.origin = self.origin.after(window.slice(0..dropped));
        self.cursor.position -= dropped;
        dropped
    }

    /// The fewest units to append to a window of `len` units. An unfinished token is scanned again
    /// from its start, so a long one must double each time to take linear time in all.
    pub fn wanted(&self, len: usize) -> usize {
        match len - self.cursor.position {
            ..4096 => 1,
            pending => pending.min(Self::MAX_TOKEN + 1 - pending),
        }
    }
}
