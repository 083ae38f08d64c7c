//! Reads the grammars of yacc and Bison into the productions that Bison makes of them.

mod syntax;
mod tokens;

use crate::cursor::GrammarCursor;
use crate::{Grammar, Rule, RuleId, Source, Symbol, Terminal, TerminalId};
use hashbrown::HashMap;
use lexloom_core::Result;
use syntax::{Alternative, Element, File, Mention, TokenDeclaration};
use tokens::Name;

/// yacc's `error` token, which is added right after the end of the input.
const ERROR: TerminalId = TerminalId(1);

impl Grammar {
    /// Reads a grammar of yacc or Bison. Unless `starts` is empty, it replaces the start rule.
    pub fn from_yacc(source: Source, starts: &[String]) -> Result<Self> {
        let cursor = GrammarCursor::new(&source)?;
        let mut grammar = Resolver::new(cursor).resolve(syntax::parse(cursor)?)?;
        grammar.sources = vec![source];
        grammar.start_from(starts)?;
        grammar.drop_useless()?;
        let has_error_rules = grammar
            .productions
            .iter()
            .any(|production| production.symbols().any(|symbol| symbol == Symbol::Terminal(ERROR)));
        if has_error_rules {
            grammar.conventions.error = Some(ERROR);
        }
        Ok(grammar)
    }
}

/// Builds the grammar from a parsed file, by turning its names into symbols.
struct Resolver<'a> {
    cursor: GrammarCursor<'a>,
    grammar: Grammar,
    symbols: HashMap<Name<'a>, Symbol>,
    mid_rule_actions: usize,
}

impl<'a> Resolver<'a> {
    fn new(cursor: GrammarCursor<'a>) -> Self {
        let mut grammar = Grammar::default();
        grammar.add_terminal(Terminal::named("error"));
        let undefined = grammar.undefined();
        let built_in =
            [("YYEOF", Grammar::END), ("error", ERROR), ("YYerror", ERROR), ("YYUNDEF", undefined)];
        let symbols = built_in.map(|(name, id)| (Name::Identifier(name), Symbol::Terminal(id)));
        Self { cursor, grammar, symbols: symbols.into(), mid_rule_actions: 0 }
    }

    fn resolve(mut self, file: File<'a>) -> Result<Grammar> {
        self.declare_tokens(&file.tokens)?;
        self.declare_rules(&file)?;
        for alternative in &file.alternatives {
            self.add_production(alternative, file.no_default_precedence)?;
        }
        Ok(Grammar { conventions: file.conventions, ..self.grammar })
    }

    /// The terminal with this name, which is added if it is new.
    fn terminal(&mut self, Mention { name, span }: &Mention<'a>) -> Result<TerminalId> {
        let symbol = *self.symbols.entry(name.clone()).or_insert_with(|| {
            let (name, literal) = match name {
                Name::Identifier(name) => (name.to_string(), None),
                Name::Character(text) => {
                    (format!("{:?}", text.chars().next().unwrap_or('\0')), Some(text.clone()))
                }
                Name::String(text) => (format!("{text:?}"), Some(text.clone())),
            };
            let terminal = Terminal { literal, written: Some(*span), ..Terminal::named(name) };
            self.grammar.add_terminal(terminal)
        });
        match symbol {
            Symbol::Terminal(terminal) => Ok(terminal),
            Symbol::Rule(_) => Err(self.cursor.error_about(*span, "is a rule, and not a token")),
        }
    }

    /// The rule with this name, which is added if it is new.
    fn rule(&mut self, Mention { name, span }: &Mention<'a>) -> Result<RuleId> {
        let symbol = *self.symbols.entry(name.clone()).or_insert_with(|| {
            let name = self.cursor.text_of(*span).into();
            let rule = Rule { name, written: Some(*span), ..Rule::default() };
            Symbol::Rule(self.grammar.push_rule(rule))
        });
        match symbol {
            Symbol::Rule(rule) => Ok(rule),
            Symbol::Terminal(_) => {
                Err(self.cursor.error_about(*span, "is a token, and not a rule"))
            }
        }
    }

