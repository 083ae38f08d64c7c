//! Builds the [`Table`] of a mode from its lazy DFA.
//!
//! Row 0 is [`LOST`], and state `n` of the DFA becomes row `n + 1`. The rows for backing up, if there
//! are any, come after those.

use super::{Alphabet, Cell, Class, CompiledRules, LazyDfa, ModeId, Row, Start, StateId};
use super::{Table, Transition, Unmatched, code, index_or_push};
use crate::syntax::{Tag, UNMATCHED};
use std::ops::Range;
use std::sync::Arc;

/// The most work of the determinizer to spend on one table, which is a fraction of a second.
const MAX_WORK: usize = 40_000_000;
/// A table with more cells than this gets no rows for backing up.
const MAX_CELLS_TO_BACK_UP: usize = 1 << 13;
/// The row of a walk that no longer knows its state. Every symbol yields [`code::UNVERIFIED`] here,
/// and is taken as the first of a new token.
const LOST: Row = Row(0);

impl CompiledRules {
    /// The table of a mode, which is built on first use.
    #[inline]
    pub fn table(&self, mode: ModeId) -> &Table {
        self.tables[mode.index()].get_or_init(|| build_table(self, mode))
    }
}

fn build_table(rules: &CompiledRules, mode: ModeId) -> Table {
    let width = rules.alphabet.row_len();
    let mut builder = Builder::new(rules, mode);
    let mut cells = builder.explore();

    // Backing up is not worth having if its rows cost the table its steps of two symbols.
    let takes_pairs =
        |cells: &[Draft]| Table::has_room_for_pairs(cells.len(), width, &rules.tuning);
    let mut backs_up = false;
    if let Some(extended) = builder.with_back_up_rows(&cells)
        && takes_pairs(&extended) == takes_pairs(&cells)
    {
        cells = extended;
        backs_up = true;
    }

    let mut table = Table::from_cells(&recover_from_errors(&cells, width), width, &rules.tuning);
    table.backs_up = backs_up;
    table.starts = builder.starts.iter().map(|&id| builder.or_lost(builder.row_of(id))).collect();
    table.tags = builder.tags_by_code();
    table
}

/// A [`Cell`] whose next row may be undecided.
#[derive(Clone, Copy)]
struct Draft {
    code: u8,
    /// This is `None` where the symbol would start a token, but no token can start with it.
    next: Option<Row>,
}

/// A row for backing up by one unit. It is entered on the first unit past the end of a match.
#[derive(Clone, Copy, PartialEq, Eq)]
struct BackUpRow {
    /// The ordinary row that it stands in for.
    original: Row,
    /// The code of the match that ended one unit earlier.
    code: u8,
    /// The row that the walk would be in, had that unit started a new token.
    restarted: Row,
}

struct Builder<'a> {
    rules: &'a CompiledRules,
    width: usize,
    dfa: LazyDfa,
    /// The start state after each class.
    starts: Vec<StateId>,
    /// If there are more tags than codes, the tags that have been given one. The search meets short
    /// tokens first, and those are the frequent ones.
    coded_tags: Option<Vec<u32>>,
    /// The number of rows that [`Self::explore`] built.
    row_count: u32,
}

impl<'a> Builder<'a> {
    fn new(rules: &'a CompiledRules, mode: ModeId) -> Self {
        let alphabet = &rules.alphabet;
        let mut dfa = LazyDfa::unbounded();
        let start_after = |class| {
            let context = alphabet.context(class);
            dfa.start(rules, Start { mode, tag_limit: Tag::PROBE, context })
        };
        let starts = (0..alphabet.len() as Class).map(start_after).collect();
        let coded_tags = (rules.effects.len() > code::TAG_COUNT).then(Vec::new);
        Self { rules, width: alphabet.row_len(), dfa, starts, coded_tags, row_count: 0 }
    }

    /// Builds rows breadth first, so that a DFA too large for the table keeps its shallow states.
    fn explore(&mut self) -> Vec<Draft> {
        let CompiledRules { alphabet, tuning, .. } = self.rules;
        let start_state_count = self.dfa.len();
        let lost_row = (0..self.width as Class).map(|class| match class {
            Alphabet::FILLER => Draft { code: code::NONE, next: Some(LOST) },
            _ => Draft { code: code::UNVERIFIED, next: self.first_row(self.starts[0], class) },
        });
        let mut cells: Vec<Draft> = lost_row.collect();

        let mut explored = 0;
        let mut work = 0;
        while explored < self.dfa.len()
            && cells.len() < tuning.table_entries.min(1 << 23)
            && self.dfa.bytes() < tuning.cache_bytes.max(1 << 16)
            && work < MAX_WORK
        {
            let id = StateId::from_index(explored, alphabet);
            let is_start = explored < start_state_count;
            cells.extend((0..self.width as Class).map(|class| self.cell(id, is_start, class)));
            work += self.dfa.take_work();
            explored += 1;
        }
        self.row_count = explored as u32 + 1;
        for cell in &mut cells {
            cell.next = cell.next.map(|row| self.or_lost(row));
        }
        cells
    }

