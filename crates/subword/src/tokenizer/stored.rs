//! The storage of the tokens that lazy encodings keep.
//!
//! The tokens of a batch lie in one buffer, because small allocations would cost a page fault for
//! every thousand tokens. Once most of the batch has been dropped, each group that is left moves to
//! a buffer of its own, and the large one is freed.

use crate::tokens::Tokens;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

/// The groups move out when no more than one part in this many of their batch is still in use.
const MOVE_OUT_AT: usize = 8;

/// The tokens of one group of inputs.
#[derive(Clone)]
pub enum Stored {
    /// The group is the only one of its batch.
    Alone(Arc<Tokens>),
    InBatch(Arc<Share>),
}

/// One group's share of its batch.
pub struct Share {
    location: Mutex<Location>,
    size: usize,
    batch: Arc<BatchUsage>,
}

/// The buffer that holds a group's tokens, and which of the buffer's texts are the group's.
#[derive(Clone)]
struct Location {
    tokens: Arc<Tokens>,
    texts: Range<usize>,
}

/// Counts how much of a batch is still in use.
struct BatchUsage {
    /// This is empty once the shares have moved out.
    shares: Mutex<Vec<Weak<Share>>>,
    /// The total size of the shares that have not been dropped.
    live_size: AtomicUsize,
    /// The shares move out when `live_size` falls to this.
    threshold: usize,
}

/// These locks are held only to copy or swap what they guard, so a panic cannot leave that broken.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Stored {
    /// Divides `tokens` among groups, each of which is given as the range of its texts.
    pub fn divide(
        tokens: Tokens,
        groups: impl ExactSizeIterator<Item = Range<usize>>,
    ) -> Vec<Self> {
        let tokens = Arc::new(tokens);
        if groups.len() == 1 {
            return vec![Self::Alone(tokens)];
        }
        // A text counts too, so that a group of empty texts has a size.
        let size_of = |texts: &Range<usize>| {
            texts.len() + tokens.start(texts.end) - tokens.start(texts.start)
        };
        let total = size_of(&(0..tokens.ends.len()));
        let batch = Arc::new(BatchUsage {
            shares: Mutex::default(),
            live_size: total.into(),
            threshold: total / MOVE_OUT_AT,
        });
        let mut shares = Vec::with_capacity(groups.len());
        for texts in groups {
            shares.push(Arc::new(Share {
                size: size_of(&texts),
                location: Location { tokens: Arc::clone(&tokens), texts }.into(),
                batch: Arc::clone(&batch),
            }));
        }
        *locked(&batch.shares) = shares.iter().map(Arc::downgrade).collect();
        shares.into_iter().map(Self::InBatch).collect()
    }

    /// Calls `read` with a buffer, and the index in it of the group's first token.
    #[inline]
    pub fn read<T>(&self, read: impl FnOnce(&Tokens, usize) -> T) -> T {
        match self {
            Self::Alone(tokens) => read(tokens, 0),
            Self::InBatch(share) => {
                let Location { tokens, texts } = locked(&share.location).clone();
                read(&tokens, tokens.start(texts.start))
            }
        }
    }
}

impl Share {
    fn move_out(&self) {
        let Location { tokens, texts } = locked(&self.location).clone();
        let copy = Arc::new(tokens.of_texts(texts.clone()));
        *locked(&self.location) = Location { tokens: copy, texts: 0..texts.len() };
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        let batch = &*self.batch;
        let before = batch.live_size.fetch_sub(self.size, Relaxed);
        // Exactly one drop crosses the threshold, whichever thread it is on.
        if before > batch.threshold && before - self.size <= batch.threshold {
            let shares = std::mem::take(&mut *locked(&batch.shares));
            for share in shares.iter().filter_map(Weak::upgrade) {
                share.move_out();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_groups_leave_their_batch() {
        let ids: Vec<u32> = (0..300).collect();
        let ends = (1..=100).map(|text| 3 * text).collect();
        let groups = (0..50).map(|at| 2 * at..2 * at + 2);
        let mut all = Stored::divide(Tokens { ids, ends, ..Tokens::default() }, groups);
        let kept = all.swap_remove(7);
        let seen =
            || kept.read(|tokens, first| (tokens.ids.len(), tokens.ids[first..][..6].to_vec()));
        assert_eq!(seen(), (300, (42..48).collect()));
        drop(all);
        assert_eq!(seen(), (6, (42..48).collect()));
    }
}
