//! The rule files that come built in.

use lexloom_core::{Error, ErrorKind, Result};

const PRESETS: [(&str, &str); 4] = [
    ("words", include_str!("../presets/words.lex")),
    ("json", include_str!("../presets/json.lex")),
    ("c", include_str!("../presets/c.lex")),
    ("xml", include_str!("../presets/xml.lex")),
];

/// The rule file of the preset with this name.
pub fn preset_rules(name: &str) -> Result<&'static str> {
    PRESETS.iter().find(|preset| preset.0 == name).map(|preset| preset.1).ok_or_else(|| {
        let names = PRESETS.map(|preset| preset.0).join(", ");
        Error::new(ErrorKind::Rule, format!("no preset is named {name:?} (there are {names})"))
    })
}
