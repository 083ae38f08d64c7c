//! Reading one text's tokens, each with the terminals that the parser's state allows.
//!
//! The scan kernel guesses a stretch of tokens with all terminals at once. The first pattern that
//! matches wins, so a guess that the state allows is the very token that its own mode would find.
//! Any other is matched again in that mode, and the guesses serve again from the next shared boundary.

use super::{Scanner, Stop, Token, TokenSource};
use crate::Grammar;
use crate::{StateId, TerminalId};
use lexloom_core::cancel;
use lexloom_core::{Error, ErrorKind, Text};
use lexloom_scan::{Cursor, Fault, Input, Matcher, Spans};

/// The most units guessed at a time, and the fewest that are worth it.
const STRETCH: usize = 1 << 15;
const LEAST: usize = 40;

/// Where a [`Scanner`] stands in one text, and its scratch space.
#[derive(Default)]
pub struct Reading {
    /// The end of the last token.
    at: usize,
    matched: TerminalId,
    guesses: Spans,
    /// The next guess, and how many there are while a token is known to start where that one does.
    next: usize,
    trusted: usize,
    /// The tokens of this stretch that were matched one by one.
    misses: usize,
    /// Where to guess again, and how much further if this stretch turns out poor too.
    resume: usize,
    patience: usize,
    matcher: Matcher,
    checker: Matcher,
}

impl Reading {
    /// The terminal whose pattern matched the last token, which is not the token's own if that is
    /// a keyword.
    pub fn matched(&self) -> TerminalId {
        self.matched
    }

    /// Guesses no further stretch, for a caller who wants few tokens.
    pub fn take_few(&mut self) {
        self.resume = usize::MAX;
    }
}

struct Tokens<'a> {
    scanner: &'a Scanner,
    reading: &'a mut Reading,
    text: Text<'a>,
}

impl TokenSource for Tokens<'_> {
    type Error = Stop;

    #[inline(always)]
    fn next(&mut self, state: StateId) -> Result<Token, Stop> {
        self.scanner.next(self.reading, self.text, state)
    }
}

impl Scanner {
    /// Starts to read a text at the unit `at`.
    pub fn begin(&self, at: usize) -> Box<Reading> {
        // Never wait for the lock: after a `fork`, whoever held it no longer exists.
        let idle = self.idle.try_lock().ok().and_then(|mut idle| idle.pop());
        let mut reading = idle.unwrap_or_default();
        reading.matcher.reset();
        (reading.at, reading.next, reading.trusted) = (at, usize::MAX, 0);
        (reading.misses, reading.patience) = (0, STRETCH);
        reading.resume = if self.bulk_mode.is_some() { 0 } else { usize::MAX };
        reading
    }

    /// Keeps what a reading has learnt for the next.
    pub fn end(&self, reading: Box<Reading>) {
        if let Ok(mut idle) = self.idle.try_lock() {
            idle.push(reading);
        }
    }

