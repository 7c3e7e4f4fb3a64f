//! Turns a failure of pmcstat into what to type.

use super::event::{CLOCK, CYCLES, INSTRUCTIONS, name_in};
use super::{machine, shell};
use crate::cli::record::RecordArgs;
use anyhow::anyhow;
use pmcconv_model::near_names;
use std::process::ExitStatus;

/// The status from sysexits(3) with which pmcstat says that libpmc could not reach the driver.
const EX_UNAVAILABLE: i32 = 69;
/// What libpmc's error says when the module and the library are of different versions.
const WRONG_VERSION: &str = "Program version wrong";

/// A run of pmcstat that failed.
pub struct Refusal {
    status: ExitStatus,
    /// pmcstat's own words. It gives one status to most causes, so only these tell them apart.
    message: String,
}

enum Cause<'a> {
    NotLoaded,
    NotPermitted,
    NoProcess,
    UnwritableLog,
    Event { spec: &'a str },
    Other,
}

impl Refusal {
    pub fn new(status: ExitStatus, standard_error: &str) -> Self {
        // The recorded command writes to the same stream.
        let mut own_lines = standard_error.lines().filter_map(|line| line.strip_prefix("pmcstat: "));
        let last_line = standard_error.lines().next_back();
        let line = own_lines.rfind(|line| !line.starts_with("WARNING")).or(last_line).unwrap_or_default();
        Self { status, message: line.trim_start_matches("ERROR: ").to_owned() }
    }

    /// Whether another event might be accepted.
    pub fn is_of_event(&self) -> bool {
        matches!(self.cause(), Cause::Event { .. })
    }

    pub fn advice(&self, args: &RecordArgs) -> anyhow::Error {
        let Self { status, message } = self;
        match self.cause() {
            Cause::NotLoaded => anyhow!("the hwpmc driver is not loaded; as root, run: kldload hwpmc"),
            Cause::NotPermitted => {
                let target = if args.all { "the whole machine" } else { "this process" };
                anyhow!("recording {target} needs root; run: sudo {}", shell::line(std::env::args_os()))
            }
            Cause::NoProcess => {
                let process = args.pid.map_or("such process".to_owned(), |pid| format!("process {pid}"));
                anyhow!("there is no {process} to record; to list the processes, run: ps -ax")
            }
            Cause::UnwritableLog => {
                anyhow!("pmcstat cannot write the log ({message}); give another place with --log FILE")
            }
            Cause::Event { spec } => self.advice_on_event(spec),
            Cause::Other if message.is_empty() => anyhow!("pmcstat failed ({status})"),
            Cause::Other => anyhow!("pmcstat failed ({status}): {message}"),
        }
    }

    fn cause(&self) -> Cause<'_> {
        let says = |words: &str| self.message.contains(words);
        if self.status.code() == Some(EX_UNAVAILABLE) && !says(WRONG_VERSION) {
            Cause::NotLoaded
        } else if says("for writing") {
            Cause::UnwritableLog
        } else if says("Operation not permitted") || says("Permission denied") {
            Cause::NotPermitted
        } else if says("No processes were attached") || says("No matching target") || says("No such process")
        {
            Cause::NoProcess
        } else if let Some(spec) = self.refused_spec() {
            Cause::Event { spec }
        } else {
            Cause::Other
        }
    }

    fn refused_spec(&self) -> Option<&str> {
        let (_, rest) = self.message.split_once("pmc with specification \"")?;
        rest.rsplit_once('"').map(|(spec, _reason)| spec)
    }

    /// pmcstat says "Invalid argument" of an unknown name, a wrong qualifier and a lack of counters alike.
    fn advice_on_event(&self, spec: &str) -> anyhow::Error {
        let name = name_in(spec);
        let is_among = |names: &[&str]| names.iter().any(|other| other.eq_ignore_ascii_case(name));
        let listed = machine::listed_events();
        let mut known: Vec<_> = listed.iter().map(String::as_str).collect();

        // `cycles` is listed, but it is the time stamp counter, which cannot be sampled.
        let is_other_name_for_cycles = is_among(&["cycles"])
            || (is_among(&["cpu-cycles", "cpu_clk_unhalted.thread"]) && !is_among(&known));
        if is_other_name_for_cycles {
            return anyhow!(
                "this machine cannot sample the event {spec}; use --event {CYCLES}, or leave --event out to \
                 get one that works (pmcstat -L lists the events)"
            );
        }
        if is_among(&known) {
            return anyhow!(
                "this machine lists the event {name}, but cannot sample it ({}); check its qualifiers, give \
                 fewer events, or see who holds the counters with: pmccontrol -l",
                self.message
            );
        }
        if is_among(&[CYCLES, INSTRUCTIONS]) {
            return anyhow!(
                "this machine has no free counter for the event {spec}; give fewer events, or in a virtual \
                 machine use --event {CLOCK}"
            );
        }
        known.extend([CYCLES, INSTRUCTIONS, CLOCK]);
        known.retain(|other| *other != name);
        let nearest = near_names(name, known.into_iter());
        anyhow!("unknown event {spec}{nearest}; to list the events, run: pmcstat -L; pmccontrol -L")
    }
}
