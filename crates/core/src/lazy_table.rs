//! A fact about each character, worked out for a page of characters when one of them is first met.

use std::sync::OnceLock;

/// The characters on a page.
pub const PAGE: u32 = 256;

/// A `T` for each page of characters.
pub struct Pages<T: ?Sized>(OnceLock<Box<[OnceLock<Box<T>>]>>);

impl<T: ?Sized> Default for Pages<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: ?Sized> Pages<T> {
    /// No pages yet.
    pub const fn new() -> Self {
        Self(OnceLock::new())
    }

    /// The page of `c`. `make` gets the page's first character, and runs outside any lock, since
    /// it may let in another thread that wants the same page.
    #[inline(always)]
    pub fn get<E>(&self, c: u32, make: impl FnOnce(u32) -> Result<Box<T>, E>) -> Result<&T, E> {
        let cells = self.0.get_or_init(|| (0..0x11_0000 / PAGE).map(|_| OnceLock::new()).collect());
        let cell = &cells[(c / PAGE) as usize];
        match cell.get() {
            Some(page) => Ok(page),
            None => make(c / PAGE * PAGE).map(|page| &**cell.get_or_init(|| page)),
        }
    }
}
