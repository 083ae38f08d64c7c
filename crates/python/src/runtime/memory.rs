//! Raising `MemoryError` where Rust would abort the process.

use crate::convert::errors::raised;
use lexloom::unstable::core::memory::{catch_out_of_memory, require};
use pyo3::prelude::*;

/// Runs `work`, and raises `MemoryError` if a buffer of the core's `memory` module cannot grow.
///
/// The drivers in [`super::calls`] do this themselves.
#[inline]
pub fn allocating<T>(work: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    catch_out_of_memory(work).map_err(raised)?
}

/// Raises `MemoryError` unless memory is left for `count` items of about `size` bytes each. Call it
/// before PyO3 converts a long sequence, because PyO3 aborts if an allocation fails.
pub fn require_items(count: usize, size: usize) -> PyResult<()> {
    catch_out_of_memory(|| require(count.saturating_mul(size))).map_err(raised)
}
