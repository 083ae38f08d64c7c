//! Interned sets of the terminals that may come next.

use crate::TerminalId;
use hashbrown::{DefaultHashBuilder, HashMap};
use indexmap::IndexSet;

lexloom_grammar::define_id! {
    /// A set in [`Lookaheads`].
    Lookahead
}

impl Lookahead {
    /// Stands for not looking ahead at all. Every item is then viable.
    pub const ANY: Self = Self(0);
}

#[derive(Default)]
pub struct Lookaheads {
    /// The sorted members of each set. The first is a placeholder for [`Lookahead::ANY`].
    sets: IndexSet<Box<[TerminalId]>, DefaultHashBuilder>,
    /// For each terminal, the set that holds it alone. It is [`Lookahead::ANY`] until it is needed.
    singletons: Vec<Lookahead>,
    unions: HashMap<(Lookahead, Lookahead), Lookahead>,
}

impl Lookaheads {
    /// The set of these terminals, which must be sorted.
    pub fn intern(&mut self, terminals: Vec<TerminalId>) -> Lookahead {
        if self.sets.is_empty() {
            self.sets.insert([TerminalId(u32::MAX)].into());
        }
        Lookahead::from_index(self.sets.insert_full(terminals.into()).0)
    }

    #[inline]
    pub fn of_terminal(&mut self, terminal: TerminalId) -> Lookahead {
        match self.singletons.get(terminal.index()) {
            Some(&known) if known != Lookahead::ANY => known,
            _ => {
                let len = self.singletons.len().max(terminal.index() + 1);
                self.singletons.resize(len, Lookahead::ANY);
                self.singletons[terminal] = self.intern(vec![terminal]);
                self.singletons[terminal]
            }
        }
    }

    /// The union of two sets, neither of which may be [`Lookahead::ANY`].
    #[inline]
    pub fn union(&mut self, one: Lookahead, other: Lookahead) -> Lookahead {
        if one == other {
            return one;
        }
        if let Some(&known) = self.unions.get(&(one, other)) {
            return known;
        }
        let mut terminals = [self.members(one), self.members(other)].concat();
        terminals.sort_unstable();
        terminals.dedup();
        let union = self.intern(terminals);
        self.unions.insert((one, other), union);
        union
    }

    /// The members of any set but [`Lookahead::ANY`].
    #[inline]
    pub fn members(&self, set: Lookahead) -> &[TerminalId] {
        &self.sets[set.index()]
    }
}
