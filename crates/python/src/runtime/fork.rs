//! Keeps `os.fork` and native work apart.
//!
//! A child has none of its parent's other threads, so it must not start with a lock that one of
//! them holds. A fork therefore waits for the work that runs without the GIL, and new work waits
//! for the fork. A thread never waits for itself: a signal handler may fork in the middle of a
//! call, and may make a call in the middle of a fork.

use super::signals::become_main_thread;
use lexloom_core::threads::helpers_are_idle;
use pyo3::ffi;
use pyo3::prelude::*;
use std::cell::Cell;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

/// The pieces of work and the forks that are under way in the process.
static WORKING: AtomicUsize = AtomicUsize::new(0);
static FORKING: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// This thread's shares of those counts.
    static WORKING_HERE: Cell<usize> = const { Cell::new(0) };
    static FORKING_HERE: Cell<usize> = const { Cell::new(0) };
}

/// Lets other threads and signal handlers run for a moment.
pub fn pause(py: Python) -> PyResult<()> {
    py.detach(|| std::thread::sleep(Duration::from_micros(20)));
    py.check_signals()
}

/// Holds forks back until it is dropped. The work that it covers must not wait for input.
pub struct ForkGuard(());

impl ForkGuard {
    /// Waits for any fork that is under way, unless that fork may be waiting for this thread.
    pub fn new(py: Python) -> PyResult<Self> {
        loop {
            // Counting first means that a fork which starts meanwhile sees this work.
            WORKING.fetch_add(1, SeqCst);
            let guard = Self(());
            if FORKING.load(SeqCst) == 0 || WORKING_HERE.get() + FORKING_HERE.get() > 0 {
                return Ok(guard);
            }
            drop(guard);
            pause(py)?;
        }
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

#[pyfunction]
pub fn before_fork(py: Python) -> PyResult<()> {
    FORKING.fetch_add(1, SeqCst);
    FORKING_HERE.set(FORKING_HERE.get() + 1);
    // SAFETY: this reads a flag. Once it is cleared, other threads never run again.
    if unsafe { ffi::Py_IsInitialized() } == 0 {
        return Ok(());
    }
    while WORKING.load(SeqCst) > WORKING_HERE.get() {
        pause(py)?;
    }
    while WORKING_HERE.get() > 0 && !helpers_are_idle() {
        pause(py)?;
    }
    Ok(())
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
    become_main_thread();
}
