//! Counting in shards. Each is counted over its own terms and put aside, and gets its columns once
//! all terms are known. So the input is read once, and both steps can be resumed.

use super::vocabulary_files::{Columns, VocabularyFiles};
use super::{Count, count, pruning, write_matrix};
use crate::heap;
use crate::options::corpus::{Corpus, Position, Reading};
use lexloom::corpus::ahead::Ahead;
use lexloom::corpus::write::shards::{Shards, VOCABULARY, WORK_ENDING};
use lexloom::corpus::write::{BulkWriter, Checksum, commit};
use lexloom::vectorize::{Census, Spill, idf};
use lexloom::{Analyzer, Counter, Error, Result, Rows, Target};
use std::fs::File;
use std::io::{BufReader, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// With known columns, each shard's matrix is written as soon as it is counted.
pub fn transform(
    mut shards: Shards,
    size: usize,
    corpus: Arc<Corpus>,
    analyzer: Analyzer,
    columns: &Columns,
) -> Result<()> {
    let mut counted = count_shards(corpus, analyzer, columns.target(), shards.reading(size))?;
    while let Some(Counted { counter, last }) = counted.next()?.and_then(Option::take) {
        let rows = counter.into_rows();
        let matrix = write_matrix(&shards.path(shards.len()), &rows, columns)?;
        shards.add(rows.documents(), last, commit(vec![matrix], &[])?)?;
    }
    shards.complete(Vec::new())
}

impl Count {
    pub(super) fn learn_sharded(
        &self,
        mut shards: Shards,
        size: usize,
        corpus: Arc<Corpus>,
        analyzer: Analyzer,
    ) -> Result<()> {
        // A complete run no longer has the terms of each shard, so its repair starts from nothing.
        if !(0..shards.len()).all(|shard| shards.has_file(shard, WORK_ENDING)) {
            shards.keep_first(0)?;
        }
        let counted = count_shards(corpus, analyzer, Target::Learnt, shards.reading(size))?;
        let terms = self.spill(&mut shards, counted)?;
        // The threads that counted are done, and this one reads the rows back.
        heap::release_free_pages();
        let columns = self.choose_columns(terms, shards.documents())?;
        let files = VocabularyFiles::at(&self.output.join(VOCABULARY));
        let vocabulary_sums = commit(files.write(&columns, &self.analysis)?, &[])?;
        for shard in 0..shards.len() {
            if !shards.has_file(shard, "npz") {
                self.write_shard(&mut shards, shard, &columns)?;
            }
        }
        shards.complete(vocabulary_sums)
    }

    /// Puts each shard's counts aside, and gives the terms of all, those of an earlier run included.
    fn spill(&self, shards: &mut Shards, mut counted: Ahead<Option<Counted>>) -> Result<AllTerms> {
        let mut all = AllTerms::default();
        for shard in 0..shards.len() {
            all.add(self.read_spill(&spill_path(shards, shard), |spill, _| Ok(spill))?);
        }
        while let Some(Counted { counter, last }) = counted.next()?.and_then(Option::take) {
            let (terms, documents, rows) = counter.into_parts();
            let spill = Spill {
                terms,
                documents,
                totals: self.pruning.max_features.map(|_| rows.totals()),
            };
            let file =
                BulkWriter::with(&spill_path(shards, shards.len()), |out| spill.write(&rows, out))?;
            shards.add(rows.documents(), last, commit(vec![file], &[])?)?;
            all.add(spill);
        }
        Ok(all)
    }

    fn choose_columns(
        &self,
        AllTerms { census, totals }: AllTerms,
        documents: usize,
    ) -> Result<Columns> {
        let frequencies = census.documents().to_vec();
        let (mut vocabulary, columns) = census.learn(self.pruning.frequencies(documents));
        pruning::check_terms_left(&vocabulary, columns.len())?;
        let width = vocabulary.terms().len();
        let mut frequencies = by_column(&frequencies, &columns, width);
        if let Some(limit) = self.pruning.max_features {
            let (kept, columns) =
                vocabulary.most_frequent(&by_column(&totals, &columns, width), limit.get());
            frequencies = by_column(&frequencies, &columns, kept.terms().len());
            vocabulary = kept;
        }
        let idf = self.tfidf.then(|| frequencies.iter().map(|&own| idf(own, documents)).collect());
        Ok(Columns { vocabulary: vocabulary.into(), idf })
    }

    /// Gives the rows that were put aside the columns of the whole corpus.
    fn write_shard(&self, shards: &mut Shards, shard: usize, columns: &Columns) -> Result<()> {
        let path = spill_path(shards, shard);
        let vocabulary = &columns.vocabulary;
        let mut terms_end = 0;
        let rows: Rows = self.read_spill(&path, |spill, file| {
            terms_end = file.stream_position()?;
            Ok(spill
                .read_rows(file)?
                .renumber(vocabulary.columns(&spill.terms), vocabulary.terms().len()))
        })?;
        let mut files = commit(vec![write_matrix(&shards.path(shard), &rows, columns)?], &[])?;
        // Only the terms are needed to resume, so the next matrix can have the room of the rows.
        let blame = |error| Error::from(error).in_file(path.display());
        files.push(Checksum::of_file(&path, terms_end).map_err(blame)?);
        shards.set_files(shard, files)?;
        File::options()
            .write(true)
            .open(&path)
            .and_then(|file| file.set_len(terms_end))
            .map_err(blame)
    }

    fn read_spill<T>(
        &self,
        path: &Path,
        read: impl FnOnce(Spill, &mut BufReader<File>) -> Result<T>,
    ) -> Result<T> {
        let attempt = || {
            let mut file = BufReader::with_capacity(1 << 20, File::open(path)?);
            read(Spill::read(&mut file, self.pruning.max_features.is_some())?, &mut file)
        };
        attempt().map_err(|error| error.in_file(path.display()))
    }
}

/// The terms of all shards.
#[derive(Default)]
struct AllTerms {
    census: Census,
    /// With `--max-features`, how often each term occurs, by its number in the census.
    totals: Vec<u64>,
}

impl AllTerms {
    fn add(&mut self, spill: Spill) {
        let numbers = self.census.add(&spill.terms, spill.documents);
        if let Some(totals) = spill.totals {
            self.totals.resize(self.census.documents().len(), 0);
            for (number, total) in numbers.into_iter().zip(totals) {
                self.totals[number as usize] += total;
            }
        }
    }
}

/// Moves each of `values` to its place in `columns`, unless that term was dropped.
fn by_column(values: &[u64], columns: &[u32], width: usize) -> Vec<u64> {
    let mut moved = vec![0; width];
    for (&value, &column) in values.iter().zip(columns) {
        if let Some(place) = moved.get_mut(column as usize) {
            *place = value;
        }
    }
    moved
}

/// The counts of one shard, and its last document.
struct Counted {
    counter: Counter,
    last: Position,
}

/// Reads and counts on other threads, a shard ahead of the caller.
fn count_shards(
    corpus: Arc<Corpus>,
    analyzer: Analyzer,
    target: Target,
    reading: Reading,
) -> Result<Ahead<Option<Counted>>> {
    Ahead::<Option<Counted>>::new(move |handover| {
        corpus.read(reading, |documents| {
            let last = documents.last();
            let shard = handover
                .item
                .get_or_insert_with(|| Counted { counter: Counter::new(target.clone()), last });
            shard.last = last;
            count(&mut shard.counter, &analyzer, documents)?;
            if documents.ends_shard { handover.pass() } else { Ok(()) }
        })?;
        if handover.item.is_some() { handover.pass() } else { Ok(()) }
    })
}

fn spill_path(shards: &Shards, shard: usize) -> PathBuf {
    shards.path(shard).with_extension(WORK_ENDING)
}
