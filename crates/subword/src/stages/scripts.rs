//! Finds where the script of a text changes.

use lexloom_scan::CharSet;
use std::sync::LazyLock;
use unicode_script::{Script, UnicodeScript};

/// The script of `c` in Unicode 9, which `tokenizers` uses. The Japanese scripts count as one. A
/// space, or a character without a script, continues whichever script is before it.
fn script(c: char) -> Option<Script> {
    static KNOWN: LazyLock<CharSet> = LazyLock::new(|| CharSet::known(r"\p{Age=9.0}"));
    match (c, c.script()) {
        (' ', _) | (_, Script::Unknown) => None,
        _ if !KNOWN.contains(c.into()) => None,
        ('\u{30FC}', _) | (_, Script::Hiragana | Script::Katakana) => Some(Script::Han),
        // Later versions of Unicode give these another script.
        ('\u{589}' | '\u{61C}', _) => Some(Script::Common),
        ('\u{953}' | '\u{954}', _) => Some(Script::Devanagari),
        (_, script) => Some(script),
    }
}

/// The offsets at which a run of one script starts.
pub fn changes(text: &str) -> Vec<usize> {
    let mut starts = Vec::new();
    let mut current = None;
    for (at, c) in text.char_indices() {
        let script = script(c);
        if script.is_some() && script != current {
            starts.push(at);
            current = script;
        }
    }
    starts
}
