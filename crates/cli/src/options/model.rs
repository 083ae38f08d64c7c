//! The options that name a tokenizer and say how to load it.

use lexloom::subword::spec;
use lexloom::unstable::corpus::shards::FirstRelease;
use lexloom::{Error, ErrorKind, Format, LoadOptions, Result, Tokenizer};
use std::path::{Path, PathBuf};

#[derive(clap::Args, serde::Serialize)]
pub struct Model {
    /// A tokenizer.json or its folder, a vocab.txt, a SentencePiece .model, a .tiktoken file, or a
    /// model's name on the Hugging Face hub
    #[arg(value_name = "MODEL")]
    #[serde(skip)]
    path: PathBuf,
    /// For a vocab.txt: keep case and accents [default: as tokenizer_config.json or the tokens say]
    #[arg(long)]
    keep_case: bool,
    /// For a vocab.txt: put text in lower case, and strip its accents
    #[arg(long, conflicts_with = "keep_case")]
    lowercase: bool,
    /// For a .tiktoken file: its pattern, or the name of its encoding [default: the file's name]
    #[arg(long)]
    pattern: Option<String>,
    /// For a .tiktoken file: a special token and its id; may be repeated
    #[arg(long, value_name = "TOKEN=ID", value_parser = special_token)]
    special: Vec<(String, u32)>,
}

fn special_token(given: &str) -> Result<(String, u32), &'static str> {
    const EXPECTED: &str = "expected a token, then = and a number";
    let (token, id) = given.rsplit_once('=').ok_or(EXPECTED)?;
    Ok((token.into(), id.parse().map_err(|_| EXPECTED)?))
}

/// The extension that tells a model's format, in lower case. A version may follow it in the file's
/// name, as in `tokenizer.model.v3`.
fn ending(path: &Path) -> Option<&'static str> {
    let name = path.file_name()?.to_string_lossy().to_lowercase();
    let is_version =
        |part: &&str| part.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit());
    let last = name.split_once('.')?.1.rsplit('.').find(|part| !is_version(part))?;
    ["json", "txt", "model", "tiktoken"].into_iter().find(|known| *known == last)
}

impl Model {
    /// Replaces a name on the hub with the path of its file. Call this before the other methods.
    pub fn locate(&mut self) -> Result<()> {
        self.path = crate::hub::locate(&self.path)?;
        Ok(())
    }

    fn file(&self) -> PathBuf {
        if self.path.is_dir() { self.path.join("tokenizer.json") } else { self.path.clone() }
    }

    /// All files that the tokenizer depends on.
    pub fn files(&self) -> Vec<PathBuf> {
        let file = self.file();
        let config = file.with_file_name("tokenizer_config.json");
        let is_case_given = self.keep_case || self.lowercase;
        if ending(&file) == Some("txt") && !is_case_given && config.exists() {
            vec![file, config]
        } else {
            vec![file]
        }
    }

    /// The flags that would make this model, which loaded as `tokenizer`, encode as it did in version
    /// 0.1.0. A folder of shards that was started by that version needs them to resume.
    pub fn first_release(&self, tokenizer: &Tokenizer) -> FirstRelease {
        let mut first = FirstRelease::default();
        let is_tiktoken = matches!(tokenizer.model(), spec::Model::Tiktoken(_));
        // In that version a text could spell any special token, and a .tiktoken file had only those
        // of --special.
        if !is_tiktoken || !self.special.is_empty() {
            first.flags.push("allow_special");
            if is_tiktoken && tokenizer.added_tokens().count() > self.special.len() {
                first.obstacle = Some("this encoding had no special tokens but those of --special");
            }
        }
        if ending(&self.file()) == Some("txt") && !self.keep_case {
            first.flags.push("lowercase");
        }
        first
    }

    /// Loads the tokenizer. Unless it `allows_special`, no text can become a special token.
    pub fn load_to_encode(&self, allows_special: bool) -> Result<Tokenizer> {
        let mut tokenizer = self.load()?;
        if allows_special {
            tokenizer.set_encodes_special_tokens(false);
        } else {
            tokenizer.forbid_special_tokens()?;
        }
        Ok(tokenizer)
    }

    /// Loads the tokenizer, without the truncation or padding that its file may ask for.
    pub fn load(&self) -> Result<Tokenizer> {
        let path = self.file();
        let format = self
            .format(&path)
            .map_err(|reason| Error::new(ErrorKind::Invalid, reason).in_file(path.display()))?;
        let mut tokenizer = Tokenizer::open(&path, format, LoadOptions::default())?;
        tokenizer.set_truncation(None)?;
        tokenizer.set_padding(None)?;
        Ok(tokenizer)
    }

    /// The format of the file at `path`, or the reason why its name and the options do not fit one.
    fn format(&self, path: &Path) -> Result<Format, &'static str> {
        let has_case_option = self.keep_case || self.lowercase;
        let has_tiktoken_option = self.pattern.is_some() || !self.special.is_empty();
        let format = match ending(path) {
            Some("json") => Format::Json,
            Some("txt") if has_case_option => Format::Vocab { lowercase: self.lowercase },
            Some("txt") => Format::InferredVocab,
            Some("model") if self.pattern.is_none() => Format::SentencePiece,
            // Some models publish tiktoken's format under the name `tokenizer.model`.
            Some("model" | "tiktoken") => Format::Tiktoken {
                pattern: self.pattern.clone().unwrap_or_else(|| encoding_name(path)),
                special_tokens: self.special.clone(),
            },
            _ => {
                return Err(
                    "a model is a folder, or a file that ends in .json, .txt, .model or .tiktoken",
                );
            }
        };
        if (has_case_option && !matches!(format, Format::Vocab { .. }))
            || (has_tiktoken_option && !matches!(format, Format::Tiktoken { .. }))
        {
            return Err(
                "--keep-case and --lowercase are only for a vocab.txt, and --pattern and --special only for ranks",
            );
        }
        Ok(format)
    }
}

/// The name of the tiktoken encoding that a file is called after, such as `cl100k_base`.
fn encoding_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let stem = name.split('.').next().unwrap_or_default();
    stem.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}
