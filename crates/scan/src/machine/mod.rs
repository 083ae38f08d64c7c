//! A state table that was written by hand, run as J's sequential machine (`;:`) is.
//!
//! It goes through the kernel's passes as any automaton does. A machine's state cannot be told from
//! where a token starts, so a stream that began from a wrong guess is walked once more.

mod emitter;

pub use emitter::{Action, Failure};

use crate::automaton::{Alphabet, Table, code};
use crate::kernel::MachineBlock;
use crate::{Automaton, CharSet, Effect, Pattern, Rules, Sink};
use emitter::{Meaning, Words};
use lexloom_core::cancel;
use lexloom_core::{Error, ErrorKind, Result, Text};
use std::sync::Mutex;

const MAX_COLUMNS: usize = 250;
const MAX_CELLS: usize = 1 << 22;

/// One step of a machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    /// Where in the text it is taken.
    pub position: usize,
    /// Where the open word starts.
    pub word: Option<usize>,
    /// The state before it.
    pub state: usize,
    /// The column of the character.
    pub column: usize,
    /// The state after it.
    pub next: usize,
    /// What it does.
    pub action: Action,
}

/// A checked and compiled table.
pub struct Machine {
    /// By state and column: the next state, and the action.
    pub cells: Vec<Vec<(usize, Action)>>,
    /// The characters of each column.
    pub columns: Vec<CharSet>,
    /// The column of the end of the text.
    pub end_column: Option<usize>,
    /// It has a pattern for each column, and is kept for its classes of characters.
    automaton: Automaton,
    class_columns: Vec<usize>,
    table: Table,
    meanings: Box<[Meaning; 256]>,
    idle: Mutex<Option<Box<MachineBlock>>>,
}

fn refuse<T>(message: String) -> Result<T> {
    Err(Error::new(ErrorKind::Rule, message))
}

fn checked(table: &[Vec<(usize, u8)>]) -> Result<Vec<Vec<(usize, Action)>>> {
    let (states, columns) = (table.len(), table.first().map_or(0, Vec::len));
    if !(1..=MAX_COLUMNS).contains(&columns) || states * columns > MAX_CELLS {
        return refuse(format!(
            "a table must have from 1 to {MAX_COLUMNS} columns, and up to {MAX_CELLS} cells"
        ));
    }
    let row = |(state, row): (usize, &Vec<(usize, u8)>)| {
        let cell = |(column, &(next, action)): (usize, &(usize, u8))| match Action::ALL
            .get(usize::from(action))
        {
            _ if next >= states => refuse(format!(
                "table[{state}][{column}] goes to state {next}, and the last is {}",
                states - 1
            )),
            None => refuse(format!(
                "table[{state}][{column}] has the action {action}, and the last is 6"
            )),
            Some(&action) => Ok((next, action)),
        };
        match row.len() == columns {
            true => row.iter().enumerate().map(cell).collect(),
            false => refuse(format!(
                "state {state} has {} columns, and state 0 has {columns}",
                row.len()
            )),
        }
    };
    table.iter().enumerate().map(row).collect()
}

