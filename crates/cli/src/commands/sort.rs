//! `lexloom sort`.

use crate::destination::InputFiles;
use crate::options::encoding::EncodingOption;
use crate::output::{flush, flush_if_full};
use lexloom::Result;
use lexloom::unstable::core::memory::prefetch;
use lexloom::unstable::corpus::{self, InputExt};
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
        InputFiles::of_arguments(&self.files).prepare_standard_output()?;
        let mut text = Vec::new();
        for input in corpus::inputs(&self.files, self.encoding.encoding) {
            InputExt::open_verbatim(&input)?
                .read_to_end(&mut text)
                .map_err(|error| input.blame(error))?;
            if text.last().is_some_and(|&last| last != b'\n') {
                text.push(b'\n');
            }
        }
        let mut starts = vec![0];
        starts.extend(memchr::memchr_iter(b'\n', &text).map(|end| end + 1));
        let line = |index: usize| &text[starts[index]..starts[index + 1] - 1];
        let lines: Vec<&[u8]> = sorted_order(starts.len() - 1, line)?.map(line).collect();

        let mut out = Vec::new();
        for (at, line) in lines.iter().enumerate() {
            // In sorted order, the lines lie all over the text.
            if let Some(ahead) = lines.get(at + 16) {
                prefetch(ahead.as_ptr());
            }
            let is_repeat = self.unique && at > 0 && lines[at - 1] == *line;
            if !is_repeat {
                out.extend_from_slice(line);
                out.push(b'\n');
                flush_if_full(&mut out)?;
            }
        }
        flush(&mut out)
    }
}
