//! A model's long lists. Each keeps its tokens in one buffer, because an allocation for each token
//! would take longer than all the rest of loading.

use lexloom_core::memory;
use lexloom_tables::Batch;
use std::fmt;

/// Tokens with their ids. If a token is listed twice, its later id counts.
///
/// ```
/// use lexloom_subword::spec::TokenIds;
///
/// let mut vocab: TokenIds = [("snow", 0)].into_iter().collect();
/// vocab.push("##board", 1);
/// assert_eq!(vocab.iter().last(), Some(("##board", 1)));
/// ```
#[derive(Clone, Default)]
pub struct TokenIds {
    pub(crate) tokens: Batch,
    pub(crate) ids: Vec<u32>,
}

/// Tokens with their scores, which are log probabilities. A token's id is its index.
///
/// ```
/// use lexloom_subword::spec::TokenScores;
///
/// let vocab: TokenScores = [("<unk>", 0.0), ("snow", -2.5)].into_iter().collect();
/// assert_eq!(vocab.iter().nth(1), Some(("snow", -2.5)));
/// ```
#[derive(Clone, Default)]
pub struct TokenScores {
    pub(crate) tokens: Batch,
    pub(crate) scores: Vec<f64>,
}

/// The pairs of tokens that BPE merges. An earlier pair is merged before a later one.
///
/// ```
/// use lexloom_subword::spec::Merges;
///
/// let merges: Merges = [("s", "n"), ("sn", "o")].into_iter().collect();
/// assert_eq!(merges.len(), 2);
/// ```
#[derive(Clone, Default)]
pub struct Merges {
    /// The left token of each merge, and then its right one.
    pub(crate) halves: Batch,
}

fn text(token: &[u8]) -> &str {
    str::from_utf8(token).expect("only UTF-8 is put into these lists")
}

impl TokenIds {
    /// Appends a token.
    pub fn push(&mut self, token: impl AsRef<str>, id: u32) {
        self.tokens.push([token.as_ref().as_bytes()]);
        memory::push(&mut self.ids, id);
    }

    /// The tokens and their ids, in the order in which they were listed.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, u32)> {
        self.tokens.iter().map(text).zip(self.ids.iter().copied())
    }
}

impl TokenScores {
    /// Appends a token, which gets the next id.
    pub fn push(&mut self, token: impl AsRef<str>, score: f64) {
        self.tokens.push([token.as_ref().as_bytes()]);
        memory::push(&mut self.scores, score);
    }

    /// The tokens and their scores, in the order of their ids.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, f64)> {
        self.tokens.iter().map(text).zip(self.scores.iter().copied())
    }
}

impl Merges {
    /// Appends a merge.
    pub fn push(&mut self, left: impl AsRef<str>, right: impl AsRef<str>) {
        self.halves.push([left.as_ref().as_bytes()]);
        self.halves.push([right.as_ref().as_bytes()]);
    }

    /// The left and the right token of each merge, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &str)> {
        let half = |index| text(self.halves.get(index));
        (0..self.halves.len() / 2).map(move |merge| (half(2 * merge), half(2 * merge + 1)))
    }
}

/// Gives a list of pairs what follows from its `push` and `iter`.
macro_rules! list_of_pairs {
    ($list:ident, $second:ty) => {
        impl $list {
            /// The number of entries.
            pub fn len(&self) -> usize {
                self.iter().len()
            }

            /// Whether there are no entries.
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }
        }

        impl<S: AsRef<str>> Extend<(S, $second)> for $list {
            fn extend<I: IntoIterator<Item = (S, $second)>>(&mut self, entries: I) {
                for (first, second) in entries {
                    self.push(first, second);
                }
            }
        }

        impl<S: AsRef<str>> FromIterator<(S, $second)> for $list {
            fn from_iter<I: IntoIterator<Item = (S, $second)>>(entries: I) -> Self {
                let mut list = Self::default();
                list.extend(entries);
                list
            }
        }

        impl PartialEq for $list {
            fn eq(&self, other: &Self) -> bool {
                self.iter().eq(other.iter())
            }
        }

        impl fmt::Debug for $list {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_list().entries(self.iter()).finish()
            }
        }
    };
}

list_of_pairs!(TokenIds, u32);
list_of_pairs!(TokenScores, f64);
list_of_pairs!(Merges, S);
