//! Reads the grammars of yecc, Erlang's parser generator.

mod tokens;

use crate::RuleId;
use crate::{Associativity, Conventions, Defaults, Grammar, Language, Rule, Source, Span};
use crate::{Symbol, Terminal};
use crate::{cursor::Cursor, grammar_error};
use hashbrown::HashMap;
use lexloom_core::Result;
use std::borrow::Cow;
use tokens::Word;

type Named<'a> = (Cow<'a, str>, Span);

/// The forms of a file, with names not yet looked up.
#[derive(Default)]
struct File<'a> {
    /// What follows `Terminals`, `Nonterminals`, `Rootsymbol` and `Endsymbol`.
    lists: HashMap<Cow<'a, str>, Vec<Named<'a>>>,
    precedences: Vec<(Named<'a>, (u32, Associativity))>,
    /// Each rule's head, and then its right side.
    rules: Vec<Vec<Named<'a>>>,
}

impl Grammar {
    /// Reads a grammar of yecc. Any `starts` take the place of its root symbol.
    pub fn from_yecc(source: Source, starts: &[String]) -> Result<Self> {
        let mut cursor = Cursor::new(&source)?;
        let mut grammar = File::read(&mut cursor)?.assemble(&cursor)?;
        grammar.sources = vec![source];
        grammar.conventions = Conventions {
            language: Language::Yecc,
            defaults: Defaults::Consistent,
            keeps_unreachable_states: true,
            ..Conventions::default()
        };
        grammar.start_from(starts)?;
        grammar.refuse_missing_rules()?;
        grammar.drop_useless()?;
        Ok(grammar)
    }

    /// A nonterminal may lack rules only if the root does not lead to it.
    fn refuse_missing_rules(&self) -> Result<()> {
        let by_rule = self.productions_by_rule();
        let reached = self.productions.iter().zip(self.reached_productions(|_| true));
        let used = reached.filter(|pair| pair.1).flat_map(|pair| pair.0.symbols());
        for symbol in self.starts.iter().copied().map(Symbol::Rule).chain(used) {
            if let Symbol::Rule(rule) = symbol
                && by_rule[rule].is_empty()
            {
                let Rule { name, written, .. } = &self.rules[rule];
                return Err(self.error(*written, format!("{name} has no rules")));
            }
        }
        Ok(())
    }
}

impl<'a> File<'a> {
    fn read(cursor: &mut Cursor<'a>) -> Result<Self> {
        let mut file = Self::default();
        while let Some(mut words) = tokens::form(cursor)? {
            let is_rule = words.get(1).is_some_and(|word| word.0 == Word::Arrow);
            if is_rule {
                words.remove(1);
            } else if words[0].0 == Word::Symbol("Header".into()) {
                continue;
            }
            let named = words.into_iter().map(|(word, span)| match word {
                Word::Symbol(name) => Ok((name, span)),
                _ => Err(cursor
                    .error(span, "expected a symbol")
                    .with_help("an operator needs quotes")),
            });
            let mut names: Vec<Named> = named.collect::<Result<_>>()?;
            match &names[..] {
                [(_, span)] => return Err(cursor.fault(*span, "has no symbols after it")),
                _ if is_rule => file.rules.push(names),
                [(first, _), (second, _)] if first == "Erlang" && second == "code" => break,
                _ => file.declare(cursor, names.remove(0), names)?,
            }
        }
        Ok(file)
    }

