//! The ordered parallel map: jobs run in any order, and their results are consumed in sequence.
//!
//! There is no consumer thread. A result that is early waits in a reorder buffer. The thread that
//! delivers the result that is due consumes it, and then all that were waiting for it.

use super::helpers::{CountGuard, next_shared, with_helpers};
use crate::memory::catch_out_of_memory;
use crate::{Control, Error, Result, cancel, control};
use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread::{self, Thread};
use std::time::Duration;

/// How often a thread that waits for others checks for cancellation.
const POLL_PERIOD: Duration = Duration::from_millis(20);

/// Does the jobs `0..jobs` on up to one thread for each of `states`, and hands each job's result to
/// `consume`, in order.
///
/// `work` gets its thread's state, the job, and a result to fill. That result is either new or one
/// that `consume` has seen, so buffers in it are reused. The first error in the order of the jobs
/// cancels the others, and is returned.
///
/// ```
/// use lexloom_core::threads::in_order;
///
/// let mut squares = Vec::new();
/// let square = |(): &mut (), job: usize, result: &mut usize| {
///     *result = job * job;
///     Ok(())
/// };
/// in_order(5, &mut [(); 2], square, |result| {
///     squares.push(*result);
///     Ok(())
/// })?;
/// assert_eq!(squares, [0, 1, 4, 9, 16]);
/// # Ok::<(), lexloom_core::Error>(())
/// ```
pub fn in_order<S: Send, T: Default + Send>(
    jobs: usize,
    states: &mut [S],
    work: impl Fn(&mut S, usize, &mut T) -> Result<()> + Sync,
    mut consume: impl FnMut(&mut T) -> Result<()> + Send,
) -> Result<()> {
    let map = OrderedMap { jobs, max_backlog: None, finish: |_| () };
    map.run(states, work, |result| consume(result).map(ControlFlow::Continue))
}

/// The general form of [`in_order`], for threads whose states are of the type `S`.
#[derive(Debug)]
pub struct OrderedMap<S> {
    /// The number of jobs.
    pub jobs: usize,
    /// No job starts while about this many have started and have not been consumed. That bounds the
    /// memory of waiting results, and the work that is wasted if the map ends early. It is at least 1.
    pub max_backlog: Option<usize>,
    /// Each thread that took part calls this with its state, after its last job.
    pub finish: fn(&mut S),
}

impl<S: Send> OrderedMap<S> {
    /// Like [`in_order`], but `consume` may also end the map early without an error.
    pub fn run<T: Default + Send>(
        self,
        states: &mut [S],
        work: impl Fn(&mut S, usize, &mut T) -> Result<()> + Sync,
        consume: impl FnMut(&mut T) -> Result<ControlFlow<()>> + Send,
    ) -> Result<()> {
        match states {
            [] => Ok(()),
            [state] => {
                let outcome = run_sequentially(self.jobs, state, work, consume);
                (self.finish)(state);
                outcome
            }
            [lead_state, helper_states @ ..] => {
                self.run_in_parallel(lead_state, helper_states, work, consume)
            }
        }
    }

