//! Nested choices and sequences → the productions of a [`Grammar`], without what nothing uses.

use super::LarkOptions;
use super::definitions::Loader;
use super::expr::{Expr, Kind, Leaf, Name, Room};
use super::templates::Nested;
use super::terminals::Terminals;
use crate::RuleId;
use crate::{Grammar, Part, Production, Rule, Span, Symbol, Terminal};
use crate::{Sources, grammar_error};
use hashbrown::{DefaultHashBuilder, HashMap, HashSet};
use lexloom_core::Result;
use lexloom_core::stack::recurse;

type Sequences = indexmap::IndexSet<Vec<Leaf>, DefaultHashBuilder>;

struct Flat {
    leaves: Vec<Leaf>,
    alias: Option<Name>,
    span: Span,
}

pub fn assemble(
    mut loader: Loader,
    terminals: Terminals,
    rules: Vec<Nested>,
    options: &LarkOptions,
) -> Result<Grammar> {
    let mut room = Room::new();
    let flats = rules.iter().map(|rule| flatten(&mut loader, rule, &mut room));
    let flats = flats.collect::<Result<Vec<_>>>()?;
    let starts: Vec<Name> = options.starts.iter().map(|start| loader.names.intern(start)).collect();
    let mut uses = count_uses(loader.names.len(), &rules, &flats, &starts);
    let accepted = options.always_accept.iter().filter_map(|name| loader.names.find(name));
    accepted
        .chain(loader.ignored.iter().map(|ignored| ignored.0))
        .for_each(|name| uses[name as usize] += 1);

    let mut grammar = Grammar { has_larks_lookaheads: true, ..Grammar::default() };
    let mut symbols = vec![None; uses.len()];
    for (name, terminal) in terminals.all.into_iter().filter(|(name, _)| uses[*name as usize] > 0) {
        symbols[name as usize] = Some(grammar.add_terminal(terminal));
    }
    for &(name, span) in &loader.ignored {
        let Some(Symbol::Terminal(terminal)) = symbols[name as usize] else {
            return Err(loader.error(span, name, "has no pattern, and cannot be ignored"));
        };
        grammar.terminals[terminal].is_ignored = true;
    }
    let mut kept = Vec::new();
    for (Nested { name, rule, priority, .. }, flats) in rules.into_iter().zip(flats) {
        if uses[name as usize] == 0 {
            grammar.unused.push(rule);
            continue;
        }
        symbols[name as usize] = Some(Symbol::Rule(RuleId::from_index(grammar.rules.len())));
        grammar.rules.push(rule);
        kept.push((priority, flats));
    }
    for (rule, (priority, flats)) in RuleId::first(kept.len()).zip(kept) {
        for Flat { leaves, alias, span } in flats {
            let alias = alias.map(|alias| loader.names[alias].into());
            let mut production =
                Production { rule, alias, priority, written: Some(span), ..Production::default() };
            for leaf in leaves {
                let (symbol, is_dropped) = match leaf {
                    Leaf::Hole => {
                        production.holes_after += 1;
                        continue;
                    }
                    Leaf::Rule(name) => {
                        let bare =
                            || loader.error(span, name, "is a template, and needs arguments");
                        (symbols[name as usize].ok_or_else(bare)?, false)
                    }
                    Leaf::Terminal(name, mention) => {
                        let declared =
                            || Terminal { name: loader.names[name].into(), ..Terminal::default() };
                        let symbol = symbols[name as usize]
                            .get_or_insert_with(|| grammar.add_terminal(declared()));
                        (*symbol, loader.drops[mention.0])
                    }
                };
                let holes_before = std::mem::take(&mut production.holes_after);
                production.parts.push(Part { symbol, is_dropped, holes_before });
            }
            grammar.productions.push(production);
        }
    }
    for start in starts {
        let Some(Symbol::Rule(rule)) = symbols[start as usize] else {
            return Err(grammar_error(format!(
                "there is no rule {} to start from",
                &loader.names[start]
            )));
        };
        grammar.starts.extend(Some(rule).filter(|rule| !grammar.starts.contains(rule)));
    }
    grammar.sources = loader.sources;
    Ok(grammar)
}

