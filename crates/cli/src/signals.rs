//! Removing drafts when a signal ends a command. Only the command line sets handlers.

use lexloom::unstable::core::files;
use std::sync::Once;

/// From now on, a signal that would end the process first lets a commit finish and removes all drafts.
pub fn remove_drafts_on_signals() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        files::track_drafts();
        // Without handlers a signal acts as a kill does, and the next run clears up.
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
        // A handler may take no lock, so a thread does the work. The others may be waiting for input.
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
            let note = move || {
                RECEIVED.store(signal, SeqCst);
                files::stop_commits();
            };
            // SAFETY: the action only stores to atomics, which is safe in a signal handler.
            unsafe { low_level::register(signal, note) }?;
        }
        Ok(())
    }

    /// A signal that is ignored, as under `nohup`, or that the program around us handles, stays so.
    fn has_default_action(signal: c_int) -> bool {
        // SAFETY: all zeros are a valid `sigaction`, and with no new action the call only reads.
        unsafe {
            let mut current: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut current) == 0
                && current.sa_sigaction == libc::SIG_DFL
        }
    }

    /// Ends the process by a signal that has come, so that the command's own outcome never hides it.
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
