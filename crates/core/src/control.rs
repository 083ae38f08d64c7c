//! Cancelling calls, and capping their threads.
//!
//! No function takes an argument for either purpose. [`Control::run`] stores its settings in a
//! thread-local variable, and the loops inside it read them through [`crate::cancel`] and
//! [`crate::threads::threads`].

use std::cell::Cell;
use std::fmt;
use std::num::NonZero;

/// Settings that cancel calls or cap their threads.
///
/// They apply to every Lexloom call that the closure given to [`Control::run`] makes on the current
/// thread. Calls on other threads are not affected.
///
/// ```
/// use lexloom_core::{Control, ErrorKind, cancel};
/// use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
///
/// let stop = AtomicBool::new(true); // Another thread would set this.
/// let is_cancelled = || stop.load(Relaxed);
/// // `cancel::check` stands in for a long call, such as a scan or a parse.
/// let outcome = Control::new().threads(2).cancel_when(&is_cancelled).run(cancel::check);
/// assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Interrupted);
/// ```
#[derive(Clone, Copy, Default)]
pub struct Control<'a> {
    is_cancelled: Option<&'a dyn Fn() -> bool>,
    threads: Option<NonZero<usize>>,
}

thread_local! {
    /// The settings of the innermost [`Control::run`] on this thread. The callback is not really
    /// `'static`: it lives only until that `run` returns.
    static CURRENT: Cell<Control<'static>> = const { Cell::new(Control::new()) };
}

/// Restores the earlier settings when it is dropped, so that they return even after a panic.
struct Restore(Control<'static>);

impl Drop for Restore {
    #[inline]
    fn drop(&mut self) {
        CURRENT.set(self.0);
    }
}

impl<'a> Control<'a> {
    /// Creates settings that neither cancel a call nor cap its threads.
    pub const fn new() -> Self {
        Self { is_cancelled: None, threads: None }
    }

    /// Sets the callback that cancels calls.
    ///
    /// A long call runs `is_cancelled` at short intervals, and fails with
    /// [`ErrorKind::Interrupted`](crate::ErrorKind::Interrupted) once it returns true. The callback
    /// runs only on the thread that calls [`Self::run`]. A short call may finish without running
    /// it, and a call that returns no `Result` always finishes.
    #[must_use]
    pub const fn cancel_when(self, is_cancelled: &'a dyn Fn() -> bool) -> Self {
        Self { is_cancelled: Some(is_cancelled), ..self }
    }

    /// Caps the threads that each call uses, in place of the cap for the whole process. A `cap` of
    /// zero keeps the cap that is already in force.
    #[must_use]
    pub const fn threads(self, cap: usize) -> Self {
        Self { threads: NonZero::new(cap), ..self }
    }

    /// Runs `work` with these settings. A setting that is unset is inherited from the enclosing
    /// `run`, if there is one. A setting that is set replaces the enclosing one.
    #[inline]
    pub fn run<T>(self, work: impl FnOnce() -> T) -> T {
        let outer = CURRENT.get();
        let inner = Control {
            is_cancelled: self.is_cancelled.or(outer.is_cancelled),
            threads: self.threads.or(outer.threads),
        };
        inner.replace_current(work)
    }

    /// Runs `work` with exactly these settings, inheriting nothing.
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

/// Runs the current callback. Cancellation is off meanwhile, because a callback that calls Lexloom
/// would otherwise be entered again from inside itself.
#[inline]
pub(crate) fn is_cancelled() -> bool {
    match CURRENT.get().is_cancelled {
        Some(is_cancelled) => without_cancellation(is_cancelled),
        None => false,
    }
}

/// Runs `work` with the current cap on threads, but with no callback.
#[inline]
pub(crate) fn without_cancellation<T>(work: impl FnOnce() -> T) -> T {
    Control { is_cancelled: None, ..CURRENT.get() }.replace_current(work)
}

/// Runs `work` with `filter` wrapped around the current callback. `filter` receives that
/// callback's answer, and its own result decides whether `work` is cancelled.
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
    fn other_threads_keep_their_own_settings() {
        Control::new().threads(3).cancel_when(&|| true).run(|| {
            let elsewhere = std::thread::spawn(|| (thread_cap(), is_cancelled()));
            assert_eq!(elsewhere.join().unwrap(), (None, false));
        });
    }

    #[test]
    fn the_cap_limits_the_threads_and_zero_inherits_it() {
        use crate::threads::{cores, threads};
        assert_eq!(Control::new().threads(usize::MAX).run(threads), cores());
        Control::new().threads(1).run(|| {
            assert_eq!(threads(), 1);
            assert_eq!(Control::new().threads(0).run(threads), 1);
        });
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
