//! The options of a [`Parser`], and the reading of its grammar.

use super::Parser;
use crate::{
    Files, Grammar, Importer, Indentation, Language, LarkOptions, Source, Syntax, Tables, Terminal,
};
use lexloom_core::{Result, memory};
use lexloom_lexer::Lexer;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// How a [`Parser`] finds the derivation of a text.
///
/// ```
/// use lexloom_parser::{Algorithm, Parser};
///
/// // No amount of lookahead tells where the middle of a palindrome is.
/// let palindromes = r#"!start: "a" start "a" | "b" start "b" | "a" | "b""#;
/// let parser = Parser::builder().algorithm(Algorithm::Earley).build(palindromes)?;
/// assert_eq!(parser.parse("aba")?.root().to_string(), r#"(start "a" (start "b") "a")"#);
/// # Ok::<(), lexloom_parser::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Algorithm {
    /// LALR(1), which is the fastest.
    #[default]
    Lalr,
    /// Earley's algorithm, which takes any grammar. Of several trees it gives the one that Lark does.
    Earley,
}

impl std::str::FromStr for Algorithm {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name {
            "lalr" => Ok(Self::Lalr),
            "earley" => Ok(Self::Earley),
            _ => Err(format!("the algorithm is lalr or earley, not {name:?}")),
        }
    }
}

/// Builds a [`Parser`] with options. [`Parser::builder`] makes one.
///
/// ```
/// use lexloom_parser::Parser;
///
/// let parser = Parser::builder()
///     .starts(["pair"])
///     .keep_all_tokens(true)
///     .build("pair: WORD \"=\" WORD\n%import common.WORD")?;
/// assert_eq!(parser.parse("a=b")?.root().to_string(), r#"(pair "a" "=" "b")"#);
/// # Ok::<(), lexloom_parser::Error>(())
/// ```
#[derive(Clone)]
pub struct Builder {
    pub(super) lark: LarkOptions,
    files: Files,
    algorithm: Algorithm,
    pub(super) is_contextual: bool,
    pub(super) tries_prefixes: bool,
    pub(super) has_placeholders: bool,
    pub(super) indentation: Option<Indentation>,
    /// Whether the caller chose the start rules. If not, each language has its own default.
    has_starts: bool,
    language: Option<Language>,
    pub(super) lexer: Option<Arc<Lexer>>,
}

impl Default for Builder {
    fn default() -> Self {
        Self {
            lark: LarkOptions::default(),
            files: Files::default(),
            algorithm: Algorithm::Lalr,
            is_contextual: true,
            tries_prefixes: false,
            has_placeholders: true,
            indentation: None,
            has_starts: false,
            language: None,
            lexer: None,
        }
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder")
            .field("starts", &self.has_starts.then_some(&self.lark.starts))
            .field("algorithm", &self.algorithm)
            .field("language", &self.language)
            .field("import_paths", &self.files.search_paths)
            .field("keep_all_tokens", &self.lark.keeps_all_tokens)
            .field("placeholders", &self.has_placeholders)
            .field("contextual", &self.is_contextual)
            .field("indentation", &self.indentation)
            .finish_non_exhaustive()
    }
}

impl Builder {
    /// Sets the rules that a parse may start from, in place of the grammar's own. The first is the
    /// default.
    pub fn starts(mut self, rules: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.lark.starts = rules.into_iter().map(Into::into).collect();
        self.has_starts = true;
        self
    }

    /// Sets the grammar's language, in place of the one that its file's extension stands for.
    pub fn language(mut self, language: Language) -> Self {
        self.language = Some(language);
        self
    }

    /// Sets the algorithm, which by default is LALR(1).
    pub fn algorithm(mut self, algorithm: Algorithm) -> Self {
        self.algorithm = algorithm;
        self
    }

    /// Takes tokens from a lexer, whose rule names and keywords give the grammar's terminals.
    pub fn lexer(mut self, lexer: impl Into<Arc<Lexer>>) -> Self {
        self.lexer = Some(lexer.into());
        self
    }

