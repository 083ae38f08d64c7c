//! Byte-pair encoding: turns each word into its initial symbols, has them merged, and gives the
//! tokens that are left.

use super::merges::{BOUNDARY, MergeTable, NO_RANK, RankedPair};
use super::merging::{MERGED, Merger};
use super::{Output, Unknowns, Words, no_unknown_token};
use crate::invalid;
use crate::stages::char_of_byte;
use crate::vocabulary::{MAX_TOKEN, Vocabulary};
use hashbrown::HashMap;
use lexloom_core::Result;
use lexloom_core::memory;
use lexloom_core::text::first_char;
use lexloom_tables::Batch;
use lexloom_tables::word_table::{ABSENT, PADDING, Span};

/// Characters below this have their symbols in a plain table.
const COMMON: u32 = 0x800;
/// The symbol of a character that no token of a SentencePiece model holds.
const UNKNOWN_SYMBOL: u32 = BOUNDARY - 1;

/// The settings of [`spec::Bpe`](crate::spec::Bpe), with empty strings for no prefix and no suffix.
#[derive(Default)]
pub struct BpeOptions {
    pub unk_token: Option<String>,
    pub prefix: String,
    pub suffix: String,
    pub fuse_unk: bool,
    pub byte_fallback: bool,
    /// Whether a word that is a token is that token, whatever the merges would make of it.
    pub ignore_merges: bool,
}

pub struct Bpe {
    merges: MergeTable,
    options: BpeOptions,
    /// The symbol of each character below [`COMMON`], or [`ABSENT`].
    common: Vec<u32>,
    /// The symbols of the other characters.
    rare: HashMap<u32, u32>,
    /// The id of each byte's token such as `<0xE2>`, if the model falls back to those.
    fallback: Option<Box<[u32; 256]>>,
    /// Only a SentencePiece model has this. It deals with unknown characters after merging, and any
    /// symbol that is then not an id is unknown.
    pub unknowns: Option<Unknowns>,
    /// The symbol of the printable character for each byte, if the model can read raw bytes.
    byte_symbols: Option<Box<[u32; 256]>>,
}

#[derive(Default)]
pub struct Scratch {
    merger: Merger,
    /// For each symbol, where it starts in its word. For a boundary, where the word before it ends.
    starts: Vec<u32>,
    /// Text that is to be looked up in the vocabulary, and its spans.
    spelling: Vec<u8>,
    spans: Vec<Span>,
    /// The id of each word as a whole, or [`ABSENT`].
    wholes: Vec<u32>,
}

/// The character that `token` consists of, if it has exactly one.
fn only_char(token: &[u8]) -> Option<u32> {
    if token.is_empty() {
        return None;
    }
    let (c, width) = first_char(token);
    (width == token.len()).then_some(c)
}

impl Bpe {
    /// A model with a list of merges. `halves` has the two tokens of each, in the order of their
    /// ranks.
    pub fn with_merges(
        vocabulary: &Vocabulary,
        halves: &Batch,
        options: BpeOptions,
    ) -> Result<Self> {
        if halves.len() / 2 >= NO_RANK as usize {
            return Err(invalid(format!("a model may have {} merges at most", NO_RANK - 1)));
        }
        let mut merged = Batch::default();
        for left in (0..halves.len()).step_by(2) {
            // The right half continues a word, so it loses its prefix.
            let right = halves.get(left + 1).get(options.prefix.len()..).unwrap_or_default();
            merged.push([halves.get(left), right]);
        }
        let ids_of = |tokens: &Batch, tokens_per_merge: usize| {
            let ids = vocabulary.ids_of(tokens);
            let Some(index) = ids.iter().position(|&id| id == ABSENT) else { return Ok(ids) };
            let merge = index / tokens_per_merge + 1;
            let token = String::from_utf8_lossy(tokens.get(index));
            Err(invalid(format!(
                "merge {merge} needs the token {token:?}, which is not in the vocabulary"
            )))
        };
        let half_ids = ids_of(halves, 2)?;
        let results = ids_of(&merged, 1)?;
        let pairs = half_ids.as_chunks().0.iter().zip(0..);
        let pairs: Vec<_> =
            pairs.map(|(&[left, right], rank)| RankedPair { left, right, rank }).collect();
        let chars = vocabulary.entries().filter_map(|(token, id)| Some((only_char(token)?, id)));
        Ok(Self::new(vocabulary, MergeTable::new(&pairs, results, None), chars, options, None))
    }

