//! Python objects that are made on first use.
//!
//! PyO3's own cells hold a lock while they wait for the GIL. A child that is forked at that moment
//! would wait for the lock for ever. With these cells, each thread that finds no value creates
//! one, and the first to finish stores it.

pub use once_cell::race::OnceBox;

/// Gives a string literal as an interned `str`. Use it in place of PyO3's macro of the same name.
macro_rules! intern {
    ($py:expr, $text:literal) => {{
        use pyo3::types::PyString;
        use $crate::runtime::once::OnceBox;
        static STRING: OnceBox<pyo3::Py<PyString>> = OnceBox::new();
        let py = $py;
        STRING.get_or_init(|| Box::new(PyString::intern(py, $text).unbind())).bind(py)
    }};
}

pub(crate) use intern;

/// PyO3 with the `intern!` above. Its derives intern the names of fields, so each struct that
/// derives a conversion names this module in `#[pyo3(crate = "…")]`.
pub mod fork_safe {
    pub(crate) use super::intern;
    pub use pyo3::*;
}
