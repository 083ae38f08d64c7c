//! `lexloom decode`.

use crate::destination::InputFiles;
use crate::options::corpus::{CorpusOptions, TextUnit};
use crate::options::ids::IdOptions;
use crate::options::model::Model;
use crate::{escape, output};
use lexloom::corpus::Reading;
use lexloom::corpus::write::{IdFormat, IdReader, IdType};
use lexloom::unstable::corpus::shards::verified_shards;
use lexloom::{Error, ErrorKind, Place, Result, Text, Tokenizer};
use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

/// Turn token ids back into text
#[derive(clap::Args)]
#[command(after_help = "Examples:
  echo 7592 2088 | lexloom decode tokenizer.json
  lexloom decode spiece.model ids.npy
  lexloom decode openai-community/gpt2 train.bin --end '<|endoftext|>' --format jsonl")]
pub struct Decode {
    #[command(flatten)]
    model: Model,
    /// Lines of ids, or the .npy files, .bin files or folders of shards that encode wrote; - or none at
    /// all for standard input
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    ids: IdOptions,
    /// How to print
    #[arg(short, long, value_enum, default_value_t = TextFormat::Text)]
    format: TextFormat,
    /// Print special tokens, such as [CLS], too
    #[arg(long)]
    special_tokens: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum TextFormat {
    /// Each document as it is, and a line break
    Text,
    /// One line for each document, as {"text": …}
    Jsonl,
}

impl Decode {
    pub fn run(mut self) -> Result<()> {
        self.model.locate()?;
        let tokenizer = self.model.load()?;
        let printer = TextPrinter {
            largest_id: tokenizer.largest_id(),
            end: self.ids.end_id(&tokenizer)?,
            tokenizer,
            skips_specials: !self.special_tokens,
            format: self.format,
        };
        InputFiles::of_arguments(&self.files).prepare_standard_output()?;
        if self.files.is_empty() {
            return printer.print_lines(&[]);
        }
        // A pattern such as `*.npy` also matches the files of bounds, which hold no ids.
        let index_of = |ids: &PathBuf| Some(IdFormat::of_ending(ids)?.index_path(ids));
        let indexes: HashSet<_> = self.files.iter().filter_map(index_of).collect();
        for path in self.files.iter().filter(|path| !indexes.contains(*path)) {
            if path.is_dir() {
                for shard in verified_shards(path)? {
                    self.print_file(&printer, &shard)?;
                }
            } else {
                self.print_file(&printer, path)?;
            }
        }
        Ok(())
    }

