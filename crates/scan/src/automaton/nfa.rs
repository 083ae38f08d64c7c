//! Pattern trees → one program of instructions, which the DFA and the backtracker both run.

use super::lookaheads::without_lookaheads;
use crate::syntax::{Case, CharSet, Node, expand_backreference};
use crate::{Pattern, Policy, Rules};
use hashbrown::HashMap;
use lexloom_core::stack::recurse;

const MAX_SIZE: usize = 1_000_000;
/// A pattern with more parts than this keeps its back-references.
const MOST_REWRITTEN: usize = 1000;

/// The tag of a scout: a thread of a backtracked pattern in the DFA. It "matches" where it meets
/// what the DFA cannot follow. If it dies first, the backtracker need not be asked.
pub const UNSURE: u32 = crate::syntax::Tag::PROBE.0;

/// The place of an instruction.
pub type Pc = u32;

#[derive(Clone, Copy, Debug)]
pub enum Inst {
    Char {
        c: u32,
        next: Pc,
    },
    Set {
        set: u32,
        next: Pc,
    },
    Ahead {
        set: u32,
        next: Pc,
    },
    Behind {
        set: u32,
        next: Pc,
    },
    Split {
        first: Pc,
        second: Pc,
    },
    Mark {
        tag: u32,
        next: Pc,
    },
    /// Starts a turn of a loop whose body can match nothing.
    Enter {
        next: Pc,
    },
    /// Ends that turn. As in Perl and Python, a turn that took no text is the last.
    Leave {
        again: Pc,
        exit: Pc,
    },
    Accept,

    // Only the backtracker and scouts meet the rest. A `body` ends in an `Accept` of its own.
    Save {
        slot: u32,
        next: Pc,
    },
    Backref {
        group: u32,
        case: Case,
        next: Pc,
    },
    IfGroup {
        group: u32,
        yes: Pc,
        no: Pc,
    },
    Look {
        body: Pc,
        back: u32,
        negated: bool,
        next: Pc,
    },
    Atomic {
        body: Pc,
        next: Pc,
    },
    /// Matches any pattern of the mode, and then goes on.
    Recurse {
        next: Pc,
    },
    Call {
        body: Pc,
        next: Pc,
    },
    /// Steps back over one character of the set.
    Back {
        set: u32,
        next: Pc,
    },
}

impl Inst {
    fn needs_backtracking(&self) -> bool {
        matches!(
            self,
            Self::Save { .. }
                | Self::Backref { .. }
                | Self::IfGroup { .. }
                | Self::Look { .. }
                | Self::Atomic { .. }
                | Self::Recurse { .. }
                | Self::Call { .. }
                | Self::Back { .. }
        )
    }
}

/// Where a pattern starts.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub pc: Pc,
    pub tag: u32,
}

/// A pattern that needs the backtracker.
#[derive(Clone)]
pub struct Backtracked {
    pub entry: Entry,
    /// The characters that a match can start with.
    pub first: CharSet,
    /// Where the DFA starts to follow it, as far as it can.
    scout: Entry,
}

#[derive(Default)]
pub struct Mode {
    /// The last is the pattern that takes any one character as [`UNMATCHED`].
    pub entries: Vec<Entry>,
    pub backtracked: Vec<Backtracked>,
    /// The entries, and in its place a scout for each backtracked pattern.
    pub with_scouts: Vec<Entry>,
}

/// The pattern that an instruction belongs to.
#[derive(Clone, Copy)]
pub struct Owner {
    pub pattern: u32,
    /// Whether the pattern takes its preferred match, and not its longest.
    pub is_ordered: bool,
}

#[derive(Default)]
pub struct Nfa {
    pub insts: Vec<Inst>,
    pub owners: Vec<Owner>,
    pub sets: Vec<CharSet>,
    pub modes: Vec<Mode>,
    pub policy: Policy,
    /// Two for each group that is referred to: its start and end.
    pub slots: usize,
    pub lookbehind: usize,
    /// The most characters that a pattern can take without going round a loop.
    pub longest_straight: usize,
    /// Whether the backtracker's steps are limited for each match, and not for the whole scan.
    pub limits_each_match: bool,
}

/// The patterns are too large once their repeats are written out.
#[derive(Debug)]
pub struct TooLarge {
    /// The pattern that passed the limit.
    pub tag: u32,
}

impl std::fmt::Display for TooLarge {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "with their repeats written out, the rules have more than {MAX_SIZE} parts")
    }
}

