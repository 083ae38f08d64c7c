//! Keeps the freed memory of one shard from staying resident beside that of the next.
//!
//! glibc gives each thread a heap of its own, and what is freed there is of no use to the others.
//! With any other allocator these functions do nothing.

/// Has glibc map each large buffer on its own, and so unmap it when it is freed.
///
/// By default, freeing such a buffer raises the threshold, and later ones come from the heaps.
pub fn map_large_buffers() {
    // SAFETY: these calls only change settings, under the allocator's own lock.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 1 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 4 << 20);
    }
}

/// Gives the free pages of all heaps back to the system.
pub fn release_free_pages() {
    // SAFETY: the call touches only memory that is free, under the allocator's own locks.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::malloc_trim(0);
    }
}
