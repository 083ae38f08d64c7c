//! `lexloom encode`.

use super::corpus::{Corpus, CorpusOptions, Position, Reading, TextUnit};
use super::model::Model;
use super::output;
use crate::{Arrays, EncodeOptions, Error, ErrorKind, Result, Text, Tokenizer};
use lexloom_core::files::write_atomically;
use lexloom_corpus::Input;
use lexloom_corpus::ahead::Ahead;
use lexloom_corpus::npy;
use lexloom_corpus::shards::{self, Shards};
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Turn each line or record of text into a model's token ids
#[derive(clap::Args, serde::Serialize)]
#[command(after_help = "Examples:
  lexloom encode tokenizer.json notes.txt
  lexloom encode --whole spiece.model books/ -o ids.npy
  lexloom encode tokenizer.json crawl/*.jsonl.zst --column body --shard-size 500M -o ids/")]
pub struct Encode {
    #[command(flatten)]
    #[serde(flatten)]
    model: Model,
    #[command(flatten)]
    #[serde(flatten)]
    corpus: CorpusOptions,
    /// Write to this file. OUT.npy gets a flat array, and OUT.bounds.npy the documents' bounds
    #[arg(short, long, value_name = "OUT")]
    #[serde(skip)]
    output: Option<PathBuf>,
    /// Make OUT a folder, with arrays for about this much text each. The same command resumes
    #[arg(long, value_name = "SIZE", value_parser = shards::size, requires = "output")]
    shard_size: Option<usize>,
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

/// The ids of some documents.
#[derive(Default)]
struct Batch {
    arrays: Arrays,
    last: Position,
    ends_shard: bool,
}

impl Encode {
    pub fn run(self) -> Result<()> {
        let tokenizer = self.model.load_to_encode(self.allow_special)?;
        let corpus = self.corpus.find(TextUnit { is_line: !self.whole, is_chosen: self.whole })?;
        let start = |reading| self.start(tokenizer, Arc::clone(&corpus), reading);
        let Some(path) = self.output.as_deref().filter(|path| *path != "-") else {
            if self.shard_size.is_some() {
                return Err(Error::new(ErrorKind::Invalid, "shards need a folder"));
            }
            let shows_progress = !std::io::stdout().is_terminal();
            let batches = start(Reading { shows_progress, ..Reading::default() })?;
            return write_text(batches, output::flush);
        };
        let inputs = [corpus.files.clone(), vec![self.model.file()]].concat();
        Input::protect_folders(&self.corpus.files, path)?;
        if let Some(size) = self.shard_size {
            let shards = Shards::open(path, "npy", &self, inputs)?;
            return write_shards(shards, |shards| start(shards.reading(size)));
        }
        Input::protect(&inputs, path)?;
        let reading = Reading { shows_progress: true, ..Reading::default() };
        match path.extension().and_then(|ending| ending.to_str()) {
            Some(ending @ ("npz" | "gz" | "zst" | "parquet" | "arrow")) => {
                let message = format!("ids are written as text or as .npy, not .{ending}");
                Err(Error::new(ErrorKind::Invalid, message).in_file(path.display()))
            }
            Some("npy") => {
                Input::protect(&inputs, &npy::bounds_path(path))?;
                let mut batches = start(reading)?;
                batches.next()?;
                write_arrays(&mut batches, path).map(drop)
            }
            _ => write_atomically(path, |out| {
                write_text(start(reading)?, |text| Ok(out.write_all(text)?))
            }),
        }
    }

    fn start(
        &self,
        tokenizer: Tokenizer,
        corpus: Arc<Corpus>,
        reading: Reading,
    ) -> Result<Ahead<Batch>> {
        let options =
            EncodeOptions { add_special_tokens: !self.no_special_tokens, ..Default::default() };
        Ahead::new(move |handover| {
            let alone =
                |text: Text| tokenizer.encode_arrays(&[text], options, &mut || false).map(drop);
            corpus.read(reading, |documents| {
                let Batch { arrays, last, ends_shard } = &mut handover.item;
                (*last, *ends_shard) = (documents.last(), documents.ends_shard);
                tokenizer
                    .fill_arrays(documents.texts, options, arrays, &mut || false)
                    .map_err(|error| documents.blame(error, alone))?;
                handover.pass()
            })
        })
    }
}

fn write_shards(
    mut shards: Shards,
    start: impl FnOnce(&Shards) -> Result<Ahead<Batch>>,
) -> Result<()> {
    shards.expect(|path| [npy::bounds_path(&path), path])?;
    if shards.is_complete() {
        return Ok(());
    }
    let mut batches = start(&shards)?;
    while batches.next()?.is_some() {
        let (documents, last) = write_arrays(&mut batches, &shards.path(shards.len()))?;
        shards.add(documents, last)?;
    }
    shards.complete()
}

/// Writes from the current batch to the end of its shard, and gives the number of documents and
/// the last. The ids are written inside the draft of the bounds, so that neither replaces an old
/// file unless both could be written.
fn write_arrays(batches: &mut Ahead<Batch>, path: &Path) -> Result<(usize, Position)> {
    let mut written = (0, Position::default());
    write_atomically(&npy::bounds_path(path), |bounds| {
        write_atomically(path, |ids| {
            let (mut ids, mut bounds) = (npy::Writer::new(ids)?, npy::Writer::new(bounds)?);
            bounds.extend(&[0i64])?;
            while let Some(Batch { arrays, last, ends_shard }) = batches.current() {
                let ends = arrays.bounds[1..].iter().map(|end| (ids.len + end) as i64);
                bounds.extend(&Vec::from_iter(ends))?;
                ids.extend(&arrays.ids)?;
                written = (bounds.len - 1, *last);
                if *ends_shard {
                    break;
                }
                batches.next()?;
            }
            bounds.finish().and_then(|()| ids.finish())
        })
    })?;
    Ok(written)
}

/// A line of ids for each document.
fn write_text(
    mut batches: Ahead<Batch>,
    mut write: impl FnMut(&mut Vec<u8>) -> Result<()>,
) -> Result<()> {
    let (mut text, mut digits) = (Vec::new(), itoa::Buffer::new());
    while let Some(Batch { arrays, .. }) = batches.next()? {
        text.clear();
        for ids in arrays.bounds.windows(2).map(|pair| &arrays.ids[pair[0]..pair[1]]) {
            for &id in ids {
                text.extend_from_slice(digits.format(id).as_bytes());
                text.push(b' ');
            }
            text.truncate(text.len() - usize::from(!ids.is_empty()));
            text.push(b'\n');
        }
        write(&mut text)?;
    }
    Ok(())
}
