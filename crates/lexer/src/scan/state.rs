//! The state of a scan whose text arrives in pieces.
//!
//! The scan sees the text through a *window*, which holds the unfinished token, a little context
//! before it, and whatever has been read after it. This file decides how the window moves. Its
//! storage is a [`StreamBuffer`], which is bytes for Rust, and a `str` or `bytes` for Python.

use super::explain::{explain, unclosed_mode_error};
use super::overlay::KeywordOverlay;
use crate::action::Value;
use crate::labels::Tag;
use crate::lexer::Lexer;
use crate::modes::ModeId;
use crate::tokens::Columns;
use lexloom_core::memory;
use lexloom_core::{Error, ErrorKind, Place, Result, Text};
use lexloom_scan::{ActionRunner, Counts, Input, Overlay, ParallelSink, ScanState};
use std::ops::Range;

/// The units that are kept before the next token, so that an error can show them.
const CONTEXT: usize = 64;
/// The most units that a character takes.
const MAX_CHAR_UNITS: usize = 4;
/// An unfinished token shorter than this is cheap enough to scan again after every read.
const SHORT_TOKEN: usize = 4096;
/// The most units that a stream holds while it looks for the end of one token.
const MAX_TOKEN: usize = 256 << 20;

/// The storage of a stream's window, and the source of more text.
pub trait StreamBuffer {
    /// Why reading can fail.
    type Error;

    /// The window, as it was last scanned.
    fn window(&self) -> Result<Text<'_>, Self::Error>;

    /// Removes this many units from the front of the window.
    fn discard(&mut self, units: usize) -> Result<(), Self::Error>;

    /// Reads once, and appends to the window. `wanted` more units are needed before the next scan,
    /// but this may read more or fewer. Returns their number, which is 0 at the end of the text.
    fn read(&mut self, wanted: usize) -> Result<usize, Self::Error>;
}

/// How far a scan has come in a text.
///
/// The owner of a stream calls [`Self::advance`] and then scans the window, until
/// [`Self::is_finished`].
#[derive(Clone, Debug)]
pub struct StreamState {
    /// The position in the window, the mode, and the stack of modes.
    scan_state: ScanState,
    /// The place of the window's first unit in the whole text.
    origin: Place,
    /// Whether the window reaches the end of the text.
    is_last_window: bool,
    has_failed: bool,
}

impl StreamState {
    /// The state of a stream that has read nothing yet.
    pub fn for_stream() -> Self {
        Self { is_last_window: false, ..Self::for_whole_text() }
    }

    /// The state for one scan, whose window is the whole text.
    #[inline]
    pub fn for_whole_text() -> Self {
        Self {
            scan_state: ScanState::default(),
            origin: Place::START,
            is_last_window: true,
            has_failed: false,
        }
    }

    /// The place of the window's first unit in the whole text.
    pub fn origin(&self) -> Place {
        self.origin
    }

    /// Whether there is no further window, because the text has ended or a scan has failed.
    pub fn is_finished(&self) -> bool {
        self.is_last_window || self.has_failed
    }

    /// Drops the part of the window that has been scanned, and reads enough for the next scan. It
    /// waits for no more input than that, so a pipe's tokens appear as soon as they are certain.
    pub fn advance<B: StreamBuffer>(
        &mut self,
        lexer: &Lexer,
        buffer: &mut B,
    ) -> Result<(), B::Error> {
        let window = buffer.window()?;
        let pending = window.len() - self.scan_state.position;
        let kept = CONTEXT + MAX_CHAR_UNITS * lexer.automaton.lookbehind();
        let dropped = window.floor_boundary(self.scan_state.position.saturating_sub(kept));
        let origin = self.origin.after(window.slice(0..dropped));
        buffer.discard(dropped)?;
        self.origin = origin;
        self.scan_state.position -= dropped;

        // An unfinished token is scanned again from its start. For that to take linear time in
        // all, the part of a long one that is in the window must double each time.
        let mut wanted =
            if pending < SHORT_TOKEN { 1 } else { pending.min(MAX_TOKEN + 1 - pending) };
        while wanted > 0 && !self.is_last_window {
            let read = buffer.read(wanted)?;
            self.is_last_window = read == 0;
            wanted = wanted.saturating_sub(read);
        }
        Ok(())
    }

