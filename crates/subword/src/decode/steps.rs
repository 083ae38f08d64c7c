//! The decoders of `tokenizer.json`, as steps that each turn a list of tokens into another.

use crate::pieces::too_long;
use crate::stages::{MatchFinder, byte_of_char};
use crate::vocabulary::as_text;
use lexloom_core::{Result, memory};
use lexloom_tables::Batch;

/// What the `cleanup` setting replaces, in order.
const CLEANUPS: [(&str, &str); 11] = [
    (" .", "."),
    (" ?", "?"),
    (" !", "!"),
    (" ,", ","),
    (" ' ", "'"),
    (" n't", "n't"),
    (" 'm", "'m"),
    (" do not", " don't"),
    (" 's", "'s"),
    (" 've", "'ve"),
    (" 're", "'re"),
];

pub enum DecodeStep {
    // These steps are token-wise: each changes one token without looking at the others.
    /// Puts a space before each token but the first. A token with the prefix loses that instead.
    AddSpace {
        unless_prefix: Option<String>,
    },
    /// Drops the space before punctuation and English contractions.
    Cleanup,
    /// Replaces `old` with `new`. The first and the last token may have their own replacements.
    ReplaceText {
        old: String,
        new: String,
        in_first: Option<String>,
        in_last: Option<String>,
    },
    ReplaceMatches(MatchFinder, String),
    /// Drops up to `start` copies of `content` at the start, and up to `stop` at the end.
    Strip {
        content: char,
        start: usize,
        stop: usize,
    },
    /// Turns GPT-2's printable characters back into bytes. The result need not be UTF-8, so
    /// [`Self::FuseBytes`] must follow.
    Bytes,

    // These steps look at the whole list.
    /// Joins all tokens into one, and replaces whatever is not UTF-8.
    FuseBytes,
    /// Joins all tokens into one.
    Fuse,
    /// Turns each run of tokens such as `<0xE2>` into the text that it spells.
    ByteFallback,
    DropRepeats,
    DropEmpty,
}

/// Where a token stands among those that are decoded.
#[derive(Clone, Copy)]
pub struct Position {
    pub is_first: bool,
    pub is_last: bool,
}

impl Position {
    pub const MIDDLE: Self = Self { is_first: false, is_last: false };
}

/// Appends what the token-wise `steps` make of `token`.
pub fn decode_token(
    steps: &[DecodeStep],
    token: &[u8],
    position: Position,
    out: &mut Vec<u8>,
    scratch: &mut Vec<u8>,
) -> Result<()> {
    let Some((first, rest)) = steps.split_first() else {
        memory::extend_from_slice(out, token);
        return Ok(());
    };
    let start = out.len();
    first.apply_to_token(as_text(token), position, out)?;
    for step in rest {
        scratch.clear();
        memory::extend(scratch, out.drain(start..));
        step.apply_to_token(as_text(scratch), position, out)?;
    }
    Ok(())
}

/// Makes `text` valid UTF-8 from `start` on.
#[inline]
pub fn replace_invalid_utf8(text: &mut Vec<u8>, start: usize) {
    if simdutf8::basic::from_utf8(&text[start..]).is_err() {
        let valid = String::from_utf8_lossy(&text[start..]).into_owned();
        text.splice(start.., valid.into_bytes());
    }
}

/// The byte that a token such as `<0x0A>` stands for.
pub fn byte_of_token(token: &[u8]) -> Option<u8> {
    let [b'<', b'0', b'x', digits @ .., b'>'] = token else { return None };
    if digits.len() != 2 {
        return None;
    }
    u8::from_str_radix(as_text(digits), 16).ok()
}

impl DecodeStep {
    /// Replaces `old` with `new` in every token alike.
    pub fn replace_text(old: &str, new: &str) -> Self {
        Self::ReplaceText { old: old.into(), new: new.into(), in_first: None, in_last: None }
    }

    pub fn is_tokenwise(&self) -> bool {
        !matches!(
            self,
            Self::FuseBytes | Self::Fuse | Self::ByteFallback | Self::DropRepeats | Self::DropEmpty
        )
    }

    /// Whether the step treats a token at `position` differently from one in the middle.
    #[inline]
    pub fn depends_on(&self, position: Position) -> bool {
        match self {
            Self::AddSpace { .. } => position.is_first,
            Self::ReplaceText { in_first, in_last, .. } => {
                (position.is_first && in_first.is_some()) || (position.is_last && in_last.is_some())
            }
            _ => false,
        }
    }

