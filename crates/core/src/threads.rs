//! How many threads work may use, and the pool that supplies them.

use crate::memory::{catch_out_of_memory, check_headroom, out_of_memory};
use crate::{Control, Error, Result, cancel, control};
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::collections::BTreeMap;
use std::num::NonZero;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed, Ordering::SeqCst};
use std::sync::{Arc, LazyLock, Mutex};
use std::thread::Thread;
use std::time::Duration;

static CORES: LazyLock<usize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, NonZero::get));

static CAP: LazyLock<AtomicUsize> = LazyLock::new(|| {
    let cap = std::env::var("LEXLOOM_THREADS").ok().and_then(|value| value.parse().ok());
    AtomicUsize::new(cap.unwrap_or(0))
});

/// Caps the threads that any one call uses, overriding `LEXLOOM_THREADS`. Zero lifts the cap.
pub fn set_threads(cap: usize) {
    CAP.store(cap, Relaxed);
}

/// The most threads that any call uses.
pub fn cores() -> usize {
    *CORES
}

/// The number of threads that a large call uses: one for each core, up to the cap.
pub fn threads() -> usize {
    match control::thread_cap().unwrap_or_else(|| CAP.load(Relaxed)) {
        0 => *CORES,
        cap => cap.min(*CORES),
    }
}

/// Runs `lead` on this thread and `help` on up to `helpers` others, and waits for them all.
///
/// `lead` must be able to finish the job alone, since the system may have no threads to give. If a
/// helper runs out of memory, so does the caller.
pub fn with_helpers<R>(helpers: usize, help: impl Fn() + Sync, lead: impl FnOnce() -> R) -> R {
    let Some(pool) = (helpers > 0).then(|| pool(helpers)).flatten() else { return lead() };
    let is_out_of_memory = AtomicBool::new(false);
    let cap = threads();
    let run_helper = || {
        if catch_out_of_memory(|| Control::new().threads(cap).run(&help)).is_err() {
            is_out_of_memory.store(true, Relaxed);
        }
    };
    let result = pool.threads.in_place_scope(|scope| {
        for _ in 0..helpers {
            let (run_helper, pending) = (&run_helper, Counted::new(&pool.pending));
            scope.spawn(move |_| {
                let _pending = pending;
                run_helper();
            });
        }
        lead()
    });
    if is_out_of_memory.into_inner() {
        out_of_memory();
    }
    result
}

/// Whether all helpers have ended, and hold nothing that their leading threads will wait for. A
/// fork in the middle of a call must wait for this, since the child may go on with that call alone.
pub fn helpers_are_idle() -> bool {
    let Ok(slot) = POOL.try_lock() else { return false };
    let Some(pool) = slot.as_ref().filter(|pool| pool.process == std::process::id()) else {
        return true;
    };
    if pool.pending.load(SeqCst) > 0 {
        return false;
    }
    // A thread tells its scope that a job is done only after `pending` has fallen. No thread takes
    // a broadcast before it has told its scope.
    pool.threads.broadcast(|_| ());
    true
}

/// Runs `side` on a new thread while `main`, which has the pool to itself, runs on this one. That pays
/// when one of the two mostly waits for the disk. Without a thread to spare, `side` runs afterwards.
pub fn alongside<S: Send, M>(side: impl FnOnce() -> S + Send, main: impl FnOnce() -> M) -> (S, M) {
    let side = Mutex::new(Some(side));
    let run_side = || Some(side.lock().ok()?.take()?());
    std::thread::scope(|scope| {
        let builder = std::thread::Builder::new();
        let thread =
            (threads() > 1).then(|| builder.spawn_scoped(scope, || catch_out_of_memory(run_side)));
        let main_result = main();
        let side_result = match thread {
            Some(Ok(thread)) => match thread.join() {
                Ok(outcome) => outcome.unwrap_or_else(|_| out_of_memory()),
                Err(panic) => std::panic::resume_unwind(panic),
            },
            _ => run_side(),
        };
        (side_result.expect("it runs exactly once"), main_result)
    })
}

/// Does all `jobs` on up to one thread for each of `states`, which is that thread's own.
pub fn share_out<J, S: Send>(
    jobs: impl Iterator<Item = J> + Send,
    states: &mut [S],
    work: impl Fn(&mut S, J) + Sync,
) {
    let Some((own, others)) = states.split_first_mut() else { return };
    if others.is_empty() {
        return jobs.for_each(|job| work(own, job));
    }
    let (helpers, jobs, others) = (others.len(), Mutex::new(jobs), Mutex::new(others.iter_mut()));
    let run = |state: &mut S| {
        std::iter::from_fn(|| jobs.lock().ok()?.next()).for_each(|job| work(state, job))
    };
    let help = || {
        let state = others.lock().ok().and_then(|mut others| others.next());
        state.into_iter().for_each(run);
    };
    with_helpers(helpers, help, || run(own));
}

