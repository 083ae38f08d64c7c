//! Unigram: the likeliest way to cut a word, by Viterbi's algorithm.
//!
//! The tokens at thousands of characters are found together, and then weighed in one flat loop.

use super::{Output, Unknowns, Words, no_unknown_id};
use lexloom_core::Result;
use lexloom_core::cancel;
use lexloom_core::memory;
use lexloom_core::text::first_char;
use lexloom_tables::Batch;
use lexloom_tables::trie::{NO_CHAR, Trie, WINDOW, Walks};
use lexloom_tables::words::ABSENT;
use std::hint::select_unpredictable;

const UNKNOWN_PENALTY: f64 = 10.0;
/// SentencePiece takes its running score back to zero once that passes this.
const LARGEST_SUM: f64 = 100_000.0;

pub struct Unigram {
    trie: Trie,
    /// By id, and then that of an unknown character.
    scores: Vec<f64>,
    pub unknowns: Unknowns,
}

/// From the top: its id in 32 bits, then in 16 each its length and its start in the window.
type Token = u64;

#[derive(Default)]
pub struct Scratch {
    /// The characters of all words, with [`NO_CHAR`] after each.
    chars: Vec<u32>,
    /// For each place: the best score up to it, and the last token then.
    best: Vec<(f64, Token)>,
    walks: Option<Box<Walks>>,
    /// As they are found, and by start.
    found: Vec<Token>,
    sorted: Vec<Token>,
    counts: Vec<u32>,
    path: Vec<(u32, u32)>,
}

impl Unigram {
    /// `tokens` are the distinct ones that text can be cut into. `least` is the lowest score.
    pub fn new(
        tokens: &Batch,
        ids: &[u32],
        mut scores: Vec<f64>,
        least: f64,
        unknowns: Unknowns,
    ) -> Self {
        scores.push(unknowns.rounded(least - UNKNOWN_PENALTY));
        Self { trie: Trie::new(tokens, ids, |_, _, _| {}), scores, unknowns }
    }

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
        memory::push(best, (0.0, 0));
        memory::extend(
            best,
            chars.iter().map(|&c| (if c == NO_CHAR { 0.0 } else { f64::NEG_INFINITY }, 0)),
        );
        for first in (0..scratch.chars.len()).step_by(WINDOW) {
            self.find_tokens(first, scratch);
            match (self.unknowns.is_sentencepiece, self.unknowns.id) {
                (false, Some(_)) => self.weigh::<false>(first, scratch)?,
                _ => self.weigh::<true>(first, scratch)?,
            }
            if first % (64 * WINDOW) == WINDOW {
                cancel::check()?;
            }
        }
        self.trace_back(words, scratch, out)
    }

    /// Lists the tokens that start in the window, by their starts.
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
            (total, depth) = (total + tokens, depth + 1);
        }
        counts[..len].fill(0);
        found[..total].iter().for_each(|&token| counts[token as usize % WINDOW] += 1);
        let mut sum = 0;
        counts[..len].iter_mut().for_each(|count| sum += std::mem::replace(count, sum));
        sorted.resize(total, 0);
        let sorted = &mut sorted[..];
        for &token in &found[..total] {
            let place = &mut counts[token as usize % WINDOW];
            sorted[*place as usize] = token;
            *place += 1;
        }
    }

    /// Of equally good ways to a place, the one whose last token is longest wins.
    #[inline(never)]
    fn weigh<const IS_RARE: bool>(&self, first: usize, scratch: &mut Scratch) -> Result<()> {
        let (best, chars) = (&mut scratch.best[first..], &scratch.chars[first..]);
        let scores = &self.scores[..];
        for &token in &scratch.sorted {
            let (id, start) = ((token >> 32) as u32, usize::from(token as u16));
            let end = start + usize::from((token >> 16) as u16);
            if IS_RARE && self.unknowns.is_sentencepiece && best[start].0.abs() > LARGEST_SUM {
                let reach =
                    chars[start..].iter().take(1 << 14).take_while(|&&c| c != NO_CHAR).count();
                let offset = best[start].0;
                best[start..=start + reach]
                    .iter_mut()
                    .for_each(|(sum, _)| *sum = self.unknowns.rounded(*sum - offset));
            }
            let sum = scores[id as usize] + best[start].0;
            let sum = if IS_RARE { self.unknowns.rounded(sum) } else { sum };
            let (old, last) = best[end];
            if IS_RARE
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

    #[inline(never)]
    fn trace_back(&self, words: Words, scratch: &mut Scratch, out: &mut Output) -> Result<()> {
        let Scratch { chars, best, path, .. } = scratch;
        // The walk goes from the last word's end to the first's start, with a gap before each word.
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
                while let Some((_, more)) =
                    steps.next_if(|&(next, _)| is_unknown(id) && is_unknown(next))
                {
                    len += more;
                }
                let start = at;
                (0..len).for_each(|_| at += word[at].leading_ones().max(1) as usize);
                // `tokenizers` looks up a run of unknown characters once more, as a whole.
                let whole = || {
                    self.trie
                        .longest(&word[start..at])
                        .filter(|&(len, _)| len == at - start && !self.unknowns.is_sentencepiece)
                };
                match if is_unknown(id) { whole().map(|(_, id)| id) } else { Some(id) } {
                    Some(id) => out.push(id, (start as u32, at as u32)),
                    None => self.unknowns.push(word, (start as u32, at as u32), out)?,
                }
            }
            out.end_word();
        }
        Ok(())
    }
}

impl Unknowns {
    /// SentencePiece adds in single precision. Rounding a sum of two such numbers twice is exact.
    #[inline]
    fn rounded(&self, sum: f64) -> f64 {
        if self.is_sentencepiece { f64::from(sum as f32) } else { sum }
    }
}
