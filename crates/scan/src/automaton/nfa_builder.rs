//! Compiles pattern trees into an [`Nfa`].
//!
//! Each node is compiled after the nodes that follow it in the pattern, so that its successor is
//! already known and nothing needs patching but loops and calls.

use super::lookaheads::without_lookaheads;
use super::nfa::{Backtracked, Entry, Inst, Mode, Nfa, Owner, Pc};
use super::{Policy, Rules};
use crate::syntax::{CharSet, Node, Pattern, Tag, expand_backreference};
use hashbrown::HashMap;
use lexloom_core::stack::recurse;
use std::fmt;

/// The most nodes in all patterns together, with their repeats written out.
const MAX_SIZE: usize = 1_000_000;
/// A pattern with more nodes than this keeps its back-references, since expanding them multiplies it.
const MAX_EXPANDED_SIZE: usize = 1000;

/// The patterns are too large once their repeats are written out.
#[derive(Clone, Debug)]
pub struct TooLarge {
    /// The tag of the pattern that passed the limit.
    pub tag: u32,
}

impl fmt::Display for TooLarge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "with their repeats written out, the rules have more than {MAX_SIZE} parts")
    }
}

impl std::error::Error for TooLarge {}

pub fn build_nfa(rules: &Rules) -> Result<Nfa, TooLarge> {
    let nfa = Nfa { policy: rules.policy, lookbehind: 1, ..Nfa::default() };
    let mut builder = Builder { nfa, set_ids: HashMap::new(), size: 0, unlinked_calls: Vec::new() };
    let compiled = rules.patterns.iter().map(|pattern| builder.pattern(pattern));
    let compiled = compiled.collect::<Result<Vec<_>, _>>()?;

    // The pattern for unmatched text does not count towards the limit.
    builder.size = 0;
    let any_char = Pattern { node: Node::Set(CharSet::all_but("")), tag: Tag::UNMATCHED };
    let Compiled::Regular(unmatched) = builder.pattern(&any_char)? else {
        unreachable!("one character needs no backtracking")
    };

    for members in &rules.modes {
        let mut mode = Mode::default();
        for &index in members {
            match &compiled[index] {
                Compiled::Regular(entry) => {
                    mode.entries.push(*entry);
                    mode.entries_with_probes.push(*entry);
                }
                Compiled::Backtracked(pattern) => {
                    mode.backtracked.push(pattern.clone());
                    mode.entries_with_probes.push(pattern.probe);
                }
            }
        }
        mode.entries.push(unmatched);
        mode.entries_with_probes.push(unmatched);
        builder.nfa.modes.push(mode);
    }
    Ok(builder.nfa)
}

enum Compiled {
    /// A pattern that the DFA can run.
    Regular(Entry),
    Backtracked(Backtracked),
}

/// Its methods that return an `Option` give `None` once [`MAX_SIZE`] is passed.
struct Builder {
    nfa: Nfa,
    set_ids: HashMap<CharSet, u32>,
    /// The number of nodes compiled so far.
    size: usize,
    /// The calls whose bodies are yet to be filled in, each with its group.
    unlinked_calls: Vec<(Pc, u32)>,
}

impl Builder {
    fn pattern(&mut self, pattern: &Pattern) -> Result<Compiled, TooLarge> {
        let (node, tag) = (&pattern.node, pattern.tag);
        let base = self.nfa.insts.len() as Pc;
        let pc = self.compile_and_simplify(node, base).ok_or(TooLarge { tag: tag.0 })?;
        self.nfa.longest_loop_free = self.nfa.longest_loop_free.max(loop_free_len(node));

        let entry = Entry { pc, tag };
        let compiled = if self.backtracks_from(base) {
            Compiled::Backtracked(self.add_probe(node, entry))
        } else {
            Compiled::Regular(entry)
        };
        let is_ordered = self.nfa.policy == Policy::First
            || node.any(&|node| matches!(node, Node::Repeat { lazy: true, .. }));
        self.nfa.owners.resize(self.nfa.insts.len(), Owner { pattern: base, is_ordered });
        Ok(compiled)
    }

    /// Compiles a pattern into the instructions from `base` on, and returns its start. If it needs
    /// the backtracker, two rewrites are tried that may let the DFA run it instead.
    fn compile_and_simplify(&mut self, node: &Node, base: Pc) -> Option<Pc> {
        let size_before = self.size;
        let mut start = self.compile(node)?;
        // Under `Policy::Longest` a backtracked pattern takes its preferred match. On the DFA it
        // would take its longest, so a rewrite would change results.
        if self.nfa.policy != Policy::First || !self.backtracks_from(base) {
            return Some(start);
        }
        if self.size - size_before <= MAX_EXPANDED_SIZE
            && let Some(expanded) = expand_backreference(node)
        {
            // The limit on size applies to the rules as they are written.
            let size = std::mem::take(&mut self.size);
            self.nfa.insts.truncate(base as usize);
            start = self.compile(&expanded)?;
            self.size = size;
        }
        if self.backtracks_from(base) && self.replace_lookaheads(base, start) {
            start = base;
        }
        Some(start)
    }

    fn compile(&mut self, pattern: &Node) -> Option<Pc> {
        let start = self.body(pattern)?;
        self.link_calls(pattern)?;
        Some(start)
    }

