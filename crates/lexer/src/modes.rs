//! The numbers of a lexer's modes. Rules know modes by name, and the scan engine by number.

use hashbrown::HashMap;

/// The name of the mode in which scans start.
pub const MAIN_MODE: &str = "main";

/// The number of a mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct ModeId(pub u32);

impl ModeId {
    pub const MAIN: Self = Self(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Numbers modes in the order in which rules first name them, after `main`.
#[derive(Debug)]
pub struct Modes {
    names: Vec<String>,
    ids: HashMap<String, ModeId>,
}

impl Modes {
    pub fn new() -> Self {
        let mut modes = Self { names: Vec::new(), ids: HashMap::new() };
        modes.add(MAIN_MODE);
        modes
    }

    /// Returns the number of the mode with this name, and gives it the next one if it is new.
    pub fn add(&mut self, name: &str) -> ModeId {
        if let Some(id) = self.find(name) {
            return id;
        }
        let id = ModeId(self.names.len() as u32);
        self.names.push(name.into());
        self.ids.insert(name.into(), id);
        id
    }

    pub fn find(&self, name: &str) -> Option<ModeId> {
        self.ids.get(name).copied()
    }

    pub fn name(&self, id: ModeId) -> &str {
        &self.names[id.index()]
    }

    /// The names, in the order of their numbers.
    pub fn names(&self) -> &[String] {
        &self.names
    }
}
