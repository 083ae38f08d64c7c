//! Scratch space that calls borrow and give back.

use crate::threads::cores;
use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::Mutex;

/// Keeps up to one idle value for each core.
///
/// It never waits for a lock, because after a `fork` the thread that held it no longer exists. A
/// caller that finds no idle value gets a new one.
pub struct Pool<T> {
    slots: Box<[Mutex<Option<Box<T>>>]>,
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self { slots: (0..cores()).map(|_| Mutex::new(None)).collect() }
    }
}

impl<T> Pool<T> {
    /// Borrows an idle value, or else the one that `make` gives.
    #[inline]
    pub fn get_or(&self, make: impl FnOnce() -> Box<T>) -> Pooled<'_, T> {
        Pooled { pool: self, value: Some(self.take().unwrap_or_else(make)) }
    }

    /// Borrows an idle value, or else a new one.
    #[inline]
    pub fn get(&self) -> Pooled<'_, T>
    where
        T: Default,
    {
        self.get_or(Box::default)
    }

    /// Takes an idle value out, for an owner that cannot hold a borrow of the pool.
    #[inline]
    pub fn take(&self) -> Option<Box<T>> {
        self.slots.iter().find_map(|slot| slot.try_lock().ok()?.take())
    }

    /// Keeps `value` for a later call, if there is room for it.
    #[inline]
    pub fn put(&self, value: Box<T>) {
        for slot in &self.slots {
            if let Ok(mut slot) = slot.try_lock()
                && slot.is_none()
            {
                *slot = Some(value);
                return;
            }
        }
    }
}

impl<T> fmt::Debug for Pool<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pool").finish_non_exhaustive()
    }
}

/// A value that goes back to its [`Pool`] when it is dropped.
pub struct Pooled<'a, T> {
    pool: &'a Pool<T>,
    /// There is one until the drop.
    value: Option<Box<T>>,
}

impl<T> Deref for Pooled<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.value.as_ref().expect("it has not been dropped")
    }
}

impl<T> DerefMut for Pooled<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        self.value.as_mut().expect("it has not been dropped")
    }
}

impl<T> Drop for Pooled<'_, T> {
    #[inline]
    fn drop(&mut self) {
        // A call that unwinds, as when memory runs out, may have left the value half changed.
        if let Some(value) = self.value.take()
            && !std::thread::panicking()
        {
            self.pool.put(value);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_serves_again_but_never_twice_at_once() {
        let pool = Pool::<u32>::default();
        *pool.get() = 7;
        let first = pool.get();
        assert_eq!((*first, *pool.get()), (7, 0));
    }

    #[test]
    fn a_value_that_was_in_use_during_a_panic_is_dropped() {
        let pool = Pool::<u32>::default();
        let attempt = || {
            let mut value = pool.get();
            *value = 7;
            std::panic::resume_unwind(Box::new(()))
        };
        assert!(std::panic::catch_unwind::<_, ()>(attempt).is_err());
        assert_eq!(*pool.get(), 0);
    }
}
