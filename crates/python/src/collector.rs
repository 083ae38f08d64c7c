//! Holds Python's cyclic collector back while a tree or a list grows. It holds no garbage, and looking
//! through it again and again would take longer than building it.
//!
//! Users' code may run meanwhile, so the threshold is raised in place of the switch being turned:
//! what that code does to either one stands.

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::{ffi, intern};
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

/// A threshold that is never reached, and that no one else would choose.
const NEVER: i32 = i32::MAX - 73;
/// The one that it replaced.
static USUAL: AtomicI32 = AtomicI32::new(NEVER);

static MODULE: PyOnceLock<Py<PyModule>> = PyOnceLock::new();

/// Must come before any pause. An import can raise Ctrl-C, which a pause has no way to pass on.
pub fn prepare(py: Python) -> PyResult<()> {
    MODULE.get_or_try_init(py, || py.import("gc").map(Bound::unbind)).map(drop)
}

/// Lasts until it is dropped.
pub struct Pause<'py>(Python<'py>);

impl<'py> Pause<'py> {
    /// There is none if the collector is held back already.
    pub fn new(py: Python<'py>) -> Option<Self> {
        let usual = change_threshold(py, |old| (old != NEVER).then_some(NEVER))?;
        USUAL.store(usual, SeqCst);
        Some(Self(py))
    }
}

impl Drop for Pause<'_> {
    fn drop(&mut self) {
        resume(self.0);
    }
}

/// Ends any pause. A forked child must, since the thread that began it may not have come along.
pub fn resume(py: Python) {
    let (usual, pending) = (USUAL.swap(NEVER, SeqCst), PyErr::take(py));
    if usual != NEVER {
        change_threshold(py, |old| (old == NEVER).then_some(usual));
    }
    pending.into_iter().for_each(|error| error.restore(py));
}

/// Gives the old threshold, if `new` has one to put in its place.
fn change_threshold(py: Python, new: impl FnOnce(i32) -> Option<i32>) -> Option<i32> {
    let module = MODULE.get(py)?.bind(py);
    let change = || {
        let thresholds = module.call_method0(intern!(py, "get_threshold")).ok()?;
        let old = thresholds.get_item(0).ok()?.extract().ok()?;
        module.call_method1(intern!(py, "set_threshold"), (new(old)?,)).ok().map(|_| old)
    };
    // The calls themselves must not set off a collection.
    // SAFETY: the thread is attached, and this only sets a flag.
    let was_on = unsafe { ffi::PyGC_Disable() } == 1;
    let old = change();
    if was_on {
        // SAFETY: as above.
        unsafe { ffi::PyGC_Enable() };
    }
    old
}
