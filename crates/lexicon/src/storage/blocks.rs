//! An arena of blocks of one type, each loaded from the container when it is first used.

use super::codec::{Block, inconsistent};
use super::container::{Container, ContainerWriter};
use lexloom_core::cancel::Throttle;
use lexloom_core::memory::{self, check_headroom, out_of_memory};
use lexloom_core::{Error, Result};
use std::sync::{Arc, OnceLock};

/// The position of a block among those of its type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub struct BlockId(pub u32);

impl From<u32> for BlockId {
    fn from(number: u32) -> Self {
        Self(number)
    }
}

impl From<BlockId> for u32 {
    fn from(id: BlockId) -> Self {
        id.0
    }
}

pub struct Blocks<T> {
    /// A cell is empty until its block has been loaded.
    cells: Vec<OnceLock<T>>,
    free_list: Vec<BlockId>,
    origin: Option<Origin>,
}

/// Where the blocks that have not been loaded are.
#[derive(Clone)]
struct Origin {
    container: Arc<Container>,
    /// The number that the arena's first block has in the container.
    first: u64,
}

/// A clone makes many small allocations, which abort if they fail, so it checks the free memory
/// after this many blocks.
const CLONED_PER_CHECK: usize = 64;

impl<T: Clone> Clone for Blocks<T> {
    fn clone(&self) -> Self {
        let mut cells = memory::with_capacity(self.cells.len());
        for chunk in self.cells.chunks(CLONED_PER_CHECK) {
            if check_headroom(0).is_err() {
                out_of_memory();
            }
            cells.extend_from_slice(chunk);
        }
        Self { cells, free_list: self.free_list.clone(), origin: self.origin.clone() }
    }
}

impl<T: Block> Blocks<T> {
    pub fn in_memory(blocks: impl IntoIterator<Item = T>) -> Self {
        let cells = blocks.into_iter().map(OnceLock::from).collect();
        Self { cells, free_list: Vec::new(), origin: None }
    }

    /// The `len` blocks of `container` from number `first` on. Returns `None` if `free_list` names
    /// a block that is not among them.
    pub fn in_container(
        container: &Arc<Container>,
        first: u64,
        len: u32,
        free_list: Vec<BlockId>,
    ) -> Option<Self> {
        if free_list.iter().any(|id| id.0 >= len) {
            return None;
        }
        let cells = memory::collect((0..len).map(|_| OnceLock::new()));
        let origin = Some(Origin { container: Arc::clone(container), first });
        Some(Self { cells, free_list, origin })
    }

    /// The number of blocks, including the free ones.
    pub fn len(&self) -> u32 {
        self.cells.len() as u32
    }

    pub fn free_list(&self) -> &[BlockId] {
        &self.free_list
    }

    /// The block, if it exists and is already in memory.
    #[inline(always)]
    pub fn get_if_loaded(&self, id: BlockId) -> Option<&T> {
        self.cells.get(id.0 as usize)?.get()
    }

    #[inline(always)]
    pub fn get(&self, id: BlockId) -> Result<&T> {
        match self.get_if_loaded(id) {
            Some(block) => Ok(block),
            None => self.load(id),
        }
    }

    #[inline]
    pub fn get_mut(&mut self, id: BlockId) -> Result<&mut T> {
        self.get(id)?;
        Ok(self.cells[id.0 as usize].get_mut().expect("the block was just loaded"))
    }

    #[cold]
    fn load(&self, id: BlockId) -> Result<&T> {
        let (Some(cell), Some(origin)) = (self.cells.get(id.0 as usize), &self.origin) else {
            return Err(inconsistent());
        };
        origin.container.check_memory_before_query()?;
        let block = origin.container.read_block(origin.first + u64::from(id.0), T::read)?;
        Ok(cell.get_or_init(|| block))
    }

    /// Loads every block, and drops the reference to the container.
    pub fn load_all(&mut self) -> Result<()> {
        let mut throttle = Throttle::default();
        for number in 0..self.len() {
            self.get(BlockId(number))?;
            throttle.step()?;
        }
        self.origin = None;
        Ok(())
    }

    /// Writes every block in order, loading those that are not in memory.
    pub fn write_all(&self, writer: &mut ContainerWriter) -> Result<()> {
        let mut throttle = Throttle::default();
        for number in 0..self.len() {
            throttle.step()?;
            let block = self.get(BlockId(number))?;
            writer.write_block(|out| block.write(out))?;
        }
        Ok(())
    }

    /// Allocates the cells for `additional` more blocks.
    pub fn reserve(&mut self, additional: usize) -> Result<()> {
        self.cells.try_reserve(additional).map_err(|_| Error::out_of_memory())
    }

    /// Stores `block`, under a freed id if there is one.
    pub fn add(&mut self, block: T) -> BlockId {
        if let Some(id) = self.free_list.pop() {
            self.cells[id.0 as usize] = block.into();
            return id;
        }
        self.cells.push(block.into());
        BlockId(self.len() - 1)
    }

    pub fn free(&mut self, id: BlockId) {
        self.cells[id.0 as usize] = T::default().into();
        self.free_list.push(id);
    }
}
