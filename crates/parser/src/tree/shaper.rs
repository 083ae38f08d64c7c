//! Events → values in the shape of Lark's trees: punctuation dropped, `_rules` spliced in, `?rules`
//! collapsed, and placeholders for optional parts.

use crate::{Events, Frame, Grammar, Program, Stop, Token};
use crate::{ProductionId, RuleId};
use indexmap::IndexSet;
use lexloom_core::Result;
use lexloom_grammar::grammar_error;

#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    /// The children stay on the stack.
    Inline = 0,
    /// A node, unless there is just one child.
    Collapse = 1,
    Node = 2,
}

#[derive(Clone, Copy)]
struct Shape {
    kind: u16,
    outcome: Outcome,
    /// Whether children must be added or removed.
    is_edited: bool,
}

/// The shape of each production.
pub struct Shapes {
    shapes: Vec<Shape>,
    /// The name of each kind of node: the terminals, and then the labels.
    pub names: Vec<String>,
    pub terminals: usize,
    has_placeholders: bool,
}

impl Shapes {
    #[inline]
    pub fn is_token(&self, kind: u16) -> bool {
        (1..self.terminals).contains(&kind.into())
    }

    pub fn new(grammar: &Grammar, program: &Program, has_placeholders: bool) -> Result<Self> {
        let (mut labels, terminals) = (IndexSet::new(), grammar.terminals.len());
        let shapes =
            grammar.production_ids().zip(&grammar.productions).map(|(index, production)| {
                let kind = u16::try_from(terminals + labels.insert_full(grammar.label(index)).0);
                let kind =
                    kind.map_err(|_| grammar_error("a grammar may have 65535 names at most"))?;
                let rule = &grammar.rules[production.rule];
                let outcome = match (rule.is_inlined, rule.collapses && production.alias.is_none())
                {
                    (true, _) => Outcome::Inline,
                    (_, true) => Outcome::Collapse,
                    _ => Outcome::Node,
                };
                let is_edited =
                    (production.has_holes() && has_placeholders) || program.drops_late[index];
                Ok(Shape { kind, outcome, is_edited })
            });
        let shapes = shapes.collect::<Result<_>>()?;
        let names = grammar.terminals.iter().map(|terminal| &*terminal.name).chain(labels);
        Ok(Self { shapes, names: names.map(String::from).collect(), terminals, has_placeholders })
    }
}

/// Makes the values that stand for tokens and nodes.
pub trait Values {
    type Value;

    fn placeholder(&mut self) -> Self::Value;
    /// Pushes the value of a token, if it `may_stay`.
    fn token(&mut self, token: Token, may_stay: bool, stack: &mut Vec<Self::Value>);
    /// Puts one value in place of those from `first` on, if it `is_wanted`. A node without tokens
    /// ends before it starts.
    fn node(
        &mut self,
        is_wanted: bool,
        kind: u16,
        span: (u32, u32),
        stack: &mut Vec<Self::Value>,
        first: usize,
    );
}

#[derive(Clone, Copy, Default)]
pub struct Mark {
    /// The symbol's first value on the stack.
    first: u32,
    start: u32,
}

/// A change to the value at a place on the stack. Changes wait until a node is made, so that a long
/// inlined list is moved once.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Edit {
    HolesBefore(u32),
    Remove,
}

pub struct Shaper<'a, V: Values> {
    grammar: &'a Grammar,
    shapes: &'a Shapes,
    pub values: V,
    stack: Vec<V::Value>,
    edits: Vec<(u32, Edit)>,
    /// The end of the last token.
    end: u32,
}

impl<'a, V: Values> Shaper<'a, V> {
    pub fn new(grammar: &'a Grammar, shapes: &'a Shapes, values: V) -> Self {
        Self { grammar, shapes, values, stack: Vec::with_capacity(32), edits: Vec::new(), end: 0 }
    }

