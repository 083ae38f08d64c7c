//! Runs the patterns that no DFA can, such as those with back-references or with long lookaround.
//!
//! This is a depth-first search of the NFA with an explicit stack. A library would not do, because
//! it would not say when a match depends on text that has not arrived, which a stream must know.

use super::fault::{Fault, Halt};
use super::first_sets::FirstSets;
use super::hooks::count_work;
use crate::automaton::{Backtracked, Inst, ModeId, Nfa, Pc};
use crate::syntax::{Case, EDGE, FINAL_NEWLINE, NEWLINE, Tag};
use hashbrown::HashSet;
use lexloom_core::cancel::Throttle;
use lexloom_core::text::Units;
use lexloom_core::{memory, stack};

/// A scan may take this many steps, and [`STEPS_PER_UNIT`] more for each unit that it has read.
const FREE_STEPS: usize = 100_000_000;
const STEPS_PER_UNIT: usize = 200;
/// The most entries on the stack, together with the records of calls.
const MAX_FRAMES: usize = 10_000_000;
/// The most memory that the memo table may take, in machine words.
const MAX_MEMO_WORDS: usize = 4_000_000;
/// How deep lookaround and atomic groups may nest. Only a recursive pattern can get that far.
const MAX_NESTED_RUNS: usize = 400;
/// The most steps that [`Search::take_forced_steps`] takes before they are counted.
const MAX_FORCED_STEPS: usize = 1 << 12;
/// The value of a capture slot that has not been set.
const UNSET: usize = usize::MAX;

/// The text that is searched.
#[derive(Clone, Copy)]
pub struct Haystack<U> {
    pub units: U,
    /// Whether no more text follows.
    pub is_complete: bool,
}

#[derive(Clone, Copy)]
struct Thread {
    pc: Pc,
    tag: Tag,
    /// How many of the enclosing loops have consumed nothing yet in their current iteration.
    empty_iterations: u32,
    /// The innermost open call, as its index in [`Backtracker::calls`] plus one. Zero means none.
    call: u32,
    at: usize,
}

impl Thread {
    fn moved_to(self, at: usize) -> Self {
        Self { at, empty_iterations: if at == self.at { self.empty_iterations } else { 0 }, ..self }
    }
}

/// An entry of the stack, which says what to do when the search backtracks to it.
enum Frame {
    /// Try `thread`. If that fails, try it one character earlier, and so on back to `earliest`.
    Retry { thread: Thread, earliest: usize },
    /// Undo a change of a capture slot.
    Restore { slot: u32, value: usize },
}

/// A recursion into a group or into the whole pattern.
#[derive(Clone, Copy)]
struct Call {
    /// Where the caller goes on.
    next: Pc,
    /// The caller's [`Thread::call`].
    outer: u32,
}

/// All that decides the outcome of a search from a split.
#[derive(PartialEq, Eq, Hash)]
struct MemoKey {
    /// Identifies the call of [`Search::run`].
    run: usize,
    call: u32,
    pc: Pc,
    empty_iterations: u32,
    at: usize,
    slots: Box<[usize]>,
}

/// The backtracker's scratch space, and the part of its budget that the scan has used.
#[derive(Default)]
pub struct Backtracker {
    frames: Vec<Frame>,
    slots: Vec<usize>,
    calls: Vec<Call>,
    /// A copy of `slots` for each of `calls`, as they were when the call was made.
    callers_slots: Vec<usize>,
    /// The splits that the current match has already tried.
    memo: HashSet<MemoKey>,
    first_sets: FirstSets,
    steps: usize,
    /// The furthest position that the scan has read.
    furthest: usize,
}

impl Backtracker {
    /// Renews the budget of steps.
    pub fn reset(&mut self) {
        self.steps = 0;
        self.furthest = 0;
    }

