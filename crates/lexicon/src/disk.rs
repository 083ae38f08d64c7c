//! Saving a lexicon to a file and opening it. No other module of this crate touches the file system.
//!
//! Blocks are fetched with positioned reads. A memory map would crash the process if another
//! program truncated the file.

use crate::lexicon::Lexicon;
use crate::storage::{Container, ReadAt};
use lexloom_core::files::write_atomically;
use lexloom_core::{Error, Result};
use platform::OpenFile;
use std::fs::File;
use std::io;
use std::path::Path;

impl Lexicon {
    /// Opens a saved lexicon. Only its header is read now, and each block when it is first needed.
    ///
    /// ```
    /// use lexloom_lexicon::Lexicon;
    ///
    /// let folder = tempfile::tempdir()?;
    /// let path = folder.path().join("animals.dict");
    /// Lexicon::from_iter([("cat", 3)]).save(&path)?;
    /// assert_eq!(Lexicon::open(&path)?.get("cat")?, Some(3));
    /// # Ok::<(), lexloom_lexicon::Error>(())
    /// ```
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let name = path.as_ref().display().to_string();
        let named = |error: io::Error| Error::from(error).in_file(&name);
        let file = File::open(path).map_err(named)?;
        let size = file.metadata().map_err(named)?.len();
        let container = Container::new(Box::new(OpenFile::new(file)), size, name)?;
        Ok(Self::from_container(container))
    }

    /// Writes the lexicon to `path`, whole or not at all. That may be the path it was opened from.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_atomically(path.as_ref(), |out| self.write(out))
    }
}

#[cfg(unix)]
mod platform {
    use super::{File, ReadAt, io};
    use std::os::unix::fs::FileExt;

    pub struct OpenFile(File);

    impl OpenFile {
        pub fn new(file: File) -> Self {
            Self(file)
        }
    }

    impl ReadAt for OpenFile {
        fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
            self.0.read_exact_at(buffer, offset)
        }
    }
}

/// Windows can rename a file over an open one only on some file systems. So before a save, the open
/// file is copied into memory and closed.
#[cfg(not(unix))]
mod platform {
    use super::{File, ReadAt, io};
    use std::io::{Read, Seek, SeekFrom};
    use std::sync::Mutex;

    pub struct OpenFile(Mutex<State>);

    enum State {
        Open(File),
        Copied(Vec<u8>),
    }

    impl OpenFile {
        pub fn new(file: File) -> Self {
            Self(Mutex::new(State::Open(file)))
        }
    }

    impl ReadAt for OpenFile {
        fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
            match &mut *self.0.lock().expect("no read panics") {
                State::Copied(bytes) => ReadAt::read_exact_at(bytes, buffer, offset),
                State::Open(file) => {
                    file.seek(SeekFrom::Start(offset))?;
                    file.read_exact(buffer)
                }
            }
        }

        fn allow_replacing(&self) -> io::Result<()> {
            let mut state = self.0.lock().expect("no read panics");
            if let State::Open(file) = &mut *state {
                let mut bytes = Vec::new();
                file.rewind()?;
                file.read_to_end(&mut bytes)?;
                *state = State::Copied(bytes);
            }
            Ok(())
        }
    }
}
