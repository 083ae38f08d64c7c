//! One large text on several threads, with the very tokens of a plain scan.
//!
//! Each thread takes the next chunk, guesses the cursor there by scanning a little of the text
//! before it, and scans the chunk. In the order of the chunks, each guess is then checked against
//! the cursor where the last chunk truly stopped, by whichever thread finished later. The first
//! wrong guess ends the round, and the next round starts from the truth.

use super::{Cursor, Fault, Meter, ScanError, Scanner, View};
use crate::{Automaton, Part, Sink};
use lexloom_core::Control;
use lexloom_core::cancel;
use lexloom_core::threads::{threads, with_helpers};
use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// Every chunk copies the mode stack, so a deep one is left to one thread.
const MAX_STACK: usize = 256;
/// Chunks that may be under way or waiting for their turn, for each thread.
const BACKLOG: usize = 4;
/// A chunk that takes longer is cut short, so that the caller is soon asked whether to stop.
const CHUNK_TIME: Duration = Duration::from_millis(200);

#[inline]
pub(super) fn scan<K: Sink>(
    scanner: &mut Scanner,
    automaton: &Automaton,
    view: &View,
    cursor: &mut Cursor,
    sink: &mut K,
    meter: &mut Meter,
) -> Result<(), ScanError> {
    let (origin, len, chunk) = (cursor.position, view.text.len(), automaton.tuning.chunk);
    while len.saturating_sub(cursor.position) > chunk {
        // A short stretch alone shows how dense the tokens are, and meets any error in earnest.
        let limit = view.text.floor_boundary(cursor.position + chunk / 4);
        scanner.scan(automaton, view, cursor, limit, sink, meter)?;
        if cursor.position < limit {
            return Ok(());
        }
        let left = len - cursor.position;
        sink.expect(cursor.position - origin, left);
        let threads = automaton.tuning.threads.unwrap_or_else(threads).min(left / chunk);
        // The backtracker's budget is for the whole text, and actions must run in order.
        if threads < 2 || automaton.nfa.backtracks() || automaton.acts {
            break;
        }
        if !scanner.is_in_overrun() && cursor.stack.len() <= MAX_STACK {
            *cursor = Round::new(automaton, view, cursor, threads).run(scanner, sink)?;
            scanner.forget();
        }
    }
    scanner.scan(automaton, view, cursor, len, sink, meter)
}

/// A scanned chunk: the cursor that it was taken to start at, and the one where it stopped.
struct Scanned<C> {
    guess: Cursor,
    end: Cursor,
    tokens: C,
}

struct Ledger<C> {
    /// Where the chunks accepted so far end.
    truth: Cursor,
    accepted: usize,
    claimed: usize,
    waiting: BTreeMap<usize, Scanned<C>>,
    is_over: bool,
}

struct Round<'a, C> {
    automaton: &'a Automaton,
    view: &'a View<'a>,
    first: Cursor,
    threads: usize,
    chunk: usize,
    ledger: Mutex<Ledger<C>>,
    ledger_changed: Condvar,
}

/// Ends the round when a thread panics, so that none waits for a chunk that never comes.
struct EndOnPanic<'a, C: Send>(&'a Round<'a, C>);

impl<C: Send> Drop for EndOnPanic<'_, C> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.end();
        }
    }
}

impl<'a, C: Send> Round<'a, C> {
    fn new(automaton: &'a Automaton, view: &'a View<'a>, first: &Cursor, threads: usize) -> Self {
        let ledger = Ledger {
            truth: first.clone(),
            accepted: 0,
            claimed: 0,
            waiting: BTreeMap::new(),
            is_over: false,
        };
        let (ledger, ledger_changed) = (Mutex::new(ledger), Condvar::new());
        // Each chunk costs a guess and a cold start, but all threads should finish together.
        let (least, left) = (automaton.tuning.chunk, view.text.len() - first.position);
        let chunk = (left / (8 * threads)).clamp(least, 16 * least);
        Self { automaton, view, first: first.clone(), threads, chunk, ledger, ledger_changed }
    }

