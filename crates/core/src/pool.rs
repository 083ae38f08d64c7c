//! A pool of scratch space, so that calls on a shared engine need not allocate their own.

use crate::threads::cores;
use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::Mutex;

/// A pool that keeps up to one idle value for each core.
///
/// The pool never waits for a lock, because after a `fork` the thread that held the lock no longer
/// exists. A caller that finds no idle value gets a new one. Values come back as they were left.
///
/// ```
/// use lexloom_core::pool::Pool;
///
/// let pool = Pool::<Vec<u32>>::default();
/// pool.get().reserve(1000);
/// assert!(pool.get().capacity() >= 1000);
/// ```
pub struct Pool<T> {
    slots: Box<[Mutex<Option<Box<T>>>]>,
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self { slots: (0..cores()).map(|_| Mutex::new(None)).collect() }
    }
}

impl<T> Pool<T> {
    /// Borrows an idle value. If there is none, `make` creates one.
    #[inline]
    pub fn get_or(&self, make: impl FnOnce() -> Box<T>) -> Pooled<'_, T> {
        Pooled { pool: self, value: Some(self.take().unwrap_or_else(make)) }
    }

    /// Borrows an idle value. If there is none, this creates a default one.
    #[inline]
    pub fn get(&self) -> Pooled<'_, T>
    where
        T: Default,
    {
        self.get_or(Box::default)
    }

    /// Removes an idle value, for an owner that cannot hold a borrow of the pool. The owner returns
    /// it with [`Self::put`].
    #[inline]
    pub fn take(&self) -> Option<Box<T>> {
        self.slots.iter().find_map(|slot| slot.try_lock().ok()?.take())
    }

    /// Keeps `value` for a later call, or drops it if the pool is full.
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
    /// This is `None` only during the drop.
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
    fn a_full_pool_drops_what_it_is_given() {
        let pool = Pool::default();
        for value in 0..cores() + 3 {
            pool.put(Box::new(value));
        }
        assert_eq!(std::iter::from_fn(|| pool.take()).count(), cores());
    }

    #[test]
    fn slots_that_stay_locked_are_passed_over() {
        let pool = Pool::<u32>::default();
        *pool.get() = 7;
        // This is what a forked child finds if another thread was inside the pool.
        let locks: Vec<_> = pool.slots.iter().map(|slot| slot.lock().unwrap()).collect();
        assert_eq!(*pool.get_or(|| Box::new(1)), 1);
        drop(locks);
        assert_eq!(*pool.get(), 7);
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
