//! Keys in JSON. They are taken as they are, with any spaces.

use super::{Add, WordList};
use crate::json::{point, syntax_error};
use crate::{columns, invalid};
use jiter::JsonValue;
use lexloom_core::{Place, Result, Text};

const COLUMN_HELP: &str = "name the members with --key and --value";

pub fn read(text: &[u8], options: &WordList, add: Add) -> Result<()> {
    // A key without a value is numbered, and that number would pass for one of the others' values.
    let mut have_values = None;
    let add: Add = &mut |key, value| {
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

fn read_value(value: &JsonValue, options: &WordList, add: Add) -> Result<()> {
    let is_record =
        |name: &str, value: &JsonValue| name == "key" && matches!(value, JsonValue::Str(_));
    match value {
        JsonValue::Array(items) => items.iter().try_for_each(|item| read_item(item, options, add)),
        JsonValue::Object(members)
            if !options.names_columns()
                && !members.iter().any(|(name, value)| is_record(name, value)) =>
        {
            members.iter().try_for_each(|(key, value)| add_entry(key, Some(value), add))
        }
        _ => read_item(value, options, add),
    }
}

/// A key alone, or a record such as `lexloom dict list --format jsonl` prints.
fn read_item(item: &JsonValue, options: &WordList, add: Add) -> Result<()> {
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
            // As in a table of two columns.
            (_, [first, second]) => {
                Some(if first.0.eq_ignore_ascii_case("key") { &second.1 } else { &first.1 })
            }
            (Err(error), _) => return Err(error),
        },
        (Some(_), None) => None,
    };
    add_entry(key, value, add)
}

fn add_entry(key: &str, value: Option<&JsonValue>, add: Add) -> Result<()> {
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
        invalid(format!("{:?}: {}", shown(), error.message())).with_kind(error.kind())
    })
}
