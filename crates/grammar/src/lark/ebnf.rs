//! Optional parts → choices, and repeats → rules. Equal repeats share one rule, which spares conflicts.

use super::definitions::Loader;
use super::expr::{Expr, Kind, Leaf, Room};
use super::templates::Nested;
use crate::Sources;
use crate::{Rule, Span};
use hashbrown::HashMap;
use lexloom_core::Result;

/// Counts from this one up are built from rules for smaller counts, and not written out.
const LARGE_COUNT: u32 = 50;
/// The most parts in one of those rules.
const MOST_PARTS: u64 = 5;

#[derive(Default)]
pub struct Repeats {
    pub rules: Vec<Nested>,
    /// Each rule by what it repeats; for a large count, also by the stem of its name and its unit.
    made: HashMap<(String, Vec<Expr>), Leaf>,
}

impl Repeats {
    pub fn expand(
        &mut self,
        loader: &mut Loader,
        owner: &mut Nested,
        room: &mut Room,
    ) -> Result<()> {
        let Nested { rule: owner, body, .. } = owner;
        body.rewrite_by_level(|node| {
            if !matches!(node.kind, Kind::Repeat(_) | Kind::Count(..) | Kind::Maybe) {
                return Ok(());
            }
            let (item, span) = (node.children.remove(0), node.span.0);
            let copies = match node.kind {
                Kind::Count(min, max) if max.unwrap_or(min) < LARGE_COUNT => {
                    (min..=max.unwrap_or(min)).sum()
                }
                Kind::Count(..) => 500,
                _ => 3,
            };
            let taken = room.take(item.size() * copies as usize);
            taken.map_err(|error| loader.sources.error(span, error.message()))?;
            *node = Expansion { repeats: self, loader, owner, span }.of(node.kind, item);
            Ok(())
        })
    }
}

struct Expansion<'a, 'l> {
    repeats: &'a mut Repeats,
    loader: &'a mut Loader<'l>,
    owner: &'a Rule,
    span: Span,
}

impl Expansion<'_, '_> {
    fn of(&mut self, kind: Kind, item: Expr) -> Expr {
        let nothing = self.sequence([]);
        let alternatives = match kind {
            Kind::Repeat('+') => return self.list("plus", item),
            Kind::Repeat('*') => vec![self.list("star", item), nothing],
            Kind::Count(min, max) => return self.count(item, min, max.unwrap_or(min)),
            Kind::Maybe => {
                let holes =
                    self.sequence([(&Expr::leaf(Leaf::Hole, self.span), self.children(&item))]);
                vec![item, holes]
            }
            _ => vec![item, nothing],
        };
        self.choice(alternatives)
    }

    fn choice(&self, alternatives: Vec<Expr>) -> Expr {
        Expr::new(Kind::Choice, alternatives, self.span)
    }

    /// Each of the items, so many times.
    fn sequence<const N: usize>(&self, items: [(&Expr, u64); N]) -> Expr {
        let copies = items.into_iter().flat_map(|(item, count)| (0..count).map(|_| item.clone()));
        Expr::new(Kind::Sequence, copies.collect(), self.span)
    }

    /// The most children that `item` is sure to give a tree.
    fn children(&self, item: &Expr) -> u64 {
        let each = item.children.iter().map(|child| self.children(child));
        match item.kind {
            Kind::Leaf(Leaf::Rule(name)) => (!self.loader.names[name].starts_with('_')).into(),
            Kind::Leaf(Leaf::Terminal(_, at)) => {
                (self.owner.keeps_tokens || !self.loader.drops[at.0]).into()
            }
            Kind::Choice => each.max().unwrap_or(0),
            _ => each.sum(),
        }
    }

    /// The rule for `key`. If it is new, `alternatives` spells it out, given its own symbol.
    fn rule(
        &mut self,
        stem: &str,
        key: (String, Vec<Expr>),
        alternatives: impl FnOnce(&Self, &Expr) -> Vec<Expr>,
    ) -> Expr {
        if let Some(&leaf) = self.repeats.made.get(&key) {
            return Expr::leaf(leaf, self.span);
        }
        let text = format!("__{}_{stem}_{}", self.owner.name, self.repeats.rules.len());
        let name = self.loader.names.intern(&text);
        let (keeps_tokens, written) = (self.owner.keeps_tokens, Some(self.span));
        let rule = Rule {
            name: text,
            is_inlined: true,
            is_generated: true,
            keeps_tokens,
            written,
            ..Rule::default()
        };
        let symbol = Expr::leaf(Leaf::Rule(name), self.span);
        let body = self.choice(alternatives(self, &symbol));
        self.repeats.rules.push(Nested { name, rule, priority: None, body });
        self.repeats.made.insert(key, Leaf::Rule(name));
        symbol
    }

    fn list(&mut self, stem: &str, item: Expr) -> Expr {
        self.rule(stem, (String::new(), vec![item.clone()]), |this, list| {
            vec![this.sequence([(&item, 1)]), this.sequence([(list, 1), (&item, 1)])]
        })
    }

    fn count(&mut self, item: Expr, min: u32, max: u32) -> Expr {
        if max < LARGE_COUNT {
            return self
                .choice((min..=max).map(|count| self.sequence([(&item, count.into())])).collect());
        }
        let steps = digits(min.into()).into_iter();
        let least = steps.fold(item.clone(), |unit, step| self.exactly(step, &unit, &item));
        if min == max {
            return least;
        }
        // `fewer` always matches any number of items below the number that `unit` matches.
        let (mut unit, mut fewer) = (item.clone(), self.sequence([]));
        let steps = digits(u64::from(max - min) + 1);
        for (at, &step) in steps.iter().enumerate() {
            fewer = self.fewer_than(step, &unit, &fewer, &item);
            if at + 1 < steps.len() {
                unit = self.exactly(step, &unit, &item);
            }
        }
        self.choice(vec![self.sequence([(&least, 1), (&fewer, 1)])])
    }

    fn exactly(&mut self, (units, items): (u64, u64), unit: &Expr, item: &Expr) -> Expr {
        let stem = format!("repeat_a{units}_b{items}");
        self.rule(&stem, (stem.clone(), vec![unit.clone(), item.clone()]), |this, _| {
            vec![this.sequence([(unit, units), (item, items)])]
        })
    }

    fn fewer_than(
        &mut self,
        (units, items): (u64, u64),
        unit: &Expr,
        fewer: &Expr,
        item: &Expr,
    ) -> Expr {
        let stem = format!("repeat_a{units}_b{items}_opt");
        self.rule(&stem, (stem.clone(), vec![unit.clone(), item.clone()]), |this, _| {
            let short = (0..units).map(|count| this.sequence([(unit, count), (fewer, 1)]));
            short
                .chain((0..items).map(|count| this.sequence([(unit, units), (item, count)])))
                .collect()
        })
    }
}

/// The steps that lead from 1 to `count`, each a factor and then a summand.
fn digits(mut count: u64) -> Vec<(u64, u64)> {
    let mut steps = Vec::new();
    while count > MOST_PARTS {
        let factor =
            (3..=MOST_PARTS).rfind(|factor| factor + count % factor <= MOST_PARTS).unwrap_or(2);
        steps.push((factor, count % factor));
        count /= factor;
    }
    steps.push((count, 0));
    steps.reverse();
    steps
}
