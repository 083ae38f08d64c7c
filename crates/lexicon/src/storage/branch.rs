//! An inner node of the tree.

use super::blocks::Block;
use super::container::{Fields, put_bytes, put_numbers};
use lexloom_tables::hash::{head, shared_len};
use std::cmp::Ordering;

const MOST_CHILDREN: usize = 256;

/// Child `i` holds the keys from separator `i - 1` up to separator `i`.
#[derive(Clone, Default)]
pub struct Branch {
    separators: Vec<Box<[u8]>>,
    children: Vec<u32>,
    /// The length of what all separators start with, and the [`head`] of the rest of each.
    shared: usize,
    heads: Vec<u64>,
    /// Paths and addresses often share a head. These tell them apart without a visit to each.
    necks: Vec<Neck>,
}

/// The 32 bytes after a head, padded with zeros, as numbers that are ordered as they are.
type Neck = [u128; 2];

#[inline]
fn neck(rest: &[u8]) -> Neck {
    let (rest, mut padded) = (rest.get(7..).unwrap_or_default(), [0; 32]);
    let bytes = rest.first_chunk().unwrap_or_else(|| {
        padded[..rest.len()].copy_from_slice(rest);
        &padded
    });
    [0, 1].map(|half| u128::from_be_bytes(bytes.as_chunks().0[half]))
}

impl Branch {
    pub fn new(separators: Vec<Box<[u8]>>, children: Vec<u32>) -> Self {
        let shared = separators
            .iter()
            .map(|separator| shared_len(&separators[0], separator))
            .min()
            .unwrap_or(0);
        let heads = separators.iter().map(|separator| head(&separator[shared..])).collect();
        let necks = separators.iter().map(|separator| neck(&separator[shared..])).collect();
        Self { separators, children, shared, heads, necks }
    }

    #[inline]
    pub fn children(&self) -> &[u32] {
        &self.children
    }

    /// The index of the child that `key` belongs in.
    #[inline]
    pub fn child_for(&self, key: &[u8]) -> usize {
        if self.shared > 0 {
            match key[..self.shared.min(key.len())].cmp(&self.separators[0][..self.shared]) {
                Ordering::Less => return 0,
                Ordering::Greater => return self.heads.len(),
                Ordering::Equal => {}
            }
        }
        let wanted = head(&key[self.shared..]);
        let after = self.heads.partition_point(|&head| head <= wanted);
        if after == 0 || self.heads[after - 1] < wanted {
            return after;
        }
        let first = self.heads[..after].partition_point(|&head| head < wanted);
        let (necks, [high, low]) = (&self.necks[first..after], neck(&key[self.shared..]));
        // This is `own <= [high, low]`, written so that the search has no branch to mispredict.
        let after =
            necks.partition_point(|own| (own[0] < high) | ((own[0] == high) & (own[1] <= low)));
        if after == 0 || necks[after - 1] != [high, low] {
            return first + after;
        }
        let tied = first + necks[..after].partition_point(|&own| own < [high, low]);
        tied + self.separators[tied..first + after].partition_point(|separator| **separator <= *key)
    }

    /// Adds a child after the one at `index`. If that is one too many, gives up the upper half,
    /// with the separator before it.
    pub fn insert_after(
        &mut self,
        index: usize,
        separator: Box<[u8]>,
        child: u32,
    ) -> Option<(Box<[u8]>, Self)> {
        let keeps_heads = self
            .separators
            .first()
            .is_some_and(|first| shared_len(first, &separator) >= self.shared);
        if keeps_heads {
            self.heads.insert(index, head(&separator[self.shared..]));
            self.necks.insert(index, neck(&separator[self.shared..]));
        }
        self.separators.insert(index, separator);
        self.children.insert(index + 1, child);
        let upper = (self.children.len() > MOST_CHILDREN).then(|| {
            let upper = Self::new(
                self.separators.split_off(MOST_CHILDREN / 2),
                self.children.split_off(MOST_CHILDREN / 2),
            );
            (self.separators.pop().expect("half are left"), upper)
        });
        if upper.is_some() || !keeps_heads {
            *self =
                Self::new(std::mem::take(&mut self.separators), std::mem::take(&mut self.children));
        }
        upper
    }

    /// Removes a child, and says whether any is left.
    pub fn remove(&mut self, index: usize) -> bool {
        self.children.remove(index);
        if !self.separators.is_empty() {
            self.separators.remove(index.saturating_sub(1));
            self.heads.remove(index.saturating_sub(1));
            self.necks.remove(index.saturating_sub(1));
        }
        self.shared = if self.separators.is_empty() { 0 } else { self.shared };
        !self.children.is_empty()
    }
}

impl Block for Branch {
    fn write(&self, out: &mut Vec<u8>) {
        put_numbers(&self.children, out);
        self.separators.iter().for_each(|separator| put_bytes(separator, out));
    }

    fn read(fields: &mut Fields) -> Option<Self> {
        let children = fields.numbers()?;
        let separators =
            (1..children.len()).map(|_| fields.bytes().map(Box::from)).collect::<Option<_>>()?;
        Some(Self::new(separators, children))
    }
}

#[test]
fn keys_that_differ_late_find_their_child() {
    let key = |len: usize, last: u8| [&vec![b'/'; len][..], &[last]].concat();
    let mut keys: Vec<_> =
        (0..50).flat_map(|len| [0, 1, b'/', 255].map(|end| key(len, end))).collect();
    keys.sort();
    let separators: Vec<Box<[u8]>> = keys.iter().step_by(3).map(|key| key[..].into()).collect();
    let branch = Branch::new(separators.clone(), vec![0; separators.len() + 1]);
    for key in keys {
        assert_eq!(branch.child_for(&key), separators.partition_point(|own| **own <= *key));
    }
}
