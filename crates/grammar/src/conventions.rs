//! The ways in which Lark, Bison and yecc differ when they build a parser from the same productions.

use crate::{Span, TerminalId};
use std::path::Path;

/// The language that a grammar is written in. Each settles conflicts in its own way.
///
/// ```
/// use lexloom_grammar::Language;
///
/// assert_eq!(Language::of_file("calc.y"), Language::Yacc);
/// assert_eq!("yecc".parse(), Ok(Language::Yecc));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Language {
    /// The language of Lark.
    #[default]
    Lark,
    /// The language of yacc and Bison.
    Yacc,
    /// The language of Erlang's yecc.
    Yecc,
}

impl Language {
    /// The language that a file's extension stands for. An unknown extension means Lark.
    pub fn of_file(path: impl AsRef<Path>) -> Self {
        let extension = path.as_ref().extension().unwrap_or_default().to_ascii_lowercase();
        match extension.to_str() {
            Some("y" | "yy" | "ypp" | "yxx" | "y++" | "yacc" | "bison") => Self::Yacc,
            Some("yrl") => Self::Yecc,
            _ => Self::Lark,
        }
    }
}

impl std::str::FromStr for Language {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name {
            "lark" => Ok(Self::Lark),
            "yacc" | "bison" => Ok(Self::Yacc),
            "yecc" => Ok(Self::Yecc),
            _ => Err(format!("the language is lark, yacc or yecc, not {name:?}")),
        }
    }
}

/// Which states have a default reduction, which is made on any token that has no action there.
/// Bison calls this setting `lr.default-reduction`.
///
/// ```
/// use lexloom_grammar::{Defaults, Grammar, Source};
///
/// let grammar = Grammar::from_yacc(Source::new("%% s: 'a';"), &[])?;
/// assert_eq!(grammar.conventions.defaults, Defaults::Most);
/// # Ok::<(), lexloom_grammar::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Defaults {
    /// No state has one.
    #[default]
    Never,
    /// The states whose only action is one reduction have one.
    Consistent,
    /// Every state that can reduce has one, unless it can shift the `error` terminal.
    Most,
}

/// How a grammar's tables are built and run. The default is Lark's way.
///
/// ```
/// use lexloom_grammar::{Grammar, Source};
///
/// let grammar = Grammar::from_yacc(Source::new("%% line: 'a' ';' | error ';';"), &[])?;
/// assert_eq!(grammar.conventions.error, grammar.terminal_named("error"));
/// # Ok::<(), lexloom_grammar::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Conventions {
    /// The language whose rules settle conflicts.
    pub language: Language,
    /// Which states have a default reduction.
    pub defaults: Defaults,
    /// The terminal that the parser shifts in order to recover from an error.
    pub error: Option<TerminalId>,
    /// The number of shift/reduce conflicts that `%expect` declares, and where it stands.
    pub expected_conflicts: Option<(usize, Span)>,
    /// Whether a state still counts after precedence has removed every transition into it.
    pub keeps_unreachable_states: bool,
    /// Where the grammar asks for Bison's lookahead correction (LAC), if it does.
    pub lookahead_correction: Option<Span>,
}
