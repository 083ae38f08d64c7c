//! Keeps a growing tree or list out of the cyclic collector's passes.
//!
//! Its objects are no garbage, and looking through them again and again would take longer than
//! making them. They are untracked until the result is whole. The collector itself runs as usual,
//! on all other objects.

use lexloom::unstable::core::memory;
use pyo3::ffi;
use pyo3::prelude::*;

/// Objects that the collector tracks again when this is dropped.
#[derive(Default)]
pub struct Untracked<'py>(Vec<Bound<'py, PyAny>>);

impl<'py> Untracked<'py> {
    /// Untracks `object`, if it is tracked, and keeps it alive.
    #[inline]
    pub fn add(&mut self, object: &Bound<'py, PyAny>) {
        // Without a GIL the collector visits even untracked objects, and already runs ever more
        // seldom as the tracked ones grow in number.
        if cfg!(Py_GIL_DISABLED) {
            return;
        }
        // SAFETY: the object is alive and this thread holds the GIL.
        let is_tracked = unsafe {
            // The first test needs no call, and settles strings and numbers.
            ffi::PyType_IS_GC(object.get_type_ptr()) != 0
                && ffi::PyObject_GC_IsTracked(object.as_ptr()) != 0
        };
        if !is_tracked {
            return;
        }
        memory::push(&mut self.0, object.clone());
        // SAFETY: it is tracked. What it refers to then counts as referred to from outside, so the
        // collector frees too little meanwhile, and never too much.
        unsafe { ffi::PyObject_GC_UnTrack(object.as_ptr().cast()) };
    }
}

impl Drop for Untracked<'_> {
    fn drop(&mut self) {
        for object in self.0.drain(..) {
            // SAFETY: the object is alive and was tracked before, so its type supports that.
            unsafe {
                if ffi::PyObject_GC_IsTracked(object.as_ptr()) == 0 {
                    ffi::PyObject_GC_Track(object.as_ptr().cast());
                }
            }
        }
    }
}
