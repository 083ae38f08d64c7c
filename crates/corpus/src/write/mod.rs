//! Arrays of ids, matrices and folders of shards, as training code reads them.

mod bulk;
mod checksum;
mod id_reader;
mod ids;
mod megatron;
pub mod npy;
pub mod npz;
pub mod shards;

pub use bulk::{BulkWriter, Written, commit};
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
