//! One column of a Parquet file, a page at a time.

use super::errors::{COLUMN_HELP, catch_damage, not_strings, null_text};
use super::parquet_checks::{CheckedFile, CheckedPages};
use super::sink::RecordSink;
use crate::{columns, invalid};
use lexloom_core::{Error, Result};
use parquet::basic::{ConvertedType, Type};
use parquet::column::reader::ColumnReaderImpl;
use parquet::data_type::ByteArrayType;
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};
use std::fs::File;
use std::ops::Range;

/// The number of rows that are decoded at a time.
const ROWS: usize = 128;

pub fn read(file: File, column: &str, sink: &mut RecordSink) -> Result<()> {
    catch_damage("Parquet", || read_groups(file, column, sink))
}

fn read_groups(file: File, column: &str, sink: &mut RecordSink) -> Result<()> {
    let reader = SerializedFileReader::new(CheckedFile(file)).map_err(damaged)?;
    let groups = reader.metadata().row_groups();
    if groups.iter().all(|group| group.num_rows() == 0) {
        return Ok(());
    }
    let schemas = reader.metadata().file_metadata().schema_descr().columns();
    let names: Vec<_> = schemas.iter().map(|schema| schema.path().string()).collect();
    let wanted = columns::find(&names, column, COLUMN_HELP)?;
    let schema = &schemas[wanted];
    if schema.physical_type() != Type::BYTE_ARRAY
        || schema.converted_type() == ConvertedType::DECIMAL
        || schema.max_rep_level() > 0
    {
        return Err(not_strings(column));
    }
    let mut rows = 0..0;
    for (index, group) in groups.iter().enumerate() {
        let count = usize::try_from(group.num_rows()).map_err(|error| damaged(error.into()))?;
        rows = rows.end..count.saturating_add(rows.end);
        let chunk = group.column(wanted);
        let start = chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset());
        if start < 0 || chunk.compressed_size() < 0 {
            return Err(damaged(ParquetError::General(
                "a column has a negative place or size".into(),
            )));
        }
        if !rows.is_empty() && !sink.skips_through(rows.end) {
            let pages =
                reader.get_row_group(index).and_then(|group| group.get_column_page_reader(wanted));
            let pages = CheckedPages {
                pages: pages.map_err(damaged)?,
                level_bits: (i16::BITS - schema.max_def_level().leading_zeros()) as usize,
            };
            let values = ColumnReaderImpl::new(schema.clone(), Box::new(pages));
            read_group(values, rows.clone(), schema.max_def_level(), sink)?;
        }
        sink.advance(group.compressed_size() as u64);
    }
    Ok(())
}

/// Reads one row group. A row whose definition level is below `present` is null.
fn read_group(
    mut reader: ColumnReaderImpl<ByteArrayType>,
    rows: Range<usize>,
    present: i16,
    sink: &mut RecordSink,
) -> Result<()> {
    let mut levels = Vec::new();
    let mut values = Vec::new();
    let mut row = rows.start;
    while row < rows.end {
        levels.clear();
        values.clear();
        let read =
            reader.read_records(ROWS.min(rows.end - row), Some(&mut levels), None, &mut values);
        let (count, ..) = read.map_err(|error| sink.blame(damaged(error), row + 1))?;
        if count == 0 {
            return Err(sink.blame(invalid("the column is cut short"), row + 1));
        }
        // A column that cannot be null has no levels.
        levels.resize(count, present);
        let mut values = values.iter();
        for &level in &levels {
            row += 1;
            let value = if level == present { values.next() } else { None };
            match value {
                Some(value) => sink.add(row, value.data())?,
                None => sink.reject(row, null_text())?,
            }
        }
    }
    Ok(())
}

fn damaged(error: ParquetError) -> Error {
    if let ParquetError::External(cause) = &error
        && let Some(cause) = cause.downcast_ref::<std::io::Error>()
        && cause.kind() == std::io::ErrorKind::OutOfMemory
    {
        return Error::out_of_memory();
    }
    invalid(format!("this Parquet file cannot be read: {error}")).with_source(error)
}
