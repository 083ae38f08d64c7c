//! One column of a Parquet file, a page at a time.

use super::parts::Feed;
use super::{invalid, no_such_column};
use crate::input::{Input, Packing};
use lexloom_core::{Error, Result};
use parquet::basic::{ConvertedType, Type};
use parquet::column::reader::get_typed_column_reader;
use parquet::data_type::ByteArrayType;
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};
use std::cell::Cell;
use std::fs::File;
use std::io::{self, Read};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

/// The rows that are decoded at a time.
const ROWS: usize = 128;

pub fn read(input: &Input, column: &str, feed: &mut Feed) -> Result<()> {
    let file = seekable(input)?;
    without_panics(|| rows(file, input, column, feed))
}

/// The format is read from its end, so a stream is first copied to a file. An ending such as `.gz`
/// often names only the compression of the pages.
fn seekable(input: &Input) -> Result<File> {
    if let Some(path) = input.path().filter(|path| path.is_file()) {
        let (mut file, mut magic) = (File::open(path)?, Vec::new());
        file.by_ref().take(4).read_to_end(&mut magic)?;
        if input.packing() == Packing::Plain || magic == b"PAR1" {
            return Ok(file);
        }
    }
    let mut copy = tempfile::tempfile()?;
    io::copy(&mut input.open()?, &mut copy)?;
    Ok(copy)
}

fn rows(file: File, input: &Input, column: &str, feed: &mut Feed) -> Result<()> {
    let reader = SerializedFileReader::new(file).map_err(damaged)?;
    let (metadata, mut row) = (reader.metadata(), 0);
    if metadata.row_groups().iter().all(|group| group.num_rows() == 0) {
        return Ok(());
    }
    let columns = metadata.file_metadata().schema_descr().columns();
    let Some(wanted) = columns.iter().position(|one| one.path().string() == column) else {
        return Err(no_such_column(column, columns.iter().map(|one| one.path().string())));
    };
    let schema = &columns[wanted];
    if schema.physical_type() != Type::BYTE_ARRAY
        || schema.converted_type() == ConvertedType::DECIMAL
        || schema.max_rep_level() > 0
    {
        return Err(invalid(format!("the column {column:?} does not hold one string a row")));
    }
    let (mut levels, mut values) = (Vec::new(), Vec::new());
    for (index, group) in metadata.row_groups().iter().enumerate() {
        let end = row + group.num_rows() as usize;
        if !feed.is_done(end) {
            let pages = reader.get_row_group(index).and_then(|it| it.get_column_reader(wanted));
            let mut pages = get_typed_column_reader::<ByteArrayType>(pages.map_err(damaged)?);
            while row < end {
                levels.clear();
                values.clear();
                let read =
                    pages.read_records(ROWS.min(end - row), Some(&mut levels), None, &mut values);
                read.map_err(|error| input.blame_row(damaged(error), row + 1))?;
                if let Some(null) = levels.iter().position(|&level| level < schema.max_def_level())
                {
                    return Err(input.blame_row(invalid("the text is null"), row + null + 1));
                } else if values.is_empty() {
                    return Err(input.blame_row(invalid("the column is cut short"), row + 1));
                }
                for value in &values {
                    row += 1;
                    feed.add(value.data(), row)?;
                }
            }
        }
        row = end;
        if let Some(progress) = &feed.progress {
            progress.advance(group.compressed_size() as u64);
        }
    }
    Ok(())
}

fn damaged(error: ParquetError) -> Error {
    invalid(
        error.to_string().replace("Disabled feature at compile time", "unsupported compression"),
    )
}

/// The library panics at some damaged files.
fn without_panics(read: impl FnOnce() -> Result<()>) -> Result<()> {
    thread_local!(static IS_QUIET: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !IS_QUIET.get() {
                usual(info)
            }
        }));
    });
    IS_QUIET.set(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(read));
    IS_QUIET.set(false);
    outcome.unwrap_or_else(|_| Err(invalid("this Parquet file is damaged")))
}
