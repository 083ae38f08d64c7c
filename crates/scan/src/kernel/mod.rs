//! Finds token boundaries a block at a time, with no branch for each character or token.
//!
//! One buffer goes through three passes in place: `classify` turns text into symbols, `walk` turns
//! symbols into codes, and `compress` lists the places whose code is not zero.

mod batch;
mod block;
mod classify;
mod compress;
mod machine_block;
mod walk;

pub use batch::Run;
pub(crate) use batch::Tags;
pub(crate) use block::Block;
pub(crate) use machine_block::{Events, MachineBlock};

/// The lanes that each pass takes at a time.
const GROUP: usize = 64;
