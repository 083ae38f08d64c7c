//! What a fit learns from documents.

use lexloom::corpus::write::{Written, npz};
use lexloom::{Norm, Result, Rows, Target, Vocabulary, Weighting};
use std::path::Path;
use std::sync::Arc;

/// The columns of a matrix, and their weights.
pub struct Fitted {
    pub vocabulary: Arc<Vocabulary>,
    /// With `--tfidf`, the inverse document frequency of each term.
    pub idf: Option<Vec<f64>>,
}

impl Fitted {
    pub fn target(&self) -> Target {
        Target::Fixed(Arc::clone(&self.vocabulary))
    }

    /// Writes `rows`, which have these columns, as counts or with scikit-learn's default weighting.
    pub fn write_matrix(&self, path: &Path, rows: &Rows) -> Result<Written> {
        let weighting = |idf| Weighting { sublinear: false, idf: Some(idf), norm: Some(Norm::L2) };
        npz::write(path, rows, self.idf.as_deref().map(weighting))
    }
}
