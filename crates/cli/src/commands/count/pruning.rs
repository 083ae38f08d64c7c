//! The options that say which terms get a column.

use lexloom::{Error, ErrorKind, Result, Vocabulary};
use std::num::NonZero;
use std::ops::RangeInclusive;

#[derive(clap::Args, serde::Serialize)]
pub struct Pruning {
    /// Keep only terms that are in at least this many documents, or this fraction, such as 0.01
    #[arg(long, value_name = "N", default_value = "1", value_parser = frequency)]
    min_df: Frequency,
    /// Keep only terms that are in at most this many documents, or this fraction, such as 0.9
    #[arg(long, value_name = "N", value_parser = frequency)]
    max_df: Option<Frequency>,
    /// Of those, keep only this many: the terms that occur most often
    #[arg(long, value_name = "N")]
    max_features: Option<NonZero<usize>>,
}

/// As in scikit-learn, `1` is one document and `1.0` is all of them.
#[derive(Clone, Copy, serde::Serialize)]
#[serde(untagged)]
enum Frequency {
    Documents(u64),
    Fraction(f64),
}

fn frequency(given: &str) -> Result<Frequency, &'static str> {
    if let Ok(documents) = given.parse() {
        return Ok(Frequency::Documents(documents));
    }
    match given.parse() {
        Ok(fraction) if (0.0..=1.0).contains(&fraction) => Ok(Frequency::Fraction(fraction)),
        _ => Err("expected a number of documents, or a fraction from 0.0 to 1.0"),
    }
}

impl Pruning {
    /// Whether every term is sure to be kept, in a corpus of so many `documents`.
    pub fn keeps_all(&self, documents: usize) -> bool {
        let frequencies = self.frequencies(documents);
        self.max_features.is_none()
            && *frequencies.start() <= 1
            && *frequencies.end() >= documents as u64
    }

    /// The document frequencies of the terms to keep, in a corpus of so many `documents`.
    pub fn frequencies(&self, documents: usize) -> RangeInclusive<u64> {
        let resolve = |frequency, round: fn(f64) -> f64| match frequency {
            Frequency::Documents(count) => count,
            Frequency::Fraction(fraction) => round(fraction * documents as f64) as u64,
        };
        let least = resolve(self.min_df, f64::ceil);
        let most = self.max_df.map_or(u64::MAX, |max_df| resolve(max_df, f64::floor));
        least..=most
    }

    /// The most terms to keep.
    pub fn limit(&self) -> Option<usize> {
        self.max_features.map(NonZero::get)
    }
}

/// Fails if a matrix would have no columns. `found` is the number of terms before pruning.
pub fn check_terms_left(vocabulary: &Vocabulary, found: usize) -> Result<()> {
    if found == 0 {
        return Err(Error::new(ErrorKind::Invalid, "the documents have no terms"));
    }
    if vocabulary.is_empty() {
        return Err(Error::new(ErrorKind::Invalid, "no term is left by --min-df and --max-df"));
    }
    Ok(())
}
