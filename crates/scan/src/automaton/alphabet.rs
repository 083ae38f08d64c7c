//! Equivalence classes of characters: two characters share a class if no pattern tells them apart.
//!
//! The automaton steps on classes and never on the bytes of UTF-8, so `\p{L}` costs one column and
//! no states. A *symbol* is a class stored in one byte, which is how the kernel holds it.

use super::nfa::{Inst, Nfa};
use crate::syntax::{CharSet, EDGE, FINAL_NEWLINE, LAST_CHAR, NEWLINE};
use hashbrown::HashMap;
use std::sync::OnceLock;

/// The number of a class.
pub type Class = u32;

/// A range of characters of one class. It ends where the next interval starts.
#[derive(Clone, Copy)]
struct Interval {
    start: u32,
    class: Class,
}

pub struct Alphabet {
    /// The class of each ASCII character. Classes are numbered in the order of their first
    /// characters, so these always fit in a byte.
    pub ascii: [u8; 128],
    /// The class of a `\n` that ends the text, if a pattern tells it from other `\n`s.
    pub final_newline: Option<Class>,
    /// Intervals that cover all characters, in rising order.
    intervals: Vec<Interval>,
    /// One character of each class.
    samples: Vec<u32>,
    /// The result of [`Self::context`] for each class.
    contexts: Vec<Class>,
    /// Whether any assertion depends on the previous character.
    pub looks_behind: bool,
    basic_plane: OnceLock<Box<[u8; 1 << 16]>>,
}

impl Alphabet {
    /// The class of no character, which leaves every state as it is. It stands for the continuation
    /// bytes of UTF-8, and pads a block.
    pub const FILLER: Class = 0;
    /// The class of what lies beyond either end of the text.
    pub const EDGE: Class = 1;
    /// The symbol that stands for the class 255 and for all higher ones.
    pub const OVERFLOW: u8 = u8::MAX;

    /// The most classes that a row of transitions has columns for.
    pub const MAX_ROW_LEN: Class = 256;

    pub fn new(nfa: &Nfa) -> Self {
        // The samples of the two classes that hold no character.
        let mut samples = vec![EDGE, EDGE];
        let mut final_newline = None;
        if nfa.final_newline_test().is_some() {
            final_newline = Some(samples.len() as Class);
            samples.push(FINAL_NEWLINE);
        }
        let (starts, labels) = partition(nfa);
        let mut class_of_label = HashMap::new();
        let mut intervals = Vec::with_capacity(starts.len());
        for (start, label) in starts.into_iter().zip(labels) {
            let class = *class_of_label.entry(label).or_insert_with(|| {
                samples.push(start);
                samples.len() as Class - 1
            });
            intervals.push(Interval { start, class });
        }
        let mut ascii = [0; 128];
        fill_with_symbols(&intervals, &mut ascii);
        let contexts = contexts(nfa, &samples);
        let looks_behind = contexts.iter().any(|&context| context != contexts[0]);
        let basic_plane = OnceLock::new();
        Self { ascii, final_newline, intervals, samples, contexts, looks_behind, basic_plane }
    }

    /// The number of classes.
    pub fn len(&self) -> usize {
        self.samples.len()
    }

    /// The number of columns in a row of transitions, which is also the number of symbols.
    pub fn row_len(&self) -> usize {
        self.len().min(Self::MAX_ROW_LEN as usize)
    }

    #[inline]
    pub fn class(&self, c: u32) -> Class {
        if let Some(&class) = self.ascii.get(c as usize) {
            return class.into();
        }
        match self.basic_plane.get().and_then(|plane| plane.get(c as usize)) {
            Some(&class) if class != Self::OVERFLOW => class.into(),
            _ => {
                let next = self.intervals.partition_point(|interval| interval.start <= c);
                self.intervals[next - 1].class
            }
        }
    }

    /// The characters of each class.
    pub fn sets(&self) -> Vec<CharSet> {
        let mut ranges = vec![Vec::new(); self.len()];
        let lasts = self.intervals.iter().skip(1).map(|next| next.start - 1).chain([LAST_CHAR]);
        for (interval, last) in self.intervals.iter().zip(lasts) {
            ranges[interval.class as usize].push((interval.start, last));
        }
        ranges.into_iter().map(CharSet::from_iter).collect()
    }

