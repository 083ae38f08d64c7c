//! Deep recursion on a thread that has a small stack.

/// Runs one level of a recursion, and moves to a new stack segment if this one is nearly full.
///
/// Every recursion on users' input has a depth limit. If its frames take more than about a hundred
/// bytes, it must also call this function, or it may overflow a stack of 256 KB before that limit.
#[cfg(unix)]
#[inline]
pub fn recurse<R>(level: impl FnOnce() -> R) -> R {
    /// The stack that one level needs, with everything that it calls, Python included.
    const RED_ZONE: usize = 96 << 10;
    const SEGMENT: usize = 2 << 20;
    stacker::maybe_grow(RED_ZONE, SEGMENT, level)
}

/// Runs one level of a recursion. The stack is not extended here, because on Windows and in
/// WebAssembly it has at least 1 MB by default.
#[cfg(not(unix))]
#[inline]
pub fn recurse<R>(level: impl FnOnce() -> R) -> R {
    level()
}
