//! The files of a corpus, and starting a pass over them.

use super::files;
use super::options::{Options, Reading};
use super::progress::Progress;
use super::reader::{Documents, Reader};
use crate::invalid;
use lexloom_core::{Error, Result};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Files that hold documents, and how to read them.
///
/// ```
/// use lexloom_corpus::{Corpus, Options, Reading};
///
/// let folder = tempfile::tempdir()?;
/// std::fs::write(folder.path().join("a.csv"), "id,body\n1,one otter\n")?;
/// std::fs::write(folder.path().join("b.jsonl"), r#"{"body": "two"}"#)?;
///
/// let options = Options { column: Some("body".into()), ..Options::default() };
/// let mut lengths = Vec::new();
/// Corpus::open([folder.path()], options)?.read(Reading::default(), |documents| {
///     lengths.extend(documents.texts.iter().map(|text| text.len()));
///     Ok(())
/// })?;
/// assert_eq!(lengths, [9, 3]);
/// # Ok::<(), lexloom_corpus::Error>(())
/// ```
#[derive(Clone)]
pub struct Corpus {
    /// The files, with each folder replaced by those that it holds.
    pub files: Vec<PathBuf>,
    options: Options,
    progress: Option<Arc<dyn Progress>>,
}

impl Corpus {
    /// Lists the files at `paths`, which may be folders, or `-` for standard input. No file is read
    /// yet.
    pub fn open(
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
        options: Options,
    ) -> Result<Self> {
        let mut files = Vec::new();
        for path in paths {
            let path = path.as_ref();
            let blame = |error| Error::from(error).in_file(path.display());
            if path != "-" && path.metadata().map_err(blame)?.is_dir() {
                files.extend(files::walk(path, &options)?);
            } else {
                files.push(path.into());
            }
        }
        if files.is_empty() {
            return Err(invalid("no file was named"));
        }
        Ok(Self { files, options, progress: None })
    }

    /// Reports each reading to `progress`.
    pub fn with_progress(mut self, progress: impl Progress + 'static) -> Self {
        self.progress = Some(Arc::new(progress));
        self
    }

    /// Passes all documents to `take`, in order, a few megabytes at a time. An error that `take`
    /// returns ends the reading.
    pub fn read(
        &self,
        reading: Reading,
        mut take: impl FnMut(&Documents) -> Result<()>,
    ) -> Result<()> {
        let mut reader = self.reader(reading)?;
        while reader.next_batch(&mut take)? {}
        if let Some(progress) = &self.progress
            && reader.rejected().count > 0
        {
            progress.rejected(reader.rejected());
        }
        Ok(())
    }

    /// Starts a pass in which the caller asks for each batch.
    pub fn reader(&self, reading: Reading) -> Result<Reader> {
        Reader::start(self.files.clone(), self.options.clone(), self.progress.clone(), reading)
    }
}

impl fmt::Debug for Corpus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Corpus")
            .field("files", &self.files)
            .field("options", &self.options)
            .finish_non_exhaustive()
    }
}
