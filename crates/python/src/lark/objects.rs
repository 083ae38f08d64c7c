//! Lark's `Token`, `Tree` and `Meta`, made without running their Python constructors.

use super::positions::Edge;
use crate::convert::errors::value_error;
use crate::convert::lists::tuple;
use crate::runtime::once::intern;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::sync::critical_section::with_critical_section;
use pyo3::types::{PyString, PyTuple, PyType};

const TOKEN_SLOTS: [&str; 8] =
    ["type", "value", "line", "column", "start_pos", "end_line", "end_column", "end_pos"];

pub struct Classes {
    pub token: Py<PyType>,
    pub tree: Py<PyType>,
    meta: Py<PyType>,
    fill: Py<PyAny>,
    fill_placed: Py<PyAny>,
    /// Where each of [`TOKEN_SLOTS`] lies in a token.
    offsets: [isize; 8],
}

impl Classes {
    pub fn new(py: Python) -> PyResult<Self> {
        let class = |module: &str, name: &str| {
            PyResult::Ok(py.import(module)?.getattr(name)?.cast_into::<PyType>()?)
        };
        let (token, member) =
            (class("lark.lexer", "Token")?, class("types", "MemberDescriptorType")?);
        let mut offsets = [0; 8];
        for (offset, name) in offsets.iter_mut().zip(TOKEN_SLOTS) {
            let slot = token.getattr(name)?;
            if !slot.is_exact_instance(&member)
                || !slot.getattr("__objclass__")?.is(&token)
                || !token.is_subclass_of::<PyString>()?
            {
                return Err(value_error("this version of Lark has another kind of Token"));
            }
            // SAFETY: the object was just seen to be a member descriptor, which points at its definition.
            *offset =
                unsafe { (*(*slot.as_ptr().cast::<ffi::PyMemberDescrObject>()).d_member).offset };
        }
        let (tree, meta) =
            (class("lark.tree", "Tree")?.unbind(), class("lark.tree", "Meta")?.unbind());
        let stores = py.import("lexloom.lark._stores")?;
        let (fill, fill_placed) =
            (stores.getattr("fill")?.unbind(), stores.getattr("fill_placed")?.unbind());
        Ok(Self { token: token.unbind(), tree, meta, fill, fill_placed, offsets })
    }

    /// A token, given the values of [`TOKEN_SLOTS`].
    #[inline]
    pub fn token<'py>(&self, slots: [Bound<'py, PyAny>; 8]) -> PyResult<Bound<'py, PyAny>> {
        let py = slots[1].py();
        let token = instance(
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

    /// The attribute of this rank in [`TOKEN_SLOTS`], of a token or of whatever stands for one.
    #[inline(always)]
    pub fn attribute<'py>(
        &self,
        token: &Bound<'py, PyAny>,
        rank: usize,
    ) -> PyResult<Bound<'py, PyAny>> {
        let own = token.get_type_ptr().cast() == self.token.as_ptr();
        // SAFETY: the offset is that of an object slot of this very class, which is null or a
        // reference. Python sets a slot under the GIL, or else in the object's critical section.
        let read = || unsafe {
            let slot = token.as_ptr().byte_offset(self.offsets[rank]).cast::<*mut ffi::PyObject>();
            Bound::from_borrowed_ptr_or_opt(token.py(), slot.read())
        };
        let value = own.then(|| with_critical_section(token, read));
        value.flatten().map_or_else(|| token.getattr(TOKEN_SLOTS[rank]), Ok)
    }

    #[inline]
    pub fn tree<'py>(
        &self,
        data: &Bound<'py, PyAny>,
        children: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let tree = blank(self.tree.bind(data.py()))?;
        self.fill.bind(data.py()).call1((&tree, data, children)).map(|_| tree)
    }

    /// A tree that has both its edges, and its `Meta`.
    #[inline]
    pub fn placed_tree<'py>(
        &self,
        data: &Bound<'py, PyAny>,
        children: &Bound<'py, PyAny>,
        [[line, column, start], [end_line, end_column, end]]: [&Edge<'py>; 2],
    ) -> PyResult<(Bound<'py, PyAny>, Bound<'py, PyAny>)> {
        let py = data.py();
        let (tree, meta) = (blank(self.tree.bind(py))?, blank(self.meta.bind(py))?);
        let parts = (&tree, data, children, &meta, line, column, start, end_line, end_column, end);
        self.fill_placed.bind(py).call1(parts)?;
        Ok((tree, meta))
    }

    #[inline]
    pub fn meta<'py>(&self, py: Python<'py>, is_empty: bool) -> PyResult<Bound<'py, PyAny>> {
        let meta = blank(self.meta.bind(py))?;
        meta.setattr(intern!(py, "empty"), is_empty)?;
        Ok(meta)
    }
}

/// `class.__new__(class)`. That of `object` would leave a base such as `dict` uninitialized.
#[inline]
fn blank<'py>(class: &Bound<'py, PyType>) -> PyResult<Bound<'py, PyAny>> {
    instance(class.as_type_ptr(), class, &PyTuple::empty(class.py()))
}

/// `base.__new__(class, *arguments)`, where `base` is `class` or the built-in type that it derives from.
#[inline]
fn instance<'py>(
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
