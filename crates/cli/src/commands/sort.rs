//! `lexloom sort`.

use crate::destination::Sources;
use crate::options::table::EncodingOption;
use crate::output::{flush, flush_if_full};
use lexloom::Result;
use lexloom::corpus::Input;
use lexloom::unstable::core::memory::prefetch;
use lexloom::unstable::tables::sort::sorted_order;
use std::io::Read;
use std::path::PathBuf;

/// Sort lines by their bytes, as `LC_ALL=C sort` does
#[derive(clap::Args)]
#[command(after_help = "Example:\n  lexloom sort -u words.txt")]
pub struct Sort {
    /// Files to read; - or none at all for standard input
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    encoding: EncodingOption,
    /// Print equal lines once
    #[arg(short, long)]
    unique: bool,
}

impl Sort {
    pub fn run(self) -> Result<()> {
        Sources::of_arguments(&self.files).prepare_standard_output()?;
        let mut text = Vec::new();
        for input in Input::all(&self.files, self.encoding.encoding) {
            input.open_verbatim()?.read_to_end(&mut text).map_err(|error| input.blame(error))?;
            text.extend(text.last().is_some_and(|&last| last != b'\n').then_some(b'\n'));
        }
        let starts: Vec<usize> =
            [0].into_iter().chain(memchr::memchr_iter(b'\n', &text).map(|end| end + 1)).collect();
        let line = |index: usize| &text[starts[index]..starts[index + 1] - 1];
        let lines: Vec<&[u8]> = sorted_order(starts.len() - 1, line)?.map(line).collect();
        let mut out = Vec::new();
        for (at, line) in lines.iter().enumerate() {
            lines.get(at + 16).inspect(|ahead| prefetch(ahead.as_ptr()));
            if !self.unique || at == 0 || lines[at - 1] != *line {
                out.extend_from_slice(line);
                out.push(b'\n');
                flush_if_full(&mut out)?;
            }
        }
        flush(&mut out)
    }
}
