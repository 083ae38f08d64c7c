//! The longest key at a place in a text.

use super::prefix_filter::Filter;
use crate::Lexicon;
use crate::storage::{GROUP, Storage};
use lexloom_core::text::Units;
use lexloom_core::{Result, Text, with_units};
use lexloom_scan::is_word_char;
use std::ops::Range;

/// Where in a text a key may end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ends {
    /// After any character, but not between two that `\w` matches.
    Words,
    /// After any character.
    Chars,
    /// After any unit.
    Units,
}

impl Ends {
    #[inline]
    pub(super) fn allows(self, text: Text, at: usize) -> bool {
        with_units!(text, units => self.allows_in(units, at))
    }

    #[inline(always)]
    fn allows_in(self, units: impl Units, at: usize) -> bool {
        if self == Self::Units || at == units.end() {
            return true;
        }
        let (before, after) = (units.unit(at - 1), units.unit(at));
        if before | after < 128 {
            return (self == Self::Chars) | !(is_word_char(before) & is_word_char(after));
        }
        units.floor_boundary(at) == at
            && (self == Self::Chars
                || !is_word_char(units.char_at(at).0)
                || !is_word_char(units.char_before(at).0))
    }
}

/// What the keys make of a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Verdict {
    /// The token's index.
    pub token: usize,
    /// Where the longest key that starts with the token ends.
    pub end: usize,
    /// That key's value.
    pub value: i64,
}

/// Matches a lexicon's keys in texts. The empty key never matches.
pub struct Matcher<'a> {
    lexicon: &'a Lexicon,
    storage: &'a Storage,
    ends: Ends,
    filter: Option<&'a Filter>,
    /// The UTF-8 of texts that are held in another form.
    buffer: Vec<u8>,
}

impl Lexicon {
    /// A matcher that will be asked about some `places` places.
    #[inline]
    pub fn matcher(&self, ends: Ends, places: usize) -> Result<Matcher<'_>> {
        let filter = self.prefixes.filter(self, ends, places)?;
        Ok(Matcher { lexicon: self, storage: self.storage()?, ends, filter, buffer: Vec::new() })
    }
}

