//! The full table of one mode, which the kernel walks without a branch.
//!
//! Where a token cannot go on, its entry yields the token's code and moves to the state that the
//! start state reaches on the same symbol, so ending a token costs nothing. Whatever the table
//! cannot settle (backing up far, an error, a change of mode) yields [`code::TROUBLE`] and moves to a
//! guess. The walk may start anywhere, and one thing always holds: if a code other than trouble is
//! yielded at some place, and the next code is not trouble either, then that code and its place
//! are the very token that an exact scan from the first place would find.

use super::predictor::Hints;
use super::{Alphabet, Automaton, Class, LazyDfa, Start, StateId, Transition, Tuning, UNSURE};
use crate::{UNMATCHED, Unmatched};
use std::sync::{Arc, RwLock};

/// What an entry says about the place before its symbol.
pub mod code {
    /// No token ends here.
    pub const NONE: u8 = 0;
    /// Unmatched text that is kept.
    pub const GAP: u8 = 1;
    /// The first of the codes that stand for tags.
    pub const FIRST_TAG: u8 = 2;
    /// A token that is skipped.
    pub const SKIP: u8 = 254;
    /// The exact scanner must settle this.
    pub const TROUBLE: u8 = 255;
    /// How many codes stand for tags.
    pub const TAGS: usize = (SKIP - FIRST_TAG) as usize;
    /// In a table that backs up, an entry holds the low four bits of two codes: its own, and above
    /// them one for the place before.
    pub const HALF: u8 = 0x0F;
}

/// The most determinizer work spent on one table: a fraction of a second.
const MAX_WORK: usize = 40_000_000;
/// A table with more cells than this does not back up.
const MOST_BACKING_CELLS: usize = 1 << 13;
/// The row from which every symbol is trouble.
const LOST: u32 = 0;

pub struct Table {
    /// With one symbol a step, `next row's offset << 8 | code`, by symbol. With two,
    /// `next row's offset << 16 | second code << 8 | first code`, by `first * width + second`.
    entries: Vec<u32>,
    takes_pairs: bool,
    /// Whether entries hold two codes, as [`code::HALF`] says.
    pub backs_up: bool,
    width: usize,
    hints: RwLock<Option<Arc<Hints>>>,
    /// The start row after a character of each class.
    starts: Vec<u32>,
    /// The tag of each code, unless that is always `code - FIRST_TAG`.
    pub tags: Option<Arc<[u32; 256]>>,
}

#[derive(Clone, Copy)]
struct Cell {
    code: u8,
    /// A row, or nothing where no token can start and a guess is needed.
    next: Option<u32>,
}

fn fits_pairs(cells: usize, width: usize, tuning: &Tuning) -> bool {
    cells * width <= tuning.pair_entries.min(1 << 16)
}

impl Table {
    pub fn new(automaton: &Automaton, mode: u32) -> Self {
        let width = automaton.alphabet.row_len();
        let mut builder = Builder::new(automaton, mode, width);
        let cells = builder.explore();
        let takes_pairs = |cells: &[Cell]| fits_pairs(cells.len(), width, &automaton.tuning);
        let backing =
            builder.with_back_ups(&cells).filter(|more| takes_pairs(more) == takes_pairs(&cells));
        Self {
            backs_up: backing.is_some(),
            starts: builder.starts.iter().map(|&id| builder.row(id)).collect(),
            tags: builder.renumbered_tags(),
            ..Self::of_cells(
                &guess_where_lost(&backing.unwrap_or(cells), width),
                width,
                &automaton.tuning,
            )
        }
    }

