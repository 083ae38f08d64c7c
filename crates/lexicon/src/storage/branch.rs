//! An inner node of the B+ tree.
//!
//! A search compares integers before it compares strings. It skips the prefix that all separators
//! share, compares the next 7 bytes (the [`head`]), then the 32 after those (the head's
//! extension), and reads whole separators only if that still leaves a tie.

use super::blocks::BlockId;
use super::codec::{Block, FieldReader, put_bytes, put_numbers};
use lexloom_tables::hash::{HEAD_LEN, common_prefix_len, head};
use std::cmp::Ordering;
use std::mem;

const MAX_CHILDREN: usize = 256;

/// Child `i` holds the keys that are at least separator `i - 1` and below separator `i`.
#[derive(Clone, Default)]
pub struct Branch {
    separators: Vec<Box<[u8]>>,
    /// Leaves if this branch is on the lowest level, and otherwise branches.
    children: Vec<BlockId>,
    /// The length of the prefix that all separators share.
    prefix_len: usize,
    /// The head of each separator, taken after that prefix.
    heads: Vec<u64>,
    /// Paths and URLs often have equal heads. These break such ties without a cache miss for each
    /// separator.
    extensions: Vec<Extension>,
}

/// The 32 bytes after a head, padded with zeros, as big-endian numbers.
type Extension = [u128; 2];

#[inline]
fn extension(suffix: &[u8]) -> Extension {
    let after_head = suffix.get(HEAD_LEN..).unwrap_or_default();
    let mut padded = [0; 32];
    let bytes = after_head.first_chunk().unwrap_or_else(|| {
        padded[..after_head.len()].copy_from_slice(after_head);
        &padded
    });
    [0, 1].map(|half| u128::from_be_bytes(bytes.as_chunks().0[half]))
}

/// The half that a full branch has given up, which its parent must adopt.
pub struct Split {
    pub separator: Box<[u8]>,
    pub upper: Branch,
}

impl Branch {
    pub fn new(separators: Vec<Box<[u8]>>, children: Vec<BlockId>) -> Self {
        let prefix_len = separators
            .iter()
            .map(|separator| common_prefix_len(&separators[0], separator))
            .min()
            .unwrap_or(0);
        let suffixes = separators.iter().map(|separator| &separator[prefix_len..]);
        let heads = suffixes.clone().map(head).collect();
        let extensions = suffixes.map(extension).collect();
        Self { separators, children, prefix_len, heads, extensions }
    }

    #[inline]
    pub fn children(&self) -> &[BlockId] {
        &self.children
    }

    /// The index of the child that `key` belongs in.
    #[inline]
    pub fn child_for(&self, key: &[u8]) -> usize {
        if self.prefix_len > 0 {
            let prefix = &self.separators[0][..self.prefix_len];
            match key[..self.prefix_len.min(key.len())].cmp(prefix) {
                Ordering::Less => return 0,
                Ordering::Greater => return self.heads.len(),
                Ordering::Equal => {}
            }
        }
        let suffix = &key[self.prefix_len..];
        let key_head = head(suffix);
        let end = self.heads.partition_point(|&head| head <= key_head);
        if end == 0 || self.heads[end - 1] < key_head {
            return end;
        }

        // The separators in `start..end` have the same head as the key.
        let start = self.heads[..end].partition_point(|&head| head < key_head);
        let extensions = &self.extensions[start..end];
        let [high, low] = extension(suffix);
        // This is `other <= [high, low]`, written so that the search has no branch to mispredict.
        let not_above = extensions
            .partition_point(|other| (other[0] < high) | ((other[0] == high) & (other[1] <= low)));
        if not_above == 0 || extensions[not_above - 1] != [high, low] {
            return start + not_above;
        }

        let below = extensions[..not_above].partition_point(|&other| other < [high, low]);
        let tied = &self.separators[start + below..start + not_above];
        start + below + tied.partition_point(|separator| **separator <= *key)
    }

    /// Adds a child after the one at `index`, and splits the branch if it then has too many.
    pub fn insert_after(
        &mut self,
        index: usize,
        separator: Box<[u8]>,
        child: BlockId,
    ) -> Option<Split> {
        let keeps_prefix = self
            .separators
            .first()
            .is_some_and(|first| common_prefix_len(first, &separator) >= self.prefix_len);
        if keeps_prefix {
            self.heads.insert(index, head(&separator[self.prefix_len..]));
            self.extensions.insert(index, extension(&separator[self.prefix_len..]));
        }
        self.separators.insert(index, separator);
        self.children.insert(index + 1, child);

        if self.children.len() > MAX_CHILDREN {
            return Some(self.split());
        }
        if !keeps_prefix {
            self.recompute_heads();
        }
        None
    }

    fn split(&mut self) -> Split {
        let half = MAX_CHILDREN / 2;
        let upper = Self::new(self.separators.split_off(half), self.children.split_off(half));
        let separator = self.separators.pop().expect("half of the separators are left");
        self.recompute_heads();
        Split { separator, upper }
    }

    fn recompute_heads(&mut self) {
        *self = Self::new(mem::take(&mut self.separators), mem::take(&mut self.children));
    }

    /// Removes the child at `index`, and one of the separators next to it.
    pub fn remove(&mut self, index: usize) {
        self.children.remove(index);
        if !self.separators.is_empty() {
            let separator = index.saturating_sub(1);
            self.separators.remove(separator);
            self.heads.remove(separator);
            self.extensions.remove(separator);
        }
        if self.separators.is_empty() {
            self.prefix_len = 0;
        }
    }
}

impl Block for Branch {
    fn write(&self, out: &mut Vec<u8>) {
        put_numbers(&self.children, out);
        for separator in &self.separators {
            put_bytes(separator, out);
        }
    }

    fn read(fields: &mut FieldReader) -> Option<Self> {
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
    let branch = Branch::new(separators.clone(), vec![BlockId(0); separators.len() + 1]);
    for key in keys {
        let expected = separators.partition_point(|separator| **separator <= *key);
        assert_eq!(branch.child_for(&key), expected);
    }
}