impl Matcher<'_> {
    /// The most units that a match reads from its start: the longest key, and a character more.
    pub fn reach(&self) -> usize {
        self.storage.longest + 4
    }

    /// Whether more text could change what is found at `start`.
    pub fn needs_more(&mut self, text: Text, start: usize) -> Result<bool> {
        let rest = text.slice(start..text.len());
        Ok(rest.len() < self.reach() && self.lexicon.has_prefix(rest.to_utf8(&mut self.buffer))?)
    }

    /// The end and value of the longest key that starts with the non-empty `range` of `text`.
    pub fn longest(&mut self, text: Text, range: Range<usize>) -> Result<Option<(usize, i64)>> {
        let Some(filter) = self.filter.filter(|_| range.len() <= self.storage.longest) else {
            return self.search_tree(text, range);
        };
        if !filter.may_start(with_units!(text, units => units.unit(range.start))) {
            return Ok(None);
        }
        let mut best = None;
        for end in range.end..=text.len().min(range.start + self.storage.longest) {
            if end - range.start > Filter::REACH {
                return Ok(self.search_tree(text, range.start..end)?.or(best));
            }
            if self.ends.allows(text, end) {
                let key = text.slice(range.start..end).to_utf8(&mut self.buffer);
                let hash = self.storage.hasher.hash(key);
                best = self.storage.get(key, hash)?.map(|value| (end, value)).or(best);
                if !filter.may_go_on(hash, key.len()) {
                    break;
                }
            }
        }
        Ok(best)
    }

    fn search_tree(&mut self, text: Text, range: Range<usize>) -> Result<Option<(usize, i64)>> {
        let rest = text.slice(range.start..text.len().min(range.start + self.storage.longest));
        if range.len() > rest.len() {
            return Ok(None);
        }
        // Convert no more of the text than some key agrees with.
        let mut len = 32;
        while len < rest.len()
            && self.lexicon.has_prefix(rest.slice(0..len).to_utf8(&mut self.buffer))?
        {
            len *= 2;
        }
        let mut bytes = rest.slice(0..len.min(rest.len())).to_utf8(&mut self.buffer);
        while let Some((key, value)) = self.lexicon.longest_prefix(bytes)? {
            let starts_char = |byte: &u8| byte & 0xC0 != 0x80;
            let (units, is_whole) = match text {
                Text::Utf8(_) => (key.len(), true),
                _ => (
                    key.iter().filter(|byte| starts_char(byte)).count(),
                    self.is_whole(text, range.start, key),
                ),
            };
            if units < range.len() {
                break;
            }
            if is_whole && self.ends.allows(text, range.start + units) {
                return Ok(Some((range.start + units, value)));
            }
            bytes = &key[..key.len() - 1];
        }
        Ok(None)
    }

    /// Whether `key`, which the UTF-8 of `text` has at `start`, ends with a whole character.
    fn is_whole(&self, text: Text, start: usize, key: &[u8]) -> bool {
        let width = |c: u32| char::from_u32(c).map_or(3, char::len_utf8);
        let mut ends = text
            .slice(start..text.len())
            .chars()
            .scan(0, |len, c| Some(*len + width(c)).inspect(|&end| *len = end));
        ends.find(|&end| end >= key.len()) == Some(key.len())
    }

    /// Does as [`Self::longest`] for each of `len` tokens, in order, where token `i` lies between
    /// `bound(i)` and `bound(i + 1)`. `take` hears of each key, and says which token to go on from.
    #[inline]
    pub fn each(
        &mut self,
        text: Text,
        len: usize,
        bound: impl Fn(usize) -> usize,
        mut take: impl FnMut(Verdict) -> usize,
    ) -> Result<()> {
        let (mut next, mut group) =
            (0, Group { len: 0, tokens: [0; _], values: [0; _], found: 0, unsure: 0 });
        while next < len {
            let mut from = next;
            next = with_units!(text, units => self.gather(units, next..len, &bound, &mut group));
            self.look_up(text, &bound, &mut group)?;
            let mut open = group.found | group.unsure;
            while open != 0 {
                let at = open.trailing_zeros() as usize;
                let token = group.tokens[at];
                open &= open - 1;
                let best = match group.unsure >> at & 1 {
                    _ if token < from => None,
                    0 => Some((bound(token + 1), group.values[at])),
                    _ => self.longest(text, bound(token)..bound(token + 1))?,
                };
                from = best.map_or(from, |(end, value)| take(Verdict { token, end, value }));
            }
            next = next.max(from);
        }
        Ok(())
    }

    /// Fills the group with tokens that a key may start with, and says where it stopped.
    #[inline(always)]
    fn gather(
        &self,
        units: impl Units,
        mut tokens: Range<usize>,
        bound: impl Fn(usize) -> usize,
        group: &mut Group,
    ) -> usize {
        let (mut len, mut unsure) = (0, 0);
        while len < GROUP
            && let Some(token) = tokens.next()
        {
            group.tokens[len] = token;
            len += usize::from(
                self.filter.is_none_or(|filter| filter.may_start(units.unit(bound(token)))),
            );
        }
        for (at, &token) in group.tokens[..len].iter().enumerate() {
            unsure |= u64::from(!self.ends.allows_in(units, bound(token + 1))) << at;
        }
        (group.len, group.unsure) = (len, unsure);
        tokens.start
    }

    /// Looks each token up as a key, and marks those that a longer key may start with.
    #[inline(always)]
    fn look_up(
        &mut self,
        text: Text,
        bound: impl Fn(usize) -> usize,
        group: &mut Group,
    ) -> Result<()> {
        let tokens = &group.tokens[..group.len];
        let (Some(filter), [first, ..], [.., last]) = (self.filter, tokens, tokens) else {
            group.found = 0;
            group.unsure = ((1u128 << group.len) - 1) as u64;
            return Ok(());
        };
        let mut places = [(0, 0); GROUP];
        let origin = bound(*first);
        let bytes = match text.slice(origin..bound(last + 1)).as_utf8() {
            Some(bytes) => {
                places.iter_mut().zip(tokens).for_each(|(place, &token)| {
                    *place = (bound(token) - origin, bound(token + 1) - origin)
                });
                bytes
            }
            None => {
                self.buffer.clear();
                for (place, &token) in places.iter_mut().zip(tokens) {
                    let (start, end) = (
                        self.buffer.len(),
                        bound(token + 1).min(bound(token) + self.storage.longest + 1),
                    );
                    text.slice(bound(token)..end).push_utf8(&mut self.buffer);
                    *place = (start, self.buffer.len());
                }
                &self.buffer
            }
        };
        let key = |at: usize| &bytes[places[at].0..places[at].1];
        let (mut unsure, mut found) = (0, 0);
        let check = |at: usize, hash| {
            unsure |= u64::from(filter.may_go_on(hash, places[at].1 - places[at].0)) << at
        };
        self.storage.get_group(group.len, key, check, |at, value| {
            group.values[at] = value;
            found |= 1 << at;
        })?;
        (group.unsure, group.found) = (group.unsure | unsure, found);
        Ok(())
    }
}

/// Tokens that are looked up together.
struct Group {
    len: usize,
    tokens: [usize; GROUP],
    values: [i64; GROUP],
    /// A bit for each token that is a key, and for each that needs a closer look.
    found: u64,
    unsure: u64,
}
