//! The rules that give a tree Lark's shape.
//!
//! - A token that the production marks as punctuation is dropped.
//! - The children of a `_rule` take its place among its parent's children.
//! - A `?rule` with one child is replaced by that child, unless the production has an alias.
//! - A missing `[optional part]` leaves placeholders.
//!
//! A parser tells the [`Shaper`] which production it has recognized and where its children are. The
//! shaper applies the rules, and a [`TreeBuilder`] stores the result.

use crate::{Grammar, Production, ProductionId, Symbol};
use indexmap::IndexSet;
use lexloom_core::Result;
use lexloom_grammar::unstable::grammar_error;
use std::hint::select_unpredictable;

/// What becomes of the value of one symbol on the right side of a production.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChildRole {
    /// It is a token that the tree leaves out.
    Drop,
    /// It becomes one child.
    Keep,
    /// It is a `_rule`, whose children take its place.
    Splice,
}

/// What a production's children become, once they are gathered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// They remain a list, which the parent will splice in.
    Inline,
    /// There is just one, and it stands for the production.
    Collapse,
    /// They become the children of a new node.
    Node,
}

/// Stores what a [`Shaper`] decides.
///
/// `Symbols` tells the builder where it keeps the values of the symbols on the production's right
/// side. The shaper passes it through, and refers to each symbol by its index in the production.
pub trait TreeBuilder<Symbols: Copy> {
    /// What the builder returns for a production.
    type Output;
    /// Why building may fail.
    type Error;
    /// Whether kept and spliced values already lie side by side as the children. The shaper then
    /// calls `add_placeholders` and `add_child` only if it has something to insert or remove.
    const GATHERS_IN_PLACE: bool;

    /// Adds `count` placeholders before the symbol at `index`, or at the end if there is no such
    /// symbol.
    fn add_placeholders(&mut self, symbols: Symbols, index: usize, count: u32);
    /// Deals with the symbol at `index`. The calls come in the order of the symbols.
    fn add_child(
        &mut self,
        symbols: Symbols,
        index: usize,
        role: ChildRole,
    ) -> Result<(), Self::Error>;
    /// Ends the gathering, and says whether there is exactly one child. If `is_always_inlined`,
    /// the answer does not matter, so the builder may leave work for the parent.
    fn has_one_child(
        &mut self,
        symbols: Symbols,
        is_always_inlined: bool,
    ) -> Result<bool, Self::Error>;
    /// Makes the production's value. `kind` is the index of its name in [`Shaper::names`].
    fn finish(
        &mut self,
        symbols: Symbols,
        outcome: Outcome,
        kind: u16,
    ) -> Result<Self::Output, Self::Error>;
}

/// The choices that change the shape of trees.
#[derive(Clone, Copy, Debug)]
pub struct ShapeOptions {
    /// Whether missing optional parts leave placeholders.
    pub has_placeholders: bool,
    /// Whether a `_rule` has a value of its own until its parent splices it in. In Lark it has, and
    /// both transformers and interactive parsers can see that value.
    pub inlined_rules_have_values: bool,
}

/// What is needed of a production at every reduction. It is small so that it stays in the cache.
#[derive(Clone, Copy)]
#[repr(align(8))]
struct Shape {
    kind: u16,
    /// The outcome for any number of children but one, and then the outcome for one child.
    outcomes: [Outcome; 2],
    is_always_inlined: bool,
    /// Whether a builder that gathers in place has anything to insert or remove.
    needs_edits: bool,
}

/// How a production's children are gathered.
struct Layout {
    parts: Box<[PartLayout]>,
    placeholders_after: u32,
}

#[derive(Clone, Copy)]
struct PartLayout {
    placeholders_before: u32,
    role: ChildRole,
}

/// The shape of the trees of one grammar.
pub struct Shaper {
    shapes: Vec<Shape>,
    layouts: Vec<Layout>,
    names: Vec<String>,
    terminal_count: usize,
    options: ShapeOptions,
}

impl Shaper {
    /// A builder that gathers in place is best not given the tokens that will be dropped. A parser
    /// cannot always tell those in time, and `drops_late` names the productions for which it cannot.
    pub fn new(
        grammar: &Grammar,
        options: ShapeOptions,
        drops_late: impl Fn(ProductionId) -> bool,
    ) -> Result<Self> {
        let terminal_count = grammar.terminals.len();
        let mut labels = IndexSet::new();
        let mut shapes = Vec::with_capacity(grammar.productions.len());
        let mut layouts = Vec::with_capacity(grammar.productions.len());
        for (id, production) in grammar.production_ids().zip(&grammar.productions) {
            let (label, _) = labels.insert_full(grammar.label(id));
            let kind = u16::try_from(terminal_count + label)
                .map_err(|_| grammar_error("a grammar may have 65535 names at most"))?;
            let outcomes = outcomes(grammar, production, options);
            let is_always_inlined = outcomes == [Outcome::Inline; 2];
            let needs_edits =
                (options.has_placeholders && production.has_placeholders()) || drops_late(id);
            shapes.push(Shape { kind, outcomes, is_always_inlined, needs_edits });
            layouts.push(Layout::new(grammar, production, options));
        }
        let names = grammar.terminals.iter().map(|terminal| &*terminal.name).chain(labels);
        Ok(Self {
            shapes,
            layouts,
            names: names.map(String::from).collect(),
            terminal_count,
            options,
        })
    }

