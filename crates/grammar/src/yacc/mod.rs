//! Reads the grammars of yacc and Bison into the productions that Bison makes of them.

mod syntax;
mod tokens;

use crate::cursor::Cursor;
use crate::{Grammar, Rule, Source, Symbol, Terminal};
use crate::{RuleId, TerminalId};
use hashbrown::HashMap;
use lexloom_core::Result;
use syntax::{Alternative, Declared, Element, File, Named};
use tokens::Name;

const ERROR: TerminalId = TerminalId(1);

impl Grammar {
    /// Reads a grammar of yacc or Bison. Any `starts` take the place of its own start rule.
    pub fn from_yacc(source: Source, starts: &[String]) -> Result<Self> {
        let mut grammar = Assembly::of(&source)?;
        grammar.sources = vec![source];
        grammar.start_from(starts)?;
        grammar.drop_useless()?;
        let symbols = grammar.productions.iter().flat_map(|production| production.symbols());
        let recovers = { symbols }.any(|symbol| symbol == Symbol::Terminal(ERROR));
        grammar.conventions.error = recovers.then_some(ERROR);
        Ok(grammar)
    }
}

struct Assembly<'a> {
    cursor: Cursor<'a>,
    grammar: Grammar,
    symbols: HashMap<Name<'a>, Symbol>,
    actions: usize,
}

impl<'a> Assembly<'a> {
    fn of(source: &'a Source) -> Result<Grammar> {
        let (file, mut assembly) =
            (syntax::read(Cursor::new(source)?)?, Self::new(Cursor::new(source)?));
        assembly.declare_tokens(&file.tokens)?;
        assembly.declare_rules(&file)?;
        for alternative in &file.alternatives {
            assembly.add(alternative, file.lacks_default_precedence)?;
        }
        Ok(Grammar { conventions: file.conventions, ..assembly.grammar })
    }

    fn new(cursor: Cursor<'a>) -> Self {
        let mut grammar = Grammar::default();
        grammar.add_terminal(Terminal { name: "error".into(), ..Terminal::default() });
        let undefined = grammar.undefined();
        let built_in =
            [("YYEOF", Grammar::END), ("error", ERROR), ("YYerror", ERROR), ("YYUNDEF", undefined)];
        let symbols = built_in.map(|(name, index)| (Name::Plain(name), Symbol::Terminal(index)));
        Self { cursor, grammar, symbols: symbols.into(), actions: 0 }
    }

    /// The terminal with this name, which is made if it is new.
    fn terminal(&mut self, (name, span): &Named<'a>) -> Result<TerminalId> {
        let symbol = *self.symbols.entry(name.clone()).or_insert_with(|| {
            let (name, literal) = match name {
                Name::Plain(name) => ((*name).into(), None),
                Name::Character(text) => {
                    (format!("{:?}", text.chars().next().unwrap_or('\0')), Some(text.clone()))
                }
                Name::String(text) => (format!("{text:?}"), Some(text.clone())),
            };
            let written = Some(*span);
            self.grammar.add_terminal(Terminal { name, literal, written, ..Terminal::default() })
        });
        match symbol {
            Symbol::Terminal(terminal) => Ok(terminal),
            Symbol::Rule(_) => Err(self.cursor.fault(*span, "is a rule, and not a token")),
        }
    }

    /// The rule with this name, which is made if it is new.
    fn rule(&mut self, (name, span): &Named<'a>) -> Result<RuleId> {
        let symbol = *self.symbols.entry(name.clone()).or_insert_with(|| {
            let (name, written) = (self.cursor.text(*span).into(), Some(*span));
            self.grammar.rules.push(Rule { name, written, ..Rule::default() });
            Symbol::Rule(RuleId::from_index(self.grammar.rules.len() - 1))
        });
        match symbol {
            Symbol::Rule(rule) => Ok(rule),
            Symbol::Terminal(_) => Err(self.cursor.fault(*span, "is a token, and not a rule")),
        }
    }

    fn declare_tokens(&mut self, tokens: &[Declared<'a>]) -> Result<()> {
        for token in tokens.iter().filter(|token| token.is_end) {
            self.symbols.insert(token.name.0.clone(), Symbol::Terminal(Grammar::END));
        }
        // Aliases come first, for a string may be used before it is declared to be one.
        for Declared { name, alias, .. } in tokens.iter().filter(|token| token.precedence.is_none())
        {
            let terminal = self.terminal(name)?;
            if let Some(alias) = alias
                && self
                    .symbols
                    .try_insert(Name::String(alias.clone()), Symbol::Terminal(terminal))
                    .is_ok()
            {
                self.grammar.terminals[terminal].literal.get_or_insert_with(|| alias.clone());
            }
        }
        for Declared { name, precedence, .. } in tokens {
            let terminal = self.terminal(name)?;
            let own = &mut self.grammar.terminals[terminal].precedence;
            if precedence.is_some_and(|precedence| own.replace(precedence).is_some()) {
                return Err(self.cursor.fault(name.1, "already has a precedence"));
            }
        }
        Ok(())
    }

    fn declare_rules(&mut self, file: &File<'a>) -> Result<()> {
        for Alternative { head: (name, span), .. } in &file.alternatives {
            self.rule(&(Name::Plain(name), *span))?;
        }
        for name in &file.nonterminals {
            self.rule(name)?;
        }
        for start in &file.starts {
            let rule = self.rule(start)?;
            if !self.grammar.starts.contains(&rule) {
                self.grammar.starts.push(rule);
            }
        }
        self.grammar.starts.extend(file.starts.is_empty().then_some(RuleId(0)));
        // `%prec` makes a token of a name that is not declared.
        let marks = file.alternatives.iter().filter_map(|own| own.precedence.as_ref());
        marks.into_iter().try_for_each(|mark| self.terminal(mark).map(drop))
    }

    fn symbol(&mut self, element: &Element<'a>) -> Result<Symbol> {
        match element {
            Element::Symbol((name @ Name::Plain(_), span)) => {
                let unknown =
                    || self.cursor.fault(*span, "is not declared as a token, and has no rules");
                self.symbols.get(name).copied().ok_or_else(unknown)
            }
            Element::Symbol(literal) => self.terminal(literal).map(Symbol::Terminal),
            // An action in the middle is an empty rule of its own, which leaves nothing in a tree.
            &Element::Action(span) => {
                self.actions += 1;
                let (rule, written) = (RuleId::from_index(self.grammar.rules.len()), Some(span));
                let name = format!("$@{}", self.actions);
                let made_up = Rule { is_inlined: true, is_generated: true, ..Rule::default() };
                self.grammar.rules.push(Rule { name, written, ..made_up });
                self.grammar.add_production(rule, &[]).written = written;
                Ok(Symbol::Rule(rule))
            }
        }
    }

    fn add(&mut self, alternative: &Alternative<'a>, lacks_default_precedence: bool) -> Result<()> {
        let Alternative { head: (name, span), elements, precedence, written } = alternative;
        let rule = self.rule(&(Name::Plain(name), *span))?;
        let symbols: Result<Vec<_>> = elements.iter().map(|element| self.symbol(element)).collect();
        let mark = precedence.as_ref().map(|mark| self.terminal(mark)).transpose()?;
        let marked = mark.and_then(|mark| self.grammar.terminals[mark].precedence);
        let production = self.grammar.add_production(rule, &symbols?);
        production.written = Some(*written);
        if mark.is_some() || lacks_default_precedence {
            production.precedence = marked.map(|(level, _)| level);
        }
        for part in &mut production.parts {
            part.is_dropped = part.symbol == Symbol::Terminal(Grammar::END);
        }
        Ok(())
    }
}
