//! `lexloom count`.
//!
//! As in scikit-learn, to *fit* is to learn the columns from the documents, and to *transform* is to
//! count into the columns of an earlier fit. Either can write one matrix or a folder of shards.

mod analysis;
mod counting;
mod fitted;
mod pruning;
mod sharded;
mod vocabulary_files;

use crate::destination::{InputFiles, refuse_endings};
use crate::options::corpus::{CorpusOptions, TextUnit};
use crate::shards;
use analysis::AnalysisOptions;
use counting::count_corpus;
use fitted::Fitted;
use lexloom::corpus::Corpus;
use lexloom::corpus::write::{Written, commit, npz};
use lexloom::unstable::core::threads::alongside;
use lexloom::unstable::corpus::shards::{FirstRelease, parse_size};
use lexloom::unstable::vectorize::learn_streaming_counts;
use lexloom::{Analyzer, Counter, Result, Rows, Target};
use pruning::Pruning;
use sharded::ShardedFit;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use vocabulary_files::VocabularyFiles;

/// Count the words of documents into a SciPy matrix
#[derive(clap::Args, serde::Serialize)]
#[command(after_help = "Examples:
  lexloom count *.txt -o counts.npz
  lexloom count --lines train.txt --ngrams 1-2 --min-df 2 --tfidf -o train.npz
  lexloom count --lines test.txt --ngrams 1-2 --tfidf --vocabulary train.vocab.txt -o test.npz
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
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    shard_size: Option<usize>,
    /// Count into the columns of this vocabulary, and with --tfidf use the weights beside it
    #[arg(long, value_name = "FILE")]
    vocabulary: Option<PathBuf>,
    /// Where to write the term of each column [default: OUT.vocab.txt]
    #[arg(long, value_name = "FILE", conflicts_with_all = ["vocabulary", "shard_size"])]
    #[serde(skip)]
    write_vocabulary: Option<PathBuf>,
    /// Take each line, even an empty one, as a document of plain text
    #[arg(short, long)]
    lines: bool,
    #[command(flatten)]
    #[serde(flatten)]
    analysis: AnalysisOptions,
    #[command(flatten)]
    #[serde(flatten)]
    pruning: Pruning,
    /// Write TF-IDF weights, with scikit-learn's defaults, in place of counts
    #[arg(long)]
    tfidf: bool,
}

impl Count {
    pub fn run(self) -> Result<()> {
        let corpus = self.corpus.open(TextUnit { is_line: self.lines, is_explicit: self.lines })?;
        let analyzer = self.analysis.build()?;
        let files = corpus.files.iter().cloned().chain(self.analysis.files());
        let mut inputs = InputFiles::new(files).with_folders(&self.corpus.files);
        let mut fitted = None;
        if let Some(path) = &self.vocabulary {
            let files = VocabularyFiles::at(path);
            fitted = Some(files.read(&self.analysis, self.tfidf)?);
            inputs.extend(files.all().into_iter().filter(|path| path.exists()).map(PathBuf::from));
        }

        if let Some(size) = self.shard_size {
            let first_release =
                FirstRelease { document_files: corpus.files.len(), ..FirstRelease::default() };
            let shards = shards::open(&self.output, "npz", &self, inputs, &first_release)?;
            if shards.is_complete() {
                return Ok(());
            }
            if let Some(fitted) = &fitted {
                return sharded::transform(shards, size, corpus, analyzer, fitted);
            }
            let fit = ShardedFit {
                folder: &self.output,
                analysis: &self.analysis,
                pruning: &self.pruning,
                tfidf: self.tfidf,
            };
            return fit.run(shards, size, corpus, analyzer);
        }
        let other_formats = ["npy", "bin", "txt", "tsv"];
        refuse_endings(&self.output, &other_formats, "the matrix is written as .npz")?;
        match &fitted {
            Some(fitted) => self.transform(&corpus, &analyzer, &inputs, fitted),
            None => self.fit(&corpus, &analyzer, &inputs),
        }
    }

