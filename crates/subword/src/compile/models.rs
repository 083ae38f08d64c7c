//! Compiles the four models of `tokenizer.json`.

use crate::invalid;
use crate::models::{Bpe, BpeOptions, Model, Unigram, Unknowns, WordPiece};
use crate::spec::{self, Merges};
use crate::vocabulary::Vocabulary;
use hashbrown::HashSet;
use lexloom_core::{Result, memory};
use lexloom_tables::Batch;

/// Scores are added up over a whole word, and sums of scores below this cannot overflow.
const MAX_SCORE: f64 = 1e100;

/// Compiles `model` without the tokens in `hidden`.
pub fn compile(model: &spec::Model, hidden: &[String]) -> Result<(Vocabulary, Model)> {
    let hidden: HashSet<&str> =
        hidden.iter().map(String::as_str).filter(|token| !is_found_by_name(model, token)).collect();
    let vocabulary =
        if hidden.is_empty() { Vocabulary::of(model)? } else { visible_tokens(model, &hidden)? };
    let compiled = match model {
        spec::Model::WordPiece(model) => Model::WordPiece(WordPiece::new(&vocabulary, model)?),
        spec::Model::Bpe(model) => Model::Bpe(bpe(model, &vocabulary, &hidden)?.into()),
        spec::Model::Unigram(model) => Model::Unigram(unigram(model, &vocabulary)?),
        spec::Model::WordLevel(model) => Model::WordLevel { unk_token: model.unk_token.clone() },
        spec::Model::SentencePiece(_) | spec::Model::Tiktoken(_) => {
            unreachable!("these models are compiled by modules of their own")
        }
    };
    Ok((vocabulary, compiled))
}

/// Whether the model looks `token` up by its text in order to encode unknown characters. Such a
/// token cannot be hidden.
fn is_found_by_name(model: &spec::Model, token: &str) -> bool {
    let is_byte = token.starts_with("<0x");
    match model {
        spec::Model::WordPiece(model) => model.unk_token == token,
        spec::Model::WordLevel(model) => model.unk_token == token,
        spec::Model::Bpe(model) => {
            model.unk_token.as_deref() == Some(token) || (model.byte_fallback && is_byte)
        }
        spec::Model::Unigram(model) => model.byte_fallback && is_byte,
        spec::Model::SentencePiece(_) | spec::Model::Tiktoken(_) => false,
    }
}

/// The vocabulary in which each hidden token is the empty token, which no text matches.
fn visible_tokens(model: &spec::Model, hidden: &HashSet<&str>) -> Result<Vocabulary> {
    let (tokens, ids) = model.tokens();
    let hidden: HashSet<&[u8]> = hidden.iter().map(|token| token.as_bytes()).collect();
    let mut visible = Batch::default();
    for token in tokens.iter() {
        visible.push([if hidden.contains(token) { &[] } else { token }]);
    }
    let mut vocabulary = Vocabulary::new(&visible, ids)?;
    // Hidden tokens keep their ids, which new tokens must not get.
    vocabulary.size = tokens.len();
    Ok(vocabulary)
}

fn bpe(model: &spec::Bpe, vocabulary: &Vocabulary, hidden: &HashSet<&str>) -> Result<Bpe> {
    let options = BpeOptions {
        unk_token: model.unk_token.clone(),
        prefix: model.continuing_subword_prefix.clone().unwrap_or_default(),
        suffix: model.end_of_word_suffix.clone().unwrap_or_default(),
        fuse_unk: model.fuse_unk,
        byte_fallback: model.byte_fallback,
        ignore_merges: model.ignore_merges,
    };
    if hidden.is_empty() {
        return Bpe::with_merges(vocabulary, &model.merges.halves, options);
    }
    let mut visible = Merges::default();
    for (left, right) in model.merges.iter() {
        let merged = [left, right.get(options.prefix.len()..).unwrap_or_default()].concat();
        if ![left, right, &merged].iter().any(|token| hidden.contains(token)) {
            visible.push(left, right);
        }
    }
    Bpe::with_merges(vocabulary, &visible.halves, options)
}

fn unigram(model: &spec::Unigram, vocabulary: &Vocabulary) -> Result<Unigram> {
    if model.unk_id.is_some_and(|id| id >= vocabulary.id_limit()) {
        return Err(invalid("unk_id is not in the vocabulary"));
    }
    let scores = &model.vocab.scores;
    if let Some(id) = scores.iter().position(|score| score.is_nan() || score.abs() >= MAX_SCORE) {
        return Err(invalid(format!("the score of token {id} is {:e}", scores[id])));
    }
    let lowest = scores.iter().copied().reduce(f64::min).unwrap_or(0.0);
    let unknowns = Unknowns {
        id: model.unk_id,
        byte_ids: model.byte_fallback.then(|| vocabulary.byte_tokens()),
        is_sentencepiece: false,
    };
    // The model appends one score, for unknown characters.
    let mut copied = memory::with_capacity(scores.len() + 1);
    copied.extend_from_slice(scores);
    let (tokens, ids) = vocabulary.distinct();
    Ok(Unigram::new(tokens, ids, copied, lowest, unknowns))
}
