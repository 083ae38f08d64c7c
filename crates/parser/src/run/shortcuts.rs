//! Gotos that also make the unit reductions which follow them.
//!
//! In a grammar with a rule for each level of operators, most reductions only rename an operand.
//! Where such a chain ends depends on the state below it and on the next token, and on nothing else.

use super::program::cell;
use crate::Tables;
use hashbrown::HashMap;

/// Chains are cut at this length, and not followed at all once the table has this many entries.
const LONGEST: usize = 100;
const MOST_ENTRIES: usize = 1 << 22;

/// A state's row, and its action on the token.
#[derive(Clone, Copy)]
#[repr(align(8))]
pub struct Landing {
    pub row: u32,
    pub action: u32,
}

/// Turns each goto of `cells` from the offset of a row into that of a list of landings. The first
/// landing is the plain goto; then comes one for each terminal.
pub fn shortcuts(
    cells: &mut [u32],
    width: usize,
    terminals: usize,
    tables: &Tables,
    reductions: &[(u32, u32)],
) -> Vec<Landing> {
    let unit_rules = cells.chunks(width).map(|row| {
        let units = row[1..=terminals].iter().filter(|&&action| action & 3 == cell::UNIT);
        let mut columns: Vec<usize> = Vec::new();
        for column in units.map(|action| reductions[(action >> 2) as usize].1 as usize) {
            columns.extend(Some(column).filter(|column| columns.last() != Some(column)));
        }
        columns.sort_unstable();
        columns.dedup();
        columns
    });
    let (unit_rules, lists) = (unit_rules.collect(), vec![None; width]);
    let mut builder = Builder {
        reductions,
        terminals,
        unit_rules,
        landings: Vec::new(),
        known: HashMap::new(),
        lists,
        key: Vec::new(),
    };
    for state in tables.state_ids() {
        let row = state.index() * width;
        let columns = || tables.gotos(state).iter().map(|goto| 1 + terminals + goto.0.index());
        columns().for_each(|column| builder.follow(cells, row, column, LONGEST));
        for column in columns() {
            cells[row + column] = builder.lists[column].take().expect("it was just followed");
        }
    }
    builder.landings
}

struct Builder<'a> {
    reductions: &'a [(u32, u32)],
    terminals: usize,
    /// For each state, the columns of the rules that it makes by unit reductions.
    unit_rules: Vec<Vec<usize>>,
    landings: Vec<Landing>,
    /// Each list by its goto's target and the lists that go on from there. Most gotos share one.
    known: HashMap<Vec<Option<u32>>, u32>,
    /// The list of each goto of the current state.
    lists: Vec<Option<u32>>,
    key: Vec<Option<u32>>,
}

impl Builder<'_> {
    fn follow(&mut self, cells: &[u32], row: usize, column: usize, steps: usize) {
        if self.lists[column].is_some() {
            return;
        }
        let target = cells[row + column];
        let state = cells[target as usize] as usize;
        let goes_on = steps > 0 && self.landings.len() < MOST_ENTRIES;
        let onward = if goes_on { self.unit_rules[state].len() } else { 0 };
        (0..onward).for_each(|at| self.follow(cells, row, self.unit_rules[state][at], steps - 1));
        self.key.clear();
        self.key.push(Some(target));
        self.key.extend(self.unit_rules[state][..onward].iter().map(|&next| self.lists[next]));
        let list = *self.known.entry_ref(&self.key[..]).or_insert_with(|| {
            let list = self.landings.len() as u32;
            for (at, &action) in cells[target as usize..][..=self.terminals].iter().enumerate() {
                let is_unit = goes_on && at > 0 && action & 3 == cell::UNIT;
                let next = is_unit
                    .then(|| self.lists[self.reductions[(action >> 2) as usize].1 as usize])
                    .flatten();
                let landing = next.map(|next| self.landings[next as usize + at]);
                self.landings.push(landing.unwrap_or(Landing { row: target, action }));
            }
            list
        });
        self.lists[column] = Some(list);
    }
}
