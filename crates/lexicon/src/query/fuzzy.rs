//! The keys within an edit distance of a query.
//!
//! The keys are visited in order, as a depth-first walk of a trie would visit them, and each
//! character adds a row to a table of distances. Once a prefix has used up every edit, a key with
//! that prefix can match only if the rest of it is exactly some suffix of the query. Those few
//! candidates are looked up in the hash index, and all other keys with the prefix are skipped.

use super::edit_distance::DistanceTable;
use crate::lexicon::Lexicon;
use crate::storage::{GROUP, TreeCursor};
use lexloom_core::cancel::Throttle;
use lexloom_core::{Error, ErrorKind, Result, memory};
use lexloom_tables::Batch;
use lexloom_tables::hash::{common_prefix_len, equal};

/// If a prefix has at most this many keys, comparing them with the candidates is quicker than
/// looking the candidates up.
const MAX_KEYS_TO_COMPARE: usize = 3;

/// How [`Lexicon::fuzzy`] counts edits. A plain number converts into one without transpositions.
///
/// ```
/// use lexloom_lexicon::{Fuzzy, Lexicon};
///
/// let animals = Lexicon::from_iter([("cat", 3)]);
/// assert!(animals.fuzzy("cta", 1)?.is_empty());
/// let with_swaps = Fuzzy { distance: 1, transpositions: true };
/// assert_eq!(animals.fuzzy("cta", with_swaps)?, [(b"cat".to_vec(), 3, 1)]);
/// # Ok::<(), lexloom_lexicon::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fuzzy {
    /// The most insertions, deletions and replacements of a character.
    pub distance: usize,
    /// Whether swapping two adjacent characters counts as one edit, provided that neither is edited
    /// again. This is the optimal string alignment distance.
    pub transpositions: bool,
}

impl Fuzzy {
    /// The greatest distance for a query that has more characters than this. It bounds the memory
    /// that each character of a key takes during a search.
    pub const MAX_DISTANCE: usize = 1000;
}

impl From<usize> for Fuzzy {
    fn from(distance: usize) -> Self {
        Self { distance, transpositions: false }
    }
}

/// A key, its value, and its distance from the query.
pub type FuzzyMatch = (Vec<u8>, i64, usize);

impl Lexicon {
    /// Each key within a distance of `query`, the nearest first, and in order among those that are
    /// equally near. `fuzzy` is a number of edits, or a [`Fuzzy`].
    pub fn fuzzy(
        &self,
        query: impl AsRef<[u8]>,
        fuzzy: impl Into<Fuzzy>,
    ) -> Result<Vec<FuzzyMatch>> {
        memory::catch_out_of_memory(|| self.find_near(query.as_ref(), fuzzy.into()))?
    }

    fn find_near(&self, query: &[u8], fuzzy: Fuzzy) -> Result<Vec<FuzzyMatch>> {
        let mut chars = Vec::new();
        let mut char_offsets = vec![0];
        let mut offset = 0;
        for (c, width) in self.chars(query) {
            offset += width;
            chars.push(c);
            char_offsets.push(offset);
        }
        // No distance exceeds the length of the longer of the two strings.
        let limit = fuzzy.distance.min(chars.len().max(self.store()?.key_len_bound));
        if limit.min(chars.len()) > Fuzzy::MAX_DISTANCE {
            let most = Fuzzy::MAX_DISTANCE;
            let message = format!("for a query this long, the distance may be {most} at most");
            return Err(Error::new(ErrorKind::Invalid, message));
        }
        let search = Search {
            lexicon: self,
            query,
            chars: &chars,
            char_offsets: &char_offsets,
            limit,
            allows_transpositions: fuzzy.transpositions,
            table: DistanceTable::new(&chars, limit, fuzzy.transpositions),
            candidates: Batch::default(),
            found: Vec::new(),
        };
        search.run()
    }
}

struct Search<'a> {
    lexicon: &'a Lexicon,
    query: &'a [u8],
    chars: &'a [u32],
    /// The offset of each of the query's characters, and then the query's length.
    char_offsets: &'a [usize],
    limit: usize,
    allows_transpositions: bool,
    table: DistanceTable<'a>,
    /// Strings at a distance of exactly `limit`, which wait to be looked up together.
    candidates: Batch,
    found: Vec<FuzzyMatch>,
}

