//! Sharing a lexicon among Python's threads, signal handlers and forked children.
//!
//! The lock is held only for moments, by a thread that keeps the GIL and runs no Python code. So
//! no fork, signal handler or exit can come between taking and releasing it. A long query works on
//! a snapshot. A change waits briefly for such queries to end, and failing that goes to a copy.

use crate::convert::errors::raised;
use crate::runtime::calls::{allocating, detached};
use crate::runtime::fork::pause;
use lexloom::{Keywords, Lexicon};
use pyo3::prelude::*;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, RwLockReadGuard, TryLockError, TryLockResult};
use std::time::{Duration, Instant};

/// How long a change waits for queries, for each key that it would otherwise copy, and at least.
const WAIT_PER_KEY: Duration = Duration::from_nanos(20);
const LEAST_WAIT: Duration = Duration::from_micros(100);

#[derive(Default)]
pub struct SharedLexicon {
    pub keywords: Keywords,
    changes: AtomicU64,
    /// New queries let these go first, or readers in a loop would make every change copy.
    waiting_writers: AtomicUsize,
}

/// Takes a lock without blocking the other Python threads: a scan's helpers may be holding it.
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
        acquire(py, || self.keywords.lock().try_read())
    }

    /// The lexicon as it is now, for a long query.
    pub fn snapshot(&self, py: Python) -> Arc<Lexicon> {
        while self.waiting_writers.load(SeqCst) > 0 {
            pause(py);
        }
        Arc::clone(&self.read(py))
    }

    /// A count that tells an iterator that what it has read ahead may be stale.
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
        let mut lexicon = acquire(py, || self.keywords.lock().try_write());
        if Arc::strong_count(&lexicon) > 1 {
            drop(lexicon);
            detached(py, usize::MAX, || self.wait_for_queries())?;
            lexicon = acquire(py, || self.keywords.lock().try_write());
        }
        self.changes.fetch_add(1, SeqCst);
        allocating(|| change(Arc::make_mut(&mut lexicon)).map_err(raised))
    }

    /// The wait has an end, because the query may be this very thread's, under a signal handler.
    #[cold]
    fn wait_for_queries(&self) {
        let keys = u32::try_from(self.keywords.read().len()).unwrap_or(u32::MAX);
        let deadline = Instant::now() + LEAST_WAIT + WAIT_PER_KEY * keys;
        self.waiting_writers.fetch_add(1, SeqCst);
        while Arc::strong_count(&self.keywords.read()) > 1 && Instant::now() < deadline {
            std::thread::sleep(Duration::from_micros(20));
        }
        self.waiting_writers.fetch_sub(1, SeqCst);
    }
}
