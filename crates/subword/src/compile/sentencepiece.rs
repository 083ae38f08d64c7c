//! Compiles a SentencePiece model, with its own normalizer and decoder.

use super::{Compiled, split_at_spaces};
use crate::decode::{Detokenizer, SentencePieceDecoder};
use crate::invalid;
use crate::models::{Bpe, BpeOptions, Model, Unigram, Unknowns};
use crate::pipeline::{Pipeline, WordLayout};
use crate::spec::{PieceKind, SentencePiece, SentencePieceAlgorithm, SentencePieceRules};
use crate::stages::{Charsmap, SentencePieceNormalizer, Stage, StagesBuilder};
use crate::vocabulary::Vocabulary;
use lexloom_core::Result;
use lexloom_tables::Batch;
use lexloom_tables::trie::Trie;
use lexloom_tables::word_table::ABSENT;

pub fn compile(spec: &SentencePiece) -> Result<Compiled> {
    let vocabulary = Vocabulary::new(&spec.pieces.tokens, None)?;
    check_pieces(spec)?;
    let unknowns = unknowns(spec, &vocabulary)?;
    let model = match spec.algorithm {
        SentencePieceAlgorithm::Unigram => Model::Unigram(unigram(spec, unknowns)),
        SentencePieceAlgorithm::Bpe => Model::Bpe(bpe(spec, &vocabulary, unknowns)?.into()),
    };

    let is_suffix = spec.treat_whitespace_as_suffix;
    let (symbols, symbol_ids) = select(spec, &[PieceKind::UserDefined]);
    let symbols = (!symbols.is_empty()).then(|| Trie::new(&symbols, &symbol_ids, |_, _, _| {}));
    let stage = Stage::SentencePiece(normalizer(&spec.normalizer, symbols, is_suffix)?.into());

    let mut splits = StagesBuilder::default();
    let space = if spec.normalizer.escape_whitespaces { '▁' } else { ' ' };
    let layout = WordLayout {
        has_split_words: split_at_spaces(&mut splits, &model, &vocabulary, space, is_suffix)?,
        is_sentencepiece: true,
    };
    Ok(Compiled {
        pipeline: Pipeline::new(vocabulary, vec![stage], splits.finish()?, model, layout),
        detokenizer: Detokenizer::SentencePiece(decoder(spec)?.into()),
    })
}

fn check_pieces(spec: &SentencePiece) -> Result<()> {
    if spec.kinds.len() != spec.pieces.len() {
        return Err(invalid("a SentencePiece model needs one kind for each piece"));
    }
    for (id, piece) in spec.pieces.tokens.iter().enumerate() {
        if piece.is_empty() || !score(spec, id as u32).is_finite() {
            return Err(invalid(format!("piece {id} has no text, or no finite score")));
        }
    }
    Ok(())
}

/// SentencePiece keeps its scores in single precision.
fn score(spec: &SentencePiece, id: u32) -> f32 {
    spec.pieces.scores[id as usize] as f32
}

fn ids_of(spec: &SentencePiece, kinds: &[PieceKind]) -> impl Iterator<Item = u32> {
    (0..spec.kinds.len() as u32).filter(move |&id| kinds.contains(&spec.kinds[id as usize]))
}

/// The texts and the ids of the pieces that have one of `kinds`.
fn select(spec: &SentencePiece, kinds: &[PieceKind]) -> (Batch, Vec<u32>) {
    let ids: Vec<u32> = ids_of(spec, kinds).collect();
    let mut texts = Batch::default();
    for &id in &ids {
        texts.push([spec.pieces.tokens.get(id as usize)]);
    }
    (texts, ids)
}

fn unknowns(spec: &SentencePiece, vocabulary: &Vocabulary) -> Result<Unknowns> {
    let id = ids_of(spec, &[PieceKind::Unknown]).next();
    let byte_ids = spec.byte_fallback.then(|| vocabulary.byte_tokens());
    let covers_every_text = match &byte_ids {
        Some(byte_ids) => !byte_ids.contains(&ABSENT),
        None => id.is_some(),
    };
    if !covers_every_text {
        return Err(invalid(
            "this is not a whole SentencePiece model: it lacks the unknown piece, or the piece of a byte",
        ));
    }
    Ok(Unknowns { id, byte_ids, is_sentencepiece: true })
}

