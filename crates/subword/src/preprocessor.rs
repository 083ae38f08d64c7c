//! Normalizing and splitting into words, without a model.

use crate::compile::{normalizer_stages, pre_tokenizer_stages};
use crate::pieces::{Pieces, too_long};
use crate::spec::{Normalizer, PreTokenizer};
use crate::stages::{self, Split, Splitter, Stage};
use lexloom_core::memory::{self, catch_out_of_memory};
use lexloom_core::{Error, Result, Text};
use std::fmt;
use std::sync::{Arc, LazyLock};

/// A compiled normalizer and pre-tokenizer. It gives the words that a model would be asked to
/// encode, which are also the words that a model is trained on. Clones are cheap.
///
/// ```
/// use lexloom_subword::Preprocessor;
/// use lexloom_subword::spec::{Normalizer, PreTokenizer};
///
/// let preprocessor = Preprocessor::new(Some(&Normalizer::Lowercase), Some(&PreTokenizer::Bert))?;
/// assert_eq!(preprocessor.words("Snow, ice")?, ["snow", ",", "ice"]);
/// # Ok::<(), lexloom_subword::Error>(())
/// ```
#[derive(Clone)]
pub struct Preprocessor {
    normalizer: Arc<[Stage]>,
    pre_tokenizer: Arc<[Stage]>,
}

impl Preprocessor {
    /// Compiles the two components.
    pub fn new(
        normalizer: Option<&Normalizer>,
        pre_tokenizer: Option<&PreTokenizer>,
    ) -> Result<Self> {
        catch_out_of_memory(|| {
            Ok(Self {
                normalizer: normalizer_stages(normalizer)?.finish()?.into(),
                pre_tokenizer: pre_tokenizer_stages(pre_tokenizer)?.finish()?.into(),
            })
        })?
    }

    /// Runs the normalizer alone.
    pub fn normalize(&self, text: &str) -> Result<String> {
        catch_out_of_memory(|| stages::normalize(&self.normalizer, text))?
    }

    /// The words of `text`.
    pub fn words(&self, text: &str) -> Result<Vec<String>> {
        let mut words = Vec::new();
        self.for_each_word(&[text.into()], |word| memory::push(&mut words, word.to_owned()))?;
        Ok(words)
    }

    /// Calls `visit` with each word of each text, in order and on the calling thread.
    ///
    /// All `texts` are copied into one buffer and processed together, so give some tens of
    /// kilobytes at a time.
    pub fn for_each_word(&self, texts: &[Text], mut visit: impl FnMut(&str)) -> Result<()> {
        let all_stages = || self.normalizer.iter().chain(&*self.pre_tokenizer);
        catch_out_of_memory(|| {
            let mut pieces = Pieces::default();
            pieces.reset(stages::need_origins(all_stages()));
            for (index, &text) in texts.iter().enumerate() {
                pieces.push_document(text).map_err(|error| error.in_item(index))?;
                pieces.text.check_size()?;
            }
            stages::apply_all(&self.normalizer, &mut pieces)?;
            stages::apply_all(&self.pre_tokenizer, &mut pieces)?;
            for &span in &pieces.spans {
                visit(pieces.text.str(span));
            }
            Ok(())
        })?
    }
}

impl fmt::Debug for Preprocessor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Preprocessor").finish_non_exhaustive()
    }
}

/// Splits `text` as BERT's basic tokenizer does: white space is dropped, and each punctuation mark
/// is a word.
///
/// ```
/// assert_eq!(lexloom_subword::basic_tokenize("J-syntax, too")?, ["J", "-", "syntax", ",", "too"]);
/// # Ok::<(), lexloom_subword::Error>(())
/// ```
pub fn basic_tokenize(text: &str) -> Result<Vec<&str>> {
    static SPLITTER: LazyLock<Result<Splitter>> = LazyLock::new(|| Splitter::new(Split::bert()));
    let splitter = SPLITTER.as_ref().map_err(Error::clone)?;
    let whole = (0, u32::try_from(text.len()).map_err(|_| too_long())?);
    let mut words = Vec::new();
    splitter.find(text.as_bytes(), &[whole], false, &mut words)?;
    Ok(memory::collect(words.into_iter().map(|(start, end)| &text[start as usize..end as usize])))
}
