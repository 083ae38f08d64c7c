//! One thread's scan, and the scratch space that it keeps between texts.

use super::exact::{Exact, Match};
use super::{Cursor, Fault, Halt, Meter, Ruling, ScanError, View};
use crate::kernel::Block;
use crate::{Automaton, Effect, Switch, Take, UNMATCHED, Unmatched};

/// After a block of little use, this many units are matched exactly before the next is walked.
/// The two cost about the same, so a poor table at most doubles the time.
const PATIENCE: usize = 2048;

/// After this many exact matches in a row, a stretch of at least so many units in which the block
/// saw no token end is walked again.
const MISSES: usize = 3;
const LEAST_PATCH: usize = 48;

/// The units that a boundary is guessed from.
const GUESS: usize = 511;

/// The block of one mode. It outlives a change of mode, and serves again on the way back.
#[derive(Default)]
struct Lane {
    block: Option<Box<Block>>,
    /// Units to match exactly before walking another.
    wait: usize,
    /// A stream that starts inside a string takes the code after it for a string. This block has
    /// such a stretch, walked again from a true start. None is walked a third time.
    patch: Option<Box<Block>>,
    patched_to: usize,
    misses: usize,
}

#[derive(Default)]
pub struct Scanner {
    exact: Exact,
    lanes: Vec<Lane>,
    pub(super) uses_tables: bool,
    /// Whether the cursor may be wrong, so that nothing must be learnt from the text.
    pub(super) is_guessing: bool,
}

impl Scanner {
    /// Runs `work` with one of the automaton's idle scanners, or a new one.
    #[inline]
    pub(super) fn lend<R>(
        automaton: &Automaton,
        uses_tables: bool,
        work: impl FnOnce(&mut Self) -> R,
    ) -> R {
        // Never wait for the lock: after a `fork`, whoever held it no longer exists.
        let idle = automaton.idle.try_lock().ok().and_then(|mut idle| idle.pop());
        let mut scanner = idle.unwrap_or_default();
        scanner.lanes.resize_with(automaton.nfa.modes.len(), Lane::default);
        scanner.uses_tables = uses_tables;
        scanner.forget();
        let result = work(&mut scanner);
        if let Ok(mut idle) = automaton.idle.try_lock() {
            idle.push(scanner);
        }
        result
    }

    /// Must be called before scanning from anywhere but where the last scan stopped.
    pub(super) fn forget(&mut self) {
        self.exact.reset();
    }

    pub(super) fn is_in_overrun(&self) -> bool {
        self.exact.is_in_overrun()
    }

    /// Scans up to the first token boundary at or after `limit`, or as far as the text allows.
    pub(super) fn scan(
        &mut self,
        automaton: &Automaton,
        view: &View,
        cursor: &mut Cursor,
        limit: usize,
        sink: &mut dyn Take,
        meter: &mut Meter,
    ) -> Result<(), ScanError> {
        for lane in &mut self.lanes {
            lane.block.iter_mut().chain(&mut lane.patch).for_each(|block| block.clear());
            (lane.wait, lane.patched_to) = (0, 0);
        }
        // The cursor stays before unmatched text until its end is known; `at` goes on.
        let mut at = cursor.position;
        while at < limit || (cursor.position < at && at < view.text.len()) {
            if at == cursor.position && self.uses_tables && !self.is_in_overrun() {
                cursor.position = self.scan_in_bulk(automaton, view, cursor, limit, sink);
                if cursor.position > at {
                    let charged = meter.charge(cursor.position - at);
                    at = cursor.position;
                    charged.map_err(|_| ScanError { fault: Fault::Interrupted, span: at..at })?;
                    continue;
                }
            }
            let (found, effect) = match self.next_token(automaton, view, cursor.mode, at, meter) {
                Ok(found) => found,
                Err(Halt::Starved) => return Ok(()),
                Err(Halt::Failed(fault)) => return Err(ScanError { fault, span: at..at }),
            };
            let wait = &mut self.lanes[cursor.mode as usize].wait;
            *wait = wait.saturating_sub(found.end - at);
            if effect.acts {
                close_gap(view, cursor, at, sink);
                let acted = meter.caller.act(found.tag, at..found.end);
                acted.map_err(|error| ScanError {
                    fault: Fault::Hook(error),
                    span: at..found.end,
                })?;
            }
            take(automaton, view, cursor, at, (found, effect), sink)?;
            at = found.end;
        }
        if view.is_complete {
            close_gap(view, cursor, at, sink);
        }
        Ok(())
    }

