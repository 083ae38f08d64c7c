//! The strings of an Arrow array, in any of its layouts.

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_schema::DataType;

/// Appends the bytes of the given `rows` to `out`. Stops and returns false at the first null.
pub fn push_values<'a>(
    chunk: &'a dyn Array,
    rows: &mut dyn Iterator<Item = usize>,
    out: &mut Vec<&'a [u8]>,
) -> bool {
    macro_rules! push {
        ($array:expr) => {{
            let array = $array;
            for row in rows {
                if array.is_null(row) {
                    return false;
                }
                out.push(array.value(row).as_ref());
            }
            true
        }};
    }
    match chunk.data_type() {
        DataType::Utf8 => push!(chunk.as_string::<i32>()),
        DataType::LargeUtf8 => push!(chunk.as_string::<i64>()),
        DataType::Utf8View => push!(chunk.as_string_view()),
        DataType::Binary => push!(chunk.as_binary::<i32>()),
        DataType::LargeBinary => push!(chunk.as_binary::<i64>()),
        DataType::BinaryView => push!(chunk.as_binary_view()),
        DataType::Dictionary(..) => {
            let rows: Vec<_> = rows.collect();
            let valid = rows.iter().take_while(|&&row| chunk.is_valid(row)).count();
            // `normalized_keys` converts every key of its array, so the array is first sliced to
            // the wanted rows.
            let first = rows.iter().copied().min().unwrap_or(0);
            let last = rows.iter().copied().max().unwrap_or(0);
            let mut keys = Vec::new();
            if valid > 0 {
                keys = chunk.slice(first, last + 1 - first).as_any_dictionary().normalized_keys();
            }
            let mut keys = rows[..valid].iter().map(|row| keys[row - first]);
            push_values(chunk.as_any_dictionary().values(), &mut keys, out) && valid == rows.len()
        }
        _ => rows.next().is_none(),
    }
}
