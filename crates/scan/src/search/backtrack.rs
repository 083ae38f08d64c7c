//! Runs the patterns that no automaton can: back-references, and lookaround of several characters.
//!
//! A library would not say when a match hangs on text that has not arrived, which streams must know.

use super::first_sets::Firsts;
use super::{Fault, Halt, Meter};
use crate::automaton::{Backtracked, Inst, Nfa, Pc};
use crate::syntax::{Case, EDGE, FINAL_NEWLINE};
use hashbrown::HashSet;
use lexloom_core::memory;
use lexloom_core::stack;
use lexloom_core::text::Units;

/// A scan may take this many steps, and [`STEPS_PER_UNIT`] more for each unit that it has read.
const FREE_STEPS: usize = 100_000_000;
const STEPS_PER_UNIT: usize = 200;
const MAX_FRAMES: usize = 10_000_000;
const MAX_TRIED_WORDS: usize = 4_000_000;
/// Runs within runs. Only a recursive pattern can go deeper than its groups nest.
const MAX_RUNS: usize = 400;
/// The most steps between two charges to the meter.
const GLIDE: usize = 1 << 12;
const UNSET: usize = usize::MAX;

#[derive(Clone, Copy)]
struct Thread {
    pc: Pc,
    tag: u32,
    /// How many of the enclosing loop turns have taken no text yet.
    empty_turns: u32,
    /// One more than the index of the innermost open recursion among the calls, or zero.
    call: u32,
    at: usize,
}

enum Frame {
    /// Go on with this thread; then with the same a character earlier, back to the given place.
    Retry(Thread, usize),
    Restore {
        slot: u32,
        value: usize,
    },
}

/// A recursion into a group or into the whole pattern.
#[derive(Clone, Copy)]
struct Call {
    /// Where the caller goes on.
    next: Pc,
    /// The caller's own [`Thread::call`].
    outer: u32,
}

/// All that decides where a choice leads: the run, call, instruction, empty turns, place and captures.
type Choice = (usize, u32, Pc, u32, usize, Box<[usize]>);

#[derive(Default)]
pub struct Backtracker {
    frames: Vec<Frame>,
    slots: Vec<usize>,
    calls: Vec<Call>,
    /// The slots as they were at each call, one call after another.
    callers_slots: Vec<usize>,
    tried: HashSet<Choice>,
    firsts: Firsts,
    steps: usize,
    furthest: usize,
}

impl Backtracker {
    pub fn reset(&mut self) {
        (self.steps, self.furthest) = (0, 0);
    }

    /// Counts `steps` spent on the pattern `tag` with the text read up to `at`.
    #[inline]
    fn spend(&mut self, steps: usize, at: usize, tag: u32) -> Result<(), Halt> {
        self.steps += steps;
        self.furthest = self.furthest.max(at);
        if self.steps > FREE_STEPS + STEPS_PER_UNIT * self.furthest
            || self.frames.len() + self.calls.len() + self.callers_slots.len() > MAX_FRAMES
        {
            return Err(Halt::Failed(Fault::TooMuchBacktracking(tag)));
        }
        Ok(())
    }

    /// The tag and end of the match of `pattern` at `at`, in a text that is complete or not.
    pub fn find(
        &mut self,
        nfa: &Nfa,
        (units, is_complete): (impl Units, bool),
        pattern: &Backtracked,
        (mode, at): (u32, usize),
        meter: &mut Meter,
    ) -> Result<Option<(u32, usize)>, Halt> {
        if nfa.limits_each_match {
            self.reset();
        }
        self.frames.clear();
        self.calls.clear();
        self.callers_slots.clear();
        self.slots.clear();
        self.slots.resize(nfa.slots, UNSET);
        let (pc, tag) = (pattern.entry.pc, pattern.entry.tag);
        self.tried.clear();
        let started = (self.steps, at);
        let mut search = Search {
            nfa,
            units,
            is_complete,
            mode,
            depth: 0,
            blamed: tag,
            started,
            state: self,
            meter,
        };
        let found = search.run(Thread { pc, tag, empty_turns: 0, call: 0, at })?;
        Ok(found.map(|thread| (thread.tag, thread.at)))
    }
}

