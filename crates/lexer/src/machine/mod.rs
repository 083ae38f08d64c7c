//! A state table that is written by hand, as a source of tokens.

mod classes;

pub use classes::Classes;

use crate::build::state_names_lexer;
use crate::lexer::Lexer;
use crate::tokens::{Columns, Scannable, Tokens};
use lexloom_core::memory;
use lexloom_core::{Error, ErrorKind, Place, Result, Text};
use lexloom_scan::{MachineError, MachineStep, SequentialMachine, Spans};
use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

/// Runs a state table as the dyadic `;:` of the language J does.
///
/// Its tokens are called *words*, as in J. A word's kind is the state that emitted it.
///
/// ```
/// use lexloom_lexer::{Classes, Machine};
///
/// let table = [
///     //   other   letter
///     vec![(0, 0), (1, 1)], // state 0: between words
///     vec![(0, 3), (1, 0)], // state 1: in a word
/// ];
/// let machine = Machine::new(&table, &Classes::Chars(vec![(r"\w".into(), 1)]), None)?;
/// assert_eq!(machine.scan("one, two")?.starts(), [0, 5]);
/// assert_eq!(machine.trace("a!".into()).len(), 2);
/// # Ok::<(), lexloom_lexer::Error>(())
/// ```
pub struct Machine {
    pub(crate) engine: SequentialMachine,
    /// Whether it takes a step for each byte of UTF-8, and not for each character.
    pub(crate) steps_by_byte: bool,
    state_names: Arc<Lexer>,
}

impl Machine {
    /// Checks and compiles a table. `table[state][column]` holds the next state and an action:
    ///
    /// | action | meaning |
    /// |---|---|
    /// | 0 | Do nothing. |
    /// | 1 | Start a word. |
    /// | 2 | Emit the open word, and start another. |
    /// | 3 | Emit the open word. |
    /// | 4, 5 | As 2 and 3, but join the word to the last if that came from this state by a 4 or 5. |
    /// | 6 | Stop. |
    ///
    /// With an `end_class`, the end of the text is one more step, in that column. Without one, a
    /// word that is open at the end is emitted.
    pub fn new(
        table: &[Vec<(usize, u8)>],
        classes: &Classes,
        end_class: Option<usize>,
    ) -> Result<Self> {
        Ok(Self {
            engine: SequentialMachine::new(table, &classes.to_sets()?, end_class)?,
            steps_by_byte: matches!(classes, Classes::Bytes(_)),
            state_names: Arc::new(state_names_lexer(table.len())?),
        })
    }

    /// Finds the words of `text`, which is a `str` or bytes. Offsets count bytes.
    ///
    /// It fails at an emit with no open word, and at a word that cuts a character of a `str` in two.
    pub fn scan<'a, T: Scannable + ?Sized>(&'a self, text: &'a T) -> Result<Tokens<'a, T>> {
        let columns = self.scan_to_columns(text.as_text(), T::IS_TEXT)?;
        Ok(Tokens::new(&self.state_names.labels, text, Cow::Owned(columns)))
    }

    /// Lists each step that a scan of `text` takes. With [`Classes::Bytes`], positions count the
    /// bytes of its UTF-8.
    pub fn trace(&self, text: Text) -> Vec<MachineStep> {
        memory::collect(self.steps(text, &mut Vec::new()))
    }

    fn scan_chars(&self, text: Text) -> Result<Spans> {
        self.run(text, |message, at| lex_error(message, text, at))
    }

