//! How a [`Store`] maps to the blocks of a container.
//!
//! Block 0 is the superblock, which says how the others fit together. It is followed by all leaves,
//! all branches and all segments of the index, in that order.

use super::blocks::{BlockId, Blocks};
use super::codec::{FieldReader, put_numbers};
use super::container::{Container, ContainerWriter};
use super::index::Index;
use super::store::{MAX_HEIGHT, Store};
use crate::key::KeyType;
use lexloom_core::Result;
use lexloom_tables::hash::Hasher;
use std::io::Write;
use std::sync::Arc;

impl Store {
    /// Reads the superblock. Every other block is loaded when it is first used.
    pub fn open(container: &Arc<Container>) -> Result<Self> {
        container.read_block(0, |fields| Self::read_superblock(fields, container))
    }

    fn read_superblock(fields: &mut FieldReader, container: &Arc<Container>) -> Option<Self> {
        let hasher = Hasher { seed: [fields.u64()?, fields.u64()?] };
        let [key_len_bound, root, height, leaves, branches, segments]: [u32; 6] =
            fields.numbers()?.try_into().ok()?;
        let directory: Vec<BlockId> = fields.numbers()?;
        let free_leaves = fields.numbers()?;
        let free_branches = fields.numbers()?;

        let first_leaf = 1;
        let first_branch = first_leaf + u64::from(leaves);
        let first_segment = first_branch + u64::from(branches);
        if first_segment + u64::from(segments) != container.block_count()
            || height as usize > MAX_HEIGHT
            || !directory.len().is_power_of_two()
        {
            return None;
        }
        let segments = Blocks::in_container(container, first_segment, segments, Vec::new())?;
        Some(Self {
            hasher,
            key_len_bound: key_len_bound as usize,
            leaves: Blocks::in_container(container, first_leaf, leaves, free_leaves)?,
            branches: Blocks::in_container(container, first_branch, branches, free_branches)?,
            index: Index { directory, segments },
            root: BlockId(root),
            height: height as usize,
            added_since_memory_check: 0,
        })
    }

    fn write_superblock(&self, out: &mut Vec<u8>) {
        out.extend(self.hasher.seed.map(u64::to_le_bytes).as_flattened());
        let numbers = [
            self.key_len_bound as u32,
            self.root.0,
            self.height as u32,
            self.leaves.len(),
            self.branches.len(),
            self.index.segments.len(),
        ];
        put_numbers(&numbers, out);
        put_numbers(&self.index.directory, out);
        put_numbers(self.leaves.free_list(), out);
        put_numbers(self.branches.free_list(), out);
    }

    /// Loads every block, after which the store does not use its container.
    pub fn load_all(&mut self) -> Result<()> {
        self.leaves.load_all()?;
        self.branches.load_all()?;
        self.index.segments.load_all()
    }

    /// Writes a whole container. `key_type` and the number of `keys` go into its header.
    pub fn write(&self, key_type: Option<KeyType>, keys: usize, out: &mut dyn Write) -> Result<()> {
        let counts = [1, self.leaves.len(), self.branches.len(), self.index.segments.len()];
        let blocks = counts.into_iter().map(u64::from).sum();
        let mut writer = ContainerWriter::start(out, key_type, keys, blocks)?;
        writer.write_block(|out| self.write_superblock(out))?;
        self.leaves.write_all(&mut writer)?;
        self.branches.write_all(&mut writer)?;
        self.index.segments.write_all(&mut writer)?;
        writer.finish()
    }
}
