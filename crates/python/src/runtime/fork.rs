//! Keeps `os.fork` from happening in the middle of native work on another thread.
//!
//! A child has none of its parent's other threads, so it must not start with a lock that one of
//! them holds. A fork therefore waits for the work that runs without the GIL, and new work waits
//! for the fork. A fork never waits for a signal handler, which may itself fork, or need a lock
//! that another library's fork hook has taken.
//!
//! The package registers the three hooks at the end of this file with `os.register_at_fork`.

use super::signals::become_main_thread;
use lexloom::unstable::core::threads::helpers_are_idle;
use pyo3::ffi;
use pyo3::prelude::*;
use std::cell::Cell;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

/// The longest that new work waits for a fork that has passed [`before_fork`]. A fork that takes
/// longer is probably in another library's hook, waiting for a lock that the thread with the new
/// work holds. Waiting on would be a deadlock.
const LONGEST_FORK: Duration = Duration::from_secs(1);

/// The number of native calls in the process that a fork must wait for.
static WORKING: AtomicUsize = AtomicUsize::new(0);
/// The number of forks that are between their first hook and their last.
static FORKING: AtomicUsize = AtomicUsize::new(0);
/// The number of those forks that are still waiting for work to end.
static WAITING_FORKS: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// The part of `WORKING` that is on this thread.
    static WORKING_HERE: Cell<usize> = const { Cell::new(0) };
    /// The part of `FORKING` that is on this thread.
    static FORKING_HERE: Cell<usize> = const { Cell::new(0) };
}

/// Lets other threads run for a moment.
pub fn pause(py: Python) {
    py.detach(|| std::thread::sleep(Duration::from_micros(20)));
}

/// Waits until no other thread is forking, and then adds `count` calls to `WORKING`.
fn start_work(py: Python, count: usize) {
    let mut deadline = None;
    loop {
        // Counting first means that a fork which starts meanwhile sees this work.
        WORKING.fetch_add(count, SeqCst);
        // A fork cannot end before this thread goes on if the thread already has work under way,
        // or is itself in a fork hook.
        let is_awaited_by_fork = WORKING_HERE.get() > 0 || FORKING_HERE.get() > 0;
        if FORKING.load(SeqCst) == 0 || is_awaited_by_fork {
            return;
        }
        if WAITING_FORKS.load(SeqCst) > 0 {
            deadline = None;
        } else {
            let now = Instant::now();
            if now > *deadline.get_or_insert(now + LONGEST_FORK) {
                return;
            }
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

/// A guard that makes forks wait until it is dropped. The work that it covers must not wait for input.
pub struct ForkGuard(());

impl ForkGuard {
    /// Waits for any fork that is under way.
    pub fn new(py: Python) -> Self {
        start_work(py, 1);
        Self(())
    }

    /// Records that the work runs on the current thread, which may differ from the one that created
    /// the guard.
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

/// Waits for the native work of other threads to end. It runs no signal handler meanwhile, because
/// Python would discard the exception and fork all the same.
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

/// Lets the work that waits for the fork start.
#[pyfunction]
pub fn after_fork_in_parent() {
    // The hooks may have been registered after this fork began.
    if FORKING_HERE.get() > 0 {
        FORKING_HERE.set(FORKING_HERE.get() - 1);
        FORKING.fetch_sub(1, SeqCst);
    }
}

/// Forgets the work and the forks of the parent's other threads, which the child does not have.
#[pyfunction]
pub fn after_fork_in_child() {
    after_fork_in_parent();
    WORKING.store(WORKING_HERE.get(), SeqCst);
    FORKING.store(FORKING_HERE.get(), SeqCst);
    WAITING_FORKS.store(0, SeqCst);
    become_main_thread();
}