    fn print_file(&self, printer: &TextPrinter, path: &Path) -> Result<()> {
        let mut guessed_type = None;
        let mut reader = match IdFormat::of_ending(path) {
            None => return printer.print_lines(&[path.into()]),
            Some(IdFormat::Npy) => IdReader::open_npy(path)?,
            Some(raw) => {
                let id_type = raw.id_type(self.ids.dtype, printer.largest_id)?;
                if self.ids.dtype.is_none() && !IdFormat::Megatron.index_path(path).exists() {
                    guessed_type = Some(id_type);
                }
                IdReader::open_raw(path, id_type, printer.end)?
            }
        };
        if let Some(id_type) = guessed_type {
            check_not_wider(path, id_type).map_err(|error| error.in_file(path.display()))?;
        }
        let (mut ids, mut bounds) = (Vec::new(), Vec::new());
        while reader.read(&mut ids, &mut bounds)? {
            if ids.iter().any(|&id| id > printer.largest_id) {
                let mut error = printer.bad_id().in_file(path.display());
                if let Some(id_type) = guessed_type {
                    error = error.with_help(format!(
                        "if the file's ids are not {}, pass --dtype",
                        id_type.name()
                    ));
                }
                return Err(error);
            }
            printer.print(&mut ids, &mut bounds)?;
        }
        Ok(())
    }
}

/// Fails if a `.bin`, which does not record its type, seems to have a wider one than `assumed`. The
/// upper half of each such id is zero, and would silently be read as an id of its own.
fn check_not_wider(path: &Path, assumed: IdType) -> Result<()> {
    let (width, wider) =
        if assumed == IdType::Uint16 { (2, "uint32 or int64") } else { (4, "int64") };
    let mut head = Vec::new();
    File::open(path)?.take(1 << 16).read_to_end(&mut head)?;
    let is_zero = |bytes: &[u8]| bytes.iter().all(|&byte| byte == 0);
    let is_wider = head.len().is_multiple_of(2 * width)
        && head.chunks(2 * width).all(|pair| is_zero(&pair[width..]));
    if is_wider && !head.is_empty() {
        let name = assumed.name();
        let error = Error::new(ErrorKind::Invalid, format!("as {name}, every second id is 0"));
        return Err(error.with_help(format!(
            "pass --dtype {wider}, as the file was written, or --dtype {name} to read it so"
        )));
    }
    Ok(())
}

/// Decodes ids, and prints their text.
struct TextPrinter {
    tokenizer: Tokenizer,
    largest_id: u32,
    /// The id that follows each document, and is no part of it.
    end: Option<u32>,
    skips_specials: bool,
    format: TextFormat,
}

impl TextPrinter {
    /// Prints a text for each document. Document `i` has the ids from `bounds[i]` to `bounds[i + 1]`.
    fn print(&self, ids: &mut Vec<u32>, bounds: &mut [usize]) -> Result<()> {
        if let Some(end) = self.end {
            remove_ends(end, ids, bounds);
        }
        let mut out = Vec::new();
        for batch in self.tokenizer.decode_arrays(ids, bounds, self.skips_specials)? {
            for text in batch.iter() {
                match self.format {
                    TextFormat::Text => out.extend_from_slice(text),
                    TextFormat::Jsonl => {
                        out.extend_from_slice(br#"{"text":"#);
                        escape::json(text, &mut out);
                        out.push(b'}');
                    }
                }
                out.push(b'\n');
            }
            output::flush_if_full(&mut out)?;
        }
        output::flush(&mut out)
    }

    /// Prints a text for each line of ids in `files`.
    fn print_lines(&self, files: &[PathBuf]) -> Result<()> {
        let corpus =
            CorpusOptions::of(files).open(TextUnit { is_line: true, is_explicit: true })?;
        corpus.read(Reading::default(), |lines| {
            let (mut ids, mut bounds) = (Vec::new(), vec![0]);
            for (index, &line) in lines.texts.iter().enumerate() {
                self.parse_ids(line, &mut ids)
                    .map_err(|error| lines.blame(error.in_item(index)))?;
                bounds.push(ids.len());
            }
            self.print(&mut ids, &mut bounds)
        })
    }

    /// Appends the ids of a line. They may be set apart by spaces, or be a list of Python or JSON.
    fn parse_ids(&self, line: Text, ids: &mut Vec<u32>) -> Result<()> {
        let is_separator = |byte: &u8| matches!(byte, b' ' | b'\t' | b',' | b'[' | b']');
        let mut start = 0;
        for field in line.as_utf8().unwrap_or_default().split(is_separator) {
            let end = start + field.len();
            if !field.is_empty() {
                let id = parse_decimal(field).filter(|&id| id <= self.largest_id);
                ids.push(id.ok_or_else(|| self.bad_id().at(line, Place::START, start..end))?);
            }
            start = end + 1;
        }
        Ok(())
    }

    fn bad_id(&self) -> Error {
        Error::new(
            ErrorKind::Invalid,
            format!("this model's ids are the numbers from 0 to {}", self.largest_id),
        )
    }
}

/// Unlike `str::parse`, this takes bytes, and refuses a sign.
#[inline]
fn parse_decimal(digits: &[u8]) -> Option<u32> {
    let mut number = 0u32;
    for &digit in digits {
        number = number.checked_mul(10)?.checked_add(char::from(digit).to_digit(10)?)?;
    }
    Some(number)
}

/// Takes the id `end` off each document that ends with it.
fn remove_ends(end: u32, ids: &mut Vec<u32>, bounds: &mut [usize]) {
    let mut start = 0;
    let mut kept = 0;
    for bound in &mut bounds[1..] {
        let stop = *bound - usize::from(ids[start..*bound].ends_with(&[end]));
        ids.copy_within(start..stop, kept);
        kept += stop - start;
        start = *bound;
        *bound = kept;
    }
    ids.truncate(kept);
}
