//! Lists of keys, with or without values, as people save them.

mod headings;
mod json;
mod layout;
mod lines;
mod options;
mod table;
mod text;

pub use options::{WordLayout, WordList};

use crate::input::{Input, check_utf8};
use crate::invalid;
use crate::table::Separator;
use lexloom_core::{Place, Result};
use std::io::Read;
use text::AddEntry;

impl WordList {
    /// Calls `add` with each key in `input`, and with its value if it has one. An error that `add`
    /// returns ends the reading, and is given the entry's place in the file.
    pub fn read(&self, input: Input, add: AddEntry) -> Result<()> {
        self.read_entries(input, add).map_err(|error| input.blame(error))
    }

    fn read_entries(&self, input: Input, add: AddEntry) -> Result<()> {
        let mut bytes = Vec::new();
        if self.is_bytes {
            input.open_bytes()?.read_to_end(&mut bytes)?;
        } else {
            input.open()?.read_to_end(&mut bytes)?;
            check_utf8(&bytes, Place::START)?;
        }
        let text = &bytes[..];
        let layout = match self.layout {
            Some(layout) => layout,
            None => layout::find(text, input.path(), self)?,
        };
        let mut add_trimmed = |key: &[u8], value| match (self.trim(key), value) {
            ([], None) => Ok(()),
            ([], Some(_)) => Err(invalid("this row has no key")),
            (key, _) => add(key, value),
        };
        match layout {
            WordLayout::Csv => table::read(text, Separator::Any, self, &mut add_trimmed),
            WordLayout::Tsv => table::read(text, Separator::Tab, self, &mut add_trimmed),
            WordLayout::Json => json::read(text, self, add),
            _ if self.names_columns() => Err(invalid("this layout has no columns to name")),
            _ => lines::read(text, layout, &mut add_trimmed),
        }
    }

    fn trim<'a>(&self, key: &'a [u8]) -> &'a [u8] {
        match str::from_utf8(key) {
            Ok(text) if !self.is_bytes => text.trim().as_bytes(),
            _ => key.trim_ascii(),
        }
    }
}
