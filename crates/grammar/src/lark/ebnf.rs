//! Turns optional groups into choices, and repeats into generated rules.
//!
//! Equal repeats share one rule, which avoids reduce/reduce conflicts between them.

use super::budget::Budget;
use super::definitions::Loader;
use super::expr::{Expr, Kind, Leaf};
use super::names::Name;
use crate::source::Sources;
use crate::{Rule, Span};
use hashbrown::HashMap;
use lexloom_core::Result;

/// As in Lark, a count from this one up is built from rules for smaller counts, and not written out.
const LARGE_COUNT: u32 = 50;
/// The most symbols in a production of such a rule.
const MAX_SYMBOLS: u64 = 5;

/// A rule whose body is still a tree.
pub struct NestedRule {
    pub name: Name,
    pub rule: Rule,
    pub priority: Option<i64>,
    pub body: Expr,
}

#[derive(Default)]
pub struct Repeats {
    /// The generated rules.
    pub rules: Vec<NestedRule>,
    names: HashMap<RepeatKey, Name>,
}

/// What makes two generated rules the same.
#[derive(PartialEq, Eq, Hash)]
enum RepeatKey {
    /// `item+` and `item*` share this rule.
    List {
        item: Expr,
    },
    Exactly {
        step: Step,
        unit: Expr,
        item: Expr,
    },
    FewerThan {
        step: Step,
        unit: Expr,
        item: Expr,
    },
}

/// One step in building a large count. From a unit that matches `n` items, it builds one that
/// matches `factor * n + remainder`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Step {
    factor: u64,
    remainder: u64,
}

impl Repeats {
    /// Removes all repeats and optional groups from the body of `owner`.
    pub fn expand(
        &mut self,
        loader: &mut Loader,
        owner: &mut NestedRule,
        budget: &mut Budget,
    ) -> Result<()> {
        let NestedRule { rule: owner, body, .. } = owner;
        body.rewrite_by_level(|node| {
            // An upper bound on how often the expansion copies the repeated item.
            let copies = match node.kind {
                Kind::Count(min, max) if max.unwrap_or(min) < LARGE_COUNT => {
                    (min..=max.unwrap_or(min)).sum()
                }
                Kind::Count(..) => 500,
                Kind::Repeat(_) | Kind::Maybe => 3,
                _ => return Ok(()),
            };
            let item = node.children.remove(0);
            let span = node.span;
            budget
                .spend(item.size() * copies as usize)
                .map_err(|error| loader.sources.error(span, error.message()))?;
            *node = Expansion { repeats: self, loader, owner, span }.expand(node.kind, item);
            Ok(())
        })
    }
}

/// The expansion of one repeat or optional group, which stands at `span` in the rule `owner`.
struct Expansion<'a, 'l> {
    repeats: &'a mut Repeats,
    loader: &'a mut Loader<'l>,
    owner: &'a Rule,
    span: Span,
}

impl Expansion<'_, '_> {
    fn expand(&mut self, kind: Kind, item: Expr) -> Expr {
        let empty = self.sequence([]);
        match kind {
            Kind::Repeat('+') => self.list("plus", item),
            Kind::Repeat('*') => {
                let list = self.list("star", item);
                self.choice(vec![list, empty])
            }
            Kind::Count(min, max) => self.count(item, min, max.unwrap_or(min)),
            Kind::Maybe => {
                let placeholder = Expr::leaf(Leaf::Placeholder, self.span);
                let absent = self.sequence([(&placeholder, self.tree_children(&item))]);
                self.choice(vec![item, absent])
            }
            _ => self.choice(vec![item, empty]),
        }
    }

    fn choice(&self, alternatives: Vec<Expr>) -> Expr {
        Expr::new(Kind::Choice, alternatives, self.span)
    }

    /// A sequence that has each expression as many times as the number beside it says.
    fn sequence<const N: usize>(&self, runs: [(&Expr, u64); N]) -> Expr {
        let copies = runs.into_iter().flat_map(|(item, count)| (0..count).map(|_| item.clone()));
        Expr::new(Kind::Sequence, copies.collect(), self.span)
    }

    /// The number of children that `item` adds to a tree, in its longest alternative. Inlined
    /// rules count as none.
    fn tree_children(&self, item: &Expr) -> u64 {
        let counts = item.children.iter().map(|child| self.tree_children(child));
        match item.kind {
            Kind::Leaf(Leaf::Rule(name)) => u64::from(!self.loader.names[name].starts_with('_')),
            Kind::Leaf(Leaf::Terminal(_, mention)) => {
                u64::from(self.owner.keeps_tokens || !self.loader.is_dropped[mention.0])
            }
            Kind::Choice => counts.max().unwrap_or(0),
            _ => counts.sum(),
        }
    }