    /// Replaces `columns` with the new tokens in `window` that no further text could change, and
    /// runs the rules' closures on them. After an error, `columns` holds the tokens before it.
    #[inline]
    pub fn scan(&mut self, lexer: &Lexer, window: Text, columns: &mut Columns) -> Result<()> {
        let mut values = Vec::new();
        let keep = |start, value| values.push((start, value));
        let outcome = self.scan_with(lexer, window, columns, &mut closures(lexer, window, keep));
        columns.values = values;
        outcome
    }

    /// Like [`Self::scan`], but calls `runner` in place of the rules' closures.
    #[inline]
    pub fn scan_with(
        &mut self,
        lexer: &Lexer,
        window: Text,
        columns: &mut Columns,
        runner: &mut dyn ActionRunner,
    ) -> Result<()> {
        let overlay = KeywordOverlay::for_tokens(lexer);
        let spans = columns.start_window(self.origin, overlay.is_some());
        self.run(lexer, window, overlay, spans, runner)
    }

    /// Replaces `counts` with those of the new tokens in `window`, and runs the rules' closures.
    pub fn count(&mut self, lexer: &Lexer, window: Text, counts: &mut Counts) -> Result<()> {
        self.count_with(lexer, window, counts, &mut closures(lexer, window, |_, _| {}))
    }

    /// Like [`Self::count`], but calls `runner` in place of the rules' closures.
    pub fn count_with(
        &mut self,
        lexer: &Lexer,
        window: Text,
        counts: &mut Counts,
        runner: &mut dyn ActionRunner,
    ) -> Result<()> {
        self.run(lexer, window, KeywordOverlay::for_counts(lexer), counts, runner)
    }

    #[inline]
    fn run(
        &mut self,
        lexer: &Lexer,
        window: Text,
        overlay: Option<KeywordOverlay>,
        sink: &mut impl ParallelSink,
        runner: &mut dyn ActionRunner,
    ) -> Result<()> {
        let input = Input {
            text: window,
            offset: self.origin.offset,
            is_complete: self.is_last_window,
            overlay: overlay.as_ref().map(|overlay| overlay as &dyn Overlay),
        };
        let scan = || lexer.automaton.scan(input, &mut self.scan_state, sink, runner);
        let outcome = match memory::catch_out_of_memory(scan) {
            Ok(Ok(())) => self.check_end_of_window(lexer, window),
            Ok(Err(error)) => {
                let mode = ModeId(self.scan_state.mode);
                Err(explain(lexer, error, window, self.origin, mode))
            }
            Err(out_of_memory) => Err(out_of_memory),
        };
        self.has_failed = outcome.is_err();
        outcome
    }

    #[inline]
    fn check_end_of_window(&self, lexer: &Lexer, window: Text) -> Result<()> {
        let position = self.scan_state.position;
        if window.len() - position > MAX_TOKEN {
            return Err(endless_token_error().at(window, self.origin, position..position));
        }
        if self.is_last_window
            && !self.scan_state.stack.is_empty()
            && let Some(error) = unclosed_mode_error(lexer, &self.scan_state)
        {
            return Err(error.at(window, self.origin, window.len()..window.len()));
        }
        Ok(())
    }
}

#[cold]
fn endless_token_error() -> Error {
    let message = format!("this token has not ended after {} MiB", MAX_TOKEN >> 20);
    Error::new(ErrorKind::Lex, message).with_help("a stream holds no more")
}

/// A runner that runs the rules' closures, and gives `keep` each token's start and value.
fn closures(lexer: &Lexer, window: Text, mut keep: impl FnMut(usize, Value)) -> impl ActionRunner {
    move |tag: u32, span: Range<usize>| {
        let value = lexer.labels.value(Tag(tag), window.slice(span.clone()))?;
        keep(span.start, value);
        Ok(())
    }
}
