//! The options that describe a file of token ids, which `encode` writes and `decode` reads.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use lexloom::corpus::write::IdType;
use lexloom::{Error, ErrorKind, Result, Tokenizer};

#[derive(clap::Args, serde::Serialize)]
pub struct IdOptions {
    /// The type of the ids in a .bin or .npy file [default: for .bin, uint16 if the vocabulary fits]
    #[arg(long, value_name = "TYPE", value_parser = id_type())]
    pub dtype: Option<IdType>,
    /// The token that follows each document, such as '<|endoftext|>'
    #[arg(long, value_name = "TOKEN")]
    pub end: Option<String>,
}

fn id_type() -> impl TypedValueParser<Value = IdType> {
    PossibleValuesParser::new(IdType::ALL.map(IdType::name)).try_map(|name| {
        IdType::ALL.into_iter().find(|id_type| id_type.name() == name).ok_or("unknown type")
    })
}

impl IdOptions {
    /// The id of the token that `--end` names.
    pub fn end_id(&self, tokenizer: &Tokenizer) -> Result<Option<u32>> {
        let Some(token) = &self.end else { return Ok(None) };
        if let Some(id) = tokenizer.token_to_id(token) {
            return Ok(Some(id));
        }
        let error =
            Error::new(ErrorKind::Invalid, format!("the model has no token {token:?} for --end"));
        let specials = tokenizer.added_tokens().filter(|(_, token)| token.special);
        let specials: Vec<_> = specials.take(8).map(|(_, token)| &token.content).collect();
        if specials.is_empty() {
            return Err(error);
        }
        Err(error.with_help(format!("its special tokens include {specials:?}")))
    }
}
