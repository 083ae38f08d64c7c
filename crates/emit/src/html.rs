//! Escapes text for HTML.

/// Escapes `text` so that it is safe between tags and inside a quoted attribute.
///
/// ```
/// assert_eq!(lexloom_emit::html::escaped("a < 'b'"), "a &lt; &#39;b&#39;");
/// ```
pub fn escaped(text: &str) -> String {
    let mut html = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '&' => html.push_str("&amp;"),
            '<' => html.push_str("&lt;"),
            '>' => html.push_str("&gt;"),
            '"' => html.push_str("&quot;"),
            '\'' => html.push_str("&#39;"),
            // HTML has no way to write a NUL, so its symbol is shown in its place.
            '\0' => html.push('␀'),
            _ => html.push(c),
        }
    }
    html
}
