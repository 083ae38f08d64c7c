//! The compiled lexers that `build.rs` generates, behind one signature.

use logos::Logos;

include!(concat!(env!("OUT_DIR"), "/logos.rs"));

/// The same columns that Lexloom fills, with room for a token at every byte.
pub struct Output {
    pub kinds: Vec<i32>,
    pub starts: Vec<usize>,
    pub ends: Vec<usize>,
}

impl Output {
    pub fn with_room(tokens: usize) -> Self {
        Self { kinds: vec![0; tokens], starts: vec![0; tokens], ends: vec![0; tokens] }
    }
}

/// Fills the output, and returns the number of tokens.
pub type LogosScanner = fn(&str, &mut Output) -> usize;
type CFunction = unsafe extern "C" fn(*mut u8, usize, *mut i32, *mut usize, *mut usize) -> usize;

pub struct CScanner {
    pub name: &'static str,
    function: CFunction,
}

impl CScanner {
    /// `text` must end in two NUL bytes, which are not scanned.
    pub fn scan(&self, text: &mut [u8], out: &mut Output) -> usize {
        assert!(text.ends_with(&[0, 0]) && out.kinds.len() + 2 >= text.len());
        let (kinds, starts, ends) =
            (out.kinds.as_mut_ptr(), out.starts.as_mut_ptr(), out.ends.as_mut_ptr());
        // SAFETY: the scanner stops at the NULs, and finds at most one token for each byte.
        unsafe { (self.function)(text.as_mut_ptr(), text.len() - 2, kinds, starts, ends) }
    }
}

macro_rules! peers {
    ($rules:ident, $($function:ident: $name:literal),*) => {{
        unsafe extern "C" {
            $(fn $function(text: *mut u8, len: usize, kinds: *mut i32, starts: *mut usize, ends: *mut usize) -> usize;)*
        }
        fn logos(text: &str, out: &mut Output) -> usize {
            let mut lexer = $rules::Kind::lexer(text.as_ref());
            let mut len = 0;
            for ((kind, start), end) in out.kinds.iter_mut().zip(&mut out.starts).zip(&mut out.ends) {
                let Some(Ok(found)) = lexer.next() else { break };
                (*kind, *start, *end) = (found as i32, lexer.span().start, lexer.span().end);
                len += 1;
            }
            len
        }
        (logos as LogosScanner, vec![$(CScanner { name: $name, function: $function }),*])
    }};
}

/// The peers that were generated from the rule file `rules`.
pub fn peers(rules: &str) -> (LogosScanner, Vec<CScanner>) {
    match rules {
        "c" => peers!(c, c_re2c: "re2c", c_re2c_b: "re2c -b", c_re2c_g: "re2c -g", c_flex: "flex"),
        "json" => {
            peers!(json, json_re2c: "re2c", json_re2c_b: "re2c -b", json_re2c_g: "re2c -g", json_flex: "flex")
        }
        "english" => peers!(
            english, english_re2c: "re2c", english_re2c_b: "re2c -b", english_re2c_g: "re2c -g", english_flex: "flex"
        ),
        _ => {
            peers!(multi, multi_re2c: "re2c", multi_re2c_b: "re2c -b", multi_re2c_g: "re2c -g", multi_flex: "flex")
        }
    }
}