/// Does jobs `0..jobs` on up to one thread for each of `states`, and hands each one's result to
/// `take`, in order. `work` gets a result to fill, which is new or one that `take` has seen. Ends
/// with the error of the earliest job that fails, which cancels the others.
pub fn in_order<S: Send, T: Default + Send>(
    jobs: usize,
    states: &mut [S],
    work: impl Fn(&mut S, usize, &mut T) -> Result<()> + Sync,
    mut take: impl FnMut(&mut T) -> Result<()> + Send,
) -> Result<()> {
    let Some((own, others)) = states.split_first_mut() else { return Ok(()) };
    if others.is_empty() {
        let mut result = T::default();
        return (0..jobs).try_for_each(|job| {
            if job > 0 {
                cancel::check()?;
            }
            work(own, job, &mut result).and_then(|()| take(&mut result))
        });
    }
    let (claimed, busy, stopped) =
        (AtomicUsize::new(0), AtomicUsize::new(0), AtomicBool::new(false));
    let (mut next, mut waiting, mut spare, mut failure) = (0, BTreeMap::new(), Vec::new(), None);
    let deliver = Mutex::new(|job, outcome: Result<T>| {
        waiting.insert(job, outcome);
        while let Some(outcome) = waiting.remove(&next).filter(|_| failure.is_none()) {
            next += 1;
            let taken = outcome
                .and_then(|mut result| catch_out_of_memory(|| take(&mut result))?.map(|()| result));
            match taken {
                Ok(result) => spare.push(result),
                Err(error) => failure = Some(error),
            }
        }
        stopped.fetch_or(failure.is_some(), Relaxed);
        spare.pop().unwrap_or_default()
    });
    let run = |state: &mut S| {
        let _stop = StopOnUnwind(&stopped);
        let mut result = T::default();
        while let Some(job) =
            Some(claimed.fetch_add(1, Relaxed)).filter(|&job| job < jobs && !cancel::is_requested())
        {
            let outcome = work(state, job, &mut result).map(|()| result);
            result = deliver.lock().expect("delivering does not panic")(job, outcome);
        }
    };
    let (helpers, others, lead) =
        (others.len(), Mutex::new(others.iter_mut()), std::thread::current());
    let help = || {
        let _wake = Wake(&lead);
        let _busy = Counted::new(&busy);
        let state = others.lock().ok().and_then(|mut others| others.next());
        if let Some(state) = state {
            Control::new().cancel_when(&|| stopped.load(Relaxed)).run(|| run(state));
        }
    };
    let should_stop = |is_cancelled| {
        if is_cancelled {
            stopped.store(true, Relaxed);
        }
        stopped.load(Relaxed)
    };
    let lead = || {
        run(own);
        // Only this thread hears the caller, so it listens until the others are done.
        while busy.load(Relaxed) > 0 && !cancel::is_requested() {
            std::thread::park_timeout(Duration::from_millis(20));
        }
    };
    with_helpers(helpers, help, || control::filtering_cancellation(should_stop, lead));
    failure.or((next < jobs).then(Error::interrupted)).map_or(Ok(()), Err)
}

/// Adds one to a count for as long as it lives.
struct Counted<'a>(&'a AtomicUsize);

impl<'a> Counted<'a> {
    fn new(count: &'a AtomicUsize) -> Self {
        count.fetch_add(1, SeqCst);
        Self(count)
    }
}

impl Drop for Counted<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, SeqCst);
    }
}

/// Tells the other threads to stop if this one panics or runs out of memory.
struct StopOnUnwind<'a>(&'a AtomicBool);

impl Drop for StopOnUnwind<'_> {
    fn drop(&mut self) {
        self.0.fetch_or(std::thread::panicking(), Relaxed);
    }
}

/// Wakes a thread when it is dropped, even by a panic.
struct Wake<'a>(&'a Thread);

impl Drop for Wake<'_> {
    fn drop(&mut self) {
        self.0.unpark();
    }
}

struct Pool {
    threads: ThreadPool,
    /// The process that the threads belong to.
    process: u32,
    /// Helpers that have been asked for and have not ended.
    pending: AtomicUsize,
}

/// The stack of each helper, which is the default of Rust.
const STACK: usize = 2 << 20;

static POOL: Mutex<Option<Arc<Pool>>> = Mutex::new(None);

fn pool(size: usize) -> Option<Arc<Pool>> {
    // Never wait: after a `fork`, whoever held the lock no longer exists.
    let mut slot = POOL.try_lock().ok()?;
    let process = std::process::id();
    // Nor do the parent's threads, so its pool can be neither used nor dropped.
    std::mem::forget(slot.take_if(|pool| pool.process != process));
    if slot.as_ref().map_or(0, |pool| pool.threads.current_num_threads()) < size {
        // A thread that starts without memory for its own storage ends the process.
        check_headroom(size * STACK).ok()?;
        let builder = ThreadPoolBuilder::new().thread_name(|index| format!("lexloom-{index}"));
        let threads = builder.num_threads(size).stack_size(STACK).build().ok()?;
        *slot = Some(Arc::new(Pool { threads, process, pending: AtomicUsize::new(0) }));
    }
    slot.clone()
}
