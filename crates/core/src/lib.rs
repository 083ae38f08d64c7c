//! What every part of Lexloom shares: texts, places in them, errors, cancellation, threads and
//! memory.
//!
//! The items at the root of this crate are part of Lexloom's API, and each engine's crate
//! re-exports those that it uses. The modules serve the other Lexloom crates, and may change in any
//! release.
//!
//! ```
//! use lexloom_core::{Error, ErrorKind, Place, Text};
//!
//! let text = Text::from("total €12");
//! let error = Error::new(ErrorKind::Lex, "no rule matches").at(text, Place::START, 6..9);
//! assert_eq!(error.place().map(|place| place.column), Some(7));
//! ```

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
