//! Keys within an edit distance.
//!
//! The keys are walked in order as a trie, with one row of the distance table for each character.
//! Once a prefix has used up every edit, the only keys left under it are the prefix followed by the
//! rest of the query, and the hash index finds those without walking any further.

use crate::Lexicon;
use crate::storage::GROUP;
use lexloom_core::cancel::Throttle;
use lexloom_core::memory;
use lexloom_core::{Error, ErrorKind, Result};
use lexloom_tables::Batch;
use lexloom_tables::hash::{equal, shared_len};

/// The most keys under a prefix that are compared one by one.
const FEW: usize = 3;

/// How a fuzzy search counts.
#[derive(Clone, Copy, Debug)]
pub struct Fuzzy {
    /// The most insertions, deletions and replacements of a character.
    pub distance: usize,
    /// Whether swapping two neighbours counts as one edit, if neither is edited again.
    pub transpositions: bool,
}

impl From<usize> for Fuzzy {
    fn from(distance: usize) -> Self {
        Self { distance, transpositions: false }
    }
}

/// A key, its value, and its distance.
type Near = (Vec<u8>, i64, usize);

/// The distances between prefixes of a key and of the query, near the diagonal only.
struct Rows<'a> {
    query: &'a [u32],
    fuzzy: Fuzzy,
    /// The cells that a row keeps.
    width: usize,
    cells: Vec<usize>,
    /// The characters of the key's prefix, each with the offset where it ends.
    key: Vec<(u32, usize)>,
}

impl<'a> Rows<'a> {
    fn new(query: &'a [u32], fuzzy: Fuzzy) -> Self {
        let width = (2 * fuzzy.distance).min(query.len()) + 1;
        Self { query, fuzzy, width, cells: (0..width).collect(), key: Vec::new() }
    }

    fn first_column(&self, row: usize) -> usize {
        row.saturating_sub(self.fuzzy.distance).min(self.query.len() + 1 - self.width)
    }

    /// The distance between `row` characters of the key and `column` of the query, or too much.
    #[inline]
    fn get(&self, row: usize, column: usize) -> usize {
        let place = column.wrapping_sub(self.first_column(row));
        if place < self.width {
            self.cells[row * self.width + place]
        } else {
            self.fuzzy.distance + 1
        }
    }

    /// Keeps the characters that end within the first `len` bytes.
    fn back_to(&mut self, len: usize) {
        while self.key.pop_if(|(_, end)| *end > len).is_some() {}
    }

    /// The bytes of the key's prefix.
    fn len(&self) -> usize {
        self.key.last().map_or(0, |last| last.1)
    }

    fn columns(&self, row: usize) -> std::ops::Range<usize> {
        self.first_column(row)..self.first_column(row) + self.width
    }

    /// Appends a character, and gives the least distance of its row.
    fn push(&mut self, c: u32, width: usize) -> usize {
        let before = self.key.last().filter(|_| self.fuzzy.transpositions).map(|last| last.0);
        self.key.push((c, self.len() + width));
        let (row, too_far) = (self.key.len(), self.fuzzy.distance + 1);
        let (first, shift) =
            (self.first_column(row), self.first_column(row) - self.first_column(row - 1));
        self.cells.resize(self.cells.len().max((row + 1) * self.width), 0);
        let (above, cells) = self.cells[(row - 1) * self.width..].split_at_mut(self.width);
        let (mut left, mut least) = (too_far, usize::MAX);
        let mut diagonal = if shift == 0 { too_far } else { above[0] };
        for (place, cell) in cells[..self.width].iter_mut().enumerate() {
            let up = above.get(place + shift).copied().unwrap_or(too_far);
            let differs = self.query.get((first + place).wrapping_sub(1)) != Some(&c);
            left = (left.min(up) + 1).min(diagonal + usize::from(differs));
            (*cell, diagonal, least) = (left, up, least.min(left));
        }
        before.map_or(least, |before| self.allow_swaps(before, c))
    }

    /// Lowers the last row where its two characters, swapped, are two of the query's.
    fn allow_swaps(&mut self, before: u32, c: u32) -> usize {
        let (row, mut left, mut least) = (self.key.len(), usize::MAX - 1, usize::MAX);
        for (place, column) in (row * self.width..).zip(self.columns(row)) {
            left = self.cells[place].min(left + 1);
            if column > 1 && self.query[column - 2..column] == [c, before] {
                left = left.min(self.get(row - 2, column - 2) + 1);
            }
            (self.cells[place], least) = (left, least.min(left));
        }
        least
    }