impl Machine {
    /// `table` has each cell's next state and the number of its action. A character is in the column
    /// beside the first of `classes` that holds it, or else in column 0.
    pub fn new(
        table: &[Vec<(usize, u8)>],
        classes: &[(CharSet, usize)],
        end_column: Option<usize>,
    ) -> Result<Self> {
        let cells = checked(table)?;
        let (mut columns, mut taken) = (vec![CharSet::of([]); cells[0].len()], CharSet::of([]));
        if let Some(column) = classes
            .iter()
            .map(|class| class.1)
            .chain(end_column)
            .find(|&column| column >= columns.len())
        {
            return refuse(format!(
                "a class is given column {column}, and the last is {}",
                columns.len() - 1
            ));
        }
        for (set, column) in classes.iter().chain([&(taken.negated(), 0)]) {
            columns[*column] = columns[*column].union(&set.without(&taken));
            taken = taken.union(set);
        }
        let patterns: Vec<_> = columns.iter().cloned().map(Pattern::one_of).collect();
        let (modes, effects) =
            (vec![(0..patterns.len()).collect()], vec![Effect { skip: true, ..Effect::default() }]);
        let rules = Rules {
            patterns,
            modes,
            effects,
            policy: Default::default(),
            unmatched: Default::default(),
        };
        let automaton = Automaton::new(rules).or_else(|error| refuse(error.to_string()))?;
        let column = |class| {
            columns
                .iter()
                .position(|set| set.contains(automaton.alphabet.sample(class)))
                .unwrap_or(0)
        };
        let class_columns: Vec<_> = (0..automaton.alphabet.len() as u32).map(column).collect();

        let (mut meanings, mut coded) = (vec![Meaning::default()], Vec::new());
        for (state, row) in (0..).zip(&cells) {
            for (class, &column) in (0..).zip(&class_columns) {
                let (next, action) = if class <= Alphabet::EDGE {
                    (state as usize, Action::Nothing)
                } else {
                    row[column]
                };
                let meaning = Meaning::new(state, action);
                let code =
                    meanings.iter().position(|&known| known == meaning).unwrap_or(meanings.len());
                if code == usize::from(code::TROUBLE) {
                    return refuse(
                        "a table may have about 250 different pairs of a state and an action that emits"
                            .into(),
                    );
                }
                meanings.extend((code == meanings.len()).then_some(meaning));
                coded.push((code as u8, next as u32));
            }
        }
        let table = Table::of_cells(&coded, class_columns.len(), &automaton.tuning);
        let meanings =
            Box::new(std::array::from_fn(|code| meanings.get(code).copied().unwrap_or_default()));
        Ok(Self {
            cells,
            columns,
            end_column,
            automaton,
            class_columns,
            table,
            meanings,
            idle: Mutex::default(),
        })
    }

    /// Sends the words of `text` to `sink`, each tagged with the state that emitted it.
    pub fn scan(&self, text: Text, sink: &mut impl Sink) -> Result<(), Failure> {
        // Never wait for the lock: after a `fork`, whoever held it no longer exists.
        let mut idle = self.idle.try_lock().ok();
        let mut spare = None;
        let block = idle.as_deref_mut().unwrap_or(&mut spare).get_or_insert_with(MachineBlock::new);
        let (mut words, mut state, mut at, mut blocks) = (Words::default(), 0, 0, 0);
        sink.begin(&self.automaton, 0);
        while at < text.len() && !words.has_stopped {
            let (len, events) = block.walk(
                &self.automaton,
                &self.table,
                &mut state,
                text.slice(at..text.len()),
                sink,
            );
            words.take(at, events, &self.meanings, self.automaton.tuning.level, sink)?;
            (at, blocks) = (at + len, blocks + 1);
            if blocks % 64 == 1 && at < text.len() {
                sink.expect(at, text.len() - at);
                if cancel::is_requested() {
                    return Err(Failure::Interrupted);
                }
            }
        }
        let last = self.end_column.map(|column| self.cells[state as usize][column].1);
        words.finish(state, last, text.len(), sink)
    }

    /// Each step, up to the end, a stop, or an emit with no word open.
    pub fn trace<'a>(&'a self, text: Text<'a>) -> impl Iterator<Item = Step> + 'a {
        let (mut position, mut word, mut state, mut is_over) = (0, None, 0, false);
        std::iter::from_fn(move || {
            let (column, width) = match position < text.len() {
                _ if is_over => return None,
                true => Some(text.char_at(position)).map(|(c, width)| {
                    (self.class_columns[self.automaton.alphabet.class(c) as usize], width)
                })?,
                false => (self.end_column?, 0),
            };
            let (next, action) = self.cells[state][column];
            let step = Step { position, word, state, column, next, action };
            is_over = width == 0 || action == Action::Stop || (word.is_none() && action.emits());
            (word, state, position) = (action.word_after(word, position), next, position + width);
            Some(step)
        })
    }
}