    /// Writes one matrix over the documents' own terms, and its vocabulary.
    fn fit(&self, corpus: &Arc<Corpus>, analyzer: &Analyzer, inputs: &InputFiles) -> Result<()> {
        let default_files = VocabularyFiles::beside(&self.output);
        let terms_path = self.write_vocabulary.as_ref().unwrap_or(&default_files.terms);
        let files = VocabularyFiles::at(terms_path);
        let mut outputs = vec![self.output.as_path()];
        outputs.extend(files.all());
        inputs.prepare_files(&outputs)?;

        let counter = count_corpus(corpus, analyzer, Target::Learnt)?;
        let (fitted, matrix) = if self.tfidf || !self.pruning.keeps_all(counter.documents()) {
            self.prune_and_weigh(counter)?
        } else {
            self.keep_all_counts(counter)?
        };
        // Writing the matrix mostly waits for the disk, which leaves a core for the vocabulary.
        let (vocabulary, matrix) = alongside(
            || files.write(&fitted, &self.analysis),
            || matrix.write(&self.output, &fitted),
        );
        let mut written = vec![matrix?];
        written.extend(vocabulary?);

        // An earlier run's files must not stay to describe columns that the matrix does not have.
        let mut obsolete = files.unused(&fitted, &self.analysis);
        if !files.is_same(&default_files) {
            obsolete.extend(default_files.obsolete(inputs));
        }
        commit(written, &obsolete)?;
        Ok(())
    }

    fn prune_and_weigh(&self, counter: Counter) -> Result<(Fitted, PendingMatrix)> {
        let frequencies = self.pruning.frequencies(counter.documents());
        let (mut vocabulary, mut rows, found) = counter.learn(frequencies);
        pruning::check_terms_left(&vocabulary, found)?;
        if let Some(limit) = self.pruning.limit() {
            let (kept, new_columns) = vocabulary.most_frequent(&rows.totals(), limit);
            rows = rows.renumber(new_columns, kept.len());
            vocabulary = kept;
        }
        let fitted = Fitted { vocabulary: vocabulary.into(), idf: self.tfidf.then(|| rows.idf()) };
        Ok((fitted, PendingMatrix { rows, file_with_values: None }))
    }

    /// The counts are two thirds of the file. With no pruning and no weights they are already final,
    /// so they are written while the terms are being sorted.
    fn keep_all_counts(&self, counter: Counter) -> Result<(Fitted, PendingMatrix)> {
        let mut file = npz::Writer::create(&self.output)?;
        file.start_values::<i64>(counter.stored())?;
        let (vocabulary, rows) = learn_streaming_counts(counter, |counts| file.append(counts))?;
        pruning::check_terms_left(&vocabulary, vocabulary.len())?;
        let fitted = Fitted { vocabulary: vocabulary.into(), idf: None };
        Ok((fitted, PendingMatrix { rows, file_with_values: Some(file) }))
    }

    /// Writes one matrix over the columns of an earlier fit.
    fn transform(
        &self,
        corpus: &Arc<Corpus>,
        analyzer: &Analyzer,
        inputs: &InputFiles,
        fitted: &Fitted,
    ) -> Result<()> {
        inputs.prepare_files(&[&self.output])?;
        let rows = count_corpus(corpus, analyzer, fitted.target())?.into_rows();
        let obsolete = VocabularyFiles::beside(&self.output).obsolete(inputs);
        commit(vec![fitted.write_matrix(&self.output, &rows)?], &obsolete)?;
        Ok(())
    }
}

/// A matrix whose file is not yet complete.
struct PendingMatrix {
    rows: Rows,
    /// The file, if it has been started and lacks only the shape and the indices.
    file_with_values: Option<npz::Writer>,
}

impl PendingMatrix {
    fn write(self, path: &Path, fitted: &Fitted) -> Result<Written> {
        let Some(mut file) = self.file_with_values else {
            return fitted.write_matrix(path, &self.rows);
        };
        file.write_structure(&self.rows)?;
        file.finish()
    }
}
