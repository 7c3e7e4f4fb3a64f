//! Generating a fleet: many routers that are alike, and a few build machines that are not.

use crate::conformance::compare::{Stacks, read_folded};
use crate::shell::{self, Run, command};
use anyhow::Result;
use std::fs;
use std::path::Path;

const HOSTS: usize = 200;
/// One host in this many is a build machine.
const BUILDER_INTERVAL: usize = 70;
pub const DAYS: usize = 3;
/// A log of this size has about 200 samples.
const MEGABYTES: &str = "0.03";

pub struct Host {
    pub name: String,
    pub is_builder: bool,
    /// The day of its recording, counted from 2026-01-01.
    pub day: usize,
    /// The generator's own count of its stacks.
    pub stacks: Stacks,
}

/// Writes `root/`, and each host's log as `router/NAME.pmc` or `build/NAME.pmc`.
pub fn generate(folder: &Path) -> Result<Vec<Host>> {
    let genlog = folder.join("genlog");
    command!("cc", "-O1", "-o", genlog, shell::tool("genlog.c"), "-lm").text()?;
    command!(genlog, "router", "0", folder).text()?;

    let mut hosts = Vec::new();
    for number in 1..=HOSTS {
        let is_builder = number % BUILDER_INTERVAL == 0;
        let workload = if is_builder { "build" } else { "router" };
        let name = format!("{workload}{number:03}");
        let day = number % DAYS;
        let seed = number.to_string();
        command!(genlog, format!("{workload}-rootless"), MEGABYTES, folder, seed, day.to_string()).text()?;
        fs::create_dir_all(folder.join(workload))?;
        fs::rename(folder.join("log.pmc"), folder.join(format!("{workload}/{name}.pmc")))?;
        hosts.push(Host { name, is_builder, day, stacks: read_folded(&folder.join("expected.folded"))? });
    }
    Ok(hosts)
}
