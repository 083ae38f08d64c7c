//! Writing token ids and matrices in the formats that training code reads.
//!
//! A writer produces [`Written`] files under temporary names. [`commit`] then puts all files of one
//! output in place, so that a reader never sees a part of it.

pub(crate) mod bulk;
mod checksum;
mod id_reader;
mod ids;
mod megatron;
pub(crate) mod npy;
pub mod npz;
pub(crate) mod shards;

use bulk::BulkWriter;
pub use bulk::{Written, commit};
pub use checksum::Checksum;
pub use id_reader::IdReader;
pub use ids::{IdFormat, IdType, IdWriter};

use lexloom_core::{Error, ErrorKind};
use std::path::Path;

fn invalid(message: impl Into<String>, path: &Path) -> Error {
    Error::new(ErrorKind::Invalid, message).in_file(path.display())
}

fn open(path: &Path) -> lexloom_core::Result<std::fs::File> {
    std::fs::File::open(path).map_err(|error| Error::from(error).in_file(path.display()))
}
