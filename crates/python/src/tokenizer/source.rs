//! The texts that encodings were made from, kept to work out their offsets and words on demand.

use super::inputs::strs_of;
use crate::convert::arrow::Column;
use crate::convert::errors::raised;
use crate::runtime::calls::interruptible;
use lexloom::Text;
use lexloom::unstable::core::memory;
use lexloom::{Details, Encoded, Group, Input};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use std::sync::{Arc, OnceLock, Weak};

/// What one input, or one group of a batch, was made from.
pub struct Source {
    texts: Texts,
    /// Empty unless they are split into words.
    inputs: Box<[Input]>,
    details: OnceLock<Box<Details>>,
    batch: Option<Arc<Batch>>,
}

enum Texts {
    /// A `str`, or a tuple of them.
    Strings(Py<PyAny>),
    /// A copy of some rows of a column, so that the rest of it can go.
    Rows(Box<Column>),
}

/// All groups of a batch. Whoever wants the offsets of one mostly wants those of all, and they are
/// quicker to work out together. It keeps none of them alive.
type Batch = OnceLock<Vec<Weak<Source>>>;

pub enum Origin {
    Own(Source),
    Shared(Arc<Source>),
}

impl Origin {
    pub fn details(&self, py: Python, encoded: &Encoded) -> PyResult<&Details> {
        match self {
            Self::Own(source) => source.details(py, encoded),
            Self::Shared(source) => source.details(py, encoded),
        }
    }
}

impl Source {
    #[inline]
    pub fn of_text(text: Bound<PyAny>) -> Self {
        Self::of(Texts::Strings(text.unbind()))
    }

    #[inline]
    fn of(texts: Texts) -> Self {
        Self { texts, inputs: Box::default(), details: OnceLock::new(), batch: None }
    }

    pub fn of_rows(rows: &[Text]) -> PyResult<Self> {
        Ok(Self::of(Texts::Rows(Column::copied(rows)?.into())))
    }

    pub fn new(
        py: Python,
        strings: &[Bound<PyAny>],
        inputs: &[Input],
        is_pretokenized: bool,
    ) -> PyResult<Self> {
        let mut source =
            Self::of_text(crate::convert::lists::tuple(py, strings.iter().cloned())?.into_any());
        if is_pretokenized {
            source.inputs = memory::to_vec(inputs).into();
        }
        Ok(source)
    }

    /// The one that `make` gives for each group.
    pub fn of_batch(
        groups: &[Group],
        make: impl Fn(&Group) -> PyResult<Self>,
    ) -> PyResult<Vec<Arc<Self>>> {
        let batch = (groups.len() > 1).then(|| Arc::new(Batch::new()));
        let mut sources = Vec::with_capacity(groups.len());
        for group in groups {
            let mut source = make(group)?;
            source.batch = batch.clone();
            sources.push(Arc::new(source));
        }
        if let Some(batch) = batch {
            batch.get_or_init(|| sources.iter().map(Arc::downgrade).collect());
        }
        Ok(sources)
    }

    /// Offsets count the characters of a `str`, so rows become strings once they are wanted.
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

    fn details(&self, py: Python, encoded: &Encoded) -> PyResult<&Details> {
        if let Some(details) = self.details.get() {
            return Ok(details);
        }
        let is_pretokenized = !self.inputs.is_empty();
        // Offsets that were worked out with the ids of rows count bytes.
        if matches!(self.texts, Texts::Strings(_))
            && let Some(details) = encoded.ready_details(is_pretokenized)
        {
            return Ok(self.details.get_or_init(|| details.into()));
        }
        match self.batch.as_ref().and_then(|batch| batch.get()) {
            Some(batch) => {
                let alive: Vec<_> = batch.iter().filter_map(Weak::upgrade).collect();
                let sources: Vec<&Self> = alive.iter().map(Arc::as_ref).collect();
                find_details(py, &sources, encoded, is_pretokenized)?;
            }
            None => find_details(py, &[self], encoded, is_pretokenized)?,
        }
        Ok(self.details.get().expect("it was one of the sources"))
    }
}

/// Encodes all `sources` again, as `encoded` was, and gives each its details.
fn find_details(
    py: Python,
    sources: &[&Source],
    encoded: &Encoded,
    is_pretokenized: bool,
) -> PyResult<()> {
    let (mut strings, mut inputs, mut groups) = (Vec::new(), Vec::new(), Vec::new());
    for source in sources {
        let (first_text, first_input) = (strings.len(), inputs.len());
        source.push_strings(py, &mut strings)?;
        memory::extend_from_slice(&mut inputs, &source.inputs);
        groups.push(Group { inputs: first_input..inputs.len(), texts: first_text..strings.len() });
    }
    let (texts, size) = strs_of(&strings)?;
    let all =
        interruptible(py, size, || encoded.details(&texts, &inputs, &groups, is_pretokenized))?;
    for (source, details) in sources.iter().zip(all.map_err(raised)?) {
        source.details.get_or_init(|| details.into());
    }
    Ok(())
}