    fn last(&self) -> &[usize] {
        &self.cells[self.key.len() * self.width..][..self.width]
    }
}

/// Looks up keys that would be at exactly the greatest distance.
fn look_up(
    candidates: &mut Batch,
    lexicon: &Lexicon,
    distance: usize,
    found: &mut Vec<Near>,
) -> Result<()> {
    lexicon.get_each(
        candidates.len(),
        |at| candidates.get(at),
        |at, value| memory::push(found, (candidates.get(at).into(), value, distance)),
    )?;
    candidates.clear();
    Ok(())
}

impl Lexicon {
    /// Each key within a distance of `query`, with its value and its distance: the nearest first,
    /// then in order. Pass a number, or a [`Fuzzy`].
    pub fn fuzzy(&self, query: impl AsRef<[u8]>, fuzzy: impl Into<Fuzzy>) -> Result<Vec<Near>> {
        memory::catch_out_of_memory(|| self.find_near(query.as_ref(), fuzzy.into()))?
    }

    fn find_near(&self, query: &[u8], fuzzy: Fuzzy) -> Result<Vec<Near>> {
        let (chars, widths): (Vec<u32>, Vec<usize>) = self.chars(query).unzip();
        let mut starts = vec![0];
        widths.into_iter().for_each(|width| starts.push(starts[starts.len() - 1] + width));
        let limit = fuzzy.distance.min(chars.len().max(self.storage()?.longest));
        if limit.min(chars.len()) > Fuzzy::MAX_DISTANCE {
            let message = format!(
                "for a query this long, the distance may be {} at most",
                Fuzzy::MAX_DISTANCE
            );
            return Err(Error::new(ErrorKind::Invalid, message));
        }
        let mut rows = Rows::new(&chars, Fuzzy { distance: limit, ..fuzzy });
        let (mut found, mut candidates) = (Vec::new(), Batch::default());
        let (mut walk, mut last) = (self.walk(b"")?, &b""[..]);
        let mut throttle = Throttle::default();

        'keys: while let Some((key, value)) = walk.entry() {
            rows.back_to(shared_len(std::mem::replace(&mut last, key), key));
            while rows.len() < key.len() {
                throttle.step()?;
                let (c, width) = self.first_char(&key[rows.len()..]);
                if rows.push(c, width) < limit {
                    continue;
                }
                let (row, prefix) = (rows.key.len(), &key[..rows.len()]);
                // A few keys are sooner compared than looked up.
                let end = walk.leaf.end_of_prefix(walk.slot, prefix.len());
                let few =
                    (end < walk.leaf.len() && end - walk.slot <= FEW).then_some(walk.slot..end);
                let mut consider = |swapped: &[u8], rest: &[u8]| match few.clone() {
                    None => candidates.push([prefix, swapped, rest]),
                    Some(slots) => {
                        for (key, value) in walk.leaf.entries(slots) {
                            let is_it = key.len() == prefix.len() + swapped.len() + rest.len()
                                && equal(&key[key.len() - rest.len()..], rest)
                                && key[prefix.len()..].starts_with(swapped);
                            memory::extend(&mut found, is_it.then(|| (key.to_vec(), value, limit)));
                        }
                    }
                };
                for (column, _) in
                    rows.columns(row).zip(rows.last()).filter(|cell| *cell.1 == limit)
                {
                    consider(b"", &query[starts[column]..]);
                }
                // The last edit may also be a swap that this character begins.
                for column in rows.columns(row - 1).take_while(|_| fuzzy.transpositions) {
                    if chars.get(column + 1) == Some(&c) && rows.get(row - 1, column) < limit {
                        consider(
                            &query[starts[column]..starts[column + 1]],
                            &query[starts[column + 2]..],
                        );
                    }
                }
                if candidates.len() >= 2 * GROUP {
                    look_up(&mut candidates, self, limit, &mut found)?;
                }
                match end < walk.leaf.len() {
                    true => walk.slot = end,
                    false => walk.skip_prefix(prefix.len())?,
                }
                continue 'keys;
            }
            let distance = rows.get(rows.key.len(), chars.len());
            memory::extend(
                &mut found,
                (distance <= limit).then(|| (key.to_vec(), value, distance)),
            );
            walk.advance()?;
        }
        look_up(&mut candidates, self, limit, &mut found)?;
        found.sort_unstable_by(|a, b| (a.2, &a.0).cmp(&(b.2, &b.0)));
        found.dedup();
        Ok(found)
    }
}

impl Fuzzy {
    /// The greatest distance for a query that is longer than this. It bounds each row's memory.
    pub const MAX_DISTANCE: usize = 1000;
}