    /// A model in which any two neighbours merge if together they are one of `ranked`, as in
    /// tiktoken and SentencePiece. `ranked` lists ids from the best rank to the worst, and
    /// `priorities` is as in [`MergeTable`].
    pub fn with_ranks(
        vocabulary: &Vocabulary,
        ranked: Vec<u32>,
        priorities: Option<Vec<u32>>,
        options: BpeOptions,
        unknowns: Option<Unknowns>,
    ) -> Self {
        let tokens = || ranked.iter().map(|&id| vocabulary.token(id).unwrap_or_default());
        let mut is_ranked = vec![false; vocabulary.id_limit() as usize];
        for &id in &ranked {
            is_ranked[id as usize] = true;
        }
        let mut chars: HashMap<_, _> = tokens()
            .zip(&ranked)
            .filter_map(|(token, &id)| Some((only_char(token.as_bytes())?, id)))
            .collect();
        // Every way to cut a token in two is a pair that may merge into it.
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
        let mut symbols = vocabulary.ids_of(&halves);
        let mut spare_symbols = vocabulary.id_limit()..UNKNOWN_SYMBOL;
        for (symbol, half) in symbols.iter_mut().zip(halves.iter()) {
            if is_ranked.get(*symbol as usize) == Some(&true) {
                continue;
            }
            // A character that is not a token can still merge into one, so it needs a symbol.
            *symbol = match only_char(half) {
                Some(c) => {
                    *chars.entry(c).or_insert_with(|| spare_symbols.next().unwrap_or(ABSENT))
                }
                None => ABSENT,
            };
        }
        let mut pairs = Vec::new();
        for (&[left, right], rank) in symbols.as_chunks().0.iter().zip(ranks) {
            if left != ABSENT && right != ABSENT {
                pairs.push(RankedPair { left, right, rank });
            }
        }
        Self::new(
            vocabulary,
            MergeTable::new(&pairs, ranked, priorities),
            chars.into_iter(),
            options,
            unknowns,
        )
    }

    fn new(
        vocabulary: &Vocabulary,
        merges: MergeTable,
        chars: impl Iterator<Item = (u32, u32)>,
        options: BpeOptions,
        unknowns: Option<Unknowns>,
    ) -> Self {
        let (mut common, mut rare) = (vec![ABSENT; COMMON as usize], HashMap::new());
        for (c, symbol) in chars {
            match common.get_mut(c as usize) {
                Some(cell) => *cell = symbol,
                None => {
                    rare.insert(c, symbol);
                }
            }
        }
        let bytes = Box::new(std::array::from_fn(|byte| common[char_of_byte(byte as u8) as usize]));
        let drops_unknown = options.unk_token.is_none() && !options.byte_fallback;
        let is_plain = options.prefix.is_empty() && options.suffix.is_empty();
        let byte_symbols =
            (is_plain && (drops_unknown || !bytes.contains(&ABSENT))).then_some(bytes);
        let fallback = options.byte_fallback.then(|| vocabulary.byte_tokens());
        Self { merges, options, common, rare, fallback, unknowns, byte_symbols }
    }

    #[inline]
    fn symbol(&self, c: u32) -> u32 {
        self.common.get(c as usize).or_else(|| self.rare.get(&c)).copied().unwrap_or(ABSENT)
    }

