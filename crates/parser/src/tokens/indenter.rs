//! Turns changes of indentation into tokens, as Python does.

use super::{Stop, Token, TokenSource};
use crate::Grammar;
use crate::TerminalId;
use lexloom_core::text::Units;
use lexloom_core::{Text, with_units};

/// The terminals that indentation is read from and turned into. The default is that of Lark's
/// grammar for Python.
///
/// ```
/// use lexloom_parser::{Indentation, Parser};
///
/// let parser = Parser::builder().indentation(Indentation::default()).build(r"
///     start: NAME _NEWLINE (_INDENT start+ _DEDENT)?
///     NAME: /\w+/
///     _NEWLINE: /\n */
///     %declare _INDENT _DEDENT
/// ")?;
/// assert_eq!(parser.parse("a\n  b\n")?.root().to_string(), r#"(start "a" (start "b"))"#);
/// # Ok::<(), lexloom_parser::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Indentation {
    /// The terminal that matches line breaks, and the indentation after the last of them.
    pub newline: String,
    /// The terminal that is inserted where a line is indented further than the last.
    pub indent: String,
    /// The terminal that is inserted for each level of indentation that a line leaves.
    pub dedent: String,
    /// The opening brackets. Inside brackets, newline tokens are dropped.
    pub opening: Vec<String>,
    /// The closing brackets.
    pub closing: Vec<String>,
    /// The number of spaces that a tab counts as.
    pub tab_width: usize,
}

impl Default for Indentation {
    fn default() -> Self {
        Self {
            newline: "_NEWLINE".into(),
            indent: "_INDENT".into(),
            dedent: "_DEDENT".into(),
            opening: ["LPAR", "LSQB", "LBRACE"].map(String::from).into(),
            closing: ["RPAR", "RSQB", "RBRACE"].map(String::from).into(),
            tab_width: 8,
        }
    }
}

/// What a terminal means to the indenter.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Plain,
    Newline,
    Opening,
    Closing,
    End,
}

/// An [`Indentation`] whose names are resolved in one grammar.
pub struct Indenter {
    roles: Vec<Role>,
    indent: TerminalId,
    dedent: TerminalId,
    tab_width: usize,
    needs_line_break: bool,
}

impl Indenter {
    /// Fails with the name of a terminal that the grammar does not use.
    pub fn new<'a>(grammar: &Grammar, names: &'a Indentation) -> Result<Self, &'a str> {
        let find = |name: &'a String| grammar.terminal_named(name).ok_or(name.as_str());
        let mut roles = vec![Role::Plain; grammar.terminals.len()];
        // A grammar need not have every kind of bracket.
        for terminal in names.closing.iter().flat_map(find) {
            roles[terminal] = Role::Closing;
        }
        for terminal in names.opening.iter().flat_map(find) {
            roles[terminal] = Role::Opening;
        }
        roles[find(&names.newline)?] = Role::Newline;
        roles[Grammar::END] = Role::End;
        let (indent, dedent) = (find(&names.indent)?, find(&names.dedent)?);
        Ok(Self { roles, indent, dedent, tab_width: names.tab_width, needs_line_break: false })
    }

    /// Rejects a newline token without a line break, such as a comment that ends the text. Lark
    /// fails on such a token.
    pub(crate) fn needing_line_breaks(self) -> Self {
        Self { needs_line_break: true, ..self }
    }

    /// Adds the tokens of indentation to those that `source` finds in `text`.
    pub fn over<'a, S>(&'a self, text: Text<'a>, source: S) -> Indented<'a, S> {
        Indented { source, indenter: self, text, levels: Vec::new(), brackets: 0, pending: None }
    }
}

/// Work that is left over from the last token, and comes before the source is asked again. It is
/// deferred so that the parser sees that token first, and can report an error of its own at it.
#[derive(Clone, Copy)]
enum Pending {
    /// Measure the indentation at the end of this newline token.
    Measure(Token),
    /// Go on leaving levels until the one of this width is reached.
    Dedent { indentation: Token, width: usize },
    /// Report this closing bracket, which has no opening one.
    UnmatchedBracket(Token),
}

/// See [`Indenter::over`]. An inserted token spans the indentation that gives rise to it.
pub struct Indented<'a, S> {
    /// The source. It is never read ahead, so its position is that of the last token.
    pub source: S,
    indenter: &'a Indenter,
    text: Text<'a>,
    /// The widths of the open blocks, from the outside in.
    levels: Vec<usize>,
    /// The number of open brackets.
    brackets: usize,
    pending: Option<Pending>,
}

impl<Context: Copy, S: TokenSource<Context>> TokenSource<Context> for Indented<'_, S> {
    type Error = S::Error;

    #[inline(always)]
    fn next(&mut self, context: Context) -> Result<Token, S::Error> {
        if self.pending.is_some()
            && let Some(token) = self.run_pending()?
        {
            return Ok(token);
        }
        loop {
            let token = self.source.next(context)?;
            match self.indenter.roles[token.terminal] {
                Role::Plain => {}
                Role::Newline if self.brackets > 0 => continue,
                Role::Newline => self.pending = Some(Pending::Measure(token)),
                Role::Opening => self.brackets += 1,
                Role::Closing if self.brackets == 0 => {
                    self.pending = Some(Pending::UnmatchedBracket(token));
                }
                Role::Closing => self.brackets -= 1,
                // The source repeats the end of the input, so each call can close one block.
                Role::End => {
                    if self.levels.pop().is_some() {
                        return Ok(Token { terminal: self.indenter.dedent, ..token });
                    }
                }
            }
            return Ok(token);
        }
    }
}

impl<S> Indented<'_, S> {
    /// Does the pending work, and returns the token that it inserts, if any.
    fn run_pending(&mut self) -> Result<Option<Token>, Stop> {
        let level = self.levels.last().copied().unwrap_or(0);
        let (indentation, width) = match self.pending.take() {
            None => return Ok(None),
            Some(Pending::UnmatchedBracket(token)) => return Err(Stop::UnmatchedBracket(token)),
            Some(Pending::Dedent { indentation, width }) if width > level => {
                return Err(Stop::Dedent { token: indentation, found: width, expected: level });
            }
            Some(Pending::Dedent { indentation, width }) => (indentation, width),
            Some(Pending::Measure(newline)) => match self.measure(newline) {
                Some(measured) => measured,
                None if self.indenter.needs_line_break => return Err(Stop::NoLineBreak(newline)),
                None => return Ok(None),
            },
        };
        if width > level {
            self.levels.push(width);
            Ok(Some(Token { terminal: self.indenter.indent, ..indentation }))
        } else if width < level {
            self.levels.pop();
            self.pending = Some(Pending::Dedent { indentation, width });
            Ok(Some(Token { terminal: self.indenter.dedent, ..indentation }))
        } else {
            Ok(None)
        }
    }

    /// The part of `token` after its last line break, and the width of that part.
    fn measure(&self, token: Token) -> Option<(Token, usize)> {
        let mut width = 0usize;
        with_units!(self.text, units => for at in (token.start..token.end).rev() {
            match u8::try_from(units.unit(at)) {
                Ok(b'\n') => return Some((Token { start: at + 1, ..token }, width)),
                Ok(b'\t') => width = width.saturating_add(self.indenter.tab_width),
                Ok(b' ') => width = width.saturating_add(1),
                _ => {}
            }
        });
        None
    }
}
