//! The checks by which a long loop notices that its call was cancelled.
//!
//! A loop calls [`check`] about once a millisecond, directly or through a [`Throttle`]. The answer
//! comes from the callback of the innermost [`Control`](crate::Control) on the current thread.

use crate::{Error, Result, control};

/// Whether the current call has been cancelled.
///
/// Under Python the callback may run a signal handler, and the handler may call Lexloom again. The
/// caller must therefore not hold a lock that another call could need.
#[inline]
pub fn is_requested() -> bool {
    control::is_cancelled()
}

/// Fails with [`Error::interrupted`] if the current call has been cancelled. As for
/// [`is_requested`], the caller must not hold a lock.
#[inline]
pub fn check() -> Result<()> {
    if is_requested() { Err(Error::interrupted()) } else { Ok(()) }
}

/// Runs `work` with cancellation turned off, so that every check inside it passes.
///
/// This is for work whose result is cached, work that runs under a lock, and work whose caller has
/// no way to report an error.
#[inline]
pub fn ignore<T>(work: impl FnOnce() -> T) -> T {
    control::without_cancellation(work)
}

/// A countdown that lets a tight loop check for cancellation only once in many steps.
///
/// ```
/// use lexloom_core::{Control, cancel::Throttle};
///
/// let mut throttle = Throttle::new(2);
/// Control::new().cancel_when(&|| true).run(|| {
///     assert!(throttle.step().is_ok());
///     assert!(throttle.step().is_err());
/// });
/// ```
#[derive(Clone, Debug)]
pub struct Throttle {
    period: usize,
    work_left: usize,
}

impl Throttle {
    /// Creates a throttle that checks after every `period` units of work.
    #[inline]
    pub const fn new(period: usize) -> Self {
        Self { period, work_left: period }
    }

    /// Counts one unit of work, and calls [`check`] if that completes the period.
    #[inline]
    pub fn step(&mut self) -> Result<()> {
        self.add(1)
    }

    /// Counts `work` units, and calls [`check`] if they complete the period.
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
    /// Creates a throttle for steps that take up to about a microsecond each.
    #[inline]
    fn default() -> Self {
        Self::new(1024)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Control, ErrorKind};
    use std::cell::Cell;

    #[test]
    fn a_check_fails_only_under_a_control_that_cancels() {
        assert!(check().is_ok());
        assert!(Control::new().cancel_when(&|| false).run(check).is_ok());
        let error = Control::new().cancel_when(&|| true).run(check).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Interrupted);
    }

    #[test]
    fn ignoring_ends_with_its_closure() {
        Control::new().cancel_when(&|| true).run(|| {
            assert!(ignore(check).is_ok());
            assert!(check().is_err());
        });
    }

    #[test]
    fn a_throttle_checks_once_in_each_period() {
        let checks = Cell::new(0);
        let count_check = || {
            checks.set(checks.get() + 1);
            false
        };
        Control::new().cancel_when(&count_check).run(|| {
            let mut throttle = Throttle::new(10);
            for _ in 0..39 {
                throttle.step().unwrap();
            }
            assert_eq!(checks.get(), 3);
            throttle.add(usize::MAX).unwrap();
            throttle.add(9).unwrap();
            assert_eq!(checks.get(), 4);
        });
    }
}
