//! Word lists and tables → a lexicon.

use lexloom::corpus::{Input, WordList};
use lexloom::{Error, ErrorKind, Key, KeyType, Lexicon, Result};
use std::io::Read;
use std::path::Path;

/// Adds the entries of `input`, and says whether they had values. Other keys are numbered in turn.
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

pub fn is_saved_lexicon(path: &Path) -> Result<bool> {
    let (input, mut head) = (Input::new(path), Vec::new());
    if path.is_file() {
        input.open_as_is()?.take(16).read_to_end(&mut head).map_err(|error| input.blame(error))?;
    }
    Ok(Lexicon::is_saved(&head))
}

/// A saved lexicon, or else a word list or table; and whether its values were given.
pub fn lexicon_at(path: &Path) -> Result<(Lexicon, bool)> {
    if is_saved_lexicon(path)? {
        return Ok((Lexicon::open(path)?, true));
    }
    let mut lexicon = Lexicon::new();
    let has_values =
        read(Input::new(path), &WordList::default(), &mut lexicon).map_err(refer_to_build)?;
    Ok((lexicon, has_values))
}

/// Only `dict build` takes the options that a word list's errors name.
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
