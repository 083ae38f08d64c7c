//! A grammar with all that it takes to parse text.

mod builder;
mod explain;
mod supplied;

pub use builder::Builder;
pub use explain::Failure;

use crate::tokens::Vocabulary;
use crate::tree::{Evaluator, Shaper, Shapes, Values};
use crate::{
    Event, Events, Grammar, Indenter, Machine, Mistake, Nodes, Picture, Piece, Program, Scanner,
    Stop, Supplied, Tables, Tree,
};
use crate::{StateId, TerminalId};
use lexloom_core::memory;
use lexloom_core::{Error, ErrorKind, Result, Text};
use lexloom_lexer::Lexer;
use std::marker::PhantomData;
use std::path::Path;
use std::sync::{Arc, OnceLock};

/// An LALR(1) parser. Any number of threads may parse with one at a time.
pub struct Parser {
    grammar: Grammar,
    tables: Tables,
    /// For the grammar's own terminals, unless its tokens come from elsewhere.
    scanner: Option<Scanner>,
    lexer: Option<Arc<Lexer>>,
    vocabulary: OnceLock<Vocabulary>,
    undefined: TerminalId,
    indenter: Option<Indenter>,
    program: Program,
    shapes: Shapes,
}

impl Parser {
    /// The parser of a grammar in Lark's language, which starts from the rule `start`.
    pub fn new(grammar: &str) -> Result<Self> {
        Self::builder().build(grammar)
    }

    /// As [`Self::new`], for a grammar's file in the language that its ending stands for.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        Self::builder().build_file(path)
    }

    /// For other start rules, import paths, indentation and so on.
    pub fn builder() -> Builder {
        Builder::default()
    }

    /// The grammar, in plain productions.
    pub fn grammar(&self) -> &Grammar {
        &self.grammar
    }

    /// Its states and conflicts.
    pub fn tables(&self) -> &Tables {
        &self.tables
    }

    /// The name of each [`Cell::kind`](crate::Cell::kind): the terminals, then the rules and aliases.
    pub fn names(&self) -> &[String] {
        &self.shapes.names
    }

    /// The tree of `text`.
    pub fn parse<'a>(&'a self, text: &'a str) -> Result<Tree<'a>> {
        self.tree(text, None, 0)
    }

    /// As [`Self::parse`], from another of the start rules.
    pub fn parse_from<'a>(&'a self, start: &str, text: &'a str) -> Result<Tree<'a>> {
        self.tree(text, None, self.start_named(start)?)
    }

    /// The rank of a start rule.
    pub fn start_named(&self, name: &str) -> Result<u32> {
        let names = self.grammar.starts.iter().map(|&rule| &*self.grammar.rules[rule].name);
        names.clone().position(|start| start == name).map(|rank| rank as u32).ok_or_else(|| {
            let error = Error::new(ErrorKind::Invalid, format!("{name:?} is not a start rule"));
            error.with_help(format!("this parser has {}", Vec::from_iter(names).join(", ")))
        })
    }

    /// The value of `text`. `value_of` is asked about each piece of the tree, children first, and no
    /// tree is built.
    pub fn evaluate<V>(&self, text: &str, value_of: impl FnMut(Piece<V>) -> V) -> Result<V> {
        let evaluator = Evaluator { names: self.names(), text, value_of, value: PhantomData };
        let shape = || self.shape((text.into(), None), 0, evaluator, &mut Vec::new());
        Ok(memory::catch_out_of_memory(shape)??.0)
    }

    /// Tells `hear` of each shift and each reduction.
    pub fn events(&self, text: &str, mut hear: impl FnMut(Event)) -> Result<()> {
        let run = || self.run((text.into(), None), 0, &mut hear, &mut Vec::new());
        Ok(memory::catch_out_of_memory(run)??)
    }

    /// The cells of the tree of a text in any encoding, from the start rule of rank `start`.
    pub fn parse_text(&self, text: Text, start: u32) -> Result<Nodes, Failure> {
        self.parse_input((text, None), start, &mut Vec::new())
    }

    /// As [`Self::parse_text`], perhaps with ready tokens. Errors that the grammar recovers from go
    /// to `mistakes`.
    pub fn parse_input(
        &self,
        input: (Text, Option<Supplied>),
        start: u32,
        mistakes: &mut Vec<Mistake>,
    ) -> Result<Nodes, Failure> {
        memory::catch_out_of_memory(|| {
            let nodes = Nodes::for_text(input.0.len());
            let (root, nodes) = self.shape(input, start, nodes, mistakes)?;
            Ok(nodes.finish(root).ok_or_else(too_large)?)
        })?
    }

    /// Its states in Graphviz's language, with the conflicts marked.
    pub fn to_dot(&self, max_nodes: usize) -> String {
        self.tables.to_dot(&self.grammar, max_nodes)
    }

    /// Draws the cell `root` of what [`Self::parse_text`] made of `text`.
    pub fn picture<'a>(&'a self, text: Text<'a>, nodes: &'a Nodes, root: usize) -> Picture<'a> {
        Picture { shapes: &self.shapes, nodes, root, text }
    }

    fn tree<'a>(&'a self, text: &'a str, tokens: Option<Supplied>, start: u32) -> Result<Tree<'a>> {
        let mut mistakes = Vec::new();
        let nodes = self.parse_input((text.into(), tokens), start, &mut mistakes)?;
        Ok(Tree { parser: self, shapes: &self.shapes, text, nodes, mistakes })
    }

    #[inline]
    fn shape<V: Values>(
        &self,
        input: (Text, Option<Supplied>),
        start: u32,
        values: V,
        mistakes: &mut Vec<Mistake>,
    ) -> Result<(V::Value, V), Failure> {
        u32::try_from(input.0.len()).map_err(|_| too_large())?;
        let mut shaper = Shaper::new(&self.grammar, &self.shapes, values);
        self.run(input, start, &mut shaper, mistakes)?;
        Ok((shaper.finish(self.grammar.starts[start as usize]), shaper.values))
    }

    #[inline]
    fn run<E>(
        &self,
        (text, supplied): (Text, Option<Supplied>),
        start: u32,
        events: &mut E,
        mistakes: &mut Vec<Mistake>,
    ) -> Result<(), Failure>
    where
        E: Events<Mark: Default, Error = Stop>,
    {
        assert!(
            (start as usize) < self.grammar.starts.len(),
            "there is no start rule of that rank"
        );
        let scanner = match (supplied, &self.scanner) {
            (None, Some(scanner)) => scanner,
            (Some(supplied), _) => {
                return self.run_supplied((text, supplied), start, events, mistakes);
            }
            (None, None) => {
                let (tokens, fault) = self.lex(text)?;
                let supplied = Supplied { tokens: &tokens, fault: fault.as_ref() };
                return self.run_supplied((text, supplied), start, events, mistakes);
            }
        };
        let mut machine =
            Machine::new(&self.program, &[StateId(start)]).expect("each start rule has a state");
        let mut reading = scanner.begin(0);
        let tokens = scanner.tokens(&mut reading, text);
        let result = match &self.indenter {
            None => machine.run(tokens, events),
            Some(indenter) => machine.run(indenter.over(text, tokens), events),
        };
        scanner.end(reading);
        result.map_err(|stop| self.failure(stop, text, machine.expected()))
    }
}

impl std::fmt::Debug for Parser {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "Parser({} productions, {} states)",
            self.grammar.productions.len(),
            self.tables.states()
        )
    }
}

fn too_large() -> Error {
    Error::new(
        ErrorKind::Invalid,
        format!("a text may have {} units, and a tree as many nodes", u32::MAX),
    )
}
