//! The [`Grammar`] that every reader produces.

use crate::source::{Sources, grammar_error};
use crate::{Conventions, Language, Part, Production, ProductionId, Rule, RuleId};
use crate::{Source, Span, Symbol, Terminal, TerminalId};
use lexloom_core::{Error, Result};

/// A context-free grammar, with the shape of its trees.
///
/// [`Self::from_lark`], [`Self::from_yacc`] and [`Self::from_yecc`] read one. It can also be put
/// together in code:
///
/// ```
/// use lexloom_grammar::{Grammar, Spelling, Symbol, Terminal};
///
/// // list: list "x" | "x"
/// let mut grammar = Grammar::default();
/// let x = Terminal { spelling: Some(Spelling::string("x")), ..Terminal::named("X") };
/// let x = grammar.add_terminal(x);
/// let list = grammar.add_rule("list");
/// grammar.add_production(list, &[Symbol::Rule(list), x]);
/// grammar.add_production(list, &[x]);
/// grammar.starts.push(list);
/// grammar.check()?;
/// # Ok::<(), lexloom_grammar::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Grammar {
    /// The terminals. The first is [`Grammar::END`].
    pub terminals: Vec<Terminal>,
    /// The nonterminals.
    pub rules: Vec<Rule>,
    /// The productions, in the order written. The earlier wins a conflict that nothing else settles.
    pub productions: Vec<Production>,
    /// The rules that a parse may start from.
    pub starts: Vec<RuleId>,
    /// The texts that each [`Span`] points into.
    pub sources: Vec<Source>,
    /// The rules that the reader left out because nothing uses them.
    pub unused: Vec<Rule>,
    /// Whether lookaheads are computed as Lark does, which gives some reductions more of them than
    /// LALR(1) needs.
    pub has_larks_lookaheads: bool,
    /// How conflicts are settled, and how the parser recovers from errors.
    pub conventions: Conventions,
}