    /// Adds a folder in which `%import` looks.
    pub fn import_path(mut self, folder: impl Into<PathBuf>) -> Self {
        self.files.search_paths.push(folder.into());
        self
    }

    /// Sets whether trees keep punctuation too. By default they do not.
    pub fn keep_all_tokens(mut self, yes: bool) -> Self {
        self.lark.keeps_all_tokens = yes;
        self
    }

    /// Sets whether a missing `[optional part]` leaves placeholders, as it does by default.
    pub fn placeholders(mut self, yes: bool) -> Self {
        self.has_placeholders = yes;
        self
    }

    /// Sets whether the lexer tries only the terminals that the parser can accept next, as it does
    /// by default. Earley's algorithm then follows up each of them that matches, which is Lark's
    /// dynamic lexer. With [indentation](Self::indentation) it cannot, and tries all terminals.
    pub fn contextual(mut self, yes: bool) -> Self {
        self.is_contextual = yes;
        self
    }

    /// Sets whether Earley's algorithm also follows up the shorter matches of each terminal, as
    /// Lark's `dynamic_complete` does. By default it does not.
    pub fn shorter_matches(mut self, yes: bool) -> Self {
        self.tries_prefixes = yes;
        self
    }

    /// Sets whether patterns mean what they do in Python's `re`, or in its `regex` module.
    pub fn syntax(mut self, syntax: Syntax) -> Self {
        self.lark.syntax = syntax;
        self
    }

    /// Turns indentation into tokens.
    pub fn indentation(mut self, indentation: Indentation) -> Self {
        self.lark.always_accept = vec![indentation.newline.clone()];
        self.indentation = Some(indentation);
        self
    }

    /// Builds the parser of a grammar, which by default is in Lark's language.
    pub fn build(&self, grammar: &str) -> Result<Parser> {
        let source = Source { name: String::new(), text: grammar.into() };
        self.build_grammar(self.read(source, &mut self.files.clone())?)
    }

    /// Builds the parser of a grammar's file.
    pub fn build_file(&self, path: impl AsRef<Path>) -> Result<Parser> {
        self.build_grammar(self.read_file(path.as_ref())?)
    }

    /// Reads a grammar's file, without building a parser.
    pub fn read_file(&self, path: &Path) -> Result<Grammar> {
        let language = self.language.unwrap_or_else(|| Language::of_file(path));
        self.read(Source::read(path, language)?, &mut self.files.clone())
    }

    /// Reads a grammar whose imports come from `importer`.
    pub fn read(&self, source: Source, importer: &mut dyn Importer) -> Result<Grammar> {
        let starts = if self.has_starts { &self.lark.starts[..] } else { &[] };
        let mut grammar = match self.language.unwrap_or_else(|| Language::of_file(&source.name)) {
            Language::Yacc => Grammar::from_yacc(source, starts),
            Language::Yecc => Grammar::from_yecc(source, starts),
            _ => return Grammar::from_lark(source, &self.lark, importer),
        }?;
        if self.has_starts {
            // `%expect` counts the conflicts from the grammar's own start rule.
            grammar.conventions.expected_conflicts = None;
        }
        // These files may be in any encoding, and what is not UTF-8 was replaced as they were read.
        let is_garbled = |terminal: &&Terminal| {
            let mut texts = [Some(&*terminal.name), terminal.fixed_text()].into_iter().flatten();
            texts.any(|text| text.contains(char::REPLACEMENT_CHARACTER))
        };
        if let Some(terminal) = grammar.terminals.iter().find(is_garbled) {
            return Err(grammar.error(terminal.written, "this token is not UTF-8"));
        }
        Ok(grammar)
    }

    /// Builds the parser of any grammar. For LALR(1) it may have only the conflicts that its
    /// language allows.
    pub fn build_grammar(&self, mut grammar: Grammar) -> Result<Parser> {
        memory::catch_out_of_memory(|| {
            grammar.undefined();
            let tables = match self.algorithm {
                Algorithm::Lalr => Some(Arc::new(Tables::for_parser(&grammar)?)),
                Algorithm::Earley => None,
            };
            self.compile(Arc::new(grammar), tables, None)
        })?
    }
}
