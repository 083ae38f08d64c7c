//! Decompression, chosen by a file's first bytes, so that it also works on a pipe.

use super::Stream;
use crate::invalid;
use flate2::bufread::GzDecoder;
use lexloom_core::Result;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

const BUFFER: usize = 1 << 16;

#[derive(Clone, Copy)]
pub enum Compression {
    Gzip,
    Zstd,
    Xz,
    Bzip2,
}

impl Compression {
    /// The compression that the name of a file promises.
    pub fn named(path: &Path) -> Option<Self> {
        match &*super::last_ending(path) {
            "gz" | "gzip" | "tgz" => Some(Self::Gzip),
            "zst" | "zstd" | "tzst" => Some(Self::Zstd),
            "xz" | "txz" => Some(Self::Xz),
            "bz2" | "tbz2" => Some(Self::Bzip2),
            _ => None,
        }
    }

    /// The compression whose signature `stream` starts with.
    pub fn of(stream: &mut Stream) -> Result<Option<Self>> {
        let unsupported = |name: &str| {
            let error = invalid(format!("{name} compression is not supported"));
            Err(error.with_help("decompress the file into a pipe"))
        };
        Ok(match stream.peek_line(10)? {
            [0x1F, 0x8B, ..] => Some(Self::Gzip),
            // `pzstd` starts with a skippable frame.
            [0x28, 0xB5, 0x2F, 0xFD, ..] | [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..] => Some(Self::Zstd),
            [0xFD, b'7', b'z', b'X', b'Z', 0, ..] => Some(Self::Xz),
            // Text may start with "BZh", so the mark of a block or of the end must follow.
            [b'B', b'Z', b'h', _, rest @ ..]
                if rest.starts_with(b"1AY&SY") || rest.starts_with(b"\x17rE8P\x90") =>
            {
                Some(Self::Bzip2)
            }
            [0x04, 0x22, 0x4D, 0x18, ..] => return unsupported("LZ4"),
            [b'7', b'z', 0xBC, 0xAF, ..] => return unsupported("7z"),
            _ => None,
        })
    }

    pub fn decompress(self, stream: Stream<'_>) -> Result<Stream<'_>> {
        let source = BufReader::with_capacity(BUFFER, stream);
        Ok(match self {
            Self::Gzip => Stream::new(GzipMembers(Some(GzDecoder::new(source)))),
            Self::Zstd => {
                let mut decoder = zstd::Decoder::with_buffer(source)?;
                // As `zstd --long=31` writes. Only such a file takes that much memory.
                decoder.window_log_max(31)?;
                Stream::new(decoder)
            }
            Self::Xz => Stream::new(lzma_rust2::XzReader::new(source, true)),
            Self::Bzip2 => Stream::new(bzip2::bufread::MultiBzDecoder::new(source)),
        })
    }
}

/// Reads gzip members one after another. Unlike `MultiGzDecoder`, it allows the zeros with which
/// tapes and some archivers pad a member.
struct GzipMembers<R>(Option<GzDecoder<R>>);

impl<R: BufRead> Read for GzipMembers<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let len = member.read(out)?;
            if len > 0 || out.is_empty() {
                return Ok(len);
            }
            let has_more = skip_zeros(member.get_mut())?;
            let finished = self.0.take().filter(|_| has_more);
            self.0 = finished.map(|member| GzDecoder::new(member.into_inner()));
        }
        Ok(0)
    }
}

/// Returns whether anything follows them.
fn skip_zeros(source: &mut impl BufRead) -> io::Result<bool> {
    loop {
        let bytes = source.fill_buf()?;
        let zeros = bytes.iter().take_while(|&&byte| byte == 0).count();
        if zeros == 0 {
            return Ok(!bytes.is_empty());
        }
        source.consume(zeros);
    }
}
