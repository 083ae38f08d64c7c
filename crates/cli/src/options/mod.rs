//! Groups of options that several subcommands share, and what each group builds.
//!
//! A folder of shards records the groups that derive `Serialize`, and resumes only with equal
//! options. So their fields must keep their names, and a new one must be left out of the record
//! when it is not given, or folders that earlier releases started could not be resumed.

pub mod corpus;
pub mod encoding;
pub mod grammar;
pub mod ids;
pub mod lexer;
pub mod model;
pub mod table;
