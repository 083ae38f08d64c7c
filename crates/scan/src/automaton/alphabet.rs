//! Classes of characters that no pattern tells apart.
//!
//! The automaton steps on classes, never on UTF-8 bytes, so `\p{L}` costs one column and no states.

use super::{Inst, Nfa};
use crate::syntax::{CharSet, EDGE, FINAL_NEWLINE, LAST_CHAR};
use hashbrown::HashMap;
use std::sync::OnceLock;

pub type Class = u32;

pub struct Alphabet {
    /// The class of each ASCII character; these have the lowest numbers.
    pub ascii: [u8; 128],
    /// The class of a `\n` that ends the text, if a pattern tells it from others.
    pub final_newline: Option<Class>,
    /// The first character of each interval, rising, beside the interval's class.
    intervals: Vec<(u32, Class)>,
    /// A character of each class.
    samples: Vec<u32>,
    /// For each class, the first class that no lookbehind tells from it.
    contexts: Vec<Class>,
    pub looks_behind: bool,
    basic_plane: OnceLock<Box<[u8; 1 << 16]>>,
}

impl Alphabet {
    /// No character: it leaves the state as it is. Stands for UTF-8 continuation bytes and padding.
    pub const STAY: Class = 0;
    /// What lies beyond either end of the text.
    pub const EDGE: Class = 1;
    /// In a byte, stands for this class and all higher ones.
    pub const RARE: u8 = u8::MAX;

    /// The most classes that a row of transitions has.
    pub const WIDEST_ROW: Class = 256;

    pub fn new(nfa: &Nfa) -> Self {
        let (starts, parts) = partition(nfa);
        let mut samples = vec![EDGE, EDGE];
        let is_picky = |inst: &Inst| {
            let Inst::Ahead { set, .. } = *inst else { return false };
            let set = &nfa.sets[set as usize];
            set.contains(FINAL_NEWLINE) != set.contains('\n'.into())
        };
        let final_newline = nfa.insts.iter().any(is_picky).then(|| {
            samples.push(FINAL_NEWLINE);
            samples.len() as Class - 1
        });
        let mut classes = HashMap::new();
        let number = |(start, part): (u32, u32)| {
            let new_class = || {
                samples.push(start);
                samples.len() as Class - 1
            };
            (start, *classes.entry(part).or_insert_with(new_class))
        };
        let intervals: Vec<_> = starts.into_iter().zip(parts).map(number).collect();
        let mut ascii = [0; 128];
        paint(&intervals, &mut ascii);
        let contexts = contexts(nfa, &samples);
        let looks_behind = contexts.iter().any(|&context| context != contexts[0]);
        let basic_plane = OnceLock::new();
        Self { ascii, final_newline, intervals, samples, contexts, looks_behind, basic_plane }
    }

    pub fn len(&self) -> usize {
        self.samples.len()
    }

    pub fn row_len(&self) -> usize {
        self.len().min(Self::WIDEST_ROW as usize)
    }

    #[inline]
    pub fn class(&self, c: u32) -> Class {
        if let Some(&class) = self.ascii.get(c as usize) {
            return class.into();
        }
        match self.basic_plane.get().and_then(|plane| plane.get(c as usize)) {
            Some(&class) if class != Self::RARE => class.into(),
            _ => self.intervals[self.intervals.partition_point(|interval| interval.0 <= c) - 1].1,
        }
    }

    /// The characters of each class.
    pub fn sets(&self) -> Vec<CharSet> {
        let mut ranges = vec![Vec::new(); self.len()];
        let ends = self.intervals.iter().skip(1).map(|next| next.0 - 1).chain([LAST_CHAR]);
        self.intervals
            .iter()
            .zip(ends)
            .for_each(|(&(start, class), end)| ranges[class as usize].push((start, end)));
        ranges.into_iter().map(CharSet::from_iter).collect()
    }

    /// The class of `c` in one byte.
    pub fn symbol(&self, c: u32) -> u8 {
        narrow(self.class(c))
    }

    /// [`Self::symbol`] for each character below U+10000.
    pub fn basic_plane(&self) -> &[u8; 1 << 16] {
        self.basic_plane.get_or_init(|| {
            let mut plane = vec![0; 1 << 16];
            paint(&self.intervals, &mut plane);
            plane.try_into().expect("the length was just given")
        })
    }

    /// A character of the class, as a lookahead sees it.
    pub fn seen_ahead(&self, class: Class) -> u32 {
        self.samples[class as usize]
    }

    /// A character of the class.
    pub fn sample(&self, class: Class) -> u32 {
        as_taken(self.seen_ahead(class))
    }

    /// All that lookbehinds need to know about a character of this class.
    #[inline]
    pub fn context(&self, class: Class) -> Class {
        self.contexts[class as usize]
    }
}

fn as_taken(sample: u32) -> u32 {
    if sample == FINAL_NEWLINE { crate::syntax::NEWLINE } else { sample }
}

fn narrow(class: Class) -> u8 {
    class.min(Alphabet::RARE.into()) as u8
}

fn paint(intervals: &[(u32, Class)], table: &mut [u8]) {
    let mut end = table.len();
    for &(start, class) in intervals.iter().rev() {
        if let Some(cells) = table.get_mut(start as usize..end) {
            cells.fill(narrow(class));
            end = start as usize;
        }
    }
}

/// Cuts the characters into intervals, and labels alike those that every set treats alike.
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

    let mut parts = vec![0u32; starts.len()];
    // For each part, the part that its members in the current set move to.
    let mut moves = vec![0u32];
    for set in sets() {
        let first_new = moves.len() as u32;
        let mut at = 0;
        for &(low, high) in set {
            if starts.get(at + 1) != Some(&low) {
                at += starts[at..].partition_point(|&start| start < low);
            } else {
                at += 1;
            }
            while starts.get(at).is_some_and(|&start| start <= high) {
                let old = parts[at] as usize;
                if moves[old] < first_new {
                    moves[old] = moves.len() as u32;
                    moves.push(0);
                }
                parts[at] = moves[old];
                at += 1;
            }
        }
    }
    (starts, parts)
}

fn contexts(nfa: &Nfa, samples: &[u32]) -> Vec<Class> {
    let behind = |inst: &Inst| if let Inst::Behind { set, .. } = *inst { Some(set) } else { None };
    let mut sets: Vec<u32> = nfa.insts.iter().filter_map(behind).collect();
    sets.sort_unstable();
    sets.dedup();
    let mut firsts = HashMap::new();
    let context = |(class, &sample): (usize, &u32)| {
        let seen = sets.iter().map(|&set| nfa.sets[set as usize].contains(as_taken(sample)));
        *firsts.entry(seen.collect::<Vec<_>>()).or_insert(class as Class)
    };
    samples.iter().enumerate().map(context).collect()
}
