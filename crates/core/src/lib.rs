//! What every part of Lexloom shares: texts, places in them, errors and threads.

pub mod cancel;
mod control;
mod error;
pub mod files;
pub mod lazy_table;
pub mod memory;
mod place;
pub mod pool;
pub mod simd;
pub mod stack;
pub mod text;
pub mod threads;

pub use control::Control;
pub use error::{Error, ErrorKind, Result};
pub use place::{LineIndex, Place};
pub use text::Text;

// TEMPORARY
#[doc(hidden)]
pub use simd as vectors;
// TEMPORARY
#[doc(hidden)]
pub use lazy_table as pages;
