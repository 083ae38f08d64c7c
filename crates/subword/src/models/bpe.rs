//! Byte-pair encoding: a word's first symbols, and the tokens that are left after merging.

use super::merges::{Merges, NO_RANK, WALL};
use super::merging::{GONE, Merging};
use super::{Output, Unknowns, Words, no_unknown_token};
use crate::invalid;
use crate::stages::char_of_byte;
use crate::vocabulary::{MAX_TOKEN, Vocabulary, as_text};
use hashbrown::HashMap;
use lexloom_core::Result;
use lexloom_core::memory;
use lexloom_core::text::first_char;
use lexloom_tables::Batch;
use lexloom_tables::words::{ABSENT, PADDING, Span};

/// Characters below this have their symbols in a plain table.
const COMMON: u32 = 0x800;
/// The symbol of a character that no token of a SentencePiece model holds.
const FOREIGN: u32 = WALL - 1;

/// The settings that `tokenizer.json` has.
#[derive(Default)]
pub struct BpeOptions {
    pub unknown: Option<String>,
    pub prefix: String,
    pub suffix: String,
    pub fuses_unknown: bool,
    pub byte_fallback: bool,
    /// Whether a word that is a token is that token, whatever the merges would make of it.
    pub ignores_merges: bool,
}

pub struct Bpe {
    merges: Merges,
    options: BpeOptions,
    /// The symbol of each character, or [`ABSENT`].
    common: Vec<u32>,
    rare: HashMap<u32, u32>,
    fallback: Option<Box<[u32; 256]>>,
    /// SentencePiece's, which deals with them after merging. Symbols that are no ids are unknown.
    pub unknowns: Option<Unknowns>,
    /// The symbol of each byte's stand-in, if raw bytes can be encoded without those.
    bytes: Option<Box<[u32; 256]>>,
}

#[derive(Default)]
pub struct Scratch {
    merging: Merging,
    /// For each symbol, where it starts in its word; for a wall, where the word before it ends.
    starts: Vec<u32>,
    spelling: Vec<u8>,
    spans: Vec<Span>,
    /// The id of each word as a whole, or [`ABSENT`].
    wholes: Vec<u32>,
}

fn only_char(token: &[u8]) -> Option<u32> {
    let (c, width) = (!token.is_empty()).then(|| first_char(token))?;
    (width == token.len()).then_some(c)
}

impl Bpe {
    /// `halves` has the two tokens of each merge, by rank.
    pub fn with_merges(
        vocabulary: &Vocabulary,
        halves: &Batch,
        options: BpeOptions,
    ) -> Result<Self> {
        if halves.len() / 2 >= NO_RANK as usize {
            return Err(invalid(format!("a model may have {} merges at most", NO_RANK - 1)));
        }
        let mut wholes = Batch::default();
        for left in (0..halves.len()).step_by(2) {
            wholes.push([
                halves.get(left),
                halves.get(left + 1).get(options.prefix.len()..).unwrap_or_default(),
            ]);
        }
        let (ids, results) = (vocabulary.ids_of(halves), vocabulary.ids_of(&wholes));
        for (ids, tokens, each) in [(&ids, halves, 2), (&results, &wholes, 1)] {
            if let Some(at) = ids.iter().position(|&id| id == ABSENT) {
                let token = String::from_utf8_lossy(tokens.get(at));
                return Err(invalid(format!(
                    "merge {} needs the token {token:?}, which is not in the vocabulary",
                    at / each + 1
                )));
            }
        }
        let pairs: Vec<_> = ids
            .as_chunks()
            .0
            .iter()
            .zip(0..)
            .map(|(&[left, right], rank)| [left, right, rank])
            .collect();
        let chars = vocabulary.entries().filter_map(|(token, id)| Some((only_char(token)?, id)));
        Ok(Self::new(vocabulary, Merges::new(&pairs, results, None), chars, options, None))
    }

    /// A model in which any two neighbours merge if together they are one of `ranked`, as in
    /// tiktoken and SentencePiece. `ties` is as in [`Merges`].
    pub fn with_ranks(
        vocabulary: &Vocabulary,
        ranked: Vec<u32>,
        ties: Option<Vec<u32>>,
        options: BpeOptions,
        unknowns: Option<Unknowns>,
    ) -> Self {
        let tokens = || ranked.iter().map(|&id| vocabulary.token(id).unwrap_or_default());
        let mut is_ranked = vec![false; vocabulary.end() as usize];
        ranked.iter().for_each(|&id| is_ranked[id as usize] = true);
        let mut chars: HashMap<_, _> = tokens()
            .zip(&ranked)
            .filter_map(|(token, &id)| Some((only_char(token.as_bytes())?, id)))
            .collect();
        let (mut halves, mut ranks) = (Batch::default(), Vec::new());
        for (token, rank) in tokens().zip(0..) {
            for (left, right) in
                token.char_indices().skip(1).map(|(at, _)| token.as_bytes().split_at(at))
            {
                halves.push([left]);
                halves.push([right]);
                ranks.push(rank);
            }
        }
        let (mut ids, mut spare) = (vocabulary.ids_of(&halves), vocabulary.end()..FOREIGN);
        for (id, half) in ids
            .iter_mut()
            .zip(halves.iter())
            .filter(|(id, _)| is_ranked.get(**id as usize) != Some(&true))
        {
            // A character that is no token can still merge into one.
            *id = only_char(half).map_or(ABSENT, |c| {
                *chars.entry(c).or_insert_with(|| spare.next().unwrap_or(ABSENT))
            });
        }
        let pairs =
            ids.as_chunks().0.iter().zip(ranks).map(|(&[left, right], rank)| [left, right, rank]);
        let pairs: Vec<_> = pairs.filter(|pair| !pair.contains(&ABSENT)).collect();
        Self::new(
            vocabulary,
            Merges::new(&pairs, ranked, ties),
            chars.into_iter(),
            options,
            unknowns,
        )
    }

