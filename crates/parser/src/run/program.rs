//! Converts the sparse [`Tables`] into the form that is fastest to run: a row of cells for each state.

use super::cell::{PackedAction, Reduction, action_column};
use super::pages::{PAGE_LEN, Pages};
use super::shortcuts::{Landing, add_shortcuts};
use crate::{Action, Fallback, Grammar, RuleId, StateId, Tables, TerminalId};
use lexloom_core::memory;

/// A table with more cells than this is stored in pages, and has no shortcuts.
const MAX_DENSE_CELLS: usize = 1 << 20;

/// Facts about the listener's values that are packed into the actions, where they cost no lookup.
pub struct Hints {
    /// For each production, whether it passes the value of its only symbol on unchanged.
    pub is_unit: Vec<bool>,
    /// For each state, whether the listener may need the token whose shift leads there.
    pub may_keep_token: Vec<bool>,
}

/// The table that a [`Machine`](super::Machine) runs.
pub struct Program {
    /// The rows, or their distinct pages. In a dense table a goto's cell is an offset into
    /// `landings`, and in a paged one it is the next row.
    cells: Vec<u32>,
    /// For each page of the rows, its offset in `cells`. It is empty if the table is dense.
    page_offsets: Vec<u32>,
    /// The number of cells in a row.
    pub(super) width: u32,
    /// For each state, the default reduction that it makes once an error has been reported.
    pub(super) fallbacks: Vec<PackedAction>,
    pub(super) landings: Vec<Landing>,
    pub(super) reductions: Vec<Reduction>,
    pub(super) terminal_count: usize,
    /// yacc's `error` terminal, if the grammar recovers from errors.
    pub(super) error: Option<TerminalId>,
}

impl Program {
    /// `tables` must be those of `grammar`.
    pub fn new(grammar: &Grammar, tables: &Tables, hints: &Hints) -> Self {
        let terminal_count = grammar.terminals.len();
        let state_count = tables.states() as usize;
        let mut width = 1 + terminal_count + grammar.rules.len();
        let is_paged = state_count * width > MAX_DENSE_CELLS;
        if is_paged {
            width = width.next_multiple_of(PAGE_LEN);
        }
        let writer = RowWriter { grammar, tables, hints, width: width as u32 };
        let reductions = grammar.productions.iter().map(|production| Reduction {
            len: production.parts.len() as u32,
            goto_column: writer.goto_column(production.rule),
        });
        let mut program = Self {
            cells: Vec::new(),
            page_offsets: Vec::new(),
            width: width as u32,
            fallbacks: Vec::with_capacity(state_count),
            landings: Vec::new(),
            reductions: reductions.collect(),
            terminal_count,
            error: grammar.conventions.error,
        };
        if is_paged {
            let mut pages = Pages::new(state_count * width);
            let mut row = vec![PackedAction::ERROR.0; width];
            for state in tables.state_ids() {
                program.fallbacks.push(writer.write(state, &mut row));
                pages.add(&row);
                row.fill(PackedAction::ERROR.0);
            }
            pages.cells.shrink_to_fit();
            program.cells = pages.cells;
            program.page_offsets = pages.offsets;
        } else {
            let mut cells = memory::filled(PackedAction::ERROR.0, state_count * width);
            for (state, row) in tables.state_ids().zip(cells.chunks_mut(width)) {
                program.fallbacks.push(writer.write(state, row));
            }
            program.landings =
                add_shortcuts(&mut cells, width, terminal_count, tables, &program.reductions);
            program.cells = cells;
        }
        program
    }

    #[inline(always)]
    pub(super) fn is_paged(&self) -> bool {
        !self.page_offsets.is_empty()
    }

    /// The cell at an offset into the rows. The caller passes [`Self::is_paged`] as a constant
    /// where it can, so that the main loop does not test it.
    #[inline(always)]
    pub(super) fn cell(&self, is_paged: bool, offset: u32) -> u32 {
        let mut offset = offset as usize;
        if is_paged {
            offset = self.page_offsets[offset / PAGE_LEN] as usize + offset % PAGE_LEN;
        }
        self.cells[offset]
    }

    #[inline(always)]
    pub(super) fn state(&self, is_paged: bool, row: u32) -> StateId {
        StateId(self.cell(is_paged, row))
    }

    #[inline(always)]
    pub(super) fn action(&self, is_paged: bool, row: u32, terminal: TerminalId) -> PackedAction {
        PackedAction(self.cell(is_paged, row + action_column(terminal)))
    }

    /// The row that the goto at `offset` leads to, without any shortcut.
    #[inline(always)]
    pub(super) fn goto(&self, is_paged: bool, offset: u32) -> u32 {
        let goto = self.cell(is_paged, offset);
        if is_paged { goto } else { self.landings[goto as usize].row }
    }
}

struct RowWriter<'a> {
    grammar: &'a Grammar,
    tables: &'a Tables,
    hints: &'a Hints,
    width: u32,
}

impl RowWriter<'_> {
    fn goto_column(&self, rule: RuleId) -> u32 {
        1 + self.grammar.terminals.len() as u32 + rule.0
    }

    #[inline]
    fn pack(&self, action: Action) -> PackedAction {
        match action {
            Action::Shift(next) => {
                PackedAction::shift(next.0 * self.width, self.hints.may_keep_token[next])
            }
            Action::Reduce(production) => {
                PackedAction::reduce(production, self.hints.is_unit[production])
            }
        }
    }

    /// Writes the row of `state` over cells that are all errors, and returns the state's fallback.
    fn write(&self, state: StateId, row: &mut [u32]) -> PackedAction {
        let Self { grammar, tables, .. } = *self;
        row[0] = state.0;
        let actions = &mut row[1..=grammar.terminals.len()];
        let mut fallback = PackedAction::ERROR;
        match tables.fallback(grammar, state) {
            Fallback::Never => {}
            Fallback::Always(production) => actions.fill(self.pack(Action::Reduce(production)).0),
            Fallback::OnError(production) => {
                fallback = self.pack(Action::Reduce(production));
                for terminal in tables.forbidden(state) {
                    actions[terminal] = PackedAction::FORBIDDEN.0;
                }
            }
        }
        // The iterator is a chain of nested ones, which `for_each` runs faster than a loop does.
        tables
            .actions(state)
            .for_each(|(terminal, action)| actions[terminal] = self.pack(action).0);
        if tables.accepting().contains(&state) {
            actions[Grammar::END] = PackedAction::ACCEPT.0;
        }
        for &(rule, next) in tables.gotos(state) {
            row[self.goto_column(rule) as usize] = next.0 * self.width;
        }
        fallback
    }
}
