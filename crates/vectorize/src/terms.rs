//! The threads' word tables → one sorted list of terms.

use lexloom_core::memory::{self, prefetch};
use lexloom_core::threads::{share_out, threads};
use lexloom_tables::Batch;
use lexloom_tables::hash::head;
use lexloom_tables::sort::whole_order;
use lexloom_tables::words::{ABSENT, WordTable};

/// The distinct words of all threads.
#[derive(Default)]
pub struct Terms {
    first: Batch,
    /// The last thread's words, and which of them no other has. They are not copied.
    last: Batch,
    only_last: Vec<u32>,
    /// How many documents have each term.
    frequencies: Vec<u64>,
    /// For each thread, the term of each of its words.
    pub numberings: Vec<Vec<u32>>,
}

impl Terms {
    pub fn of(words: Batch, frequencies: Vec<u64>) -> Self {
        Self { first: words, frequencies, ..Self::default() }
    }

    /// Each thread gives its table, and a pair for each word whose second is its documents.
    pub fn merge(mut tables: impl ExactSizeIterator<Item = (WordTable, Vec<(u32, u32)>)>) -> Self {
        let (mut table, seen) = tables.next().unwrap_or_default();
        let mut terms = Self::default();
        terms.add(memory::collect(0..seen.len() as u32), &seen, seen.len());
        while let Some((words, seen)) =
            tables.next().map(|(table, seen)| (table.into_words(), seen))
        {
            let mut numbers =
                if tables.len() > 0 { table.number_all(&words) } else { table.look_up_all(&words) };
            let known = table.words().len();
            for (word, number) in (0..).zip(&mut numbers).filter(|pair| *pair.1 == ABSENT) {
                *number = (known + terms.only_last.len()) as u32;
                memory::push(&mut terms.only_last, word);
            }
            terms.add(numbers, &seen, known + terms.only_last.len());
            terms.last = words;
        }
        Self { first: table.into_words(), ..terms }
    }

    fn add(&mut self, numbers: Vec<u32>, seen: &[(u32, u32)], terms: usize) {
        memory::resize(&mut self.frequencies, terms, 0);
        numbers
            .iter()
            .zip(seen)
            .for_each(|(&number, seen)| self.frequencies[number as usize] += u64::from(seen.1));
        self.numberings.push(numbers);
    }

    pub fn into_parts(self) -> (Batch, Vec<u64>) {
        let mut words = self.first;
        self.only_last.iter().for_each(|&word| words.push([self.last.get(word as usize)]));
        (words, self.frequencies)
    }

    pub fn len(&self) -> usize {
        self.frequencies.len()
    }

    #[inline]
    pub fn get(&self, term: usize) -> &[u8] {
        match term.checked_sub(self.first.len()) {
            None => self.first.get(term),
            Some(rest) => self.last.get(self.only_last[rest] as usize),
        }
    }

    /// The terms whose frequency passes `is_kept`, in order, and each term's place among them.
    pub fn sort(&self, is_kept: impl Fn(u64) -> bool + Sync) -> (Batch, Vec<u32>) {
        let kept = (0..).zip(&self.frequencies).filter(|pair| is_kept(*pair.1));
        let kept: Vec<u32> = memory::collect(kept.map(|pair| pair.0));
        let head_of = |&term: &u32| head(self.get(term as usize));
        // Each thread sorts the terms between two pivots, which a sample supplies.
        let parts = threads().min(1 + kept.len() / 4096);
        let mut sample: Vec<u64> =
            kept.iter().step_by(1 + kept.len() / 1024).map(head_of).collect();
        sample.sort_unstable();
        let pivot = |part: usize| {
            if part == 0 {
                0
            } else {
                sample.get(part * sample.len() / parts).copied().unwrap_or(u64::MAX)
            }
        };
        let mut sorted = vec![(Batch::default(), Vec::new()); parts];
        share_out(sorted.iter_mut().enumerate(), &mut vec![(); parts], |(), (part, result)| {
            let (range, mut own, mut len) =
                (pivot(part)..pivot(part + 1), memory::zeroed(kept.len()), 0);
            for term in &kept {
                own[len] = *term;
                len += usize::from(range.contains(&head_of(term)));
            }
            let strings: Vec<&[u8]> =
                memory::collect(own[..len].iter().map(|&term| self.get(term as usize)));
            let places: Vec<usize> = memory::collect(whole_order(len, |at| strings[at]));
            let (mut batch, mut order) = (Batch::default(), memory::with_capacity(len));
            for (done, &at) in places.iter().enumerate() {
                places.get(done + 16).inspect(|&&ahead| prefetch(&strings[ahead]));
                places.get(done + 8).inspect(|&&ahead| prefetch(strings[ahead].as_ptr()));
                batch.push([strings[at]]);
                order.push(own[at]);
            }
            *result = (batch, order);
        });
        let (mut all, mut columns) = (Batch::default(), memory::filled(ABSENT, self.len()));
        for (batch, order) in sorted {
            (all.len() as u32..)
                .zip(order)
                .for_each(|(column, term)| columns[term as usize] = column);
            all.append(&batch);
        }
        (all, columns)
    }
}
