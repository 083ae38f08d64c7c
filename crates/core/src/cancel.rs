//! How long loops notice that a [`Control`](crate::Control) has cancelled their call.

use crate::{Error, Result, control};

/// Whether the call has been cancelled. Under Python, asking may run a signal handler, so the
/// caller must hold no lock that another call could want.
#[inline]
pub fn is_requested() -> bool {
    control::is_cancelled()
}

/// Fails if the call has been cancelled.
#[inline]
pub fn check() -> Result<()> {
    if is_requested() { Err(Error::interrupted()) } else { Ok(()) }
}

/// Runs `work` to its end, whatever is asked. This is for work whose result is cached, that runs
/// under a lock, or whose caller has no way to fail.
#[inline]
pub fn ignore<T>(work: impl FnOnce() -> T) -> T {
    control::without_cancellation(work)
}

/// Checks for cancellation once in many steps of a tight loop.
#[derive(Clone, Debug)]
pub struct Throttle {
    period: usize,
    work_left: usize,
}

impl Throttle {
    /// One that checks after each `period` units of work.
    #[inline]
    pub const fn new(period: usize) -> Self {
        Self { period, work_left: period }
    }

    /// Counts one unit of work.
    #[inline]
    pub fn step(&mut self) -> Result<()> {
        self.add(1)
    }

    /// Counts `work` units.
    #[inline]
    pub fn add(&mut self, work: usize) -> Result<()> {
        if work < self.work_left {
            self.work_left -= work;
            return Ok(());
        }
        self.work_left = self.period;
        check()
    }
}

impl Default for Throttle {
    /// A period for steps of up to about a microsecond.
    #[inline]
    fn default() -> Self {
        Self::new(1024)
    }
}