    /// A reference to the generated rule for `key`. If there is none yet, it is made with `stem`
    /// in its name, from what `alternatives` returns when given that reference.
    fn rule(
        &mut self,
        stem: &str,
        key: RepeatKey,
        alternatives: impl FnOnce(&Self, &Expr) -> Vec<Expr>,
    ) -> Expr {
        if let Some(&name) = self.repeats.names.get(&key) {
            return Expr::leaf(Leaf::Rule(name), self.span);
        }
        let rule = Rule {
            name: format!("__{}_{stem}_{}", self.owner.name, self.repeats.rules.len()),
            is_inlined: true,
            is_generated: true,
            keeps_tokens: self.owner.keeps_tokens,
            written: Some(self.span),
            ..Rule::default()
        };
        let name = self.loader.names.intern(&rule.name);
        let reference = Expr::leaf(Leaf::Rule(name), self.span);
        let body = self.choice(alternatives(self, &reference));
        self.repeats.rules.push(NestedRule { name, rule, priority: None, body });
        self.repeats.names.insert(key, name);
        reference
    }

    /// The left-recursive rule `list: item | list item`.
    fn list(&mut self, stem: &str, item: Expr) -> Expr {
        self.rule(stem, RepeatKey::List { item: item.clone() }, |this, list| {
            vec![this.sequence([(&item, 1)]), this.sequence([(list, 1), (&item, 1)])]
        })
    }

    /// Expands `item ~ min..max`.
    fn count(&mut self, item: Expr, min: u32, max: u32) -> Expr {
        if max < LARGE_COUNT {
            let alternatives = (min..=max).map(|count| self.sequence([(&item, count.into())]));
            return self.choice(alternatives.collect());
        }
        let mut required = item.clone();
        for step in steps_to(min.into()) {
            required = self.exactly(step, &required, &item);
        }
        if min == max {
            return required;
        }
        // If `unit` matches exactly `n` items, then `optional` matches any number below `n`.
        let mut unit = item.clone();
        let mut optional = self.sequence([]);
        let steps = steps_to(u64::from(max - min) + 1);
        for (index, &step) in steps.iter().enumerate() {
            optional = self.fewer_than(step, &unit, &optional, &item);
            if index + 1 < steps.len() {
                unit = self.exactly(step, &unit, &item);
            }
        }
        self.choice(vec![self.sequence([(&required, 1), (&optional, 1)])])
    }

    /// The rule for `step.factor` units and then `step.remainder` items.
    fn exactly(&mut self, step: Step, unit: &Expr, item: &Expr) -> Expr {
        let Step { factor, remainder } = step;
        let key = RepeatKey::Exactly { step, unit: unit.clone(), item: item.clone() };
        self.rule(&format!("repeat_a{factor}_b{remainder}"), key, |this, _| {
            vec![this.sequence([(unit, factor), (item, remainder)])]
        })
    }

    /// The rule for any number of items below what [`Self::exactly`] matches. `under_unit` must
    /// match any number of items below one unit.
    fn fewer_than(&mut self, step: Step, unit: &Expr, under_unit: &Expr, item: &Expr) -> Expr {
        let Step { factor, remainder } = step;
        let key = RepeatKey::FewerThan { step, unit: unit.clone(), item: item.clone() };
        self.rule(&format!("repeat_a{factor}_b{remainder}_opt"), key, |this, _| {
            let mut alternatives = Vec::new();
            for units in 0..factor {
                alternatives.push(this.sequence([(unit, units), (under_unit, 1)]));
            }
            for items in 0..remainder {
                alternatives.push(this.sequence([(unit, factor), (item, items)]));
            }
            alternatives
        })
    }
}

/// The steps that lead from a unit of one item to a unit of `count` items.
fn steps_to(mut count: u64) -> Vec<Step> {
    let mut steps = Vec::new();
    while count > MAX_SYMBOLS {
        let fits = |factor: &u64| factor + count % factor <= MAX_SYMBOLS;
        let factor = (3..=MAX_SYMBOLS).rfind(fits).unwrap_or(2);
        steps.push(Step { factor, remainder: count % factor });
        count /= factor;
    }
    steps.push(Step { factor: count, remainder: 0 });
    steps.reverse();
    steps
}
