//! Tokens as a count for each tag.

use super::{Part, Parts, Sink, Take};
use crate::{Automaton, Run};
use std::sync::Mutex;

/// How many tokens had each tag. An overlay may use one tag beyond the automaton's.
#[derive(Clone, Debug, Default)]
pub struct Counts {
    /// By tag plus one, which wraps unmatched text to the front.
    counts: Vec<u64>,
}

impl Counts {
    /// Each tag that was seen, with its count.
    pub fn iter(&self) -> impl Iterator<Item = (u32, u64)> {
        let counts =
            self.counts.iter().zip(0u32..).map(|(&count, slot)| (slot.wrapping_sub(1), count));
        counts.filter(|&(_, count)| count > 0)
    }

    /// Adds the counts of another scan with the same automaton.
    pub fn add(&mut self, other: &Self) {
        self.counts.resize(other.counts.len().max(self.counts.len()), 0);
        self.counts.iter_mut().zip(&other.counts).for_each(|(sum, count)| *sum += count);
    }

    fn slot(&mut self, tag: u32) -> &mut u64 {
        &mut self.counts[tag.wrapping_add(1) as usize]
    }
}

impl Sink for Counts {
    type Chunk = Self;

    fn begin(&mut self, automaton: &Automaton, _start: usize) {
        self.counts.clear();
        self.counts.resize(automaton.effects.len() + 2, 0);
    }

    fn share(&mut self, _automaton: &Automaton, work: impl FnOnce(Parts<Self>)) {
        let blank = Self { counts: vec![0; self.counts.len()] };
        let whole = Mutex::new(self);
        work(&|work| work(&mut CountsPart { own: blank.clone(), whole: &whole }));
    }
}

impl Take for Counts {
    fn push(&mut self, tag: u32, _start: usize, _end: usize) {
        *self.slot(tag) += 1;
    }

    fn extend(&mut self, run: &Run) {
        run.tags.zip(std::iter::repeat(()), |tag, ()| *self.slot(tag) += 1);
    }
}

struct CountsPart<'a, 'w> {
    own: Counts,
    whole: &'a Mutex<&'w mut Counts>,
}

impl Take for CountsPart<'_, '_> {
    fn push(&mut self, tag: u32, start: usize, end: usize) {
        self.own.push(tag, start, end);
    }

    fn extend(&mut self, run: &Run) {
        self.own.extend(run);
    }
}

impl Part<Counts> for CountsPart<'_, '_> {
    fn restart(&mut self) {
        self.own.counts.fill(0);
    }

    fn finish(&mut self) -> Counts {
        self.own.clone()
    }

    fn append(&mut self, chunk: Counts) -> bool {
        self.whole.lock().expect("adding does not panic").add(&chunk);
        true
    }
}
