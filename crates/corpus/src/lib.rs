//! Documents in, with one reader for each format; arrays and shards out.

#![allow(missing_docs)]

pub mod ahead;
mod input;
mod read;

pub mod write;

pub use input::Input;
pub use read::{Corpus, Documents, Format, Options, Position, Progress, Reading, TextUnit};
