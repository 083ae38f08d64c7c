//! Runs Earley's algorithm for one `Lark`, and gives what its option `ambiguity` asks for.
//!
//! The parser finds a derivation or a forest in plain Rust, and only then are Python objects made:
//! one tree, an `explicit` tree of all derivations, or Lark's own `forest` nodes.

mod explicit;
mod forest;
mod leaves;

pub use forest::ForestMakers;

use super::builder::{Builder, Slot};
use super::failure::Failure;
use super::tokens::Input;
use crate::convert::errors::raised;
use crate::runtime::calls::{attached, interruptible};
use leaves::{Leaves, point_at};
use lexloom::parser::{Grammar, TerminalId, Token};
use lexloom::unstable::core::memory;
use lexloom::unstable::parser::{
    Derivation, DerivationStep, Earley, Forest, Goal, Halt, Internals, Rejection, Stop, TokenRun,
};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::types::PyIterator;

type Object<'py> = Bound<'py, PyAny>;

/// The value of a parse, or else its syntax error. With neither, the native lexer has failed.
pub type Outcome<'py> = (Option<Object<'py>>, Option<Rejected<'py>>);

/// A syntax error. It is at the end of the input if there is neither a token nor a place.
#[derive(IntoPyObject)]
#[pyo3(crate = "crate::runtime::once::fork_safe")]
pub struct Rejected<'py> {
    /// The items that waited for a terminal: each one's production, dot and start.
    items: Vec<(u32, u32, usize)>,
    token: Option<Object<'py>>,
    /// The offset, the line and the column at which no terminal matched.
    place: Option<(u32, u32, u32)>,
}

/// What the parser has found.
enum Found {
    One(Derivation),
    All(Forest),
}

/// One parse.
pub struct Parse<'a, 'py> {
    input: Input<'a, 'py>,
    earley: &'a Earley,
    goal: Goal,
    /// If it is given, the result is a forest.
    makers: Option<ForestMakers<'py>>,
}

impl<'a, 'py> Parse<'a, 'py> {
    pub fn new(input: Input<'a, 'py>, start: usize, makers: Option<ForestMakers<'py>>) -> Self {
        let earley = Internals(&input.engine.parser).earley().expect("it has no tables");
        Self { input, earley, goal: Goal { start, needs_spans: makers.is_some() }, makers }
    }

