//! WordPiece in linear time (Song et al., "Fast WordPiece Tokenization", 2021).
//!
//! A word is followed down a trie. Where the trie has no edge for the next character, the node's
//! *failure pops* are the tokens that the longest-match rule gives for the text so far, and its
//! *failure link* is the node for the text that is left over. So no character is read twice.

use super::{Output, no_unknown_token};
use crate::vocabulary::Vocabulary;
use crate::{invalid, spec};
use lexloom_core::Result;
use lexloom_core::text::first_char;
use lexloom_tables::Batch;
use lexloom_tables::trie::{NO_CHAR, Trie};
use lexloom_tables::word_table::{ABSENT, Span};

/// One trie holds two sets of keys, which these first characters tell apart: the tokens that can
/// start a word, and those that can continue one, without their prefix.
const STARTS: u8 = 0;
const CONTINUES: u8 = 1;
/// This id stands for one unknown character until the word is done.
const UNKNOWN_CHAR: u32 = ABSENT - 1;
/// The pops can grow with the square of a token's length, so their number is limited.
const MAX_POPS: usize = 1 << 26;

#[derive(Clone, Copy)]
struct Failure {
    /// The failure link, or [`ABSENT`] if the word is unknown.
    next: u32,
    /// Where the failure pops lie in [`WordPiece::pops`].
    pops: Span,
}

/// A token, and the number of bytes of the word that it covers.
#[derive(Clone, Copy)]
struct Pop {
    id: u32,
    len: u32,
}

pub struct WordPiece {
    /// The value of a key is the index of its token in `pops`.
    trie: Trie,
    /// The node at the start of a word.
    start_root: u32,
    /// The node after a token.
    suffix_root: u32,
    /// The failure of each node.
    failures: Vec<Failure>,
    pops: Vec<Pop>,
    unk_token: String,
    max_chars: usize,
    /// Whether each unknown character gives an unknown token. Otherwise its whole word does.
    unknown_characters: bool,
}

impl WordPiece {
    /// The tokens are those of `vocabulary`, and only the settings come from `spec`.
    pub fn new(vocabulary: &Vocabulary, spec: &spec::WordPiece) -> Result<Self> {
        let prefix = &spec.continuing_subword_prefix;
        let (mut keys, mut pops) = (Batch::default(), Vec::new());
        let mut add = |root: u8, text: &[u8], id| {
            keys.push([&[root], text]);
            pops.push(Pop { id, len: text.len() as u32 });
        };
        add(STARTS, &[], ABSENT);
        add(CONTINUES, &[], ABSENT);
        for (token, id) in vocabulary.entries().filter(|(token, _)| !token.is_empty()) {
            add(STARTS, token, id);
            if let Some(rest @ [_, ..]) = token.strip_prefix(prefix.as_bytes()) {
                add(CONTINUES, rest, id);
            }
        }
        let values = Vec::from_iter(0..pops.len() as u32);
        // The trie reports each edge after those nearer the root, starting with the two roots.
        let mut edges = Vec::new();
        let trie = Trie::new(&keys, &values, |parent, c, node| edges.push((parent, c, node)));
        let mut model = Self {
            start_root: edges[0].2,
            suffix_root: edges[1].2,
            failures: vec![Failure { next: ABSENT, pops: (0, 0) }; trie.slots()],
            trie,
            pops,
            unk_token: spec.unk_token.clone(),
            max_chars: spec.max_input_chars_per_word,
            unknown_characters: spec.unknown_characters,
        };
        for &(parent, c, node) in &edges[2..] {
            model.failures[node as usize] = model.failure(parent, c, node);
            if model.pops.len() > MAX_POPS {
                return Err(invalid("the WordPiece vocabulary has too many long tokens"));
            }
        }
        Ok(model)
    }

    /// Works out the failure of `node`, which `parent` reaches by `c`, from those of the nodes
    /// nearer the root.
    fn failure(&mut self, parent: u32, c: u32, node: u32) -> Failure {
        let token = self.trie.value(node);
        if token != ABSENT {
            return Failure { next: self.suffix_root, pops: (token, token + 1) };
        }
        let inherited = self.failures[parent as usize];
        if inherited.next != ABSENT
            && let Some(next) = self.trie.child(inherited.next, c)
        {
            return Failure { next, ..inherited };
        }
        // Follow the parent's failure links to a node that has an edge for `c`, and gather their
        // pops.
        let (start, mut at) = (self.pops.len() as u32, parent);
        let next = loop {
            let Failure { next, pops } = self.failures[at as usize];
            if next == ABSENT {
                let width = char::from_u32(c).map_or(0, char::len_utf8) as u32;
                self.pops.push(Pop { id: UNKNOWN_CHAR, len: width });
                break if self.unknown_characters { self.suffix_root } else { ABSENT };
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
            || vocabulary.id(&self.unk_token).ok_or_else(|| no_unknown_token(&self.unk_token));
        if !fits || !self.push_tokens(word, out) {
            if let Some(spans) = &mut out.spans {
                spans.truncate(spans.len() - (out.ids.len() - first));
            }
            out.ids.truncate(first);
            out.push(unknown()?, (0, word.len() as u32));
        } else if self.unknown_characters {
            for id in out.ids[first..].iter_mut().filter(|id| **id == UNKNOWN_CHAR) {
                *id = unknown()?;
            }
        }
        out.end_word();
        Ok(())
    }

    /// Appends the tokens of `word`. It gives `false` if it finds the word to be unknown, and may
    /// then have appended some.
    #[inline]
    fn push_tokens(&self, word: &[u8], out: &mut Output) -> bool {
        let mut covered = 0;
        let mut emit = |Pop { id, len }| {
            out.push(id, (covered, covered + len));
            covered += len;
        };
        let (mut node, mut at) = (self.start_root, 0);
        // At the end of the word no edge matches, so failures are followed until no text is left
        // over.
        while at < word.len() || node != self.suffix_root {
            let (c, width) = if at < word.len() { first_char(&word[at..]) } else { (NO_CHAR, 0) };
            if let Some(child) = self.trie.child(node, c) {
                node = child;
                at += width;
                continue;
            }
            let Failure { next, pops } = self.failures[node as usize];
            if next != ABSENT {
                for &pop in &self.pops[pops.0 as usize..pops.1 as usize] {
                    emit(pop);
                }
                node = next;
            } else if self.unknown_characters {
                emit(Pop { id: UNKNOWN_CHAR, len: width as u32 });
                node = self.suffix_root;
                at += width;
            } else {
                return false;
            }
        }
        true
    }
}
