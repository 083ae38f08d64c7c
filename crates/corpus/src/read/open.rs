//! Opening the files of a corpus in turn, on the reading thread.

use super::archives;
use super::contents::Contents;
use super::formats::{HEAD_LEN, read_contents};
use super::options::Options;
use super::parts::Job;
use super::sink::RecordSink;
use crate::input::{Compression, Container, Input, Stream, decompress};
use lexloom_core::Result;
use std::path::{Path, PathBuf};

/// Puts the records of all `files` that the job does not skip into `sink`.
pub fn read_files(files: &[PathBuf], job: &Job, sink: &mut RecordSink) -> Result<()> {
    for (index, path) in files.iter().enumerate().skip(job.after.file) {
        let input = Input::new(path);
        sink.begin_file(index, input.name());
        read_file(input, &job.options, sink).map_err(|error| input.blame(error))?;
    }
    Ok(())
}

fn read_file(input: Input, options: &Options, sink: &mut RecordSink) -> Result<()> {
    let mut stream = Stream::new(sink.metered(input.open_cancellable(sink.cancel_flag())?));
    let is_compressed = Compression::of(&mut stream)?.is_some();
    let name = input.path().unwrap_or(Path::new(""));
    let file = input.path().filter(|_| !is_compressed);
    let mut contents = Contents { stream: decompress(stream, name)?, file };
    match Container::of(contents.stream.peek(HEAD_LEN)?, name) {
        Some(Container::Tar) => archives::read_tar(contents.stream, &input.name(), options, sink),
        Some(Container::Zip) => {
            archives::read_zip(contents.into_file()?, &input.name(), options, sink)
        }
        container => read_contents(contents, container, name, options, sink),
    }
}