    fn declare_tokens(&mut self, declarations: &[TokenDeclaration<'a>]) -> Result<()> {
        for declaration in declarations.iter().filter(|declaration| declaration.is_end) {
            self.symbols.insert(declaration.token.name.clone(), Symbol::Terminal(Grammar::END));
        }
        // Aliases come before precedence, because `%left "+"` may stand above `%token PLUS "+"`.
        for declaration in
            declarations.iter().filter(|declaration| declaration.precedence.is_none())
        {
            let terminal = self.terminal(&declaration.token)?;
            let Some(alias) = &declaration.alias else { continue };
            let name = Name::String(alias.clone());
            if self.symbols.try_insert(name, Symbol::Terminal(terminal)).is_ok() {
                self.grammar.terminals[terminal].literal.get_or_insert_with(|| alias.clone());
            }
        }
        for TokenDeclaration { token, precedence, .. } in declarations {
            let terminal = self.terminal(token)?;
            let terminal = &mut self.grammar.terminals[terminal];
            if precedence.is_some() {
                if terminal.precedence.is_some() {
                    return Err(self.cursor.error_about(token.span, "already has a precedence"));
                }
                terminal.precedence = *precedence;
            }
        }
        Ok(())
    }

    fn declare_rules(&mut self, file: &File<'a>) -> Result<()> {
        for alternative in &file.alternatives {
            self.rule(&alternative.head)?;
        }
        for nonterminal in &file.nonterminals {
            self.rule(nonterminal)?;
        }
        for start in &file.starts {
            let rule = self.rule(start)?;
            if !self.grammar.starts.contains(&rule) {
                self.grammar.starts.push(rule);
            }
        }
        if file.starts.is_empty() {
            self.grammar.starts.push(RuleId(0));
        }
        // `%prec` makes a token of a name that is not declared.
        for alternative in &file.alternatives {
            if let Some(token) = &alternative.precedence_token {
                self.terminal(token)?;
            }
        }
        Ok(())
    }

    fn symbol(&mut self, element: &Element<'a>) -> Result<Symbol> {
        match element {
            Element::Symbol(Mention { name: name @ Name::Identifier(_), span }) => {
                let predicate = "is not declared as a token, and has no rules";
                let symbol = self.symbols.get(name).copied();
                symbol.ok_or_else(|| self.cursor.error_about(*span, predicate))
            }
            Element::Symbol(literal) => self.terminal(literal).map(Symbol::Terminal),
            // A mid-rule action becomes an empty rule of its own, which leaves nothing in a tree.
            Element::MidRuleAction(span) => {
                self.mid_rule_actions += 1;
                let rule = self.grammar.push_rule(Rule {
                    name: format!("$@{}", self.mid_rule_actions),
                    is_inlined: true,
                    is_generated: true,
                    written: Some(*span),
                    ..Rule::default()
                });
                self.grammar.add_production(rule, &[]).written = Some(*span);
                Ok(Symbol::Rule(rule))
            }
        }
    }

    fn add_production(
        &mut self,
        alternative: &Alternative<'a>,
        no_default_precedence: bool,
    ) -> Result<()> {
        let rule = self.rule(&alternative.head)?;
        let mut symbols = Vec::new();
        for element in &alternative.elements {
            symbols.push(self.symbol(element)?);
        }
        let mut stated_precedence = None;
        if let Some(token) = &alternative.precedence_token {
            let terminal = self.terminal(token)?;
            stated_precedence = self.grammar.terminals[terminal].precedence;
        }

        let production = self.grammar.add_production(rule, &symbols);
        production.written = Some(alternative.span);
        if alternative.precedence_token.is_some() || no_default_precedence {
            production.precedence = stated_precedence.map(|precedence| precedence.level);
        }
        for part in &mut production.parts {
            part.is_dropped = part.symbol == Symbol::Terminal(Grammar::END);
        }
        Ok(())
    }
}
