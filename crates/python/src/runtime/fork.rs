//! Keeps `os.fork` and native work apart.
//!
//! A child has none of its parent's other threads, so it must not start with a lock that one of
//! them holds. A fork therefore waits for the work that runs without the GIL, and new work waits
//! for the fork. A fork never waits for a signal handler, which may itself fork, or need a lock
//! that another library's fork hook has taken.

use super::signals::become_main_thread;
use lexloom::unstable::core::threads::helpers_are_idle;
use pyo3::ffi;
use pyo3::prelude::*;
use std::cell::Cell;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

/// How long new work waits for a fork that has got past our hook. By then the fork is over, unless
/// a later hook is waiting for a lock of the very thread that has the work.
const LONGEST_FORK: Duration = Duration::from_secs(1);

/// The pieces of work and the forks that are under way in the process.
static WORKING: AtomicUsize = AtomicUsize::new(0);
static FORKING: AtomicUsize = AtomicUsize::new(0);
/// Those of the forks that are still waiting for work to end.
static WAITING_FORKS: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// This thread's shares of the first two counts.
    static WORKING_HERE: Cell<usize> = const { Cell::new(0) };
    static FORKING_HERE: Cell<usize> = const { Cell::new(0) };
}

/// Lets other threads run for a moment.
pub fn pause(py: Python) {
    py.detach(|| std::thread::sleep(Duration::from_micros(20)));
}

/// Counts `count` pieces of work, once no other thread is forking.
fn start_work(py: Python, count: usize) {
    let mut deadline = None;
    loop {
        // Counting first means that a fork which starts meanwhile sees this work.
        WORKING.fetch_add(count, SeqCst);
        let is_awaited_by_fork = WORKING_HERE.get() > 0 || FORKING_HERE.get() > 0;
        if FORKING.load(SeqCst) == 0 || is_awaited_by_fork {
            return;
        }
        if WAITING_FORKS.load(SeqCst) > 0 {
            deadline = None;
        } else if Instant::now() > *deadline.get_or_insert_with(|| Instant::now() + LONGEST_FORK) {
            return;
        }
        WORKING.fetch_sub(count, SeqCst);
        pause(py);
    }
}

/// Runs Python code in the middle of this thread's work, and lets forks go ahead meanwhile. The
/// work must hold no lock. Forks still wait for its helper threads.
pub fn allowing_forks<T>(py: Python, run: impl FnOnce() -> T) -> T {
    let count = WORKING_HERE.replace(0);
    WORKING.fetch_sub(count, SeqCst);
    let result = run();
    start_work(py, count);
    WORKING_HERE.set(count);
    result
}

/// Holds forks back until it is dropped. The work that it covers must not wait for input.
pub struct ForkGuard(());

impl ForkGuard {
    /// Waits for any fork that is under way.
    pub fn new(py: Python) -> Self {
        start_work(py, 1);
        Self(())
    }

    /// Marks the work as this thread's own.
    pub fn enter(self) -> EnteredForkGuard {
        WORKING_HERE.set(WORKING_HERE.get() + 1);
        EnteredForkGuard { _guard: self, _stays_on_this_thread: PhantomData }
    }
}

impl Drop for ForkGuard {
    fn drop(&mut self) {
        WORKING.fetch_sub(1, SeqCst);
    }
}

/// A [`ForkGuard`] that a fork on the same thread does not wait for.
pub struct EnteredForkGuard {
    _guard: ForkGuard,
    _stays_on_this_thread: PhantomData<*const ()>,
}

impl Drop for EnteredForkGuard {
    fn drop(&mut self) {
        WORKING_HERE.set(WORKING_HERE.get() - 1);
    }
}

/// Runs no signal handler: Python would discard what that raised, and fork all the same.
#[pyfunction]
pub fn before_fork(py: Python) {
    WAITING_FORKS.fetch_add(1, SeqCst);
    FORKING.fetch_add(1, SeqCst);
    FORKING_HERE.set(FORKING_HERE.get() + 1);
    // SAFETY: this reads a flag. Once it is cleared, other threads never run again.
    let others_can_run = unsafe { ffi::Py_IsInitialized() } != 0;
    while others_can_run && (WORKING.load(SeqCst) > WORKING_HERE.get() || !helpers_are_idle()) {
        pause(py);
    }
    WAITING_FORKS.fetch_sub(1, SeqCst);
}

#[pyfunction]
pub fn after_fork_in_parent() {
    // The hooks may have been registered after this fork began.
    if FORKING_HERE.get() > 0 {
        FORKING_HERE.set(FORKING_HERE.get() - 1);
        FORKING.fetch_sub(1, SeqCst);
    }
}

#[pyfunction]
pub fn after_fork_in_child() {
    after_fork_in_parent();
    WORKING.store(WORKING_HERE.get(), SeqCst);
    FORKING.store(FORKING_HERE.get(), SeqCst);
    WAITING_FORKS.store(0, SeqCst);
    become_main_thread();
}
