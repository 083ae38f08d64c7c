//! Scans one large text on several threads, with the very tokens of a sequential scan.
//!
//! This is speculation. Each thread takes the next chunk, guesses the state at its start by scanning
//! a little of the text before it, and scans the chunk. The guesses are then checked in order, each
//! against the state in which the chunk before it truly ended. The first wrong guess ends the
//! *round*, and the next round starts from the true state.

use super::hooks::Hooks;
use super::scanner::Scanner;
use super::{Fault, ScanError, ScanState};
use crate::automaton::CompiledRules;
use crate::kernel::StableInput;
use crate::sink::{ChunkWriter, ParallelSink, SharedSink};
use lexloom_core::pool::Pool;
use lexloom_core::threads::{OrderedMap, threads};
use lexloom_core::{Control, Result};
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

/// Every chunk copies the stack of modes, so a deeper stack than this is left to one thread.
const MAX_STACK: usize = 256;
/// The number of chunks for each thread that may be under way or waiting to be checked.
const BACKLOG_PER_THREAD: usize = 4;
/// A chunk that takes longer is cut short, because cancellation is only checked between chunks.
const MAX_CHUNK_TIME: Duration = Duration::from_millis(200);

/// Scans the rest of `input` with `scanner`, and with more from `pool` if that is worthwhile.
#[inline]
pub(super) fn scan(
    scanner: &mut Scanner,
    pool: &Pool<Scanner>,
    rules: &CompiledRules,
    input: &StableInput,
    state: &mut ScanState,
    sink: &mut impl ParallelSink,
    hooks: &mut Hooks,
) -> Result<(), ScanError> {
    let origin = state.position;
    let len = input.text.len();
    let min_chunk_len = rules.tuning.chunk;
    while len.saturating_sub(state.position) > min_chunk_len {
        // Each round is preceded by a short sequential stretch. That shows how dense the tokens are,
        // and it reports the error, if one is what ended the last round.
        let limit = input.text.floor_boundary(state.position + min_chunk_len / 4);
        scanner.scan(rules, input, state, limit, sink, hooks)?;
        if state.position < limit {
            // The scan needs more text.
            return Ok(());
        }
        let units_left = len - state.position;
        sink.reserve_for_rest(state.position - origin, units_left);
        let threads = rules.tuning.threads.unwrap_or_else(threads).min(units_left / min_chunk_len);
        // The backtracker's budget is for the whole text, and actions must run in order.
        if threads < 2 || rules.nfa.backtracks() || rules.has_actions {
            break;
        }
        if !scanner.has_failed_threads() && state.stack.len() <= MAX_STACK {
            *state = Round::new(rules, input, state, threads).run(scanner, pool, sink)?;
            scanner.reset();
        }
    }
    scanner.scan(rules, input, state, len, sink, hooks)
}

/// What one thread works with.
struct Worker<'a, 'w, C> {
    scanner: &'a mut Scanner,
    writer: &'w mut dyn ChunkWriter<C>,
}

struct ScannedChunk<C> {
    /// The state that the chunk was assumed to start in.
    guess: ScanState,
    /// The state in which its scan stopped.
    end: ScanState,
    tokens: C,
}

struct Round<'a> {
    rules: &'a CompiledRules,
    input: &'a StableInput<'a>,
    /// The true state at the start of the first chunk.
    start: &'a ScanState,
    threads: usize,
    chunk_len: usize,
}

impl<'a> Round<'a> {
    fn new(
        rules: &'a CompiledRules,
        input: &'a StableInput<'a>,
        start: &'a ScanState,
        threads: usize,
    ) -> Self {
        // Each chunk costs a guess and a cold start, so long ones are better. But each thread should
        // get several, so that all finish at about the same time.
        let min_len = rules.tuning.chunk;
        let units_left = input.text.len() - start.position;
        let chunk_len = (units_left / (8 * threads)).clamp(min_len, 16 * min_len);
        Self { rules, input, start, threads, chunk_len }
    }

