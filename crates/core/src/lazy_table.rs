//! A two-level table over code points, whose pages are computed on first use.
//!
//! A text uses few of Unicode's 1.1 million code points, and those it uses lie close together. So a
//! property of characters is computed for a whole page when one of its characters is first met.

use std::sync::OnceLock;

/// The number of code points on a page.
pub const PAGE: u32 = 256;

const PAGE_COUNT: u32 = (char::MAX as u32 + 1) / PAGE;

/// A table that holds one `T` for each page of code points, and that threads may share.
///
/// ```
/// use lexloom_core::lazy_table::{LazyTable, PAGE};
/// use std::convert::Infallible;
///
/// let is_letter = |c| char::from_u32(c).is_some_and(char::is_alphabetic);
/// let table = LazyTable::<[bool]>::new();
/// let c = u32::from('é');
/// let Ok(page) = table.get::<Infallible>(c, |first| Ok((first..first + PAGE).map(is_letter).collect()));
/// assert!(page[(c % PAGE) as usize]);
/// ```
pub struct LazyTable<T: ?Sized>(OnceLock<Box<[OnceLock<Box<T>>]>>);

impl<T: ?Sized> Default for LazyTable<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: ?Sized> LazyTable<T> {
    /// Creates a table in which no page has been computed.
    pub const fn new() -> Self {
        Self(OnceLock::new())
    }

    /// Returns the page that holds `c`. If it is missing, `make` computes it from the first code
    /// point of the page.
    ///
    /// `make` runs outside any lock, because it may call Python, which may switch to a thread that
    /// needs the same page. Both threads then compute the page, and the first result is kept.
    #[inline(always)]
    pub fn get<E>(&self, c: u32, make: impl FnOnce(u32) -> Result<Box<T>, E>) -> Result<&T, E> {
        let cells = self.0.get_or_init(|| (0..PAGE_COUNT).map(|_| OnceLock::new()).collect());
        let cell = &cells[(c / PAGE) as usize];
        if let Some(page) = cell.get() {
            return Ok(page);
        }
        let page = make(c / PAGE * PAGE)?;
        Ok(cell.get_or_init(|| page))
    }
}

impl<T: ?Sized> std::fmt::Debug for LazyTable<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("LazyTable").finish_non_exhaustive()
    }
}