    /// Returns the cursor after the last chunk that was accepted.
    fn run(
        &self,
        lead: &mut Scanner,
        sink: &mut impl Sink<Chunk = C>,
    ) -> Result<Cursor, ScanError> {
        let (uses_tables, mut is_interrupted) = (lead.uses_tables, false);
        sink.share(self.automaton, |parts| {
            let help = |scanner: &mut Scanner| parts(&mut |part| _ = self.work(scanner, part));
            with_helpers(
                self.threads - 1,
                || Scanner::lend(self.automaton, uses_tables, help),
                || parts(&mut |part| is_interrupted = self.work(lead, part)),
            );
        });
        let end = self.ledger().truth.clone();
        match is_interrupted {
            true => Err(ScanError { fault: Fault::Interrupted, span: end.position..end.position }),
            false => Ok(end),
        }
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger<C>> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn end(&self) {
        self.ledger().is_over = true;
        self.ledger_changed.notify_all();
    }

    fn chunk_start(&self, index: usize) -> usize {
        let (text, start) = (self.view.text, self.first.position + index * self.chunk);
        text.floor_boundary(start.min(text.len()))
    }

    /// Takes chunks until the round is over. Returns whether the caller ended it.
    fn work(&self, scanner: &mut Scanner, part: &mut dyn Part<C>) -> bool {
        let _guard = EndOnPanic(self);
        while let Some(index) = self.claim() {
            let scanned = self.scan_chunk(scanner, index, part);
            self.hand_in(index, scanned, part);
            if cancel::is_requested() {
                self.end();
                return true;
            }
        }
        false
    }

    fn claim(&self) -> Option<usize> {
        let is_far_ahead = |ledger: &mut Ledger<C>| {
            !ledger.is_over && ledger.claimed - ledger.accepted >= BACKLOG * self.threads
        };
        let mut ledger = self.ledger_changed.wait_while(self.ledger(), is_far_ahead).ok()?;
        let index = ledger.claimed;
        if ledger.is_over || self.chunk_start(index) == self.view.text.len() {
            return None;
        }
        ledger.claimed += 1;
        Some(index)
    }

    fn scan_chunk(
        &self,
        scanner: &mut Scanner,
        index: usize,
        part: &mut dyn Part<C>,
    ) -> Scanned<C> {
        let deadline = Instant::now() + CHUNK_TIME;
        let is_late = || Instant::now() > deadline;
        Control::new().cancel_when(&is_late).run(|| self.guess_and_scan(scanner, index, part))
    }

    fn guess_and_scan(
        &self,
        scanner: &mut Scanner,
        index: usize,
        part: &mut dyn Part<C>,
    ) -> Scanned<C> {
        let automaton = self.automaton;
        let (start, limit) = (self.chunk_start(index), self.chunk_start(index + 1));
        // A wrong guess must not run to the end of a huge text.
        let view = self.view.up_to(limit + self.chunk);
        let no_actions = &mut ();
        let meter = &mut Meter::new(no_actions);

        let mut cursor = self.first.clone();
        scanner.is_guessing = index > 0;
        if scanner.is_guessing {
            cursor.position = view.text.floor_boundary(start - self.chunk / 64);
        }
        // An error here only shows that the guess was wrong.
        while cursor.position < start {
            cursor.position = scanner.guess_boundary(automaton, &view, &cursor, start, part);
            scanner.forget();
            if scanner.scan(automaton, &view, &mut cursor, start, part, meter).is_ok() {
                break;
            }
        }
        let guess = cursor.clone();
        part.restart();
        scanner.forget();
        // An error leaves the cursor short, which ends the round; the lead then meets it alone.
        _ = scanner.scan(automaton, &view, &mut cursor, limit, part, meter);
        scanner.is_guessing = false;
        Scanned { guess, end: cursor, tokens: part.finish() }
    }

    /// Accepts this chunk and those that waited for it, as far as their guesses were right.
    fn hand_in(&self, index: usize, scanned: Scanned<C>, part: &mut dyn Part<C>) {
        let mut guard = self.ledger();
        let ledger = &mut *guard;
        ledger.waiting.insert(index, scanned);
        while !ledger.is_over
            && let Some(Scanned { guess, end, tokens }) = ledger.waiting.remove(&ledger.accepted)
        {
            if guess != ledger.truth || !part.append(tokens) {
                ledger.is_over = true;
                break;
            }
            ledger.accepted += 1;
            ledger.is_over =
                end.position < self.chunk_start(ledger.accepted) || end.stack.len() > MAX_STACK;
            ledger.truth = end;
        }
        drop(guard);
        self.ledger_changed.notify_all();
    }
}
