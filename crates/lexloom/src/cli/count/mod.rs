//! `lexloom count`.

mod sharded;

use super::corpus::{Corpus, CorpusOptions, Documents, Reading, TextUnit};
use super::lex::lexer_named;
use super::{escape, word_lists};
use crate::{
    Accents, Analysis, Analyzer, Counter, Error, ErrorKind, Folding, Norm, Number, Result, Rows,
    Target, Unit, Vocabulary, Weighting,
};
use lexloom_core::files::write_atomically;
use lexloom_core::{Batch, Text};
use lexloom_corpus::Input;
use lexloom_corpus::npy::Dtype;
use lexloom_corpus::npz;
use lexloom_corpus::shards::{self, Shards};
use std::borrow::Cow;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Count the words of documents into a SciPy matrix
#[derive(clap::Args, serde::Serialize)]
#[command(after_help = "Examples:
  lexloom count *.txt -o counts.npz
  lexloom count --lines reviews.txt --ngrams 1-2 --min-df 2 --tfidf -o weights.npz
  lexloom count reviews.parquet --column body --shard-size 100M -o counts/")]
pub struct Count {
    #[command(flatten)]
    #[serde(flatten)]
    corpus: CorpusOptions,
    /// The matrix to write, with a row for each record or file of plain text
    #[arg(short, long, value_name = "OUT.npz")]
    #[serde(skip)]
    output: PathBuf,
    /// Make OUT a folder, with a matrix for about this much text each. The same command resumes
    #[arg(long, value_name = "SIZE", value_parser = shards::size, conflicts_with = "vocabulary")]
    shard_size: Option<usize>,
    /// Where to write the term of each column [default: OUT.vocab.txt]
    #[arg(long, value_name = "FILE")]
    vocabulary: Option<PathBuf>,
    /// Take each line, even an empty one, as a document of plain text
    #[arg(short, long)]
    lines: bool,
    /// The lexer: a preset or a rule file
    #[arg(long, default_value = "words")]
    rules: PathBuf,
    /// Count the matches of this pattern, in Python's syntax, instead
    #[arg(long, conflicts_with = "rules")]
    pattern: Option<String>,
    /// How many tokens a term has, as N or N-M
    #[arg(long, default_value = "1", value_parser = lengths)]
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
    /// Keep only terms that are in at least this many documents
    #[arg(long, value_name = "N", default_value_t = 1)]
    min_df: u64,
    /// Keep only terms that are in at most this many documents
    #[arg(long, value_name = "N")]
    max_df: Option<u64>,
    /// Write TF-IDF weights, with scikit-learn's defaults, in place of counts
    #[arg(long)]
    tfidf: bool,
}

fn lengths(given: &str) -> Result<(usize, usize), std::num::ParseIntError> {
    let (least, most) = given.split_once('-').unwrap_or((given, given));
    Ok((least.parse()?, most.parse()?))
}

impl Count {
    pub fn run(self) -> Result<()> {
        let corpus = self.corpus.find(TextUnit { is_line: self.lines, is_chosen: self.lines })?;
        let analyzer = Analyzer::new(self.analysis()?)?;
        let rules = Some(&self.rules).filter(|rules| rules.is_file());
        let inputs = corpus.files.iter().chain(rules).chain(&self.stop_words);
        let inputs: Vec<_> = inputs.cloned().collect();
        Input::protect_folders(&self.corpus.files, &self.output)?;
        match self.shard_size {
            Some(_) if self.output == *"-" => {
                Err(Error::new(ErrorKind::Invalid, "shards need a folder"))
            }
            Some(size) => {
                let shards = Shards::open(&self.output, "npz", &self, inputs)?;
                self.write_sharded(shards, size, corpus, analyzer)
            }
            _ => self.write_one(&corpus, &analyzer, &inputs),
        }
    }

