//! What only the command line, the bindings and sibling crates need. It may change in any release.

pub use crate::build::{builder_with_chars, state_names_lexer};
pub use crate::keywords::keywords_lock;
pub use crate::labels::{Labels, Tag};
pub use crate::machine::MachineExt;
pub use crate::pictures::tokens_to_html;
pub use crate::scan::{StreamBuffer, StreamState};
pub use crate::spec::names::{on_error_name, on_error_named, policy_name, policy_named};
pub use crate::tokens::ColumnsExt;

use crate::{Columns, Lexer, Result, Text};

/// The table that gives the name, the kind and the value of each [`Tag`] of `lexer`.
#[inline]
pub fn labels(lexer: &Lexer) -> &Labels {
    &lexer.labels
}

/// Scans a whole text, in its own encoding, and runs the rules' closures. After an error,
/// `columns` holds the tokens before it.
#[inline]
pub fn scan(lexer: &Lexer, text: Text, columns: &mut Columns) -> Result<()> {
    StreamState::for_whole_text().scan(lexer, text, columns)
}

/// Like [`scan`], but runs no closure.
#[inline]
pub fn scan_without_actions(lexer: &Lexer, text: Text, columns: &mut Columns) -> Result<()> {
    StreamState::for_whole_text().scan_with(lexer, text, columns, &mut ())
}
