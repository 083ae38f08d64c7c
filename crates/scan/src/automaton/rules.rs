//! The description that an automaton is compiled from.

use crate::syntax::Pattern;

/// Which match wins when several patterns match at one position.
///
/// ```
/// use lexloom_scan::{Automaton, Pattern, Policy, Rules, Spans};
///
/// let token_ends = |policy| {
///     let parse = |source| Pattern::parse(source, Default::default(), &Default::default(), 0);
///     let rules = Rules { policy, ..Rules::of_one(parse("a|aa").unwrap()) };
///     let (automaton, mut tokens) = (Automaton::new(rules).unwrap(), Spans::default());
///     automaton.scan_whole("aa".into(), &mut tokens).unwrap();
///     tokens.ends().to_vec()
/// };
/// assert_eq!(token_ends(Policy::Longest), [2]);
/// assert_eq!(token_ends(Policy::First), [1, 2]);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Policy {
    /// The longest match wins. Of equally long ones, the earliest rule's does.
    #[default]
    Longest,
    /// The earliest rule's match wins, as in one alternation in Perl or Python.
    First,
}

/// What becomes of text that no pattern matches.
///
/// ```
/// use lexloom_scan::{Automaton, Pattern, Rules, Spans, UNMATCHED, Unmatched};
///
/// let tags = |unmatched| {
///     let digits = Pattern::parse(r"\d+", Default::default(), &Default::default(), 0).unwrap();
///     let automaton = Automaton::new(Rules { unmatched, ..Rules::of_one(digits) }).unwrap();
///     let mut tokens = Spans::default();
///     automaton.scan_whole("1, 2".into(), &mut tokens).ok()?;
///     Some(tokens.tags().to_vec())
/// };
/// assert_eq!(tags(Unmatched::Raise), None);
/// assert_eq!(tags(Unmatched::Token), Some(vec![0, UNMATCHED, 0]));
/// assert_eq!(tags(Unmatched::Skip), Some(vec![0, 0]));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Unmatched {
    /// The scan fails there.
    #[default]
    Raise,
    /// Each run of unmatched characters becomes one error token.
    Token,
    /// The text is dropped.
    Skip,
}

/// An index into [`Rules::modes`]. Callers see it as a plain `u32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct ModeId(pub u32);

impl ModeId {
    /// The mode in which a scan starts.
    pub const INITIAL: Self = Self(0);

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A change of mode after a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Switch {
    /// Push the current mode onto the stack, and enter this one.
    Push(u32),
    /// Return to the mode on top of the stack.
    Pop,
    /// Enter this mode in place of the current one.
    Goto(u32),
}

/// What a match does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effect {
    /// Whether it yields no token.
    pub skip: bool,
    /// The change of mode that follows it.
    pub switch: Option<Switch>,
    /// Whether it has an action, which the [`ActionRunner`](crate::ActionRunner) must run at once.
    pub acts: bool,
}

/// All that defines an [`Automaton`](crate::Automaton).
#[derive(Clone, Debug)]
pub struct Rules {
    /// The patterns in order of priority. Their tags must not fall.
    pub patterns: Vec<Pattern>,
    /// For each mode, the indices of its patterns in rising order. Scans start in mode 0.
    pub modes: Vec<Vec<usize>>,
    /// The effect of each tag.
    pub effects: Vec<Effect>,
    /// Which match wins.
    pub policy: Policy,
    /// What becomes of unmatched text.
    pub unmatched: Unmatched,
}

impl Rules {
    /// The rules with one mode and one pattern, whose tag must be 0. All else has its default.
    pub fn of_one(pattern: Pattern) -> Self {
        Self {
            patterns: vec![pattern],
            modes: vec![vec![0]],
            effects: vec![Effect::default()],
            policy: Policy::default(),
            unmatched: Unmatched::default(),
        }
    }
}
