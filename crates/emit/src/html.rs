//! Users' text in a page.

/// `text`, safe between tags and inside a quoted attribute.
pub fn escaped(text: &str) -> String {
    let entities = [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&#39;")];
    entities
        .into_iter()
        .fold(text.replace('\0', "␀"), |text, (c, entity)| text.replace(c, entity))
}