    fn new(
        vocabulary: &Vocabulary,
        merges: Merges,
        chars: impl Iterator<Item = (u32, u32)>,
        options: BpeOptions,
        unknowns: Option<Unknowns>,
    ) -> Self {
        let (mut common, mut rare) = (vec![ABSENT; COMMON as usize], HashMap::new());
        for (c, symbol) in chars {
            match common.get_mut(c as usize) {
                Some(cell) => *cell = symbol,
                None => _ = rare.insert(c, symbol),
            }
        }
        let bytes = Box::new(std::array::from_fn(|byte| common[char_of_byte(byte as u8) as usize]));
        let drops_unknown = options.unknown.is_none() && !options.byte_fallback;
        let is_plain = options.prefix.is_empty() && options.suffix.is_empty();
        let bytes = (is_plain && (drops_unknown || !bytes.contains(&ABSENT))).then_some(bytes);
        let fallback = options.byte_fallback.then(|| vocabulary.byte_tokens());
        Self { merges, options, common, rare, fallback, unknowns, bytes }
    }

    #[inline]
    fn symbol(&self, c: u32) -> u32 {
        self.common.get(c as usize).or_else(|| self.rare.get(&c)).copied().unwrap_or(ABSENT)
    }

    /// Whether a word may be cut before each `space` that follows another character, or with
    /// `is_suffix` after each that precedes one, and give the same tokens.
    pub fn never_spans(&self, vocabulary: &Vocabulary, space: char, is_suffix: bool) -> bool {
        let BpeOptions { prefix, suffix, ignores_merges, unknown, .. } = &self.options;
        let spans = |token: &str| match is_suffix {
            true => token.trim_end_matches(space).contains(space),
            false => token.trim_start_matches(space).contains(space),
        };
        // A character that is dropped would shift the offsets of all that follows it.
        (unknown.is_some() || self.unknowns.is_some())
            && (prefix.is_empty() && suffix.is_empty() && !ignores_merges)
            && self.symbol(space.into()) < vocabulary.end()
            && !self
                .merges
                .results
                .iter()
                .filter_map(|&id| vocabulary.bytes(id))
                .map(as_text)
                .any(spans)
    }

    /// Whether [`Self::encode_bytes`] can be used.
    pub fn takes_bytes(&self) -> bool {
        self.bytes.is_some()
    }

    /// Gives the ids, and no spans, for the stand-ins of the bytes of `words`.
    pub fn encode_bytes(
        &self,
        vocabulary: &Vocabulary,
        words: Words,
        scratch: &mut super::Scratch,
        out: &mut Output,
    ) -> Result<()> {
        let (bytes, scratch) = (self.bytes.as_ref().expect("the caller asked"), &mut scratch.bpe);
        scratch.wholes.clear();
        if self.options.ignores_merges {
            scratch.find_wholes(vocabulary, words);
        }
        let (merging, mut wholes) = (&mut scratch.merging, scratch.wholes.iter().copied());
        merging.reset();
        for word in words.iter() {
            let start = merging.symbols.len();
            match wholes.next().unwrap_or(ABSENT) {
                ABSENT => memory::extend(
                    &mut merging.symbols,
                    word.iter().map(|&byte| bytes[usize::from(byte)]),
                ),
                id => memory::push(&mut merging.symbols, id),
            }
            if merging.symbols[start..].iter().fold(0, |all, symbol| all | symbol) == ABSENT {
                let known: Vec<_> =
                    merging.symbols.drain(start..).filter(|&symbol| symbol != ABSENT).collect();
                memory::extend(&mut merging.symbols, known);
            }
            merging.end_word();
        }
        merging.merge_all(&self.merges)?;
        out.extend_words(merging.symbols[1..].iter().copied(), WALL);
        Ok(())
    }

