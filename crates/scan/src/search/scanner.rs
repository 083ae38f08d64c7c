//! One thread's scan, which alternates between the kernel's blocks and the exact matcher.

use super::exact::{ExactMatcher, Match};
use super::fault::{Fault, Halt, ScanError};
use super::hooks::{Hooks, WORK_PER_TOKEN, count_work};
use super::state::ScanState;
use crate::automaton::{CompiledRules, Effect, ModeId, Switch, Unmatched};
use crate::kernel::{Block, Ruling, StableInput, TokenSink};
use crate::syntax::{Tag, UNMATCHED};
use lexloom_core::cancel::Throttle;

/// After a block of little use, this many units are matched exactly before the next is walked. The
/// two cost about the same, so a poor table at most doubles the time.
const BACKOFF_UNITS: usize = 2048;

/// A stretch in which the block saw no token end is walked again, once this many tokens in a row have
/// needed the exact matcher.
const MISSES_BEFORE_REWALK: usize = 3;
/// A shorter stretch is not worth walking again.
const MIN_REWALK_LEN: usize = 48;

/// The number of units from which a token boundary is guessed. They fill one small block.
const BOUNDARY_GUESS_LEN: usize = 511;

/// The blocks of one mode. They outlive a change of mode, and serve again when the scan returns to it.
#[derive(Default)]
struct ModeBlocks {
    block: Option<Box<Block>>,
    /// The number of units to match exactly before another block is walked.
    backoff: usize,
    /// The number of tokens in a row that `block` could not supply.
    misses: usize,
    /// A segment that starts inside a string literal takes the closing quote for an opening one, and
    /// so misses the tokens after it. This block holds such a stretch, walked again from a true boundary.
    rewalk: Option<Box<Block>>,
    /// Where the last such stretch ends. No text is walked a third time.
    rewalked_to: usize,
}

/// The scratch space of one thread. It must be used with only one [`CompiledRules`].
#[derive(Default)]
pub struct Scanner {
    exact: ExactMatcher,
    modes: Vec<ModeBlocks>,
    pub uses_tables: bool,
    /// Whether the scan's state is a guess, in which case no predictor may be trained on it.
    pub is_speculative: bool,
}

impl Scanner {
    /// Readies the scanner for a new text.
    #[inline]
    pub fn prepare(&mut self, rules: &CompiledRules, uses_tables: bool) {
        self.modes.resize_with(rules.nfa.modes.len(), ModeBlocks::default);
        self.uses_tables = uses_tables;
        self.reset();
    }

    /// Must be called before scanning from anywhere but where the last scan stopped.
    pub fn reset(&mut self) {
        self.exact.reset();
    }

    /// See [`ExactMatcher::has_failed_threads`].
    pub fn has_failed_threads(&self) -> bool {
        self.exact.has_failed_threads()
    }

    /// Scans up to the first token boundary at or after `limit`, or as far as the text allows.
    pub fn scan(
        &mut self,
        rules: &CompiledRules,
        input: &StableInput,
        state: &mut ScanState,
        limit: usize,
        sink: &mut dyn TokenSink,
        hooks: &mut Hooks,
    ) -> Result<(), ScanError> {
        for mode in &mut self.modes {
            for block in mode.block.iter_mut().chain(&mut mode.rewalk) {
                block.clear();
            }
            mode.backoff = 0;
            mode.rewalked_to = 0;
        }
        // `at` is where the next match starts. Unmatched text becomes one token only when its end is
        // known, so until then `state.position` stays behind at its start, and the limit is ignored.
        let mut at = state.position;
        while at < limit || (state.position < at && at < input.text.len()) {
            if at == state.position && self.uses_tables && !self.has_failed_threads() {
                state.position = self.scan_in_bulk(rules, input, state.mode_id(), at, limit, sink);
                if state.position > at {
                    let units = state.position - at;
                    at = state.position;
                    if hooks.throttle.add(units).is_err() {
                        return Err(ScanError { fault: Fault::Interrupted, span: at..at });
                    }
                    continue;
                }
            }

            let mode = state.mode_id();
            let (found, effect) = match self.next_token(rules, input, mode, at, &mut hooks.throttle)
            {
                Ok(token) => token,
                Err(Halt::NeedsMoreText) => return Ok(()),
                Err(Halt::Failed(fault)) => return Err(ScanError { fault, span: at..at }),
            };
            let backoff = &mut self.modes[mode.index()].backoff;
            *backoff = backoff.saturating_sub(found.end - at);
            if effect.acts {
                emit_unmatched(input, state, at, sink);
                if let Err(error) = hooks.actions.act(found.tag.0, at..found.end) {
                    return Err(ScanError { fault: Fault::Hook(error), span: at..found.end });
                }
            }
            apply_match(rules, input, state, at, found, effect, sink)?;
            at = found.end;
        }
        if input.is_complete {
            emit_unmatched(input, state, at, sink);
        }
        Ok(())
    }

