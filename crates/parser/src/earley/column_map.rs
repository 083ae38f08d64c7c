//! A map for the items and nodes of one column, which is cleared in constant time.

use hashbrown::HashMap;
use hashbrown::hash_map::Entry;
use lexloom_core::memory;

#[derive(Clone, Copy, Default)]
struct Slot {
    /// The slot is in use if this is the map's `generation`.
    generation: u32,
    origin: u32,
    value: u32,
}

/// Maps a small key and an origin to a value. In most columns a key has only one origin, which is
/// found without hashing.
#[derive(Default)]
pub struct ColumnMap {
    slots: Vec<Slot>,
    generation: u32,
    /// The entries for each further origin of a key.
    overflow: HashMap<(u32, u32), u32>,
}

impl ColumnMap {
    /// Makes room for keys below `len`.
    pub fn allow_keys(&mut self, len: usize) {
        memory::resize(&mut self.slots, len, Slot::default());
    }

    #[inline]
    pub fn clear(&mut self) {
        if self.generation == u32::MAX {
            self.slots.fill(Slot::default());
            self.generation = 0;
        }
        self.generation += 1;
        if !self.overflow.is_empty() {
            // Clearing takes time in proportion to the capacity, which one large column must not
            // impose on all later ones.
            if self.overflow.capacity() > 16 * self.overflow.len() + 64 {
                self.overflow = HashMap::new();
            }
            self.overflow.clear();
        }
    }

    /// The value of the first entry with this key.
    #[inline(always)]
    pub fn first(&self, key: usize) -> Option<u32> {
        let slot = self.slots[key];
        (slot.generation == self.generation).then_some(slot.value)
    }

    /// Adds an entry. If there is one already, this keeps it and returns its value.
    #[inline(always)]
    pub fn try_insert(&mut self, key: usize, origin: u32, value: u32) -> Option<u32> {
        let slot = &mut self.slots[key];
        if slot.generation != self.generation {
            *slot = Slot { generation: self.generation, origin, value };
            None
        } else if slot.origin == origin {
            Some(slot.value)
        } else {
            self.try_insert_overflow(key as u32, origin, value)
        }
    }

    #[inline(never)]
    fn try_insert_overflow(&mut self, key: u32, origin: u32, value: u32) -> Option<u32> {
        if self.overflow.try_reserve(1).is_err() {
            memory::out_of_memory();
        }
        match self.overflow.entry((key, origin)) {
            Entry::Occupied(entry) => Some(*entry.get()),
            Entry::Vacant(entry) => {
                entry.insert(value);
                None
            }
        }
    }
}
