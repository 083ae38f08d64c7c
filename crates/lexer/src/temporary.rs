//! TEMPORARY: old names that other crates still use.
#![allow(missing_docs)]

use crate::unstable::{self, ColumnsExt, StreamState, Tag};
use crate::{Columns, Kind, Lexer, Place, Result, Scannable, Text, Token};
use lexloom_scan::{ActionRunner, Spans};

pub use crate::unstable::{on_error_named, policy_named};

#[derive(Default)]
pub struct Progress(());

impl crate::Keywords {
    pub fn lock(&self) -> &std::sync::RwLock<std::sync::Arc<crate::Lexicon>> {
        unstable::keywords_lock(self)
    }
}

impl Lexer {
    pub fn rule_count(&self) -> usize {
        self.labels.rule_count()
    }

    #[inline]
    pub fn namesake(&self, tag: u32) -> usize {
        self.labels.name_index(Tag(tag))
    }

    #[inline]
    pub fn name(&self, tag: u32) -> &str {
        self.labels.name(Tag(tag))
    }

    pub fn kind(&self, tag: u32) -> Kind {
        self.labels.kind(Tag(tag))
    }
}

impl Columns {
    #[inline]
    pub fn fill(
        &mut self,
        lexer: &Lexer,
        _: &mut Progress,
        text: Text,
        _: bool,
        caller: &mut dyn ActionRunner,
    ) -> Result<()> {
        StreamState::for_whole_text().scan_with(lexer, text, self, caller)
    }

    pub fn fill_acting(
        &mut self,
        lexer: &Lexer,
        _: &mut Progress,
        text: Text,
        _: bool,
    ) -> Result<()> {
        unstable::scan(lexer, text, self)
    }

    #[inline]
    pub fn spans(&self) -> &Spans {
        ColumnsExt::spans(self)
    }

    pub fn origin(&self) -> Place {
        ColumnsExt::origin(self)
    }
}

impl<T: Scannable + ?Sized> Token<'_, T> {
    pub fn tag(&self) -> u32 {
        self.scan_tag().0
    }
}
