//! One column of an Arrow file or stream, a record batch at a time.

use super::contents::Contents;
use super::errors::{COLUMN_HELP, catch_damage, not_strings, null_text};
use super::sink::RecordSink;
use crate::arrow_strings::push_values;
use crate::{columns, invalid};
use arrow_array::cast::AsArray;
use arrow_array::{Array, RecordBatch, RecordBatchReader};
use arrow_ipc::reader::{FileReader, StreamReader, read_footer_length};
use arrow_schema::{ArrowError, DataType, Fields};
use lexloom_core::{Error, Result};
use std::io::{BufReader, ErrorKind, Read, Seek, SeekFrom};

/// The number of rows that are fetched at a time.
const ROWS: usize = 128;

/// A column, or a field of a struct at any depth.
struct Leaf {
    name: String,
    /// Its index among its siblings, at each level.
    path: Vec<usize>,
    data_type: DataType,
}

pub fn read(mut contents: Contents, column: &str, sink: &mut RecordSink) -> Result<()> {
    catch_damage("Arrow", || {
        if contents.stream.peek(6)?.starts_with(b"ARROW1") {
            let mut file = BufReader::new(contents.into_file()?);
            check_footer(&mut file).map_err(damaged)?;
            read_batches(FileReader::try_new(file, None).map_err(damaged)?, column, sink)
        } else {
            read_batches(
                StreamReader::try_new(contents.stream, None).map_err(damaged)?,
                column,
                sink,
            )
        }
    })
}

/// Checks the offsets and lengths in the footer. The library allocates whatever they ask for, and
/// panics at a negative one.
fn check_footer(file: &mut (impl Read + Seek)) -> Result<(), ArrowError> {
    let misplaced = || ArrowError::IpcError("its footer points outside the file".into());
    let mut tail = [0; 10];
    let footer_end = file.seek(SeekFrom::End(0))?.checked_sub(10).ok_or_else(misplaced)?;
    file.seek(SeekFrom::Start(footer_end))?;
    file.read_exact(&mut tail)?;
    let footer_len = read_footer_length(tail)? as u64;
    file.seek(SeekFrom::Start(footer_end.checked_sub(footer_len).ok_or_else(misplaced)?))?;
    let mut footer = Vec::new();
    file.take(footer_len).read_to_end(&mut footer)?;
    let footer = arrow_ipc::root_as_footer(&footer).map_err(|_| misplaced())?;
    let fits = |number: i64, least| (least..=footer_end as i64).contains(&number);
    for block in [footer.dictionaries(), footer.recordBatches()].into_iter().flatten().flatten() {
        if !(fits(block.offset(), 0)
            && fits(block.metaDataLength().into(), 8)
            && fits(block.bodyLength(), 0))
        {
            return Err(misplaced());
        }
    }
    Ok(())
}

fn read_batches(
    batches: impl RecordBatchReader,
    column: &str,
    sink: &mut RecordSink,
) -> Result<()> {
    let leaves = leaves(batches.schema().fields());
    let names: Vec<_> = leaves.iter().map(|leaf| leaf.name.clone()).collect();
    let leaf = &leaves[columns::find(&names, column, COLUMN_HELP)?];
    if !holds_strings(&leaf.data_type) {
        return Err(not_strings(column));
    }
    let mut rows_before = 0;
    for batch in batches {
        let batch = batch.map_err(|error| sink.blame(damaged(error), rows_before + 1))?;
        read_batch(&batch, &leaf.path, rows_before, sink)?;
        rows_before += batch.num_rows();
    }
    Ok(())
}

fn read_batch(
    batch: &RecordBatch,
    path: &[usize],
    rows_before: usize,
    sink: &mut RecordSink,
) -> Result<()> {
    let mut array = batch.column(path[0]);
    let mut parents = Vec::new();
    for &index in &path[1..] {
        parents.push(array);
        array = array.as_struct().column(index);
    }
    let mut row = 0;
    let mut values = Vec::new();
    while row < array.len() {
        let rows = row..array.len().min(row + ROWS);
        let is_present = |&row: &usize| parents.iter().all(|parent| parent.is_valid(row));
        values.clear();
        push_values(array, &mut rows.clone().take_while(is_present), &mut values);
        for value in &values {
            row += 1;
            sink.add(rows_before + row, value)?;
        }
        // The values stop early only at a null, in the column itself or in a struct around it.
        if row < rows.end {
            row += 1;
            sink.reject(rows_before + row, null_text())?;
        }
    }
    Ok(())
}

fn leaves(fields: &Fields) -> Vec<Leaf> {
    let mut found = Vec::new();
    for (index, field) in fields.iter().enumerate() {
        let DataType::Struct(children) = field.data_type() else {
            let data_type = field.data_type().clone();
            found.push(Leaf { name: field.name().clone(), path: vec![index], data_type });
            continue;
        };
        for mut leaf in leaves(children) {
            leaf.name = format!("{}.{}", field.name(), leaf.name);
            leaf.path.insert(0, index);
            found.push(leaf);
        }
    }
    found
}

fn holds_strings(data_type: &DataType) -> bool {
    match data_type {
        DataType::Dictionary(_, values) => holds_strings(values),
        DataType::Binary | DataType::LargeBinary | DataType::BinaryView => true,
        other => other.is_string(),
    }
}

fn damaged(error: ArrowError) -> Error {
    match error {
        ArrowError::MemoryError(_) => Error::out_of_memory(),
        ArrowError::IoError(_, error) if error.kind() != ErrorKind::UnexpectedEof => error.into(),
        other => invalid(format!("this Arrow file is damaged: {other}")).with_source(other),
    }
}
