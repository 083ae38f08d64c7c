//! `lexloom lex`.

use crate::destination::Sources;
use crate::options::table::EncodingOption;
use crate::output::flush;
use crate::token_formats::{Format, Rows};
use crate::word_lists::lexicon_at;
use anstream::{AutoStream, ColorChoice};
use lexloom::corpus::Input;
use lexloom::lexer::{on_error_named, policy_named};
use lexloom::{Error, ErrorKind, Lexer, LexerBuilder, OnError, Policy, Result};
use std::io;
use std::path::{Path, PathBuf};

/// Tokens formatted between two writes.
const ROWS_AT_ONCE: usize = 2048;

/// Split text into tokens
#[derive(clap::Args)]
#[command(after_help = "Examples:
  lexloom lex words README.md
  lexloom lex json data.json --format jsonl
  lexloom lex my-rules.lex --count < input.txt
  lexloom lex -e '(\\s+)|([a-z]+)|(.+)' input.txt")]
pub struct Lex {
    #[command(flatten)]
    lexer: LexerOptions,
    /// Files to read; - or none at all for standard input
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    encoding: EncodingOption,
    /// Print how many tokens have each name, over all files
    #[arg(short, long)]
    count: bool,
    /// How to print
    #[arg(short, long, value_enum, default_value_t = Format::View)]
    format: Format,
}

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

impl Lex {
    pub fn run(self) -> Result<()> {
        Sources::of_arguments(&self.files).prepare_standard_output()?;
        let lexer = self.lexer.build()?;
        let inputs = Input::all(&self.files, self.encoding.encoding);
        let has_colour = AutoStream::choice(&io::stdout()) != ColorChoice::Never;
        let mut rows = Rows::new(self.format, has_colour);
        if self.count {
            rows.add_counts(&count(&lexer, &inputs)?);
            return flush(&mut rows.out);
        }
        rows.header(inputs.len() > 1);
        for input in &inputs {
            rows.start_input(&lexer, (inputs.len() > 1).then(|| input.name()).as_deref());
            let result = print_tokens(&lexer, input, &mut rows);
            rows.align();
            flush(&mut rows.out)?;
            result?;
        }
        Ok(())
    }
}

impl LexerOptions {
    pub fn of(rules: PathBuf, keywords: Option<PathBuf>) -> Self {
        Self { rules, keywords, ..Self::default() }
    }

    /// Whether anything but the rules is given.
    pub fn has_options(&self) -> bool {
        let Self { alternation, on_error, policy, skip, keywords, .. } = self;
        *alternation
            || on_error.is_some()
            || policy.is_some()
            || skip.is_some()
            || keywords.is_some()
    }

    /// The files that it may be read from.
    pub fn files(&self) -> Vec<PathBuf> {
        [&self.rules].into_iter().chain(&self.keywords).cloned().collect()
    }

    pub fn build(&self) -> Result<Lexer> {
        let mut builder = match (self.alternation, self.rules.to_str()) {
            (true, Some(pattern)) => LexerBuilder::from_alternation(pattern)?,
            (true, None) => return Err(Error::new(ErrorKind::Rule, "the pattern is not UTF-8")),
            (false, _) => lexer_named(&self.rules)?,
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
            let (keywords, true) = lexicon_at(path)? else {
                let error = Error::new(ErrorKind::Invalid, "these keywords have no kinds")
                    .in_file(path.display());
                return Err(error.with_help("give each its kind in a second column"));
            };
            builder = builder.keywords(keywords).whole_words(!self.inside_words);
        }
        builder.build()
    }
}

/// A preset, or else a rule file.
pub fn lexer_named(rules: &Path) -> Result<LexerBuilder> {
    LexerBuilder::preset(&rules.to_string_lossy()).or_else(|no_preset| {
        LexerBuilder::from_file(rules).map_err(|error| match error.kind() {
            ErrorKind::Io(_) => error.with_help(no_preset.message()),
            _ => error,
        })
    })
}

fn print_tokens(lexer: &Lexer, input: &Input, rows: &mut Rows) -> Result<()> {
    let mut stream = lexer.stream(input.open()?);
    while let Some(tokens) = stream.next_batch().map_err(|error| input.blame(error))? {
        for from in (0..tokens.len()).step_by(ROWS_AT_ONCE) {
            rows.add(&tokens, from..tokens.len().min(from + ROWS_AT_ONCE));
            flush(&mut rows.out)?;
        }
        // The rest of a line may be a long time coming, as from `tail -f`.
        if tokens.text().ends_with(b"\n") {
            rows.align();
            flush(&mut rows.out)?;
        }
    }
    Ok(())
}

fn count<'a>(lexer: &'a Lexer, inputs: &[Input]) -> Result<Vec<(&'a str, u64)>> {
    let mut totals: Vec<(&str, u64)> = Vec::new();
    for input in inputs {
        for (name, count) in
            lexer.stream(input.open()?).count().map_err(|error| input.blame(error))?
        {
            match totals.iter_mut().find(|total| total.0 == name) {
                Some(total) => total.1 += count,
                None => totals.push((name, count)),
            }
        }
    }
    Ok(totals)
}