    /// The value of a complete parse from the rule `start`.
    pub fn finish(&mut self, start: RuleId) -> V::Value {
        if self.grammar.rules[start].is_inlined {
            let own =
                self.grammar.productions.iter().position(|production| production.rule == start);
            let kind = self.shapes.shapes[own.expect("it was just reduced")].kind;
            self.apply_edits(0);
            self.values.node(true, kind, (0, self.end), &mut self.stack, 0);
        }
        self.stack.pop().expect("the start rule leaves one value")
    }

    #[inline(never)]
    fn plan_edits(&mut self, production: ProductionId, frames: &[Frame<Mark>]) {
        let production = &self.grammar.productions[production];
        let (top, mut last_holes) = (self.stack.len() as u32, production.holes_after);
        for (at, (part, frame)) in production.parts.iter().zip(frames).enumerate() {
            let (first, next) =
                (frame.mark.first, frames.get(at + 1).map_or(top, |next| next.mark.first));
            if first == top {
                last_holes += part.holes_before;
            } else if part.holes_before > 0 && self.shapes.has_placeholders {
                self.edits.push((first, Edit::HolesBefore(part.holes_before)));
            }
            self.edits.extend((part.is_dropped && next > first).then_some((first, Edit::Remove)));
        }
        let last_holes = if self.shapes.has_placeholders { last_holes } else { 0 };
        self.stack.extend((0..last_holes).map(|_| self.values.placeholder()));
    }

    #[inline(never)]
    fn apply_edits(&mut self, first: u32) {
        let others = self.edits.iter().rposition(|edit| edit.0 < first).map_or(0, |at| at + 1);
        self.edits[others..].sort_unstable();
        // From the back, so that the places of the other edits stay true.
        if self.edits.len() - others <= 4 {
            for (at, edit) in self.edits.drain(others..).rev() {
                match edit {
                    Edit::Remove => drop(self.stack.remove(at as usize)),
                    Edit::HolesBefore(holes) => (0..holes)
                        .for_each(|_| self.stack.insert(at as usize, self.values.placeholder())),
                }
            }
            return;
        }
        let mut edits = self.edits.drain(others..).peekable();
        for (at, value) in (first..).zip(self.stack.split_off(first as usize)) {
            let mut value = Some(value);
            while let Some((_, edit)) = edits.next_if(|edit| edit.0 == at) {
                match edit {
                    Edit::HolesBefore(holes) => {
                        self.stack.extend((0..holes).map(|_| self.values.placeholder()))
                    }
                    Edit::Remove => value = None,
                }
            }
            self.stack.extend(value);
        }
    }
}

impl<V: Values> Events for Shaper<'_, V> {
    type Mark = Mark;
    type Error = Stop;
    const SKIPS_UNITS: bool = true;

    #[inline(always)]
    fn mark(&self, next: Token) -> Mark {
        Mark { first: self.stack.len() as u32, start: next.start as u32 }
    }

    #[inline(always)]
    fn shift(&mut self, token: Token, may_stay: bool) -> Result<(), Stop> {
        self.end = token.end as u32;
        self.values.token(token, may_stay, &mut self.stack);
        Ok(())
    }

    fn discard(&mut self, Mark { first, start }: Mark, error: &mut Token) {
        self.stack.truncate(first as usize);
        self.edits
            .truncate(self.edits.iter().rposition(|edit| edit.0 < first).map_or(0, |at| at + 1));
        error.start = start as usize;
    }

    #[inline(always)]
    fn reduce(
        &mut self,
        production: ProductionId,
        Mark { first, start }: Mark,
        parts: &[Frame<Mark>],
    ) -> Result<(), Stop> {
        let Shape { kind, outcome, is_edited } = self.shapes.shapes[production];
        if is_edited {
            self.plan_edits(production, parts);
        }
        if self.edits.last().is_some_and(|edit| edit.0 >= first) && outcome != Outcome::Inline {
            self.apply_edits(first);
        }
        let is_single = self.stack.len() == first as usize + 1;
        let is_wanted = outcome as u8 > u8::from(is_single);
        self.values.node(is_wanted, kind, (start, self.end), &mut self.stack, first as usize);
        Ok(())
    }
}
