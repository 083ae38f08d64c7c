//! The seven actions of a sequential machine.

/// What a step of a machine does besides changing the state. A table gives it by its number.
///
/// ```
/// use lexloom_scan::MachineAction;
///
/// let action = MachineAction::ALL[2];
/// assert_eq!(action, MachineAction::EmitAndStart);
/// assert!(action.emits());
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum MachineAction {
    /// 0: nothing happens.
    #[default]
    Nothing,
    /// 1: a word starts here.
    Start,
    /// 2: the open word ends here, and another starts.
    EmitAndStart,
    /// 3: the open word ends here.
    Emit,
    /// 4: like 2, but the word is joined to the last one, if that was emitted by action 4 or 5 from
    /// the same state.
    JoinAndStart,
    /// 5: like 3, but the word is joined as by action 4.
    Join,
    /// 6: the scan ends.
    Stop,
}

impl MachineAction {
    /// All actions, in the order of their numbers.
    pub const ALL: [Self; 7] = [
        Self::Nothing,
        Self::Start,
        Self::EmitAndStart,
        Self::Emit,
        Self::JoinAndStart,
        Self::Join,
        Self::Stop,
    ];

    /// Whether it ends a word.
    pub fn emits(self) -> bool {
        !matches!(self, Self::Nothing | Self::Start | Self::Stop)
    }

    /// Where the open word starts after this action is taken at `position`, if it started at `word`.
    pub(super) fn word_after(self, word: Option<usize>, position: usize) -> Option<usize> {
        match self {
            Self::Nothing | Self::Stop => word,
            Self::Start | Self::EmitAndStart | Self::JoinAndStart => Some(position),
            Self::Emit | Self::Join => None,
        }
    }
}

/// What one code of a machine's table stands for.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Output {
    /// The tag of the word that is emitted, which is the number of the state. It is 0 for an action
    /// that emits nothing, so that all states share the codes of such actions.
    pub tag: u32,
    pub action: MachineAction,
    /// `action.emits()`, stored so that the emitter's inner loop needs no branch for it.
    pub emits: bool,
}

impl Output {
    pub fn new(state: u32, action: MachineAction) -> Self {
        let emits = action.emits();
        Self { tag: if emits { state } else { 0 }, action, emits }
    }
}
