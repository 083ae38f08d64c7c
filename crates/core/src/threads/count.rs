//! How many threads a call may use.

use crate::control;
use std::num::NonZero;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

static CORES: LazyLock<usize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, NonZero::get));

/// The cap for the whole process. Zero means that there is none.
static CAP: LazyLock<AtomicUsize> = LazyLock::new(|| {
    let cap = std::env::var("LEXLOOM_THREADS").ok().and_then(|value| value.parse().ok());
    AtomicUsize::new(cap.unwrap_or(0))
});

/// Caps the threads that any one call uses, overriding `LEXLOOM_THREADS`. Zero lifts the cap.
pub fn set_threads(cap: usize) {
    CAP.store(cap, Relaxed);
}

/// The number of cores that this process may use, which no call's threads exceed.
pub fn cores() -> usize {
    *CORES
}

/// The number of threads that a large call uses: one for each core, up to the cap. The cap of the
/// current [`Control`](crate::Control) takes the place of the cap for the process.
pub fn threads() -> usize {
    match control::thread_cap().unwrap_or_else(|| CAP.load(Relaxed)) {
        0 => *CORES,
        cap => cap.min(*CORES),
    }
}
