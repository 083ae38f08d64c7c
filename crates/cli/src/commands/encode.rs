//! `lexloom encode`.

use crate::destination::{InputFiles, refuse_endings};
use crate::options::corpus::{CorpusOptions, TextUnit};
use crate::options::ids::IdOptions;
use crate::options::model::Model;
use crate::{output, shards};
use lexloom::corpus::write::{IdFormat, IdWriter, commit};
use lexloom::corpus::{Corpus, Documents, Position, Reading};
use lexloom::unstable::core::files::write_atomically;
use lexloom::unstable::corpus::BackgroundStage;
use lexloom::unstable::corpus::shards::{Shards, parse_size};
use lexloom::{Arrays, EncodeOptions, Error, ErrorKind, Result, Tokenizer};
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Turn each line or record of text into a model's token ids
#[derive(clap::Args, serde::Serialize)]
#[command(after_help = "Examples:
  lexloom encode tokenizer.json notes.txt
  lexloom encode --whole spiece.model books/ -o ids.npy
  lexloom encode openai-community/gpt2 crawl.jsonl.zst --end '<|endoftext|>' -o train.bin
  lexloom encode tokenizer.json crawl/*.jsonl.zst --column body --shard-size 500M -o ids/")]
pub struct Encode {
    #[command(flatten)]
    #[serde(flatten)]
    model: Model,
    #[command(flatten)]
    #[serde(flatten)]
    corpus: CorpusOptions,
    /// Write to this file. OUT.bin gets raw ids. OUT.npy gets a flat array, and OUT.bounds.npy the
    /// documents' bounds
    #[arg(short, long, value_name = "OUT")]
    #[serde(skip)]
    output: Option<PathBuf>,
    #[command(flatten)]
    #[serde(flatten)]
    ids: IdOptions,
    /// Beside OUT.bin, write the OUT.idx that Megatron reads
    #[arg(long, requires = "output")]
    megatron: bool,
    /// Make OUT a folder, with arrays for about this much text each. The same command resumes
    #[arg(long, value_name = "SIZE", value_parser = parse_size, requires = "output")]
    shard_size: Option<usize>,
    /// Only print the number of tokens
    #[arg(long, conflicts_with_all = ["output", "dtype"])]
    #[serde(skip)]
    count: bool,
    /// Take each file, not each line, as one document of plain text
    #[arg(short, long)]
    whole: bool,
    /// Leave out the tokens that the model puts around a text, such as [CLS]
    #[arg(long)]
    no_special_tokens: bool,
    /// Let a text that spells a special token, such as <|endoftext|>, become that token
    #[arg(long)]
    allow_special: bool,
}

impl Encode {
    pub fn run(mut self) -> Result<()> {
        self.model.locate()?;
        let tokenizer = self.model.load_to_encode(self.allow_special)?;
        let end = self.ids.end_id(&tokenizer)?;
        let mut options = EncodeOptions::default();
        options.add_special_tokens = !self.no_special_tokens;
        options.end = end;
        let corpus =
            self.corpus.open(TextUnit { is_line: !self.whole, is_explicit: self.whole })?;
        let files = corpus.files.iter().cloned().chain(self.model.files());
        let inputs = InputFiles::new(files).with_folders(&self.corpus.files);
        let encoder = Encoder { tokenizer, options, corpus };

        if self.count {
            inputs.prepare_standard_output()?;
            return print_count(encoder);
        }
        let path = self.output.as_deref().unwrap_or(Path::new("-"));
        if let Some(size) = self.shard_size {
            return self.write_shards(encoder, inputs, path, size);
        }
        let format = IdFormat::of_ending(path);
        if self.megatron {
            if format != Some(IdFormat::Raw) {
                return Err(invalid("--megatron needs an output that ends in .bin"));
            }
            return self.write_array(encoder, &inputs, path, IdFormat::Megatron);
        }
        if let Some(format) = format {
            return self.write_array(encoder, &inputs, path, format);
        }
        if self.ids.dtype.is_some() {
            return Err(invalid("--dtype needs an output that ends in .bin or .npy"));
        }
        write_text(encoder, &inputs, path)
    }

    fn write_array(
        &self,
        encoder: Encoder,
        inputs: &InputFiles,
        path: &Path,
        format: IdFormat,
    ) -> Result<()> {
        let id_type = format.id_type(self.ids.dtype, encoder.tokenizer.largest_id())?;
        let index = format.index_path(path);
        let obsolete = format.obsolete(path);
        // Raw ids have no index, so a file of that name which is not Megatron's is left alone.
        if format == IdFormat::Raw && obsolete.is_none() {
            inputs.prepare_files(&[path])?;
        } else {
            inputs.prepare_files(&[path, &index])?;
        }
        let mut writer = IdWriter::create(path, format, id_type)?;
        let reading = Reading { shows_progress: true, ..Reading::default() };
        encoder.corpus.read(reading, |documents| encoder.write(documents, &mut writer))?;
        commit(writer.finish()?, obsolete.as_slice())?;
        Ok(())
    }

    fn write_shards(
        &self,
        encoder: Encoder,
        inputs: InputFiles,
        folder: &Path,
        size: usize,
    ) -> Result<()> {
        let format = if self.megatron { IdFormat::Megatron } else { IdFormat::Npy };
        let id_type = format.id_type(self.ids.dtype, encoder.tokenizer.largest_id())?;
        let mut first_release = self.model.first_release(&encoder.tokenizer);
        first_release.document_files = encoder.corpus.files.len();
        let mut shards = shards::open(folder, format.ending(), self, inputs, &first_release)?;
        if shards.is_complete() {
            return Ok(());
        }
        // The writer of a shard that has some documents, and room for more.
        let mut unfinished = None;
        let mut last = Position::default();
        encoder.corpus.read(shards.reading(size), |documents| {
            let mut writer = match unfinished.take() {
                Some(writer) => writer,
                None => IdWriter::create(&shards.path(shards.len()), format, id_type)?,
            };
            encoder.write(documents, &mut writer)?;
            last = documents.last();
            if documents.ends_shard {
                return add_shard(&mut shards, writer, last);
            }
            unfinished = Some(writer);
            Ok(())
        })?;
        if let Some(writer) = unfinished {
            add_shard(&mut shards, writer, last)?;
        }
        shards.complete(Vec::new())
    }
}

fn add_shard(shards: &mut Shards, writer: IdWriter, last: Position) -> Result<()> {
    let documents = writer.documents();
    shards.add(documents, last, commit(writer.finish()?, &[])?)
}

fn invalid(message: &str) -> Error {
    Error::new(ErrorKind::Invalid, message)
}

/// A tokenizer with the documents that it is to encode.
struct Encoder {
    tokenizer: Tokenizer,
    options: EncodeOptions,
    corpus: Arc<Corpus>,
}

impl Encoder {
    /// Hands the ids of `documents` to `take`, some at a time.
    fn stream(
        &self,
        documents: &Documents,
        take: impl FnMut(&Arrays) -> Result<()> + Send,
    ) -> Result<()> {
        self.tokenizer
            .stream_arrays(documents.texts, self.options, take)
            .map_err(|error| self.locate(error, documents))
    }

    /// Writes the ids of `documents`. Each thread puts its ids straight into the file's buffer.
    fn write(&self, documents: &Documents, writer: &mut IdWriter) -> Result<()> {
        self.stream(documents, |arrays| writer.extend(&arrays.ids, &arrays.bounds))
    }

    /// Reads and tokenizes on other threads, a batch ahead of the caller.
    fn encode_ahead(self, reading: Reading) -> Result<BackgroundStage<Arrays>> {
        BackgroundStage::new(move |handover| {
            self.corpus.read(reading, |documents| {
                self.tokenizer
                    .fill_arrays(documents.texts, self.options, &mut handover.item)
                    .map_err(|error| self.locate(error, documents))?;
                handover.pass()
            })
        })
    }

    /// Adds the file and the line of the document that caused `error`.
    fn locate(&self, error: Error, documents: &Documents) -> Error {
        if error.item().is_some() || matches!(error.kind(), ErrorKind::Io(_)) {
            return documents.blame(error);
        }
        // A model takes the words of many documents at once, and cannot say whose word it failed on.
        for (index, &text) in documents.texts.iter().enumerate() {
            if let Err(error) = self.tokenizer.encode_arrays(&[text], self.options) {
                return documents.blame(error.in_item(index));
            }
        }
        error
    }
}

fn print_count(encoder: Encoder) -> Result<()> {
    let mut tokens = 0u64;
    encoder.corpus.read(Reading { shows_progress: true, ..Reading::default() }, |documents| {
        encoder.stream(documents, |arrays| {
            tokens += arrays.ids.len() as u64;
            Ok(())
        })
    })?;
    output::flush(&mut format!("{tokens}\n").into_bytes())
}

fn write_text(encoder: Encoder, inputs: &InputFiles, path: &Path) -> Result<()> {
    if path == "-" {
        inputs.prepare_standard_output()?;
        let shows_progress = !std::io::stdout().is_terminal();
        let batches = encoder.encode_ahead(Reading { shows_progress, ..Reading::default() })?;
        return write_lines(batches, output::flush);
    }
    refuse_endings(path, &["npz"], "ids are written as text, .bin or .npy")?;
    inputs.prepare_files(&[path])?;
    write_atomically(path, |out| {
        let batches =
            encoder.encode_ahead(Reading { shows_progress: true, ..Reading::default() })?;
        write_lines(batches, |text| Ok(out.write_all(text)?))
    })
}

/// Formats a line of ids for each document, and passes the lines of each batch to `write`.
fn write_lines(
    mut batches: BackgroundStage<Arrays>,
    mut write: impl FnMut(&mut Vec<u8>) -> Result<()>,
) -> Result<()> {
    let (mut text, mut digits) = (Vec::new(), itoa::Buffer::new());
    while let Some(arrays) = batches.next()? {
        text.clear();
        for ids in arrays.bounds.windows(2).map(|pair| &arrays.ids[pair[0]..pair[1]]) {
            for &id in ids {
                text.extend_from_slice(digits.format(id).as_bytes());
                text.push(b' ');
            }
            if !ids.is_empty() {
                text.pop();
            }
            text.push(b'\n');
        }
        write(&mut text)?;
    }
    Ok(())
}
