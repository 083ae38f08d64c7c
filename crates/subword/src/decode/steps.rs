//! The decoders of `tokenizer.json`, as steps over a list of tokens.

use crate::stages::{Finder, byte_of_char};
use crate::vocabulary::as_text;
use lexloom_core::Result;
use lexloom_core::memory;
use lexloom_tables::Batch;

/// What `cleanup` replaces, in order.
const UNTIDY: [(&str, &str); 11] = [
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
    /// Puts a space before each token but the first, unless it drops this prefix instead.
    Space(Option<String>),
    /// Drops the space before punctuation and English contractions.
    Tidy,
    /// What a text becomes in the first token, in the last, and in the others.
    Swap {
        text: String,
        first: Option<String>,
        last: Option<String>,
        other: String,
    },
    Replace(Finder, String),
    /// Drops so many of a character at the start, and at the end.
    Strip(char, usize, usize),
    /// Turns stand-ins back into bytes. [`Self::FuseBytes`] must follow.
    Bytes,

    FuseBytes,
    Fuse,
    ByteFallback,
    DropRepeats,
    DropEmpty,
}

#[derive(Clone, Copy)]
pub struct Position {
    pub is_first: bool,
    pub is_last: bool,
}

impl Position {
    pub const MIDDLE: Self = Self { is_first: false, is_last: false };
}

/// Appends what token-wise `steps` make of a token.
pub fn change(
    steps: &[DecodeStep],
    token: &[u8],
    position: Position,
    out: &mut Vec<u8>,
    scratch: &mut Vec<u8>,
) -> Result<()> {
    let start = out.len();
    let Some((first, rest)) = steps.split_first() else {
        memory::extend_from_slice(out, token);
        return Ok(());
    };
    first.change(as_text(token), position, out)?;
    rest.iter().try_for_each(|step| {
        scratch.clear();
        memory::extend(scratch, out.drain(start..));
        step.change(as_text(scratch), position, out)
    })
}

/// Makes what follows `start` valid UTF-8.
#[inline]
pub fn mend(text: &mut Vec<u8>, start: usize) {
    if simdutf8::basic::from_utf8(&text[start..]).is_err() {
        let mended = String::from_utf8_lossy(&text[start..]).into_owned();
        text.splice(start.., mended.into_bytes());
    }
}

/// The byte that a token such as `<0x0A>` stands for.
pub fn byte_of_token(token: &[u8]) -> Option<u8> {
    let [b'<', b'0', b'x', digits @ .., b'>'] = token else { return None };
    (digits.len() == 2).then(|| u8::from_str_radix(as_text(digits), 16).ok())?
}

impl DecodeStep {
    pub fn swap(text: impl Into<String>, other: impl Into<String>) -> Self {
        Self::Swap { text: text.into(), first: None, last: None, other: other.into() }
    }

    pub fn is_tokenwise(&self) -> bool {
        !matches!(
            self,
            Self::FuseBytes | Self::Fuse | Self::ByteFallback | Self::DropRepeats | Self::DropEmpty
        )
    }

    /// Whether it treats a token there differently from one in the middle.
    #[inline]
    pub fn minds(&self, position: Position) -> bool {
        match self {
            Self::Space(_) => position.is_first,
            Self::Swap { first, last, .. } => {
                (position.is_first && first.is_some()) || (position.is_last && last.is_some())
            }
            _ => false,
        }
    }

    fn change(&self, token: &str, position: Position, out: &mut Vec<u8>) -> Result<()> {
        let mut put = |text: &str| memory::extend_from_slice(out, text.as_bytes());
        match self {
            Self::Space(prefix) if !position.is_first => {
                match prefix.as_ref().and_then(|prefix| token.strip_prefix(prefix)) {
                    Some(rest) => put(rest),
                    None => [" ", token].into_iter().for_each(put),
                }
            }
            Self::Tidy
                if token
                    .as_bytes()
                    .windows(2)
                    .any(|pair| pair[0] == b' ' && b".?!,'nd".contains(&pair[1])) =>
            {
                put(&UNTIDY.iter().fold(token.to_owned(), |token, (old, new)| {
                    if token.contains(old) { token.replace(old, new) } else { token }
                }))
            }
            Self::Swap { text, first, last, other } => {
                let own = first
                    .as_ref()
                    .filter(|_| position.is_first)
                    .or(last.as_ref().filter(|_| position.is_last));
                swap(token, text, own.unwrap_or(other), put)
            }
            Self::Replace(finder, content) => {
                let (mut matches, mut at) = (Vec::new(), 0);
                let whole = (0, u32::try_from(token.len()).map_err(|_| crate::pieces::too_long())?);
                finder.find(token.as_bytes(), &[whole], false, &mut matches)?;
                for (start, end) in matches {
                    [&token[std::mem::replace(&mut at, end as usize)..start as usize], content]
                        .into_iter()
                        .for_each(&mut put);
                }
                put(&token[at..])
            }
            &Self::Strip(c, start, end) => {
                let rest = &token[c.len_utf8()
                    * token.chars().take(start).take_while(|&own| own == c).count()..];
                put(&rest[..rest.len()
                    - c.len_utf8()
                        * rest.chars().rev().take(end).take_while(|&own| own == c).count()])
            }
            Self::Bytes if token.chars().all(|c| byte_of_char(c).is_some()) => {
                memory::extend(out, token.chars().filter_map(byte_of_char))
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
                mend(text, 0);
            }),
            Self::ByteFallback => {
                let mut bytes = Vec::new();
                for token in tokens.iter().map(Some).chain([None]) {
                    if let Some(byte) = token.and_then(byte_of_token) {
                        memory::push(&mut bytes, byte);
                        continue;
                    }
                    match &bytes[..] {
                        [] => {}
                        run if str::from_utf8(run).is_ok() => out.push([run]),
                        run => run.iter().for_each(|_| out.push(["\u{FFFD}".as_bytes()])),
                    }
                    bytes.clear();
                    token.into_iter().for_each(|token| out.push([token]));
                }
            }
            Self::DropRepeats => {
                let mut last = None;
                tokens
                    .iter()
                    .filter(|&token| last.replace(token) != Some(token))
                    .for_each(|token| out.push([token]))
            }
            Self::DropEmpty => {
                tokens.iter().filter(|token| !token.is_empty()).for_each(|token| out.push([token]))
            }
            _ => {
                for (index, token) in tokens.iter().enumerate() {
                    let position =
                        Position { is_first: index == 0, is_last: index + 1 == tokens.len() };
                    out.push_with(|out| self.change(as_text(token), position, out))?;
                }
            }
        }
        Ok(out)
    }
}

/// As `str::replace`, which takes longer to set up than a token takes to read.
pub fn swap(mut token: &str, old: &str, new: &str, mut put: impl FnMut(&str)) {
    let Some(&lead) = old.as_bytes().first() else { return put(&token.replace(old, new)) };
    while let Some(at) =
        (0..token.len()).find(|&at| token.as_bytes()[at] == lead && token[at..].starts_with(old))
    {
        [&token[..at], new].into_iter().for_each(&mut put);
        token = &token[at + old.len()..];
    }
    put(token)
}
