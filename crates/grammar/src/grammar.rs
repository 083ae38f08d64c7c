//! The one [`Grammar`] that every reader produces: plain productions over numbered symbols.

use crate::{
    Conventions, Language, ProductionId, RuleId, Source, Sources, Span, Spelling, TerminalId,
    grammar_error,
};
use lexloom_core::{Error, Result};

/// A terminal or a rule, by its index in the grammar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Symbol {
    /// An index into [`Grammar::terminals`].
    Terminal(TerminalId),
    /// An index into [`Grammar::rules`].
    Rule(RuleId),
}

/// What settles a conflict between a production and a terminal of the same level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Associativity {
    /// Reduce.
    Left,
    /// Shift.
    Right,
    /// Neither: the terminal is a syntax error there.
    Neither,
    /// Nothing does, and the conflict stands.
    Unstated,
}

/// A kind of token.
#[derive(Clone, Debug, Default)]
pub struct Terminal {
    /// Its name.
    pub name: String,
    /// The text that it matches, unless its tokens come from elsewhere.
    pub spelling: Option<Spelling>,
    /// The text of a yacc character or alias, or of a yecc atom, by which a lexer's tokens may find it.
    pub literal: Option<String>,
    /// Terminals of higher priority are tried first.
    pub priority: i64,
    /// Whether its tokens are dropped before the parser sees them.
    pub is_ignored: bool,
    /// Its level, of which a higher binds tighter.
    pub precedence: Option<(u32, Associativity)>,
    /// Where it is defined.
    pub written: Option<Span>,
}

impl Terminal {
    /// The one text that stands for it, if it has one.
    pub fn fixed_text(&self) -> Option<&str> {
        let string = self.spelling.as_ref().filter(|own| !own.is_regex).map(|own| &own.text);
        self.literal.as_ref().or(string).map(String::as_str)
    }
}

/// A nonterminal, and what its productions share.
#[derive(Clone, Debug, Default)]
pub struct Rule {
    /// Its name.
    pub name: String,
    /// Whether its children take its place in a tree.
    pub is_inlined: bool,
    /// Whether an only child takes its place, unless the production has an alias.
    pub collapses: bool,
    /// Whether it is marked to keep all its tokens, so that no [`Part`] of it is dropped.
    pub keeps_tokens: bool,
    /// The template that it is an instance of, which names its nodes.
    pub template: Option<String>,
    /// Whether the reader made it up, for the repeat that is `written`.
    pub is_generated: bool,
    /// Whether its nodes' name is spelt in a grammar's text, and was not put together by an import.
    pub is_named_in_text: bool,
    /// Its level, which only yecc gives to rules.
    pub precedence: Option<(u32, Associativity)>,
    /// Where it is defined.
    pub written: Option<Span>,
}

/// One place on the right side of a production.
#[derive(Clone, Copy, Debug)]
pub struct Part {
    /// What stands there.
    pub symbol: Symbol,
    /// Whether it is a token that trees leave out.
    pub is_dropped: bool,
    /// The placeholders before it, for optional parts that this production lacks.
    pub holes_before: u32,
}

impl From<Symbol> for Part {
    fn from(symbol: Symbol) -> Self {
        Self { symbol, is_dropped: false, holes_before: 0 }
    }
}

/// One way to spell out a rule.
#[derive(Clone, Debug, Default)]
pub struct Production {
    /// An index into [`Grammar::rules`].
    pub rule: RuleId,
    /// The right side.
    pub parts: Vec<Part>,
    /// The placeholders after the last part.
    pub holes_after: u32,
    /// The name of its nodes, if not the rule's.
    pub alias: Option<String>,
    /// Of two productions that could both be reduced, that of the higher priority is.
    pub priority: Option<i64>,
    /// The level at which it meets a terminal's precedence.
    pub precedence: Option<u32>,
    /// The alternative that it comes from.
    pub written: Option<Span>,
}

impl Production {
    /// The symbols of the right side.
    pub fn symbols(&self) -> impl DoubleEndedIterator<Item = Symbol> + ExactSizeIterator + Clone {
        self.parts.iter().map(|part| part.symbol)
    }

    /// Whether it has placeholders.
    pub fn has_holes(&self) -> bool {
        self.holes_after > 0 || self.parts.iter().any(|part| part.holes_before > 0)
    }
}

/// A context-free grammar, with the shape of its trees.
#[derive(Clone, Debug)]
pub struct Grammar {
    /// The first is [`Grammar::END`].
    pub terminals: Vec<Terminal>,
    /// The nonterminals.
    pub rules: Vec<Rule>,
    /// In the order written. The earlier wins a conflict that nothing else settles.
    pub productions: Vec<Production>,
    /// The rules that a parse may start from.
    pub starts: Vec<RuleId>,
    /// The texts that each [`Span`] points into.
    pub sources: Vec<Source>,
    /// The rules that the reader left out because nothing uses them.
    pub unused: Vec<Rule>,
    /// Whether lookaheads are Lark's, which now and then hold more than LALR(1) needs.
    pub has_larks_lookaheads: bool,
    /// How conflicts are settled, and errors recovered from.
    pub conventions: Conventions,
}

impl Default for Grammar {
    fn default() -> Self {
        Self {
            terminals: vec![Terminal { name: "$END".into(), ..Terminal::default() }],
            rules: Vec::new(),
            productions: Vec::new(),
            starts: Vec::new(),
            sources: Vec::new(),
            unused: Vec::new(),
            has_larks_lookaheads: false,
            conventions: Conventions::default(),
        }
    }
}

