//! Queries about prefixes, which treat the sorted keys as a trie.

use crate::key::Entry;
use crate::lexicon::Lexicon;
use crate::storage::TreeCursor;
use lexloom_core::{Error, ErrorKind, Result, memory};
use lexloom_tables::hash::common_prefix_len;

impl Lexicon {
    /// Whether any key starts with `prefix`.
    pub fn has_prefix(&self, prefix: impl AsRef<[u8]>) -> Result<bool> {
        let prefix = prefix.as_ref();
        let cursor = TreeCursor::seek(self.store()?, prefix)?;
        Ok(cursor.entry().is_some_and(|(key, _)| key.starts_with(prefix)))
    }

    /// The distinct characters that follow `prefix` in any key, in order.
    pub fn next_chars(&self, prefix: impl AsRef<[u8]>) -> Result<Vec<&[u8]>> {
        let prefix = prefix.as_ref();
        let mut cursor = TreeCursor::seek(self.store()?, prefix)?;
        let mut chars = Vec::new();
        while let Some((key, _)) = cursor.entry()
            && let Some(rest) = key.strip_prefix(prefix)
        {
            if rest.is_empty() {
                cursor.advance()?;
                continue;
            }
            let (_, width) = self.first_char(rest);
            memory::push(&mut chars, &rest[..width]);
            cursor.skip_prefix(prefix.len() + width)?;
        }
        Ok(chars)
    }

    /// Reads the keys as paths, and lists the distinct non-empty names directly under `path`, in
    /// order. This fails if `separator` is empty.
    ///
    /// ```
    /// use lexloom_lexicon::Lexicon;
    ///
    /// let files = Lexicon::from_iter([("usr/lib/a", 0), ("usr/lib/b/c", 1), ("usr/bin", 2)]);
    /// assert_eq!(files.children("usr/lib", "/")?, [b"a", b"b"]);
    /// # Ok::<(), lexloom_lexicon::Error>(())
    /// ```
    pub fn children(
        &self,
        path: impl AsRef<[u8]>,
        separator: impl AsRef<[u8]>,
    ) -> Result<Vec<&[u8]>> {
        let separator = separator.as_ref();
        if separator.is_empty() {
            return Err(Error::new(ErrorKind::Invalid, "the separator is empty"));
        }
        let mut prefix = path.as_ref().to_vec();
        if !prefix.is_empty() && !prefix.ends_with(separator) {
            prefix.extend_from_slice(separator);
        }
        let mut names = memory::catch_out_of_memory(|| self.names_after(&prefix, separator))??;
        // The order of the keys is not that of the names: `a.txt` lies between `a` and `a/b`.
        names.sort_unstable();
        names.dedup();
        Ok(names)
    }

    /// The non-empty parts of keys that lie between `prefix` and the next separator. A name that is
    /// both a whole key and a folder is listed twice.
    fn names_after(&self, prefix: &[u8], separator: &[u8]) -> Result<Vec<&[u8]>> {
        let mut cursor = TreeCursor::seek(self.store()?, prefix)?;
        let mut names = Vec::new();
        while let Some((key, _)) = cursor.entry()
            && let Some(rest) = key.strip_prefix(prefix)
        {
            let folder_len = memchr::memmem::find(rest, separator);
            let name = &rest[..folder_len.unwrap_or(rest.len())];
            if !name.is_empty() {
                memory::push(&mut names, name);
            }
            match folder_len {
                Some(len) => cursor.skip_prefix(prefix.len() + len + separator.len())?,
                None => cursor.advance()?,
            }
        }
        Ok(names)
    }

    /// The entry of the longest key that `text` starts with.
    pub fn longest_prefix(&self, text: impl AsRef<[u8]>) -> Result<Option<Entry<'_>>> {
        let mut text = text.as_ref();
        // A key that is a prefix of `text` sorts before it, and is also a prefix of every key
        // between the two. So if the nearest key is not the answer, the answer is a prefix of what
        // that key and `text` have in common.
        while let Some((key, value)) = TreeCursor::floor(self.store()?, text)? {
            let len = common_prefix_len(key, text);
            if len == key.len() {
                return Ok(Some((key, value)));
            }
            if len == text.len() {
                // Only a forged tree gives a floor that is above `text`.
                break;
            }
            text = &text[..len];
        }
        Ok(None)
    }

    /// The entries of all keys that `text` starts with, the shortest first.
    pub fn prefixes(&self, text: impl AsRef<[u8]>) -> Result<Vec<Entry<'_>>> {
        let mut text = text.as_ref();
        let mut found = Vec::new();
        while let Some((key, value)) = self.longest_prefix(text)? {
            memory::push(&mut found, (key, value));
            let Some((_, shorter)) = key.split_last() else { break };
            text = shorter;
        }
        found.reverse();
        Ok(found)
    }
}
