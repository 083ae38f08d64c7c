//! Added tokens: which there are, and finding them in the text before the model sees it.

use crate::invalid;
use crate::pieces::{Buffer, Pieces};
use crate::spec::{AddedToken, TokenizerSpec};
use crate::vocabulary::Vocabulary;
use aho_corasick::{AhoCorasick, MatchKind};
use hashbrown::{HashMap, HashSet};
use lexloom_core::memory;
use lexloom_core::text::{Units, Utf8};
use lexloom_core::{Error, Result};
use lexloom_scan::is_word_char;
use lexloom_tables::word_table::Span;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::OnceLock;

/// An added token with its history. In `tokenizers`, adding a token again with other flags does not
/// undo everything that the earlier flags did, and `tokenizer.json` does not record what remains.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct AddedState {
    /// The token's id.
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
    /// What the id decodes as, and what is looked for in normalized text.
    pub normal_form: String,
}

/// The two points at which added tokens are looked for.
#[derive(Clone, Copy, PartialEq)]
pub enum Pass {
    Raw,
    Normalized,
}

/// Finds the added tokens of one [`Pass`].
#[derive(Clone)]
struct TokenMatcher {
    automaton: AhoCorasick,
    /// The id of each of the automaton's patterns.
    ids: Vec<u32>,
}

#[derive(Clone, Default)]
pub struct AddedTokens {
    pub by_id: BTreeMap<u32, Entry>,
    ids: HashMap<String, u32>,
    /// The text of each token that was ever special.
    specials: HashSet<String>,
    /// Further spellings of ids. tiktoken lets two special tokens share an id.
    pub aliases: Vec<(String, u32)>,
    /// One for each pass. They are built on first use, since tokens are often added one at a time.
    matchers: [OnceLock<Result<Option<TokenMatcher>>>; 2],
}

/// The id that each added token of `spec` gets when it is read from a `tokenizer.json`.
///
/// A reader ignores the ids in the file, so this fails if `spec` fixes any other id.
pub fn ids_when_read(spec: &TokenizerSpec) -> Result<Vec<u32>> {
    let vocabulary = Vocabulary::of(&spec.model)?;
    let mut added = AddedTokens::default();
    let mut ids = Vec::new();
    for entry in &spec.added_tokens {
        let content = &entry.token.content;
        let id = added.id_for(content, &vocabulary);
        if let Some(fixed) = entry.id.filter(|&fixed| fixed != id) {
            return Err(crate::invalid(format!(
                "the added token {content:?} has the id {fixed}, but would be read back from \
                 tokenizer.json as {id}"
            )));
        }
        added.insert(id, entry.token.clone(), None);
        ids.push(id);
    }
    Ok(ids)
}

impl AddedTokens {
    pub fn id(&self, content: &str) -> Option<u32> {
        self.ids.get(content).copied()
    }

    pub fn is_special(&self, content: &str) -> bool {
        self.specials.contains(content)
    }

    /// One more than the greatest id.
    pub fn id_limit(&self) -> u32 {
        self.by_id.last_key_value().map_or(0, |(id, _)| id.saturating_add(1))
    }

    /// The id that `content` has, or else the next free one.
    pub fn id_for(&self, content: &str, vocabulary: &Vocabulary) -> u32 {
        let known = self.id(content).or_else(|| vocabulary.id(content));
        known.unwrap_or_else(|| self.id_limit().max(vocabulary.size as u32))
    }

    /// Adds a token or changes its flags, and says whether that changed anything. `normal_form` is
    /// given if it differs from the token's text.
    pub fn insert(&mut self, id: u32, token: AddedToken, normal_form: Option<String>) -> bool {
        let old = self.by_id.get(&id);
        if token.content.is_empty() || old.is_some_and(|old| old.token == token) {
            return false;
        }
        self.matchers = Default::default();
        if old.is_some_and(|old| old.token.content != token.content) {
            if self.ids.insert(token.content.clone(), id).is_none() {
                self.aliases.push((token.content, id));
            }
            return true;
        }
        // As in `tokenizers`, a token that is added again keeps its normal form, and stays special.
        let normal_form = normal_form
            .or_else(|| old.map(|old| old.normal_form.clone()))
            .unwrap_or_else(|| token.content.clone());
        if token.special {
            self.specials.insert(token.content.clone());
        }
        self.ids.insert(token.content.clone(), id);
        self.by_id.insert(id, Entry { token, normal_form });
        true
    }