    /// Compiles one more copy of each group of `pattern` that is called, and points the calls at it.
    fn link_calls(&mut self, pattern: &Node) -> Option<()> {
        let mut bodies = HashMap::new();
        while let Some((call, group)) = self.unlinked_calls.pop() {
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

    /// Gives a backtracked pattern its probe, which starts only before one of its first characters.
    fn add_probe(&mut self, node: &Node, entry: Entry) -> Backtracked {
        // An empty match can stand before any character.
        let first_chars =
            if node.width().min == 0 { CharSet::all_but("") } else { node.first_chars() };
        let set = self.set_id(&first_chars.seen_ahead());
        let probe = Entry { pc: self.emit(Inst::Ahead { set, next: entry.pc }), tag: Tag::PROBE };
        Backtracked { entry, first_chars, probe }
    }

    fn backtracks_from(&self, base: Pc) -> bool {
        self.nfa.insts[base as usize..].iter().any(Inst::needs_backtracking)
    }

    /// Tries to rewrite the last pattern, which lies from `base` on, without its lookaheads. Returns
    /// whether that worked. The pattern then starts at `base`.
    fn replace_lookaheads(&mut self, base: Pc, start: Pc) -> bool {
        // New sets are registered only on success, since each would split the alphabet further.
        let mut new_sets = Vec::new();
        let set_id = |set: CharSet| {
            if let Some(&id) = self.set_ids.get(&set) {
                return id;
            }
            (self.nfa.sets.len() + super::index_or_push(&mut new_sets, set)) as u32
        };
        let Some(insts) = without_lookaheads(&self.nfa, base, start, set_id) else { return false };
        for set in &new_sets {
            self.set_id(set);
        }
        self.nfa.insts.splice(base as usize.., insts);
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

    /// Compiles `node` so that it continues at `next`, and returns its start.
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
            Node::SetTag(tag) => Inst::SetTag { tag: *tag, next },
            Node::Concat(nodes) => {
                let mut start = next;
                for node in nodes.iter().rev() {
                    start = self.node(node, start)?;
                }
                return Some(start);
            }
            Node::Alt(nodes) => {
                let (last, earlier) = nodes.split_last()?;
                let mut start = self.node(last, next)?;
                for node in earlier.iter().rev() {
                    let first = self.node(node, next)?;
                    start = self.emit(Inst::Split { first, second: start });
                }
                return Some(start);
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
                self.unlinked_calls.push((self.nfa.insts.len() as Pc, *group));
                Inst::Call { body: 0, next }
            }
            Node::StepBack(set) => Inst::StepBack { set: self.set_id(set), next },
            Node::Atomic(body) => Inst::Atomic { body: self.body(body)?, next },
            Node::Group { index, body } => {
                self.reserve_slots(*index);
                let close = self.emit(Inst::Save { slot: 2 * index + 1, next });
                Inst::Save { slot: 2 * index, next: self.node(body, close)? }
            }
            Node::Backref { group, case, .. } => {
                self.reserve_slots(*group);
                Inst::Backref { group: *group, case: *case, next }
            }
            Node::IfGroup { group, yes, no } => {
                self.reserve_slots(*group);
                Inst::IfGroup {
                    group: *group,
                    yes: self.node(yes, next)?,
                    no: self.node(no, next)?,
                }
            }
        };
        Some(self.emit(inst))
    }

    fn reserve_slots(&mut self, group: u32) {
        self.nfa.slots = self.nfa.slots.max(2 * group as usize + 2);
    }

    /// Compiles `body` so that it ends in a new `Accept`.
    fn body(&mut self, body: &Node) -> Option<Pc> {
        let accept = self.emit(Inst::Accept);
        self.node(body, accept)
    }

    /// Compiles a repeat as `min` copies of its body, and then either a loop or optional copies.
    fn repeat(
        &mut self,
        body: &Node,
        mut min: u32,
        max: Option<u32>,
        lazy: bool,
        exit: Pc,
    ) -> Option<Pc> {
        let can_be_empty = body.width().min == 0;
        let iterate_or_exit = |iteration: Pc| {
            if lazy {
                Inst::Split { first: exit, second: iteration }
            } else {
                Inst::Split { first: iteration, second: exit }
            }
        };
        let compile_iteration = |this: &mut Self, again: Pc| {
            if !can_be_empty {
                return this.node(body, again);
            }
            let leave = this.emit(Inst::LeaveLoop { again, exit });
            let next = this.node(body, leave)?;
            Some(this.emit(Inst::EnterLoop { next }))
        };
        let mut start = exit;
        if let Some(max) = max {
            for _ in min..max {
                let iteration = compile_iteration(self, start)?;
                start = self.emit(iterate_or_exit(iteration));
            }
        } else {
            // The body must jump back to the split, so a placeholder reserves its address.
            start = self.emit(Inst::Accept);
            let iteration = compile_iteration(self, start)?;
            self.nfa.insts[start as usize] = iterate_or_exit(iteration);
            // Entering the loop at its body saves one of the required copies.
            if min > 0 && !can_be_empty {
                start = iteration;
                min -= 1;
            }
        }
        for _ in 0..min {
            start = self.node(body, start)?;
        }
        Some(start)
    }
}

/// The most characters that `node` can consume on the DFA without going round a loop.
fn loop_free_len(node: &Node) -> usize {
    match node {
        Node::Char(_) | Node::Set(_) => 1,
        Node::Concat(nodes) => nodes.iter().map(loop_free_len).sum(),
        Node::Alt(nodes) => nodes.iter().map(loop_free_len).max().unwrap_or(0),
        Node::Repeat { max: Some(0), .. } => 0,
        Node::Repeat { body, min, max, .. } => {
            loop_free_len(body) * max.unwrap_or(*min).max(1) as usize
        }
        _ => 0,
    }
}
