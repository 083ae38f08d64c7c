//! Bringing memory into the cache, or into the page table, before it is needed.

use crate::{Text, with_units};

const PAGE_BYTES: usize = 4096;
const CACHE_LINE_BYTES: usize = 64;

/// Makes the system map each page of `buffer` for writing, without changing the contents.
///
/// A fresh page that is read before it is written faults twice, and the second fault interrupts
/// every core that runs the process.
pub fn prefault(buffer: &mut [u64]) {
    // The compiler would remove a write that it knows to change nothing.
    let zero = std::hint::black_box(0);
    for word in buffer.iter_mut().step_by(PAGE_BYTES / size_of::<u64>()) {
        *word |= zero;
    }
}

/// Asks the processor to start fetching the memory at `address`, which need not be valid.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    // SAFETY: a prefetch is only a hint: it reads nothing that the program sees, and never faults.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(address.cast());
    }
    // SAFETY: as above.
    #[cfg(target_arch = "aarch64")]
    unsafe {
        std::arch::asm!("prfm pldl2keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    // Other processors do without the hint.
    let _ = address;
}

/// A range of memory that will soon be used. A loop prefetches a few cache lines of it in each
/// iteration, so that the fetches overlap with the loop's own work.
#[derive(Clone, Copy, Debug, Default)]
pub struct PrefetchRange {
    /// The address of the first byte that has not been prefetched.
    next: usize,
    end: usize,
}

impl PrefetchRange {
    /// The memory of `items`.
    pub fn new<T>(items: &[T]) -> Self {
        let range = items.as_ptr_range();
        Self { next: range.start.addr(), end: range.end.addr() }
    }

    /// The memory of the units of `text`.
    pub fn of_text(text: Text<'_>) -> Self {
        with_units!(text, units => Self::new(units.0))
    }

    /// The number of cache lines to fetch in each iteration, to cover the range in `iterations`.
    pub fn lines_per_iteration(&self, iterations: usize) -> usize {
        (self.end - self.next).div_ceil(CACHE_LINE_BYTES * iterations)
    }

    /// Prefetches the next `lines` cache lines, which may reach past the end of the range.
    #[inline(always)]
    pub fn fetch(&mut self, lines: usize) {
        for _ in 0..lines {
            prefetch(std::ptr::without_provenance::<u8>(self.next));
            self.next = self.next.wrapping_add(CACHE_LINE_BYTES);
        }
    }
}
