//! The symbols of a grammar: terminals and rules (nonterminals).

use crate::{RuleId, Span, Spelling, TerminalId};

/// A terminal or a rule.
///
/// ```
/// use lexloom_grammar::{Grammar, Symbol};
///
/// let mut grammar = Grammar::default();
/// let list = Symbol::Rule(grammar.add_rule("list"));
/// assert_eq!(grammar.name(list), "list");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Symbol {
    /// A kind of token.
    Terminal(TerminalId),
    /// A nonterminal.
    Rule(RuleId),
}

/// What settles a shift/reduce conflict between a production and a terminal of the same level.
///
/// ```
/// use lexloom_grammar::{Associativity, Grammar, Source};
///
/// let grammar = Grammar::from_yacc(Source::new("%right POW %% e: e POW e | '2';"), &[])?;
/// let power = &grammar.terminals[grammar.terminal_named("POW").unwrap()];
/// assert_eq!(power.precedence.unwrap().associativity, Associativity::Right);
/// # Ok::<(), lexloom_grammar::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Associativity {
    /// The parser reduces, as with yacc's `%left`.
    Left,
    /// The parser shifts, as with `%right`.
    Right,
    /// The terminal is a syntax error in that place, as with `%nonassoc`.
    Neither,
    /// The conflict stays unresolved, as with Bison's `%precedence`.
    Unstated,
}

/// The precedence of an operator.
///
/// ```
/// use lexloom_grammar::{Associativity, Precedence, Terminal};
///
/// let precedence = Precedence { level: 2, associativity: Associativity::Left };
/// let times = Terminal { precedence: Some(precedence), ..Terminal::named("TIMES") };
/// assert_eq!(times.precedence.unwrap().level, 2);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Precedence {
    /// An operator of a higher level binds tighter.
    pub level: u32,
    /// How operators of the same level group.
    pub associativity: Associativity,
}

/// A kind of token.
///
/// ```
/// use lexloom_grammar::{Spelling, Terminal};
///
/// let plus = Terminal { spelling: Some(Spelling::string("+")), ..Terminal::named("PLUS") };
/// assert_eq!(plus.fixed_text(), Some("+"));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Terminal {
    /// The terminal's name.
    pub name: String,
    /// The string or pattern that it matches. It has none if a separate lexer supplies its tokens.
    pub spelling: Option<Spelling>,
    /// The text of a yacc character or alias, or of a yecc atom. A token from a separate lexer
    /// that has this text counts as this terminal.
    pub literal: Option<String>,
    /// Terminals of higher priority are tried first.
    pub priority: i64,
    /// Whether its tokens are dropped before the parser sees them.
    pub is_ignored: bool,
    /// Its precedence, if it is an operator.
    pub precedence: Option<Precedence>,
    /// Where it is defined in the grammar's text.
    pub written: Option<Span>,
}

impl Terminal {
    /// A terminal that has a name and nothing else.
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// The text of its tokens, if they all have the same.
    pub fn fixed_text(&self) -> Option<&str> {
        match (&self.literal, &self.spelling) {
            (Some(literal), _) => Some(literal),
            (None, Some(spelling)) if !spelling.is_regex => Some(&spelling.text),
            _ => None,
        }
    }
}

/// A nonterminal, with the settings that all its productions share.
///
/// ```
/// let mut grammar = lexloom_grammar::Grammar::default();
/// let atom = grammar.add_rule("atom");
/// // Lark writes this as `?atom`.
/// grammar.rules[atom].collapses = true;
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Rule {
    /// The rule's name.
    pub name: String,
    /// Whether its children take its place in a tree, as with Lark's `_rule`.
    pub is_inlined: bool,
    /// Whether an only child takes its place in a tree, as with Lark's `?rule`. This does not apply
    /// to a production that has an alias.
    pub collapses: bool,
    /// Whether trees keep all its tokens, as with Lark's `!rule`.
    pub keeps_tokens: bool,
    /// The template that it is an instance of. Its nodes have the template's name.
    pub template: Option<String>,
    /// Whether the reader generated it, for a repeat or a mid-rule action. `written` then points
    /// at that construct.
    pub is_generated: bool,
    /// Whether the name of its nodes stands as such in a grammar's text. An import builds other
    /// names, by adding a prefix.
    pub is_named_in_text: bool,
    /// Its precedence. Only yecc gives one to rules.
    pub precedence: Option<Precedence>,
    /// Where it is defined in the grammar's text.
    pub written: Option<Span>,
}
