//! The three ways to run a long native call under Python.
//!
//! Each lets Ctrl-C end the call, and turns a lack of memory into a `MemoryError`.
//!
//! | the work | driver | the GIL | Ctrl-C |
//! |---|---|---|---|
//! | calls Python, or uses its objects | [`attached`] | kept | the work stops at its next check |
//! | is plain Rust, and checks for cancellation | [`interruptible`] | released | the same |
//! | cannot stop halfway | [`abandonable`] | released | the work finishes on its own thread |
//!
//! Prefer [`interruptible`]. A short call that only grows a buffer needs no driver, but just
//! [`allocating`].

use super::fork::ForkGuard;
use super::memory::allocating;
use super::signals::{self, SignalWatch};
use super::worker::run_on_worker_thread;
use crate::convert::errors::raised;
use lexloom::Control;
use lexloom::unstable::core::cancel;
use lexloom::unstable::core::memory::catch_out_of_memory;
use pyo3::prelude::*;
use std::cell::RefCell;
use std::path::{Path, PathBuf};

/// Work on fewer units keeps the GIL, because it takes less time than getting the GIL back may.
const SMALL: usize = 1 << 14;
/// Work on fewer units ends so soon that Ctrl-C can wait for it.
pub const LONG: usize = 1 << 21;
/// A plain file of fewer bytes is read so soon that Ctrl-C can wait for it.
const SMALL_FILE: u64 = 1 << 26;

/// Runs `work` with the GIL, and runs Python's signal handlers at each check for cancellation.
///
/// If a handler raises an exception, the work is cancelled and the exception is returned.
#[inline]
pub fn attached<T>(work: impl FnOnce() -> T) -> PyResult<T> {
    // The callback must not borrow from this stack frame. The work may call Python code that
    // switches greenlets, and another greenlet's frames then take the place of this one.
    let control = Control::new().cancel_when(&signals::run_handlers);
    let outcome = catch_out_of_memory(|| control.run(work));
    // The work may have finished in spite of the cancellation, and then nothing has reported it.
    if let Some(exception) = signals::take_exception() {
        return Err(exception);
    }
    outcome.map_err(raised)
}

/// Runs `work` without the GIL, and runs Python's signal handlers ten times a second.
///
/// If a handler raises an exception, the work is cancelled and the exception is returned. `size` is
/// a rough count of the characters or items to process, and work on only a few keeps the GIL. A fork
/// waits for the work, which therefore must not wait for input that may never come.
#[inline]
pub fn interruptible<T: Send>(
    py: Python,
    size: usize,
    work: impl FnOnce() -> T + Send,
) -> PyResult<T> {
    let (result, exception) = detached(py, size, || {
        let watch = RefCell::new(SignalWatch::default());
        let is_cancelled = || watch.borrow_mut().should_stop();
        let result = Control::new().cancel_when(&is_cancelled).run(work);
        (result, watch.into_inner().exception)
    })?;
    match exception {
        Some(exception) => Err(exception),
        None => Ok(result),
    }
}

/// Runs `work`, which may ignore cancellation, so that Ctrl-C still ends the call at once.
///
/// If `size` is at least [`LONG`], the work runs on a thread of its own, which is why it must own
/// its data. After Ctrl-C that thread finishes alone, and its result is dropped. A fork waits for it.
#[inline]
pub fn abandonable<T: Send + 'static>(
    py: Python,
    size: usize,
    work: impl FnOnce() -> T + Send + 'static,
) -> PyResult<T> {
    if size < LONG {
        return detached(py, size, work);
    }
    run_on_worker_thread(py, Some(ForkGuard::new(py)), work)
}

/// Runs `read`, which opens and reads the file at `path`, as [`abandonable`] would.
///
/// The difference is that a fork does not wait, because a pipe may keep `read` waiting for ever.
/// `read` must therefore take no lock that other threads share.
pub fn reading<T: Send + 'static>(
    py: Python,
    path: PathBuf,
    read: impl FnOnce(&Path) -> lexloom::Result<T> + Send + 'static,
) -> PyResult<T> {
    let may_take_long =
        path.metadata().is_ok_and(|file| !file.is_file() || file.len() >= SMALL_FILE);
    let outcome = if may_take_long {
        run_on_worker_thread(py, None, move || read(&path))?
    } else {
        allocating(|| Ok(read(&path)))?
    };
    outcome.map_err(raised)
}

/// Runs `work` to its end, and releases the GIL meanwhile unless `size` is small.
#[inline]
fn detached<T: Send>(py: Python, size: usize, work: impl FnOnce() -> T + Send) -> PyResult<T> {
    // Python code inside an `attached` call may have made this call, which must not inherit the
    // callback of that one.
    let work = || cancel::ignore(work);
    if size < SMALL {
        return catch_out_of_memory(work).map_err(raised);
    }
    let guard = ForkGuard::new(py);
    let outcome = py.detach(|| {
        let _guard = guard.enter();
        catch_out_of_memory(work)
    });
    outcome.map_err(raised)
}
