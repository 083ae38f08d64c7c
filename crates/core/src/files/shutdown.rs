//! Removing all drafts when a program must end at once, as on a signal.
//!
//! The locks here are taken only after [`track_drafts`]. A library's caller may `fork` at any time,
//! and the child would wait for ever on a lock that another thread held.

use crate::{Error, Result};
use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard, PoisonError};

static IS_TRACKING: AtomicBool = AtomicBool::new(false);
static IS_STOPPED: AtomicBool = AtomicBool::new(false);
/// The lock that each critical section holds.
static CRITICAL_SECTION: Mutex<()> = Mutex::new(());
/// The paths of all hidden files that exist.
static NAMES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

thread_local! {
    static IS_IN_CRITICAL_SECTION: Cell<bool> = const { Cell::new(false) };
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Starts keeping a list of the open drafts, for [`remove_drafts`].
pub fn track_drafts() {
    IS_TRACKING.store(true, SeqCst);
}

/// Makes every commit fail that has not yet started. This is safe in a signal handler.
pub fn stop_commits() {
    IS_STOPPED.store(true, SeqCst);
}

/// Lets a commit that is under way finish, stops all later ones, and removes every open draft. The
/// process should then end.
///
/// Any thread may call this, even from an allocator that has run out of memory, but a signal handler
/// may not.
pub fn remove_drafts() {
    stop_commits();
    // Memory ran out inside this thread's critical section, so locking again would deadlock. The
    // files stay as a kill would leave them, which a commit is designed to survive.
    if IS_IN_CRITICAL_SECTION.get() {
        return;
    }
    let _section = lock(&CRITICAL_SECTION);
    IS_IN_CRITICAL_SECTION.set(true);
    for name in lock(&NAMES).iter() {
        _ = std::fs::remove_file(name);
    }
}

/// Runs `step` so that [`remove_drafts`] happens before it or after it, and never during it.
pub(super) fn critical_section<T>(step: impl FnOnce() -> Result<T>) -> Result<T> {
    if !IS_TRACKING.load(SeqCst) || IS_IN_CRITICAL_SECTION.get() {
        return step();
    }
    let _section = lock(&CRITICAL_SECTION);
    if IS_STOPPED.load(SeqCst) {
        return Err(Error::interrupted());
    }
    IS_IN_CRITICAL_SECTION.set(true);
    let outcome = step();
    IS_IN_CRITICAL_SECTION.set(false);
    outcome
}

/// Adds a hidden file to those that [`remove_drafts`] removes.
pub(super) fn remember(name: &Path) {
    if IS_TRACKING.load(SeqCst) {
        lock(&NAMES).push(name.into());
    }
}

/// Undoes [`remember`].
pub(super) fn forget(name: &Path) {
    if IS_TRACKING.load(SeqCst) {
        lock(&NAMES).retain(|other| other != name);
    }
}
