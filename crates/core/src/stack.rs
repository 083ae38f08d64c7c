//! Recursion on a thread with a small stack.

/// Runs one level of a recursion, on a new segment of stack if little of this one is left.
///
/// Every recursion on users' input has a limit of depth. One whose frames take more than about a
/// hundred bytes must also pass through here, or it may not reach that limit on a stack of 256 KB.
#[cfg(unix)]
#[inline]
pub fn recurse<R>(level: impl FnOnce() -> R) -> R {
    /// What must be left for one level and for all that it calls, Python included.
    const LEAST_LEFT: usize = 96 << 10;
    const SEGMENT: usize = 2 << 20;
    stacker::maybe_grow(LEAST_LEFT, SEGMENT, level)
}

/// Runs one level of a recursion. On Windows a thread reserves at least 1 MB of stack by default.
#[cfg(not(unix))]
#[inline]
pub fn recurse<R>(level: impl FnOnce() -> R) -> R {
    level()
}
