//! Keeps a growing tree or list out of the cyclic collector's passes.
//!
//! The objects of a result that is being built are not garbage, and traversing them in every pass
//! would take longer than creating them. They are therefore untracked until the result is complete.
//! The collector itself runs as usual, on all other objects.

use lexloom::unstable::core::memory;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

/// How many objects ahead memory is fetched while they are tracked again.
const PREFETCH_DISTANCE: usize = 16;

/// A set of untracked objects. Dropping the set makes the collector track them again.
#[derive(Default)]
pub struct Untracked<'py>(Vec<Bound<'py, PyAny>>);

impl<'py> Untracked<'py> {
    /// Untracks `object` and keeps it alive. It returns false if there was nothing to do.
    #[inline]
    pub fn add(&mut self, object: &Bound<'py, PyAny>) -> bool {
        // Without a GIL the collector visits even untracked objects, and it already runs less
        // often as the number of tracked objects grows.
        if cfg!(Py_GIL_DISABLED) {
            return false;
        }
        // SAFETY: the object is alive and this thread holds the GIL.
        let is_tracked = unsafe {
            // The first test is inlined, and is enough to rule out strings and numbers.
            ffi::PyType_IS_GC(object.get_type_ptr()) != 0
                && ffi::PyObject_GC_IsTracked(object.as_ptr()) != 0
        };
        if !is_tracked {
            return false;
        }
        memory::push(&mut self.0, object.clone());
        // SAFETY: the object is tracked. While it is untracked, the objects that it refers to count
        // as reachable, so the collector may free too little, but never too much.
        unsafe { ffi::PyObject_GC_UnTrack(object.as_ptr().cast()) };
        true
    }

    /// Must be called if each object was added before those that it refers to, and not after them.
    pub fn reverse(&mut self) {
        self.0.reverse();
    }
}

impl Drop for Untracked<'_> {
    fn drop(&mut self) {
        // A tree is built from its leaves up. The collector is much faster if it meets each object
        // before those that it refers to, since it then never takes them for garbage at first.
        while let Some(object) = self.0.pop() {
            if let Some(later) = self.0.get(self.0.len().wrapping_sub(PREFETCH_DISTANCE)) {
                // The collector's own header lies just before the object.
                memory::prefetch(later.as_ptr().cast::<u8>().wrapping_sub(size_of::<usize>()));
            }
            // SAFETY: the object is alive and was tracked before, so its type supports that.
            unsafe {
                if ffi::PyObject_GC_IsTracked(object.as_ptr()) == 0 {
                    ffi::PyObject_GC_Track(object.as_ptr().cast());
                }
            }
        }
    }
}

/// Untracks for good a tuple that holds only numbers, as the collector would at its first pass.
#[inline]
pub fn untrack_numbers(numbers: &Bound<PyTuple>) {
    // SAFETY: the tuple is alive, and the call does nothing to one that is not tracked.
    unsafe { ffi::PyObject_GC_UnTrack(numbers.as_ptr().cast()) };
}
