//! The plain description of a lexer that the generator starts from.

/// A set of code points, as inclusive ranges that are sorted and do not overlap.
pub type CharRanges = Vec<(u32, u32)>;

/// A lexer's complete DFA, and what its matches do. See the [module's example](super).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Automaton {
    /// The characters of each class. Class 0 has none, and stands for both ends of the text.
    /// Every character is in exactly one class.
    pub classes: Vec<CharRanges>,
    /// The state in which a token starts, by mode and by the class of the character before it.
    pub starts: Vec<Vec<usize>>,
    /// The edges, by state and class. A state without edges is one that the lexer did not explore
    /// because it had reached [`MAX_STATES`](super::MAX_STATES) or a limit of its own.
    pub states: Vec<Vec<Edge>>,
    /// The rules that [`Match::Rule`] refers to.
    pub rules: Vec<Rule>,
    /// What becomes of [`Match::Unmatched`].
    pub on_error: OnError,
    /// A keyword never ends between two of these characters. If there are none, it may end anywhere.
    pub word_chars: CharRanges,
}

/// What a state does when it reads a character of one class.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Edge {
    /// The match that ends just before the character, if any does.
    pub accepts: Option<Match>,
    /// The next state, if a longer match may follow.
    pub next: Option<usize>,
}

/// What a stretch of text was matched as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Match {
    /// The rule with this index in [`Automaton::rules`].
    Rule(usize),
    /// One character that starts no rule's match.
    Unmatched,
}

/// What the core does with a rule's matches.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rule {
    /// The name, which appears only in a comment.
    pub name: String,
    /// The number that the core sends as `out_kind`. It must not be negative.
    pub kind: i32,
    /// Whether a match yields no token.
    pub skip: bool,
    /// The change of mode after a match.
    pub switch: Option<Switch>,
}

/// A change of mode. Modes are indices into [`Automaton::starts`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Switch {
    /// Saves the current mode on the stack, and enters this one.
    Push(usize),
    /// Enters this mode in place of the current one.
    Goto(usize),
    /// Returns to the mode on top of the stack.
    Pop,
}

/// What the core does with text that no rule matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OnError {
    /// It reports a fault, and drops the rest of the text.
    Raise,
    /// It sends one error token for each run of such text.
    Token,
    /// It drops such text.
    Skip,
}

/// A literal that wins over any rule's match that is no longer than it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Keyword {
    /// The literal.
    pub text: String,
    /// The number that the core sends as `out_kind`. It must not be negative.
    pub kind: i32,
}