fn unigram(spec: &SentencePiece, unknowns: Unknowns) -> Unigram {
    let mut scores = Vec::with_capacity(spec.kinds.len() + 1);
    for (id, piece) in (0..).zip(spec.pieces.tokens.iter()) {
        scores.push(f64::from(match spec.kinds[id as usize] {
            // SentencePiece gives these a bonus for their length, so that they are always chosen.
            PieceKind::UserDefined => (0.1 * (piece.len() - 1) as f64) as f32,
            _ => score(spec, id),
        }));
    }
    let normal_scores = ids_of(spec, &[PieceKind::Normal]).map(|id| score(spec, id));
    let lowest = normal_scores.fold(f32::MAX, f32::min);
    let (tokens, ids) = select(spec, &[PieceKind::Normal, PieceKind::UserDefined]);
    Unigram::new(&tokens, &ids, scores, lowest.into(), unknowns)
}

fn bpe(spec: &SentencePiece, vocabulary: &Vocabulary, unknowns: Unknowns) -> Result<Bpe> {
    // SentencePiece merges into an unused piece, and afterwards takes it apart again.
    let is_symbol = |text: &str| text.chars().nth(1).is_none() || vocabulary.id(text).is_some();
    for id in ids_of(spec, &[PieceKind::Unused]) {
        let piece = vocabulary.token(id).unwrap_or_default();
        let mut cuts = piece.char_indices().skip(1).map(|(at, _)| piece.split_at(at));
        if cuts.any(|(left, right)| is_symbol(left) && is_symbol(right)) {
            return Err(invalid(format!(
                "BPE models with unused pieces, such as {piece:?}, are not supported"
            )));
        }
    }
    let mut ranked: Vec<u32> = ids_of(spec, &[PieceKind::Normal]).collect();
    ranked.sort_by(|&a, &b| score(spec, b).total_cmp(&score(spec, a)));
    // Pieces with equal scores share a priority: the first rank of their run.
    let mut priorities = Vec::new();
    for equals in ranked.chunk_by(|&a, &b| score(spec, a) == score(spec, b)) {
        priorities.extend(std::iter::repeat_n(priorities.len() as u32, equals.len()));
    }
    let has_ties = priorities.iter().zip(0..).any(|(&priority, rank)| priority != rank);
    let priorities = has_ties.then_some(priorities);
    Ok(Bpe::with_ranks(vocabulary, ranked, priorities, BpeOptions::default(), Some(unknowns)))
}

fn normalizer(
    rules: &SentencePieceRules,
    symbols: Option<Trie>,
    space_is_suffix: bool,
) -> Result<SentencePieceNormalizer> {
    Ok(SentencePieceNormalizer {
        rules: Charsmap::new(&rules.precompiled_charsmap)?,
        symbols,
        space: if rules.escape_whitespaces { "▁" } else { " " },
        space_before: rules.add_dummy_prefix && !space_is_suffix,
        space_after: rules.add_dummy_prefix && space_is_suffix,
        removes_extra_spaces: rules.remove_extra_whitespaces,
    })
}

fn decoder(spec: &SentencePiece) -> Result<SentencePieceDecoder> {
    let leading_spaces = if spec.normalizer.remove_extra_whitespaces {
        usize::MAX
    } else {
        usize::from(spec.normalizer.add_dummy_prefix)
    };
    let denormalizer = spec.denormalizer.as_ref().map(|rules| normalizer(rules, None, false));
    Ok(SentencePieceDecoder {
        kinds: spec.kinds.clone(),
        unknown_text: spec.unk_surface.clone(),
        leading_spaces,
        denormalizer: denormalizer.transpose()?,
    })
}
