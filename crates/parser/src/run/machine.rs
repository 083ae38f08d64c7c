//! The shift-reduce loop.

use super::program::cell;
use super::shortcuts::Landing;
use super::{Events, Program};
use crate::{Grammar, Stop, Token, TokenSource};
use crate::{ProductionId, StateId, TerminalId};
use lexloom_core::memory;
use lexloom_grammar::grammar_error;

/// Reductions between two pauses.
const PERIOD: u32 = 1 << 16;

/// One symbol on the stack.
#[derive(Clone, Copy)]
pub struct Frame<M> {
    row: u32,
    /// What [`Events::mark`] gave where the symbol starts.
    pub mark: M,
}

/// What became of a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fed {
    /// It was taken.
    Shifted,
    /// It was the end of the input, and the parse is complete.
    Accepted,
}

/// A parse under way.
pub struct Machine<'a, M> {
    program: &'a Program,
    stack: Vec<Frame<M>>,
    /// The row of the state on top.
    row: u32,
}

impl<'a, M: Copy + Default> Machine<'a, M> {
    /// A machine whose stack holds `states`, unless they are no states of the program. A parse from
    /// the `n`th start rule begins with the state `n` alone.
    pub fn new(program: &'a Program, states: &[StateId]) -> Option<Self> {
        let mut stack = Vec::with_capacity(states.len() + 31);
        for &state in states {
            let row = (state.index() < program.fallbacks.len()).then(|| state.0 * program.width)?;
            stack.push(Frame { row, mark: M::default() });
        }
        Some(Self { program, row: stack.last()?.row, stack })
    }

    /// The state on top.
    #[inline(always)]
    pub fn state(&self) -> StateId {
        StateId(self.program.cell(self.program.is_paged(), self.row))
    }

    /// All states, from the bottom up.
    pub fn states(&self) -> impl ExactSizeIterator<Item = StateId> {
        self.stack.iter().map(|frame| StateId(frame.row / self.program.width))
    }

    /// Takes tokens until the parse is complete.
    #[inline(always)]
    pub fn run<E: Events<Mark = M>>(
        &mut self,
        mut tokens: impl TokenSource<Error = E::Error>,
        events: &mut E,
    ) -> Result<(), E::Error> {
        if self.program.is_paged() {
            while self.feed_paged(tokens.next(self.state())?, events)? == Fed::Shifted {}
        } else {
            loop {
                let token = tokens.next(StateId(self.program.cell(false, self.row)))?;
                if self.step(false, false, token, events)? == Fed::Accepted {
                    break;
                }
            }
        }
        Ok(())
    }

    /// Makes all reductions that `token` calls for, and then takes it.
    #[inline(always)]
    pub fn feed<E: Events<Mark = M>>(
        &mut self,
        token: Token,
        events: &mut E,
    ) -> Result<Fed, E::Error> {
        match self.program.is_paged() {
            true => self.feed_paged(token, events),
            false => self.step(false, false, token, events),
        }
    }

    #[inline(never)]
    fn feed_paged<E: Events<Mark = M>>(
        &mut self,
        token: Token,
        events: &mut E,
    ) -> Result<Fed, E::Error> {
        self.step(true, false, token, events)
    }

    /// Makes the default reductions that come before an error at `token`.
    #[cold]
    pub(super) fn fall_back<E: Events<Mark = M, Error = Stop>>(
        &mut self,
        token: Token,
        events: &mut E,
    ) -> Result<(), Stop> {
        match self.step(self.program.is_paged(), true, token, events) {
            Ok(_) | Err(Stop::Unexpected(_)) => Ok(()),
            Err(stop) => Err(stop),
        }
    }

    /// Drops symbols until `error` can be shifted, and shifts it. If it never can, nothing is dropped.
    #[cold]
    pub(super) fn shift_error<E: Events<Mark = M>>(
        &mut self,
        mut error: Token,
        events: &mut E,
    ) -> Result<bool, E::Error> {
        let action = |frame: &Frame<M>| {
            self.program.cell(self.program.is_paged(), frame.row + 1 + error.terminal.0)
        };
        let Some(at) = self.stack.iter().rposition(|frame| action(frame) & 3 == cell::SHIFT) else {
            return Ok(false);
        };
        self.stack.drain(at + 1..).rev().for_each(|frame| events.discard(frame.mark, &mut error));
        self.row = self.stack[at].row;
        self.feed(Token { end: error.end.max(error.start), ..error }, events).map(|_| true)
    }

