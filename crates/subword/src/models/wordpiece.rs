//! WordPiece in linear time (Song et al., "Fast WordPiece Tokenization", 2021). Where the trie has
//! no way on, each node knows which tokens the longest-match rule would give for its text, and the
//! node for what is then left, so no character is read twice.

use super::{Output, no_unknown_token};
use crate::invalid;
use crate::vocabulary::Vocabulary;
use lexloom_core::Result;
use lexloom_core::text::first_char;
use lexloom_tables::Batch;
use lexloom_tables::trie::{NO_CHAR, Trie};
use lexloom_tables::words::{ABSENT, Span};

/// The first character of the keys for a word's start, and of those for its later parts.
const STARTS: u8 = 0;
const CONTINUES: u8 = 1;
/// As an id: one unknown character.
const UNKNOWN_CHAR: u32 = ABSENT - 1;
const MAX_POPS: usize = 1 << 26;

#[derive(Clone, Copy)]
struct Failure {
    /// Where to go on, or [`ABSENT`] if the word is unknown.
    next: u32,
    /// The tokens to give first.
    pops: Span,
}

pub struct WordPiece {
    trie: Trie,
    /// The nodes for a word's start, and after a token.
    roots: [u32; 2],
    failures: Vec<Failure>,
    /// Tokens: each one's id, and the bytes of a word that it takes.
    pops: Vec<(u32, u32)>,
    unknown: String,
    max_chars: usize,
    /// Whether each unknown character, not each word with one, is an unknown token.
    by_character: bool,
}

impl WordPiece {
    pub fn new(
        vocabulary: &Vocabulary,
        prefix: &str,
        unknown: String,
        max_chars: usize,
        by_character: bool,
    ) -> Result<Self> {
        let (mut keys, mut pops) = (Batch::default(), Vec::new());
        let mut add = |root: u8, text: &[u8], id| {
            keys.push([&[root], text]);
            pops.push((id, text.len() as u32));
        };
        [STARTS, CONTINUES].into_iter().for_each(|root| add(root, &[], ABSENT));
        for (token, id) in vocabulary.entries().filter(|(token, _)| !token.is_empty()) {
            add(STARTS, token, id);
            if let Some(rest @ [_, ..]) = token.strip_prefix(prefix.as_bytes()) {
                add(CONTINUES, rest, id);
            }
        }
        let (mut edges, values) = (Vec::new(), Vec::from_iter(0..pops.len() as u32));
        let trie = Trie::new(&keys, &values, |parent, c, node| edges.push((parent, c, node)));
        let (roots, failures) =
            ([edges[0].2, edges[1].2], vec![Failure { next: ABSENT, pops: (0, 0) }; trie.slots()]);
        let mut model = Self { trie, roots, failures, pops, unknown, max_chars, by_character };
        for &(parent, c, node) in &edges[2..] {
            model.failures[node as usize] = model.failure(parent, c, node);
            if model.pops.len() > MAX_POPS {
                return Err(invalid("the WordPiece vocabulary has too many long tokens"));
            }
        }
        Ok(model)
    }

    /// Works out a node's failure from those of the nodes nearer the root.
    fn failure(&mut self, parent: u32, c: u32, node: u32) -> Failure {
        let token = self.trie.value(node);
        if token != ABSENT {
            return Failure { next: self.roots[1], pops: (token, token + 1) };
        }
        let inherited = self.failures[parent as usize];
        if let Some(next) =
            (inherited.next != ABSENT).then(|| self.trie.child(inherited.next, c)).flatten()
        {
            return Failure { next, ..inherited };
        }
        let (start, mut at) = (self.pops.len() as u32, parent);
        let next = loop {
            let Failure { next, pops } = self.failures[at as usize];
            if next == ABSENT {
                let width = char::from_u32(c).map_or(0, char::len_utf8) as u32;
                self.pops.push((UNKNOWN_CHAR, width));
                break if self.by_character { self.roots[1] } else { ABSENT };
            }
            self.pops.extend_from_within(pops.0 as usize..pops.1 as usize);
            match self.trie.child(next, c) {
                Some(child) => break child,
                None => at = next,
            }
        };
        Failure { next, pops: (start, self.pops.len() as u32) }
    }

    #[inline]
    pub fn encode(&self, vocabulary: &Vocabulary, word: &[u8], out: &mut Output) -> Result<()> {
        let first = out.ids.len();
        let fits = word.len() <= self.max_chars
            || word.iter().filter(|&byte| byte & 0xC0 != 0x80).count() <= self.max_chars;
        let unknown =
            || vocabulary.id(&self.unknown).ok_or_else(|| no_unknown_token(&self.unknown));
        if !fits || self.cut(word, out).is_none() {
            out.spans
                .iter_mut()
                .for_each(|spans| spans.truncate(spans.len() - (out.ids.len() - first)));
            out.ids.truncate(first);
            out.push(unknown()?, (0, word.len() as u32));
        } else if self.by_character {
            for id in out.ids[first..].iter_mut().filter(|id| **id == UNKNOWN_CHAR) {
                *id = unknown()?;
            }
        }
        out.end_word();
        Ok(())
    }

    #[inline]
    fn cut(&self, word: &[u8], out: &mut Output) -> Option<()> {
        let (mut node, mut at, mut given) = (self.roots[0], 0, 0);
        let mut give = |(id, len): (u32, u32)| {
            out.push(id, (given, given + len));
            given += len;
        };
        while at < word.len() || node != self.roots[1] {
            let (c, width) = if at < word.len() { first_char(&word[at..]) } else { (NO_CHAR, 0) };
            if let Some(child) = self.trie.child(node, c) {
                (node, at) = (child, at + width);
                continue;
            }
            let Failure { next, pops } = self.failures[node as usize];
            if next != ABSENT {
                self.pops[pops.0 as usize..pops.1 as usize].iter().copied().for_each(&mut give);
                node = next;
            } else {
                self.by_character.then(|| give((UNKNOWN_CHAR, width as u32)))?;
                (node, at) = (self.roots[1], at + width);
            }
        }
        Some(())
    }
}
