//! Counting into a folder of shards.
//!
//! A fit has two passes. The first counts each shard over its own terms, and spills the counts to a
//! file. Once all terms are known, the second gives the spilled rows their columns and writes the
//! matrices. So the input is read only once, and either pass can be resumed.

use super::analysis::AnalysisOptions;
use super::counting::{CountedShard, ShardCounter};
use super::fitted::Fitted;
use super::pruning::{self, Pruning};
use super::vocabulary_files::VocabularyFiles;
use crate::heap;
use lexloom::corpus::Corpus;
use lexloom::corpus::write::{Checksum, commit};
use lexloom::unstable::corpus::BulkWriter;
use lexloom::unstable::corpus::shards::{Shards, VOCABULARY, WORK_ENDING};
use lexloom::unstable::vectorize::{read_rows, read_terms, write_spill};
use lexloom::vectorize::{Census, TermCounts, idf};
use lexloom::{Analyzer, Error, Result, Target};
use std::fs::File;
use std::io::{BufReader, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Counts into known columns, so each shard's matrix is written as soon as it is counted.
pub fn transform(
    mut shards: Shards,
    size: usize,
    corpus: Arc<Corpus>,
    analyzer: Analyzer,
    fitted: &Fitted,
) -> Result<()> {
    let mut counted = ShardCounter::start(corpus, analyzer, fitted.target(), shards.reading(size))?;
    while let Some(CountedShard { counter, last }) = counted.next_shard()? {
        let rows = counter.into_rows();
        let matrix = fitted.write_matrix(&shards.path(shards.len()), &rows)?;
        shards.add(rows.documents(), last, commit(vec![matrix], &[])?)?;
    }
    shards.complete(Vec::new())
}

/// The options of a fit into shards.
pub struct ShardedFit<'a> {
    pub folder: &'a Path,
    pub analysis: &'a AnalysisOptions,
    pub pruning: &'a Pruning,
    pub tfidf: bool,
}

impl ShardedFit<'_> {
    pub fn run(
        &self,
        mut shards: Shards,
        size: usize,
        corpus: Arc<Corpus>,
        analyzer: Analyzer,
    ) -> Result<()> {
        // A run removes its spill files when it completes, so repairing one means starting over.
        if !(0..shards.len()).all(|shard| shards.has_file(shard, WORK_ENDING)) {
            shards.keep_first(0)?;
        }
        let counted = ShardCounter::start(corpus, analyzer, Target::Learnt, shards.reading(size))?;
        let census = self.spill_shards(&mut shards, counted)?;
        // The threads that counted are done, and this one could not reuse the memory of their heaps.
        heap::release_free_pages();

        let fitted = self.choose_columns(census, shards.documents())?;
        let files = VocabularyFiles::at(&self.folder.join(VOCABULARY));
        let vocabulary_checksums = commit(files.write(&fitted, self.analysis)?, &[])?;
        for shard in 0..shards.len() {
            if !shards.has_file(shard, "npz") {
                self.write_matrix(&mut shards, shard, &fitted)?;
            }
        }
        shards.complete(vocabulary_checksums)
    }

    /// The first pass. Its result includes the shards that an interrupted run had spilled.
    fn spill_shards(&self, shards: &mut Shards, mut counted: ShardCounter) -> Result<Census> {
        let mut census = Census::new();
        let mut add_to_census = |counts: TermCounts| {
            census.add(&counts.terms, &counts.documents, counts.totals.as_deref());
        };
        for shard in 0..shards.len() {
            add_to_census(self.read_spill(&spill_path(shards, shard), |counts, _| Ok(counts))?);
        }
        while let Some(CountedShard { counter, last }) = counted.next_shard()? {
            let (mut counts, rows) = counter.into_shard();
            if self.needs_totals() {
                counts.totals = Some(rows.totals());
            }
            let path = spill_path(shards, shards.len());
            let file = BulkWriter::with(&path, |out| write_spill(&counts, &rows, out))?;
            shards.add(rows.documents(), last, commit(vec![file], &[])?)?;
            add_to_census(counts);
        }
        Ok(census)
    }

    fn choose_columns(&self, census: Census, documents: usize) -> Result<Fitted> {
        let selection = census.select(self.pruning.frequencies(documents), self.pruning.limit());
        pruning::check_terms_left(&selection.vocabulary, selection.columns.len())?;
        let weights = selection.documents.iter().map(|&frequency| idf(frequency, documents));
        let idf = self.tfidf.then(|| weights.collect());
        Ok(Fitted { vocabulary: selection.vocabulary.into(), idf })
    }

    /// The second pass, for one shard.
    fn write_matrix(&self, shards: &mut Shards, shard: usize, fitted: &Fitted) -> Result<()> {
        let path = spill_path(shards, shard);
        let vocabulary = &fitted.vocabulary;
        let (terms_end, rows) = self.read_spill(&path, |counts, file| {
            let terms_end = file.stream_position()?;
            let rows = read_rows(file, counts.terms.len())?;
            Ok((terms_end, rows.renumber(vocabulary.columns(&counts.terms), vocabulary.len())))
        })?;
        let mut checksums = commit(vec![fitted.write_matrix(&shards.path(shard), &rows)?], &[])?;

        // From here on only the terms are needed to resume. Cutting off the rows frees the disk space
        // for the next matrix.
        let in_spill = |error| Error::from(error).in_file(path.display());
        checksums.push(Checksum::of_file(&path, terms_end).map_err(in_spill)?);
        shards.set_files(shard, checksums)?;
        let spill = File::options().write(true).open(&path).map_err(in_spill)?;
        spill.set_len(terms_end).map_err(in_spill)
    }

    /// Reads the terms of a spill file, and passes them to `read_rest` with the open file.
    fn read_spill<T>(
        &self,
        path: &Path,
        read_rest: impl FnOnce(TermCounts, &mut BufReader<File>) -> Result<T>,
    ) -> Result<T> {
        let read = || {
            let mut file = BufReader::with_capacity(1 << 20, File::open(path)?);
            let counts = read_terms(&mut file, self.needs_totals())?;
            read_rest(counts, &mut file)
        };
        read().map_err(|error| error.in_file(path.display()))
    }

    /// Only `--max-features` ranks terms by how often they occur.
    fn needs_totals(&self) -> bool {
        self.pruning.limit().is_some()
    }
}

fn spill_path(shards: &Shards, shard: usize) -> PathBuf {
    shards.path(shard).with_extension(WORK_ENDING)
}
