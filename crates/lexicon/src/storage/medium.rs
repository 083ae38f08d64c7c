//! The bytes of a saved lexicon, which any thread may read at any offset.

use std::fs::File;
use std::io::{self, Read};

pub enum Medium {
    /// Read with positioned reads: a mapping would crash the process if the file were cut short.
    #[cfg(unix)]
    File(File),
    #[cfg(not(unix))]
    File(std::sync::Mutex<Closable>),
    Memory(Vec<u8>),
}

/// A file until it must be closed, and then a copy of it.
#[cfg(not(unix))]
pub enum Closable {
    Open(File),
    Copied(Vec<u8>),
}

impl Medium {
    pub fn of_file(file: File) -> Self {
        #[cfg(not(unix))]
        let file = Closable::Open(file).into();
        Self::File(file)
    }

    pub fn read_exact_at(&self, bytes: &mut [u8], offset: u64) -> io::Result<()> {
        match self {
            Self::Memory(all) => read_from_memory(all, bytes, offset),
            #[cfg(unix)]
            Self::File(file) => std::os::unix::fs::FileExt::read_exact_at(file, bytes, offset),
            #[cfg(not(unix))]
            Self::File(file) => match &mut *file.lock().expect("no read panics") {
                Closable::Copied(all) => read_from_memory(all, bytes, offset),
                Closable::Open(file) => {
                    io::Seek::seek(file, io::SeekFrom::Start(offset))?;
                    file.read_exact(bytes)
                }
            },
        }
    }

    /// Lets another file be renamed over this one. Windows allows that only on some file systems
    /// while the file is open, so there it is copied into memory and closed.
    pub fn allow_replacing(&self) -> io::Result<()> {
        #[cfg(not(unix))]
        if let Self::File(file) = self {
            let mut state = file.lock().expect("no read panics");
            if let Closable::Open(file) = &mut *state {
                let mut all = Vec::new();
                io::Seek::rewind(file)?;
                file.read_to_end(&mut all)?;
                *state = Closable::Copied(all);
            }
        }
        Ok(())
    }
}

fn read_from_memory(all: &[u8], bytes: &mut [u8], offset: u64) -> io::Result<()> {
    all.get(offset as usize..).unwrap_or_default().read_exact(bytes)
}
