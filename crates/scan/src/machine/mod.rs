//! A state table that was written by hand, run as J's sequential machine (`;:`) is.
//!
//! The table goes through the kernel's passes as an automaton's does. But a token boundary says
//! nothing about a machine's state, so a wrong guess cannot be left to an exact matcher. A segment
//! that started from one is walked again instead.

mod action;
mod compile;
mod emitter;
mod sequential;

pub use action::MachineAction;
pub use emitter::MachineError;
pub use sequential::{MachineStep, SequentialMachine};
