//! JSON Lines: an object on each line, of which one key is wanted.

use super::parts::Part;
use super::{invalid, no_such_column};
use lexloom_core::text::utf8;
use lexloom_core::{Error, Place, Result, Text};
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};
use std::collections::BTreeMap;
use std::fmt;

/// Puts the text of `column` in the place of each line. Blank lines are dropped.
pub fn pick(Part { bytes, records, spare, first_line, .. }: &mut Part, column: &str) -> Result<()> {
    spare.clear();
    let block = utf8(bytes, Place { line: *first_line, ..Place::START })?;
    records.retain(|(span, _)| !block[span.clone()].trim_ascii().is_empty());
    for (span, number) in records {
        let (line, start) = (&block[span.clone()], spare.len());
        let mut json = serde_json::Deserializer::from_str(line);
        let found = json.deserialize_map(Record { column, out: spare });
        let blame = |error: Error, at: usize| {
            let at = Text::from(line).floor_boundary(at.min(line.len()));
            error.at(Text::from(line), Place { line: *number, ..Place::START }, at..at)
        };
        match found.and_then(|is_found| json.end().map(|()| is_found)) {
            Ok(true) => *span = start..spare.len(),
            Ok(false) => {
                let keys: BTreeMap<String, IgnoredAny> =
                    serde_json::from_str(line).unwrap_or_default();
                return Err(blame(no_such_column(column, keys.keys()), 0));
            }
            Err(error) => {
                let message = error.to_string();
                let cause = message.rsplit_once(" at line ").map_or(&*message, |parts| parts.0);
                let cause = Text::from(cause)
                    .excerpt(200)
                    .replace("unexpected end of hex escape", "a lone surrogate");
                return Err(blame(invalid(cause), error.column().saturating_sub(1)));
            }
        }
    }
    std::mem::swap(bytes, spare);
    Ok(())
}

/// Appends the text, and says whether there is one.
struct Record<'a> {
    column: &'a str,
    out: &'a mut Vec<u8>,
}

impl<'de> Visitor<'de> for Record<'_> {
    type Value = bool;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("one JSON object on each line")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<bool, A::Error> {
        let (Self { column, out }, mut is_found) = (self, false);
        let start = out.len();
        while let Some(is_wanted) = map.next_key_seed(Str(|key: &str| key == column))? {
            if is_wanted {
                // Of two keys of one name, the last counts.
                out.truncate(start);
                map.next_value_seed(Str(|text: &str| out.extend_from_slice(text.as_bytes())))?;
                is_found = true;
            } else {
                map.next_value::<IgnoredAny>()?;
            }
        }
        Ok(is_found)
    }
}

/// Shows a string to a function, and allocates nothing.
struct Str<F>(F);

impl<'de, T, F: FnOnce(&str) -> T> DeserializeSeed<'de> for Str<F> {
    type Value = T;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<T, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl<T, F: FnOnce(&str) -> T> Visitor<'_> for Str<F> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_str<E>(self, text: &str) -> Result<T, E> {
        Ok(self.0(text))
    }
}
