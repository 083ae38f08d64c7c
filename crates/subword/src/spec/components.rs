//! Normalizers, pre-tokenizers and decoders. Serde reads and writes them as `tokenizer.json` has
//! them, with their fields in the order that `tokenizers` writes.

use serde::{Deserialize, Deserializer, Serialize};

/// What a step looks for in the text.
///
/// ```
/// use lexloom_subword::spec::{Normalizer, Pattern};
///
/// let squeeze =
///     Normalizer::Replace { pattern: Pattern::Regex(" {2,}".into()), content: " ".into() };
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[non_exhaustive]
pub enum Pattern {
    /// This exact text.
    String(String),
    /// A regular expression in Oniguruma's syntax.
    Regex(String),
    /// A regular expression in the syntax of `fancy-regex`, which version 1.0 of `tokenizer.json`
    /// cannot express.
    FancyRegex(String),
}

/// Rewrites a text before it is split into words.
///
/// ```
/// use lexloom_subword::{Preprocessor, spec::Normalizer};
///
/// let normalizers = vec![Normalizer::NFKC, Normalizer::Lowercase];
/// let preprocessor = Preprocessor::new(Some(&Normalizer::Sequence { normalizers }), None)?;
/// assert_eq!(preprocessor.normalize("Ｓnow")?, "snow");
/// # Ok::<(), lexloom_subword::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(tag = "type")]
#[non_exhaustive]
pub enum Normalizer {
    /// BERT's steps, in the order of these fields.
    #[serde(rename = "BertNormalizer")]
    Bert {
        /// Whether control characters are dropped, and all white space becomes spaces.
        clean_text: bool,
        /// Whether spaces are put around each Chinese character.
        handle_chinese_chars: bool,
        /// Whether accents are dropped. By default they are if `lowercase` is set.
        strip_accents: Option<bool>,
        /// Whether the text is put in lower case.
        lowercase: bool,
    },
    /// Writes each byte as the printable character that GPT-2 uses for it.
    ByteLevel,
    /// Puts the text in lower case.
    Lowercase,
    /// Unicode's canonical composition.
    NFC,
    /// Unicode's canonical decomposition.
    NFD,
    /// Unicode's compatibility composition.
    NFKC,
    /// Unicode's compatibility decomposition.
    NFKD,
    /// Drops control characters, and turns line breaks and invisible separators into spaces.
    Nmt,
    /// Applies SentencePiece's replacement rules in the way that `tokenizers` does.
    Precompiled {
        /// The compiled rules.
        #[serde(with = "as_base64")]
        precompiled_charsmap: Vec<u8>,
    },
    /// Puts something before a text that is not empty.
    Prepend {
        /// What is put there.
        prepend: String,
    },
    /// Replaces each match of a pattern.
    Replace {
        /// What is looked for.
        pattern: Pattern,
        /// What takes its place.
        content: String,
    },
    /// Runs several normalizers.
    Sequence {
        /// The normalizers, in order.
        normalizers: Vec<Normalizer>,
    },
    /// Drops the white space around a text.
    Strip {
        /// Whether it is dropped at the start.
        strip_left: bool,
        /// Whether it is dropped at the end.
        strip_right: bool,
    },
    /// Drops combining marks.
    StripAccents,
}

/// Splits a text into words. No token spans two words.
///
/// ```
/// use lexloom_subword::{Preprocessor, spec::PreTokenizer};
///
/// let preprocessor = Preprocessor::new(None, Some(&PreTokenizer::Whitespace))?;
/// assert_eq!(preprocessor.words("Snow, ice")?, ["Snow", ",", "ice"]);
/// # Ok::<(), lexloom_subword::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(tag = "type")]
#[non_exhaustive]
pub enum PreTokenizer {
    /// Drops white space, and makes each punctuation mark a word.
    #[serde(rename = "BertPreTokenizer")]
    Bert,
    /// Splits as GPT-2 does, and writes each byte as a printable character.
    ByteLevel(ByteLevel),
    /// Splits at one character, and drops it.
    CharDelimiterSplit {
        /// The character.
        delimiter: char,
    },
    /// Separates digits from other characters.
    Digits {
        /// Whether each digit is a word. Otherwise each run of digits is.
        individual_digits: bool,
    },
    /// Splits into words of equal length.
    FixedLength {
        /// The number of characters in each.
        #[serde(default = "default_length")]
        length: usize,
    },
    /// Writes each space as a visible marker, and may split before each.
    Metaspace(Metaspace),
    /// Splits at punctuation marks.
    Punctuation {
        /// What becomes of each mark.
        #[serde(default)]
        behavior: SplitBehavior,
    },
    /// Runs several pre-tokenizers, each on the words of the one before it.
    Sequence {
        /// The pre-tokenizers, in order.
        pretokenizers: Vec<PreTokenizer>,
    },
    /// Splits at the matches of a pattern.
    Split {
        /// What is looked for.
        pattern: Pattern,
        /// What becomes of each delimiter.
        behavior: SplitBehavior,
        /// Whether the delimiters are the stretches between the matches, and not the matches.
        invert: bool,
    },
    /// Splits where the script changes, as from Latin to Cyrillic.
    UnicodeScripts,
    /// Keeps each run of word characters, and each run of other characters that are not white
    /// space.
    Whitespace,
    /// Splits at white space, and drops it.
    WhitespaceSplit,
}