    /// Appends what a token-wise step makes of `token`.
    fn apply_to_token(&self, token: &str, position: Position, out: &mut Vec<u8>) -> Result<()> {
        let mut put = |text: &str| memory::extend_from_slice(out, text.as_bytes());
        match self {
            Self::AddSpace { unless_prefix } if !position.is_first => {
                match unless_prefix.as_ref().and_then(|prefix| token.strip_prefix(prefix)) {
                    Some(rest) => put(rest),
                    None => {
                        put(" ");
                        put(token);
                    }
                }
            }
            Self::Cleanup if may_need_cleanup(token) => put(&clean_up(token)),
            Self::ReplaceText { old, new, in_first, in_last } => {
                let new = match (in_first, in_last) {
                    (Some(new), _) if position.is_first => new,
                    (_, Some(new)) if position.is_last => new,
                    _ => new,
                };
                replace_text(token, old, new, put);
            }
            Self::ReplaceMatches(finder, content) => {
                let whole = (0, u32::try_from(token.len()).map_err(|_| too_long())?);
                let mut matches = Vec::new();
                finder.find(token.as_bytes(), &[whole], false, &mut matches)?;
                let mut copied = 0;
                for (start, end) in matches {
                    put(&token[copied..start as usize]);
                    put(content);
                    copied = end as usize;
                }
                put(&token[copied..]);
            }
            &Self::Strip { content, start, stop } => {
                let leading = token.chars().take(start).take_while(|&c| c == content).count();
                let rest = &token[leading * content.len_utf8()..];
                let trailing = rest.chars().rev().take(stop).take_while(|&c| c == content).count();
                put(&rest[..rest.len() - trailing * content.len_utf8()]);
            }
            // As in `tokenizers`, a token with any other character stays as it is.
            Self::Bytes if token.chars().all(|c| byte_of_char(c).is_some()) => {
                memory::extend(out, token.chars().filter_map(byte_of_char));
            }
            _ => put(token),
        }
        Ok(())
    }

    pub fn apply(&self, tokens: &Batch) -> Result<Batch> {
        let mut out = Batch::default();
        match self {
            Self::Fuse | Self::FuseBytes => out.push_with(|text| {
                memory::extend_from_slice(text, tokens.parts().0);
                replace_invalid_utf8(text, 0);
            }),
            Self::ByteFallback => {
                let mut run = Vec::new();
                for token in tokens.iter() {
                    if let Some(byte) = byte_of_token(token) {
                        memory::push(&mut run, byte);
                    } else {
                        flush_byte_run(&mut run, &mut out);
                        out.push([token]);
                    }
                }
                flush_byte_run(&mut run, &mut out);
            }
            Self::DropRepeats => {
                let mut previous = None;
                for token in tokens.iter() {
                    if previous != Some(token) {
                        out.push([token]);
                    }
                    previous = Some(token);
                }
            }
            Self::DropEmpty => {
                for token in tokens.iter().filter(|token| !token.is_empty()) {
                    out.push([token]);
                }
            }
            _ => {
                for (index, token) in tokens.iter().enumerate() {
                    let position =
                        Position { is_first: index == 0, is_last: index + 1 == tokens.len() };
                    out.push_with(|out| self.apply_to_token(as_text(token), position, out))?;
                }
            }
        }
        Ok(out)
    }
}

/// Moves a run of bytes to `out` as one token. As in `tokenizers`, a run that is not all UTF-8
/// gives one U+FFFD for each of its bytes instead.
#[inline]
fn flush_byte_run(run: &mut Vec<u8>, out: &mut Batch) {
    if run.is_empty() {
        return;
    }
    if str::from_utf8(run).is_ok() {
        out.push([run]);
    } else {
        for _ in 0..run.len() {
            out.push(["\u{FFFD}".as_bytes()]);
        }
    }
    run.clear();
}

/// A quick test that rules out most tokens: it looks for the first two bytes of any of
/// [`CLEANUPS`].
fn may_need_cleanup(token: &str) -> bool {
    token.as_bytes().windows(2).any(|pair| pair[0] == b' ' && b".?!,'nd".contains(&pair[1]))
}

fn clean_up(token: &str) -> String {
    let mut token = token.to_owned();
    for (old, new) in CLEANUPS {
        if token.contains(old) {
            token = token.replace(old, new);
        }
    }
    token
}

/// Calls `put` with the parts of `token.replace(old, new)`. That method takes longer to set up its
/// search than a token takes to read.
pub fn replace_text(mut token: &str, old: &str, new: &str, mut put: impl FnMut(&str)) {
    let Some(&lead) = old.as_bytes().first() else { return put(&token.replace(old, new)) };
    while let Some(at) =
        (0..token.len()).find(|&at| token.as_bytes()[at] == lead && token[at..].starts_with(old))
    {
        put(&token[..at]);
        put(new);
        token = &token[at + old.len()..];
    }
    put(token);
}
