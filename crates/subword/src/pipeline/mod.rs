//! Turns texts into tokens.
//!
//! `schedule` divides a batch into blocks and shares them among threads. `block` takes one block
//! through the stages, the cache and the model. `details` adds offsets and word numbers to the ids.

mod block;
mod cache;
mod details;
mod numbers;
mod schedule;

pub use schedule::work_of;

use crate::added::AddedTokens;
use crate::models::Model;
use crate::stages::{self, Stage};
use crate::vocabulary::Vocabulary;
use block::Worker;
use lexloom_core::pool::Pool;

/// A compiled normalizer, pre-tokenizer and model, with the caches of the threads that run them.
pub struct Pipeline {
    pub vocabulary: Vocabulary,
    pub normalizer: Vec<Stage>,
    /// The pre-tokenizer up to its last split. All text goes through these stages.
    before_cache: Vec<Stage>,
    /// The rest of the pre-tokenizer. Only words that the cache lacks go through these.
    after_cache: Vec<Stage>,
    model: Model,
    /// Whether even the ids depend on where in its text each character came from.
    needs_origins: bool,
    pub layout: WordLayout,
    workers: Pool<Worker>,
}

/// How the pieces that reach the model relate to words and offsets.
#[derive(Clone, Copy, Default)]
pub struct WordLayout {
    /// Whether pieces that touch are parts of one word, which was split only for the cache's sake.
    pub has_split_words: bool,
    /// Whether each token's offsets reach up to the start of the next character that was kept, as
    /// SentencePiece's do. Otherwise they end after the token's own last character.
    pub is_sentencepiece: bool,
}

/// The settings of one call, which can change without compiling the pipeline again.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub added: &'a AddedTokens,
    /// Whether text that spells a special token is encoded like any other text.
    pub specials_as_text: bool,
    /// The id of the token that stands for numbers.
    pub number_id: Option<u32>,
    /// Whether offsets, word numbers and spellings are wanted besides ids.
    pub with_details: bool,
}

impl Pipeline {
    pub fn new(
        vocabulary: Vocabulary,
        normalizer: Vec<Stage>,
        pre_tokenizer: Vec<Stage>,
        model: Model,
        layout: WordLayout,
    ) -> Self {
        let mut before_cache = pre_tokenizer;
        let last_split = before_cache.iter().rposition(|stage| !stage.is_one_to_one());
        let after_cache = before_cache.split_off(last_split.map_or(0, |index| index + 1));
        Self {
            needs_origins: stages::need_origins(normalizer.iter().chain(&before_cache)),
            vocabulary,
            normalizer,
            before_cache,
            after_cache,
            model,
            layout,
            workers: Pool::default(),
        }
    }
}
