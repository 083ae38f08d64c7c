//! Arrow columns, which pass through the PyCapsule interface with no copy. A [`Column`] of texts
//! comes in, and an [`IdColumn`] of token ids goes out.

use crate::convert::arrays::array;
use crate::convert::errors::value_error;
use crate::convert::keys;
use crate::runtime::memory::allocating;
use crate::runtime::once::intern;
use arrow_array::cast::AsArray;
use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi, to_ffi};
use arrow_array::ffi_stream::{ArrayStreamReader, FFI_ArrowArrayStream};
use arrow_array::types::UInt32Type;
use arrow_array::{
    Array, ArrayReader, ArrayRef, Int8Array, Int16Array, Int32Array, Int64Array, LargeBinaryArray,
    LargeListArray, ListArray, UInt8Array, UInt16Array, UInt32Array, UInt64Array, make_array,
};
use arrow_buffer::OffsetBuffer;
use arrow_schema::{ArrowError, DataType, Field};
use lexloom::Text;
use lexloom::unstable::core::memory;
use lexloom::unstable::corpus::push_values;
use lexloom::{Arrays, KeyType};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyDict, PyList};
use std::fmt::Display;
use std::ops::Range;
use std::sync::Arc;

fn invalid_column(error: ArrowError) -> PyErr {
    value_error(error.to_string())
}

/// A column of strings or of bytes, in any of Arrow's layouts.
#[pyclass(module = "lexloom._native", frozen)]
pub struct Column {
    chunks: Vec<ArrayRef>,
    pub key_type: KeyType,
}

/// Whether a column of this type holds strings or bytes. For any other type it is `None`.
fn key_type(data_type: &DataType) -> Option<KeyType> {
    match data_type {
        DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View => Some(KeyType::Text),
        DataType::Binary | DataType::LargeBinary | DataType::BinaryView => Some(KeyType::Bytes),
        DataType::Dictionary(_, values) => key_type(values),
        _ => None,
    }
}

/// Whether exporting `object` would need no conversion. That is false only for a pandas object that
/// does not keep its values in Arrow's layout.
fn is_arrow(object: &Bound<PyAny>) -> PyResult<bool> {
    let py = object.py();
    if !object.get_type().hasattr(intern!(py, "iloc"))? {
        return Ok(true);
    }
    let Some(dtype) = object.getattr_opt(intern!(py, "dtype"))? else { return Ok(false) };
    let Some(storage) = dtype.getattr_opt(intern!(py, "storage"))? else { return Ok(false) };
    storage.eq("pyarrow")
}

#[pymethods]
impl Column {
    /// The column that `object` exports, or `None` if it exports no column of strings or bytes.
    #[staticmethod]
    pub fn of(object: &Bound<PyAny>) -> PyResult<Option<Self>> {
        let py = object.py();
        if object.is_exact_instance_of::<PyList>() || !is_arrow(object)? {
            return Ok(None);
        }
        // Lexloom's own readers of documents give their columns directly.
        if let Some(read) = object.get_type().getattr_opt(intern!(py, "_lexloom_columns"))? {
            let mut chunks = Vec::new();
            for column in read.call1((object,))?.try_iter()? {
                chunks.extend_from_slice(&column?.cast::<Self>()?.get().chunks);
            }
            return Ok(Some(Self { chunks, key_type: KeyType::Text }));
        }
        if let Some(export) = object.getattr_opt(intern!(py, "__arrow_c_stream__"))? {
            return Self::from_stream(export.call0()?.cast()?);
        }
        if let Some(export) = object.getattr_opt(intern!(py, "__arrow_c_array__"))? {
            let (schema, array): (Bound<PyCapsule>, Bound<PyCapsule>) =
                export.call0()?.extract()?;
            return Self::from_array(&schema, &array);
        }
        Ok(None)
    }

    pub fn __len__(&self) -> usize {
        self.chunks.iter().map(|chunk| chunk.len()).sum()
    }

    #[getter]
    fn is_text(&self) -> bool {
        self.key_type == KeyType::Text
    }

    /// The rows from `start` up to `end`, as `str` or `bytes`.
    pub fn rows<'py>(
        &self,
        py: Python<'py>,
        start: usize,
        end: usize,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        allocating(|| {
            let rows = self.values(start..end)?.into_iter();
            memory::try_collect(rows.map(|row| keys::object(py, row, Some(self.key_type))))
        })
    }
}

