//! Arrow columns, in and out through the PyCapsule interface, with no copy.

use crate::convert::arrays::array;
use crate::convert::errors::value_error;
use crate::convert::keys;
use crate::runtime::calls::allocating;
use crate::runtime::once::intern;
use arrow_array::cast::AsArray;
use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi, to_ffi};
use arrow_array::ffi_stream::{ArrayStreamReader, FFI_ArrowArrayStream};
use arrow_array::types::UInt32Type;
use arrow_array::{
    Array, ArrayReader, ArrayRef, Int8Array, Int16Array, Int32Array, Int64Array, LargeBinaryArray,
    LargeListArray, ListArray, UInt8Array, UInt16Array, UInt32Array, UInt64Array, make_array,
};
use lexloom::unstable::core::memory;

use arrow_buffer::OffsetBuffer;
use arrow_schema::{ArrowError, DataType, Field};
use lexloom::Text;
use lexloom::corpus::arrow::push_values;
use lexloom::{Arrays, KeyType};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyList};
use std::fmt::Display;
use std::sync::Arc;

fn failed(error: ArrowError) -> PyErr {
    value_error(error.to_string())
}

/// A column of strings or of bytes, in any of Arrow's layouts.
#[pyclass(module = "lexloom._native", frozen)]
pub struct Column {
    chunks: Vec<ArrayRef>,
    pub key_type: KeyType,
}

fn key_type(data_type: &DataType) -> Option<KeyType> {
    match data_type {
        DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View => Some(KeyType::Text),
        DataType::Binary | DataType::LargeBinary | DataType::BinaryView => Some(KeyType::Bytes),
        DataType::Dictionary(_, values) => key_type(values),
        _ => None,
    }
}

/// Whether `object` has its values in Arrow's layout. A pandas series would convert any others.
fn is_arrow(object: &Bound<PyAny>) -> PyResult<bool> {
    let py = object.py();
    if !object.get_type().hasattr(intern!(py, "iloc"))? {
        return Ok(true);
    }
    let dtype = object.getattr_opt(intern!(py, "dtype"))?;
    let storage = dtype.map(|dtype| dtype.getattr_opt(intern!(py, "storage"))).transpose()?;
    storage.flatten().map_or(Ok(false), |storage| storage.eq("pyarrow"))
}

#[pymethods]
impl Column {
    /// The column that `object` exports, if it is one of strings or bytes.
    #[staticmethod]
    pub fn of(object: &Bound<PyAny>) -> PyResult<Option<Self>> {
        let py = object.py();
        if object.is_exact_instance_of::<PyList>() || !is_arrow(object)? {
            return Ok(None);
        }
        if let Some(read) = object.get_type().getattr_opt(intern!(py, "_lexloom_columns"))? {
            let mut chunks = Vec::new();
            for column in read.call1((object,))?.try_iter()? {
                chunks.extend_from_slice(&column?.cast::<Self>()?.get().chunks);
            }
            return Ok(Some(Self { chunks, key_type: KeyType::Text }));
        }
        if let Some(export) = object.getattr_opt(intern!(py, "__arrow_c_stream__"))? {
            let capsule = export.call0()?.cast_into::<PyCapsule>()?;
            let stream = capsule.pointer_checked(Some(c"arrow_array_stream"))?;
            // SAFETY: by the interface, a capsule of this name holds a stream for us to move out.
            let stream = unsafe { FFI_ArrowArrayStream::from_raw(stream.as_ptr().cast()) };
            // A type that the library does not know is no string.
            let Ok(chunks) = ArrayStreamReader::try_new(stream) else { return Ok(None) };
            let column = key_type(chunks.field().data_type()).map(|key_type| {
                Ok(Self { chunks: chunks.collect::<Result<_, _>>().map_err(failed)?, key_type })
            });
            return column.transpose();
        }
        let Some(export) = object.getattr_opt(intern!(py, "__arrow_c_array__"))? else {
            return Ok(None);
        };
        let (schema, array): (Bound<PyCapsule>, Bound<PyCapsule>) = export.call0()?.extract()?;
        let schema = schema.pointer_checked(Some(c"arrow_schema"))?.cast::<FFI_ArrowSchema>();
        let array = array.pointer_checked(Some(c"arrow_array"))?.cast::<FFI_ArrowArray>();
        // SAFETY: as above. Both capsules live to the end of this function, and agree in type.
        let (schema, array) =
            unsafe { (schema.as_ref(), FFI_ArrowArray::from_raw(array.as_ptr())) };
        let Some(key_type) = DataType::try_from(schema).ok().as_ref().and_then(key_type) else {
            return Ok(None);
        };
        // SAFETY: as above.
        let data = unsafe { from_ffi(array, schema) }.map_err(failed)?;
        Ok(Some(Self { chunks: vec![make_array(data)], key_type }))
    }

    pub fn __len__(&self) -> usize {
        self.chunks.iter().map(|chunk| chunk.len()).sum()
    }

    #[getter]
    fn is_text(&self) -> bool {
        self.key_type == KeyType::Text
    }

