//! The table of checks. A new check is a function, best in a file of its own, and one line here.

use super::suite::Suite;
use anyhow::Result;
use std::path::Path;

pub const CHECKS: &[Check] = &[
    on_corpora("recorded-stacks", super::logs::recorded_stacks),
    on_corpora("sample-counts", super::logs::sample_counts),
    on_larger_set("event-names", super::logs::event_names),
    on_corpora("dumps", super::logs::dumps),
    on_corpora("filters", super::filters::kept_samples),
    on_corpora("ratios", super::logs::ratios),
    on_corpora("batch", super::batch::check),
    on_corpora("filtered-logs", super::filters::filtered_logs),
    on_corpora("default-names", super::symbols::default_names),
    on_corpora("llvm-symbolizer", super::symbols::llvm_symbolizer),
    on_corpora("dwarf-forms", super::dwarf::check),
    on_corpora("libc-names", super::names::libc::check),
    on_corpora("cxx-names", super::names::cxx::check),
    on_corpora("wrong-binaries", super::wrong_files::check),
    on_corpora("capture-round-trip", super::captures::round_trip),
    on_corpora("sysprof-reads-ours", super::captures::sysprof_reads_ours),
    on_corpora("bundled-capture", super::captures::bundled),
    on_larger_set("recorded-captures", super::captures::recorded),
    on_larger_set("edge-captures", super::captures::edge),
    on_corpora("rewritten-captures", super::captures::rewritten),
    on_corpora("pprof", super::pprof::check),
    on_corpora("callgrind", super::callgrind::check),
    on_corpora("gprof", super::gprof::check),
    on_corpora("perf-script", super::perf::script),
    on_corpora("explorer-counts", super::explorer::counts),
    on_corpora("explorer-safety", super::explorer::safety),
    on_corpora("callgraph-totals", super::callgraph::totals),
    on_corpora("callgraph-output", super::callgraph::output),
    on_corpora("perf-counts", super::perf::counts),
    on_corpora("perf-weights", super::perf::weights),
    on_larger_set("perf-latency", super::perf::latency),
    on_larger_set("fault-cases", super::fault_cases::check),
    on_corpora("false-alarms", super::false_alarms::check),
    on_corpora("random-damage", super::random_damage::check),
    on_corpora("bursts", super::bursts::check),
    on_corpora("graft", super::graft::check),
    on_corpora("verdicts", super::verdicts::check),
    on_corpora("decoding", super::annotate::decoding::check),
    on_corpora("annotate-sums", super::annotate::sums::check),
    on_corpora("annotate-perf", super::annotate::perf::check),
    on_corpora("dtrace-input", super::exchange::dtrace::check),
    on_corpora("fleet", super::exchange::fleet::check),
    on_corpora("go-profiles", super::exchange::go_profiles::check),
    on_corpora("perf-script-input", super::exchange::perf_text::check),
    on_corpora("read-back", super::exchange::round_trip::check),
    on_corpora("viewers", super::exchange::viewers::check),
    on_corpora("limits", super::limits::check),
];

pub struct Check {
    pub name: &'static str,
    pub body: Body,
}

/// A check that passes returns a line that says what it found.
pub enum Body {
    /// The check runs on corpora/, and also covers the larger set if the suite has it.
    OnCorpora(fn(&Suite) -> Result<String>),
    /// The check cannot run without the larger set, and is given its folder.
    OnLargerSet(fn(&Suite, &Path) -> Result<String>),
}

const fn on_corpora(name: &'static str, run: fn(&Suite) -> Result<String>) -> Check {
    Check { name, body: Body::OnCorpora(run) }
}

const fn on_larger_set(name: &'static str, run: fn(&Suite, &Path) -> Result<String>) -> Check {
    Check { name, body: Body::OnLargerSet(run) }
}

pub fn names() -> Vec<&'static str> {
    CHECKS.iter().map(|check| check.name).collect()
}
