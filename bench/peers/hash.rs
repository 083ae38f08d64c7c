//! The direct code of `grammar.y` as a library, with the actions that Bison's parser has.

mod grammar;

use grammar::{Actions, Terminal};

struct Hashes;

impl Actions for Hashes {
    type Value = u64;

    fn reduce<const N: usize>(&mut self, production: usize, values: [u64; N]) -> u64 {
        values.iter().fold(production as u64, |sum, &value| sum.wrapping_mul(3).wrapping_add(value))
    }
}

/// # Safety
/// `tokens` must point to `len` terminals.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hash(tokens: *const Terminal, len: usize) -> u64 {
    let tokens = unsafe { std::slice::from_raw_parts(tokens, len) };
    grammar::parse(&mut Hashes, tokens.iter().map(|&terminal| (terminal, terminal as u64))).unwrap()
}
