//! `lexloom dict`.

use crate::destination::Sources;
use crate::escape;
use crate::options::table::{EncodingOption, TableArguments};
use crate::output::{flush, flush_if_full};
use crate::word_lists;
use clap::{Args, Subcommand, ValueEnum};
use lexloom::Text;
use lexloom::corpus::{Input, WordLayout, WordList, check_utf8};
use lexloom::{Error, ErrorKind, Fuzzy, KeyType, Lexicon, Place, Result};
use std::ffi::OsString;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::PathBuf;

/// Bytes that `find` reads at a time.
const WINDOW: usize = 1 << 20;

/// Build and query a dictionary file
#[derive(Args)]
#[command(after_help = "Examples:
  lexloom dict build words.txt -o words.dict
  lexloom dict get words.dict camel")]
pub struct Dict {
    #[command(subcommand)]
    task: Task,
    /// How to print
    #[arg(short, long, global = true, value_enum, default_value_t = Format::Tsv)]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    /// Tab-separated fields
    Tsv,
    /// One JSON object a line
    Jsonl,
}

#[derive(Subcommand)]
enum Task {
    /// Make a dictionary from word lists, tables or JSON
    #[command(after_help = "Example:\n  lexloom dict build words.txt -o words.dict")]
    Build {
        /// Files to read; - or none at all for standard input
        #[arg(value_name = "FILE")]
        files: Vec<PathBuf>,
        /// The dictionary to write
        #[arg(short, long)]
        output: PathBuf,
        /// What the files hold: list, csv, tsv, key-value, value-key, hunspell or json [default: by
        /// their names, or else their lines]
        #[arg(long)]
        layout: Option<WordLayout>,
        /// The column of keys, by name or number
        #[arg(long, value_name = "COLUMN")]
        key: Option<String>,
        /// The column of values [default: with --key, keys are numbered in turn]
        #[arg(long, value_name = "COLUMN")]
        value: Option<String>,
        #[command(flatten)]
        table: TableArguments,
        #[command(flatten)]
        encoding: EncodingOption,
        /// Keep the keys as bytes, which need not be UTF-8
        #[arg(long, conflicts_with = "encoding")]
        bytes: bool,
    },
    /// Print each key and its value
    #[command(after_help = "Example:\n  lexloom dict get words.dict camel")]
    Get {
        /// A dictionary
        dict: PathBuf,
        /// Keys; with none, one on each line of standard input
        keys: Vec<OsString>,
        #[command(flatten)]
        encoding: EncodingOption,
    },
    /// Print the keys and their values, in order
    #[command(after_help = "Example:\n  lexloom dict list words.dict --prefix ca")]
    List {
        /// A dictionary
        dict: PathBuf,
        /// Only keys that start with this
        #[arg(short, long, default_value = "", hide_default_value = true)]
        prefix: OsString,
        /// Only keys that match this from end to end
        #[arg(short, long, conflicts_with = "prefix")]
        regex: Option<String>,
    },
    /// Print the key, value and distance of each key near a word, the nearest first
    #[command(after_help = "Example:\n  lexloom dict fuzzy words.dict camle -d 2")]
    Fuzzy {
        /// A dictionary
        dict: PathBuf,
        /// The word
        word: OsString,
        /// The most edits
        #[arg(short, long, default_value_t = 1)]
        distance: usize,
        /// Count swapping two neighbours as one edit
        #[arg(short, long)]
        transpositions: bool,
    },
    /// Print the key, value, start and end of each key that occurs in a text
    #[command(after_help = "Example:\n  lexloom dict find words.dict story.txt")]
    Find {
        /// A dictionary
        dict: PathBuf,
        /// The text; - or none at all for standard input
        file: Option<PathBuf>,
        /// Let keys start and end in the middle of a word
        #[arg(long)]
        inside_words: bool,
        #[command(flatten)]
        encoding: EncodingOption,
    },
}

impl Dict {
    pub fn run(self) -> Result<()> {
        self.task.queried().prepare_standard_output()?;
        let mut rows = Rows { out: Vec::new(), format: self.format };
        let result = self.task.run(&mut rows);
        flush(&mut rows.out).and(result)
    }
}

impl Task {
    /// The files that are read by a task that prints.
    fn queried(&self) -> Sources {
        let standard_input = || PathBuf::from("-");
        match self {
            Self::Build { .. } => Sources::default(),
            Self::Get { dict, keys, .. } if keys.is_empty() => {
                Sources::new([dict.clone(), standard_input()])
            }
            Self::Get { dict, .. } | Self::List { dict, .. } | Self::Fuzzy { dict, .. } => {
                Sources::new([dict.clone()])
            }
            Self::Find { dict, file, .. } => {
                Sources::new([dict.clone(), file.clone().unwrap_or_else(standard_input)])
            }
        }
    }

