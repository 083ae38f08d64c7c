//! Tar and ZIP archives, which are read like folders, in the order in which they are stored.

use super::files::{Role, is_hidden, mixed, role};
use super::formats::read_member;
use super::options::Options;
use super::sink::RecordSink;
use crate::input::Stream;
use crate::invalid;
use lexloom_core::Result;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Component, Path, PathBuf};

/// The members that mark a ZIP file as a document of Microsoft Office or of OpenDocument.
const OFFICE_MARKS: [&str; 2] = ["[Content_Types].xml", "mimetype"];

pub fn read_tar(
    stream: Stream,
    name: &str,
    options: &Options,
    sink: &mut RecordSink,
) -> Result<()> {
    let mut archive = tar::Archive::new(BufReader::with_capacity(1 << 16, stream));
    // Reading to the very end finds concatenated archives, and checks the compression's checksum.
    archive.set_ignore_zeros(true);
    let mut members = Members::new(name, options, sink);
    for entry in archive.entries()? {
        let entry = entry?;
        let (path, kind) = (entry.path()?.into_owned(), entry.header().entry_type());
        if kind.is_symlink() || kind.is_hard_link() {
            members.add_link(&path)?;
        } else if kind.is_file() || kind.is_contiguous() || kind.is_gnu_sparse() {
            members.add(&path, Stream::new(entry))?;
        }
    }
    members.finish()
}

pub fn read_zip(file: File, name: &str, options: &Options, sink: &mut RecordSink) -> Result<()> {
    let mut archive = zip::ZipArchive::new(BufReader::new(file)).map_err(io::Error::from)?;
    if OFFICE_MARKS.iter().any(|mark| archive.index_for_name(mark).is_some()) {
        return Err(invalid("this is a spreadsheet, a book or another office document")
            .with_help("save it as CSV or as plain text"));
    }
    let mut members = Members::new(name, options, sink);
    for index in 0..archive.len() {
        let entry = archive.by_index(index).map_err(io::Error::from)?;
        let (path, size) = (PathBuf::from(entry.name()), entry.compressed_size());
        if entry.is_symlink() {
            members.add_link(&path)?;
        } else if entry.is_file() {
            members.add(&path, Stream::new(entry))?;
        }
        members.sink.advance(size);
    }
    members.finish()
}

/// Applies the rules of a folder to members that arrive one at a time.
struct Members<'a, 'b> {
    archive: &'a str,
    options: &'a Options,
    sink: &'a mut RecordSink<'b>,
    /// The first member that is plain text or records. Its role decides whether notes are documents.
    first: Option<(PathBuf, Role)>,
    /// The notes that came before that member, which wait in memory for the decision.
    notes: Vec<(PathBuf, Vec<u8>)>,
    /// The number of members that have been read or skipped by a resumed reading.
    count: usize,
}

impl<'a, 'b> Members<'a, 'b> {
    fn new(archive: &'a str, options: &'a Options, sink: &'a mut RecordSink<'b>) -> Self {
        Self { archive, options, sink, first: None, notes: Vec::new(), count: 0 }
    }

    fn add(&mut self, path: &Path, mut stream: Stream) -> Result<()> {
        if has_hidden_part(path) {
            return Ok(());
        }
        match (role(path, self.options), &self.first) {
            (Role::Note, None) => {
                let mut bytes = Vec::new();
                stream.read_to_end(&mut bytes)?;
                self.notes.push((path.into(), bytes));
                return Ok(());
            }
            (Role::Note, Some((_, Role::Records))) => return Ok(()),
            (Role::Note | Role::Archive, _) => {}
            (role, None) => {
                self.first = Some((path.into(), role));
                if role == Role::Records {
                    self.notes.clear();
                }
                self.read_notes()?;
            }
            (role, Some((first, usual))) if role != *usual => {
                return Err(mixed(first.display(), path.display()));
            }
            _ => {}
        }
        self.read(path, stream)
    }

    fn add_link(&self, path: &Path) -> Result<()> {
        if has_hidden_part(path) {
            return Ok(());
        }
        let error = invalid("this member of the archive is a link").with_help("unpack the archive");
        Err(error.in_file(self.name(path)))
    }

    fn read_notes(&mut self) -> Result<()> {
        for (path, bytes) in std::mem::take(&mut self.notes) {
            self.read(&path, Stream::new(&bytes[..]))?;
        }
        Ok(())
    }

    fn read(&mut self, path: &Path, stream: Stream) -> Result<()> {
        self.count += 1;
        let name = self.name(path);
        self.sink.begin_member(self.count, name.clone());
        if self.sink.skips_through(usize::MAX) {
            return Ok(());
        }
        read_member(stream, path, self.options, self.sink).map_err(|error| error.in_file(name))
    }

    /// The name of a member in messages. Control characters are replaced, so that an archive cannot
    /// send escape sequences to a terminal.
    fn name(&self, path: &Path) -> String {
        let path = path.to_string_lossy().replace(char::is_control, "\u{FFFD}");
        format!("{}/{}", self.archive, path.trim_start_matches("./"))
    }

    fn finish(mut self) -> Result<()> {
        self.read_notes()?;
        if self.count == 0 {
            return Err(invalid("this archive has no files"));
        }
        Ok(())
    }
}

fn has_hidden_part(path: &Path) -> bool {
    path.components().any(|part| matches!(part, Component::Normal(name) if is_hidden(name)))
}
