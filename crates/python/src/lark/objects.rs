//! Lark's `Token`, `Tree` and `Meta`, made without running their Python constructors.

use crate::convert::errors::value_error;
use crate::convert::lists::tuple;
use crate::runtime::once::intern;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::sync::critical_section::with_critical_section;
use pyo3::types::{PyString, PyTuple, PyType};

/// A line, a column and an offset. They are objects, since a user's token may hold anything there.
pub type Edge<'py> = Bound<'py, PyTuple>;

/// The attributes in the `__slots__` of a `Token`.
const TOKEN_SLOTS: [&str; 8] =
    ["type", "value", "line", "column", "start_pos", "end_line", "end_column", "end_pos"];

/// The index in [`TOKEN_SLOTS`] of each attribute that we read.
#[derive(Clone, Copy)]
pub enum TokenSlot {
    Type = 0,
    Line = 2,
    Column = 3,
    StartPos = 4,
    EndLine = 5,
    EndColumn = 6,
    EndPos = 7,
}

/// Lark's classes, and what it takes to make their instances quickly.
pub struct Classes {
    pub token: Py<PyType>,
    pub tree: Py<PyType>,
    meta: Py<PyType>,
    pub packed_meta: Py<PyType>,
    /// The two functions of `lexloom.lark._stores`.
    fill: Py<PyAny>,
    fill_positioned: Py<PyAny>,
    /// The byte offset of each of [`TOKEN_SLOTS`] in a token.
    offsets: [isize; 8],
}

impl Classes {
    pub fn new(py: Python) -> PyResult<Self> {
        let class = |module: &str, name: &str| {
            PyResult::Ok(py.import(module)?.getattr(name)?.cast_into::<PyType>()?)
        };
        let token = class("lark.lexer", "Token")?;
        let member = class("types", "MemberDescriptorType")?;
        let mut offsets = [0; 8];
        for (offset, name) in offsets.iter_mut().zip(TOKEN_SLOTS) {
            let slot = token.getattr(name)?;
            if !slot.is_exact_instance(&member)
                || !slot.getattr("__objclass__")?.is(&token)
                || !token.is_subclass_of::<PyString>()?
            {
                return Err(value_error("this version of Lark has another kind of Token"));
            }
            // SAFETY: the object was just seen to be a member descriptor, which points at its
            // definition.
            *offset =
                unsafe { (*(*slot.as_ptr().cast::<ffi::PyMemberDescrObject>()).d_member).offset };
        }
        let stores = py.import("lexloom.lark._stores")?;
        Ok(Self {
            token: token.unbind(),
            tree: class("lark.tree", "Tree")?.unbind(),
            meta: class("lark.tree", "Meta")?.unbind(),
            packed_meta: class("lexloom.lark._meta", "PackedMeta")?.unbind(),
            fill: stores.getattr("fill")?.unbind(),
            fill_positioned: stores.getattr("fill_positioned")?.unbind(),
            offsets,
        })
    }

    /// Makes a token from the values of [`TOKEN_SLOTS`].
    #[inline]
    pub fn token<'py>(&self, slots: [Bound<'py, PyAny>; 8]) -> PyResult<Bound<'py, PyAny>> {
        let py = slots[1].py();
        let token = new_instance(
            &raw const ffi::PyUnicode_Type,
            self.token.bind(py),
            &tuple(py, [slots[1].clone()])?,
        )?;
        for (offset, value) in self.offsets.into_iter().zip(slots) {
            // SAFETY: the offset is that of an object slot of this very class. The token is new, so
            // the slot is empty, and takes over our reference.
            unsafe {
                token
                    .as_ptr()
                    .byte_offset(offset)
                    .cast::<*mut ffi::PyObject>()
                    .write(value.into_ptr())
            };
        }
        Ok(token)
    }

    /// Reads an attribute of a token, or of any object that Python code has put in a token's place.
    #[inline(always)]
    pub fn attribute<'py>(
        &self,
        token: &Bound<'py, PyAny>,
        slot: TokenSlot,
    ) -> PyResult<Bound<'py, PyAny>> {
        let offset = self.offsets[slot as usize];
        let is_exact_token = token.get_type_ptr().cast() == self.token.as_ptr();
        // SAFETY: this is called only if the object is of the very class whose slot lies at the
        // offset. The slot is null or a reference. Python sets a slot under the GIL, or else in the
        // object's critical section.
        let read = || unsafe {
            let slot = token.as_ptr().byte_offset(offset).cast::<*mut ffi::PyObject>();
            Bound::from_borrowed_ptr_or_opt(token.py(), slot.read())
        };
        if is_exact_token && let Some(value) = with_critical_section(token, read) {
            return Ok(value);
        }
        token.getattr(TOKEN_SLOTS[slot as usize])
    }

    /// Makes a tree without positions.
    #[inline]
    pub fn tree<'py>(
        &self,
        data: &Bound<'py, PyAny>,
        children: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let tree = new_empty(self.tree.bind(data.py()))?;
        self.fill.bind(data.py()).call1((&tree, data, children))?;
        Ok(tree)
    }

    /// Makes a tree that has a start and an end, and returns it with its `Meta`.
    #[inline]
    pub fn positioned_tree<'py>(
        &self,
        data: &Bound<'py, PyAny>,
        children: &Bound<'py, PyAny>,
        start: &Edge<'py>,
        end: &Edge<'py>,
    ) -> PyResult<(Bound<'py, PyAny>, Bound<'py, PyAny>)> {
        let py = data.py();
        let (tree, meta) = (new_empty(self.tree.bind(py))?, new_empty(self.packed_meta.bind(py))?);
        self.fill_positioned.bind(py).call1((&tree, data, children, &meta, start, end))?;
        Ok((tree, meta))
    }

    /// Makes a `Meta` without positions.
    #[inline]
    pub fn meta<'py>(&self, py: Python<'py>, is_empty: bool) -> PyResult<Bound<'py, PyAny>> {
        let meta = new_empty(self.meta.bind(py))?;
        meta.setattr(intern!(py, "empty"), is_empty)?;
        Ok(meta)
    }
}

/// Calls `class.__new__(class)`. Calling `object.__new__` instead would leave a base such as `dict`
/// uninitialized.
#[inline]
fn new_empty<'py>(class: &Bound<'py, PyType>) -> PyResult<Bound<'py, PyAny>> {
    new_instance(class.as_type_ptr(), class, &PyTuple::empty(class.py()))
}

/// Calls `base.__new__(class, *arguments)`, where `base` is `class` or the built-in type that it
/// derives from.
#[inline]
fn new_instance<'py>(
    base: *const ffi::PyTypeObject,
    class: &Bound<'py, PyType>,
    arguments: &Bound<'py, PyTuple>,
) -> PyResult<Bound<'py, PyAny>> {
    // SAFETY: `base` is a live type with the layout that `class` extends. Its `tp_new` takes such a
    // class and a tuple, and gives a new reference or sets an exception.
    unsafe {
        let Some(new) = (*base).tp_new else {
            return Err(value_error(
                "this version of Lark has a class that cannot be instantiated",
            ));
        };
        Bound::from_owned_ptr_or_err(
            class.py(),
            new(class.as_type_ptr(), arguments.as_ptr(), std::ptr::null_mut()),
        )
    }
}