    /// The row that a state gets, if there is room for it.
    fn row_of(&self, id: StateId) -> Row {
        Row(id.index(&self.rules.alphabet) as u32 + 1)
    }

    /// Replaces a row that there was no room for with [`LOST`].
    fn or_lost(&self, row: Row) -> Row {
        if row.0 < self.row_count { row } else { LOST }
    }

    /// The state in which the next token starts, if the current one ends in the state `id`.
    fn start_after(&self, id: StateId) -> StateId {
        self.starts[self.dfa.state(self.rules, id).context as usize]
    }

    fn cell(&mut self, id: StateId, is_start: bool, class: Class) -> Draft {
        if class == Alphabet::FILLER {
            return Draft { code: code::NONE, next: Some(self.row_of(id)) };
        }
        if class == Alphabet::OVERFLOW.into() {
            return Draft { code: code::UNVERIFIED, next: Some(LOST) };
        }
        let Transition { next, tag } = self.dfa.next(self.rules, id, class);
        // The position before a token's first symbol is a true boundary, even if that symbol needs
        // the backtracker. So it is the next position that is marked as unverified.
        if is_start && tag == Tag::PROBE {
            return Draft { code: code::NONE, next: Some(LOST) };
        }
        if next != StateId::DEAD {
            return Draft { code: code::NONE, next: Some(self.row_of(next)) };
        }

        // The token ends before this symbol, which starts the next one.
        let start = self.start_after(id);
        let code = self.code_of(tag);
        let Some(next) = self.first_row(start, class) else {
            return Draft { code: code::UNVERIFIED, next: None };
        };
        let continues_gap = code == code::GAP && next != LOST && self.is_unmatched(start, class);
        Draft { code: if continues_gap { code::NONE } else { code }, next: Some(next) }
    }

    /// The row after the first symbol of a token, or `None` if that symbol is certainly an error.
    fn first_row(&mut self, start: StateId, class: Class) -> Option<Row> {
        if class == Alphabet::EDGE || class == Alphabet::OVERFLOW.into() {
            return Some(LOST);
        }
        let Transition { next, tag } = self.dfa.next(self.rules, start, class);
        if tag == Tag::PROBE {
            return Some(LOST);
        }
        let is_error = self.rules.unmatched == Unmatched::Raise && self.is_unmatched(start, class);
        (!is_error).then(|| self.row_of(next))
    }

    /// Whether no pattern starts with this class. It must not be one on which a probe matches.
    fn is_unmatched(&mut self, start: StateId, class: Class) -> bool {
        let next = self.dfa.next(self.rules, start, class).next;
        // The pattern for unmatched text has the lowest priority, so it is first only when alone.
        self.dfa.state(self.rules, next).live[0].tag == Tag::UNMATCHED
    }

    /// The code for the end of a token with this tag.
    fn code_of(&mut self, tag: Tag) -> u8 {
        if tag == Tag::UNMATCHED {
            return match self.rules.unmatched {
                Unmatched::Raise => code::UNVERIFIED,
                Unmatched::Token => code::GAP,
                Unmatched::Skip => code::SKIP,
            };
        }
        // Neither a probe nor the lack of a match has an effect.
        let Some(effect) = self.rules.effects.get(tag.index()) else { return code::UNVERIFIED };
        if effect.switch.is_some() || effect.acts {
            return code::UNVERIFIED;
        }
        if effect.skip {
            return code::SKIP;
        }
        let number = match &mut self.coded_tags {
            None => tag.index(),
            Some(tags) if tags.len() == code::TAG_COUNT && !tags.contains(&tag.0) => {
                return code::UNVERIFIED;
            }
            Some(tags) => index_or_push(tags, tag.0),
        };
        code::FIRST_TAG + number as u8
    }

    fn tags_by_code(&self) -> Option<Arc<[u32; 256]>> {
        let coded_tags = self.coded_tags.as_ref()?;
        let mut tags = [UNMATCHED; 256];
        tags[code::FIRST_TAG.into()..][..coded_tags.len()].copy_from_slice(coded_tags);
        Some(Arc::new(tags))
    }