    /// Takes a step for each byte of the UTF-8 of `text`. Offsets count the units of `text` all the
    /// same, and those are characters if it has another encoding.
    fn scan_bytes(&self, text: Text, needs_whole_chars: bool) -> Result<Spans> {
        let mut buffer = Vec::new();
        let bytes = text.to_utf8(&mut buffer);
        let is_transcoded = !matches!(text, Text::Utf8(_));
        let error_at_byte = |message: String, mut at: usize| {
            if needs_whole_chars || is_transcoded {
                at = Text::Utf8(bytes).floor_boundary(at);
            }
            if is_transcoded {
                at = count_chars(&bytes[..at]);
            }
            lex_error(message, text, at)
        };
        let mut spans = self.run(Text::Latin1(bytes), error_at_byte)?;
        if !needs_whole_chars || bytes.is_ascii() {
            return Ok(spans);
        }

        let offsets = spans.starts().iter().chain(spans.ends()).copied();
        let is_inside_char = |&at: &usize| bytes.get(at).is_some_and(|&byte| is_continuation(byte));
        if let Some(at) = offsets.filter(is_inside_char).min() {
            let error = error_at_byte("a word starts or ends inside this character".into(), at);
            return Err(error.with_help("scan bytes, or give classes of characters"));
        }
        if is_transcoded {
            // The offsets come in rising order, so each byte is counted once.
            let mut counted_bytes = 0;
            let mut chars = 0;
            spans.map_offsets(|at| {
                chars += count_chars(&bytes[counted_bytes..at]);
                counted_bytes = at;
                chars
            });
        }
        Ok(spans)
    }

    /// Takes a step for each character of `units`. `locate` makes the error at an offset in them.
    fn run(&self, units: Text, locate: impl Fn(String, usize) -> Error) -> Result<Spans> {
        let mut spans = Spans::default();
        match self.engine.scan(units, &mut spans) {
            Ok(()) => Ok(spans),
            Err(MachineError::NoWord { state, at }) => {
                Err(locate(format!("state {state} emits here, and no word has been started"), at))
            }
            Err(MachineError::Interrupted) => Err(Error::interrupted()),
        }
    }
}

impl fmt::Debug for Machine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Machine").field("states", &self.engine.cells.len()).finish_non_exhaustive()
    }
}

/// What the bindings need of a [`Machine`].
pub trait MachineExt {
    /// The lexer that its tokens take their names and kinds from.
    fn state_names(&self) -> &Arc<Lexer>;

    /// Finds the words of `text`, with offsets in its own units. With `needs_whole_chars`, a word
    /// that cuts a character in two is an error.
    fn scan_to_columns(&self, text: Text, needs_whole_chars: bool) -> Result<Columns>;

    /// Takes the steps of [`Machine::trace`] lazily. `buffer` holds the UTF-8 of `text`, if needed.
    fn steps<'a>(
        &'a self,
        text: Text<'a>,
        buffer: &'a mut Vec<u8>,
    ) -> impl Iterator<Item = MachineStep>;
}

impl MachineExt for Machine {
    fn state_names(&self) -> &Arc<Lexer> {
        &self.state_names
    }

    fn scan_to_columns(&self, text: Text, needs_whole_chars: bool) -> Result<Columns> {
        let outcome = memory::catch_out_of_memory(|| {
            if self.steps_by_byte {
                self.scan_bytes(text, needs_whole_chars)
            } else {
                self.scan_chars(text)
            }
        })?;
        outcome.map(Columns::of_rules)
    }

    fn steps<'a>(
        &'a self,
        text: Text<'a>,
        buffer: &'a mut Vec<u8>,
    ) -> impl Iterator<Item = MachineStep> {
        // Read as Latin-1, each byte is a character of its own.
        let units = if self.steps_by_byte { Text::Latin1(text.to_utf8(buffer)) } else { text };
        self.engine.trace(units)
    }
}

fn lex_error(message: String, text: Text, at: usize) -> Error {
    Error::new(ErrorKind::Lex, message).at(text, Place::START, at..at + 1)
}

fn is_continuation(byte: u8) -> bool {
    byte & 0xC0 == 0x80
}

fn count_chars(utf8: &[u8]) -> usize {
    utf8.iter().filter(|&&byte| !is_continuation(byte)).count()
}
