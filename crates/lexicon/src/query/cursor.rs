//! Stepping through the keys as through a trie.

use crate::lexicon::Lexicon;
use lexloom_core::{Result, memory};

/// A prefix of some keys, which grows and shrinks one step at a time.
///
/// ```
/// use lexloom_lexicon::Lexicon;
///
/// let animals = Lexicon::from_iter([("camel", 6), ("cat", 3)]);
/// let mut cursor = animals.cursor();
/// assert!(cursor.step("c")? && cursor.step("a")?);
/// assert!(!cursor.step("x")?);
/// assert_eq!(cursor.next_chars()?, [b"m", b"t"]);
///
/// cursor.step("t")?;
/// assert_eq!(cursor.value()?, Some(3));
/// cursor.back();
/// assert_eq!(cursor.prefix(), b"ca");
/// # Ok::<(), lexloom_lexicon::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct PrefixCursor<'a> {
    lexicon: &'a Lexicon,
    state: CursorState,
}

impl Lexicon {
    /// A cursor at the empty prefix.
    pub fn cursor(&self) -> PrefixCursor<'_> {
        PrefixCursor { lexicon: self, state: CursorState::default() }
    }
}

impl<'a> PrefixCursor<'a> {
    /// Appends `more` to the prefix if some key goes on that way, and returns whether one does.
    pub fn step(&mut self, more: impl AsRef<[u8]>) -> Result<bool> {
        memory::catch_out_of_memory(|| self.state.step(self.lexicon, more.as_ref()))?
    }

    /// Undoes the last step, and returns whether there was one.
    pub fn back(&mut self) -> bool {
        self.state.back()
    }

    /// All steps so far, joined.
    pub fn prefix(&self) -> &[u8] {
        self.state.prefix()
    }

    /// The value of the prefix, if it is a key.
    pub fn value(&self) -> Result<Option<i64>> {
        self.lexicon.get(self.prefix())
    }

    /// The characters that [`Self::step`] would accept, in order.
    pub fn next_chars(&self) -> Result<Vec<&'a [u8]>> {
        self.lexicon.next_chars(self.prefix())
    }
}

/// A [`PrefixCursor`] without its borrow, for a binding whose lexicon may change between steps.
#[derive(Clone, Debug, Default)]
pub struct CursorState {
    prefix: Vec<u8>,
    /// The offset in `prefix` at which each step starts.
    step_starts: Vec<usize>,
}

impl CursorState {
    /// Does as [`PrefixCursor::step`].
    pub fn step(&mut self, lexicon: &Lexicon, more: &[u8]) -> Result<bool> {
        self.push(more);
        let is_prefix = lexicon.has_prefix(&self.prefix);
        if !matches!(is_prefix, Ok(true)) {
            self.back();
        }
        is_prefix
    }

    /// Takes a step without asking whether any key goes on that way.
    pub fn push(&mut self, more: &[u8]) {
        // Both buffers grow first, so that running out of memory leaves no half of a step.
        memory::reserve(&mut self.prefix, more.len());
        memory::push(&mut self.step_starts, self.prefix.len());
        self.prefix.extend_from_slice(more);
    }

    /// Does as [`PrefixCursor::back`].
    pub fn back(&mut self) -> bool {
        let Some(start) = self.step_starts.pop() else { return false };
        self.prefix.truncate(start);
        true
    }

    /// All steps so far, joined.
    pub fn prefix(&self) -> &[u8] {
        &self.prefix
    }

    /// Each step so far, in order.
    pub fn steps(&self) -> impl Iterator<Item = &[u8]> {
        let ends = self.step_starts.iter().copied().skip(1).chain([self.prefix.len()]);
        self.step_starts.iter().zip(ends).map(|(&start, end)| &self.prefix[start..end])
    }
}
