//! Running Python's signal handlers during a long call.

use super::fork::allowing_forks;
use pyo3::ffi;
use pyo3::prelude::*;
use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::time::{Duration, Instant};

/// Taking the GIL to look for signals can mean a wait, so it is done only this often.
pub const SIGNAL_PERIOD: Duration = Duration::from_millis(100);

thread_local! {
    /// Only the main thread runs signal handlers. No other takes the GIL to look for signals, since
    /// an exiting interpreter would end it there, while helper threads still use its stack.
    static IS_MAIN_THREAD: Cell<bool> = const { Cell::new(false) };
}

/// Has the main thread identify itself, whichever thread imports this module.
pub fn find_main_thread() {
    extern "C" fn on_main_thread(_: *mut c_void) -> c_int {
        become_main_thread();
        0
    }
    // SAFETY: this only queues the function, which ignores its argument.
    unsafe { ffi::Py_AddPendingCall(Some(on_main_thread), std::ptr::null_mut()) };
}

/// The thread that forks is the main thread of the child.
pub fn become_main_thread() {
    IS_MAIN_THREAD.set(true);
}

/// Looks for signals on behalf of work that has released the GIL.
#[derive(Default)]
pub struct SignalWatch {
    last_look: Option<Instant>,
    /// What a handler raised.
    pub raised: Option<PyErr>,
}

impl SignalWatch {
    /// Runs the pending handlers if it is time to, and says whether any has raised.
    pub fn should_stop(&mut self) -> bool {
        if self.raised.is_none()
            && IS_MAIN_THREAD.get()
            && self.last_look.get_or_insert_with(Instant::now).elapsed() > SIGNAL_PERIOD
        {
            let run_handlers = |py: Python| allowing_forks(py, || py.check_signals()).err();
            self.raised = Python::try_attach(run_handlers).flatten();
            self.last_look = None;
        }
        self.raised.is_some()
    }
}
