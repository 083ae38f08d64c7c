//! Turns a machine's actions into words.

use super::action::{MachineAction, Output};
use crate::kernel::{Events, Tags, TokenBatch, TokenSink};
use fearless_simd::Level;
use std::hint::select_unpredictable;

/// Why a machine's scan failed.
#[derive(Clone, Copy, Debug)]
pub enum MachineError {
    /// An action emits a word, but none is open.
    NoWord {
        /// The state that emits.
        state: u32,
        /// The position in the text.
        at: usize,
    },
    /// The call was cancelled.
    Interrupted,
}

/// The most words that are gathered before they go to the sink.
const BATCH_LEN: usize = 256;
/// In place of the offset at which the open word starts: no word is open.
const CLOSED: u16 = u16::MAX;

struct Word {
    tag: u32,
    start: usize,
    end: usize,
}

#[derive(Default)]
pub struct Emitter {
    /// Where the open word starts.
    open: Option<usize>,
    /// The last word, while it is held back because later ones may be joined to it.
    joinable: Option<Word>,
    pub has_stopped: bool,
}

impl Emitter {
    /// Carries out the events of the block that starts at `base`.
    pub fn emit_block(
        &mut self,
        base: usize,
        Events { mut codes, mut offsets }: Events,
        outputs: &[Output; 256],
        level: Level,
        sink: &mut dyn TokenSink,
    ) -> Result<(), MachineError> {
        let (mut tags, mut starts, mut ends) = ([0; BATCH_LEN], [0; BATCH_LEN], [0; BATCH_LEN]);
        while !self.has_stopped
            && let (Some(&code), Some(&offset)) =
                (codes.split_off_first(), offsets.split_off_first())
        {
            // One event takes the general path. After it, any open word starts inside this block.
            self.act(outputs[usize::from(code)], base + usize::from(offset), sink)?;
            if self.joinable.is_some() || self.has_stopped {
                continue;
            }

            // The fast path takes the actions 1 to 3 without branching on them. It writes a word for
            // every event, and counts only those that are emitted.
            let mut open = self.open.map_or(CLOSED, |start| (start - base) as u16);
            let mut events_done = 0;
            let mut len = 0;
            for (&code, &offset) in codes.iter().zip(offsets).take(BATCH_LEN) {
                let Output { tag, action, emits } = outputs[usize::from(code)];
                let joins_or_stops = action as u8 > MachineAction::Emit as u8;
                if joins_or_stops | (emits & (open == CLOSED)) {
                    break;
                }
                // The remainder changes nothing, but lets the compiler drop the bounds checks.
                let slot = len % BATCH_LEN;
                tags[slot] = tag;
                starts[slot] = open;
                ends[slot] = offset;
                len += usize::from(emits);
                events_done += 1;
                open = select_unpredictable(action == MachineAction::Emit, CLOSED, offset);
            }
            sink.extend(&TokenBatch {
                level,
                base,
                tags: Tags::Plain(&tags[..len]),
                starts: &starts[..len],
                ends: &ends[..len],
            });
            codes = &codes[events_done..];
            offsets = &offsets[events_done..];
            self.open = (open != CLOSED).then(|| base + usize::from(open));
        }
        Ok(())
    }

    /// Carries out any one action at the position `at`.
    fn act(
        &mut self,
        output: Output,
        at: usize,
        sink: &mut dyn TokenSink,
    ) -> Result<(), MachineError> {
        let Output { tag, action, emits } = output;
        let joins = matches!(action, MachineAction::Join | MachineAction::JoinAndStart);
        self.has_stopped = action == MachineAction::Stop;
        if emits {
            let start = self.open.ok_or(MachineError::NoWord { state: tag, at })?;
            match &mut self.joinable {
                Some(last) if joins && last.tag == tag => last.end = at,
                _ => {
                    self.flush(sink);
                    self.joinable = Some(Word { tag, start, end: at });
                }
            }
            if !joins {
                self.flush(sink);
            }
        }
        self.open = action.word_after(self.open, at);
        Ok(())
    }

    /// Emits the word that was held back, if there is one.
    fn flush(&mut self, sink: &mut dyn TokenSink) {
        if let Some(Word { tag, start, end }) = self.joinable.take() {
            sink.push(tag, start, end);
        }
    }

    /// Ends a text of `len` units in `state`. If the table has no `end_action` for that, an open word
    /// is emitted as by [`MachineAction::Join`].
    pub fn finish(
        mut self,
        state: u32,
        end_action: Option<MachineAction>,
        len: usize,
        sink: &mut dyn TokenSink,
    ) -> Result<(), MachineError> {
        if !self.has_stopped
            && let Some(action) = end_action.or(self.open.map(|_| MachineAction::Join))
        {
            self.act(Output::new(state, action), len, sink)?;
        }
        self.flush(sink);
        Ok(())
    }
}
