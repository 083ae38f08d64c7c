//! Where tokens go: into columns ([`Spans`]), into counts ([`Counts`]), or into the pairs that the
//! word table looks up ([`SpanPairs`]).

mod counts;
mod pairs;
mod parallel_sink;
mod spans;
mod spans_writer;
mod spare_columns;

pub use counts::Counts;
pub use pairs::SpanPairs;
pub use parallel_sink::{ChunkWriter, ParallelSink, SharedSink, SinkSetup};
pub use spans::Spans;
