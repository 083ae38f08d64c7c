//! Draws lexers and machines as graphs, and tokens as HTML.

mod char_sets;
mod frontier;
mod html;
mod lexer;
mod machine;

pub use html::tokens_to_html;
