//! Ids → text.
//!
//! Most decoders start by changing each token alone. That much is done once for each id, so that
//! decoding is little more than copying.

mod sentencepiece;
mod steps;
mod stream;

pub use sentencepiece::{PieceKind, SentencePieceDecoder};
pub use steps::DecodeStep;
pub use stream::DecodeStream;

use crate::invalid;
use crate::tokenizer::State;
use crate::vocabulary::as_text;
use lexloom_core::cancel;
use lexloom_core::memory;
use lexloom_core::{Error, Result};
use lexloom_tables::words::{PADDING, Span};
use lexloom_tables::{Batch, append_span};
use steps::Position;

pub enum Decoder {
    Steps(Vec<DecodeStep>),
    /// tiktoken's, in which an id that has no token is an error, and added tokens are plain text.
    Ranks([DecodeStep; 2]),
    SentencePiece(Box<SentencePieceDecoder>),
}

/// What the first steps make of each token that is neither first nor last.
#[derive(Clone)]
pub struct Table {
    bytes: Vec<u8>,
    /// With special tokens, and without.
    spans: [Vec<Span>; 2],
}

/// The span of an id that gives no token. It is empty, like some that do.
const SKIPPED: Span = (0, 0);

fn no_such_id(id: u32) -> Error {
    invalid(format!("no token has the id {id}"))
}

/// The steps that change each token alone, and the rest.
fn divide(steps: &[DecodeStep]) -> (&[DecodeStep], &[DecodeStep]) {
    steps.split_at(steps.iter().position(|step| !step.is_tokenwise()).unwrap_or(steps.len()))
}

impl Table {
    fn new(state: &State, steps: &[DecodeStep], changes_added: bool) -> Result<Self> {
        let mut table = Self { bytes: vec![0], spans: Default::default() };
        let scratch = &mut Vec::new();
        for id in 0..state.end() {
            let (start, token) = (table.bytes.len() as u32, state.token(id));
            let steps =
                if changes_added || !state.added.by_id.contains_key(&id) { steps } else { &[] };
            token.into_iter().try_for_each(|token| {
                steps::change(steps, token.as_bytes(), Position::MIDDLE, &mut table.bytes, scratch)
            })?;
            let end = u32::try_from(table.bytes.len())
                .map_err(|_| invalid("the decoder makes the tokens too long"))?;
            table.spans[0].push(token.map_or(SKIPPED, |_| (start, end)));
        }
        table.spans[1] = table.spans[0].clone();
        for id in state.special_ids() {
            table.spans[1][id as usize] = SKIPPED;
        }
        table.bytes.extend_from_slice(&[0; PADDING]);
        Ok(table)
    }
}

impl Decoder {
    /// Appends the text of `ids`. With `values`, the token for numbers becomes the one beside it.
    pub fn decode(
        &self,
        state: &State,
        ids: &[u32],
        values: Option<&[f64]>,
        skips_specials: bool,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let number = |index: usize| {
            let value = values.filter(|_| Some(ids[index]) == state.number)?[index];
            let follows_text = || {
                ids[..index].iter().rev().any(|&id| {
                    Some(id) == state.number
                        || !skips_specials
                        || !state.token(id).is_some_and(|token| state.added.is_special(token))
                })
            };
            (!value.is_nan()).then(|| {
                format!("{}{value}", if state.spaces_numbers && follows_text() { " " } else { "" })
            })
        };
        let (steps, is_strict) = match self {
            Self::Steps(steps) => (&steps[..], false),
            Self::Ranks(steps) => (&steps[..], true),
            Self::SentencePiece(decoder) => {
                return decoder.decode(state, ids, number, skips_specials, out);
            }
        };
        let (tokenwise, rest) = divide(steps);
        let table = state
            .decoded
            .get_or_init(|| cancel::ignore(|| Table::new(state, tokenwise, !is_strict)))
            .as_ref()
            .map_err(Error::clone)?;
        let span = |spans: &[Span], id: u32| spans.get(id as usize).copied().unwrap_or(SKIPPED);
        if let Some(&id) = is_strict
            .then(|| ids.iter().find(|&&id| span(&table.spans[0], id) == SKIPPED))
            .flatten()
        {
            return Err(no_such_id(id));
        }
        let spans = &table.spans[usize::from(skips_specials)][..];
        let is_kept =
            |&index: &usize| span(spans, ids[index]) != SKIPPED || number(index).is_some();
        let (first, last) = (
            (0..ids.len()).find(is_kept).unwrap_or(ids.len()),
            (0..ids.len()).rfind(is_kept).unwrap_or(0),
        );
        let scratch = &mut Vec::new();
        let mut push = |index: usize, out: &mut Vec<u8>| {
            let (position, number) =
                (Position { is_first: index == first, is_last: index == last }, number(index));
            if number.is_none() && !tokenwise.iter().any(|step| step.minds(position)) {
                append_span(&table.bytes, span(spans, ids[index]), out);
                return Ok(());
            }
            let token = number.as_deref().or_else(|| state.token(ids[index])).unwrap_or_default();
            steps::change(tokenwise, token.as_bytes(), position, out, scratch)
        };
        let start = out.len();
        if let ([] | [DecodeStep::Fuse | DecodeStep::FuseBytes], None, true) =
            (rest, values, first < last)
        {
            push(first, out)?;
            let mut text = std::mem::take(out);
            memory::reserve(&mut text, 5 * ids.len());
            ids[first + 1..last]
                .iter()
                .for_each(|&id| append_span(&table.bytes, span(spans, id), &mut text));
            *out = text;
            push(last, out)?;
            if matches!(rest, [DecodeStep::FuseBytes]) {
                steps::mend(out, start);
            }
            return Ok(());
        }
        let mut tokens = Batch::default();
        (0..ids.len())
            .filter(is_kept)
            .try_for_each(|index| tokens.push_with(|out| push(index, out)))?;
        let tokens = rest.iter().try_fold(tokens, |tokens, step| step.apply(&tokens))?;
        memory::extend_from_slice(out, tokens.parts().0);
        Ok(())
    }
}

impl State {
    /// The ids that decoding may skip: those whose token is spelt as a special one.
    fn special_ids(&self) -> impl Iterator<Item = u32> {
        self.added
            .by_id
            .iter()
            .filter(|(_, entry)| self.added.is_special(&entry.pattern))
            .map(|(&id, _)| id)
    }

    pub fn token(&self, id: u32) -> Option<&str> {
        let added = self.added.by_id.get(&id).map(|entry| entry.pattern.as_str());
        added.or_else(|| self.pipeline.vocabulary.bytes(id).map(as_text))
    }

    /// One more than the greatest id.
    fn end(&self) -> u32 {
        self.pipeline
            .vocabulary
            .end()
            .max(self.added.by_id.last_key_value().map_or(0, |(id, _)| id + 1))
    }
}
