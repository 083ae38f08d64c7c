//! Parallel work that has no order to keep.

use super::count::threads;
use super::helpers::STACK_BYTES;
use super::helpers::{next_shared, with_helpers};
use crate::memory::check_room_for_threads;
use crate::memory::{catch_out_of_memory, out_of_memory};
use std::sync::Mutex;

/// Does all `jobs`, on up to one thread for each of `states`. Each thread passes its state to `work`.
///
/// ```
/// let mut sums = [0; 2];
/// lexloom_core::threads::share_out(1..=100, &mut sums, |sum, number| *sum += number);
/// assert_eq!(sums[0] + sums[1], 5050);
/// ```
pub fn share_out<J, S: Send>(
    jobs: impl Iterator<Item = J> + Send,
    states: &mut [S],
    work: impl Fn(&mut S, J) + Sync,
) {
    let Some((lead_state, helper_states)) = states.split_first_mut() else { return };
    let helpers = helper_states.len();
    if helpers == 0 {
        for job in jobs {
            work(lead_state, job);
        }
        return;
    }
    let jobs = Mutex::new(jobs);
    let helper_states = Mutex::new(helper_states.iter_mut());
    let do_jobs = |state: &mut S| {
        while let Some(job) = next_shared(&jobs) {
            work(state, job);
        }
    };
    let help = || {
        if let Some(state) = next_shared(&helper_states) {
            do_jobs(state);
        }
    };
    with_helpers(helpers, help, || do_jobs(lead_state));
}

/// Runs `side` on a new thread while `main` runs on this one, and returns both results.
///
/// That pays when one of the two mostly waits for the disk. The new thread is not a helper, so `main`
/// still has the whole pool. If no thread may or can be started, `side` runs after `main`.
pub fn alongside<S: Send, M>(side: impl FnOnce() -> S + Send, main: impl FnOnce() -> M) -> (S, M) {
    // A failed spawn drops its closure, so the task itself waits here for whichever thread runs it.
    let side = Mutex::new(Some(side));
    let run_side = || {
        let side = side.lock().ok().and_then(|mut side| side.take());
        side.expect("it runs exactly once")()
    };
    std::thread::scope(|scope| {
        let thread = if threads() > 1 && check_room_for_threads(STACK_BYTES).is_ok() {
            std::thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn_scoped(scope, || catch_out_of_memory(run_side))
                .ok()
        } else {
            None
        };
        let main_result = main();
        let side_result = match thread.map(|thread| thread.join()) {
            None => run_side(),
            Some(Ok(outcome)) => outcome.unwrap_or_else(|_| out_of_memory()),
            Some(Err(panic)) => std::panic::resume_unwind(panic),
        };
        (side_result, main_result)
    })
}
