//! Reads of a pipe or a terminal that can be cancelled.
//!
//! A thread left blocked in `read` would take the bytes that were meant for the next reader.

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

const POLL_PERIOD: Timespec = Timespec { tv_sec: 0, tv_nsec: 20_000_000 };

pub struct Pipe {
    file: File,
    is_cancelled: Arc<AtomicBool>,
}

impl Pipe {
    /// Opens `path`, or else standard input, without waiting for a writer.
    pub fn open(path: Option<&Path>, is_cancelled: Arc<AtomicBool>) -> io::Result<Self> {
        let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let descriptor = match path {
            Some(path) => rustix::fs::open(path, flags, Mode::empty())?,
            // Reading through `Stdin` would hold its lock, also in a forked child.
            None => io::stdin().as_fd().try_clone_to_owned()?,
        };
        Ok(Self { file: descriptor.into(), is_cancelled })
    }
}

impl Read for Pipe {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        loop {
            // Linux reports the end of a FIFO only once a writer has come and gone.
            let ready = poll(&mut [PollFd::new(&self.file, PollFlags::IN)], Some(&POLL_PERIOD))?;
            if self.is_cancelled.load(Relaxed) {
                return Err(io::Error::other("the read was cancelled"));
            }
            if ready > 0 {
                match self.file.read(out) {
                    Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                    outcome => return outcome,
                }
            }
        }
    }
}
