//! Multiplies nested choices and sequences out into plain productions, and assembles the
//! [`Grammar`] from those that are used.

use super::LarkOptions;
use super::budget::Budget;
use super::definitions::Loader;
use super::ebnf::NestedRule;
use super::expr::{Expr, Kind, Leaf};
use super::names::Name;
use super::terminals::Terminals;
use crate::source::{Sources, grammar_error};
use crate::{Grammar, Part, Production, Rule, Span, Symbol, Terminal};
use hashbrown::{DefaultHashBuilder, HashMap, HashSet};
use lexloom_core::Result;
use lexloom_core::stack::recurse;

type Sequences = indexmap::IndexSet<Vec<Leaf>, DefaultHashBuilder>;

/// A production whose symbols are still names.
struct Alternative {
    leaves: Vec<Leaf>,
    alias: Option<Name>,
    span: Span,
}

pub fn assemble(
    mut loader: Loader,
    terminals: Terminals,
    rules: Vec<NestedRule>,
    options: &LarkOptions,
) -> Result<Grammar> {
    let mut budget = Budget::new();
    let mut alternatives = Vec::new();
    for rule in &rules {
        alternatives.push(flatten(&mut loader, rule, &mut budget)?);
    }

    let starts: Vec<Name> = options.starts.iter().map(|start| loader.names.intern(start)).collect();
    let mut uses = count_uses(loader.names.len(), &rules, &alternatives, &starts);
    for name in options.always_accept.iter().filter_map(|name| loader.names.find(name)) {
        uses[name] += 1;
    }
    for &(name, _) in &loader.ignored {
        uses[name] += 1;
    }

    let mut grammar = Grammar { has_larks_lookaheads: true, ..Grammar::default() };
    // For each name, the symbol that it has become.
    let mut symbols = vec![None; uses.len()];
    for (name, terminal) in terminals.by_name {
        if uses[name] > 0 {
            symbols[name] = Some(grammar.add_terminal(terminal));
        }
    }
    for &(name, span) in &loader.ignored {
        let Some(Symbol::Terminal(terminal)) = symbols[name] else {
            return Err(loader.error(span, name, "has no pattern, and cannot be ignored"));
        };
        grammar.terminals[terminal].is_ignored = true;
    }
    let mut used_rules = Vec::new();
    for (nested, alternatives) in rules.into_iter().zip(alternatives) {
        if uses[nested.name] == 0 {
            grammar.unused.push(nested.rule);
            continue;
        }
        let rule = grammar.push_rule(nested.rule);
        symbols[nested.name] = Some(Symbol::Rule(rule));
        used_rules.push((rule, nested.priority, alternatives));
    }
    for (rule, priority, alternatives) in used_rules {
        for alternative in alternatives {
            let production = resolve(&loader, &mut grammar, &mut symbols, alternative)?;
            grammar.productions.push(Production { rule, priority, ..production });
        }
    }
    for start in starts {
        let Some(Symbol::Rule(rule)) = symbols[start] else {
            let name = &loader.names[start];
            return Err(grammar_error(format!("there is no rule {name} to start from")));
        };
        if !grammar.starts.contains(&rule) {
            grammar.starts.push(rule);
        }
    }
    grammar.sources = loader.sources;
    Ok(grammar)
}

/// Turns the names of an alternative into symbols. A terminal from `%declare` is added to the
/// grammar at its first use.
fn resolve(
    loader: &Loader,
    grammar: &mut Grammar,
    symbols: &mut [Option<Symbol>],
    Alternative { leaves, alias, span }: Alternative,
) -> Result<Production> {
    let mut parts = Vec::new();
    let mut placeholders = 0;
    for leaf in leaves {
        let (symbol, is_dropped) = match leaf {
            Leaf::Placeholder => {
                placeholders += 1;
                continue;
            }
            Leaf::Rule(name) => match symbols[name] {
                Some(symbol) => (symbol, false),
                None => return Err(loader.error(span, name, "is a template, and needs arguments")),
            },
            Leaf::Terminal(name, mention) => {
                let declare = || grammar.add_terminal(Terminal::named(&loader.names[name]));
                (*symbols[name].get_or_insert_with(declare), loader.is_dropped[mention.0])
            }
        };
        parts.push(Part { symbol, is_dropped, placeholders_before: placeholders });
        placeholders = 0;
    }
    Ok(Production {
        parts,
        placeholders_after: placeholders,
        alias: alias.map(|alias| loader.names[alias].into()),
        written: Some(span),
        ..Production::default()
    })
}

