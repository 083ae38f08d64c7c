//! Unigram: finds the most likely way to cut a word into tokens, by Viterbi's algorithm.
//!
//! All words are laid end to end, and taken in windows of thousands of characters. The candidate
//! tokens of a window are found together, and one flat loop then updates the best score at each
//! position.

use super::{Output, Unknowns, Words, no_unknown_id};
use crate::vocabulary::MAX_TOKEN;
use lexloom_core::Result;
use lexloom_core::cancel;
use lexloom_core::memory;
use lexloom_core::text::first_char;
use lexloom_tables::Batch;
use lexloom_tables::trie::{NO_CHAR, Trie, WINDOW, Walks};
use lexloom_tables::word_table::ABSENT;
use std::hint::select_unpredictable;

/// An unknown character scores this much below the worst token.
const UNKNOWN_PENALTY: f64 = 10.0;
/// SentencePiece resets its running score to zero when that passes this, which affects rounding.
const LARGEST_SUM: f64 = 100_000.0;

pub struct Unigram {
    trie: Trie,
    /// The score of each id, followed by the score of an unknown character.
    scores: Vec<f64>,
    pub unknowns: Unknowns,
}

/// A token that matches somewhere. From the high bits down, it has its id in 32 bits, its length in
/// characters in 16 bits, and its start in the window in 16 bits.
type Candidate = u64;

#[derive(Default)]
pub struct Scratch {
    /// The characters of all words, with [`NO_CHAR`] after each.
    chars: Vec<u32>,
    /// For each position, the best score of any path to it, and the last token of that path.
    best: Vec<(f64, Candidate)>,
    walks: Option<Box<Walks>>,
    /// The window's candidates in the order in which they are found, which is by length.
    found: Vec<Candidate>,
    /// The same, sorted by start.
    sorted: Vec<Candidate>,
    /// The counters of that sort.
    counts: Vec<u32>,
    /// The id and the length of each chosen token, from last to first.
    path: Vec<(u32, u32)>,
}

impl Unigram {
    /// `tokens` are the distinct tokens that text can be cut into, and `ids` index `scores`.
    pub fn new(
        tokens: &Batch,
        ids: &[u32],
        mut scores: Vec<f64>,
        lowest_score: f64,
        unknowns: Unknowns,
    ) -> Self {
        scores.push(unknowns.rounded(lowest_score - UNKNOWN_PENALTY));
        Self { trie: Trie::new(tokens, ids, |_, _, _| {}), scores, unknowns }
    }

    /// The id that stands for one unknown character until the path is traced.
    fn unknown_char(&self) -> u32 {
        self.scores.len() as u32 - 1
    }

    pub fn encode(&self, words: Words, scratch: &mut Scratch, out: &mut Output) -> Result<()> {
        let Scratch { chars, best, .. } = scratch;
        chars.clear();
        best.clear();
        for word in words.iter() {
            let mut at = 0;
            while at < word.len() {
                let (c, width) = first_char(&word[at..]);
                memory::push(chars, c);
                at += width;
            }
            memory::push(chars, NO_CHAR);
        }
        // Each word's first position has the score 0, and no path reaches the others yet.
        memory::push(best, (0.0, 0));
        memory::extend(
            best,
            chars.iter().map(|&c| (if c == NO_CHAR { 0.0 } else { f64::NEG_INFINITY }, 0)),
        );
        for first in (0..scratch.chars.len()).step_by(WINDOW) {
            self.find_tokens(first, scratch);
            if self.unknowns.is_sentencepiece || self.unknowns.id.is_none() {
                self.relax::<true>(first, scratch)?;
            } else {
                self.relax::<false>(first, scratch)?;
            }
            if first % (64 * WINDOW) == WINDOW {
                cancel::check()?;
            }
        }
        self.trace_back(words, scratch, out)
    }

    /// Fills `sorted` with the candidates that start in the window at `first`.
    ///
    /// A walk down the trie starts at every position, and all walks take each step together. Each
    /// candidate is written before it is known to be one, and counted only if it is, to avoid a
    /// branch.
    #[inline(never)]
    fn find_tokens(&self, first: usize, scratch: &mut Scratch) {
        let Scratch { chars, walks, found, sorted, counts, .. } = scratch;
        let chars = &chars[first..];
        let len = chars.len().min(WINDOW);
        counts.resize(WINDOW, 0);
        found.resize(found.len().max(WINDOW), Default::default());
        let counts = counts.first_chunk_mut::<WINDOW>().expect("just resized");
        let (walks, unknown) = (walks.get_or_insert_default(), self.unknown_char());
        let (cells, mut total, mut depth) = (&mut found[..WINDOW], 0, 1);
        // Every character is a candidate, as its own token or else as an unknown character.
        walks.begin(&self.trie, &chars[..len], |start, id| {
            cells[total % WINDOW] = u64::from(id.min(unknown)) << 32 | 1 << 16 | start as u64;
            total += usize::from(chars[start] != NO_CHAR);
        });
        while !walks.are_over() {
            found.resize(found.len().max(total + WINDOW), Default::default());
            let (cells, mut tokens) = (&mut found[total..total + WINDOW], 0);
            walks.step(&self.trie, &chars[depth..], |start, id| {
                cells[tokens % WINDOW] = u64::from(id) << 32 | ((depth + 1) << 16 | start) as u64;
                tokens += usize::from(id != ABSENT);
            });
            total += tokens;
            depth += 1;
        }
        // A counting sort by start.
        counts[..len].fill(0);
        for &token in &found[..total] {
            counts[token as usize % WINDOW] += 1;
        }
        let mut sum = 0;
        for count in &mut counts[..len] {
            let here = *count;
            *count = sum;
            sum += here;
        }
        sorted.resize(total, 0);
        let sorted = &mut sorted[..];
        for &token in &found[..total] {
            let place = &mut counts[token as usize % WINDOW];
            sorted[*place as usize] = token;
            *place += 1;
        }
    }

