//! Reads SentencePiece's `.model` files. Only the fields of the protocol buffer that affect
//! encoding and decoding are declared here.

use crate::invalid;
use crate::spec::{
    AddedEntry, AddedToken, Model, PieceKind, SentencePiece, SentencePieceAlgorithm,
    SentencePieceRules, TokenizerSpec,
};
use lexloom_core::Result;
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
    treat_whitespace_as_suffix: bool,
    #[prost(bool, tag = 35)]
    byte_fallback: bool,
    #[prost(string, optional, tag = 44, default = " ⁇ ")]
    unk_surface: Option<String>,
}

#[derive(Message)]
struct Normalizer {
    #[prost(bytes, tag = 2)]
    precompiled_charsmap: Vec<u8>,
    #[prost(bool, optional, tag = 3, default = true)]
    add_dummy_prefix: Option<bool>,
    #[prost(bool, optional, tag = 4, default = true)]
    remove_extra_whitespaces: Option<bool>,
    #[prost(bool, optional, tag = 5, default = true)]
    escape_whitespaces: Option<bool>,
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
    fn into_rules(self) -> SentencePieceRules {
        SentencePieceRules {
            add_dummy_prefix: self.add_dummy_prefix(),
            remove_extra_whitespaces: self.remove_extra_whitespaces(),
            escape_whitespaces: self.escape_whitespaces(),
            precompiled_charsmap: self.precompiled_charsmap,
        }
    }
}

pub fn read(source: &[u8]) -> Result<TokenizerSpec> {
    let file = File::decode(source)
        .map_err(|error| invalid(format!("this is not a SentencePiece model: {error}")))?;
    let trainer = file.trainer.unwrap_or_default();
    let algorithm = match trainer.model_type() {
        1 => SentencePieceAlgorithm::Unigram,
        2 => SentencePieceAlgorithm::Bpe,
        _ => {
            return Err(invalid(
                "only Unigram and BPE models of SentencePiece are supported, not WORD or CHAR",
            ));
        }
    };
    let denormalizer = file.denormalizer.filter(|rules| !rules.precompiled_charsmap.is_empty());
    let mut spec = TokenizerSpec::new(Model::SentencePiece(SentencePiece {
        algorithm,
        pieces: file.pieces.iter().map(|piece| (&piece.text, f64::from(piece.score))).collect(),
        kinds: file.pieces.iter().map(Piece::piece_kind).collect(),
        byte_fallback: trainer.byte_fallback,
        treat_whitespace_as_suffix: trainer.treat_whitespace_as_suffix,
        unk_surface: trainer.unk_surface().into(),
        normalizer: file.normalizer.unwrap_or_default().into_rules(),
        denormalizer: denormalizer.map(Normalizer::into_rules),
    }));
    // BPE never merges a user-defined piece with its neighbours, so it acts as an added token.
    if algorithm == SentencePieceAlgorithm::Bpe {
        for (piece, id) in file.pieces.iter().zip(0..) {
            if piece.piece_kind() == PieceKind::UserDefined {
                let token = AddedToken::new(&piece.text);
                spec.added_tokens.push(AddedEntry { token, id: Some(id) });
            }
        }
    }
    Ok(spec)
}
