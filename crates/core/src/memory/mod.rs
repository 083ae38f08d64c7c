//! Large buffers, running out of memory, and prefetching.
//!
//! Rust aborts the process when an allocation fails, which would end a user's Python session. Three
//! measures turn that into an error:
//!
//! - A buffer that grows with the input grows through [`reserve`], [`push`] and the like. They
//!   unwind when memory runs out, and [`catch_out_of_memory`] makes an error of that.
//! - Code that makes many small allocations calls [`require`] or [`check_headroom`] first.
//! - [`AllocatorWithReserve`] serves the remaining small allocations from a static reserve.

mod allocator;
mod buffers;
mod exhaustion;
mod prefetch;

pub use allocator::AllocatorWithReserve;
pub use buffers::{
    Writer, collect, extend, extend_from_slice, filled, push, push_str, require, reserve, resize,
    to_vec, try_collect, with_capacity, zeroed,
};
pub use exhaustion::{catch_out_of_memory, check_headroom, check_room_for_threads, out_of_memory};
pub use prefetch::{PrefetchRange, prefault, prefetch};
