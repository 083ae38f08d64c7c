//! Productions, with the settings that shape their nodes in a tree.

use crate::{RuleId, Span, Symbol};

/// One symbol on the right-hand side of a production.
///
/// ```
/// use lexloom_grammar::{Grammar, Part, Terminal};
///
/// let comma = Grammar::default().add_terminal(Terminal::named("COMMA"));
/// let punctuation = Part { is_dropped: true, ..Part::from(comma) };
/// assert_eq!(punctuation.symbol, comma);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    /// The terminal or rule.
    pub symbol: Symbol,
    /// Whether it is a token that trees leave out.
    pub is_dropped: bool,
    /// The number of placeholders that a tree gets before it. Each stands for a symbol of an
    /// optional group, `[…]` in Lark, that this production lacks.
    pub placeholders_before: u32,
}

impl From<Symbol> for Part {
    fn from(symbol: Symbol) -> Self {
        Self { symbol, is_dropped: false, placeholders_before: 0 }
    }
}

/// One alternative of a rule, as a plain sequence of symbols.
///
/// ```
/// use lexloom_grammar::{Grammar, Terminal};
///
/// let mut grammar = Grammar::default();
/// let name = grammar.add_terminal(Terminal::named("NAME"));
/// let pair = grammar.add_rule("pair");
/// let production = grammar.add_production(pair, &[name, name]);
/// assert_eq!(production.symbols().len(), 2);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Production {
    /// The left-hand side.
    pub rule: RuleId,
    /// The right-hand side.
    pub parts: Vec<Part>,
    /// The number of placeholders after the last part. See [`Part::placeholders_before`].
    pub placeholders_after: u32,
    /// The name of its nodes, if that is not the rule's name.
    pub alias: Option<String>,
    /// In a reduce/reduce conflict, the production with the higher priority wins.
    pub priority: Option<i64>,
    /// In a shift/reduce conflict, this level is compared with that of the terminal.
    pub precedence: Option<u32>,
    /// The alternative in the grammar's text that it comes from.
    pub written: Option<Span>,
}

impl Production {
    /// The symbols of the right-hand side.
    pub fn symbols(&self) -> impl DoubleEndedIterator<Item = Symbol> + ExactSizeIterator + Clone {
        self.parts.iter().map(|part| part.symbol)
    }

    /// Whether its nodes have placeholders.
    pub fn has_placeholders(&self) -> bool {
        self.placeholders_after > 0 || self.parts.iter().any(|part| part.placeholders_before > 0)
    }
}
