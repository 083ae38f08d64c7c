//! One large text on several threads, with the very tokens of a plain scan.
//!
//! Each thread takes the next chunk, guesses the cursor there by scanning a little of the text
//! before it, and scans the chunk into a sink of its own. In the order of the chunks, each then
//! checks its guess against the cursor where the last one truly stopped. The first wrong guess
//! ends the round, and the next round starts from the truth.

use super::{Cursor, Meter, ScanError, Scanner, View};
use crate::sink::Append;
use crate::{Automaton, Sink};
use lexloom_core::threads::{threads, with_helpers};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

/// Every chunk copies the mode stack, so a deep one is left to one thread.
const MAX_STACK: usize = 256;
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
    while len.saturating_sub(cursor.position) > chunk / 4 {
        // A short stretch alone shows how dense the tokens are, and meets any error in earnest.
        let limit = view.text.floor_boundary(cursor.position + chunk / 8);
        scanner.scan(automaton, view, cursor, limit, sink, meter)?;
        if cursor.position < limit {
            return Ok(());
        }
        let left = len - cursor.position;
        sink.expect(cursor.position - origin, left);
        let threads = automaton.tuning.threads.unwrap_or_else(threads).min(left / chunk);
        // The backtracker's budget is for the whole text, and so must not be split.
        if threads < 2 || automaton.nfa.backtracks() {
            break;
        }
        if !scanner.is_in_overrun() && cursor.stack.len() <= MAX_STACK {
            let round = Round::new(automaton, view, cursor, scanner.uses_tables, sink.blank());
            let mut is_interrupted = false;
            sink.gather(|append| {
                let help = || {
                    Scanner::lend(automaton, round.uses_tables, |scanner| {
                        round.work(scanner, append, &mut || false);
                    })
                };
                with_helpers(threads - 1, help, || {
                    is_interrupted = round.work(scanner, append, meter.interrupt)
                });
            });
            *cursor = round.truth.into_inner().expect("a panic has already been passed on");
            scanner.forget();
            if is_interrupted {
                let at = cursor.position;
                return Err(ScanError { fault: super::Fault::Interrupted, span: at..at });
            }
        }
    }
    scanner.scan(automaton, view, cursor, len, sink, meter)
}

struct Round<'a, K> {
    automaton: &'a Automaton,
    view: &'a View<'a>,
    uses_tables: bool,
    blank: K,
    first: Cursor,
    /// Where the chunks accepted so far end.
    truth: Mutex<Cursor>,
    /// The next chunk to scan, and the next to accept.
    unclaimed: AtomicUsize,
    turn: AtomicUsize,
    is_over: AtomicBool,
}

/// Ends the round when a thread leaves it early, so that none waits for a turn that never comes.
struct EndOnPanic<'a>(&'a AtomicBool);

impl Drop for EndOnPanic<'_> {
    fn drop(&mut self) {
        self.0.fetch_or(std::thread::panicking(), SeqCst);
    }
}

impl<'a, K: Sink> Round<'a, K> {
    fn new(
        automaton: &'a Automaton,
        view: &'a View<'a>,
        first: &Cursor,
        uses_tables: bool,
        blank: K,
    ) -> Self {
        Self {
            automaton,
            view,
            uses_tables,
            blank,
            first: first.clone(),
            truth: Mutex::new(first.clone()),
            unclaimed: AtomicUsize::new(0),
            turn: AtomicUsize::new(0),
            is_over: AtomicBool::new(false),
        }
    }

    fn chunk_start(&self, index: usize) -> usize {
        let text = self.view.text;
        text.floor_boundary(
            text.len().min(self.first.position + index * self.automaton.tuning.chunk),
        )
    }

    /// Takes chunks until the round is over. Returns whether `interrupt` ended it.
    fn work(
        &self,
        scanner: &mut Scanner,
        append: Append<K>,
        interrupt: &mut dyn FnMut() -> bool,
    ) -> bool {
        let _guard = EndOnPanic(&self.is_over);
        let mut part = self.blank.blank();
        while !self.is_over.load(SeqCst) {
            if interrupt() {
                self.is_over.store(true, SeqCst);
                return true;
            }
            let index = self.unclaimed.fetch_add(1, SeqCst);
            if self.chunk_start(index) == self.view.text.len() {
                break;
            }
            let (guess, end) = self.scan_chunk(scanner, index, &mut part);
            if self.wait_for_turn(index) {
                self.accept(index, &guess, end, &part, append);
            }
        }
        false
    }

    /// Gives the cursor that the chunk was taken to start at, and the one where its scan stopped.
    fn scan_chunk(&self, scanner: &mut Scanner, index: usize, part: &mut K) -> (Cursor, Cursor) {
        let automaton = self.automaton;
        let (start, limit) = (self.chunk_start(index), self.chunk_start(index + 1));
        // A wrong guess must not run to the end of a huge text.
        let view = self.view.up_to(limit + automaton.tuning.chunk);
        let deadline = Instant::now() + CHUNK_TIME;
        let mut is_late = || Instant::now() > deadline;
        let meter = &mut Meter::new(&mut is_late);

        let mut cursor = self.first.clone();
        if index > 0 {
            cursor.position = view.text.floor_boundary(start - automaton.tuning.chunk / 64);
        }
        scanner.forget();
        while scanner.scan(automaton, &view, &mut cursor, start, part, meter).is_err()
            && cursor.position < start
        {
            cursor.position = scanner.guess_boundary(automaton, &view, &cursor, start);
            scanner.forget();
        }
        let guess = cursor.clone();
        part.begin(automaton, view.offset + cursor.position);
        scanner.forget();
        // An error leaves the cursor short, which ends the round; the lead then meets it alone.
        _ = scanner.scan(automaton, &view, &mut cursor, limit, part, meter);
        (guess, cursor)
    }

    /// Returns whether the turn came before the round ended.
    fn wait_for_turn(&self, index: usize) -> bool {
        // A wait is a small part of a chunk's time, and far shorter than a sleep.
        while self.turn.load(SeqCst) != index && !self.is_over.load(SeqCst) {
            std::thread::yield_now();
        }
        !self.is_over.load(SeqCst)
    }

    fn accept(&self, index: usize, guess: &Cursor, end: Cursor, part: &K, append: Append<K>) {
        let truth = || self.truth.lock().expect("a panic ends the round");
        if *truth() != *guess {
            return self.is_over.store(true, SeqCst);
        }
        append(part, &|fits| {
            if fits {
                truth().clone_from(&end);
            }
            if !fits || end.position < self.chunk_start(index + 1) || end.stack.len() > MAX_STACK {
                self.is_over.store(true, SeqCst);
            }
            self.turn.store(index + 1, SeqCst);
        });
    }
}
