//! What only the command line and the bindings need. It may change in any release.

pub use crate::analyzer::{CharTables, analyzer_with_tables};
pub use crate::counter::{assign_columns, learn_streaming_counts, learning_cost};
pub use crate::fold::FoldFn;
pub use crate::spill::{read_rows, read_terms, write_spill};
pub use crate::vocabulary::{build_table, has_table};
pub use crate::weights::document_frequencies;
