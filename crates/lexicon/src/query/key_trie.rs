//! Finding keys that may start anywhere, through a trie of them all.
//!
//! The trie is built once the searches since the last change have taken about as long as that will.

use super::{Ends, Found};
use crate::{KeyType, Lexicon};
use lexloom_core::memory::{self, reserve};
use lexloom_core::text::Units;
use lexloom_core::{Result, Text, with_units};
use lexloom_tables::Batch;
use lexloom_tables::trie::{NO_CHAR, Trie, WINDOW, Walks};
use lexloom_tables::words::ABSENT;
use std::hint::select_unpredictable;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Units that are searched without a trie in the time that it takes for one key.
const UNITS_A_KEY: usize = 8;
/// Ctrl-C is not heard while a trie is built, so larger lexicons do without.
const MOST_KEYS: usize = 1 << 21;
const MOST_BYTES: usize = 1 << 24;
/// Walks from all places stop at this depth, or repetitive keys would cost their length at each.
const DEPTH: usize = 32;
const UNSURE: u32 = u32::MAX;

#[derive(Default)]
pub struct Inside {
    searched: AtomicUsize,
    trie: OnceLock<KeyTrie>,
}

impl Inside {
    #[inline]
    pub fn forget(&mut self) {
        if *self.searched.get_mut() > 0 {
            *self = Self::default();
        }
    }

    /// The trie, if it has been paid for once `units` more are searched.
    pub fn trie(&self, lexicon: &Lexicon, units: usize) -> Result<Option<&KeyTrie>> {
        if self.trie.get().is_none() && lexicon.len() <= MOST_KEYS {
            let before = self.searched.fetch_add(units, Relaxed);
            if (before..before + units).contains(&(UNITS_A_KEY * (lexicon.len() + 16))) {
                KeyTrie::new(lexicon)?.into_iter().for_each(|trie| _ = self.trie.set(trie));
            }
        }
        Ok(self.trie.get())
    }
}

/// Each byte of a key of bytes is a character here.
pub struct KeyTrie {
    trie: Trie,
    values: Vec<i64>,
}

pub struct Scratch {
    walks: Walks,
    chars: [u32; WINDOW + DEPTH],
    places: [usize; WINDOW + DEPTH + 1],
    /// The length and the number of the longest key at each place, and a cell for no place.
    best: [(u32, u32); WINDOW + 1],
    taken: [u16; WINDOW],
}

impl Default for Scratch {
    fn default() -> Self {
        let walks = Walks::default();
        Self { walks, chars: [0; _], places: [0; _], best: [(0, 0); _], taken: [0; _] }
    }
}

impl KeyTrie {
    /// There is none for keys that are too many, or have lone surrogates.
    fn new(lexicon: &Lexicon) -> Result<Option<Self>> {
        let (mut keys, mut values) = (Batch::default(), Vec::new());
        for entry in lexicon.range([0], None::<&str>) {
            let (key, value) = entry?;
            match lexicon.key_type() {
                _ if keys.parts().0.len() + key.len() > MOST_BYTES => return Ok(None),
                Some(KeyType::Bytes) => keys.push_text(Text::Latin1(key)),
                _ if str::from_utf8(key).is_ok() => keys.push([key]),
                _ => return Ok(None),
            }
            memory::push(&mut values, value);
        }
        let numbers = Vec::from_iter(0..values.len() as u32);
        Ok(Some(Self { trie: Trie::new(&keys, &numbers, |_, _, _| {}), values }))
    }

    /// Adds the keys that start in the first characters of `starts`. Says where to go on, and
    /// whether a key too long for the walks may start there.
    pub fn find(
        &self,
        (text, ends): (Text, Ends),
        starts: Range<usize>,
        scratch: &mut Scratch,
        found: &mut Vec<Found>,
    ) -> (usize, bool) {
        let text = match (ends, text) {
            (Ends::Units, Text::Utf8(bytes)) => Text::Latin1(bytes),
            _ => text,
        };
        let len = with_units!(text, units => scratch.read(units, starts));
        self.walk(len, scratch);
        let Scratch { places, best, taken, .. } = scratch;
        let (mut at, mut count) = (0, 0);
        while at < len && best[at].0 != UNSURE {
            taken[count % WINDOW] = at as u16;
            count += usize::from(best[at].1 != ABSENT);
            at += best[at].0 as usize;
        }
        reserve(found, count);
        found.extend(taken[..count].iter().map(|&start| {
            let (start, (len, key)) = (usize::from(start), best[usize::from(start)]);
            (places[start], places[start + len as usize], self.values[key as usize])
        }));
        (places[at], at < len)
    }

    #[inline(never)]
    fn walk(&self, len: usize, Scratch { walks, chars, best, .. }: &mut Scratch) {
        walks.begin(&self.trie, &chars[..len], |start, key| best[start] = (1, key));
        for depth in 1..DEPTH {
            if walks.are_over() {
                return;
            }
            // The nodes near the root stay in the cache.
            if depth > 1 {
                walks.prefetch(&self.trie, &chars[depth..]);
            }
            walks.step(&self.trie, &chars[depth..], |start, key| {
                best[select_unpredictable(key == ABSENT, WINDOW, start % WINDOW)] =
                    (depth as u32 + 1, key);
            });
        }
        walks.starts().for_each(|start| best[start].0 = UNSURE);
    }
}

impl Scratch {
    /// Decodes a window and what the walks may reach after it. Gives the window's length.
    #[inline(always)]
    fn read(&mut self, units: impl Units, starts: Range<usize>) -> usize {
        let (mut at, mut len) = (starts.start, 0);
        while len < WINDOW + DEPTH && at < units.end() {
            let (c, width) = units.char_at(at);
            (self.chars[len], self.places[len]) = (c, at);
            (at, len) = (at + width, len + 1);
        }
        self.places[len] = at;
        self.chars[len..].first_mut().into_iter().for_each(|after| *after = NO_CHAR);
        self.places[..len.min(WINDOW)].partition_point(|&place| place < starts.end)
    }
}
