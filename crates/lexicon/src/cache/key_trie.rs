//! A trie of all keys, for searches in which a key may start at any character.
//!
//! The trie cannot be updated, so any change to the lexicon drops it. It is built again once the
//! searches since that change have taken about as long as building it will.

use crate::boundaries::Boundaries;
use crate::key::{Found, KeyType};
use crate::storage::{Entries, Store};
use lexloom_core::memory::{self, reserve};
use lexloom_core::text::Units;
use lexloom_core::{Result, Text, with_units};
use lexloom_tables::Batch;
use lexloom_tables::trie::{NO_CHAR, Trie, WINDOW, Walks};
use lexloom_tables::word_table::ABSENT;
use std::hint::select_unpredictable;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The code units that are searched without a trie in the time that adding one key to it takes.
const UNITS_PER_KEY: usize = 8;
/// Building a trie cannot be cancelled, so a lexicon with more keys or bytes than these has none.
const MAX_KEYS: usize = 1 << 21;
const MAX_BYTES: usize = 1 << 24;
/// The walks stop at this depth. Otherwise a long, repetitive key would cost its whole length at
/// each character of a repetitive text.
const MAX_DEPTH: usize = 32;

#[derive(Default)]
pub struct LazyKeyTrie {
    /// The code units that have been searched without a trie since the last change.
    searched: AtomicUsize,
    trie: OnceLock<KeyTrie>,
}

impl LazyKeyTrie {
    #[inline]
    pub fn invalidate(&mut self) {
        if *self.searched.get_mut() > 0 {
            *self = Self::default();
        }
    }

    /// The trie, if it exists or a search of `units` more code units makes it worth building.
    /// `store` has `key_count` keys of `key_type`.
    pub fn get(
        &self,
        store: &Store,
        key_count: usize,
        key_type: Option<KeyType>,
        units: usize,
    ) -> Result<Option<&KeyTrie>> {
        if self.trie.get().is_none() && key_count <= MAX_KEYS {
            // Only the search that crosses the threshold builds, so no thread waits for another,
            // and keys that allow no trie are tried only once.
            let threshold = UNITS_PER_KEY * (key_count + 16);
            let before = self.searched.fetch_add(units, Relaxed);
            if (before..before + units).contains(&threshold)
                && let Some(trie) = KeyTrie::new(store, key_type)?
            {
                _ = self.trie.set(trie);
            }
        }
        Ok(self.trie.get())
    }
}

/// If the keys are bytes, the trie treats each byte as a Latin-1 character.
pub struct KeyTrie {
    /// Maps each key to its index in `values`.
    trie: Trie,
    values: Vec<i64>,
}

/// How far one call of [`KeyTrie::find_in_window`] has come.
pub struct WindowEnd {
    /// The offset in the text where the search must go on.
    pub next: usize,
    /// Whether a key that is too long for the walks may start at `next`. The trie cannot pass such
    /// a place, so the caller must search there by other means.
    pub is_too_deep: bool,
}

/// The longest key that starts at one character of a window.
#[derive(Clone, Copy)]
struct Longest {
    /// Its length in characters. This is 1 if there is no key, and [`Self::TOO_DEEP`] if the walk
    /// was stopped at [`MAX_DEPTH`].
    len: u32,
    /// Its index in [`KeyTrie::values`], or [`ABSENT`].
    key: u32,
}

impl Longest {
    const TOO_DEEP: u32 = u32::MAX;
}

/// The buffers for one window of a text.
pub struct Scratch {
    walks: Walks,
    /// The window's characters, and those after it that a walk can reach.
    chars: [u32; WINDOW + MAX_DEPTH],
    /// The offset of each of those characters in the text, and the offset after the last.
    offsets: [usize; WINDOW + MAX_DEPTH + 1],
    /// The extra cell at the end absorbs the writes of walks that are not at a key, so that a step
    /// needs no branch.
    longest: [Longest; WINDOW + 1],
    /// The characters at which the chosen matches start.
    match_starts: [u16; WINDOW],
}

impl Default for Scratch {
    fn default() -> Self {
        Self {
            walks: Walks::default(),
            chars: [0; _],
            offsets: [0; _],
            longest: [Longest { len: 0, key: 0 }; _],
            match_starts: [0; _],
        }
    }
}

