//! Converts a tokenizer's settings between their Python and their Rust forms.

use crate::convert::errors::value_error;
use lexloom::unstable::subword::AddedState;
use lexloom::{AddedToken, Direction, Padding, Strategy, Truncation};
use pyo3::prelude::*;
use pyo3::types::PyDict;

const DIRECTIONS: [(&str, Direction); 2] = [("right", Direction::Right), ("left", Direction::Left)];
const STRATEGIES: [(&str, Strategy); 3] = [
    ("longest_first", Strategy::LongestFirst),
    ("only_first", Strategy::OnlyFirst),
    ("only_second", Strategy::OnlySecond),
];

/// The choice that has this `name`. `argument` is what the error calls the setting.
fn choose<T: Copy>(argument: &str, name: &str, choices: &[(&str, T)]) -> PyResult<T> {
    if let Some(&(_, choice)) = choices.iter().find(|choice| choice.0 == name) {
        return Ok(choice);
    }
    let names = Vec::from_iter(choices.iter().map(|choice| choice.0)).join(", ");
    Err(value_error(format!("{argument} is '{name}'; it must be one of {names}")))
}

fn name_of<T: PartialEq>(value: T, choices: &[(&'static str, T)]) -> &'static str {
    choices.iter().find(|choice| choice.1 == value).expect("every value has a name").0
}

pub fn direction_named(name: &str) -> PyResult<Direction> {
    choose("direction", name, &DIRECTIONS)
}

pub fn strategy_named(name: &str) -> PyResult<Strategy> {
    choose("strategy", name, &STRATEGIES)
}

/// The arguments of `enable_truncation`.
pub fn truncation_dict<'py>(
    py: Python<'py>,
    truncation: &Truncation,
) -> PyResult<Bound<'py, PyDict>> {
    let dict = PyDict::new(py);
    dict.set_item("max_length", truncation.max_length)?;
    dict.set_item("stride", truncation.stride)?;
    dict.set_item("strategy", name_of(truncation.strategy, &STRATEGIES))?;
    dict.set_item("direction", name_of(truncation.direction, &DIRECTIONS))?;
    Ok(dict)
}

/// The arguments of `enable_padding`.
pub fn padding_dict<'py>(py: Python<'py>, padding: &Padding) -> PyResult<Bound<'py, PyDict>> {
    let dict = PyDict::new(py);
    dict.set_item("length", padding.length)?;
    dict.set_item("pad_to_multiple_of", padding.pad_to_multiple_of)?;
    dict.set_item("pad_id", padding.pad_id)?;
    dict.set_item("pad_token", &padding.pad_token)?;
    dict.set_item("pad_type_id", padding.pad_type_id)?;
    dict.set_item("direction", name_of(padding.direction, &DIRECTIONS))?;
    Ok(dict)
}

/// The named tuple `lexloom.AddedToken`, whose fields are those of [`AddedToken`] in the same
/// order.
pub type AddedTokenTuple = (String, bool, bool, bool, bool, bool);
/// The named tuple `lexloom._tokenizer.AddedState`, whose fields are those of [`AddedState`].
pub type AddedStateTuple = (u32, AddedTokenTuple, String, bool);

pub fn added_token(fields: AddedTokenTuple) -> AddedToken {
    let (content, single_word, lstrip, rstrip, normalized, special) = fields;
    AddedToken { content, single_word, lstrip, rstrip, normalized, special }
}

pub fn added_token_tuple(token: AddedToken) -> AddedTokenTuple {
    let AddedToken { content, single_word, lstrip, rstrip, normalized, special } = token;
    (content, single_word, lstrip, rstrip, normalized, special)
}

pub fn added_state(fields: AddedStateTuple) -> AddedState {
    let (id, token, normal_form, was_special) = fields;
    AddedState { id, token: added_token(token), normal_form, was_special }
}
