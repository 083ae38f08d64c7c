//! Reads word lists, tables and saved dictionaries into a lexicon.

use lexloom::corpus::{Input, WordList};
use lexloom::unstable::corpus::InputExt;
use lexloom::{Error, ErrorKind, Key, KeyType, Lexicon, Result};
use std::io::Read;
use std::path::Path;

/// Adds the entries of `input` to `lexicon`, and returns whether any had a value. A key without one
/// gets the number of keys before it.
pub fn read(input: Input, list: &WordList, lexicon: &mut Lexicon) -> Result<bool> {
    let key_type = if list.is_bytes { KeyType::Bytes } else { KeyType::Text };
    let mut has_values = false;
    list.read(input, &mut |bytes, value| {
        has_values |= value.is_some();
        let number = value.unwrap_or(lexicon.len() as i64);
        match lexicon.insert_new(Key { bytes, key_type }, number)? {
            Some(old) if value.is_some() && old != number => {
                let message = format!("this key has the value {old} above, and {number} here");
                Err(Error::new(ErrorKind::Invalid, message))
            }
            _ => Ok(()),
        }
    })?;
    Ok(has_values)
}

/// Whether the file was written by `dict build`. A pipe is never read here, as that would drain it.
pub fn is_saved_lexicon(path: &Path) -> Result<bool> {
    let (input, mut head) = (Input::new(path), Vec::new());
    if path.is_file() {
        InputExt::open_as_is(&input)?
            .take(16)
            .read_to_end(&mut head)
            .map_err(|error| input.blame(error))?;
    }
    Ok(lexloom::unstable::lexicon::is_saved_lexicon(&head))
}

/// The result of [`load`].
pub struct Loaded {
    pub lexicon: Lexicon,
    /// Whether the file gave the values, as opposed to their being numbered in turn.
    pub has_values: bool,
}

/// Opens a saved dictionary, or else reads a word list or a table with the default options.
pub fn load(path: &Path) -> Result<Loaded> {
    if is_saved_lexicon(path)? {
        return Ok(Loaded { lexicon: Lexicon::open(path)?, has_values: true });
    }
    let mut lexicon = Lexicon::new();
    let has_values =
        read(Input::new(path), &WordList::default(), &mut lexicon).map_err(refer_to_build)?;
    Ok(Loaded { lexicon, has_values })
}

/// The help of a word list's error may name options that only `dict build` has, so this points there.
fn refer_to_build(error: Error) -> Error {
    if !error.help().contains("--") {
        return error;
    }
    let help = format!(
        "name a dictionary instead; to make it with `lexloom dict build`, {}",
        error.help()
    );
    error.with_help(help)
}
