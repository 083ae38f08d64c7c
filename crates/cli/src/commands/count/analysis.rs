//! The options that say what a document's terms are.

use crate::options::lexer::preset_or_rule_file;
use crate::word_lists;
use lexloom::{Accents, Analysis, Analyzer, Batch, Folding, Result, Unit};
use std::collections::BTreeMap;
use std::path::PathBuf;

const DEFAULT_RULES: &str = "words";

#[derive(clap::Args, serde::Serialize)]
pub struct AnalysisOptions {
    /// The lexer: a preset or a rule file
    #[arg(long, default_value = DEFAULT_RULES)]
    rules: PathBuf,
    /// Count the matches of this pattern, in Python's syntax, instead
    #[arg(long, conflicts_with = "rules")]
    pattern: Option<String>,
    /// How many tokens a term has, as N or N-M
    #[arg(long, default_value = "1", value_parser = ngram_lengths)]
    ngrams: (usize, usize),
    /// Do not put the text in lower case
    #[arg(long)]
    keep_case: bool,
    /// Remove accents and other combining marks
    #[arg(long)]
    strip_accents: bool,
    /// A list of tokens to leave out
    #[arg(long, value_name = "FILE")]
    stop_words: Option<PathBuf>,
}

fn ngram_lengths(given: &str) -> Result<(usize, usize), std::num::ParseIntError> {
    let (least, most) = given.split_once('-').unwrap_or((given, given));
    Ok((least.parse()?, most.parse()?))
}

impl AnalysisOptions {
    /// The files that these options name.
    pub fn files(&self) -> Vec<PathBuf> {
        let rules = Some(&self.rules).filter(|rules| rules.is_file());
        rules.into_iter().chain(&self.stop_words).cloned().collect()
    }

    /// Each option that is not at its default, with its value. This is saved with a vocabulary. A path
    /// is recorded only as `FILE`, because the file may be moved before the vocabulary is used.
    pub fn non_defaults(&self) -> BTreeMap<String, String> {
        let mut given = BTreeMap::new();
        if self.rules != *DEFAULT_RULES {
            let preset = self.rules.to_str().filter(|name| lexloom::preset_rules(name).is_ok());
            given.insert("--rules".into(), preset.unwrap_or("FILE").into());
        }
        if let Some(pattern) = &self.pattern {
            given.insert("--pattern".into(), pattern.clone());
        }
        if self.ngrams != (1, 1) {
            given.insert("--ngrams".into(), format!("{}-{}", self.ngrams.0, self.ngrams.1));
        }
        if self.keep_case {
            given.insert("--keep-case".into(), String::new());
        }
        if self.strip_accents {
            given.insert("--strip-accents".into(), String::new());
        }
        if self.stop_words.is_some() {
            given.insert("--stop-words".into(), "FILE".into());
        }
        given
    }

    pub fn build(&self) -> Result<Analyzer> {
        let mut stop_words = Batch::default();
        if let Some(path) = &self.stop_words {
            for entry in word_lists::load(path)?.lexicon.iter() {
                let word = String::from_utf8_lossy(entry?.0);
                let word = if self.keep_case { word.into_owned() } else { word.to_lowercase() };
                stop_words.push([word.as_bytes()]);
            }
        }
        let unit = match &self.pattern {
            Some(pattern) => Unit::Matches(pattern.clone(), Default::default()),
            None => Unit::Tokens(preset_or_rule_file(&self.rules)?.build()?.into()),
        };
        let accents = if self.strip_accents { Accents::Unicode } else { Accents::Keep };
        let folding = Folding { lowercase: !self.keep_case, accents };
        Analyzer::new(Analysis { folding, unit, ngrams: self.ngrams.0..=self.ngrams.1, stop_words })
    }
}
