//! Checks of a Parquet file's pages, for damage at which the library would panic or abort.

use bytes::Bytes;
use lexloom_core::memory::check_headroom;
use parquet::basic::Encoding;
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::{ChunkReader, Length};
use std::fs::File;
use std::io::{self, BufRead, BufReader};

/// The free memory is checked only before a page of at least this size.
const LARGE_PAGE: usize = 1 << 23;
/// In Thrift's compact protocol, the next field of a struct if it is a 32-bit integer.
const NEXT_I32: u8 = 0x15;

/// A file that fails to yield a page's header if the page would not fit in memory.
pub struct CheckedFile(pub File);

impl Length for CheckedFile {
    fn len(&self) -> u64 {
        self.0.len()
    }
}

impl ChunkReader for CheckedFile {
    type T = BufReader<File>;

    fn get_read(&self, start: u64) -> Result<Self::T> {
        let mut reader = self.0.get_read(start)?;
        if let Some(bytes @ LARGE_PAGE..) = page_memory(reader.fill_buf()?) {
            check_headroom(bytes).map_err(|_| io::Error::from(io::ErrorKind::OutOfMemory))?;
        }
        Ok(reader)
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        self.0.get_bytes(start, length)
    }
}

/// The memory that reading a page takes. Its header starts with its type, its size, and its size when
/// compressed, each as a zigzag varint.
fn page_memory(mut header: &[u8]) -> Option<usize> {
    let mut field = || {
        header = header.strip_prefix(&[NEXT_I32])?;
        Some(varint(&mut header)? / 2)
    };
    let _page_type = field()?;
    let size = field()?;
    let compressed_size = field()?;
    size.checked_add(compressed_size)
}

/// The pages of a column of strings.
pub struct CheckedPages {
    pub pages: Box<dyn PageReader>,
    /// The bits of a definition level, or zero if the column cannot be null.
    pub level_bits: usize,
}

impl CheckedPages {
    /// Returns `None` if the page is damaged.
    fn check(&self, page: &mut Page) -> Option<()> {
        let (encoding, count) = (page.encoding(), page.num_values() as usize);
        let (buffer, levels_len) = match page {
            // The decoder allocates for `count` strings at once, and each takes at least four bytes.
            Page::DictionaryPage { buf, .. } if count > buf.len() / 4 => return None,
            Page::DictionaryPage { buf, .. } => return end_plain_values(buf, 0),
            Page::DataPage { buf, def_level_encoding, .. } => {
                let len = match def_level_encoding {
                    _ if self.level_bits == 0 => 0,
                    Encoding::RLE => prefixed_len(buf)?,
                    _ => count.checked_mul(self.level_bits)?.div_ceil(8),
                };
                (buf, len)
            }
            Page::DataPageV2 { buf, def_levels_byte_len, rep_levels_byte_len, .. } => {
                (buf, def_levels_byte_len.checked_add(*rep_levels_byte_len)? as usize)
            }
        };
        let mut values = buffer.get(levels_len..)?;
        match encoding {
            Encoding::PLAIN => end_plain_values(buffer, levels_len),
            Encoding::DELTA_LENGTH_BYTE_ARRAY => skip_deltas(&mut values, count).map(drop),
            Encoding::DELTA_BYTE_ARRAY => {
                let prefixes = skip_deltas(&mut values, count)?;
                (skip_deltas(&mut values, count)? == prefixes).then_some(())
            }
            _ => Some(()),
        }
    }
}

impl PageReader for CheckedPages {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        let Some(mut page) = self.pages.get_next_page()? else { return Ok(None) };
        self.check(&mut page).ok_or_else(|| ParquetError::General("a page is damaged".into()))?;
        Ok(Some(page))
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.pages.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.pages.skip_next_page()
    }
}

impl Iterator for CheckedPages {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}

/// Puts a sentinel after the last whole string from `start` on.
///
/// The decoder checks that a string fits in its page, but panics if the four bytes of its length do
/// not. The sentinel is a length that no string can have, so the decoder fails cleanly there.
fn end_plain_values(page: &mut Bytes, start: usize) -> Option<()> {
    const END: [u8; 4] = [0xFF; 4];
    let mut end = start;
    while let Some(len) = prefixed_len(&page[end..]) {
        end += len;
    }
    let mut bytes = Vec::from(std::mem::take(page));
    bytes.truncate(end);
    bytes.try_reserve_exact(END.len()).ok()?;
    bytes.extend_from_slice(&END);
    *page = bytes.into();
    Some(())
}

/// The total size of a length-prefixed item at the start of `data`, if all of it is there.
fn prefixed_len(data: &[u8]) -> Option<usize> {
    let len = usize::try_from(u32::from_le_bytes(*data.first_chunk()?)).ok()?;
    len.checked_add(4).filter(|&len| len <= data.len())
}

/// Steps over at most `most` integers in the encoding DELTA_BINARY_PACKED, and returns their number.
fn skip_deltas(data: &mut &[u8], most: usize) -> Option<usize> {
    let (block_size, miniblocks, count) = (varint(data)?, varint(data)?, varint(data)?);
    let miniblock_size = block_size.checked_div(miniblocks).filter(|&size| size > 0)?;
    if count > most {
        return None;
    }
    let _first_value = varint(data)?;
    let mut left = count.saturating_sub(1);
    while left > 0 {
        let _least_delta = varint(data)?;
        for &bit_width in data.split_off(..miniblocks)? {
            if left > 0 {
                data.split_off(..miniblock_size.checked_mul(bit_width.into())? / 8)?;
                left = left.saturating_sub(miniblock_size);
            }
        }
    }
    Some(count)
}

fn varint(data: &mut &[u8]) -> Option<usize> {
    let mut number = 0u64;
    for shift in (0..64).step_by(7) {
        let byte = data.split_off_first()?;
        number |= u64::from(byte & 0x7F) << shift;
        if byte & 0x80 == 0 {
            return number.try_into().ok();
        }
    }
    None
}
