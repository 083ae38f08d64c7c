//! Turns ids back into text.
//!
//! Most decoders start with steps that change each token by itself. A table holds the result of
//! those steps for every id, so that decoding is little more than copying from it.

mod sentencepiece;
mod steps;

pub use sentencepiece::SentencePieceDecoder;
pub use steps::DecodeStep;

use crate::invalid;
use crate::lookup::TokenLookup;
use lexloom_core::{Error, Result, cancel, memory};
use lexloom_tables::word_table::{PADDING, Span};
use lexloom_tables::{Batch, append_span};
use std::sync::OnceLock;
use steps::Position;

/// A compiled decoder.
pub enum Detokenizer {
    /// A decoder of `tokenizer.json`.
    Steps(Vec<DecodeStep>),
    /// In tiktoken, an id that has no token is an error, and no step applies to an added token.
    Tiktoken([DecodeStep; 2]),
    SentencePiece(Box<SentencePieceDecoder>),
}

/// One call to decode.
pub struct DecodeRequest<'a> {
    pub lookup: TokenLookup<'a>,
    pub ids: &'a [u32],
    /// For each id, the number that it stands for, or NaN.
    pub values: Option<&'a [f64]>,
    pub skip_special_tokens: bool,
    /// Whether a number that follows other text gets a space before it.
    pub space_before_numbers: bool,
}

impl DecodeRequest<'_> {
    /// The text that replaces the token at `index`, if that is the token for numbers and has a
    /// value.
    #[inline]
    fn number_at(&self, index: usize) -> Option<String> {
        let value = self.values?[index];
        if Some(self.ids[index]) != self.lookup.number_id || value.is_nan() {
            return None;
        }
        let is_shown = |&id: &u32| {
            let is_special = |token| self.lookup.added.is_special(token);
            Some(id) == self.lookup.number_id
                || !self.skip_special_tokens
                || !self.lookup.token(id).is_some_and(is_special)
        };
        let needs_space = self.space_before_numbers && self.ids[..index].iter().rev().any(is_shown);
        Some(if needs_space { format!(" {value}") } else { value.to_string() })
    }
}

/// What the token-wise steps make of each id, where its token is neither first nor last.
#[derive(Clone)]
pub struct DecodeTable {
    bytes: Vec<u8>,
    /// For each id, its span of `bytes`.
    spans: Vec<Span>,
    /// The same, but with special tokens skipped.
    ordinary_spans: Vec<Span>,
}

/// The span of an id that gives no token. A table starts with one unused byte, so that an empty
/// token never has this span.
const SKIPPED: Span = (0, 0);

#[inline]
fn span_of(spans: &[Span], id: u32) -> Span {
    spans.get(id as usize).copied().unwrap_or(SKIPPED)
}

fn no_such_id(id: u32) -> Error {
    invalid(format!("no token has the id {id}"))
}

impl DecodeTable {
    fn new(lookup: TokenLookup, steps: &[DecodeStep], applies_to_added: bool) -> Result<Self> {
        let mut bytes = vec![0];
        let mut spans = Vec::new();
        let mut scratch = Vec::new();
        for id in 0..lookup.id_limit() {
            let Some(token) = lookup.token(id) else {
                spans.push(SKIPPED);
                continue;
            };
            let is_exempt = !applies_to_added && lookup.added.by_id.contains_key(&id);
            let steps = if is_exempt { &[] } else { steps };
            let start = bytes.len() as u32;
            steps::decode_token(
                steps,
                token.as_bytes(),
                Position::MIDDLE,
                &mut bytes,
                &mut scratch,
            )?;
            let end = u32::try_from(bytes.len())
                .map_err(|_| invalid("the decoder makes the tokens too long"))?;
            spans.push((start, end));
        }
        // As in `tokenizers`, an id is skipped if the text that it decodes as is a special token's.
        let mut ordinary_spans = spans.clone();
        for (&id, entry) in &lookup.added.by_id {
            if lookup.added.is_special(&entry.normal_form) {
                ordinary_spans[id as usize] = SKIPPED;
            }
        }
        // `append_span` copies whole vectors, which may reach past the last token.
        bytes.extend_from_slice(&[0; PADDING]);
        Ok(Self { bytes, spans, ordinary_spans })
    }
}