impl Column {
    /// Imports all chunks of the stream that `__arrow_c_stream__` returned.
    fn from_stream(capsule: &Bound<PyCapsule>) -> PyResult<Option<Self>> {
        let stream = capsule.pointer_checked(Some(c"arrow_array_stream"))?;
        // SAFETY: by the interface, a capsule of this name holds a stream for us to move out.
        let stream = unsafe { FFI_ArrowArrayStream::from_raw(stream.as_ptr().cast()) };
        // This fails for a type that the Arrow library does not know, which cannot be a string.
        let Ok(reader) = ArrayStreamReader::try_new(stream) else { return Ok(None) };
        let Some(key_type) = key_type(reader.field().data_type()) else { return Ok(None) };
        let chunks = reader.collect::<Result<_, _>>().map_err(invalid_column)?;
        Ok(Some(Self { chunks, key_type }))
    }

    /// Imports the pair of capsules that `__arrow_c_array__` returned.
    fn from_array(schema: &Bound<PyCapsule>, array: &Bound<PyCapsule>) -> PyResult<Option<Self>> {
        let schema = schema.pointer_checked(Some(c"arrow_schema"))?.cast::<FFI_ArrowSchema>();
        let array = array.pointer_checked(Some(c"arrow_array"))?.cast::<FFI_ArrowArray>();
        // SAFETY: by the interface, capsules of these names hold a schema, and an array for us to
        // move out. Both capsules outlive this function.
        let (schema, array) =
            unsafe { (schema.as_ref(), FFI_ArrowArray::from_raw(array.as_ptr())) };
        let Some(key_type) = DataType::try_from(schema).ok().as_ref().and_then(key_type) else {
            return Ok(None);
        };
        // SAFETY: by the interface, the schema describes the array.
        let data = unsafe { from_ffi(array, schema) }.map_err(invalid_column)?;
        Ok(Some(Self { chunks: vec![make_array(data)], key_type }))
    }

    /// Copies `texts`, which must be UTF-8, into a new column.
    pub fn copied(texts: &[Text]) -> std::io::Result<Self> {
        let mut bytes = Vec::new();
        let mut bounds = vec![0];
        bytes.try_reserve_exact(texts.iter().map(|text| text.len()).sum())?;
        bounds.try_reserve_exact(texts.len())?;
        for text in texts {
            bytes.extend_from_slice(text.as_utf8().expect("documents are UTF-8"));
            bounds.push(bytes.len() as i64);
        }
        // The array is binary, because an array of strings would validate the UTF-8 again.
        let array = LargeBinaryArray::new(OffsetBuffer::new(bounds.into()), bytes.into(), None);
        Ok(Self { chunks: vec![Arc::new(array)], key_type: KeyType::Text })
    }

    /// Borrows the bytes of `rows`. It fails at a null.
    pub fn values(&self, rows: Range<usize>) -> PyResult<Vec<&[u8]>> {
        let mut values = memory::with_capacity(rows.len().min(self.__len__()));
        let mut chunk_start = 0;
        for chunk in &self.chunks {
            let end = chunk.len().min(rows.end.saturating_sub(chunk_start));
            let mut in_chunk = rows.start.saturating_sub(chunk_start)..end;
            if !in_chunk.is_empty() && !push_values(chunk, &mut in_chunk, &mut values) {
                let row = rows.start + values.len();
                return Err(value_error(format!("row {row} is null, and not a text")));
            }
            chunk_start += chunk.len();
        }
        Ok(values)
    }

    /// Borrows `rows` as texts. It fails at a null.
    pub fn texts(&self, rows: Range<usize>) -> PyResult<Vec<Text<'_>>> {
        Ok(memory::collect(self.values(rows)?.into_iter().map(Text::Utf8)))
    }
}

/// The ids of each text, as an Arrow column of the type `large_list<uint32>`.
///
/// `Tokenizer.encode_arrow` returns it. Any library that reads Arrow's PyCapsule interface, such as
/// PyArrow or Polars, takes it with no copy.
///
/// >>> import lexloom, pyarrow
/// >>> tokenizer = lexloom.Tokenizer.from_vocab(["[UNK]", "snow", "##board"])
/// >>> pyarrow.array(tokenizer.encode_arrow(["snow", "snowboard"])).to_pylist()
/// [[1], [1, 2]]
#[pyclass(module = "lexloom", frozen)]
pub struct IdColumn(LargeListArray);

impl IdColumn {
    pub fn new(Arrays { ids, bounds, .. }: Arrays) -> Self {
        let field = Arc::new(Field::new_list_field(DataType::UInt32, true));
        let bounds = OffsetBuffer::new(bounds.into_iter().map(|bound| bound as i64).collect());
        Self(LargeListArray::new(field, bounds, Arc::new(UInt32Array::from(ids)), None))
    }

