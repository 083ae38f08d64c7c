//! A lexicon that can change while it is in use.

use lexloom_lexicon::Lexicon;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

/// A lexicon that lexers, actions and threads share. A key's value is its token's kind.
///
/// Scans hold the lock only for moments, and never while an action runs. A long query takes a
/// [snapshot](Self::snapshot), and so holds no lock at all.
#[derive(Clone, Debug, Default)]
pub struct Keywords(Arc<RwLock<Arc<Lexicon>>>);

/// The lock on [`Keywords`] that a change needs. It dereferences to the lexicon, which it first
/// copies if a snapshot of it is alive.
pub struct KeywordsMut<'a>(RwLockWriteGuard<'a, Arc<Lexicon>>);

impl Keywords {
    /// Locks the lexicon for reading.
    #[inline]
    pub fn read(&self) -> RwLockReadGuard<'_, Arc<Lexicon>> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// Locks the lexicon for changing. Let go of it before scanning on the same thread.
    pub fn write(&self) -> KeywordsMut<'_> {
        KeywordsMut(self.0.write().unwrap_or_else(PoisonError::into_inner))
    }

    /// The lexicon as it is now, which later changes leave alone.
    pub fn snapshot(&self) -> Arc<Lexicon> {
        Arc::clone(&self.read())
    }

    /// The lock itself, for callers that must not block.
    pub fn lock(&self) -> &RwLock<Arc<Lexicon>> {
        &self.0
    }
}

impl From<Lexicon> for Keywords {
    fn from(lexicon: Lexicon) -> Self {
        Self(Arc::new(RwLock::new(Arc::new(lexicon))))
    }
}

impl Deref for KeywordsMut<'_> {
    type Target = Lexicon;

    fn deref(&self) -> &Lexicon {
        &self.0
    }
}

impl DerefMut for KeywordsMut<'_> {
    fn deref_mut(&mut self) -> &mut Lexicon {
        Arc::make_mut(&mut self.0)
    }
}
