//! The choices that go into a [`Parser`].

use super::Parser;
use crate::tree::Shapes;
use crate::{
    Files, Grammar, Importer, Indentation, Indenter, Language, LarkOptions, Program, ScanOptions,
    Scanner, Source, Syntax, Tables,
};
use lexloom_core::Result;
use lexloom_core::memory;
use lexloom_grammar::grammar_error;
use lexloom_lexer::Lexer;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

/// Sets up a [`Parser`].
#[derive(Clone)]
pub struct Builder {
    lark: LarkOptions,
    files: Files,
    is_basic: bool,
    has_placeholders: bool,
    indentation: Option<Indentation>,
    /// Whether the start rules were chosen, and are not the language's own.
    has_starts: bool,
    language: Option<Language>,
    lexer: Option<Arc<Lexer>>,
}

impl Default for Builder {
    fn default() -> Self {
        let (lark, files, has_starts, language, lexer) = Default::default();
        Self {
            lark,
            files,
            is_basic: false,
            has_placeholders: true,
            indentation: None,
            has_starts,
            language,
            lexer,
        }
    }
}

impl Builder {
    /// The rules that a parse may start from, in place of the grammar's own. The first is the default.
    pub fn starts(mut self, rules: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.lark.starts = rules.into_iter().map(Into::into).collect();
        self.has_starts = true;
        self
    }

    /// The grammar's language, in place of the one that its file's ending stands for.
    pub fn language(mut self, language: Language) -> Self {
        self.language = Some(language);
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

    /// Whether trees keep punctuation too.
    pub fn keep_all_tokens(mut self, yes: bool) -> Self {
        self.lark.keeps_all_tokens = yes;
        self
    }

    /// Whether a missing `[optional part]` leaves placeholders, as it does by default.
    pub fn placeholders(mut self, yes: bool) -> Self {
        self.has_placeholders = yes;
        self
    }

    /// Whether only the terminals that the parser can take next are tried, as by default.
    pub fn contextual(mut self, yes: bool) -> Self {
        self.is_basic = !yes;
        self
    }

    /// What patterns mean.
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

    /// The parser of a grammar, by default in Lark's language.
    pub fn build(&self, grammar: &str) -> Result<Parser> {
        let source = Source { name: String::new(), text: grammar.into() };
        self.build_grammar(self.read(source, &mut self.files.clone())?)
    }

    /// The parser of a grammar's file.
    pub fn build_file(&self, path: impl AsRef<Path>) -> Result<Parser> {
        self.build_grammar(self.read_file(path.as_ref())?)
    }

    /// Reads a grammar's file.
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
        // The count is that of the grammar's own start rule.
        grammar.conventions.expected_conflicts.take_if(|_| self.has_starts);
        let is_garbled = |text: &str| text.contains(char::REPLACEMENT_CHARACTER);
        let mut terminals = grammar.terminals.iter();
        match terminals
            .find(|own| is_garbled(&own.name) || own.fixed_text().is_some_and(is_garbled))
        {
            Some(own) => Err(grammar.error(own.written, "this token is not UTF-8")),
            None => Ok(grammar),
        }
    }

    /// The parser of any grammar. Its conflicts must be such as its language allows.
    pub fn build_grammar(&self, grammar: Grammar) -> Result<Parser> {
        memory::catch_out_of_memory(|| self.compile(grammar))?
    }

    fn compile(&self, mut grammar: Grammar) -> Result<Parser> {
        let (undefined, lexer) = (grammar.undefined(), self.lexer.clone());
        let tables = Tables::for_parser(&grammar)?;
        let is_spelt = lexer.is_none() && grammar.conventions.language == Language::Lark;
        if self.indentation.is_some() && !is_spelt {
            return Err(grammar_error("indentation needs a Lark grammar with its own terminals"));
        }
        let indenter =
            self.indentation.as_ref().map(|names| Indenter::new(&grammar, names)).transpose();
        let unused =
            |name| grammar_error(format!("indentation needs a terminal {name} that a rule uses"));
        let indenter = indenter.map_err(unused)?;
        let scanner = is_spelt.then(|| self.scanner(&grammar, &tables)).transpose()?;
        let program = Program::new(&grammar, &tables, true);
        let shapes = Shapes::new(&grammar, &program, self.has_placeholders)?;
        let vocabulary = OnceLock::new();
        Ok(Parser {
            grammar,
            tables,
            scanner,
            lexer,
            vocabulary,
            undefined,
            indenter,
            program,
            shapes,
        })
    }

    /// Compiles a grammar's terminals.
    pub fn scanner(&self, grammar: &Grammar, tables: &Tables) -> Result<Scanner> {
        let always_accept = self
            .lark
            .always_accept
            .iter()
            .filter_map(|name| grammar.terminal_named(name))
            .collect();
        let options = ScanOptions {
            syntax: self.lark.syntax,
            is_basic: self.is_basic,
            always_accept,
            ..ScanOptions::default()
        };
        Scanner::new(grammar, tables, &options, |_, _| false)
    }
}
