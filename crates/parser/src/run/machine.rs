//! The shift-reduce loop.

use super::cell::{PackedAction, Reduction};
use super::shortcuts::Landing;
use super::{Listener, Program};
use crate::tokens::{Stop, TokenSource};
use crate::{Grammar, StateId, TerminalId, Token};
use lexloom_core::memory;
use lexloom_grammar::unstable::grammar_error;

/// The number of reductions on one token after which the machine checks that it is making progress.
const PAUSE_PERIOD: u32 = 1 << 16;

/// One symbol on the stack.
#[derive(Clone, Copy)]
pub struct Frame<M> {
    /// The row of the state after the symbol.
    row: u32,
    /// What [`Listener::mark`] returned where the symbol starts.
    pub mark: M,
}

impl<M> Frame<M> {
    /// A frame for a caller that knows the steps of a parse without a machine.
    #[inline(always)]
    pub(crate) fn without_state(mark: M) -> Self {
        Self { row: 0, mark }
    }
}

/// What became of a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fed {
    /// The machine shifted it.
    Shifted,
    /// It was the end of the input, and the parse is complete.
    Accepted,
}

/// A variant of [`Machine::step`]. The main loops pass constants, and so get specialized copies.
#[derive(Clone, Copy)]
struct StepMode {
    is_paged: bool,
    /// Whether a state that has no action for the token makes its default reduction.
    uses_fallbacks: bool,
}

impl StepMode {
    const DENSE: Self = Self { is_paged: false, uses_fallbacks: false };
    const PAGED: Self = Self { is_paged: true, uses_fallbacks: false };
}

/// The stack of an LR parse that is under way.
pub struct Machine<'a, M> {
    pub(super) program: &'a Program,
    stack: Vec<Frame<M>>,
    /// The row of the state on top.
    row: u32,
}

impl<'a, M: Copy + Default> Machine<'a, M> {
    /// A machine whose stack holds `states`. Returns `None` if there are none, or if one is out of
    /// range. A parse from the `n`th start rule begins with the state `n` alone.
    pub(crate) fn new(program: &'a Program, states: &[StateId]) -> Option<Self> {
        let mut stack = Vec::with_capacity(states.len() + 31);
        for &state in states {
            if state.index() >= program.fallbacks.len() {
                return None;
            }
            stack.push(Frame { row: state.0 * program.width, mark: M::default() });
        }
        Some(Self { program, row: stack.last()?.row, stack })
    }

    /// The state on top.
    #[inline(always)]
    pub fn state(&self) -> StateId {
        self.program.state(self.program.is_paged(), self.row)
    }

    /// All states, from the bottom up.
    pub fn states(&self) -> impl ExactSizeIterator<Item = StateId> {
        self.stack.iter().map(|frame| StateId(frame.row / self.program.width))
    }

    /// Takes tokens until the parse is complete.
    #[inline(always)]
    pub fn run<L: Listener<Mark = M>>(
        &mut self,
        mut tokens: impl TokenSource<StateId, Error = L::Error>,
        listener: &mut L,
    ) -> Result<(), L::Error> {
        if self.program.is_paged() {
            loop {
                let token = tokens.next(self.state())?;
                if self.feed_paged(token, listener)? == Fed::Accepted {
                    return Ok(());
                }
            }
        }
        loop {
            let token = tokens.next(self.program.state(false, self.row))?;
            if self.step(StepMode::DENSE, token, listener)? == Fed::Accepted {
                return Ok(());
            }
        }
    }

    /// Makes all reductions that `token` calls for, and then shifts it.
    #[inline(always)]
    pub fn feed<L: Listener<Mark = M>>(
        &mut self,
        token: Token,
        listener: &mut L,
    ) -> Result<Fed, L::Error> {
        if self.program.is_paged() {
            self.feed_paged(token, listener)
        } else {
            self.step(StepMode::DENSE, token, listener)
        }
    }

    /// Paged tables are rare, so their loop stays out of the callers.
    #[inline(never)]
    fn feed_paged<L: Listener<Mark = M>>(
        &mut self,
        token: Token,
        listener: &mut L,
    ) -> Result<Fed, L::Error> {
        self.step(StepMode::PAGED, token, listener)
    }

    /// Makes the default reductions that Bison would make before it notices the error at `token`.
    #[cold]
    pub(super) fn reduce_by_default<L: Listener<Mark = M, Error = Stop>>(
        &mut self,
        token: Token,
        listener: &mut L,
    ) -> Result<(), Stop> {
        let mode = StepMode { is_paged: self.program.is_paged(), uses_fallbacks: true };
        match self.step(mode, token, listener) {
            Ok(_) | Err(Stop::Unexpected(_)) => Ok(()),
            Err(stop) => Err(stop),
        }
    }