    /// Matches one token exactly, and lets the overlay replace it.
    #[inline]
    fn next_token(
        &mut self,
        rules: &CompiledRules,
        input: &StableInput,
        mode: ModeId,
        at: usize,
        throttle: &mut Throttle,
    ) -> Result<(Match, Effect), Halt> {
        let found = self.exact.find(rules, input, mode, at, throttle)?;
        count_work(throttle, WORK_PER_TOKEN + found.reach - at)?;
        let ruling = match input.overlay {
            Some(overlay) => overlay.rule(input.text, input.is_complete, at..found.end),
            None => Ruling::Upheld,
        };
        match ruling {
            Ruling::Upheld => Ok((found, rules.effect(found.tag))),
            Ruling::Replaced(tag, end) => {
                self.exact.skip(rules, input, found.end..end, throttle)?;
                Ok((Match { tag: Tag(tag), end, ..found }, Effect::default()))
            }
            Ruling::Undecided => Err(Halt::NeedsMoreText),
            Ruling::Failed(error) => Err(Halt::Failed(Fault::Hook(error))),
        }
    }

    /// Emits the tokens from `at` on that the kernel has verified, and returns where they end. That
    /// is `at` if the next token needs the exact matcher.
    #[inline]
    fn scan_in_bulk(
        &mut self,
        rules: &CompiledRules,
        input: &StableInput,
        mode: ModeId,
        at: usize,
        limit: usize,
        sink: &mut dyn TokenSink,
    ) -> usize {
        let blocks = &mut self.modes[mode.index()];
        let block = blocks.block.get_or_insert_with(Block::new);
        if !block.advance_to(at) {
            if block.was_wasted() {
                blocks.backoff = BACKOFF_UNITS;
            }
            block.clear();
            if blocks.backoff > 0 {
                return at;
            }
            block.fill(rules, mode, input, at..limit, !self.is_speculative, sink);
        }
        let table = rules.table(mode);
        let end = block.emit(rules, table, at, input, sink);
        blocks.misses = if end > at { 0 } else { blocks.misses + 1 };
        if blocks.misses < MISSES_BEFORE_REWALK || !block.advance_to(at) {
            return end;
        }

        // The block is out of step with the true tokens here, up to its next event at least.
        let stretch = at..block.event_after(at).min(block.end());
        if at >= blocks.rewalked_to && stretch.len() >= MIN_REWALK_LEN {
            let rewalk = blocks.rewalk.get_or_insert_with(Block::new);
            rewalk.fill(rules, mode, input, stretch, false, sink);
            blocks.rewalked_to = rewalk.end();
        }
        let Some(rewalk) = &mut blocks.rewalk else { return at };
        if rewalk.advance_to(at) { rewalk.emit(rules, table, at, input, sink) } else { at }
    }

    /// A position after that of `state`, and no later than `limit`, where a token probably starts.
    pub fn guess_boundary(
        &mut self,
        rules: &CompiledRules,
        input: &StableInput,
        state: &ScanState,
        limit: usize,
        sink: &mut dyn TokenSink,
    ) -> usize {
        let block = self.modes[state.mode_id().index()].block.get_or_insert_with(Block::new);
        let limit = input.text.floor_boundary(limit.min(state.position + BOUNDARY_GUESS_LEN));
        block.fill(rules, state.mode_id(), input, state.position..limit, false, sink);
        block.last_boundary().unwrap_or(limit)
    }
}

/// Carries out the effect of the match that starts at `start`, and emits its token.
#[inline]
fn apply_match(
    rules: &CompiledRules,
    input: &StableInput,
    state: &mut ScanState,
    start: usize,
    Match { tag, end, reach }: Match,
    effect: Effect,
    sink: &mut dyn TokenSink,
) -> Result<(), ScanError> {
    if tag == Tag::UNMATCHED {
        match rules.unmatched {
            Unmatched::Raise => {
                return Err(ScanError { fault: Fault::NoMatch, span: start..reach });
            }
            // The position stays behind, for `emit_unmatched`.
            Unmatched::Token => {}
            Unmatched::Skip => state.position = end,
        }
        return Ok(());
    }
    emit_unmatched(input, state, start, sink);
    let fail = |fault| Err(ScanError { fault, span: start..end });
    match effect.switch {
        None => {}
        Some(Switch::Goto(mode)) => state.mode = mode,
        Some(Switch::Push(mode)) => {
            if state.stack.len() == ScanState::MAX_DEPTH {
                return fail(Fault::TooDeep);
            }
            state.stack.push((state.mode, tag.0));
            state.mode = mode;
        }
        Some(Switch::Pop) => match state.stack.pop() {
            Some((mode, _)) => state.mode = mode,
            None if rules.unmatched == Unmatched::Raise => return fail(Fault::NothingToPop(tag.0)),
            None => {}
        },
    }
    if !effect.skip {
        sink.push(tag.0, input.offset + start, input.offset + end);
    }
    state.position = end;
    Ok(())
}

/// Emits the unmatched text between the position of `state` and `end`, if there is any.
#[inline]
fn emit_unmatched(
    input: &StableInput,
    state: &mut ScanState,
    end: usize,
    sink: &mut dyn TokenSink,
) {
    if state.position < end {
        sink.push(UNMATCHED, input.offset + state.position, input.offset + end);
        state.position = end;
    }
}
