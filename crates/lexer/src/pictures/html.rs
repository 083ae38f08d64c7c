//! Shows tokens as coloured text, for a notebook.

use crate::labels::Labels;
use crate::spec::{ERROR_KIND, Kind};
use crate::tokens::{Columns, ColumnsExt};
use lexloom_core::Text;
use lexloom_emit::html::escaped;
use std::fmt::Write;
use std::ops::Range;

const MAX_TOKENS: usize = 2000;
/// The most units that are shown of one token, or of the text between two tokens.
const MAX_UNITS: usize = 500;

/// Shows the first tokens within their text. Each has the colour of its kind, and its name as a
/// tooltip. `window` is the text that was scanned.
pub fn tokens_to_html(labels: &Labels, window: Text, columns: &Columns) -> String {
    let excerpt = |range: Range<usize>| escaped(&window.slice(range).excerpt(MAX_UNITS));
    let token_count = columns.token_count();
    let mut html = String::from("<pre style=\"white-space:pre-wrap\">");
    let mut previous_end = 0;
    for index in 0..token_count.min(MAX_TOKENS) {
        let range = columns.range(index);
        html += &excerpt(previous_end..range.start);
        previous_end = range.end;

        let tag = columns.tag(index);
        let name = escaped(labels.name(tag));
        let style = style_of(labels.kind(tag));
        _ = write!(html, "<span title=\"{name}\" style=\"{style}\">{}</span>", excerpt(range));
    }
    if token_count > MAX_TOKENS {
        _ = write!(html, "\n… and {} more tokens", token_count - MAX_TOKENS);
    } else {
        html += &excerpt(previous_end..window.len());
    }
    html + "</pre>"
}

fn style_of(kind: Kind) -> String {
    if kind == ERROR_KIND {
        return "text-decoration:red wavy underline".into();
    }
    // Steps of the golden angle keep the hues of neighbouring kinds far apart. A translucent colour
    // suits both light and dark pages.
    let hue = (i64::from(kind) * 137 + 200) % 360;
    format!("background:hsla({hue},80%,55%,0.3);border-radius:3px;margin:0 1px")
}
