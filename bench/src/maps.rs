//! The lexicon and its peers behind one interface.

use lexloom::Lexicon;
use std::collections::BTreeMap;
use std::ffi::{CStr, CString};

/// A key in each form that some peer wants, with no conversion left to time.
#[derive(Clone, Copy)]
pub struct Key<'a> {
    pub text: &'a str,
    pub with_nul: &'a CStr,
}

pub trait Map: Default {
    const NAME: &str;
    fn put(&mut self, key: Key, value: i64);
    fn find(&self, key: Key) -> Option<i64>;
    fn take(&mut self, key: Key) -> bool;
    /// The total of the values and lengths of the keys with a prefix, if it can list keys.
    fn list(&self, _prefix: &str) -> Option<i64> {
        None
    }
}

impl Map for Lexicon {
    const NAME: &str = "Lexloom";

    fn put(&mut self, key: Key, value: i64) {
        self.insert(key.text, value).unwrap();
    }

    #[inline]
    fn find(&self, key: Key) -> Option<i64> {
        self.get(key.text).unwrap()
    }

    fn take(&mut self, key: Key) -> bool {
        self.remove(key.text).unwrap().is_some()
    }

    fn list(&self, prefix: &str) -> Option<i64> {
        Some(
            self.with_prefix(prefix)
                .map(Result::unwrap)
                .map(|(key, value)| key.len() as i64 + value)
                .sum(),
        )
    }
}

pub type HashMap = hashbrown::HashMap<Box<str>, i64>;
pub type BTree = BTreeMap<Box<str>, i64>;
pub type Art = blart::TreeMap<CString, i64>;

macro_rules! map_like_std {
    ($map:ty, $name:literal, $field:ident, $($list:item)?) => {
        impl Map for $map {
            const NAME: &str = $name;

            fn put(&mut self, key: Key, value: i64) {
                self.insert(key.$field.into(), value);
            }

            #[inline]
            fn find(&self, key: Key) -> Option<i64> {
                self.get(key.$field).copied()
            }

            fn take(&mut self, key: Key) -> bool {
                self.remove(key.$field).is_some()
            }

            $($list)?
        }
    };
}

map_like_std!(HashMap, "hashbrown", text,);
map_like_std!(
    BTree,
    "BTreeMap",
    text,
    fn list(&self, prefix: &str) -> Option<i64> {
        use std::ops::Bound::{Excluded, Included};
        let entries =
            self.range::<str, _>((Included(prefix), Excluded(&*format!("{prefix}{}", char::MAX))));
        Some(entries.map(|(key, value)| key.len() as i64 + value).sum())
    }
);
map_like_std!(
    Art,
    "blart",
    with_nul,
    fn list(&self, prefix: &str) -> Option<i64> {
        Some(
            self.prefix(prefix.as_bytes())
                .map(|(key, value)| key.count_bytes() as i64 + value)
                .sum(),
        )
    }
);

#[derive(Default)]
pub struct Cedar(cedarwood::Cedar);

impl Map for Cedar {
    const NAME: &str = "cedarwood";

    fn put(&mut self, key: Key, value: i64) {
        self.0.update(key.text, value as i32).unwrap();
    }

    #[inline]
    fn find(&self, key: Key) -> Option<i64> {
        self.0.exact_match_search(key.text).map(|found| found.0.into())
    }

    fn take(&mut self, key: Key) -> bool {
        self.0.erase(key.text)
    }
}

/// It cannot change, so it is made whole by [`Fst::new`].
#[derive(Default)]
pub struct Fst(pub fst::Map<Vec<u8>>);

impl Fst {
    pub fn new(sorted: &BTree) -> Self {
        Self(
            fst::Map::from_iter(sorted.iter().map(|(key, &value)| (key.as_bytes(), value as u64)))
                .unwrap(),
        )
    }

    pub fn list(&self, prefix: &str) -> i64 {
        use fst::{IntoStreamer, Streamer};
        let (mut stream, mut total) =
            (self.0.range().ge(prefix).lt(format!("{prefix}{}", char::MAX)).into_stream(), 0);
        while let Some((key, value)) = stream.next() {
            total += key.len() as i64 + value as i64;
        }
        total
    }
}

/// What `make` returns, and the bytes of heap that this holds.
pub fn weighed<T>(make: impl FnOnce() -> T) -> (T, f64) {
    // SAFETY: this only reads the allocator's counters.
    let used = || unsafe { libc::mallinfo2() };
    let (before, made, after) = (used(), make(), used());
    (made, (after.uordblks + after.hblkhd) as f64 - (before.uordblks + before.hblkhd) as f64)
}
