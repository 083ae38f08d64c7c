//! Finding a column by its name, by the same rule in every format.

use crate::invalid;
use lexloom_core::{Error, Result, Text};

/// The most names that a message lists.
pub const MAX_LISTED: usize = 20;

/// The indices of the columns that are called `wanted`. If there are none, case is ignored.
pub fn matching(names: &[String], wanted: &str) -> Vec<usize> {
    let exact: Vec<_> = (0..names.len()).filter(|&index| names[index] == wanted).collect();
    if !exact.is_empty() {
        return exact;
    }
    let wanted = wanted.to_lowercase();
    (0..names.len()).filter(|&index| names[index].to_lowercase() == wanted).collect()
}

/// The index of the one column that is called `wanted`. `help` goes into the error if there is none.
pub fn find(names: &[String], wanted: &str, help: &str) -> Result<usize> {
    match matching(names, wanted)[..] {
        [column] => Ok(column),
        [] => Err(missing(names, wanted).with_help(help)),
        _ => Err(invalid(format!("several columns are called {wanted:?}"))),
    }
}

/// The error for a column that is not among `names`.
pub fn missing(names: &[String], wanted: &str) -> Error {
    invalid(format!("there is no column {wanted:?}, only {}", listed(names)))
}

/// The first few names, quoted and shortened for a message.
pub fn listed(names: &[String]) -> String {
    let shown = |name: &String| format!("{:?}", Text::from(name.as_str()).excerpt(40));
    let shown: Vec<_> = names.iter().take(MAX_LISTED).map(shown).collect();
    format!("[{}]", shown.join(", "))
}
