//! The interned names of rules, terminals and aliases.

use indexmap::IndexSet;

crate::define_id! {
    /// An index into [`Names`].
    Name
}

#[derive(Default)]
pub struct Names(IndexSet<String, hashbrown::DefaultHashBuilder>);

impl Names {
    pub fn intern(&mut self, name: &str) -> Name {
        self.find(name).unwrap_or_else(|| Name::from_index(self.0.insert_full(name.into()).0))
    }

    pub fn find(&self, name: &str) -> Option<Name> {
        self.0.get_index_of(name).map(Name::from_index)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }
}

impl std::ops::Index<Name> for Names {
    type Output = str;

    fn index(&self, name: Name) -> &str {
        &self.0[name.index()]
    }
}