fn default_length() -> usize {
    5
}

/// What a split does with each delimiter. The variants show what becomes of `a--b`, split at `-`.
///
/// ```
/// use lexloom_subword::Preprocessor;
/// use lexloom_subword::spec::{PreTokenizer, SplitBehavior};
///
/// let split = PreTokenizer::Punctuation { behavior: SplitBehavior::Contiguous };
/// assert_eq!(Preprocessor::new(None, Some(&split))?.words("a--b")?, ["a", "--", "b"]);
/// # Ok::<(), lexloom_subword::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[non_exhaustive]
pub enum SplitBehavior {
    /// `a`, `b`.
    Removed,
    /// `a`, `-`, `-`, `b`.
    #[default]
    Isolated,
    /// `a-`, `-`, `b`.
    MergedWithPrevious,
    /// `a`, `-`, `-b`.
    MergedWithNext,
    /// `a`, `--`, `b`.
    Contiguous,
}

/// The settings of GPT-2's byte-level steps. `tokenizer.json` gives all three to the pre-tokenizer,
/// the post-processor and the decoder alike, although the decoder uses none.
///
/// ```
/// use lexloom_subword::Preprocessor;
/// use lexloom_subword::spec::{ByteLevel, PreTokenizer};
///
/// let split = PreTokenizer::ByteLevel(ByteLevel::default());
/// assert_eq!(Preprocessor::new(None, Some(&split))?.words("is fun")?, ["is", "Ġfun"]);
/// # Ok::<(), lexloom_subword::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct ByteLevel {
    /// Whether a space is put before a text that does not start with one.
    pub add_prefix_space: bool,
    /// Whether the post-processor takes the spaces at the ends of a token out of its offsets.
    #[serde(default = "yes")]
    pub trim_offsets: bool,
    /// Whether the pre-tokenizer splits with GPT-2's pattern.
    #[serde(default = "yes")]
    pub use_regex: bool,
}

fn yes() -> bool {
    true
}

impl Default for ByteLevel {
    /// Splits with GPT-2's pattern, trims offsets, and puts no space before a text.
    fn default() -> Self {
        Self { add_prefix_space: false, trim_offsets: true, use_regex: true }
    }
}

/// The settings of the steps that write each space as a visible marker, as SentencePiece does.
///
/// ```
/// use lexloom_subword::Preprocessor;
/// use lexloom_subword::spec::{Metaspace, PreTokenizer, PrependScheme};
///
/// let settings = Metaspace { prepend_scheme: PrependScheme::Never, ..Metaspace::default() };
/// let preprocessor = Preprocessor::new(None, Some(&PreTokenizer::Metaspace(settings)))?;
/// assert_eq!(preprocessor.words("is fun")?, ["is", "▁fun"]);
/// # Ok::<(), lexloom_subword::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(try_from = "MetaspaceFields")]
pub struct Metaspace {
    /// The marker.
    pub replacement: char,
    /// Where a marker is put before text that does not start with one.
    pub prepend_scheme: PrependScheme,
    /// Whether the pre-tokenizer splits before each marker.
    pub split: bool,
}

impl Default for Metaspace {
    fn default() -> Self {
        Self { replacement: '▁', prepend_scheme: PrependScheme::Always, split: true }
    }
}

/// A [`Metaspace`] in a file. Older files have `add_prefix_space`, and lack the later settings.
#[derive(Deserialize)]
struct MetaspaceFields {
    replacement: char,
    #[serde(default)]
    prepend_scheme: PrependScheme,
    add_prefix_space: Option<bool>,
    split: Option<bool>,
}

