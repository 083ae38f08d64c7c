//! Writers of other languages.

pub mod dot;
pub mod html;
