//! The limits on the core's tables.

use lexloom_core::{Error, ErrorKind};

/// The most states in a core. An address in the image has 18 bits for the row.
pub const MAX_STATES: usize = 1 << 18;
/// The most classes before they are split into word characters and others, which can double their
/// number. An address in the image has 12 bits for the column.
pub const MAX_CLASSES: usize = 1 << 11;
/// The most pairs of a state and a class. This many take about a second to build.
pub const MAX_CELLS: usize = 1 << 22;

pub fn too_large() -> Error {
    let message = format!(
        "the rules and keywords need more than the core's {MAX_STATES} states, \
         {MAX_CLASSES} classes of characters or {MAX_CELLS} cells"
    );
    Error::new(ErrorKind::Rule, message)
}
