//! Numbered blocks, each read from the lexicon's file when it is first touched.

use super::container::{Fields, Source};
use super::inconsistent;
use lexloom_core::cancel::Throttle;
use lexloom_core::memory::{self, check_headroom, out_of_memory};
use lexloom_core::{Error, Result};
use std::sync::{Arc, OnceLock};

pub trait Block: Default {
    fn write(&self, out: &mut Vec<u8>);
    /// Gives nothing unless the block is safe to use.
    fn read(fields: &mut Fields) -> Option<Self>;
}

pub struct Blocks<T> {
    cells: Vec<OnceLock<T>>,
    pub unused: Vec<u32>,
    /// The file, and the number that block 0 has in it.
    source: Option<(Arc<Source>, u64)>,
}

/// Blocks are copied one by one, so the memory that is left is checked after this many.
const BLOCKS_PER_CHECK: usize = 64;

impl<T: Clone> Clone for Blocks<T> {
    fn clone(&self) -> Self {
        let mut cells = memory::with_capacity(self.cells.len());
        for some in self.cells.chunks(BLOCKS_PER_CHECK) {
            if check_headroom(0).is_err() {
                out_of_memory();
            }
            cells.extend_from_slice(some);
        }
        Self { cells, unused: self.unused.clone(), source: self.source.clone() }
    }
}

impl<T: Block> Blocks<T> {
    pub fn of(blocks: impl IntoIterator<Item = T>) -> Self {
        Self {
            cells: blocks.into_iter().map(OnceLock::from).collect(),
            unused: Vec::new(),
            source: None,
        }
    }

    pub fn in_file(source: &Arc<Source>, first: u64, len: u32, unused: Vec<u32>) -> Option<Self> {
        let cells = memory::collect((0..len).map(|_| OnceLock::new()));
        unused.iter().all(|&id| id < len).then(|| Self {
            cells,
            unused,
            source: Some((Arc::clone(source), first)),
        })
    }

    pub fn len(&self) -> u32 {
        self.cells.len() as u32
    }

    #[inline(always)]
    pub fn loaded(&self, id: u32) -> Option<&T> {
        self.cells.get(id as usize)?.get()
    }

    #[inline(always)]
    pub fn get(&self, id: u32) -> Result<&T> {
        match self.loaded(id) {
            Some(block) => Ok(block),
            None => self.load(id),
        }
    }

    #[inline]
    pub fn get_mut(&mut self, id: u32) -> Result<&mut T> {
        self.get(id)?;
        Ok(self.cells[id as usize].get_mut().expect("it was just loaded"))
    }

    #[cold]
    fn load(&self, id: u32) -> Result<&T> {
        let (cell, (source, first)) =
            self.cells.get(id as usize).zip(self.source.as_ref()).ok_or_else(inconsistent)?;
        source.check_memory_before_query()?;
        let block = source.block(first + u64::from(id), T::read)?;
        Ok(cell.get_or_init(|| block))
    }

    /// Reads every block, and lets go of the file.
    pub fn load_all(&mut self) -> Result<()> {
        let mut throttle = Throttle::default();
        (0..self.len()).try_for_each(|id| self.get(id).and_then(|_| throttle.step()))?;
        self.source = None;
        Ok(())
    }

    /// Makes sure that `more` blocks can be added.
    pub fn reserve(&mut self, more: usize) -> Result<()> {
        self.cells.try_reserve(more).map_err(|_| Error::out_of_memory())
    }

    pub fn add(&mut self, block: T) -> u32 {
        let id = self.unused.pop().unwrap_or_else(|| {
            self.cells.push(OnceLock::new());
            self.len() - 1
        });
        self.cells[id as usize] = block.into();
        id
    }

    pub fn free(&mut self, id: u32) {
        self.cells[id as usize] = T::default().into();
        self.unused.push(id);
    }
}
