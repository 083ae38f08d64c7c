//! Documents in, with one reader for each format; arrays and shards out.

#[path = "background.rs"]
pub mod ahead;
#[path = "arrow_strings.rs"]
pub mod arrow;
mod columns;
mod input;
mod json;
mod read;
mod table;
mod word_list;

#[doc(hidden)]
pub mod unstable;
pub mod write;

pub use input::{Encoding, Input, check_utf8};
pub use read::{
    BadRecords, Corpus, Documents, Format, Options, Position, Progress, Reader, Reading, Rejected,
};
pub use table::{Delimiter, Header, TableOptions, Totals};
pub use word_list::{WordLayout, WordList};

fn invalid(message: impl Into<String>) -> lexloom_core::Error {
    lexloom_core::Error::new(lexloom_core::ErrorKind::Invalid, message)
}
