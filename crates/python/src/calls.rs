//! Long calls: other Python threads run meanwhile, and Ctrl-C stops them.

use lexloom_core::Interrupt;
use pyo3::prelude::*;
use std::time::{Duration, Instant};

/// Less work than this is done sooner than the interpreter could be taken back.
const SMALL: usize = 1 << 14;
/// Taking the interpreter to look for signals can mean a wait, so it is done only this often.
const SIGNAL_PERIOD: Duration = Duration::from_millis(100);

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
    if size < SMALL { run() } else { py.detach(run) }
}
