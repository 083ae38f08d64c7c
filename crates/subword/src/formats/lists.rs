//! Reads the long lists of `tokenizer.json` straight into one buffer each, with no `String` for
//! each token.

use crate::spec::Merges;
use lexloom_tables::Batch;
use serde::de::{DeserializeSeed, Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use std::fmt::{self, Formatter};

/// A `vocab` field: a map from tokens to ids, or a list of tokens with scores. The scores stay text
/// until it is known how they are to be read.
#[derive(Default)]
pub struct VocabList<'a> {
    pub tokens: Batch,
    pub ids: Option<Vec<u32>>,
    pub scores: Vec<&'a RawValue>,
}

/// A `merges` field. Each merge is a list of two tokens, or in older files a string that has both.
#[derive(Default)]
pub struct MergeList(pub Merges);

// Each of these reads one item, and appends its tokens to a batch.
struct Token<'b>(&'b mut Batch);
struct ScoredToken<'b>(&'b mut Batch);
struct Merge<'b>(&'b mut Batch);

/// Lets each visitor be used as a seed, which is how Serde hands state to an item of a list.
macro_rules! seeds {
    ($($name:ident)*) => {$(
        impl<'de> DeserializeSeed<'de> for $name<'_> {
            type Value = <Self as Visitor<'de>>::Value;

            fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Self::Value, D::Error> {
                from.deserialize_any(self)
            }
        }
    )*};
}

seeds!(Token ScoredToken Merge);

impl Visitor<'_> for Token<'_> {
    type Value = ();

    fn expecting(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str("a token")
    }

    fn visit_str<E>(self, token: &str) -> Result<(), E> {
        self.0.push([token.as_bytes()]);
        Ok(())
    }
}

impl<'de> Visitor<'de> for ScoredToken<'_> {
    type Value = &'de RawValue;

    fn expecting(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str("a token and its score")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        if items.next_element_seed(Token(self.0))?.is_some()
            && let Some(score) = items.next_element()?
        {
            return Ok(score);
        }
        Err(Error::custom("a token lacks its score"))
    }
}

impl<'de> Visitor<'de> for Merge<'_> {
    type Value = ();

    fn expecting(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str("two tokens")
    }

    fn visit_str<E: Error>(self, merge: &str) -> Result<(), E> {
        // The first line of a `merges.txt` was sometimes copied along with the merges.
        if merge.starts_with("#version") {
            return Ok(());
        }
        let mut halves = merge.as_bytes().split(|&byte| byte == b' ');
        let (Some(left), Some(right), None) = (halves.next(), halves.next(), halves.next()) else {
            return Err(E::custom("a merge must be two tokens with one space between them"));
        };
        self.0.push([left]);
        self.0.push([right]);
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        for _ in 0..2 {
            if items.next_element_seed(Token(self.0))?.is_none() {
                return Err(Error::custom("a merge must be two tokens"));
            }
        }
        Ok(())
    }
}

impl<'de> Visitor<'de> for VocabList<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str("a vocabulary")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        let ids = self.ids.insert(Vec::new());
        while entries.next_key_seed(Token(&mut self.tokens))?.is_some() {
            ids.push(entries.next_value()?);
        }
        Ok(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while let Some(score) = items.next_element_seed(ScoredToken(&mut self.tokens))? {
            self.scores.push(score);
        }
        Ok(self)
    }
}

impl<'de> Visitor<'de> for MergeList {
    type Value = Self;

    fn expecting(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str("a list of merges")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while items.next_element_seed(Merge(&mut self.0.halves))?.is_some() {}
        Ok(self)
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for VocabList<'a> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(VocabList::default())
    }
}

impl<'de> Deserialize<'de> for MergeList {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_seq(Self::default())
    }
}
