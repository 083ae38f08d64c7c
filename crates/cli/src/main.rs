//! The `lexloom` command.

use lexloom::unstable::core::memory::AllocatorWithReserve;

#[global_allocator]
static ALLOCATOR: AllocatorWithReserve = AllocatorWithReserve;

fn main() -> std::process::ExitCode {
    lexloom_cli::run(std::env::args_os()).into()
}