/// For each name, how often rules that are themselves used refer to it.
///
/// This is reference counting, as in Lark, so rules that only use each other count as used.
fn count_uses(
    name_count: usize,
    rules: &[NestedRule],
    alternatives: &[Vec<Alternative>],
    starts: &[Name],
) -> Vec<usize> {
    let references_of = |rule: usize| {
        let leaves = alternatives[rule].iter().flat_map(|alternative| &alternative.leaves);
        leaves.filter_map(move |leaf| match *leaf {
            Leaf::Rule(name) | Leaf::Terminal(name, _) if name != rules[rule].name => Some(name),
            _ => None,
        })
    };
    let mut uses = vec![0; name_count];
    for name in (0..rules.len()).flat_map(references_of).chain(starts.iter().copied()) {
        uses[name] += 1;
    }

    let rule_by_name: HashMap<Name, usize> = rules.iter().map(|rule| rule.name).zip(0..).collect();
    let mut unused: Vec<usize> =
        (0..rules.len()).filter(|&rule| uses[rules[rule].name] == 0).collect();
    while let Some(rule) = unused.pop() {
        for name in references_of(rule) {
            uses[name] -= 1;
            if uses[name] == 0
                && let Some(&released) = rule_by_name.get(&name)
            {
                unused.push(released);
            }
        }
    }
    uses
}

/// All alternatives of a rule, as plain sequences.
fn flatten(
    loader: &mut Loader,
    NestedRule { rule, body, .. }: &NestedRule,
    budget: &mut Budget,
) -> Result<Vec<Alternative>> {
    let mut alternatives = Vec::new();
    let mut pending = vec![body];
    while let Some(node) = pending.pop() {
        let span = node.span;
        let (alias, sequence) = match node.kind {
            Kind::Choice => {
                pending.extend(node.children.iter().rev());
                continue;
            }
            Kind::Alias(alias) if rule.is_inlined => {
                let predicate = "names an alternative of a rule that is inlined";
                return Err(loader.error(span, alias, predicate));
            }
            Kind::Alias(alias) => (Some(alias), &node.children[0]),
            _ => (None, node),
        };
        let sequences = sequences(sequence, budget)
            .map_err(|error| loader.sources.error(span, error.message()))?;
        alternatives.extend(sequences.into_iter().map(|leaves| Alternative {
            leaves,
            alias,
            span,
        }));
    }
    if rule.keeps_tokens {
        for leaf in alternatives.iter().flat_map(|alternative| &alternative.leaves) {
            if let Leaf::Terminal(_, mention) = leaf {
                loader.is_dropped[mention.0] = false;
            }
        }
    }
    without_duplicates(loader, rule, alternatives)
}

/// Keeps the first of all alternatives that have the same symbols. It is an error if two of them
/// would build different trees, unless they are empty.
fn without_duplicates(
    loader: &Loader,
    rule: &Rule,
    mut alternatives: Vec<Alternative>,
) -> Result<Vec<Alternative>> {
    let mut seen_trees = HashSet::new();
    let mut seen_symbols = HashSet::new();
    let mut is_first = Vec::new();
    for Alternative { leaves, alias, span } in &alternatives {
        let symbols: Vec<_> = leaves.iter().filter(|leaf| **leaf != Leaf::Placeholder).collect();
        let is_empty = symbols.is_empty();
        let has_new_tree = seen_trees.insert((leaves, alias));
        let has_new_symbols = seen_symbols.insert(symbols);
        if has_new_tree && !has_new_symbols && !is_empty {
            let name = if rule.is_generated { "this repeat" } else { &rule.name };
            let message =
                format!("Rules defined twice: {name} gives two trees for the same symbols");
            let error = loader.sources.error(*span, message);
            return Err(error.with_help("do optional parts overlap?"));
        }
        is_first.push(has_new_symbols);
    }
    drop((seen_trees, seen_symbols));
    let mut is_first = is_first.into_iter();
    alternatives.retain(|_| is_first.next() == Some(true));
    Ok(alternatives)
}

/// Every distinct sequence of leaves that `node` can stand for.
fn sequences(node: &Expr, budget: &mut Budget) -> Result<Vec<Vec<Leaf>>> {
    match node.kind {
        Kind::Leaf(leaf) => Ok(vec![vec![leaf]]),
        Kind::Choice => {
            let mut union = Sequences::default();
            for child in &node.children {
                union.extend(recurse(|| sequences(child, budget))?);
            }
            Ok(union.into_iter().collect())
        }
        Kind::Sequence => {
            let mut prefixes = vec![Vec::new()];
            for child in &node.children {
                if let Kind::Leaf(leaf) = child.kind {
                    budget.spend(prefixes.len())?;
                    for prefix in &mut prefixes {
                        prefix.push(leaf);
                    }
                } else {
                    let suffixes = recurse(|| sequences(child, budget))?;
                    prefixes = product(&prefixes, &suffixes, budget)?;
                }
            }
            Ok(prefixes)
        }
        _ => Err(grammar_error(
            "an alias must stand at the end of an alternative, outside all brackets",
        )),
    }
}

/// Each prefix followed by each suffix, without duplicates.
fn product(
    prefixes: &[Vec<Leaf>],
    suffixes: &[Vec<Leaf>],
    budget: &mut Budget,
) -> Result<Vec<Vec<Leaf>>> {
    let mut product = Sequences::default();
    for prefix in prefixes {
        for suffix in suffixes {
            budget.spend(1 + prefix.len() + suffix.len())?;
            product.insert([&prefix[..], suffix].concat());
        }
    }
    Ok(product.into_iter().collect())
}
