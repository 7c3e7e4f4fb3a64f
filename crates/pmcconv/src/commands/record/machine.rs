//! What the system's tools say of this machine. Any tool may be missing, so every answer is optional.

use std::process::Command;
use std::str::FromStr;

pub const PMCSTAT: &str = "pmcstat";

pub fn host() -> Option<String> {
    output_of("uname", "-n")
}

pub fn release() -> Option<String> {
    output_of("uname", "-r")
}

/// Returns the running kernel's build id, which differs from its file's after `make installkernel`.
pub fn kernel_build_id() -> Option<String> {
    sysctl("kern.build_id")
}

/// Returns the shortest period that hwpmc allows. It raises a shorter one, and tells only the console.
pub fn mincount() -> Option<u64> {
    sysctl("kern.hwpmc.mincount")
}

/// Returns the names of the events that this machine knows, without libpmc's aliases.
pub fn listed_events() -> Vec<String> {
    // pmcstat lists the CPU's event table, if it has one. Only pmccontrol lists the soft events.
    let lists = [PMCSTAT, "pmccontrol"].map(|tool| output_of(tool, "-L").unwrap_or_default());
    let lines = lists.iter().flat_map(|list| list.lines());
    // A line that is not indented names a class of events.
    lines.filter(|line| line.starts_with('\t')).map(|line| line.trim().to_owned()).collect()
}

/// hwpmc's counts of what it has lost. They cover every recording on the machine.
pub struct DriverCounters {
    /// How often sampling paused because a CPU's ring of samples was full.
    pub paused: Option<u64>,
    /// How many records were discarded for want of a log buffer.
    pub discarded: Option<u64>,
}

impl DriverCounters {
    pub fn read() -> Self {
        Self {
            paused: sysctl("kern.hwpmc.stats.intr_bufferfull"),
            discarded: sysctl("kern.hwpmc.stats.buffer_requests_failed"),
        }
    }

    /// Returns what was lost after `before` was read. A count that fell was reset, and so is unknown.
    pub fn since(&self, before: &Self) -> Self {
        let growth = |now: Option<u64>, then: Option<u64>| now?.checked_sub(then?);
        Self {
            paused: growth(self.paused, before.paused),
            discarded: growth(self.discarded, before.discarded),
        }
    }
}

fn sysctl<T: FromStr>(name: &str) -> Option<T> {
    let output = output_of("sysctl", name)?;
    let value = output.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'))?;
    value.trim().parse().ok()
}

/// Returns what a tool prints, if it runs and succeeds.
fn output_of(tool: &str, argument: &str) -> Option<String> {
    let output = Command::new(tool).arg(argument).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim_end().to_owned())
}
