//! Reads the tokens of one text, each from the set of terminals that the parser asks for.
//!
//! Matching one token at a time is slow, so the scan kernel speculates: it splits a chunk of the
//! text into tokens with all terminals at once. The first pattern that matches wins, so a speculated
//! token that the parser's set allows is the very token that the set's own mode would find. Any
//! other is matched again in that mode. The reader then resynchronizes: it uses the speculated
//! tokens again from the next boundary that both ways of splitting share.

use super::patterns::pattern_of;
use super::{SetId, Stop, TerminalMatcher, Token};
use crate::{Grammar, TerminalId};
use lexloom_core::{Place, Text, cancel};
use lexloom_scan::{Fault, Input, Matcher, ScanError, ScanState, Spans};

/// The most code units that are speculated on at a time.
const CHUNK_LEN: usize = 1 << 15;
/// Speculating on fewer code units than this costs more than it saves.
const MIN_CHUNK_LEN: usize = 40;

/// The position of a [`TerminalMatcher`] in one text, and its scratch space.
#[derive(Default)]
pub struct MatchState {
    /// The end of the last token.
    position: usize,
    matched: TerminalId,
    /// The speculated tokens of the current chunk.
    speculated: Spans,
    /// The index of the next speculated token, or `usize::MAX` if there is no current chunk.
    next: usize,
    /// The number of speculated tokens while they are in step with `position`, and otherwise zero.
    /// So one comparison with `next` tells whether a speculated token may be used.
    usable: usize,
    /// How many tokens of the current chunk had to be matched again.
    misses: usize,
    /// No new chunk starts before this offset.
    speculate_from: usize,
    /// How far to go without speculation after a chunk with many misses. It doubles each time.
    backoff: usize,
    matcher: Matcher,
    keyword_matcher: Matcher,
}

impl MatchState {
    /// The terminal whose pattern matched the last token. For a keyword, that is the regex
    /// through which it was found.
    pub fn matched(&self) -> TerminalId {
        self.matched
    }

    /// Turns speculation off, for a caller who wants only a few tokens.
    pub fn disable_speculation(&mut self) {
        self.speculate_from = usize::MAX;
    }

    /// After a token was matched again, skips the speculated tokens that start before its end. The
    /// rest are usable if that end is also one of their boundaries.
    #[inline]
    fn resynchronize(&mut self) {
        let (starts, ends) = (self.speculated.starts(), self.speculated.ends());
        if self.next < ends.len() {
            let position = self.position;
            self.next += starts[self.next..].iter().take_while(|&&start| start < position).count();
            let is_at_an_end = self.next > 0 && ends[self.next - 1] == position;
            let is_at_boundary = is_at_an_end || starts.get(self.next) == Some(&position);
            self.usable = if is_at_boundary { ends.len() } else { 0 };
            self.misses += 1;
        }
    }
}

impl TerminalMatcher {
    /// Starts to read a text at the offset `position`.
    pub fn begin(&self, position: usize) -> Box<MatchState> {
        let mut state = self.pool.take().unwrap_or_default();
        state.matcher.reset();
        state.position = position;
        state.next = usize::MAX;
        state.usable = 0;
        state.misses = 0;
        state.backoff = CHUNK_LEN;
        state.speculate_from = if self.speculation_mode.is_some() { 0 } else { usize::MAX };
        state
    }

    /// Keeps the scratch space of `state` for a later [`Self::begin`].
    pub fn end(&self, state: Box<MatchState>) {
        self.pool.put(state);
    }

    /// The next token of `text` among the terminals of `set`, after any ignored ones.
    #[inline(always)]
    pub fn next(&self, state: &mut MatchState, text: Text, set: SetId) -> Result<Token, Stop> {
        match self.take_speculated(state, set) {
            Some(token) => Ok(token),
            None => self.match_exactly(state, text, set),
        }
    }

    /// The next speculated token, if it is certain to be right.
    #[inline(always)]
    fn take_speculated(&self, state: &mut MatchState, set: SetId) -> Option<Token> {
        let (next, speculated) = (state.next, &state.speculated);
        if next >= state.usable {
            return None;
        }
        let tag = speculated.tags()[next] as usize;
        // Text that no terminal matches has a tag beyond ours.
        let info = self.tags.get(tag)?;
        if !self.allows(set, tag) || info.needs_keyword_check {
            return None;
        }
        let (start, end) = (speculated.starts()[next], speculated.ends()[next]);
        state.next = next + 1;
        state.position = end;
        state.matched = info.matched;
        Some(Token { terminal: info.terminal, start, end })
    }

