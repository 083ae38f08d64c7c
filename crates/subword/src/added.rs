//! Tokens that are taken out of the text before the model sees it.

use crate::invalid;
use crate::pieces::{Buffer, Pieces};
use crate::vocabulary::Vocabulary;
use aho_corasick::{AhoCorasick, MatchKind};
use hashbrown::{HashMap, HashSet};
use lexloom_core::memory;
use lexloom_core::text::{Units, Utf8};
use lexloom_core::{Error, Result};
use lexloom_scan::is_word_char;
use lexloom_tables::words::Span;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::OnceLock;

/// A token that is found in the text as it is written.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub struct AddedToken {
    /// Its text.
    pub content: String,
    /// Whether it counts only with no word character on either side.
    pub single_word: bool,
    /// Whether it takes in the white space before it.
    pub lstrip: bool,
    /// Whether it takes in the white space after it.
    pub rstrip: bool,
    /// Whether it is looked for after normalizing, in its own normal form.
    pub normalized: bool,
    /// Whether decoding may skip it.
    pub special: bool,
}

impl AddedToken {
    /// An ordinary token.
    pub fn new(content: impl Into<String>) -> Self {
        Self { content: content.into(), normalized: true, ..Self::default() }
    }

    /// A special token.
    pub fn special(content: impl Into<String>) -> Self {
        Self { content: content.into(), special: true, ..Self::default() }
    }
}

/// An added token with what earlier changes have left on it, as in `tokenizers`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AddedState {
    /// Its id.
    pub id: u32,
    /// The token as it was last added.
    pub token: AddedToken,
    /// What its id decodes as. A token that is added again keeps its earlier normal form.
    pub normal_form: String,
    /// Whether it was ever added as a special token. It then stays one.
    pub was_special: bool,
}

#[derive(Clone)]
pub struct Entry {
    pub token: AddedToken,
    /// What is looked for, and what is decoded.
    pub pattern: String,
}

#[derive(Clone)]
struct Finder {
    patterns: AhoCorasick,
    ids: Vec<u32>,
}

#[derive(Clone, Default)]
pub struct AddedTokens {
    pub by_id: BTreeMap<u32, Entry>,
    ids: HashMap<String, u32>,
    specials: HashSet<String>,
    /// Further spellings of ids, which only tiktoken has.
    aliases: Vec<(String, u32)>,
    /// For raw and for normalized text. They wait, since tokens are often added one at a time.
    finders: [OnceLock<Result<Option<Finder>>>; 2],
}

impl AddedTokens {
    pub fn id(&self, content: &str) -> Option<u32> {
        self.ids.get(content).copied()
    }

    pub fn is_special(&self, content: &str) -> bool {
        self.specials.contains(content)
    }

    /// The id that `content` has, or else the next free one.
    pub fn id_for(&self, content: &str, vocabulary: &Vocabulary) -> u32 {
        let next =
            || self.by_id.last_key_value().map_or(0, |(id, _)| id + 1).max(vocabulary.size as u32);
        self.id(content).or_else(|| vocabulary.id(content)).unwrap_or_else(next)
    }

    /// Says whether that changed anything. `normal` is the token's normal form, if it has another.
    pub fn insert(&mut self, id: u32, token: AddedToken, normal: Option<String>) -> bool {
        let old = self.by_id.get(&id);
        if token.content.is_empty() || old.is_some_and(|old| old.token == token) {
            return false;
        }
        if old.is_some_and(|old| old.token.content != token.content) {
            self.aliases.extend(
                self.ids.insert(token.content.clone(), id).is_none().then_some((token.content, id)),
            );
            self.finders = Default::default();
            return true;
        }
        // As in `tokenizers`, a token that is added again keeps its normal form, and stays special.
        let kept =
            old.filter(|old| old.pattern != old.token.content).map(|old| old.pattern.clone());
        let pattern = normal.or(kept).unwrap_or_else(|| token.content.clone());
        self.specials.extend(token.special.then(|| token.content.clone()));
        self.ids.insert(token.content.clone(), id);
        self.by_id.insert(id, Entry { token, pattern });
        self.finders = Default::default();
        true
    }

