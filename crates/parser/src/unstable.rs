//! What only Lexloom's own bindings and benchmarks need. Any release may change it.

pub use crate::earley::{
    Child, Chooser, Derivation, DerivationStep, Earley, Family, FamilyId, Forest, Goal, Halt,
    NodeId, Rejection, TokenRun, WaitingItem,
};
pub use crate::parser::{
    ContextualLexer, LarkRuntime, ParseInput, build_for_lark, check_terminals,
};
pub use crate::pictures::Picture;
pub use crate::run::{Fed, Frame, Listener, Machine};
pub use crate::tokens::{
    Indented, Indenter, MatchOptions, MatchState, SetId, Stop, Supplied, TerminalMatcher,
    TerminalSet, TokenSource,
};
pub use crate::tree::{Cell, ChildRole, Nodes, Outcome, ShapeOptions, Shaper, TreeBuilder};

use crate::parser::Engine;
use crate::{ParseError, Parser, StateId, TerminalId, Token};
use lexloom_core::{Error, Result, Text};
use lexloom_lexer::unstable::Tag;
use lexloom_lexer::{Columns, Lexer};

/// The parts of a [`Parser`], and the calls on it that take text in any encoding.
#[derive(Clone, Copy)]
pub struct Internals<'a>(pub &'a Parser);

impl<'a> Internals<'a> {
    /// The lexer for the grammar's own terminals, unless the tokens come from elsewhere.
    #[inline(always)]
    pub fn contextual_lexer(self) -> Option<&'a ContextualLexer> {
        self.0.contextual_lexer.as_ref()
    }

    /// The parser by Earley's algorithm, if that is the one in use.
    #[inline]
    pub fn earley(self) -> Option<&'a Earley> {
        match &self.0.engine {
            Engine::Earley(earley) => Some(earley),
            Engine::Lalr { .. } => None,
        }
    }

    /// The indenter, if the parser was built with one.
    #[inline(always)]
    pub fn indenter(self) -> Option<&'a Indenter> {
        self.0.indenter.as_ref()
    }

    /// The shaper of the parser's trees.
    #[inline(always)]
    pub fn shaper(self) -> &'a Shaper {
        &self.0.shaper
    }

    /// An LR driver whose stack holds `states`, unless they are no states of this parser.
    #[inline]
    pub fn machine<M: Copy + Default>(self, states: &[StateId]) -> Option<Machine<'a, M>> {
        self.0.machine(states)
    }

    /// The state in which a parse from the start rule `name` begins.
    pub fn start_named(self, name: &str) -> Result<StateId> {
        self.0.start_named(name)
    }

    /// Builds a tree. The errors that the grammar recovers from are added to `errors`.
    #[inline]
    pub fn parse(self, input: ParseInput, errors: &mut Vec<ParseError>) -> Result<Nodes> {
        self.0.build_nodes(input, errors)
    }

    /// Puts the `errors` of one parse of `text` into words.
    pub fn explain(self, text: Text<'a>, errors: &'a [ParseError]) -> impl Iterator<Item = Error> {
        self.0.explain_all(text, errors)
    }

    /// Prepares to draw the cell `root` of the tree of `text`.
    pub fn picture(self, text: Text<'a>, nodes: &'a Nodes, root: usize) -> Picture<'a> {
        Picture { shaper: &self.0.shaper, nodes, root, text }
    }

    /// Fails unless each token has a terminal that a lexer could give, and lies within `len` units.
    pub fn check_tokens(self, tokens: &[Token], len: usize) -> Result<()> {
        self.0.check_tokens(tokens, |token| token.start <= token.end && token.end <= len)
    }

    /// The terminal of a token of `lexer`, given its tag and its text.
    pub fn terminal_of(self, lexer: &Lexer, tag: Tag, text: &str) -> TerminalId {
        self.0.vocabulary().of_token(lexer, tag, text.as_bytes())
    }

    /// Converts the tokens that `lexer` found in `text` to tokens of the grammar.
    pub fn translate(self, lexer: &Lexer, text: Text, columns: &Columns) -> Result<Vec<Token>> {
        self.0.vocabulary().translate(lexer, text, columns)
    }
}
