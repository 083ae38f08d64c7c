//! Removes unfinished output files (drafts) when a signal ends a command.
//!
//! Only the command line installs signal handlers. The library never does.

use lexloom::unstable::core::files;
use std::sync::Once;

/// From now on, a signal that would end the process first lets a commit finish and removes all drafts.
pub fn remove_drafts_on_signals() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        files::track_drafts();
        // If this fails, a signal leaves drafts behind as SIGKILL would, and the next run removes them.
        _ = system::install();
    });
}

pub use system::end_if_received;

#[cfg(unix)]
mod system {
    use lexloom::unstable::core::files;
    use libc::{SIGALRM, SIGHUP, SIGINT, SIGPROF, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGVTALRM};
    use libc::{SIGXCPU, SIGXFSZ, c_int};
    use signal_hook::iterator::Signals;
    use signal_hook::low_level;
    use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

    /// The signals that come from outside and end a process by default.
    const FATAL: [c_int; 11] = [
        SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ, SIGVTALRM,
        SIGPROF,
    ];

    static RECEIVED: AtomicI32 = AtomicI32::new(0);

    pub fn install() -> std::io::Result<()> {
        // A handler must not take a lock, and every other thread may be blocked on input. So a
        // thread of its own removes the drafts.
        let mut signals = Signals::new::<_, c_int>([])?;
        let handle = signals.handle();
        std::thread::Builder::new().stack_size(1 << 18).spawn(move || {
            if let Some(signal) = signals.forever().next() {
                end(signal);
            }
        })?;
        for signal in FATAL.into_iter().filter(|&signal| has_default_action(signal)) {
            handle.add_signal(signal)?;
            // Ctrl-C also ends the program that feeds us, and what it gave so far must not be
            // committed as if it were all. That cannot wait for the thread to wake.
            let record = move || {
                RECEIVED.store(signal, SeqCst);
                files::stop_commits();
            };
            // SAFETY: the action only stores to atomics, which is safe in a signal handler.
            unsafe { low_level::register(signal, record) }?;
        }
        Ok(())
    }

    /// A signal that is ignored, as under `nohup`, or that the host program handles, is left alone.
    fn has_default_action(signal: c_int) -> bool {
        // SAFETY: all zeros are a valid `sigaction`, and with no new action the call only reads.
        unsafe {
            let mut current: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut current) == 0
                && current.sa_sigaction == libc::SIG_DFL
        }
    }

    /// If a signal has arrived, ends the process with it, so that the command's status cannot hide it.
    pub fn end_if_received() {
        let signal = RECEIVED.load(SeqCst);
        if signal != 0 {
            end(signal);
        }
    }

    fn end(signal: c_int) {
        files::remove_drafts();
        // A shell stops a script only if the command died of the signal itself.
        _ = low_level::emulate_default_handler(signal);
        low_level::exit(128 + signal);
    }
}

#[cfg(not(unix))]
mod system {
    /// The status with which Windows ends a program on Ctrl-C.
    const STATUS_CONTROL_C_EXIT: u32 = 0xC000_013A;

    pub fn install() -> Result<(), ctrlc::Error> {
        ctrlc::set_handler(|| {
            lexloom::unstable::core::files::remove_drafts();
            std::process::exit(STATUS_CONTROL_C_EXIT as i32);
        })
    }

    pub fn end_if_received() {}
}
