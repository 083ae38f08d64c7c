//! Living inside a Python process: its forks, its exit, its signals and its collector.

pub mod calls;
pub mod collector;
pub mod fork;
pub mod interpreter;
pub mod once;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod shutdown;
pub mod signals;
