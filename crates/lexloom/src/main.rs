//! The `lexloom` command.

fn main() -> std::process::ExitCode {
    lexloom::cli::run(std::env::args_os()).into()
}
