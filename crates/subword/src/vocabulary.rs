//! A model's tokens and their ids.

use crate::invalid;
use lexloom_core::Result;
use lexloom_tables::Batch;
use lexloom_tables::words::{ABSENT, Span, WordTable};

/// Ids stay below this, so that two of them and a rank fit in one word.
pub const MAX_ID: u32 = 2_000_000;
/// The most bytes of one token.
pub const MAX_TOKEN: usize = 1 << 14;

pub struct Vocabulary {
    table: WordTable,
    /// The id of each of the table's words, and the word of each id.
    ids: Vec<u32>,
    numbers: Vec<u32>,
    /// As `tokenizers` counts it.
    pub size: usize,
}

impl Vocabulary {
    /// `tokens` are UTF-8. Without `ids`, they count from 0. Of two equal tokens, the later is found.
    pub fn new(tokens: &Batch, ids: Option<&[u32]>) -> Result<Self> {
        let end = ids.map_or(tokens.len(), |ids| ids.iter().max().map_or(0, |&id| id as usize + 1));
        if end > MAX_ID as usize {
            return Err(invalid(format!(
                "the id {} is too large; ids must be below {MAX_ID}",
                end - 1
            )));
        }
        if tokens.iter().any(|token| token.len() > MAX_TOKEN) {
            return Err(invalid(format!("a token may have {MAX_TOKEN} bytes at most")));
        }
        let mut table = WordTable::dense(tokens.len());
        let entries = table.number_all(tokens);
        let distinct = table.words().len();
        let size = if ids.is_some() { distinct } else { tokens.len() };
        let mut vocabulary =
            Self { table, ids: vec![0; distinct], numbers: vec![ABSENT; end], size };
        for (entry, &number) in entries.iter().enumerate() {
            let id = ids.map_or(entry as u32, |ids| ids[entry]);
            (vocabulary.ids[number as usize], vocabulary.numbers[id as usize]) = (id, number);
        }
        if ids.is_some() && distinct < tokens.len() {
            // In a map, a repeated token's earlier id is forgotten.
            vocabulary.numbers.fill(ABSENT);
            vocabulary
                .ids
                .iter()
                .zip(0..)
                .for_each(|(&id, number)| vocabulary.numbers[id as usize] = number);
        }
        Ok(vocabulary)
    }

    /// One more than the greatest id.
    pub fn end(&self) -> u32 {
        self.numbers.len() as u32
    }

    pub fn id(&self, token: impl AsRef<[u8]>) -> Option<u32> {
        self.table.get(token.as_ref()).map(|number| self.ids[number as usize])
    }

    /// The id of each token, or [`ABSENT`].
    pub fn ids_of(&self, tokens: &Batch) -> Vec<u32> {
        let mut found = self.table.look_up_all(tokens);
        self.make_ids(&mut found);
        found
    }

    /// The same for the tokens in a buffer. `found` must be empty.
    pub fn look_up(&self, buffer: &[u8], spans: &[Span], found: &mut Vec<u32>) {
        self.table.look_up(buffer, spans, found);
        self.make_ids(found);
    }

    fn make_ids(&self, numbers: &mut [u32]) {
        for number in numbers {
            *number = self.ids.get(*number as usize).copied().unwrap_or(ABSENT);
        }
    }

    #[inline]
    pub fn bytes(&self, id: u32) -> Option<&[u8]> {
        let number = *self.numbers.get(id as usize).filter(|&&number| number != ABSENT)?;
        Some(self.table.words().get(number as usize))
    }

    pub fn token(&self, id: u32) -> Option<&str> {
        self.bytes(id).map(as_text)
    }

    /// The distinct tokens, and their ids.
    pub fn distinct(&self) -> (&Batch, &[u32]) {
        (self.table.words(), &self.ids)
    }

    /// Each distinct token with its id.
    pub fn entries(&self) -> impl Iterator<Item = (&[u8], u32)> {
        self.table.words().iter().zip(self.ids.iter().copied())
    }

    /// The id of `<0x00>`, and so on, or [`ABSENT`].
    pub fn byte_tokens(&self) -> Box<[u32; 256]> {
        Box::new(std::array::from_fn(|byte| self.id(format!("<0x{byte:02X}>")).unwrap_or(ABSENT)))
    }
}

pub fn as_text(token: &[u8]) -> &str {
    str::from_utf8(token).expect("tokens are UTF-8")
}
