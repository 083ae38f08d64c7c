//! Parses a yecc file into its declarations and rules. Names are resolved later.

use super::tokens::{Token, is_rule, next_form};
use crate::cursor::GrammarCursor;
use crate::source::grammar_error;
use crate::{Associativity, Precedence, Span};
use hashbrown::HashMap;
use lexloom_core::Result;
use std::borrow::Cow;

/// One place where the file has a name.
pub struct Mention<'a> {
    pub name: Cow<'a, str>,
    pub span: Span,
}

pub struct WrittenRule<'a> {
    pub head: Mention<'a>,
    /// There is at least one. An empty rule has `'$empty'`.
    pub symbols: Vec<Mention<'a>>,
}

#[derive(Default)]
pub struct File<'a> {
    /// The names after each of `Terminals`, `Nonterminals`, `Rootsymbol` and `Endsymbol`.
    lists: HashMap<Cow<'a, str>, Vec<Mention<'a>>>,
    pub precedences: Vec<(Mention<'a>, Precedence)>,
    pub rules: Vec<WrittenRule<'a>>,
}

impl<'a> File<'a> {
    pub fn parse(mut cursor: GrammarCursor<'a>) -> Result<Self> {
        let mut file = Self::default();
        while let Some(mut form) = next_form(&mut cursor)? {
            let is_rule = is_rule(&form);
            if is_rule {
                form.remove(1);
            } else if form[0].0 == Token::Symbol("Header".into()) {
                continue;
            }
            let mut names = Vec::new();
            for (token, span) in form {
                let Token::Symbol(name) = token else {
                    let error = cursor.error(span, "expected a symbol");
                    return Err(error.with_help("an operator needs quotes"));
                };
                names.push(Mention { name, span });
            }
            let first = names.remove(0);
            if names.is_empty() {
                return Err(cursor.error_about(first.span, "has no symbols after it"));
            }
            if is_rule {
                file.rules.push(WrittenRule { head: first, symbols: names });
            } else if first.name == "Erlang" && matches!(&names[..], [only] if only.name == "code")
            {
                break;
            } else {
                file.declare(&cursor, first, names)?;
            }
        }
        Ok(file)
    }

    fn declare(
        &mut self,
        cursor: &GrammarCursor,
        keyword: Mention<'a>,
        mut names: Vec<Mention<'a>>,
    ) -> Result<()> {
        let associativity = match &*keyword.name {
            "Left" => Associativity::Left,
            "Right" => Associativity::Right,
            "Nonassoc" => Associativity::Neither,
            "Unary" => Associativity::Unstated,
            // yecc only warns if these numbers are wrong.
            "Expect" | "States" => return Ok(()),
            "Rootsymbol" | "Endsymbol" if names.len() > 1 => {
                return Err(cursor.error_about(keyword.span, "takes one symbol"));
            }
            "Terminals" | "Nonterminals" | "Rootsymbol" | "Endsymbol" => {
                if self.lists.insert(keyword.name, names).is_some() {
                    return Err(cursor.error_about(keyword.span, "is declared twice"));
                }
                return Ok(());
            }
            _ => {
                let predicate = "is no declaration, and has no -> after it";
                return Err(cursor.error_about(keyword.span, predicate));
            }
        };
        let number = names.remove(0);
        let Ok(level) = number.name.replace('_', "").parse() else {
            return Err(cursor.error_about(number.span, "is no level of precedence"));
        };
        let precedence = Precedence { level, associativity };
        self.precedences.extend(names.into_iter().map(|name| (name, precedence)));
        Ok(())
    }

    /// The names that a declaration lists, of which there is at least one.
    pub fn list(&self, keyword: &str) -> Result<&[Mention<'a>]> {
        match self.lists.get(keyword) {
            Some(names) => Ok(names),
            None => Err(grammar_error(format!("the grammar does not declare its {keyword}"))),
        }
    }
}
