//! What the threads that share a tokenizer see of it.

use super::Tokenizer;
use crate::convert::errors::value_error;
use crate::runtime::once::intern;
use lexloom::unstable::subword::Component;
use pyo3::prelude::*;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub struct Shared {
    pub tokenizer: lexloom::Tokenizer,
    /// Python may hold an object for a component, and change it in place. This is the fingerprint
    /// that each such object had when it was last copied into `tokenizer`.
    pub fingerprints: [Option<Vec<u8>>; Component::ALL.len()],
}

/// Nothing may call Python, or release the GIL, while it holds such a lock. Then no
/// thread waits for long, and no fork or collection starts with the lock held.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A clone of the tokenizer, with any changes that were made to its components in place. Calls work
/// on such a clone, so that other threads may change the original meanwhile.
#[inline]
pub fn current(tokenizer: &Bound<Tokenizer>) -> PyResult<lexloom::Tokenizer> {
    {
        let shared = tokenizer.get().lock();
        if shared.fingerprints.iter().all(Option::is_none) {
            return Ok(shared.tokenizer.clone());
        }
    }
    tokenizer.call_method0(intern!(tokenizer.py(), "_follow_components"))?;
    Ok(tokenizer.get().lock().tokenizer.clone())
}

pub fn component_named(name: &str) -> PyResult<Component> {
    let found = Component::ALL.into_iter().find(|component| component.name() == name);
    found.ok_or_else(|| value_error(format!("no component is named {name}")))
}
