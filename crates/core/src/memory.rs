//! Large output buffers.

/// Like [`Vec::reserve`], but asks for huge pages when the buffer is large: faulting in small
/// pages costs more than the scan that fills them.
#[inline]
pub fn reserve<T>(buffer: &mut Vec<T>, additional: usize) {
    if buffer.capacity() - buffer.len() < additional {
        buffer.reserve(additional);
        #[cfg(target_os = "linux")]
        advise_huge_pages(buffer.as_mut_ptr().cast(), buffer.capacity() * size_of::<T>());
    }
}

#[cfg(target_os = "linux")]
fn advise_huge_pages(start: *mut u8, len: usize) {
    if len < 4 << 20 {
        return;
    }
    // SAFETY: `sysconf` only reads a setting. `MADV_HUGEPAGE` changes how pages are backed, never
    // their contents or protection, and the pages named are those that the buffer lies on. A
    // refusal only costs speed.
    unsafe {
        // Cover whole pages: advising part of a mapping splits it, and then it cannot grow in place.
        let lead = start.addr() % libc::sysconf(libc::_SC_PAGESIZE) as usize;
        libc::madvise(start.wrapping_sub(lead).cast(), lead + len, libc::MADV_HUGEPAGE);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn growing_keeps_the_contents() {
        let mut buffer: Vec<u64> = (0..1000).collect();
        for additional in [1 << 20, 1 << 22] {
            super::reserve(&mut buffer, additional);
            assert!(buffer.capacity() >= 1000 + additional);
            assert!(buffer.iter().copied().eq(0..1000));
        }
    }
}
