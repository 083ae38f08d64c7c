//! TEMPORARY: earlier names, until their callers have changed.
#![allow(missing_docs)]

use crate::*;
pub use crate::{
    ActionRunner as Caller, MachineAction as Action, MachineError as Failure, MachineStep as Step,
    ParallelSink as Sink, ScanState as Cursor, SequentialMachine as Machine, SpanPairs as Pairs,
};

fn refusal_of<T, E>(
    otherwise: impl FnOnce(PatternError) -> E,
    parse: impl FnOnce(&mut dyn FnMut(E) -> Error) -> Result<T, Error>,
) -> Result<T, E> {
    let mut refusal = None;
    let parsed = parse(&mut |error| {
        refusal = Some(error);
        Error::interrupted()
    });
    let failed = |error: Error| otherwise(PatternError { message: error.to_string(), span: 0..0 });
    parsed.map_err(|error| refusal.unwrap_or_else(|| failed(error)))
}

impl Alternation {
    pub fn parse(source: &str, flags: Flags, chars: &PythonChars) -> Result<Self, GroupError> {
        let otherwise = |error| GroupError { group: None, error };
        refusal_of(otherwise, |explain| Self::from_python(source, flags, chars, explain))
    }
}

impl Pattern {
    pub fn parse_for_findall(
        source: &str,
        flags: Flags,
        chars: &PythonChars,
    ) -> Result<Self, PatternError> {
        refusal_of(|error| error, |explain| Self::for_findall(source, flags, chars, explain))
    }
    pub fn parse_terminal(
        source: &str,
        flags: Flags,
        chars: &PythonChars,
        tag: u32,
    ) -> Result<Self, PatternError> {
        refusal_of(|error| error, |explain| Self::for_terminal(source, flags, chars, explain))
            .map(|pattern| pattern.with_tag(tag))
    }
    pub fn python_width(source: &str, _: &PythonChars) -> Option<(u32, u32)> {
        Self::width_in_re(source)
    }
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
