//! Counts lines and columns as Lark's lexer does.

use lexloom::Text;

/// How far past a token the counter searches for a line break, which spares the next tokens a search.
const LOOKAHEAD: usize = 256;

/// A position in a text. Lines and columns count from 1.
#[derive(Clone, Copy, Default)]
pub struct Point {
    pub line: u32,
    pub column: u32,
    pub offset: u32,
}

pub struct LineCounter {
    pub offset: u32,
    pub line: u32,
    /// The offset at which `line` starts.
    pub line_start: u32,
    /// Every line break before this offset has been counted or passed over.
    searched_to: u32,
}

impl LineCounter {
    pub fn new(offset: u32, line: u32, line_start: u32) -> Self {
        Self { offset, line, line_start, searched_to: offset }
    }

    /// Moves on to `end`. The line breaks on the way start new lines only if `counts_lines`.
    #[inline(always)]
    pub fn advance(&mut self, text: Text, end: usize, counts_lines: bool) -> Point {
        if !counts_lines {
            self.searched_to = self.searched_to.max(end as u32);
        } else if end > self.searched_to as usize {
            self.count_lines(text, end);
        }
        self.offset = end as u32;
        Point { line: self.line, column: self.offset - self.line_start + 1, offset: self.offset }
    }

    fn count_lines(&mut self, text: Text, end: usize) {
        let limit = text.len().min(end + LOOKAHEAD);
        let end = text.len().min(end);
        loop {
            let from = limit.min(self.searched_to as usize);
            let found = text.slice(from..limit).find(b'\n').map_or(limit, |len| from + len);
            if found >= end {
                self.searched_to = found as u32;
                return;
            }
            self.line += 1;
            self.line_start = found as u32 + 1;
            self.searched_to = self.line_start;
        }
    }
}
