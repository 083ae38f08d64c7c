//! Keys, and the tuples that queries return.

/// A key, as bytes, and its value.
pub type Entry<'a> = (&'a [u8], i64);

/// Where a key starts and ends in a text, and its value.
pub type Found = (usize, usize, i64);

/// What a lexicon's keys are. The first key decides, until the lexicon is empty again.
///
/// ```
/// use lexloom_lexicon::{KeyType, Lexicon};
///
/// let mut lexicon = Lexicon::new();
/// lexicon.insert("text", 1)?;
/// assert_eq!(lexicon.key_type(), Some(KeyType::Text));
/// assert!(lexicon.insert(b"bytes", 2).is_err());
/// # Ok::<(), lexloom_lexicon::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum KeyType {
    /// Text, held as UTF-8.
    Text,
    /// Any bytes. Each byte counts as one character in an edit distance.
    Bytes,
}

/// A key together with its type. Any reference to a string or to bytes converts into one.
///
/// Queries return keys as bytes. This is how to store such a key as text again:
///
/// ```
/// use lexloom_lexicon::{Key, KeyType, Lexicon};
///
/// let key = Key { bytes: b"cat", key_type: KeyType::Text };
/// assert_eq!(key, Key::from("cat"));
/// Lexicon::new().insert(key, 3)?;
/// # Ok::<(), lexloom_lexicon::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key<'a> {
    /// The key itself. Text is UTF-8, in which a lone surrogate may stand as three bytes.
    pub bytes: &'a [u8],
    /// Whether the bytes are text.
    pub key_type: KeyType,
}

/// A string or bytes, owned or borrowed, that can be stored as a key.
///
/// ```
/// use lexloom_lexicon::{AsKey, KeyType};
///
/// assert_eq!(String::from("cat").as_key().key_type, KeyType::Text);
/// assert_eq!(b"cat".as_key().key_type, KeyType::Bytes);
/// ```
pub trait AsKey {
    /// Borrows this value as a key.
    fn as_key(&self) -> Key<'_>;
}

impl AsKey for str {
    #[inline]
    fn as_key(&self) -> Key<'_> {
        Key { bytes: self.as_bytes(), key_type: KeyType::Text }
    }
}

impl AsKey for String {
    #[inline]
    fn as_key(&self) -> Key<'_> {
        self.as_str().as_key()
    }
}

impl AsKey for [u8] {
    #[inline]
    fn as_key(&self) -> Key<'_> {
        Key { bytes: self, key_type: KeyType::Bytes }
    }
}

impl AsKey for Vec<u8> {
    #[inline]
    fn as_key(&self) -> Key<'_> {
        self.as_slice().as_key()
    }
}

impl<const N: usize> AsKey for [u8; N] {
    #[inline]
    fn as_key(&self) -> Key<'_> {
        self.as_slice().as_key()
    }
}

impl AsKey for Key<'_> {
    #[inline]
    fn as_key(&self) -> Key<'_> {
        *self
    }
}

impl<T: AsKey + ?Sized> AsKey for &T {
    #[inline]
    fn as_key(&self) -> Key<'_> {
        (**self).as_key()
    }
}

impl<'a, T: AsKey + ?Sized> From<&'a T> for Key<'a> {
    #[inline]
    fn from(key: &'a T) -> Self {
        key.as_key()
    }
}
