//! What native code needs in order to run inside a Python process: the handling of long calls,
//! signals, forks, the exit, a lack of memory and the cyclic collector.

pub mod calls;
pub mod collector;
pub mod fork;
pub mod interpreter;
pub mod memory;
pub mod once;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod shutdown;
pub mod signals;
mod worker;