    pub fn states(&self) -> impl Iterator<Item = AddedState> {
        self.by_id.iter().map(|(&id, entry)| AddedState {
            id,
            token: entry.token.clone(),
            normal_form: entry.normal_form.clone(),
            was_special: self.is_special(&entry.token.content),
        })
    }

    /// A set of just the tokens in `states`, with the aliases that their ids have here.
    pub fn with_states(&self, states: Vec<AddedState>) -> Self {
        let mut added = Self::default();
        for AddedState { id, token, normal_form, was_special } in states {
            if was_special {
                added.specials.insert(token.content.clone());
            }
            added.ids.insert(token.content.clone(), id);
            added.by_id.insert(id, Entry { token, normal_form });
        }
        for (content, id) in &self.aliases {
            if added.by_id.contains_key(id) {
                added.ids.insert(content.clone(), *id);
                added.aliases.push((content.clone(), *id));
            }
        }
        added
    }

    /// Gives nothing if the pass has no tokens to find.
    fn build_matcher(&self, pass: Pass) -> Result<Option<TokenMatcher>> {
        let mut patterns: Vec<(&str, u32)> = Vec::new();
        for (&id, entry) in &self.by_id {
            match pass {
                Pass::Raw if !entry.token.normalized => patterns.push((&entry.token.content, id)),
                Pass::Normalized if entry.token.normalized => {
                    patterns.push((&entry.normal_form, id));
                }
                _ => {}
            }
        }
        if pass == Pass::Raw {
            patterns.extend(self.aliases.iter().map(|(content, id)| (content.as_str(), *id)));
        }
        patterns.retain(|(text, _)| !text.is_empty());
        if patterns.is_empty() {
            return Ok(None);
        }
        // The automaton has up to a state for each byte, and building it aborts if memory runs out.
        let bytes: usize = patterns.iter().map(|(text, _)| text.len()).sum();
        memory::require(bytes.saturating_mul(48));
        let automaton = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostLongest)
            .build(patterns.iter().map(|(text, _)| text))
            .map_err(|error| invalid(error.to_string()))?;
        Ok(Some(TokenMatcher { automaton, ids: patterns.iter().map(|&(_, id)| id).collect() }))
    }

    /// Takes the tokens of one pass out of `pieces`. With `specials_as_text`, special ones stay in.
    #[inline]
    pub fn extract(&self, pieces: &mut Pieces, pass: Pass, specials_as_text: bool) -> Result<()> {
        let matcher = self.matchers[pass as usize].get_or_init(|| self.build_matcher(pass));
        let Some(matcher) = matcher.as_ref().map_err(Error::clone)? else { return Ok(()) };
        // Most blocks have no added token, and one search of the whole buffer shows that.
        if !matcher.automaton.is_match(&pieces.text.bytes) {
            return Ok(());
        }
        pieces.extract(|text, span, found| {
            self.find(matcher, text, span, specials_as_text, found);
            Ok(())
        })
    }

    /// Appends the id and the span of each token in one piece.
    fn find(
        &self,
        matcher: &TokenMatcher,
        text: &Buffer,
        piece: Span,
        specials_as_text: bool,
        found: &mut Vec<(u32, Span)>,
    ) {
        let units = Utf8(text.get(piece));
        // These give a character and its width in bytes.
        let before = |at: usize| (at > 0).then(|| units.char_before(at));
        let after = |at: usize| (at < units.end()).then(|| units.char_at(at));
        let is_space = |&(c, _): &(u32, usize)| char::from_u32(c).is_some_and(char::is_whitespace);
        let mut previous_end = 0;
        // Remembering where the last stripped run ended keeps a long run from being read again.
        let mut stripped_end = 0;
        for matched in matcher.automaton.find_iter(units.0) {
            let id = matcher.ids[matched.pattern()];
            let token = &self.by_id[&id].token;
            let (mut start, mut end) = (matched.start(), matched.end());
            if specials_as_text && self.is_special(&token.content) {
                continue;
            }
            if token.single_word
                && before(start).into_iter().chain(after(end)).any(|(c, _)| is_word_char(c))
            {
                continue;
            }
            if token.lstrip {
                while start > previous_end
                    && let Some((_, width)) = before(start).filter(is_space)
                {
                    start -= width;
                }
                start = start.max(previous_end);
            }
            if token.rstrip {
                end = end.max(stripped_end);
                while let Some((_, width)) = after(end).filter(is_space) {
                    end += width;
                }
                stripped_end = end;
            }
            if start < end {
                memory::push(found, (id, (piece.0 + start as u32, piece.0 + end as u32)));
                previous_end = end;
            }
        }
    }
}
