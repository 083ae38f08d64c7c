//! A machine's actions → words.

use crate::kernel::{Events, Tags};
use crate::{Run, Take};
use fearless_simd::Level;
use std::hint::select_unpredictable;

/// What a step does besides changing the state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Action {
    /// 0.
    #[default]
    Nothing,
    /// 1: a word starts here.
    Start,
    /// 2: the open word ends here, and another starts.
    EmitAndStart,
    /// 3: the open word ends here.
    Emit,
    /// 4: as 2, but the word joins the last if that came the same way from the same state.
    JoinAndStart,
    /// 5: as 3, joining likewise.
    Join,
    /// 6: the scan ends.
    Stop,
}

impl Action {
    /// By number.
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

    /// Where the open word starts after this is done at `position`.
    pub(super) fn word_after(self, word: Option<usize>, position: usize) -> Option<usize> {
        match self {
            Self::Nothing | Self::Stop => word,
            Self::Start | Self::EmitAndStart | Self::JoinAndStart => Some(position),
            Self::Emit | Self::Join => None,
        }
    }
}

/// Why a machine's scan failed.
#[derive(Clone, Copy, Debug)]
pub enum Failure {
    /// An emit with no word open.
    NoWord {
        /// The state that emits.
        state: u32,
        /// Where in the text.
        at: usize,
    },
    /// The caller asked to stop.
    Interrupted,
}

/// What one of the table's codes stands for.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Meaning {
    /// The state that emits, if the action does.
    state: u32,
    action: Action,
    emits: bool,
}

impl Meaning {
    pub fn new(state: u32, action: Action) -> Self {
        let emits = action.emits();
        Self { state: if emits { state } else { 0 }, action, emits }
    }
}

/// The words that are gathered before they go to the sink.
const PIECE: usize = 256;
/// As a start within a block: no word is open.
const CLOSED: u16 = u16::MAX;

#[derive(Default)]
pub struct Words {
    /// Where the open word starts.
    open: Option<usize>,
    /// A word that later ones may still join: its state, start and end.
    joined: Option<(u32, usize, usize)>,
    pub has_stopped: bool,
}

impl Words {
    /// Acts on the events of the block that starts at `base`.
    pub fn take(
        &mut self,
        base: usize,
        events: Events,
        meanings: &[Meaning; 256],
        level: Level,
        sink: &mut dyn Take,
    ) -> Result<(), Failure> {
        let (mut tags, mut starts, mut ends) = ([0; PIECE], [0; PIECE], [0; PIECE]);
        let (mut codes, mut places) = events;
        while let ([code, later_codes @ ..], [place, later_places @ ..], false) =
            (codes, places, self.has_stopped)
        {
            self.act(meanings[usize::from(*code)], base + usize::from(*place), sink)?;
            (codes, places) = (later_codes, later_places);
            if self.joined.is_some() || self.has_stopped {
                continue;
            }
            // The commonest actions need no branch, now that any open word starts in this block.
            let (mut open, mut done, mut len) =
                (self.open.map_or(CLOSED, |start| (start - base) as u16), 0, 0);
            for (&code, &place) in codes.iter().zip(places).take(PIECE) {
                let Meaning { state, action, emits } = meanings[usize::from(code)];
                if (action as u8 > Action::Emit as u8) | (emits & (open == CLOSED)) {
                    break;
                }
                (tags[len % PIECE], starts[len % PIECE], ends[len % PIECE]) = (state, open, place);
                (len, done) = (len + usize::from(emits), done + 1);
                open = select_unpredictable(action == Action::Emit, CLOSED, place);
            }
            sink.extend(&Run {
                level,
                base,
                tags: Tags::Spelt(&tags[..len]),
                starts: &starts[..len],
                ends: &ends[..len],
            });
            (codes, places) = (&codes[done..], &places[done..]);
            self.open = (open != CLOSED).then(|| base + usize::from(open));
        }
        Ok(())
    }

    fn act(
        &mut self,
        Meaning { state, action, emits }: Meaning,
        at: usize,
        sink: &mut dyn Take,
    ) -> Result<(), Failure> {
        let joins = matches!(action, Action::Join | Action::JoinAndStart);
        self.has_stopped = action == Action::Stop;
        if emits {
            let start = self.open.ok_or(Failure::NoWord { state, at })?;
            match &mut self.joined {
                Some((same, _, end)) if joins && *same == state => *end = at,
                _ => {
                    self.flush(sink);
                    self.joined = Some((state, start, at));
                }
            }
            if !joins {
                self.flush(sink);
            }
        }
        self.open = action.word_after(self.open, at);
        Ok(())
    }

    fn flush(&mut self, sink: &mut dyn Take) {
        self.joined.take().into_iter().for_each(|(state, start, end)| sink.push(state, start, end));
    }

    /// Takes the `last` action at the end of the text, or without one emits what is open.
    pub fn finish(
        mut self,
        state: u32,
        last: Option<Action>,
        len: usize,
        sink: &mut dyn Take,
    ) -> Result<(), Failure> {
        if let (Some(action), false) = (last.or(self.open.map(|_| Action::Join)), self.has_stopped)
        {
            self.act(Meaning::new(state, action), len, sink)?;
        }
        self.flush(sink);
        Ok(())
    }
}
