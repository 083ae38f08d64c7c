//! The `lexloom` command, as a function, so that the Python package can offer it too.
//!
//! ```
//! let status = lexloom_cli::run(["lexloom", "--version"].map(Into::into));
//! assert_eq!(status, 0);
//! ```
//!
//! [`run`] is meant to be all that a process does: it may install signal handlers, change the
//! allocator's settings, and exit when memory runs out. Libraries should use the `lexloom` crate.

mod ambiguities;
mod commands;
mod destination;
mod escape;
mod heap;
mod hub;
mod options;
mod output;
mod progress;
mod shards;
mod signals;
mod token_formats;
mod word_lists;

use clap::{CommandFactory, Parser, Subcommand};
use commands::{check, count, decode, dict, emit, encode, lex, parse, sort};
use lexloom::ErrorKind;
use lexloom::unstable::core::memory::AllocatorWithReserve;
use std::ffi::OsString;
use std::io::Write;

/// A text engine that takes its rules at run time.
#[derive(Parser)]
#[command(name = "lexloom", bin_name = "lexloom", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Use at most this many threads [default: LEXLOOM_THREADS, or one for each core]
    #[arg(long, global = true, value_name = "N")]
    threads: Option<usize>,
}

#[derive(Subcommand)]
enum Command {
    Lex(lex::Lex),
    Dict(dict::Dict),
    Sort(sort::Sort),
    Count(count::Count),
    Encode(encode::Encode),
    Decode(decode::Decode),
    Emit(emit::Emit),
    Parse(parse::Parse),
    Check(check::Check),
    /// Print a shell's completions for this command
    #[command(after_help = "Example:
  source <(lexloom completions bash)")]
    Completions {
        shell: clap_complete::Shell,
    },
}

/// Runs a command line, given with the program's name first, and returns its exit status: 0 for
/// success, 1 for bad input, and 2 for a bad command line.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let arguments = match Arguments::try_parse_from(arguments) {
        Ok(arguments) => arguments,
        Err(error) => {
            _ = error.print();
            // `--help` and `--version` also arrive here, and print to standard output.
            return if error.use_stderr() { 2 } else { 0 };
        }
    };
    AllocatorWithReserve::exit_on_failure(exit_out_of_memory);
    if let Some(threads) = arguments.threads {
        lexloom::set_threads(threads);
    }
    let result = lexloom::catch_out_of_memory(|| run_command(arguments.command)).flatten();
    signals::end_if_received();
    match result {
        Ok(()) => 0,
        // The reader of our output has all that it wants, as with `| head`.
        Err(error) if error.kind() == ErrorKind::Io(std::io::ErrorKind::BrokenPipe) => 0,
        Err(error) => {
            output::print_error(&error);
            1
        }
    }
}

fn run_command(command: Command) -> lexloom::Result<()> {
    match command {
        Command::Lex(command) => command.run(),
        Command::Dict(command) => command.run(),
        Command::Count(command) => command.run(),
        Command::Encode(command) => command.run(),
        Command::Decode(command) => command.run(),
        Command::Emit(command) => command.run(),
        Command::Parse(command) => command.run(),
        Command::Check(command) => command.run(),
        Command::Sort(command) => command.run(),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "lexloom", &mut script);
            output::flush(&mut script)
        }
    }
}

/// Ends the command when an allocation fails that cannot become an error, as in another library.
fn exit_out_of_memory() -> ! {
    lexloom::unstable::core::files::remove_drafts();
    _ = std::io::stderr().write_all(b"error: out of memory\n");
    std::process::exit(1)
}
