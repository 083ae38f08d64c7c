//! Unit production elimination: gotos that also make the unit reductions which follow them.
//!
//! In a grammar with a rule for each level of operators, most reductions only rename an operand:
//! an `atom` becomes a `product`, and that becomes a `sum`. Where such a chain ends depends only on
//! the state below it and on the next token, so the end can be computed in advance.

use super::cell::{PackedAction, Reduction};
use crate::Tables;
use hashbrown::HashMap;

/// A longer chain is cut here, which also ends a cycle of unit productions.
const MAX_CHAIN_LEN: usize = 100;
/// Once there are this many landings, no further chain is followed.
const MAX_LANDINGS: usize = 1 << 22;

/// Where a goto and its chain of unit reductions end, for one lookahead token.
#[derive(Clone, Copy)]
#[repr(align(8))]
pub struct Landing {
    pub row: u32,
    /// The action of that row on the token, which saves the driver a dependent load.
    pub action: PackedAction,
}

/// Returns lists of landings, and changes each goto in `cells` from the offset of a row to the
/// offset of its list. A list starts with the plain goto, and then has a landing for each terminal.
pub fn add_shortcuts(
    cells: &mut [u32],
    width: usize,
    terminal_count: usize,
    tables: &Tables,
    reductions: &[Reduction],
) -> Vec<Landing> {
    let unit_columns =
        cells.chunks(width).map(|row| unit_columns(&row[1..=terminal_count], reductions));
    let mut builder = ListBuilder {
        reductions,
        terminal_count,
        unit_columns: unit_columns.collect(),
        landings: Vec::new(),
        known: HashMap::new(),
        lists: vec![None; width],
        key: Vec::new(),
    };
    for state in tables.state_ids() {
        let row = state.index() * width;
        let columns = tables.gotos(state).iter().map(|(rule, _)| 1 + terminal_count + rule.index());
        // One goto's chain reads the others of its row, so none is overwritten until all are known.
        for column in columns.clone() {
            builder.build_list(cells, row, column, MAX_CHAIN_LEN);
        }
        for column in columns {
            cells[row + column] = builder.lists[column].take().expect("it was just built");
        }
    }
    builder.landings
}

/// The goto columns of the rules that these actions reduce to by unit productions.
fn unit_columns(actions: &[u32], reductions: &[Reduction]) -> Vec<usize> {
    let mut columns = Vec::new();
    for action in actions.iter().map(|&cell| PackedAction(cell)) {
        if action.is_unit_reduce() {
            let column = reductions[action.production()].goto_column as usize;
            if columns.last() != Some(&column) {
                columns.push(column);
            }
        }
    }
    columns.sort_unstable();
    columns.dedup();
    columns
}

struct ListBuilder<'a> {
    reductions: &'a [Reduction],
    terminal_count: usize,
    /// The result of [`unit_columns`] for each state.
    unit_columns: Vec<Vec<usize>>,
    landings: Vec<Landing>,
    /// Each list, by the target of its goto and the lists that its chains continue in. Most gotos
    /// share their list with others.
    known: HashMap<Vec<Option<u32>>, u32>,
    /// For each goto column of the current row, the offset of its list if that is built.
    lists: Vec<Option<u32>>,
    /// A buffer for keys of `known`.
    key: Vec<Option<u32>>,
}

impl ListBuilder<'_> {
    /// Builds the list of the goto in `column` of `row`, after the lists that it continues in.
    fn build_list(&mut self, cells: &[u32], row: usize, column: usize, steps_left: usize) {
        if self.lists[column].is_some() {
            return;
        }
        let target = cells[row + column];
        let target_state = cells[target as usize] as usize;
        let follows_chains = steps_left > 0 && self.landings.len() < MAX_LANDINGS;
        let followed = if follows_chains { self.unit_columns[target_state].len() } else { 0 };
        for index in 0..followed {
            self.build_list(cells, row, self.unit_columns[target_state][index], steps_left - 1);
        }

        self.key.clear();
        self.key.push(Some(target));
        let next_columns = &self.unit_columns[target_state][..followed];
        self.key.extend(next_columns.iter().map(|&next| self.lists[next]));
        let list = *self.known.entry_ref(&self.key[..]).or_insert_with(|| {
            let list = self.landings.len() as u32;
            self.landings.push(Landing { row: target, action: PackedAction::ERROR });
            let actions = &cells[target as usize + 1..][..self.terminal_count];
            for (terminal, &cell) in actions.iter().enumerate() {
                let action = PackedAction(cell);
                let mut landing = Landing { row: target, action };
                if follows_chains && action.is_unit_reduce() {
                    let next_column = self.reductions[action.production()].goto_column;
                    if let Some(next_list) = self.lists[next_column as usize] {
                        landing = self.landings[next_list as usize + 1 + terminal];
                    }
                }
                self.landings.push(landing);
            }
            list
        });
        self.lists[column] = Some(list);
    }
}
