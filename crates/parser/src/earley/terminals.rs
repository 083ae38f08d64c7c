//! Matches each terminal by itself, as Lark's dynamic lexer does.

use crate::tokens::{compile, parse_pattern, pattern_of};
use crate::{Grammar, Syntax, TerminalId};
use hashbrown::{DefaultHashBuilder, HashMap};
use indexmap::IndexSet;
use lexloom_core::{Error, Place, Result, Text};
use lexloom_scan::{Automaton, CharSet, Fault, Flags, Matcher, ScanError};

/// How the parser matches terminals.
#[derive(Clone, Copy)]
pub struct DynamicOptions {
    /// What patterns mean.
    pub syntax: Syntax,
    /// The flags that all patterns start with.
    pub flags: Flags,
    /// Whether a terminal also matches each prefix of its match that it would match alone. This is
    /// Lark's `dynamic_complete`.
    pub tries_prefixes: bool,
}

struct Terminal {
    name: String,
    /// The characters that a match may start with.
    first_chars: CharSet,
    /// Whether each of those is a whole match, so that no automaton is needed.
    is_one_char: bool,
    is_ignored: bool,
}

/// The terminals of a grammar, compiled into an automaton that has a mode for each.
pub struct DynamicTerminals {
    automaton: Automaton,
    terminals: Vec<Terminal>,
    /// For each pattern of the automaton, its terminal.
    owners: Vec<TerminalId>,
    pub(super) tries_prefixes: bool,
}

/// The terminals that may start with some character.
#[derive(PartialEq, Eq, Hash)]
pub struct Candidates {
    /// All of them, sorted. At the end of the text it is [`Grammar::END`] alone.
    pub all: Vec<TerminalId>,
    /// Those that are ignored.
    pub ignored: Vec<TerminalId>,
}

/// The scratch space for matching. It must be used with only one [`DynamicTerminals`].
pub struct Scanner {
    matcher: Matcher,
    prefix_matcher: Matcher,
    /// The distinct sets of candidates. A character's *class* is an index into them.
    classes: IndexSet<Candidates, DefaultHashBuilder>,
    ascii_classes: [u32; 128],
    other_classes: HashMap<u32, u32>,
}

impl Default for Scanner {
    fn default() -> Self {
        let at_end = Candidates { all: vec![Grammar::END], ignored: Vec::new() };
        Self {
            matcher: Matcher::default(),
            prefix_matcher: Matcher::default(),
            classes: [at_end].into_iter().collect(),
            ascii_classes: [Self::UNKNOWN; 128],
            other_classes: HashMap::new(),
        }
    }
}

impl Scanner {
    const END_CLASS: u32 = 0;
    const UNKNOWN: u32 = u32::MAX;

    /// Must be called before matching in another text.
    pub fn reset(&mut self) {
        self.matcher.reset();
    }

    #[inline(always)]
    pub fn candidates(&self, class: u32) -> &Candidates {
        &self.classes[class as usize]
    }
}

impl DynamicTerminals {
    /// Compiles the terminals of `grammar`. One that is only declared never matches.
    pub fn new(grammar: &Grammar, options: DynamicOptions) -> Result<Self> {
        let mut terminals = Vec::new();
        let mut patterns = Vec::new();
        let mut owners = Vec::new();
        let mut modes = Vec::new();
        for (id, definition) in grammar.terminal_ids().zip(&grammar.terminals) {
            let mut terminal = Terminal {
                name: definition.name.clone(),
                first_chars: CharSet::of([]),
                is_one_char: false,
                is_ignored: definition.is_ignored,
            };
            let mut mode = Vec::new();
            if definition.spelling.is_some() {
                let pattern = parse_pattern(grammar, id, options.syntax, options.flags, true)?;
                terminal.first_chars = pattern.first_chars();
                terminal.is_one_char = pattern.clone().into_set().is_some();
                if !terminal.is_one_char {
                    mode.push(patterns.len());
                    patterns.push(pattern.with_tag(owners.len() as u32));
                    owners.push(id);
                }
            }
            terminals.push(terminal);
            modes.push(mode);
        }
        let automaton = compile(patterns, modes, Vec::new())?;
        Ok(Self { automaton, terminals, owners, tries_prefixes: options.tries_prefixes })
    }

