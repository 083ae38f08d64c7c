//! Long calls: other Python threads run meanwhile, and Ctrl-C stops them.

use lexloom_core::Interrupt;
use pyo3::prelude::*;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::mpsc::{RecvTimeoutError, TryRecvError, channel};
use std::time::{Duration, Instant};

/// Less work than this is done sooner than the interpreter could be taken back.
const SMALL: usize = 1 << 14;
/// Less work than this is over before Ctrl-C is missed.
pub const LONG: usize = 1 << 21;
/// As much as the main thread has.
const STACK: usize = 8 << 20;
/// Taking the interpreter to look for signals can mean a wait, so it is done only this often.
const SIGNAL_PERIOD: Duration = Duration::from_millis(100);

/// Calls that run without the interpreter, and forks that are under way. A child must not start
/// with a lock that a thread of its parent holds, so each kind waits for the other.
static RUNNING: AtomicUsize = AtomicUsize::new(0);
static FORKING: AtomicUsize = AtomicUsize::new(0);

/// Counts as one until it is dropped.
pub struct Counted<'a>(&'a AtomicUsize);

impl<'a> Counted<'a> {
    pub fn new(count: &'a AtomicUsize) -> Self {
        count.fetch_add(1, SeqCst);
        Self(count)
    }
}

impl Drop for Counted<'_> {
    fn drop(&mut self) {
        // A fork may have cleared it.
        _ = self.0.fetch_update(SeqCst, SeqCst, |count| count.checked_sub(1));
    }
}

/// Lets other threads run for a moment.
pub fn pause(py: Python) -> PyResult<()> {
    py.detach(|| std::thread::sleep(Duration::from_micros(20)));
    py.check_signals()
}

/// Waits until `count` is zero, and no fork is under way.
pub fn give_way(py: Python, count: Option<&AtomicUsize>) -> PyResult<()> {
    while count.into_iter().chain([&FORKING]).any(|count| count.load(SeqCst) > 0) {
        pause(py)?;
    }
    Ok(())
}

#[pyfunction]
pub fn before_fork(py: Python) -> PyResult<()> {
    FORKING.fetch_add(1, SeqCst);
    while RUNNING.load(SeqCst) > 0 {
        pause(py)?;
    }
    Ok(())
}

#[pyfunction]
pub fn after_fork(py: Python, is_child: bool) {
    if is_child {
        // Ctrl-C may have ended the wait for a thread, which has not come along.
        [&RUNNING, &FORKING].into_iter().for_each(|count| count.store(0, SeqCst));
        crate::collector::resume(py);
    } else {
        FORKING.fetch_sub(1, SeqCst);
    }
}

/// For work that keeps the interpreter: whether to stop. What a signal handler raised stays pending.
pub fn is_signalled(py: Python) -> bool {
    PyErr::occurred(py) || py.check_signals().map_err(|error| error.restore(py)).is_err()
}

/// Runs `work` on about `size` units. Fails with whatever a signal handler raised meanwhile.
#[inline]
pub fn interruptible<T: Send>(
    py: Python,
    size: usize,
    work: impl FnOnce(Interrupt) -> T + Send,
) -> PyResult<T> {
    let run = || {
        let (mut raised, mut last_look) = (None, None);
        let result = work(&mut || {
            if last_look.get_or_insert_with(Instant::now).elapsed() > SIGNAL_PERIOD {
                raised = raised.take().or_else(|| Python::attach(|py| py.check_signals()).err());
                last_look = None;
            }
            raised.is_some()
        });
        raised.map_or(Ok(result), Err)
    };
    detached(py, size, run)?
}

/// Runs `work`, which may not stop when it is told to, on about `size` units. If that may take long
/// it gets a thread of its own, which Ctrl-C leaves to finish unheeded.
#[inline]
pub fn abandonable<T: Send + 'static>(
    py: Python,
    size: usize,
    work: impl FnOnce(Interrupt) -> T + Send + 'static,
) -> PyResult<T> {
    if size < LONG {
        return detached(py, size, || work(&mut || false));
    }
    give_way(py, None)?;
    // Nothing is ever sent: each side sees that the other is gone.
    let ((working, worker), (_waiting, waiter)) = (channel::<()>(), channel::<()>());
    let running = Counted::new(&RUNNING);
    let thread = std::thread::Builder::new().stack_size(STACK).spawn(move || {
        let _held = (running, working);
        work(&mut || waiter.try_recv() == Err(TryRecvError::Disconnected))
    })?;
    let is_busy = move || worker.recv_timeout(SIGNAL_PERIOD / 4) == Err(RecvTimeoutError::Timeout);
    interruptible(py, size, move |stop| while is_busy() && !stop() {})?;
    Ok(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
}

/// Runs `work` on about `size` units. Unless those are few, that is without the interpreter, and
/// never across a fork.
#[inline]
pub fn detached<T: Send>(py: Python, size: usize, work: impl FnOnce() -> T + Send) -> PyResult<T> {
    if size < SMALL {
        return Ok(work());
    }
    give_way(py, None)?;
    let _running = Counted::new(&RUNNING);
    Ok(py.detach(work))
}
