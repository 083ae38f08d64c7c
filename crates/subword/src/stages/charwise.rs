//! The steps that normalize characters, written plainly and as `tokenizers` has them. They are
//! slow, so `table` runs them once for each character and remembers the result.

use super::Charsmap;
use unicode_categories::UnicodeCategories;
use unicode_normalization_alignments::char::{canonical_combining_class, is_combining_mark};
use unicode_normalization_alignments::{IsNormalized, UnicodeNormalization, is_nfc_quick};
use unicode_segmentation::UnicodeSegmentation;

/// Characters, each with its origin.
pub type Chars = Vec<(char, u32)>;

#[derive(PartialEq)]
pub enum CharStep {
    /// Drops control characters, and turns white space into spaces, as BERT does.
    Clean,
    /// Puts spaces around each Chinese character, as BERT does.
    SpaceChinese,
    /// Drops nonspacing marks, which is how BERT strips accents.
    DropNonspacing,
    /// Drops all combining marks.
    DropMarks,
    Lowercase,
    Nmt,
    /// Writes each byte as the printable character that GPT-2 uses for it.
    Bytes,
    Replace(char, String),
    /// One of Unicode's four normalization forms.
    Unicode {
        compatible: bool,
        composed: bool,
    },
    Precompiled(Charsmap),
}

/// How a character can interact with its neighbours under a step, as a base letter and an accent do
/// under NFC. Two neighbours can affect each other only if the first one's `opens` and the second
/// one's `attaches` have a bit in common.
#[derive(Clone, Copy, Default)]
pub struct Context {
    pub opens: u8,
    pub attaches: u8,
}

impl Context {
    /// This bit in `attaches` means that the character must be processed with both its neighbours.
    pub const ALWAYS: u8 = 0x80;
    /// This bit in `attaches` means that the character attaches to nothing by itself, but that an
    /// interaction can reach across it.
    pub const CARRIES: u8 = 0x40;
    /// The context of a character that no table entry can describe.
    pub const NEEDS_CONTEXT: Self = Self { opens: 0, attaches: Self::ALWAYS };
}

/// The printable character that GPT-2 uses for a byte.
pub const fn char_of_byte(byte: u8) -> char {
    let code = match byte {
        ..=0x20 => 0x100 + byte as u32,
        0x7F..=0xA0 => 0x121 + (byte - 0x7F) as u32,
        0xAD => 0x143,
        _ => byte as u32,
    };
    char::from_u32(code).expect("it is below the surrogates")
}

/// The inverse of [`char_of_byte`].
pub fn byte_of_char(c: char) -> Option<u8> {
    static BYTES: [Option<u8>; 0x144] = {
        let (mut bytes, mut byte) = ([None; _], 0);
        while byte < 256 {
            bytes[char_of_byte(byte as u8) as usize] = Some(byte as u8);
            byte += 1;
        }
        bytes
    };
    *BYTES.get(c as usize)?
}

fn is_chinese(c: char) -> bool {
    matches!(u32::from(c), 0x3400..=0x4DBF | 0x4E00..=0x9FFF | 0xF900..=0xFAFF | 0x2_0000..=0x2_A6DF
        | 0x2_A700..=0x2_B81F | 0x2_B920..=0x2_CEAF | 0x2_F800..=0x2_FA1F)
}

impl CharStep {
    /// Whether what becomes of a character can depend on its neighbours.
    pub fn has_context(&self) -> bool {
        matches!(self, Self::Unicode { .. } | Self::Precompiled(_))
    }

    /// Appends what becomes of `chars`.
    pub fn apply(&self, chars: &[(char, u32)], out: &mut Chars) {
        let plain = chars.iter().map(|&(c, _)| c);
        match *self {
            Self::Unicode { compatible: false, composed: false } => align(chars, plain.nfd(), out),
            Self::Unicode { compatible: false, composed: true } => align(chars, plain.nfc(), out),
            Self::Unicode { compatible: true, composed: false } => align(chars, plain.nfkd(), out),
            Self::Unicode { compatible: true, composed: true } => align(chars, plain.nfkc(), out),
            Self::Precompiled(ref rules) => {
                align(chars, precompiled(rules, &plain.collect::<String>()), out)
            }
            _ => {
                for &(c, origin) in chars {
                    self.map(c, |c| out.push((c, origin)));
                }
            }
        }
    }

