//! The errors that the readers of several formats share.

use crate::invalid;
use lexloom_core::{Error, Result};
use std::panic::{AssertUnwindSafe, catch_unwind};

pub const COLUMN_HELP: &str = "choose one with --column";

pub fn null_text() -> Error {
    invalid("the text is null")
}

pub fn not_strings(column: &str) -> Error {
    invalid(format!("the column {column:?} does not hold one string a row"))
}

/// Runs `read`, and reports a panic in it as a damaged file of this `format`.
///
/// The Arrow and Parquet libraries panic at some kinds of damage. A panic also prints a message, so
/// the readers check for every kind that is known, and this is only the last resort.
pub fn catch_damage(format: &str, read: impl FnOnce() -> Result<()>) -> Result<()> {
    catch_unwind(AssertUnwindSafe(read))
        .unwrap_or_else(|_| Err(invalid(format!("this {format} file is damaged"))))
}
