//! Keeps a growing tree or list out of the cyclic collector's passes.
//!
//! The objects of a result that is being built are not garbage, and traversing them in every pass
//! would take longer than creating them. They are therefore untracked until the result is complete.
//! The collector itself runs as usual, on all other objects.

use lexloom::unstable::core::memory;
use pyo3::ffi;
use pyo3::prelude::*;

/// A set of untracked objects. Dropping the set makes the collector track them again.
#[derive(Default)]
pub struct Untracked<'py>(Vec<Bound<'py, PyAny>>);

impl<'py> Untracked<'py> {
    /// Untracks `object`, if it is tracked, and keeps it alive.
    #[inline]
    pub fn add(&mut self, object: &Bound<'py, PyAny>) {
        // Without a GIL the collector visits even untracked objects, and it already runs less
        // often as the number of tracked objects grows.
        if cfg!(Py_GIL_DISABLED) {
            return;
        }
        // SAFETY: the object is alive and this thread holds the GIL.
        let is_tracked = unsafe {
            // The first test is inlined, and is enough to rule out strings and numbers.
            ffi::PyType_IS_GC(object.get_type_ptr()) != 0
                && ffi::PyObject_GC_IsTracked(object.as_ptr()) != 0
        };
        if !is_tracked {
            return;
        }
        memory::push(&mut self.0, object.clone());
        // SAFETY: the object is tracked. While it is untracked, the objects that it refers to count
        // as reachable, so the collector may free too little, but never too much.
        unsafe { ffi::PyObject_GC_UnTrack(object.as_ptr().cast()) };
    }
}

impl Drop for Untracked<'_> {
    fn drop(&mut self) {
        // A tree is built from its leaves up. The collector is much faster if it meets each object
        // before those that it refers to, since it then never takes them for garbage at first.
        for object in self.0.drain(..).rev() {
            // SAFETY: the object is alive and was tracked before, so its type supports that.
            unsafe {
                if ffi::PyObject_GC_IsTracked(object.as_ptr()) == 0 {
                    ffi::PyObject_GC_Track(object.as_ptr().cast());
                }
            }
        }
    }
}
