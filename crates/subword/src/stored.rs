//! The tokens that encodings keep.
//!
//! Those of a batch lie in one buffer, because small allocations would cost a page fault for every
//! thousand tokens. Once most of the batch is dropped, each group that is left moves to a buffer of
//! its own, and the large one is freed.

use crate::tokenizer::Group;
use crate::tokens::Tokens;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

/// The groups move out of their batch's buffer when only an eighth of it is still in use.
const MOVE_AT: usize = 8;

/// The tokens of one group of inputs.
#[derive(Clone)]
pub enum Stored {
    Alone(Arc<Tokens>),
    InBatch(Arc<Share>),
}

pub struct Share {
    place: Mutex<Place>,
    size: usize,
    batch: Arc<Batch>,
}

#[derive(Clone)]
struct Place {
    tokens: Arc<Tokens>,
    texts: Range<usize>,
}

struct Batch {
    /// Empty once they have moved.
    shares: Mutex<Vec<Weak<Share>>>,
    /// The size of the shares that are alive, and that at which they move.
    alive: AtomicUsize,
    limit: usize,
}

/// These locks are held only to copy or swap what they guard.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Stored {
    /// One for each of the `groups` that make up the texts of `tokens`.
    pub fn divide(tokens: Tokens, groups: &[Group]) -> Vec<Self> {
        let tokens = Arc::new(tokens);
        if groups.len() == 1 {
            return vec![Self::Alone(tokens)];
        }
        let size = |texts: &Range<usize>| {
            texts.len() + tokens.start(texts.end) - tokens.start(texts.start)
        };
        let total = size(&(0..tokens.ends.len()));
        let batch = Batch { shares: Mutex::default(), alive: total.into(), limit: total / MOVE_AT };
        let batch = Arc::new(batch);
        let mut shares = Vec::with_capacity(groups.len());
        for Group { texts, .. } in groups {
            let place = Place { tokens: Arc::clone(&tokens), texts: texts.clone() };
            let share = Share { place: place.into(), size: size(texts), batch: Arc::clone(&batch) };
            shares.push(Arc::new(share));
        }
        *locked(&batch.shares) = shares.iter().map(Arc::downgrade).collect();
        shares.into_iter().map(Self::InBatch).collect()
    }

    /// Gives `read` a buffer, and the index in it of the group's first token.
    #[inline]
    pub fn read<T>(&self, read: impl FnOnce(&Tokens, usize) -> T) -> T {
        match self {
            Self::Alone(tokens) => read(tokens, 0),
            Self::InBatch(share) => {
                let Place { tokens, texts } = locked(&share.place).clone();
                read(&tokens, tokens.start(texts.start))
            }
        }
    }
}

impl Share {
    fn move_out(&self) {
        let Place { tokens, texts } = locked(&self.place).clone();
        let own = Place { tokens: tokens.of_texts(texts.clone()).into(), texts: 0..texts.len() };
        *locked(&self.place) = own;
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        let Batch { shares, alive, limit } = &*self.batch;
        let before = alive.fetch_sub(self.size, Relaxed);
        if before > *limit && before - self.size <= *limit {
            let shares = std::mem::take(&mut *locked(shares));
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
        let groups: Vec<_> =
            (0..50).map(|at| Group { inputs: 0..0, texts: 2 * at..2 * at + 2 }).collect();
        let mut all = Stored::divide(Tokens { ids, ends, ..Tokens::default() }, &groups);
        let kept = all.swap_remove(7);
        let seen =
            || kept.read(|tokens, first| (tokens.ids.len(), tokens.ids[first..][..6].to_vec()));
        assert_eq!(seen(), (300, (42..48).collect()));
        drop(all);
        assert_eq!(seen(), (6, (42..48).collect()));
    }
}
