//! Reads a corpus into one counter, or into one for each shard.

use lexloom::corpus::{Corpus, Documents, Position, Reading};
use lexloom::unstable::corpus::BackgroundStage;
use lexloom::{Analyzer, Counter, Result, Target};
use std::sync::Arc;

pub fn count_corpus(corpus: &Arc<Corpus>, analyzer: &Analyzer, target: Target) -> Result<Counter> {
    let mut counter = Counter::new(target);
    let reading = Reading { shows_progress: true, ..Reading::default() };
    corpus.read(reading, |documents| add(&mut counter, analyzer, documents))?;
    Ok(counter)
}

pub struct CountedShard {
    pub counter: Counter,
    /// The position of the shard's last document, after which an interrupted run resumes.
    pub last: Position,
}

/// Reads and counts on other threads, one shard ahead of the caller.
pub struct ShardCounter(BackgroundStage<Option<CountedShard>>);

impl ShardCounter {
    pub fn start(
        corpus: Arc<Corpus>,
        analyzer: Analyzer,
        target: Target,
        reading: Reading,
    ) -> Result<Self> {
        let shards = BackgroundStage::<Option<CountedShard>>::new(move |handover| {
            corpus.read(reading, |documents| {
                let last = documents.last();
                let new_shard = || CountedShard { counter: Counter::new(target.clone()), last };
                let shard = handover.item.get_or_insert_with(new_shard);
                shard.last = last;
                add(&mut shard.counter, &analyzer, documents)?;
                if documents.ends_shard {
                    handover.pass()?;
                }
                Ok(())
            })?;
            // The last shard need not be full.
            if handover.item.is_some() {
                handover.pass()?;
            }
            Ok(())
        })?;
        Ok(Self(shards))
    }

    pub fn next_shard(&mut self) -> Result<Option<CountedShard>> {
        Ok(self.0.next()?.and_then(Option::take))
    }
}

fn add(counter: &mut Counter, analyzer: &Analyzer, documents: &Documents) -> Result<()> {
    counter.add_texts(analyzer, documents.texts).map_err(|error| documents.blame(error))
}
