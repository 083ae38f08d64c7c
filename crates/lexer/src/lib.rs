//! The lexer: named rules, modes and actions over the scan engine.

mod action;
mod builder;
#[path = "scan/explain.rs"]
mod explain;
#[path = "../../emit/src/verilog/mod.rs"]
mod hardware;
#[path = "scan/overlay.rs"]
mod keywords;
mod lexer;
mod machine;
mod pictures;
mod presets;
#[path = "scan/state.rs"]
mod progress;
#[path = "spec/rule.rs"]
mod rule;
mod rule_file;
#[path = "keywords.rs"]
mod shared_lexicon;
#[path = "scan/stream.rs"]
mod stream;
mod tokens;
#[doc(hidden)]
pub mod unstable;

pub use action::{Action, Value};
pub use builder::Builder;
pub use hardware::Verilog;
pub use lexer::{ERROR_KIND, Kind, Lexer};
pub use lexloom_scan::{Action as MachineAction, Flags, Policy, Step, Unmatched as OnError};
pub use machine::{Classes, Machine};
pub use presets::preset_rules;
pub use progress::Progress;
pub use rule::Rule;
pub use rule_file::{on_error_named, policy_named};
pub use shared_lexicon::{Keywords, KeywordsMut};
pub use stream::Stream;
pub use tokens::{Columns, Source, Token, Tokens};
