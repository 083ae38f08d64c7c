//! The tokenizer that a command is given.

use lexloom::corpus::write::shards::FirstRelease;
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
    let parts =
        given.rsplit_once('=').and_then(|(token, id)| Some((token.into(), id.parse().ok()?)));
    parts.ok_or("expected a token, then = and a number")
}

/// The last part of a file's name that tells its format, in lower case. A version may follow it, as
/// in `tokenizer.model.v3`.
fn ending(path: &Path) -> Option<&'static str> {
    let name = path.file_name()?.to_string_lossy().to_lowercase();
    let is_version =
        |part: &&str| part.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit());
    let last = name.split_once('.')?.1.rsplit('.').find(|part| !is_version(part))?;
    ["json", "txt", "model", "tiktoken"].into_iter().find(|known| *known == last)
}

impl Model {
    /// Turns a name on the hub into its file. This comes before all else.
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

    /// What it takes to encode as version 0.1.0 did with this model, which gave `tokenizer`.
    pub fn first_release(&self, tokenizer: &Tokenizer) -> FirstRelease {
        let mut first = FirstRelease::default();
        let is_ranks = matches!(tokenizer.origin().1, Format::Tiktoken { .. });
        // Ranks had only the special tokens of --special, and all those of a model could be spelt.
        if !is_ranks || !self.special.is_empty() {
            first.flags.push("allow_special");
            if is_ranks && tokenizer.added_tokens().count() > self.special.len() {
                first.obstacle = Some("this encoding had no special tokens but those of --special");
            }
        }
        if ending(&self.file()) == Some("txt") && !self.keep_case {
            first.flags.push("lowercase");
        }
        first
    }

    /// The tokenizer, for documents that may or may not spell special tokens on purpose.
    pub fn load_to_encode(&self, allows_special: bool) -> Result<Tokenizer> {
        let mut tokenizer = self.load()?;
        if allows_special {
            tokenizer.set_encodes_special_tokens(false);
        } else {
            tokenizer.forbid_special_tokens()?;
        }
        Ok(tokenizer)
    }

    /// The tokenizer, without the truncation or padding that its file may ask for.
    pub fn load(&self) -> Result<Tokenizer> {
        let path = self.file();
        let refuse = |why: &str| Err(Error::new(ErrorKind::Invalid, why).in_file(path.display()));
        let format = match ending(&path) {
            Some("json") => Format::Json,
            Some("txt") if self.keep_case || self.lowercase => {
                Format::Vocab { lowercase: self.lowercase }
            }
            Some("txt") => Format::InferredVocab,
            Some("model") if self.pattern.is_none() => Format::SentencePiece,
            Some("model" | "tiktoken") => {
                let name = || {
                    let file =
                        path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
                    let stem = file.split('.').next().unwrap_or_default();
                    stem.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
                };
                Format::Tiktoken {
                    pattern: self.pattern.clone().unwrap_or_else(name),
                    special_tokens: self.special.clone(),
                }
            }
            _ => {
                return refuse(
                    "a model is a folder, or a file that ends in .json, .txt, .model or .tiktoken",
                );
            }
        };
        if ((self.keep_case || self.lowercase) && !matches!(format, Format::Vocab { .. }))
            || ((self.pattern.is_some() || !self.special.is_empty())
                && !matches!(format, Format::Tiktoken { .. }))
        {
            return refuse(
                "--keep-case and --lowercase are only for a vocab.txt, and --pattern and --special only for ranks",
            );
        }
        let mut tokenizer = Tokenizer::open(&path, format, LoadOptions::default())?;
        tokenizer.set_truncation(None).and_then(|()| tokenizer.set_padding(None))?;
        Ok(tokenizer)
    }
}