    /// Some rows as Python's strings.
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
    /// A column of its own for `texts`, which are UTF-8.
    pub fn copied(texts: &[Text]) -> std::io::Result<Self> {
        let (mut bytes, mut bounds) = (Vec::new(), vec![0]);
        bytes.try_reserve_exact(texts.iter().map(|text| text.len()).sum())?;
        bounds.try_reserve_exact(texts.len())?;
        for text in texts {
            bytes.extend_from_slice(text.as_utf8().expect("documents are UTF-8"));
            bounds.push(bytes.len() as i64);
        }
        // An array of strings would check its UTF-8 once more.
        let array = LargeBinaryArray::new(OffsetBuffer::new(bounds.into()), bytes.into(), None);
        Ok(Self { chunks: vec![Arc::new(array)], key_type: KeyType::Text })
    }

    /// Some rows, where they lie. Fails at a null.
    pub fn values(&self, rows: std::ops::Range<usize>) -> PyResult<Vec<&[u8]>> {
        let (mut values, mut first) = (memory::with_capacity(rows.len().min(self.__len__())), 0);
        for chunk in &self.chunks {
            let own =
                rows.start.saturating_sub(first)..chunk.len().min(rows.end.saturating_sub(first));
            if !own.is_empty() && !push_values(chunk, &mut own.into_iter(), &mut values) {
                let row = rows.start + values.len();
                return Err(value_error(format!("row {row} is null, and not a text")));
            }
            first += chunk.len();
        }
        Ok(values)
    }

    pub fn texts(&self, rows: std::ops::Range<usize>) -> PyResult<Vec<Text<'_>>> {
        Ok(memory::collect(self.values(rows)?.into_iter().map(Text::Utf8)))
    }
}

/// The ids of each text, as an Arrow column of the type `large_list<uint32>`.
#[pyclass(module = "lexloom", frozen)]
pub struct IdColumn(LargeListArray);

impl IdColumn {
    pub fn new(Arrays { ids, bounds, .. }: Arrays) -> Self {
        let field = Arc::new(Field::new_list_field(DataType::UInt32, true));
        let bounds = OffsetBuffer::new(bounds.into_iter().map(|bound| bound as i64).collect());
        Self(LargeListArray::new(field, bounds, Arc::new(UInt32Array::from(ids)), None))
    }

    fn converted(&self, wanted: &DataType) -> PyResult<ArrayRef> {
        let refusal =
            || value_error(format!("ids can be a list or a large_list of integers, not {wanted}"));
        let (DataType::List(item) | DataType::LargeList(item)) = wanted else {
            return Err(refusal());
        };
        let ids = self.0.values().as_primitive::<UInt32Type>();
        let ids: ArrayRef = match item.data_type() {
            DataType::UInt32 => Arc::new(ids.clone()),
            DataType::Int8 => Arc::new(Int8Array::from(fitted::<_, i8>(ids.values(), "id")?)),
            DataType::Int16 => Arc::new(Int16Array::from(fitted::<_, i16>(ids.values(), "id")?)),
            DataType::Int32 => Arc::new(Int32Array::from(fitted::<_, i32>(ids.values(), "id")?)),
            DataType::Int64 => Arc::new(Int64Array::from(fitted::<_, i64>(ids.values(), "id")?)),
            DataType::UInt8 => Arc::new(UInt8Array::from(fitted::<_, u8>(ids.values(), "id")?)),
            DataType::UInt16 => Arc::new(UInt16Array::from(fitted::<_, u16>(ids.values(), "id")?)),
            DataType::UInt64 => Arc::new(UInt64Array::from(fitted::<_, u64>(ids.values(), "id")?)),
            _ => return Err(refusal()),
        };
        let item = Arc::clone(item);
        if let DataType::LargeList(_) = wanted {
            return Ok(Arc::new(LargeListArray::new(item, self.0.offsets().clone(), ids, None)));
        }
        let bounds = OffsetBuffer::new(fitted(self.0.value_offsets(), "list offset")?.into());
        Ok(Arc::new(ListArray::new(item, bounds, ids, None)))
    }
}

/// The numbers in another type of integer, which must hold them all.
fn fitted<From: Copy + Display, To: TryFrom<From>>(
    numbers: &[From],
    what: &str,
) -> PyResult<Vec<To>> {
    let mut converted = Vec::new();
    converted.try_reserve_exact(numbers.len()).map_err(std::io::Error::from)?;
    for &number in numbers {
        let Ok(number) = To::try_from(number) else {
            let name = std::any::type_name::<To>();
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

    #[staticmethod]
    fn _restored(ids: PyReadonlyArray1<u32>, bounds: PyReadonlyArray1<i64>) -> PyResult<Self> {
        let bounds = bounds.as_slice()?.iter().map(|&bound| bound as usize).collect();
        Ok(Self::new(Arrays { ids: ids.as_slice()?.to_vec(), bounds, ..Arrays::default() }))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<impl IntoPyObject<'py>> {
        let ids = array(py, self.0.values().as_primitive::<UInt32Type>().values().to_vec())?;
        let bounds = array(py, self.0.value_offsets().to_vec())?;
        Ok((py.get_type::<Self>().getattr("_restored")?, (ids, bounds)))
    }

    /// The column, as the `list` or `large_list` of integers that is asked for.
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
                self.converted(&DataType::try_from(schema).map_err(failed)?)?.to_data()
            }
            None => self.0.to_data(),
        };
        let (array, schema) = to_ffi(&data).map_err(failed)?;
        Ok((
            PyCapsule::new_with_value(py, schema, c"arrow_schema")?,
            PyCapsule::new_with_value(py, array, c"arrow_array")?,
        ))
    }
}
