//! Replaces each number in the text with one token, whose value is given beside it.

use crate::pieces::Pieces;
use crate::stages::{Split, Splitter, builtin_pattern};
use lexloom_core::{Error, Result, memory};
use std::sync::LazyLock;

/// Takes out each number as the token `id`, unless its value would be written with other digits.
pub fn extract_numbers(pieces: &mut Pieces, id: u32) -> Result<()> {
    // A version such as `1.0.5` matches whole, so that none of its parts is taken for a number.
    static NUMBERS: LazyLock<Result<Splitter>> = LazyLock::new(|| {
        Splitter::new(Split::into_matches(builtin_pattern(r"[0-9]+(?:\.[0-9]+)*")))
    });
    let splitter = NUMBERS.as_ref().map_err(Error::clone)?;
    let can_scan_whole = pieces.join()?;
    let mut numbers = Vec::new();
    splitter.find(&pieces.text.bytes, &pieces.spans, can_scan_whole, &mut numbers)?;
    let mut numbers = numbers.into_iter().peekable();
    pieces.extract(|text, (_, piece_end), found| {
        while let Some(number) = numbers.next_if(|number| number.0 < piece_end) {
            if survives_as_float(text.str(number)) {
                memory::push(found, (id, number));
            }
        }
        Ok(())
    })
}

/// Whether printing the number's value gives the same digits, apart from zeros that end a fraction.
/// Leading zeros must not be lost, because they mean something in `1,000` and `10:05`.
fn survives_as_float(number: &str) -> bool {
    let plain = if number.contains('.') {
        number.trim_end_matches('0').trim_end_matches('.')
    } else {
        number
    };
    number.parse::<f64>().is_ok_and(|value| value.to_string() == plain)
}