    /// Calls `put` with each character that a step without context makes of `c`.
    fn map(&self, c: char, mut put: impl FnMut(char)) {
        match self {
            Self::Clean if matches!(c, '\t' | '\n' | '\r') => put(' '),
            Self::Clean if c == '\u{FFFD}' || c.is_other() => {}
            Self::Clean if c.is_whitespace() => put(' '),
            Self::SpaceChinese if is_chinese(c) => [' ', c, ' '].into_iter().for_each(put),
            Self::DropNonspacing if c.is_mark_nonspacing() => {}
            Self::DropMarks if is_combining_mark(c) => {}
            Self::Lowercase => c.to_lowercase().for_each(put),
            Self::Nmt => match u32::from(c) {
                1..=8 | 0x0B | 0x0E..=0x1F | 0x7F | 0x8F | 0x9F => {}
                9..=0x0D
                | 0x1680
                | 0x200B..=0x200F
                | 0x2028
                | 0x2029
                | 0x2581
                | 0xFEFF
                | 0xFFFD => put(' '),
                _ => put(c),
            },
            Self::Bytes => c.encode_utf8(&mut [0; 4]).bytes().map(char_of_byte).for_each(put),
            Self::Replace(from, to) if *from == c => to.chars().for_each(put),
            _ => put(c),
        }
    }

    /// The context of one character, which earlier steps turned into `before`, and which this step
    /// turns into `after`.
    pub fn context(&self, before: &[(char, u32)], after: &[(char, u32)]) -> Context {
        // A character that is dropped lets its two neighbours meet.
        if before.is_empty() || after.is_empty() {
            return Context::NEEDS_CONTEXT;
        }
        let (first, last) = (before[0].0, before[before.len() - 1].0);
        let is_mark = |c| canonical_combining_class(c) != 0;
        match self {
            &Self::Unicode { compatible, composed } => {
                let mut parts = Vec::new();
                Self::Unicode { compatible, composed: false }.apply(before, &mut parts);
                let (first, last) = (parts[0].0, parts[parts.len() - 1].0);
                let composes = composed && is_nfc_quick([first].into_iter()) != IsNormalized::Yes;
                Context {
                    opens: u8::from(composed || is_mark(last)),
                    attaches: u8::from(composes || is_mark(first)),
                }
            }
            // Only a grapheme cluster of under six bytes is looked up whole, so one of any two
            // characters in it has at most two bytes. Bit 0 is for the case that the first one has,
            // and bit 1 for the case that only the second one has.
            Self::Precompiled(rules) => {
                let joins = |a, b| String::from_iter([a, b]).graphemes(true).nth(1).is_none();
                if last == '\r' || joins(last, 'a') {
                    return Context::NEEDS_CONTEXT;
                }
                let opens = u8::from(rules.starts_a_rule(last)) << u8::from(last.len_utf8() > 2);
                let attaches =
                    u8::from(joins('a', first)) * if first.len_utf8() > 2 { 1 } else { 3 };
                Context {
                    opens,
                    attaches: attaches | if first.is_ascii() { 0 } else { Context::CARRIES },
                }
            }
            _ => Context::default(),
        }
    }
}

/// Appends the `new` characters with the origins of the `old` ones that they replace.
///
/// Each comes with its change in length, as `tokenizers` counts it. 1 means that it is inserted, 0
/// that it replaces one old character, and `-n` that it replaces `n + 1` of them.
fn align(old: &[(char, u32)], new: impl IntoIterator<Item = (char, isize)>, out: &mut Chars) {
    let mut taken = 0usize;
    for (c, change) in new {
        // An inserted character takes the origin of the one before it.
        let source = taken.saturating_sub(usize::from(change > 0)).min(old.len() - 1);
        out.push((c, old[source].1));
        taken = taken.saturating_add_signed(1 - change);
    }
}

/// Applies `rules` as `tokenizers` does, which differs from SentencePiece. The shortest rule that a
/// short grapheme cluster starts with replaces that whole cluster. Otherwise each character is
/// looked up.
fn precompiled(rules: &Charsmap, text: &str) -> Vec<(char, isize)> {
    let rule = |part: &str| rules.rules(part.as_bytes()).next().map(|(_, replacement)| replacement);
    let mut changes = Vec::new();
    let mut replace = |old: usize, new: &str| {
        changes.extend(new.chars().enumerate().map(|(at, c)| (c, isize::from(at >= old))));
        if let Some((_, change)) = changes.last_mut() {
            *change -= old.saturating_sub(new.chars().count()) as isize;
        }
    };
    for cluster in text.graphemes(true) {
        if cluster.len() < 6
            && let Some(new) = rule(cluster)
        {
            replace(cluster.chars().count(), new);
            continue;
        }
        for (at, c) in cluster.char_indices() {
            let old = &cluster[at..at + c.len_utf8()];
            replace(1, rule(old).unwrap_or(old));
        }
    }
    changes
}
