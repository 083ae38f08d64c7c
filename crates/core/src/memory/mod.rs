//! Large buffers, running out of memory, and fetching memory before it is needed.

mod allocator;
mod buffers;
mod exhaustion;
mod prefetch;

pub use allocator::AllocatorWithReserve;
pub use buffers::{
    Writer, collect, extend, extend_from_slice, filled, push, push_str, require, reserve, resize,
    to_vec, try_collect, with_capacity, zeroed,
};
pub use exhaustion::{catch_out_of_memory, check_headroom, out_of_memory};
pub use prefetch::{Upcoming, claim, prefetch};
