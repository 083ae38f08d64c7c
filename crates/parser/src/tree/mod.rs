//! Builds trees, or values in their place. Nothing here knows a parsing algorithm.
//!
//! The `shaper` holds the rules for what a tree looks like, and applies them to any [`TreeBuilder`].
//! The `stack` is the builder for Rust. Its values are the cells of a `flat` tree, or whatever the
//! caller of `evaluate` computes.

mod evaluate;
mod flat;
mod shaper;
mod stack;

pub(crate) use evaluate::Evaluator;
pub use evaluate::Piece;
pub use flat::{Cell, Nodes, Step};
pub use shaper::{ChildRole, Outcome, ShapeOptions, Shaper, TreeBuilder};
pub(crate) use stack::{Mark, ValueStack, Values};
