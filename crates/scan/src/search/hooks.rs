//! How the caller of a scan takes part in it: by running actions, and by cancelling it.

use super::fault::{Fault, Halt};
use lexloom_core::Result;
use lexloom_core::cancel::Throttle;
use std::ops::Range;

/// Runs the actions of rules, on the thread that started the scan.
pub trait ActionRunner {
    /// Called for each token whose [`Effect`](crate::Effect) acts, before any later token is decided.
    fn act(&mut self, tag: u32, span: Range<usize>) -> Result<()>;
}

/// The runner for an automaton whose rules have no actions.
impl ActionRunner for () {
    fn act(&mut self, _tag: u32, _span: Range<usize>) -> Result<()> {
        Ok(())
    }
}

impl<F: FnMut(u32, Range<usize>) -> Result<()>> ActionRunner for F {
    fn act(&mut self, tag: u32, span: Range<usize>) -> Result<()> {
        self(tag, span)
    }
}

/// A throttle that checks for cancellation about once a millisecond. Its unit of work is about a
/// nanosecond: reading one unit of text, or visiting one instruction.
pub(super) const THROTTLE: Throttle = Throttle::new(1 << 20);

/// The work of matching one token exactly, apart from reading its text.
pub(super) const WORK_PER_TOKEN: usize = 16;

/// Counts `work`, and fails if the call has been cancelled.
#[inline]
pub(super) fn count_work(throttle: &mut Throttle, work: usize) -> Result<(), Halt> {
    throttle.add(work).map_err(|_| Halt::Failed(Fault::Interrupted))
}

/// The two ways in which one scan reaches its caller.
pub(super) struct Hooks<'a> {
    pub actions: &'a mut dyn ActionRunner,
    pub throttle: Throttle,
}

impl<'a> Hooks<'a> {
    #[inline]
    pub fn new(actions: &'a mut dyn ActionRunner) -> Self {
        Self { actions, throttle: THROTTLE }
    }
}