    fn declare(
        &mut self,
        cursor: &Cursor,
        (keyword, span): Named<'a>,
        names: Vec<Named<'a>>,
    ) -> Result<()> {
        let side = match &*keyword {
            "Left" => Associativity::Left,
            "Right" => Associativity::Right,
            "Nonassoc" => Associativity::Neither,
            "Unary" => Associativity::Unstated,
            // yecc only warns if these numbers are wrong.
            "Expect" | "States" => return Ok(()),
            "Rootsymbol" | "Endsymbol" if names.len() > 1 => {
                return Err(cursor.fault(span, "takes one symbol"));
            }
            "Terminals" | "Nonterminals" | "Rootsymbol" | "Endsymbol" => {
                let old = self.lists.insert(keyword, names);
                return old.map_or(Ok(()), |_| Err(cursor.fault(span, "is declared twice")));
            }
            _ => return Err(cursor.fault(span, "is no declaration, and has no -> after it")),
        };
        let level = names[0].0.replace('_', "").parse();
        let level = level.map_err(|_| cursor.fault(names[0].1, "is no level of precedence"))?;
        self.precedences.extend(names.into_iter().skip(1).map(|name| (name, (level, side))));
        Ok(())
    }

    fn list(&self, keyword: &str) -> Result<&[Named<'a>]> {
        let missing = || grammar_error(format!("the grammar does not declare its {keyword}"));
        self.lists.get(keyword).map(Vec::as_slice).ok_or_else(missing)
    }

    fn declared(&self, cursor: &Cursor, grammar: &mut Grammar) -> Result<HashMap<&str, Symbol>> {
        let mut symbols = HashMap::new();
        let end = self.list("Endsymbol").map_or("$end", |names| &names[0].0);
        let terminals = self.list("Terminals")?.iter().map(|name| (name, true));
        let rules = self.list("Nonterminals")?.iter().map(|name| (name, false));
        for ((text, span), is_terminal) in terminals.chain(rules) {
            if ["$empty", "$end", Grammar::UNDEFINED, end].contains(&&**text) {
                return Err(cursor.fault(*span, "is reserved"));
            }
            let (name, written) = (text.to_string(), Some(*span));
            let symbol = symbols.entry(&**text).or_insert_with(|| match is_terminal {
                true => {
                    let literal = Some(name.clone());
                    grammar.add_terminal(Terminal { name, literal, written, ..Terminal::default() })
                }
                false => {
                    grammar.rules.push(Rule { name, written, ..Rule::default() });
                    Symbol::Rule(RuleId::from_index(grammar.rules.len() - 1))
                }
            });
            if matches!(symbol, Symbol::Terminal(_)) != is_terminal {
                return Err(cursor.fault(*span, "is both a terminal and a nonterminal"));
            }
        }
        grammar.terminals[Grammar::END].literal = Some(end.into());
        grammar.undefined();
        Ok(symbols)
    }

    fn assemble(&self, cursor: &Cursor) -> Result<Grammar> {
        let mut grammar = Grammar::default();
        let symbols = self.declared(cursor, &mut grammar)?;
        let symbol = |(name, span): &Named| {
            symbols.get(&**name).copied().ok_or_else(|| cursor.fault(*span, "is not declared"))
        };
        let rule = |name: &Named| match symbol(name)? {
            Symbol::Rule(rule) => Ok(rule),
            Symbol::Terminal(_) => Err(cursor.fault(name.1, "is not a nonterminal")),
        };
        grammar.starts = vec![rule(&self.list("Rootsymbol")?[0])?];
        for (name, precedence) in &self.precedences {
            let own = match symbol(name)? {
                Symbol::Terminal(terminal) => &mut grammar.terminals[terminal].precedence,
                Symbol::Rule(rule) => &mut grammar.rules[rule].precedence,
            };
            if own.replace(*precedence).is_some() {
                return Err(cursor.fault(name.1, "already has a precedence"));
            }
        }
        for names in &self.rules {
            let (head, parts) = (rule(&names[0])?, &names[1..]);
            let written = Some(Span { end: names[names.len() - 1].1.end, ..parts[0].1 });
            let parts = if matches!(parts, [(only, _)] if only == "$empty") { &[] } else { parts };
            let parts: Vec<_> = parts.iter().map(symbol).collect::<Result<_>>()?;
            grammar.add_production(head, &parts).written = written;
        }
        Ok(grammar)
    }
}
