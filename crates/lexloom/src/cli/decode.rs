//! `lexloom decode`.

use super::corpus::{CorpusOptions, Reading, TextUnit};
use super::model::Model;
use super::output;
use crate::{Error, ErrorKind, Place, Result, Text, Tokenizer};
use lexloom_corpus::npy;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

/// The ids that are decoded at a time.
const BATCH: usize = 1 << 20;

/// Turn token ids back into text, a line for each document
#[derive(clap::Args)]
#[command(after_help = "Examples:
  echo 7592 2088 | lexloom decode tokenizer.json
  lexloom decode spiece.model ids.npy")]
pub struct Decode {
    #[command(flatten)]
    model: Model,
    /// Lines of ids, or the .npy files that encode wrote; - or none at all for standard input
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Print special tokens, such as [CLS], too
    #[arg(long)]
    special_tokens: bool,
}

impl Decode {
    pub fn run(self) -> Result<()> {
        let tokenizer = self.model.load()?;
        let end = tokenizer
            .vocabulary()
            .map(|(_, id)| id)
            .chain(tokenizer.added_tokens().map(|(id, _)| id))
            .max();
        let printer =
            Printer { tokenizer, last_id: end.unwrap_or(0), skips_specials: !self.special_tokens };
        if self.files.is_empty() {
            return printer.print_lines(&[]);
        }
        // `*.npy` names the bounds too.
        let bounds: HashSet<_> = self.files.iter().map(|ids| npy::bounds_path(ids)).collect();
        self.files.iter().filter(|path| !bounds.contains(*path)).try_for_each(|path| {
            match path.extension().is_some_and(|extension| extension == "npy") {
                true => printer.print_array(path),
                false if path.is_dir() => {
                    let error = Error::new(ErrorKind::Invalid, "name the shards, not their folder");
                    Err(error.in_file(path.display()))
                }
                false => printer.print_lines(std::slice::from_ref(path)),
            }
        })
    }
}

struct Printer {
    tokenizer: Tokenizer,
    last_id: u32,
    skips_specials: bool,
}

impl Printer {
    fn print(&self, ids: &[u32], bounds: &[usize]) -> Result<()> {
        let mut out = Vec::new();
        for batch in
            self.tokenizer.decode_arrays(ids, bounds, self.skips_specials, &mut || false)?
        {
            batch.iter().for_each(|text| {
                [text, b"\n"].into_iter().for_each(|part| out.extend_from_slice(part))
            });
            output::flush_if_full(&mut out)?;
        }
        output::flush(&mut out)
    }

    fn print_lines(&self, files: &[PathBuf]) -> Result<()> {
        let corpus = CorpusOptions::of(files).find(TextUnit { is_line: true, is_chosen: true })?;
        corpus.read(Reading::default(), |lines| {
            let (mut ids, mut bounds) = (Vec::new(), vec![0]);
            for &line in lines.texts {
                self.parse(line, &mut ids).map_err(|error| {
                    lines.blame(error, |line| self.parse(line, &mut Vec::new()))
                })?;
                bounds.push(ids.len());
            }
            self.print(&ids, &bounds)
        })
    }

    /// Reads ids as they are typed, or as Python and JSON print a list.
    fn parse(&self, line: Text, ids: &mut Vec<u32>) -> Result<()> {
        let mut start = 0;
        for field in line
            .as_utf8()
            .unwrap_or_default()
            .split(|byte| matches!(byte, b' ' | b'\t' | b',' | b'[' | b']'))
        {
            let digit = |id: u32, &byte: &u8| {
                id.checked_mul(10)?.checked_add(char::from(byte).to_digit(10)?)
            };
            match field.iter().try_fold(0, digit).filter(|&id| id <= self.last_id) {
                _ if field.is_empty() => {}
                Some(id) => ids.push(id),
                None => {
                    return Err(self.bad_id().at(line, Place::START, start..start + field.len()));
                }
            }
            start += field.len() + 1;
        }
        Ok(())
    }

    fn bad_id(&self) -> Error {
        Error::new(
            ErrorKind::Invalid,
            format!("this model's ids are the numbers from 0 to {}", self.last_id),
        )
    }

    fn print_array(&self, path: &Path) -> Result<()> {
        let (mut ids, mut ends) =
            (npy::Reader::open(path)?, npy::Reader::open(&npy::bounds_path(path))?);
        let (mut bounds, mut some) = (Vec::<usize>::new(), Vec::new());
        ends.read(ends.left.min(1), &mut bounds)?;
        let mut is_sound = bounds == [0];
        while is_sound && ends.left > 0 {
            bounds.drain(..bounds.len() - 1);
            while ends.left > 0
                && bounds[bounds.len() - 1].saturating_sub(bounds[0]) + bounds.len() < BATCH
            {
                ends.read(1, &mut bounds)?;
            }
            is_sound = bounds.is_sorted();
            if is_sound {
                some.clear();
                ids.read(bounds[bounds.len() - 1] - bounds[0], &mut some)?;
                if some.iter().any(|&id: &u32| id > self.last_id) {
                    return Err(self.bad_id().in_file(path.display()));
                }
                self.print(&some, &Vec::from_iter(bounds.iter().map(|bound| bound - bounds[0])))?;
            }
        }
        if is_sound && ids.left == 0 {
            Ok(())
        } else {
            Err(ends.refuse("the bounds must rise from 0 to the number of ids"))
        }
    }
}
