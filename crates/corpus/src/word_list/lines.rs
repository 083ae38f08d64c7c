//! The layouts that have an entry on each line, and no quoting.

use super::options::WordLayout;
use super::text::{AddEntry, integer, lines, parsed, point};
use crate::invalid;
use crate::table::is_line_break;
use lexloom_core::Result;

pub fn read(text: &[u8], layout: WordLayout, add: AddEntry) -> Result<()> {
    if layout == WordLayout::Hunspell {
        return read_hunspell(text, add);
    }
    for line in lines(text) {
        read_line(line, layout, add).map_err(|error| point(error, text, line))?;
    }
    Ok(())
}

fn read_line(line: &[u8], layout: WordLayout, add: AddEntry) -> Result<()> {
    match layout {
        WordLayout::KeyValue => {
            let space = line.iter().rposition(u8::is_ascii_whitespace);
            let (key, value) =
                line.split_at(space.ok_or_else(|| invalid("this line has no value"))?);
            add(key, Some(integer(value)?))
        }
        WordLayout::ValueKey => {
            let space = line.iter().position(u8::is_ascii_whitespace);
            let (value, key) = line.split_at(space.unwrap_or(line.len()));
            let value = integer(value)?;
            // `uniq -c` counts blank lines too.
            if key.is_empty() { Ok(()) } else { add(key, Some(value)) }
        }
        _ => add(line, None),
    }
}

/// The first line is the number of stems. Published dictionaries indent their comments.
fn read_hunspell(text: &[u8], add: AddEntry) -> Result<()> {
    let mut lines = text.split(|&byte| is_line_break(byte)).filter(|line| !line.is_empty());
    if let Some(first) = lines.next()
        && first.split(u8::is_ascii_whitespace).next().and_then(parsed::<u64>).is_none()
    {
        let error = invalid("a Hunspell dictionary starts with the number of its words");
        return Err(point(error, text, first));
    }
    let mut stem = Vec::new();
    for line in lines.filter(|line| !line[0].is_ascii_whitespace()) {
        stem.clear();
        let mut rest = line;
        loop {
            match rest {
                [b'\\', b'/', ..] => rest = &rest[1..],
                [b'/', ..] if !stem.is_empty() => break,
                // Morphological fields start after a tab, or with a name such as `po:`.
                [] | [b'\t', ..] | [b' ', _, _, b':', ..] => break,
                _ => {}
            }
            stem.push(rest[0]);
            rest = &rest[1..];
        }
        add(&stem, None).map_err(|error| point(error, text, line))?;
    }
    Ok(())
}