    /// The slow path, which starts a new chunk or matches a single token.
    #[inline(never)]
    fn match_exactly(&self, state: &mut MatchState, text: Text, set: SetId) -> Result<Token, Stop> {
        if state.next < state.usable {
            // Every set allows the ignored tokens before the rejected one, so they stay skipped.
            state.position = state.speculated.starts()[state.next];
        }
        loop {
            let start = state.position;
            if start >= text.len() {
                return Ok(Token { terminal: Grammar::END, start, end: start });
            }
            if state.next >= state.speculated.tags().len() && start >= state.speculate_from {
                self.speculate(state, text)?;
                if let Some(token) = self.take_speculated(state, set) {
                    return Ok(token);
                }
            }
            let found = state.matcher.match_at(&self.automaton, text, set.0, start);
            let found = found.map_err(|fault| self.stop_for(fault, text, start))?;
            let Some((tag, end)) = found else { return Err(Stop::NoMatch(start)) };
            state.position = end;
            state.resynchronize();
            let info = self.tags[tag as usize];
            if !info.is_skipped {
                state.matched = info.matched;
                let mut terminal = info.terminal;
                if info.needs_keyword_check {
                    let keyword = self.keyword(state, set, tag, text.slice(start..end));
                    terminal = keyword.unwrap_or(terminal);
                }
                return Ok(Token { terminal, start, end });
            }
            if let Some(token) = self.take_speculated(state, set) {
                return Ok(token);
            }
        }
    }

    /// Scans the next chunk, or backs off if over a third of the last one had to be matched again.
    fn speculate(&self, state: &mut MatchState, text: Text) -> Result<(), Stop> {
        let start = state.position;
        let had_many_misses = 3 * state.misses > state.speculated.tags().len();
        state.next = usize::MAX;
        state.usable = 0;
        state.misses = 0;
        let is_worthwhile = !had_many_misses && text.len() - start >= MIN_CHUNK_LEN;
        let Some(mode) = self.speculation_mode.filter(|_| is_worthwhile) else {
            state.speculate_from = start.saturating_add(state.backoff);
            state.backoff = state.backoff.saturating_mul(2);
            return Ok(());
        };
        cancel::check().map_err(Stop::Failed)?;
        let end = text.floor_boundary(text.len().min(start + CHUNK_LEN));
        let input = Input { is_complete: end == text.len(), ..text.slice(0..end).into() };
        let mut scan_state = ScanState { position: start, mode, stack: Vec::new() };
        let scanned = self.automaton.scan(input, &mut scan_state, &mut state.speculated, &mut ());
        scanned.map_err(|error| self.stop_for(error.fault, text, error.span.start))?;
        state.next = 0;
        state.usable = state.speculated.tags().len();
        // A chunk that is mostly one unfinished token must not be scanned over and over.
        let reached = state.speculated.ends().last().copied().unwrap_or(start);
        state.speculate_from = if reached - start < CHUNK_LEN / 2 { end } else { 0 };
        Ok(())
    }

    /// The keyword in `set` that is the whole of `token`, if there is one.
    fn keyword(
        &self,
        state: &mut MatchState,
        set: SetId,
        tag: u32,
        token: Text,
    ) -> Option<TerminalId> {
        let checker = self.keyword_checker.as_ref()?;
        let mode = *checker.modes.get(&(set, tag))?;
        let matcher = &mut state.keyword_matcher;
        matcher.reset();
        let found = cancel::ignore(|| matcher.match_at(&checker.automaton, token, mode, 0));
        found.expect("strings need no backtracking").map(|(tag, _)| TerminalId(tag))
    }

    #[cold]
    fn stop_for(&self, fault: Fault, text: Text, at: usize) -> Stop {
        let name_of = |tag: u32| pattern_of(&self.names[self.tags[tag as usize].matched]);
        Stop::Failed(ScanError { fault, span: at..at }.into_error(text, Place::START, name_of))
    }
}
