//! Indentation as tokens, as in Python.

use super::{Stop, Token, TokenSource};
use crate::Grammar;
use crate::{StateId, TerminalId};
use lexloom_core::text::Units;
use lexloom_core::{Text, with_units};

/// The terminals that indentation is read from and turned into. The default is that of Lark's
/// grammar for Python.
#[derive(Clone, Debug)]
pub struct Indentation {
    /// Matches line breaks, and the indentation after the last of them.
    pub newline: String,
    /// Stands where a line is indented further.
    pub indent: String,
    /// Stands for each level that a line leaves.
    pub dedent: String,
    /// Between these and the next ones, line breaks are dropped.
    pub opening: Vec<String>,
    /// The closing brackets.
    pub closing: Vec<String>,
    /// The spaces that a tab counts as.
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

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Plain,
    Newline,
    Opening,
    Closing,
    End,
}

/// An [`Indentation`] for one grammar.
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
        for (names, role) in [(&names.closing, Role::Closing), (&names.opening, Role::Opening)] {
            names.iter().flat_map(find).for_each(|terminal| roles[terminal] = role);
        }
        roles[find(&names.newline)?] = Role::Newline;
        roles[Grammar::END] = Role::End;
        let (indent, dedent) = (find(&names.indent)?, find(&names.dedent)?);
        Ok(Self { roles, indent, dedent, tab_width: names.tab_width, needs_line_break: false })
    }

    /// Makes an error, as it is in Lark, of a newline token without a line break, such as a comment
    /// that ends the text.
    pub fn needing_line_breaks(self) -> Self {
        Self { needs_line_break: true, ..self }
    }

    /// The tokens of `source`, which reads `text`, with those of indentation among them.
    pub fn over<'a, S>(&'a self, text: Text<'a>, source: S) -> Indented<'a, S> {
        Indented { source, indenter: self, text, levels: Vec::new(), brackets: 0, owed: None }
    }
}

/// What must be done before the source is asked again.
#[derive(Clone, Copy)]
enum Debt {
    /// Look at the indentation of this newline.
    Measure(Token),
    /// Leave the levels beyond this width; the token is the indentation.
    Leave(Token, usize),
    Refuse(Token),
}

/// See [`Indenter::over`]. A token of indentation spans the indentation that gives rise to it.
pub struct Indented<'a, S> {
    /// The source, which is never ahead of the last token that it gave.
    pub source: S,
    indenter: &'a Indenter,
    text: Text<'a>,
    levels: Vec<usize>,
    brackets: usize,
    owed: Option<Debt>,
}

impl<S: TokenSource> TokenSource for Indented<'_, S> {
    type Error = S::Error;

    #[inline(always)]
    fn next(&mut self, state: StateId) -> Result<Token, S::Error> {
        if self.owed.is_some()
            && let Some(token) = self.pay()?
        {
            return Ok(token);
        }
        loop {
            let token = self.source.next(state)?;
            match self.indenter.roles[token.terminal] {
                Role::Plain => {}
                Role::Newline if self.brackets > 0 => continue,
                Role::Newline => self.owed = Some(Debt::Measure(token)),
                Role::Opening => self.brackets += 1,
                Role::Closing if self.brackets == 0 => self.owed = Some(Debt::Refuse(token)),
                Role::Closing => self.brackets -= 1,
                Role::End if self.levels.pop().is_none() => {}
                Role::End => return Ok(Token { terminal: self.indenter.dedent, ..token }),
            }
            return Ok(token);
        }
    }
}

impl<S> Indented<'_, S> {
    fn pay(&mut self) -> Result<Option<Token>, Stop> {
        let level = self.levels.last().copied().unwrap_or(0);
        let (token, width) = match self.owed.take() {
            None => return Ok(None),
            Some(Debt::Refuse(token)) => return Err(Stop::NothingOpen(token)),
            Some(Debt::Leave(token, found)) if found > level => {
                return Err(Stop::Dedent { token, found, expected: level });
            }
            Some(Debt::Leave(token, width)) => (token, width),
            Some(Debt::Measure(newline)) => match self.measure(newline) {
                Some(measured) => measured,
                None if self.indenter.needs_line_break => return Err(Stop::NoLineBreak(newline)),
                None => return Ok(None),
            },
        };
        if width > level {
            self.levels.push(width);
            return Ok(Some(Token { terminal: self.indenter.indent, ..token }));
        } else if width < level {
            self.levels.pop();
            self.owed = Some(Debt::Leave(token, width));
        }
        Ok((width < level).then_some(Token { terminal: self.indenter.dedent, ..token }))
    }

    /// What follows the last line break of a token, and its width.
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
