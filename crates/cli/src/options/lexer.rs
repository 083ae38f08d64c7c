//! The options that describe a lexer.

use crate::word_lists;
use lexloom::unstable::lexer::{on_error_named, policy_named};
use lexloom::{Error, ErrorKind, Lexer, LexerBuilder, OnError, Policy, Result};
use std::path::{Path, PathBuf};

/// The lexer that a command is given.
#[derive(clap::Args, Default)]
pub struct LexerOptions {
    /// A preset (words, json, c or xml) or a rule file
    pub rules: PathBuf,
    /// Take RULES as one pattern in Python's syntax, whose groups are the tokens
    #[arg(short = 'e', long)]
    alternation: bool,
    /// What becomes of text that no rule matches: raise, token or skip
    #[arg(long, value_name = "HOW", value_parser = on_error_named)]
    on_error: Option<OnError>,
    /// Which match wins: longest or first
    #[arg(long, value_parser = policy_named)]
    policy: Option<Policy>,
    /// Skip these rules in place of those that RULES skips; '' skips none
    #[arg(long, value_name = "NAME,…", value_delimiter = ',')]
    skip: Option<Vec<String>>,
    /// A dictionary or a table of keywords, whose values are their kinds
    #[arg(short, long, value_name = "FILE")]
    keywords: Option<PathBuf>,
    /// Let keywords end in the middle of a word
    #[arg(long, requires = "keywords")]
    inside_words: bool,
}

impl LexerOptions {
    /// The default options for these files.
    pub fn of(rules: PathBuf, keywords: Option<PathBuf>) -> Self {
        Self { rules, keywords, ..Self::default() }
    }

    /// Whether any option was given beside the rules.
    pub fn has_options(&self) -> bool {
        let Self { alternation, on_error, policy, skip, keywords, .. } = self;
        *alternation
            || on_error.is_some()
            || policy.is_some()
            || skip.is_some()
            || keywords.is_some()
    }

    /// The files that the lexer may be read from.
    pub fn files(&self) -> Vec<PathBuf> {
        [&self.rules].into_iter().chain(&self.keywords).cloned().collect()
    }

    pub fn build(&self) -> Result<Lexer> {
        let mut builder = if self.alternation {
            let Some(pattern) = self.rules.to_str() else {
                return Err(Error::new(ErrorKind::Rule, "the pattern is not UTF-8"));
            };
            LexerBuilder::from_alternation(pattern)?
        } else {
            preset_or_rule_file(&self.rules)?
        };
        if let Some(policy) = self.policy {
            builder = builder.policy(policy);
        }
        if let Some(on_error) = self.on_error {
            builder = builder.on_error(on_error);
        }
        if let Some(names) = &self.skip {
            builder = builder.skip(names.iter().filter(|name| !name.is_empty()))?;
        }
        if let Some(path) = &self.keywords {
            let keywords = word_lists::load(path)?;
            if !keywords.has_values {
                let error = Error::new(ErrorKind::Invalid, "these keywords have no kinds");
                let help = "give each its kind in a second column";
                return Err(error.in_file(path.display()).with_help(help));
            }
            builder = builder.keywords(keywords.lexicon).whole_words(!self.inside_words);
        }
        builder.build()
    }
}

/// Reads the preset called `rules`, or else the rule file at that path.
pub fn preset_or_rule_file(rules: &Path) -> Result<LexerBuilder> {
    let no_such_preset = match LexerBuilder::preset(&rules.to_string_lossy()) {
        Ok(builder) => return Ok(builder),
        Err(error) => error,
    };
    LexerBuilder::from_file(rules).map_err(|error| match error.kind() {
        // The user may have misspelt the name of a preset.
        ErrorKind::Io(_) => error.with_help(no_such_preset.message()),
        _ => error,
    })
}