impl Grammar {
    /// The terminal that stands for the end of the input.
    pub const END: TerminalId = TerminalId(0);
    /// The most terminals and rules together.
    pub const MAX_SYMBOLS: usize = 30_000;

    /// The ids of all terminals, in order.
    pub fn terminal_ids(&self) -> impl ExactSizeIterator<Item = TerminalId> + Clone + use<> {
        TerminalId::first(self.terminals.len())
    }

    /// The ids of all productions, in order.
    pub fn production_ids(&self) -> impl ExactSizeIterator<Item = ProductionId> + Clone + use<> {
        ProductionId::first(self.productions.len())
    }

    /// Adds a terminal.
    pub fn add_terminal(&mut self, terminal: Terminal) -> Symbol {
        self.terminals.push(terminal);
        Symbol::Terminal(TerminalId::from_index(self.terminals.len() - 1))
    }

    /// Adds a rule with no productions yet, and gives its index.
    pub fn add_rule(&mut self, name: impl Into<String>) -> RuleId {
        self.rules.push(Rule { name: name.into(), ..Rule::default() });
        RuleId::from_index(self.rules.len() - 1)
    }

    /// Adds a production. As in yacc, it takes the precedence of its last terminal.
    pub fn add_production(&mut self, rule: RuleId, symbols: &[Symbol]) -> &mut Production {
        let last = symbols.iter().rev().find_map(|symbol| match *symbol {
            Symbol::Terminal(terminal) => self.terminals.get(terminal.index()),
            Symbol::Rule(_) => None,
        });
        let precedence = last.and_then(|terminal| terminal.precedence).map(|(level, _)| level);
        let parts = symbols.iter().copied().map(Part::from).collect();
        self.productions.push(Production { rule, parts, precedence, ..Production::default() });
        self.productions.last_mut().expect("it was just pushed")
    }

    /// The index of the terminal with this name.
    pub fn terminal_named(&self, name: &str) -> Option<TerminalId> {
        self.terminals.iter().position(|terminal| terminal.name == name).map(TerminalId::from_index)
    }

    /// The name of a symbol.
    pub fn name(&self, symbol: Symbol) -> &str {
        match symbol {
            Symbol::Terminal(terminal) => &self.terminals[terminal].name,
            Symbol::Rule(rule) => &self.rules[rule].name,
        }
    }

    /// The name of the nodes that a production makes.
    pub fn label(&self, production: ProductionId) -> &str {
        let Production { rule, alias, .. } = &self.productions[production];
        let rule = &self.rules[*rule];
        alias.as_ref().or(rule.template.as_ref()).unwrap_or(&rule.name)
    }

    /// A symbol as the grammar's author knows it: never by a generated name.
    pub fn shown(&self, symbol: Symbol) -> String {
        match symbol {
            Symbol::Terminal(Self::END) => "the end of the input".into(),
            Symbol::Terminal(terminal) => match &self.terminals[terminal] {
                Terminal { spelling: Some(spelling), name, .. }
                    if !spelling.is_regex || name.starts_with("__") =>
                {
                    spelling.to_string()
                }
                Terminal { name, .. } if self.conventions.language == Language::Yecc => {
                    let is_bare = name.starts_with(char::is_alphabetic)
                        && !name.contains(|c: char| !c.is_alphanumeric() && c != '_');
                    if is_bare { name.clone() } else { format!("'{}'", name.escape_debug()) }
                }
                Terminal { literal: Some(alias), name, .. } if !name.starts_with('\'') => {
                    format!("{alias:?}")
                }
                terminal => terminal.name.clone(),
            },
            Symbol::Rule(rule) => match &self.rules[rule] {
                Rule { is_generated: true, written: Some(span), .. } => self.sources.quote(*span),
                rule => rule.name.clone(),
            },
        }
    }

    /// An error that points at `written`, if that is known.
    pub fn error(&self, written: Option<Span>, message: impl Into<String>) -> Error {
        match written {
            Some(span) => self.sources.error(span, message),
            None => grammar_error(message),
        }
    }

    /// Fails unless every index is in range, and every rule in use has a production.
    pub fn check(&self) -> Result<()> {
        if self.terminals.len() + self.rules.len() > Self::MAX_SYMBOLS {
            let message = format!("a grammar may have {} terminals and rules", Self::MAX_SYMBOLS);
            return Err(grammar_error(message + " at most"));
        }
        if self.starts.is_empty() || self.terminals.is_empty() {
            return Err(grammar_error("the grammar has no start rule"));
        }
        let unknown = || grammar_error("a production names a symbol that the grammar lacks");
        let mut is_defined = vec![false; self.rules.len()];
        for production in &self.productions {
            *is_defined.get_mut(production.rule.index()).ok_or_else(unknown)? = true;
        }
        let starts = self.starts.iter().map(|&rule| (Symbol::Rule(rule), None));
        let uses = self
            .productions
            .iter()
            .flat_map(|production| production.symbols().map(|symbol| (symbol, production.written)));
        // Only yacc's rules may name the end of the input.
        let terminals =
            usize::from(self.conventions.language != Language::Yacc)..self.terminals.len();
        for (symbol, written) in starts.chain(uses) {
            match symbol {
                Symbol::Terminal(terminal) if terminals.contains(&terminal.index()) => {}
                Symbol::Terminal(_) => return Err(unknown()),
                Symbol::Rule(rule) if *is_defined.get(rule.index()).ok_or_else(unknown)? => {}
                Symbol::Rule(_) => {
                    let message = format!("the rule {} is not defined", self.name(symbol));
                    return Err(self.error(written, message));
                }
            }
        }
        Ok(())
    }
}
