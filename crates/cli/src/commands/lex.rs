//! `lexloom lex`.

use crate::destination::InputFiles;
use crate::options::encoding::EncodingOption;
use crate::options::lexer::LexerOptions;
use crate::token_formats::{TokenFormat, TokenPrinter};
use anstream::{AutoStream, ColorChoice};
use lexloom::corpus::Input;
use lexloom::unstable::corpus;
use lexloom::{Lexer, Result};
use std::io;
use std::path::PathBuf;

/// How many tokens are formatted between two writes.
const TOKENS_PER_WRITE: usize = 2048;

/// Split text into tokens
#[derive(clap::Args)]
#[command(after_help = "Examples:
  lexloom lex words README.md
  lexloom lex json data.json --format jsonl
  lexloom lex my-rules.lex --count < input.txt
  lexloom lex -e '(\\s+)|([a-z]+)|(.+)' input.txt")]
pub struct Lex {
    #[command(flatten)]
    lexer: LexerOptions,
    /// Files to read; - or none at all for standard input
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    encoding: EncodingOption,
    /// Print how many tokens have each name, over all files
    #[arg(short, long)]
    count: bool,
    /// How to print
    #[arg(short, long, value_enum, default_value_t = TokenFormat::View)]
    format: TokenFormat,
}

impl Lex {
    pub fn run(self) -> Result<()> {
        InputFiles::of_arguments(&self.files).prepare_standard_output()?;
        let lexer = self.lexer.build()?;
        let inputs = corpus::inputs(&self.files, self.encoding.encoding);
        let has_colour = AutoStream::choice(&io::stdout()) != ColorChoice::Never;
        let mut printer = TokenPrinter::new(self.format, has_colour);
        if self.count {
            printer.add_counts(&count_tokens(&lexer, &inputs)?);
            return printer.flush();
        }
        let shows_file_names = inputs.len() > 1;
        printer.add_header(shows_file_names);
        for input in &inputs {
            printer.start_input(&lexer, shows_file_names.then(|| input.name()).as_deref());
            // The tokens before an error are printed too.
            let result = print_tokens(&lexer, input, &mut printer);
            printer.align_pending_rows();
            printer.flush()?;
            result?;
        }
        Ok(())
    }
}

fn print_tokens(lexer: &Lexer, input: &Input, printer: &mut TokenPrinter) -> Result<()> {
    let mut stream = lexer.stream(input.open()?);
    while let Some(tokens) = stream.next_batch().map_err(|error| input.blame(error))? {
        for first in (0..tokens.len()).step_by(TOKENS_PER_WRITE) {
            printer.add_tokens(&tokens, first..tokens.len().min(first + TOKENS_PER_WRITE));
            printer.flush()?;
        }
        // The next line may be a long time coming, as from `tail -f`, so this one is shown now.
        if tokens.text().ends_with(b"\n") {
            printer.align_pending_rows();
            printer.flush()?;
        }
    }
    Ok(())
}

/// How many tokens have each name, over all `inputs`.
fn count_tokens<'a>(lexer: &'a Lexer, inputs: &[Input]) -> Result<Vec<(&'a str, u64)>> {
    let mut totals: Vec<(&str, u64)> = Vec::new();
    for input in inputs {
        let counts = lexer.stream(input.open()?).count().map_err(|error| input.blame(error))?;
        for (name, count) in counts {
            match totals.iter_mut().find(|(known, _)| *known == name) {
                Some((_, total)) => *total += count,
                None => totals.push((name, count)),
            }
        }
    }
    Ok(totals)
}