    pub fn encode(
        &self,
        vocabulary: &Vocabulary,
        words: Words,
        scratch: &mut Scratch,
        out: &mut Output,
    ) -> Result<()> {
        scratch.merging.reset();
        scratch.starts.clear();
        memory::push(&mut scratch.starts, 0);
        for word in words.iter() {
            let end = match self.options.ignores_merges.then(|| vocabulary.id(word)).flatten() {
                Some(id) => scratch.push(id, 0, word.len()),
                None => self.push_symbols(vocabulary, word, scratch)?,
            };
            scratch.merging.end_word();
            memory::push(&mut scratch.starts, end);
        }
        scratch.merging.merge_all(&self.merges)?;
        let symbols = &scratch.merging.symbols[1..];
        if out.spans.is_none() && self.unknowns.is_none() {
            out.extend_words(symbols.iter().copied(), WALL);
            return Ok(());
        }
        let is_unknown = |symbol: u32| symbol >= vocabulary.end() && symbol != WALL;
        let mut left = symbols
            .iter()
            .copied()
            .zip(&scratch.starts[1..])
            .filter(|&(symbol, _)| symbol != GONE)
            .peekable();
        for word in words.iter() {
            while let Some((symbol, &start)) = left.next().filter(|&(symbol, _)| symbol != WALL) {
                while left.next_if(|&(next, _)| is_unknown(symbol) && is_unknown(next)).is_some() {}
                let span = (start, *left.peek().expect("a wall ends each word").1);
                match &self.unknowns {
                    Some(unknowns) if is_unknown(symbol) => unknowns.push(word, span, out)?,
                    _ => out.push(symbol, span),
                }
            }
            out.end_word();
        }
        Ok(())
    }

    /// Gives where the symbols end. As in `tokenizers`, they lie end to end whatever was dropped,
    /// and an unknown token waits for the next character that is a token.
    fn push_symbols(
        &self,
        vocabulary: &Vocabulary,
        word: &[u8],
        scratch: &mut Scratch,
    ) -> Result<u32> {
        let BpeOptions { unknown, prefix, suffix, fuses_unknown, .. } = &self.options;
        let (mut at, mut end, mut waiting) = (0, 0, None);
        let mut spelling = std::mem::take(&mut scratch.spelling);
        while at < word.len() {
            let (c, width) = first_char(&word[at..]);
            let (prefix, suffix) = (
                if at > 0 { &prefix[..] } else { "" },
                if at + width == word.len() { &suffix[..] } else { "" },
            );
            let (mut spelt, mut symbol) = (&word[at..at + width], self.symbol(c));
            at += width;
            if prefix.len() + suffix.len() > 0 {
                spelling.clear();
                [prefix.as_bytes(), spelt, suffix.as_bytes()]
                    .into_iter()
                    .for_each(|part| memory::extend_from_slice(&mut spelling, part));
                (spelt, symbol) = (&spelling, vocabulary.id(&spelling).unwrap_or(ABSENT));
            }
            let has_all =
                |ids: &&[u32; 256]| spelt.iter().all(|&byte| ids[usize::from(byte)] != ABSENT);
            if symbol != ABSENT || self.unknowns.is_some() {
                end = waiting.take().map_or(end, |(id, len)| scratch.push(id, end, len));
                end = scratch.push(symbol.min(FOREIGN), end, width);
            } else if let Some(ids) = self.fallback.as_deref().filter(has_all) {
                end = spelt
                    .iter()
                    .fold(end, |end, &byte| scratch.push(ids[usize::from(byte)], end, 1));
            } else if let (Some((_, len)), true) = (&mut waiting, fuses_unknown) {
                *len += width;
            } else if let Some(name) = unknown {
                let id = vocabulary.id(name).ok_or_else(|| no_unknown_token(name))?;
                end = waiting
                    .replace((id, width))
                    .map_or(end, |(id, len)| scratch.push(id, end, len));
            }
        }
        scratch.spelling = spelling;
        Ok(waiting.map_or(end, |(id, len)| scratch.push(id, end, len)))
    }
}

impl Scratch {
    /// Looks up the stand-ins of the bytes of all `words` together.
    fn find_wholes(&mut self, vocabulary: &Vocabulary, words: Words) {
        static STAND_INS: [[u8; 2]; 256] = {
            let (mut all, mut byte) = ([[0; 2]; 256], 0);
            while byte < 256 {
                char_of_byte(byte as u8).encode_utf8(&mut all[byte]);
                byte += 1;
            }
            all
        };
        let (Self { spelling, spans, wholes, .. }, mut end) = (self, 0);
        // A word too long to be a token stays so when it is cut here.
        let heads = || words.iter().map(|word| &word[..word.len().min(MAX_TOKEN + 1)]);
        memory::resize(spelling, 2 * heads().map(<[u8]>::len).sum::<usize>() + PADDING, 0);
        spans.clear();
        spans.extend(heads().map(|word| {
            let start = end;
            for stand_in in word.iter().map(|&byte| &STAND_INS[usize::from(byte)]) {
                spelling[end..end + 2].copy_from_slice(stand_in);
                end += 1 + usize::from(stand_in[1] != 0);
            }
            (start as u32, end as u32)
        }));
        vocabulary.look_up(spelling, spans, wholes);
    }

    /// Gives where the symbol ends.
    #[inline]
    fn push(&mut self, symbol: u32, start: u32, len: usize) -> u32 {
        memory::push(&mut self.merging.symbols, symbol);
        memory::push(&mut self.starts, start);
        start + len as u32
    }
}
