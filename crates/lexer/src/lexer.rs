//! A compiled lexer. `build` has its constructors, and `scan` its ways of scanning.

use crate::keywords::Keywords;
use crate::labels::Labels;
use crate::modes::Modes;
use crate::spec::Spec;
use lexloom_scan::Automaton;
use std::fmt;

/// Turns text into tokens. Any number of threads may use one lexer at the same time.
///
/// Its constructors take the default settings. [`Lexer::builder`] lets you change them.
///
/// ```
/// use lexloom_lexer::Lexer;
///
/// let lexer = Lexer::new([("if", "if"), ("name", r"\w+"), ("space", " +")])?;
/// let tokens = lexer.scan("if iffy")?;
/// assert_eq!(tokens.kinds(), [0, 2, 1]);
/// assert_eq!(lexer.count("a b")?, [("name", 2), ("space", 1)]);
/// # Ok::<(), lexloom_lexer::Error>(())
/// ```
pub struct Lexer {
    pub(crate) spec: Spec,
    pub(crate) automaton: Automaton,
    pub(crate) labels: Labels,
    pub(crate) modes: Modes,
}

impl Lexer {
    /// The description that this lexer was compiled from.
    pub fn spec(&self) -> &Spec {
        &self.spec
    }

    /// The lexer's keywords, which may be changed at any time.
    #[inline]
    pub fn keywords(&self) -> &Keywords {
        &self.spec.keywords
    }
}

impl fmt::Debug for Lexer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Lexer ")?;
        f.debug_list().entries(self.spec.rules.iter().map(|rule| &rule.name)).finish()
    }
}