    /// The tag and the end of the match of `pattern` at `at`. `(?R)` recurses into `mode`.
    pub fn find(
        &mut self,
        nfa: &Nfa,
        Haystack { units, is_complete }: Haystack<impl Units>,
        pattern: &Backtracked,
        mode: ModeId,
        at: usize,
        throttle: &mut Throttle,
    ) -> Result<Option<(Tag, usize)>, Halt> {
        if nfa.limits_each_match {
            self.reset();
        }
        self.frames.clear();
        self.calls.clear();
        self.callers_slots.clear();
        self.slots.clear();
        self.slots.resize(nfa.slots, UNSET);
        self.memo.clear();
        let (pc, tag) = (pattern.entry.pc, pattern.entry.tag);
        let mut search = Search {
            nfa,
            units,
            is_complete,
            mode,
            nested_runs: 0,
            pattern_tag: tag,
            start: at,
            steps_at_start: self.steps,
            state: self,
            throttle,
        };
        let found = search.run(Thread { pc, tag, empty_iterations: 0, call: 0, at })?;
        Ok(found.map(|thread| (thread.tag, thread.at)))
    }
}

/// The search for one match.
struct Search<'a, U> {
    nfa: &'a Nfa,
    units: U,
    is_complete: bool,
    mode: ModeId,
    nested_runs: usize,
    /// The tag to blame if the search gives up.
    pattern_tag: Tag,
    /// Where the match starts.
    start: usize,
    steps_at_start: usize,
    state: &'a mut Backtracker,
    throttle: &'a mut Throttle,
}

