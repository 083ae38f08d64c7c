//! Running Python's signal handlers during a long call.
//!
//! When a signal arrives, Python only sets a flag, and runs the handler between two bytecodes. A
//! native call must check that flag itself, or Ctrl-C has no effect until the call returns.

use super::fork::allowing_forks;
use pyo3::ffi;
use pyo3::prelude::*;
use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::time::{Duration, Instant};

/// The time between two checks for signals by work that has released the GIL. A check takes the
/// GIL, which can mean a wait.
pub const SIGNAL_PERIOD: Duration = Duration::from_millis(100);

thread_local! {
    /// Only the main thread runs signal handlers. No other thread takes the GIL to check for them,
    /// because an exiting interpreter would end it there, while helper threads still use its stack.
    static IS_MAIN_THREAD: Cell<bool> = const { Cell::new(false) };
    /// Whether [`run_handlers`] may have left an exception pending. Reading this flag costs less
    /// than asking Python, and some callers do so for every token.
    static HAS_RAISED: Cell<bool> = const { Cell::new(false) };
}

/// Asks Python to call [`become_main_thread`] on its main thread, which need not be the thread that
/// imports this module.
pub fn find_main_thread() {
    extern "C" fn on_main_thread(_: *mut c_void) -> c_int {
        become_main_thread();
        0
    }
    // SAFETY: this only queues the function, which ignores its argument.
    unsafe { ffi::Py_AddPendingCall(Some(on_main_thread), std::ptr::null_mut()) };
}

/// Records that this thread runs the signal handlers. After a fork, that is the thread that forked.
pub fn become_main_thread() {
    IS_MAIN_THREAD.set(true);
}

/// Runs the pending signal handlers, for work that holds the GIL. Returns whether the work must stop.
///
/// What a handler raises stays in Python's error indicator, as it does after `PyErr_CheckSignals`.
/// It is taken out when the error of the cancelled work is converted, or else by [`take_exception`].
pub fn run_handlers() -> bool {
    let should_stop = Python::try_attach(|py| {
        if PyErr::occurred(py) {
            return true;
        }
        let Err(exception) = py.check_signals() else { return false };
        exception.restore(py);
        HAS_RAISED.set(true);
        true
    });
    // No handler can run once the interpreter is exiting.
    should_stop.unwrap_or(false)
}

/// Takes the exception that [`run_handlers`] left pending, if it is still there.
#[inline]
pub fn take_exception() -> Option<PyErr> {
    if HAS_RAISED.replace(false) { Python::try_attach(PyErr::take).flatten() } else { None }
}

/// Runs the signal handlers at intervals, for work that has released the GIL.
#[derive(Default)]
pub struct SignalWatch {
    /// The time of the first call of `should_stop` since the handlers last ran.
    period_start: Option<Instant>,
    /// The exception that a handler raised.
    pub exception: Option<PyErr>,
}

impl SignalWatch {
    /// Runs the pending handlers if a period has passed, and returns whether any has raised.
    pub fn should_stop(&mut self) -> bool {
        if self.exception.is_none()
            && IS_MAIN_THREAD.get()
            && self.period_start.get_or_insert_with(Instant::now).elapsed() > SIGNAL_PERIOD
        {
            let check_signals = |py: Python| allowing_forks(py, || py.check_signals()).err();
            self.exception = Python::try_attach(check_signals).flatten();
            self.period_start = None;
        }
        self.exception.is_some()
    }
}
