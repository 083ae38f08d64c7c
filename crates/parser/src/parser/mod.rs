//! The public [`Parser`], which joins the tokens, a parsing algorithm and the tree shaper.

mod ambiguity;
mod builder;
mod compile;
mod contextual;
mod drive;
mod earley;
mod explain;
mod supplied;
mod tree;

pub use ambiguity::{Ambiguity, Reading};
pub use builder::{Algorithm, Builder};
pub use compile::{LarkRuntime, build_for_lark, check_terminals};
pub use contextual::ContextualLexer;
pub use drive::ParseInput;
pub use tree::{Node, Tree};

use crate::earley::Earley;
use crate::run::Program;
use crate::tokens::{Indenter, Vocabulary};
use crate::tree::{Evaluator, Shaper};
use crate::{Event, Grammar, Piece, StateId, Tables, TerminalId};
use lexloom_core::{Error, ErrorKind, Result, cancel, memory};
use lexloom_emit::dot::Graph;
use lexloom_lexer::Lexer;
use std::fmt;
use std::path::Path;
use std::sync::{Arc, OnceLock};

/// A parser, by LALR(1) or by Earley's algorithm. Any number of threads may parse with one at the same time.
///
/// If a parse fails at a syntax error, [`ParseError::of`](crate::ParseError::of) gives the details.
///
/// ```
/// use lexloom_parser::Parser;
///
/// let parser = Parser::new(r#"
///     list: "[" (WORD | list)* "]"
///     ?start: list
///     %import common.WORD
///     %ignore " "
/// "#)?;
/// let tree = parser.parse("[a [b c]]")?;
/// assert_eq!(tree.root().to_string(), r#"(list "a" (list "b" "c"))"#);
/// # Ok::<(), lexloom_parser::Error>(())
/// ```
pub struct Parser {
    grammar: Arc<Grammar>,
    pub(crate) engine: Engine,
    /// Matches the grammar's own terminals. There is none if the tokens come from elsewhere, or if
    /// Earley's algorithm matches them itself.
    pub(crate) contextual_lexer: Option<ContextualLexer>,
    /// The lexer that the caller gave, if any.
    lexer: Option<Arc<Lexer>>,
    /// It is built on first use, since most parsers never look a terminal up by name.
    vocabulary: OnceLock<Vocabulary>,
    /// The terminal [`Grammar::UNDEFINED`].
    undefined: TerminalId,
    pub(crate) indenter: Option<Indenter>,
    pub(crate) shaper: Shaper,
}

/// What finds the derivation of the tokens.
pub(crate) enum Engine {
    Lalr { tables: Arc<Tables>, program: Program },
    Earley(Box<Earley>),
}

impl Parser {
    /// Builds the parser of a grammar in Lark's language, which starts from the rule `start`.
    pub fn new(grammar: &str) -> Result<Self> {
        Self::builder().build(grammar)
    }

    /// Builds the parser of a grammar's file, in the language that the file's extension stands for.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        Self::builder().build_file(path)
    }

    /// A builder, for other start rules, import paths, indentation and so on.
    pub fn builder() -> Builder {
        Builder::default()
    }

    /// The grammar, expanded to plain productions.
    pub fn grammar(&self) -> &Grammar {
        &self.grammar
    }

    /// The algorithm that it was built for.
    pub fn algorithm(&self) -> Algorithm {
        match self.engine {
            Engine::Lalr { .. } => Algorithm::Lalr,
            Engine::Earley(_) => Algorithm::Earley,
        }
    }

    /// The LALR(1) states and their conflicts. For Earley's algorithm there are none of either.
    pub fn tables(&self) -> &Tables {
        match &self.engine {
            Engine::Lalr { tables, .. } => tables,
            Engine::Earley(earley) => &earley.no_tables,
        }
    }

    /// Every name that a [`Node`] can have: those of the terminals, and then those of the rules and
    /// aliases.
    pub fn names(&self) -> &[String] {
        self.shaper.names()
    }

    /// Parses `text` from the first start rule.
    pub fn parse<'a>(&'a self, text: &'a str) -> Result<Tree<'a>> {
        Tree::parse(self, text, ParseInput::new(text.into()))
    }

    /// Parses `text` from the rule `start`, which must be among [`Builder::starts`].
    pub fn parse_from<'a>(&'a self, start: &str, text: &'a str) -> Result<Tree<'a>> {
        let start = self.start_named(start)?;
        Tree::parse(self, text, ParseInput { start, ..ParseInput::new(text.into()) })
    }

    /// Computes the value of `text` without building a tree. `value_of` is called for each piece
    /// of the tree, children first.
    pub fn evaluate<V>(&self, text: &str, value_of: impl FnMut(Piece<V>) -> V) -> Result<V> {
        let evaluator = Evaluator::new(self.names(), text, value_of);
        let input = ParseInput::new(text.into());
        let (value, _) =
            memory::catch_out_of_memory(|| self.build_values(input, evaluator, &mut Vec::new()))??;
        Ok(value)
    }

    /// Parses `text`, and calls `on_event` for each shift and each reduction.
    pub fn events(&self, text: &str, mut on_event: impl FnMut(Event)) -> Result<()> {
        let input = ParseInput::new(text.into());
        memory::catch_out_of_memory(|| self.run(input, &mut on_event, &mut Vec::new()))?
    }

    /// Draws up to `max_nodes` states in Graphviz's language, with the conflicts marked.
    ///
    /// For Earley's algorithm these are the states that an LALR(1) parser of the grammar would have.
    /// The picture is empty if there would be too many to build.
    pub fn to_dot(&self, max_nodes: usize) -> String {
        if let Engine::Lalr { tables, .. } = &self.engine {
            return tables.to_dot(&self.grammar, max_nodes);
        }
        match cancel::ignore(|| Tables::new(&self.grammar)) {
            Ok(tables) => tables.to_dot(&self.grammar, max_nodes),
            Err(_) => Graph::new("", max_nodes).finish(),
        }
    }

    /// The state in which a parse from the start rule `name` begins.
    pub(crate) fn start_named(&self, name: &str) -> Result<StateId> {
        let names = self.grammar.starts.iter().map(|&rule| &*self.grammar.rules[rule].name);
        match names.clone().position(|start| start == name) {
            Some(index) => Ok(StateId::from_index(index)),
            None => Err(Error::new(ErrorKind::Invalid, format!("{name:?} is not a start rule"))
                .with_help(format!("this parser has {}", Vec::from_iter(names).join(", ")))),
        }
    }
}

impl fmt::Debug for Parser {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let productions = self.grammar.productions.len();
        match &self.engine {
            Engine::Lalr { tables, .. } => {
                write!(f, "Parser({productions} productions, {} states)", tables.states())
            }
            Engine::Earley(_) => write!(f, "Parser({productions} productions, Earley)"),
        }
    }
}