    #[inline(always)]
    pub(super) fn is_ignored(&self, terminal: TerminalId) -> bool {
        self.terminals[terminal].is_ignored
    }

    /// The class of the character at `at`, which may be the end of the text.
    #[inline(always)]
    pub(super) fn class_at(&self, scanner: &mut Scanner, text: Text, at: usize) -> u32 {
        if at >= text.len() {
            return Scanner::END_CLASS;
        }
        let (c, _) = text.char_at(at);
        match scanner.ascii_classes.get(c as usize) {
            Some(&class) if class != Scanner::UNKNOWN => class,
            _ => self.class_of(scanner, c),
        }
    }

    #[inline(never)]
    fn class_of(&self, scanner: &mut Scanner, c: u32) -> u32 {
        if let Some(&class) = scanner.other_classes.get(&c) {
            return class;
        }
        let ids = TerminalId::first(self.terminals.len());
        let all: Vec<_> = ids.filter(|&id| self.terminals[id].first_chars.contains(c)).collect();
        let ignored = all.iter().copied().filter(|&id| self.terminals[id].is_ignored).collect();
        let class = scanner.classes.insert_full(Candidates { all, ignored }).0 as u32;
        match scanner.ascii_classes.get_mut(c as usize) {
            Some(slot) => *slot = class,
            None => _ = scanner.other_classes.insert(c, class),
        }
        class
    }

    /// The end of the match of `terminal` at `at`, where it must be one of the candidates.
    #[inline(always)]
    pub(super) fn match_candidate(
        &self,
        scanner: &mut Scanner,
        text: Text,
        terminal: TerminalId,
        at: usize,
    ) -> Result<Option<usize>> {
        if self.terminals[terminal].is_one_char {
            return Ok(Some(at + text.char_at(at).1));
        }
        match scanner.matcher.match_at(&self.automaton, text, terminal.0, at) {
            Ok(found) => Ok(found.map(|(_, end)| end)),
            Err(fault) => Err(self.error(fault, text, at)),
        }
    }

    /// The ends of the shorter matches of `terminal` within its match from `start` to `end`. Lark
    /// matches against each prefix of that text, with nothing before or after it.
    pub(super) fn shorter_ends(
        &self,
        scanner: &mut Scanner,
        text: Text,
        terminal: TerminalId,
        (start, end): (usize, usize),
    ) -> Result<Vec<usize>> {
        let mut ends = Vec::new();
        let mut cut = text.floor_boundary(end - 1);
        while cut > start {
            scanner.prefix_matcher.reset();
            let prefix = text.slice(start..cut);
            match scanner.prefix_matcher.match_at(&self.automaton, prefix, terminal.0, 0) {
                Ok(found) => ends.extend(found.map(|(_, len)| start + len)),
                Err(fault) => return Err(self.error(fault, text, start)),
            }
            cut = text.floor_boundary(cut - 1);
        }
        ends.sort_unstable();
        ends.dedup();
        Ok(ends)
    }

    /// The longest match of any terminal at `at`, for an error's message.
    pub(super) fn any_match(
        &self,
        scanner: &mut Scanner,
        text: Text,
        at: usize,
    ) -> Result<Option<(TerminalId, usize)>> {
        let class = self.class_at(scanner, text, at);
        let mut longest = None;
        for terminal in scanner.candidates(class).all.clone() {
            if let Some(end) = self.match_candidate(scanner, text, terminal, at)?
                && longest.is_none_or(|(_, longest)| end > longest)
            {
                longest = Some((terminal, end));
            }
        }
        Ok(longest)
    }

    #[cold]
    fn error(&self, fault: Fault, text: Text, at: usize) -> Error {
        let name_of = |tag: u32| pattern_of(&self.terminals[self.owners[tag as usize]].name);
        ScanError { fault, span: at..at }.into_error(text, Place::START, name_of)
    }
}