struct Search<'a, 'm, U> {
    nfa: &'a Nfa,
    units: U,
    is_complete: bool,
    mode: u32,
    /// The runs under way.
    depth: usize,
    blamed: u32,
    /// The step and place at which the match started.
    started: (usize, usize),
    state: &'a mut Backtracker,
    meter: &'a mut Meter<'m>,
}

impl<U: Units> Search<'_, '_, U> {
    /// Runs the body of a lookaround or of an atomic group.
    fn run_inside(&mut self, thread: Thread) -> Result<Option<Thread>, Halt> {
        if self.depth == MAX_RUNS {
            return Err(Halt::Failed(Fault::TooMuchBacktracking(self.blamed)));
        }
        self.depth += 1;
        let found = stack::recurse(|| self.run(Thread { call: 0, ..thread }))?;
        self.depth -= 1;
        Ok(found.map(|found| Thread { call: thread.call, ..found }))
    }

    /// Runs to the first `Accept` outside any recursion.
    fn run(&mut self, mut thread: Thread) -> Result<Option<Thread>, Halt> {
        let (floor, run) = (self.state.frames.len(), self.state.steps);
        loop {
            // Gliding remembers no choice, and so may walk the same way again and again.
            let steps = 1 + if self.is_slow(thread.at) { 0 } else { self.glide(&mut thread) };
            self.state.spend(steps, thread.at, self.blamed)?;
            self.meter.charge(steps)?;
            if matches!(self.nfa.insts[thread.pc as usize], Inst::Accept) && thread.call == 0 {
                self.commit(floor);
                return Ok(Some(thread));
            }
            let next = if self.was_tried(run, thread) { None } else { self.step(thread)? };
            match next.or_else(|| self.retry(floor)) {
                Some(next) => thread = next,
                None => return Ok(None),
            }
        }
    }

    /// Takes the steps over ASCII that leave no choice, and gives their number.
    #[inline(always)]
    fn glide(&mut self, thread: &mut Thread) -> usize {
        let (Thread { mut pc, mut at, .. }, mut steps) = (*thread, 0);
        while steps < GLIDE
            && let Some(c) = self.ascii_at(at)
        {
            let firsts = &mut self.state.firsts;
            (pc, at) = match self.nfa.insts[pc as usize] {
                Inst::Split { first, second } if !firsts.allow(self.nfa, first, c) => (second, at),
                Inst::Split { first, second } if !firsts.allow(self.nfa, second, c) => (first, at),
                _ => match self.nfa.after(pc, c.into()) {
                    Some(next) => (next, at + 1),
                    None => break,
                },
            };
            steps += 1;
        }
        *thread = Thread { pc, ..thread.moved_to(at) };
        steps
    }

    #[inline(always)]
    fn ascii_at(&self, at: usize) -> Option<u8> {
        (at < self.units.end()).then(|| self.units.unit(at)).filter(|&c| c < 128).map(|c| c as u8)
    }

    #[inline(always)]
    fn is_slow(&self, at: usize) -> bool {
        self.state.steps - self.started.0 > 500 + 20 * at.abs_diff(self.started.1)
    }

    /// Remembers choices once a match takes more than linear time, so that it cannot take
    /// exponential time: a choice that is met again has already failed.
    fn was_tried(&mut self, run: usize, Thread { pc, empty_turns, call, at, .. }: Thread) -> bool {
        if !self.is_slow(at) || !matches!(self.nfa.insts[pc as usize], Inst::Split { .. }) {
            return false;
        }
        let weight = 10 + self.state.slots.len();
        self.state.steps += 4 * weight;
        if self.state.tried.len() * weight > MAX_TRIED_WORDS {
            self.state.tried.clear();
        }
        !self.state.tried.insert((run, call, pc, empty_turns, at, self.state.slots[..].into()))
    }