    pub fn states(&self) -> impl Iterator<Item = AddedState> {
        self.by_id.iter().map(|(&id, Entry { token, pattern })| AddedState {
            id,
            token: token.clone(),
            normal_form: pattern.clone(),
            was_special: self.is_special(&token.content),
        })
    }

    /// Just these tokens, and the further spellings that their ids have here.
    pub fn restored(&self, states: Vec<AddedState>) -> Self {
        let mut all = Self::default();
        for AddedState { id, token, normal_form, was_special } in states {
            all.specials.extend(was_special.then(|| token.content.clone()));
            all.ids.insert(token.content.clone(), id);
            all.by_id.insert(id, Entry { token, pattern: normal_form });
        }
        for (content, id) in &self.aliases {
            if all.by_id.contains_key(id) {
                all.ids.insert(content.clone(), *id);
                all.aliases.push((content.clone(), *id));
            }
        }
        all
    }

    fn finder(&self, is_normalized: bool) -> Result<Option<&Finder>> {
        let build = || {
            let entries =
                self.by_id.iter().filter(|(_, entry)| entry.token.normalized == is_normalized);
            let patterns = entries.map(|(&id, entry)| {
                (if is_normalized { &entry.pattern } else { &entry.token.content }, id)
            });
            let aliases = self.aliases.iter().filter(|_| !is_normalized);
            let (patterns, ids): (Vec<_>, Vec<_>) = patterns
                .chain(aliases.map(|(content, id)| (content, *id)))
                .filter(|(pattern, _)| !pattern.is_empty())
                .unzip();
            // The automaton has up to a state for each byte, and building it cannot fail safely.
            memory::require(patterns.iter().map(|pattern: &&String| 48 * pattern.len()).sum());
            let build =
                || AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(patterns);
            let patterns = (!ids.is_empty())
                .then(build)
                .transpose()
                .map_err(|error| invalid(error.to_string()))?;
            Ok(patterns.map(|patterns| Finder { patterns, ids }))
        };
        self.finders[usize::from(is_normalized)]
            .get_or_init(build)
            .as_ref()
            .map(Option::as_ref)
            .map_err(Error::clone)
    }

    /// Takes out the tokens of one kind. Special ones stay text if `keeps_specials`.
    #[inline]
    pub fn extract(
        &self,
        pieces: &mut Pieces,
        is_normalized: bool,
        keeps_specials: bool,
    ) -> Result<()> {
        let Some(finder) = self.finder(is_normalized)? else { return Ok(()) };
        if !finder.patterns.is_match(&pieces.text.bytes) {
            return Ok(());
        }
        pieces.extract(|text, span, found| {
            self.find(finder, text, span, keeps_specials, found);
            Ok(())
        })
    }

    fn find(
        &self,
        finder: &Finder,
        text: &Buffer,
        span: Span,
        keeps_specials: bool,
        found: &mut Vec<(u32, Span)>,
    ) {
        let units = Utf8(text.get(span));
        let is_space = |&(c, _): &(u32, usize)| char::from_u32(c).is_some_and(char::is_whitespace);
        let before = |at: usize| (at > 0).then(|| units.char_before(at));
        let after = |at: usize| (at < units.end()).then(|| units.char_at(at));
        // Where the last token ended, and the last run of white space that one took in.
        let (mut done, mut blank_end) = (0, 0);
        for matched in finder.patterns.find_iter(units.0) {
            let id = finder.ids[matched.pattern()];
            let (token, mut start, mut end) =
                (&self.by_id[&id].token, matched.start(), matched.end());
            let is_in_word =
                || before(start).into_iter().chain(after(end)).any(|(c, _)| is_word_char(c));
            if (keeps_specials && self.is_special(&token.content))
                || (token.single_word && is_in_word())
            {
                continue;
            }
            if token.lstrip {
                while let Some((_, width)) = before(start).filter(|c| start > done && is_space(c)) {
                    start -= width;
                }
                start = start.max(done);
            }
            if token.rstrip {
                end = end.max(blank_end);
                while let Some((_, width)) = after(end).filter(is_space) {
                    end += width;
                }
                blank_end = end;
            }
            if start < end {
                memory::push(found, (id, (span.0 + start as u32, span.0 + end as u32)));
                done = end;
            }
        }
    }
}
