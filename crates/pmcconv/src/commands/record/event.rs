//! The events that can stand for CPU time, and a sensible period for any event.

/// libpmc's alias for the cycles in which a CPU was not halted, on Intel, AMD and arm64.
pub const CYCLES: &str = "unhalted-cycles";
/// The same event on the Atom families, whose tables lack the event that the alias stands for.
pub const ATOM_CYCLES: &str = "cpu_clk_unhalted.core_p";
/// libpmc's alias for retired instructions.
pub const INSTRUCTIONS: &str = "instructions";
/// The kernel's profiling clock, which needs no hardware counter.
pub const CLOCK: &str = "CLOCK.PROF";

/// This gives 1,500 samples a second at 3 GHz. It is prime, so that no loop keeps step with it.
const CYCLE_PERIOD: u64 = 2_000_003;
/// Misses and the like are many times rarer than cycles.
const RARE_EVENT_PERIOD: u64 = 100_003;
/// The profiling clock ticks 2,000 to 8,000 times a second.
const PROFILING_CLOCK_PERIOD: u64 = 4;
/// The other clocks tick at most 1,000 times a second.
const SLOW_CLOCK_PERIOD: u64 = 1;
/// The value of `kern.hwpmc.mincount` on a system where nobody has set it.
pub const DEFAULT_MINCOUNT: u64 = 1000;

/// Parts of the names of events that occur about once a cycle.
const FREQUENT: &[&str] = &["cyc", "clk", "instr", "inst_retired", "uops", "slots"];
/// The families of events that the kernel counts itself, but for the clocks.
const SOFT_FAMILIES: &[&str] = &["page_fault.", "lock.", "intr."];

/// An event to sample, and how often.
pub struct SampledEvent {
    /// The event as pmcstat takes it: a name, and perhaps qualifiers after commas.
    pub spec: String,
    pub period: u64,
}

impl SampledEvent {
    /// pmcstat's own default can be 65536 for any event, which floods the buffers with cycles and starves
    /// the clock.
    pub fn with_usual_period(spec: &str) -> Self {
        let name = name_in(spec).to_ascii_lowercase();
        let period = if name.eq_ignore_ascii_case(CLOCK) {
            PROFILING_CLOCK_PERIOD
        } else if name.starts_with("clock.") {
            SLOW_CLOCK_PERIOD
        } else if SOFT_FAMILIES.iter().any(|family| name.starts_with(family)) {
            DEFAULT_MINCOUNT
        } else if is_frequent(spec) {
            CYCLE_PERIOD
        } else {
            RARE_EVENT_PERIOD
        };
        Self { spec: spec.to_owned(), period }
    }
}

/// Whether any busy program gives samples of this event, if the counter works.
pub fn is_frequent(spec: &str) -> bool {
    let name = name_in(spec).to_ascii_lowercase();
    FREQUENT.iter().any(|part| name.contains(part))
}

/// Returns an event's name without its qualifiers, such as `,usr`.
pub fn name_in(spec: &str) -> &str {
    spec.split_once(',').map_or(spec, |(name, _qualifiers)| name)
}
