//! Reads the grammars of yecc, Erlang's parser generator.

mod syntax;
mod tokens;

use crate::cursor::GrammarCursor;
use crate::{Conventions, Defaults, Grammar, Language, Rule, Source, Span, Symbol, Terminal};
use hashbrown::HashMap;
use lexloom_core::Result;
use syntax::{File, Mention, WrittenRule};

impl Grammar {
    /// Reads a grammar of yecc. Unless `starts` is empty, it replaces the root symbol.
    pub fn from_yecc(source: Source, starts: &[String]) -> Result<Self> {
        let cursor = GrammarCursor::new(&source)?;
        let mut grammar = resolve(&File::parse(cursor)?, &cursor)?;
        grammar.sources = vec![source];
        grammar.conventions = Conventions {
            language: Language::Yecc,
            defaults: Defaults::Consistent,
            keeps_unreachable_states: true,
            ..Conventions::default()
        };
        grammar.start_from(starts)?;
        check_reachable_rules(&grammar)?;
        grammar.drop_useless()?;
        Ok(grammar)
    }
}

/// Builds the grammar from a parsed file, by turning its names into symbols.
fn resolve(file: &File, cursor: &GrammarCursor) -> Result<Grammar> {
    let mut grammar = Grammar::default();
    let symbols = declare_symbols(file, cursor, &mut grammar)?;
    let symbol = |Mention { name, span }: &Mention| {
        symbols.get(&**name).copied().ok_or_else(|| cursor.error_about(*span, "is not declared"))
    };
    let rule = |mention: &Mention| match symbol(mention)? {
        Symbol::Rule(rule) => Ok(rule),
        Symbol::Terminal(_) => Err(cursor.error_about(mention.span, "is not a nonterminal")),
    };

    grammar.starts = vec![rule(&file.list("Rootsymbol")?[0])?];
    for (mention, precedence) in &file.precedences {
        let slot = match symbol(mention)? {
            Symbol::Terminal(terminal) => &mut grammar.terminals[terminal].precedence,
            Symbol::Rule(rule) => &mut grammar.rules[rule].precedence,
        };
        if slot.is_some() {
            return Err(cursor.error_about(mention.span, "already has a precedence"));
        }
        *slot = Some(*precedence);
    }
    for WrittenRule { head, symbols } in &file.rules {
        let head = rule(head)?;
        let span = Span { end: symbols[symbols.len() - 1].span.end, ..symbols[0].span };
        let right_side = match &symbols[..] {
            [only] if only.name == "$empty" => Vec::new(),
            _ => symbols.iter().map(symbol).collect::<Result<_>>()?,
        };
        grammar.add_production(head, &right_side).written = Some(span);
    }
    Ok(grammar)
}

/// Adds the declared terminals and nonterminals to `grammar`, and returns them by name.
fn declare_symbols<'f>(
    file: &'f File,
    cursor: &GrammarCursor,
    grammar: &mut Grammar,
) -> Result<HashMap<&'f str, Symbol>> {
    let end = file.list("Endsymbol").map_or("$end", |names| &names[0].name);
    let terminals = file.list("Terminals")?;
    let nonterminals = file.list("Nonterminals")?;
    let unreserved = |Mention { name, span }: &'f Mention| {
        if ["$empty", "$end", Grammar::UNDEFINED, end].contains(&&**name) {
            return Err(cursor.error_about(*span, "is reserved"));
        }
        Ok(&**name)
    };

    let mut symbols = HashMap::new();
    for mention in terminals {
        let name = unreserved(mention)?;
        symbols.entry(name).or_insert_with(|| {
            let literal = Some(name.into());
            let written = Some(mention.span);
            grammar.add_terminal(Terminal { literal, written, ..Terminal::named(name) })
        });
    }
    for mention in nonterminals {
        let name = unreserved(mention)?;
        let symbol = symbols.entry(name).or_insert_with(|| {
            let rule = Rule { name: name.into(), written: Some(mention.span), ..Rule::default() };
            Symbol::Rule(grammar.push_rule(rule))
        });
        if matches!(symbol, Symbol::Terminal(_)) {
            return Err(cursor.error_about(mention.span, "is both a terminal and a nonterminal"));
        }
    }
    grammar.terminals[Grammar::END].literal = Some(end.into());
    grammar.undefined();
    Ok(symbols)
}

/// Fails if a start rule leads to a nonterminal that has no productions.
fn check_reachable_rules(grammar: &Grammar) -> Result<()> {
    let by_rule = grammar.productions_by_rule();
    let is_reachable = grammar.reachable_productions(|_| true);
    let reachable = grammar.production_ids().filter(|&production| is_reachable[production]);
    let used = reachable.flat_map(|production| grammar.productions[production].symbols());
    for symbol in grammar.starts.iter().copied().map(Symbol::Rule).chain(used) {
        if let Symbol::Rule(rule) = symbol
            && by_rule[rule].is_empty()
        {
            let Rule { name, written, .. } = &grammar.rules[rule];
            return Err(grammar.error(*written, format!("{name} has no rules")));
        }
    }
    Ok(())
}
