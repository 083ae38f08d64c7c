//! The pool of helper threads, which is safe to use after a `fork`.

use super::count::threads;
use crate::Control;
use crate::memory::{catch_out_of_memory, check_room_for_threads, out_of_memory};
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

/// The size of each helper's stack, which is Rust's default.
pub(super) const STACK_BYTES: usize = 2 << 20;

static POOL: Mutex<Option<Arc<HelperPool>>> = Mutex::new(None);

struct HelperPool {
    threads: ThreadPool,
    /// The id of the process that the threads belong to.
    process: u32,
    /// The number of helpers that have been asked for and have not ended.
    pending: AtomicUsize,
}

/// Runs `lead` on this thread and `help` on up to `helpers` others, and waits for them all.
///
/// `lead` must be able to finish the work alone, since the system may have no threads to give. If a
/// helper runs out of memory, so does the caller.
pub fn with_helpers<R>(helpers: usize, help: impl Fn() + Sync, lead: impl FnOnce() -> R) -> R {
    if helpers == 0 {
        return lead();
    }
    let Some(pool) = pool_of_at_least(helpers) else { return lead() };
    let is_out_of_memory = AtomicBool::new(false);
    // A `Control` holds for one thread only, so each helper is given the caller's cap.
    let cap = threads();
    let run_helper = || {
        if catch_out_of_memory(|| Control::new().threads(cap).run(&help)).is_err() {
            is_out_of_memory.store(true, Relaxed);
        }
    };
    let result = pool.threads.in_place_scope(|scope| {
        for _ in 0..helpers {
            let run_helper = &run_helper;
            let pending = CountGuard::new(&pool.pending);
            scope.spawn(move |_| {
                let _pending = pending;
                run_helper();
            });
        }
        lead()
    });
    if is_out_of_memory.into_inner() {
        out_of_memory();
    }
    result
}

/// Whether all helpers have ended, and hold nothing that their callers will wait for.
///
/// A `fork` in the middle of a call must wait until this is true, because the child may go on with
/// that call, and it has none of the helpers.
pub fn helpers_are_idle() -> bool {
    let Ok(slot) = POOL.try_lock() else { return false };
    let Some(pool) = slot.as_ref().filter(|pool| pool.process == std::process::id()) else {
        return true;
    };
    if pool.pending.load(SeqCst) > 0 {
        return false;
    }
    // `pending` falls just before a helper tells rayon's scope that it is done. No thread takes a
    // broadcast before it has told its scope, so an empty broadcast closes that gap.
    pool.threads.broadcast(|_| ());
    true
}

/// The pool, which is replaced by a larger one if need be. There is none if threads cannot be had.
fn pool_of_at_least(size: usize) -> Option<Arc<HelperPool>> {
    // This never waits for the lock, because after a `fork` its holder no longer exists.
    let mut slot = POOL.try_lock().ok()?;
    // The threads of the parent's pool do not exist either, so it can be neither used nor dropped.
    let process = std::process::id();
    std::mem::forget(slot.take_if(|pool| pool.process != process));

    if slot.as_ref().map_or(0, |pool| pool.threads.current_num_threads()) < size {
        check_room_for_threads(size * STACK_BYTES).ok()?;
        let builder = ThreadPoolBuilder::new().thread_name(|index| format!("lexloom-{index}"));
        let threads = builder.num_threads(size).stack_size(STACK_BYTES).build().ok()?;
        // Each thread must have its thread-local storage before the caller can use up the memory.
        threads.broadcast(|_| ());
        *slot = Some(Arc::new(HelperPool { threads, process, pending: AtomicUsize::new(0) }));
    }
    slot.clone()
}

/// Adds one to a count for as long as it lives.
pub(super) struct CountGuard<'a>(&'a AtomicUsize);

impl<'a> CountGuard<'a> {
    pub fn new(count: &'a AtomicUsize) -> Self {
        count.fetch_add(1, SeqCst);
        Self(count)
    }
}

impl Drop for CountGuard<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, SeqCst);
    }
}

/// The next item of an iterator that several threads share. There is none after one has panicked.
pub(super) fn next_shared<I: Iterator>(items: &Mutex<I>) -> Option<I::Item> {
    items.lock().ok()?.next()
}
