//! The flags that change how a pattern is read.

/// The flags in force at the start of a pattern. All are off by default.
///
/// ```
/// use lexloom_scan::Flags;
///
/// let mut flags = Flags::default();
/// flags.dot_all = true;
/// assert!(flags.set('i', true));
/// assert!(flags.ignore_case);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Flags {
    /// `i`: letters match in either case.
    pub ignore_case: bool,
    /// `m`: `^` and `$` match at line breaks.
    pub multi_line: bool,
    /// `s`: `.` matches a line break.
    pub dot_all: bool,
    /// `x`: white space and comments are ignored.
    pub verbose: bool,
    /// `-u`, or Python's `a`: classes and case are those of ASCII.
    pub ascii: bool,
    /// `U`: repeats are lazy unless followed by `?`.
    pub swap_greed: bool,
    /// `R`: `\r` is a line break too, and `\r\n` counts as one.
    pub crlf: bool,
}

impl Flags {
    /// Turns a flag on or off by its letter, and returns whether the letter is one of `i`, `m`, `s`
    /// and `x`. Those are the letters that mean the same in every dialect.
    pub fn set(&mut self, letter: char, on: bool) -> bool {
        match letter {
            'i' => self.ignore_case = on,
            'm' => self.multi_line = on,
            's' => self.dot_all = on,
            'x' => self.verbose = on,
            _ => return false,
        }
        true
    }
}
