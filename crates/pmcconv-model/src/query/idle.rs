//! Recognising idle time by its stack, for inputs that do not say which threads are idle.

const IDLE_LOOPS: [&str; 7] = [
    // These are FreeBSD's.
    "sched_idletd",
    "cpu_idle",
    "cpu_idle_acpi",
    "acpi_cpu_idle",
    "cpu_idle_mwait",
    // These are Linux's.
    "do_idle",
    "cpu_startup_entry",
];

/// Whether a kernel runs this function only when a CPU has nothing to do.
pub(super) fn is_idle_loop(function: &str) -> bool {
    IDLE_LOOPS.contains(&function)
}
