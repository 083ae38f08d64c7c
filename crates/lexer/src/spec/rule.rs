//! One rule of a lexer's description.

use crate::action::Action;
use lexloom_scan::Flags;

/// The number that stands for a rule in [`Tokens::kinds`](crate::Tokens::kinds).
///
/// It is a plain integer because users choose it, and read whole columns of it.
pub type Kind = i32;

/// The kind of an error token, whose name is `error`.
pub const ERROR_KIND: Kind = -1;

/// A named pattern, and what its matches do. A pair of a name and a pattern converts into one.
///
/// ```
/// use lexloom_lexer::{Lexer, Rule};
///
/// let lexer = Lexer::new([
///     Rule::new("word", r"\w+").kind(10),
///     Rule::new("open", "<").push("tag").skip(),
///     Rule::new("tag", r"\w+").kind(20).mode("tag"),
///     Rule::new("close", ">").mode("tag").pop().skip(),
/// ])?;
/// assert_eq!(lexer.scan("a<b>c")?.kinds(), [10, 20, 10]);
/// # Ok::<(), lexloom_lexer::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Rule {
    /// The name of its tokens. Rules may share one.
    pub name: String,
    /// A regular expression that does not match the empty string.
    pub pattern: String,
    /// The flags at the start of the pattern.
    pub flags: Flags,
    /// The kind of its tokens, which must not be negative. `None` stands for the rule's index.
    pub kind: Option<Kind>,
    /// The modes in which the rule applies. An empty list stands for the mode `main`.
    pub modes: Vec<String>,
    /// The changes of mode after a match. A rule with more than one is refused.
    pub switches: Vec<ModeSwitch>,
    /// Whether its matches are left out of the tokens.
    pub skip: bool,
    /// How its tokens get their value. Without an action, the value is the text.
    pub action: Option<Action>,
}

/// A change of mode that follows a rule's match.
///
/// ```
/// use lexloom_lexer::{ModeSwitch, Rule};
///
/// let rule = Rule::new("quote", "\"").push("string");
/// assert_eq!(rule.switches, [ModeSwitch::Push("string".into())]);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ModeSwitch {
    /// Saves the current mode on a stack, and enters this one.
    Push(String),
    /// Returns to the mode on top of the stack.
    Pop,
    /// Enters this mode in place of the current one.
    Goto(String),
}

impl Rule {
    /// A rule of the mode `main`, whose kind is its index.
    pub fn new(name: impl Into<String>, pattern: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            pattern: pattern.into(),
            flags: Flags::default(),
            kind: None,
            modes: Vec::new(),
            switches: Vec::new(),
            skip: false,
            action: None,
        }
    }

    /// Gives its tokens this kind, which must not be negative.
    pub fn kind(mut self, kind: Kind) -> Self {
        self.kind = Some(kind);
        self
    }

    /// Puts the rule in this mode instead of `main`. Call it again to add more modes.
    pub fn mode(mut self, mode: impl Into<String>) -> Self {
        self.modes.push(mode.into());
        self
    }

    /// After a match, saves the current mode on a stack and enters `mode`.
    pub fn push(mut self, mode: impl Into<String>) -> Self {
        self.switches.push(ModeSwitch::Push(mode.into()));
        self
    }

    /// After a match, returns to the mode on top of the stack.
    pub fn pop(mut self) -> Self {
        self.switches.push(ModeSwitch::Pop);
        self
    }

    /// After a match, enters `mode` in place of the current one.
    pub fn goto(mut self, mode: impl Into<String>) -> Self {
        self.switches.push(ModeSwitch::Goto(mode.into()));
        self
    }

    /// Leaves its matches out of the tokens.
    pub fn skip(mut self) -> Self {
        self.skip = true;
        self
    }

    /// Gives its tokens a value.
    pub fn action(mut self, action: Action) -> Self {
        self.action = Some(action);
        self
    }
}

impl<N: Into<String>, P: Into<String>> From<(N, P)> for Rule {
    fn from((name, pattern): (N, P)) -> Self {
        Self::new(name, pattern)
    }
}
