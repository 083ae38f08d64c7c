//! Fetching memory before it is needed.

/// Writes to each page, and changes nothing. A fresh page that is read first faults twice, and the
/// second fault interrupts every core that runs the process.
pub fn claim(buffer: &mut [u64]) {
    let nothing = std::hint::black_box(0);
    buffer.iter_mut().step_by(4096 / size_of::<u64>()).for_each(|cell| *cell |= nothing);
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
    let _ = address;
}

/// Memory that will soon be used, to be fetched bit by bit during other work.
#[derive(Clone, Copy, Debug, Default)]
pub struct Upcoming {
    next: usize,
    end: usize,
}

impl Upcoming {
    /// The memory of `items`.
    pub fn new<T>(items: &[T]) -> Self {
        let range = items.as_ptr_range();
        Self { next: range.start.addr(), end: range.end.addr() }
    }

    /// The cache lines to fetch each time, to be done in `times` times.
    pub fn share(&self, times: usize) -> usize {
        (self.end - self.next).div_ceil(64 * times)
    }

    /// Prefetches the next `lines` cache lines.
    #[inline(always)]
    pub fn fetch(&mut self, lines: usize) {
        for _ in 0..lines {
            prefetch(std::ptr::without_provenance::<u8>(self.next));
            self.next += 64;
        }
    }
}
