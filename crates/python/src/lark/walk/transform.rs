//! The three ways in which Lark's transformers go through a tree.

use super::Object;
use super::methods::{Found, Method, Methods, Style};
use super::trees::{self, Children, Turns, enter};
use crate::convert::errors::value_error;
use crate::convert::lists::plain_list;
use crate::lark::failure::GrammarError;
use crate::runtime::once::intern;
use lexloom::unstable::core::memory;
use pyo3::exceptions::PyException;
use pyo3::prelude::*;

pyo3::import_exception!(lark.exceptions, VisitError);

/// A smaller tree gains nothing from being hidden from the garbage collector.
const STEPS_BEFORE_HIDING: usize = 256;

pub struct Transform<'a, 'py> {
    py: Python<'py>,
    methods: Methods<'a, 'py>,
    /// Whether the user has overridden `_call_userfunc`, which must then be called.
    has_tree_hook: bool,
    /// The same for `_call_userfunc_token`, and for `__default_token__`.
    has_token_hook: bool,
    has_default_token: bool,
    /// The values of the children of all unfinished trees.
    values: Vec<Object<'py>>,
    turns: Turns,
}

/// The children that a method gets.
enum NewChildren<'py> {
    /// The values from this index on. A method that takes them one by one needs no list.
    Values(usize),
    /// Those that the tree has now.
    Own(Object<'py>),
}

impl<'a, 'py> Transform<'a, 'py> {
    pub fn new(methods: Methods<'a, 'py>) -> PyResult<Self> {
        let py = methods.owner.py();
        Ok(Self {
            py,
            has_tree_hook: !methods.is_larks(intern!(py, "_call_userfunc"), "transform node")?,
            has_token_hook: !methods
                .is_larks(intern!(py, "_call_userfunc_token"), "transform token")?,
            has_default_token: !methods.is_larks(intern!(py, "__default_token__"), "keep token")?,
            methods,
            values: Vec::with_capacity(32),
            turns: Turns::default(),
        })
    }

    fn has_steps(&self, role_of_transform_tree: &str) -> PyResult<bool> {
        let Self { py, methods, .. } = self;
        Ok(methods.is_larks(intern!(*py, "_transform_tree"), role_of_transform_tree)?
            && methods.is_larks(intern!(*py, "_transform_children"), "transform children")?)
    }

