//! Conversions between Python's objects and Rust's values.

pub mod arrays;
pub mod arrow;
pub mod errors;
pub mod ids;
pub mod keys;
pub mod lists;
pub mod strings;
