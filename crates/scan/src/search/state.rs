//! What a scan carries from one token to the next.

use crate::automaton::ModeId;

/// Where a scan stands between two tokens. The default is the start of a text, in mode 0.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ScanState {
    /// An index into [`Input::text`](crate::Input::text).
    pub position: usize,
    /// The current mode.
    pub mode: u32,
    /// For each push that has not been popped: the mode to return to, and the tag that pushed.
    pub stack: Vec<(u32, u32)>,
}

impl ScanState {
    /// The greatest depth of the stack.
    pub const MAX_DEPTH: usize = 1_000_000;

    #[inline]
    pub(super) fn mode_id(&self) -> ModeId {
        ModeId(self.mode)
    }
}
