//! Cancelling calls, and capping their threads.
//!
//! No function takes an argument for either. [`Control::run`] notes its settings for the current
//! thread, and the loops inside read them through [`crate::cancel`] and [`crate::threads::threads`].

use std::cell::Cell;
use std::fmt;
use std::num::NonZero;

/// Cancels the calls that run under it, or caps their threads.
///
/// ```
/// use lexloom_core::{Control, ErrorKind, cancel};
/// use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
///
/// let stop = AtomicBool::new(true); // Another thread would set this.
/// let is_cancelled = || stop.load(Relaxed);
/// let outcome = Control::new().threads(2).cancel_when(&is_cancelled).run(cancel::check);
/// assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Interrupted);
/// ```
#[derive(Clone, Copy, Default)]
pub struct Control<'a> {
    is_cancelled: Option<&'a dyn Fn() -> bool>,
    threads: Option<NonZero<usize>>,
}

thread_local! {
    /// The settings of the innermost [`Control::run`] on this thread. The lifetime is a fiction.
    static CURRENT: Cell<Control<'static>> = const { Cell::new(Control::new()) };
}

/// Puts the earlier settings back, even when the work unwinds.
struct Restore(Control<'static>);

impl Drop for Restore {
    #[inline]
    fn drop(&mut self) {
        CURRENT.set(self.0);
    }
}

impl<'a> Control<'a> {
    /// One that changes nothing.
    pub const fn new() -> Self {
        Self { is_cancelled: None, threads: None }
    }

    /// Has long calls ask `is_cancelled` about once a millisecond, and fail with
    /// [`ErrorKind::Interrupted`](crate::ErrorKind::Interrupted) once it says yes. It is asked only
    /// on the thread that calls [`Self::run`]. A call that returns no `Result` always finishes.
    #[must_use]
    pub const fn cancel_when(self, is_cancelled: &'a dyn Fn() -> bool) -> Self {
        Self { is_cancelled: Some(is_cancelled), ..self }
    }

    /// Caps the threads of each call, in place of the cap of the process. Zero sets nothing.
    #[must_use]
    pub const fn threads(self, cap: usize) -> Self {
        Self { threads: NonZero::new(cap), ..self }
    }

    /// Runs `work` with these settings. Those that are not set stay as an outer `run` has them.
    #[inline]
    pub fn run<T>(self, work: impl FnOnce() -> T) -> T {
        let outer = CURRENT.get();
        let inner = Control {
            is_cancelled: self.is_cancelled.or(outer.is_cancelled),
            threads: self.threads.or(outer.threads),
        };
        inner.replace_current(work)
    }

    #[inline]
    fn replace_current<T>(self, work: impl FnOnce() -> T) -> T {
        // SAFETY: only the lifetime changes. The callback is reachable through `CURRENT` just until
        // `_restore` is dropped, before this function returns, and no reader keeps it longer.
        let erased = unsafe { std::mem::transmute::<Control<'a>, Control<'static>>(self) };
        let _restore = Restore(CURRENT.replace(erased));
        work()
    }
}

impl fmt::Debug for Control<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Control").field("threads", &self.threads).finish_non_exhaustive()
    }
}

/// The cap that the innermost [`Control`] on this thread sets.
#[inline]
pub(crate) fn thread_cap() -> Option<usize> {
    CURRENT.get().threads.map(NonZero::get)
}

/// Asks the current callback. Calls that the callback itself makes cannot be cancelled by it.
#[inline]
pub(crate) fn is_cancelled() -> bool {
    match CURRENT.get().is_cancelled {
        Some(is_cancelled) => without_cancellation(is_cancelled),
        None => false,
    }
}

/// Runs `work` with no callback.
#[inline]
pub(crate) fn without_cancellation<T>(work: impl FnOnce() -> T) -> T {
    Control { is_cancelled: None, ..CURRENT.get() }.replace_current(work)
}

/// Runs `work` with a callback that is given the answer of the current one, and has the last word.
pub(crate) fn filtering_cancellation<T>(
    filter: impl Fn(bool) -> bool,
    work: impl FnOnce() -> T,
) -> T {
    let outer = CURRENT.get().is_cancelled;
    let is_cancelled = || filter(outer.is_some_and(|is_cancelled| is_cancelled()));
    Control::new().cancel_when(&is_cancelled).run(work)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_nest_and_are_put_back() {
        let (yes, no) = (|| true, || false);
        Control::new().threads(3).cancel_when(&yes).run(|| {
            Control::new()
                .threads(1)
                .run(|| assert_eq!((thread_cap(), is_cancelled()), (Some(1), true)));
            Control::new()
                .cancel_when(&no)
                .run(|| assert_eq!((thread_cap(), is_cancelled()), (Some(3), false)));
            assert!(!without_cancellation(is_cancelled));
            assert!(is_cancelled());
        });
        assert_eq!((thread_cap(), is_cancelled()), (None, false));
    }

    #[test]
    fn no_callback_outlives_a_panic() {
        let attempt =
            || Control::new().cancel_when(&|| true).run(|| std::panic::resume_unwind(Box::new(())));
        assert!(std::panic::catch_unwind::<_, ()>(attempt).is_err());
        assert!(!is_cancelled());
    }

    #[test]
    fn a_callback_is_not_asked_from_inside_itself() {
        assert!(Control::new().cancel_when(&|| !is_cancelled()).run(is_cancelled));
    }
}
