//! Sharing a lexicon among Python's threads, signal handlers and forked children.
//!
//! The lock is held only for moments, unless a change must copy the lexicon. The thread that holds
//! it keeps the GIL and runs no Python code, so no fork, signal handler or exit can come between
//! taking and releasing it.
//!
//! A long query does not hold the lock. It works on a snapshot, which is a reference to the current
//! lexicon, and changes are copy-on-write: a change waits briefly for the snapshots to be dropped,
//! and copies the lexicon if they are not.

use crate::convert::errors::raised;
use crate::runtime::calls::interruptible;
use crate::runtime::fork::pause;
use crate::runtime::memory::allocating;
use lexloom::unstable::lexer::keywords_lock;
use lexloom::{Keywords, Lexicon};
use pyo3::prelude::*;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, RwLockReadGuard, TryLockError, TryLockResult};
use std::time::{Duration, Instant};

/// A change waits for queries about as long as copying the lexicon would take.
const WAIT_PER_KEY: Duration = Duration::from_nanos(20);
const MIN_WAIT: Duration = Duration::from_micros(100);

#[derive(Default)]
pub struct SharedLexicon {
    pub keywords: Keywords,
    /// Counts all changes, including those of values alone.
    changes: AtomicU64,
    /// The changes that are waiting for queries to end. New queries wait for these, because
    /// otherwise a steady stream of queries would force every change to copy.
    waiting_writers: AtomicUsize,
}

/// Takes a lock, and lets other Python threads run while it waits. The worker threads of a lexer's
/// scan may be holding the lock.
#[inline]
fn acquire<G>(py: Python, try_lock: impl Fn() -> TryLockResult<G>) -> G {
    loop {
        match try_lock() {
            Ok(guard) => return guard,
            Err(TryLockError::Poisoned(poisoned)) => return poisoned.into_inner(),
            Err(TryLockError::WouldBlock) => pause(py),
        }
    }
}

impl SharedLexicon {
    /// Locks the lexicon for a short query. No Python object may be made or released meanwhile.
    #[inline]
    pub fn read(&self, py: Python) -> RwLockReadGuard<'_, Arc<Lexicon>> {
        acquire(py, || keywords_lock(&self.keywords).try_read())
    }

    /// The lexicon as it is now, for a long query.
    pub fn snapshot(&self, py: Python) -> Arc<Lexicon> {
        while self.waiting_writers.load(SeqCst) > 0 {
            pause(py);
        }
        Arc::clone(&self.read(py))
    }

    /// The number of changes so far. It tells an iterator that its buffer may be out of date.
    pub fn changes(&self) -> u64 {
        self.changes.load(SeqCst)
    }

    /// Changes the lexicon. `change` must run no Python code.
    #[inline]
    pub fn change<T>(
        &self,
        py: Python,
        change: impl FnOnce(&mut Lexicon) -> lexloom::Result<T>,
    ) -> PyResult<T> {
        let mut lexicon = acquire(py, || keywords_lock(&self.keywords).try_write());
        if Arc::strong_count(&lexicon) > 1 {
            drop(lexicon);
            interruptible(py, usize::MAX, || self.wait_for_queries())?;
            lexicon = acquire(py, || keywords_lock(&self.keywords).try_write());
        }
        self.changes.fetch_add(1, SeqCst);
        allocating(|| change(Arc::make_mut(&mut lexicon)).map_err(raised))
    }

    /// Waits until no query has a snapshot, or until a deadline. The deadline prevents a deadlock when
    /// a signal handler makes a change in the middle of a query on its own thread.
    #[cold]
    fn wait_for_queries(&self) {
        let keys = u32::try_from(self.keywords.read().len()).unwrap_or(u32::MAX);
        let deadline = Instant::now() + MIN_WAIT + WAIT_PER_KEY * keys;
        self.waiting_writers.fetch_add(1, SeqCst);
        while Arc::strong_count(&self.keywords.read()) > 1 && Instant::now() < deadline {
            std::thread::sleep(Duration::from_micros(20));
        }
        self.waiting_writers.fetch_sub(1, SeqCst);
    }
}