    /// Whether a word gives the same tokens if it is split before each `space` that follows another
    /// character. With `is_suffix`, the split is after each `space` that precedes one.
    pub fn can_split_at(&self, vocabulary: &Vocabulary, space: char, is_suffix: bool) -> bool {
        let options = &self.options;
        // Without an unknown token a character is dropped, which shifts all later offsets in its
        // word.
        let drops_characters = options.unk_token.is_none() && self.unknowns.is_none();
        let sees_word_edges =
            !options.prefix.is_empty() || !options.suffix.is_empty() || options.ignore_merges;
        if drops_characters || sees_word_edges || self.symbol(space.into()) >= vocabulary.id_limit()
        {
            return false;
        }
        let spans_a_split = |token: &str| {
            let rest = if is_suffix {
                token.trim_end_matches(space)
            } else {
                token.trim_start_matches(space)
            };
            rest.contains(space)
        };
        !self.merges.results.iter().filter_map(|&id| vocabulary.token(id)).any(spans_a_split)
    }

    /// Whether [`Self::encode_bytes`] can be used.
    pub fn takes_bytes(&self) -> bool {
        self.byte_symbols.is_some()
    }

    /// Encodes `words` as if each byte had been written as its printable character. It gives no
    /// spans.
    pub fn encode_bytes(
        &self,
        vocabulary: &Vocabulary,
        words: Words,
        scratch: &mut super::Scratch,
        out: &mut Output,
    ) -> Result<()> {
        let bytes = self.byte_symbols.as_ref().expect("the caller checked `takes_bytes`");
        let scratch = &mut scratch.bpe;
        scratch.wholes.clear();
        if self.options.ignore_merges {
            scratch.look_up_whole_words(vocabulary, words);
        }
        let (merger, mut wholes) = (&mut scratch.merger, scratch.wholes.iter().copied());
        merger.reset();
        for word in words.iter() {
            let start = merger.symbols.len();
            match wholes.next().unwrap_or(ABSENT) {
                ABSENT => memory::extend(
                    &mut merger.symbols,
                    word.iter().map(|&byte| bytes[usize::from(byte)]),
                ),
                id => memory::push(&mut merger.symbols, id),
            }
            // Bytes without a symbol are dropped. `ABSENT` is all ones, so one pass shows if any is
            // there.
            if merger.symbols[start..].iter().fold(0, |all, symbol| all | symbol) == ABSENT {
                let known: Vec<_> =
                    merger.symbols.drain(start..).filter(|&symbol| symbol != ABSENT).collect();
                memory::extend(&mut merger.symbols, known);
            }
            merger.end_word();
        }
        merger.merge_all(&self.merges)?;
        out.extend_words(merger.symbols[1..].iter().copied(), BOUNDARY);
        Ok(())
    }

    pub fn encode(
        &self,
        vocabulary: &Vocabulary,
        words: Words,
        scratch: &mut Scratch,
        out: &mut Output,
    ) -> Result<()> {
        scratch.merger.reset();
        scratch.starts.clear();
        memory::push(&mut scratch.starts, 0);
        for word in words.iter() {
            let whole = if self.options.ignore_merges { vocabulary.id(word) } else { None };
            let end = match whole {
                Some(id) => scratch.push(id, 0, word.len()),
                None => self.push_symbols(vocabulary, word, scratch)?,
            };
            scratch.merger.end_word();
            memory::push(&mut scratch.starts, end);
        }
        scratch.merger.merge_all(&self.merges)?;
        let symbols = &scratch.merger.symbols[1..];
        if out.spans.is_none() && self.unknowns.is_none() {
            out.extend_words(symbols.iter().copied(), BOUNDARY);
            return Ok(());
        }
        let is_unknown = |symbol: u32| symbol >= vocabulary.id_limit() && symbol != BOUNDARY;
        let mut remaining = symbols
            .iter()
            .copied()
            .zip(&scratch.starts[1..])
            .filter(|&(symbol, _)| symbol != MERGED)
            .peekable();
        for word in words.iter() {
            while let Some((symbol, &start)) =
                remaining.next().filter(|&(symbol, _)| symbol != BOUNDARY)
            {
                // A run of unknown symbols is fused into one.
                while remaining
                    .next_if(|&(next, _)| is_unknown(symbol) && is_unknown(next))
                    .is_some()
                {}
                let span = (start, *remaining.peek().expect("a boundary ends each word").1);
                match &self.unknowns {
                    Some(unknowns) if is_unknown(symbol) => unknowns.push(word, span, out)?,
                    _ => out.push(symbol, span),
                }
            }
            out.end_word();
        }
        Ok(())
    }

