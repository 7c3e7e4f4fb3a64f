//! Cleaning up when a signal ends the command. A signal that the command's parent ignores stays ignored,
//! except that a recording can always be stopped.

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::{Handle, Signals};
use std::ffi::c_int;
use std::io;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Once, OnceLock};

/// The default of 2 MiB would count against `ulimit -d`.
const SIGNAL_THREAD_STACK: usize = 128 << 10;

static LISTENER: OnceLock<Handle> = OnceLock::new();
/// Whether a [`StopRequests`] exists.
static IS_DIVERTED: AtomicBool = AtomicBool::new(false);
static DIVERTED_SIGNALS: AtomicUsize = AtomicUsize::new(0);

/// Starts the thread that calls `clean_up` on a caught signal, and then lets the signal end the command.
/// What `clean_up` returns is held to the end. No signal is caught until [`catch_interrupts`] is called.
pub fn listen<T: 'static>(clean_up: fn() -> T) -> io::Result<()> {
    // With a handler, passing `ulimit -f` is an error like a full disk, instead of the end.
    signal_hook::flag::register(SIGXFSZ, std::sync::Arc::default())?;
    let mut signals = Signals::new(std::iter::empty::<c_int>())?;
    LISTENER.get_or_init(|| signals.handle());
    std::thread::Builder::new().stack_size(SIGNAL_THREAD_STACK).spawn(move || {
        for signal in signals.forever() {
            if IS_DIVERTED.load(Ordering::SeqCst) {
                DIVERTED_SIGNALS.fetch_add(1, Ordering::SeqCst);
                continue;
            }
            let _held = clean_up();
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    })?;
    Ok(())
}

/// Catches SIGINT and SIGTERM from here on, unless they are ignored. Finding that out takes a
/// millisecond or two, so it is left until there is something to clean up.
pub fn catch_interrupts() {
    static CAUGHT: Once = Once::new();
    let Some(listener) = LISTENER.get() else { return };
    CAUGHT.call_once(|| {
        for signal in [SIGINT, SIGTERM] {
            if !is_ignored(signal) {
                // This fails only for a signal that cannot be caught, and these two can.
                let _ = listener.add_signal(signal);
            }
        }
    });
}

/// While this exists, the signals that would end the command are only counted.
pub struct StopRequests(());

impl StopRequests {
    pub fn divert() -> io::Result<Self> {
        let listener = LISTENER.get().ok_or_else(|| io::Error::other("nothing listens for signals"))?;
        IS_DIVERTED.store(true, Ordering::SeqCst);
        let requests = Self(());
        // A script's background jobs ignore SIGINT, and yet that is how a script stops pmcstat.
        listener.add_signal(SIGINT)?;
        listener.add_signal(SIGQUIT)?;
        for signal in [SIGTERM, SIGHUP] {
            if !is_ignored(signal) {
                listener.add_signal(signal)?;
            }
        }
        Ok(requests)
    }

    pub fn count(&self) -> usize {
        DIVERTED_SIGNALS.load(Ordering::SeqCst)
    }
}

impl Drop for StopRequests {
    fn drop(&mut self) {
        IS_DIVERTED.store(false, Ordering::SeqCst);
    }
}

/// Asking `sigaction` needs unsafe code. But a child inherits the signals that are ignored, so a shell
/// that sends itself the signal survives only if it is one of those.
fn is_ignored(signal: c_int) -> bool {
    let mut shell = Command::new("/bin/sh");
    shell.arg("-c").arg(format!("kill -{signal} $$")).env_clear();
    shell.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    shell.status().is_ok_and(|status| status.success())
}
