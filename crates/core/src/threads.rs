//! How many threads work may use, and the pool that supplies them.

use rayon::{ThreadPool, ThreadPoolBuilder};
use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex};

static CORES: LazyLock<usize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, NonZero::get));

static CAP: LazyLock<AtomicUsize> = LazyLock::new(|| {
    let cap = std::env::var("LEXLOOM_THREADS").ok().and_then(|value| value.parse().ok());
    AtomicUsize::new(cap.unwrap_or(0))
});

/// Caps the threads that any one call uses, overriding `LEXLOOM_THREADS`. Zero lifts the cap.
pub fn set_threads(cap: usize) {
    CAP.store(cap, Relaxed);
}

/// The number of threads that a large call uses: one for each core, up to the cap.
pub fn threads() -> usize {
    match CAP.load(Relaxed) {
        0 => *CORES,
        cap => cap.min(*CORES),
    }
}

/// Runs `lead` on this thread and `help` on up to `helpers` others, and waits for them all.
///
/// `lead` must be able to finish the job alone, since the system may have no threads to give.
pub fn with_helpers<R>(helpers: usize, help: impl Fn() + Sync, lead: impl FnOnce() -> R) -> R {
    let Some(pool) = pool(helpers) else { return lead() };
    pool.in_place_scope(|scope| {
        for _ in 0..helpers {
            scope.spawn(|_| help());
        }
        lead()
    })
}

/// Does all `jobs` on up to one thread for each of `states`, which is that thread's own.
pub fn share_out<J, S: Send>(
    jobs: impl Iterator<Item = J> + Send,
    states: &mut [S],
    work: impl Fn(&mut S, J) + Sync,
) {
    let Some((own, others)) = states.split_first_mut() else { return };
    if others.is_empty() {
        return jobs.for_each(|job| work(own, job));
    }
    let (helpers, jobs, others) = (others.len(), Mutex::new(jobs), Mutex::new(others.iter_mut()));
    let run = |state: &mut S| {
        std::iter::from_fn(|| jobs.lock().ok()?.next()).for_each(|job| work(state, job))
    };
    let help = || {
        let state = others.lock().ok().and_then(|mut others| others.next());
        state.into_iter().for_each(run);
    };
    with_helpers(helpers, help, || run(own));
}

fn pool(size: usize) -> Option<Arc<ThreadPool>> {
    static POOL: Mutex<Option<(u32, Arc<ThreadPool>)>> = Mutex::new(None);
    // Never wait: after a `fork`, whoever held the lock no longer exists.
    let mut slot = POOL.try_lock().ok()?;
    let process = std::process::id();
    // Nor do the parent's threads, so its pool can be neither used nor dropped.
    std::mem::forget(slot.take_if(|(owner, _)| *owner != process));
    if slot.as_ref().map_or(0, |(_, pool)| pool.current_num_threads()) < size {
        let builder = ThreadPoolBuilder::new().thread_name(|index| format!("lexloom-{index}"));
        *slot = Some((process, Arc::new(builder.num_threads(size).build().ok()?)));
    }
    slot.as_ref().map(|(_, pool)| Arc::clone(pool))
}
