//! Lark's contextual lexer: it tries only the terminals that the LR parser's state can accept.

use crate::tokens::{
    MatchOptions, MatchState, SetId, Stop, TerminalMatcher, TerminalSet, TokenSource,
};
use crate::{Grammar, StateId, Tables, Token};
use lexloom_core::{Result, Text};

/// A matcher, and the set of terminals that it tries in each state.
pub struct ContextualLexer {
    matcher: TerminalMatcher,
    sets: Vec<SetId>,
}

impl ContextualLexer {
    /// `always_tried` holds the terminals that are tried even where the state has no action for
    /// them. If it holds all terminals, the result is Lark's basic lexer.
    pub(super) fn new(
        grammar: &Grammar,
        tables: &Tables,
        always_tried: &TerminalSet,
        options: &MatchOptions,
    ) -> Result<Self> {
        let sets = tables.state_ids().map(|state| {
            let mut set = always_tried.clone();
            tables.add_terminals(state, set.words_mut());
            set
        });
        let (matcher, sets) = TerminalMatcher::new(grammar, sets, options)?;
        Ok(Self { matcher, sets })
    }

    /// Lark's basic lexer, for a parser without states. It tries all terminals in `StateId(0)`.
    pub(super) fn basic(grammar: &Grammar, options: &MatchOptions) -> Result<Self> {
        let all = TerminalSet::new(grammar, grammar.terminal_ids());
        let (matcher, sets) = TerminalMatcher::new(grammar, [all], options)?;
        Ok(Self { matcher, sets })
    }

    /// The matcher.
    #[inline(always)]
    pub fn matcher(&self) -> &TerminalMatcher {
        &self.matcher
    }

    /// The terminals that are tried in `state`.
    #[inline(always)]
    pub fn set_of(&self, state: StateId) -> SetId {
        self.sets[state]
    }
}

/// The tokens of one text, for an LR parser.
pub struct ContextualTokens<'a> {
    pub lexer: &'a ContextualLexer,
    pub match_state: &'a mut MatchState,
    pub text: Text<'a>,
}

impl TokenSource<StateId> for ContextualTokens<'_> {
    type Error = Stop;

    #[inline(always)]
    fn next(&mut self, state: StateId) -> Result<Token, Stop> {
        self.lexer.matcher.next(self.match_state, self.text, self.lexer.set_of(state))
    }
}