impl Search<'_> {
    fn run(mut self) -> Result<Vec<FuzzyMatch>> {
        let mut cursor = TreeCursor::seek(self.lexicon.store()?, b"")?;
        let mut previous_key: &[u8] = b"";
        let mut throttle = Throttle::default();

        'keys: while let Some((key, value)) = cursor.entry() {
            // The rows for what this key shares with the previous one are still valid.
            self.table.truncate(common_prefix_len(previous_key, key));
            previous_key = key;
            while self.table.prefix_len() < key.len() {
                throttle.step()?;
                let (c, width) = self.lexicon.first_char(&key[self.table.prefix_len()..]);
                if self.table.push(c, width) >= self.limit {
                    self.finish_prefix(&mut cursor, &key[..self.table.prefix_len()], c)?;
                    continue 'keys;
                }
            }
            let distance = self.table.get(self.table.last_row(), self.chars.len());
            if distance <= self.limit {
                memory::push(&mut self.found, (key.to_vec(), value, distance));
            }
            cursor.advance()?;
        }

        self.look_up_candidates()?;
        self.found.sort_unstable_by(|(a, _, a_distance), (b, _, b_distance)| {
            (a_distance, a).cmp(&(b_distance, b))
        });
        // A transposition can lead to the same candidate as another edit.
        self.found.dedup();
        Ok(self.found)
    }

    /// Finds the matches among the keys with `prefix`, which has used up every edit, and moves the
    /// cursor past those keys. `last_char` is the last character of the prefix.
    #[inline(always)]
    fn finish_prefix(
        &mut self,
        cursor: &mut TreeCursor,
        prefix: &[u8],
        last_char: u32,
    ) -> Result<()> {
        let Self { query, chars, char_offsets, limit, table, candidates, found, .. } = self;
        let limit = *limit;
        let end = cursor.leaf.end_of_prefix(cursor.slot, prefix.len());
        let ends_in_leaf = end < cursor.leaf.len();
        let has_few_keys = ends_in_leaf && end - cursor.slot <= MAX_KEYS_TO_COMPARE;

        // A candidate is the prefix, then perhaps the second character of a swap, and then a suffix
        // of the query.
        let mut add_candidate = |swapped: &[u8], suffix: &[u8]| {
            if !has_few_keys {
                candidates.push([prefix, swapped, suffix]);
                return;
            }
            for (key, value) in cursor.leaf.entries(cursor.slot..end) {
                if key.len() == prefix.len() + swapped.len() + suffix.len()
                    && equal(&key[key.len() - suffix.len()..], suffix)
                    && key[prefix.len()..].starts_with(swapped)
                {
                    memory::push(found, (key.to_vec(), value, limit));
                }
            }
        };

        let row = table.last_row();
        for (column, &distance) in table.columns(row).zip(table.last_band()) {
            if distance == limit {
                add_candidate(b"", &query[char_offsets[column]..]);
            }
        }
        // The last edit may also be a swap whose first half is `last_char`.
        if self.allows_transpositions {
            for column in table.columns(row - 1) {
                if chars.get(column + 1) == Some(&last_char) && table.get(row - 1, column) < limit {
                    let swapped = &query[char_offsets[column]..char_offsets[column + 1]];
                    add_candidate(swapped, &query[char_offsets[column + 2]..]);
                }
            }
        }
        if self.candidates.len() >= 2 * GROUP {
            self.look_up_candidates()?;
        }

        if ends_in_leaf {
            cursor.slot = end;
            Ok(())
        } else {
            cursor.skip_prefix(prefix.len())
        }
    }

    fn look_up_candidates(&mut self) -> Result<()> {
        let Self { lexicon, limit, candidates, found, .. } = self;
        lexicon.get_each(
            candidates.len(),
            |index| candidates.get(index),
            |index, value| memory::push(found, (candidates.get(index).into(), value, *limit)),
        )?;
        candidates.clear();
        Ok(())
    }
}