    fn step(&mut self, mut thread: Thread) -> Result<Option<Thread>, Halt> {
        let Thread { pc, at, .. } = thread;
        let sets = &self.nfa.sets;
        let next = match self.nfa.insts[pc as usize] {
            Inst::Char { .. } | Inst::Set { .. } => {
                let (c, width) = self.char_at(at)?;
                thread = thread.moved_to(at + width);
                self.nfa.after(pc, c)
            }
            Inst::Ahead { set, next } => {
                let set = &sets[set as usize];
                let c = self.char_at(at)?.0;
                // A last `\n` that a pattern cares about is held back until the text is complete.
                let is_final = c == 10 && at + 1 == self.units.end() && self.is_complete;
                set.contains(if is_final { FINAL_NEWLINE } else { c }).then_some(next)
            }
            Inst::Behind { set, next } => {
                let c = if at == 0 { EDGE } else { self.units.char_before(at).0 };
                sets[set as usize].contains(c).then_some(next)
            }
            Inst::Split { first, second } => return self.split(thread, first, second).map(Some),
            Inst::Mark { tag, next } => {
                thread.tag = tag;
                Some(next)
            }
            Inst::Enter { next } => {
                thread.empty_turns += 1;
                Some(next)
            }
            Inst::Leave { again, .. } if thread.empty_turns == 0 => Some(again),
            Inst::Leave { exit, .. } => {
                thread.empty_turns -= 1;
                Some(exit)
            }
            Inst::Save { slot, next } => {
                let value = std::mem::replace(&mut self.state.slots[slot as usize], at);
                memory::push(&mut self.state.frames, Frame::Restore { slot, value });
                Some(next)
            }
            Inst::IfGroup { group, yes, no } => {
                Some(if self.group(group).is_some() { yes } else { no })
            }
            Inst::Backref { group, case, next } => self.backref(group, case, at)?.map(|end| {
                thread = thread.moved_to(end);
                next
            }),
            Inst::Look { body, back, negated, next } => {
                let step_back = |at, _| (at > 0).then(|| at - self.units.char_before(at).1);
                let found = match (0..back).try_fold(at, step_back) {
                    Some(at) => {
                        self.run_inside(Thread { pc: body, empty_turns: 0, at, ..thread })?
                    }
                    None => None,
                };
                self.state.spend(back as usize, at, self.blamed)?;
                thread.tag = found.map_or(thread.tag, |found| found.tag);
                (found.is_some() != negated).then_some(next)
            }
            Inst::Atomic { body, next } => {
                self.run_inside(Thread { pc: body, ..thread })?.map(|found| {
                    thread = found;
                    next
                })
            }
            Inst::Recurse { next } => {
                self.recurse(thread, next);
                None
            }
            Inst::Call { body, next } => {
                thread.call = self.open_call(thread, next);
                Some(body)
            }
            Inst::Back { .. } if at == 0 => None,
            Inst::Back { set, next } => {
                let (c, width) = self.units.char_before(at);
                thread = thread.moved_to(at - width);
                sets[set as usize].contains(c).then_some(next)
            }
            Inst::Accept => {
                let Call { next, outer } = self.close_call(thread.call);
                thread.call = outer;
                Some(next)
            }
        };
        Ok(next.map(|pc| Thread { pc, ..thread }))
    }

    /// Notes a call that `thread` makes, and gives the callee's [`Thread::call`].
    fn open_call(&mut self, thread: Thread, next: Pc) -> u32 {
        memory::push(&mut self.state.calls, Call { next, outer: thread.call });
        self.state.callers_slots.extend_from_slice(&self.state.slots);
        self.state.calls.len() as u32
    }

    /// Gives the caller its own captures back.
    fn close_call(&mut self, call: u32) -> Call {
        let Backtracker { frames, slots, calls, callers_slots, .. } = &mut *self.state;
        let index = call as usize - 1;
        let saved = &callers_slots[index * slots.len()..];
        for (slot, (current, &callers)) in (0..).zip(slots.iter_mut().zip(saved)) {
            if *current != callers {
                frames.push(Frame::Restore { slot, value: std::mem::replace(current, callers) });
            }
        }
        calls[index]
    }

    /// Leaves a choice for each pattern of the mode, the first on top.
    fn recurse(&mut self, thread: Thread, next: Pc) {
        let (call, mode) = (self.open_call(thread, next), &self.nfa.modes[self.mode as usize]);
        let all = mode.entries.iter().chain(mode.backtracked.iter().map(|pattern| &pattern.entry));
        let mut entries: Vec<_> = all.filter(|entry| entry.tag != crate::UNMATCHED).collect();
        entries.sort_by_key(|entry| entry.tag);
        let choice = |pc| Frame::Retry(Thread { pc, call, ..thread }, thread.at);
        memory::extend(&mut self.state.frames, entries.iter().rev().map(|entry| choice(entry.pc)));
    }