    /// Parses the text of the input, with the dynamic lexer or the native basic one.
    pub fn of_text(self) -> PyResult<Outcome<'py>> {
        let Self { input: Input { py, text, .. }, earley, goal, .. } = self;
        let (leaves, tokens) = if earley.is_dynamic() {
            (Leaves::matched(self.input)?, None)
        } else {
            let Some((leaves, tokens)) = attached(|| Leaves::lexed(self.input))? else {
                return Ok((None, None));
            };
            (leaves, Some(tokens))
        };
        let wants_all = self.wants_all();
        let may_skip_forest =
            !wants_all || (self.makers.is_none() && !earley.may_repeat_nodes(goal));
        let found = interruptible(py, text.len(), || {
            let only = match &tokens {
                _ if !may_skip_forest => None,
                None => earley.only_derivation_of_text(text, goal)?,
                Some(tokens) => earley.only_derivation_of_tokens(tokens, text.len(), goal)?,
            };
            let forest = match (only, &tokens) {
                (Some(derivation), _) => return Ok(Found::One(derivation)),
                (None, None) => earley.parse_text(text, goal)?,
                (None, Some(tokens)) => earley.parse_tokens(tokens, tokens.len(), goal)?,
            };
            keep_wanted(earley, forest, wants_all)
        })?;
        attached(|| self.outcome(found, &leaves))?
    }

    /// Parses `tokens` that Python code makes, and asks for each only once the last is accepted.
    ///
    /// `on_hints` gets the terminals that Lark passes to its lexer: before each token if
    /// `hints_always`, and otherwise only if `tokens` raises an exception.
    pub fn of_tokens(
        self,
        tokens: Bound<'py, PyIterator>,
        on_hints: &Object<'py>,
        hints_always: bool,
    ) -> PyResult<Outcome<'py>> {
        attached(|| {
            let mut slots = Vec::new();
            let forest = self.feed(tokens, &mut slots, on_hints, hints_always)?;
            let found =
                forest.and_then(|forest| keep_wanted(self.earley, forest, self.wants_all()));
            self.outcome(found, &Leaves::Lexed(slots))
        })?
    }

    fn feed(
        &self,
        mut tokens: Bound<'py, PyIterator>,
        slots: &mut Vec<Slot<'py>>,
        on_hints: &Object<'py>,
        hints_always: bool,
    ) -> PyResult<Result<Forest, Halt>> {
        let engine = self.input.engine;
        let pass_hints = |run: &mut TokenRun| {
            let names = run.hints().into_iter().map(|terminal| &engine.terminals[terminal].name);
            on_hints.call1((names.collect::<Vec<_>>(),)).map(drop)
        };
        let mut run = self.earley.begin(self.goal);
        loop {
            if hints_always {
                pass_hints(&mut run)?;
            }
            let object = match tokens.next() {
                None => return Ok(run.finish(slots.len())),
                Some(Ok(object)) => object,
                Some(Err(exception)) => {
                    pass_hints(&mut run)?;
                    return Err(exception);
                }
            };
            let token = Leaves::token_at(slots.len(), self.terminal_of(&object)?);
            memory::push(slots, Slot::Object(object));
            if let Err(halt) = run.feed(token) {
                return Ok(Err(halt));
            }
        }
    }

    fn terminal_of(&self, token: &Object) -> PyResult<TerminalId> {
        let engine = self.input.engine;
        match engine.terminal_of(token) {
            Ok(terminal) => Ok(terminal),
            Err(Failure::UnknownToken(_)) => {
                Ok(engine.parser.grammar().terminal_named(Grammar::UNDEFINED).expect("each has it"))
            }
            Err(failure) => Err(failure.into_exception()),
        }
    }

    fn wants_all(&self) -> bool {
        self.makers.is_some() || self.input.engine.ambiguity_label.is_some()
    }

    fn outcome(&self, found: Result<Found, Halt>, leaves: &Leaves<'py>) -> PyResult<Outcome<'py>> {
        let value = match found {
            Ok(Found::One(derivation)) => self.tree_of(&derivation, leaves)?,
            Ok(Found::All(forest)) if forest.has_second_root => {
                return Err(PyRuntimeError::new_err(
                    "the start rule matches both with and without the ignored text at the end, \
                     which Lark refuses",
                ));
            }
            Ok(Found::All(forest)) => match &self.makers {
                Some(makers) => makers.convert(self.input, self.earley, &forest, leaves)?,
                None => explicit::tree_of(self.input, self.earley, &forest, leaves)?,
            },
            Err(Halt::Rejected(rejection)) => {
                return Ok((None, Some(self.rejected(rejection, leaves)?)));
            }
            Err(Halt::Failed(error)) => {
                return Err(Failure::Stop(Stop::Failed(error)).into_exception());
            }
        };
        Ok((Some(value), None))
    }

    fn tree_of(&self, derivation: &Derivation, leaves: &Leaves<'py>) -> PyResult<Object<'py>> {
        let mut builder = Builder::new(self.input, Vec::new());
        let productions = &self.input.engine.parser.grammar().productions;
        let mut tokens = derivation.tokens.iter();
        for step in derivation.steps() {
            match step {
                DerivationStep::Shift => {
                    let token = *tokens.next().expect("each shift has its token");
                    memory::push(&mut builder.stack, leaves.slot(self.input, token));
                }
                DerivationStep::Reduce(production) => {
                    builder.reduce_last(production, productions[production].parts.len())?;
                }
            }
            builder.count_step()?;
        }
        builder.object(&builder.stack[0])
    }

    fn rejected(&self, rejection: Rejection, leaves: &Leaves<'py>) -> PyResult<Rejected<'py>> {
        let items =
            rejection.items.iter().map(|item| (item.production.0, item.symbols, item.start));
        let mut rejected = Rejected { items: items.collect(), token: None, place: None };
        match (rejection.stop, leaves) {
            (Stop::NoMatch(last_column), Leaves::Matched(lines)) => {
                let offset = self.earley.larks_error_position(self.input.text, last_column);
                let point = point_at(self.input, lines, offset.map_err(raised)?);
                rejected.place = Some((point.offset, point.line, point.column));
                if point.offset as usize != last_column {
                    rejected.items.clear();
                }
            }
            (Stop::Unexpected(token @ Token { terminal, .. }), _) if terminal != Grammar::END => {
                rejected.token = Some(leaves.object(self.input, token)?);
            }
            _ => {}
        }
        Ok(rejected)
    }
}

/// Reduces `forest` to its best derivation, unless all are wanted or Lark would refuse it.
fn keep_wanted(earley: &Earley, forest: Forest, wants_all: bool) -> Result<Found, Halt> {
    if wants_all || forest.has_second_root {
        return Ok(Found::All(forest));
    }
    Ok(Found::One(earley.choose(&forest)?))
}
