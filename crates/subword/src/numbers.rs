//! Numbers that become one token each, with their values beside them.

use crate::pieces::Pieces;
use crate::stages::{Split, Splitter, own_pattern};
use lexloom_core::memory;
use lexloom_core::{Error, Result};
use std::sync::LazyLock;

/// Takes out each number as the token `id`, if its value says the same.
pub fn extract_numbers(pieces: &mut Pieces, id: u32) -> Result<()> {
    static NUMBERS: LazyLock<Result<Splitter>> =
        LazyLock::new(|| Splitter::new(Split::into_matches(own_pattern(r"[0-9]+(?:\.[0-9]+)*"))));
    let (mut numbers, is_clean) = (Vec::new(), pieces.join()?);
    NUMBERS.as_ref().map_err(Error::clone)?.find(
        &pieces.text.bytes,
        &pieces.spans,
        is_clean,
        &mut numbers,
    )?;
    let mut numbers = numbers.into_iter().peekable();
    pieces.extract(|text, (_, end), found| {
        let own = std::iter::from_fn(|| numbers.next_if(|number| number.0 < end));
        memory::extend(
            found,
            own.filter(|&number| survives_as_float(text.str(number))).map(|number| (id, number)),
        );
        Ok(())
    })
}

/// Whether printing its value gives the same digits, but for zeros that end a fraction. Leading
/// zeros mean something in `1,000` and `10:05`.
fn survives_as_float(number: &str) -> bool {
    let plain = if number.contains('.') {
        number.trim_end_matches('0').trim_end_matches('.')
    } else {
        number
    };
    number.parse::<f64>().is_ok_and(|value| value.to_string() == plain)
}