    #[inline]
    fn next_token(
        &mut self,
        automaton: &Automaton,
        view: &View,
        mode: u32,
        at: usize,
        meter: &mut Meter,
    ) -> Result<(Match, Effect), Halt> {
        let found = self.exact.find(automaton, view, mode, at, meter)?;
        meter.charge(16 + found.reach - at)?;
        match view.overlay.map(|overlay| overlay.rule(view.text, view.is_complete, at..found.end)) {
            None | Some(Ruling::Upheld) => {
                Ok((found, automaton.effects.get(found.tag as usize).copied().unwrap_or_default()))
            }
            Some(Ruling::Replaced(tag, end)) => {
                self.exact.skip(automaton, view, found.end..end, meter)?;
                Ok((Match { tag, end, ..found }, Effect::default()))
            }
            Some(Ruling::Undecided) => Err(Halt::Starved),
            Some(Ruling::Failed(error)) => Err(Halt::Failed(Fault::Hook(error))),
        }
    }

    /// Emits the tokens from the cursor on that the kernel is sure of, and returns where they end.
    #[inline]
    fn scan_in_bulk(
        &mut self,
        automaton: &Automaton,
        view: &View,
        &Cursor { position: at, mode, .. }: &Cursor,
        limit: usize,
        sink: &mut dyn Take,
    ) -> usize {
        let lane = &mut self.lanes[mode as usize];
        let block = lane.block.get_or_insert_with(Block::new);
        if !block.reaches_past(at) {
            if block.was_wasted() {
                lane.wait = PATIENCE;
            }
            if lane.wait > 0 {
                return at;
            }
            block.fill(automaton, mode, view, at..limit, !self.is_guessing, sink);
        }
        let table = automaton.table(mode);
        let end = block.emit(automaton, table, at, view, sink);
        lane.misses = if end > at { 0 } else { lane.misses + 1 };
        if lane.misses < MISSES || !block.reaches_past(at) {
            return end;
        }
        let stretch = at..block.place_after(at).min(block.end());
        if at >= lane.patched_to && stretch.len() >= LEAST_PATCH {
            let patch = lane.patch.get_or_insert_with(Block::new);
            patch.fill(automaton, mode, view, stretch, false, sink);
            lane.patched_to = patch.end();
        }
        let Some(patch) = &mut lane.patch else { return at };
        if patch.reaches_past(at) { patch.emit(automaton, table, at, view, sink) } else { at }
    }

    /// A place after the cursor, and up to `limit`, where a token probably starts.
    pub(super) fn guess_boundary(
        &mut self,
        automaton: &Automaton,
        view: &View,
        &Cursor { position: at, mode, .. }: &Cursor,
        limit: usize,
        sink: &mut dyn Take,
    ) -> usize {
        let block = self.lanes[mode as usize].block.get_or_insert_with(Block::new);
        let limit = view.text.floor_boundary(limit.min(at + GUESS));
        block.fill(automaton, mode, view, at..limit, false, sink);
        block.last_boundary().unwrap_or(limit)
    }
}

/// Acts on the match that starts at `start`.
#[inline]
fn take(
    automaton: &Automaton,
    view: &View,
    cursor: &mut Cursor,
    start: usize,
    (Match { tag, end, reach }, effect): (Match, Effect),
    sink: &mut dyn Take,
) -> Result<(), ScanError> {
    if tag == UNMATCHED {
        match automaton.unmatched {
            Unmatched::Raise => {
                return Err(ScanError { fault: Fault::NoMatch, span: start..reach });
            }
            Unmatched::Token => {}
            Unmatched::Skip => cursor.position = end,
        }
        return Ok(());
    }
    close_gap(view, cursor, start, sink);
    let fail = |fault| Err(ScanError { fault, span: start..end });
    match effect.switch {
        None => {}
        Some(Switch::Goto(mode)) => cursor.mode = mode,
        Some(Switch::Push(_)) if cursor.stack.len() == Cursor::MAX_DEPTH => {
            return fail(Fault::TooDeep);
        }
        Some(Switch::Push(mode)) => {
            cursor.stack.push((std::mem::replace(&mut cursor.mode, mode), tag))
        }
        Some(Switch::Pop) => match cursor.stack.pop() {
            Some((mode, _)) => cursor.mode = mode,
            None if automaton.unmatched == Unmatched::Raise => {
                return fail(Fault::NothingToPop(tag));
            }
            None => {}
        },
    }
    if !effect.skip {
        sink.push(tag, view.offset + start, view.offset + end);
    }
    cursor.position = end;
    Ok(())
}

/// Emits the unmatched text between the cursor and `end`, if there is any.
#[inline]
fn close_gap(view: &View, cursor: &mut Cursor, end: usize, sink: &mut dyn Take) {
    if cursor.position < end {
        sink.push(UNMATCHED, view.offset + cursor.position, view.offset + end);
        cursor.position = end;
    }
}