    /// Tries each candidate as the last token of the best path to its end. Of two equally good
    /// paths, the one whose last token is longer wins.
    ///
    /// `HAS_QUIRKS` compiles in SentencePiece's rounding, and the check for a missing unknown
    /// token.
    #[inline(never)]
    fn relax<const HAS_QUIRKS: bool>(&self, first: usize, scratch: &mut Scratch) -> Result<()> {
        let (best, chars) = (&mut scratch.best[first..], &scratch.chars[first..]);
        let scores = &self.scores[..];
        for &token in &scratch.sorted {
            let (id, start) = ((token >> 32) as u32, usize::from(token as u16));
            let end = start + usize::from((token >> 16) as u16);
            if HAS_QUIRKS && self.unknowns.is_sentencepiece && best[start].0.abs() > LARGEST_SUM {
                let reach =
                    chars[start..].iter().take(MAX_TOKEN).take_while(|&&c| c != NO_CHAR).count();
                let offset = best[start].0;
                for (sum, _) in &mut best[start..=start + reach] {
                    *sum = self.unknowns.rounded(*sum - offset);
                }
            }
            let sum = scores[id as usize] + best[start].0;
            let sum = if HAS_QUIRKS { self.unknowns.rounded(sum) } else { sum };
            let (old, last) = best[end];
            if HAS_QUIRKS
                && sum > old
                && id == self.unknown_char()
                && self.unknowns.id.is_none()
                && !self.unknowns.is_sentencepiece
            {
                return Err(no_unknown_id());
            }
            let last = select_unpredictable(sum > old, token, last);
            best[end] = (if sum > old { sum } else { old }, last);
        }
        Ok(())
    }

    /// Follows the best paths backwards, and appends their tokens.
    #[inline(never)]
    fn trace_back(&self, words: Words, scratch: &mut Scratch, out: &mut Output) -> Result<()> {
        let Scratch { chars, best, path, .. } = scratch;
        // The path runs from the last word's end to the first word's start. A word's end shows in
        // it as `ABSENT`.
        path.clear();
        let mut end = chars.len();
        while end > 0 {
            let (id, len) = ((best[end].1 >> 32) as u32, best[end].1 as u32 >> 16);
            memory::push(path, (select_unpredictable(len == 0, ABSENT, id), len));
            end -= len.max(1) as usize;
        }
        let is_unknown = |id: u32| id == self.unknown_char() || Some(id) == self.unknowns.id;
        if out.spans.is_none() && !path.iter().any(|&(id, _)| is_unknown(id)) {
            out.extend_words(path.iter().rev().map(|&(id, _)| id), ABSENT);
            return Ok(());
        }
        let mut steps = path.iter().rev().copied().peekable();
        for word in words.iter() {
            let mut at = 0;
            while let Some((id, mut len)) = steps.next().filter(|&(id, _)| id != ABSENT) {
                // A run of unknown characters is fused into one token.
                while let Some((_, more)) =
                    steps.next_if(|&(next, _)| is_unknown(id) && is_unknown(next))
                {
                    len += more;
                }
                let start = at;
                for _ in 0..len {
                    at += word[at].leading_ones().max(1) as usize;
                }
                let span = (start as u32, at as u32);
                if !is_unknown(id) {
                    out.push(id, span);
                } else if !self.unknowns.is_sentencepiece
                    && let Some((matched, id)) = self.trie.longest(&word[start..at])
                    && matched == at - start
                {
                    // `tokenizers` looks up a run of unknown characters once more, as a whole.
                    out.push(id, span);
                } else {
                    self.unknowns.push(word, span, out)?;
                }
            }
            out.end_word();
        }
        Ok(())
    }
}

impl Unknowns {
    /// SentencePiece adds in single precision. Adding two such numbers in double precision and then
    /// rounding gives the same result.
    #[inline]
    fn rounded(&self, sum: f64) -> f64 {
        if self.is_sentencepiece { f64::from(sum as f32) } else { sum }
    }
}
