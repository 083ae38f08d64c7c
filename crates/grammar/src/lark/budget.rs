//! The limit on how far templates, repeats and optional groups may expand a grammar.

use super::expr::Expr;
use crate::source::grammar_error;
use lexloom_core::{Result, memory};

const MAX_NODES: usize = 5_000_000;
/// Nodes are many small allocations that cannot fail gracefully, so the free memory is checked
/// each time this many have been made.
const NODES_PER_CHECK: usize = 1 << 16;

pub struct Budget {
    nodes_left: usize,
}

impl Budget {
    pub fn new() -> Self {
        Self { nodes_left: MAX_NODES }
    }

    pub fn spend(&mut self, nodes: usize) -> Result<()> {
        let Some(left) = self.nodes_left.checked_sub(nodes) else {
            let message = format!("written out, the rules have over {MAX_NODES} parts");
            return Err(grammar_error(message));
        };
        if left / NODES_PER_CHECK != self.nodes_left / NODES_PER_CHECK {
            memory::require((nodes + NODES_PER_CHECK) * 2 * size_of::<Expr>());
        }
        self.nodes_left = left;
        Ok(())
    }
}
