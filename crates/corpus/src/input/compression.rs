//! Decompression, chosen by a file's first bytes, so that it also works on a pipe.

use super::stream::Stream;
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
    /// The compression that the ending of a file's name stands for.
    pub fn named(path: &Path) -> Option<Self> {
        match &*last_ending(path) {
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
            // Text may start with "BZh", so the magic number of a block or of the end must follow.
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
                // This admits files of `zstd --long=31`. Other files do not use more memory for it.
                decoder.window_log_max(31)?;
                Stream::new(decoder)
            }
            Self::Xz => Stream::new(lzma_rust2::XzReader::new(source, true)),
            Self::Bzip2 => Stream::new(bzip2::bufread::MultiBzDecoder::new(source)),
        })
    }
}

/// Decompresses the file called `name`, if it is compressed.
pub fn decompress<'a>(mut stream: Stream<'a>, name: &Path) -> Result<Stream<'a>> {
    if let Some(compression) = Compression::of(&mut stream)? {
        return compression.decompress(stream);
    }
    // A name such as `data.parquet.gz` often means that only the pages inside are compressed.
    if Compression::named(name).is_some() && !stream.buffered().starts_with(b"PAR1") {
        let message = format!("this file ends in .{}, but is not compressed", last_ending(name));
        return Err(invalid(message).with_help("it is damaged, or needs another name"));
    }
    Ok(stream)
}

/// The ending of a file's name in lower case, ignoring one for compression: `csv` for `a.CSV.gz`.
pub fn ending(name: &Path) -> String {
    let last = last_ending(name);
    match Compression::named(name) {
        None => last,
        // These are `.tgz` and the like.
        Some(_) if last.starts_with('t') => "tar".into(),
        Some(_) => last_ending(Path::new(name.file_stem().unwrap_or_default())),
    }
}

fn last_ending(name: &Path) -> String {
    name.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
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
            if skip_zeros(member.get_mut())? {
                self.0 = self.0.take().map(|finished| GzDecoder::new(finished.into_inner()));
            } else {
                self.0 = None;
            }
        }
        Ok(0)
    }
}

/// Skips zero bytes, and returns whether anything follows them.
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