    /// `Transformer.transform`, which `Transformer_InPlaceRecursive` inherits.
    pub fn recursive(mut self, root: Object<'py>) -> PyResult<Option<Object<'py>>> {
        let is_in_place = !self.has_steps("recurse")?;
        if is_in_place && !self.has_steps("recurse in place")? {
            return Ok(None);
        }
        let mut path = Vec::with_capacity(16);
        let mut next = Some(root.clone());
        let mut _hidden = None;
        let mut steps = 0;
        loop {
            steps += 1;
            // Hidden nodes stay alive, which a transformer that replaces them would not expect.
            if steps == STEPS_BEFORE_HIDING && !is_in_place {
                _hidden = Some(trees::hide(self.methods.known, &root)?);
            }
            match next {
                Some(child) if self.methods.known.is_tree(&child)? => {
                    enter(&mut path, child, self.values.len())?;
                }
                Some(leaf) => self.add_leaf(leaf)?,
                None => {
                    let frame = path.pop().expect("its children have just ended");
                    let mut children = NewChildren::Values(frame.base);
                    if is_in_place {
                        self.store_children(&frame.tree, frame.base)?;
                        children = NewChildren::Own(trees::children(&frame.tree)?);
                    }
                    let value = self.value_of(&frame.tree, children)?;
                    self.add(value);
                }
            }
            match path.last_mut() {
                Some(frame) => next = frame.children.next()?,
                None => {
                    return Ok(Some(
                        self.values.pop().unwrap_or_else(|| self.py.None().into_bound(self.py)),
                    ));
                }
            }
        }
    }

    /// `Transformer_InPlace.transform`.
    pub fn in_place(mut self, root: Object<'py>) -> PyResult<Option<Object<'py>>> {
        let known = self.methods.known;
        if !self.has_steps("do not recurse")? || !root.is_exact_instance(known.tree.bind(self.py)) {
            return Ok(None);
        }
        for tree in trees::subtrees(known, root.clone())?.into_iter().rev() {
            let mut children = Children::of(&tree)?;
            while let Some(child) = children.next()? {
                if known.is_tree(&child)? {
                    let value =
                        self.value_of(&child, NewChildren::Own(trees::children(&child)?))?;
                    self.add(value);
                } else {
                    self.add_leaf(child)?;
                }
            }
            self.store_children(&tree, 0)?;
        }
        self.value_of(&root, NewChildren::Own(trees::children(&root)?)).map(Some)
    }

    /// `Transformer_NonRecursive.transform`. As in Lark, a tree takes as many values as it has
    /// children, even if some were discarded.
    pub fn postfix(mut self, root: Object<'py>) -> PyResult<Option<Object<'py>>> {
        let known = self.methods.known;
        let mut reversed = Vec::new();
        let mut pending = vec![root];
        while let Some(node) = pending.pop() {
            if known.is_tree(&node)? {
                Children::of(&node)?.append_to(&mut pending)?;
            }
            memory::push(&mut reversed, node);
            self.turns.count_node(self.py)?;
        }
        while let Some(node) = reversed.pop() {
            if known.is_tree(&node)? {
                let base = self.values.len().saturating_sub(trees::children(&node)?.len()?);
                let value = self.value_of(&node, NewChildren::Values(base))?;
                self.add(value);
            } else if self.is_visited_token(&node)? {
                self.add_token(node)?;
            } else {
                memory::push(&mut self.values, node);
            }
        }
        if self.values.len() != 1 {
            return Err(value_error(format!(
                "the tree has {} values, and not one",
                self.values.len()
            )));
        }
        Ok(self.values.pop())
    }

    #[inline]
    fn add(&mut self, value: Object<'py>) {
        if !value.is(&self.methods.known.discard) {
            memory::push(&mut self.values, value);
        }
    }

    fn take_list(&mut self, base: usize) -> PyResult<Object<'py>> {
        Ok(plain_list(self.py, self.values.drain(base..).map(Ok))?.into_any())
    }

    fn store_children(&mut self, tree: &Object<'py>, base: usize) -> PyResult<()> {
        tree.setattr(intern!(self.py, "children"), self.take_list(base)?)
    }

    #[inline]
    fn is_visited_token(&self, leaf: &Object<'py>) -> PyResult<bool> {
        let visits = self.methods.owner.getattr(intern!(self.py, "__visit_tokens__"))?;
        Ok(visits.is_truthy()? && leaf.is_instance(self.methods.known.token.bind(self.py))?)
    }

    #[inline]
    fn add_leaf(&mut self, leaf: Object<'py>) -> PyResult<()> {
        if self.is_visited_token(&leaf)? {
            return self.add_token(leaf);
        }
        self.add(leaf);
        Ok(())
    }

    #[inline]
    fn add_token(&mut self, token: Object<'py>) -> PyResult<()> {
        let (py, owner) = (self.py, self.methods.owner);
        let value = if self.has_token_hook {
            owner.call_method1(intern!(py, "_call_userfunc_token"), (token,))?
        } else {
            let name = token.getattr(intern!(py, "type"))?;
            match self.methods.find(&name)?.callable() {
                Some(method) => {
                    method.call(&token).map_err(|error| visit_error(error, &name, &token))?
                }
                None if self.has_default_token => {
                    owner.call_method1(intern!(py, "__default_token__"), (token,))?
                }
                None => token,
            }
        };
        self.add(value);
        Ok(())
    }

    /// `Transformer._call_userfunc`.
    #[inline]
    fn value_of(
        &mut self,
        tree: &Object<'py>,
        children: NewChildren<'py>,
    ) -> PyResult<Object<'py>> {
        let (py, owner) = (self.py, self.methods.owner);
        self.turns.count_node(py)?;
        if self.has_tree_hook {
            let hook = intern!(py, "_call_userfunc");
            return match children {
                NewChildren::Values(base) => {
                    owner.call_method1(hook, (tree, self.take_list(base)?))
                }
                NewChildren::Own(_) => owner.call_method1(hook, (tree,)),
            };
        }
        let name = trees::data(tree)?;
        let result = match (self.methods.find(&name)?, children) {
            (Found::Missing, children) => {
                let arguments = (name, self.list_of(children)?, trees::meta(tree)?);
                return owner.call_method1(intern!(py, "__default__"), arguments);
            }
            (Found::Decorated(method, Style::Inline), NewChildren::Values(base)) => {
                let result = method.call_with(None, &self.values[base..]);
                self.values.truncate(base);
                result
            }
            (found, children) => {
                let children = self.list_of(children)?;
                call_method(&self.methods, found, tree, &name, &children, &children)
            }
        };
        result.map_err(|error| visit_error(error, &name, tree))
    }

    fn list_of(&mut self, children: NewChildren<'py>) -> PyResult<Object<'py>> {
        match children {
            NewChildren::Values(base) => self.take_list(base),
            NewChildren::Own(children) => Ok(children),
        }
    }
}

/// Calls the method that was `found` for a tree as `v_args` asks, or else with `plain_argument`.
#[inline]
pub fn call_method<'py>(
    methods: &Methods<'_, 'py>,
    found: Found<'py>,
    tree: &Object<'py>,
    name: &Object<'py>,
    children: &Object<'py>,
    plain_argument: &Object<'py>,
) -> PyResult<Object<'py>> {
    let spread = |method: Method<'py>, first| {
        method.call_with(first, &memory::try_collect::<_, PyErr>(children.try_iter()?)?)
    };
    match found {
        Found::Missing => unreachable!("the caller has a default"),
        Found::Plain(method) => method.call(plain_argument),
        Found::Decorated(method, Style::Inline) => spread(method, None),
        Found::Decorated(method, Style::MetaInline) => spread(method, Some(trees::meta(tree)?)),
        Found::Decorated(method, Style::Meta) => {
            method.call_with(Some(trees::meta(tree)?), std::slice::from_ref(children))
        }
        Found::Decorated(method, Style::Tree) => method.call(
            &methods.known.tree.bind(tree.py()).call1((name, children, trees::meta(tree)?))?,
        ),
        Found::Other(callable) => match methods.wrapper_of(&callable)? {
            Some(wrapper) => wrapper.call1((callable, name, children, trees::meta(tree)?)),
            None => callable.call1((plain_argument,)),
        },
    }
}

/// Wraps the exception of a callback for `node` as Lark does.
#[cold]
fn visit_error(error: PyErr, name: &Object, node: &Object) -> PyErr {
    let py = node.py();
    if !error.is_instance_of::<PyException>(py) || error.is_instance_of::<GrammarError>(py) {
        return error;
    }
    let original = error.into_value(py);
    let wrap = || {
        let wrapped = py.get_type::<VisitError>().call1((name, node, &original))?;
        wrapped.setattr(intern!(py, "__context__"), &original)?;
        PyResult::Ok(PyErr::from_value(wrapped))
    };
    wrap().unwrap_or_else(|failure| failure)
}
