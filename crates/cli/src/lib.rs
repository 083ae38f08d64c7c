//! The command line, as a function, so that the Python package can offer it too.

mod commands;
mod destination;
mod escape;
mod heap;
mod hub;
mod options;
mod output;
mod shards;
mod signals;
mod token_formats;
mod word_lists;

use anstyle::AnsiColor;
use clap::{CommandFactory, Parser, Subcommand};
use commands::{check, count, decode, dict, emit, encode, lex, parse, sort};
use lexloom::unstable::core::memory::AllocatorWithReserve;
use lexloom::{Error, ErrorKind};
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
            return if error.use_stderr() { 2 } else { 0 };
        }
    };
    AllocatorWithReserve::exit_on_failure(exit_out_of_memory);
    arguments.threads.into_iter().for_each(lexloom::set_threads);
    let result = lexloom::catch_out_of_memory(|| run_command(arguments.command)).flatten();
    signals::end_if_received();
    result.map_or_else(|error| report(&error), |()| 0)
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

fn report(error: &Error) -> u8 {
    // Whoever reads our output has all that they want, as with `| head`.
    if error.kind() == ErrorKind::Io(std::io::ErrorKind::BrokenPipe) {
        return 0;
    }
    let style = AnsiColor::Red.on_default().bold();
    _ = writeln!(anstream::stderr(), "{style}error{style:#}: {error}");
    1
}
