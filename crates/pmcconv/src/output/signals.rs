//! Cleaning up when a signal ends the command. A signal that the command's parent ignores stays ignored.

use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::{Handle, Signals};
use std::ffi::c_int;
use std::io;
use std::process::{Command, Stdio};
use std::sync::{Once, OnceLock};

/// The default of 2 MiB would count against `ulimit -d`.
const SIGNAL_THREAD_STACK: usize = 128 << 10;

static LISTENER: OnceLock<Handle> = OnceLock::new();

/// Starts the thread that calls `clean_up` on a caught signal, and then lets the signal end the command.
/// What `clean_up` returns is held to the end. No signal is caught until [`catch_interrupts`] is called.
pub fn listen<T: 'static>(clean_up: fn() -> T) -> io::Result<()> {
    // With a handler, passing `ulimit -f` is an error like a full disk, instead of the end.
    signal_hook::flag::register(SIGXFSZ, std::sync::Arc::default())?;
    let mut signals = Signals::new(std::iter::empty::<c_int>())?;
    LISTENER.get_or_init(|| signals.handle());
    std::thread::Builder::new().stack_size(SIGNAL_THREAD_STACK).spawn(move || {
        if let Some(signal) = signals.forever().next() {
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

/// Asking `sigaction` needs unsafe code. But a child inherits the signals that are ignored, so a shell
/// that sends itself the signal survives only if it is one of those.
fn is_ignored(signal: c_int) -> bool {
    let mut shell = Command::new("/bin/sh");
    shell.arg("-c").arg(format!("kill -{signal} $$")).env_clear();
    shell.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    shell.status().is_ok_and(|status| status.success())
}
