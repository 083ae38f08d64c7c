//! Counting in shards. Each is counted over its own terms and put aside, and gets its columns once
//! all terms are known. So the input is read once, and both steps can be resumed.

use super::{Count, count, write_terms};
use crate::cli::corpus::{Corpus, Position, Reading};
use crate::{Analyzer, Counter, Result, Rows, Target};
use lexloom_core::files::write_atomically;
use lexloom_corpus::ahead::Ahead;
use lexloom_corpus::shards::Shards;
use lexloom_vectorize::{Census, Spill, idf};
use std::fs::{self, File};
use std::io::{BufReader, Seek};
use std::path::PathBuf;
use std::sync::Arc;

impl Count {
    pub(super) fn write_sharded(
        &self,
        mut shards: Shards,
        size: usize,
        corpus: Arc<Corpus>,
        analyzer: Analyzer,
    ) -> Result<()> {
        if !shards.is_complete() {
            let counted = count_shards(corpus, analyzer, shards.reading(size))?;
            let census = spill(&mut shards, counted)?;
            self.write_shards(&shards, census)?;
            shards.complete()?;
        }
        shards.expect(|path| [path])?;
        let spills = (0..shards.len()).map(|shard| spill_path(&shards, shard));
        Ok(spills.filter(|path| path.exists()).try_for_each(fs::remove_file)?)
    }

    /// Gives the rows that were put aside the columns of the whole corpus.
    fn write_shards(&self, shards: &Shards, census: Census) -> Result<()> {
        let (frequencies, documents) = (census.documents().to_vec(), shards.documents());
        let (vocabulary, columns) = census.learn(self.frequencies());
        write_atomically(&self.output.join("vocab.txt"), |out| {
            write_terms(&vocabulary, columns.len(), out)
        })?;
        let mut weights = vec![0.0; vocabulary.terms().len()];
        for (column, own) in columns.into_iter().zip(frequencies) {
            weights.get_mut(column as usize).into_iter().for_each(|it| *it = idf(own, documents));
        }
        for shard in (0..shards.len()).filter(|&shard| !shards.path(shard).exists()) {
            let (terms_end, rows) = read_spill(shards, shard, |spill, file| {
                let (columns, terms_end) =
                    (vocabulary.columns(&spill.terms), file.stream_position()?);
                Ok((terms_end, spill.read_rows(file)?.renumber(columns, weights.len())))
            })?;
            self.write_matrix(rows, Some(&weights), &shards.path(shard))?;
            // Only the terms are needed to resume, so the next matrix can have the room of the rows.
            File::options().write(true).open(spill_path(shards, shard))?.set_len(terms_end)?;
        }
        Ok(())
    }
}

/// The counts of one shard, over its own terms, and its last document.
type Counted = Option<(Spill, Rows, Position)>;

fn count_shards(
    corpus: Arc<Corpus>,
    analyzer: Analyzer,
    reading: Reading,
) -> Result<Ahead<Counted>> {
    Ahead::new(move |handover| {
        let mut pass = |(counter, last): (Counter, Position)| {
            let (terms, documents, rows) = counter.into_parts();
            handover.item = Some((Spill { terms, documents }, rows, last));
            handover.pass()
        };
        let mut shard = None;
        corpus.read(reading, |documents| {
            let (counter, last) =
                shard.get_or_insert_with(|| (Counter::new(Target::Learnt), Position::default()));
            *last = documents.last();
            count(counter, &analyzer, documents)?;
            shard.take_if(|_| documents.ends_shard).map_or(Ok(()), &mut pass)
        })?;
        shard.map_or(Ok(()), pass)
    })
}

/// Puts each shard's counts aside, and gives the terms of all, those of an earlier run included.
fn spill(shards: &mut Shards, mut counted: Ahead<Counted>) -> Result<Census> {
    let mut census = Census::default();
    for shard in 0..shards.len() {
        read_spill(shards, shard, |spill, _| Ok(census.add(&spill.terms, spill.documents)))?;
    }
    while let Some((spill, rows, last)) = counted.next()?.and_then(Option::take) {
        write_atomically(&spill_path(shards, shards.len()), |out| spill.write(&rows, out))?;
        shards.add(rows.documents(), last)?;
        census.add(&spill.terms, spill.documents);
    }
    Ok(census)
}

fn spill_path(shards: &Shards, shard: usize) -> PathBuf {
    shards.path(shard).with_extension("counts")
}

fn read_spill<T>(
    shards: &Shards,
    shard: usize,
    read: impl FnOnce(Spill, &mut BufReader<File>) -> Result<T>,
) -> Result<T> {
    let path = spill_path(shards, shard);
    let attempt = || {
        let mut file = BufReader::new(File::open(&path)?);
        read(Spill::read(&mut file)?, &mut file)
    };
    attempt().map_err(|error| error.in_file(path.display()))
}
