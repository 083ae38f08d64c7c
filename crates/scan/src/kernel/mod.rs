//! The third stage: finds token boundaries a block at a time, with no branch for each character or
//! token.
//!
//! One buffer goes through three passes in place. `classify` turns text into symbols, `walk` turns
//! symbols into [codes](crate::automaton::code), and `compress` lists the *events*: the positions
//! whose code is not `NONE`. A [`Block`] runs the passes, and hands the tokens between its events to
//! a [`TokenSink`]. ARCHITECTURE.md follows a small text through them.

mod batch;
mod block;
mod classify;
mod compress;
mod input;
mod machine_block;
mod overlay;
mod relabel;
mod walk;

pub(crate) use batch::Tags;
pub use batch::{TokenBatch, TokenSink};
pub(crate) use block::Block;
pub use input::Input;
pub(crate) use input::StableInput;
pub(crate) use machine_block::{Events, MachineBlock};
pub use overlay::{Overlay, Ruling};

/// The number of vector lanes that each pass takes at a time.
const GROUP: usize = 64;