impl Nfa {
    pub fn new(rules: &Rules) -> Result<Self, TooLarge> {
        let nfa = Self { policy: rules.policy, lookbehind: 1, ..Self::default() };
        let mut builder = Builder { nfa, set_ids: HashMap::new(), size: 0, calls: Vec::new() };
        let compiled = rules.patterns.iter().map(|pattern| builder.pattern(pattern));
        let compiled = compiled.collect::<Result<Vec<_>, _>>()?;
        builder.size = 0;
        let any =
            Pattern { node: Node::Set(CharSet::all_but("")), tag: crate::syntax::Tag::UNMATCHED };
        let (unmatched, _) = builder.pattern(&any)?;
        for members in &rules.modes {
            let mut mode = Mode::default();
            for (entry, backtracked) in members.iter().map(|&index| compiled[index].clone()) {
                mode.with_scouts.push(backtracked.as_ref().map_or(entry, |pattern| pattern.scout));
                match backtracked {
                    Some(pattern) => mode.backtracked.push(pattern),
                    None => mode.entries.push(entry),
                }
            }
            mode.entries.push(unmatched);
            mode.with_scouts.push(unmatched);
            builder.nfa.modes.push(mode);
        }
        Ok(builder.nfa)
    }

    pub fn backtracks(&self) -> bool {
        self.modes.iter().any(|mode| !mode.backtracked.is_empty())
    }

    /// What follows the instruction at `pc` if it takes the character `c`.
    #[inline]
    pub fn after(&self, pc: Pc, c: u32) -> Option<Pc> {
        match self.insts[pc as usize] {
            Inst::Char { c: wanted, next } if wanted == c => Some(next),
            Inst::Set { set, next } if self.sets[set as usize].contains(c) => Some(next),
            _ => None,
        }
    }
}

struct Builder {
    nfa: Nfa,
    set_ids: HashMap<CharSet, u32>,
    size: usize,
    /// The calls whose bodies are yet to be filled in, each with its group.
    calls: Vec<(Pc, u32)>,
}

impl Builder {
    fn pattern(&mut self, pattern: &Pattern) -> Result<(Entry, Option<Backtracked>), TooLarge> {
        let (node, tag) = (&pattern.node, &pattern.tag.0);
        let compile = |this: &mut Self, node| {
            let accept = this.emit(Inst::Accept);
            let start = this.node(node, accept).ok_or(TooLarge { tag: *tag })?;
            this.link_calls(node).ok_or(TooLarge { tag: *tag })?;
            Ok((accept, start))
        };
        let (size, (accept, mut pc)) = (self.size, compile(self, node)?);
        // Under the other policy, a pattern on the backtracker means its first match.
        let is_first = self.nfa.policy == Policy::First;
        let may_grow = is_first && self.size - size <= MOST_REWRITTEN;
        let plain = (may_grow && self.backtracks_from(accept))
            .then(|| expand_backreference(node))
            .flatten();
        if let Some(plain) = &plain {
            // The limit is on the rules as they are written.
            let size = std::mem::take(&mut self.size);
            self.nfa.insts.truncate(accept as usize);
            (pc, self.size) = (compile(self, plain)?.1, size);
        }
        if is_first && self.backtracks_from(accept) && self.replace_lookaheads(accept, pc) {
            pc = accept;
        }
        self.nfa.longest_straight = self.nfa.longest_straight.max(straight_len(node));
        let is_ordered =
            is_first || node.any(&|node| matches!(node, Node::Repeat { lazy: true, .. }));
        self.nfa.owners.resize(self.nfa.insts.len(), Owner { pattern: accept, is_ordered });
        let entry = Entry { pc, tag: *tag };
        if !self.backtracks_from(accept) {
            return Ok((entry, None));
        }
        // An empty match can stand before any character.
        let first = if node.width().min == 0 { CharSet::all_but("") } else { node.first_chars() };
        let set = self.set_id(&first.seen_ahead());
        let scout = Entry { pc: self.emit(Inst::Ahead { set, next: pc }), tag: UNSURE };
        self.nfa.owners.push(Owner { pattern: accept, is_ordered });
        Ok((entry, Some(Backtracked { entry, first, scout })))
    }

    /// Compiles one more copy of each group of `pattern` that is called, and points the calls at it.
    fn link_calls(&mut self, pattern: &Node) -> Option<()> {
        let mut bodies = HashMap::new();
        while let Some((call, group)) = self.calls.pop() {
            if !bodies.contains_key(&group) {
                let body = pattern.group_body(group).expect("lowering keeps a called group");
                bodies.insert(group, self.body(body)?);
            }
            if let Inst::Call { body, .. } = &mut self.nfa.insts[call as usize] {
                *body = bodies[&group];
            }
        }
        Some(())
    }

    fn backtracks_from(&self, base: Pc) -> bool {
        self.nfa.insts[base as usize..].iter().any(Inst::needs_backtracking)
    }

    /// Says whether the last pattern, which lies from `base` on, could do without its lookaheads.
    /// It then starts there.
    fn replace_lookaheads(&mut self, base: Pc, start: Pc) -> bool {
        let (mut added, Nfa { insts, sets, .. }) = (Vec::new(), &self.nfa);
        let set_id = |set: CharSet| {
            let known = self.set_ids.get(&set).copied();
            known.unwrap_or_else(|| {
                let at = added.iter().position(|other| *other == set).unwrap_or(added.len());
                added.extend((at == added.len()).then_some(set));
                (sets.len() + at) as u32
            })
        };
        let Some(new) = without_lookaheads((insts, sets), (base, start), set_id) else {
            return false;
        };
        added.iter().for_each(|set| _ = self.set_id(set));
        self.nfa.insts.splice(base as usize.., new);
        true
    }

