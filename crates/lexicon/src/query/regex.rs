//! The keys that match a regular expression.

use crate::key::{Entry, KeyType};
use crate::lexicon::Lexicon;
use crate::storage::TreeCursor;
use lexloom_core::cancel::Throttle;
use lexloom_core::{Error, ErrorKind, Place, Result, Text, memory};
use lexloom_scan::{Fit, WholeMatcher};

impl Lexicon {
    /// The entries whose whole key matches `pattern`, in order. The pattern has the syntax of a
    /// lexer's rules.
    ///
    /// ```
    /// use lexloom_lexicon::Lexicon;
    ///
    /// let animals = Lexicon::from_iter([("cat", 3), ("cattle", 4), ("rat", 5)]);
    /// assert_eq!(animals.search(".at")?, [(&b"cat"[..], 3), (&b"rat"[..], 5)]);
    /// # Ok::<(), lexloom_lexicon::Error>(())
    /// ```
    pub fn search(&self, pattern: &str) -> Result<Vec<Entry<'_>>> {
        memory::catch_out_of_memory(|| self.find_matching(pattern))?
    }

    fn find_matching(&self, pattern: &str) -> Result<Vec<Entry<'_>>> {
        let mut matcher = WholeMatcher::new(pattern).map_err(|error| {
            Error::new(ErrorKind::Rule, error.message).at(pattern.into(), Place::START, error.span)
        })?;
        let mut cursor = TreeCursor::seek(self.store()?, b"")?;
        let mut found = Vec::new();
        let mut throttle = Throttle::default();
        while let Some((key, value)) = cursor.entry() {
            let is_utf8 = key.is_ascii() || str::from_utf8(key).is_ok();
            let fit = if !is_utf8 && self.key_type() == Some(KeyType::Text) {
                // The key has a lone surrogate, which the matcher reads only as a code point.
                let chars: Vec<u32> = self.chars(key).map(|(c, _)| c).collect();
                matcher.fit(Text::Ucs4(&chars))?
            } else {
                matcher.fit(Text::Utf8(key))?
            };
            if fit == Fit::Whole {
                memory::push(&mut found, (key, value));
            }
            match fit {
                Fit::NoneWithPrefix(len) if is_utf8 => cursor.skip_prefix(len)?,
                _ => cursor.advance()?,
            }
            throttle.step()?;
        }
        Ok(found)
    }
}
