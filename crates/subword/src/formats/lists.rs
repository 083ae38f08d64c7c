//! The long lists of `tokenizer.json`, read straight into one buffer each.

use lexloom_tables::Batch;
use serde::de::{DeserializeSeed, Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use std::fmt::{self, Formatter};

/// A map from tokens to ids, or a list of tokens with scores.
#[derive(Default)]
pub struct Vocab<'a> {
    pub tokens: Batch,
    pub ids: Option<Vec<u32>>,
    pub scores: Vec<&'a RawValue>,
}

/// The two tokens of each merge.
#[derive(Default)]
pub struct Halves(pub Batch);

/// Each of these reads one item into a batch.
struct Token<'b>(&'b mut Batch);
struct ScoredToken<'b>(&'b mut Batch);
struct Merge<'b>(&'b mut Batch);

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
        let score =
            items.next_element_seed(Token(self.0))?.map(|()| items.next_element()).transpose()?;
        score.flatten().ok_or_else(|| Error::custom("a token lacks its score"))
    }
}

impl<'de> Visitor<'de> for Merge<'_> {
    type Value = ();

    fn expecting(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str("two tokens")
    }

    fn visit_str<E: Error>(self, merge: &str) -> Result<(), E> {
        let mut halves = merge.as_bytes().split(|&byte| byte == b' ');
        match (halves.next(), halves.next(), halves.next()) {
            _ if merge.starts_with("#version") => {}
            (Some(left), Some(right), None) => {
                [left, right].into_iter().for_each(|half| self.0.push([half]))
            }
            _ => return Err(E::custom("a merge must be two tokens with one space between them")),
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        (0..2).try_for_each(|_| {
            items
                .next_element_seed(Token(self.0))?
                .ok_or_else(|| Error::custom("a merge must be two tokens"))
        })
    }
}

impl<'de> Visitor<'de> for Vocab<'de> {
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

impl<'de> Visitor<'de> for Halves {
    type Value = Self;

    fn expecting(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str("a list of merges")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while items.next_element_seed(Merge(&mut self.0))?.is_some() {}
        Ok(self)
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Vocab<'a> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(Vocab::default())
    }
}

impl<'de> Deserialize<'de> for Halves {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_seq(Self::default())
    }
}
