//! SentencePiece's `.model` files: the fields of its protocol buffer that bear on encoding.

use super::{Parts, cut_at_spaces};
use crate::added::AddedToken;
use crate::decode::{Decoder, PieceKind, SentencePieceDecoder};
use crate::finish::Finish;
use crate::invalid;
use crate::models::{Bpe, BpeOptions, Model, Unigram, Unknowns};
use crate::pipeline::{Pipeline, WordLayout};
use crate::stages::{Charsmap, SentencePieceNormalizer, Stage, Stages};
use crate::vocabulary::Vocabulary;
use lexloom_core::Result;
use lexloom_tables::Batch;
use lexloom_tables::trie::Trie;
use lexloom_tables::words::ABSENT;
use prost::Message;

#[derive(Message)]
struct File {
    #[prost(message, repeated, tag = 1)]
    pieces: Vec<Piece>,
    #[prost(message, optional, tag = 2)]
    trainer: Option<Trainer>,
    #[prost(message, optional, tag = 3)]
    normalizer: Option<Normalizer>,
    #[prost(message, optional, tag = 5)]
    denormalizer: Option<Normalizer>,
}

#[derive(Message)]
struct Piece {
    #[prost(string, tag = 1)]
    text: String,
    #[prost(float, tag = 2)]
    score: f32,
    #[prost(int32, optional, tag = 3)]
    kind: Option<i32>,
}

#[derive(Message)]
struct Trainer {
    #[prost(int32, optional, tag = 3, default = 1)]
    model_type: Option<i32>,
    #[prost(bool, tag = 24)]
    space_is_suffix: bool,
    #[prost(bool, tag = 35)]
    byte_fallback: bool,
    #[prost(string, optional, tag = 44, default = " ⁇ ")]
    unknown_text: Option<String>,
}

#[derive(Message)]
struct Normalizer {
    #[prost(bytes, tag = 2)]
    rules: Vec<u8>,
    #[prost(bool, optional, tag = 3, default = true)]
    adds_space: Option<bool>,
    #[prost(bool, optional, tag = 4, default = true)]
    squeezes: Option<bool>,
    #[prost(bool, optional, tag = 5, default = true)]
    escapes_space: Option<bool>,
}

impl Piece {
    fn piece_kind(&self) -> PieceKind {
        match self.kind() {
            2 => PieceKind::Unknown,
            3 => PieceKind::Control,
            4 => PieceKind::UserDefined,
            5 => PieceKind::Unused,
            6 => PieceKind::Byte,
            _ => PieceKind::Normal,
        }
    }
}

impl Normalizer {
    fn build(
        &self,
        symbols: Option<Trie>,
        space_is_suffix: bool,
    ) -> Result<SentencePieceNormalizer> {
        Ok(SentencePieceNormalizer {
            rules: Charsmap::new(&self.rules)?,
            symbols,
            space: if self.escapes_space() { "▁" } else { " " },
            space_before: self.adds_space() && !space_is_suffix,
            space_after: self.adds_space() && space_is_suffix,
            squeezes: self.squeezes(),
        })
    }
}

/// The texts and the ids of the pieces of some kinds.
fn select(pieces: &[Piece], kinds: &[PieceKind]) -> (Batch, Vec<u32>) {
    let (mut texts, mut ids) = (Batch::default(), Vec::new());
    for (piece, id) in pieces
        .iter()
        .zip(0..)
        .filter(|(piece, _)| kinds.is_empty() || kinds.contains(&piece.piece_kind()))
    {
        texts.push([piece.text.as_bytes()]);
        ids.push(id);
    }
    (texts, ids)
}