    fn split(&mut self, thread: Thread, first: Pc, second: Pc) -> Result<Thread, Halt> {
        let rest = Thread { pc: second, ..thread };
        memory::push(&mut self.state.frames, Frame::Retry(rest, rest.at));
        // A greedy loop over one character needs one frame for all of its turns.
        let (mut end, mut after_one) = (thread.at, None);
        loop {
            let (c, width) =
                if self.is_loop(thread.pc, first) { self.char_at(end)? } else { (EDGE, 0) };
            if self.nfa.after(first, c).is_none() {
                break;
            }
            end += width;
            after_one.get_or_insert(end);
        }
        let Some(after_one) = after_one else { return Ok(Thread { pc: first, ..thread }) };
        self.state.spend(end - thread.at, end, self.blamed)?;
        self.meter.charge(end - thread.at)?;
        memory::push(&mut self.state.frames, Frame::Retry(rest.moved_to(end), after_one));
        Ok(self.retry(0).expect("a frame was just pushed"))
    }

    fn is_loop(&self, split: Pc, body: Pc) -> bool {
        matches!(self.nfa.insts[body as usize], Inst::Char { next, .. } | Inst::Set { next, .. } if next == split)
    }

    /// The next thread to try, among the frames above `floor`.
    fn retry(&mut self, floor: usize) -> Option<Thread> {
        while self.state.frames.len() > floor {
            match self.state.frames.pop()? {
                Frame::Restore { slot, value } => self.state.slots[slot as usize] = value,
                Frame::Retry(mut thread, last) => {
                    while thread.at > last
                        && let Some(c) = self.ascii_at(thread.at)
                        && !self.state.firsts.allow(self.nfa, thread.pc, c)
                    {
                        thread.at -= self.units.char_before(thread.at).1;
                    }
                    if thread.at > last {
                        let at = thread.at - self.units.char_before(thread.at).1;
                        memory::push(
                            &mut self.state.frames,
                            Frame::Retry(Thread { at, ..thread }, last),
                        );
                    }
                    return Some(thread);
                }
            }
        }
        None
    }

    /// Drops the choices above `floor`, but keeps the means to undo their captures.
    fn commit(&mut self, floor: usize) {
        self.state
            .frames
            .extract_if(floor.., |frame| matches!(frame, Frame::Retry(..)))
            .for_each(drop);
    }

    fn char_at(&self, at: usize) -> Result<(u32, usize), Halt> {
        match at < self.units.end() {
            true => Ok(self.units.char_at(at)),
            false if self.is_complete => Ok((EDGE, 0)),
            false => Err(Halt::Starved),
        }
    }

    fn group(&self, group: u32) -> Option<(usize, usize)> {
        let slots = &self.state.slots[2 * group as usize..];
        // A group that was matched backward has its ends swapped.
        (slots[1] != UNSET).then_some((slots[0].min(slots[1]), slots[0].max(slots[1])))
    }

    /// Where the text that `group` took ends, if it stands again at `at`.
    fn backref(&mut self, group: u32, case: Case, mut at: usize) -> Result<Option<usize>, Halt> {
        let Some((mut from, to)) = self.group(group) else { return Ok(None) };
        let lower = |c: u32| match (case, char::from_u32(c)) {
            (Case::IgnoreAscii, Some(c)) => c.to_ascii_lowercase().into(),
            (Case::Ignore, Some(c)) => c.to_lowercase().next().unwrap_or(c).into(),
            _ => c,
        };
        while from < to {
            let (wanted, found) = (self.units.char_at(from), self.char_at(at)?);
            if lower(wanted.0) != lower(found.0) {
                return Ok(None);
            }
            (from, at) = (from + wanted.1, at + found.1);
            self.state.spend(1, at, self.blamed)?;
            self.meter.charge(1)?;
        }
        Ok(Some(at))
    }
}

impl Thread {
    fn moved_to(self, at: usize) -> Self {
        Self { at, empty_turns: if at == self.at { self.empty_turns } else { 0 }, ..self }
    }
}