    /// The name of each kind of value: first the terminals, and then the rules and aliases.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Whether `kind` is that of a token. Kind zero, the end of the input, marks placeholders.
    #[inline]
    pub fn is_token(&self, kind: u16) -> bool {
        (1..self.terminal_count).contains(&kind.into())
    }

    /// The kind of the nodes that `production` makes.
    pub(crate) fn kind(&self, production: ProductionId) -> u16 {
        self.shapes[production].kind
    }

    /// Builds the value of `production` from the values of its `symbols`.
    #[inline(always)]
    pub fn shape<S: Copy, B: TreeBuilder<S>>(
        &self,
        production: ProductionId,
        symbols: S,
        builder: &mut B,
    ) -> Result<B::Output, B::Error> {
        let shape = &self.shapes[production];
        if !B::GATHERS_IN_PLACE {
            self.gather(production, symbols, builder)?;
        } else if shape.needs_edits {
            self.gather_out_of_line(production, symbols, builder)?;
        }
        let has_one_child = builder.has_one_child(symbols, shape.is_always_inlined)?;
        // The number of children is too hard to predict to branch on.
        let [otherwise, with_one_child] = shape.outcomes;
        let outcome = select_unpredictable(has_one_child, with_one_child, otherwise);
        builder.finish(symbols, outcome, shape.kind)
    }

    #[inline(always)]
    fn gather<S: Copy, B: TreeBuilder<S>>(
        &self,
        production: ProductionId,
        symbols: S,
        builder: &mut B,
    ) -> Result<(), B::Error> {
        let Layout { parts, placeholders_after } = &self.layouts[production];
        for (index, part) in parts.iter().enumerate() {
            if part.placeholders_before > 0 {
                builder.add_placeholders(symbols, index, part.placeholders_before);
            }
            builder.add_child(symbols, index, part.role)?;
        }
        if *placeholders_after > 0 {
            builder.add_placeholders(symbols, parts.len(), *placeholders_after);
        }
        Ok(())
    }

    /// Keeps a rare case out of the parser's main loop.
    #[inline(never)]
    fn gather_out_of_line<S: Copy, B: TreeBuilder<S>>(
        &self,
        production: ProductionId,
        symbols: S,
        builder: &mut B,
    ) -> Result<(), B::Error> {
        self.gather(production, symbols, builder)
    }

    /// Whether `production` has one symbol, whose value it passes on unchanged. A parser need not
    /// tell the shaper of such a production.
    pub(crate) fn is_identity(&self, production: ProductionId) -> bool {
        let layout = &self.layouts[production];
        let [PartLayout { placeholders_before: 0, role }] = *layout.parts else { return false };
        if layout.placeholders_after > 0 {
            return false;
        }
        let [otherwise, with_one_child] = self.shapes[production].outcomes;
        if otherwise == Outcome::Inline {
            !self.options.inlined_rules_have_values && role != ChildRole::Drop
        } else {
            with_one_child == Outcome::Collapse && role == ChildRole::Keep
        }
    }
}

/// The value of [`Shape::outcomes`].
fn outcomes(grammar: &Grammar, production: &Production, options: ShapeOptions) -> [Outcome; 2] {
    let rule = &grammar.rules[production.rule];
    let usual = if rule.is_inlined { Outcome::Inline } else { Outcome::Node };
    // An import can rename a `?rule` to a `_rule`. It needs a value of its own to collapse into.
    let has_value = !rule.is_inlined || options.inlined_rules_have_values;
    let collapses = rule.collapses && production.alias.is_none() && has_value;
    [usual, if collapses { Outcome::Collapse } else { usual }]
}

impl Layout {
    fn new(grammar: &Grammar, production: &Production, options: ShapeOptions) -> Self {
        let placeholders = |count: u32| if options.has_placeholders { count } else { 0 };
        let parts = production.parts.iter().map(|part| {
            let role = match part.symbol {
                _ if part.is_dropped => ChildRole::Drop,
                Symbol::Rule(rule) if grammar.rules[rule].is_inlined => ChildRole::Splice,
                _ => ChildRole::Keep,
            };
            PartLayout { placeholders_before: placeholders(part.placeholders_before), role }
        });
        Self {
            parts: parts.collect(),
            placeholders_after: placeholders(production.placeholders_after),
        }
    }
}
