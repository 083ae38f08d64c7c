//! The longest key that starts at a given place in a text.
//!
//! If the lexicon has a complete [`PrefixFilter`], the matcher looks up longer and longer strings in
//! the hash index until the filter says that no key goes on. Otherwise it searches the tree.

use crate::boundaries::Boundaries;
use crate::cache::PrefixFilter;
use crate::lexicon::Lexicon;
use crate::storage::{GROUP, Store};
use lexloom_core::text::Units;
use lexloom_core::{Result, Text, with_units};
use lexloom_tables::word_table::set_bits;
use std::ops::Range;

/// The longest key that starts with a token. It may cover later tokens too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TokenMatch {
    /// The index of the token.
    pub token: usize,
    /// The offset in the text where the key ends.
    pub end: usize,
    /// The key's value.
    pub value: i64,
}

/// Matches a lexicon's keys in texts. The empty key never matches.
pub struct Matcher<'a> {
    lexicon: &'a Lexicon,
    store: &'a Store,
    boundaries: Boundaries,
    filter: Option<&'a PrefixFilter>,
    /// Holds parts of the text as UTF-8, if the text has another encoding.
    buffer: Vec<u8>,
}

/// Tokens that are looked up together.
struct TokenGroup {
    len: usize,
    tokens: [usize; GROUP],
    /// The value of each token that is a key.
    values: [i64; GROUP],
    /// A bit for each token that is a key.
    is_key: u64,
    /// A bit for each token whose lookup is not the whole answer, because a longer key may start
    /// with it, or because a match may not end where it does.
    needs_search: u64,
}

impl<'a> Matcher<'a> {
    /// A matcher for keys that end at `boundaries`. `searches` is about how many places it will be
    /// asked about, which decides how much work it puts into the lexicon's filter first.
    #[inline]
    pub fn new(lexicon: &'a Lexicon, boundaries: Boundaries, searches: usize) -> Result<Self> {
        let store = lexicon.store()?;
        let filter = lexicon.prefix_filters.get(store, lexicon.len(), boundaries, searches)?;
        Ok(Self { lexicon, store, boundaries, filter, buffer: Vec::new() })
    }

    /// The most code units that a match reads from its start: the longest key, and the character
    /// after it.
    pub fn max_read_len(&self) -> usize {
        self.store.key_len_bound + 4
    }

    /// Whether appending to `text` could change what is found at `start`.
    pub fn needs_more(&mut self, text: Text, start: usize) -> Result<bool> {
        let rest = text.slice(start..text.len());
        if rest.len() >= self.max_read_len() {
            return Ok(false);
        }
        self.lexicon.has_prefix(rest.to_utf8(&mut self.buffer))
    }

    /// The end and the value of the longest key that starts at `range.start` and covers at least
    /// `range`, which must not be empty.
    pub fn longest(&mut self, text: Text, range: Range<usize>) -> Result<Option<(usize, i64)>> {
        let max_len = self.store.key_len_bound;
        let filter = match self.filter {
            Some(filter) if range.len() <= max_len => filter,
            _ => return self.search_tree(text, range),
        };
        if !filter.may_start_with(with_units!(text, units => units.unit(range.start))) {
            return Ok(None);
        }
        let mut longest = None;
        for end in range.end..=text.len().min(range.start + max_len) {
            if end - range.start > PrefixFilter::MAX_PREFIX_LEN {
                return Ok(self.search_tree(text, range.start..end)?.or(longest));
            }
            if !self.boundaries.allow(text, end) {
                continue;
            }
            let candidate = text.slice(range.start..end).to_utf8(&mut self.buffer);
            let hash = self.store.hasher.hash(candidate);
            if let Some(value) = self.store.get(candidate, hash)? {
                longest = Some((end, value));
            }
            if !filter.may_be_prefix(hash, candidate.len()) {
                break;
            }
        }
        Ok(longest)
    }

    /// Does as [`Self::longest`], without the filter.
    fn search_tree(&mut self, text: Text, range: Range<usize>) -> Result<Option<(usize, i64)>> {
        let start = range.start;
        let rest = text.slice(start..text.len().min(start + self.store.key_len_bound));
        if range.len() > rest.len() {
            return Ok(None);
        }
        // One very long key must not make every search convert that much text to UTF-8, so the
        // length doubles only while some key agrees with the text.
        let mut len = 32;
        while len < rest.len()
            && self.lexicon.has_prefix(rest.slice(0..len).to_utf8(&mut self.buffer))?
        {
            len *= 2;
        }
        let mut bytes = rest.slice(0..len.min(rest.len())).to_utf8(&mut self.buffer);

        // Try the keys that the text starts with, from the longest, until one ends at a boundary.
        while let Some((key, value)) = self.lexicon.longest_prefix(bytes)? {
            let is_utf8 = matches!(text, Text::Utf8(_));
            let units = if is_utf8 { key.len() } else { count_chars(key) };
            if units < range.len() {
                break;
            }
            if (is_utf8 || is_char_boundary_in_utf8(rest, key.len()))
                && self.boundaries.allow(text, start + units)
            {
                return Ok(Some((start + units, value)));
            }
            bytes = &key[..key.len() - 1];
        }
        Ok(None)
    }

