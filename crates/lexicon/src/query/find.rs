//! All keys that occur in a text.

use super::matcher::{Matcher, TokenMatch};
use crate::boundaries::Boundaries;
use crate::cache::TrieScratch;
use crate::key::{Found, KeyType};
use crate::lexicon::Lexicon;
use lexloom_core::cancel;
use lexloom_core::memory::{self, catch_out_of_memory, reserve};
use lexloom_core::{Error, Result, Text};
use lexloom_scan::{Automaton, Input, ScanState, Spans};
use std::sync::LazyLock;

/// The code units that are split into words at a time. Their words fit in the cache.
const WINDOW: usize = 1 << 15;
/// The code units between two checks for cancellation, where each search may be slow.
const SHORT_WINDOW: usize = 1 << 9;
/// A search can take as long as the longest key, so it counts as slow if that has more bytes.
const LONG_KEY: usize = 1000;
/// A text with fewer code units is searched in less time than the trie's scratch space takes to make.
const MIN_LEN_FOR_TRIE: usize = 48;

/// Splits a text at every place where a whole-word match may start or end.
static WORDS: LazyLock<Automaton> = LazyLock::new(|| Automaton::from_static_pattern(r"\w+|\W"));

impl Lexicon {
    /// The leftmost-longest, non-overlapping occurrences of keys in `text`, with offsets in bytes.
    ///
    /// With `whole_words`, no match starts or ends between two characters that `\w` matches. The
    /// empty key is never found.
    ///
    /// ```
    /// use lexloom_lexicon::Lexicon;
    ///
    /// let animals = Lexicon::from_iter([("cat", 3)]);
    /// assert_eq!(animals.find_all("cattle, cat", true)?, [(8, 11, 3)]);
    /// assert_eq!(animals.find_all("cattle, cat", false)?, [(0, 3, 3), (8, 11, 3)]);
    /// # Ok::<(), lexloom_lexicon::Error>(())
    /// ```
    pub fn find_all(&self, text: impl AsRef<[u8]>, whole_words: bool) -> Result<Vec<Found>> {
        let text = Text::Utf8(text.as_ref());
        let options = FindOptions { whole_words, is_complete: true };
        let mut found = Vec::new();
        catch_out_of_memory(|| find_keys(self, text, options, &mut found))??;
        Ok(found)
    }
}

/// How [`find_keys`] searches.
#[derive(Clone, Copy, Debug)]
pub struct FindOptions {
    /// As for [`Lexicon::find_all`].
    pub whole_words: bool,
    /// Whether the text is all there is. If it is only the start of a stream, the search stops
    /// before any match that more text could change.
    pub is_complete: bool,
}

/// Appends to `found` what [`Lexicon::find_all`] finds in a text of any encoding. Returns the offset
/// at which the search of a stream must resume.
pub fn find_keys(
    lexicon: &Lexicon,
    text: Text,
    options: FindOptions,
    found: &mut Vec<Found>,
) -> Result<usize> {
    let boundaries = if options.whole_words {
        Boundaries::Words
    } else if lexicon.key_type() == Some(KeyType::Bytes) {
        Boundaries::Units
    } else {
        Boundaries::Chars
    };
    let mut limit = text.len();
    if !options.is_complete {
        limit = limit.saturating_sub(Matcher::new(lexicon, boundaries, 0)?.max_read_len());
    }
    if options.whole_words {
        find_whole_words(lexicon, text, options.is_complete, limit, found)
    } else {
        find_anywhere(lexicon, text, boundaries, limit, found)
    }
}

/// Appends the whole-word matches that start before `limit`, and returns where it stopped.
fn find_whole_words(
    lexicon: &Lexicon,
    text: Text,
    is_complete: bool,
    limit: usize,
    found: &mut Vec<Found>,
) -> Result<usize> {
    let usual_window =
        if lexicon.store()?.key_len_bound > LONG_KEY { SHORT_WINDOW } else { WINDOW };
    let mut window = usual_window;
    let mut words = Spans::default();
    let mut at = 0;
    while at < limit {
        let end = text.len().min(at + window);
        let input = Input {
            text: text.slice(at..end),
            offset: at,
            is_complete: is_complete && end == text.len(),
            overlay: None,
        };
        // The pattern matches every character, so only cancellation can fail the scan.
        if WORDS.scan(input, &mut ScanState::default(), &mut words, &mut ()).is_err() {
            return Err(Error::interrupted());
        }
        cancel::check()?;

        let bounds = words.bounds();
        let count = words.starts().partition_point(|&start| start < limit);
        if count == 0 && end == text.len() {
            break;
        }
        // If no word has ended, one word is longer than the window.
        window = if count == 0 { 2 * window } else { usual_window };
        at = bounds[count];

        reserve(found, count);
        let on_match = |TokenMatch { token, end, value }| {
            found.push((bounds[token], end, value));
            at = at.max(end);
            let covered_words = bounds[token..].iter().take_while(|&&start| start < end).count();
            token + covered_words
        };
        let mut matcher = Matcher::new(lexicon, Boundaries::Words, count)?;
        matcher.match_tokens(text, count, |word| bounds[word], on_match)?;
    }
    Ok(at)
}

/// Appends the matches that start before `limit`, even inside a word, and returns where it stopped.
fn find_anywhere(
    lexicon: &Lexicon,
    text: Text,
    boundaries: Boundaries,
    limit: usize,
    found: &mut Vec<Found>,
) -> Result<usize> {
    let store = lexicon.store()?;
    // A trie of byte keys can read only a text that is held as bytes.
    let suits_trie = boundaries == Boundaries::Chars || matches!(text, Text::Utf8(_));
    let mut trie_and_scratch = None;
    if limit >= MIN_LEN_FOR_TRIE
        && suits_trie
        && let Some(trie) = lexicon.key_trie.get(store, lexicon.len(), lexicon.key_type(), limit)?
    {
        trie_and_scratch = Some((trie, Box::<TrieScratch>::default()));
    }

    let mut at = 0;
    while at < limit {
        cancel::check()?;
        if let Some((trie, scratch)) = &mut trie_and_scratch {
            let window_end = trie.find_in_window(text, boundaries, at..limit, scratch, found);
            at = window_end.next;
            if !window_end.is_too_deep {
                continue;
            }
        }
        // There is no trie, or it cannot go on here, so each character is tried in turn.
        let end = limit.min(at + SHORT_WINDOW);
        let mut matcher = Matcher::new(lexicon, boundaries, end - at)?;
        while at < end {
            let width = if boundaries == Boundaries::Units { 1 } else { text.char_at(at).1 };
            match matcher.longest(text, at..at + width)? {
                Some((match_end, value)) => {
                    memory::push(found, (at, match_end, value));
                    at = match_end;
                }
                None => at += width,
            }
        }
    }
    Ok(at)
}
