//! The sizes that decide which path a scan takes.

use fearless_simd::Level;

/// Settings that never change a result. Tests shrink them to reach every path with small inputs.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// The vector instructions to use.
    pub level: Level,
    /// Tables are built once the text scanned has this many units for each instruction of the NFA
    /// and each class of characters. Until then the lazy DFA does all the work.
    pub table_price: usize,
    /// The most entries in one mode's table.
    pub table_entries: usize,
    /// The most entries in a table that takes two symbols in each step.
    pub pair_entries: usize,
    /// The most bytes that one lazy DFA keeps.
    pub cache_bytes: usize,
    /// How far the DFA may read past the end of a match before its failed threads are remembered.
    /// Long patterns are allowed a multiple of this.
    pub free_overrun: usize,
    /// The fewest units that a thread takes at a time.
    pub chunk: usize,
    /// The number of threads, in place of the process's setting.
    pub threads: Option<usize>,
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            level: lexloom_core::simd::best_level(),
            table_price: 4,
            table_entries: 1 << 20,
            pair_entries: 1 << 16,
            cache_bytes: 16 << 20,
            free_overrun: 32,
            chunk: 1 << 16,
            threads: None,
        }
    }
}