impl Scratch {
    /// Decodes the characters from `starts.start` on. Returns how many of them make up the window,
    /// which has at most [`WINDOW`] and ends before `starts.end`.
    #[inline(always)]
    fn decode(&mut self, units: impl Units, starts: Range<usize>) -> usize {
        let mut offset = starts.start;
        let mut len = 0;
        while len < WINDOW + MAX_DEPTH && offset < units.end() {
            let (c, width) = units.char_at(offset);
            self.chars[len] = c;
            self.offsets[len] = offset;
            offset += width;
            len += 1;
        }
        self.offsets[len] = offset;
        // This ends each walk that reaches the end of the text.
        if let Some(after_last) = self.chars.get_mut(len) {
            *after_last = NO_CHAR;
        }
        self.offsets[..len.min(WINDOW)].partition_point(|&offset| offset < starts.end)
    }
}

impl KeyTrie {
    /// Returns `None` if the keys have too many bytes, or a text key has a lone surrogate.
    fn new(store: &Store, key_type: Option<KeyType>) -> Result<Option<Self>> {
        let mut keys = Batch::default();
        let mut values = Vec::new();
        // The range starts after the empty key, which never matches.
        for entry in Entries::in_range(store, &[0], None) {
            let (key, value) = entry?;
            if keys.size() + key.len() > MAX_BYTES {
                return Ok(None);
            }
            if key_type == Some(KeyType::Bytes) {
                keys.push_text(Text::Latin1(key));
            } else if str::from_utf8(key).is_ok() {
                keys.push([key]);
            } else {
                return Ok(None);
            }
            memory::push(&mut values, value);
        }
        let indices = Vec::from_iter(0..values.len() as u32);
        Ok(Some(Self { trie: Trie::new(&keys, &indices, |_, _, _| {}), values }))
    }

    /// Appends the leftmost-longest matches that start in the first [`WINDOW`] characters of the
    /// range `starts` of `text`.
    pub fn find_in_window(
        &self,
        text: Text,
        boundaries: Boundaries,
        starts: Range<usize>,
        scratch: &mut Scratch,
        found: &mut Vec<Found>,
    ) -> WindowEnd {
        let text = match (boundaries, text) {
            (Boundaries::Units, Text::Utf8(bytes)) => Text::Latin1(bytes),
            _ => text,
        };
        let len = with_units!(text, units => scratch.decode(units, starts));
        self.find_longest_at_each(len, scratch);

        // Hop from the end of each match to the next character. Every stop is written to the list,
        // and the count moves on only for a match, so that the loop has no branch to mispredict.
        let Scratch { offsets, longest, match_starts, .. } = scratch;
        let mut at = 0;
        let mut count = 0;
        while at < len && longest[at].len != Longest::TOO_DEEP {
            match_starts[count % WINDOW] = at as u16;
            count += usize::from(longest[at].key != ABSENT);
            at += longest[at].len as usize;
        }

        reserve(found, count);
        found.extend(match_starts[..count].iter().map(|&start| {
            let start = usize::from(start);
            let Longest { len, key } = longest[start];
            (offsets[start], offsets[start + len as usize], self.values[key as usize])
        }));
        WindowEnd { next: offsets[at], is_too_deep: at < len }
    }

    /// Fills `scratch.longest` for the first `len` characters.
    #[inline(never)]
    fn find_longest_at_each(&self, len: usize, scratch: &mut Scratch) {
        let Scratch { walks, chars, longest, .. } = scratch;
        walks.begin(&self.trie, &chars[..len], |start, key| {
            longest[start] = Longest { len: 1, key };
        });
        for depth in 1..MAX_DEPTH {
            if walks.are_over() {
                return;
            }
            // The nodes near the root stay in the cache, and need no prefetch.
            if depth > 1 {
                walks.prefetch(&self.trie, &chars[depth..]);
            }
            walks.step(&self.trie, &chars[depth..], |start, key| {
                let cell = select_unpredictable(key == ABSENT, WINDOW, start % WINDOW);
                longest[cell] = Longest { len: depth as u32 + 1, key };
            });
        }
        for start in walks.starts() {
            longest[start].len = Longest::TOO_DEEP;
        }
    }
}
