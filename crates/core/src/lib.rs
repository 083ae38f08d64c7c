//! What every part of Lexloom shares: texts, places in them, errors and threads.

pub mod cancel;
mod control;
mod error;
pub mod files;
pub mod memory;
pub mod pages;
mod place;
pub mod pool;
pub mod stack;
pub mod text;
pub mod threads;
mod transcode;
pub mod vectors;

pub use control::Control;
pub use error::{Error, ErrorKind, Result};
pub use place::{LineIndex, Place};
pub use text::Text;