    #[inline(always)]
    fn step<E: Events<Mark = M>>(
        &mut self,
        is_paged: bool,
        falls_back: bool,
        token: Token,
        events: &mut E,
    ) -> Result<Fed, E::Error> {
        let (program @ Program { reductions, landings, .. }, stack) =
            (self.program, &mut self.stack);
        let (mut row, mut fuel, mut last_depth) = (self.row, PERIOD, usize::MAX);
        let action_in = |row: u32| match program.cell(is_paged, row + 1 + token.terminal.0) {
            cell::ERROR if falls_back => program.fallbacks[(row / program.width) as usize],
            action => action,
        };
        let mut action = action_in(row);
        while action & cell::REDUCE != 0 {
            let production = ProductionId(action >> 2);
            let (len, column) = reductions[production];
            let base = stack.len() - len as usize;
            let goto = stack[base - 1].row + column;
            if E::SKIPS_UNITS && !is_paged && !falls_back {
                let list = program.cell(false, goto) as usize;
                Landing { row, action } = landings[list + 1 + token.terminal.index()];
            } else {
                row = program.goto(is_paged, goto);
                action = action_in(row);
            }
            if len == 0 {
                let mark = events.mark(token);
                events.reduce(production, mark, &[])?;
                memory::push(stack, Frame { row, mark });
            } else {
                events.reduce(production, stack[base].mark, &stack[base..])?;
                stack[base].row = row;
                stack.truncate(base + 1);
            }
            fuel -= 1;
            if fuel == 0 {
                // Only a long list that ends here makes so many reductions, and that shrinks the stack.
                if stack.len() >= last_depth {
                    return Err(endless().into());
                }
                (fuel, last_depth) = (PERIOD, stack.len());
                events.pause()?;
            }
        }
        if action & cell::SHIFT == 0 {
            self.row = row;
            return if action == cell::ACCEPT {
                Ok(Fed::Accepted)
            } else {
                Err(Stop::Unexpected(token).into())
            };
        }
        self.row = action >> 3;
        memory::push(stack, Frame { row: action >> 3, mark: events.mark(token) });
        events.shift(token, action & 4 != 0).map(|()| Fed::Shifted)
    }

    /// The terminals that could be taken next.
    pub fn expected(&self) -> Vec<TerminalId> {
        let program @ Program { reductions, terminals, error, .. } = self.program;
        let is_paged = program.is_paged();
        let is_taken = |&terminal: &TerminalId| {
            // The stack is left as it is: what would be pushed is kept apart.
            let (mut kept, mut pushed) = (&self.stack[..], Vec::new());
            let top = |kept: &[Frame<M>], pushed: &[u32]| {
                pushed.last().copied().unwrap_or(kept[kept.len() - 1].row)
            };
            for _ in 0..self.stack.len() * 64 + PERIOD as usize {
                let action = program.cell(is_paged, top(kept, &pushed) + 1 + terminal.0);
                if action & cell::REDUCE == 0 {
                    return action != cell::ERROR
                        && action != cell::FORBIDDEN
                        && Some(terminal) != *error;
                }
                let (len, column) = reductions[(action >> 2) as usize];
                kept = &kept[..kept.len() - (len as usize).saturating_sub(pushed.len())];
                pushed.truncate(pushed.len().saturating_sub(len as usize));
                pushed.push(program.goto(is_paged, top(kept, &pushed) + column));
            }
            false
        };
        (1..*terminals).map(TerminalId).chain([Grammar::END]).filter(is_taken).collect()
    }
}

#[cold]
pub(super) fn endless() -> Stop {
    let error = grammar_error("the parser reduces without end");
    Stop::Failed(
        error.with_help("a rule derives itself, or over 65,000 empty rules follow each other"),
    )
}