    fn run_in_parallel<T: Default + Send>(
        self,
        lead_state: &mut S,
        helper_states: &mut [S],
        work: impl Fn(&mut S, usize, &mut T) -> Result<()> + Sync,
        consume: impl FnMut(&mut T) -> Result<ControlFlow<()>> + Send,
    ) -> Result<()> {
        let queue = Queue::new(self.jobs, self.max_backlog, consume);
        let do_jobs = |state: &mut S| {
            let _stop = StopOnUnwind(&queue.is_stopped);
            let mut result = T::default();
            while let Some(job) = queue.claim() {
                let outcome = work(state, job, &mut result).map(|()| result);
                result = queue.deliver(job, outcome);
            }
            (self.finish)(state);
        };

        // Only the calling thread may ask the caller's callback. It passes a cancellation on to the
        // helpers through `is_stopped`, which also cancels the work of all threads after an error.
        let is_stopped = || queue.is_stopped.load(Relaxed);
        let was_cancelled = Cell::new(false);
        let should_lead_stop = |is_cancelled| {
            if is_cancelled {
                was_cancelled.set(true);
                queue.is_stopped.store(true, Relaxed);
            }
            is_stopped()
        };

        let helpers = helper_states.len();
        let helper_states = Mutex::new(helper_states.iter_mut());
        let busy_helpers = AtomicUsize::new(0);
        let lead_thread = thread::current();
        let help = || {
            // The guards are dropped in reverse order, so the lead wakes to the lower count.
            let _wake = WakeOnDrop(&lead_thread);
            let _busy = CountGuard::new(&busy_helpers);
            if let Some(state) = next_shared(&helper_states) {
                Control::new().cancel_when(&is_stopped).run(|| do_jobs(state));
            }
        };
        let lead = || {
            do_jobs(lead_state);
            // The lead keeps checking for cancellation until the helpers are done too.
            while busy_helpers.load(Relaxed) > 0 && !cancel::is_requested() {
                thread::park_timeout(POLL_PERIOD);
            }
        };
        with_helpers(helpers, help, || control::filtering_cancellation(should_lead_stop, lead));

        let buffer = queue.buffer.into_inner().unwrap_or_else(PoisonError::into_inner);
        match buffer.early_end {
            Some(Err(error)) => Err(error),
            // The caller may go on with other work after a break, so it must hear of a cancellation.
            Some(Ok(())) if !was_cancelled.get() => Ok(()),
            None if buffer.next_job == self.jobs => Ok(()),
            _ => Err(Error::interrupted()),
        }
    }
}

fn run_sequentially<S, T: Default>(
    jobs: usize,
    state: &mut S,
    work: impl Fn(&mut S, usize, &mut T) -> Result<()>,
    mut consume: impl FnMut(&mut T) -> Result<ControlFlow<()>>,
) -> Result<()> {
    let mut result = T::default();
    for job in 0..jobs {
        if job > 0 {
            cancel::check()?;
        }
        work(state, job, &mut result)?;
        if consume(&mut result)?.is_break() {
            break;
        }
    }
    Ok(())
}

/// Hands out the jobs, and takes their results back.
struct Queue<T, F> {
    jobs: usize,
    max_backlog: Option<usize>,
    /// The number of jobs handed out. It is outside the lock, which a slow consumer holds for long.
    claimed: AtomicUsize,
    is_stopped: AtomicBool,
    buffer: Mutex<ReorderBuffer<T, F>>,
    backlog_changed: Condvar,
}

struct ReorderBuffer<T, F> {
    consume: F,
    /// The job whose result is due.
    next_job: usize,
    /// The outcomes of later jobs.
    waiting: BTreeMap<usize, Result<T>>,
    /// Results that have been consumed, and can be filled again.
    recycled: Vec<T>,
    /// The first error, or `Ok` after a break.
    early_end: Option<Result<()>>,
}

impl<T: Default, F: FnMut(&mut T) -> Result<ControlFlow<()>>> Queue<T, F> {
    fn new(jobs: usize, max_backlog: Option<usize>, consume: F) -> Self {
        let buffer = ReorderBuffer {
            consume,
            next_job: 0,
            waiting: BTreeMap::new(),
            recycled: Vec::new(),
            early_end: None,
        };
        Self {
            jobs,
            max_backlog,
            claimed: AtomicUsize::new(0),
            is_stopped: AtomicBool::new(false),
            buffer: Mutex::new(buffer),
            backlog_changed: Condvar::new(),
        }
    }

    /// The next job, unless there is none left or the map has been stopped.
    fn claim(&self) -> Option<usize> {
        // A check for cancellation may run a signal handler that forks, and so waits for the helpers.
        // This thread must then hold neither the lock nor a job, or they might never finish.
        loop {
            if self.claimed.load(Relaxed) >= self.jobs || cancel::is_requested() {
                return None;
            }
            let Some(max_backlog) = self.max_backlog else { break };
            let buffer = self.buffer.lock().ok()?;
            if self.claimed.load(Relaxed) - buffer.next_job < max_backlog {
                break;
            }
            if buffer.early_end.is_some() {
                return None;
            }
            drop(self.backlog_changed.wait_timeout(buffer, POLL_PERIOD));
        }
        let job = self.claimed.fetch_add(1, Relaxed);
        (job < self.jobs).then_some(job)
    }

