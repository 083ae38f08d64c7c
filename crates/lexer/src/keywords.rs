//! A lexer's live keywords: a lexicon that can change while it is in use.

use lexloom_lexicon::Lexicon;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

/// A lexicon that lexers, actions and threads share. A key's value is its token's kind.
///
/// A clone is another handle on the same lexicon. Scans hold its lock only briefly, and never while
/// an action runs. A long query should take a [snapshot](Self::snapshot), which holds no lock.
///
/// ```
/// use lexloom_lexer::Lexer;
///
/// let lexer = Lexer::new([("name", r"\w+")])?;
/// assert_eq!(lexer.scan("while")?.kinds(), [0]);
/// lexer.keywords().write().insert("while", 7)?;
/// assert_eq!(lexer.scan("while")?.kinds(), [7]);
/// # Ok::<(), lexloom_lexer::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Keywords(Arc<RwLock<Arc<Lexicon>>>);

/// The write lock on [`Keywords`]. It dereferences to the lexicon, and copies that before the first
/// change if a snapshot of it is alive.
///
/// ```
/// use lexloom_lexer::Keywords;
///
/// let keywords = Keywords::default();
/// let before = keywords.snapshot();
/// keywords.write().insert("if", 1)?;
/// assert_eq!((before.len(), keywords.read().len()), (0, 1));
/// # Ok::<(), lexloom_lexer::Error>(())
/// ```
#[derive(Debug)]
pub struct KeywordsMut<'a>(RwLockWriteGuard<'a, Arc<Lexicon>>);

impl Keywords {
    /// Locks the lexicon for reading.
    #[inline]
    pub fn read(&self) -> RwLockReadGuard<'_, Arc<Lexicon>> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// Locks the lexicon for writing. Drop the guard before scanning on the same thread, or the
    /// scan will deadlock.
    pub fn write(&self) -> KeywordsMut<'_> {
        KeywordsMut(self.0.write().unwrap_or_else(PoisonError::into_inner))
    }

    /// Returns the lexicon as it is at this moment. Later changes do not affect it.
    pub fn snapshot(&self) -> Arc<Lexicon> {
        Arc::clone(&self.read())
    }
}

/// The lock of `keywords` itself, for the bindings, which must not block on it.
pub fn keywords_lock(keywords: &Keywords) -> &RwLock<Arc<Lexicon>> {
    &keywords.0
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