    fn run(self, rows: &mut Rows) -> Result<()> {
        match self {
            Self::Build { files, output, layout, key, value, table, encoding, bytes } => {
                Sources::of_arguments(&files).prepare_files(&[&output])?;
                let list = WordList { layout, key, value, table: table.options(), is_bytes: bytes };
                let mut lexicon = Lexicon::new();
                for input in Input::all(&files, encoding.encoding) {
                    word_lists::read(input, &list, &mut lexicon)?;
                }
                lexicon.save(output)
            }
            Self::Get { dict, keys, encoding } => {
                get(&Lexicon::open(dict)?, keys, Input::all(&[], encoding.encoding)[0], rows)
            }
            Self::List { dict, regex: Some(regex), .. } => Lexicon::open(dict)?
                .search(&regex)?
                .into_iter()
                .try_for_each(|(key, value)| rows.add(key, value, &[])),
            Self::List { dict, prefix, .. } => Lexicon::open(dict)?
                .with_prefix(prefix.as_encoded_bytes())
                .try_for_each(|entry| entry.and_then(|(key, value)| rows.add(key, value, &[]))),
            Self::Fuzzy { dict, word, distance, transpositions } => Lexicon::open(dict)?
                .fuzzy(word.as_encoded_bytes(), Fuzzy { distance, transpositions })?
                .into_iter()
                .try_for_each(|(key, value, distance)| {
                    rows.add(&key, value, &[("distance", distance)])
                }),
            Self::Find { dict, file, inside_words, encoding } => {
                let input = Input::all(file.as_slice(), encoding.encoding)[0];
                find(&Lexicon::open(dict)?, input, !inside_words, rows)
            }
        }
    }
}

/// Prints the keys that are present, and then fails if any is not.
fn get(lexicon: &Lexicon, keys: Vec<OsString>, input: Input, rows: &mut Rows) -> Result<()> {
    let (mut first_absent, mut absent) = (None, 0);
    let mut answer = |key: &[u8]| {
        lexicon.get(key)?.map(|value| rows.add(key, value, &[])).unwrap_or_else(|| {
            first_absent.get_or_insert_with(|| String::from_utf8_lossy(key).into_owned());
            absent += 1;
            Ok(())
        })
    };
    keys.iter().try_for_each(|key| answer(key.as_encoded_bytes()))?;
    if keys.is_empty() {
        for line in BufReader::new(open_for(lexicon, input)?).split(b'\n') {
            Some(line?.trim_ascii()).filter(|key| !key.is_empty()).map_or(Ok(()), &mut answer)?;
        }
    }
    let others = if absent > 1 { format!(", nor {} more", absent - 1) } else { String::new() };
    first_absent.map_or(Ok(()), |key| {
        Err(Error::new(ErrorKind::Invalid, format!("there is no key {key:?}{others}")))
    })
}

/// Keys that are bytes are looked for in the bytes of the input, which need not be text.
fn open_for(lexicon: &Lexicon, input: Input) -> Result<Box<dyn Read>> {
    match lexicon.key_type() {
        Some(KeyType::Bytes) => Ok(Box::new(input.open_bytes()?)),
        _ => Ok(Box::new(input.open()?)),
    }
}

fn find(lexicon: &Lexicon, input: Input, whole_words: bool, rows: &mut Rows) -> Result<()> {
    let mut reader = open_for(lexicon, input)?;
    let (mut window, mut found, mut origin) = (Vec::new(), Vec::new(), Place::START);
    loop {
        // What is left over is searched again, so reading as much again keeps the time linear.
        let wanted = WINDOW.max(window.len());
        let is_last = reader
            .by_ref()
            .take(wanted as u64)
            .read_to_end(&mut window)
            .map_err(|error| input.blame(error))?
            < wanted;
        if lexicon.key_type() != Some(KeyType::Bytes) {
            // The window may end inside a character, which is checked with the next window.
            let last = window.iter().rposition(|byte| byte & 0xC0 != 0x80).filter(|_| !is_last);
            let whole = &window[..last.unwrap_or(window.len())];
            check_utf8(whole, origin).map_err(|error| input.blame(error))?;
        }
        let done = lexicon.find_from(Text::Utf8(&window), is_last, whole_words, &mut found)?;
        for (start, end, value) in found.drain(..) {
            rows.add(
                &window[start..end],
                value,
                &[("start", origin.offset + start), ("end", origin.offset + end)],
            )?;
        }
        if is_last {
            return Ok(());
        }
        origin = origin.after(Text::Utf8(&window[..done]));
        window.drain(..done);
    }
}

struct Rows {
    out: Vec<u8>,
    format: Format,
}

impl Rows {
    fn add(&mut self, key: &[u8], value: i64, more: &[(&str, usize)]) -> Result<()> {
        let (out, mut digits) = (&mut self.out, itoa::Buffer::new());
        match self.format {
            Format::Tsv => escape::cell(key, out),
            Format::Jsonl => {
                out.extend_from_slice(br#"{"key":"#);
                escape::json(key, out);
            }
        }
        for (name, number) in [("value", value)]
            .into_iter()
            .chain(more.iter().map(|&(name, number)| (name, number as i64)))
        {
            match self.format {
                Format::Tsv => out.push(b'\t'),
                Format::Jsonl => _ = write!(out, r#","{name}":"#),
            }
            out.extend_from_slice(digits.format(number).as_bytes());
        }
        out.extend_from_slice(if self.format == Format::Tsv { b"\n" } else { b"}\n" });
        flush_if_full(out)
    }
}
