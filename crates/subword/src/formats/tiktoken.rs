//! tiktoken's rank files: on each line a token in base64, and its rank.

use super::Parts;
use super::components::GPT2_PATTERN;
use crate::added::AddedToken;
use crate::decode::{DecodeStep, Decoder};
use crate::finish::Finish;
use crate::invalid;
use crate::models::{Bpe, BpeOptions, Model};
use crate::pipeline::{Pipeline, WordLayout};
use crate::stages::{Split, Stages, Step, char_of_byte};
use crate::vocabulary::Vocabulary;
use base64::prelude::{BASE64_STANDARD, Engine};
use lexloom_core::text::{BYTE_ORDER_MARK, push_char};
use lexloom_core::{Place, Result, Text};
use lexloom_scan::Pattern;
use lexloom_tables::Batch;

const CL100K: &str = r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s+\z|\s*[\r\n]|\s+(?!\S)|\s";
const O200K: &str = r"(?x)
    [^\r\n\p{L}\p{N}]? [\p{L}\p{M}--\p{Ll}]* [\p{Ll}\p{Lm}\p{Lo}\p{M}]+ (?i:'(?:[sdmt]|ll|ve|re))?
  | [^\r\n\p{L}\p{N}]? [\p{L}\p{M}--\p{Ll}]+ [\p{Ll}\p{Lm}\p{Lo}\p{M}]* (?i:'(?:[sdmt]|ll|ve|re))?
  | \p{N}{1,3} | \x20?[^\s\p{L}\p{N}]+[\r\n/]* | \s*[\r\n]+ | \s+(?!\S) | \s+";

const ENCODINGS: &str =
    "gpt2, r50k_base, p50k_base, p50k_edit, cl100k_base, o200k_base and o200k_harmony";

/// What one of tiktoken's encodings has besides its ranks.
pub struct Named {
    pub pattern: &'static str,
    special_tokens: Vec<(String, u32)>,
}

impl Named {
    pub fn find(name: &str) -> Option<Self> {
        let (pattern, tokens): (_, &[(&str, u32)]) = match name {
            "gpt2" | "r50k_base" | "p50k_base" => (GPT2_PATTERN, &[("endoftext", 50256)]),
            "p50k_edit" => (
                GPT2_PATTERN,
                &[
                    ("endoftext", 50256),
                    ("fim_prefix", 50281),
                    ("fim_middle", 50282),
                    ("fim_suffix", 50283),
                ],
            ),
            "cl100k_base" => (
                CL100K,
                &[
                    ("endoftext", 100257),
                    ("fim_prefix", 100258),
                    ("fim_middle", 100259),
                    ("fim_suffix", 100260),
                    ("endofprompt", 100276),
                ],
            ),
            "o200k_base" => (O200K, &[("endoftext", 199999), ("endofprompt", 200018)]),
            "o200k_harmony" => (
                O200K,
                &[
                    ("startoftext", 199998),
                    ("endoftext", 199999),
                    ("return", 200002),
                    ("constrain", 200003),
                    ("channel", 200005),
                    ("start", 200006),
                    ("end", 200007),
                    ("message", 200008),
                    ("call", 200012),
                    ("endofprompt", 200018),
                ],
            ),
            _ => return None,
        };
        let mut special_tokens: Vec<_> =
            tokens.iter().map(|(name, id)| (format!("<|{name}|>"), *id)).collect();
        if name == "o200k_harmony" {
            let reserved = [200000, 200001, 200004, 200009, 200010, 200011].into_iter();
            let reserved = reserved.chain(200013..201088);
            special_tokens.extend(reserved.map(|id| (format!("<|reserved_{id}|>"), id)));
        }
        Some(Self { pattern, special_tokens })
    }
}

/// Whether `pattern` was meant as a name. As a pattern it would match nothing but that name.
fn is_name(pattern: &str) -> bool {
    let is_plain = |c: char| c.is_alphanumeric() || c.is_whitespace() || "_-./:".contains(c);
    pattern.chars().all(is_plain) && pattern.chars().any(char::is_alphanumeric)
}

/// The user's special tokens, and those of the named encoding whose text and id are still free.
/// Other models borrow an encoding's pattern, and use its special ids as ranks.
fn all_special_tokens(
    given: &[(String, u32)],
    named: Option<Named>,
    vocabulary: &Vocabulary,
) -> Vec<(AddedToken, Option<u32>)> {
    let is_free = |(token, id): &(String, u32)| {
        vocabulary.bytes(*id).is_none()
            && given.iter().all(|(other, other_id)| other != token && other_id != id)
    };
    let named = named.into_iter().flat_map(|named| named.special_tokens).filter(is_free);
    let all = given.iter().cloned().chain(named);
    all.map(|(content, id)| (AddedToken::special(content), Some(id))).collect()
}

pub fn read(source: &[u8], pattern: &str, special_tokens: &[(String, u32)]) -> Result<Parts> {
    let (tokens, mut ids) = read_ranks(source.strip_prefix(BYTE_ORDER_MARK).unwrap_or(source))?;
    let vocabulary = Vocabulary::new(&tokens, Some(&ids))?;
    if let Some(byte) =
        (0..=255).find(|&byte| vocabulary.id(char_of_byte(byte).to_string()).is_none())
    {
        return Err(invalid(format!("the byte 0x{byte:02X} has no rank")));
    }
    ids.sort_unstable();
    if let Some(pair) = ids.windows(2).find(|pair| pair[0] == pair[1]) {
        return Err(invalid(format!("two tokens have the rank {}", pair[0])));
    }
    if let Some((token, id)) = special_tokens.iter().find(|(_, id)| vocabulary.bytes(*id).is_some())
    {
        return Err(invalid(format!(
            "the special token {token:?} has the id {id}, which is a rank"
        )));
    }
    let model = Bpe::with_ranks(
        &vocabulary,
        ids,
        None,
        BpeOptions { ignores_merges: true, ..BpeOptions::default() },
        None,
    );
    let named = Named::find(pattern);
    if named.is_none() && is_name(pattern) {
        return Err(invalid(format!("no tiktoken encoding is named {pattern:?}"))
            .with_help(format!("give its pattern, or one of {ENCODINGS}")));
    }
    let pattern = named.as_ref().map_or(pattern, |named| named.pattern);
    let parsed = Pattern::parse(pattern, Default::default(), &Default::default(), 0);
    let parsed = parsed.map_err(|error| {
        invalid(error.message).at(pattern.into(), Place::START, error.span).in_file("pattern")
    })?;
    let added = all_special_tokens(special_tokens, named, &vocabulary);
    let mut stages = Stages::default();
    stages.split(Split::into_matches(parsed))?;
    stages.step(Step::Bytes)?;
    Ok(Parts {
        pipeline: Pipeline::new(
            vocabulary,
            Vec::new(),
            stages.finish()?,
            Model::Bpe(model.into()),
            WordLayout::default(),
        ),
        added,
        finish: Finish::new(None, None, None),
        decoder: Decoder::Ranks([DecodeStep::Bytes, DecodeStep::FuseBytes]),
    })
}

/// The tokens, with a printable stand-in for each byte, and their ranks.
fn read_ranks(source: &[u8]) -> Result<(Batch, Vec<u32>)> {
    let (mut tokens, mut ranks, mut bytes, mut start) =
        (Batch::default(), Vec::new(), Vec::new(), 0);
    for line in source.split(|byte| b"\r\n".contains(byte)) {
        let mut fields = line.split(u8::is_ascii_whitespace).filter(|field| !field.is_empty());
        if let Some(token) = fields.next() {
            bytes.clear();
            let rank =
                fields.next().and_then(|rank| str::from_utf8(rank).ok()?.parse::<u32>().ok());
            // Whisper's file has an empty token, which it writes as padding alone.
            let is_base64 = token.iter().all(|&byte| byte == b'=')
                || BASE64_STANDARD.decode_vec(token, &mut bytes).is_ok();
            let rank = rank.filter(|_| is_base64 && fields.next().is_none());
            let refuse = || {
                invalid("expected a token in base64, and its rank").at(
                    Text::Utf8(source),
                    Place::START,
                    start..start + line.len(),
                )
            };
            ranks.push(rank.ok_or_else(refuse)?);
            tokens.push_with(|out| {
                bytes.iter().for_each(|&byte| push_char(char_of_byte(byte).into(), out))
            });
        }
        start += line.len() + 1;
    }
    Ok((tokens, ranks))
}
