//! Limits on building the tables. A small grammar can have exponentially many states.

use lexloom_core::{Result, cancel};
use lexloom_grammar::unstable::grammar_error;

const MAX_STEPS: usize = 30_000_000;
const MAX_CELLS: usize = 1 << 27;
const STEPS_PER_CHECK: usize = 1 << 16;

/// Counts the steps of work, and now and then checks the limit and for cancellation.
#[derive(Default)]
pub struct Budget {
    steps: usize,
}

impl Budget {
    #[inline]
    pub fn spend(&mut self, steps: usize) -> Result<()> {
        let before = self.steps;
        self.steps += steps;
        if before / STEPS_PER_CHECK == self.steps / STEPS_PER_CHECK {
            return Ok(());
        }
        cancel::check()?;
        check_limit(self.steps, MAX_STEPS, "steps to build")
    }
}

/// Fails if a table with this many cells would be too large.
pub fn check_cells(cells: usize) -> Result<()> {
    check_limit(cells, MAX_CELLS, "cells")
}

fn check_limit(amount: usize, limit: usize, unit: &str) -> Result<()> {
    if amount > limit {
        return Err(grammar_error(format!("the grammar's tables need over {limit} {unit}")));
    }
    Ok(())
}
