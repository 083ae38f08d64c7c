//! What every part of Lexloom shares: texts, places in them, errors and threads.

mod error;
pub mod files;
pub mod memory;
pub mod pages;
mod place;
pub mod stack;
pub mod text;
pub mod threads;
mod transcode;
pub mod vectors;

pub use error::{Error, ErrorKind, Result};
pub use place::{LineIndex, Place};
pub use text::Text;

/// Asked now and then during long work. Answering `true` ends the work with
/// [`ErrorKind::Interrupted`].
pub type Interrupt<'a> = &'a mut dyn FnMut() -> bool;

/// Fails if `interrupt` says to stop.
#[inline]
pub fn heed(interrupt: Interrupt) -> Result<()> {
    if interrupt() { Err(Error::interrupted()) } else { Ok(()) }
}

/// The same, once in many calls with the same `count`.
#[inline]
pub fn poll(count: &mut usize, interrupt: Interrupt) -> Result<()> {
    *count += 1;
    if count.is_multiple_of(1024) { heed(interrupt) } else { Ok(()) }
}