    /// A table of each row's and symbol's code and next row.
    pub fn of_cells(cells: &[(u8, u32)], width: usize, tuning: &Tuning) -> Self {
        let is_row = |&(_, next): &(u8, u32)| (next as usize + 1) * width <= cells.len();
        assert!(
            cells.len() <= 1 << 24 && cells.len().is_multiple_of(width) && cells.iter().all(is_row)
        );
        let takes_pairs = fits_pairs(cells.len(), width, tuning);
        let row_len = if takes_pairs { width * width } else { width } as u32;
        let row = |row: u32| &cells[row as usize * width..][..width];
        let entries = if takes_pairs {
            let pairs = |&(first, middle): &(u8, u32)| {
                let pack = move |&(second, next): &(u8, u32)| {
                    (next * row_len) << 16 | u32::from(second) << 8 | u32::from(first)
                };
                row(middle).iter().map(pack)
            };
            cells.iter().flat_map(pairs).collect()
        } else {
            cells.iter().map(|&(code, next)| (next * row_len) << 8 | u32::from(code)).collect()
        };
        Self {
            entries,
            takes_pairs,
            backs_up: false,
            width,
            starts: Vec::new(),
            hints: RwLock::default(),
            tags: None,
        }
    }

    /// Every entry, and every result of [`Self::offset`], holds the offset of a whole row in here.
    pub fn entries(&self) -> &[u32] {
        &self.entries
    }

    pub fn takes_pairs(&self) -> bool {
        self.takes_pairs
    }

    /// One more than the greatest symbol of the automaton's alphabet.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The row in which a token starts after a character of `class`.
    pub fn start(&self, class: Class) -> u32 {
        self.starts[class as usize]
    }

    fn row_len(&self) -> usize {
        if self.takes_pairs { self.width * self.width } else { self.width }
    }

    /// Where a row starts among the entries.
    #[inline]
    pub fn offset(&self, row: u32) -> u32 {
        let offset = row as usize * self.row_len();
        assert!(offset < self.entries.len());
        offset as u32
    }

    /// The row that starts at an offset.
    pub fn row(&self, offset: u32) -> u32 {
        offset / self.row_len() as u32
    }

    /// The next row, by row and single symbol.
    pub(super) fn next_rows(&self) -> Vec<u32> {
        let (stride, shift) = if self.takes_pairs { (self.width, 16) } else { (1, 8) };
        self.entries
            .iter()
            .step_by(stride)
            .map(|entry| (entry >> shift) / self.row_len() as u32)
            .collect()
    }

    /// The best hints so far. They only save time, so nothing waits for them.
    pub fn hints(&self) -> Option<Arc<Hints>> {
        self.hints.try_read().ok()?.clone()
    }

    /// Tries for better hints from `symbols`, before which a token truly starts in the row `start`.
    #[cold]
    pub fn learn(&self, start: u32, symbols: &[u8]) {
        let best = Hints::learn(self, start, symbols, self.hints());
        if let Ok(mut hints) = self.hints.try_write() {
            *hints = best;
        }
    }
}

struct Builder<'a> {
    automaton: &'a Automaton,
    width: usize,
    dfa: LazyDfa,
    /// The start state after each class.
    starts: Vec<StateId>,
    /// The tags that have codes, when there are too many for all. Short tokens are met first.
    coded_tags: Option<Vec<u32>>,
    rows: u32,
}

impl<'a> Builder<'a> {
    fn new(automaton: &'a Automaton, mode: u32, width: usize) -> Self {
        let alphabet = &automaton.alphabet;
        let mut dfa = LazyDfa::keeping_all();
        let start = |class| {
            dfa.start(automaton, Start { mode, below: UNSURE, context: alphabet.context(class) })
        };
        let starts = (0..alphabet.len() as Class).map(start).collect();
        let coded_tags = (automaton.effects.len() > code::TAGS).then(Vec::new);
        Self { automaton, width, dfa, starts, coded_tags, rows: 0 }
    }

