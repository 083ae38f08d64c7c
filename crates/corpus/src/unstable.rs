//! What only the command line and the bindings need. It may change in any release.

pub use crate::arrow_strings::push_values;
pub use crate::background::{BackgroundStage, Handover};
pub use crate::input::check_utf8;
pub use crate::write::bulk::BulkWriter;
pub use crate::write::npz::Writer as NpzWriter;

use crate::{Encoding, Input, Options, Result};
use std::io::Read;
use std::path::PathBuf;

/// NumPy's `.npy` files of one dimension.
pub mod npy {
    pub use crate::write::npy::{Dtype, read_reals, write};
}

/// A folder of shards, from which an interrupted run can resume.
pub mod shards {
    pub use crate::write::shards::{
        FirstRelease, Shards, VOCABULARY, WORK_ENDING, parse_size, verified_shards,
    };
}

/// The inputs that a command's arguments name. `-`, or no path at all, is standard input.
pub fn inputs(paths: &[PathBuf], encoding: Option<Encoding>) -> Vec<Input<'_>> {
    Input::all(paths, encoding)
}

/// Whether `options` has a setting that makes no sense for plain text.
pub fn expects_columns(options: &Options) -> bool {
    options.expects_columns()
}

/// The other ways in which commands open an [`Input`].
pub trait InputExt {
    /// The stored length in bytes, or zero if that is not known.
    fn size(&self) -> usize;

    /// The bytes as they are stored.
    fn open_as_is(&self) -> Result<Box<dyn Read>>;

    /// Does as [`Input::open`], but keeps a byte-order mark of UTF-8.
    fn open_verbatim(&self) -> Result<Box<dyn Read>>;

    /// The decompressed bytes after any byte-order mark of UTF-8. They are converted only if an
    /// encoding was named.
    fn open_bytes(&self) -> Result<Box<dyn Read>>;
}

impl InputExt for Input<'_> {
    fn size(&self) -> usize {
        Input::size(self)
    }

    fn open_as_is(&self) -> Result<Box<dyn Read>> {
        Input::open_as_is(self)
    }

    fn open_verbatim(&self) -> Result<Box<dyn Read>> {
        Ok(Box::new(Input::open_verbatim(self)?))
    }

    fn open_bytes(&self) -> Result<Box<dyn Read>> {
        Ok(Box::new(Input::open_bytes(self)?))
    }
}
