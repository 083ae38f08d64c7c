//! Finds the places where a text has several derivations.

use super::{Engine, ParseInput, Parser};
use crate::ProductionId;
use crate::earley::{Child, Chooser, Earley, FamilyId, Forest, NodeId};
use lexloom_core::cancel::Throttle;
use lexloom_core::{Error, ErrorKind, Result, memory};
use std::cmp::Reverse;
use std::ops::Range;

/// A part of a text that one rule can derive in several ways.
///
/// ```
/// use lexloom_parser::{Algorithm, Parser};
///
/// let grammar = "start: sum\nsum: sum \"+\" sum | /[0-9]/";
/// let parser = Parser::builder().algorithm(Algorithm::Earley).build(grammar)?;
/// assert!(parser.ambiguities("1+2")?.is_empty());
/// let found = parser.ambiguities("1+2+3")?;
/// assert_eq!((found[0].span.clone(), found[0].readings.len()), (0..5, 2));
/// # Ok::<(), lexloom_parser::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Ambiguity {
    /// The bytes that the readings cover. It may be only the first symbols of a production.
    pub span: Range<usize>,
    /// The ways to derive them, the best first.
    pub readings: Vec<Reading>,
}

/// One way to derive the text of an [`Ambiguity`].
///
/// ```
/// use lexloom_parser::{Algorithm, Parser};
///
/// let grammar = "start: sum\nsum: sum \"+\" sum | /[0-9]/";
/// let parser = Parser::builder().algorithm(Algorithm::Earley).build(grammar)?;
/// let chosen = &parser.ambiguities("1+2+3")?[0].readings[0];
/// assert_eq!(chosen.parts, [0..3, 3..4, 4..5]);
/// # Ok::<(), lexloom_parser::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reading {
    /// The production.
    pub production: ProductionId,
    /// The bytes that each of its symbols covers, as far as the ambiguity reaches.
    pub parts: Vec<Range<usize>>,
}

impl Parser {
    /// The places in the tree of `text` where another tree was possible, in the order of the text.
    ///
    /// It fails at a syntax error, and unless the parser uses Earley's algorithm.
    pub fn ambiguities(&self, text: &str) -> Result<Vec<Ambiguity>> {
        let Engine::Earley(earley) = &self.engine else {
            return Err(Error::new(
                ErrorKind::Invalid,
                "only Earley's algorithm finds ambiguities",
            ));
        };
        let input = ParseInput::new(text.into());
        self.check_input(input, true)?;
        memory::catch_out_of_memory(|| {
            let mut prepared = self.prepare(earley, input)?;
            prepared.goal.needs_spans = true;
            let forest = self.forest(earley, prepared, &mut Vec::new())?;
            let mut chooser = Chooser::new(earley, &forest);
            chooser.derive(&vec![true; self.grammar.productions.len()])?;
            let places = Places { earley, forest: &forest, text_len: text.len() };
            let mut throttle = Throttle::default();
            let mut found = Vec::new();
            for node in chooser.ambiguous_nodes().to_vec() {
                let mut readings = Vec::new();
                for family in chooser.ranked(node)? {
                    memory::push(&mut readings, places.reading(&mut chooser, family)?);
                    throttle.step()?;
                }
                memory::push(&mut found, Ambiguity { span: places.of_node(node), readings });
            }
            found.sort_by_key(|ambiguity| (ambiguity.span.start, Reverse(ambiguity.span.end)));
            Ok(found)
        })?
    }
}

/// Finds where the parts of a forest are in the text.
struct Places<'a> {
    earley: &'a Earley,
    forest: &'a Forest,
    text_len: usize,
}

impl Places<'_> {
    fn reading(&self, chooser: &mut Chooser, family: FamilyId) -> Result<Reading> {
        let mut family = self.forest.family(self.earley, family);
        let mut reading = Reading { production: family.production, parts: Vec::new() };
        loop {
            reading.parts.extend(family.right.map(|child| self.of_child(child)));
            let Some(left) = family.left else { break };
            family = self.forest.family(self.earley, chooser.best(left)?);
        }
        reading.parts.reverse();
        Ok(reading)
    }

    fn of_child(&self, child: Child) -> Range<usize> {
        match child {
            Child::Node(node) => self.of_node(node),
            Child::Token(index) => self.forest.tokens[index].start..self.forest.tokens[index].end,
        }
    }

    /// From the first token of a node to its last. An empty node stands before the next token.
    fn of_node(&self, node: NodeId) -> Range<usize> {
        let tokens = &self.forest.tokens;
        let (first, end) = self.forest.span(node);
        if self.earley.is_dynamic() {
            // The node may start with ignored text. The tokens are sorted by their starts.
            let next = tokens.get(tokens.partition_point(|token| token.start < first));
            return next.map_or(end, |token| token.start.min(end))..end;
        }
        let start = tokens.get(first).map_or(self.text_len, |token| token.start);
        start..if first < end { tokens[end - 1].end } else { start }
    }
}
