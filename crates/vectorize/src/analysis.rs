//! The plain description of what a document's features are.

use lexloom_lexer::Lexer;
use lexloom_scan::Flags;
use lexloom_tables::Batch;
use std::ops::RangeInclusive;
use std::sync::Arc;

/// Describes how a document becomes features. The default is scikit-learn's: lower-case words of
/// two or more characters.
///
/// The text is folded and split into units, the stop words are dropped, and the remaining units
/// are joined into n-grams.
///
/// ```
/// use lexloom_vectorize::{Analysis, Analyzer};
///
/// let stop_words = ["a", "the"].into_iter().collect();
/// let analyzer = Analyzer::new(Analysis { ngrams: 1..=2, stop_words, ..Analysis::default() })?;
/// # Ok::<(), lexloom_vectorize::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Analysis {
    /// How the text is normalized before it is split.
    pub folding: Folding,
    /// What n-grams are made of.
    pub unit: Unit,
    /// The smallest and the largest number of units in an n-gram. Both must be at least 1.
    pub ngrams: RangeInclusive<usize>,
    /// The words to drop before n-grams are made. They are compared with the folded text, and have
    /// no effect on n-grams of characters.
    pub stop_words: Batch,
}

impl Default for Analysis {
    fn default() -> Self {
        Self {
            folding: Folding::default(),
            unit: Unit::default(),
            ngrams: 1..=1,
            stop_words: Batch::default(),
        }
    }
}

/// What n-grams are made of. The default is scikit-learn's pattern for words.
///
/// ```
/// use lexloom_vectorize::{Analysis, Flags, Unit};
///
/// let unit = Unit::Matches(r"#\w+".into(), Flags::default());
/// let hashtags = Analysis { unit, ..Analysis::default() };
/// let trigrams = Analysis { unit: Unit::Chars, ngrams: 3..=3, ..Analysis::default() };
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Unit {
    /// The matches of a pattern in Python's syntax, as `re.findall` gives them.
    Matches(String, Flags),
    /// A lexer's tokens. The lexer's actions are not run.
    Tokens(Arc<Lexer>),
    /// Characters, after each run of two or more whitespace characters has become one space.
    Chars,
    /// The characters of each word, with a space put on either side. No n-gram spans two words.
    CharsInWords,
}

impl Default for Unit {
    fn default() -> Self {
        Self::Matches(r"(?u)\b\w\w+\b".into(), Flags::default())
    }
}

impl Unit {
    /// Whether the units are whole words, as opposed to characters.
    pub(crate) fn is_word(&self) -> bool {
        matches!(self, Self::Matches(..) | Self::Tokens(_))
    }
}

/// How a text is normalized before it is split. The default only puts it in lower case.
///
/// ```
/// use lexloom_vectorize::{Accents, Analysis, Folding};
///
/// let folding = Folding { lowercase: false, accents: Accents::Keep };
/// let verbatim = Analysis { folding, ..Analysis::default() };
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Folding {
    /// Whether the text is put in lower case. This happens before accents are stripped.
    pub lowercase: bool,
    /// Whether and how accents are stripped.
    pub accents: Accents,
}

impl Default for Folding {
    fn default() -> Self {
        Self { lowercase: true, accents: Accents::Keep }
    }
}

/// How accents are stripped, as scikit-learn's `strip_accents` does it.
///
/// ```
/// use lexloom_vectorize::{Accents, Folding};
///
/// // With this, "Café" is counted as "cafe".
/// let folding = Folding { accents: Accents::Unicode, ..Folding::default() };
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Accents {
    /// Characters stay as they are.
    #[default]
    Keep,
    /// Characters are decomposed (NFKD), and the combining marks are dropped.
    Unicode,
    /// Characters are decomposed (NFKD), and everything outside ASCII is dropped.
    Ascii,
}
