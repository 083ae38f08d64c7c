//! Buffers that grow with the input.
//!
//! Each function does what the method of that name on `Vec` does, with two differences. If the
//! allocation fails, it calls [`out_of_memory`] where `Vec` would abort. And a large buffer gets
//! huge pages, because faulting in small pages costs more than the scan that fills them.

use super::{check_headroom, out_of_memory};
use bytemuck::Zeroable;

/// The size in bytes from which an allocation is worth a check of the remaining memory.
const LARGE: usize = 1 << 20;

/// Makes room for `additional` more items.
#[inline(always)]
pub fn reserve<T>(buffer: &mut Vec<T>, additional: usize) {
    if buffer.capacity() - buffer.len() < additional {
        grow(buffer, additional);
    }
}

#[cold]
fn grow<T>(buffer: &mut Vec<T>, additional: usize) {
    if buffer.try_reserve(additional).is_err() {
        out_of_memory();
    }
    let bytes = buffer.capacity() * size_of::<T>();
    if std::mem::needs_drop::<T>() {
        // Such items usually own small allocations, and a failure of those would abort. Assume that
        // they take as much memory as the buffer does.
        require(bytes);
    }
    after_allocation(buffer.as_mut_ptr().cast(), bytes);
}

/// Creates an empty buffer with room for `capacity` items.
#[inline]
pub fn with_capacity<T>(capacity: usize) -> Vec<T> {
    let mut buffer = Vec::new();
    reserve(&mut buffer, capacity);
    buffer
}

/// Creates a buffer of `len` zeros. The system supplies the pages as they are first touched.
pub fn zeroed<T: Zeroable>(len: usize) -> Vec<T> {
    let Ok(mut buffer) = bytemuck::try_zeroed_vec::<T>(len) else { out_of_memory() };
    after_allocation(buffer.as_mut_ptr().cast(), size_of_val(&buffer[..]));
    buffer
}

/// Creates a buffer of `len` copies of `item`.
#[inline]
pub fn filled<T: Clone>(item: T, len: usize) -> Vec<T> {
    let mut buffer = with_capacity(len);
    buffer.resize(len, item);
    buffer
}

/// Copies `items` into a new buffer.
#[inline]
pub fn to_vec<T: Clone>(items: &[T]) -> Vec<T> {
    let mut buffer = with_capacity(items.len());
    buffer.extend_from_slice(items);
    buffer
}

/// Collects `items` into a new buffer.
#[inline]
pub fn collect<T>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut buffer = Vec::new();
    extend(&mut buffer, items);
    buffer
}

/// Collects `items` into a new buffer, and stops at the first error.
#[inline]
pub fn try_collect<T, E>(items: impl IntoIterator<Item = Result<T, E>>) -> Result<Vec<T>, E> {
    let items = items.into_iter();
    let mut buffer = with_capacity(items.size_hint().0);
    for item in items {
        push(&mut buffer, item?);
    }
    Ok(buffer)
}

/// Appends one item.
#[inline(always)]
pub fn push<T>(buffer: &mut Vec<T>, item: T) {
    if buffer.len() == buffer.capacity() {
        grow(buffer, 1);
    }
    buffer.push(item);
}

/// Appends all of `items`.
#[inline(always)]
pub fn extend<T>(buffer: &mut Vec<T>, items: impl IntoIterator<Item = T>) {
    let items = items.into_iter();
    let (min_len, max_len) = items.size_hint();
    reserve(buffer, min_len);
    if max_len == Some(min_len) {
        buffer.extend(items);
    } else {
        // `for_each` lets a chained or flattened iterator run as plain nested loops.
        items.for_each(|item| push(buffer, item));
    }
}

/// Appends a copy of `items`.
#[inline(always)]
pub fn extend_from_slice<T: Clone>(buffer: &mut Vec<T>, items: &[T]) {
    reserve(buffer, items.len());
    buffer.extend_from_slice(items);
}

/// Cuts the buffer to `len` items, or fills it up to that many with `item`.
#[inline(always)]
pub fn resize<T: Clone>(buffer: &mut Vec<T>, len: usize, item: T) {
    reserve(buffer, len.saturating_sub(buffer.len()));
    buffer.resize(len, item);
}

/// Appends `more` to a string.
#[inline]
pub fn push_str(text: &mut String, more: &str) {
    if text.try_reserve(more.len()).is_err() {
        out_of_memory();
    }
    text.push_str(more);
}

/// Calls [`out_of_memory`] unless `bytes` can still be allocated. Call it before a step that would
/// abort if an allocation failed, such as a derived `clone` or another library's code.
#[inline]
pub fn require(bytes: usize) {
    if bytes >= LARGE && check_headroom(bytes).is_err() {
        out_of_memory();
    }
}

/// A writer that appends to a buffer with [`extend_from_slice`].
#[derive(Debug)]
pub struct Writer<'a>(pub &'a mut Vec<u8>);

impl std::io::Write for Writer<'_> {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        extend_from_slice(self.0, bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// Checks that a large allocation has left room for small ones, and asks for huge pages for it.
#[inline]
fn after_allocation(start: *mut u8, bytes: usize) {
    if bytes < LARGE {
        return;
    }
    if check_headroom(0).is_err() {
        out_of_memory();
    }
    advise_huge_pages(start, bytes);
}

#[cfg(not(target_os = "linux"))]
fn advise_huge_pages(_start: *mut u8, _len: usize) {}

#[cfg(target_os = "linux")]
fn advise_huge_pages(start: *mut u8, len: usize) {
    // A smaller buffer may not contain a single aligned huge page of 2 MB.
    if len < 4 << 20 {
        return;
    }
    // SAFETY: `sysconf` only reads a setting. `MADV_HUGEPAGE` changes how pages are backed, never
    // their contents or protection, and the pages named are those that the buffer lies on. A
    // refusal only costs speed.
    unsafe {
        // Cover whole pages: advising part of a mapping splits it, and then it cannot grow in place.
        let offset_in_page = start.addr() % libc::sysconf(libc::_SC_PAGESIZE) as usize;
        libc::madvise(
            start.wrapping_sub(offset_in_page).cast(),
            offset_in_page + len,
            libc::MADV_HUGEPAGE,
        );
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
