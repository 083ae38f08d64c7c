//! Long calls: other Python threads run meanwhile, Ctrl-C stops them, and a lack of memory is a
//! `MemoryError`.

use crate::convert::errors::raised;
use crate::runtime::fork::ForkGuard;
use crate::runtime::signals::{SIGNAL_PERIOD, SignalWatch};
use lexloom::Control;
use lexloom::unstable::core::cancel;
use lexloom::unstable::core::memory::{catch_out_of_memory, check_headroom, require};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{TryRecvError, channel};
use std::thread;

/// Less work than this is done sooner than the GIL could be taken back.
const SMALL: usize = 1 << 14;
/// Less work than this is over before Ctrl-C is missed.
pub const LONG: usize = 1 << 21;
/// A plain file of fewer bytes is read before Ctrl-C is missed.
const QUICK_FILE: u64 = 1 << 26;
/// As much as the main thread has.
const STACK: usize = 8 << 20;

/// Runs `work`, which keeps the GIL, so that it hears signals. What a handler raises stays pending.
#[inline]
pub fn attached<T>(work: impl FnOnce() -> T) -> PyResult<T> {
    // The callback borrows nothing, because Python code may switch greenlets under it.
    catch_out_of_memory(|| Control::new().cancel_when(&is_signalled).run(work)).map_err(raised)
}

fn is_signalled() -> bool {
    let look = |py: Python| {
        PyErr::occurred(py) || py.check_signals().map_err(|error| error.restore(py)).is_err()
    };
    Python::try_attach(look).unwrap_or(false)
}

/// Runs `work`, which keeps the GIL, and may run out of memory in a buffer of `lexloom::unstable::core`.
#[inline]
pub fn allocating<T>(work: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    catch_out_of_memory(work).map_err(raised)?
}

/// Fails unless memory is left for `count` items of about `size` bytes. It comes before one of
/// PyO3's conversions of a long sequence, which cannot fail safely.
pub fn require_items(count: usize, size: usize) -> PyResult<()> {
    catch_out_of_memory(|| require(count.saturating_mul(size))).map_err(raised)
}

/// Runs `work` on about `size` units. Unless those are few, that is without the GIL, and never
/// across a fork. So it must not wait for input, which may never come.
#[inline]
pub fn detached<T: Send>(py: Python, size: usize, work: impl FnOnce() -> T + Send) -> PyResult<T> {
    // The call around this one, if Python code made it, has no say in it.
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

/// As [`detached`], but fails with whatever a signal handler raised meanwhile.
#[inline]
pub fn interruptible<T: Send>(
    py: Python,
    size: usize,
    work: impl FnOnce() -> T + Send,
) -> PyResult<T> {
    let (result, raised) = detached(py, size, || {
        let signals = RefCell::new(SignalWatch::default());
        let is_cancelled = || signals.borrow_mut().should_stop();
        let result = Control::new().cancel_when(&is_cancelled).run(work);
        (result, signals.into_inner().raised)
    })?;
    raised.map_or(Ok(result), Err)
}

/// Runs `work`, which may not stop when it is told to, on about `size` units. If that may take long
/// it gets a thread of its own, which Ctrl-C leaves to finish alone. A fork waits for that thread.
#[inline]
pub fn abandonable<T: Send + 'static>(
    py: Python,
    size: usize,
    work: impl FnOnce() -> T + Send + 'static,
) -> PyResult<T> {
    if size < LONG {
        return detached(py, size, work);
    }
    let guard = ForkGuard::new(py);
    on_own_thread(py, Some(guard), work)
}

/// Runs `read`, which opens and reads the file at `path`, and uses nothing that threads share. A
/// pipe may keep it waiting for ever, so Ctrl-C leaves it behind and a fork does not wait for it.
pub fn reading<T: Send + 'static>(
    py: Python,
    path: PathBuf,
    read: impl FnOnce(&Path) -> lexloom::Result<T> + Send + 'static,
) -> PyResult<T> {
    let is_quick = path.metadata().map_or(true, |file| file.is_file() && file.len() < QUICK_FILE);
    let outcome = if is_quick {
        allocating(|| Ok(read(&path)))?
    } else {
        on_own_thread(py, None, move || read(&path))?
    };
    outcome.map_err(raised)
}

fn on_own_thread<T: Send + 'static>(
    py: Python,
    guard: Option<ForkGuard>,
    work: impl FnOnce() -> T + Send + 'static,
) -> PyResult<T> {
    check_headroom(STACK).map_err(raised)?;
    let (sender, receiver) = channel();
    let is_abandoned = Arc::new(AtomicBool::new(false));
    let (should_stop, caller) = (Arc::clone(&is_abandoned), thread::current());
    // The thread is never joined, since it does not exist in a child that a signal handler forks.
    let process = std::process::id();
    thread::Builder::new().stack_size(STACK).spawn(move || {
        let _guard = guard.map(ForkGuard::enter);
        let is_cancelled = || should_stop.load(Relaxed);
        let work = || catch_out_of_memory(|| Control::new().cancel_when(&is_cancelled).run(work));
        _ = sender.send(panic::catch_unwind(AssertUnwindSafe(work)));
        drop(sender);
        caller.unpark();
    })?;
    loop {
        match receiver.try_recv() {
            Ok(Ok(outcome)) => return outcome.map_err(raised),
            Ok(Err(payload)) => panic::resume_unwind(payload),
            Err(TryRecvError::Disconnected) => unreachable!("the thread always sends"),
            Err(TryRecvError::Empty) if std::process::id() != process => {
                return Err(PyRuntimeError::new_err("the process was forked during this call"));
            }
            Err(TryRecvError::Empty) => py.detach(|| thread::park_timeout(SIGNAL_PERIOD)),
        }
        py.check_signals().inspect_err(|_| is_abandoned.store(true, Relaxed))?;
    }
}