    /// Builds rows breadth first, so a DFA too large for the table keeps its shallow states.
    fn explore(&mut self) -> Vec<Cell> {
        let tuning = self.automaton.tuning;
        let start_states = self.dfa.len();
        let lost = (0..self.width as Class).map(|class| match class {
            Alphabet::STAY => Cell { code: code::NONE, next: Some(LOST) },
            _ => Cell { code: code::TROUBLE, next: self.begin(self.starts[0], class) },
        });
        let mut cells: Vec<Cell> = lost.collect();
        let (mut number, mut work) = (0, 0);
        while number < self.dfa.len()
            && cells.len() < tuning.table_entries.min(1 << 23)
            && self.dfa.bytes() < tuning.cache_bytes.max(1 << 16)
            && work < MAX_WORK
        {
            let id = (number * self.width) as StateId;
            let is_start = number < start_states;
            cells.extend((0..self.width as Class).map(|class| self.cell(id, is_start, class)));
            work += self.dfa.take_work();
            number += 1;
        }
        self.rows = number as u32 + 1;
        for cell in &mut cells {
            cell.next = cell.next.map(|row| if row < self.rows { row } else { LOST });
        }
        cells
    }

    /// The table with rows for backing up by one unit, if it has any use for them.
    ///
    /// A step past the end of a match leads to a copy of its row, which remembers the match's code
    /// and the row that the unit would have begun. Where the token then fails, the copy yields that
    /// code for the place before, and goes on as that row does.
    fn with_back_ups(&mut self, cells: &[Cell]) -> Option<Vec<Cell>> {
        let (automaton, width) = (self.automaton, self.width);
        if automaton.effects.len() > usize::from((code::SKIP & code::HALF) - code::FIRST_TAG)
            || self.dfa.len() + 1 != self.rows as usize
            || cells.len() > MOST_BACKING_CELLS
        {
            return None;
        }
        let state = |cell: usize| (cell / width * width - width) as StateId;
        let mut step = |cell: usize| {
            let class = (cell % width) as Class;
            let is_real =
                cell >= width && class != Alphabet::STAY && class != Alphabet::RARE.into();
            is_real.then(|| self.dfa.next(automaton, state(cell), class))
        };
        let steps: Vec<_> = (0..cells.len()).map(&mut step).collect();
        let fails = |cell: usize| {
            steps[cell] == Some(Transition { next: Transition::DEAD, tag: Transition::NO_TAG })
        };
        let row = |row: u32| row as usize * width..(row as usize + 1) * width;
        let mut all: Vec<_> =
            cells.iter().map(|&cell| Cell { code: cell.code & code::HALF, ..cell }).collect();
        let mut copies = Vec::new();
        for (cell, step) in steps.iter().enumerate() {
            let (Some(step), Some(next)) = (step, cells[cell].next) else { continue };
            if step.tag == Transition::NO_TAG
                || step.next == Transition::DEAD
                || !row(next).any(fails)
            {
                continue;
            }
            let start = self.starts[self.dfa.state(automaton, state(cell)).context as usize];
            if let (code @ ..=code::SKIP, Some(begun @ 1..)) =
                (self.code(step.tag), self.begin(start, (cell % width) as Class))
            {
                let copy = copies
                    .iter()
                    .position(|&copy| copy == (next, code, begun))
                    .unwrap_or(copies.len());
                copies.extend((copy == copies.len()).then_some((next, code, begun)));
                all[cell].next = Some(self.rows + copy as u32);
            }
        }
        for &(next, code, begun) in &copies {
            for (own, other) in row(next).zip(row(begun)) {
                let backed = Cell { code: code << 4 | all[other].code, ..all[other] };
                all.push(if fails(own) { backed } else { all[own] });
            }
        }
        (!copies.is_empty()).then_some(all)
    }

    /// The row of a state once all are built.
    fn row(&self, id: StateId) -> u32 {
        Some(self.planned_row(id)).filter(|&row| row < self.rows).unwrap_or(LOST)
    }

    fn planned_row(&self, id: StateId) -> u32 {
        id / self.width as u32 + 1
    }

