//! The core's classes of characters.
//!
//! They are the automaton's classes, split further so that they also tell apart what the keywords
//! depend on: each character of a keyword, and word characters from others.

use super::automaton::{Automaton, CharRanges};
use super::keywords::KeywordTrie;
use super::limits::{MAX_CLASSES, too_large};
use lexloom_core::Result;

/// The class that stands for both ends of a text. It is class 0 in the automaton too.
pub const EDGE: usize = 0;
/// The class of bytes that are not UTF-8.
pub const BROKEN: usize = 1;

#[derive(Clone)]
pub struct Class {
    /// This is empty for [`EDGE`] and [`BROKEN`].
    pub chars: CharRanges,
    /// The automaton's class that this one is a part of.
    pub dfa_class: usize,
}

impl Class {
    /// Returns one of its characters. The rules and the keywords treat all of them alike.
    pub fn representative(&self) -> Option<u32> {
        self.chars.first().map(|&(first, _)| first)
    }
}

pub fn split(automaton: &Automaton, trie: &KeywordTrie) -> Result<Vec<Class>> {
    let keyword_chars: CharRanges = trie.alphabet().into_iter().map(|c| (c, c)).collect();
    if automaton.classes.len() + keyword_chars.len() > MAX_CLASSES {
        return Err(too_large());
    }
    // Word boundaries matter only at the end of a keyword.
    let word_chars = if keyword_chars.is_empty() { &[] } else { &automaton.word_chars[..] };

    let mut classes = vec![Class { chars: Vec::new(), dfa_class: EDGE }; BROKEN + 1];
    for (dfa_class, chars) in automaton.classes.iter().enumerate() {
        for &(c, _) in &keyword_chars {
            if contains(chars, c) {
                classes.push(Class { chars: vec![(c, c)], dfa_class });
            }
        }
        let rest = difference(chars, &keyword_chars);
        let outside_words = difference(&rest, word_chars);
        let inside_words = difference(&rest, &outside_words);
        for chars in [outside_words, inside_words] {
            if !chars.is_empty() {
                classes.push(Class { chars, dfa_class });
            }
        }
    }
    Ok(classes)
}

pub fn contains(ranges: &[(u32, u32)], c: u32) -> bool {
    let index = ranges.partition_point(|&(_, last)| last < c);
    ranges.get(index).is_some_and(|&(first, _)| first <= c)
}

/// The characters of `ranges` that are not in `removed`.
fn difference(ranges: &[(u32, u32)], removed: &[(u32, u32)]) -> CharRanges {
    let mut remainder = Vec::new();
    for &(mut first, last) in ranges {
        let overlapping = removed.partition_point(|&(_, hole_last)| hole_last < first);
        for &(hole_first, hole_last) in &removed[overlapping..] {
            if hole_first > last {
                break;
            }
            if first < hole_first {
                remainder.push((first, hole_first - 1));
            }
            first = hole_last + 1;
        }
        if first <= last {
            remainder.push((first, last));
        }
    }
    remainder
}

#[test]
fn difference_agrees_with_bit_sets() {
    let ranges_of = |bits: u32| {
        let mut ranges = CharRanges::new();
        for c in (0..6).filter(|c| bits >> c & 1 == 1) {
            match ranges.last_mut() {
                Some((_, last)) if *last + 1 == c => *last = c,
                _ => ranges.push((c, c)),
            }
        }
        ranges
    };
    for kept in 0..64 {
        for removed in 0..64 {
            let found = difference(&ranges_of(kept), &ranges_of(removed));
            assert_eq!(found, ranges_of(kept & !removed));
        }
    }
}
