//! Parks a daemon thread that Python ends in the middle of one of our calls.
//!
//! Before 3.14, an exiting interpreter calls `pthread_exit` on any other thread that asks for the
//! GIL. On glibc that unwinds the thread's stack. Rust frames would then release Python objects
//! without the GIL, or abort the process. Almost any call into Python can ask for the GIL, even
//! the release of a reference, so the calls cannot be guarded one by one.
//!
//! Instead, the linker routes one function of the unwinder through this file (see `build.rs`). Rust
//! calls that function for each frame before it runs the frame's destructors, and the redirection
//! affects only the frames of this library. If the interpreter is exiting, the wrapper puts the
//! thread to sleep until the process ends, which is what Python 3.14 does itself.

use pyo3::ffi;
use std::ffi::c_void;

unsafe extern "C" {
    fn __real__Unwind_GetLanguageSpecificData(context: *mut c_void) -> *mut c_void;
}

/// Parks the thread if Python is ending it, and otherwise calls the unwinder's own function.
///
/// # Safety
///
/// `context` must come from the unwinder.
#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap__Unwind_GetLanguageSpecificData(context: *mut c_void) -> *mut c_void {
    // SAFETY: this reads a flag, and needs no GIL. It is cleared when finalization starts.
    let is_finalizing = unsafe { ffi::Py_IsInitialized() } == 0;
    // A Rust panic unwinds through here too, and must be allowed to continue.
    if is_finalizing && !std::thread::panicking() {
        loop {
            std::thread::park();
        }
    }
    // SAFETY: the context is passed on as it came.
    unsafe { __real__Unwind_GetLanguageSpecificData(context) }
}