/// How often each name is used. As in Lark, rules that only use each other count as used.
fn count_uses(names: usize, rules: &[Nested], flats: &[Vec<Flat>], starts: &[Name]) -> Vec<usize> {
    let mentions = |index: usize| {
        let leaves = flats[index].iter().flat_map(|flat| &flat.leaves);
        leaves.filter_map(move |leaf| match *leaf {
            Leaf::Rule(name) | Leaf::Terminal(name, _) if name != rules[index].name => Some(name),
            _ => None,
        })
    };
    let mut uses = vec![0; names];
    (0..rules.len())
        .flat_map(mentions)
        .chain(starts.iter().copied())
        .for_each(|name| uses[name as usize] += 1);
    let indices: HashMap<Name, usize> = rules.iter().map(|rule| rule.name).zip(0..).collect();
    let mut unused: Vec<usize> =
        (0..rules.len()).filter(|&at| uses[rules[at].name as usize] == 0).collect();
    while let Some(index) = unused.pop() {
        for name in mentions(index) {
            uses[name as usize] -= 1;
            unused.extend(indices.get(&name).filter(|_| uses[name as usize] == 0));
        }
    }
    uses
}

fn flatten(
    loader: &mut Loader,
    Nested { rule, body, .. }: &Nested,
    room: &mut Room,
) -> Result<Vec<Flat>> {
    let mut flats = Vec::new();
    let mut pending = vec![body];
    while let Some(node) = pending.pop() {
        let (alias, sequence) = match node.kind {
            Kind::Choice => {
                pending.extend(node.children.iter().rev());
                continue;
            }
            Kind::Alias(alias) if rule.is_inlined => {
                return Err(loader.error(
                    node.span.0,
                    alias,
                    "names an alternative of a rule that is inlined",
                ));
            }
            Kind::Alias(alias) => (Some(alias), &node.children[0]),
            _ => (None, node),
        };
        let span = node.span.0;
        let all = sequences(sequence, room)
            .map_err(|error| loader.sources.error(span, error.message()))?;
        flats.extend(all.into_iter().map(|leaves| Flat { leaves, alias, span }));
    }
    for leaf in flats.iter().flat_map(|flat| &flat.leaves).filter(|_| rule.keeps_tokens) {
        if let Leaf::Terminal(_, mention) = leaf {
            loader.drops[mention.0] = false;
        }
    }
    without_twins(loader, rule, flats)
}

/// Keeps the first of equal productions. Those that differ in their trees alone are an error,
/// unless they are empty.
fn without_twins(loader: &Loader, rule: &Rule, flats: Vec<Flat>) -> Result<Vec<Flat>> {
    let (mut exact, mut solid, mut is_kept) = (HashSet::new(), HashSet::new(), Vec::new());
    for Flat { leaves, alias, span } in &flats {
        let symbols: Vec<_> = leaves.iter().filter(|leaf| **leaf != Leaf::Hole).collect();
        let (is_empty, is_new) = (symbols.is_empty(), exact.insert((leaves, alias)));
        is_kept.push(solid.insert(symbols));
        if is_new && !is_empty && is_kept.last() == Some(&false) {
            let name = if rule.is_generated { "this repeat" } else { &rule.name };
            let message =
                format!("Rules defined twice: {name} gives two trees for the same symbols");
            return Err(loader
                .sources
                .error(*span, message)
                .with_help("do optional parts overlap?"));
        }
    }
    drop((exact, solid));
    Ok(flats
        .into_iter()
        .zip(is_kept)
        .filter_map(|(flat, is_kept)| is_kept.then_some(flat))
        .collect())
}

/// Each way through `node`, once.
fn sequences(node: &Expr, room: &mut Room) -> Result<Vec<Vec<Leaf>>> {
    match node.kind {
        Kind::Leaf(leaf) => Ok(vec![vec![leaf]]),
        Kind::Choice => {
            let mut all = Sequences::default();
            for child in &node.children {
                all.extend(recurse(|| sequences(child, room))?);
            }
            Ok(all.into_iter().collect())
        }
        Kind::Sequence => node.children.iter().try_fold(vec![Vec::new()], |mut heads, child| {
            if let Kind::Leaf(leaf) = child.kind {
                room.take(heads.len())?;
                heads.iter_mut().for_each(|head| head.push(leaf));
                return Ok(heads);
            }
            let (tails, mut all) = (recurse(|| sequences(child, room))?, Sequences::default());
            for (head, tail) in
                heads.iter().flat_map(|head| tails.iter().map(move |tail| (head, tail)))
            {
                room.take(1 + head.len() + tail.len())?;
                all.insert([&head[..], tail].concat());
            }
            Ok(all.into_iter().collect())
        }),
        _ => Err(grammar_error(
            "an alias must stand at the end of an alternative, outside all brackets",
        )),
    }
}
