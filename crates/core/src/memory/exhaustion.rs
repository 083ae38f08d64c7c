//! Running out of memory.
//!
//! Rust aborts when an allocation fails. Buffers that grow with the input therefore grow through
//! [`super::reserve`] and the like, which unwind instead, and the call that the user made turns
//! that into an error with [`catch_out_of_memory`]. Unwinding keeps a check for errors out of the
//! inner loops.

use crate::{Error, Result};
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

/// The memory that must stay free for allocations of a bounded size, which abort if they fail.
const HEADROOM: usize = 8 << 20;

/// The payload of the unwinding.
struct OutOfMemory;

thread_local! {
    /// Whether this thread is inside a [`catch_out_of_memory`].
    static IS_CAUGHT: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work`, and returns an error if a Lexloom call in it runs out of memory. Whatever `work` was
/// changing may then be half changed, and must be dropped or cleared.
///
/// This relies on unwinding. It catches nothing with `panic = "abort"`, as in WebAssembly.
///
/// ```
/// use lexloom_core::memory::{catch_out_of_memory, zeroed};
///
/// let error = catch_out_of_memory(|| zeroed::<u64>(usize::MAX / 2)).unwrap_err();
/// assert_eq!(error.message(), "out of memory");
/// ```
#[inline]
pub fn catch_out_of_memory<T>(work: impl FnOnce() -> T) -> Result<T> {
    let was_caught = IS_CAUGHT.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    IS_CAUGHT.set(was_caught);
    match outcome {
        Ok(result) => Ok(result),
        Err(payload) if payload.is::<OutOfMemory>() => Err(Error::out_of_memory()),
        Err(payload) => panic::resume_unwind(payload),
    }
}

/// Unwinds to the nearest [`catch_out_of_memory`], without running the panic hook. Where there is
/// none, it is an ordinary panic.
#[cold]
pub fn out_of_memory() -> ! {
    if IS_CAUGHT.get() {
        panic::resume_unwind(Box::new(OutOfMemory));
    }
    panic!("out of memory");
}

/// Fails unless `bytes` and 8 MB more can still be allocated. A structure that grows by
/// many small allocations calls this about once a megabyte.
pub fn check_headroom(bytes: usize) -> Result<()> {
    let layout =
        Layout::array::<u8>(HEADROOM.saturating_add(bytes)).map_err(|_| Error::out_of_memory())?;
    // This asks the system itself, because the global allocator may have a reserve to fall back on.
    // SAFETY: the layout is not empty.
    let block = std::hint::black_box(unsafe { System.alloc(layout) });
    if block.is_null() {
        return Err(Error::out_of_memory());
    }
    // SAFETY: the block was just allocated with this layout.
    unsafe { System.dealloc(block, layout) };
    Ok(())
}

/// Fails unless new threads can have stacks of `bytes` together, and 8 MB more.
///
/// A thread that cannot allocate its thread-local storage aborts the process. It cannot use the free
/// parts of this thread's heap, which may be all that [`check_headroom`] has found.
pub fn check_room_for_threads(bytes: usize) -> Result<()> {
    #[cfg(target_os = "linux")]
    // SAFETY: this maps fresh memory at an address that the system chooses, and unmaps just that.
    unsafe {
        let len = HEADROOM.saturating_add(bytes);
        let (access, kind) =
            (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        let block = libc::mmap(std::ptr::null_mut(), len, access, kind, -1, 0);
        if block == libc::MAP_FAILED {
            return Err(Error::out_of_memory());
        }
        libc::munmap(block, len);
    }
    check_headroom(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ErrorKind;
    use crate::memory::{reserve, zeroed};
    use crate::threads::with_helpers;

    const TOO_MUCH: usize = usize::MAX / 4;

    fn kind_of_failure(work: impl FnOnce()) -> ErrorKind {
        catch_out_of_memory(work).unwrap_err().kind()
    }

    #[test]
    fn a_buffer_that_cannot_grow_is_an_error() {
        let expected = Error::out_of_memory().kind();
        let grow = || reserve(&mut vec![0u8], TOO_MUCH);
        assert_eq!(kind_of_failure(grow), expected);
        assert_eq!(kind_of_failure(|| drop(zeroed::<u64>(TOO_MUCH))), expected);
        assert_eq!(kind_of_failure(|| with_helpers(1, grow, || ())), expected);
    }

    #[test]
    #[should_panic(expected = "a fault of ours")]
    fn other_panics_pass() {
        kind_of_failure(|| panic!("a fault of ours"));
    }
}
