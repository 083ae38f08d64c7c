//! Running one step on a thread that the caller can leave behind after Ctrl-C.

use super::fork::ForkGuard;
use super::signals::SIGNAL_PERIOD;
use crate::convert::errors::raised;
use lexloom::Control;
use lexloom::unstable::core::memory::{catch_out_of_memory, check_room_for_threads};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{TryRecvError, channel};
use std::thread;

/// The worker gets as much stack as the main thread usually has.
const STACK_BYTES: usize = 8 << 20;

/// Runs `work` on a new thread, while this thread waits and runs Python's signal handlers.
///
/// If a handler raises an exception, this cancels the work and returns without waiting for it. The
/// worker holds `fork_guard` until it ends.
pub fn run_on_worker_thread<T: Send + 'static>(
    py: Python,
    fork_guard: Option<ForkGuard>,
    work: impl FnOnce() -> T + Send + 'static,
) -> PyResult<T> {
    check_room_for_threads(STACK_BYTES).map_err(raised)?;
    let (sender, receiver) = channel();
    let is_abandoned = Arc::new(AtomicBool::new(false));
    let should_stop = Arc::clone(&is_abandoned);
    let caller = thread::current();
    let process = std::process::id();
    // The thread is never joined, because it does not exist in a child that a signal handler forks.
    thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        let _guard = fork_guard.map(ForkGuard::enter);
        let is_cancelled = || should_stop.load(Relaxed);
        let work = || catch_out_of_memory(|| Control::new().cancel_when(&is_cancelled).run(work));
        // Sending fails only if the caller has left, and then nobody wants the result.
        _ = sender.send(panic::catch_unwind(AssertUnwindSafe(work)));
        drop(sender);
        caller.unpark();
    })?;
    loop {
        match receiver.try_recv() {
            Ok(Ok(outcome)) => return outcome.map_err(raised),
            Ok(Err(payload)) => panic::resume_unwind(payload),
            Err(TryRecvError::Disconnected) => unreachable!("the thread always sends"),
            Err(TryRecvError::Empty) => {}
        }
        if std::process::id() != process {
            return Err(PyRuntimeError::new_err("the process was forked during this call"));
        }
        py.detach(|| thread::park_timeout(SIGNAL_PERIOD));
        if let Err(exception) = py.check_signals() {
            is_abandoned.store(true, Relaxed);
            return Err(exception);
        }
    }
}
