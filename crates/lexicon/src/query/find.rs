//! All keys that occur in a text.

use super::Ends;
use crate::{KeyType, Lexicon};
use lexloom_core::cancel;
use lexloom_core::memory::{self, catch_out_of_memory, reserve};
use lexloom_core::{Error, Result, Text};
use lexloom_scan::{Automaton, Cursor, Input, Spans};
use std::sync::LazyLock;

/// Units scanned at a time: few enough that their words stay in the cache.
const WINDOW: usize = 1 << 15;

const STRETCH: usize = 1 << 9;
/// A shorter text is searched sooner than the scratch space for a trie is made.
const LEAST_FOR_TRIE: usize = 48;

/// Where a key starts and ends in a text, and its value.
pub type Found = (usize, usize, i64);

/// Splits a text at every place where a whole-word match may start or end.
static WORDS: LazyLock<Automaton> = LazyLock::new(|| Automaton::splitting(r"\w+|\W"));

impl Lexicon {
    /// The keys in `text`, from the left, taking the longest at each place and going on after it.
    /// With `whole_words`, none starts or ends between two characters that `\w` matches.
    pub fn find_all(&self, text: impl AsRef<[u8]>, whole_words: bool) -> Result<Vec<Found>> {
        let mut found = Vec::new();
        let text = Text::Utf8(text.as_ref());
        catch_out_of_memory(|| self.find_from(text, true, whole_words, &mut found))??;
        Ok(found)
    }

    /// Adds what [`Self::find_all`] finds to `found`. Unless `is_complete`, it stops before anything
    /// that more text could change. Returns the place from which a search can go on afresh.
    pub fn find_from(
        &self,
        text: Text,
        is_complete: bool,
        whole_words: bool,
        found: &mut Vec<Found>,
    ) -> Result<usize> {
        let ends = match (whole_words, self.key_type()) {
            (true, _) => Ends::Words,
            (false, Some(KeyType::Bytes)) => Ends::Units,
            (false, _) => Ends::Chars,
        };
        let limit = if is_complete {
            text.len()
        } else {
            text.len().saturating_sub(self.matcher(ends, 0)?.reach())
        };
        let mut at = 0;
        if !whole_words {
            at = self.find_inside((text, ends), limit, found)?;
        }
        // A search can take as long as a key, so with long keys there are fewer between two looks.
        let least = if self.longest_key()? > 1000 { STRETCH } else { WINDOW };
        let (mut words, mut window) = (Spans::default(), least);
        while at < limit {
            let end = text.len().min(at + window);
            let input = Input {
                text: text.slice(at..end),
                offset: at,
                is_complete: is_complete && end == text.len(),
                overlay: None,
            };
            if WORDS.scan(input, &mut Cursor::default(), &mut words, &mut ()).is_err()
                || cancel::is_requested()
            {
                return Err(Error::interrupted());
            }
            let (bounds, len) =
                (words.bounds(), words.starts().partition_point(|&start| start < limit));
            if len == 0 && end == text.len() {
                break;
            }
            (at, window) = (bounds[len], if len == 0 { 2 * window } else { least });
            reserve(found, len);
            self.matcher(ends, len)?.each(
                text,
                len,
                |word| bounds[word],
                |verdict| {
                    found.push((bounds[verdict.token], verdict.end, verdict.value));
                    at = at.max(verdict.end);
                    verdict.token
                        + bounds[verdict.token..]
                            .iter()
                            .take_while(|&&bound| bound < verdict.end)
                            .count()
                },
            )?;
        }
        Ok(at)
    }

    /// Adds the keys that start before `limit`, wherever that is, and says where it stopped.
    fn find_inside(
        &self,
        (text, ends): (Text, Ends),
        limit: usize,
        found: &mut Vec<Found>,
    ) -> Result<usize> {
        let is_fit =
            limit >= LEAST_FOR_TRIE && (ends == Ends::Chars || matches!(text, Text::Utf8(_)));
        let trie = if is_fit { self.inside.trie(self, limit)? } else { None };
        let (mut at, mut trie) = (0, trie.map(|trie| (trie, Box::default())));
        while at < limit {
            cancel::check()?;
            if let Some((trie, scratch)) = &mut trie {
                let is_stuck;
                (at, is_stuck) = trie.find((text, ends), at..limit, scratch, found);
                if !is_stuck {
                    continue;
                }
            }
            let end = limit.min(at + STRETCH);
            let mut matcher = self.matcher(ends, end - at)?;
            while at < end {
                let next = at + if ends == Ends::Units { 1 } else { text.char_at(at).1 };
                let best = matcher.longest(text, at..next)?;
                memory::extend(found, best.map(|(end, value)| (at, end, value)));
                at = best.map_or(next, |best| best.0);
            }
        }
        Ok(at)
    }
}
