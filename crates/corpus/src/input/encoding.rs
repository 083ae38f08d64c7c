//! Converting text in any encoding to UTF-8.

use super::stream::Stream;
use crate::invalid;
use encoding_rs::{Decoder, DecoderResult, UTF_8};
use lexloom_core::{Error, Place, Result};
use std::io::{self, Read};
use std::str::FromStr;

/// A character encoding, parsed from one of its labels in the WHATWG Encoding Standard.
///
/// ```
/// use lexloom_corpus::Encoding;
///
/// assert_eq!("cp1252".parse::<Encoding>()?, "latin-1".parse()?);
/// # Ok::<(), lexloom_corpus::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding(&'static encoding_rs::Encoding);

impl FromStr for Encoding {
    type Err = Error;

    fn from_str(label: &str) -> Result<Self> {
        // Python's spellings, such as `latin-1` and `euc_jp`, differ in their punctuation.
        let bare = label.replace(['_', '-'], "").to_ascii_lowercase();
        let standard = match &*bare {
            "utf8sig" | "utf8bom" | "cp65001" => "utf-8",
            "utf16le" => "utf-16le",
            "utf16be" => "utf-16be",
            "cp874" => "windows-874",
            "cp932" => "shift_jis",
            "cp936" => "gbk",
            "cp949" => "euc-kr",
            "cp950" => "big5",
            "macroman" => "macintosh",
            other => other,
        };
        let spellings = [label.to_owned(), label.replace('_', "-"), standard.to_owned()];
        let known =
            |label: &String| encoding_rs::Encoding::for_label_no_replacement(label.as_ref());
        spellings.iter().find_map(known).map(Self).ok_or_else(|| {
            invalid(format!("there is no encoding {label:?}"))
                .with_help("some are utf-8, utf-16le, cp1252, cp1251, shift_jis and gbk")
        })
    }
}

impl serde::Serialize for Encoding {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.0.name())
    }
}

/// The text of `stream` in UTF-8. A byte-order mark overrides `encoding`, and is dropped.
///
/// Text that should be UTF-8 already is not checked here, so that all threads can share that work.
pub fn decode(mut stream: Stream<'_>, encoding: Option<Encoding>) -> Result<Stream<'_>> {
    let named = encoding.map_or(UTF_8, |encoding| encoding.0);
    let (actual, mark_len) =
        encoding_rs::Encoding::for_bom(stream.peek_line(4)?).unwrap_or((named, 0));
    stream.consume(mark_len);
    if actual != UTF_8 {
        let decoder = actual.new_decoder_without_bom_handling();
        stream = Stream::new(Transcoder::new(stream, decoder));
    }
    // ASCII text in UTF-16 or UTF-32 is also valid UTF-8, so no later check would refuse it.
    if encoding.is_none()
        && let [1..=255, 0, 1..=255, 0, ..]
        | [0, 1..=255, 0, 1..=255, ..]
        | [1..=255, 0, 0, 0, ..]
        | [0, 0, 0xFE, 0xFF, ..] = stream.peek_line(4)?
    {
        return Err(invalid("this text has NUL bytes, like UTF-16 or UTF-32").with_help(
            "pass --encoding utf-16le or utf-16be, or --encoding utf-8 to read it as it is",
        ));
    }
    Ok(stream)
}

/// Checks that `bytes`, which start at `origin` in their file, are UTF-8.
pub fn check_utf8(bytes: &[u8], origin: Place) -> Result<&str> {
    lexloom_core::text::utf8(bytes, origin)
        .map_err(|error| error.with_help("name the file's encoding, as in --encoding cp1252"))
}

/// A reader that converts to UTF-8. It fails at malformed bytes, where `encoding_rs_io` would
/// put U+FFFD in their place.
struct Transcoder<'a> {
    source: Stream<'a>,
    decoder: Decoder,
    decoded: Vec<u8>,
    /// The bytes of `decoded` that have been read.
    start: usize,
    line: usize,
    has_ended: bool,
}

impl<'a> Transcoder<'a> {
    fn new(source: Stream<'a>, decoder: Decoder) -> Self {
        Self { source, decoder, decoded: Vec::new(), start: 0, line: 1, has_ended: false }
    }

    fn decode_more(&mut self) -> io::Result<()> {
        let bytes = self.source.peek(1)?;
        self.has_ended = bytes.is_empty();
        let room = self.decoder.max_utf8_buffer_length_without_replacement(bytes.len());
        self.decoded.resize(room.expect("the buffer is small"), 0);
        let (outcome, read, written) = self.decoder.decode_to_utf8_without_replacement(
            bytes,
            &mut self.decoded,
            self.has_ended,
        );
        self.source.consume(read);
        self.decoded.truncate(written);
        self.start = 0;
        self.line += memchr::memchr_iter(b'\n', &self.decoded).count();
        if let DecoderResult::Malformed(..) = outcome {
            let name = self.decoder.encoding().name();
            let message = format!("line {} is not valid {name}", self.line);
            return Err(io::Error::new(io::ErrorKind::InvalidData, message));
        }
        Ok(())
    }
}

impl Read for Transcoder<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while self.start == self.decoded.len() && !self.has_ended {
            self.decode_more()?;
        }
        let len = (&self.decoded[self.start..]).read(out)?;
        self.start += len;
        Ok(len)
    }
}
