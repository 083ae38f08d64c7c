//! Ties the rules of a spec to the file that they were read from, so that errors can point there.

use lexloom_core::{Error, ErrorKind, Place};
use std::ops::Range;

/// A rule file.
#[derive(Clone, Debug)]
pub struct File {
    pub name: String,
    pub text: String,
}

impl File {
    /// An error that points at `span` in the file.
    pub fn error(&self, message: impl Into<String>, span: Range<usize>) -> Error {
        let error = Error::new(ErrorKind::Rule, message).in_file(&self.name);
        error.at(self.text.as_str().into(), Place::START, span)
    }
}

/// A rule file, and the place of each rule's name in it.
#[derive(Clone, Debug)]
pub struct FileMap {
    pub file: File,
    pub rule_spans: Vec<Range<usize>>,
}