    /// The cells with added rows for backing up by one unit, if the table can have any and has a use
    /// for them. `\s+(?!\S)` needs to back up at every indent, which is too often to leave to the
    /// exact matcher.
    ///
    /// A step past the end of a match leads to a copy of its usual row. Where the longer token then
    /// fails, the copy yields the match's code for the position before, and goes on as if a new
    /// token had started there.
    fn with_back_up_rows(&mut self, cells: &[Draft]) -> Option<Vec<Draft>> {
        let max_tags = usize::from((code::SKIP & code::LOW_HALF) - code::FIRST_TAG);
        let has_all_states = self.dfa.len() + 1 == self.row_count as usize;
        if self.rules.effects.len() > max_tags
            || !has_all_states
            || cells.len() > MAX_CELLS_TO_BACK_UP
        {
            return None;
        }
        let transitions: Vec<_> = (0..cells.len()).map(|cell| self.transition_of(cell)).collect();
        let failure = Transition { next: StateId::DEAD, tag: Tag::NO_MATCH };
        let fails = |cell: usize| transitions[cell] == Some(failure);

        let halved = |cell: &Draft| Draft { code: cell.code & code::LOW_HALF, next: cell.next };
        let mut extended: Vec<_> = cells.iter().map(halved).collect();
        let mut back_up_rows = Vec::new();
        for (cell, transition) in transitions.iter().enumerate() {
            let (Some(transition), Some(original)) = (transition, cells[cell].next) else {
                continue;
            };
            let passes_a_match =
                transition.tag != Tag::NO_MATCH && transition.next != StateId::DEAD;
            if !passes_a_match || !self.cells_of(original).any(fails) {
                continue;
            }
            let start = self.start_after(self.state_of(cell));
            let code = self.code_of(transition.tag);
            if let Some(restarted) = self.first_row(start, (cell % self.width) as Class)
                && restarted != LOST
                && code != code::UNVERIFIED
            {
                let index =
                    index_or_push(&mut back_up_rows, BackUpRow { original, code, restarted });
                extended[cell].next = Some(Row(self.row_count + index as u32));
            }
        }
        for &BackUpRow { original, code, restarted } in &back_up_rows {
            for (usual, after_restart) in self.cells_of(original).zip(self.cells_of(restarted)) {
                let cell = if fails(usual) {
                    let Draft { code: low_half, next } = extended[after_restart];
                    Draft { code: code << 4 | low_half, next }
                } else {
                    extended[usual]
                };
                extended.push(cell);
            }
        }
        (!back_up_rows.is_empty()).then_some(extended)
    }

    /// The indices of a row's cells.
    fn cells_of(&self, row: Row) -> Range<usize> {
        row.index() * self.width..(row.index() + 1) * self.width
    }

    /// The state in whose row the cell with this index lies. That must not be [`LOST`].
    fn state_of(&self, cell: usize) -> StateId {
        StateId::from_index(cell / self.width - 1, &self.rules.alphabet)
    }

    /// The transition of the DFA that the cell with this index stands for, if it stands for one.
    fn transition_of(&mut self, cell: usize) -> Option<Transition> {
        let class = (cell % self.width) as Class;
        if cell < self.width || class == Alphabet::FILLER || class == Alphabet::OVERFLOW.into() {
            return None;
        }
        Some(self.dfa.next(self.rules, self.state_of(cell), class))
    }
}

/// Chooses the next row of each cell whose symbol is certainly an error.
///
/// A walk that meets an error has most likely started from a wrong guess, and is really inside a
/// string or a comment. So it goes to the row that loops on that symbol and on the most others.
/// Without this, a walk that starts inside a string would for ever take the strings for the gaps
/// between them.
fn recover_from_errors(cells: &[Draft], width: usize) -> Vec<Cell> {
    // For each symbol, the best row so far, after the number of symbols that it loops on.
    let mut recoveries = vec![(0, LOST); width];
    for (row, cells) in (0..).map(Row).zip(cells.chunks(width)) {
        let loops = |cell: &Draft| cell.code == code::NONE && cell.next == Some(row);
        let loop_count = cells.iter().filter(|cell| loops(cell)).count();
        for (recovery, cell) in recoveries.iter_mut().zip(cells) {
            if loops(cell) {
                *recovery = (*recovery).max((loop_count, row));
            }
        }
    }
    let finish = |(cell, &(_, recovery)): (&Draft, &(usize, Row))| Cell {
        code: cell.code,
        next: cell.next.unwrap_or(recovery),
    };
    cells.iter().zip(recoveries.iter().cycle()).map(finish).collect()
}