    /// Records the outcome of `job`, and consumes all results that are due. Returns one to fill next.
    fn deliver(&self, job: usize, outcome: Result<T>) -> T {
        let mut buffer = self.buffer.lock().expect("the consumer does not panic");
        buffer.waiting.insert(job, outcome);
        buffer.consume_due_results();
        if buffer.early_end.is_some() {
            self.is_stopped.store(true, Relaxed);
        }
        let result = buffer.recycled.pop().unwrap_or_default();
        drop(buffer);
        if self.max_backlog.is_some() {
            self.backlog_changed.notify_all();
        }
        result
    }
}

impl<T, F: FnMut(&mut T) -> Result<ControlFlow<()>>> ReorderBuffer<T, F> {
    fn consume_due_results(&mut self) {
        while self.early_end.is_none()
            && let Some(outcome) = self.waiting.remove(&self.next_job)
        {
            self.next_job += 1;
            self.early_end = match self.consume_one(outcome) {
                Ok(ControlFlow::Continue(())) => None,
                Ok(ControlFlow::Break(())) => Some(Ok(())),
                Err(error) => Some(Err(error)),
            };
        }
    }

    fn consume_one(&mut self, outcome: Result<T>) -> Result<ControlFlow<()>> {
        let mut result = outcome?;
        // Running out of memory unwinds, which would poison the lock for the other threads.
        let flow = catch_out_of_memory(|| (self.consume)(&mut result))??;
        self.recycled.push(result);
        Ok(flow)
    }
}

/// Tells the other threads to stop if this one panics or runs out of memory.
struct StopOnUnwind<'a>(&'a AtomicBool);

impl Drop for StopOnUnwind<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            self.0.store(true, Relaxed);
        }
    }
}

/// Wakes a thread when it is dropped, even by a panic.
struct WakeOnDrop<'a>(&'a Thread);

impl Drop for WakeOnDrop<'_> {
    fn drop(&mut self) {
        self.0.unpark();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ErrorKind;

    /// Gives the job as its result. Job 0 is slow, so that later ones overtake it.
    fn slow_first(_: &mut bool, job: usize, result: &mut usize) -> Result<()> {
        if job == 0 {
            thread::sleep(Duration::from_millis(60));
        }
        *result = job;
        Ok(())
    }

    #[test]
    fn the_earliest_error_wins_and_nothing_after_it_is_consumed() {
        let work = |state: &mut bool, job, result: &mut usize| {
            slow_first(state, job, result)?;
            if job >= 3 { Err(Error::new(ErrorKind::Invalid, job.to_string())) } else { Ok(()) }
        };
        let mut consumed = Vec::new();
        let outcome = in_order(50, &mut [false; 3], work, |job| {
            consumed.push(*job);
            Ok(())
        });
        assert_eq!(outcome.unwrap_err().message(), "3");
        assert_eq!(consumed, [0, 1, 2]);
    }

    #[test]
    fn a_backlog_bounds_the_jobs_that_a_break_wastes() {
        for threads in [1, 3] {
            let started = AtomicUsize::new(0);
            let work = |state: &mut bool, job, result: &mut usize| {
                started.fetch_add(1, Relaxed);
                slow_first(state, job, result)
            };
            let mut has_finished = vec![false; threads];
            let map = OrderedMap { jobs: 1000, max_backlog: Some(4), finish: |done| *done = true };
            map.run(&mut has_finished, work, |_| Ok(ControlFlow::Break(()))).unwrap();
            assert!(started.into_inner() <= 4 + threads);
            assert!(has_finished[0]);
        }
    }

    #[test]
    fn a_cancellation_ends_the_map_with_an_error() {
        let started = AtomicUsize::new(0);
        let work = |(): &mut (), _, (): &mut ()| {
            started.fetch_add(1, Relaxed);
            Ok(())
        };
        let is_cancelled = || started.load(Relaxed) >= 10;
        let map = || in_order(usize::MAX / 2, &mut [(); 2], work, |()| Ok(()));
        let outcome = Control::new().cancel_when(&is_cancelled).run(map);
        assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Interrupted);
    }
}
