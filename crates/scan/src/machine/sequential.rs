//! Runs a sequential machine over a text: fast for its words, or step by step for a trace.

use super::action::MachineAction;
use super::compile::{CompiledMachine, check_cells, column_sets};
use super::emitter::{Emitter, MachineError};
use crate::automaton::Row;
use crate::kernel::MachineBlock;
use crate::sink::{ParallelSink, SinkSetup};
use crate::syntax::CharSet;
use lexloom_core::pool::Pool;
use lexloom_core::{Result, Text, cancel};
use std::fmt;

/// The number of blocks, about a million units, between two checks for cancellation. The sink's
/// estimate of the words to come is renewed at the same times.
const BLOCKS_PER_CHECK: usize = 64;

/// One step in the trace of a machine.
///
/// ```
/// use lexloom_scan::{MachineAction, SequentialMachine};
///
/// // The one state starts a word at every character.
/// let machine = SequentialMachine::new(&[vec![(0, 1)]], &[], None)?;
/// let step = machine.trace("ab".into()).last().unwrap();
/// assert_eq!((step.position, step.word, step.action), (1, Some(0), MachineAction::Start));
/// # Ok::<(), lexloom_scan::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MachineStep {
    /// The position in the text at which the step is taken.
    pub position: usize,
    /// Where the word that is open before the step starts.
    pub word: Option<usize>,
    /// The state before the step.
    pub state: usize,
    /// The column of the character.
    pub column: usize,
    /// The state after the step.
    pub next: usize,
    /// What the step does.
    pub action: MachineAction,
}

/// A checked and compiled state table.
///
/// ```
/// use lexloom_scan::{CharSet, SequentialMachine, Spans};
///
/// // State 1 is inside a word, and column 1 is for letters.
/// let table = [vec![(0, 0), (1, 1)], vec![(0, 3), (1, 0)]];
/// let machine = SequentialMachine::new(&table, &[(CharSet::known("[a-z]"), 1)], None)?;
/// let mut words = Spans::default();
/// machine.scan("to be".into(), &mut words).unwrap();
/// assert_eq!((words.starts(), words.ends()), (&[0, 3][..], &[2, 5][..]));
/// # Ok::<(), lexloom_scan::Error>(())
/// ```
pub struct SequentialMachine {
    /// The next state and the action, by state and column.
    pub cells: Vec<Vec<(usize, MachineAction)>>,
    /// The characters of each column.
    pub columns: Vec<CharSet>,
    /// The column for the end of the text.
    pub end_column: Option<usize>,
    compiled: CompiledMachine,
    blocks: Pool<MachineBlock>,
}

impl SequentialMachine {
    /// Each cell of `table` has the next state and the number of an action. A character is in the
    /// column beside the first of `classes` that holds it, or else in column 0.
    pub fn new(
        table: &[Vec<(usize, u8)>],
        classes: &[(CharSet, usize)],
        end_column: Option<usize>,
    ) -> Result<Self> {
        let cells = check_cells(table)?;
        let columns = column_sets(cells[0].len(), classes, end_column)?;
        let compiled = CompiledMachine::new(&cells, &columns)?;
        Ok(Self { cells, columns, end_column, compiled, blocks: Pool::default() })
    }

    /// Empties `sink` and sends it the words of `text`, each tagged with the state that emitted it.
    pub fn scan(&self, text: Text, sink: &mut impl ParallelSink) -> Result<(), MachineError> {
        let CompiledMachine { rules, table, outputs, .. } = &self.compiled;
        let mut block = self.blocks.get_or(MachineBlock::new);
        let mut emitter = Emitter::default();
        let mut state = Row(0);
        let mut at = 0;
        let mut blocks_done = 0;
        sink.begin(SinkSetup::new(rules, 0));
        while at < text.len() && !emitter.has_stopped {
            let (len, events) =
                block.walk(rules, table, &mut state, text.slice(at..text.len()), sink);
            emitter.emit_block(at, events, outputs, rules.tuning.level, sink)?;
            at += len;
            if blocks_done % BLOCKS_PER_CHECK == 0 && at < text.len() {
                sink.reserve_for_rest(at, text.len() - at);
                if cancel::is_requested() {
                    return Err(MachineError::Interrupted);
                }
            }
            blocks_done += 1;
        }
        let end_action = self.end_column.map(|column| self.cells[state.index()][column].1);
        emitter.finish(state.0, end_action, text.len(), sink)
    }

    /// Each step, up to the end of the text, a stop, or an action that emits while no word is open.
    pub fn trace<'a>(&'a self, text: Text<'a>) -> impl Iterator<Item = MachineStep> + 'a {
        let mut position = 0;
        let mut word = None;
        let mut state = 0;
        let mut is_over = false;
        std::iter::from_fn(move || {
            if is_over {
                return None;
            }
            let (column, width) = self.column_at(text, position)?;
            let (next, action) = self.cells[state][column];
            let step = MachineStep { position, word, state, column, next, action };
            let fails = word.is_none() && action.emits();
            is_over = width == 0 || action == MachineAction::Stop || fails;
            word = action.word_after(word, position);
            state = next;
            position += width;
            Some(step)
        })
    }

    /// The column of the character at `position`, or of the end of the text, and its length in units.
    fn column_at(&self, text: Text, position: usize) -> Option<(usize, usize)> {
        if position == text.len() {
            return Some((self.end_column?, 0));
        }
        let (c, width) = text.char_at(position);
        let class = self.compiled.rules.alphabet.class(c);
        Some((self.compiled.class_columns[class as usize], width))
    }
}

impl fmt::Debug for SequentialMachine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SequentialMachine")
            .field("states", &self.cells.len())
            .field("columns", &self.columns.len())
            .finish_non_exhaustive()
    }
}
