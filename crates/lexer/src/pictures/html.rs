//! Tokens as coloured text, for a notebook.

use crate::{Columns, ERROR_KIND, Lexer};
use lexloom_core::Text;
use lexloom_emit::html::escaped;
use std::fmt::Write;

const MOST_TOKENS: usize = 2000;
/// The units that are shown of one token, or of the text between two.
const MOST_UNITS: usize = 500;

impl Columns {
    /// The first tokens in their text, each in the colour of its kind and with its name as a tip.
    pub fn to_html(&self, lexer: &Lexer, window: Text) -> String {
        let part = |start, end| escaped(&window.slice(start..end).excerpt(MOST_UNITS));
        let (tags, mut html, mut done) =
            (self.spans().tags(), String::from("<pre style=\"white-space:pre-wrap\">"), 0);
        for (token, &tag) in tags.iter().enumerate().take(MOST_TOKENS) {
            let (range, kind) = (self.range(token), lexer.kind(tag));
            // Steps of the golden angle keep neighbouring kinds far apart, and see-through colours
            // suit both light and dark pages.
            let paint = match kind {
                ERROR_KIND => "text-decoration:red wavy underline".into(),
                _ => format!(
                    "background:hsla({},80%,55%,0.3);border-radius:3px;margin:0 1px",
                    (i64::from(kind) * 137 + 200) % 360
                ),
            };
            let (gap, name) = (
                part(std::mem::replace(&mut done, range.end), range.start),
                escaped(lexer.name(tag)),
            );
            _ = write!(
                html,
                "{gap}<span title=\"{name}\" style=\"{paint}\">{}</span>",
                part(range.start, range.end)
            );
        }
        match tags.len().saturating_sub(MOST_TOKENS) {
            0 => html += &part(done, window.len()),
            more => _ = write!(html, "\n… and {more} more tokens"),
        }
        html + "</pre>"
    }
}