    /// Pops symbols until the token `error` can be shifted, and shifts it. If no state on the stack
    /// can shift it, this pops nothing and returns false.
    #[cold]
    pub(super) fn shift_error<L: Listener<Mark = M>>(
        &mut self,
        mut error: Token,
        listener: &mut L,
    ) -> Result<bool, L::Error> {
        let program = self.program;
        let can_shift = |frame: &Frame<M>| {
            program.action(program.is_paged(), frame.row, error.terminal).is_shift()
        };
        let Some(top) = self.stack.iter().rposition(can_shift) else { return Ok(false) };
        for frame in self.stack.drain(top + 1..).rev() {
            listener.discard(frame.mark, &mut error);
        }
        self.row = self.stack[top].row;
        error.end = error.end.max(error.start);
        self.feed(error, listener)?;
        Ok(true)
    }

    #[inline(always)]
    fn step<L: Listener<Mark = M>>(
        &mut self,
        StepMode { is_paged, uses_fallbacks }: StepMode,
        token: Token,
        listener: &mut L,
    ) -> Result<Fed, L::Error> {
        let program @ Program { reductions, landings, .. } = self.program;
        let stack = &mut self.stack;
        let action_in = |row: u32| match program.action(is_paged, row, token.terminal) {
            PackedAction::ERROR if uses_fallbacks => {
                program.fallbacks[(row / program.width) as usize]
            }
            action => action,
        };
        let mut row = self.row;
        let mut action = action_in(row);
        let mut until_pause = PAUSE_PERIOD;
        let mut depth_at_pause = usize::MAX;
        while action.is_reduce() {
            let production = action.production();
            let Reduction { len, goto_column } = reductions[production];
            let base = stack.len() - len as usize;
            let goto = stack[base - 1].row + goto_column;
            if L::SKIPS_UNITS && !is_paged && !uses_fallbacks {
                let list = program.cell(false, goto) as usize;
                Landing { row, action } = landings[list + 1 + token.terminal.index()];
            } else {
                row = program.goto(is_paged, goto);
                action = action_in(row);
            }
            if len == 0 {
                let mark = listener.mark(token);
                listener.reduce(production, mark, &[])?;
                memory::push(stack, Frame { row, mark });
            } else {
                // The new symbol starts where its first part did, so that frame keeps its mark.
                listener.reduce(production, stack[base].mark, &stack[base..])?;
                stack[base].row = row;
                stack.truncate(base + 1);
            }
            until_pause -= 1;
            if until_pause == 0 {
                // The end of a long right-recursive list makes this many reductions, but it also
                // shrinks the stack. Anything else is a cycle in the grammar.
                if stack.len() >= depth_at_pause {
                    return Err(endless_loop().into());
                }
                until_pause = PAUSE_PERIOD;
                depth_at_pause = stack.len();
                listener.pause()?;
            }
        }
        if !action.is_shift() {
            self.row = row;
            if action == PackedAction::ACCEPT {
                return Ok(Fed::Accepted);
            }
            return Err(Stop::Unexpected(token).into());
        }
        self.row = action.next_row();
        memory::push(stack, Frame { row: action.next_row(), mark: listener.mark(token) });
        listener.shift(token, action.may_keep_token())?;
        Ok(Fed::Shifted)
    }

    /// The terminals that the machine would accept next, with the end of the input last.
    pub fn expected(&self) -> Vec<TerminalId> {
        let terminals =
            TerminalId::first(self.program.terminal_count).skip(1).chain([Grammar::END]);
        terminals
            .filter(|&terminal| Some(terminal) != self.program.error && self.would_accept(terminal))
            .collect()
    }

    /// Simulates the reductions on `terminal`, because in an LALR(1) table they may end in an error.
    fn would_accept(&self, terminal: TerminalId) -> bool {
        let program = self.program;
        let is_paged = program.is_paged();
        // The simulated stack is a prefix of the real one, followed by the rows in `pushed`.
        let mut kept = &self.stack[..];
        let mut pushed = Vec::new();
        let top = |kept: &[Frame<M>], pushed: &[u32]| {
            pushed.last().copied().unwrap_or(kept[kept.len() - 1].row)
        };
        // The bound ends the simulation if the grammar has a cycle.
        for _ in 0..self.stack.len() * 64 + PAUSE_PERIOD as usize {
            let action = program.action(is_paged, top(kept, &pushed), terminal);
            if !action.is_reduce() {
                return action.is_shift() || action == PackedAction::ACCEPT;
            }
            let Reduction { len, goto_column } = program.reductions[action.production()];
            let popped_from_pushed = pushed.len().min(len as usize);
            pushed.truncate(pushed.len() - popped_from_pushed);
            kept = &kept[..kept.len() - (len as usize - popped_from_pushed)];
            pushed.push(program.goto(is_paged, top(kept, &pushed) + goto_column));
        }
        false
    }
}

#[cold]
pub(super) fn endless_loop() -> Stop {
    let error = grammar_error("the parser reduces without end");
    Stop::Failed(
        error.with_help("a rule derives itself, or over 65,000 empty rules follow each other"),
    )
}
