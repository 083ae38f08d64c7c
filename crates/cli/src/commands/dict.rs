//! `lexloom dict`.

use crate::destination::InputFiles;
use crate::escape;
use crate::options::encoding::EncodingOption;
use crate::options::table::TableArguments;
use crate::output::{flush, flush_if_full};
use crate::word_lists;
use clap::{Args, Subcommand, ValueEnum};
use lexloom::corpus::{Input, WordLayout, WordList};
use lexloom::unstable::corpus::{self, InputExt, check_utf8};
use lexloom::unstable::lexicon::{FindOptions, find_keys};
use lexloom::{Error, ErrorKind, Fuzzy, KeyType, Lexicon, Place, Result, Text};
use std::ffi::OsString;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::PathBuf;

/// How many bytes `find` reads at a time.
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
    #[arg(short, long, global = true, value_enum, default_value_t = EntryFormat::Tsv)]
    format: EntryFormat,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum EntryFormat {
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
        self.task.inputs_while_printing().prepare_standard_output()?;
        let mut printer = EntryPrinter { out: Vec::new(), format: self.format };
        let result = self.task.run(&mut printer);
        // The entries before an error are printed too.
        flush(&mut printer.out).and(result)
    }
}

impl Task {
    /// The files that are read while this task prints, and so must not be its standard output.
    fn inputs_while_printing(&self) -> InputFiles {
        let standard_input = || PathBuf::from("-");
        match self {
            Self::Build { .. } => InputFiles::default(),
            Self::Get { dict, keys, .. } if keys.is_empty() => {
                InputFiles::new([dict.clone(), standard_input()])
            }
            Self::Get { dict, .. } | Self::List { dict, .. } | Self::Fuzzy { dict, .. } => {
                InputFiles::new([dict.clone()])
            }
            Self::Find { dict, file, .. } => {
                InputFiles::new([dict.clone(), file.clone().unwrap_or_else(standard_input)])
            }
        }
    }

    fn run(self, printer: &mut EntryPrinter) -> Result<()> {
        match self {
            Self::Build { files, output, layout, key, value, table, encoding, bytes } => {
                InputFiles::of_arguments(&files).prepare_files(&[&output])?;
                let list = WordList { layout, key, value, table: table.options(), is_bytes: bytes };
                let mut lexicon = Lexicon::new();
                for input in corpus::inputs(&files, encoding.encoding) {
                    word_lists::read(input, &list, &mut lexicon)?;
                }
                lexicon.save(output)
            }
            Self::Get { dict, keys, encoding } => {
                get(&Lexicon::open(dict)?, keys, corpus::inputs(&[], encoding.encoding)[0], printer)
            }
            Self::List { dict, regex: Some(regex), .. } => {
                for (key, value) in Lexicon::open(dict)?.search(&regex)? {
                    printer.add(key, value, &[])?;
                }
                Ok(())
            }
            Self::List { dict, prefix, .. } => {
                for entry in Lexicon::open(dict)?.with_prefix(prefix.as_encoded_bytes()) {
                    let (key, value) = entry?;
                    printer.add(key, value, &[])?;
                }
                Ok(())
            }
            Self::Fuzzy { dict, word, distance, transpositions } => {
                let lexicon = Lexicon::open(dict)?;
                let options = Fuzzy { distance, transpositions };
                for (key, value, distance) in lexicon.fuzzy(word.as_encoded_bytes(), options)? {
                    printer.add(&key, value, &[("distance", distance)])?;
                }
                Ok(())
            }
            Self::Find { dict, file, inside_words, encoding } => {
                let input = corpus::inputs(file.as_slice(), encoding.encoding)[0];
                find(&Lexicon::open(dict)?, input, !inside_words, printer)
            }
        }
    }
}