    /// Appends the initial symbols of `word`, and gives where the last one ends.
    ///
    /// Two oddities of `tokenizers` are kept. The symbols' spans lie end to end even if a character
    /// was dropped. And an unknown token is held back until the next character that is a token, so
    /// the tokens of byte fallback can overtake it.
    fn push_symbols(
        &self,
        vocabulary: &Vocabulary,
        word: &[u8],
        scratch: &mut Scratch,
    ) -> Result<u32> {
        let options = &self.options;
        let mut buffer = std::mem::take(&mut scratch.spelling);
        // The id and the length of the unknown token that is held back.
        let mut held: Option<(u32, usize)> = None;
        let (mut at, mut end) = (0, 0);
        while at < word.len() {
            let (c, width) = first_char(&word[at..]);
            let prefix = if at > 0 { options.prefix.as_bytes() } else { &[] };
            let suffix = if at + width == word.len() { options.suffix.as_bytes() } else { &[] };
            let mut text = &word[at..at + width];
            let mut symbol = self.symbol(c);
            at += width;
            if prefix.len() + suffix.len() > 0 {
                buffer.clear();
                for part in [prefix, text, suffix] {
                    memory::extend_from_slice(&mut buffer, part);
                }
                text = &buffer;
                symbol = vocabulary.id(text).unwrap_or(ABSENT);
            }
            if symbol != ABSENT || self.unknowns.is_some() {
                if let Some((id, len)) = held.take() {
                    end = scratch.push(id, end, len);
                }
                end = scratch.push(symbol.min(UNKNOWN_SYMBOL), end, width);
            } else if let Some(ids) = self.fallback.as_deref()
                && text.iter().all(|&byte| ids[usize::from(byte)] != ABSENT)
            {
                for &byte in text {
                    end = scratch.push(ids[usize::from(byte)], end, 1);
                }
            } else if options.fuse_unk
                && let Some((_, len)) = &mut held
            {
                *len += width;
            } else if let Some(name) = &options.unk_token {
                let id = vocabulary.id(name).ok_or_else(|| no_unknown_token(name))?;
                if let Some((id, len)) = held.replace((id, width)) {
                    end = scratch.push(id, end, len);
                }
            }
        }
        if let Some((id, len)) = held {
            end = scratch.push(id, end, len);
        }
        scratch.spelling = buffer;
        Ok(end)
    }
}

impl Scratch {
    /// Fills `wholes` with the id of each word, when its bytes are written as printable characters.
    fn look_up_whole_words(&mut self, vocabulary: &Vocabulary, words: Words) {
        static PRINTABLE: [[u8; 2]; 256] = {
            let (mut all, mut byte) = ([[0; 2]; 256], 0);
            while byte < 256 {
                char_of_byte(byte as u8).encode_utf8(&mut all[byte]);
                byte += 1;
            }
            all
        };
        let Self { spelling, spans, wholes, .. } = self;
        let mut end = 0;
        // A word that is too long to be a token is still too long after this cut.
        let heads = || words.iter().map(|word| &word[..word.len().min(MAX_TOKEN + 1)]);
        memory::resize(spelling, 2 * heads().map(<[u8]>::len).sum::<usize>() + PADDING, 0);
        spans.clear();
        spans.extend(heads().map(|word| {
            let start = end;
            for printable in word.iter().map(|&byte| &PRINTABLE[usize::from(byte)]) {
                spelling[end..end + 2].copy_from_slice(printable);
                end += 1 + usize::from(printable[1] != 0);
            }
            (start as u32, end as u32)
        }));
        vocabulary.look_up(spelling, spans, wholes);
    }

    /// Appends a symbol that starts at `start` in its word, and gives where it ends.
    #[inline]
    fn push(&mut self, symbol: u32, start: u32, len: usize) -> u32 {
        memory::push(&mut self.merger.symbols, symbol);
        memory::push(&mut self.starts, start);
        start + len as u32
    }
}