impl TryFrom<MetaspaceFields> for Metaspace {
    type Error = &'static str;

    fn try_from(fields: MetaspaceFields) -> Result<Self, Self::Error> {
        let MetaspaceFields { replacement, prepend_scheme, add_prefix_space, split } = fields;
        if add_prefix_space == Some(false) && prepend_scheme != PrependScheme::Never {
            return Err("Metaspace's add_prefix_space does not match its prepend_scheme");
        }
        Ok(Self { replacement, prepend_scheme, split: split.unwrap_or(true) })
    }
}

/// Where [`Metaspace`] puts its marker before text. That type has an example.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum PrependScheme {
    /// At the start of the text, and after each added token or earlier split.
    #[default]
    Always,
    /// At the start of the text only.
    First,
    /// Nowhere.
    Never,
}

/// Turns tokens back into text.
///
/// ```
/// use lexloom_subword::{Format, Tokenizer, TokenizerSpec, spec::Decoder};
///
/// let mut spec = TokenizerSpec::read(b"[UNK]\nsnow\nboard", &Format::InferredVocab)?;
/// spec.decoder = Some(Decoder::Fuse);
/// assert_eq!(Tokenizer::from_spec(spec)?.decode(&[1, 2], true)?, "snowboard");
/// # Ok::<(), lexloom_subword::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(tag = "type")]
#[non_exhaustive]
pub enum Decoder {
    /// Turns the suffix that ends each word into a space.
    #[serde(rename = "BPEDecoder")]
    Bpe {
        /// The suffix, such as `</w>`.
        suffix: String,
    },
    /// Turns tokens such as `<0xE2>` into the characters that their bytes spell.
    ByteFallback,
    /// Turns GPT-2's printable characters back into bytes.
    #[serde(deserialize_with = "unused_byte_level")]
    ByteLevel(ByteLevel),
    /// Decodes the output of connectionist temporal classification, by dropping repeats and
    /// padding.
    #[serde(rename = "CTC")]
    Ctc {
        /// The token that is dropped.
        pad_token: String,
        /// The token that becomes a space, if `cleanup` is set.
        word_delimiter_token: String,
        /// Whether the spaces before punctuation and English contractions are dropped.
        cleanup: bool,
    },
    /// Joins all tokens into one.
    Fuse,
    /// Turns each marker back into a space.
    Metaspace(Metaspace),
    /// Replaces each match of a pattern in each token.
    Replace {
        /// What is looked for.
        pattern: Pattern,
        /// What takes its place.
        content: String,
    },
    /// Runs several decoders.
    Sequence {
        /// The decoders, in order.
        decoders: Vec<Decoder>,
    },
    /// Drops a character at the ends of each token.
    Strip {
        /// The character.
        content: char,
        /// How many are dropped at the start, at most.
        start: usize,
        /// How many are dropped at the end, at most.
        stop: usize,
    },
    /// Joins a token that has the prefix to the one before it, and puts a space before the others.
    WordPiece {
        /// The prefix, such as `##`.
        prefix: String,
        /// Whether the spaces before punctuation and English contractions are dropped.
        cleanup: bool,
    },
}

/// Reads the settings of a byte-level decoder, which a file may leave out since none is used.
fn unused_byte_level<'de, D: Deserializer<'de>>(from: D) -> Result<ByteLevel, D::Error> {
    #[derive(Deserialize)]
    struct Fields {
        add_prefix_space: Option<bool>,
        trim_offsets: Option<bool>,
        use_regex: Option<bool>,
    }
    let fields = Fields::deserialize(from)?;
    Ok(ByteLevel {
        add_prefix_space: fields.add_prefix_space.unwrap_or(false),
        trim_offsets: fields.trim_offsets.unwrap_or(true),
        use_regex: fields.use_regex.unwrap_or(true),
    })
}

/// Bytes as a string in base64.
pub(super) mod as_base64 {
    use base64::prelude::{BASE64_STANDARD, Engine};
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(bytes: &[u8], to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&BASE64_STANDARD.encode(bytes))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<u8>, D::Error> {
        BASE64_STANDARD
            .decode(String::deserialize(from)?)
            .map_err(|error| Error::custom(format!("precompiled_charsmap is not base64: {error}")))
    }
}
