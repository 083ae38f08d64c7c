//! The text that a scan reads.

use super::overlay::Overlay;
use crate::automaton::{Alphabet, Class};
use crate::syntax::NEWLINE;
use lexloom_core::text::Units;
use lexloom_core::{Text, with_units};

/// A text, or the part of one that has arrived.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    /// The text. Unless it includes the start of the whole text, it must hold
    /// [`Automaton::lookbehind`](crate::Automaton::lookbehind) characters before the scan's position.
    pub text: Text<'a>,
    /// A number that is added to each token's start and end.
    pub offset: usize,
    /// Whether nothing follows. If more may, the scan stops before any token that more could change.
    pub is_complete: bool,
    /// Tokens that may replace those of the automaton.
    pub overlay: Option<&'a dyn Overlay>,
}

impl<'a> From<Text<'a>> for Input<'a> {
    /// A whole text, with no overlay.
    fn from(text: Text<'a>) -> Self {
        Self { text, offset: 0, is_complete: true, overlay: None }
    }
}

/// The part of an [`Input`] whose characters and classes cannot change when more text arrives.
#[derive(Clone, Copy)]
pub struct StableInput<'a> {
    pub text: Text<'a>,
    pub offset: usize,
    pub is_complete: bool,
    pub overlay: Option<&'a dyn Overlay>,
    /// The class of the last unit, if that is a final `\n` and a pattern tells it from others.
    pub final_newline: Option<Class>,
}

impl<'a> StableInput<'a> {
    #[inline]
    pub fn new(alphabet: &Alphabet, input: Input<'a>) -> Self {
        let Input { mut text, offset, is_complete, overlay } = input;
        let ends_in_newline = || !text.is_empty() && text.char_at(text.len() - 1).0 == NEWLINE;
        let mut final_newline = alphabet.final_newline.filter(|_| ends_in_newline());
        if !is_complete {
            // A last `\n` may not stay the last, and a last character may be cut short.
            text = match final_newline.take() {
                Some(_) => text.slice(0..text.len() - 1),
                None => text.whole_chars(),
            };
        }
        Self { text, offset, is_complete, overlay, final_newline }
    }

    /// The same input, as if only its first `len` units had arrived.
    pub fn up_to(self, len: usize) -> Self {
        if len >= self.text.len() {
            return self;
        }
        let text = self.text.slice(0..self.text.floor_boundary(len));
        Self { text, is_complete: false, final_newline: None, ..self }
    }

    /// The class of the character before `at`. If no pattern looks behind, any class will do.
    #[inline]
    pub fn class_before(&self, alphabet: &Alphabet, at: usize) -> Class {
        if at == 0 || !alphabet.looks_behind {
            return Alphabet::EDGE;
        }
        alphabet.class(with_units!(self.text, units => units.char_before(at).0))
    }
}