impl<U: Units> Search<'_, U> {
    /// Runs to the first `Accept` outside any call, and returns the thread that reached it.
    fn run(&mut self, mut thread: Thread) -> Result<Option<Thread>, Halt> {
        // The frames below this belong to the enclosing runs.
        let floor = self.state.frames.len();
        // The count of steps only rises, so it serves to tell this run from the others.
        let run = self.state.steps;
        loop {
            // Forced steps bypass the memo table, so a slow search could repeat them without end.
            let is_slow = self.is_slow(thread.at);
            let steps = 1 + if is_slow { 0 } else { self.take_forced_steps(&mut thread) };
            self.spend(steps, thread.at)?;
            count_work(self.throttle, steps)?;
            if matches!(self.nfa.insts[thread.pc as usize], Inst::Accept) && thread.call == 0 {
                self.drop_choices(floor);
                return Ok(Some(thread));
            }
            let next = if self.was_tried(run, thread) { None } else { self.step(thread)? };
            match next.or_else(|| self.backtrack(floor)) {
                Some(next) => thread = next,
                None => return Ok(None),
            }
        }
    }

    /// Runs the body of a lookaround or of an atomic group.
    fn run_nested(&mut self, thread: Thread) -> Result<Option<Thread>, Halt> {
        if self.nested_runs == MAX_NESTED_RUNS {
            return Err(self.give_up());
        }
        self.nested_runs += 1;
        let found = stack::recurse(|| self.run(Thread { call: 0, ..thread }))?;
        self.nested_runs -= 1;
        Ok(found.map(|found| Thread { call: thread.call, ..found }))
    }

    /// Takes `steps` out of the budget, with the text read up to `at`.
    #[inline]
    fn spend(&mut self, steps: usize, at: usize) -> Result<(), Halt> {
        let state = &mut *self.state;
        state.steps += steps;
        state.furthest = state.furthest.max(at);
        if state.steps > STEPS_PER_UNIT.saturating_mul(state.furthest).saturating_add(FREE_STEPS)
            || state.frames.len() + state.calls.len() + state.callers_slots.len() > MAX_FRAMES
        {
            return Err(self.give_up());
        }
        Ok(())
    }

    #[inline]
    fn give_up(&self) -> Halt {
        Halt::Failed(Fault::TooMuchBacktracking(self.pattern_tag.0))
    }

    /// The fast path: steps over ASCII for as long as the next character leaves only one way to go,
    /// so that no frame is needed. Returns the number of steps.
    #[inline(always)]
    fn take_forced_steps(&mut self, thread: &mut Thread) -> usize {
        let Thread { mut pc, mut at, .. } = *thread;
        let mut steps = 0;
        while steps < MAX_FORCED_STEPS
            && let Some(c) = self.ascii_at(at)
        {
            let first_sets = &mut self.state.first_sets;
            match self.nfa.insts[pc as usize] {
                Inst::Split { first, second } if !first_sets.allows(self.nfa, first, c) => {
                    pc = second
                }
                Inst::Split { first, second } if !first_sets.allows(self.nfa, second, c) => {
                    pc = first
                }
                _ => {
                    let Some(next) = self.nfa.after(pc, c.into()) else { break };
                    pc = next;
                    at += 1;
                }
            }
            steps += 1;
        }
        *thread = Thread { pc, ..thread.moved_to(at) };
        steps
    }

    /// The character at `at`, if there is one and it is ASCII.
    #[inline(always)]
    fn ascii_at(&self, at: usize) -> Option<u8> {
        if at >= self.units.end() {
            return None;
        }
        let unit = self.units.unit(at);
        (unit < 128).then_some(unit as u8)
    }

    /// Whether this match has taken many more steps than it has read units.
    #[inline(always)]
    fn is_slow(&self, at: usize) -> bool {
        self.state.steps - self.steps_at_start > 500 + 20 * at.abs_diff(self.start)
    }

    /// Whether `thread` is at a split that was tried before, and so has already failed.
    ///
    /// This memoization keeps a match from taking exponential time. It is costly, so it starts only
    /// once the match is slow.
    fn was_tried(&mut self, run: usize, thread: Thread) -> bool {
        let Thread { pc, empty_iterations, call, at, .. } = thread;
        if !self.is_slow(at) || !matches!(self.nfa.insts[pc as usize], Inst::Split { .. }) {
            return false;
        }
        let words_per_key = 10 + self.state.slots.len();
        self.state.steps += 4 * words_per_key;
        if self.state.memo.len() * words_per_key > MAX_MEMO_WORDS {
            self.state.memo.clear();
        }
        let slots = self.state.slots[..].into();
        !self.state.memo.insert(MemoKey { run, call, pc, empty_iterations, at, slots })
    }

    /// Executes one instruction. Returns the thread after it, or `None` if the search must backtrack.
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
                // An incomplete text never ends in a `\n` that matters, since `StableInput` holds
                // such a one back.
                let is_final = c == NEWLINE && at + 1 == self.units.end() && self.is_complete;
                set.contains(if is_final { FINAL_NEWLINE } else { c }).then_some(next)
            }
            Inst::Behind { set, next } => {
                let c = if at == 0 { EDGE } else { self.units.char_before(at).0 };
                sets[set as usize].contains(c).then_some(next)
            }
            Inst::Split { first, second } => return self.split(thread, first, second).map(Some),
            Inst::SetTag { tag, next } => {
                thread.tag = tag;
                Some(next)
            }
            Inst::EnterLoop { next } => {
                thread.empty_iterations += 1;
                Some(next)
            }
            Inst::LeaveLoop { again, .. } if thread.empty_iterations == 0 => Some(again),
            Inst::LeaveLoop { exit, .. } => {
                thread.empty_iterations -= 1;
                Some(exit)
            }
            Inst::Save { slot, next } => {
                let value = std::mem::replace(&mut self.state.slots[slot as usize], at);
                memory::push(&mut self.state.frames, Frame::Restore { slot, value });
                Some(next)
            }
            Inst::IfGroup { group, yes, no } => {
                Some(if self.captured(group).is_some() { yes } else { no })
            }
            Inst::Backref { group, case, next } => {
                let Some(end) = self.match_backref(group, case, at)? else { return Ok(None) };
                thread = thread.moved_to(end);
                Some(next)
            }
            Inst::Look { body, back, negated, next } => {
                let found = match self.chars_before(at, back) {
                    Some(at) => {
                        self.run_nested(Thread { pc: body, empty_iterations: 0, at, ..thread })?
                    }
                    None => None,
                };
                self.spend(back as usize, at)?;
                // A group inside the lookaround may have set the tag.
                if let Some(found) = found {
                    thread.tag = found.tag;
                }
                (found.is_some() != negated).then_some(next)
            }
            Inst::Atomic { body, next } => {
                let Some(found) = self.run_nested(Thread { pc: body, ..thread })? else {
                    return Ok(None);
                };
                thread = found;
                Some(next)
            }
            Inst::Recurse { next } => {
                // The search backtracks at once into the first of these choices.
                self.push_recursions(thread, next);
                None
            }
            Inst::Call { body, next } => {
                thread.call = self.open_call(thread, next);
                Some(body)
            }
            Inst::StepBack { .. } if at == 0 => None,
            Inst::StepBack { set, next } => {
                let (c, width) = self.units.char_before(at);
                thread = thread.moved_to(at - width);
                sets[set as usize].contains(c).then_some(next)
            }
            // `run` deals with the last `Accept`, so this one ends a call.
            Inst::Accept => {
                let Call { next, outer } = self.close_call(thread.call);
                thread.call = outer;
                Some(next)
            }
        };
        Ok(next.map(|pc| Thread { pc, ..thread }))
    }

    /// Records a call that `thread` makes, and returns the callee's [`Thread::call`].
    fn open_call(&mut self, thread: Thread, next: Pc) -> u32 {
        memory::push(&mut self.state.calls, Call { next, outer: thread.call });
        self.state.callers_slots.extend_from_slice(&self.state.slots);
        self.state.calls.len() as u32
    }

    /// Gives the caller its captures back, in a way that backtracking into the call can undo.
    fn close_call(&mut self, call: u32) -> Call {
        let Backtracker { frames, slots, calls, callers_slots, .. } = &mut *self.state;
        let index = call as usize - 1;
        let saved = &callers_slots[index * slots.len()..];
        for (slot, (current, &saved)) in (0..).zip(slots.iter_mut().zip(saved)) {
            if *current != saved {
                frames.push(Frame::Restore { slot, value: *current });
                *current = saved;
            }
        }
        calls[index]
    }

    /// Pushes a choice for each pattern of the mode, with the first pattern on top.
    fn push_recursions(&mut self, thread: Thread, next: Pc) {
        let call = self.open_call(thread, next);
        let mode = self.nfa.mode(self.mode);
        let all = mode.entries.iter().chain(mode.backtracked.iter().map(|pattern| &pattern.entry));
        let mut entries: Vec<_> = all.filter(|entry| entry.tag != Tag::UNMATCHED).collect();
        entries.sort_by_key(|entry| entry.tag);
        let choice =
            |pc| Frame::Retry { thread: Thread { pc, call, ..thread }, earliest: thread.at };
        memory::extend(&mut self.state.frames, entries.iter().rev().map(|entry| choice(entry.pc)));
    }

    /// Saves the second way of a split, and returns the thread to try first.
    fn split(&mut self, thread: Thread, first: Pc, second: Pc) -> Result<Thread, Halt> {
        let other = Thread { pc: second, ..thread };
        memory::push(&mut self.state.frames, Frame::Retry { thread: other, earliest: other.at });
        if !self.is_loop_of_one_char(thread.pc, first) {
            return Ok(Thread { pc: first, ..thread });
        }

        // Such a loop runs to its end right here, and one frame stands for all of its iterations.
        let mut end = thread.at;
        let mut after_one = None;
        loop {
            let (c, width) = self.char_at(end)?;
            if self.nfa.after(first, c).is_none() {
                break;
            }
            end += width;
            after_one.get_or_insert(end);
        }
        let Some(earliest) = after_one else { return Ok(Thread { pc: first, ..thread }) };
        self.spend(end - thread.at, end)?;
        count_work(self.throttle, end - thread.at)?;
        memory::push(
            &mut self.state.frames,
            Frame::Retry { thread: other.moved_to(end), earliest },
        );
        Ok(self.backtrack(0).expect("a frame was just pushed"))
    }

    /// Whether `body` consumes one character and then returns to `split`.
    fn is_loop_of_one_char(&self, split: Pc, body: Pc) -> bool {
        match self.nfa.insts[body as usize] {
            Inst::Char { next, .. } | Inst::Set { next, .. } => next == split,
            _ => false,
        }
    }

    /// Pops frames, but none below `floor`, up to the next thread to try.
    fn backtrack(&mut self, floor: usize) -> Option<Thread> {
        while self.state.frames.len() > floor {
            match self.state.frames.pop()? {
                Frame::Restore { slot, value } => self.state.slots[slot as usize] = value,
                Frame::Retry { mut thread, earliest } => {
                    // A position whose character the thread cannot go on with is not worth trying.
                    while thread.at > earliest
                        && let Some(c) = self.ascii_at(thread.at)
                        && !self.state.first_sets.allows(self.nfa, thread.pc, c)
                    {
                        thread.at -= self.units.char_before(thread.at).1;
                    }
                    if thread.at > earliest {
                        let at = thread.at - self.units.char_before(thread.at).1;
                        let rest = Frame::Retry { thread: Thread { at, ..thread }, earliest };
                        memory::push(&mut self.state.frames, rest);
                    }
                    return Some(thread);
                }
            }
        }
        None
    }

    /// Drops the choices above `floor`, but keeps the frames that undo changes of captures.
    fn drop_choices(&mut self, floor: usize) {
        let is_choice = |frame: &mut Frame| matches!(frame, Frame::Retry { .. });
        self.state.frames.extract_if(floor.., is_choice).for_each(drop);
    }

    /// The character at `at` and its length in units, or [`EDGE`] at the end of a complete text.
    fn char_at(&self, at: usize) -> Result<(u32, usize), Halt> {
        if at < self.units.end() {
            Ok(self.units.char_at(at))
        } else if self.is_complete {
            Ok((EDGE, 0))
        } else {
            Err(Halt::NeedsMoreText)
        }
    }

    /// The position `count` characters before `at`, if the text has that many.
    fn chars_before(&self, mut at: usize, count: u32) -> Option<usize> {
        for _ in 0..count {
            if at == 0 {
                return None;
            }
            at -= self.units.char_before(at).1;
        }
        Some(at)
    }

    /// The start and the end of the text that `group` captured.
    fn captured(&self, group: u32) -> Option<(usize, usize)> {
        let slots = &self.state.slots[2 * group as usize..];
        // A group that was matched backward has its ends swapped.
        (slots[1] != UNSET).then_some((slots[0].min(slots[1]), slots[0].max(slots[1])))
    }

    /// If the text that `group` captured stands again at `at`, returns where it ends there.
    fn match_backref(
        &mut self,
        group: u32,
        case: Case,
        mut at: usize,
    ) -> Result<Option<usize>, Halt> {
        let Some((mut from, to)) = self.captured(group) else { return Ok(None) };
        let fold = |c: u32| match (case, char::from_u32(c)) {
            (Case::IgnoreAscii, Some(c)) => c.to_ascii_lowercase().into(),
            (Case::Ignore, Some(c)) => c.to_lowercase().next().unwrap_or(c).into(),
            _ => c,
        };
        while from < to {
            let (wanted, wanted_width) = self.units.char_at(from);
            let (found, found_width) = self.char_at(at)?;
            if fold(wanted) != fold(found) {
                return Ok(None);
            }
            from += wanted_width;
            at += found_width;
            self.spend(1, at)?;
            count_work(self.throttle, 1)?;
        }
        Ok(Some(at))
    }
}
