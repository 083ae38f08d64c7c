//! The tables in the form that is quickest to run: one row of cells for each state.

use super::pages::{PAGE, Pages};
use super::shortcuts::{Landing, shortcuts};
use crate::{Action, Fallback, Grammar, Production, Symbol, Tables};
use crate::{StateId, TerminalId};
use lexloom_core::memory;

/// A program with more cells than this is kept in pages, and takes no shortcuts.
const MOST_DENSE: usize = 1 << 20;

/// A cell's two lowest bits say what it does. A goto's cell is the offset of its landings, or in pages its row.
pub(super) mod cell {
    pub const ERROR: u32 = 0;
    pub const ACCEPT: u32 = 4;
    /// An error at which no default reduction is made.
    pub const FORBIDDEN: u32 = 8;
    /// `row << 3 | may stay << 2`.
    pub const SHIFT: u32 = 1;
    /// `production << 2`.
    pub const REDUCE: u32 = 2;
    /// The same, for a reduction of one symbol that leaves a tree as it is.
    pub const UNIT: u32 = 3;
}

/// What a [`Machine`](super::Machine) runs.
pub struct Program {
    /// Each row holds the state's number, its actions by terminal, and its gotos by rule.
    pub(super) cells: Vec<u32>,
    /// Where each page of the rows lies among the cells. Empty if the rows lie there whole.
    pub(super) pages: Vec<u32>,
    pub(super) width: u32,
    /// For each state, its action in place of [`cell::ERROR`] once an error has been noted.
    pub(super) fallbacks: Vec<u32>,
    pub(super) landings: Vec<Landing>,
    /// For each production, its length and the column of its rule.
    pub(super) reductions: Vec<(u32, u32)>,
    /// For each production, whether a token that it drops may have been shifted as one that stays.
    pub(crate) drops_late: Vec<bool>,
    pub(super) terminals: u32,
    pub(super) error: Option<TerminalId>,
}

impl Program {
    /// `tables` must be those of `grammar`. For [`Events::SKIPS_UNITS`](super::Events::SKIPS_UNITS),
    /// a unit is a `?rule` of one child; and with `inlined_units`, a `_rule` of one symbol too.
    pub fn new(grammar: &Grammar, tables: &Tables, inlined_units: bool) -> Self {
        let terminals = grammar.terminals.len() as u32;
        let width = 1 + terminals + grammar.rules.len() as u32;
        let is_paged = tables.states() as usize * width as usize > MOST_DENSE;
        let width = if is_paged { width.next_multiple_of(PAGE as u32) } else { width };
        let reduction = |production: &Production| {
            (production.parts.len() as u32, 1 + terminals + production.rule.0)
        };
        let reductions: Vec<_> = grammar.productions.iter().map(reduction).collect();

        let mut drops_late = vec![false; grammar.productions.len()];
        let may_stay = tables.state_ids().map(|state| {
            let is_dropped = |item: &crate::Item| {
                grammar.productions[item.production].parts[item.dot as usize - 1].is_dropped
            };
            let may_stay = !tables.kernel(state).all(|item| is_dropped(&item));
            let late = tables.kernel(state).filter(|item| may_stay && is_dropped(item));
            late.for_each(|item| drops_late[item.production] = true);
            may_stay
        });
        let may_stay: Vec<bool> = may_stay.collect();
        let reduces =
            grammar.production_ids().zip(&grammar.productions).map(|(index, production)| {
                index.0 << 2
                    | if is_unit(grammar, production, inlined_units) {
                        cell::UNIT
                    } else {
                        cell::REDUCE
                    }
            });
        let reduces: Vec<u32> = reduces.collect();

        let mut fallbacks = vec![cell::ERROR; tables.states() as usize];
        let mut fill = |state: StateId, row: &mut [u32]| {
            row[0] = state.0;
            match tables.fallback(grammar, state) {
                Fallback::Never => {}
                Fallback::Always(only) => row[1..=terminals as usize].fill(reduces[only]),
                Fallback::OnError(most) => {
                    fallbacks[state] = reduces[most];
                    tables.forbidden(state).for_each(|at| row[1 + at.index()] = cell::FORBIDDEN);
                }
            }
            tables.actions(state).for_each(|(terminal, action)| {
                row[1 + terminal.index()] = match action {
                    Action::Shift(next) => {
                        (next.0 * width) << 3 | u32::from(may_stay[next]) << 2 | cell::SHIFT
                    }
                    Action::Reduce(production) => reduces[production],
                };
            });
            for &(rule, next) in tables.gotos(state) {
                row[(1 + terminals + rule.0) as usize] = next.0 * width;
            }
            if tables.accepting().contains(&state) {
                row[1 + Grammar::END.index()] = cell::ACCEPT;
            }
        };
        let (cells, pages, landings) = if is_paged {
            let (mut pages, mut row) =
                (Pages::new((tables.states() * width) as usize), vec![cell::ERROR; width as usize]);
            for state in tables.state_ids() {
                fill(state, &mut row);
                pages.add(&row);
                row.fill(cell::ERROR);
            }
            pages.cells.shrink_to_fit();
            (pages.cells, pages.places, Vec::new())
        } else {
            let mut cells = memory::filled(cell::ERROR, (tables.states() * width) as usize);
            tables
                .state_ids()
                .zip(cells.chunks_mut(width as usize))
                .for_each(|(state, row)| fill(state, row));
            let landings =
                shortcuts(&mut cells, width as usize, terminals as usize, tables, &reductions);
            (cells, Vec::new(), landings)
        };
        let error = grammar.conventions.error;
        Self { cells, pages, width, fallbacks, landings, reductions, drops_late, terminals, error }
    }

    #[inline(always)]
    pub(super) fn is_paged(&self) -> bool {
        !self.pages.is_empty()
    }

    /// A cell of the rows. The caller says whether they are paged, so that a loop need not ask.
    #[inline(always)]
    pub(super) fn cell(&self, is_paged: bool, at: u32) -> u32 {
        let at = at as usize;
        self.cells[if is_paged { self.pages[at / PAGE] as usize + at % PAGE } else { at }]
    }

    /// The row that a goto leads to.
    #[inline(always)]
    pub(super) fn goto(&self, is_paged: bool, at: u32) -> u32 {
        let goto = self.cell(is_paged, at);
        if is_paged { goto } else { self.landings[goto as usize].row }
    }
}

fn is_unit(grammar: &Grammar, production: &Production, inlined_units: bool) -> bool {
    let (rule, [part]) = (&grammar.rules[production.rule], &production.parts[..]) else {
        return false;
    };
    let is_inlined = matches!(part.symbol, Symbol::Rule(inner) if grammar.rules[inner].is_inlined);
    let collapses = rule.collapses && production.alias.is_none() && !is_inlined;
    (if rule.is_inlined { inlined_units } else { collapses })
        && !part.is_dropped
        && !production.has_holes()
}