impl Default for Grammar {
    fn default() -> Self {
        Self {
            terminals: vec![Terminal::named("$END")],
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
    /// The name of the terminal that stands for any token which the grammar does not know.
    pub const UNDEFINED: &str = "$undefined";
    /// The limit on terminals and rules together.
    pub const MAX_SYMBOLS: usize = 30_000;

    /// The ids of all terminals, in order.
    pub fn terminal_ids(&self) -> impl ExactSizeIterator<Item = TerminalId> + Clone + use<> {
        TerminalId::first(self.terminals.len())
    }

    /// The ids of all productions, in order.
    pub fn production_ids(&self) -> impl ExactSizeIterator<Item = ProductionId> + Clone + use<> {
        ProductionId::first(self.productions.len())
    }

    /// Adds a terminal, and returns it as a symbol for productions.
    pub fn add_terminal(&mut self, terminal: Terminal) -> Symbol {
        self.terminals.push(terminal);
        Symbol::Terminal(TerminalId::from_index(self.terminals.len() - 1))
    }

    /// Adds a rule that has no productions yet.
    pub fn add_rule(&mut self, name: impl Into<String>) -> RuleId {
        self.push_rule(Rule { name: name.into(), ..Rule::default() })
    }

    pub(crate) fn push_rule(&mut self, rule: Rule) -> RuleId {
        self.rules.push(rule);
        RuleId::from_index(self.rules.len() - 1)
    }

    /// Adds a production. As in yacc, it takes the precedence of its last terminal.
    pub fn add_production(&mut self, rule: RuleId, symbols: &[Symbol]) -> &mut Production {
        let last_terminal = symbols.iter().rev().find_map(|symbol| match *symbol {
            Symbol::Terminal(terminal) => self.terminals.get(terminal.index()),
            Symbol::Rule(_) => None,
        });
        let precedence = last_terminal.and_then(|terminal| Some(terminal.precedence?.level));
        let parts = symbols.iter().copied().map(Part::from).collect();
        self.productions.push(Production { rule, parts, precedence, ..Production::default() });
        self.productions.last_mut().expect("it was just pushed")
    }

    /// Returns the terminal [`Self::UNDEFINED`], and adds it first if the grammar lacks it.
    pub fn undefined(&mut self) -> TerminalId {
        self.terminal_named(Self::UNDEFINED).unwrap_or_else(|| {
            self.terminals.push(Terminal::named(Self::UNDEFINED));
            TerminalId::from_index(self.terminals.len() - 1)
        })
    }

    /// Makes the rules with these names the start rules. An empty list changes nothing.
    pub fn start_from(&mut self, names: &[String]) -> Result<()> {
        if names.is_empty() {
            return Ok(());
        }
        let mut starts = Vec::new();
        for name in names {
            let Some(index) = self.rules.iter().position(|rule| rule.name == *name) else {
                return Err(grammar_error(format!("the start rule {name} is not defined")));
            };
            starts.push(RuleId::from_index(index));
        }
        self.starts = starts;
        Ok(())
    }

    /// The terminal with this name.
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

    /// The name of the nodes that a production builds.
    pub fn label(&self, production: ProductionId) -> &str {
        let Production { rule, alias, .. } = &self.productions[production];
        let rule = &self.rules[*rule];
        alias.as_ref().or(rule.template.as_ref()).unwrap_or(&rule.name)
    }

    /// A symbol as messages show it. A generated name would mean nothing to the grammar's author,
    /// so the text that it was generated from is shown in its place.
    pub fn shown(&self, symbol: Symbol) -> String {
        match symbol {
            Symbol::Terminal(Self::END) => "the end of the input".into(),
            Symbol::Terminal(terminal) => self.shown_terminal(&self.terminals[terminal]),
            Symbol::Rule(rule) => match &self.rules[rule] {
                Rule { is_generated: true, written: Some(span), .. } => self.sources.quote(*span),
                rule => rule.name.clone(),
            },
        }
    }

    fn shown_terminal(&self, terminal: &Terminal) -> String {
        let name = &terminal.name;
        if let Some(spelling) = &terminal.spelling
            && (!spelling.is_regex || name.starts_with("__"))
        {
            return spelling.to_string();
        }
        if self.conventions.language == Language::Yecc {
            let is_bare_atom = name.starts_with(char::is_alphabetic)
                && name.chars().all(|c| c.is_alphanumeric() || c == '_');
            return if is_bare_atom { name.clone() } else { format!("'{}'", name.escape_debug()) };
        }
        match &terminal.literal {
            Some(alias) if !name.starts_with('\'') => format!("{alias:?}"),
            _ => name.clone(),
        }
    }

    /// An error that points at `written`, if that is known.
    pub fn error(&self, written: Option<Span>, message: impl Into<String>) -> Error {
        match written {
            Some(span) => self.sources.error(span, message),
            None => grammar_error(message),
        }
    }

    /// Fails unless every id is in range, and every rule in use has a production.
    pub fn check(&self) -> Result<()> {
        if self.terminals.len() + self.rules.len() > Self::MAX_SYMBOLS {
            let limit = Self::MAX_SYMBOLS;
            let message = format!("a grammar may have {limit} terminals and rules at most");
            return Err(grammar_error(message));
        }
        if self.starts.is_empty() || self.terminals.is_empty() {
            return Err(grammar_error("the grammar has no start rule"));
        }

        let unknown = || grammar_error("a production names a symbol that the grammar lacks");
        let mut has_production = vec![false; self.rules.len()];
        for production in &self.productions {
            *has_production.get_mut(production.rule.index()).ok_or_else(unknown)? = true;
        }
        let check_rule = |rule: RuleId, written| {
            if *has_production.get(rule.index()).ok_or_else(unknown)? {
                return Ok(());
            }
            Err(self.error(written, format!("the rule {} is not defined", self.rules[rule].name)))
        };
        // Only yacc's rules may name the end of the input.
        let allows_end = self.conventions.language == Language::Yacc;

        for &start in &self.starts {
            check_rule(start, None)?;
        }
        for production in &self.productions {
            for symbol in production.symbols() {
                match symbol {
                    Symbol::Rule(rule) => check_rule(rule, production.written)?,
                    Symbol::Terminal(Self::END) if !allows_end => return Err(unknown()),
                    Symbol::Terminal(terminal) if terminal.index() >= self.terminals.len() => {
                        return Err(unknown());
                    }
                    Symbol::Terminal(_) => {}
                }
            }
        }
        Ok(())
    }
}
