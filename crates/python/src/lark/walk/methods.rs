//! Finds the user's method for a node, as `getattr` would.
//!
//! `getattr` itself is slow here. A rule's name is a `Token`, whose comparison runs Python code, and
//! so does binding a method that `v_args` has decorated. So the usual cases are looked up in the
//! dictionaries of the object and its classes. That happens anew for each node, since a callback may
//! set an attribute. Which hooks are overridden is decided once for a walk.

use super::{Known, Object};
use crate::convert::lists::tuple;
use crate::runtime::once::intern;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFunction, PyString, PyType};

/// The number of names that are remembered as plain strings. It is prime, since addresses index them.
const REMEMBERED_NAMES: usize = 61;

/// What `v_args` passes to a method.
#[derive(Clone, Copy)]
pub enum Style {
    Inline,
    Meta,
    MetaInline,
    Tree,
}

/// A callable, which may still have to be bound to its owner.
pub struct Method<'py> {
    function: Object<'py>,
    owner: Option<Object<'py>>,
}

pub enum Found<'py> {
    Missing,
    /// A function of the class, without `v_args`.
    Plain(Method<'py>),
    /// The function inside one of the usual wrappers of `v_args`.
    Decorated(Method<'py>, Style),
    /// Any other attribute, as `getattr` gives it.
    Other(Object<'py>),
}

/// The attributes of one transformer, visitor or interpreter.
pub struct Methods<'a, 'py> {
    pub known: &'a Known,
    pub owner: &'a Object<'py>,
    own_dict: Bound<'py, PyDict>,
    /// Those of the classes in the order of resolution, but for `object`.
    class_dicts: Vec<Bound<'py, PyDict>>,
    /// Whether a `__getattr__` may supply the attributes that are missing.
    pub asks_for_missing: bool,
    /// Names, each with its value as a plain `str`, indexed by the name's address.
    names: [Option<(Object<'py>, Object<'py>)>; REMEMBERED_NAMES],
}

impl<'a, 'py> Methods<'a, 'py> {
    /// It gives nothing if `owner` has its own way to look attributes up.
    pub fn of(owner: &'a Object<'py>, known: &'a Known) -> PyResult<Option<Self>> {
        let py = owner.py();
        let classes = owner.get_type().mro();
        let inherited = classes.iter().take(classes.len() - 1);
        let Some(class_dicts) = inherited.map(|class| dict_of(class.cast().ok()?)).collect() else {
            return Ok(None);
        };
        let own_dict = owner.getattr_opt(intern!(py, "__dict__"))?;
        let Some(own_dict) = own_dict.and_then(|dict| dict.cast_into_exact().ok()) else {
            return Ok(None);
        };
        let names = [const { None }; REMEMBERED_NAMES];
        let mut methods =
            Self { known, owner, own_dict, class_dicts, asks_for_missing: false, names };
        methods.asks_for_missing = methods.in_classes(intern!(py, "__getattr__"))?.is_some();
        let is_usual = methods.in_classes(intern!(py, "__getattribute__"))?.is_none();
        Ok(is_usual.then_some(methods))
    }

    #[inline]
    fn in_classes(&self, name: &Object<'py>) -> PyResult<Option<Object<'py>>> {
        for dict in &self.class_dicts {
            if let Some(value) = dict.get_item(name)? {
                return Ok(Some(value));
            }
        }
        Ok(None)
    }

    /// Whether the attribute `name` is Lark's method that [`Known::roles`] calls `role`.
    pub fn is_larks(&self, name: &Bound<'py, PyString>, role: &str) -> PyResult<bool> {
        let function = match self.in_classes(name)? {
            Some(function) if function.is_exact_instance_of::<PyFunction>() => function,
            _ => return Ok(false),
        };
        let found = self.known.roles.bind(name.py()).get_item(function)?;
        let has_role =
            found.is_some_and(|found| found.cast::<PyString>().is_ok_and(|found| found == role));
        Ok(has_role && !self.own_dict.contains(name)?)
    }

    #[inline]
    pub fn find(&mut self, name: &Object<'py>) -> PyResult<Found<'py>> {
        let Some(key) = self.plain_name(name)? else { return self.find_by_getattr(name) };
        if self.own_dict.contains(&key)? {
            return self.find_by_getattr(&key);
        }
        let py = name.py();
        let Some(attribute) = self.in_classes(&key)? else {
            return if self.asks_for_missing {
                self.find_by_getattr(name)
            } else {
                Ok(Found::Missing)
            };
        };
        if attribute.is_exact_instance_of::<PyFunction>() {
            if self.wrapper_of(&attribute)?.is_none() {
                return Ok(Found::Plain(Method {
                    function: attribute,
                    owner: Some(self.owner.clone()),
                }));
            }
        } else if attribute.is_exact_instance(self.known.decorated.bind(py))
            && let Some(decorated) = self.unwrap(&attribute)?
        {
            return Ok(decorated);
        }
        self.find_by_getattr(&key)
    }

    /// `name` as a plain `str`, unless it is some other object or may be an attribute of `object`.
    #[inline]
    fn plain_name(&mut self, name: &Object<'py>) -> PyResult<Option<Object<'py>>> {
        let py = name.py();
        let slot = &mut self.names[name.as_ptr().addr() % REMEMBERED_NAMES];
        if let Some((remembered, plain)) = slot
            && remembered.is(name)
        {
            return Ok(Some(plain.clone()));
        }
        let plain = if name.is_exact_instance(self.known.token.bind(py)) {
            name.str()?
        } else if let Ok(plain) = name.cast_exact::<PyString>() {
            plain.clone()
        } else {
            return Ok(None);
        };
        if !plain.to_str().is_ok_and(|text| !text.ends_with("__")) {
            return Ok(None);
        }
        *slot = Some((name.clone(), plain.clone().into_any()));
        Ok(Some(plain.into_any()))
    }

    fn unwrap(&self, decorated: &Object<'py>) -> PyResult<Option<Found<'py>>> {
        let py = decorated.py();
        let wrapper = decorated.getattr(intern!(py, "visit_wrapper"))?;
        let Some(index) = self.known.wrappers.iter().position(|known| known.is(&wrapper)) else {
            return Ok(None);
        };
        let style = [Style::Inline, Style::Meta, Style::MetaInline, Style::Tree][index];
        let function = decorated.getattr(intern!(py, "base_func"))?;
        let owner = if function.is_exact_instance_of::<PyFunction>() {
            Some(self.owner.clone())
        } else if self.attribute(&function.get_type(), intern!(py, "__get__"))?.is_none() {
            None
        } else {
            return Ok(None);
        };
        Ok(Some(Found::Decorated(Method { function, owner }, style)))
    }

    fn find_by_getattr(&self, name: &Object<'py>) -> PyResult<Found<'py>> {
        Ok(self.attribute(self.owner, name)?.map_or(Found::Missing, Found::Other))
    }

    /// The `visit_wrapper` of a callable, unless it has none.
    #[inline]
    pub fn wrapper_of(&self, callable: &Object<'py>) -> PyResult<Option<Object<'py>>> {
        let wrapper = self.attribute(callable, intern!(callable.py(), "visit_wrapper"))?;
        Ok(wrapper.filter(|wrapper| !wrapper.is_none()))
    }

    #[inline]
    fn attribute(&self, object: &Object<'py>, name: &Object<'py>) -> PyResult<Option<Object<'py>>> {
        let py = object.py();
        // Nothing has this dictionary as an attribute.
        let missing = self.known.roles.bind(py);
        let value = self.known.getattr.bind(py).call1((object, name, missing))?;
        Ok((!value.is(missing)).then_some(value))
    }
}

impl<'py> Found<'py> {
    /// The callable, for a caller that takes no notice of `v_args`.
    pub fn callable(self) -> Option<Method<'py>> {
        match self {
            Self::Missing => None,
            Self::Plain(method) | Self::Decorated(method, _) => Some(method),
            Self::Other(function) => Some(Method { function, owner: None }),
        }
    }
}

impl<'py> Method<'py> {
    #[inline]
    pub fn call(&self, argument: &Object<'py>) -> PyResult<Object<'py>> {
        match &self.owner {
            Some(owner) => self.function.call1((owner, argument)),
            None => self.function.call1((argument,)),
        }
    }

    /// Calls it with `first`, if that is given, and then with each of `rest`.
    #[inline]
    pub fn call_with(
        &self,
        first: Option<Object<'py>>,
        rest: &[Object<'py>],
    ) -> PyResult<Object<'py>> {
        let function = &self.function;
        match (&self.owner, &first, rest) {
            (_, None, [only]) => self.call(only),
            (Some(owner), None, [one, other]) | (Some(owner), Some(one), [other]) => {
                function.call1((owner, one, other))
            }
            _ => {
                let leading = self.owner.iter().chain(&first);
                let arguments: Vec<_> =
                    lexloom::unstable::core::memory::collect(leading.chain(rest).cloned());
                function.call1(tuple(function.py(), arguments)?)
            }
        }
    }
}

/// The dictionary of a class that was defined in Python. Unlike `__dict__`, it is no read-only view.
fn dict_of<'py>(class: &Bound<'py, PyType>) -> Option<Bound<'py, PyDict>> {
    // SAFETY: the class is alive. A heap type keeps the same `dict` in this field for all its life.
    unsafe {
        let is_heap_type =
            ffi::PyType_HasFeature(class.as_type_ptr(), ffi::Py_TPFLAGS_HEAPTYPE) != 0;
        is_heap_type.then(|| {
            Bound::from_borrowed_ptr(class.py(), (*class.as_type_ptr()).tp_dict)
                .cast_into_unchecked()
        })
    }
}
