//! Keys in JSON. They are taken as they are, with any spaces.

use super::options::WordList;
use super::text::AddEntry;
use crate::json::{point, syntax_error};
use crate::{columns, invalid};
use jiter::JsonValue;
use lexloom_core::{Place, Result, Text};
use std::borrow::Cow;

const COLUMN_HELP: &str = "name the members with --key and --value";

pub fn read(text: &[u8], options: &WordList, add: AddEntry) -> Result<()> {
    // A key without a value is given a number, which could be mistaken for a value from the file.
    let mut have_values = None;
    let add: AddEntry = &mut |key, value| {
        if *have_values.get_or_insert(value.is_some()) != value.is_some() {
            return Err(invalid("some entries have a value, and others have none"));
        }
        add(key, value)
    };
    let mut jiter = crate::json::parser(text);
    while jiter.peek().is_ok() {
        let start = jiter.current_index();
        let value = jiter.next_value();
        let value =
            value.map_err(|error| point(syntax_error(&error), text, Place::START, error.index))?;
        read_value(&value, options, add)
            .map_err(|error| point(error, text, Place::START, start))?;
    }
    Ok(())
}

fn read_value(value: &JsonValue, options: &WordList, add: AddEntry) -> Result<()> {
    let is_key_member =
        |(name, value): &(Cow<str>, JsonValue)| name == "key" && matches!(value, JsonValue::Str(_));
    match value {
        JsonValue::Array(items) => {
            for item in items.iter() {
                read_item(item, options, add)?;
            }
        }
        // An object that is not a record maps keys to their values.
        JsonValue::Object(members)
            if !options.names_columns() && !members.iter().any(is_key_member) =>
        {
            for (key, value) in members.iter() {
                add_entry(key, Some(value), add)?;
            }
        }
        _ => read_item(value, options, add)?,
    }
    Ok(())
}

/// Reads a key alone, or a record such as `lexloom dict list --format jsonl` prints.
fn read_item(item: &JsonValue, options: &WordList, add: AddEntry) -> Result<()> {
    let members = match item {
        JsonValue::Str(key) => return add_entry(key, None, add),
        JsonValue::Object(members) => members,
        _ => return Err(invalid("an entry in JSON is a string or an object")),
    };
    let names: Vec<_> = members.iter().map(|(name, _)| name.to_string()).collect();
    let member = |name| columns::find(&names, name, COLUMN_HELP).map(|index| &members[index].1);
    let JsonValue::Str(key) = member(options.key.as_deref().unwrap_or("key"))? else {
        return Err(invalid("a record's key is not a string"));
    };
    let value = match (&options.key, &options.value) {
        (_, Some(name)) => Some(member(name)?),
        (None, None) => match (member("value"), &members[..]) {
            (Ok(value), _) => Some(value),
            (_, [_]) => None,
            // As in a table of two columns, the other member is the value.
            (_, [(first_name, first), (_, second)]) => {
                Some(if first_name.eq_ignore_ascii_case("key") { second } else { first })
            }
            (Err(error), _) => return Err(error),
        },
        (Some(_), None) => None,
    };
    add_entry(key, value, add)
}

fn add_entry(key: &str, value: Option<&JsonValue>, add: AddEntry) -> Result<()> {
    let shown = || Text::from(key).excerpt(40);
    let value = match value {
        None => None,
        Some(JsonValue::Int(value)) => Some(*value),
        Some(_) => {
            let error = invalid(format!("the value of {:?} is not a 64-bit integer", shown()));
            return Err(
                error.with_help("if these are records, name members with --key and --value")
            );
        }
    };
    add(key.as_bytes(), value).map_err(|error| {
        // The place of an error is that of the whole top-level value, so the message names the key.
        let message = format!("{:?}: {}", shown(), error.message());
        invalid(message).with_kind(error.kind()).with_source(error)
    })
}
