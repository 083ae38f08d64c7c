//! An allocator that can still serve small allocations after the system has run out of memory.

use linked_list_allocator::LockedHeap;
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::UnsafeCell;
use std::mem::MaybeUninit;
use std::sync::OnceLock;

const RESERVE_SIZE: usize = 32 << 20;

/// Address space that is set aside. It takes no memory until it is used.
struct Reserve(UnsafeCell<MaybeUninit<[u8; RESERVE_SIZE]>>);

// SAFETY: only `HEAP` hands out its bytes, each to one owner at a time.
unsafe impl Sync for Reserve {}

static RESERVE: Reserve = Reserve(UnsafeCell::new(MaybeUninit::uninit()));
static HEAP: LockedHeap = LockedHeap::empty();
static EXIT: OnceLock<fn() -> !> = OnceLock::new();

/// The system's allocator, with a reserve for the allocations that the system refuses.
///
/// An allocation of a bounded size, such as scratch space or an error message, aborts the process
/// if it fails. The reserve lets the call continue until it either finishes or reaches a large
/// buffer, whose failure becomes an error. The command line and the Python module install this
/// allocator. The library installs none.
#[derive(Clone, Copy, Debug, Default)]
pub struct AllocatorWithReserve;

impl AllocatorWithReserve {
    /// Sets the function to call when even the reserve cannot serve an allocation. A program can
    /// then print a message and exit, where Rust would abort.
    pub fn exit_on_failure(exit: fn() -> !) {
        _ = EXIT.set(exit);
    }
}

#[inline]
fn is_in_reserve(block: *mut u8) -> bool {
    block.addr().wrapping_sub(RESERVE.0.get().addr()) < RESERVE_SIZE
}

#[cold]
fn allocate_from_reserve(layout: Layout) -> *mut u8 {
    let mut heap = HEAP.lock();
    if heap.size() == 0 {
        // SAFETY: the bytes are static, and the heap is given them once, under its lock.
        unsafe { heap.init(RESERVE.0.get().cast(), RESERVE_SIZE) };
    }
    if let Ok(block) = heap.allocate_first_fit(layout) {
        return block.as_ptr();
    }
    // The exit function may allocate or free, and so must not find the heap locked.
    drop(heap);
    if let Some(exit) = EXIT.get() {
        exit();
    }
    std::ptr::null_mut()
}

/// Moves a block to a new allocation of `size` bytes.
///
/// # Safety
///
/// As for [`GlobalAlloc::realloc`].
#[cold]
unsafe fn move_block(block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
    // SAFETY: the caller vouches for the block and for the new layout. The two blocks are distinct,
    // and each has at least the bytes that are copied.
    unsafe {
        let new_layout = Layout::from_size_align_unchecked(size, layout.align());
        let moved = AllocatorWithReserve.alloc(new_layout);
        if !moved.is_null() {
            moved.copy_from_nonoverlapping(block, layout.size().min(size));
            AllocatorWithReserve.dealloc(block, layout);
        }
        moved
    }
}

// SAFETY: each block comes from one of two allocators, and its address says which it goes back to.
unsafe impl GlobalAlloc for AllocatorWithReserve {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the contract is the same.
        let block = unsafe { System.alloc(layout) };
        if block.is_null() { allocate_from_reserve(layout) } else { block }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the contract is the same.
        let block = unsafe { System.alloc_zeroed(layout) };
        if !block.is_null() {
            return block;
        }
        let block = allocate_from_reserve(layout);
        if !block.is_null() {
            // SAFETY: the block has this size.
            unsafe { block.write_bytes(0, layout.size()) };
        }
        block
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if is_in_reserve(block) {
            // SAFETY: the block came from the heap, with this layout.
            unsafe { HEAP.dealloc(block, layout) }
        } else {
            // SAFETY: the block came from the system, with this layout.
            unsafe { System.dealloc(block, layout) }
        }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        if !is_in_reserve(block) {
            // SAFETY: the block came from the system, and the contract is the same.
            let grown = unsafe { System.realloc(block, layout, size) };
            if !grown.is_null() {
                return grown;
            }
        }
        // SAFETY: the contract is the same, and a failed `realloc` leaves the block as it was.
        unsafe { move_block(block, layout, size) }
    }
}

#[test]
fn a_block_of_the_reserve_moves_out_with_its_contents_and_is_freed() {
    let (small, large) = (Layout::new::<[u8; 100]>(), Layout::new::<[u8; 5000]>());
    let block = allocate_from_reserve(small);
    assert!(is_in_reserve(block) && HEAP.lock().used() >= 100);
    // SAFETY: each block is used within its size, and freed once with its layout.
    unsafe {
        block.write_bytes(7, 100);
        let moved = AllocatorWithReserve.realloc(block, small, 5000);
        assert!(!is_in_reserve(moved));
        assert_eq!(std::slice::from_raw_parts(moved, 100), [7; 100]);
        AllocatorWithReserve.dealloc(moved, large);
    }
    assert_eq!(HEAP.lock().used(), 0);
    assert!(allocate_from_reserve(Layout::new::<[u8; RESERVE_SIZE + 1]>()).is_null());
}