/// Prints those of `keys` that are present, and then fails if any was not. With no `keys`, it takes
/// one from each line of `input`.
fn get(
    lexicon: &Lexicon,
    keys: Vec<OsString>,
    input: Input,
    printer: &mut EntryPrinter,
) -> Result<()> {
    let mut first_absent = None;
    let mut absent = 0;
    let mut look_up = |key: &[u8]| {
        if let Some(value) = lexicon.get(key)? {
            return printer.add(key, value, &[]);
        }
        first_absent.get_or_insert_with(|| String::from_utf8_lossy(key).into_owned());
        absent += 1;
        Ok(())
    };
    for key in &keys {
        look_up(key.as_encoded_bytes())?;
    }
    if keys.is_empty() {
        for line in BufReader::new(open_for(lexicon, input)?).split(b'\n') {
            let line = line?;
            let key = line.trim_ascii();
            if !key.is_empty() {
                look_up(key)?;
            }
        }
    }
    let Some(key) = first_absent else { return Ok(()) };
    let others = if absent > 1 { format!(", nor {} more", absent - 1) } else { String::new() };
    Err(Error::new(ErrorKind::Invalid, format!("there is no key {key:?}{others}")))
}

/// Opens `input` as text, or as raw bytes if the lexicon's keys are bytes.
fn open_for(lexicon: &Lexicon, input: Input) -> Result<Box<dyn Read>> {
    match lexicon.key_type() {
        Some(KeyType::Bytes) => InputExt::open_bytes(&input),
        _ => Ok(Box::new(input.open()?)),
    }
}

/// Prints the keys that occur in `input`, which is searched a window at a time.
fn find(
    lexicon: &Lexicon,
    input: Input,
    whole_words: bool,
    printer: &mut EntryPrinter,
) -> Result<()> {
    let mut reader = open_for(lexicon, input)?;
    let mut window = Vec::new();
    let mut found = Vec::new();
    // The place of the window's first byte in the input.
    let mut origin = Place::START;
    loop {
        // What a search leaves undecided is searched again. Reading at least as much again keeps the
        // total time linear.
        let wanted = WINDOW.max(window.len());
        let read = reader.by_ref().take(wanted as u64).read_to_end(&mut window);
        let is_last = read.map_err(|error| input.blame(error))? < wanted;
        if lexicon.key_type() != Some(KeyType::Bytes) {
            // The window may end inside its last character, which is checked with the next window.
            let last_char = window.iter().rposition(|byte| byte & 0xC0 != 0x80);
            let end = last_char.filter(|_| !is_last).unwrap_or(window.len());
            check_utf8(&window[..end], origin).map_err(|error| input.blame(error))?;
        }
        let options = FindOptions { whole_words, is_complete: is_last };
        let done = find_keys(lexicon, Text::Utf8(&window), options, &mut found)?;
        for (start, end, value) in found.drain(..) {
            printer.add(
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

/// Formats entries into a buffer, which goes to standard output whenever it is large.
struct EntryPrinter {
    out: Vec<u8>,
    format: EntryFormat,
}

impl EntryPrinter {
    /// Adds a row with `key`, `value` and some further named numbers.
    fn add(&mut self, key: &[u8], value: i64, more: &[(&str, usize)]) -> Result<()> {
        match self.format {
            EntryFormat::Tsv => escape::cell(key, &mut self.out),
            EntryFormat::Jsonl => {
                self.out.extend_from_slice(br#"{"key":"#);
                escape::json(key, &mut self.out);
            }
        }
        self.add_number("value", value);
        for &(name, number) in more {
            self.add_number(name, number as i64);
        }
        if self.format == EntryFormat::Jsonl {
            self.out.push(b'}');
        }
        self.out.push(b'\n');
        flush_if_full(&mut self.out)
    }

    fn add_number(&mut self, name: &str, number: i64) {
        match self.format {
            EntryFormat::Tsv => self.out.push(b'\t'),
            EntryFormat::Jsonl => _ = write!(self.out, r#","{name}":"#),
        }
        self.out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
    }
}
