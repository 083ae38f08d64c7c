//! `lexloom count`.

mod analysis;
mod pruning;
mod sharded;
mod vocabulary_files;

use crate::destination::{Sources, refuse_endings};
use crate::options::corpus::{Corpus, CorpusOptions, Documents, Reading, TextUnit};
use crate::shards;
use analysis::AnalysisOptions;
use lexloom::corpus::write::shards::{FirstRelease, size};
use lexloom::corpus::write::{Written, commit, npz};
use lexloom::unstable::core::threads::alongside;
use lexloom::{Analyzer, Counter, Norm, Result, Rows, Target, Text, Weighting};
use pruning::Pruning;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use vocabulary_files::{Columns, VocabularyFiles};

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
    #[arg(long, value_name = "SIZE", value_parser = size)]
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
        let corpus = self.corpus.find(TextUnit { is_line: self.lines, is_chosen: self.lines })?;
        let analyzer = self.analysis.build()?;
        let files = corpus.files.iter().cloned().chain(self.analysis.files());
        let mut sources = Sources::new(files).with_folders(&self.corpus.files);
        let mut known = None;
        if let Some(path) = &self.vocabulary {
            let files = VocabularyFiles::at(path);
            known = Some(files.read(&self.analysis, self.tfidf)?);
            sources.extend(files.all().into_iter().filter(|path| path.exists()).map(PathBuf::from));
        }

        if let Some(size) = self.shard_size {
            let first_release =
                FirstRelease { document_files: corpus.files.len(), ..FirstRelease::default() };
            let shards = shards::open(&self.output, "npz", &self, sources, &first_release)?;
            return match known {
                _ if shards.is_complete() => Ok(()),
                Some(columns) => sharded::transform(shards, size, corpus, analyzer, &columns),
                None => self.learn_sharded(shards, size, corpus, analyzer),
            };
        }
        refuse_endings(
            &self.output,
            &["npy", "bin", "txt", "tsv"],
            "the matrix is written as .npz",
        )?;
        match known {
            Some(columns) => self.transform(&corpus, &analyzer, &sources, &columns),
            None => self.learn(&corpus, &analyzer, &sources),
        }
    }

    /// Writes a matrix over the documents' own terms, and those terms.
    fn learn(&self, corpus: &Arc<Corpus>, analyzer: &Analyzer, sources: &Sources) -> Result<()> {
        let beside = VocabularyFiles::beside(&self.output);
        let files = VocabularyFiles::at(self.write_vocabulary.as_ref().unwrap_or(&beside.terms));
        sources.prepare_files(&[&[self.output.as_path()][..], &files.all()].concat())?;

        let counter = count_all(corpus, analyzer, Target::Learnt)?;
        let (columns, matrix) = if self.tfidf || !self.pruning.keeps_all(counter.documents()) {
            self.prune_and_weigh(counter)?
        } else {
            self.keep_all(counter)?
        };
        // The matrix mostly waits for the disk, which leaves a core for the vocabulary.
        let (vocabulary, matrix) = alongside(
            || files.write(&columns, &self.analysis),
            || matrix.write(&self.output, &columns),
        );
        let mut written = vec![matrix?];
        written.extend(vocabulary?);
        let mut obsolete = files.unused(&columns, &self.analysis);
        if !files.is_same(&beside) {
            obsolete.extend(beside.obsolete(sources));
        }
        commit(written, &obsolete)?;
        Ok(())
    }

    fn prune_and_weigh(&self, counter: Counter) -> Result<(Columns, PendingMatrix)> {
        let frequencies = self.pruning.frequencies(counter.documents());
        let (mut vocabulary, mut rows, found) = counter.learn(frequencies);
        pruning::check_terms_left(&vocabulary, found)?;
        if let Some(limit) = self.pruning.max_features {
            let (kept, columns) = vocabulary.most_frequent(&rows.totals(), limit.get());
            rows = rows.renumber(columns, kept.terms().len());
            vocabulary = kept;
        }
        let columns =
            Columns { vocabulary: vocabulary.into(), idf: self.tfidf.then(|| rows.idf()) };
        Ok((columns, PendingMatrix { rows, with_values: None }))
    }

    /// Plain counts are two thirds of the file, and the disk can take them while the terms are sorted.
    fn keep_all(&self, counter: Counter) -> Result<(Columns, PendingMatrix)> {
        let mut file = npz::Writer::create(&self.output)?;
        file.start_values::<i64>(counter.stored())?;
        let (vocabulary, rows) = counter.learn_all(|counts| file.append(counts))?;
        pruning::check_terms_left(&vocabulary, vocabulary.terms().len())?;
        let columns = Columns { vocabulary: vocabulary.into(), idf: None };
        Ok((columns, PendingMatrix { rows, with_values: Some(file) }))
    }

    /// Writes a matrix over known columns.
    fn transform(
        &self,
        corpus: &Arc<Corpus>,
        analyzer: &Analyzer,
        sources: &Sources,
        columns: &Columns,
    ) -> Result<()> {
        sources.prepare_files(&[&self.output])?;
        let rows = count_all(corpus, analyzer, columns.target())?.into_rows();
        let obsolete = VocabularyFiles::beside(&self.output).obsolete(sources);
        commit(vec![write_matrix(&self.output, &rows, columns)?], &obsolete)?;
        Ok(())
    }
}

/// A matrix that is still to be written.
struct PendingMatrix {
    rows: Rows,
    /// Its file, if that already has the values.
    with_values: Option<npz::Writer>,
}

impl PendingMatrix {
    fn write(self, path: &Path, columns: &Columns) -> Result<Written> {
        let Some(mut file) = self.with_values else {
            return write_matrix(path, &self.rows, columns);
        };
        file.write_structure(&self.rows)?;
        file.finish()
    }
}

fn count_all(corpus: &Arc<Corpus>, analyzer: &Analyzer, target: Target) -> Result<Counter> {
    let mut counter = Counter::new(target);
    let reading = Reading { shows_progress: true, ..Reading::default() };
    corpus.read(reading, |documents| count(&mut counter, analyzer, documents))?;
    Ok(counter)
}

fn count(counter: &mut Counter, analyzer: &Analyzer, documents: &Documents) -> Result<()> {
    let alone = |text: Text| Counter::new(Target::Learnt).add_texts(analyzer, &[text]);
    counter.add_texts(analyzer, documents.texts).map_err(|error| documents.blame(error, alone))
}

fn write_matrix(path: &Path, rows: &Rows, columns: &Columns) -> Result<Written> {
    let weighting = |idf| Weighting { sublinear: false, idf: Some(idf), norm: Some(Norm::L2) };
    npz::write(path, rows, columns.idf.as_deref().map(weighting))
}
