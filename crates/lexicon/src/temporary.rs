//! TEMPORARY: the old names of what is in `unstable`. Delete this file when nothing calls them.

use crate::unstable::{self, Boundaries, Matcher, TokenMatch};
use crate::{Found, Lexicon};
use lexloom_core::{Result, Text};

#[doc(hidden)]
impl Lexicon {
    #[inline]
    pub fn matcher(&self, boundaries: Boundaries, searches: usize) -> Result<Matcher<'_>> {
        Matcher::new(self, boundaries, searches)
    }

    pub fn is_saved(bytes: &[u8]) -> bool {
        unstable::is_saved_lexicon(bytes)
    }

    pub fn find_from(
        &self,
        text: Text,
        is_complete: bool,
        whole_words: bool,
        found: &mut Vec<Found>,
    ) -> Result<usize> {
        unstable::find_keys(self, text, unstable::FindOptions { whole_words, is_complete }, found)
    }

    pub fn draw(
        &self,
        graph: &mut lexloom_emit::dot::Graph,
        root: &str,
        max_nodes: usize,
        label: impl Fn(i64) -> String,
    ) -> Result<()> {
        unstable::draw_trie(self, graph, root, max_nodes, label)
    }
}

#[doc(hidden)]
impl Matcher<'_> {
    pub fn reach(&self) -> usize {
        self.max_read_len()
    }

    #[inline]
    pub fn each(
        &mut self,
        text: Text,
        len: usize,
        bound: impl Fn(usize) -> usize,
        on_match: impl FnMut(TokenMatch) -> usize,
    ) -> Result<()> {
        self.match_tokens(text, len, bound, on_match)
    }
}
