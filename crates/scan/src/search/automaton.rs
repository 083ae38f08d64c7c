//! Compiled rules, together with the scratch space for scanning with them.

use super::hooks::{ActionRunner, Hooks};
use super::scanner::Scanner;
use super::{ScanError, ScanState, parallel};
use crate::automaton::{CompiledRules, Dfa, Effect, Policy, Rules, TooLarge, Tuning, Unmatched};
use crate::kernel::{Input, StableInput, TokenSink};
use crate::sink::{ParallelSink, SinkSetup};
use crate::syntax::{Definitions, Flags, Pattern, Tag};
use lexloom_core::Text;
use lexloom_core::pool::Pool;
use std::fmt;

/// Compiled patterns that split a text into tokens. Any number of threads may scan with one at once.
///
/// ```
/// use lexloom_scan::{Automaton, Spans};
///
/// let automaton = Automaton::from_static_pattern(r"\w+|\W+");
/// let mut tokens = Spans::default();
/// automaton.scan_whole("one, two".into(), &mut tokens).unwrap();
/// assert_eq!(tokens.bounds(), [0, 3, 5, 8]);
/// ```
pub struct Automaton {
    pub(super) rules: CompiledRules,
    /// Scanners keep their lazy DFAs and their buffers from one text to the next.
    scanners: Pool<Scanner>,
}

impl Automaton {
    /// Compiles `rules`. States and tables are built later, when a scan needs them.
    pub fn new(rules: Rules) -> Result<Self, TooLarge> {
        Self::with_tuning(rules, Tuning::default())
    }

    /// Like [`Self::new`], with other sizes than the default ones.
    pub fn with_tuning(rules: Rules, tuning: Tuning) -> Result<Self, TooLarge> {
        Ok(Self { rules: CompiledRules::new(rules, tuning)?, scanners: Pool::default() })
    }

    /// An automaton whose tokens are the matches that Python's `findall` finds for `pattern`. It
    /// scans on the calling thread alone.
    pub fn for_findall(pattern: Pattern) -> Result<Self, TooLarge> {
        let rules =
            Rules { policy: Policy::First, unmatched: Unmatched::Skip, ..Rules::of_one(pattern) };
        Self::with_tuning(rules, Tuning { threads: Some(1), ..Tuning::default() })
    }

    /// An automaton for one native pattern that is a constant of the program. Panics if the pattern
    /// is invalid.
    pub fn from_static_pattern(source: &str) -> Self {
        let pattern = Pattern::parse(source, Flags::default(), &Definitions::default(), 0);
        Self::new(Rules::of_one(pattern.expect("the pattern is valid"))).expect("it is small")
    }

    /// Limits backtracking for each match and not for the whole scan, as Oniguruma does. A scan
    /// may then take quadratic time.
    pub fn limiting_each_match(mut self) -> Self {
        self.rules.nfa.limits_each_match = true;
        self
    }

    /// Empties `sink`, sends it the tokens from `state` on, and moves `state` past them. A large text
    /// is scanned on several threads.
    ///
    /// A text may arrive in parts. The scan of each then stops before the first token that the next
    /// part could change:
    ///
    /// ```
    /// use lexloom_scan::{Automaton, Input, ScanState, Spans, Text};
    ///
    /// let automaton = Automaton::from_static_pattern(r"\w+|\W+");
    /// let (mut state, mut tokens) = (ScanState::default(), Spans::default());
    /// let first_part = Input { is_complete: false, ..Text::from("one tw").into() };
    /// automaton.scan(first_part, &mut state, &mut tokens, &mut ()).unwrap();
    /// assert_eq!((tokens.ends(), state.position), (&[3, 4][..], 4));
    ///
    /// automaton.scan(Text::from("one two").into(), &mut state, &mut tokens, &mut ()).unwrap();
    /// assert_eq!(tokens.ends(), [7]);
    /// ```
    pub fn scan(
        &self,
        input: Input,
        state: &mut ScanState,
        sink: &mut impl ParallelSink,
        actions: &mut dyn ActionRunner,
    ) -> Result<(), ScanError> {
        let rules = &self.rules;
        let input = StableInput::new(&rules.alphabet, input);
        let uses_tables = rules.should_use_tables(input.text.len().saturating_sub(state.position));
        sink.begin(SinkSetup::new(rules, input.offset + state.position));
        let mut scanner = self.scanners.get();
        scanner.prepare(rules, uses_tables);
        let hooks = &mut Hooks::new(actions);
        parallel::scan(&mut scanner, &self.scanners, rules, &input, state, sink, hooks)
    }

    /// Like [`Self::scan`], for all of a complete text, with no actions.
    pub fn scan_whole(&self, text: Text, sink: &mut impl ParallelSink) -> Result<(), ScanError> {
        self.scan(text.into(), &mut ScanState::default(), sink, &mut ())
    }

    /// Adds all tokens of `input` to those in `sink`, on the calling thread alone and with no actions.
    #[inline]
    pub fn scan_serially(&self, input: Input, sink: &mut dyn TokenSink) -> Result<(), ScanError> {
        let rules = &self.rules;
        let input = StableInput::new(&rules.alphabet, input);
        let len = input.text.len();
        let mut scanner = self.scanners.get();
        scanner.prepare(rules, rules.should_use_tables(len));
        scanner.scan(rules, &input, &mut ScanState::default(), len, sink, &mut Hooks::new(&mut ()))
    }

    /// Whether any tag has an action.
    #[inline]
    pub fn has_actions(&self) -> bool {
        self.rules.has_actions
    }

    /// Whether any pattern runs on the backtracker.
    pub fn backtracks(&self) -> bool {
        self.rules.nfa.backtracks()
    }

    /// A bound on the characters before a token that a match can look at.
    pub fn lookbehind(&self) -> usize {
        self.rules.nfa.lookbehind
    }

    /// The effect of a tag.
    pub fn effect(&self, tag: u32) -> Effect {
        self.rules.effect(Tag(tag))
    }

    /// The tags of the patterns that need backtracking.
    pub fn backtracking_tags(&self) -> impl Iterator<Item = u32> {
        let patterns = self.rules.nfa.modes.iter().flat_map(|mode| &mode.backtracked);
        patterns.map(|pattern| pattern.entry.tag.0)
    }

    /// The tag of a pattern that tells a line feed at the end of the text from any other.
    pub fn final_newline_tag(&self) -> Option<u32> {
        let nfa = &self.rules.nfa;
        let pattern = nfa.owners[nfa.final_newline_test()? as usize].pattern;
        let mut entries = nfa.modes.iter().flat_map(|mode| &mode.entries);
        let entry = entries.find(|entry| nfa.owners[entry.pc as usize].pattern == pattern)?;
        Some(entry.tag.0)
    }

    /// The DFA, with up to `max_states` of its states explored, those nearest to the starts first.
    ///
    /// With `has_unmatched`, a character that nothing else matches is a match of
    /// [`UNMATCHED`](crate::UNMATCHED).
    pub fn dfa(&self, max_states: usize, has_unmatched: bool) -> Dfa {
        Dfa::explore(&self.rules, max_states, has_unmatched)
    }
}

impl fmt::Debug for Automaton {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Automaton")
            .field("tags", &self.rules.effects.len())
            .field("modes", &self.rules.nfa.modes.len())
            .finish_non_exhaustive()
    }
}