    fn cell(&mut self, id: StateId, is_start: bool, class: Class) -> Cell {
        if class == Alphabet::STAY {
            return Cell { code: code::NONE, next: Some(self.planned_row(id)) };
        }
        if class == Alphabet::RARE.into() {
            return Cell { code: code::TROUBLE, next: Some(LOST) };
        }
        let Transition { next, tag } = self.dfa.next(self.automaton, id, class);
        let (code, next) = if is_start && tag == UNSURE {
            (code::NONE, Some(LOST))
        } else if next != Transition::DEAD {
            (code::NONE, Some(self.planned_row(next)))
        } else {
            let start = self.starts[self.dfa.state(self.automaton, id).context as usize];
            let (code, begun) = (self.code(tag), self.begin(start, class));
            let joins = code == code::GAP && begun > Some(LOST) && self.is_unmatched(start, class);
            (if joins { code::NONE } else { code }, begun)
        };
        Cell { code: if next.is_some() { code } else { code::TROUBLE }, next }
    }

    /// The row after the first symbol of a token, or nothing if that symbol is a sure error.
    fn begin(&mut self, start: StateId, class: Class) -> Option<u32> {
        if class == Alphabet::EDGE || class == Alphabet::RARE.into() {
            return Some(LOST);
        }
        let Transition { next, tag } = self.dfa.next(self.automaton, start, class);
        if tag == UNSURE {
            return Some(LOST);
        }
        let is_error =
            self.automaton.unmatched == Unmatched::Raise && self.is_unmatched(start, class);
        (!is_error).then(|| self.planned_row(next))
    }

    /// Whether no pattern starts with this symbol, on which no scout is unsure.
    fn is_unmatched(&mut self, start: StateId, class: Class) -> bool {
        let next = self.dfa.next(self.automaton, start, class).next;
        self.dfa.state(self.automaton, next).live[0].tag == UNMATCHED
    }

    fn code(&mut self, tag: u32) -> u8 {
        if tag == UNMATCHED {
            return match self.automaton.unmatched {
                Unmatched::Raise => code::TROUBLE,
                Unmatched::Token => code::GAP,
                Unmatched::Skip => code::SKIP,
            };
        }
        let effect = self.automaton.effects.get(tag as usize);
        let Some(effect) = effect.filter(|effect| effect.switch.is_none() && !effect.acts) else {
            return code::TROUBLE;
        };
        let number = match &mut self.coded_tags {
            _ if effect.skip => return code::SKIP,
            None => tag as usize,
            Some(tags) => match tags.iter().position(|&coded| coded == tag) {
                Some(number) => number,
                None if tags.len() == code::TAGS => return code::TROUBLE,
                None => {
                    tags.push(tag);
                    tags.len() - 1
                }
            },
        };
        code::FIRST_TAG + number as u8
    }

    fn renumbered_tags(&self) -> Option<Arc<[u32; 256]>> {
        let coded = self.coded_tags.as_ref()?;
        let mut tags = [UNMATCHED; 256];
        tags[code::FIRST_TAG.into()..][..coded.len()].copy_from_slice(coded);
        Some(Arc::new(tags))
    }
}

/// A walk that meets a sure error has most likely guessed wrong, and is inside a string or a
/// comment. So it goes to the state that loops on that symbol and on the most others. Without this,
/// a walk that starts inside a string would take the strings for the gaps between them for ever.
fn guess_where_lost(cells: &[Cell], width: usize) -> Vec<(u8, u32)> {
    let mut refuges = vec![(0, LOST); width];
    for (row, cells) in (0..).zip(cells.chunks(width)) {
        let loops = |cell: &Cell| cell.code == code::NONE && cell.next == Some(row);
        let reach = cells.iter().filter(|cell| loops(cell)).count();
        for (refuge, _) in refuges.iter_mut().zip(cells).filter(|(_, cell)| loops(cell)) {
            *refuge = (*refuge).max((reach, row));
        }
    }
    let settle =
        |(cell, refuge): (&Cell, &(usize, u32))| (cell.code, cell.next.unwrap_or(refuge.1));
    cells.iter().zip(refuges.iter().cycle()).map(settle).collect()
}
