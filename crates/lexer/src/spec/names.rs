//! The names that settings have in rule files, in Python and on the command line.

use lexloom_scan::{Policy, Unmatched as OnError};

const POLICIES: [(&str, Policy); 2] = [("longest", Policy::Longest), ("first", Policy::First)];
const ON_ERRORS: [(&str, OnError); 3] =
    [("raise", OnError::Raise), ("token", OnError::Token), ("skip", OnError::Skip)];

/// Finds the policy with this name. The error is a message that lists the names.
pub fn policy_named(name: &str) -> Result<Policy, String> {
    setting_named(&POLICIES, name)
        .ok_or_else(|| format!("the policy must be \"longest\" or \"first\", not {name:?}"))
}

/// The inverse of [`policy_named`].
pub fn policy_name(policy: Policy) -> &'static str {
    name_of(&POLICIES, policy)
}

/// Finds the treatment of unmatched text with this name. The error is a message that lists the names.
pub fn on_error_named(name: &str) -> Result<OnError, String> {
    setting_named(&ON_ERRORS, name)
        .ok_or_else(|| format!("on_error must be \"raise\", \"token\" or \"skip\", not {name:?}"))
}

/// The inverse of [`on_error_named`].
pub fn on_error_name(on_error: OnError) -> &'static str {
    name_of(&ON_ERRORS, on_error)
}

fn setting_named<T: Copy>(table: &[(&str, T)], wanted: &str) -> Option<T> {
    table.iter().find(|(name, _)| *name == wanted).map(|&(_, setting)| setting)
}

fn name_of<T: PartialEq>(table: &[(&'static str, T)], wanted: T) -> &'static str {
    let (name, _) = table.iter().find(|(_, setting)| *setting == wanted).expect("all are listed");
    name
}