    pub fn symbol(&self, c: u32) -> u8 {
        to_symbol(self.class(c))
    }

    /// The symbol of each character below U+10000. The table is built on first use.
    pub fn basic_plane(&self) -> &[u8; 1 << 16] {
        self.basic_plane.get_or_init(|| {
            let mut plane = vec![0; 1 << 16];
            fill_with_symbols(&self.intervals, &mut plane);
            plane.try_into().expect("the length was just given")
        })
    }

    /// A character of the class, as a lookahead sees it. That may be [`FINAL_NEWLINE`].
    pub fn sample_ahead(&self, class: Class) -> u32 {
        self.samples[class as usize]
    }

    /// A character of the class.
    pub fn sample(&self, class: Class) -> u32 {
        as_consumed(self.sample_ahead(class))
    }

    /// The lowest class that no lookbehind tells from `class`. A state of the DFA remembers only
    /// this much about the previous character, which keeps the states few.
    #[inline]
    pub fn context(&self, class: Class) -> Class {
        self.contexts[class as usize]
    }
}

/// Only a lookahead can tell a final `\n` from any other.
fn as_consumed(sample: u32) -> u32 {
    if sample == FINAL_NEWLINE { NEWLINE } else { sample }
}

fn to_symbol(class: Class) -> u8 {
    class.min(Alphabet::OVERFLOW.into()) as u8
}

/// Writes the symbol of each character that `table` has room for.
fn fill_with_symbols(intervals: &[Interval], table: &mut [u8]) {
    let mut end = table.len();
    for &Interval { start, class } in intervals.iter().rev() {
        if let Some(cells) = table.get_mut(start as usize..end) {
            cells.fill(to_symbol(class));
            end = start as usize;
        }
    }
}

/// Cuts the characters into intervals that no set of `nfa` divides. Returns the start and a label of
/// each. Two intervals have the same label if every set holds both of them or neither.
fn partition(nfa: &Nfa) -> (Vec<u32>, Vec<u32>) {
    let literal =
        |inst: &Inst| if let Inst::Char { c, .. } = *inst { Some([(c, c)]) } else { None };
    let mut literals: Vec<_> = nfa.insts.iter().filter_map(literal).collect();
    literals.sort_unstable();
    literals.dedup();
    let sets =
        || nfa.sets.iter().map(|set| set.ranges()).chain(literals.iter().map(|set| &set[..]));

    let mut starts: Vec<u32> = sets().flatten().flat_map(|&(low, high)| [low, high + 1]).collect();
    starts.retain(|&start| start <= LAST_CHAR);
    starts.sort();
    starts.dedup();

    // This is partition refinement: each set in turn gives new labels to the intervals inside it.
    let mut labels = vec![0u32; starts.len()];
    // For each label, the one that replaces it. An entry below `first_new` is from an earlier set.
    let mut replacements = vec![0u32];
    for set in sets() {
        let first_new = replacements.len() as u32;
        let mut index = 0;
        for &(low, high) in set {
            // A range usually starts one interval after the last one ended, which saves a search.
            if starts.get(index + 1) == Some(&low) {
                index += 1;
            } else {
                index += starts[index..].partition_point(|&start| start < low);
            }
            while starts.get(index).is_some_and(|&start| start <= high) {
                let old = labels[index] as usize;
                if replacements[old] < first_new {
                    replacements[old] = replacements.len() as u32;
                    replacements.push(0);
                }
                labels[index] = replacements[old];
                index += 1;
            }
        }
    }
    (starts, labels)
}

/// For each class, the lowest class that is in the sets of the same lookbehinds.
fn contexts(nfa: &Nfa, samples: &[u32]) -> Vec<Class> {
    let behind = |inst: &Inst| if let Inst::Behind { set, .. } = *inst { Some(set) } else { None };
    let mut sets: Vec<u32> = nfa.insts.iter().filter_map(behind).collect();
    sets.sort_unstable();
    sets.dedup();
    let mut lowest_classes = HashMap::new();
    let context = |(class, &sample): (usize, &u32)| {
        let is_in = |&set: &u32| nfa.sets[set as usize].contains(as_consumed(sample));
        let memberships: Vec<bool> = sets.iter().map(is_in).collect();
        *lowest_classes.entry(memberships).or_insert(class as Class)
    };
    samples.iter().enumerate().map(context).collect()
}
