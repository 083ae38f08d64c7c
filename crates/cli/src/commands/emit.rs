//! `lexloom emit`.

use crate::destination::InputFiles;
use crate::options::grammar::{GrammarArguments, GrammarOptions};
use crate::options::lexer::LexerOptions;
use crate::{output, word_lists};
use lexloom::parser::Tables;
use lexloom::unstable::core::files::{Draft, commit, write_atomically};
use lexloom::unstable::emit::dot::DEFAULT_NODES;
use lexloom::{Error, ErrorKind, Language, Result};
use std::path::{Path, PathBuf};

/// Write rules out in another language
#[derive(clap::Args)]
pub struct Emit {
    #[command(subcommand)]
    language: OutputLanguage,
}

#[derive(clap::Subcommand)]
enum OutputLanguage {
    Dot(Dot),
    Verilog(Verilog),
    Rust(Rust),
}

/// Draw a lexer, a dictionary or the states of a grammar, for Graphviz
#[derive(clap::Args)]
#[command(after_help = "Examples:
  lexloom emit dot json | dot -Tsvg > json.svg
  lexloom emit dot --dict words.txt
  lexloom emit dot sums.lark")]
struct Dot {
    #[command(flatten)]
    lexer: LexerOptions,
    /// Take RULES as a dictionary or a word list [default: if it is a saved dictionary]
    #[arg(long)]
    dict: bool,
    #[command(flatten)]
    grammar: GrammarOptions,
    /// Cut the picture at this many nodes
    #[arg(long, value_name = "N", default_value_t = DEFAULT_NODES)]
    max_nodes: usize,
    /// Write to this file, and not to standard output
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
}

/// Write a lexer as a synthesizable core, and the image of its tables
#[derive(clap::Args)]
#[command(after_help = "Example:
  lexloom emit verilog json -o json.v")]
struct Verilog {
    #[command(flatten)]
    lexer: LexerOptions,
    /// The core. The image goes beside it, ending in .hex
    #[arg(short, long, value_name = "OUT.v", default_value = "lexloom_core.v")]
    output: PathBuf,
}

/// Write a grammar's parser as Rust code that needs no crate
#[derive(clap::Args)]
#[command(after_help = "Example:
  lexloom emit rust calc.y -o src/calc.rs")]
struct Rust {
    #[command(flatten)]
    grammar: GrammarArguments,
    /// Write to this file, and not to standard output
    #[arg(short, long, value_name = "OUT.rs")]
    output: Option<PathBuf>,
}

impl Emit {
    pub fn run(self) -> Result<()> {
        match self.language {
            OutputLanguage::Dot(command) => command.run(),
            OutputLanguage::Verilog(command) => command.run(),
            OutputLanguage::Rust(command) => command.run(),
        }
    }
}

/// Writes `text` to the file at `path`, which must be none of `inputs`, or else prints it.
fn print_or_write(text: String, path: Option<&Path>, inputs: &InputFiles) -> Result<()> {
    let Some(path) = path.filter(|path| *path != "-") else {
        inputs.prepare_standard_output()?;
        return output::flush(&mut text.into_bytes());
    };
    inputs.prepare_files(&[path])?;
    write_atomically(path, |out| Ok(out.write_all(text.as_bytes())?))
}

impl Dot {
    fn run(self) -> Result<()> {
        let source = &self.lexer.rules;
        let is_grammar = self.grammar != GrammarOptions::default()
            || source.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("lark"))
            || Language::of_file(source) != Language::Lark;
        let is_lexicon = self.dict || word_lists::is_saved_lexicon(source)?;
        let readings = [is_grammar, is_lexicon, self.lexer.has_options()];
        if readings.into_iter().filter(|&applies| applies).count() > 1 {
            let message = "the source is one of a lexer, a dictionary and a grammar, but these options are for another";
            return Err(Error::new(ErrorKind::Invalid, message).in_file(source.display()));
        }
        let mut inputs = InputFiles::new(self.lexer.files());
        let graph = if is_lexicon {
            word_lists::load(source)?.lexicon.to_dot(self.max_nodes)?
        } else if is_grammar {
            let grammar = self.grammar.builder().read_file(source)?;
            inputs.extend(grammar.sources.iter().map(|source| (&source.name).into()));
            Tables::new(&grammar)?.to_dot(&grammar, self.max_nodes)
        } else {
            self.lexer.build()?.to_dot(self.max_nodes)?
        };
        print_or_write(graph, self.output.as_deref(), &inputs)
    }
}

impl Verilog {
    fn run(self) -> Result<()> {
        let lexloom::Verilog { core, image } = self.lexer.build()?.to_verilog()?;
        let image_path = self.output.with_extension("hex");
        if image_path == self.output || self.output == *"-" {
            return Err(Error::new(
                ErrorKind::Invalid,
                "the core and its image each need a file of their own",
            ));
        }
        InputFiles::new(self.lexer.files()).prepare_files(&[&self.output, &image_path])?;
        let draft =
            |path, text: String| Draft::with(path, |out| Ok(out.write_all(text.as_bytes())?));
        commit(vec![draft(&self.output, core)?, draft(&image_path, image)?], &[])
    }
}

impl Rust {
    fn run(self) -> Result<()> {
        let locate = |error| self.grammar.locate(error);
        let grammar = self.grammar.builder().read_file(&self.grammar.path).map_err(locate)?;
        let code = lexloom::parser::to_rust(&grammar).map_err(locate)?;
        let inputs = InputFiles::new(grammar.sources.iter().map(|source| (&source.name).into()));
        print_or_write(code, self.output.as_deref(), &inputs)
    }
}