    /// Returns the state after the last chunk that was accepted.
    #[inline(never)]
    fn run(
        &self,
        scanner: &mut Scanner,
        pool: &Pool<Scanner>,
        sink: &mut impl ParallelSink,
    ) -> Result<ScanState, ScanError> {
        let mut borrowed: Vec<_> = (1..self.threads).map(|_| pool.get()).collect();
        for other in &mut borrowed {
            other.prepare(self.rules, scanner.uses_tables);
        }
        let scanners =
            std::iter::once(scanner).chain(borrowed.iter_mut().map(|other| &mut **other));

        let mut truth = self.start.clone();
        let mut outcome = Ok(());
        sink.share(self.threads, |sink| outcome = self.scan_chunks(scanners, sink, &mut truth));
        match outcome {
            Ok(()) => Ok(truth),
            Err(_) => {
                Err(ScanError { fault: Fault::Interrupted, span: truth.position..truth.position })
            }
        }
    }

    /// Appends chunks to `sink` for as long as their guesses are right, and moves `truth` past them.
    /// It fails only if the call is cancelled.
    fn scan_chunks<'s, C: Send>(
        &self,
        scanners: impl Iterator<Item = &'s mut Scanner>,
        SharedSink { writers, append }: SharedSink<C>,
        truth: &mut ScanState,
    ) -> Result<()> {
        let mut workers: Vec<_> =
            scanners.zip(writers).map(|(scanner, writer)| Worker { scanner, writer }).collect();
        let scan = |worker: &mut Worker<C>, index, scanned: &mut Option<ScannedChunk<C>>| {
            let deadline = Instant::now() + MAX_CHUNK_TIME;
            let is_late = || Instant::now() > deadline;
            let control = Control::new().cancel_when(&is_late);
            *scanned = Some(control.run(|| self.scan_chunk(worker, index)));
            Ok(())
        };
        let mut accepted = 0;
        let check = |scanned: &mut Option<ScannedChunk<C>>| {
            let ScannedChunk { guess, end, tokens } = scanned.take().expect("it was scanned");
            if guess != *truth || !append(tokens) {
                return Ok(ControlFlow::Break(()));
            }
            accepted += 1;
            *truth = end;
            let stopped_short = truth.position < self.chunk_start(accepted);
            if stopped_short || truth.stack.len() > MAX_STACK {
                return Ok(ControlFlow::Break(()));
            }
            Ok(ControlFlow::Continue(()))
        };
        let map = OrderedMap {
            jobs: (self.input.text.len() - self.start.position).div_ceil(self.chunk_len),
            max_backlog: Some(BACKLOG_PER_THREAD * self.threads),
            finish: |worker: &mut Worker<C>| worker.writer.flush(),
        };
        map.run(&mut workers, scan, check)
    }

    fn chunk_start(&self, index: usize) -> usize {
        let text = self.input.text;
        text.floor_boundary((self.start.position + index * self.chunk_len).min(text.len()))
    }

    fn scan_chunk<C>(&self, worker: &mut Worker<C>, index: usize) -> ScannedChunk<C> {
        let Worker { scanner, writer } = worker;
        let (start, limit) = (self.chunk_start(index), self.chunk_start(index + 1));
        // The text is cut, so that a token from a wrong guess cannot run to the end of a huge one.
        let input = self.input.up_to(limit + self.chunk_len);
        let no_actions = &mut ();
        let hooks = &mut Hooks::new(no_actions);

        // The guess is that the mode and the stack are still those at the start of the round.
        let mut state = self.start.clone();
        scanner.is_speculative = index > 0;
        if scanner.is_speculative {
            state.position = input.text.floor_boundary(start - self.chunk_len / 64);
        }
        // An error before the chunk only shows that the boundary was wrong, so a later one is tried.
        while state.position < start {
            state.position = scanner.guess_boundary(self.rules, &input, &state, start, *writer);
            scanner.reset();
            if scanner.scan(self.rules, &input, &mut state, start, *writer, hooks).is_ok() {
                break;
            }
        }
        let guess = state.clone();
        writer.discard();
        scanner.reset();

        // After an error the state is short of the limit, which ends the round. The sequential
        // stretch that follows then meets the same error, and reports it.
        _ = scanner.scan(self.rules, &input, &mut state, limit, *writer, hooks);
        scanner.is_speculative = false;
        ScannedChunk { guess, end: state, tokens: writer.take_chunk() }
    }
}
