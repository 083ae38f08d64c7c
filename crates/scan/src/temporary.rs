//! TEMPORARY: earlier names, until their callers have changed.
#![allow(missing_docs)]

use crate::*;
pub use crate::{
    ActionRunner as Caller, MachineAction as Action, MachineError as Failure, MachineStep as Step,
    ParallelSink as Sink, ScanState as Cursor, SequentialMachine as Machine, SpanPairs as Pairs,
};

impl Pattern {
    pub fn tagged(self, tag: u32) -> Self {
        self.with_tag(tag)
    }
    pub fn may_take(&self, c: char) -> bool {
        self.may_contain(c)
    }
    pub fn where_it_spells(&self, keyword: &Self) -> Option<Self> {
        self.restricted_to_keyword(keyword)
    }
}

impl Automaton {
    pub fn finding(pattern: Pattern) -> Result<Self, TooLarge> {
        Self::for_findall(pattern)
    }
    pub fn splitting(pattern: &str) -> Self {
        Self::from_static_pattern(pattern)
    }
    #[inline]
    pub fn acts(&self) -> bool {
        self.has_actions()
    }
    #[inline]
    pub fn scan_here(&self, input: Input, sink: &mut dyn TokenSink) -> Result<(), ScanError> {
        self.scan_serially(input, sink)
    }
}

impl Matcher {
    #[inline]
    pub fn find(
        &mut self,
        automaton: &Automaton,
        text: Text,
        (mode, at): (u32, usize),
    ) -> Result<Option<(u32, usize)>, Fault> {
        self.match_at(automaton, text, mode, at)
    }
}

impl Spans {
    pub fn recount(&mut self, new: impl FnMut(usize) -> usize) {
        self.map_offsets(new)
    }
}
