//! The rule files that are built in.

use lexloom_core::{Error, ErrorKind, Result};

/// Each preset's name and rule file.
const PRESETS: [(&str, &str); 4] = [
    ("words", include_str!("../../presets/words.lex")),
    ("json", include_str!("../../presets/json.lex")),
    ("c", include_str!("../../presets/c.lex")),
    ("xml", include_str!("../../presets/xml.lex")),
];

/// Returns the text of the rule file of a preset: `words`, `json`, `c` or `xml`.
///
/// ```
/// assert!(lexloom_lexer::preset_rules("json")?.contains("open_brace"));
/// # Ok::<(), lexloom_lexer::Error>(())
/// ```
pub fn preset_rules(name: &str) -> Result<&'static str> {
    for (preset, rules) in PRESETS {
        if preset == name {
            return Ok(rules);
        }
    }
    let names = PRESETS.map(|(preset, _)| preset).join(", ");
    Err(Error::new(ErrorKind::Rule, format!("no preset is named {name:?} (there are {names})")))
}
