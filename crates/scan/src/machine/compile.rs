//! Checks a machine's table, and translates it into one that the kernel can walk.

use super::action::{MachineAction, Output};
use crate::automaton::{Alphabet, Cell, Class, CompiledRules, Effect, Policy, Row, Rules};
use crate::automaton::{Table, Tuning, Unmatched, code, index_or_push};
use crate::syntax::{CharSet, Pattern};
use lexloom_core::{Error, ErrorKind, Result};

const MAX_COLUMNS: usize = 250;
const MAX_CELLS: usize = 1 << 22;

/// The next state and the action, by state and column.
pub type Cells = Vec<Vec<(usize, MachineAction)>>;

fn refuse<T>(message: impl Into<String>) -> Result<T> {
    Err(Error::new(ErrorKind::Rule, message))
}

/// Checks the shape of `table` and the numbers in it.
pub fn check_cells(table: &[Vec<(usize, u8)>]) -> Result<Cells> {
    let states = table.len();
    let columns = table.first().map_or(0, Vec::len);
    if !(1..=MAX_COLUMNS).contains(&columns) || states * columns > MAX_CELLS {
        return refuse(format!(
            "a table must have from 1 to {MAX_COLUMNS} columns, and up to {MAX_CELLS} cells"
        ));
    }
    let mut cells = Vec::with_capacity(states);
    for (state, row) in table.iter().enumerate() {
        if row.len() != columns {
            let len = row.len();
            return refuse(format!("state {state} has {len} columns, and state 0 has {columns}"));
        }
        let mut checked = Vec::with_capacity(columns);
        for (column, &(next, number)) in row.iter().enumerate() {
            if next >= states {
                let last = states - 1;
                return refuse(format!(
                    "table[{state}][{column}] goes to state {next}, and the last is {last}"
                ));
            }
            let Some(&action) = MachineAction::ALL.get(usize::from(number)) else {
                return refuse(format!(
                    "table[{state}][{column}] has the action {number}, and the last is 6"
                ));
            };
            checked.push((next, action));
        }
        cells.push(checked);
    }
    Ok(cells)
}

/// The characters of each of `count` columns. A character is in the column beside the first of
/// `classes` that holds it, or else in column 0.
pub fn column_sets(
    count: usize,
    classes: &[(CharSet, usize)],
    end_column: Option<usize>,
) -> Result<Vec<CharSet>> {
    let mut named_columns = classes.iter().map(|&(_, column)| column).chain(end_column);
    if let Some(column) = named_columns.find(|&column| column >= count) {
        return refuse(format!("a class is given column {column}, and the last is {}", count - 1));
    }
    let mut columns = vec![CharSet::default(); count];
    let mut taken = CharSet::default();
    for (set, column) in classes {
        columns[*column] = columns[*column].union(&set.without(&taken));
        taken = taken.union(set);
    }
    columns[0] = columns[0].union(&taken.negated());
    Ok(columns)
}

/// A machine in the kernel's terms. Its state `n` is row `n` of the table.
pub struct CompiledMachine {
    /// Rules with a pattern for each column. They are compiled only for the sake of their alphabet.
    pub rules: CompiledRules,
    /// The machine's column for each class of that alphabet.
    pub class_columns: Vec<usize>,
    pub table: Table,
    /// What each of the table's codes stands for.
    pub outputs: Box<[Output; 256]>,
}

impl CompiledMachine {
    pub fn new(cells: &Cells, columns: &[CharSet]) -> Result<Self> {
        let rules = Rules {
            patterns: columns.iter().cloned().map(Pattern::one_of).collect(),
            modes: vec![(0..columns.len()).collect()],
            // This tells a sink that there may be text between two words.
            effects: vec![Effect { skip: true, ..Effect::default() }],
            policy: Policy::default(),
            unmatched: Unmatched::default(),
        };
        let rules = CompiledRules::new(rules, Tuning::default())
            .or_else(|error| refuse(error.to_string()))?;
        let column_of = |class| {
            let c = rules.alphabet.sample(class);
            columns.iter().position(|set| set.contains(c)).unwrap_or(0)
        };
        let class_columns: Vec<_> = (0..rules.alphabet.len() as Class).map(column_of).collect();

        // The code of an output is its index here, so `code::NONE` stands for doing nothing.
        let mut outputs = vec![Output::default()];
        let mut table_cells = Vec::new();
        for (state, row) in (0..).zip(cells) {
            for (class, &column) in (0..).zip(&class_columns) {
                let (next, action) = match class {
                    // The end of the text is dealt with after the walk.
                    Alphabet::FILLER | Alphabet::EDGE => (state as usize, MachineAction::Nothing),
                    _ => row[column],
                };
                let code = index_or_push(&mut outputs, Output::new(state, action));
                if code == usize::from(code::UNVERIFIED) {
                    return refuse(
                        "a table may have about 250 different pairs of a state and an action that emits",
                    );
                }
                table_cells.push(Cell { code: code as u8, next: Row(next as u32) });
            }
        }
        let table = Table::from_cells(&table_cells, class_columns.len(), &rules.tuning);
        let outputs =
            Box::new(std::array::from_fn(|code| outputs.get(code).copied().unwrap_or_default()));
        Ok(Self { rules, class_columns, table, outputs })
    }
}
