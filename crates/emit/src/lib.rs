//! Writers of other languages: Graphviz, HTML and Verilog.
//!
//! This crate lies below Lexloom's engines and knows none of their types. An engine describes what
//! it wants written in plain data.
//!
//! ```
//! use lexloom_emit::dot::Graph;
//!
//! let mut graph = Graph::new("rankdir=LR", 10);
//! graph.node("a", "start", "");
//! graph.node("b", "end", "peripheries=2");
//! graph.edge("a", "b", "x", "");
//! assert!(graph.finish().contains(r#"a -> b [label="x" ]"#));
//! ```

#![forbid(unsafe_code)]

pub mod dot;
pub mod html;
pub mod verilog;

pub use lexloom_core::{Error, ErrorKind, Result};
