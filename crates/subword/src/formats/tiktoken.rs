//! Reads tiktoken's rank files. Each line has a token in base64, and its rank.

use crate::invalid;
use crate::spec::{AddedEntry, AddedToken, Model, Tiktoken, TokenIds, TokenizerSpec};
use crate::stages::{GPT2_PATTERN, char_of_byte};
use base64::prelude::{BASE64_STANDARD, Engine};
use hashbrown::HashSet;
use lexloom_core::text::{BYTE_ORDER_MARK, push_char};
use lexloom_core::{Place, Result, Text, memory};

const CL100K: &str = r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s+\z|\s*[\r\n]|\s+(?!\S)|\s";
const O200K: &str = r"(?x)
    [^\r\n\p{L}\p{N}]? [\p{L}\p{M}--\p{Ll}]* [\p{Ll}\p{Lm}\p{Lo}\p{M}]+ (?i:'(?:[sdmt]|ll|ve|re))?
  | [^\r\n\p{L}\p{N}]? [\p{L}\p{M}--\p{Ll}]+ [\p{Ll}\p{Lm}\p{Lo}\p{M}]* (?i:'(?:[sdmt]|ll|ve|re))?
  | \p{N}{1,3} | \x20?[^\s\p{L}\p{N}]+[\r\n/]* | \s*[\r\n]+ | \s+(?!\S) | \s+";

const ENCODINGS: &str =
    "gpt2, r50k_base, p50k_base, p50k_edit, cl100k_base, o200k_base and o200k_harmony";

/// What the name of one of tiktoken's encodings stands for, besides its ranks.
struct NamedEncoding {
    pattern: &'static str,
    special_tokens: Vec<(String, u32)>,
}

impl NamedEncoding {
    fn find(name: &str) -> Option<Self> {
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

/// The pattern of the tiktoken encoding that has this name.
pub fn pattern_of_encoding(name: &str) -> Option<&'static str> {
    NamedEncoding::find(name).map(|encoding| encoding.pattern)
}

/// Whether `pattern` was meant as a name. As a pattern it would match nothing but that name.
fn is_name(pattern: &str) -> bool {
    let is_plain = |c: char| c.is_alphanumeric() || c.is_whitespace() || "_-./:".contains(c);
    pattern.chars().all(is_plain) && pattern.chars().any(char::is_alphanumeric)
}

/// `pattern` is a pattern, or the name of an encoding.
pub fn read(source: &[u8], pattern: &str, given: &[(String, u32)]) -> Result<TokenizerSpec> {
    let ranks = read_ranks(source.strip_prefix(BYTE_ORDER_MARK).unwrap_or(source))?;
    let (pattern, named) = match NamedEncoding::find(pattern) {
        Some(encoding) => (encoding.pattern, encoding.special_tokens),
        None if is_name(pattern) => {
            return Err(invalid(format!("no tiktoken encoding is named {pattern:?}"))
                .with_help(format!("give its pattern, or one of {ENCODINGS}")));
        }
        None => (pattern, Vec::new()),
    };
    let added_tokens = special_tokens(given, named, &ranks)?;
    let model = Model::Tiktoken(Tiktoken::new(ranks, pattern));
    // `tiktoken` does not look for special tokens in a text unless it is asked to.
    Ok(TokenizerSpec { added_tokens, encode_special_tokens: true, ..TokenizerSpec::new(model) })
}

/// The special tokens that the user gave, followed by those of the named encoding whose text and id
/// are still free. Other models borrow an encoding's pattern, and use its special ids as ranks.
fn special_tokens(
    given: &[(String, u32)],
    named: Vec<(String, u32)>,
    ranks: &TokenIds,
) -> Result<Vec<AddedEntry>> {
    // Special ids mostly lie above all ranks, so this set is mostly empty.
    let lowest = given.iter().chain(&named).map(|&(_, id)| id).min().unwrap_or(u32::MAX);
    let taken: HashSet<u32> = ranks.ids.iter().copied().filter(|&rank| rank >= lowest).collect();
    if let Some((token, id)) = given.iter().find(|(_, id)| taken.contains(id)) {
        let message = format!("the special token {token:?} has the id {id}, which is a rank");
        return Err(invalid(message));
    }
    let is_free = |(token, id): &(String, u32)| {
        !taken.contains(id) && given.iter().all(|other| other.0 != *token && other.1 != *id)
    };
    let all = given.iter().cloned().chain(named.into_iter().filter(is_free));
    Ok(all
        .map(|(text, id)| AddedEntry { token: AddedToken::special(text), id: Some(id) })
        .collect())
}

/// The tokens, with a printable character for each byte, and their ranks.
fn read_ranks(source: &[u8]) -> Result<TokenIds> {
    let mut ranks = TokenIds::default();
    let mut bytes = Vec::new();
    let mut line_start = 0;
    for line in source.split(|byte| b"\r\n".contains(byte)) {
        if !line.trim_ascii().is_empty() {
            let Some(rank) = read_line(line, &mut bytes) else {
                let span = line_start..line_start + line.len();
                let error = invalid("expected a token in base64, and its rank");
                return Err(error.at(Text::Utf8(source), Place::START, span));
            };
            memory::push(&mut ranks.ids, rank);
            ranks.tokens.push_with(|out| {
                for &byte in &bytes {
                    push_char(char_of_byte(byte).into(), out);
                }
            });
        }
        line_start += line.len() + 1;
    }
    Ok(ranks)
}

/// Puts the line's token in `bytes`, and gives its rank.
fn read_line(line: &[u8], bytes: &mut Vec<u8>) -> Option<u32> {
    let mut fields = line.split(u8::is_ascii_whitespace).filter(|field| !field.is_empty());
    let (Some(token), Some(rank), None) = (fields.next(), fields.next(), fields.next()) else {
        return None;
    };
    bytes.clear();
    // Whisper's file has an empty token, which it writes as padding alone.
    if !token.iter().all(|&byte| byte == b'=') {
        BASE64_STANDARD.decode_vec(token, bytes).ok()?;
    }
    str::from_utf8(rank).ok()?.parse().ok()
}
