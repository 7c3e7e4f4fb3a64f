//! Which events measure time, as their names tell.

use pmcconv_model::Event;

/// These count one CPU's cycles. Events that count a bus's clock, or both threads of a core, are left out.
const CYCLE_EVENTS: &[&str] = &[
    // These are the aliases of hwpmc and perf.
    "cycles",
    "cpu-cycles",
    "ref-cycles",
    "unhalted-cycles",
    "unhalted-core-cycles",
    "unhalted-reference-cycles",
    // These are Intel's.
    "cpu-clk-unhalted-core",
    "cpu-clk-unhalted-core-p",
    "cpu-clk-unhalted-thread",
    "cpu-clk-unhalted-thread-p",
    "cpu-clk-unhalted-ref",
    "cpu-clk-unhalted-ref-tsc",
    "cpu-clk-unhalted-ref-tsc-p",
    // These are AMD's.
    "cpu-clk-unhalted",
    "bu-cpu-clk-unhalted",
    "k8-bu-cpu-clk-unhalted",
    "ls-not-halted-cyc",
    "ls-not-halted-p0-cyc-p0-freq-cyc",
    // These are POWER's.
    "pm-cyc",
    "pm-run-cyc",
];
const NANOSECOND_EVENTS: &[&str] = &["cpu-clock", "task-clock"];
const TICK_EVENTS: &[&str] = &["clock-prof", "clock-hard", "clock-stat"];

/// A qualifier follows one of these, as in `cycles:u` and `unhalted-cycles,usr`.
const QUALIFIER_MARKS: [char; 2] = [':', ','];

/// What the period of an event that measures time is a number of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum EventKind {
    Cycles,
    Nanoseconds,
    /// Ticks of a kernel's clock, whose rate is not recorded.
    Ticks,
}

impl EventKind {
    /// Returns `None` for an event that does not measure time.
    pub fn of(event: &Event) -> Option<Self> {
        let name = plain_name(&event.name);
        let kinds = [
            (Self::Cycles, CYCLE_EVENTS),
            (Self::Nanoseconds, NANOSECOND_EVENTS),
            (Self::Ticks, TICK_EVENTS),
        ];
        kinds.into_iter().find(|(_, names)| names.contains(&name.as_str())).map(|(kind, _)| kind)
    }
}

/// Whether the name has a qualifier, which may leave out the kernel or the programs.
pub(super) fn is_qualified(event: &Event) -> bool {
    event.name.contains(QUALIFIER_MARKS)
}

/// Drops the qualifiers, and the case and punctuation in which releases differ.
fn plain_name(name: &str) -> String {
    let unqualified = name.split(QUALIFIER_MARKS).next().unwrap_or(name);
    unqualified.to_ascii_lowercase().replace(['_', '.'], "-")
}