    /// The tokens of `text` that `reading` has yet to read.
    #[inline]
    pub fn tokens<'a>(
        &'a self,
        reading: &'a mut Reading,
        text: Text<'a>,
    ) -> impl TokenSource<Error = Stop> + use<'a> {
        Tokens { scanner: self, reading, text }
    }

    /// The next token of `text` for a parser in `state`.
    #[inline(always)]
    pub fn next(&self, reading: &mut Reading, text: Text, state: StateId) -> Result<Token, Stop> {
        let mode = self.modes[state];
        match self.guessed(reading, mode) {
            Some(token) => Ok(token),
            None => self.matched(reading, text, mode),
        }
    }

    #[inline(always)]
    fn guessed(&self, reading: &mut Reading, mode: u32) -> Option<Token> {
        let (next, guesses) = (reading.next, &reading.guesses);
        if next >= reading.trusted {
            return None;
        }
        let tag = guesses.tags()[next];
        let meaning = self.meanings.get(tag as usize)?;
        if !self.tags[mode as usize * self.meanings.len() + tag as usize] || meaning.is_checked {
            return None;
        }
        let (start, end) = (guesses.starts()[next], guesses.ends()[next]);
        (reading.next, reading.at, reading.matched) = (next + 1, end, meaning.matched);
        Some(Token { terminal: meaning.terminal, start, end })
    }

    #[inline(never)]
    fn matched(&self, reading: &mut Reading, text: Text, mode: u32) -> Result<Token, Stop> {
        if reading.next < reading.trusted {
            reading.at = reading.guesses.starts()[reading.next];
        }
        loop {
            let start = reading.at;
            if start >= text.len() {
                return Ok(Token { terminal: Grammar::END, start, end: start });
            }
            if reading.next >= reading.guesses.tags().len() && start >= reading.resume {
                self.guess(reading, text)?;
                if let Some(token) = self.guessed(reading, mode) {
                    return Ok(token);
                }
            }
            let found = reading.matcher.find(&self.automaton, text, (mode, start));
            let (tag, end) = found
                .map_err(|fault| self.stop(fault, text, start))?
                .ok_or(Stop::NoMatch(start))?;
            reading.at = end;
            reading.rejoin();
            let meaning = self.meanings[tag as usize];
            if !meaning.is_skipped {
                reading.matched = meaning.matched;
                let keyword = if meaning.is_checked {
                    self.keyword(reading, (mode, tag), text.slice(start..end))
                } else {
                    None
                };
                return Ok(Token { terminal: keyword.unwrap_or(meaning.terminal), start, end });
            }
            if let Some(token) = self.guessed(reading, mode) {
                return Ok(token);
            }
        }
    }

    /// Guesses the next stretch, unless the last was of little use.
    fn guess(&self, reading: &mut Reading, text: Text) -> Result<(), Stop> {
        let (at, was_poor) = (reading.at, 3 * reading.misses > reading.guesses.tags().len());
        (reading.next, reading.trusted, reading.misses) = (usize::MAX, 0, 0);
        let Some(mode) = self.bulk_mode.filter(|_| !was_poor && text.len() - at >= LEAST) else {
            reading.resume = at.saturating_add(reading.patience);
            reading.patience = reading.patience.saturating_mul(2);
            return Ok(());
        };
        cancel::check().map_err(Stop::Failed)?;
        let end = text.floor_boundary(text.len().min(at + STRETCH));
        let input = Input { is_complete: end == text.len(), ..text.slice(0..end).into() };
        let mut cursor = Cursor { position: at, mode, stack: Vec::new() };
        let scanned = self.automaton.scan(input, &mut cursor, &mut reading.guesses, &mut ());
        scanned.map_err(|error| self.stop(error.fault, text, error.span.start))?;
        (reading.next, reading.trusted) = (0, reading.guesses.tags().len());
        // A stretch that is mostly one unfinished token must not be scanned over and over.
        let reached = reading.guesses.ends().last().copied().unwrap_or(at);
        reading.resume = if reached - at < STRETCH / 2 { end } else { 0 };
        Ok(())
    }

    fn keyword(
        &self,
        reading: &mut Reading,
        mode_and_tag: (u32, u32),
        token: Text,
    ) -> Option<TerminalId> {
        let (automaton, modes) = self.checker.as_ref()?;
        reading.checker.reset();
        let mode = *modes.get(&mode_and_tag)?;
        let found = cancel::ignore(|| reading.checker.find(automaton, token, (mode, 0)));
        found.expect("strings need no backtracking").map(|(tag, _)| TerminalId(tag))
    }

    #[cold]
    fn stop(&self, fault: Fault, text: Text, at: usize) -> Stop {
        let Fault::TooMuchBacktracking(tag) = fault else {
            return Stop::Failed(Error::interrupted());
        };
        let error = failure(&self.names[self.meanings[tag as usize].matched], fault);
        Stop::Failed(error.at(text, lexloom_core::Place::START, at..at))
    }
}

impl Reading {
    /// Drops the guesses that start before the cursor, and trusts the rest if it is on a boundary.
    #[inline]
    fn rejoin(&mut self) {
        let (starts, ends) = (self.guesses.starts(), self.guesses.ends());
        if self.next < ends.len() {
            self.next += starts[self.next..].iter().take_while(|&&start| start < self.at).count();
            let is_after_one = self.next > 0 && ends[self.next - 1] == self.at;
            let is_on_boundary = is_after_one || starts.get(self.next) == Some(&self.at);
            self.trusted = if is_on_boundary { ends.len() } else { 0 };
            self.misses += 1;
        }
    }
}

pub(super) fn failure(terminal: &str, fault: Fault) -> Error {
    match fault {
        Fault::Interrupted => Error::interrupted(),
        _ => Error::new(ErrorKind::Lex, format!("the pattern of {terminal} backtracks too much")),
    }
}