    /// Does as [`Self::longest`] for each of `len` tokens in order, but in batches. Token `i` lies
    /// between the offsets `bound(i)` and `bound(i + 1)`.
    ///
    /// `on_match` is called for each key that is found, and returns the index of the next token to
    /// consider, so that it can skip those which the key covers.
    #[inline]
    pub fn match_tokens(
        &mut self,
        text: Text,
        len: usize,
        bound: impl Fn(usize) -> usize,
        mut on_match: impl FnMut(TokenMatch) -> usize,
    ) -> Result<()> {
        let mut group =
            TokenGroup { len: 0, tokens: [0; _], values: [0; _], is_key: 0, needs_search: 0 };
        let mut next = 0;
        while next < len {
            let group_end =
                with_units!(text, units => self.fill_group(units, next..len, &bound, &mut group));
            self.look_up_group(text, &bound, &mut group)?;
            for index in set_bits(group.is_key | group.needs_search) {
                let token = group.tokens[index];
                if token < next {
                    continue;
                }
                let longest = if group.needs_search >> index & 1 == 0 {
                    Some((bound(token + 1), group.values[index]))
                } else {
                    self.longest(text, bound(token)..bound(token + 1))?
                };
                if let Some((end, value)) = longest {
                    next = on_match(TokenMatch { token, end, value });
                }
            }
            next = next.max(group_end);
        }
        Ok(())
    }

    /// Fills the group with those of `tokens` whose first unit may start a key. Returns the first
    /// token that it has not looked at.
    #[inline(always)]
    fn fill_group(
        &self,
        units: impl Units,
        mut tokens: Range<usize>,
        bound: impl Fn(usize) -> usize,
        group: &mut TokenGroup,
    ) -> usize {
        let mut len = 0;
        while len < GROUP
            && let Some(token) = tokens.next()
        {
            // The token is always written, and kept by counting it, so that there is no branch.
            group.tokens[len] = token;
            let may_start =
                self.filter.is_none_or(|filter| filter.may_start_with(units.unit(bound(token))));
            len += usize::from(may_start);
        }
        let mut needs_search = 0;
        for (index, &token) in group.tokens[..len].iter().enumerate() {
            needs_search |= u64::from(!self.boundaries.allow_in(units, bound(token + 1))) << index;
        }
        group.len = len;
        group.needs_search = needs_search;
        tokens.start
    }

    /// Looks each token of the group up as a key, and marks those that a longer key may start with.
    #[inline(always)]
    fn look_up_group(
        &mut self,
        text: Text,
        bound: impl Fn(usize) -> usize,
        group: &mut TokenGroup,
    ) -> Result<()> {
        let tokens = &group.tokens[..group.len];
        let (Some(filter), Some(&first), Some(&last)) =
            (self.filter, tokens.first(), tokens.last())
        else {
            // Without a filter, a longer key may start with any token.
            group.is_key = 0;
            group.needs_search = ((1u128 << group.len) - 1) as u64;
            return Ok(());
        };

        // Get the tokens as UTF-8: in place if the text allows that, and otherwise in the buffer.
        let mut spans = [(0, 0); GROUP];
        let origin = bound(first);
        let bytes = match text.slice(origin..bound(last + 1)).as_utf8() {
            Some(bytes) => {
                for (span, &token) in spans.iter_mut().zip(tokens) {
                    *span = (bound(token) - origin, bound(token + 1) - origin);
                }
                bytes
            }
            None => {
                self.buffer.clear();
                for (span, &token) in spans.iter_mut().zip(tokens) {
                    // One unit more than the longest key is enough to tell that a token is no key.
                    let end = bound(token + 1).min(bound(token) + self.store.key_len_bound + 1);
                    let start_in_buffer = self.buffer.len();
                    text.slice(bound(token)..end).push_utf8(&mut self.buffer);
                    *span = (start_in_buffer, self.buffer.len());
                }
                &self.buffer
            }
        };

        let mut may_be_prefix = 0;
        let mut is_key = 0;
        self.store.get_group(
            group.len,
            |index| &bytes[spans[index].0..spans[index].1],
            |index, hash| {
                let (start, end) = spans[index];
                may_be_prefix |= u64::from(filter.may_be_prefix(hash, end - start)) << index;
            },
            |index, value| {
                group.values[index] = value;
                is_key |= 1 << index;
            },
        )?;
        group.needs_search |= may_be_prefix;
        group.is_key = is_key;
        Ok(())
    }
}

/// The number of characters that start in `utf8`.
fn count_chars(utf8: &[u8]) -> usize {
    utf8.iter().filter(|&&byte| byte & 0xC0 != 0x80).count()
}

/// Whether a character of `text` would end at the byte `offset` if the text were UTF-8. A key of
/// arbitrary bytes can end inside a character.
fn is_char_boundary_in_utf8(text: Text, offset: usize) -> bool {
    let mut end = 0;
    for c in text.chars() {
        // What is no `char` is a lone surrogate, which takes three bytes.
        end += char::from_u32(c).map_or(3, char::len_utf8);
        if end >= offset {
            break;
        }
    }
    end == offset
}
