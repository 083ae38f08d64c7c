//! Finding a column by its name, by the same rule in every format.

use crate::invalid;
use lexloom_core::{Error, Result, Text};

/// The most names that a message lists.
pub const SHOWN: usize = 20;

/// The columns that are called `wanted`, or else those that differ from it only in case.
pub fn matching(names: &[String], wanted: &str) -> Vec<usize> {
    let exact: Vec<_> = (0..names.len()).filter(|&at| names[at] == wanted).collect();
    if !exact.is_empty() {
        return exact;
    }
    let wanted = wanted.to_lowercase();
    (0..names.len()).filter(|&at| names[at].to_lowercase() == wanted).collect()
}

/// The one column that is called `wanted`. `help` says how to name another.
pub fn find(names: &[String], wanted: &str, help: &str) -> Result<usize> {
    match matching(names, wanted)[..] {
        [column] => Ok(column),
        [] => Err(missing(names, wanted).with_help(help)),
        _ => Err(invalid(format!("several columns are called {wanted:?}"))),
    }
}

pub fn missing(names: &[String], wanted: &str) -> Error {
    invalid(format!("there is no column {wanted:?}, only {}", listed(names)))
}

/// The first names, fit for a message.
pub fn listed(names: &[String]) -> String {
    let shown = |name: &String| format!("{:?}", Text::from(name.as_str()).excerpt(40));
    let shown: Vec<_> = names.iter().take(SHOWN).map(shown).collect();
    format!("[{}]", shown.join(", "))
}