    fn emit(&mut self, inst: Inst) -> Pc {
        self.nfa.insts.push(inst);
        self.nfa.insts.len() as Pc - 1
    }

    fn set_id(&mut self, set: &CharSet) -> u32 {
        *self.set_ids.entry(set.clone()).or_insert_with(|| {
            self.nfa.sets.push(set.clone());
            self.nfa.sets.len() as u32 - 1
        })
    }

    /// Compiles `node` to go on at `next`, and gives its start, or nothing past the size limit.
    fn node(&mut self, node: &Node, next: Pc) -> Option<Pc> {
        self.size += 1;
        if self.size > MAX_SIZE {
            return None;
        }
        recurse(|| self.emit_node(node, next))
    }

    fn emit_node(&mut self, node: &Node, next: Pc) -> Option<Pc> {
        let inst = match node {
            Node::Char(c) => Inst::Char { c: *c, next },
            Node::Set(set) => Inst::Set { set: self.set_id(set), next },
            Node::Ahead(set) => Inst::Ahead { set: self.set_id(set), next },
            Node::Behind(set) => Inst::Behind { set: self.set_id(set), next },
            Node::SetTag(tag) => Inst::Mark { tag: tag.0, next },
            Node::Concat(nodes) => {
                return nodes.iter().try_rfold(next, |next, node| self.node(node, next));
            }
            Node::Alt(nodes) => {
                let (last, earlier) = nodes.split_last()?;
                return earlier.iter().try_rfold(self.node(last, next)?, |second, node| {
                    let first = self.node(node, next)?;
                    Some(self.emit(Inst::Split { first, second }))
                });
            }
            Node::Repeat { body, min, max, lazy } => {
                return self.repeat(body, *min, *max, *lazy, next);
            }
            Node::Look { body, back, negated } => {
                let back = back.unwrap_or(0);
                self.nfa.lookbehind += back as usize;
                Inst::Look { body: self.body(body)?, back, negated: *negated, next }
            }
            Node::Recurse => Inst::Recurse { next },
            Node::Call { group, .. } => {
                self.calls.push((self.nfa.insts.len() as Pc, *group));
                Inst::Call { body: 0, next }
            }
            Node::StepBack(set) => Inst::Back { set: self.set_id(set), next },
            Node::Atomic(body) => Inst::Atomic { body: self.body(body)?, next },
            Node::Group { index, body } => {
                self.reserve_slots(*index);
                let close = self.emit(Inst::Save { slot: 2 * index + 1, next });
                Inst::Save { slot: 2 * index, next: self.node(body, close)? }
            }
            Node::Backref { group, case, .. } => {
                Inst::Backref { group: self.reserve_slots(*group), case: *case, next }
            }
            Node::IfGroup { group, yes, no } => {
                let (yes, no) = (self.node(yes, next)?, self.node(no, next)?);
                Inst::IfGroup { group: self.reserve_slots(*group), yes, no }
            }
        };
        Some(self.emit(inst))
    }

    fn reserve_slots(&mut self, group: u32) -> u32 {
        self.nfa.slots = self.nfa.slots.max(2 * group as usize + 2);
        group
    }

    fn body(&mut self, body: &Node) -> Option<Pc> {
        let accept = self.emit(Inst::Accept);
        self.node(body, accept)
    }

    fn repeat(
        &mut self,
        body: &Node,
        mut min: u32,
        max: Option<u32>,
        lazy: bool,
        exit: Pc,
    ) -> Option<Pc> {
        let can_be_empty = body.width().min == 0;
        let choose = |turn: Pc| match lazy {
            true => Inst::Split { first: exit, second: turn },
            false => Inst::Split { first: turn, second: exit },
        };
        let turn = |this: &mut Self, again: Pc| {
            if !can_be_empty {
                return this.node(body, again);
            }
            let leave = this.emit(Inst::Leave { again, exit });
            let next = this.node(body, leave)?;
            Some(this.emit(Inst::Enter { next }))
        };
        let mut start = exit;
        if let Some(max) = max {
            for _ in min..max {
                let turn = turn(self, start)?;
                start = self.emit(choose(turn));
            }
        } else {
            start = self.emit(Inst::Accept);
            let turn = turn(self, start)?;
            self.nfa.insts[start as usize] = choose(turn);
            if min > 0 && !can_be_empty {
                (start, min) = (turn, min - 1);
            }
        }
        (0..min).try_fold(start, |next, _| self.node(body, next))
    }
}

fn straight_len(node: &Node) -> usize {
    match node {
        Node::Char(_) | Node::Set(_) => 1,
        Node::Concat(nodes) => nodes.iter().map(straight_len).sum(),
        Node::Alt(nodes) => nodes.iter().map(straight_len).max().unwrap_or(0),
        Node::Repeat { max: Some(0), .. } => 0,
        Node::Repeat { body, min, max, .. } => {
            straight_len(body) * max.unwrap_or(*min).max(1) as usize
        }
        _ => 0,
    }
}