impl Detokenizer {
    /// Appends the text of a request. `table` is filled on first use.
    pub fn decode(
        &self,
        request: &DecodeRequest,
        table: &OnceLock<Result<DecodeTable>>,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let (steps, is_tiktoken) = match self {
            Self::Steps(steps) => (&steps[..], false),
            Self::Tiktoken(steps) => (&steps[..], true),
            Self::SentencePiece(decoder) => return decoder.decode(request, out),
        };
        let tokenwise_count = steps.iter().take_while(|step| step.is_tokenwise()).count();
        let (tokenwise, rest) = steps.split_at(tokenwise_count);
        let build = || cancel::ignore(|| DecodeTable::new(request.lookup, tokenwise, !is_tiktoken));
        let table = table.get_or_init(build).as_ref().map_err(Error::clone)?;
        if is_tiktoken
            && let Some(&id) = request.ids.iter().find(|&&id| span_of(&table.spans, id) == SKIPPED)
        {
            return Err(no_such_id(id));
        }
        decode_with_table(request, table, tokenwise, rest, out)
    }
}

/// `table` holds the results of the `tokenwise` steps, and the `rest` of the steps follow those.
#[inline]
fn decode_with_table(
    request: &DecodeRequest,
    table: &DecodeTable,
    tokenwise: &[DecodeStep],
    rest: &[DecodeStep],
    out: &mut Vec<u8>,
) -> Result<()> {
    let ids = request.ids;
    let spans: &[Span] =
        if request.skip_special_tokens { &table.ordinary_spans } else { &table.spans };
    let is_kept = |&index: &usize| {
        span_of(spans, ids[index]) != SKIPPED || request.number_at(index).is_some()
    };
    let first = (0..ids.len()).find(is_kept).unwrap_or(ids.len());
    let last = (0..ids.len()).rfind(is_kept).unwrap_or(0);

    let mut scratch = Vec::new();
    let mut push_token = |index: usize, out: &mut Vec<u8>| {
        let position = Position { is_first: index == first, is_last: index == last };
        let number = request.number_at(index);
        if number.is_none() && !tokenwise.iter().any(|step| step.depends_on(position)) {
            append_span(&table.bytes, span_of(spans, ids[index]), out);
            return Ok(());
        }
        let token = number.as_deref().or_else(|| request.lookup.token(ids[index]));
        let token = token.unwrap_or_default().as_bytes();
        steps::decode_token(tokenwise, token, position, out, &mut scratch)
    };

    // In the usual case the tokens are only joined, so they can go straight into `out`.
    let only_joins = matches!(rest, [] | [DecodeStep::Fuse | DecodeStep::FuseBytes]);
    if only_joins && request.values.is_none() && first < last {
        let start = out.len();
        push_token(first, out)?;
        // The compiler keeps the length of a local vector in a register.
        let mut text = std::mem::take(out);
        memory::reserve(&mut text, 5 * ids.len());
        for &id in &ids[first + 1..last] {
            append_span(&table.bytes, span_of(spans, id), &mut text);
        }
        *out = text;
        push_token(last, out)?;
        if matches!(rest, [DecodeStep::FuseBytes]) {
            steps::replace_invalid_utf8(out, start);
        }
        return Ok(());
    }

    let mut tokens = Batch::default();
    for index in (0..ids.len()).filter(is_kept) {
        tokens.push_with(|out| push_token(index, out))?;
    }
    for step in rest {
        tokens = step.apply(&tokens)?;
    }
    memory::extend_from_slice(out, tokens.parts().0);
    Ok(())
}
