//! The texts that encodings were made from. They are kept so that offsets, word ids and tokens can
//! be worked out on demand.

use super::inputs::{strs_of, total_work};
use crate::convert::arrow::Column;
use crate::convert::errors::raised;
use crate::runtime::calls::interruptible;
use lexloom::Text;
use lexloom::unstable::core::memory;
use lexloom::unstable::subword::{Details, Group, InputShape, LazyEncoding};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use std::sync::{Arc, OnceLock, Weak};

/// The texts of one input, or of one group of a batch.
pub struct KeptTexts {
    texts: Texts,
    /// The shape of each input if the inputs are split into words, and otherwise empty.
    pretokenized: Box<[InputShape]>,
    details: OnceLock<Box<Details>>,
    siblings: Option<Arc<Siblings>>,
}

enum Texts {
    /// A `str`, or a tuple of them.
    Strings(Py<PyAny>),
    /// A copy of some rows of a column, so that the rest of the column can be freed.
    Rows(Box<Column>),
}

/// All groups of a batch, none of which this keeps alive. Whoever wants the offsets of one group
/// mostly wants those of all, and they are quicker to work out together.
type Siblings = OnceLock<Vec<Weak<KeptTexts>>>;

/// How an encoding holds its texts. A single encoding saves the allocation of an `Arc`.
pub enum TextsOwner {
    Alone(KeptTexts),
    Shared(Arc<KeptTexts>),
}

impl TextsOwner {
    pub fn details(&self, py: Python, lazy: &LazyEncoding) -> PyResult<&Details> {
        match self {
            Self::Alone(kept) => kept.details(py, lazy),
            Self::Shared(kept) => kept.details(py, lazy),
        }
    }
}

impl KeptTexts {
    #[inline]
    pub fn of_text(text: Bound<PyAny>) -> Self {
        Self::of(Texts::Strings(text.unbind()))
    }

    #[inline]
    fn of(texts: Texts) -> Self {
        Self { texts, pretokenized: Box::default(), details: OnceLock::new(), siblings: None }
    }

    pub fn of_rows(rows: &[Text]) -> PyResult<Self> {
        Ok(Self::of(Texts::Rows(Column::copied(rows)?.into())))
    }

    pub fn new(
        py: Python,
        strings: &[Bound<PyAny>],
        shapes: &[InputShape],
        is_pretokenized: bool,
    ) -> PyResult<Self> {
        let mut kept =
            Self::of_text(crate::convert::lists::tuple(py, strings.iter().cloned())?.into_any());
        if is_pretokenized {
            kept.pretokenized = memory::to_vec(shapes).into();
        }
        Ok(kept)
    }

    /// Calls `make` for each group of a batch, and lets the results know of each other.
    pub fn of_batch(
        groups: &[Group],
        make: impl Fn(&Group) -> PyResult<Self>,
    ) -> PyResult<Vec<Arc<Self>>> {
        let siblings = (groups.len() > 1).then(|| Arc::new(Siblings::new()));
        let mut all_kept = Vec::with_capacity(groups.len());
        for group in groups {
            let mut kept = make(group)?;
            kept.siblings = siblings.clone();
            all_kept.push(Arc::new(kept));
        }
        if let Some(siblings) = siblings {
            siblings.get_or_init(|| all_kept.iter().map(Arc::downgrade).collect());
        }
        Ok(all_kept)
    }

    /// Appends the texts as strings. Rows of a column become strings too, so that their offsets
    /// count characters.
    fn push_strings<'py>(&self, py: Python<'py>, out: &mut Vec<Bound<'py, PyAny>>) -> PyResult<()> {
        match &self.texts {
            Texts::Rows(column) => memory::extend(out, column.rows(py, 0, usize::MAX)?),
            Texts::Strings(strings) => match strings.bind(py).cast::<PyTuple>() {
                Ok(all) => memory::extend_from_slice(out, all.as_slice()),
                Err(_) => memory::push(out, strings.bind(py).clone()),
            },
        }
        Ok(())
    }

    fn details(&self, py: Python, lazy: &LazyEncoding) -> PyResult<&Details> {
        if let Some(details) = self.details.get() {
            return Ok(details);
        }
        let is_pretokenized = !self.pretokenized.is_empty();
        // Offsets that came with the ids of rows count bytes, so they are of no use.
        if matches!(self.texts, Texts::Strings(_))
            && let Some(details) = lazy.ready_details(is_pretokenized)
        {
            return Ok(self.details.get_or_init(|| details.into()));
        }
        match self.siblings.as_ref().and_then(|siblings| siblings.get()) {
            Some(siblings) => {
                let alive: Vec<_> = siblings.iter().filter_map(Weak::upgrade).collect();
                let all_kept: Vec<&Self> = alive.iter().map(Arc::as_ref).collect();
                find_details(py, &all_kept, lazy)?;
            }
            None => find_details(py, &[self], lazy)?,
        }
        Ok(self.details.get().expect("it is one of its own siblings"))
    }
}

/// Encodes the texts of `all_kept` again, as `lazy` was encoded, and gives each its details.
fn find_details(py: Python, all_kept: &[&KeptTexts], lazy: &LazyEncoding) -> PyResult<()> {
    let (mut strings, mut shapes, mut groups) = (Vec::new(), Vec::new(), Vec::new());
    for kept in all_kept {
        let (first_text, first_input) = (strings.len(), shapes.len());
        kept.push_strings(py, &mut strings)?;
        memory::extend_from_slice(&mut shapes, &kept.pretokenized);
        groups.push(Group { inputs: first_input..shapes.len(), texts: first_text..strings.len() });
    }
    let texts = strs_of(&strings)?;
    let work = || lazy.find_details(&texts, &groups, &shapes);
    let all_details = interruptible(py, total_work(&texts), work)?.map_err(raised)?;
    for (kept, details) in all_kept.iter().zip(all_details) {
        kept.details.get_or_init(|| details.into());
    }
    Ok(())
}