    fn write_one(
        &self,
        corpus: &Arc<Corpus>,
        analyzer: &Analyzer,
        inputs: &[PathBuf],
    ) -> Result<()> {
        let outputs = [self.output.clone(), self.vocabulary_path()];
        outputs.iter().try_for_each(|output| Input::protect(inputs, output))?;
        let [matrix, terms] = outputs.each_ref().map(|output| std::path::absolute(output).ok());
        if matrix == terms || outputs.contains(&"-".into()) {
            return Err(Error::new(
                ErrorKind::Invalid,
                "the matrix and the vocabulary each need a file of their own",
            ));
        }
        let mut counter = Counter::new(Target::Learnt);
        let reading = Reading { shows_progress: true, ..Reading::default() };
        corpus.read(reading, |documents| count(&mut counter, analyzer, documents))?;
        let (vocabulary, rows, terms) = counter.learn(self.frequencies());
        // The matrix is written inside the vocabulary's draft, so that neither replaces an old
        // file unless both could be written.
        write_atomically(&self.vocabulary_path(), |out| {
            write_terms(&vocabulary, terms, out)?;
            self.write_matrix(rows, None, &self.output)
        })
    }

    fn frequencies(&self) -> std::ops::RangeInclusive<u64> {
        self.min_df..=self.max_df.unwrap_or(u64::MAX)
    }

    fn vocabulary_path(&self) -> PathBuf {
        self.vocabulary.clone().unwrap_or_else(|| {
            match self.output.extension().is_some_and(|end| end == "npz") {
                true => self.output.with_extension("vocab.txt"),
                false => self.output.with_added_extension("vocab.txt"),
            }
        })
    }

    fn analysis(&self) -> Result<Analysis> {
        let mut stop_words = Batch::default();
        if let Some(path) = &self.stop_words {
            for entry in word_lists::lexicon_at(path)?.0.iter() {
                let word = String::from_utf8_lossy(entry?.0);
                stop_words.push([if self.keep_case {
                    word.into_owned()
                } else {
                    word.to_lowercase()
                }
                .as_bytes()]);
            }
        }
        let unit = match &self.pattern {
            Some(pattern) => Unit::Matches(pattern.clone(), Default::default()),
            None => Unit::Tokens(lexer_named(&self.rules)?.build()?.into()),
        };
        let accents = if self.strip_accents { Accents::Unicode } else { Accents::Keep };
        let folding = Folding { lowercase: !self.keep_case, accents };
        Ok(Analysis { folding, unit, ngrams: self.ngrams.0..=self.ngrams.1, stop_words })
    }

    /// Without `idf`, the rows are all that there are.
    fn write_matrix(&self, rows: Rows, idf: Option<&[f64]>, path: &Path) -> Result<()> {
        write_atomically(path, |out| match rows.stored() <= i32::MAX as usize {
            true => self.write_typed::<i32>(rows, idf, out),
            false => self.write_typed::<i64>(rows, idf, out),
        })
    }

    fn write_typed<I: Number + Dtype>(
        &self,
        rows: Rows,
        idf: Option<&[f64]>,
        out: &mut dyn Write,
    ) -> Result<()> {
        if !self.tfidf {
            return npz::write::<I, i64>(&rows, |_| {}, out);
        }
        let idf = idf.map_or_else(|| Cow::from(rows.idf()), Cow::from);
        let weighting = Weighting { sublinear: false, idf: Some(&idf), norm: Some(Norm::L2) };
        npz::write::<I, f64>(&rows, |piece| piece.weigh(weighting), out)
    }
}

fn count(counter: &mut Counter, analyzer: &Analyzer, documents: &Documents) -> Result<()> {
    let alone = |text: Text| Counter::new(Target::Learnt).add_texts(analyzer, &[text]);
    counter.add_texts(analyzer, documents.texts).map_err(|error| documents.blame(error, alone))
}

/// `found` is the number of terms before pruning.
fn write_terms(vocabulary: &Vocabulary, found: usize, out: &mut dyn Write) -> Result<()> {
    let why = match (vocabulary.terms().len(), found) {
        (0, 0) => "the documents have no terms",
        (0, _) => "no term is left by --min-df and --max-df",
        _ => {
            let mut lines = Vec::new();
            for term in vocabulary.terms().iter() {
                escape::plain(term, &mut lines);
                lines.push(b'\n');
            }
            return Ok(out.write_all(&lines).and_then(|()| out.flush())?);
        }
    };
    Err(Error::new(ErrorKind::Invalid, why))
}
