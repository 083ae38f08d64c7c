//! What the threads that share a tokenizer see of it.

use super::Tokenizer;
use crate::convert::errors::value_error;
use crate::runtime::once::intern;
use lexloom::Component;
use pyo3::prelude::*;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub struct Shared {
    pub tokenizer: lexloom::Tokenizer,
    /// Python may hold an object for a component, and change it in place. This is that object's
    /// state when it was last copied into `tokenizer`.
    pub stamps: [Option<Vec<u8>>; Component::ALL.len()],
}

/// Nothing may call Python, or let go of the interpreter, while it holds such a lock. Then no
/// thread waits for long, and no fork or collection starts with the lock held.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The tokenizer as it now is. Calls work on this clone, so other threads may change the original.
#[inline]
pub fn current(tokenizer: &Bound<Tokenizer>) -> PyResult<lexloom::Tokenizer> {
    {
        let shared = tokenizer.get().lock();
        if shared.stamps.iter().all(Option::is_none) {
            return Ok(shared.tokenizer.clone());
        }
    }
    tokenizer.call_method0(intern!(tokenizer.py(), "_follow_components"))?;
    Ok(tokenizer.get().lock().tokenizer.clone())
}

pub fn component(name: &str) -> PyResult<Component> {
    let found = Component::ALL.into_iter().find(|component| component.name() == name);
    found.ok_or_else(|| value_error(format!("no component is named {name}")))
}