pub fn read(source: &[u8]) -> Result<Parts> {
    let file = File::decode(source)
        .map_err(|error| invalid(format!("this is not a SentencePiece model: {error}")))?;
    let (pieces, trainer, spec) =
        (&file.pieces[..], file.trainer.unwrap_or_default(), file.normalizer.unwrap_or_default());
    let vocabulary = Vocabulary::new(&select(pieces, &[]).0, None)?;
    if let Some(id) =
        pieces.iter().position(|piece| piece.text.is_empty() || !piece.score.is_finite())
    {
        return Err(invalid(format!("piece {id} has no text, or no finite score")));
    }
    let unknown = select(pieces, &[PieceKind::Unknown]).1.first().copied();
    let bytes = trainer.byte_fallback.then(|| vocabulary.byte_tokens());
    if bytes.as_ref().map_or(unknown.is_none(), |bytes| bytes.contains(&ABSENT)) {
        return Err(invalid(
            "this is not a whole SentencePiece model: it lacks the unknown piece, or the piece of a byte",
        ));
    }
    let unknowns = Unknowns { id: unknown, bytes, is_sentencepiece: true };
    let (symbols, symbol_ids) = select(pieces, &[PieceKind::UserDefined]);
    let (model, added) = match trainer.model_type() {
        1 => (unigram(pieces, unknowns), Vec::new()),
        // The user's symbols never merge, which makes them added tokens.
        2 => {
            let added =
                symbol_ids.iter().map(|&id| (AddedToken::new(&pieces[id as usize].text), Some(id)));
            (bpe(pieces, &vocabulary, unknowns)?, added.collect())
        }
        _ => {
            return Err(invalid(
                "only Unigram and BPE models of SentencePiece are supported, not WORD or CHAR",
            ));
        }
    };
    let symbols = (!symbols.is_empty()).then(|| Trie::new(&symbols, &symbol_ids, |_, _, _| {}));
    let (normalizer, mut stages) =
        (spec.build(symbols, trainer.space_is_suffix)?, Stages::default());
    let space = if spec.escapes_space() { '▁' } else { ' ' };
    let has_parts =
        cut_at_spaces(&mut stages, &model, &vocabulary, space, trainer.space_is_suffix)?;
    let denormalizer = file.denormalizer.filter(|spec| !spec.rules.is_empty());
    let decoder = SentencePieceDecoder {
        kinds: pieces.iter().map(Piece::piece_kind).collect(),
        unknown_text: trainer.unknown_text().into(),
        leading_spaces: if spec.squeezes() { usize::MAX } else { spec.adds_space().into() },
        denormalizer: denormalizer.map(|spec| spec.build(None, false)).transpose()?,
    };
    let normalizer = vec![Stage::SentencePiece(normalizer.into())];
    let pipeline = Pipeline::new(
        vocabulary,
        normalizer,
        stages.finish()?,
        model,
        WordLayout { has_parts, tiles: true },
    );
    Ok(Parts {
        pipeline,
        added,
        finish: Finish::new(None, None, None),
        decoder: Decoder::SentencePiece(decoder.into()),
    })
}

fn unigram(pieces: &[Piece], unknowns: Unknowns) -> Model {
    let score = |piece: &Piece| match piece.piece_kind() {
        PieceKind::UserDefined => (0.1 * (piece.text.len() - 1) as f64) as f32,
        _ => piece.score,
    };
    let normal = pieces.iter().filter(|piece| piece.piece_kind() == PieceKind::Normal);
    let least = normal.map(|piece| piece.score).fold(f32::MAX, f32::min);
    let (tokens, ids) = select(pieces, &[PieceKind::Normal, PieceKind::UserDefined]);
    Model::Unigram(Unigram::new(
        &tokens,
        &ids,
        pieces.iter().map(|piece| score(piece).into()).collect(),
        least.into(),
        unknowns,
    ))
}

fn bpe(pieces: &[Piece], vocabulary: &Vocabulary, unknowns: Unknowns) -> Result<Model> {
    let is_part = |text: &str| text.chars().nth(1).is_none() || vocabulary.id(text).is_some();
    let can_be_made = |text: &str| {
        text.char_indices().skip(1).any(|(at, _)| is_part(&text[..at]) && is_part(&text[at..]))
    };
    if let Some(piece) = pieces
        .iter()
        .find(|piece| piece.piece_kind() == PieceKind::Unused && can_be_made(&piece.text))
    {
        return Err(invalid(format!(
            "BPE models with unused pieces, such as {:?}, are not supported",
            piece.text
        )));
    }
    let (mut ranked, score) =
        (select(pieces, &[PieceKind::Normal]).1, |id: u32| pieces[id as usize].score);
    ranked.sort_by(|&a, &b| score(b).total_cmp(&score(a)));
    let mut ties = Vec::new();
    ranked
        .chunk_by(|&a, &b| score(a) == score(b))
        .for_each(|equals| ties.extend(std::iter::repeat_n(ties.len() as u32, equals.len())));
    let has_ties = ties.iter().zip(0..).any(|(&tie, rank)| tie != rank);
    let model = Bpe::with_ranks(
        vocabulary,
        ranked,
        has_ties.then_some(ties),
        BpeOptions::default(),
        Some(unknowns),
    );
    Ok(Model::Bpe(model.into()))
}
