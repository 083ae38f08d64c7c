//! A hand-written state table as a source of tokens.

use crate::{Builder, Columns, Lexer, Rule, Source, Tokens};
use lexloom_core::memory;
use lexloom_core::{Error, ErrorKind, Place, Result, Text};
use lexloom_scan::{CharSet, Failure, Pattern, Spans, Step};
use std::borrow::Cow;
use std::sync::Arc;

/// How a [`Machine`] finds the column for each step.
#[derive(Clone, Debug)]
pub enum Classes {
    /// A step for each byte, in the column that this has for it. There must be 256.
    Bytes(Vec<usize>),
    /// A step for each character. A key is a class such as `[a-z]` or `\d`, or else its own
    /// characters, which win over any class. Among equals the earlier wins. The rest are in column 0.
    Chars(Vec<(String, usize)>),
}

/// Runs a state table as J's dyadic `;:` does. A token's kind is the state that emitted it.
pub struct Machine {
    pub(crate) inner: lexloom_scan::Machine,
    pub(crate) takes_bytes: bool,
    /// It has a rule for each state, named by its number, and never scans.
    names: Arc<Lexer>,
}

fn sets(classes: &Classes) -> Result<Vec<(CharSet, usize)>> {
    let refuse = |message: String| Error::new(ErrorKind::Rule, message);
    let keys = match classes {
        Classes::Bytes(columns) if columns.len() == 256 => {
            return Ok((0..)
                .map(|byte| CharSet::of([byte]))
                .zip(columns.iter().copied())
                .collect());
        }
        Classes::Bytes(columns) => {
            return Err(refuse(format!(
                "expected a column for each of 256 bytes, not {}",
                columns.len()
            )));
        }
        Classes::Chars(keys) => keys,
    };
    let (classes, literals): (Vec<_>, Vec<_>) =
        keys.iter().partition(|(key, _)| key.len() > 1 && key.starts_with(['[', '\\']));
    let literals = literals
        .into_iter()
        .map(|(key, column)| Ok((CharSet::of(key.chars().map(u32::from)), *column)));
    let class = |(key, column): &(String, usize)| {
        let set = Pattern::parse(key, Default::default(), &Default::default(), 0)
            .ok()
            .and_then(Pattern::into_set);
        let help = "to list characters, put another than [ or \\ first";
        Ok((
            set.ok_or_else(|| {
                refuse(format!("{key:?} is not one class of characters")).with_help(help)
            })?,
            *column,
        ))
    };
    literals.chain(classes.into_iter().map(class)).collect()
}

impl Machine {
    /// `table[state][column]` is the next state and an action: 0 nothing, 1 start a word, 2 emit and
    /// start, 3 emit, 4 and 5 the same but joining successive emits from one state, 6 stop. With
    /// `end_class`, the end of the text is one more step in that column; without, an open word is emitted.
    pub fn new(
        table: &[Vec<(usize, u8)>],
        classes: &Classes,
        end_class: Option<usize>,
    ) -> Result<Self> {
        let inner = lexloom_scan::Machine::new(table, &sets(classes)?, end_class)?;
        let mut names = Builder::empty();
        names.add(Rule::new("0", ""), Pattern::one_of(CharSet::of([])));
        names.rules.extend((1..table.len()).map(|state| Rule::new(state.to_string(), "")));
        Ok(Self {
            inner,
            takes_bytes: matches!(classes, Classes::Bytes(_)),
            names: names.build()?.into(),
        })
    }

    /// The lexer that its tokens take their names and kinds from.
    pub fn names(&self) -> &Arc<Lexer> {
        &self.names
    }

    /// The words of `text`, a `str` or bytes. Offsets count bytes.
    pub fn scan<'a, T: Source + ?Sized>(&'a self, text: &'a T) -> Result<Tokens<'a, T>> {
        let columns = self.columns(text.as_text(), T::IS_TEXT)?;
        Ok(Tokens::new(&self.names, text, Cow::Owned(columns)))
    }

    /// The words of `text`, in its own units. If it `is_text`, no word may cut a character in two.
    pub fn columns(&self, text: Text, is_text: bool) -> Result<Columns> {
        memory::catch_out_of_memory(|| self.find_words(text, is_text))?
    }

    fn find_words(&self, text: Text, is_text: bool) -> Result<Columns> {
        let (mut spans, buffer) = (Spans::default(), &mut Vec::new());
        let steps = self.steps(text, buffer);
        let bytes = if let Text::Latin1(bytes) = steps { bytes } else { &[] };
        let blame = |message: String, at: usize| {
            let at = match text {
                Text::Utf8(_) if is_text => text.floor_boundary(at),
                Text::Utf8(_) => at,
                _ if self.takes_bytes => char_counter(bytes)(Text::Utf8(bytes).floor_boundary(at)),
                _ => at,
            };
            Error::new(ErrorKind::Lex, message).at(text, Place::START, at..at + 1)
        };
        self.inner.scan(steps, &mut spans).map_err(|error| match error {
            Failure::NoWord { state, at } => {
                blame(format!("state {state} emits here, and no word has been started"), at)
            }
            Failure::Interrupted => Error::interrupted(),
        })?;
        if self.takes_bytes && is_text && !bytes.is_ascii() {
            let is_inside = |&&at: &&usize| bytes.get(at).is_some_and(|byte| byte & 0xC0 == 0x80);
            if let Some(&at) = spans.starts().iter().chain(spans.ends()).filter(is_inside).min() {
                return Err(blame("a word starts or ends inside this character".into(), at)
                    .with_help("scan bytes, or give classes of characters"));
            }
            if !matches!(text, Text::Utf8(_)) {
                spans.recount(char_counter(bytes));
            }
        }
        Ok(Columns::of(spans))
    }

    /// The units that steps are taken on.
    fn steps<'a>(&self, text: Text<'a>, buffer: &'a mut Vec<u8>) -> Text<'a> {
        if self.takes_bytes { Text::Latin1(text.to_utf8(buffer)) } else { text }
    }

    /// Each step that a scan of `text` takes. With classes of bytes, positions count its UTF-8.
    pub fn trace(&self, text: Text) -> Vec<Step> {
        self.trace_with(text, |steps| memory::collect(steps))
    }

    /// What `read` makes of the same steps, which are taken as it asks for them.
    pub fn trace_with<T>(
        &self,
        text: Text,
        read: impl FnOnce(&mut dyn Iterator<Item = Step>) -> T,
    ) -> T {
        read(&mut self.inner.trace(self.steps(text, &mut Vec::new())))
    }
}

/// Gives the characters before each of some rising offsets in UTF-8.
fn char_counter(bytes: &[u8]) -> impl FnMut(usize) -> usize {
    let (mut done, mut chars) = (0, 0);
    move |at| {
        chars += bytes[std::mem::replace(&mut done, at)..at]
            .iter()
            .filter(|&byte| byte & 0xC0 != 0x80)
            .count();
        chars
    }
}
