//! Running work on several threads.
//!
//! The thread that makes a call always takes part in its work, and can finish it alone. The others,
//! its *helpers*, come from one pool for the whole process. So a call still works when the system
//! has no threads to give, or in the child of a `fork`.
//!
//! | function | use |
//! |---|---|
//! | [`share_out`] | Jobs that cannot fail, in any order. |
//! | [`in_order`], [`OrderedMap`] | Jobs whose results must be consumed in order, or that can fail or be cancelled. |
//! | [`alongside`] | Two different tasks, of which one mostly waits for the disk. |

mod count;
mod helpers;
mod ordered;
mod unordered;

pub use count::{cores, set_threads, threads};
pub use helpers::{helpers_are_idle, with_helpers};
pub use ordered::{OrderedMap, in_order};
pub use unordered::{alongside, share_out};
