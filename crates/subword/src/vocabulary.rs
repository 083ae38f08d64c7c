//! Looks up a model's tokens by their text and by their ids.

use crate::{invalid, spec};
use lexloom_core::Result;
use lexloom_tables::Batch;
use lexloom_tables::word_table::{ABSENT, Span, WordTable};

/// Ids stay below this, so that two of them and the rank of their merge fit in 64 bits.
pub const MAX_ID: u32 = 2_000_000;
/// The greatest length of a token, in bytes.
pub const MAX_TOKEN: usize = 1 << 14;

pub struct Vocabulary {
    /// Gives each distinct token a number, which need not be its id.
    table: WordTable,
    /// The id for each of those numbers.
    ids: Vec<u32>,
    /// The number for each id, or [`ABSENT`].
    numbers: Vec<u32>,
    /// The size that `tokenizers` reports. It counts a repeated token once in a map, but each time
    /// in a list.
    pub size: usize,
}

impl Vocabulary {
    pub fn of(model: &spec::Model) -> Result<Self> {
        let (tokens, ids) = model.tokens();
        Self::new(tokens, ids)
    }

    /// `tokens` are UTF-8. Without `ids`, their indices are their ids. Of two equal tokens, a
    /// lookup finds the later one.
    pub fn new(tokens: &Batch, ids: Option<&[u32]>) -> Result<Self> {
        let id_limit = match ids {
            Some(ids) => ids.iter().max().map_or(0, |&id| u64::from(id) + 1),
            None => tokens.len() as u64,
        };
        if id_limit > u64::from(MAX_ID) {
            let id = id_limit - 1;
            return Err(invalid(format!("the id {id} is too large; ids must be below {MAX_ID}")));
        }
        if tokens.iter().any(|token| token.len() > MAX_TOKEN) {
            return Err(invalid(format!("a token may have {MAX_TOKEN} bytes at most")));
        }
        let mut table = WordTable::dense(tokens.len());
        let token_numbers = table.number_all(tokens);
        let distinct = table.words().len();
        let mut vocabulary = Self {
            table,
            ids: vec![0; distinct],
            numbers: vec![ABSENT; id_limit as usize],
            size: if ids.is_some() { distinct } else { tokens.len() },
        };
        for (index, &number) in token_numbers.iter().enumerate() {
            let id = ids.map_or(index as u32, |ids| ids[index]);
            vocabulary.ids[number as usize] = id;
            vocabulary.numbers[id as usize] = number;
        }
        // In a map, the earlier id of a repeated token is forgotten. In a list, it still decodes.
        if ids.is_some() && distinct < tokens.len() {
            vocabulary.numbers.fill(ABSENT);
            for (&id, number) in vocabulary.ids.iter().zip(0..) {
                vocabulary.numbers[id as usize] = number;
            }
        }
        Ok(vocabulary)
    }

    /// One more than the greatest id.
    pub fn id_limit(&self) -> u32 {
        self.numbers.len() as u32
    }

    pub fn id(&self, token: impl AsRef<[u8]>) -> Option<u32> {
        self.table.get(token.as_ref()).map(|number| self.ids[number as usize])
    }

    /// The id of each token, or [`ABSENT`].
    pub fn ids_of(&self, tokens: &Batch) -> Vec<u32> {
        let mut found = self.table.look_up_all(tokens);
        self.numbers_to_ids(&mut found);
        found
    }

    /// Fills `found`, which must be empty, with the id of each span of `buffer`, or [`ABSENT`].
    pub fn look_up(&self, buffer: &[u8], spans: &[Span], found: &mut Vec<u32>) {
        self.table.look_up(buffer, spans, found);
        self.numbers_to_ids(found);
    }

    fn numbers_to_ids(&self, numbers: &mut [u32]) {
        for number in numbers {
            *number = self.ids.get(*number as usize).copied().unwrap_or(ABSENT);
        }
    }

    /// The token of an id, without the check for UTF-8 that [`Self::token`] makes.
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

    /// For each byte, the id of its token such as `<0x0A>`, or [`ABSENT`].
    pub fn byte_tokens(&self) -> Box<[u32; 256]> {
        Box::new(std::array::from_fn(|byte| self.id(format!("<0x{byte:02X}>")).unwrap_or(ABSENT)))
    }
}

pub fn as_text(token: &[u8]) -> &str {
    str::from_utf8(token).expect("tokens are UTF-8")
}