    /// Converts the column to another type of list or of integer.
    fn converted(&self, wanted: &DataType) -> PyResult<ArrayRef> {
        let unsupported =
            || value_error(format!("ids can be a list or a large_list of integers, not {wanted}"));
        let (DataType::List(item) | DataType::LargeList(item)) = wanted else {
            return Err(unsupported());
        };
        let ids = self.0.values().as_primitive::<UInt32Type>();
        let ids: ArrayRef = match item.data_type() {
            DataType::UInt32 => Arc::new(ids.clone()),
            DataType::Int8 => Arc::new(Int8Array::from(cast_all::<_, i8>(ids.values(), "id")?)),
            DataType::Int16 => Arc::new(Int16Array::from(cast_all::<_, i16>(ids.values(), "id")?)),
            DataType::Int32 => Arc::new(Int32Array::from(cast_all::<_, i32>(ids.values(), "id")?)),
            DataType::Int64 => Arc::new(Int64Array::from(cast_all::<_, i64>(ids.values(), "id")?)),
            DataType::UInt8 => Arc::new(UInt8Array::from(cast_all::<_, u8>(ids.values(), "id")?)),
            DataType::UInt16 => {
                Arc::new(UInt16Array::from(cast_all::<_, u16>(ids.values(), "id")?))
            }
            DataType::UInt64 => {
                Arc::new(UInt64Array::from(cast_all::<_, u64>(ids.values(), "id")?))
            }
            _ => return Err(unsupported()),
        };
        let item = Arc::clone(item);
        if let DataType::LargeList(_) = wanted {
            return Ok(Arc::new(LargeListArray::new(item, self.0.offsets().clone(), ids, None)));
        }
        let bounds = OffsetBuffer::new(cast_all(self.0.value_offsets(), "list offset")?.into());
        Ok(Arc::new(ListArray::new(item, bounds, ids, None)))
    }
}

/// Converts `numbers` to another type of integer. The error calls one that does not fit a `what`.
fn cast_all<Old: Copy + Display, New: TryFrom<Old>>(
    numbers: &[Old],
    what: &str,
) -> PyResult<Vec<New>> {
    let mut converted = Vec::new();
    converted.try_reserve_exact(numbers.len()).map_err(std::io::Error::from)?;
    for &number in numbers {
        let Ok(number) = New::try_from(number) else {
            let name = std::any::type_name::<New>();
            return Err(value_error(format!("the {what} {number} does not fit in {name}")));
        };
        converted.push(number);
    }
    Ok(converted)
}

#[pymethods]
impl IdColumn {
    fn __len__(&self) -> usize {
        self.0.len()
    }

    /// Rebuilds a column from the fields that `__reduce__` packed.
    #[staticmethod]
    fn _from_state(state: &Bound<PyAny>) -> PyResult<Self> {
        let fields = state.py().import("lexloom._pickles")?.call_method1("unpack", (state,))?;
        Self::_restored(fields.get_item("ids")?.extract()?, fields.get_item("bounds")?.extract()?)
    }

    /// Rebuilds a column from its two arrays. Pickles of version 1 name this method.
    #[staticmethod]
    fn _restored(ids: PyReadonlyArray1<u32>, bounds: PyReadonlyArray1<i64>) -> PyResult<Self> {
        let bounds = bounds.as_slice()?.iter().map(|&bound| bound as usize).collect();
        Ok(Self::new(Arrays { ids: ids.as_slice()?.to_vec(), bounds, ..Arrays::default() }))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<impl IntoPyObject<'py>> {
        let ids = array(py, self.0.values().as_primitive::<UInt32Type>().values().to_vec())?;
        let bounds = array(py, self.0.value_offsets().to_vec())?;
        let fields = PyDict::new(py);
        fields.set_item("ids", ids)?;
        fields.set_item("bounds", bounds)?;
        let state = py.import("lexloom._pickles")?.call_method("pack", (), Some(&fields))?;
        Ok((py.get_type::<Self>().getattr("_from_state")?, (state,)))
    }

    /// Exports the column. `requested_schema` may ask for any `list` or `large_list` of integers.
    #[pyo3(signature = (requested_schema=None))]
    fn __arrow_c_array__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<PyCapsule>>,
    ) -> PyResult<(Bound<'py, PyCapsule>, Bound<'py, PyCapsule>)> {
        let data = match requested_schema {
            Some(capsule) => {
                let schema = capsule.pointer_checked(Some(c"arrow_schema"))?;
                // SAFETY: by the interface, a capsule of this name holds a schema. It is only read,
                // while the capsule lives.
                let schema = unsafe { schema.cast::<FFI_ArrowSchema>().as_ref() };
                self.converted(&DataType::try_from(schema).map_err(invalid_column)?)?.to_data()
            }
            None => self.0.to_data(),
        };
        let (array, schema) = to_ffi(&data).map_err(invalid_column)?;
        Ok((
            PyCapsule::new_with_value(py, schema, c"arrow_schema")?,
            PyCapsule::new_with_value(py, array, c"arrow_array")?,
        ))
    }
}
